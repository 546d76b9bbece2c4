"""Whatever befalls the leader or its database, jobs go on, and only one master acts."""

import re
import signal
from pathlib import Path

import pytest

from cluster import Job, wait_for
from pair import LONG, SHORT, await_log
from product import write_files
from puppet import Puppet
from relay import Relay
from web.page_client import Page

WORDS = "abcdefghij"
COUNTS = b"a\t1\nb\t2\nc\t1\n"


def start_held_job(pair, folder):
    """Six maps are done, and two are running. A client waits."""
    pair.start_workers(2)
    puppet = Puppet(pair, folder)
    puppet.script("map", "gh", "hold")
    client = pair.spawn_mrctl("submit", *puppet.arguments(WORDS, "--max-attempts", 1))
    puppet.await_visits("map", 8)
    return puppet, client


def repeated_maps(puppet):
    return [word for word in WORDS if len(puppet.visits("map", word)) > 1]


def page_of(pair, master, token):
    address = re.findall(r"the page is at http://(\S+)/;", master.log())[-1]
    return Page(f"http://{address}/?token={token}\n".encode())


def catches_sigterm(process):
    mask = re.search(r"SigCgt:\s*(\w+)", Path(f"/proc/{process.pid}/status").read_text())[1]
    return int(mask, 16) >> (signal.SIGTERM - 1) & 1


def submit_count(pair, folder, *options):
    write_files(folder, {"words": "a b\nb c\n"})
    return pair.submit("wordcount", "-i", folder / "words", "--upload", *options)


@pytest.mark.parametrize("fault", ["killed", "frozen", "cut off from the database", "stopped"])
def test_a_standby_takes_over_keeps_finished_tasks_and_hands_back(pair, tmp_path, fault):
    with Relay(pair.server.address) as relay:
        # A stopped master does not wait for its lease to lapse.
        through = ["--journal", pair.server.url(pair.database, relay.address)]
        first = pair.start_leader("a", *through, "--lease", LONG if fault == "stopped" else SHORT)
        puppet, client = start_held_job(pair, tmp_path)
        second = pair.start_standby("b")
        if fault == "cut off from the database":
            relay.sever()
        else:
            number = {"killed": signal.SIGKILL, "frozen": signal.SIGSTOP}.get(fault, signal.SIGTERM)
            first.send(number)
        client.wait().output()
        puppet.assert_counted_once(WORDS)
        assert repeated_maps(puppet) == ["g", "h"]
        assert "leading in epoch 2" in second.log()
        status = Job(pair, "1").status()

        if fault in ("killed", "stopped"):
            assert first.wait().returncode == (0 if fault == "stopped" else -signal.SIGKILL)
            pair.start_standby("a")
        else:
            if fault == "frozen":
                first.send(signal.SIGCONT)
            await_log(first, "another master has taken over")  # cut off, it has that from a worker
            await_log(first, "standing by", times=2)
            relay.is_severed = False
        second.stop().output()
        assert Job(pair, "1").status() == status
        page = Page.of(pair)
        # It has no rows while a stall of the machine lets the short lease lapse.
        rows = wait_for(lambda: page.request("/api/jobs/1/result").json().get("rows"), "the page")
        assert len(rows) == len(WORDS)
        assert submit_count(pair, tmp_path).wait().output() == COUNTS
        wait_for(lambda: not pair.spooled(), "the spool to be empty")


def test_a_standby_says_what_it_is_and_is_missed_when_it_falls_silent(pair):
    pair.start_leader("a")
    standby = pair.start_standby("b", "--worker-timeout", "100ms", "--lease", SHORT)
    worker = pair.spawn_worker("w", "--master", pair.addresses["b"])
    leaders_page = Page.of(pair)
    page = page_of(pair, standby, leaders_page.token)
    assert "\nminimr_leader 1\n" in leaders_page.request("/metrics").body.decode()
    assert page.request("/metrics").body.decode().endswith("\nminimr_leader 0\n")
    refusal = page.request("/api/jobs/1/cancel", "POST")
    assert refusal.status == 503 and "stands by" in refusal.json()["error"]
    wait_for(
        lambda: "stands by" in pair.mrctl("list", "--master", pair.addresses["b"]).stderr,
        "mrctl to name the cause",
    )
    await_log(worker, "it stands by")
    standby.send(signal.SIGSTOP)
    await_log(worker, "no word for")


def test_a_master_that_does_not_know_of_its_successor_changes_nothing(pair, tmp_path):
    """Only the database can tell it, since those who talk to it know no other master."""
    only_a, only_b = (["--master", address] for address in pair.addresses.values())
    first = pair.start_leader("a")
    pair.start_worker("w", *only_a)
    job = submit_count(pair, tmp_path)
    job.await_status(lambda status: status["state"] == "succeeded", "the job")
    wait_for(lambda: len(pair.spooled()) == 1, "only the result to be left")
    second = pair.start_standby("b")
    pair.force_take_over(second, 2)
    journal = pair.sql("SELECT id, md5(record) FROM minimr_jobs")

    # Taking a result makes a master write that down, and remove it.
    assert pair.mrctl("wait", job.id, *only_a).output() == COUNTS
    await_log(first, "another master has taken over")
    await_log(first, "standing by", times=2)
    assert pair.sql("SELECT id, md5(record) FROM minimr_jobs") == journal
    assert pair.mrctl("wait", job.id, *only_b).output() == COUNTS


