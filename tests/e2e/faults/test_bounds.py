"""Neither a silent or slow peer nor a long life makes a daemon grow."""

import os
import resource
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

from cluster import PATIENCE, endpoint, wait_for
from product import SANITIZED, write_files
from puppet import Puppet
from wire import HELLO, Peer, message, submission

MIB = 1 << 20
STRANGERS_MAX, LIVE_JOBS_MAX, HISTORY_JOBS, LOG_LINES = 1024, 1000, 200, 1000
JOBS_IN_A_ROW = int(os.environ.get("MINIMR_JOBS_IN_A_ROW", "300" if SANITIZED else "500"))


def descriptors(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


def memory(pid):
    """Its own pages, in bytes."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith("RssAnon:"))


def assert_grew_less(pid, before, limit):
    # ASan keeps freed memory in quarantine, and looks for leaks itself when a daemon ends.
    assert SANITIZED or memory(pid) - before < limit


@pytest.mark.parametrize("daemon", ["master", "worker"])
def test_silent_strangers_are_few_and_keep_nobody_out(cluster, puppet, daemon):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    worker = cluster.start_worker("w")
    pid = (cluster.master if daemon == "master" else worker).pid
    address = cluster.address if daemon == "master" else cluster.worker("w")["address"]
    before = descriptors(pid)
    with ExitStack() as sockets:
        strangers = [
            sockets.enter_context(socket.create_connection(endpoint(address), PATIENCE))
            for _ in range(STRANGERS_MAX + 200)
        ]
        assert strangers[199].recv(1) == b"", "the oldest give way"
        assert descriptors(pid) <= before + STRANGERS_MAX + 2
        puppet.script("map", "b", "hold")
        job = puppet.submit("ab", "-r", 2)
        puppet.await_visits("map", 2)
        cluster.start_worker("other")
        puppet.release("map", "b")
        assert job.finish()["counters"]["REMOTE_SHUFFLE_BYTES"] > 0
        assert not job.events("reduce", "failed")
    wait_for(lambda: descriptors(pid) <= before + 3, "their descriptors to be closed")


def test_a_handshake_that_never_ends_is_hung_up_on(cluster):
    with socket.create_connection(endpoint(cluster.address), PATIENCE) as stranger:
        stranger.sendall(b"\x16\x03\x01\x01\x00")  # the head of a TLS record
        assert stranger.recv(1) == b""


def test_a_client_that_asks_and_never_reads_holds_up_nobody_and_takes_little(cluster, puppet):
    cluster.start_worker("w")
    job = puppet.submit("abcdefghijklmnopqrstuvwxyz", "-r", 300)
    job.finish()
    requests = 2000
    assert requests * len(job.log()) > 50 * MIB
    before = memory(cluster.master.pid)
    with Peer(cluster.address, cluster.key_file) as peer:
        peer.send(HELLO + message("ask_log", id=int(job.id)) * requests)
        assert peer.receive()[0] == "log"
        assert job.status()["state"] == "succeeded"
        assert_grew_less(cluster.master.pid, before, 16 * MIB)
        assert all(peer.receive()[0] == "log" for _ in range(requests - 1))


def test_a_reducer_that_never_reads_holds_up_nobody_and_takes_little(rig, rng, tmp_path):
    write_files(
        tmp_path, {"in": b"".join(rng.randbytes(500).hex().encode() + b"\n" for _ in range(40_000))}
    )
    rig.start_master()
    part = rig.start_wired_worker("w").hold("create */part-r-*")
    job = rig.submit(
        "sort", "-i", tmp_path / "in", "-r", 1, "--split-size", "1G", "-o", tmp_path / "out"
    )
    wait_for(part.sprung, "the reduce")
    (run,) = (path for path in rig.scratch("w") if path.suffix == ".runs")
    uid, serial = run.stem.split("-")
    outputs = [{"map": 0, "serial": int(serial)}]
    fetch = message("fetch", job=uid, partition_count=1, outputs=outputs)
    worker, address = rig.workers["w"].pid, rig.worker("w")["address"]
    before = memory(worker)
    with Peer(address, rig.key_file) as slow, Peer(address, rig.key_file) as quick:
        slow.send(HELLO + fetch)
        assert slow.receive()[0] == "runs"
        quick.send(HELLO + fetch)
        chunks = [quick.receive()[1]]
        while not chunks[-1].get("is_last"):
            chunks.append(quick.receive()[1])
        assert sum(len(chunk.get("bytes", b"")) for chunk in chunks) > 20_000_000
        assert_grew_less(worker, before, 8 * MIB)
    part.release()
    job.finish()


def test_the_queue_of_jobs_has_a_limit_that_a_cancel_makes_room_in(cluster, tmp_path):
    with Peer(cluster.address, cluster.key_file) as peer:
        peer.send(HELLO + b"".join(submission(number, "/in") for number in range(LIVE_JOBS_MAX)))
        wait_for(lambda: len(cluster.query("list")) == LIVE_JOBS_MAX, "the queue to fill")
    arguments = Puppet(cluster, tmp_path).arguments("a")
    cluster.mrctl("submit", *arguments).assert_refused(1, "limit of 1000")
    cluster.mrctl("cancel", 1).output()
    assert cluster.submit(*arguments).id == str(LIVE_JOBS_MAX + 1)


@pytest.mark.parametrize(
    "spec",
    ["job: grep\nname: " + "x" * MIB, "job: grep\nparams: " + "[" * 10_000 + "]" * 10_000],
    ids=["large", "deep"],
)
def test_a_spec_past_a_limit_never_reaches_the_master(cluster, tmp_path, spec):
    write_files(tmp_path, {"spec.yaml": spec})
    cluster.mrctl("submit", tmp_path / "spec.yaml").assert_refused(2, "spec.yaml", "limit")
    assert cluster.query("list") == []


def test_a_jobs_log_keeps_its_last_lines(cluster, puppet):
    cluster.start_worker("w")
    job = puppet.submit("a", "-r", LOG_LINES // 2 + 10)
    job.finish()
    assert len(job.log().splitlines()) == LOG_LINES and "job succeeded" in job.log()


def test_many_small_jobs_leave_memory_descriptors_and_state_flat(rig, tmp_path):
    """MINIMR_JOBS_IN_A_ROW sets how many. The first fill the master's history."""
    write_files(tmp_path, {"in": "a b\nb c\n"})
    rig.start_master()
    rig.start_workers(2)
    daemons = [rig.master.pid, *(worker.pid for worker in rig.workers.values())]
    executors = [Path(f"/proc/{pid}/task/{pid}/children").read_text() for pid in daemons]
    pids = [*daemons, *map(int, " ".join(executors).split())]
    warm_up = HISTORY_JOBS + 50

    def run_jobs(count):
        options = ["-i", tmp_path / "in", "--split-size", 4, "-r", 2, "--no-speculation"]
        for number in range(count):
            where = ["-o", tmp_path / "out", "--overwrite"] if number % 2 else []
            printed = rig.mrctl("submit", "wordcount", *options, *where).output()
            assert where or printed == b"a\t1\nc\t1\nb\t2\n"
        rig.await_swept(tmp_path / "out")

    run_jobs(warm_up)
    before = {pid: (memory(pid), descriptors(pid)) for pid in pids}
    run_jobs(JOBS_IN_A_ROW - warm_up)
    for pid, (size, count) in before.items():
        print(f"{pid}: {size} -> {memory(pid)} bytes, {count} -> {descriptors(pid)} descriptors")
        assert_grew_less(pid, size, MIB // 2)
    wait_for(
        lambda: all(descriptors(pid) <= before[pid][1] for pid in pids), "descriptors to close"
    )

    state = rig.folder / "state"
    wait_for(lambda: not list((state / "spool").iterdir()), "printed results to go")
    wait_for(
        lambda: len(list((state / "page").glob("*.result.json"))) == HISTORY_JOBS,
        "the previews of forgotten jobs to go",
    )
    assert sum(path.stat().st_size for path in state.iterdir()) < 8 * MIB
    rig.restart_master()
    ids = [job["id"] for job in rig.query("list")]
    assert ids == list(range(JOBS_IN_A_ROW - HISTORY_JOBS + 1, JOBS_IN_A_ROW + 1))
    rig.mrctl("status", 1).assert_refused(2, "the last 200")
