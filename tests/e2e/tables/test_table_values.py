"""Numbers, dates, expressions and comparisons."""

import re
import shlex

import pytest

from table_runs import printed, refusal, run

NUMBERS = {
    "1,299.50": "1299.5",
    "1,234,567": "1234567",
    "1 234.5": "1234.5",
    "1'234.5": "1234.5",
    "$2.25 ": "2.25",
    "-$3": "-3",
    "¥-10": "-10",
    "￥7": "7",
    "8 €": "8",
    "+4": "4",
    "\u22125": "-5",
    ".5": "0.5",
    "007": "7",
    "-0.0": "0",
    "1.5E+3": "1500",
    "25e-4": "0.0025",
    "9" * 38: "9" * 38,
    "0." + "0" * 17 + "1": "0." + "0" * 17 + "1",
    "1." + "0" * 60: "1",
}
NOT_NUMBERS = (
    *("3万+", "12kg", "5%", ".", "$", "1e", "0x1F", "1_000", "1/2"),
    *("1.2.3", "1,23", "1,2345", "1234,567", "0,123", "1 2", "--1", "$1$"),
    "2023-05-12",
)
DATES = (
    *("2024-2-9", "2024/02/09", "2024.2.9", "20240209", "2024年2月9日", "09.02.2024", "9 Feb 2024"),
    *("February 9, 2024", "09-FEB-2024", "Fri, 9th Feb 2024", "09/Feb/2024:23:59:01 +0800"),
    *("2024-02-09 8:05", "2024-02-09T23:59:59.5Z", "2024/2/9 11:30 PM", "2024年2月9日 8时30分"),
)
NOT_DATES = ("2023-02-29", "2024-13-01", "2024-04-31", "2024-02", "9.2.24", "45331", "2024-2-9x")


def column(cells):
    return {"in": "k\tv\n" + "".join(f"{i:02}\t{cell}\n" for i, cell in enumerate(cells))}


def results(text):
    return [line.split("\t")[1] for line in text.splitlines()]


def test_numbers_are_read_as_people_write_them(tmp_path):
    text = printed(
        tmp_path, "aggregate -i in -p group=k -p compute=sum(v) --any-currency", column(NUMBERS)
    )
    assert results(text) == list(NUMBERS.values())


@pytest.mark.parametrize(
    ("cells", "options", "total"),
    [
        (["261,96", "1.000", "2.000,5"], "", "3262.46"),
        (["1,000", "2"], "", "1002"),
        (["1,000", "2"], "--decimal comma", "3"),
        (["1,000", "0,125"], "", "1.125"),
    ],
)
def test_the_decimal_mark_is_the_one_that_explains_the_numbers(tmp_path, cells, options, total):
    command = f"aggregate -i in -p compute=sum(v) {options}"
    assert printed(tmp_path, command, column(cells)) == f"{total}\n"


def test_files_of_one_input_do_not_read_one_spelling_in_two_ways(tmp_path):
    files = {"in/1": "k\tv\na\t1,5\na\t1,250\n", "in/2": "k\tv\nb\t1,250\n"}
    command = "aggregate -i in -p compute=sum(v)"
    assert "--decimal" in refusal(tmp_path, command, files, status=2)
    assert printed(tmp_path, f"{command} --decimal comma") == "4\n"


@pytest.mark.parametrize("cell", NOT_NUMBERS)
def test_the_whole_cell_must_be_a_number(tmp_path, cell):
    message = refusal(tmp_path, "aggregate -i in -p compute=sum(v)", column(["1.5", cell]))
    assert "in:3: column 2 (v)" in message
    assert cell in message


def test_sums_are_exact_past_64_bits_in_any_order(tmp_path):
    largest = "9" * 38
    cells = [largest, largest, f"-{largest}", f"-{largest}", str(2**63 - 1), "1", "0.1", "0.2"]
    command = "aggregate -i in -p compute=sum(v) --split-size 50"
    assert printed(tmp_path, command, column(cells)) == f"{2**63}.3\n"


def test_an_empty_cell_is_counted_but_not_summed_ranked_or_compared(tmp_path):
    done = run(tmp_path, "aggregate -i in -p compute=count,count(v),mean(v)", column([3, "", -1]))
    assert done.stdout == b"3\t2\t1\n"
    assert re.search(r"^warning: missing.*: 1$", done.stderr, re.MULTILINE)
    assert printed(tmp_path, "topn -i in -p by=v -p select=v") == "3\n-1\n"
    assert printed(tmp_path, "aggregate -i in -p where=v!=3") == "1\n"


def test_dates_are_read_in_every_spelling(tmp_path):
    command = "aggregate -i in -p group=day(v),month(v),year(v)"
    assert printed(tmp_path, command, column(DATES)) == f"2024-02-09\t2024-02\t2024\t{len(DATES)}\n"


