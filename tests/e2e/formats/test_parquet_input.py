"""Parquet files that pyarrow and DuckDB write."""

import datetime
import gzip
import struct
import uuid

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from arrow_tables import parsed, random_table, rows_of
from product import mrctl, read_manifest


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sql(query, *options):
    return mrctl("sql", query, *options)


RARE_ENCODINGS = {
    "truth": "RLE",
    "unsigned": "DELTA_BINARY_PACKED",
    "long": "DELTA_BINARY_PACKED",
    "vast": "BYTE_STREAM_SPLIT",
    "single": "BYTE_STREAM_SPLIT",
    "price": "BYTE_STREAM_SPLIT",
    "fine": "DELTA_BYTE_ARRAY",
    "word": "DELTA_LENGTH_BYTE_ARRAY",
    "serial": "DELTA_BYTE_ARRAY",
}
STYLES = {
    "snappy": {"write_page_checksum": True},
    "none": {"use_deprecated_int96_timestamps": True, "store_decimal_as_integer": True},
    "gzip": {"dictionary_pagesize_limit": 500},
    "brotli": {"use_compliant_nested_type": False, "use_dictionary": False},
    "lz4": {"write_statistics": False},
    "zstd": {"use_dictionary": False, "column_encoding": RARE_ENCODINGS},
}


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("codec", STYLES)
def test_what_pyarrow_writes_is_read(rng, codec, version):
    table = random_table(rng, 700)
    sizes = {"row_group_size": 300, "data_page_size": 900, "write_batch_size": 50}
    pq.write_table(
        table, "t.parquet", compression=codec, data_page_version=version, **sizes, **STYLES[codec]
    )
    printed = sql("FROM 't.parquet'", "--split-size", "20K").output()
    assert parsed(printed, table.schema) == rows_of(table)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_what_duckdb_writes_is_read(rng, version):
    table = random_table(rng, 2500).drop(["nothing"])
    duckdb.connect().register("t", table).sql(f"COPY t TO 't.parquet' (PARQUET_VERSION {version})")
    assert parsed(sql("FROM 't.parquet'").output(), table.schema) == rows_of(table)


@pytest.mark.parametrize("codec", ["none", "snappy"])
def test_chunks_that_take_many_fetches(rng, codec):
    numbers = [rng.randrange(10**12) for _ in range(100_000)]
    pq.write_table(pa.table({"n": numbers}), "t.parquet", compression=codec, data_page_size=30_000)
    assert sql("SELECT sum(n) FROM 't.parquet'").output() == b"%d\n" % sum(numbers)


def test_the_rarer_types():
    name = uuid.UUID(int=0x0123456789ABCDEF << 40)
    values = f"'{name}'::UUID, INTERVAL '1 month 2 days 3 seconds', 'a\\xFF'::BLOB"
    duckdb.connect().sql(f"COPY (SELECT {values}) TO 'a.parquet'")
    assert sql("FROM 'a.parquet'").output() == f"{name}\t1 month 2 days 00:00:03\ta\\xFF\n".encode()
    half = pa.Array.from_buffers(pa.float16(), 1, [None, pa.py_buffer(struct.pack("e", -1.5))])
    instant = pa.array([datetime.datetime(2023, 5, 31, 23, 30)], pa.timestamp("us", "UTC"))
    pq.write_table(pa.table({"half": half, "instant": instant}), "b.parquet")
    assert (
        sql("FROM 'b.parquet'", "--time-zone", "Asia/Shanghai").output()
        == b"-1.5\t2023-06-01 07:30:00\n"
    )


def test_a_nested_field_is_read_alone():
    users = [{"city": "北京", "tags": ["a", "b"]}, None, {"city": None, "tags": []}]
    pq.write_table(pa.table({"user": users}), "t.parquet")
    assert (
        sql("SELECT user.city, user.tags[2] FROM 't.parquet'").output()
        == "北京\tb\n\t\n\t\n".encode()
    )
    assert sql("SELECT unnest(user.tags) FROM 't.parquet'").output() == b"a\nb\n"


