"""The stream job, and scripts as they really are."""

import signal
from pathlib import Path

import pytest

from cluster import is_alive, wait_for
from product import BUILD, SANITIZED, mrctl, read_manifest, read_parts, run, write_files
from streaming import ONCE

MANY = "".join(f"row\t{number}\n" for number in range(200000))  # far more than a pipe holds
ROLES = ["mapper", "combiner", "reducer"]


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"in": "b\t2\nsolo\na\t1\n"})


def words_for(*options, **params):
    pairs = [word for pair in params.items() for word in ("-p", "=".join(pair))]
    return ["stream", "-i", "in", "--max-attempts", 1, *pairs, *options]


def stream(*options, **params):
    return mrctl("run", *words_for(*options, **params))


def pids_in(path, count):
    def read():
        found = path.read_text().split() if path.exists() else []
        return len(found) >= count and [int(pid) for pid in found]

    return wait_for(read, f"{count} processes to start")


def test_lines_pass_as_in_a_shell_pipeline():
    assert stream(mapper="cat", reducer="cat").output() == b"a\t1\nb\t2\nsolo\n"
    assert stream(mapper="cut -f1 | tr a-z A-Z").output() == b"A\nB\nSOLO\n"
    assert stream(reducer="wc -l").output() == b"3\n"
    assert stream(mapper="true", reducer="wc -l").output() == b"0\n"
    assert stream(mapper="printf 'z\\r\\na\\rb'", reducer="NONE").output() == b"z\r\na\rb\n"
    assert stream(combiner="tail -n 2", reducer="tac").output() == b"solo\nb\t2\n"


def test_there_is_one_reducer_unless_more_are_asked_for():
    stream("-o", "one", mapper="cat").output()
    stream("-o", "two", "-r", 2, mapper="cat").output()
    assert [path.name for path in Path("one").glob("part-*")] == ["part-r-00000"]
    assert read_parts(Path("two")) == [b"a\t1\nsolo\n", b"b\t2\n"]


def test_a_spec_ships_files_from_its_own_folder_and_feeds_a_table_job(tmp_path):
    spec = """
steps:
  - job: stream
    params: {files: [m.sh, "names#n"], mapper: m.sh, env: ["PRICE=1,5"]}
  - job: aggregate
    format: {columns: [name, price], header: no, decimal: comma, separator: "\\t"}
    params: {compute: [sum(price)]}
"""
    files = {"spec.yaml": spec, "m.sh": 'sed "s/$/\t$PRICE/" n', "names": "x\ny\nz\n"}
    write_files(tmp_path / "job", files)
    assert mrctl("run", "job/spec.yaml", "-i", "in").output() == b"4.5\n"


@pytest.mark.parametrize("role", ROLES)
def test_a_scripts_own_error_reaches_the_user(tmp_path, role):
    write_files(tmp_path, {"in": MANY, "m.sh": "#!/bin/sh\necho KeyError: price >&2\nexit 7\n"})
    result = stream(files="m.sh", **{role: "./m.sh"})
    result.assert_refused(1, f"the {role} `./m.sh`", "exit status 7", "KeyError: price")
    assert "pipe" not in result.stderr
    assert role == "reducer" or f"(in, bytes 0-{len(MANY)})" in result.stderr


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("command", ["head -n 1", "head -n 1; exec <&-; sleep 0.1; true"])
def test_a_script_may_stop_reading(tmp_path, role, command):
    write_files(tmp_path, {"in": MANY})
    assert stream("--split-size", "1G", **{role: command}).output() == b"row\t0\n"


def test_a_script_may_print_much_before_it_reads_or_close_its_stdout(tmp_path):
    write_files(tmp_path, {"in": MANY})
    assert stream(mapper="seq 300000; wc -l", reducer="wc -l").output() == b"300001\n"
    assert stream(mapper="echo a; exec >&- 2>&-; cat >/dev/null").output() == b"a\n"
    assert stream(mapper="yes | head -n 1").output() == b"y\n"


