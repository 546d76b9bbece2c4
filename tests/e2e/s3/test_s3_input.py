"""Reading s3:// paths."""

import gzip
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from product import EXAMPLES, mrctl, write_files
from s3_gateway import Reply

NAMES = [
    "a b.txt",
    "a+b.txt",
    "a%20b&c=d?.txt",
    "a/deep/x.txt",
    "a/deep/_tmp/y.txt",
    "a/z.log",
    "a.b/z.log",
    "a.txt",
    "订单/五月 +1.txt",
    "[2023]/q1.log",
    "2/q1.log",
    "_hidden.txt",
    ".dot/x.txt",
]


def cat(path, *options):
    """Every line, in the order of the input."""
    return mrctl("run", "grep", "-p", "pattern=.", "--slots", 2, "-i", path, *options)


def test_a_listing_of_more_than_one_page_is_whole(s3, gateway):
    files = {f"in/页 {number:04}+.txt": f"{number}\n" for number in range(1010)}
    s3.write(files)
    assert cat(s3.url("in")).output() == "".join(files.values()).encode()
    assert any("continuation-token" in request.query for request in gateway.requests)


def test_names_folders_and_globs_mean_what_they_do_on_disk(s3, tmp_path):
    files = {f"in/{name}": f"{name}\n" for name in NAMES}
    s3.write(files)
    write_files(tmp_path, files)
    paths = ["", "a", "a/", *NAMES[:3], "订单", "*", "*.txt", "*/*.log", "*/", "a?b.txt", "_*"]
    for path in [*paths, "[2023]", "[2023]/*.log", "[12]/*", "{a/{z.log,deep},2}", "a/deep/_tmp"]:
        expected = cat(f"{tmp_path}/in/{path}").output()
        assert expected != b""
        assert cat(s3.url(f"in/{path}")).output() == expected, path


@pytest.mark.parametrize("name", ["in", "input.txt/more", "*.csv"])
def test_no_match_is_an_error(s3, name):
    s3.write({"input.txt": "x\n"})
    cat(s3.url(name)).assert_refused(1, s3.url(name), "no such file")


def test_a_wrong_bucket_is_named():
    cat("s3://absent/x").assert_refused(1, "s3://absent/x", "no such bucket")
    cat("s3://a b/x").assert_refused(2, "not a bucket's name")


def test_the_main_job_gives_the_same_bytes_from_any_split_and_compressed(s3):
    orders = (EXAMPLES / "orders.csv").read_bytes()
    s3.write({"orders.csv": orders, "orders.csv.gz": gzip.compress(orders)})
    expected = mrctl("run", "order-topn", "-i", EXAMPLES / "orders.csv").output()
    for name in ["orders.csv", "orders.csv.gz"]:
        result = mrctl("run", "order-topn", "-i", s3.url(name), "--split-size", 100)
        assert result.output() == expected


def test_a_large_object_is_read_in_few_requests(s3, gateway, rng):
    lines = b"".join(rng.randbytes(500).hex().encode() + b"\n" for _ in range(16000))
    s3.write({"in": lines})
    assert cat(s3.url("in"), "--split-size", "1G").output() == lines
    assert sum(request.reads for request in gateway.requests) <= 10


def test_one_column_of_a_wide_parquet_file_takes_under_a_tenth_of_it(s3, gateway, rng):
    columns = {f"c{n}": [rng.getrandbits(60) for _ in range(4000)] for n in range(40)}
    pq.write_table(pa.table(columns), stored := io.BytesIO(), row_group_size=2000)
    s3.write({"wide.parquet": stored.getvalue()})
    fetched = []

    def measure(request):
        reply = request.forward()
        fetched.append(len(reply.body))
        return reply

    gateway.intercept = lambda request: measure(request) if request.reads else None
    query = f"SELECT sum(c7) FROM '{s3.url('wide.parquet')}'"
    assert mrctl("sql", query, "--slots", 2).output() == b"%d\n" % sum(columns["c7"])
    assert 0 < sum(fetched) < len(stored.getvalue()) / 10


def test_an_object_that_changes_under_a_job_fails_it(s3, gateway):
    s3.write({"in": "before\n"})
    gateway.intercept = lambda request: s3.write({"in": "after!\n"}) if request.reads else None
    cat(s3.url("in")).assert_refused(1, s3.url("in"), "has changed")


def test_a_server_that_ignores_the_range_is_not_believed(s3, gateway):
    s3.write({"in": "line\n" * 100})

    def send_all(request):
        etag = request.forward().headers.get("etag")
        return Reply(200, b"line\n" * 100, {"etag": etag}) if request.reads else None

    gateway.intercept = send_all
    cat(s3.url("in"), "--split-size", 100).assert_refused(1, "did not send the range")
