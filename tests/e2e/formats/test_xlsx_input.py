"""Workbooks that openpyxl writes, and the XML that other programs do."""

import datetime
import gzip
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from product import mrctl, write_files

LIBREOFFICE = Path(__file__).parents[2] / "fixtures" / "libreoffice.xlsx"


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sql(query, *options):
    return mrctl("sql", query, *options)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def save_with_sheet(xml):
    """b.xlsx, as openpyxl writes it but for its sheet."""
    original = io.BytesIO()
    workbook(only=[["first"]]).save(original)
    with (
        zipfile.ZipFile(original) as old,
        zipfile.ZipFile("b.xlsx", "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, xml if name.endswith("sheet1.xml") else old.read(name))


@pytest.mark.parametrize("counts_from_1904", [False, True])
def test_cells_of_every_kind(rng, counts_from_1904):
    start = datetime.datetime(1905, 1, 1)
    rows = [
        [
            rng.choice(["茶, green", "=x", "0012", "a & <b>"]),
            rng.randrange(-(10**8), 10**8) / 100,
            (start + datetime.timedelta(rng.randrange(60000))).date(),
            start + datetime.timedelta(seconds=rng.randrange(5 * 10**9)),
            datetime.time(rng.randrange(24), rng.randrange(60)),
            rng.random() < 0.5,
            str(rng.randrange(10**27, 10**28)),
            rng.choice([7, None]),
        ]
        for _ in range(1500)
    ]
    book = workbook(data=[list("abcdefgh"), *rows])
    for (cell,) in book["data"].iter_rows(max_col=1):
        cell.data_type = "s"
    if counts_from_1904:
        book.epoch = CALENDAR_MAC_1904
    book.save("b.xlsx")

    def shown(value):
        text = "" if value is None else str(value)
        return text.lower() if isinstance(value, bool) else text.removesuffix(".0")

    expected = "".join("\t".join(map(shown, row)) + "\n" for row in rows)
    assert sql("FROM 'b.xlsx'").output().decode() == expected


def test_titles_and_totals_are_as_in_text():
    rows = [
        ["五月账单"],
        [],
        [None, "商品", "金额"],
        [None, "two\nlines", 1.5],
        [None, "茶", 2],
        [None, "合计", 3.5],
    ]
    workbook(data=rows).save("b.xlsx")
    sql("SELECT sum(金额) FROM 'b.xlsx'").assert_refused(1, "b.xlsx:6", "--drop-totals")
    assert sql("SELECT sum(金额) FROM 'b.xlsx'", "--drop-totals").output() == b"3.5\n"


def test_the_sheet_is_the_only_one_with_data_or_is_named():
    book = workbook(empty=[], may=[["v"], [1]], lists=[["v"], [2]])
    book.save("b.xlsx")
    sql("FROM 'b.xlsx'").assert_refused(2, "--sheet", "may", "lists")
    sql("FROM 'b.xlsx'", "--sheet", "june").assert_refused(2, "june", "may")
    assert sql("FROM read_xlsx('b.xlsx', sheet = 'LISTS')").output() == b"2\n"
    book["lists"].sheet_state = "hidden"
    book.save("b.xlsx")
    assert sql("FROM 'b.xlsx'").output() == b"1\n"


def test_a_format_of_zeros_makes_a_code():
    book = workbook(data=[["zip", "share"], [2134, 0.15]])
    book["data"]["A2"].number_format = "00000"
    book["data"]["B2"].number_format = '[Red]0.0% "days"'
    book.save("b.xlsx")
    assert sql("FROM 'b.xlsx'").output() == b"02134\t0.15\n"


def test_cells_as_spreadsheets_write_them():
    text = "<x:c t='inlineStr'><x:is>{}</x:is></x:c>".format
    rich = "<x:r><x:t>東</x:t></x:r><x:r><x:t>京_x0021_</x:t></x:r><x:rPh><x:t>とう</x:t></x:rPh>"
    header = "".join(text(f"<x:t>{name}</x:t>") for name in ["city", "v", "id", "note"])
    cells = text(rich) + "<x:c><x:f>0.1+0.2</x:f><x:v>0.30000000000000004</x:v></x:c>"
    cells += "<x:c><x:v>2023051222001412345</x:v></x:c>"
    save_with_sheet(f"<x:w xmlns:x='x'><x:row>{header}</x:row><x:row>{cells}</x:row></x:w>")
    assert sql("FROM 'b.xlsx'").output() == "東京!\t0.3\t2023051222001412345\t\n".encode()


def test_a_formula_with_no_value_is_not_taken_for_an_empty_cell():
    workbook(data=[["v"], [1], ["=A2*2"]]).save("b.xlsx")
    sql("SELECT sum(v) FROM 'b.xlsx'").assert_refused(1, "b.xlsx:3", "formula")


@pytest.mark.parametrize(
    ("make_xml", "cause"),
    [
        (lambda: "<w><row><c><v>1</v></c>", "damaged"),
        (lambda: "<w><row><c t='s'><v>9</v></c></row></w>", "damaged"),
        (lambda: "<!DOCTYPE w [<!ENTITY a 'b'>]><w><v/></w>", "DOCTYPE"),
        (lambda: "<a>" * 100, "deep"),
        (lambda: "<w a='" + "x" * 3_000_000, "1 MiB"),
        (lambda: "<w><row><c r='XFD1'><v>1</v></c></row></w>", "4096 columns"),
        (lambda: "<w>" + ("<a/>" + " " * 500_000) * 200, "200 times"),
    ],
)
def test_a_damaged_or_outsized_sheet_is_refused(make_xml, cause):
    save_with_sheet(make_xml())
    sql("FROM 'b.xlsx'", "--memory", "64M", "--slots", 1).assert_refused(1, "b.xlsx", cause)


def test_what_is_no_workbook_is_named_for_what_it_is(tmp_path):
    workbook(data=[["v"], [1]]).save("b.xlsx")
    old = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
    cut = (tmp_path / "b.xlsx").read_bytes()[:-30]
    write_files(tmp_path, {"old.xls": old, "old.xlsx": old, "text.xlsx": "v\n1\n", "cut.xlsx": cut})
    for name, cause in [
        ("old.xls", "an .xls"),
        ("old.xlsx", "an .xls"),
        ("text.xlsx", "--from csv"),
        ("cut.xlsx", "cut short"),
    ]:
        sql(f"FROM '{name}'").assert_refused(1, name, cause)


def test_a_workbook_that_libreoffice_saved():
    query = 'SELECT id, item, zip, day + 1, "paid at", amount, NOT "is large" FROM t'
    assert sql(query, "-t", f"t={LIBREOFFICE}", "--drop-totals").output().decode().splitlines() == [
        "2023051222001412345678901234\t绿茶\t02134\t2023-05-13\t2023-05-12 08:30:00\t3.3\ttrue",
        "2023051322001412345678901235\t"
        'cup, "large"\t10001\t2023-05-14\t2023-05-13 23:59:59\t2501\tfalse',
        "2023053122001412345678901236\tpot\t00501\t2023-06-01\t2023-06-01 00:00:00\t7\ttrue",
    ]
    sql(query, "-t", f"t={LIBREOFFICE}").assert_refused(1, "libreoffice.xlsx:8", "--drop-totals")


def test_a_format_of_hours_may_hide_a_date():
    book = workbook(data=[["at", "sum", "took"], [45058.5, 45058.5, 1.25]])
    for cell, code in zip(book["data"][2], ["h:mm", "[h]:mm", "h:mm"], strict=True):
        cell.number_format = code
    book.save("b.xlsx")
    assert sql("FROM 'b.xlsx'").output() == b"2023-05-12 12:00:00\t1081404:00:00\t30:00:00\n"


def test_a_compressed_workbook_is_refused(ask):
    ask("FROM 'b.xlsx.gz'", {"b.xlsx.gz": gzip.compress(b"PK")}).assert_refused(1, "unpacked")


def test_texts_that_outgrow_the_memory_are_refused():
    more = f"<si><t>{'x' * 30000}</t></si>".encode() * 1000
    with (
        zipfile.ZipFile(LIBREOFFICE) as old,
        zipfile.ZipFile("b.xlsx", "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</sst>", more + b"</sst>"))
    result = sql("SELECT count(*) FROM 'b.xlsx'", "--memory", "24M", "--slots", 1)
    result.assert_refused(1, "b.xlsx", "distinct text", "--memory")
