"""Tables of many files: columns by name, folders that name columns, and access logs."""

import gzip

import pytest

from product import mrctl, write_files

UNLIKE = {"d/a.csv": "k,v\na,1\n", "d/b.csv": "V;extra;K\n2,5;x;b\n", "d/c.csv": ""}


def test_columns_are_matched_by_name_and_typed_by_all_files(ask):
    assert ask("SELECT k, v * 2 FROM 'd'", UNLIKE).output() == b"a\t2\nb\t5\n"


def test_a_column_that_a_text_file_lacks_needs_union_by_name(ask):
    ask("SELECT * FROM 'd'", UNLIKE).assert_refused(2, "a.csv", "extra", "--union-by-name")
    assert ask("SELECT * FROM 'd'", None, "--union-by-name").output() == b"a\t1\t\nb\t2.5\tx\n"


def test_a_column_that_a_json_file_lacks_is_null(ask):
    files = {"d/a.jsonl": '{"k": "a"}\n', "d/b.json": '[{"v": 1, "K": "b"}]', "d/c.json": "\n"}
    assert ask("SELECT * FROM 'd'", files).output() == b"a\t\nb\t1\n"


def test_files_of_two_formats_are_not_one_table(ask):
    files = {"d/a.csv": "k,v\na,1\n", "d/b.jsonl": '{"k": "b"}\n'}
    ask("SELECT k FROM 'd'", files).assert_refused(2, "a.csv is text", "b.jsonl is JSON")


@pytest.mark.parametrize(("log", "kind"), [("_delta_log/0.json", "Delta"), (".hoodie/a", "Hudi")])
def test_a_table_whose_files_hold_deleted_rows_is_refused(ask, log, kind):
    files = {"d/a.csv": "k\n1\n", f"d/{log}": "{}"}
    ask("FROM 'd'", files).assert_refused(2, kind, "deleted rows")
    assert ask("FROM 'd/*.csv'").output() == b"1\n"


def test_a_file_that_no_sample_opened_still_decides_a_type(ask):
    files = {f"d/{i:02}.csv": f"v,note\n1.50,{'x' * 20000}\n" for i in range(40)}
    files["d/39.csv"] = "v,note\nC17,x\n"
    assert ask("SELECT DISTINCT v FROM 'd' ORDER BY v", files).output() == b"1.50\nC17\n"


def test_filename_is_there_if_it_is_named_and_the_file_has_none(ask, tmp_path):
    done = ask("SELECT filename FROM 'd' WHERE v > 1", UNLIKE)
    assert done.output().decode() == f"{tmp_path}/d/b.csv\n"
    assert ask("SELECT filename FROM 'd' WHERE v > 1", None, "--upload").output() == done.stdout
    assert ask("SELECT * FROM 'o.csv'", {"o.csv": "FileName,v\nx,1\n"}).output() == b"x\t1\n"


def test_folders_give_typed_columns(ask):
    files = {
        "d/day=2023-05-12/shop=a%2Fb%3D%E8%8C%B6/x.csv": "k,v\na,1\n",
        "d/day=2023-05-13/shop=__HIVE_DEFAULT_PARTITION__/x.csv": "k,v\nb,2\n",
        "d/day=2023-05-14/x.csv": "k,v\nc,3\n",
    }
    done = ask("SELECT k, day + 1, coalesce(shop, '?') FROM 'd'", files)
    assert done.output().decode() == "a\t2023-05-13\ta/b=茶\nb\t2023-05-14\t?\nc\t2023-05-15\t?\n"


@pytest.mark.parametrize("where", ["month = '02'", "month = 2", "month IN ('02', '12') AND v > 0"])
def test_a_folder_that_a_filter_excludes_may_be_damaged(ask, where):
    files = {f"d/month={month}/x.csv.gz": "not gzip" for month in ["01", "03"]}
    files["d/month=02/x.csv.gz"] = gzip.compress(b"k,v\na,1\n")
    assert ask(f"SELECT k FROM 'd' WHERE {where}", files).output() == b"a\n"
    ask("SELECT k FROM 'd'").assert_refused(1, "month=01/x.csv.gz")


def test_a_filter_may_exclude_every_folder(ask):
    files = {"d/year=2022/a.csv": "k,v\na,1\n", "d/year=2023/a.csv": "k,v\nb,2\n"}
    assert ask("SELECT count(*), sum(v) FROM 'd' WHERE year > 2023", files).output() == b"0\t\n"


def test_later_folders_may_bring_new_columns_and_types(ask):
    files = {"d/year=2022/a.csv": "k,v\na,1.50\n", "d/year=2023/a.csv": "k,v,w\nb,x,3\n"}
    done = ask("SELECT * FROM 'd'", files, "--union-by-name")
    assert done.output() == b"a\t1.50\t\t2022\nb\tx\t3\t2023\n"
    assert ask("SELECT w FROM 'd' WHERE year = 2023").output() == b"3\n"


def test_a_folder_that_holds_all_files_does_not_overrule_their_column(ask):
    assert ask("SELECT * FROM 'id=5/a.csv'", {"id=5/a.csv": "id,v\n1,2\n"}).output() == b"1\t2\n"


def test_an_access_log_has_typed_columns(ask):
    log = (
        '::1 - ann lee [12/May/2023:23:30:01 -0700] "GET /a b?q=\\"x\\" HTTP/2.0" 200 512 '
        '"https://r.example/" "Agent \\"1\\"" "10.0.0.9"\n'
        '10.0.0.1 - - [13/May/2023:06:30:02 +0000] "\\x16\\x03" 400 -\n'
        '10.0.0.1 - - [13/May/2023:06:30:03 +0000] "GET / HTTP/1.1" 200 1 "-" "cut sho\n'
    )
    options = ["--pattern", "combined", "--max-bad-records", 1]
    done = ask("SELECT * FROM 'access.log'", {"access.log": log}, *options)
    assert [line.split("\t") for line in done.output().decode().splitlines()] == [
        [
            "::1",
            "ann lee",
            "2023-05-13 06:30:01",
            "GET",
            '/a b?q=\\"x\\"',
            "HTTP/2.0",
            "200",
            "512",
            "https://r.example/",
            'Agent \\"1\\"',
        ],
        ["10.0.0.1", "-", "2023-05-13 06:30:02", "", "\\x16\\x03", "", "400", "", "", ""],
    ]
    assert "access.log:3" in done.stderr


@pytest.mark.parametrize(
    "job",
    [
        ["sql", "SELECT count(*) FROM 'a.csv.gz'"],
        ["run", "grep", "-p", "pattern=z", "-i", "a.csv.gz"],
    ],
)
def test_a_large_compressed_file_is_said_to_leave_slots_idle(tmp_path, job):
    text = b"k,v\n" + (b"x" * 1000 + b",1\n") * 2500
    write_files(tmp_path, {"a.csv.gz": gzip.compress(text, compresslevel=0)})
    for slots, is_said in [(2, True), (1, False)]:
        done = mrctl(*job, "--slots", slots, cwd=tmp_path)
        done.output()
        assert ("slots stay idle" in done.stderr) == is_said


@pytest.mark.parametrize(("name", "text"), [("a.csv", ""), ("a.json", "[]")])
def test_an_empty_file_has_no_rows_and_is_named_when_a_column_is_missed(ask, name, text):
    assert ask(f"SELECT count(*) FROM '{name}'", {name: text}).output() == b"0\n"
    ask(f"SELECT sum(v) FROM '{name}'").assert_refused(2, f"{name} is empty")
