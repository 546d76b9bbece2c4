"""The stream job on rows: a secondary sort, and a header for each mapper."""

import gzip
from decimal import Decimal
from pathlib import Path

import pytest

from product import mrctl, read_parts, write_files
from streaming import java_hash

FIRST_LINE = "mapper=head -n 1"
ITEMS = """
import csv, sys
for row in csv.DictReader(sys.stdin):
    print(row["名称"])
"""


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stream(*params, options=()):
    return mrctl("run", "stream", "-i", "in", *options, *(f"--param={each}" for each in params))


@pytest.mark.parametrize(
    ("key_fields", "commands"),
    [(1, []), (1, ["mapper=cat", "combiner=cat", "reducer=cat"]), (2, ["mapper=cat"])],
)
def test_the_lines_of_a_key_meet_in_the_order_that_is_asked_for(rng, key_fields, commands):
    users = [b"", b"a", b"a b", b"ab", "用户".encode(), "用户".encode("gbk"), "商店".encode("gbk")]
    rows = [
        [rng.choice(users), rng.choice([b"x", b"y"]), rng.choice([b"9", b"10", b"B", b""])]
        + [b"%d%s" % (rng.randint(-12, 12), rng.choice([b"", b".5", b".50"]))]
        + [b"%d" % at] * rng.randrange(3)
        for at in range(2000)
    ]
    write_files(Path(), {"in": b"".join(b"\t".join(row) + b"\n" for row in rows)})
    params = [f"key_fields={key_fields}", "order_by=4 numeric desc, 3", *commands]
    stream(*params, options=["-o", "out", "-r", 3, "--split-size", "9K"]).output()

    def key(row):
        return b"\t".join(row[:key_fields])

    rows.sort(key=lambda row: (key(row), -Decimal(row[3].decode()), row[2]))
    assert read_parts(Path("out")) == [
        b"".join(b"\t".join(row) + b"\n" for row in rows if java_hash(key(row), 1) % 3 == part)
        for part in range(3)
    ]


def test_numbers_are_ordered_by_value_however_a_script_prints_them(rng):
    """awk prints a large sum as 1e+06, and Python a small one as 1e-05."""
    forms = ["%g", "%r", "%E", "%.1e", "%+.3f", "%12.2f", "%-9g", "%08d"]
    numbers = [
        rng.choice(forms) % float(f"{rng.randint(-120, 120)}e{rng.randint(-7, 7)}")
        for _ in range(3000)
    ] + ["-0", "0e9", ".5", "1e400", "-1e-400", "9" * 50]
    write_files(Path(), {"in": "".join(f"k\t{number}\n" for number in numbers)})
    printed = stream("order_by=2 numeric").output().decode()
    assert printed.splitlines() == [f"k\t{number}" for number in sorted(numbers, key=Decimal)]


@pytest.mark.parametrize("commands", [[], ["mapper=cat"], ["combiner=cat"]])
@pytest.mark.parametrize("field", ["tea", "1,299.50", "-"])
def test_a_numeric_field_that_is_no_number_stops_the_job(field, commands):
    write_files(Path(), {"in": f"k\t1\nk\t{field}\n"})
    stream("order_by=2 numeric", *commands).assert_refused(1, "a number in field 2", field)


def test_a_wider_key_and_lines_that_lack_fields():
    write_files(Path(), {"in": "a\t2\tx\na\t10\ty\na\t2\tb\na\t\na\n"})
    assert stream("key_fields=2").output() == b"a\na\t\na\t10\ty\na\t2\tx\na\t2\tb\n"
    assert stream("order_by=2 numeric").output() == b"a\na\t\na\t2\tx\na\t2\tb\na\t10\ty\n"


@pytest.mark.parametrize(
    ("params", "word"),
    [
        (["order_by=price"], "FIELD [numeric] [desc]"),
        (["order_by=2nr"], "FIELD [numeric] [desc]"),
        (["order_by=-1"], "counted from 1"),
        (["order_by=2", "key_fields=2"], "part of the key"),
        (["order_by=2", "reducer=NONE"], "only maps"),
        (["header=true"], "needs a mapper"),
    ],
)
def test_parameters_that_make_no_sense_are_refused(params, word):
    write_files(Path(), {"in": ""})
    stream(*params).assert_refused(2, word)


