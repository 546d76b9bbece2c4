"""Files that an earlier minimr wrote still open. Those of a later one are refused, untouched."""

import shutil
import socket
import sqlite3
from contextlib import closing

import msgpack
import pytest

from cluster import Job, wait_for
from product import BUILD, ROOT, mrctl, read_files, read_parts, write_files
from wire import Peer

FIXTURES = ROOT / "tests" / "fixtures" / "v1"
TOTALS = b"nuts, salted\t4\ntea\t5.5\n"


@pytest.fixture
def journal(rig):
    (rig.folder / "state").mkdir()
    shutil.copy(FIXTURES / "journal.sqlite", rig.folder / "state")
    return rig.folder / "state" / "journal.sqlite"


@pytest.fixture
def totals(tmp_path):
    return shutil.copytree(FIXTURES / "totals", tmp_path / "totals")


def change(journal, statement, *values):
    with closing(sqlite3.connect(journal)) as database, database:
        database.execute(statement, values)


def read_record(journal, job):
    with closing(sqlite3.connect(journal)) as database:
        (packed,) = database.execute("SELECT record FROM jobs WHERE id = ?", [job]).fetchone()
    return msgpack.unpackb(packed)[1]


def spawn_master(rig, *more):
    options = ["--listen", "127.0.0.1:0", "--state-dir", rig.folder / "state"]
    return rig.spawn(BUILD / "mr-master", *options, *more)


def test_a_journal_gives_back_its_history_and_its_unfinished_job(rig, journal):
    shutil.copy(FIXTURES / "sales.csv", rig.folder)
    rig.start_master()
    listed = [(job["id"], job["name"], job["state"]) for job in rig.query("list")]
    assert listed == [(1, "finished", "succeeded"), (2, "unfinished", "queued")]
    assert Job(rig, "1").status()["counters"]["MAP_INPUT_RECORDS"] == 3
    assert "commit succeeded on w" in Job(rig, "1").log()
    rig.start_worker("w")
    Job(rig, "2").finish()
    assert read_parts(rig.folder / "dearest") == [b"nuts, salted\t4\n"]
    assert rig.submit("wordcount", "-i", rig.folder / "sales.csv").id == "3"


def test_a_newer_journal_is_refused_and_untouched(rig, journal):
    change(journal, "PRAGMA user_version = 99")
    before = read_files(journal.parent)
    spawn_master(rig).wait().assert_refused(1, str(journal), "version 99", "upgrade")
    assert read_files(journal.parent) == before


def test_a_file_that_is_no_journal_is_refused_and_untouched(rig, journal):
    journal.write_bytes(b"something else\n" * 100)
    before = read_files(journal.parent)
    spawn_master(rig).wait().assert_refused(1, str(journal))
    assert read_files(journal.parent) == before


def test_a_damaged_record_is_named(rig, journal):
    change(journal, "UPDATE jobs SET record = substr(record, 1, 40) WHERE id = 2")
    spawn_master(rig).wait().assert_refused(1, "job 2", str(journal))


def test_a_key_file_still_means_the_same_key(rig):
    shutil.copy(FIXTURES / "key", rig.key_file)
    rig.start_master()
    rig.start_worker("w")
    with Peer(rig.address, FIXTURES / "key"):  # which gives the digits to OpenSSL as they are
        assert rig.key_file.read_bytes() == (FIXTURES / "key").read_bytes()


def test_a_newer_key_file_is_refused_by_each_program_and_untouched(rig):
    newer = (FIXTURES / "key").read_text().replace("-v1 ", "-v99 ")
    rig.key_file.write_text(newer)
    rig.env["MR_MASTER"] = rig.address
    for program in (spawn_master(rig), rig.spawn_worker("w"), rig.spawn_mrctl("list")):
        program.wait().assert_refused(2, rig.key_file.name, "version 99", "upgrade")
    assert rig.key_file.read_text() == newer


def test_an_output_folder_can_be_printed_read_by_a_job_and_replaced(totals):
    header, *rows = mrctl("cat", totals, "--header").output().splitlines()
    assert (header, sorted(rows)) == (b"item\ttotal", TOTALS.splitlines())
    assert (
        mrctl("run", "topn", "-i", totals, "-p", "by=total", "-p", "n=1").output() == b"tea\t5.5\n"
    )
    replace = ["-i", FIXTURES / "sales.csv", "-p", "pattern=nuts", "-o", totals, "--overwrite"]
    mrctl("run", "grep", *replace).output()
    assert read_parts(totals) == [b'"nuts, salted",4\n']


@pytest.mark.parametrize("use", ["cat", "input", "overwrite"])
def test_a_newer_output_folder_is_refused_and_untouched(totals, use):
    manifest = totals / "_JOB.json"
    manifest.write_text(manifest.read_text().replace('_version": 1', '_version": 99'))
    before = read_files(totals)
    words = {
        "cat": ["cat", totals],
        "input": ["run", "wordcount", "-i", totals],
        "overwrite": [
            "run",
            "wordcount",
            "-i",
            FIXTURES / "sales.csv",
            "-o",
            totals,
            "--overwrite",
        ],
    }
    mrctl(*words[use]).assert_refused(1, str(manifest), "version 99", "upgrade")
    assert read_files(totals) == before


def test_a_master_that_cannot_start_writes_no_record(rig, journal):
    """With no worker to sweep it, a job that has ended is saved again as soon as it is restored."""
    record = read_record(journal, 2)
    record["phase"], record["status"]["state"] = "sweep", "cancelled"
    record["status"].update(owner="", pool="", priority="normal")  # as the upgrade will
    change(journal, "UPDATE jobs SET record = ? WHERE id = 2", msgpack.packb(["job", record]))
    change(journal, "UPDATE master SET workers = 0")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        options = ["--http", f"127.0.0.1:{taken.getsockname()[1]}"]
        spawn_master(rig, *options).wait().assert_refused(1, "cannot serve the page")
    assert read_record(journal, 2) == record
    rig.start_master()
    Job(rig, "2").await_status(lambda status: status["state"] == "cancelled", "the job's end")


def test_a_pipeline_in_its_maps_and_a_job_in_its_commit_resume_from_format_1(rig):
    shutil.unpack_archive(FIXTURES / "unfinished.tar.gz", rig.folder)
    rig.start_master()
    rig.restart_master()  # on the upgraded journal
    rig.start_worker("w")
    pipeline = Job(rig, "1").finish()
    assert read_parts(rig.folder / "mapped") == [b"11 nuts, salted\t1\n11 tea\t2\n"]
    assert pipeline["counters"]["MAP_INPUT_RECORDS"] == 3 + 2
    assert "open-sesame" not in (rig.folder / "mapped" / "_JOB.json").read_text()
    Job(rig, "2").finish()
    committed = mrctl("cat", rig.folder / "committed", "--header").output().splitlines()
    assert sorted(committed) == [b"item\tsales", b"nuts, salted\t1", b"tea\t2"]
    rig.await_swept(rig.folder / "committed")


def test_a_secret_leaves_the_journal_with_its_job(rig):
    write_files(rig.folder, {"in.txt": "a\n"})
    rig.start_master()
    rig.start_worker("w")
    options = ["-i", rig.folder / "in.txt", "-p", "mapper=cat", "-p", "env=TOKEN=open-sesame"]
    rig.submit("stream", *options).finish()

    def is_gone():
        journal = b"".join(path.read_bytes() for path in (rig.folder / "state").glob("journal.*"))
        return b"stream" in journal and b"open-sesame" not in journal

    wait_for(is_gone, "the journal to hold the job without its secret")
