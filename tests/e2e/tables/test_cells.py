"""Cells as banks, shops and spreadsheets write them, and how they compare, sort and join."""

import shlex

import pytest

from table_runs import printed, refusal, run

SUM = "aggregate -i in -p compute=sum(v)"
GROUPS = f"{SUM} -p group=k"


@pytest.mark.parametrize(
    ("rows", "options", "result"),
    [
        ('k,v\n"a \t",1\n\u3000a\u00a0,2\n', "", "a\t3\n"),
        ('k,v\n" a",1\na ,2\n', "--trim no", " a\t1\na \t2\n"),
        ('k,v\n="007",1\n"=""007""",="2"\n', "", "007\t3\n"),
        ("k,v\n`a,`1.5\n`a,`\n`b,`2\n", "", "a\t1.5\nb\t2\n"),
        ("k,v\n`a,1\na,2\n", "", "`a\t1\na\t2\n"),
        ("k,v\nNA,--\nNA,none\nNA,\\N\nNA,4\n", "", "NA\t4\n"),
        ("k,v\n?,1\n,2\na,nil\n", "--null ? --null nil", "\t3\na\t\n"),
        ("k,v\na,¥5\na,(CNY 1)\na,2元\na,3\n", "", "a\t9\n"),
        ("k,v\na,$5\na,€1\n", "--any-currency", "a\t6\n"),
        ("k\tv\na\t1.250 €\na\t0.5 €\n", "", "a\t1.75\n"),
        ("k\tv\na\t€1,250\n", "", "a\t1250\n"),
        ('k,v\n"a\\\\",1\n"a\\",b\\n",2\n', "--escape '\\'", 'a",b\\n\t2\na\\\t1\n'),
        ("k,v,note\na,1\nb\na,2,x\n", "--pad-rows", "a\t3\nb\t\n"),
        ('k\tv\n"a\t1\nb"\t2\n', "--quotes yes", '"a\t1\nb"\t2\n'),
        ('k\tv\n"a\nb"\t2\n', "", '"a\nb"\t2\n'),
        ("小米 1\né 2\n", r"--pattern '^(?<k>\S+)\W(?<v>\d)$'", "é\t2\n小米\t1\n"),
    ],
)
def test_a_cell_is_read_as_it_is_meant(tmp_path, rows, options, result):
    assert printed(tmp_path, f"{GROUPS} {options}", {"in": rows}) == result


@pytest.mark.parametrize(
    ("files", "option", "status"),
    [
        ({"in": "k,v\n" + "a,$1\n" * 300 + "b,HK$1\n"}, "--any-currency", 2),
        ({"in/1": "k,v\na,$1\n", "in/2": "v,k\n1 €,b\n"}, "--any-currency", 2),
        ({"in": "k\tv\n" + "a\t5\n" * 300 + "b\t1.250 €\n"}, "--decimal", 2),
        ({"in": 'k\tv\n"a\t1\nb\t2\nc"\t4\n'}, "--quotes", 1),
    ],
)
def test_a_doubt_about_every_row_is_not_skipped_as_a_bad_record(tmp_path, files, option, status):
    assert option in refusal(tmp_path, f"{SUM} --max-bad-records 9 --split-size 500", files, status)


@pytest.mark.parametrize("row", ['"15\\" wide",1', '"a\\",b",1', '"15\\"",1'])
def test_a_backslash_before_a_quote_names_the_option(tmp_path, row):
    assert "--escape" in refusal(tmp_path, SUM, {"in": f"k,v\na,1\n{row}\n"})


def test_sorted_rows_are_read_back_by_the_same_rules(tmp_path):
    rows = 'k,v,w\n"b\\"",`2\nTotal,`?,x\n'
    options = "--escape '\\' --pad-rows --null ? --keep-totals"
    printed(tmp_path, f"sort -i raw -p by=v {options} -o in", {"raw": rows})
    assert printed(tmp_path, GROUPS) == 'Total\t\nb"\t2\n'


def test_a_class_matches_wide_characters_on_a_line_with_a_bad_byte(tmp_path):
    files = {"in": b"\xff " + "é 1\n".encode() + b"\xff 2\n"}
    assert run(tmp_path, r"grep -i in -p 'pattern= \S \d'", files).stdout == files["in"][:7]


TIMES = ["2023-05-31 23:59:59", "2023/6/15", "Jun 2023", "2023-06-30T09:00:30", "1.7.2023", ""]