@pytest.mark.parametrize(
    ("condition", "skipped"),
    [
        ("n >= 250", 2),
        ("99 >= n", 3),
        ("n IN (5, 399) OR word = 'w100'", 1),
        ("n BETWEEN 99.5 AND 100.5", 3),
        ("late IS NOT NULL", 3),
        ("real > 1000", 0),
        ("n + 1 = 5", 0),
    ],
)
def test_statistics_skip_only_what_cannot_pass(tmp_path, condition, skipped):
    table = pa.table(
        {
            "n": range(400),
            "word": [f"w{n:03}" for n in range(400)],
            "late": [None] * 399 + [1],
            "real": [float("nan")] + [0.5] * 399,
        }
    )
    pq.write_table(table, "t.parquet", row_group_size=100)
    sql(f"SELECT n FROM 't.parquet' WHERE {condition}", "-o", "out").output()
    oracle = duckdb.connect()
    oracle.register("arrow", table).sql("CREATE TABLE t AS FROM arrow; PRAGMA disable_optimizer")
    expected = oracle.sql(f"SELECT n FROM t WHERE {condition}").fetchall()
    assert mrctl("cat", "out").output() == b"".join(b"%d\n" % row for row in expected)
    assert read_manifest(tmp_path / "out")["counters"].get("SKIPPED_ROW_GROUPS", 0) == skipped


def test_a_count_reads_no_page(tmp_path):
    pq.write_table(pa.table({"n": range(5000)}), "t.parquet")
    whole = (tmp_path / "t.parquet").read_bytes()
    (tmp_path / "t.parquet").write_bytes(whole[:4] + b"\xff" * 2000 + whole[2004:])
    assert sql("SELECT count(*) FROM 't.parquet'").output() == b"5000\n"
    sql("SELECT sum(n) FROM 't.parquet'").assert_refused(1, "t.parquet", "column n", "damaged")


def test_files_are_matched_by_name_wherever_they_differ(tmp_path):
    (tmp_path / "d").mkdir()
    for number in range(40):
        columns = {"V": [0.5], "late": ["x"]} if number == 39 else {"v": [1], "pad": ["p" * 99999]}
        pq.write_table(pa.table(columns), f"d/{number:02}.parquet", compression="none")
    assert sql("SELECT sum(v) FROM 'd'").output() == b"39.5\n"
    assert sql("SELECT count(late), count(pad) FROM 'd'").output() == b"1\t39\n"


def test_a_damaged_file_is_named(tmp_path, rng):
    pq.write_table(random_table(rng, 50), "t.parquet", write_page_checksum=True)
    whole = (tmp_path / "t.parquet").read_bytes()
    footer = struct.unpack("<I", whole[-8:-4])[0]
    page = pq.read_metadata("t.parquet").row_group(0).column(3).data_page_offset - 1
    for damaged, cause in [
        (b"", "cut short"),
        (whole[:-1], "cut short"),
        (whole[:-8] + struct.pack("<I", 2**32 - 1) + b"PAR1", "larger than the file"),
        (whole[: -8 - footer] + b"\x1c" * footer + whole[-8:], "malformed"),
        (whole[:page] + bytes([whole[page] ^ 1]) + whole[page + 1 :], "checksum"),
        (whole[:-4] + b"PARE", "encrypted"),
    ]:
        (tmp_path / "t.parquet").write_bytes(damaged)
        sql("FROM 't.parquet'").assert_refused(1, "t.parquet", cause)


def test_what_is_past_a_limit_is_refused():
    deep = 1
    for _ in range(70):
        deep = {"a": deep}
    pq.write_table(pa.table({"a": [deep]}), "deep.parquet", store_schema=False)
    sql("FROM 'deep.parquet'").assert_refused(1, "deep.parquet", "limit of 64")
    pq.write_table(pa.table({"a": ["x" * 40_000_000]}), "page.parquet", compression="zstd")
    sql("SELECT length(a) FROM 'page.parquet'", "--memory", "24M", "--slots", 1).assert_refused(
        2, "page.parquet", "--memory"
    )


