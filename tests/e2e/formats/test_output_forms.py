"""--to: other programs read what we write, and so do we."""

import csv
import io
import json
import os
import pty
import re
import shlex
import subprocess
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from arrow_tables import random_table, rows_of
from product import BUILD, ROOT, mrctl, read_manifest, read_parts, write_files

FORMS = ["csv", "jsonl", "parquet"]
AWKWARD = """
    SELECT * FROM (VALUES
        (1, '', 'nan'::double, 12345678901234567890123456789012345678, INTERVAL '-1 day', '007'),
        (2, NULL, '-inf'::double, NULL, NULL, '2023-05-01'),
        (3, ' a,"b"\n', 1e-300::double, -1, INTERVAL '14 months', 'NA')
    ) AS t(id, "a ""b"",\nc", real, long, span, code)"""
SALES = "item,price\ntea,$1.50\n007,$2.00\ntea,N/A\n"


@pytest.fixture
def source(tmp_path, rng):
    table = random_table(rng, 600)
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=150)
    return table


def test_pyarrow_and_duckdb_read_parquet_of_every_type(ask, tmp_path, source):
    cut = ["--to", "parquet", "--split-size", "16K"]
    ask("FROM 't.parquet'", {}, *cut, "-o", "out").output()
    parts = sorted((tmp_path / "out").glob("part-*.parquet"))
    assert len(parts) > 1
    assert len({pq.read_schema(part).to_string() for part in parts}) == 1
    assert rows_of(pq.read_table(parts)) == rows_of(source)
    (tmp_path / "one.parquet").write_bytes(ask("FROM 't.parquet'", {}, *cut).output())
    assert rows_of(pq.read_table(tmp_path / "one.parquet")) == rows_of(source)
    theirs = duckdb.sql(f"SELECT * EXCLUDE (nothing) FROM '{tmp_path}/one.parquet'")
    assert rows_of(theirs.to_arrow_table()) == rows_of(source.drop(["nothing"]))


def test_the_statistics_are_those_of_the_values(ask, source):
    stored = pq.ParquetFile(io.BytesIO(ask("FROM 't.parquet'", {}, "--to", "parquet").output()))
    group, table = stored.metadata.row_group(0), stored.read_row_group(0)
    bounded = 0
    for chunk in map(group.column, range(group.num_columns)):
        if chunk.path_in_schema in table.column_names and chunk.statistics is not None:
            column, statistics = table[chunk.path_in_schema], chunk.statistics
            assert statistics.null_count == column.null_count
            if statistics.has_min_max:
                values = column.drop_null().to_pylist()
                assert (statistics.min, statistics.max) == (min(values), max(values))
                bounded += 1
    assert bounded >= 5


def test_a_json_parser_reads_json_lines_of_every_type(ask, source):
    lines = ask("FROM 't.parquet'", {}, "--to", "jsonl").output().splitlines()
    assert [json.loads(line, parse_float=Decimal) for line in lines] == rows_of(source)


def test_a_printed_csv_has_one_header_and_the_cells_of_the_plain_result(ask, source):
    def rows(printed, separator):
        return list(csv.reader(io.StringIO(printed.decode(), newline=""), delimiter=separator))

    printed = ask("FROM 't.parquet'", {}, "--to", "csv", "--split-size", "16K").output()
    plain = ask("FROM 't.parquet'").output()
    assert rows(printed, ",") == [source.column_names, *rows(plain, "\t")]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("query", [AWKWARD, "FROM 't.parquet'", f"FROM ({AWKWARD}) LIMIT 0"])
def test_a_result_reads_back_with_its_types_and_values(ask, tmp_path, source, form, query):
    ask(query, {}, "--to", form, "-o", "out", "--split-size", "32K").output()
    assert ask("DESCRIBE FROM 'out'").output() == ask(f"DESCRIBE {query}").output()
    exact = ask(query, {}, "--to", "jsonl").output()
    assert ask("FROM 'out'", {}, "--to", "jsonl").output() == exact
    assert mrctl("cat", tmp_path / "out", "--to", "jsonl").output() == exact
    assert mrctl("cat", tmp_path / "out").output() == ask(query).output()


def test_empty_text_is_not_null_in_a_later_query_of_a_pipeline(tmp_path):
    steps = [
        {"job": "sql", "name": "a", "params": {"query": "VALUES (''), (NULL)"}},
        {"job": "sql", "params": {"query": "FROM a"}},
    ]
    write_files(tmp_path, {"spec.yaml": json.dumps({"steps": steps, "to": "jsonl"})})
    mrctl("run", "spec.yaml", "-o", "day=1/out", cwd=tmp_path).output()
    assert read_parts(tmp_path / "day=1/out") == [b'{"col0":""}\n{"col0":null}\n']


