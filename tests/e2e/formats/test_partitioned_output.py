"""--partition-by: Hive's folders, as one result."""

import json
import os
import subprocess

import duckdb
import pyarrow.dataset as ds
import pytest

from product import BUILD, mrctl, read_files, read_manifest, write_files

FOLDERS = {
    "a/b": "a%2Fb",
    "../..": "..%2F..",
    "..": "..",
    "x=y": "x%3Dy",
    "50%": "50%25",
    "%2F": "%252F",
    "*?[a]": "%2A%3F%5Ba%5D",
    "two\nlines": "two%0Alines",
    "北京 a+b": "北京 a+b",
    "007": "007",
    "": "",
    "NULL": "%4EULL",
    "__HIVE_DEFAULT_PARTITION__": "%5F_HIVE_DEFAULT_PARTITION__",
    None: "__HIVE_DEFAULT_PARTITION__",
}
ROWS = [{"k": key, "n": n} for n, key in enumerate([*FOLDERS] * 2)]
FILES = {"a.jsonl": "".join(json.dumps(row) + "\n" for row in ROWS)}


def parts(output):
    return {name: data for name, data in read_files(output).items() if name != "_JOB.json"}


def rows(done):
    return sorted(map(json.loads, done.output().splitlines()), key=lambda row: row["n"])


@pytest.mark.parametrize("form", ["tsv", "csv", "jsonl", "parquet"])
def test_any_text_is_a_folder_and_reads_back(ask, tmp_path, form):
    ask("FROM 'a.jsonl'", FILES, "--to", form, "-o", "out", "--partition-by", "K").output()
    name = "part-r-00000" + ("" if form == "tsv" else f".{form}")
    expected = sorted(f"k={folder}/{name}" for folder in FOLDERS.values())
    assert sorted(parts(tmp_path / "out")) == ["_SUCCESS", *expected]
    assert read_manifest(tmp_path / "out")["parts"] == expected
    assert rows(ask("FROM 'out'", {}, "--to", "jsonl")) == ROWS
    assert rows(mrctl("cat", tmp_path / "out", "--to", "jsonl")) == ROWS
    assert mrctl("cat", tmp_path / "out", "--to", "csv").output().startswith(b"k,n\n")
    assert ask("SELECT min(n) FROM 'out' WHERE k = 'x=y'").output() == b"3\n"
    assert b'["a/b","0"]' in mrctl("report", tmp_path / "out").output()


def test_duckdb_and_pyarrow_read_the_folders(ask, tmp_path):
    query = "FROM 'a.jsonl' WHERE k IS DISTINCT FROM '__HIVE_DEFAULT_PARTITION__'"
    ask(query, FILES, "--to", "parquet", "-o", "out", "--partition-by", "k").output()
    expected = [row for row in ROWS if row["k"] != "__HIVE_DEFAULT_PARTITION__"]
    theirs = duckdb.sql(f"SELECT k, n FROM '{tmp_path}/out/*/*.parquet' ORDER BY n")
    assert theirs.to_arrow_table().to_pylist() == expected
    table = ds.dataset(tmp_path / "out", partitioning="hive").to_table()
    assert table.sort_by("n").to_pylist() == expected


@pytest.mark.parametrize("form", ["tsv", "parquet"])
@pytest.mark.parametrize("limit", [0, 2])
def test_the_folders_columns_keep_their_types_even_with_no_rows(ask, tmp_path, form, limit):
    query = f"""SELECT n, '12' AS _code, n / 3 AS third, 'nan'::double AS real, n > 1 AS truth,
        TIMESTAMP '2023-05-12 08:30:00' AS moment, [n] AS items FROM (VALUES (1), (2)) t(n)
        LIMIT {limit}"""
    by = "_code,third,real,truth,moment,items"
    ask(query, {}, "--to", form, "-o", "out", "--partition-by", by).output()
    assert ask("DESCRIBE FROM 'out'").output() == ask(f"DESCRIBE {query}").output()
    assert rows(ask("FROM 'out'", {}, "--to", "jsonl")) == rows(ask(query, {}, "--to", "jsonl"))


