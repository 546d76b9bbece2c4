"""--save: one whole file, fit for the program that opens it."""

import csv
import datetime
import html.parser
import io
import json
import os
import signal
from decimal import Decimal

import openpyxl
import pyarrow.parquet as pq
import pytest

from arrow_tables import random_table, rows_of
from cluster import wait_for
from product import mrctl, write_files

FORMULAS = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "＝1", '=HYPERLINK("x","y")']
MARKUP = ["<r>x</r>", "_x0041_", "<script>alert(1)</script>", "a&amp;b", "\x01", " padded "]


def texts(values):
    return {"a.jsonl": "".join(json.dumps({"=name": value}) + "\n" for value in values)}


def sheet(path):
    return list(openpyxl.load_workbook(path).active.iter_rows())


def test_no_cell_of_a_csv_runs_as_a_formula(ask, tmp_path):
    harmless = ["-2", "-1.5e-07", "a=b", "'x"]
    done = ask(
        "SELECT *, '-inf'::double AS d, -3 AS n FROM 'a.jsonl'",
        texts(FORMULAS + harmless),
        "--save",
        "r.csv",
    )
    assert done.output() == b"" and "--to csv" in done.stderr
    saved = (tmp_path / "r.csv").read_bytes().decode()
    assert saved.startswith("\ufeff'=name,d,n\r\n")
    expected = [*(f"'{text}" for text in FORMULAS), *harmless]
    rows = list(csv.reader(io.StringIO(saved, newline="")))[1:]
    assert rows == [[text, "'-inf", "-3"] for text in expected]


def test_text_stays_text_in_a_workbook(ask, tmp_path):
    values = [*FORMULAS, *MARKUP, "a\ufffeb\uffff", "a\r\nb\0"]
    ask("FROM 'a.jsonl'", texts(values), "--save", "r.xlsx").output()
    cells = [cell for (cell,) in sheet(tmp_path / "r.xlsx")]
    assert {cell.data_type for cell in cells} == {"s"}
    spelt = [openpyxl.utils.escape.unescape(cell.value) for cell in cells]
    assert spelt == ["=name", *values]
    again = ask("FROM 'r.xlsx'", {}, "--to", "jsonl", "--header", "yes").output().splitlines()
    assert [json.loads(line)["=name"].strip() for line in again] == [v.strip() for v in values]


def test_a_workbook_has_numbers_and_dates_where_they_lose_nothing(ask, tmp_path):
    cells = {
        "1.50": 1.5,
        "123456789012345": 123456789012345,
        "1234567890123456": "1234567890123456",
        "'007'": "007",
        "true": True,
        "NULL": None,
        "'nan'::double": "nan",
        "DATE '2023-05-12'": datetime.datetime(2023, 5, 12),
        "DATE '1899-05-12'": "1899-05-12",
        "TIMESTAMP '2023-05-12 08:30:01'": datetime.datetime(2023, 5, 12, 8, 30, 1),
        "[1, 2]": "[1,2]",
    }
    for name in ["r.xlsx", "again.xlsx"]:
        ask(f"SELECT {', '.join(cells)}", {}, "--save", name).output()
    assert [cell.value for cell in sheet(tmp_path / "r.xlsx")[1]] == list(cells.values())
    assert (tmp_path / "r.xlsx").read_bytes() == (tmp_path / "again.xlsx").read_bytes()


def test_seeded_values_pass_through_a_workbook(ask, tmp_path, rng):
    table = random_table(rng, 200).select(["truth", "long", "price", "word", "serial"])
    pq.write_table(table, tmp_path / "t.parquet")
    ask("FROM 't.parquet'", {}, "--save", "r.xlsx").output()
    header, *rows = [[cell.value for cell in row] for row in sheet(tmp_path / "r.xlsx")]
    assert header == table.column_names
    for row in rows:
        row[1:3] = [None if number is None else Decimal(str(number)) for number in row[1:3]]
    expected = [list(row.values()) for row in rows_of(table)]
    assert rows + [[None] * 5] * (len(expected) - len(rows)) == expected


@pytest.mark.parametrize(
    ("query", "word"),
    [
        ("FROM (SELECT unnest(range(1024))), (SELECT unnest(range(1024)))", "1,048,575"),
        ("SELECT repeat('x', 32768)", "32,767"),
    ],
)
def test_what_a_sheet_cannot_hold_is_refused_and_the_former_file_stays(ask, tmp_path, query, word):
    ask(query, {"r.xlsx": "mine"}, "--save", "r.xlsx", "--overwrite").assert_refused(2, word)
    assert os.listdir(tmp_path) == ["r.xlsx"] and (tmp_path / "r.xlsx").read_text() == "mine"