def test_twin_names_are_told_apart_where_the_form_needs_it(tmp_path):
    def printed(form):
        return mrctl("cat", tmp_path / "out", "--to", form).output()

    write_files(tmp_path, {"a.csv": "k,a,A\n0,1,2\n"})
    mrctl("run", "sort", "-i", "a.csv", "-p", "by=k", "-o", "out", cwd=tmp_path).output()
    assert printed("csv") == b"k,a,A\n0,1,2\n"
    assert printed("jsonl") == b'{"k":0,"a":1,"A_1":2}\n'
    assert pq.read_table(io.BytesIO(printed("parquet"))).column_names == ["k", "a", "A_1"]


def test_an_instant_stays_one_unless_it_is_shown_in_a_zone(ask):
    def times(*options):
        files = {"a.csv": "id,at\n1,2023-05-12T08:30:00+02:00\n"}
        printed = ask("FROM 'a.csv'", files, "--to", "parquet", *options).output()
        return pq.read_table(io.BytesIO(printed))["at"]

    assert times().type == pa.timestamp("us", "UTC")
    assert str(times().cast(pa.timestamp("us"))[0]) == "2023-05-12 06:30:00"
    assert str(times("--time-zone", "Asia/Shanghai")[0]) == "2023-05-12 14:30:00"


@pytest.mark.parametrize(
    ("late", "kind"),
    [("7", pa.int64()), ("0.125", pa.decimal128(18, 3)), ("9" * 20, pa.decimal128(38, 0))],
)
def test_a_number_that_the_sample_missed_widens_all_parts(ask, tmp_path, late, kind):
    numbers = [*map(str, range(120000)), late]
    files = {"a.csv": "n,k\n" + "".join(f"{n},x\n" for n in numbers)}
    ask("FROM 'a.csv'", files, "--to", "parquet", "-o", "out", "--split-size", "400K").output()
    tables = [pq.read_table(io.BytesIO(part)) for part in read_parts(tmp_path / "out")]
    assert [table["n"].type for table in tables] == [kind] * 3
    assert pa.concat_tables(tables)["n"].to_pylist() == [Decimal(n) for n in numbers]


def test_parts_are_the_same_whether_the_measure_is_guessed_or_taken(ask, tmp_path):
    """The late word refutes the guess of the types, after which no measure is guessed."""
    rows = "".join(f"{n}.5,{n}\n" for n in range(80000))
    write_files(tmp_path, {"a.csv": f"n,k\n{rows}1,word\n"})
    options = ["--to", "parquet", "--split-size", "400K", "-o"]
    ask("FROM read_csv('a.csv', types = {'k': 'text'})", {}, *options, "guessed").output()
    ask("FROM 'a.csv'", {}, *options, "taken").output()
    assert len(read_parts(tmp_path / "taken")) == 3
    assert read_parts(tmp_path / "guessed") == read_parts(tmp_path / "taken")


@pytest.mark.parametrize(
    ("query", "form"),
    [("FROM 'a.csv'", "csv"), ("FROM 'a.csv'", "parquet"), ("FROM 'a.csv' ORDER BY k", "parquet")],
)
def test_parts_do_not_depend_on_the_cluster(ask, tmp_path, rng, query, form):
    rows = "".join(f"{n / 4},{rng.randbytes(250).hex()}\n" for n in range(20000))
    write_files(tmp_path, {"a.csv": f"n,k\n{rows}"})
    ask(query, {}, "--to", form, "-o", "small", "--slots", 1, "--memory", "64M").output()
    ask(query, {}, "--to", form, "-o", "large", "--workers", 2, "--slots", 2).output()
    assert read_parts(tmp_path / "small") == read_parts(tmp_path / "large")


def test_a_wide_struct_that_is_mostly_null_makes_short_row_groups(ask):
    first = json.dumps({"s": {f"k{n}": n for n in range(190)}})
    files = {"a.jsonl": first + "\n" + "{}\n" * 30000}
    printed = ask("FROM 'a.jsonl'", files, "--to", "parquet").output()
    stored = pq.ParquetFile(io.BytesIO(printed))
    assert (stored.metadata.num_rows, stored.read()["s"].null_count) == (30001, 30000)
    assert stored.metadata.row_group(0).num_rows < 6000


def test_another_job_keeps_the_spelling_of_its_cells_unless_the_form_has_types(tmp_path):
    def sort(*options):
        words = ["run", "sort", "-i", "a.csv", "-p", "by=item", *options]
        return mrctl(*words, cwd=tmp_path).output()

    write_files(tmp_path, {"a.csv": SALES})
    lines = sort().decode().splitlines(keepends=True)
    assert sort("--to", "csv").decode() == "item,price\n" + "".join(lines)
    assert sort("--to", "tsv").decode() == "".join(lines).replace(",", "\t")
    assert sort("--to", "jsonl").startswith(b'{"item":"007","price":2}\n')
    sort("-o", "plain")
    for form in ["tsv", *FORMS]:
        assert mrctl("cat", tmp_path / "plain", "--to", form).output() == sort("--to", form)