@pytest.mark.parametrize("order", ["", "ORDER BY n DESC"])
def test_a_folder_keeps_the_order_of_its_rows_on_any_cluster(ask, tmp_path, rng, order):
    pairs = [(rng.randrange(5), n) for n in rng.sample(range(10**6), 30000)]
    files = {"a.csv": "k,n\n" + "".join(f"{k},{n}\n" for k, n in pairs)}
    many = ["--workers", 2, "--split-size", "40K", "-p", "stages=many", "-r", 3]
    ask(f"FROM 'a.csv' {order}", files, "--partition-by", "k", "-o", "one").output()
    ask(f"FROM 'a.csv' {order}", {}, "--partition-by", "k", "-o", "many", *many).output()
    assert parts(tmp_path / "one") == parts(tmp_path / "many")
    for key in range(5):
        numbers = [n for k, n in pairs if k == key]
        written = (tmp_path / f"one/k={key}/part-r-00000").read_text().split()
        assert list(map(int, written)) == (sorted(numbers, reverse=True) if order else numbers)


def test_many_folders_take_few_descriptors_and_little_memory(tmp_path):
    query = "SELECT n % 300 AS k, n FROM (SELECT unnest(range(900)) AS n)"
    options = ["--to", "parquet", "--partition-by", "k", "--slots", "1", "--memory", "48M"]
    limited = ["prlimit", "--nofile=128", BUILD / "mrctl", "sql", query, *options, "-o", "out"]
    subprocess.run(limited, cwd=tmp_path, timeout=600, check=True)
    assert len(parts(tmp_path / "out")) == 301
    assert len(mrctl("cat", tmp_path / "out").output().splitlines()) == 900


@pytest.mark.parametrize(
    ("query", "by", "words"),
    [
        ("SELECT 1 AS year, 2 AS v", "yaer", ['"yaer"', '"year"']),
        ("SELECT 1 AS k, 2 AS v", "k,v", ["all columns"]),
        ("SELECT 1 AS k, 2 AS v, 3 AS w", "k,K", ["twice"]),
        ("SELECT repeat('/', 90) AS k, 2 AS v", "k", ["too long", "255"]),
        ("SELECT unnest(range(50001)) AS k, 2 AS v", "k", ["50000"]),
    ],
)
def test_folders_that_cannot_be_are_refused_and_leave_nothing(ask, tmp_path, query, by, words):
    ask(query, {}, "-o", "out", "--partition-by", by).assert_refused(2, *words)
    assert os.listdir(tmp_path) == []


def test_folders_need_an_output(ask):
    ask("SELECT 1 AS k, 2 AS v", {}, "--partition-by", "k").assert_refused(2, "-o")


def test_overwrite_replaces_all_folders_and_a_failure_none(ask, tmp_path):
    options = ["--to", "csv", "-o", "out", "--partition-by", "k", "--overwrite"]
    ask("SELECT unnest(['a', 'b']) AS k, 1 AS v", {}, *options).output()
    before = read_files(tmp_path)
    ask("SELECT unnest(['c', repeat('x', 300)]) AS k, 1 AS v", {}, *options).assert_refused(2)
    assert read_files(tmp_path) == before
    ask("SELECT 'c' AS k, 1 AS v", {}, *options).output()
    assert parts(tmp_path / "out") == {"_SUCCESS": b"", "k=c/part-r-00000.csv": b"v\n1\n"}


def test_another_job_and_cat_make_folders_too(tmp_path):
    write_files(tmp_path, {"a.csv": "shop,item,v\na,x,1\na,y,2\nb,x,3\n"})
    job = ["run", "aggregate", "-i", "a.csv", "-p", "group=shop,item", "-r", 1]
    options = ["--to", "csv", "--partition-by", "shop", "-o"]
    mrctl(*job, *options, "direct", cwd=tmp_path).output()
    mrctl(*job, "-o", "plain", cwd=tmp_path).output()
    mrctl("cat", "plain", *options, "later", cwd=tmp_path).output()
    assert parts(tmp_path / "direct")["shop=a/part-r-00000.csv"] == b"item,count\nx,1\ny,1\n"
    assert parts(tmp_path / "later") == parts(tmp_path / "direct")
    assert mrctl("cat", tmp_path / "later").output() == mrctl("cat", tmp_path / "plain").output()


def test_an_upload_brings_the_folders_back_and_takes_them_along(ask, cluster, tmp_path):
    cluster.start_worker("a")
    options = ["--to", "parquet", "--partition-by", "k", "-o"]
    ask("FROM 'a.jsonl'", FILES, *options, "here").output()
    cluster.mrctl("sql", "FROM 'a.jsonl'", "--upload", *options, "back", cwd=tmp_path).output()
    assert parts(tmp_path / "back") == parts(tmp_path / "here")
    again = cluster.mrctl("sql", "FROM 'back'", "--upload", "--to", "jsonl", cwd=tmp_path)
    assert rows(again) == ROWS
