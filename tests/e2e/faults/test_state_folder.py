"""The state folder as others find it: read by a backup, or on a shared disk."""

import sqlite3
from contextlib import closing

from cluster import wait_for
from product import BUILD, write_files

NFS = 0x6969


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


def test_on_nfs_a_journal_is_refused_and_the_lock_is_one_that_other_hosts_see(rig):
    state = rig.folder / "state"
    where = ["--listen", "127.0.0.1:0", "--http", "off", "--state-dir", state]
    with rig.wired() as wire:
        wire.mount(state, NFS)
        refused = rig.spawn(BUILD / "mr-master", *where).wait()
        refused.assert_refused(2, str(state), "network file system", "--state-dir")
        assert not (state / "journal.sqlite").exists()
        rig.start_master("--no-journal")
        second = rig.spawn(BUILD / "mr-master", *where, "--no-journal").wait()
    second.assert_refused(1, "another master")
    assert (state / "lock").is_file()
