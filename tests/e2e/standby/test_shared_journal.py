"""Setting masters up to share a journal, and the mistakes that can be made in it."""

import shutil
from pathlib import Path

from cluster import Job, wait_for
from pair import await_log
from postgres import PASSWORD, USER
from product import BUILD, ROOT, read_files, read_parts, run, write_files
from puppet import Puppet
from tripwire import Tripwire
from web.page_client import Page

FIXTURES = ROOT / "tests" / "fixtures" / "v1"


def test_a_standby_that_does_not_belong_says_why_and_disturbs_nobody(pair, tmp_path):
    pair.start_leader("a")
    worker = pair.start_worker("w")
    missing, other = tmp_path / "key", FIXTURES / "key"
    for options, words in [
        (["--key-file", missing], [str(missing), "have a key already"]),
        (["--key-file", other], [str(other), "another key"]),
        (["--spool", tmp_path / "own"], [str(tmp_path / "own"), "is not the one"]),
    ]:
        pair.spawn_master("b", *options).wait().assert_refused(2, *words)
    assert not list(tmp_path.iterdir())

    # Nor does a master of another cluster, at one of the worker's addresses.
    where = ["--listen", pair.addresses["b"], "--http", "off", "--no-journal"]
    stranger = pair.spawn(BUILD / "mr-master", *where, "--key-file", other)
    await_log(stranger, "key refused", times=2)
    puppet = Puppet(pair, tmp_path)
    puppet.submit("ab").finish()
    assert worker.log().count("joined the master") == 1

    pair.sql("UPDATE minimr_master SET version = 99")
    pair.spawn_master("b").wait().assert_refused(1, "version 99", "upgrade")


def test_a_standby_finds_a_spool_that_its_host_has_just_missed(pair, tmp_path):
    pair.start_leader("a")
    wire = Tripwire(tmp_path / "tripwire")
    wire.absent.symlink_to(*pair.spool.iterdir())
    pair.env.update(wire.env)
    pair.start_standby("b")
    assert not wire.absent.is_symlink()


def test_the_key_is_changed_as_the_manual_says(pair):
    pair.start_leader("a").stop().output()
    former = pair.key_file.read_text()
    pair.key_file.unlink()
    pair.sql("UPDATE minimr_master SET key_fingerprint = NULL")
    pair.start_leader("a")
    assert pair.key_file.read_text() != former and pair.query("list") == []


def test_masters_that_start_together_before_their_database_agree(pair, tmp_path):
    write_files(pair.spool, {"mine": "not minimr's"})
    pair.server.stop()
    masters = [pair.spawn_master(name) for name in "ab"]
    for master in masters:
        await_log(master, "waiting for the journal")
    assert not pair.key_file.exists()
    pair.server.start()
    for master in masters:
        master.first_line()
    pair.start_worker("w")
    Puppet(pair, tmp_path).submit("ab").finish()
    assert sorted("leading" in master.log() for master in masters) == [False, True]
    assert (pair.spool / "mine").read_text() == "not minimr's"


def test_the_password_is_shown_nowhere(pair):
    address, name = pair.server.address, pair.database
    for url, status, words in [
        (f"postgresql://{USER}:{PASSWORD}x@{address}/{name}", 1, "authentication failed"),
        (f"postgresql://{USER}:{PASSWORD}@{address}/nowhere", 1, '"nowhere" does not exist'),
        (f"postgresql://{USER}:x@{PASSWORD}@{address}/{name}", 2, "%40"),
        (f"postgresql://{USER}:{PASSWORD}/x@{address}/{name}", 2, "%2F"),
        (f"postgresql://{USER}:{PASSWORD}%@{address}/{name}", 2, "malformed"),
        (f"postgresql://{USER}:{PASSWORD}/{name}", 2, "malformed"),
        (f"postgresql://{address}/{name}?user={USER}&password=x&{PASSWORD}", 2, "malformed"),
        (f"mysql://{USER}:{PASSWORD}@{address}/{name}", 2, "postgresql://"),
    ]:
        ended = pair.spawn_master("a", "--journal", url).wait()
        ended.assert_refused(status, words)
        assert PASSWORD not in ended.stderr
    for wrong_flag in ["", "--jornal=", "--listen=", "--lease=", "--config="]:
        ended = run(BUILD / "mr-master", wrong_flag + pair.url)
        assert ended.returncode > 0 and "(hidden)" in ended.stderr and PASSWORD not in ended.stderr
    for program, *verb in [["mr-worker"], ["mrctl", "list"]]:
        for wrong_flag in ["", "--journal="]:
            ended = run(BUILD / program, *verb, wrong_flag + pair.url)
            ended.assert_refused(2, "(hidden)")
            assert PASSWORD not in ended.stderr

    master = pair.start_leader("a")
    page = Page.of(pair)
    shown = [page.request(path).body for path in ("/", "/api/cluster", "/metrics")]
    shown += [Path(f"/proc/{master.pid}/cmdline").read_bytes(), master.stop().stderr.encode()]
    assert f"postgresql://{address}/{name}" in master.log()
    assert not [text for text in shown if PASSWORD.encode() in text]


