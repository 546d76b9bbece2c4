"""Each command of mrctl, its specs, and what it says about wrong usage."""

import os
import pty
import re
import select
import subprocess

import pytest

from cluster import PATIENCE, TEST_PROGRAMS
from product import BUILD, EXAMPLES, mrctl, read_parts, run, write_files

JOBS = ["order-topn", "top-amounts", "wordcount", "sort", "grep"]
COMMANDS = ["run", "submit", "status", "list", "wait", "cancel", "logs", "workers", "help", "cat"]
COMMANDS += ["priority", "remove", "drain"]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"in": "b a b\n"})


def test_submit_prints_the_result_and_nothing_else_on_stdout(cluster):
    cluster.start_worker("w")
    done = cluster.mrctl("submit", "wordcount", "-i", "in")
    assert done.output() == b"a\t1\nb\t2\n"
    assert not re.search("[\r\x1b]", done.stderr), "a progress bar is only for a terminal"


def test_a_detached_job_can_be_followed_by_its_id(cluster):
    cluster.start_worker("w")
    job = cluster.submit("wordcount", "-i", "in", "-o", "out", "--name", "my-count")
    status = job.finish()
    assert (str(status["id"]), status["name"], status["state"]) == (job.id, "my-count", "succeeded")
    assert not status["error"]
    assert status["maps"] == status["reduces"] == {"total": 1, "done": 1, "attempts": 1}
    assert status["counters"]["MAP_OUTPUT_RECORDS"] == 3
    for command in (["status", job.id], ["list"]):
        text = cluster.mrctl(*command).output().decode()
        assert all(word in text for word in (job.id, "my-count", "succeeded"))
    for kind in ("map", "reduce"):
        assert [event.worker for event in job.events(kind, "succeeded")] == ["w"]


def test_list_shows_every_job_with_its_state(cluster):
    assert cluster.query("list") == []
    jobs = [cluster.submit("wordcount", "-i", "in", "-o", name) for name in ("one", "two")]
    jobs[0].cancel().output()
    states = {str(job["id"]): job["state"] for job in cluster.query("list")}
    assert states == {jobs[0].id: "cancelled", jobs[1].id: "queued"}


def test_cancel_does_not_undo_a_finished_job(cluster, tmp_path):
    cluster.start_worker("w")
    job = cluster.submit("wordcount", "-i", "in", "-o", "out")
    job.finish()
    assert "succeeded" in job.cancel().stderr
    assert job.status()["state"] == "succeeded"
    assert read_parts(tmp_path / "out") == [b"a\t1\nb\t2\n"]


def test_workers_shows_names_states_and_slots(cluster):
    assert cluster.query("workers") == []
    cluster.start_worker("alpha", "--slots", 3)
    cluster.start_worker("beta").kill()
    cluster.await_worker("beta", "lost")
    found = {(each["name"], each["state"], each["slots"]) for each in cluster.query("workers")}
    assert found == {("alpha", "up", 3), ("beta", "lost", 1)}
    assert re.search(r"alpha +up\b.*\b3\b", cluster.mrctl("workers").output().decode())


@pytest.mark.parametrize("command", ["status", "wait", "cancel", "logs"])
def test_an_unknown_id_is_named(cluster, command):
    cluster.mrctl(command, 4711).assert_refused(2, "4711")


@pytest.mark.parametrize("command", ["list", "workers", "status 1", "submit wordcount -i in"])
def test_a_master_that_is_not_there_is_named(cluster, command):
    nobody = cluster.reserve_address()
    cluster.mrctl(*command.split(), "--master", nobody).assert_refused(3, nobody)


def test_cat_joins_the_parts_and_can_name_the_columns(tmp_path):
    mrctl("run", "wordcount", "-i", "in", "-o", "out", "-r", 3).output()
    joined = b"".join(read_parts(tmp_path / "out"))
    assert mrctl("cat", "out").output() == joined
    assert mrctl("cat", "out", "--header").output() == b"word\tcount\n" + joined


def test_cat_refuses_a_result_that_is_not_whole(tmp_path):
    mrctl("run", "wordcount", "-i", "in", "-o", "out", "-r", 2).output()
    (tmp_path / "out" / "part-r-00000").unlink()
    done = mrctl("cat", "out")
    assert done.returncode != 0 and "part-r-00000" in done.stderr
    mrctl("cat", "absent").assert_refused(1, "absent")


def test_help_lists_the_commands_and_only_the_products_jobs():
    text = (mrctl("--help").output() + mrctl("help").output()).decode()
    assert all(name in text for name in JOBS + COMMANDS)
    assert "puppet" not in text


@pytest.mark.parametrize("job", JOBS)
def test_help_on_a_job_gives_an_example(job):
    assert f"mrctl run {job}" in mrctl("help", job).output().decode()


@pytest.mark.parametrize("program", ["mrctl", "mr-master", "mr-worker"])
def test_each_program_tells_its_usage_and_version(program):
    assert program.encode() in run(BUILD / program, "--help").output()
    assert re.fullmatch(
        rf"{program} \d+\.\d+\S*\n", run(BUILD / program, "--version").output().decode()
    )