def test_a_flood_of_stderr_is_cut_to_its_last_lines():
    flood = "seq 1000000 >&2; head -c 20000000 /dev/zero >&2; printf '\\n\\033[2Jthe end' >&2"
    assert stream(mapper=f"{flood}; cat").output() == b"a\t1\nb\t2\nsolo\n"
    result = stream(mapper=f"{flood}; exit 3")
    result.assert_refused(1, "exit status 3", "\n1000000\n", "\\x1b[2Jthe end")
    assert len(result.stderr) < 2100 and "\033" not in result.stderr


def test_all_of_a_large_stderr_pipe_is_read_after_the_script_has_ended(tmp_path):
    """The executor, which is the keeper's parent, stands still until the script is gone."""
    script = """
        executor=$(cut -d' ' -f4 /proc/$PPID/stat)
        kill -STOP $executor
        /usr/bin/python3 -c 'import fcntl; fcntl.fcntl(2, fcntl.F_SETPIPE_SZ, 1 << 20)'
        yes reporter:counter:a,b,1 | head -n 40000 >&2
        (while kill -0 $$; do :; done; kill -CONT $executor) >&- 2>&- &
    """
    assert "\t\tb=40000\n" in stream(mapper=script).stderr


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("echo dying >&2; kill -SEGV $$", ["signal 11", "dying"]),
        ("sh -c 'kill -KILL $$'; exit $?", ["exit status 137", "signal 9"]),
        ("kill 0", ["signal 15"]),
        ("no-such-program", ["exit status 127", "no-such-program"]),
        ("./unshipped.py", ["is not on this worker", "files"]),
        ("head -c 70000000 /dev/zero", ["limit of 64 MiB"]),
    ],
)
def test_a_bad_end_is_explained(command, words):
    stream(mapper=command).assert_refused(1, command, *words)


@pytest.mark.parametrize(
    ("script", "word"),
    [
        ("#!/bin/sh\r\ncat\r\n", "Windows line ends"),
        ("#!/usr/bin/env sh\r\ncat\r\n", "Windows line ends"),
        ("cat\r\n", "Windows line ends"),
        ("\ufeff#!/usr/bin/env python3\nprint(1)\n", "BOM"),
        ("import sys\nprint(1)\n", "no #! line"),
        ("#!/opt/none/python2 -u\n", '"/opt/none/python2"'),
        ("#!/usr/bin/env python-none\n", "python-none"),
    ],
)
def test_a_script_that_cannot_run_says_why(streaming, script, word):
    streaming.run("-file m -mapper m", {"m": script}).assert_refused(1, "`m`", word, "bytes 0-")
    stream(files="m", mapper="./m").assert_refused(1, word)


def test_a_script_that_was_not_shipped_says_so(streaming, tmp_path):
    streaming.run("-mapper m.py", {"m.py": ""}).assert_refused(1, "m.py", "-file")
    streaming.run(f"-mapper {tmp_path}/m.py").assert_refused(1, "run bit")


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ("-mapper '/usr/bin/python3 src/m.py' -file src/m.py", '"src/m.py" is not on this worker'),
        ("-mapper 'cat | wc -l'", "write sh -c"),
        ("-mapper 'A=1 cat'", "write sh -c"),
        ("-mapper cat -reducer None", "NONE"),
        ("-mapper \"grep '|'\"", "stream.non.zero.exit.is.failure=false"),
        ("-mapper 'sleep 600' -D mapred.task.timeout=300", "mapreduce.task.timeout"),
    ],
)
def test_a_common_slip_is_named(streaming, options, word):
    streaming.run(f"{ONCE} {options}", {"src/m.py": ""}).assert_refused(1, word)


