"""A master that is killed and started again carries on from its journal."""

import errno
import itertools
import signal

import pytest

from cluster import Job, wait_for
from product import BUILD, read_files, read_parts, write_files
from puppet import Puppet
from rig import Rig

PIPELINE = """
steps:
  - {job: wordcount, reducers: 2}
  - {job: topn, params: {by: count, n: 2}, reducers: 1}
"""
JOURNAL_SYNCS_MIN = 8  # a plan, the work and a commit for each step; then the sweep and the end


def test_an_acknowledged_job_is_kept_and_no_id_is_used_again(rig, tmp_path):
    rig.start_master()
    puppets = [Puppet(rig, tmp_path / str(number)) for number in range(4)]
    jobs = []
    for puppet in puppets:
        jobs.append(puppet.submit("ab"))
        rig.restart_master()
    assert [job.id for job in jobs] == ["1", "2", "3", "4"]
    rig.start_worker("w")
    for puppet, job in zip(puppets, jobs, strict=True):
        job.finish()
        puppet.assert_counted_once("ab")


def test_a_job_is_acknowledged_only_when_the_journal_has_it(rig, tmp_path):
    with rig.wired() as wire:
        rig.start_master()
    sync = wire.hold("sync */journal.sqlite*")
    client = rig.spawn_mrctl("submit", *Puppet(rig, tmp_path).arguments("a"), "--detach")
    wait_for(sync.sprung, "the journal to be written")
    assert rig.query("list") == [], "the master answers meanwhile, and shows no job"
    assert client.status() is None
    sync.release()
    assert client.wait().output() == b"1\n"


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM], ids=["kill", "term"])
def test_only_the_maps_in_flight_run_again(rig, tmp_path, signal_number):
    rig.start_master()
    rig.start_workers(2)
    puppet = Puppet(rig, tmp_path)
    puppet.script("map", "gh", "hold")
    client = rig.spawn_mrctl("submit", *puppet.arguments("abcdefghij", "--max-attempts", 1))
    puppet.await_visits("map", 8)
    rig.master.send(signal_number)
    rig.master.wait()
    rig.start_master()
    client.wait().output()
    puppet.assert_counted_once("abcdefghij")
    assert [word for word in "abcdefghij" if len(puppet.visits("map", word)) > 1] == ["g", "h"]
    assert Job(rig, "1").status()["counters"]["MAP_INPUT_RECORDS"] == 10
    rig.await_swept(puppet.output)


def test_no_map_and_no_finished_reduce_runs_again(rig, tmp_path):
    rig.start_master()
    rig.start_workers(2)
    puppet = Puppet(rig, tmp_path)
    puppet.script("reduce", "d", "hold", "hold")
    job = puppet.submit("abcd", "-r", 4)
    job.await_status(lambda status: status["reduces"]["done"] == 3, "three reduces")
    for restarts in (1, 2):
        puppet.await_visits("reduce", 3 + restarts)
        rig.restart_master()
    assert job.finish()["counters"]["OUTPUT_RECORDS"] == 4
    puppet.assert_counted_once("abcd")
    assert (len(puppet.visits("map")), len(puppet.visits("reduce"))) == (4, 6)


def test_the_maps_of_a_worker_that_does_not_return_run_elsewhere(rig, tmp_path):
    rig.start_master("--worker-timeout", "2s")
    doomed = rig.start_worker("doomed")
    puppet = Puppet(rig, tmp_path)
    puppet.script("map", "c", "hold")
    job = puppet.submit("abc")
    puppet.await_visits("map", 3)
    rig.start_worker("heir")
    rig.master.kill()
    doomed.kill()
    rig.start_master()
    job.finish()
    puppet.assert_counted_once("abc")


def kill_master_at(rig, inputs, call, number):
    """False if the job ends in fewer calls."""
    with rig.wired() as wire:
        rig.start_master()
    rule = wire.hold(f"{call} */journal.sqlite*", number)
    client = rig.spawn_mrctl("submit", inputs / "pipeline.yaml", "-i", inputs / "in")
    wait_for(lambda: rule.sprung() or "submitted" in client.log(), "the job to arrive")
    rig.spawn_worker("w")
    wait_for(lambda: rule.sprung() or client.status() is not None, f"{call} {number}")
    if not rule.sprung():
        rule.release()
        return False
    rig.restart_master()
    assert client.wait().output() == b"c\t3\nb\t2\n", f"{call} {number}"
    assert [job["id"] for job in rig.query("list")] == [1]
    return True