@pytest.mark.parametrize(("order", "day"), [("dmy", "2023-06-05"), ("mdy", "2023-05-06")])
def test_date_order_decides_between_day_and_month(tmp_path, order, day):
    command = f"aggregate -i in -p group=day(v) --date-order {order}"
    assert printed(tmp_path, command, column(["05/06/2023", "5-6-2023 10:00"])) == f"{day}\t2\n"


@pytest.mark.parametrize("cell", NOT_DATES)
def test_a_date_must_exist_and_be_whole(tmp_path, cell):
    message = refusal(tmp_path, "aggregate -i in -p group=day(v)", column(["2024-1-1", cell]))
    assert "in:3" in message
    assert cell in message


SALE = {"in": "Unit Price,Sub-Total,重量(克),2023,ÉTÉ\n2.50,10,4,7,1\n"}
EXPRESSIONS = {
    "unit price": "2.50",
    "Sub-Total": "10",
    "重量(克)": "4",
    "été": "1",
    "2": "10",
    "`2023`": "7",
    "#2*2": "20",
    "Unit Price * `重量(克)`": "10",
    "1+2*3-#5": "6",
    "(1+2)*-#5": "-3",
    "#2-4-3": "3",
    "#2/4/5": "0.5",
    "#2/3": "3.333333",
    "#2/3*3": "10",
    "-#5/2000000": "-0.000001",
    "#5*0.1+0.2 as exact": "0.3",
}


def test_values_are_names_numbers_or_exact_expressions(tmp_path):
    command = f"topn -i in -p by=1 -p {shlex.quote('select=' + ','.join(EXPRESSIONS))}"
    assert printed(tmp_path, command, SALE).rstrip("\n").split("\t") == list(EXPRESSIONS.values())


def test_halves_round_away_from_zero(tmp_path):
    command = "aggregate -i in -p group=k -p compute=sum(v) -p decimals=2"
    text = printed(tmp_path, command, column(["0.125", "-0.125", "2.675", "-0.004", "3"]))
    assert results(text) == ["0.13", "-0.13", "2.68", "0.00", "3.00"]


def test_quotients_that_add_up_to_a_half_round_up(tmp_path):
    command = "aggregate -i in -p compute=sum(v/3) -p decimals=0"
    assert printed(tmp_path, command, column([1, "0.5"])) == "1\n"


def test_a_division_by_zero_is_a_bad_record_that_where_can_leave_out(tmp_path):
    command = "aggregate -i in -p compute=sum(1/v)"
    assert "in:3" in refusal(tmp_path, command, column([4, 0]))
    assert printed(tmp_path, f"{command} -p where=v!=0") == "0.25\n"


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("v=10", "bc"),
        ("v='10'", "b"),
        ("v>9", "bc"),
        ("v>'9'", "bc"),
        ("v>=9,k!='b'", "ac"),
        ("v*2<=w", "a"),
        ("9<v", "bc"),
        ("k~'^(a|c){1,2}$'", "ac"),
        ("k!~'a'", "bc"),
        ("day(d)>='2023-5-10'", "bc"),
        ("month(d)='2023-05'", "ab"),
        ("year(d)=2024", "c"),
        ("d>='2023-05-10'", "bc"),
        ("'2023/5/10'>d", "a"),
        ("d='2024年1月1日'", "c"),
        ("d<'2023-06'", "ab"),
        ("d>='2024'", "c"),
        ("d~'^2023-5-9$'", "a"),
    ],
)
def test_where_compares_by_what_each_side_is(tmp_path, where, kept):
    files = {"in": "k,v,w,d\na,9,18,2023-5-9\nb,10,3,2023-5-10\nc,10.0,3,1.1.2024\n"}
    command = f"topn -i in -p by=w -p select=k -p {shlex.quote('where=' + where)}"
    assert printed(tmp_path, command, files).replace("\n", "") == kept


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [
        ("group=missing", "missing"),
        ("group=3", "column"),
        ("group=0", "column"),
        ("group=week(v)", "week"),
        ("compute=sum(v+)", "v+"),
        ("compute=sum((v)", "bracket"),
        ("compute=median(v)", "median"),
        ("where=v", "where"),
        ("where=k=abc", "quotes"),
        ("where=v>2023-05-01", "day("),
        ("where=k='a' or k='b'", "commas"),
        ("where=k~'('", "pattern"),
    ],
)
def test_a_wrong_value_is_wrong_usage(tmp_path, parameter, cause):
    command = f"aggregate -i in -p {shlex.quote(parameter)}"
    assert cause in refusal(tmp_path, command, column([1]), status=2)
