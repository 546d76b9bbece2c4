"""A graph of stages on real daemons, by the job in tests/jobs/weave.c."""

import pytest

from cluster import wait_for
from product import read_manifest, write_files
from puppet import Puppet


class Weave(Puppet):
    def start(self, lines, *options):
        write_files(self.folder, {"lines": "".join(f"{line}\n" for line in lines)})
        where = ["-p", f"lines={self.folder / 'lines'}", "-p", f"stage={self.stage}"]
        return self.cluster.submit("weave", *where, "-o", self.output, "--no-speculation", *options)

    def result(self):
        return self.cluster.mrctl("cat", self.output).output().decode().splitlines()


@pytest.fixture
def weave(rig, tmp_path):
    rig.start_master()
    return Weave(rig, tmp_path)


@pytest.fixture
def words(rng):
    return ["".join(rng.choices("qrstuvwxyz", k=rng.randint(4, 9))) for _ in range(400)]


def stages_of(status):
    return {stage["label"]: stage for stage in status["stages"]}


def run_files(rig):
    return [path for name in rig.workers for path in rig.scratch(name) if path.suffix == ".runs"]


def test_a_later_plan_and_the_status_see_the_real_sizes(rig, weave, words):
    rig.start_workers(2)
    status = weave.start(words, "--split-size", 500).finish()
    assert sorted(weave.result()) == sorted(words)
    assert status["notes"] == ["rows: 400 400 400 400"]
    size = sum(len(word) + 1 for word in words)
    seen = [
        (stage["stage"], stage["label"], stage["reads"], stage["rows"], stage["bytes"])
        for stage in status["stages"]
    ]
    assert seen == [
        (1, "scan", [], 400, size),
        (2, "share", [1], 400, size),
        (3, "turn", [2], 400, size),
        (4, "write", [3], 400, size),
    ]
    scan = stages_of(status)["scan"]
    assert (scan["input_bytes"], scan["tasks"]["done"]) == (size, -(-size // 500))
    assert read_manifest(weave.output)["parts"] == [
        f"side={side}/part-r-0000{task}" for task in (0, 1) for side in (0, 1)
    ]
    rig.await_swept(weave.output)


def test_blocks_far_larger_than_the_buffers_arrive_whole(rig, weave, rng):
    sizes = [rng.choice([10, 3000, 70_000, 600_000]) for _ in range(100)]
    lines = [rng.randbytes(size // 2).hex() for size in sizes]
    rig.start_workers(2, "--memory", "24M")
    weave.script("scan", "ab", "hold")  # so that each worker has runs for the other to fetch
    job = weave.start(lines, "--split-size", "9M")
    weave.await_visits("scan", 2)
    weave.release("scan", "ab")
    assert job.finish()["counters"]["REMOTE_SHUFFLE_BYTES"] > 2_000_000
    assert sorted(weave.result()) == sorted(lines)


def hold_last_stage(rig, weave, words):
    """On one worker, until the runs of all stages but the one before it have been released."""
    rig.start_worker("first")
    weave.script("write", "a", "hold")
    job = weave.start(words, "--split-size", 1000)
    weave.await_visits("write", 1)
    wait_for(lambda: len(run_files(rig)) == 2, "the earlier stages' runs to be released")
    return job


def test_a_loss_is_made_good_through_every_released_stage(rig, weave, words):
    job = hold_last_stage(rig, weave, words)
    scans = len(weave.visits("scan"))
    rig.workers["first"].kill()
    rig.start_worker("second")
    status = job.finish()
    assert sorted(weave.result()) == sorted(words)
    again = [len(weave.visits(label)) for label in ("scan", "share", "turn")]
    assert again == [2 * scans, 6, 4]
    assert {stage["rows"] for stage in status["stages"]} == {400}  # nothing is counted twice


def test_a_restarted_master_runs_no_released_stage_again(rig, weave, words):
    job = hold_last_stage(rig, weave, words)
    before = {label: weave.visits(label) for label in ("scan", "share", "turn")}
    rig.master.kill()
    rig.start_master("--worker-timeout", "60s")
    status = job.finish()
    assert sorted(weave.result()) == sorted(words)
    assert {label: weave.visits(label) for label in before} == before
    assert {stage["rows"] for stage in status["stages"]} == {400}


def test_damaged_runs_are_made_again_from_released_ones(rig, weave, words):
    job = hold_last_stage(rig, weave, words)
    for path in run_files(rig):
        with path.open("r+b") as file:
            file.seek(12)  # the first block's first byte
            file.write(b"!")
    weave.release("write", "a")
    job.finish()
    assert sorted(weave.result()) == sorted(words)
    assert len(weave.visits("share")) > 3


def test_a_refuted_plan_leaves_nothing_behind(rig, weave, words):
    rig.start_worker("w")
    lines = ["odd", "bad", *words, "misfit", "odd"]
    job = weave.start(lines, "--split-size", 1000, "--max-bad-records", 1)
    status = job.finish()
    path = weave.folder / "lines"
    assert sorted(weave.result()) == sorted(line for line in lines if line != "bad")
    assert f"the plan was wrong, so it is made again: {path}:403: it does not fit" in job.log()
    assert status["counters"]["BAD_RECORDS"] == 1
    assert status["notes"][1:] == [
        f"warning: skipped {path}:2: it is bad",
        f"warning: {path}:1: it is odd",
    ]
    rig.await_swept(weave.output)


def test_a_bad_record_has_its_line_in_the_file(rig, weave, words):
    rig.start_workers(2)
    job = weave.start([*words, "bad"], "--split-size", 300)
    job.wait().assert_refused(1, "lines:401: it is bad")


def test_a_stage_stops_once_its_first_tasks_have_enough_rows(rig, weave):
    rig.start_worker("w", "--slots", 2)
    weave.script("scan", "d", "hold")  # which would never end, and after it comes a bad record
    lines = [f"{number:04}" for number in range(100)]
    status = weave.start([*lines, "bad"], "--split-size", 50, "-p", "limit=25").finish()
    assert weave.result() == lines[:30]
    assert stages_of(status)["scan"]["tasks"]["total"] == 3