@pytest.mark.parametrize(("call", "stride"), [("write", 3), ("sync", 1)])
def test_a_waiting_client_gets_its_result_wherever_the_master_dies(tmp_path, call, stride):
    """Before a sync, a record is whole but not acted on. Before a write, it is absent or torn."""
    write_files(tmp_path, {"in": "a b c\nb c\nc\n", "pipeline.yaml": PIPELINE})
    for number in itertools.count(step=stride):
        (tmp_path / str(number)).mkdir()
        with Rig(tmp_path / str(number)) as rig:
            if not kill_master_at(rig, tmp_path, call, number):
                break
    assert number >= JOURNAL_SYNCS_MIN


def test_a_result_that_is_half_printed_is_finished_after_a_restart(rig, tmp_path):
    write_files(tmp_path, {"in": "a b\nb c\n"})
    rig.start_master()
    rig.start_worker("w")
    with rig.wired() as wire:
        printing = wire.hold("write *mrctl.out")
        client = rig.spawn_mrctl("submit", "wordcount", "-i", tmp_path / "in", "-r", 2)
    wait_for(printing.sprung, "the first part")
    rig.restart_master()
    printing.release()
    assert client.wait().output() == b"a\t1\nc\t1\nb\t2\n"


def test_a_pipeline_does_not_repeat_a_finished_step(rig, tmp_path):
    write_files(tmp_path, {"in": "a b c\nb c\nc\n", "pipeline.yaml": PIPELINE})
    rig.start_master()
    second_plan = rig.start_wired_worker("w").hold("mkdir */result-1-0")
    spec, output = tmp_path / "pipeline.yaml", tmp_path / "out"
    client = rig.spawn_mrctl("submit", spec, "-i", tmp_path / "in", "-o", output)
    wait_for(second_plan.sprung, "the second step")
    (tmp_path / "in").unlink()
    rig.restart_master()
    client.wait().output()
    assert read_parts(output) == [b"c\t3\nb\t2\n"]
    rig.await_swept(output)


def test_ended_jobs_keep_their_state_cause_log_and_printed_result(rig, tmp_path):
    write_files(tmp_path, {"in": "a\n"})
    rig.start_master()
    cancelled = rig.submit("wordcount", "-i", tmp_path / "in")
    cancelled.cancel().output()
    rig.start_worker("w")
    succeeded = rig.submit("wordcount", "-i", tmp_path / "in")
    failed = rig.submit("wordcount", "-i", tmp_path / "missing")
    jobs = [cancelled, succeeded, failed]
    before = [(rig.mrctl("wait", job.id, "--json"), job.log()) for job in jobs]  # takes no result
    assert [job.status()["state"] for job in jobs] == ["cancelled", "succeeded", "failed"]
    rig.restart_master()
    assert [(rig.mrctl("wait", job.id, "--json"), job.log()) for job in jobs] == before
    assert succeeded.wait().output() == b"a\t1\n"


def test_a_second_master_is_refused_and_disturbs_nothing(rig, tmp_path):
    rig.start_master()
    job = Puppet(rig, tmp_path).submit("a")
    state = rig.folder / "state"
    before = read_files(state)
    second = rig.spawn(BUILD / "mr-master", "--listen", "127.0.0.1:0", "--state-dir", state)
    second.wait().assert_refused(1, "another master", str(state))
    assert read_files(state) == before
    rig.start_worker("w")
    assert job.finish()["state"] == "succeeded"


@pytest.mark.parametrize(("call", "failure"), [("write", errno.ENOSPC), ("sync", errno.EIO)])
def test_a_master_that_cannot_write_its_journal_stops_and_says_why(rig, tmp_path, call, failure):
    with rig.wired() as wire:
        rig.start_master()
    wire.fail(f"{call} */journal.sqlite*", failure)
    puppet = Puppet(rig, tmp_path)
    client = rig.spawn_mrctl("submit", *puppet.arguments("a"))
    ended = rig.master.wait()
    assert ended.returncode == 1 and "journal.sqlite: " in ended.stderr
    assert "submitted" not in client.log()
    rig.start_master()
    rig.start_worker("w")
    client.wait().output()
    puppet.assert_counted_once("a")
    assert len(rig.query("list")) == 1