@pytest.mark.parametrize("form", FORMS)
def test_the_parts_of_another_job_are_converted_one_by_one(ask, tmp_path, form):
    write_files(tmp_path, {"words": "a b a c\n"})
    words = ["run", "wordcount", "-i", "words", "-r", 3, "--to", form, "-o", "day=1/out"]
    mrctl(*words, cwd=tmp_path).output()
    manifest = read_manifest(tmp_path / "day=1/out")
    assert manifest["parts"] == [f"part-r-0000{n}.{form}" for n in range(3)]
    assert (manifest["columns"], manifest["table"]["form"]) == (["word", "count"], form)
    assert ask("SELECT sum(count), max(word) FROM 'day=1/out'").output() == b"4\tc\n"
    assert b'["a","2"]' in mrctl("report", tmp_path / "day=1/out").output()


def test_a_form_changes_nothing_of_what_a_report_says_that_a_result_means(tmp_path):
    def meaning(name, *options):
        job = ["run", "topn", "-i", "a.csv", "-p", "by=price", "-p", "n=2", "--name", "best"]
        mrctl(*job, *options, "-o", name, "--save", f"{name}.html", cwd=tmp_path).output()
        report = mrctl("report", tmp_path / name).output().decode()
        (preview,) = json.loads(re.search(r'id="data"[^>]*>([^<]*)</script>', report)[1])
        keys = ["name", "job", "params", "question", "queries", "chart", "inputs", "rows"]
        return {key: preview[key] for key in keys}, (tmp_path / f"{name}.html").read_text()

    write_files(tmp_path, {"a.csv": "item,price\ntea,1.5\ncup,3\npot,2\n"})
    plain = meaning("plain")
    assert (plain[0]["job"], plain[0]["chart"]["kind"]) == ("topn", "ranking")
    for form in FORMS:
        assert meaning(form, "--to", form) == plain


def test_compressed_parts_are_joined_under_one_header(ask, tmp_path):
    files = {"a.csv": "k,v\n" + "a,1\n" * 100}
    options = ["--to", "csv", "--compress", "gz", "--split-size", 100, "-o", "out"]
    ask("FROM 'a.csv'", files, *options).output()
    assert mrctl("cat", tmp_path / "out", "--to", "csv").output().decode() == files["a.csv"]
    counted = mrctl("run", "aggregate", "-i", tmp_path / "out", "-p", "group=k")
    assert counted.output() == b"a\t100\n"


def test_a_report_finds_the_leaders_of_a_long_parquet_result(ask, tmp_path):
    query = "SELECT 'k' || n AS k, n FROM (SELECT unnest(range(9000)) AS n)"
    ask(query, {}, "--to", "parquet", "-o", "out").output()
    report = mrctl("report", tmp_path / "out").output()
    assert b'["k8999","8999"]' in report and b'"row_count":9000' in report


def test_wait_gives_a_detached_result_in_its_own_form_or_another(cluster, tmp_path):
    cluster.start_worker("a")

    def wait(*options):
        job = cluster.mrctl("sql", "SELECT 1 AS a, '' AS b", "--to", "csv", "--detach").output()
        return cluster.mrctl("wait", int(job), *options).output()

    assert wait() == b'a,b\n1,""\n'
    assert wait("--to", "jsonl") == b'{"a":1,"b":""}\n'
    assert wait("--save", tmp_path / "r.parquet") == b""
    assert pq.read_table(tmp_path / "r.parquet").to_pylist() == [{"a": 1, "b": ""}]


@pytest.mark.parametrize(
    ("command", "word"),
    [
        ("sql 'SELECT 1' --to xml", "jsonl"),
        ("sql 'SELECT 1' --to parquet --compress gz -o out", "--compress"),
        ("sql 'SELECT 1; SELECT 2' --to parquet", "one query"),
        ("run grep -i words -p pattern=a --to csv -o out", "no columns"),
        ("run stream -i words -p mapper=cat --to csv", "no columns"),
    ],
)
def test_what_has_no_such_form_is_refused(tmp_path, command, word):
    write_files(tmp_path, {"words": "a b\n"})
    mrctl(*shlex.split(command), cwd=tmp_path).assert_refused(2, word)
    assert os.listdir(tmp_path) == ["words"]


def test_numbers_that_no_parquet_decimal_holds_are_refused(ask):
    refused = ask(f"VALUES ({'9' * 38}), (0.5)", {}, "--to", "parquet")
    refused.assert_refused(1, "col0", "38")


def test_parquet_is_not_printed_on_a_terminal():
    ours, theirs = pty.openpty()
    words = [BUILD / "mrctl", "sql", "SELECT 1", "--to", "parquet"]
    done = subprocess.run(words, stdout=theirs, stderr=subprocess.PIPE, timeout=120, check=False)
    os.close(ours)
    os.close(theirs)
    assert done.returncode == 2 and b"--save" in done.stderr


def test_the_examples_print_what_the_manual_shows(tmp_path):
    page = (ROOT / "docs" / "output.md").read_text()
    examples = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", page, re.MULTILINE)
    assert examples
    for command, shown in examples:
        program, *words = shlex.split(command)
        if program == "cat":
            write_files(tmp_path, {words[0]: shown})
        elif program == "ls":
            assert sorted(os.listdir(tmp_path / words[0])) == shown.split()
        else:
            assert mrctl(*words, cwd=tmp_path).output().decode() == shown, command