def test_nested_values_take_the_type_that_all_files_share(tmp_path):
    (tmp_path / "d").mkdir()
    files = [
        {"s": {"a": 1, "b": "2"}, "l": [{"x": 1}]},
        {"s": {"c": None, "b": 2, "A": 1.0}, "l": [{"y": [7], "x": 1}]},
        {"s": {"b": "2", "a": 1}, "l": [{"y": "z"}, None]},
    ]
    for number, row in enumerate(files):
        pq.write_table(pa.Table.from_pylist([row]), f"d/{number}.parquet")
    assert (
        sql("SELECT s, count(*) FROM 'd' GROUP BY s").output() == b'{"a":1,"b":"2","c":null}\t3\n'
    )
    assert sql("SELECT l FROM 'd'").output().splitlines() == [
        b'[{"x":1,"y":null}]',
        b'[{"x":1,"y":"[7]"}]',
        b'[{"x":null,"y":"z"},null]',
    ]


def test_long_lists_are_read_in_little_memory():
    word = "x" * 50_000
    lists = pa.array([[word] * 10] * 4, pa.list_(pa.string()))
    table = pa.table({"n": range(128), "l": pa.chunked_array([lists] * 32), "m": [[1]] * 128})
    pq.write_table(table, "t.parquet")
    query = "SELECT sum(n * length(l[10]) * m[1]) FROM 't.parquet'"
    assert sql(query, "--memory", "24M", "--slots", 1).output() == b"%d\n" % (8128 * len(word))


@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_missing_times_and_durations_as_fastparquet_writes_them(unit):
    kinds = {"at": pa.timestamp(unit), "took": pa.time64("us")}
    schema = pa.schema([pa.field(name, kind, False) for name, kind in kinds.items()])
    at = pa.array([0, -(2**63), 0]).view(kinds["at"])
    took = pa.array([48 * 3600 * 10**6, -3600 * 10**6, -(2**63)]).view(kinds["took"])
    pq.write_table(pa.table([at, took], schema=schema), "t.parquet")
    assert sql("FROM 't.parquet'", "--to", "csv").output().splitlines()[1:] == [
        b"1970-01-01 00:00:00,48:00:00",
        b",-01:00:00",
        b"1970-01-01 00:00:00,",
    ]
    assert sql("""SELECT count(*) FROM 't.parquet' WHERE "at" IS NULL""").output() == b"1\n"


def test_names_that_pandas_and_hive_give(tmp_path):
    for name in ["t.parquet.gzip", "t.parquet.gz", "t.parquet.snappy", "t.gz.parquet", "000000_0"]:
        pq.write_table(pa.table({"v": [1]}), name)
        if name != "000000_0":
            assert sql(f"FROM '{name}'").output() == b"1\n"
    sql("FROM './000000_0'").assert_refused(1, "--from parquet")
    assert sql("FROM './000000_0'", "--from", "parquet").output() == b"1\n"
    (tmp_path / "t.parquet.gz").write_bytes(gzip.compress((tmp_path / "000000_0").read_bytes()))
    sql("FROM 't.parquet.gz'").assert_refused(1, "unpacked")


def test_many_columns_with_large_dictionaries_are_read_in_little_memory(rng):
    rows = 150_000
    column = pa.Array.from_buffers(pa.int64(), rows, [None, pa.py_buffer(rng.randbytes(8 * rows))])
    pq.write_table(pa.table({f"c{n}": column for n in range(30)}), "t.parquet")
    query = f"SELECT {', '.join(f'max(c{n})' for n in range(30))} FROM 't.parquet'"
    printed = sql(query, "--memory", "72M", "--slots", 1).output()
    assert printed.split() == [b"%d" % max(column.to_pylist())] * 30
