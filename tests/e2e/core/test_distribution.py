"""The work is really spread over the cluster, and shared fairly."""

import base64
import os
from contextlib import ExitStack

import oracle
from cluster import wait_for
from product import BUILD, read_parts
from puppet import Puppet
from relay import Relay


def test_maps_and_reduces_run_at_the_same_time_on_different_workers(cluster, puppet):
    cluster.start_workers(3)
    puppet.script("map", "abc", "hold")
    puppet.script("reduce", "abc", "hold")
    job = puppet.submit("abc", "-r", 3)
    for phase in ("map", "reduce"):
        held = puppet.await_visits(phase, 3)
        assert {worker for _, worker in held} == {worker.pid for worker in cluster.workers.values()}
        puppet.release(phase, "abc")
    job.finish()
    puppet.assert_counted_once("abc")


def test_each_slot_is_a_process_of_its_own_that_outlives_its_task(cluster, puppet):
    worker = cluster.start_worker("w", "--slots", 2)
    puppet.script("map", "abcdef", "hold")
    job = puppet.submit("abcdef")
    first = set(puppet.await_visits("map", 2))
    assert len(first) == 2 and {parent for _, parent in first} == {worker.pid}
    assert cluster.worker("w")["running"] == 2
    puppet.release("map", "abcdef")
    job.finish()
    assert set(puppet.visits("map") + puppet.visits("reduce")) == first


def test_a_calm_run_executes_each_task_once(cluster, puppet):
    words = "abcdefghijklmnopqrstuvwxyz"
    cluster.start_workers(3, "--slots", 2)
    status = puppet.submit(words, "-r", 4).finish()
    assert [len(puppet.visits("map", word)) for word in words] == [1] * 26
    assert [len(puppet.visits("reduce", word)) for word in words] == [1] * 26
    assert status["maps"] == {"total": 26, "done": 26, "attempts": 26}
    assert status["reduces"] == {"total": 4, "done": 4, "attempts": 4}


def test_a_job_may_bring_its_own_partition_function_and_counters(cluster, puppet):
    cluster.start_worker("w")
    assert puppet.submit("abcd", "-r", 3).finish()["counters"]["LETTERS"] == 4
    assert read_parts(puppet.output) == [b"a\t1\nd\t1\n", b"b\t1\n", b"c\t1\n"]


def test_a_job_waits_for_a_worker_that_has_its_plugin(cluster, puppet):
    cluster.spawn(BUILD / "mr-worker", "--name", "stock", "--listen", "127.0.0.1:0")
    cluster.await_worker("stock")
    job = puppet.submit("abc")
    assert "puppet" in job.status()["waiting"]
    cluster.start_worker("custom")
    job.finish()
    assert {event.worker for event in job.events("map", "started")} == {"custom"}


def test_runs_cross_between_workers_encrypted_and_none_through_the_master(rig, rng, tmp_path):
    data = b"".join(b"SECRET" + base64.b64encode(rng.randbytes(90)) + b"\n" for _ in range(40_000))
    (tmp_path / "in").write_bytes(data)
    rig.start_master("--http", "off")  # or it would be sent a preview of the result
    with ExitStack() as stack:
        to_master = stack.enter_context(Relay(rig.address))
        to_workers = []
        for name in ("w1", "w2", "w3"):
            listen = rig.reserve_address()
            to_workers.append(stack.enter_context(Relay(listen)))
            options = ["--listen", listen, "--advertise", to_workers[-1].address]
            rig.start_worker(name, "--master", to_master.address, *options)
        where = ["-i", tmp_path / "in", "-o", tmp_path / "out", "--master", to_master.address]
        status = rig.submit("sort", *where, "-r", 3, "--split-size", "1M").finish()

    assert b"".join(read_parts(tmp_path / "out")) == oracle.sort(data)
    between_workers = b"".join(relay.traffic() for relay in to_workers)
    assert len(between_workers) >= status["counters"]["REMOTE_SHUFFLE_BYTES"] > len(data) / 3
    assert len(to_master.traffic()) < len(data) / 100
    assert b"SECRET" not in between_workers and b"sort" not in to_master.traffic()


def test_runs_on_the_reducers_own_worker_need_no_connection(cluster, puppet):
    cluster.start_worker("w", "--advertise", cluster.reserve_address())  # nothing listens there
    counters = puppet.submit("abc").finish()["counters"]
    assert counters["LOCAL_SHUFFLE_BYTES"] > 0 == counters.get("REMOTE_SHUFFLE_BYTES", 0)


def test_a_finished_job_leaves_no_runs_on_the_workers(cluster, puppet):
    cluster.start_worker("w")

    def files():
        return sum(len(names) for _, _, names in os.walk(cluster.folder / "w"))

    before = files()
    puppet.script("reduce", "a", "hold")
    job = puppet.submit("abc")
    puppet.await_visits("reduce", 1)
    assert files() > before
    puppet.release("reduce", "a")
    job.finish()
    wait_for(lambda: files() == before, "the runs to be removed")


def test_a_job_says_that_it_waits_for_a_worker_and_then_for_a_slot(cluster, puppet, tmp_path):
    puppet.script("map", "a", "hold")
    first = puppet.submit("a")
    assert first.status()["state"] == "queued"
    assert "worker" in first.status()["waiting"]
    client = cluster.spawn_mrctl("wait", first.id)
    wait_for(lambda: first.status()["waiting"] in client.log(), "the client to say why it waits")

    cluster.start_worker("w")
    puppet.await_visits("map", 1)
    second = Puppet(cluster, tmp_path).submit("b")
    assert "slot" in second.status()["waiting"]
    assert not first.status()["waiting"]

    puppet.release("map", "a")
    assert client.wait().returncode == second.wait().returncode == 0


def test_one_live_job_has_an_output_folder(cluster, puppet):
    puppet.submit("a")
    rival = cluster.mrctl("submit", *puppet.arguments("a"), "--detach")
    rival.assert_refused(2, str(puppet.output))
