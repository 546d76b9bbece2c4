"""Masters whose shared spool is in a bucket."""

from cluster import wait_for
from pair import Pair
from postgres import serving
from product import write_files
from web.page_client import Page

PIPELINE = """
steps:
  - {job: wordcount, reducers: 2}
  - {job: topn, params: {by: count, n: 2}, reducers: 1}
"""


def test_uploads_results_and_the_page_outlast_the_leader(s3, rng, tmp_path):
    large = b"".join(rng.randbytes(500).hex().encode() + b"\n" for _ in range(9000))  # two pieces
    files = {
        "large": large,
        "in/结果 [1]": "a b c\nb c\nc\n",
        "in/empty": "",
        "steps.yaml": PIPELINE,
    }
    write_files(tmp_path, files)
    (tmp_path / "pair").mkdir()
    with serving() as postgres, Pair(tmp_path / "pair", postgres) as pair:
        pair.spool = s3.url("shared")
        first = pair.start_leader("a")
        pair.spawn_master("b", "--spool", s3.url("other")).wait().assert_refused(2, "not the one")
        pair.start_standby("b")
        worker = pair.start_worker("w")
        ended = pair.submit(tmp_path / "steps.yaml", "-i", tmp_path / "in", "--upload")
        ended.await_status(lambda status: status["state"] == "succeeded", "the pipeline")
        worker.stop()
        queued = pair.submit("grep", "-p", "pattern=.", "-i", tmp_path / "large", "--upload")
        first.stop().output()
        pair.start_worker("w")
        assert queued.wait().output() == large
        assert ended.wait().output() == b"c\t3\nb\t2\n"
        assert Page.of(pair).get(f"jobs/{ended.id}/result")["rows"] == [["c", "3"], ["b", "2"]]
        wait_for(lambda: not [name for name in s3.read("shared") if "/spool/" in name], "removal")
