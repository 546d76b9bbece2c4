"""Disks that fill up or fail, runs that rot or vanish, and input that changes under a job."""

import errno
import os

import pytest

from cluster import wait_for
from product import read_parts, write_files
from puppet import Puppet

WORDS = "abcd"
RUNS, PART = "*.runs", "*/part-r-*.+([0-9])"
FAULTS = [
    ("create", RUNS, errno.ENOSPC),
    ("write", RUNS, errno.ENOSPC),
    ("close", RUNS, errno.EDQUOT),
    ("create", PART, errno.ENOSPC),
    ("write", PART, errno.ENOSPC),
    ("sync", PART, errno.EIO),
    ("close", PART, errno.EDQUOT),
]
every_fault = pytest.mark.parametrize(("call", "files", "failure"), FAULTS)


@pytest.fixture
def puppet(rig, tmp_path):
    rig.start_master()
    return Puppet(rig, tmp_path)


@every_fault
def test_a_failing_disk_is_named_with_host_and_path(rig, puppet, call, files, failure):
    rig.start_wired_worker("sick").fail(f"{call} {files}", failure)
    folder = rig.folder / "sick" if files == RUNS else puppet.folder
    puppet.submit(WORDS).wait().assert_refused(
        1, "on sick", f"cannot {call} {folder}/", os.strerror(failure)
    )
    rig.await_swept(puppet.output)
    assert not puppet.output.exists()


@every_fault
def test_a_task_that_a_disk_fails_runs_elsewhere(rig, puppet, call, files, failure):
    rule = rig.start_wired_worker("sick").fail(f"{call} {files}", failure)
    rig.start_worker("sound")
    job = puppet.submit(WORDS, "-r", 4, "--max-attempts", 2)
    job.finish()
    puppet.assert_counted_once(WORDS)
    assert f"failed on sick: cannot {call} {rule.sprung().path}" in job.log()
    rig.await_swept(puppet.output)


@pytest.mark.parametrize("call", ["create", "write", "close"])
def test_a_reducers_full_disk_is_not_blamed_on_the_maps(rig, puppet, call):
    rig.start_worker("sound")
    puppet.script("map", "d", "hold")
    arguments = puppet.arguments(WORDS, "-r", 4, "--split-size", 15_000_000)
    # More for each reducer than the sick worker can keep in memory.
    write_files(puppet.folder / "in", {word: (word * 499_999 + "\n") * 30 for word in WORDS})
    job = rig.submit(*arguments)
    wait_for(lambda: puppet.visits("map", "d"), "the last map")
    wire = rig.start_wired_worker("sick", "--memory", "32M")
    rule = wire.fail(f"{call} */fetched*", errno.ENOSPC)
    puppet.release("map", "d")
    assert job.finish()["maps"]["attempts"] == 4
    assert read_parts(puppet.output) == [b"%c\t30\n" % word for word in WORDS.encode()]
    assert f"cannot {call} {rule.sprung().path}: No space left" in job.log()


def test_a_disk_that_fills_up_during_a_spilling_sort_costs_one_attempt(rig, rng, tmp_path):
    lines = [b"%032x\n" % rng.getrandbits(128) for _ in range(600_000)]
    write_files(tmp_path, {"in": b"".join(lines)})
    rig.start_master()
    wire = rig.start_wired_worker("w", "--memory", "32M")
    rule = wire.fail(f"write {rig.folder}/w/*", errno.ENOSPC, first=5, times=1)
    job = rig.submit("sort", "-i", tmp_path / "in", "-o", tmp_path / "out", "--split-size", "1G")
    status = job.finish()
    assert rule.sprung() and status["maps"]["attempts"] == 2 and status["counters"]["SPILLS"] > 1
    assert b"".join(read_parts(tmp_path / "out")) == b"".join(sorted(lines))
    rig.await_swept(tmp_path / "out")


def test_a_full_spool_fails_the_job_and_not_the_master(rig, tmp_path):
    write_files(tmp_path, {"in": "a\n"})
    with rig.wired() as wire:
        rig.start_master()
    rig.start_worker("w")
    wire.fail("write */spool/*", errno.ENOSPC, times=1)
    submit = ["submit", "wordcount", "-i", tmp_path / "in", "--max-attempts", 1]
    rig.mrctl(*submit).assert_refused(1, "No space left", str(rig.folder / "state" / "spool"))
    assert rig.mrctl(*submit).output() == b"a\t1\n"


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 0x10
    path.write_bytes(data)


