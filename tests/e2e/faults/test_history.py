"""How long the master keeps a job that has ended, and its result."""

import os
import subprocess

from cluster import TEST_PROGRAMS, Job, wait_for
from product import write_files
from wire import HELLO, Peer, message, submission

HISTORY_JOBS = 200


def spooled(rig):
    return [path for path in (rig.folder / "state" / "spool").iterdir() if len(path.name) == 32]


def end_many_jobs(rig, count, take):
    """No worker has their job, so each is queued until it is cancelled. Returns their ids."""
    ids = []
    with Peer(rig.address, rig.key_file) as peer:
        peer.send(HELLO)
        for number in range(count):
            peer.send(submission(number + 1000 * take, "/in", job="absent"))
            ids.append(peer.receive()[1]["id"])
            for request in ["cancel", "watch"] if take else ["cancel"]:
                peer.send(message(request, id=ids[-1]))
                while peer.receive()[1].get("state") != "cancelled":
                    pass
    return ids


def test_what_nobody_has_taken_and_what_is_being_read_outlast_the_history(rig, tmp_path):
    lines = b"".join(b"line %d of a result that fills many pipes\n" % n for n in range(100_000))
    write_files(tmp_path, {"big": lines, "small": "a b a\n"})
    rig.start_master()
    rig.start_worker("w")
    untaken = rig.submit("wordcount", "-i", tmp_path / "small", "-r", 1)
    words = [TEST_PROGRAMS / "mrctl", "submit", "grep", "-i", tmp_path / "big", "-p", "pattern=l"]
    env = {**os.environ, **rig.env}
    with subprocess.Popen(words, env=env, stdout=subprocess.PIPE, bufsize=0) as slow:
        start = slow.stdout.read(1)
        cancelled = end_many_jobs(rig, 5, take=False)
        taken = end_many_jobs(rig, HISTORY_JOBS + 5, take=True)
        wait_for(lambda: rig.mrctl("status", taken[0]).returncode == 2, "the oldest to go")
        assert start + slow.stdout.read() == lines
    assert slow.returncode == 0
    wait_for(lambda: len(spooled(rig)) == 1, "the result that was taken to go")

    rig.restart_master()
    assert Job(rig, cancelled[0]).wait().returncode == 1
    assert untaken.wait().output() == b"a\t2\nb\t1\n"
    wait_for(lambda: not spooled(rig), "the other to go")
    untaken.wait().assert_refused(1, "is not kept")

    table = rig.mrctl("list")
    assert len(table.output().splitlines()) == 1 + 20 and "--all shows them" in table.stderr
    assert len(rig.mrctl("list", "--all").output().splitlines()) > HISTORY_JOBS


def test_the_oldest_results_give_way_at_the_size_of_the_spool(rig, tmp_path):
    write_files(tmp_path, {"in": "x" * 999 + "\n"})
    rig.start_master("--spool-size", 2500)
    rig.start_worker("w")
    jobs = []
    for _ in range(3):
        jobs.append(rig.submit("grep", "-i", tmp_path / "in", "-p", "pattern=x"))
        jobs[-1].await_status(lambda status: status["state"] == "succeeded", "its end")
    wait_for(lambda: len(spooled(rig)) == 2, "the oldest to go")
    jobs[0].wait().assert_refused(1, "its result is gone", "--spool-size")
    assert jobs[0].status()["state"] == "succeeded"
    assert [len(job.wait().output()) for job in jobs[1:]] == [1000, 1000]


def test_remove_forgets_a_job_that_has_ended_and_frees_its_spool(rig, tmp_path):
    write_files(tmp_path, {"in": "a\n"})
    rig.start_master()
    job = rig.submit("wordcount", "-i", tmp_path / "in")
    rig.mrctl("remove", job.id).assert_refused(1, "has not ended", "cancel")
    rig.start_worker("w")
    job.await_status(lambda status: status["state"] == "succeeded", "its end")
    assert spooled(rig)
    rig.mrctl("remove", job.id).output()
    assert rig.query("list") == []
    wait_for(lambda: not spooled(rig), "its result to go")
    rig.restart_master()
    for command in ("status", "wait", "remove"):
        rig.mrctl(command, job.id).assert_refused(2, "there is no job 1")
    assert rig.submit("wordcount", "-i", tmp_path / "in").id == "2"
