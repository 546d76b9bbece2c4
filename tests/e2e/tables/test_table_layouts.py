"""Line ends, quotes, separators, headers and encodings, as people's files have them."""

import csv
import io

import pytest

from product import EXAMPLES
from table_oracle import read_output
from table_runs import printed, printed_at_any_split, refusal, run

SUMS = "aggregate -i in -p group=k -p compute=sum(v)"
ORDERS = list(csv.reader((EXAMPLES / "orders.csv").read_text().splitlines()))
ORDER_NAMES = ["order", "user", "product", "price", "quantity"]
TOP_ORDER_LINES = (
    "order001,u001,小米6,1999.9,3999.8\n"
    "order002,u002,小米手环,199.0,597.0\n"
    "order003,u001,小米6,1999.9,3999.8\n"
)


def saved(rows, **dialect):
    text = io.StringIO(newline="")
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def with_prices(respell):
    return [[*row[:3], respell(row[3]), row[4]] for row in ORDERS]


SAVED_ORDERS = {
    "Windows": "\ufeff" + saved(ORDERS),
    "old Mac": saved(ORDERS, lineterminator="\r"),
    "line ends converted twice": saved(ORDERS, lineterminator="\r\r\n"),
    "pasted with indents": saved(ORDERS, lineterminator=" \n\t  "),
    "spaces after commas": saved(ORDERS).replace(",", ", "),
    "all quoted": saved([ORDER_NAMES, *ORDERS], quoting=csv.QUOTE_ALL),
    "tabs": saved(ORDERS, delimiter="\t"),
    "bars": saved(ORDERS, delimiter="|"),
    "German": saved(with_prices(lambda price: price.replace(".", ",")), delimiter=";"),
    "German with quotes": saved(with_prices(lambda price: price.replace(".", ","))),
    "currency format": saved(with_prices(lambda price: f"¥{float(price):,.2f}")),
    "announced separator": "sep=;\r\n" + saved([ORDER_NAMES, *ORDERS], delimiter=";"),
    "empty columns at the right": saved([*row, "", ""] for row in [ORDER_NAMES, *ORDERS]),
    "columns moved": saved(row[::-1] for row in [[name.upper() for name in ORDER_NAMES], *ORDERS]),
    "an index column": saved([i or "", *row] for i, row in enumerate([ORDER_NAMES, *ORDERS])),
    "titles and other names": saved(
        [
            ["销售", *[""] * 4],
            [""] * 5,
            ["单号", "客户", "品名", "单价(元)", "数量"],
            *ORDERS,
            [""] * 5,
        ]
    ),
}


@pytest.mark.parametrize("form", SAVED_ORDERS)
def test_the_orders_give_one_result_however_they_were_saved(tmp_path, form):
    for split_size in (29, 100000):
        command = f"order-topn -i in -p n=1 --split-size {split_size}"
        assert printed(tmp_path, command, {"in": SAVED_ORDERS[form]}) == TOP_ORDER_LINES


@pytest.mark.parametrize("encoding", ["gbk", "gb18030", "utf-16", "utf-16be", "utf-32"])
def test_another_encoding_is_read_when_named_and_never_guessed(tmp_path, encoding):
    files = {"in.csv": saved(ORDERS).encode(encoding)}
    message = refusal(tmp_path, "order-topn -i in.csv", files)
    assert "in.csv" in message
    assert "--encoding" in message
    command = f"order-topn -i in.csv -p n=1 --encoding {encoding} --split-size 33"
    assert printed(tmp_path, command) == TOP_ORDER_LINES


@pytest.mark.parametrize("spec", sorted(path.name for path in EXAMPLES.glob("*phone*.yaml")))
def test_listings_saved_on_windows_give_the_same_result(tmp_path, spec):
    text = (EXAMPLES / "phones.txt").read_text().replace("\n", "\r\n")
    files = {"bom": f"\ufeff{text}\r\n", "gbk": text.encode("gbk"), "wide": text.encode("utf-16")}
    command = f"'{EXAMPLES / spec}'"
    expected = printed(tmp_path, command, files)
    for options in ("-i bom", "-i gbk --encoding gbk", "-i wide --encoding utf-16"):
        assert printed(tmp_path, f"{command} {options}") == expected


