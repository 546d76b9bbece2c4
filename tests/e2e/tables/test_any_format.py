"""Table jobs and C jobs read every format, and what the first rows do not show is still found."""

import json
import shlex
from datetime import date
from decimal import Decimal

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from product import mrctl, write_files
from table_runs import printed, refusal, run

NAMES = ["order", "user", "product", "price", "quantity", "day"]
ORDERS = [
    ["o1", "u1", "tea", Decimal("4.5"), 10, date(2023, 5, 12)],
    ["o1", "u1", "cup,\tblue", Decimal("3.25"), 2, date(2023, 6, 1)],
    ["o2", None, "pot", Decimal("12.5"), 1, date(2023, 6, 2)],
    ["o2", "u2", "tea", None, 3, None],
]
EVENTS = [
    {"id": 1, "user": {"city": "Oslo", "age": 30}, "tags": ["a", "b"], "items": [{"price": 2}]},
    {"id": 2, "user": {"city": "Rome", "age": 41}, "tags": [], "items": [{"price": 5}]},
    {"id": 3, "user": {"city": "Oslo", "age": None}, "tags": ["b"], "items": None},
]
BEYOND_THE_SAMPLE = 60000  # rows of a few bytes


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture(scope="module")
def formats(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    rows = [dict(zip(NAMES, row, strict=True)) for row in ORDERS]
    as_json = [{**row, "price": row["price"] and float(row["price"])} for row in rows]
    lines = [",".join(f'"{cell or ""}"' for cell in row) + "\n" for row in [NAMES, *ORDERS]]
    files = {"in.csv": "".join(lines), "in.json": json.dumps(as_json, default=str, indent=1)}
    files["in.jsonl"] = "".join(json.dumps(row, default=str) + "\n" for row in as_json)
    write_files(folder, files)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "in.parquet")
    book = openpyxl.Workbook()
    for row in [NAMES, *ORDERS]:
        book.active.append(row)
    book.save(folder / "in.xlsx")
    return folder


@pytest.mark.parametrize("ending", ["jsonl", "json", "parquet", "xlsx"])
@pytest.mark.parametrize(
    "job",
    [
        "order-topn -i @",
        "top-amounts -i @ -p n=1",
        "aggregate -i @ -p 'group=month(day)' -p 'compute=sum(price*quantity),count(user)'",
        "topn -i @ -p by=price -p \"where=day>='2023-06',quantity<5\"",
        "join -p left=@ -p right=in.csv -p on=user -p kind=full",
    ],
)
def test_each_format_gives_what_text_does(formats, job, ending):
    expected = printed(formats, job.replace("@", "in.csv"))
    assert expected and printed(formats, job.replace("@", f"in.{ending}")) == expected


@pytest.mark.parametrize("ending", ["jsonl", "parquet", "xlsx"])
def test_sorted_rows_that_are_no_lines_are_printed_with_their_columns(formats, tmp_path, ending):
    printed(formats, f"sort -i in.{ending} -p by=quantity -p reverse=true -r 2 -o {tmp_path}/out")
    lines = mrctl("cat", tmp_path / "out", "--header").stdout.decode().splitlines()
    assert lines == [
        "\t".join(NAMES),
        "o1\tu1\ttea\t4.5\t10\t2023-05-12",
        "o2\tu2\ttea\t\t3\t",
        'o1\tu1\t"cup,\tblue"\t3.25\t2\t2023-06-01',
        "o2\t\tpot\t12.5\t1\t2023-06-02",
    ]


@pytest.mark.parametrize("name", ["in.jsonl", "in.parquet"])
def test_fields_and_items_are_values_and_keep_their_types(tmp_path, name):
    write_files(tmp_path, {"in.jsonl": json_lines(EVENTS)})
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(EVENTS), tmp_path / "in.parquet")
    totals = "compute=sum(user.age-1),sum(items[1].price*2),count(tags[-1])"
    command = f"aggregate -i {name} -p group=User.City -p {shlex.quote(totals)}"
    assert printed(tmp_path, command) == "Oslo\t29\t4\t2\nRome\t40\t10\t0\n"
    assert "town" in refusal(tmp_path, f"aggregate -i {name} -p group=user.town", status=2)
    printed(tmp_path, f"topn -i {name} -p by=id -p \"where=user.city='Oslo'\" -o out")
    assert printed(tmp_path, "topn -i out -p by=id -p select=user.age,tags[1]") == "\tb\n30\ta\n"
    query = "SELECT id + 1, user.city, len(tags) FROM 'out'"
    assert mrctl("sql", query, cwd=tmp_path).stdout == b"4\tOslo\t1\n2\tOslo\t2\n"


