"""Folders on a disk that hosts share. The tripwire stands in for an NFS client."""

import errno
import os
from pathlib import Path

import pytest

from cluster import wait_for
from product import mrctl, read_parts, write_files
from tripwire import FOREVER, FUSE, NFS, Tripwire


@pytest.mark.parametrize("file_system", [NFS, FUSE], ids=["NFS", "FUSE"])
def test_a_starting_worker_removes_only_what_its_own_host_has_left(rig, tmp_path, file_system):
    def start(name, is_remote=False, is_server=False):
        before = set(tmp_path.iterdir())
        with rig.wired() as wire:
            if not is_server:
                wire.mount(tmp_path, file_system)
            if is_remote:
                wire.become_another_host()
            rig.start_worker(name, "--work-dir", tmp_path)
        (folder,) = set(tmp_path.iterdir()) - before
        return folder

    rig.start_master()
    live, dead = start("live"), start("dead")
    rig.workers["dead"].kill()
    of_server = start("server", is_remote=True, is_server=True)
    remote = start("remote", is_remote=True)
    assert set(tmp_path.iterdir()) == {live, dead, of_server, remote}
    heir = start("heir")
    assert set(tmp_path.iterdir()) == {live, heir, of_server, remote}


def test_a_run_spares_the_folders_of_a_run_on_another_host(rig, tmp_path):
    write_files(tmp_path, {"in": "a\n"})
    words = ["run", "wordcount", "-i", tmp_path / "in"]
    with rig.wired() as wire:
        wire.mount(Path(os.environ["TMPDIR"]), NFS)
        commit = wire.hold("rename */result-0-0")
        first = rig.spawn_mrctl(*words, "-o", tmp_path / "out")
    wait_for(commit.sprung, "the commit")
    with rig.wired() as wire:
        wire.mount(Path(os.environ["TMPDIR"]), NFS)
        wire.become_another_host()
        assert rig.mrctl(*words).output() == b"a\t1\n"
    commit.release()
    first.wait().output()
    assert read_parts(tmp_path / "out") == [b"a\t1\n"]
    assert not os.listdir(os.environ["TMPDIR"])


def test_a_scratch_file_that_nfs_keeps_while_it_is_open_fails_no_task(rig, tmp_path):
    write_files(tmp_path, {"in": "a\n"})
    rig.start_master()
    busy = rig.start_wired_worker("w").fail("remove */.nfs0001", errno.EBUSY)
    options = ["-i", tmp_path / "in", "--max-attempts", 1, "-p", "mapper=tee $TMPDIR/.nfs0001"]
    assert rig.mrctl("submit", "stream", *options).output() == b"a\n"
    assert busy.sprung()


@pytest.mark.parametrize(
    ("source", "missed"),
    [
        ("new/a", "new/a"),
        ("new/a", "new"),
        ("new/a/part-*", "new/a"),
        ("n*/a", "new/a"),
        ("{new,old}/a/part-*", "new/a"),
    ],
)
def test_a_result_is_found_by_a_host_that_has_just_missed_it(rig, tmp_path, source, missed):
    write_files(tmp_path, {"in": "b\na\n"})
    rig.start_master()
    wire = rig.start_wired_worker("w")
    rig.mrctl("submit", "sort", "-i", tmp_path / "in", "-o", tmp_path / "new/a").output()
    wire.absent.symlink_to(tmp_path / missed)
    assert rig.mrctl("submit", "sort", "-i", tmp_path / source).output() == b"a\nb\n"
    assert not wire.absent.is_symlink()


@pytest.mark.parametrize("missed", ["in", "results"])
def test_a_task_finds_what_the_plan_found_on_another_host(rig, tmp_path, missed):
    """Each mapper makes its host forget the next one's input, or the staging folder."""
    write_files(tmp_path, {"in/1": "b\n", "in/2": "a\n", "results/other": ""})
    rig.start_master()
    wire = rig.start_wired_worker("w")
    mapper = f"mapper=cat; ln -sfn {tmp_path / missed} {wire.absent}"
    options = ["-i", tmp_path / "in", "-o", tmp_path / "results/out", "--max-attempts", 1]
    rig.mrctl("submit", "stream", "-p", mapper, *options).output()
    assert read_parts(tmp_path / "results/out") == [b"a\nb\n"]
    assert not wire.absent.is_symlink()


def test_an_output_that_another_host_has_just_made_is_refused_at_once(rig, tmp_path):
    write_files(tmp_path, {"in": "a\n", "results/out/other": ""})
    rig.start_master()
    rig.start_wired_worker("w").absent.symlink_to(tmp_path / "results/out")
    job = rig.submit("sort", "-i", tmp_path / "in", "-o", tmp_path / "results/out")
    assert "exists" in job.wait().stderr
    assert not job.events("map", "started")


@pytest.mark.parametrize("refusal", [errno.EINVAL, errno.EPERM], ids=["kernel", "container"])
def test_a_job_runs_where_statx_is_refused(tmp_path, refusal):
    write_files(tmp_path, {"in/1": "b\na\n"})
    wire = Tripwire(tmp_path / "tripwire")
    refused = wire.fail("statx *", refusal)
    mrctl("run", "sort", "-i", "in", "-o", "out", cwd=tmp_path, env=wire.env).output()
    assert read_parts(tmp_path / "out") == [b"a\nb\n"]
    assert refused.sprung()


def test_a_file_system_that_cannot_sync_folders_takes_a_result(tmp_path):
    write_files(tmp_path, {"in": "a\n"})
    wire = Tripwire(tmp_path / "tripwire")
    refused = wire.fail(f"sync {tmp_path}?(/!(*part-*|*_JOB.json|*_SUCCESS))", errno.EINVAL)
    mrctl("run", "sort", "-i", "in", "-o", "n1/out", cwd=tmp_path, env=wire.env).output()
    assert read_parts(tmp_path / "n1/out") == [b"a\n"]
    assert refused.sprung()

    wire.fail(f"sync {tmp_path}/*part-*", errno.EINVAL)
    failed = mrctl("run", "sort", "-i", "in", "-o", "other", cwd=tmp_path, env=wire.env)
    failed.assert_refused(1, "cannot sync", "part-")


def test_each_new_folder_above_the_output_is_synced_into_its_parent(tmp_path):
    write_files(tmp_path, {"in": "a\n"})
    wire = Tripwire(tmp_path / "tripwire")
    seen = wire.fail(f"@(mkdir|sync) {tmp_path}?(/n1*)", errno.EIO, first=FOREVER)
    mrctl("run", "sort", "-i", "in", "-o", "n1/n2/out", cwd=tmp_path, env=wire.env).output()
    calls = [(call.name, Path(call.path)) for call in map(seen.call, range(20)) if call]
    for folder in [tmp_path / "n1", tmp_path / "n1/n2"]:
        assert ("sync", folder.parent) in calls[calls.index(("mkdir", folder)) :]
    assert calls[-1] == ("sync", tmp_path / "n1/n2")