def test_options_that_do_not_go_together_are_refused(tmp_path):
    journal = ["--journal", "postgresql://127.0.0.1:1/none"]
    for options, words in [
        (journal, "go together"),
        (["--spool", tmp_path], "go together"),
        (["--move-journal"], "go together"),
        ([*journal, "--spool", tmp_path, "--no-journal"], "contradict"),
        ([*journal, "--spool", "nfs://host/x"], "a folder or s3://"),
        ([*journal, "--spool", tmp_path, "--move-journal"], "there is no journal"),
    ]:
        run(BUILD / "mr-master", *options).assert_refused(2, words)
    for masters in ["a:1,", ",a:1", "a:1,,b:1", ",".join("abcdefghij")]:
        run(BUILD / "mr-worker", "--master", masters).assert_refused(2, "HOST:PORT,HOST:PORT")


def test_only_a_master_with_a_shared_journal_loads_libpq(cluster):
    assert "libpq" not in Path(f"/proc/{cluster.master.pid}/maps").read_text()


def move(pair):
    return pair.spawn_master("a", "--move-journal", "--state-dir", pair.folder / "state").wait()


def test_a_journal_is_moved_with_its_history_results_and_unfinished_jobs(pair, tmp_path):
    write_files(tmp_path, {"words": "a b\nb c\n"})
    count = ["wordcount", "-i", tmp_path / "words", "--upload"]
    alone = ["--listen", pair.addresses["a"]]
    sole = pair.start_master(*alone)
    worker = pair.start_worker("w")
    printed = pair.submit(*count)
    before = printed.await_status(lambda status: status["state"] == "succeeded", "the job")
    puppet = Puppet(pair, tmp_path)
    puppet.script("map", "c", "hold")
    running = puppet.submit("abc")
    puppet.await_visits("map", 3)
    waiting = pair.submit(*count)
    move(pair).assert_refused(1, "another master", "stop that master")
    sole.stop().output()

    assert b"moved 3 jobs" in move(pair).output()
    move(pair).assert_refused(2, "already moved")
    forgetful = pair.spawn(BUILD / "mr-master", *alone, "--state-dir", pair.folder / "state")
    forgetful.wait().assert_refused(2, "moved to a database", "--journal")
    shutil.rmtree(pair.folder / "state")
    pair.start_leader("a")
    assert printed.status() == before
    assert Page.of(pair).get("jobs/1/result")["rows"]
    assert printed.wait().output() == waiting.wait().output() == b"a\t1\nb\t2\nc\t1\n"
    running.finish()
    puppet.assert_counted_once("abc")
    assert len(puppet.visits("map")) == 4 and worker.status() is None
    assert pair.submit(*count).id == "4"


def test_a_move_that_would_lose_something_is_refused(pair, tmp_path):
    state = pair.folder / "state"
    sole = pair.start_master("--listen", pair.addresses["a"])
    pair.start_worker("w")
    puppet = Puppet(pair, tmp_path)
    puppet.script("map", "a", "hold", "hold")
    arguments = puppet.arguments("a")
    job = pair.submit(*arguments[:3], *arguments[5:])  # with no -o
    puppet.await_visits("map", 1)
    sole.stop().output()
    move(pair).assert_refused(2, "job 1 is under way")
    sole = pair.start_master("--listen", pair.addresses["a"])
    job.cancel().output()
    sole.stop().output()

    leader = pair.start_leader("a")
    move(pair).assert_refused(2, "a master is using")
    Puppet(pair, tmp_path / "other").submit("a").finish()
    leader.stop().output()
    move(pair).assert_refused(2, "jobs of its own")
    assert "journal.sqlite" in read_files(state)


def test_a_journal_of_the_first_format_is_moved(pair):
    (pair.folder / "state").mkdir()
    shutil.copy(FIXTURES / "journal.sqlite", pair.folder / "state")
    shutil.copy(FIXTURES / "sales.csv", pair.folder)
    assert b"moved 2 jobs" in move(pair).output()
    pair.start_leader("a")
    pair.start_worker("w")
    Job(pair, "2").finish()
    assert read_parts(pair.folder / "dearest") == [b"nuts, salted\t4\n"]
    wait_for(lambda: pair.sql("SELECT count(*) FROM minimr_entries") == "0", "the entries to go")