def test_a_field_that_comes_late_is_found(tmp_path):
    rows = '{"a":1}\n' * BEYOND_THE_SAMPLE + '{"a":2,"late":{"x":5}}\n'
    assert (
        printed(tmp_path, "aggregate -i in.jsonl -p compute=sum(late.x)", {"in.jsonl": rows})
        == "5\n"
    )
    assert printed(tmp_path, "topn -i in.jsonl -p by=a -p n=1 --split-size 99K") == '2\t{"x":5}\n'
    assert "late" in refusal(tmp_path, "aggregate -i in.jsonl -p group=never", status=2)


def test_decimal_comma_is_about_strings_and_not_about_the_numbers_of_json(tmp_path):
    files = {"in.jsonl": '{"v":1.250}\n{"v":"2,5"}\n'}
    command = "aggregate -i in.jsonl -p compute=sum(v) --decimal comma"
    assert printed(tmp_path, command, files) == "3.75\n"


def test_a_result_records_the_types_that_are_sure(tmp_path):
    values = "-p group=k,day(d),month(d) -p compute=count,mean(v),max(day(d))"
    printed(tmp_path, f"aggregate -i in {values} -o out", {"in": "k,d,v\n7,12.5.2023,1\n"})
    types = mrctl("sql", "DESCRIBE FROM 'out'", cwd=tmp_path).stdout.decode().split()[1::2]
    assert types == ["number", "date", "text", "number", "number", "date"]
    recorded = json.loads((tmp_path / "out/_JOB.json").read_text())["table"]["types"]
    assert recorded == ["", *types[1:]]


def test_folders_and_file_names_are_columns_for_a_job_that_names_them(tmp_path):
    files = {
        "in/year=2021/a.csv.gz": "damaged",
        "in/year=2022/a.csv": "k,v\na,1\n",
        "in/year=2023/a.csv": "v,k\n2,a\n4,b\n",
    }
    command = "aggregate -i in -p group=year -p compute=sum(v) -p where=year>2021"
    assert printed(tmp_path, command, files) == "2022\t1\n2023\t6\n"
    assert printed(tmp_path, "topn -i in -p by=v -p where=year=2022") == "a\t1\n"
    text = printed(tmp_path, "topn -i in/year=2022 -p by=v -p select=filename")
    assert text.endswith("year=2022/a.csv\n")


def test_a_files_own_column_is_not_overruled_by_its_path(tmp_path):
    files = {"in/k=1/a": "filename;k\nx;01\n", "in/k=2/a": "filename;k\ny;02\n"}
    assert printed(tmp_path, "aggregate -i in -p group=filename,k", files) == "x\t01\t1\ny\t02\t1\n"


def test_union_by_name_makes_a_column_that_a_file_lacks_empty(tmp_path):
    files = {"in/1": "k,v\na,1\n", "in/2": "w,k,v\n5,b,2\n"}
    assert "w" in refusal(tmp_path, "aggregate -i in -p compute=sum(w)", files, status=2)
    assert printed(tmp_path, "aggregate -i in -p compute=sum(w) --union-by-name") == "5\n"
    assert printed(tmp_path, "topn -i in -p by=v --union-by-name") == "b\t2\t5\na\t1\t\n"


def run_in_splits(folder, command, path):
    source = ["-t", f"t={path}"] if command.startswith("sql") else ["-i", path]
    return mrctl(*shlex.split(command), *source, "--split-size", "99K", cwd=folder)


def late_amounts(row, last):
    """Two amounts that are beyond the sample, and in different splits."""
    plain = row % "1" * BEYOND_THE_SAMPLE
    return plain + row % "$2" + plain + row % last


