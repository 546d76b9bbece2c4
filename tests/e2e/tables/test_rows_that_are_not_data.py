"""Totals, comments, footers and headers are told from data alike wherever the splits fall."""

import gzip

import pytest

from table_runs import printed, printed_at_any_split, refusal, run

SUM = "aggregate -i in -p compute=count,sum(v)"


@pytest.mark.parametrize(
    ("rows", "line", "totals"),
    [
        ("k,v\na,1\nb,2\nTOTAL (USD):,4\n", 4, 1),
        ("k,v\na,1\nb,2\n-----\nTotal,3\nAverage,1.5\n# end\n", 5, 2),
        ("k,v\na,1\n小计,1\nb,2\n小计,2\n本月合计,3\n", 3, 3),
        ("k,v\na,1\n合　　计,1\nb,2\n【总计】,3\n", 3, 2),
        ("k,v\na,1\n**Subtotal**,1\nb,2\n**Total:**,3\n", 3, 2),
        ("k,v\nTotal,3\na,1\nb,2\n", 2, 1),
        ("k,v\na,1\nb,2\nNorth Total,3\nGrand Total,3\n", 4, 2),
        ("n,k,v\n1,a,1\n2,b,2\n3,Total,3\n", 4, 1),
        ("d,k,v\n2023-05-01,a,1\n2023-05-31,合计,1\n2023-06-01,b,2\n2023-06-30,本年累计,3\n", 3, 2),
        ("d,n,k,v\n2023-05-01,x,a,1\n2023-05-31,, Subtotal,1\n2023-06-01,y,b,2\n", 3, 1),
        ("n,k,v\n1,a,1\n2,b,2\n3,Total,3\n4,Total,0\n5,Subtotal,0\n", 4, 3),
        ("k,n,v\na,x,1\nTotal,-,1\nb,x,2\n", 3, 1),
    ],
)
def test_totals_are_refused_until_they_are_dropped(tmp_path, rows, line, totals):
    message = refusal(tmp_path, f"{SUM} --split-size 7", {"in": rows})
    assert f"in:{line}:" in message
    assert "--drop-totals" in message
    for size in (1, 9999):
        done = run(tmp_path, f"{SUM} --drop-totals --split-size {size}")
        assert done.stdout == b"2\t3\n"
        assert f"totals passed over: {totals}" in done.stderr


@pytest.mark.parametrize(
    "rows",
    [
        "k,v\nTotal,1\nColgate Total,2\n",
        "d,k,v\n2023-05-01,Shell,1\n2023-05-02,Total,2\n",
        "k,v\nGood,1\nAverage,2\n",
        "k,v\n#1001,1\n#1002,2\n",
        'v,k\n1,a\n2,"b\n# c"\n',
        "# a, b\nk,v\na,1\nb,2\n#done\n\n-----\n",
        " k | v \n---+---\n a | 1\n b | 2\n(2 rows)\n\n",
        "k,v,,,,\na,1,,,,\nb,2,,,,\n",
        "k,v\na,1\nb,2\n------\n2 records\nexported today\n",
    ],
)
def test_data_is_kept_and_remarks_are_not(tmp_path, rows):
    assert printed_at_any_split(tmp_path, SUM, {"in": rows}) == "2\t3\n"


def test_remarks_are_passed_over_without_a_header_and_under_a_pattern(tmp_path):
    files = {"in": "# made today\n---\na,1\nb,2\n# end\n"}
    assert printed(tmp_path, f"{SUM} --columns k,v", files) == "2\t3\n"
    assert printed(tmp_path, f"{SUM} --pattern ',(?<v>.)$'") == "2\t3\n"


@pytest.mark.parametrize("form", ["plain", "gz", "utf-16", "gbk"])
def test_a_footer_is_found_at_the_end_of_a_long_file(tmp_path, form):
    text = "k,v\n" + "茶,1\n" * 60_000 + '合计,60000\n\n"signed,\nby me",9\nthe end\n\n'
    encoding = "utf-8" if form in ("plain", "gz") else form
    content = text.encode(encoding)
    files = {"in/a.gz": gzip.compress(content)} if form == "gz" else {"in/a": content}
    command = f"{SUM} --encoding {encoding} --drop-totals --split-size {len(content) // 2 - 9}"
    assert "--skip-footer" in refusal(tmp_path, command, files)
    assert printed(tmp_path, f"{command} --skip-footer 2") == "60000\t60000\n"


@pytest.mark.parametrize(("again", "cause"), [('"k", "V"', "joined"), ('"v",k', "another order")])
def test_a_header_is_known_again_in_any_quoting(tmp_path, again, cause):
    message = refusal(tmp_path, "aggregate -i in -p group=k", {"in": f"k,v\na,x\n{again}\nb,y\n"})
    assert "in:3" in message
    assert cause in message


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ("k,v,,,,\na,many,,,,\nb,1,,,,\nc,2,,,,\n", ""),
        ("k,v\na,many,\nb,1,\nc,2,\n", ""),
        ("k,v,,,,\na,x,,,,\nb,y,,,,\nc,z,,,,\n", "--header yes"),
        ("k,v,,,\na,,,,\nb,y,,,\nc,z,,,u\n", "--header yes"),
    ],
)
def test_a_sparse_row_does_not_displace_the_header(tmp_path, rows, options):
    assert printed(tmp_path, f"aggregate -i in {options}", {"in": rows}) == "3\n"


@pytest.mark.parametrize("header", ["shop,2022,2023", "shop,2023-01-01,2023-02-01", "shop,q,2023"])
def test_years_or_days_above_amounts_ask_whether_they_are_a_header(tmp_path, header):
    command = "aggregate -i in -p compute=sum(3)"
    assert "--header" in refusal(tmp_path, command, {"in": f"{header}\nn,1,2\ns,3,4\n"}, status=2)
    assert printed(tmp_path, f"{command} --header yes") == "6\n"


def test_a_last_row_without_a_label_is_a_total_only_if_it_stands_out(tmp_path):
    assert "in:5:" in refusal(tmp_path, SUM, {"in": "k,v\na,1\nb,1\nc,1\n,3\n"})
    rows = "k,j,v\n" + "a,b,1\n" * 300
    assert "in:302:" in refusal(tmp_path, f"{SUM} --split-size 500", {"in": rows + ",,300\n"})
    assert printed(tmp_path, f"{SUM} --drop-totals") == "300\t300\n"
    for text, expected in [
        (rows + ",b,300\n", "301\t600\n"),
        (rows.replace("a,b", ",", 1) + ",,300\n", "301\t600\n"),
        ("k,v\na,1\nb,2\n,3\n", "3\t6\n"),
        ("k,v\na,1\nb,1\nc,1\n,4\n", "4\t7\n"),
    ]:
        assert printed(tmp_path, SUM, {"in": text}) == expected
