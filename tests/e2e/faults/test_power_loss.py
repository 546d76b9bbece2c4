"""The power fails on every host at once, at each call of a job's life, and all that was not synced
is lost. No acknowledged job and no reported result may go with it."""

import shutil
from contextlib import closing

import pytest

from cluster import Job
from power import Disk, restore
from product import BUILD, ROOT, SANITIZED, read_files, read_parts, write_files
from rig import Rig

FORMER_OUTPUT = ROOT / "tests" / "fixtures" / "v1" / "totals"
COUNTS = b"a\t1\nb\t2\nc\t1\n"
OUTCOMES_MIN = 15
NOTHING, ACKNOWLEDGED, REPORTED = range(3)
# Each outcome starts a cluster, which is slow under sanitizers.
STRIDE = 5 if SANITIZED else 1


def record(rig, root, arguments):
    """Each outcome of a power cut, with the most that the user had been told by then."""
    with rig.wired() as wire, closing(Disk(root, wire)) as disk:
        where = ["--listen", rig.address, "--http", "off", "--state-dir", root / "state"]
        master = rig.spawn(BUILD / "mr-master", *where)
        rig.env["MR_MASTER"] = rig.address
        rig.spawn_worker("w")
        outcomes, told, client = {}, NOTHING, None

        def note(moment):
            for image in disk.outcomes():
                outcomes[image] = (told, moment)

        def go_on():
            nonlocal client, told
            if client is None and "listening on" in master.log():
                client = rig.spawn_mrctl("submit", "wordcount", *arguments, "--json")
            if client and "submitted job" in client.log():
                told = REPORTED if client.status() is not None else ACKNOWLEDGED
            return client and client.status() is not None

        for call in disk.calls_until(go_on):
            note(f"before {call.name} {call.path}")
        client.wait().output()
        told = REPORTED
        note("at the end")
    return outcomes


def check(rig, root, told, is_printed):
    output = root / "out"
    if not is_printed:
        parts = read_parts(output)
        assert parts == [COUNTS] or (told < REPORTED and parts == read_parts(FORMER_OUTPUT))
    rig.start_master("--state-dir", root / "state", "--http", "off")
    jobs = rig.query("list")
    assert jobs or told == NOTHING, "an acknowledged job is lost"
    assert told < REPORTED or jobs[0]["state"] == "succeeded"
    if jobs:
        rig.spawn_worker("w")
        printed = Job(rig, "1").wait().output()
        assert ([printed] if is_printed else read_parts(output)) == [COUNTS]
    else:
        assert is_printed or read_files(output) == read_files(FORMER_OUTPUT)


@pytest.mark.parametrize("is_printed", [False, True], ids=["overwrite", "upload and print"])
def test_a_power_cut_at_any_call_loses_nothing_that_was_promised(tmp_path, is_printed):
    root = tmp_path / "disk"
    write_files(tmp_path, {"words": "a b\nb c\n"})
    shutil.copytree(FORMER_OUTPUT, root / "out")
    arguments = ["-i", tmp_path / "words", "-r", 1]
    arguments += ["--upload"] if is_printed else ["-o", root / "out", "--overwrite"]
    (tmp_path / "calm").mkdir()
    with Rig(tmp_path / "calm") as rig:
        outcomes = record(rig, root, arguments)
    assert len(outcomes) >= OUTCOMES_MIN
    for number, (image, (told, moment)) in list(enumerate(outcomes.items()))[::-STRIDE]:
        print(f"outcome {number} of {len(outcomes)}, {moment}: {[name for name, _ in image]}")
        shutil.rmtree(root)
        restore(image, root)
        (tmp_path / str(number)).mkdir()
        with Rig(tmp_path / str(number)) as rig:
            check(rig, root, told, is_printed)