def test_a_terminal_gets_a_progress_bar(cluster, puppet):
    cluster.start_worker("w")
    puppet.script("map", "c", "hold")
    screen, terminal = pty.openpty()
    words = [TEST_PROGRAMS / "mrctl", "submit", *map(str, puppet.arguments("abcd"))]
    env = {**os.environ, **cluster.env, "TERM": "xterm"}
    with subprocess.Popen(words, env=env, stdout=subprocess.PIPE, stderr=terminal) as client:
        try:
            shown = b""
            while not re.search(rb"\r[^\n]*(2/4|50%)", shown):
                assert select.select([screen], [], [], PATIENCE)[0], shown
                shown += os.read(screen, 4096)
        finally:
            puppet.release("map", "c")
        assert (client.communicate(timeout=PATIENCE)[0], client.returncode) == (b"", 0)
    os.close(screen)
    os.close(terminal)


def test_a_result_that_cannot_be_printed_is_a_failure():
    with open("/dev/full", "wb") as full:
        words = [BUILD / "mrctl", "run", "wordcount", "-i", "in"]
        done = subprocess.run(
            words, stdout=full, stderr=subprocess.PIPE, timeout=PATIENCE, check=False
        )
    assert done.returncode == 1 and b"No space left" in done.stderr


def test_a_specs_paths_start_from_its_own_folder(tmp_path):
    spec = "job: wordcount\ninput: in\noutput: out\nreducers: 2\nparams: {lowercase: true}\n"
    write_files(tmp_path, {"jobs/count.yaml": spec, "jobs/in": "A a B\n"})
    mrctl("run", "jobs/count.yaml").output()
    assert read_parts(tmp_path / "jobs" / "out") == [b"a\t2\n", b"b\t1\n"]


def test_options_override_a_spec(tmp_path):
    write_files(tmp_path, {"top.yaml": "job: order-topn\ninput: absent\nparams: {n: 3}\n"})
    done = mrctl("run", "top.yaml", "-i", EXAMPLES / "orders.csv", "-p", "n=1")
    assert [line[:8] for line in done.output().splitlines()] == [
        b"order001",
        b"order002",
        b"order003",
    ]


@pytest.mark.parametrize(
    ("spec", "line", "cause"),
    [
        ("job: wordcount\nreduces: 2\n", 2, "reduces"),
        ("job: wordcount\n\nreducers: many\n", 3, "many"),
        ("job: wordcount\nreducers: 1\nreducers: 2\n", 3, "twice"),
        ("job: wordcount\nparams:\n  lower: true\n", 3, "lower"),
        ("job: order-topn\nparams:\n  n: 0\n", 3, "at least 1"),
        ("job: wordcount\nformat:\n  coding: gbk\n", 3, "coding"),
        ("# a comment\njob: wordcont\n", 2, "wordcont"),
        ("reducers: 2\n", 1, "job"),
        ("job: wordcount\ninput: *.txt\n", 2, "quotes"),
        ("job: wordcount\n\treducers: 2\n", 2, "tab"),
        ("- job: wordcount\n", 1, "key: value"),
    ],
)
def test_a_bad_spec_is_refused_with_its_line(tmp_path, spec, line, cause):
    write_files(tmp_path, {"spec.yaml": spec})
    done = mrctl("run", "spec.yaml", "-i", "in")
    done.assert_refused(2, cause)
    assert done.stderr.startswith(f"spec.yaml:{line}:")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("launch", "launch"),
        ("run", "JOB"),
        ("status", "ID"),
        ("help wordcont", "wordcont"),
        ("run wordcont -i in", "wordcont"),
        ("run absent.yaml", "absent.yaml"),
        ("run wordcount", "input"),
        ("run wordcount -i", "-i"),
        ("run wordcount -i in extra", "extra"),
        ("run wordcount -i in --fast", "--fast"),
        ("run wordcount -i in -r 0", "--reducers"),
        ("run wordcount -i in -r 10001", "limit of 10000"),
        ("run wordcount -i in --split-size big", "--split-size"),
        ("run wordcount -i in --partitioner md5", "java-string"),
        ("run wordcount -i in --workers 0", "--workers"),
        ("run wordcount -i in --memory 1M", "memory"),
        ("run wordcount -i in -p lowercase", "KEY=VALUE"),
        ("run wordcount -i in -p colour=red", "colour"),
        ("run order-topn -i in -p n=-1", "-1"),
        ("run grep -i in", "pattern"),
        ("run grep -i in -p pattern=(", "pattern"),
    ],
)
def test_wrong_usage_is_refused_with_its_cause(line, cause):
    mrctl(*line.split()).assert_refused(2, cause)


@pytest.mark.parametrize("value", ["! foo", "!!str foo", "&a foo", "!x [foo]", "&a {b: c}"])
def test_a_yaml_tag_or_anchor_is_not_dropped(tmp_path, value):
    write_files(tmp_path, {"s.yaml": f"job: grep\nparams:\n  pattern: {value}\n", "in": "foo\n"})
    mrctl("run", "s.yaml", "-i", "in", cwd=tmp_path).assert_refused(2, "s.yaml:3", "quotes")
