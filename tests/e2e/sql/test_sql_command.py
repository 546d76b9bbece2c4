"""`mrctl sql`: where its statements and tables come from, and where they run."""

import re
import signal
import subprocess

import pytest

from cluster import state_of, wait_for
from product import BUILD, mrctl, read_parts, write_files
from queries import sql

FILES = {"a.csv": "k,v\nx,1\ny,2\n", "more/b.csv": "k,v\nx,10\n"}


@pytest.fixture
def folder(tmp_path):
    write_files(tmp_path, FILES)
    return tmp_path


def test_a_script_on_stdin_prints_each_result_and_keeps_its_views(folder):
    script = """-- totals
        CREATE VIEW big AS FROM 'a.csv' WHERE v > $least;
        SELECT k FROM big;;
        CREATE OR REPLACE VIEW big AS SELECT ';' AS k;
        SELECT k FROM big"""
    command = [BUILD / "mrctl", "sql", "--var", "least=1"]
    done = subprocess.run(
        command, input=script, cwd=folder, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout) == (0, "y\n;\n"), done.stderr
    assert "warning" not in done.stderr


def test_a_script_stops_at_an_error_and_names_its_line(folder):
    write_files(
        folder,
        {"q.sql": "SELECT 1;\nCREATE VIEW v AS\n  SELECT kk FROM 'a.csv';\nFROM v;\nSELECT 2;"},
    )
    done = mrctl("sql", "-f", "q.sql", cwd=folder)
    assert (done.returncode, done.stdout) == (2, b"1\n")
    assert "line 3: " in done.stderr


def test_a_syntax_error_is_found_before_anything_runs_or_connects(cluster):
    refused = sql("SELECT 1;\nSELECT (", "--master", cluster.reserve_address())
    refused.assert_refused(2, "line 2")


def test_a_query_may_start_with_a_comment():
    assert sql("-- a = b\nSELECT 1").output() == b"1\n"


def test_a_table_named_twice_has_both_paths(folder):
    options = ["-t", "t=a.csv", "-t", "T=~/more", "-t", "unused=missing.csv"]
    done = mrctl("sql", "SELECT sum(v) FROM t", *options, cwd=folder, env={"HOME": str(folder)})
    assert done.output() == b"13\n"


def test_paths_in_a_spec_are_relative_to_it_and_var_reaches_its_query(folder):
    spec = """steps:
  - {name: first, job: sql, params: {query: "FROM 'b.csv' WHERE v > $least"}}
  - {job: sql, params: {query: "SELECT v + 1 FROM first"}}
"""
    write_files(folder, {"more/s.yaml": spec})
    done = mrctl("run", "more/s.yaml", "--var", "least=5", cwd=folder)
    assert done.output() == b"11\n"
    assert "warning" not in done.stderr


def test_it_runs_on_the_cluster_that_is_named_and_uploads_what_the_query_reads(cluster, folder):
    cluster.start_workers(1)
    query = "SELECT sum(a.v + t.v) FROM 'a.csv' a JOIN t USING (k)"
    options = ["-t", "t=more", "-t", "unused=missing.csv", "--upload", "-o", "out"]
    cluster.mrctl("sql", query, *options, cwd=folder).output()
    assert b"".join(read_parts(folder / "out")) == b"11\n"
    assert cluster.mrctl("sql", "SELECT 1; SELECT 2").output() == b"1\n2\n"
    assert cluster.mrctl("sql", "SELECT 3", "--local").output() == b"3\n"
    assert len(cluster.query("list")) == 3


def test_a_signal_that_comes_as_the_job_ends_stops_the_printing(cluster):
    client = cluster.spawn_mrctl("sql", "SELECT 1")
    wait_for(lambda: "submitted job" in client.log(), "the job to be submitted")
    client.send(signal.SIGSTOP)
    wait_for(lambda: state_of(client.pid) == "T", "mrctl to stop")
    cluster.start_workers(1)
    wait_for(lambda: cluster.query("list")[0]["state"] == "succeeded", "the job to succeed")
    client.send(signal.SIGTERM)
    client.send(signal.SIGCONT)
    client.wait().assert_refused(1, "interrupted", "mrctl wait 1")
    assert cluster.mrctl("wait", 1).output() == b"1\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["SELECT", "1"], "needs quotes"),
        (["SELECT 1", "-f", "q.sql"], "not both"),
        (["q.sql"], "-f"),
        (["-f", "missing.sql"], "missing.sql"),
        ([], "no query"),
        (["SELECT 1", "-t", "a.csv"], "NAME=PATH"),
        (["SELECT 1", "--detach"], "--master"),
        (["SELECT 1", "--master", "not an address", "--memory", "1G"], "--local"),
        (["SELECT 1; SELECT 2", "-o", "out"], "one query"),
    ],
)
def test_wrong_usage_is_explained(tmp_path, arguments, words):
    write_files(tmp_path, {"q.sql": "SELECT 1"})
    mrctl("sql", *arguments, cwd=tmp_path).assert_refused(2, words)


def test_help_lists_the_options_and_the_functions_of_each_table():
    text = mrctl("help", "sql").output().decode()
    for start in ["-t, --table", "query=", r"median\(", r"ntile\(", r"strftime\(", r"unnest\("]:
        assert re.search(rf"^  {start}", text, re.MULTILINE), start