def test_the_header_option_of_table_jobs_points_to_the_parameter():
    write_files(Path(), {"in": ""})
    stream("mapper=cat", options=["--header", "yes"]).assert_refused(2, "-p header=")


def test_a_dict_reader_loses_no_row_of_any_split_or_file():
    files = {
        "in/1.csv": "\ufeff名称,n\r\n" + "".join(f"a{at},1\r\n" for at in range(9)),
        "in/2.csv": "n,名称\n" + "".join(f"1,b{at}\n" for at in range(9)),
        "in/3.csv.gz": gzip.compress("名称\nc\n".encode()),
        "in/4.csv": "名称",
        "in/5.csv": "",
        "items.py": ITEMS,
    }
    write_files(Path(), files)
    params = ["header=true", "files=items.py", "mapper=python3 -X utf8 items.py"]
    names = stream(*params, options=["--split-size", 24]).output().decode().split()
    assert names == [f"{letter}{at}" for letter in "ab" for at in range(9)] + ["c"]


@pytest.mark.parametrize("split_size", [1, 7, 100])
def test_the_header_is_the_first_line_that_is_not_skipped_and_is_decoded(split_size):
    write_files(Path(), {"in": "报表\n\n名称\n茶\n杯\n".encode("gbk")})
    options = ["--encoding", "gbk", "--skip-lines", 2, "--split-size", split_size]
    mapper = 'mapper=read -r name; sed "s/^/$name=/"'
    printed = stream("header=true", mapper, "reducer=NONE", options=options).output()
    assert printed.decode() == "名称=茶\n名称=杯\n"


def test_a_header_of_several_lines_is_refused():
    write_files(Path(), {"in": 'item,"price ""net""\n(yuan)"\ntea,4\n'})
    stream("header=true", "mapper=cat").assert_refused(1, "line break in quotes")
    write_files(Path(), {"in": '"a ""b""",size 15"\ntea,4\n'})
    printed = stream("header=true", "mapper=head -1", "reducer=NONE").output()
    assert printed == b'"a ""b""",size 15"\n'


@pytest.mark.parametrize(("form", "separator"), [("csv", ","), ("tsv", "\t")])
def test_the_header_of_a_jobs_result_is_the_names_of_its_columns(form, separator):
    write_files(Path(), {"sales.csv": "shop,n\na,1\nb,2\n"})
    mrctl("run", "convert", "-i", "sales.csv", "-o", "in", "--to", form).output()
    printed = stream("header=true", "mapper=cat", "reducer=NONE").output()
    assert printed.decode() == "shop,n\na,1\nb,2\n".replace(",", separator)


@pytest.mark.parametrize(
    ("first_line", "row", "params", "mappers"),
    [
        (b"item,price", b"%d,4.5", [], 1),
        (b"item,shop", b"tea%d,north", [], 1),
        ("名称,价格".encode("gbk"), "茶%d,4.5".encode("gbk"), [], 1),
        (b"item,price", b"%d,4.5", ["header=true"], 2),
        (b"item,price", b"%d,4.5", ["header=false"], 2),
        (b"0,4.5", b"%d,4.5", [], 2),
        (b"A Title", b"and line %d of the book", [], 2),
        (b'{"item": "tea", "n": 0}', b'{"item": "cup", "n": %d}', [], 2),
    ],
)
def test_a_small_file_stays_whole_only_if_its_header_would_be_lost(
    first_line, row, params, mappers
):
    rows = b"".join(row % at + b"\n" for at in range(1, 1000))
    write_files(Path(), {"in": first_line + b"\n" + rows * (5_000_000 // len(rows))})
    done = stream(FIRST_LINE, "reducer=NONE", *params, options=["--slots", 2])
    assert len(done.output().splitlines()) == mappers
    assert ("one mapper reads the whole file" in done.stderr) == (mappers == 1)


def test_a_header_that_is_cut_from_its_rows_is_warned_of():
    write_files(Path(), {"in": "item,price\ntea,4.5\ncup,3\n"})
    done = stream(FIRST_LINE, "reducer=NONE", options=["--split-size", 15])
    assert done.output() == b"item,price\ncup,3\n"
    assert "warning: " in done.stderr and "-p header=true" in done.stderr
