"""Statements, ledgers and workbooks as they are exported, through queries and conversions."""

import json
import shlex

import openpyxl
import pytest

from product import mrctl, write_files


@pytest.fixture
def run(tmp_path):
    def run(command, files=None):
        write_files(tmp_path, files or {})
        return mrctl("run", *shlex.split(command), cwd=tmp_path)

    return run


def records(result):
    return [json.loads(line) for line in result.output().splitlines()]


def test_each_side_of_a_join_keeps_its_order_of_dates(run, ask):
    files = {"l.csv": "id,d\n1,05/06/2023\n", "r.csv": "id,e,f\n1,05/06/2023 8:30,06/05/2023\n"}
    sides = "-p left=l.csv -p right=r.csv -p left_format.date_order=dmy"
    join = f"join {sides} -p right_format.date_order=mdy"
    assert records(run(f"{join} -p on=id --to jsonl", files)) == [
        {"id": 1, "d": "2023-06-05", "e": "2023-05-06 08:30:00", "f": "2023-06-05"}
    ]
    run(f"{join} -p on=d -p right_on=f -o out").output()
    assert ask("SELECT month(d), month(e) FROM 'out'").output() == b"6\t5\n"


def test_a_column_of_text_stays_text_whichever_rows_are_kept(run, ask, tmp_path):
    files = {"a.csv": "sku,n,day,v\nA1,1,1/2/2023,+1\n12E3,3,1/15/2023,+2\n1.10,2,2/3/2023,+3\n"}
    top = "topn -i a.csv -p by=n -p n=2"
    rows = [("12E3", 3, "1/15/2023", "+2"), ("1.10", 2, "2/3/2023", "+3")]
    assert [tuple(row.values()) for row in records(run(f"{top} --to jsonl", files))] == rows
    run(f"{top} --save b.xlsx").output()
    assert list(openpyxl.load_workbook(tmp_path / "b.xlsx").active.values)[1:] == rows
    run(f"{top} -o out").output()
    assert ask("SELECT sum(o.v) FROM 'out' o JOIN 'a.csv' USING (sku)").output() == b"5\n"
    ask("SELECT max(day) FROM 'out'").assert_refused(2, "--date-order")


@pytest.mark.parametrize(
    "text",
    [
        '"Konto:";"DE12";\n"Stand:";"1,50 EUR";\n\n"Tag";"Wer";"v";\n'
        + '"12.05.2023";"a";"1,5";\n"13.05.2023";"b";"1,5";\n',
        "Account:,12,\nFrom:,2023-05-01,\nd,k,v\n2023-05-01,a,1\n2023-05-02,b,2\n",
        "Account,12\nFrom,2023-05-01\nBalance,100.00\n\nd,k,v\n2023-05-01,a,1\n2023-05-02,b,2\n",
        "明细\n账号:[a]\n---列表---\n单号 ,v ,状态 ,\nT1\t,1 ,成功 ,\nT2\t,2 ,成功 ,\n"
        "------\n共2笔\n已收入:2笔,3.00元\n导出时间:[今天]\n",
    ],
)
def test_a_query_finds_the_header_below_titles(ask, text):
    assert ask("SELECT count(*) FROM 'a.csv'", {"a.csv": text}).output() == b"2\n"
    assert ask("SELECT sum(v) FROM 'a.csv'").output() == b"3\n"


def test_amounts_with_a_plus_are_summed_quietly_and_ordered_with_a_warning(ask):
    done = ask("SELECT max(v) FROM 'a.csv'", {"a.csv": "k,v\na,+100\nb,-20\nc,+9\n"})
    assert "ordered as text" in done.stderr
    done = ask("SELECT sum(v), max(v) FROM 'a.csv'")
    assert done.output() == b"89\t100\n"
    assert "warning" not in done.stderr


def test_the_text_cells_of_a_workbook_keep_their_spelling(ask, tmp_path):
    book = openpyxl.Workbook()
    for row in [("code", "v", "n"), ("1.10", "9.50", 1.5), ("12E3", "1,000", 2)]:
        book.active.append(row)
    book.save(tmp_path / "b.xlsx")
    assert ask("FROM 'b.xlsx'").output() == b"1.10\t9.50\t1.5\n12E3\t1,000\t2\n"
    assert ask("SELECT sum(v), max(n) FROM 'b.xlsx'").output() == b"1009.5\t2\n"


def test_months_and_a_marketplaces_names_are_read(run):
    files = {
        "m.csv": "月份,v\n2023年9月,1\n2023年10月,2\n",
        "o.csv": "订单编号,买家会员名,商品标题,单价,购买数量\nA1,u,茶,4.5,2\n",
    }
    assert run("aggregate -i m.csv -p group=year(月份)", files).output() == b"2023\t2\n"
    assert run("order-topn -i o.csv").output() == "A1,u,茶,4.5,9.0\n".encode()


def test_a_refusal_names_the_way_out(run, ask):
    files = {
        "a.csv": "ymd,us,d,v\n20230512,12/31/2022,2023-05-12,1\n",
        "a.log": '::1 - - [12/May/2023:08:30:01 +0800] "GET / HTTP/2.0" 200 5\n',
        "p.yaml": "steps:\n- {name: both, job: sort, input: a.csv}\n- {job: sort, input: '@bth'}\n",
    }
    ask("SELECT month(ymd) FROM 'a.csv'", files).assert_refused(2, "types = {'ymd': 'date'}")
    ask("SELECT ymd::date FROM 'a.csv'").assert_refused(2, "types = {'ymd': 'date'}")
    ask("SELECT v FROM 'a.csv' WHERE d <> '合计'").assert_refused(2, "--drop-totals")
    ask("SELECT date_format(d, '%Y') FROM 'a.csv'").assert_refused(2, "strftime")
    ask("SELECT count(*) FROM 'a.log'").assert_refused(2, "--pattern combined")
    ask("SELECT 1", None, "--to", "xlsx").assert_refused(2, "--save")
    run("aggregate -i a.csv -p compute=max(us) --date-order mdy").assert_refused(1, "max(day(")
    run("p.yaml").assert_refused(1, "@both")
