"""The state folder as others find it: read by a backup, or on a shared disk."""

import sqlite3
from contextlib import closing

import pytest

from cluster import wait_for
from product import BUILD, write_files
from tripwire import FUSE, NFS


def test_a_master_waits_for_a_program_that_has_locked_its_journal(rig, tmp_path):
    write_files(tmp_path, {"in": "a\n"})
    master = rig.start_master()
    rig.start_worker("w")
    with closing(sqlite3.connect(rig.folder / "state/journal.sqlite", timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        client = rig.spawn_mrctl("submit", "wordcount", "-i", tmp_path / "in")
        wait_for(lambda: "another program has locked it" in master.log(), "the master to wait")
        assert rig.query("list") == [] and "submitted" not in client.log()
        other.rollback()
        assert client.wait().output() == b"a\t1\n"

        master.stop().output()
        other.execute("BEGIN IMMEDIATE")
        where = ["--listen", rig.address, "--http", "off", "--state-dir", rig.folder / "state"]
        master = rig.spawn(BUILD / "mr-master", *where)
        wait_for(lambda: "another program has locked it" in master.log(), "the next one to wait")
        other.rollback()
    master.first_line()
    assert [job["state"] for job in rig.query("list")] == ["succeeded"]


def test_with_a_home_on_nfs_the_master_names_the_ways_on_and_they_work(rig, home, tmp_path):
    write_files(tmp_path, {"in": "a\n"})
    bare = [BUILD / "mr-master", "--listen", "127.0.0.1:0", "--http", "off"]
    default = home / "state/minimr"
    with rig.wired() as wire:
        wire.mount(home, NFS)
        refused = rig.spawn(*bare).wait()
        refused.assert_refused(2, str(default), "network file", "--state-dir", "--no-journal")
        assert not list(default.iterdir())
        (default / "journal.sqlite").touch()
        rig.spawn(*bare).wait().assert_refused(2, "move it to a local disk")
        rig.spawn(*bare, "--no-journal").first_line()
        rig.spawn(*bare, "--state-dir", tmp_path / "local").first_line()
        assert rig.mrctl("run", "wordcount", "-i", tmp_path / "in").output() == b"a\t1\n"


@pytest.mark.parametrize(
    ("file_system", "options"), [(NFS, ["--no-journal"]), (FUSE, [])], ids=["NFS", "FUSE"]
)
def test_a_second_master_on_another_host_is_refused(rig, file_system, options):
    state = rig.folder / "state"
    with rig.wired() as wire:
        wire.mount(state, file_system)
        rig.start_master(*options)
    with rig.wired() as wire:
        wire.mount(state, file_system)
        wire.become_another_host()
        where = ["--listen", "127.0.0.1:0", "--http", "off", "--state-dir", state]
        second = rig.spawn(BUILD / "mr-master", *where, *options).wait()
    second.assert_refused(1, "another master")