def test_a_bad_exit_status_can_be_allowed(streaming):
    options = "-D stream.non.zero.exit.is.failure=false -mapper 'grep none' -reducer"
    assert streaming.text(f"{options} false") == ""
    assert (
        streaming.text(
            """-D stream.non.zero.exit.is.failure=false -mapper "sh -c 'echo a; exit 9'" """
        )
        == "a\t\n"
    )
    streaming.run(f"{options} no-such-program").assert_refused(1, "could not be started")


@pytest.mark.parametrize("role", ROLES)
def test_a_script_that_hangs_is_ended_with_its_last_words(tmp_path, role):
    command = f"trap '' TERM; echo $$ >{tmp_path}/pids; echo waiting for a lock >&2; sleep 600"
    result = stream("--task-timeout", "500ms", **{role: command})
    result.assert_refused(1, f"the {role} `trap", "without progress", "\nwaiting for a lock")
    assert not is_alive(pids_in(tmp_path / "pids", 1)[0])


def test_a_script_that_reports_is_not_taken_to_hang():
    command = "for i in $(seq 15); do echo reporter:status:$i >&2; sleep 0.1; done; echo done"
    assert stream("--task-timeout", "1s", mapper=command).output() == b"done\n"


def leave_children(path, redirection):
    child = f"sh -c 'echo $$ >>{path}; exec sleep 600' {redirection} &"
    wait = f'until [ "$(wc -l <{path})" = 2 ]; do sleep 0.01; done'
    return f": >>{path}; {child} setsid {child} {wait}"


@pytest.mark.parametrize("redirection", ["", ">/dev/null"])
def test_children_that_are_left_behind_are_killed(tmp_path, redirection):
    result = stream(mapper=f"{leave_children(tmp_path / 'pids', redirection)}; echo done")
    assert result.output() == b"done\n"
    assert ("warning: commands that left a process" in result.stderr) == (redirection == "")
    assert not any(map(is_alive, pids_in(tmp_path / "pids", 2)))


def test_output_of_a_child_that_outlasts_the_script_is_kept():
    assert stream(mapper="(while kill -0 $$; do :; done 2>&-; echo late) &").output() == b"late\n"


@pytest.mark.parametrize("ending", ["cancel", "kill the worker"])
def test_no_process_outlives_its_attempt(cluster, tmp_path, ending):
    worker = cluster.start_worker("w1")
    job = cluster.submit(*words_for(mapper=f"{leave_children(tmp_path / 'pids', '')}; sleep 600"))
    pids = pids_in(tmp_path / "pids", 2)
    if ending == "cancel":
        job.cancel().output()
        assert cluster.mrctl("submit", *words_for(mapper="wc -l")).output() == b"3\n"
    else:
        worker.send(signal.SIGKILL)
    wait_for(lambda: not any(map(is_alive, pids)), "the script's children to die")


@pytest.mark.skipif(SANITIZED, reason="the sanitizer's memory is not counted")
def test_a_scripts_memory_counts_against_the_workers():
    hog = "awk 'BEGIN { for (;;) kept[n++] = sprintf(\"%999d\", n) }'"
    result = stream("--memory", "64M", "--slots", 1, mapper=f"ulimit -v 2000000; {hog}; true")
    result.assert_refused(1, "--memory of 64 MiB")


def test_a_command_gets_the_limit_of_open_files_that_the_worker_was_given():
    words = words_for(mapper="ulimit -Sn; ulimit -Hn", reducer="NONE")
    done = run(Path("prlimit"), "--nofile=300:1000", BUILD / "mrctl", "run", *words)
    assert done.output() == b"300\n1000\n"


def test_a_counter_is_heard_between_the_steps_of_a_progress_bar():
    counter = "reporter:counter:g,n,1"
    bar = "50%%\\r" * 500
    stream("-o", "out", mapper=f"printf '{bar}{counter}\\n{counter}\\r99%%\\r' >&2").output()
    assert read_manifest(Path("out"))["counters"]["g,n"] == 2
