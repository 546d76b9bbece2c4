"""Workers that freeze, return, leave, lag or keep failing, and a master that stalls."""

import errno
import os
import signal

import pytest

from cluster import is_alive, wait_for
from product import SANITIZED
from puppet import Puppet


@pytest.fixture
def puppet(rig, tmp_path):
    return Puppet(rig, tmp_path)


def submit_with_backups(puppet, words, *options):
    arguments = puppet.arguments(words, *options)
    arguments.remove("--no-speculation")
    return puppet.cluster.submit(*arguments)


def test_a_closed_connection_drops_all_of_a_workers_runs_with_no_timeout(rig, puppet):
    rig.start_master("--worker-timeout", "1d")
    doomed = rig.start_worker("doomed")
    puppet.script("map", "f", "hold")
    job = puppet.submit("abcdef")
    job.await_status(lambda status: status["maps"]["done"] == 5, "five maps")
    doomed.kill()
    rig.await_worker("doomed", "lost")
    status = job.status()
    assert status["maps"]["done"] == 0 and "a worker to join" in status["waiting"]


def test_a_worker_that_thaws_offers_its_runs_and_no_finished_map_runs_again(rig, puppet):
    rig.start_master("--worker-timeout", "1s")
    worker = rig.start_worker("w")
    puppet.script("map", "c", "hold")
    job = puppet.submit("abc", "--max-attempts", 1)
    puppet.await_visits("map", 3)
    worker.send(signal.SIGSTOP)
    rig.await_worker("w", "lost")
    worker.send(signal.SIGCONT)
    job.finish()
    puppet.assert_counted_once("abc")
    assert [len(puppet.visits("map", word)) for word in "abc"] == [1, 1, 2]


def test_a_worker_that_thaws_after_the_jobs_end_removes_its_runs(rig, puppet):
    rig.start_master("--worker-timeout", "1s")
    frozen = rig.start_worker("frozen")
    puppet.script("map", "c", "hold")
    job = puppet.submit("abc")
    puppet.await_visits("map", 3)
    frozen.send(signal.SIGSTOP)
    rig.start_worker("heir")
    job.finish()
    assert rig.scratch("frozen")
    frozen.send(signal.SIGCONT)
    rig.await_swept(puppet.output)
    puppet.assert_counted_once("abc")


def test_a_new_worker_at_an_old_address_is_not_taken_for_the_old_one(rig, puppet):
    rig.start_master()
    listen = ["--listen", rig.reserve_address()]
    first = rig.start_worker("w", *listen)
    puppet.script("map", "c", "hold")
    job = puppet.submit("abc", "--max-attempts", 1)
    puppet.await_visits("map", 3)
    first.kill()
    abandoned = rig.scratch("w")
    assert abandoned
    rig.start_worker("w", *listen)
    job.finish()
    puppet.assert_counted_once("abc")
    assert not job.events("reduce", "failed"), "no reduce may have asked it for the old runs"
    assert not abandoned[0].parent.exists(), "a worker sweeps what a killed one left"


def test_a_starting_worker_spares_a_living_ones_files(rig, puppet):
    rig.start_master()
    rig.start_worker("w")
    puppet.script("map", "b", "hold")
    job = puppet.submit("ab")
    puppet.await_visits("map", 2)
    rig.start_worker("lodger", "--work-dir", rig.folder / "w")
    puppet.release("map", "b")
    assert job.finish()["maps"]["attempts"] == 2


def test_a_namesake_waits_until_the_name_is_free(rig):
    rig.start_master()
    first = rig.start_worker("w")
    address = rig.worker("w")["address"]
    second = rig.spawn_worker("w")
    wait_for(lambda: "connected already" in second.log(), "the refusal")
    assert rig.worker("w")["address"] == address
    first.kill()
    wait_for(lambda: "joined the master" in second.log(), "the second to join")


def test_a_stalled_master_expires_only_the_worker_that_was_silent(rig, puppet):
    rig.start_master("--worker-timeout", "1s")
    rig.start_worker("healthy")
    puppet.script("map", "b", "hold")
    job = puppet.submit("ab")
    puppet.await_visits("map", 2)
    with rig.wired() as wire:
        rig.start_worker("clock")
    rig.master.send(signal.SIGSTOP)
    # Five heartbeats make a timeout.
    beat = wire.hold("write socket:*", 12)
    wait_for(beat.sprung, "two timeouts to pass")
    rig.master.send(signal.SIGCONT)
    rig.await_worker("clock", "lost")
    rig.workers["clock"].kill()
    puppet.release("map", "b")
    assert job.finish()["maps"]["attempts"] == 2
    assert "healthy has gone" not in rig.master.log()


@pytest.mark.parametrize("phase", ["map", "reduce"])
def test_a_backup_overtakes_a_straggler_and_only_the_winner_counts(rig, puppet, phase):
    rig.start_master()
    rig.start_workers(2)
    puppet.script(phase, "b", "hold")
    job = submit_with_backups(puppet, "abc", "-r", 3)
    counters = job.finish()["counters"]
    puppet.assert_counted_once("abc")
    (straggler, slow_worker), (_, other_worker) = puppet.visits(phase, "b")
    assert slow_worker != other_worker and not is_alive(straggler)
    assert "as a backup" in job.log()
    assert counters["MAP_INPUT_RECORDS"] == counters["LETTERS"] == counters["OUTPUT_RECORDS"] == 3
    rig.await_swept(puppet.output)