@pytest.mark.parametrize(
    ("encoding", "separator", "key"),
    [("gbk", "|", "東"), ("shift_jis", "\\", "表"), ("utf-16", ",", "ਬഊ"), ("cp1252", ";", "€é")],
)
def test_a_byte_inside_a_character_is_no_separator_or_line_end(tmp_path, encoding, separator, key):
    files = {"in": f"{key}{separator}3\n{key}{separator}4\n".encode(encoding)}
    name = "cp932" if encoding == "shift_jis" else encoding
    command = f"{SUMS} --columns k,v --encoding {name} --separator '{separator}'"
    assert printed_at_any_split(tmp_path, command, files) == f"{key}\t7\n"


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("k,v\na,1\n".encode("utf-16le"), ""),
        ("k,v\na,1\n".encode("utf-16be"), ""),
        (b"k,v\n" + b"a,1\n" * 50000 + b"caf\xe9,1\n", ""),
        (b"k,v\na\x81,1\n", "--encoding cp1252"),
        ("\ufeffk,v\né,1\n".encode(), "--encoding cp1252 --columns k,v"),
        ("-----\n名称,v,k\n".encode("gbk") + b"a,1,b\n", ""),
    ],
    ids=["utf-16le", "utf-16be", "far down", "no such character", "marked as UTF-8", "header"],
)
def test_text_in_the_wrong_encoding_names_the_option(tmp_path, content, options):
    assert "--encoding" in refusal(tmp_path, f"{SUMS} {options}", {"in": content})


def test_line_jobs_pass_any_bytes_through(tmp_path):
    assert run(tmp_path, "sort -i in", {"in": b"\xff\n\xc6\xbb\n"}).stdout == b"\xc6\xbb\n\xff\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"], ids=["LF", "CRLF", "CR"])
def test_every_kind_of_csv_cell_comes_back_as_it_was_written(tmp_path, line_end):
    cells = [
        "Springfield, north",
        "",
        'say "when" now',
        '"',
        '{"kind": "dot", "at": [1.5, 2]}',
        f"first {line_end}second",
        f'a{line_end}""{line_end}{line_end}9,fake,9{line_end}.',
        "00420",
        "ɮ\U0001f600",
        "tab\there",
        "nul\0byte",
    ]
    rows = [[str(number), cell, cell] for number, cell in enumerate(cells)]
    text = saved([["n", "a", "b"], *rows], lineterminator=line_end).removesuffix(line_end)
    command = "topn -i in -p by=n -p order=asc -p n=99"
    assert read_output(printed_at_any_split(tmp_path, command, {"in": text})) == rows


READINGS = {
    "mixed line ends": ("a,1\r\nb,2\ra,3\n\rb,4", "--columns k,v", "a\t4\nb\t6\n"),
    "a BOM before a quoted name": ('\ufeff"K","v"\r\na,1\r\n', "", "a\t1\n"),
    "a BOM before data": ("\ufeffa,1\na,2\n", "--columns k,v", "a\t3\n"),
    "BOMs of joined files": ("\ufeffa,1\n\ufeffa,2\n", "--columns k,v", "a\t3\n"),
    "inches": ('k,v\n24" panel,1\n27" panel,2\n', "", '24" panel\t1\n27" panel\t2\n'),
    "rows inside quotes": ('k,n,v\na,"\nb,x,5\nb,x,5\n",1\n', "", "a\t1\n"),
    "spaces inside quotes": ('k,v\n" a ",1\n  "a"  ,2\n a ,3\n', "", "a\t6\n"),
    "quotes turned off": ('k,v\n"a,1\nb",2\n', "--quotes no", '"""a"\t1\nb"\t2\n'),
    "near separators": ("C##--1\nx#-#--2\n#--3\n", "--separator '#--' --columns k,v", None),
    "a long separator's first byte for a whole one": (
        "k#--n#--v\na#--x#--1\nb#c#--#--2\n#d#--#-#--4#--\ne#--y#--8\n",
        "--separator '#--'",
        "#d\t4\na\t1\nb#c\t2\ne\t8\n",
    ),
    "quotes with a long separator": ('k::v\n"a::1\n', "--separator ::", '"""a"\t1\n'),
    "a wide separator": ('k，v\n"甲，乙"，1\n丙！，2\n', "--separator ，", "丙！\t2\n甲，乙\t1\n"),
    "a tab by name": ("k\tv\na,b\t1\n", r"--separator '\t'", "a,b\t1\n"),
    "commas in a tab file": ("k\tv\na,b,c\t1\nd,e,f\t2\n", "", "a,b,c\t1\nd,e,f\t2\n"),
    "titles": ("Report, May\nby shop\n\nx,k,v\n0,a,1\n", "", "a\t1\n"),
    "a title that is a name": ("k\nk,v\na,1\n", "", "a\t1\n"),
    "a title that holds a name": ("K,Acme,V,1,,,,\nk,a,b,c,d,e,f,v\na,,,,,,,2\n", "", "a\t2\n"),
    "a code above numbers": ("a,X1,\na,12,3\n", "--columns k,code,v", "a\t3\n"),
    "a value above gaps": ("a,X1,3\na,12,\n", "--columns k,code,v", "a\t3\n"),
    "a header that --columns renames": ("shop,total\na,1\n", "--columns k,v", "a\t1\n"),
    "a header in another order than --columns": ("v,k\n1,a\n", "--columns k,v", "a\t1\n"),
    "a first row with no value": ("a,\nb,2\n", "--columns k,v", "a\t\nb\t2\n"),
    "a header of numbers": ("2022,2023\n5,1\n", "--columns k,v --header yes", "5\t1\n"),
    "a line break in a name": ('k,"long\nname",v\na,x,1\n', "", "a\t1\n"),
    "lines skipped": ("x,9\ny,9\na,1\n", "--columns k,v --skip-lines 2", "a\t1\n"),
    "a log": ("[a] 1 ms\n\n[a] 2 ms\n", r"--pattern '\[(?<k>\w+)\] (?<v>\d+)'", "a\t3\n"),
}