def test_a_worker_that_has_followed_a_later_master_obeys_no_earlier_one(pair, tmp_path):
    first = pair.start_leader("a")
    pair.start_worker("w")
    puppet = Puppet(pair, tmp_path)
    puppet.script("map", "a", "hold", "hold")
    job = puppet.submit("a")
    puppet.await_visits("map", 1)
    first.send(signal.SIGSTOP)
    second = pair.start_standby("b")
    pair.force_take_over(second, 2)
    puppet.await_visits("map", 2)
    second.kill()
    first.send(signal.SIGCONT)
    await_log(first, "another master has taken over")
    assert len(puppet.visits("map")) == 2
    pair.force_take_over(first, 3)
    job.finish()
    assert re.findall(r"leading in epoch (\d+)", first.log()) == ["1", "3"]
    puppet.assert_counted_once("a")


def test_tasks_go_on_while_the_database_is_away_and_nothing_is_acknowledged(pair, tmp_path):
    master = pair.start_leader("a", "--lease", SHORT)
    puppet, client = start_held_job(pair, tmp_path)
    page = Page.of(pair)
    pair.server.stop()
    wait_for(lambda: "waiting for the journal" in master.log(), "the master to miss it")
    wait_for(lambda: page.request("/api/jobs").status == 503, "the lease to run out")
    write_files(tmp_path, {"words": "a b\nb c\n"})
    late = pair.spawn_mrctl("submit", "wordcount", "-i", tmp_path / "words")
    puppet.release("map", "gh")
    wait_for(lambda: len(list(pair.folder.glob("w?/*/*.runs"))) >= 8, "the two maps to end")
    assert "its database" in page.request("/api/jobs").json()["error"]
    assert len(puppet.visits("map")) == 8 and "submitted" not in late.log()
    await_log(client, "cannot reach its database")
    pair.server.start()
    client.wait().output()
    assert late.wait().output() == COUNTS
    puppet.assert_counted_once(WORDS)
    assert repeated_maps(puppet) == []
    assert pair.sql("SELECT epoch FROM minimr_master") == "1"


def test_a_signal_ends_a_client_while_the_database_is_away(pair, tmp_path):
    pair.start_leader("a")
    write_files(tmp_path, {"words": "a b\n"})
    count = ["submit", "wordcount", "-i", tmp_path / "words"]
    following = pair.spawn_mrctl(*count)
    await_log(following, "submitted job 1")
    pair.server.stop()
    try:
        late = [pair.spawn_mrctl(*count), pair.spawn_mrctl(*count, "--detach")]
        wait_for(lambda: all(map(catches_sigterm, late)), "the clients to submit")
        for client in [following, *late]:
            client.send(signal.SIGTERM)
        following.wait().assert_refused(1, "interrupted", "job 1 may still run")
        for client in late:
            client.wait().assert_refused(1, "interrupted", "may still run", "mrctl list")
    finally:
        pair.server.start()


def test_a_write_whose_answer_is_lost_is_made_once(pair, tmp_path):
    with Relay(pair.server.address) as relay:
        relay.last_words = b"partitions"  # of the plan
        master = pair.start_leader("a", "--journal", pair.server.url(pair.database, relay.address))
        pair.start_worker("w")
        puppet = Puppet(pair, tmp_path)
        puppet.script("map", "a", "hold")
        job = puppet.submit("ab")
        puppet.await_visits("map", 1)
        assert relay.last_words is None and "answers again" in master.log()
        assert pair.sql("SELECT count(*) FROM minimr_entries") == "1"
        puppet.release("map", "a")
        job.finish()


def test_a_database_that_has_gone_back_in_time_is_noticed_and_followed(pair, tmp_path):
    """As after a backup is restored, or a replica that lagged is promoted."""
    master = pair.start_leader("a")
    pair.start_worker("w")
    assert submit_count(pair, tmp_path).wait().output() == COUNTS
    wait_for(lambda: not pair.spooled(), "the last write")
    pair.sql("UPDATE minimr_master SET changes = 0, epoch = 1")
    write_files(tmp_path, {"words": "a b\nb c\n"})
    count = ["submit", "wordcount", "-i", tmp_path / "words"]
    assert pair.spawn_mrctl(*count).wait().output() == COUNTS
    assert "has lost writes" in master.log() and "leading in epoch 2" in master.log()

    master.stop().output()
    pair.sql("UPDATE minimr_master SET epoch = 0")
    master = pair.start_leader("a")
    await_log(master, "leading in epoch 3")  # above the one that the worker has followed
    assert pair.mrctl(*count).output() == COUNTS
