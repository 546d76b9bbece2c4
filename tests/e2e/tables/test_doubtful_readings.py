"""Inputs with a second, wrong reading close by: each gets the right one, or a message."""

import pytest

from table_runs import printed, refusal, run

SUM = "aggregate -i in -p compute=sum(v)"


@pytest.mark.parametrize(
    "rows",
    ['k,sizes,v\na,"38,40","1,250"\nb,42,300\n', "time;v\n10.30;1.250\n11.45;980\n"],
)
def test_an_unused_column_does_not_decide_the_decimal_mark(tmp_path, rows):
    assert "--decimal" in refusal(tmp_path, SUM, {"in": rows}, status=2)


def test_decimal_does_not_change_the_numbers_that_a_job_wrote(tmp_path):
    printed(
        tmp_path,
        "aggregate -i in -p group=k -p 'compute=sum(v) as v' -o out",
        {"in": "k,v\na,1.125\n"},
    )
    assert printed(tmp_path, "aggregate -i out -p compute=sum(v) --decimal comma") == "1.125\n"


def test_a_jobs_output_is_not_decoded_again(tmp_path):
    printed(
        tmp_path,
        "grep -i in -p pattern=. --encoding gbk -o out",
        {"in": "k,v\n北京,1\n".encode("gbk")},
    )
    assert printed(tmp_path, "aggregate -i out -p group=k --encoding gbk") == "北京\t1\n"


@pytest.mark.parametrize("step", ["{job: sort}", "{job: grep, params: {pattern: .}}"])
def test_a_line_job_passes_a_pipelines_columns_on(tmp_path, step):
    spec = f"steps:\n- job: wordcount\n- {step}\n- {{job: topn, params: {{by: count, n: 1}}}}\n"
    assert printed(tmp_path, "p.yaml -i in", {"p.yaml": spec, "in": 'a "b "b\n'}) == '"""b"\t2\n'


def test_sparse_rows_are_not_dropped_as_titles(tmp_path):
    rows = "a,1,,\nb,2,,\nd,many,,\ne,5,,\nf,6,x,y\n"
    assert "in:1" in refusal(tmp_path, f"{SUM} --columns k,v,x,y", {"in": rows}, status=2)


def test_a_filter_line_is_not_taken_for_the_header(tmp_path):
    files = {"in": "Shop,All shops\nDate,June\n\nShop,Amount\na,1\nb,2\n"}
    assert "--skip-lines 3" in refusal(tmp_path, "aggregate -i in -p group=shop", files, status=2)
    assert printed(tmp_path, "aggregate -i in -p group=shop --skip-lines 3") == "a\t1\nb\t1\n"


def test_a_header_that_is_renamed_is_shown(tmp_path):
    files = {"in": "订单号,用户,商品,单价,金额\no,u,tea,4.5,9\n"}
    assert "which column is quantity" in refusal(tmp_path, "order-topn -i in", files, status=2)
    done = run(tmp_path, "order-topn -i in --columns order,user,product,price,quantity")
    assert "单价,金额" in done.stderr


def test_a_row_that_only_looks_like_totals_can_be_kept(tmp_path):
    files = {"in": "k,note,v\nShell,x,1\nTotal,,7\n"}
    assert "--keep-totals" in refusal(tmp_path, SUM, files)
    assert printed(tmp_path, f"{SUM} --keep-totals") == "8\n"


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("day(d)>='05/06/2023'", "--date-order"),
        ("d>='05/06/2023'", "--date-order"),
        ("month(d)='summer'", "2023-05"),
        ("d<='2023-06-31'", "calendar"),
        ("2>100", "reads no column"),
    ],
)
def test_a_comparison_that_cannot_mean_what_it_says_is_refused(tmp_path, where, cause):
    command = f'aggregate -i in -p "where={where}"'
    assert cause in refusal(tmp_path, command, {"in": "d,v\n2023-07-10,1\n"}, status=2)


@pytest.mark.parametrize(
    ("cells", "where", "count"),
    [
        (["2023/6/1 9:05", "2023-06-01T10:00", "1.6.2023 11:30"], "d>='2023-06-01 9:30'", 2),
        (["2023/6/1 9:05", "2023/6/1"], "d='2023-06-01'", 2),
        (["N/A", "2023/6/1", "2023/6/2"], "d!='2023-06-01'", 1),
        (["1234", "01/02/2023"], "d='1234'", 1),
        (["20230601", "2023-06-01"], "d='20230601'", 1),
        (["05/06/2023", "06/05/2023"], "d='05/06/2023'", 1),
    ],
)
def test_a_column_meets_a_quoted_date_in_one_spelling(tmp_path, cells, where, count):
    files = {"in": "d,v\n" + "".join(f"{cell},1\n" for cell in cells)}
    assert printed(tmp_path, f'aggregate -i in -p "where={where}"', files) == f"{count}\n"


def test_a_column_of_doubtful_dates_is_not_compared_as_text(tmp_path):
    command = "aggregate -i in -p \"where=d>='2023-06-01'\""
    files = {"in": "d,v\n05/06/2023,1\n07/05/2023,1\n04/07/2023,1\n"}
    assert "--date-order" in refusal(tmp_path, command, files, status=2)
    assert printed(tmp_path, f"{command} --date-order dmy") == "2\n"


@pytest.mark.parametrize("again", ["shop,city", "SHOP,City", "city,shop", "City,Shop"])
def test_the_header_of_a_joined_file_is_not_data(tmp_path, again):
    files = {"in": f"shop,city\na,Rome\nshop,shop\n{again}\nb,Oslo\n"}
    assert "in:4: the row repeats" in refusal(tmp_path, "aggregate -i in -p group=shop", files)


def test_a_reordered_header_is_not_skipped_as_a_bad_record(tmp_path):
    command = "aggregate -i in -p group=shop --max-bad-records 5"
    assert "in:3" in refusal(tmp_path, command, {"in": "shop,city\na,Rome\ncity,shop\nOslo,b\n"})


def test_a_reordered_header_is_found_though_some_names_are_numbers(tmp_path):
    files = {"in": "shop,2023,2024\na,1,2\nshop,2024,2023\nb,2,1\n"}
    assert "in:3" in refusal(tmp_path, "aggregate -i in -p group=shop --header yes", files)


def test_a_row_may_hold_the_numbers_that_name_the_columns(tmp_path):
    assert printed(tmp_path, "aggregate -i in --header yes", {"in": "0,1\n1,0\n"}) == "1\n"


def test_faulty_rows_that_share_a_long_quoted_cell_are_each_named(tmp_path):
    rows = "k,v\n" + f'{"x" * 900}""x","y\n' * 150 + 'end"x\n'
    assert "in:" in refusal(tmp_path, "aggregate -i in --columns k,v", {"in": rows})


def test_a_first_row_may_be_longer_than_the_sample(tmp_path):
    rows = '"' + "line\n" * 60_000 + '",1\nb,2\n'
    assert printed(tmp_path, "aggregate -i in --header no -p compute=sum(2)", {"in": rows}) == "3\n"


def test_quotients_of_long_fractions_can_be_added(tmp_path):
    rows = "a,b,c,d\n0.1234567891,0.2469135782,0.3333333331,0.6666666662\n"
    assert printed(tmp_path, "aggregate -i in -p compute=sum(a/b+c/d)", {"in": rows}) == "1\n"
