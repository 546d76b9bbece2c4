"""A bad record is named by its file, line, column and cause, wherever the splits fall."""

import gzip
from random import Random

import pytest

from table_runs import refusal, run

SUM = "aggregate -i in.csv -p compute=count,sum(v)"
FAULTS = {
    "a,x,oops": "oops",
    "a,1": "2 columns, not 3",
    "a,x,1,2": "4 columns, not 3",
    'a,"x"y,1': "quote",
    "k,note,v": "header",
    "\ufeffk,note,v": "header",
}


def good_rows(random, count):
    """Each adds 1 to the sum. Some hold lines that would be bad records outside their quotes."""
    notes = ["x", '"two\nlines"', '"\nb,x,bad\r\n"', '"""\r"', '5" wide']
    ends = ["\n", "\r\n", "\r\n\r\n", "\n,,\n"]
    return "".join(f"a,{random.choice(notes)},1{random.choice(ends)}" for _ in range(count))


@pytest.mark.parametrize("seed", range(18))
def test_the_first_bad_record_is_named_from_any_split(tmp_path, seed):
    random = Random(seed)
    row, cause = list(FAULTS.items())[seed % len(FAULTS)]
    before = "Title\n\nk,note,v\n" + good_rows(random, random.randint(1, 40))
    files = {"in.csv": f"{before}{row}\n{good_rows(random, 10)}a,x,later\n"}
    message = refusal(tmp_path, f"{SUM} --split-size {random.choice([5, 17, 64, 9999])}", files)
    assert f"in.csv:{len(before.splitlines()) + 1}:" in message
    assert cause in message


@pytest.mark.parametrize("name", ["big.csv", "big.csv.gz"])
def test_the_line_is_right_far_into_a_file(tmp_path, name):
    before = "k,note,v\n" + good_rows(Random(1), 60000)
    content = f"{before}a,x,oops\n".encode()
    files = {"in/a.csv": "k,note,v\na,x,1\n", f"in/{name}": content}
    if name.endswith(".gz"):
        files[f"in/{name}"] = gzip.compress(content)
    message = refusal(tmp_path, "aggregate -i in -p compute=sum(v) --split-size 300K", files)
    assert f"{name}:{len(before.splitlines()) + 1}: column 3 (v)" in message


@pytest.mark.parametrize("split_size", [2, 7, 9999])
@pytest.mark.parametrize("line", [1, 2, 4])
def test_a_quote_that_never_closes_is_named_where_it_opens(tmp_path, split_size, line):
    rows = ["a,1"] * 4
    rows[line - 1] = '"a,1'
    command = f"{SUM} --columns k,v --split-size {split_size}"
    message = refusal(tmp_path, command, {"in.csv": "\n".join(rows)})
    assert f"in.csv:{line}:" in message
    assert "quote" in message


@pytest.mark.parametrize("split_size", [4, 9999])
def test_bad_records_are_skipped_counted_and_shown_up_to_the_limit(tmp_path, split_size):
    files = {"in.csv": b'k,v\na,1\na,odd\na\na,2\n\xff,8\n"a,16\na,4\n'}
    command = f"{SUM} --split-size {split_size} --max-bad-records"
    done = run(tmp_path, f"{command} 4", files)
    assert done.stdout == b"3\t7\n"
    assert "warning: " in done.stderr
    assert [line for line in range(1, 9) if f"in.csv:{line}:" in done.stderr] == [3, 4, 6, 7]
    assert "--max-bad-records" in refusal(tmp_path, f"{command} 3")


@pytest.mark.parametrize("word", ["Total", "GRAND TOTAL", "合计"])
def test_a_row_of_totals_is_never_added_in(tmp_path, word):
    files = {"in.csv": f"k,note,v\nTotal,petrol,1\nb,,2\n{word},,3\n"}
    assert "in.csv:4:" in refusal(tmp_path, SUM, files)
    assert run(tmp_path, f"{SUM} --max-bad-records 1").stdout == b"2\t3\n"
    assert run(tmp_path, f"{SUM} -p \"where=k!='{word}',note=''\"").stdout == b"1\t2\n"


def test_a_bad_number_in_the_first_row_makes_no_header(tmp_path):
    assert "in.csv:1:" in refusal(tmp_path, f"{SUM} --columns k,v", {"in.csv": "a,2万+\nb,2\n"})


def test_a_line_that_the_pattern_misses_is_a_bad_record(tmp_path):
    message = refusal(tmp_path, f"{SUM} --pattern '^(?<v>[0-9]+) ms'", {"in.csv": "5 ms\npanic\n"})
    assert "in.csv:2:" in message
    assert "panic" in message


def test_a_failed_job_leaves_no_output(tmp_path):
    refusal(tmp_path, f"{SUM} -o out", {"in.csv": "k,v\na,1\na,x\n"})
    assert [path.name for path in tmp_path.iterdir() if "out" in path.name] == []