def test_a_page_holds_every_cell_as_text(ask, tmp_path):
    class Cells(html.parser.HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append(tag)

        def handle_data(self, data):
            if tags and tags[-1] in ("td", "th") and data != "\n":
                cells.append(data)

    tags, cells = [], []
    ask("FROM 'a.jsonl'", texts(MARKUP * 1000), "--save", "r.html").output()
    Cells().feed((tmp_path / "r.html").read_text())
    assert cells == ["=name", *MARKUP * 1000] and "script" not in tags


def test_files_for_programs_are_exact(ask, tmp_path):
    query = "SELECT '=1' AS a, '' AS b, 0.10 AS c"
    for ending in ["tsv", "jsonl", "parquet"]:
        assert ask(query, {}, "--save", f"r.{ending}").output() == b""
    assert (tmp_path / "r.tsv").read_text() == "a\tb\tc\n=1\t\t0.1\n"
    assert (tmp_path / "r.jsonl").read_text() == '{"a":"=1","b":"","c":0.1}\n'
    assert pq.read_table(tmp_path / "r.parquet").to_pylist() == [
        {"a": "=1", "b": "", "c": Decimal("0.1")}
    ]


def test_a_result_without_types_gets_those_of_all_its_cells(tmp_path):
    rows = "".join(f"{n},{n}\n" for n in range(60000))
    write_files(tmp_path, {"a.csv": f"n,code\n{rows}60000,007\n"})
    mrctl(
        "run", "sort", "-i", "a.csv", "-p", "by=n", "-o", "out", "--save", "r.parquet", cwd=tmp_path
    ).output()
    table = pq.read_table(tmp_path / "r.parquet")
    assert table.slice(59999).to_pylist() == [
        {"n": 59999, "code": "59999"},
        {"n": 60000, "code": "007"},
    ]


def test_only_overwrite_replaces_a_file_and_its_mode_stays(ask, tmp_path):
    ask("SELECT 1 AS a", {"r.tsv": "mine"}, "--save", "r.tsv").assert_refused(2, "--overwrite")
    (tmp_path / "r.tsv").chmod(0o600)
    ask("SELECT 1 / 0", {}, "--save", "r.tsv", "--overwrite").assert_refused(1)
    assert (tmp_path / "r.tsv").read_text() == "mine"
    ask("SELECT 1 AS a", {}, "--save", "r.tsv", "--overwrite").output()
    assert (tmp_path / "r.tsv").read_text() == "a\n1\n"
    assert (tmp_path / "r.tsv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("query", "options", "word"),
    [
        ("SELECT 1", "--save r.txt", ".xlsx"),
        ("SELECT 1", "--save nowhere/r.csv", "No such file"),
        ("SELECT 1", "--save r.csv --to csv", "spreadsheet"),
        ("SELECT 1; SELECT 2", "--save r.csv", "one query"),
    ],
)
def test_a_file_that_cannot_be_saved_is_refused_at_once(ask, tmp_path, query, options, word):
    ask(query, {}, *options.split()).assert_refused(2, word)
    assert os.listdir(tmp_path) == []


def test_a_damaged_part_saves_nothing(ask, tmp_path):
    ask("SELECT 'abc' AS a", {}, "--to", "jsonl", "-o", "out").output()
    write_files(tmp_path, {"out/part-r-00000.jsonl": '{"a":"abd"}\n'})
    for name in ["r.jsonl", "r.csv"]:
        mrctl("cat", "out", "--save", name, cwd=tmp_path).assert_refused(1, "part-r-00000.jsonl")
    assert os.listdir(tmp_path) == ["out"]


def test_a_signal_leaves_the_whole_file_or_nothing(ask, cluster, tmp_path):
    ask("SELECT unnest(range(300000)) AS n", {}, "-o", "out").output()
    client = cluster.spawn_mrctl("cat", tmp_path / "out", "--save", tmp_path / "r.xlsx")
    wait_for(lambda: len(os.listdir(tmp_path)) > 1, "the draft")
    client.send(signal.SIGINT)
    client.wait()
    assert sorted(os.listdir(tmp_path)) in (["out"], ["out", "r.xlsx"])