@pytest.mark.parametrize("case", READINGS)
def test_a_file_is_read_alike_at_any_split(tmp_path, case):
    text, options, expected = READINGS[case]
    expected = expected or "\t3\nC#\t1\nx#-\t2\n"
    assert printed_at_any_split(tmp_path, f"{SUMS} {options}", {"in": text}) == expected


def test_each_file_has_its_own_header_and_separator(tmp_path):
    files = {
        "in/1": "k,v\na,1\n",
        "in/2": "Totals\nV;extra;K\n2,5;x;a\n",
        "in/3": "k\tv\n",
        "in/4": "",
        "in/5": "\ufeff\r\n\r\n",
    }
    assert printed_at_any_split(tmp_path, SUMS, files) == "a\t3.5\n"


def test_the_settled_layout_is_told_in_one_line(tmp_path):
    done = run(tmp_path, SUMS, {"in": "May\nk;v\na;1,5\n"})
    (line,) = [line for line in done.stderr.splitlines() if "semicolon" in line]
    assert "header on line 2" in line
    assert "decimal comma" in line


@pytest.mark.parametrize("options", ["", "-p 'where=#2>1.5'", "-p 'compute=count(day(3))'"])
def test_a_cell_that_spells_a_number_of_the_job_makes_no_header(tmp_path, options):
    files = {"in": "a,1.5,2023-5-1\n1,3,2023-5-2\nb,3,2023-5-3\n"}
    groups = printed(tmp_path, f"aggregate -i in -p group=1 {options}", files).split()[::2]
    assert groups == (["1", "b"] if "where" in options else ["1", "a", "b"])


def test_text_with_nothing_to_tell_by_is_data_only_under_columns(tmp_path):
    command, files = "aggregate -i in -p group=1", {"in": "p,q\np,r\n"}
    assert "--header" in refusal(tmp_path, command, files, status=2)
    assert printed(tmp_path, f"{command} --header yes") == "p\t1\n"
    assert printed(tmp_path, f"{command} --header no") == "p\t2\n"
    assert printed(tmp_path, f"{command} --columns a,b") == "p\t2\n"


@pytest.mark.parametrize(
    ("files", "command", "advice"),
    [
        ({"in": "a,b;1\nc,d;2\n"}, "aggregate -i in --columns k,v -p group=k", "--separator"),
        ({"in": "k v\na 1\n"}, SUMS, "--separator"),
        ({"in": "k;v\na;1.250\n"}, SUMS, "--decimal"),
        ({"in": "k;v\n" + "a;1\n" * 500 + "a;1,250\n"}, SUMS, "--decimal"),
        ({"in": "d\n05/06/2023\n"}, "aggregate -i in -p group=day(d)", "--date-order"),
        ({"in": "k,v,v\na,1,2\n"}, SUMS, "--columns"),
        ({"in": "a,1\nk,v\nb,2\n"}, SUMS, "--skip-lines"),
        ({"in": "a,1\nb,2\n"}, SUMS, "--columns"),
        ({"in/1": "k,v\na,1\n", "in/2": "v,k\n1,a\n"}, "aggregate -i in -p group=1", "name"),
    ],
    ids=range(9),
)
def test_two_readings_stop_the_job_and_name_what_decides(tmp_path, files, command, advice):
    assert advice in refusal(tmp_path, f"{command} --max-bad-records 9", files, status=2)
