"""Writing a result to s3://."""

import gzip
import re

import pytest

from product import EXAMPLES, mrctl, read_files, read_parts, write_files
from s3_gateway import Reply, refusal

MIB = 2**20


def count_words(source, output, *options):
    return mrctl("run", "wordcount", "--slots", 2, "-i", source, "-o", output, *options)


@pytest.fixture
def words(tmp_path):
    write_files(tmp_path, {"words": "a b a\n"})
    return tmp_path / "words"


def test_another_client_reads_the_same_parts_as_on_disk_even_empty_ones(s3, words, tmp_path):
    count_words(words, tmp_path / "out", "-r", 4).output()
    count_words(words, s3.url("结果 a+b/"), "-r", 4).output()
    assert b"" in read_parts(tmp_path / "out")
    assert s3.parts("结果 a+b") == read_parts(tmp_path / "out")
    assert mrctl("cat", s3.url("结果 a+b")).output() == b"".join(read_parts(tmp_path / "out"))


def test_a_report_reads_a_result_in_a_bucket(s3, words):
    count_words(words, s3.url("out"), "-r", 4, "--compress", "gz").output()
    report = mrctl("report", s3.url("out") + "/").output()
    assert b'["a","2"]' in report and b'["b","1"]' in report


def first_piece_only(request):
    """Makes a listing of pieces take a page for each."""
    if request.method != "GET" or "uploadId" not in request.query:
        return None
    listed = re.findall("<Part>.*?</Part>", request.forward().body.decode())
    pieces = {int(re.search("<PartNumber>(.*?)<", piece)[1]): piece for piece in listed}
    number, *rest = sorted(n for n in pieces if n > int(request.query["part-number-marker"]))
    first = pieces[number]
    more = f"<IsTruncated>true</IsTruncated><NextPartNumberMarker>{number}</NextPartNumberMarker>"
    return Reply(200, f"<ListPartsResult>{first}{more if rest else ''}</ListPartsResult>".encode())


def test_a_large_part_goes_in_pieces_within_the_least_memory(s3, gateway, rng):
    lines = [rng.randbytes(500).hex().encode() + b"\n" for _ in range(26000)]
    s3.write({"in": b"".join(lines)})
    gateway.intercept = first_piece_only
    options = ["-r", 1, "--slots", 1, "--memory", "24M", "--max-attempts", 1]
    mrctl("run", "sort", "-i", s3.url("in"), "-o", s3.url("out"), *options).output()
    assert s3.parts("out") == [b"".join(sorted(lines))]
    sizes = [request.size for request in gateway.requests if request.sends_piece]
    sizes = sizes[:-2]  # the manifest and _SUCCESS
    assert len(sizes) > 1
    assert min(sizes[:-1]) >= 5 * MIB


def test_a_compressed_result_is_read_back_by_its_manifest(s3):
    job = ["run", "order-topn", "-i", EXAMPLES / "orders.csv"]
    expected = mrctl(*job).output()
    mrctl(*job, "-o", s3.url("out"), "--compress", "gz").output()
    assert gzip.decompress(s3.parts("out")[0]) == expected
    rows = mrctl("run", "aggregate", "-p", "compute=count(amount)", "-i", s3.url("out")).output()
    assert int(rows) == len(expected.splitlines())


def test_a_pipeline_leaves_only_its_last_result(s3, words, tmp_path):
    steps = "steps:\n- job: wordcount\n- job: topn\n  params: {by: count, n: 1}\n"
    write_files(tmp_path, {"spec.yaml": steps})
    mrctl("run", tmp_path / "spec.yaml", "-i", words, "-o", s3.url("out")).output()
    assert s3.parts("out") == [b"a\t2\n"]


def test_success_is_the_first_to_go_and_the_last_to_come(s3, words, gateway):
    count_words(words, s3.url("out"), "-r", 3).output()
    count_words(words, s3.url("out")).assert_refused(2, "exists", "--overwrite")
    gateway.requests.clear()
    count_words(words, s3.url("out"), "-r", 1, "--overwrite").output()
    assert s3.parts("out") == [b"a\t2\nb\t1\n"]
    changes = [
        f"{request.method} {request.path.partition('/out/')[2]}"
        for request in gateway.requests
        if request.completes or (request.method in ("PUT", "DELETE") and not request.query)
        if "/.minimr-" not in request.path
    ]
    assert changes[:3] == ["DELETE _SUCCESS", "POST part-r-00000", "POST _JOB.json"]
    assert changes[-1] == "POST _SUCCESS"


@pytest.mark.parametrize("name", ["out", "out/notes.txt", "out/part-r-00000", "out/a/_JOB.json"])
def test_overwrite_spares_what_no_job_wrote(s3, words, name):
    s3.write({name: "mine"})
    count_words(words, s3.url("out"), "--overwrite").assert_refused(2, "so it stays")
    assert s3.read("") == {name: b"mine"}


def test_overwrite_spares_an_input_and_waits_for_success(s3, words, gateway):
    count_words(words, s3.url("out")).output()
    before = s3.read("out")
    count_words(s3.url("out"), s3.url("out"), "--overwrite").assert_refused(2, "holds the input")
    gateway.intercept = lambda request: request.sends_piece and refusal(403, "AccessDenied")
    count_words(words, s3.url("out"), "--overwrite").assert_refused(1, "AccessDenied")
    assert s3.open_uploads() == []
    assert s3.read("out") == before


def test_folders_are_committed_replaced_and_read_as_on_disk(s3, tmp_path):
    def write(keys, output):
        options = ["--to", "parquet", "--partition-by", "k", "--overwrite", "-o", output]
        mrctl("sql", f"SELECT unnest({keys}) AS k, 1.5 AS v", *options).output()

    keys = "['a/b', '..', '北京 +', '', NULL]"
    write("['former']", s3.url("out"))
    write(keys, s3.url("out"))
    write(keys, tmp_path / "out")
    ours, theirs = read_files(tmp_path / "out"), s3.read("out")
    assert ours.pop("_JOB.json") and theirs.pop("_JOB.json")
    assert ours.pop("_SUCCESS") == b"" != theirs.pop("_SUCCESS")
    assert theirs == ours
    assert mrctl("cat", s3.url("out")).output() == mrctl("cat", tmp_path / "out").output()
    assert mrctl("sql", f"SELECT v FROM '{s3.url('out')}' WHERE k = 'a/b'").output() == b"1.5\n"
