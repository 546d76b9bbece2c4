"""A worker that is asked to leave does so soon, and takes little work with it."""

import signal

import pytest

from cluster import is_alive, wait_for
from product import write_files
from puppet import Puppet


@pytest.fixture
def puppet(rig, tmp_path):
    return Puppet(rig, tmp_path)


@pytest.mark.parametrize("how", ["drain", "SIGTERM"])
def test_a_worker_that_is_asked_to_leave_loses_no_work(rig, puppet, how):
    rig.start_master()
    leaver = rig.start_worker("leaver")
    puppet.script("map", "c", "hold")
    job = puppet.submit("abcde", "-r", 2)
    puppet.await_visits("map", 3)
    if how == "drain":
        rig.mrctl("drain", "leaver").output()
    else:
        leaver.send(signal.SIGTERM)
    rig.await_worker("leaver", "draining")
    rig.start_worker("stayer")
    puppet.release("map", "c")
    assert job.finish()["maps"]["attempts"] == 5
    puppet.assert_counted_once("abcde")
    assert [event.index for event in job.events("map", "started") if event.worker == "leaver"] == [
        0,
        1,
        2,
    ]
    assert leaver.wait().returncode == 0
    assert list((rig.folder / "leaver").iterdir()) == []
    wait_for(lambda: not rig.worker("leaver"), "the master to forget it")


def test_a_second_signal_stops_a_draining_worker_at_once(rig, puppet):
    rig.start_master()
    worker = rig.start_worker("w")
    puppet.script("map", "a", "hold")
    puppet.submit("a")
    ((executor, _),) = puppet.await_visits("map", 1)
    worker.send(signal.SIGTERM)
    rig.await_worker("w", "draining")
    worker.send(signal.SIGTERM)
    assert worker.wait().returncode == 0
    assert not is_alive(executor) and list((rig.folder / "w").iterdir()) == []


def test_a_drained_worker_stays_drained_when_the_master_restarts(rig, puppet):
    rig.start_master()
    worker = rig.start_worker("w")
    puppet.script("map", "a", "hold")
    puppet.submit("a")
    puppet.await_visits("map", 1)
    rig.mrctl("drain", "w").output()
    rig.restart_master()
    wait_for(lambda: worker.status() is not None or rig.worker("w").get("state") == "up", "w")
    assert worker.status() == 0


def test_drain_names_a_worker_that_is_not_there(cluster):
    cluster.mrctl("drain", "nobody").assert_refused(2, "nobody")


def test_runs_are_handed_over_so_that_a_worker_need_not_wait_for_the_job(rig, rng, tmp_path):
    """A command's runs are never made again by choice. Each file of them has several pieces."""
    lines = [rng.randbytes(500).hex().encode() + b"\n" for _ in range(5000)]
    files = {"in/1": b"".join(lines[:2500]), "in/2": b"".join(lines[2500:])}
    write_files(tmp_path, {**files, "in/3": b"last " * 600_000 + b"\n"})
    rig.start_master()
    leaver = rig.start_worker("leaver")
    hold = f"until [ -e {tmp_path}/go ]; do sleep 0.02; done"
    options = ["-p", f"mapper=case $mapreduce_map_input_file in */3) {hold};; esac; cat"]
    options += ["-p", "reducer=cat", "-r", 2, "--split-size", "3M", "--no-speculation"]
    job = rig.submit("stream", "-i", tmp_path / "in", *options)
    job.await_status(lambda status: status["maps"]["attempts"] == 3, "the last map")
    rig.start_worker("stayer")
    rig.mrctl("drain", "leaver").output()
    wait_for(lambda: job.log().count("handed over from leaver to stayer") == 2, "the copies")
    assert leaver.stop().returncode == 0
    (tmp_path / "go").touch()
    rows = job.wait().output().splitlines()
    assert sorted(row.strip() for row in rows if b"last" not in row) == sorted(
        map(bytes.strip, lines)
    )
    assert [event.index for event in job.events("map", "started")] == [0, 1, 2, 2]
    rig.await_swept(tmp_path / "out")


def test_a_worker_leaves_while_the_job_goes_on_or_at_its_timeout(rig, puppet):
    rig.start_master()
    quick = rig.start_worker("quick")
    puppet.script("map", "bc", "hold")
    job = puppet.submit("abc", "--max-attempts", 1)
    puppet.await_visits("map", 2)
    stuck = rig.start_worker("stuck", "--drain-timeout", "200ms")
    puppet.await_visits("map", 3)
    puppet.release("map", "b")
    quick.send(signal.SIGTERM)
    assert quick.wait().returncode == 0
    assert job.status()["maps"] == {"total": 3, "done": 2, "attempts": 3}
    stuck.send(signal.SIGTERM)
    assert stuck.wait().returncode == 0
    rig.start_worker("new")
    job.finish()
    puppet.assert_counted_once("abc")


def test_a_host_that_is_drained_finishes_the_maps_of_its_own_disk(rig, puppet):
    rig.start_master()
    host = rig.start_worker("host")
    puppet.script("map", "a", "hold")
    words = puppet.arguments("abc", "--hosts", "host")
    words[words.index("-i") + 1] = f"local://{puppet.folder}/in"
    job = rig.submit(*words)
    puppet.await_visits("map", 1)
    rig.start_worker("other")
    rig.mrctl("drain", "host").output()
    puppet.release("map", "a")
    assert job.finish()["maps"]["attempts"] == 3
    puppet.assert_counted_once("abc")
    assert host.wait().returncode == 0