@pytest.mark.parametrize(
    ("name", "row", "command"),
    [
        ("in.csv", "a,b,%s\n", "run aggregate -p 'compute=sum(v)'"),
        ("in.csv", "a,b,%s\n", "run sort -p by=v"),
        ("in.csv", "a,b,%s\n", "run aggregate -p \"where=v>'3'\""),
        ("in.csv", "a,b,%s\n", "run top-amounts --columns order,user,price,product,quantity"),
        ("in.csv", "a,b,%s\n", "sql 'SELECT sum(v) FROM t'"),
        ("in.jsonl", '{"v":"%s"}\n', "run aggregate -p 'compute=sum(v)'"),
        ("in.jsonl", '{"v":"%s"}\n', "sql 'SELECT sum(v) FROM t'"),
        ("in.jsonl", '{"u":{"v":"%s"}}\n', "run aggregate -p 'compute=sum(u.v)'"),
    ],
)
def test_two_currencies_that_both_come_late_are_not_mixed(tmp_path, name, row, command):
    is_tutorial = "top-amounts" in command
    header = "j,k,v\n" if name == "in.csv" and not is_tutorial else ""
    row = row.replace("\n", ",p,1\n") if is_tutorial else row
    write_files(tmp_path, {name: header + late_amounts(row, "€4")})
    done = run_in_splits(tmp_path, command, name)
    done.assert_refused(2, "--any-currency", f"{name}:{2 * BEYOND_THE_SAMPLE + 2 + bool(header)}:")


def test_one_currency_that_comes_late_is_added(tmp_path):
    files = {"in": "j,k,v\n" + late_amounts("a,b,%s\n", "$4")}
    command = "aggregate -i in -p compute=sum(v) --split-size 99K"
    assert printed(tmp_path, command, files) == f"{2 * BEYOND_THE_SAMPLE + 6}\n"


def test_two_currencies_in_a_results_column_of_text_are_not_mixed(tmp_path):
    write_files(tmp_path, {"in.jsonl": late_amounts('{"k":"abcd","v":"%s"}\n', "€4")})
    mrctl("sql", "FROM 'in.jsonl'", "-o", "out", cwd=tmp_path).output()
    done = run_in_splits(tmp_path, "run aggregate -p 'compute=sum(v)'", "out")
    done.assert_refused(2, "--any-currency")


@pytest.mark.parametrize("rows_before", [0, BEYOND_THE_SAMPLE])
def test_numbers_that_are_not_exact_are_read_to_17_digits(tmp_path, rows_before):
    rows = "abc,0\n" * rows_before + "a,0.0021060533511106927\nb,3e-300\nc,1e-300\n"
    write_files(tmp_path, {"in": f"k,v\n{rows}"})
    command = "aggregate -i in -p compute=sum(v),min(v),max(v*2) -p where=v>0"
    results = [float(cell) for cell in printed(tmp_path, command).split()]
    assert results == [0.0021060533511106927, 1e-300, 0.0021060533511106927 * 2]
    assert printed(tmp_path, "topn -i in -p by=v -p select=k -p n=3") == "a\nb\nc\n"


def test_infinity_is_a_double_as_in_sql(tmp_path):
    write_files(tmp_path, {"in": "k,v\na,1.5\nb,inf\n"})
    command = "aggregate -i in -p compute=sum(v),min(v) -p decimals=2"
    assert printed(tmp_path, command) == "inf\t1.50\n"
    assert "in:3: column 2 (v)" in refusal(tmp_path, "sort -i in -p by=v -p numeric=true")


def test_a_c_job_gets_17_digits_or_a_bad_record(tmp_path):
    files = {"in": "o,u,p,0.0021060533511106927,10\no,u,q,1e-300,1\n"}
    done = run(tmp_path, "order-topn -i in --max-bad-records 1", files)
    assert done.stdout == b"o,u,p,0.0021060533511106927,0.021060533511106927\n"
    assert "in:2: column 4" in done.stderr


@pytest.mark.parametrize(
    ("cell", "option"), [("05/06/2023", "--date-order"), ("1.250 €", "--decimal")]
)
def test_sort_names_the_line_that_needs_an_option(tmp_path, cell, option):
    files = {"in": "k\tv\n" + "a\t1\n" * 300 + f"b\t{cell}\n"}
    message = refusal(tmp_path, "sort -i in -p by=v --split-size 100", files, status=2)
    assert "in:302: column 2 (v)" in message and option in message


def test_where_spares_the_cells_of_the_rows_that_it_leaves_out(tmp_path):
    rows = "".join(f"{n % 7},{'junk' if n % 7 == 0 else n}\n" for n in range(5000))
    write_files(tmp_path, {"in": f"k,v\n{rows}"})
    total = f"{sum(n for n in range(5000) if n % 7)}\n"
    assert printed(tmp_path, "aggregate -i in -p compute=sum(v) -p where=k>0,v>0") == total
    done = run(tmp_path, "aggregate -i in -p compute=sum(v) --max-bad-records 715")
    assert done.stdout.decode() == total and "skipped: 715" in done.stderr