@pytest.mark.parametrize(
    ("cells", "where", "kept"),
    [
        (TIMES, "d<='2023-06'", "0123"),
        (TIMES, "d>'2023年6月'", "4"),
        (TIMES, "d='2023-06-30 9:00'", "23"),
        (TIMES, "d!='2023-06-15'", "034"),
        (TIMES, "'2023'=d", "01234"),
        (["20230601", "20240101", "2023"], "d<='2023'", "02"),
        (["05/06/2023", "05/06/2024"], "d='2023'", "0"),
        (["9", "100", "1e-300", "C17", "NA"], "d>'50'", "13"),
        (["9:05", "10:00", "1:00 PM"], "d>'9:30'", "12"),
        (["2023-06-01T00:30+08:00", "2023-06-01T00:30Z"], "d<'2023-05-31T20:00Z'", "0"),
    ],
)
def test_quoted_text_is_compared_as_what_it_names(tmp_path, cells, where, kept):
    files = {"in": "k,d\n" + "".join(f"{at},{cell}\n" for at, cell in enumerate(cells))}
    command = f"topn -i in -p by=k -p order=asc -p select=k -p {shlex.quote('where=' + where)}"
    assert printed(tmp_path, command, files).replace("\n", "") == kept


def test_a_cell_that_is_no_period_is_a_bad_record(tmp_path):
    files = {"in": "d,v\n2023-06-01,1\nsoon,2\n"}
    assert "in:3" in refusal(tmp_path, f"{SUM} -p \"where=d>='2023-06'\"", files)


@pytest.mark.parametrize(
    ("options", "days"),
    [
        ("", "2023-05-31\t5\n2023-06-01\t2\n"),
        ("--time-zone UTC", "2023-05-31\t7\n"),
        ("--time-zone Asia/Shanghai", "2023-05-31\t4\n2023-06-01\t3\n"),
    ],
)
def test_times_with_an_offset_are_cut_into_the_days_of_a_zone(tmp_path, options, days):
    rows = "t,v\n2023-05-31T23:30:00Z,1\n2023-06-01T07:30:00+08:00,2\n2023-05-31 23:30,4\n"
    assert printed(tmp_path, f"{SUM} -p group=day(t) {options}", {"in": rows}) == days


def test_sort_puts_numbers_before_dates_before_text(tmp_path):
    cells = [
        "-1e200",
        "-3",
        "0",
        "1e-300",
        "0.0021060533511106927",
        "0.5",
        "+5",
        "9",
        "１２",
        "100",
    ]
    cells += ["9:05", "10:00", "May 2023", "2023-05-02T07:00+08:00", "2023/5/2", "1 Jun 2023"]
    cells += ["007", "1.2.3", "C17"]
    lines = [f"{cell}\tx\n" for cell in cells]
    files = {"in": "k\tv\n" + "".join(sorted(lines))}
    assert printed(tmp_path, "sort -i in -p by=k -r 3", files) == "".join(lines)
    assert printed(tmp_path, "sort -i in -p by=k -p reverse=true") == "".join(lines[::-1])
    assert printed(tmp_path, "sort -i in -p by=k -p numeric=false") == "".join(sorted(lines))


def test_unique_and_count_distinct_tell_ids_apart_alike(tmp_path):
    files = {"in": "k,v\n7,a\n7.0,b\n007,c\n1.1,d\n1.10,e\n"}
    assert printed(tmp_path, "aggregate -i in -p compute=count_distinct(k)", files) == "4\n"
    assert printed(tmp_path, "sort -i in -p by=k -p unique=true") == "1.1,d\n1.10,e\n7,a\n007,c\n"


JOIN = "join -p left=a -p right=b -p on=k,n"
SIDES = {"a": "k,n,v\nx,1.0,a\nx,,b\ny,007,c\n", "b": "k,n,w\nx,1,d\nx,,e\ny,7.0,f\n"}


@pytest.mark.parametrize(
    ("kind", "rows"),
    [
        ("inner", ["x 1.0 a d"]),
        ("anti", ["x  b", "y 007 c"]),
        ("full", ["x  b ", "x   e", "x 1.0 a d", "y 007 c ", "y 7.0  f"]),
    ],
)
def test_a_join_keeps_each_keys_spelling_and_counts_what_found_no_match(tmp_path, kind, rows):
    done = run(tmp_path, f"{JOIN} -p kind={kind}", SIDES)
    assert done.stdout.decode().replace("\t", " ").splitlines() == rows
    assert "no match: 2 of the left, 2 of the right" in done.stderr
    assert "warning" not in done.stderr


def test_a_join_that_matches_nothing_warns(tmp_path):
    done = run(tmp_path, JOIN, SIDES | {"b": "k,n,w\nz,1,d\n"})
    assert "warning: the join matched no row" in done.stderr


def test_each_side_of_a_join_has_its_own_format(tmp_path):
    files = {"a": "茶:1:a\n".encode("gbk"), "b": "k#n#w\n茶#1#é\n"}
    left = "-p left_format.encoding=gbk -p left_format.separator=: -p left_format.columns=k,n,v"
    assert printed(tmp_path, f"{JOIN} {left} --separator '#'", files) == "茶\t1\ta\té\n"
    assert "encodng" in refusal(tmp_path, f"{JOIN} -p right_format.encodng=gbk", status=2)