DAMAGE = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-1]),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "first byte": lambda path: flip(path, 0),
    "a record": lambda path: flip(path, path.read_bytes().index(b"a\0")),
    "last byte": lambda path: flip(path, -1),
}


@pytest.mark.parametrize("reader", ["holder", "other"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_run_is_made_again_and_costs_the_reduce_no_attempt(rig, puppet, damage, reader):
    rig.start_worker("holder")
    puppet.script("map", "bc", "hold")
    job = puppet.submit("abc", "-r", 1, "--max-attempts", 1)
    puppet.await_visits("map", 2)
    (run,) = (path for path in rig.scratch("holder") if b"a\0" in path.read_bytes())
    DAMAGE[damage](run)
    if reader == "other":
        rig.start_worker("other")
        puppet.await_visits("map", 3)
        blocker = Puppet(rig, puppet.folder / "blocker")  # it takes the holder's slot
        blocker.script("map", "a", "hold")
        blocker.submit("a")
        puppet.release("map", "b")
        blocker.await_visits("map", 1)
    puppet.release("map", "bc")
    job.finish()
    puppet.assert_counted_once("abc")
    assert [event.worker for event in job.events("reduce", "failed")] == [reader]
    assert [len(puppet.visits("map", word)) for word in "ab"] == [2, 1]


def test_a_worker_whose_folder_was_removed_recovers(rig, puppet):
    """Cleaners of /var/tmp do this to a worker that has been idle for weeks."""
    rig.start_worker("w")
    (folder,) = (rig.folder / "w").iterdir()
    folder.rmdir()
    puppet.submit("ab").finish()
    puppet.assert_counted_once("ab")


def replace(path):
    (path.parent.parent / "other").write_text("z\n")
    (path.parent.parent / "other").rename(path)


CHANGES = {
    "rewritten": lambda path: path.write_text("z\n"),
    "grown": lambda path: path.write_text("b\nz\n"),
    "emptied": lambda path: path.write_text(""),
    "replaced": replace,
    "removed": lambda path: path.unlink(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_input_that_changes_before_a_lost_map_runs_again_fails_the_job(rig, puppet, change):
    doomed = rig.start_worker("doomed")
    puppet.script("map", "c", "hold")
    job = puppet.submit("abc")
    puppet.await_visits("map", 3)
    CHANGES[change](puppet.folder / "in" / "b")
    doomed.kill()
    rig.start_worker("heir")
    job.wait().assert_refused(1, "in/b")
    rig.await_swept(puppet.output)
    assert not puppet.output.exists()


def test_a_part_that_is_cut_short_before_the_commit_is_not_published(rig, puppet):
    claim = rig.start_wired_worker("w").hold("rename */result-0-0")
    job = puppet.submit("ab", "-r", 1)
    wait_for(claim.sprung, "the commit to begin")
    (part,) = puppet.folder.glob(".minimr-*/part-*")
    part.write_bytes(part.read_bytes()[:-1])
    claim.release()
    job.wait().assert_refused(1, "part-r-00000")
    rig.await_swept(puppet.output)
    assert not puppet.output.exists()


def test_a_job_that_ends_with_no_worker_up_is_swept_by_the_next_to_join(rig, puppet):
    doomed = rig.start_worker("w")
    puppet.script("reduce", "a", "hold")
    job = puppet.submit("a")
    puppet.await_visits("reduce", 1)
    doomed.kill()
    job.cancel().output()
    assert list(puppet.folder.glob(".minimr-*"))
    rig.restart_master()
    rig.start_worker("w")
    rig.await_swept(puppet.output)


def test_a_sweep_that_fails_is_a_warning_and_not_a_failure(rig, puppet):
    rig.start_wired_worker("w").fail("remove */.minimr-*", errno.EACCES)
    ended = puppet.submit("a").wait()
    assert ended.returncode == 0 and "warning: temporary files are left" in ended.stderr
    puppet.assert_counted_once("a")


def test_fetched_runs_that_outgrow_memory_give_the_same_bytes(rig, rng, tmp_path):
    lines = [b"%064x" % rng.getrandbits(256) * 16 + b"\n" for _ in range(48_000)]
    write_files(tmp_path, {"in": b"".join(lines)})
    rig.start_master()
    for name in "abc":
        rig.start_worker(name, "--memory", "32M")
    job = rig.submit(
        "sort", "-i", tmp_path / "in", "-o", tmp_path / "out", "-r", 1, "--no-speculation"
    )
    assert job.finish()["counters"]["REMOTE_SHUFFLE_BYTES"] > 13 << 20  # the workspace is less
    assert read_parts(tmp_path / "out") == [b"".join(sorted(lines))]