def test_the_first_attempt_may_still_beat_its_backup(rig, puppet):
    rig.start_master()
    rig.start_workers(2)
    puppet.script("reduce", "b", "hold", "hold")
    job = submit_with_backups(puppet, "ab", "-r", 2)
    wait_for(lambda: len(puppet.visits("reduce", "b")) == 2, "the backup")
    (_, first_worker), (backup, _) = puppet.visits("reduce", "b")
    os.kill(backup, signal.SIGSTOP)
    puppet.release("reduce", "b")
    job.finish()
    puppet.assert_counted_once("ab")
    winners = {event.index: event.worker for event in job.events("reduce", "succeeded")}
    assert winners[1] == rig.name_of(first_worker) and not is_alive(backup)


def test_a_worker_that_a_backup_has_beaten_gets_its_next_backup_at_once(rig, puppet):
    """No reduce ends by itself, so there is no usual time that one could have overrun."""
    rig.start_master()
    rig.start_workers(2, "--slots", 2)
    puppet.script("map", "b", "hold")
    puppet.script("reduce", "ab", "hold", "hold")
    job = submit_with_backups(puppet, "ab", "-r", 2)
    puppet.await_visits("reduce", 3)
    (_, slow_worker), (_, other_worker) = puppet.visits("map", "b")
    workers = sorted([worker for _, worker in puppet.visits("reduce", word)] for word in "ab")
    assert sorted(map(set, workers), key=len) == [{other_worker}, {slow_worker, other_worker}]
    puppet.release("reduce", "ab")
    assert job.finish()["reduces"]["attempts"] == 3
    puppet.assert_counted_once("ab")


def test_no_speculation_starts_no_backup(rig, puppet, tmp_path):
    """A later job, with backups, shows that one would have been due."""
    rig.start_master()
    rig.start_workers(2, "--slots", 2)
    puppet.script("map", "b", "hold")
    job = puppet.submit("ab")
    puppet.await_visits("map", 2)
    later = Puppet(rig, tmp_path / "later")
    later.script("map", "b", "hold")
    later.script("reduce", "b", "hold")
    submit_with_backups(later, "ab", "-r", 2).finish()
    puppet.release("map", "b")
    assert job.finish()["maps"]["attempts"] == 2


def test_a_worker_that_keeps_failing_is_set_aside_for_that_job_only(rig, puppet, tmp_path):
    rig.start_master()
    rig.start_wired_worker("sick", "--slots", 3).fail("create *.runs", errno.EROFS, times=3)
    rig.start_worker("sound")
    puppet.script("reduce", "a", "hold")
    puppet.script("map", "abcd", "hold")  # or the sound worker might get through them all
    job = puppet.submit("abcd", "-r", 4)
    wait_for(lambda: len(job.events("map", "failed")) == 3, "three maps to fail")
    puppet.release("map", "abcd")
    status = job.await_status(lambda status: "set aside" in str(status), "status to say so")
    assert "worker sick is set aside" in str(status)
    assert b"sick is set aside" in rig.mrctl("status", job.id).output()

    puppet.await_visits("reduce", 1)
    other = Puppet(rig, tmp_path / "other").submit("a")
    other.finish()
    assert other.events("map", "succeeded")[0].worker == "sick"
    puppet.release("reduce", "a")
    job.finish()
    puppet.assert_counted_once("abcd")
    assert {event.worker for event in job.events("reduce", "started")} == {"sound"}


def test_a_task_that_fails_everywhere_sets_no_worker_aside(rig, puppet):
    rig.start_master()
    rig.start_workers(2)
    puppet.script("map", "a", *["fail"] * 8)
    job = puppet.submit("a", "--max-attempts", 8)
    job.wait().assert_refused(1, "failed 8 times")
    assert "set aside" not in str(job.status())


def test_a_worker_that_others_cannot_reach_does_not_stop_the_job(rig, puppet):
    rig.start_master()
    rig.start_worker("hidden", "--advertise", rig.reserve_address())
    puppet.script("map", "c", "hold")
    job = puppet.submit("abc", "-r", 3, "--max-attempts", 1)
    puppet.await_visits("map", 3)
    rig.start_worker("open")
    puppet.release("map", "c")
    job.finish()
    puppet.assert_counted_once("abc")
    assert "cannot fetch runs from hidden" in job.log()


@pytest.mark.parametrize("phase", ["map", "reduce"])
def test_a_task_that_always_hangs_fails_the_job_and_names_the_option(rig, puppet, phase):
    rig.start_master()
    rig.start_worker("w")
    puppet.script(phase, "a", "hold")
    job = puppet.submit("a", "--task-timeout", "2s", "--max-attempts", 1)
    job.wait().assert_refused(1, "on w", "--task-timeout", "the puppet's last words")
    rig.await_swept(puppet.output)
    assert not puppet.output.exists()


def test_a_jobs_timeout_ends_its_attempts_and_outlasts_a_restart(rig, puppet):
    rig.start_master()
    rig.start_worker("w")
    puppet.script("map", "a", "hold", "hold")
    job = puppet.submit("a", "--timeout", "2s")
    rig.restart_master()
    job.wait().assert_refused(1, "--timeout")
    rig.await_swept(puppet.output)
    wait_for(lambda: not any(is_alive(pid) for pid, _ in puppet.visits("map")), "attempts to end")
    assert not puppet.output.exists()


@pytest.mark.skipif(SANITIZED, reason="a worker built with ASan does not watch memory")
def test_overrunning_the_memory_costs_one_attempt_and_spares_the_neighbour(rig, puppet):
    rig.start_master()
    rig.start_worker("w", "--memory", "96M", "--slots", 2)
    puppet.script("map", "a", "hold")
    puppet.script("map", "b", "hog")
    job = puppet.submit("ab")
    job.await_status(lambda status: status["maps"]["done"] == 1, "the second attempt at b")
    puppet.release("map", "a")
    assert job.finish()["maps"]["attempts"] == 3
    puppet.assert_counted_once("ab")
    assert "--memory of 96 MiB" in job.log()
