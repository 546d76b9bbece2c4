"""Priorities, pools and owners. The simulator judges the shares; here they reach real workers."""

import pytest

from cluster import wait_for
from product import BUILD, run, write_files
from puppet import Puppet


@pytest.fixture
def puppets(rig, tmp_path):
    return [Puppet(rig, tmp_path / name) for name in ("first", "second", "third")]


def as_user(rig, name, puppet, *arguments):
    rig.env["USER"] = name
    return puppet.submit(*arguments)


def test_a_high_job_gets_past_tasks_that_would_never_end(rig, puppets):
    rig.start_master("--preempt-after", "200ms")
    rig.start_worker("w", "--slots", 2)
    long, same, urgent = puppets
    long.script("map", "ab", "hold", "hold", "hold", "hold", "hold", "hold")
    first = as_user(rig, "ann", long, "ab", "--max-attempts", 1, "--priority", "low")
    long.await_visits("map", 2)

    second = as_user(rig, "bob", same, "a", "--priority", "low")
    waiting = "a free slot, behind job 1 (ann, priority low)"
    assert second.status()["waiting"] == waiting
    as_user(rig, "bob", urgent, "a", "--priority", "high", "--max-slots", 1).finish()
    urgent.assert_counted_once("a")
    assert "map 1 gives way on w to job 3" in first.log()
    assert len(long.visits("map", "a")) == 1, "the attempt that has done more goes on"

    long.release("map", "ab")
    first.finish()
    second.finish()
    long.assert_counted_once("ab")


def test_a_new_priority_takes_effect_and_outlives_the_master(rig, puppets):
    rig.start_master("--preempt-after", "0")
    rig.start_worker("w")
    long, other, _ = puppets
    long.script("map", "a", "hold", "hold", "hold", "hold")
    first = long.submit("a")
    long.await_visits("map", 1)
    second = other.submit("a")
    rig.mrctl("priority", second.id, "urgent").assert_refused(2, "low or normal or high")
    rig.mrctl("priority", 9, "low").assert_refused(2, "no job 9")
    rig.mrctl("priority", first.id, "low").output()
    second.finish()
    rig.mrctl("priority", second.id, "high").assert_refused(1, "has ended")
    rig.restart_master()
    assert [job["priority"] for job in rig.query("list")] == ["low", "normal"]
    long.release("map", "a")
    first.finish()


def test_pools_take_slots_by_their_weights_and_a_job_no_more_than_it_asks(rig, puppets, tmp_path):
    write_files(tmp_path, {"master.yaml": "pools:\n  reports: 1000\n"})
    rig.start_master("--config", tmp_path / "master.yaml")
    light, heavy, modest = puppets
    for puppet in puppets:
        puppet.script("map", "abcd", "hold")
    rig.start_worker("w", "--slots", 4)
    limited = as_user(rig, "cy", modest, "abcd", "--max-slots", 2)
    modest.await_visits("map", 2)
    as_user(rig, "ann", light, "abcd")
    light.await_visits("map", 2)
    weighty = as_user(rig, "bob", heavy, "abcd", "--pool", "reports")
    assert [job["slots"] for job in rig.query("list")] == [2, 2, 0]
    limited.cancel().output()
    heavy.await_visits("map", 1)

    def listed(*options):
        return [job["id"] for job in rig.query("list", *options)]

    assert listed("--mine") == listed("--owner", "bob") == listed("--pool", "reports") == [3]
    assert listed("--state", "cancelled") == [1] and listed("--state", "queued,running") == [2, 3]
    rig.mrctl("list", "--state", "done").assert_refused(2, "a state is queued")
    heading, *rows = (line.split() for line in rig.mrctl("list").output().decode().splitlines())
    assert heading[4:] == ["DURATION", "OWNER", "POOL", "PRIORITY", "NAME"]
    assert [row[5:8] for row in rows[1:]] == [
        ["ann", "ann", "normal"],
        ["bob", "reports", "normal"],
    ]
    ended = rig.query("list")[0]
    assert ended["duration_ms"] == ended["finished_ms"] - ended["submitted_ms"]
    heavy.release("map", "abcd")
    weighty.finish()


def test_long_labels_keep_the_list_aligned(rig, puppets):
    rig.start_master()
    as_user(rig, "ann", puppets[0], "a", "--pool", "quarterly-reports")
    as_user(rig, "bartholomew-jones", puppets[1], "a", "--pool", "etl")
    heading, *rows = rig.mrctl("list").output().decode().splitlines()
    assert [row.index("normal") for row in rows] == [heading.index("PRIORITY")] * 2
    rig.mrctl("cancel", 1).output()
    rig.mrctl("remove", 1).output()
    rig.mrctl("status", 1).assert_refused(2, "no job 1", "removed")


def test_a_short_job_gets_the_first_slot_that_a_long_one_leaves(rig, puppets):
    rig.start_master()
    rig.start_worker("w")
    long, short, _ = puppets
    long.script("map", "abc", "hold")
    long.submit("abc")
    long.await_visits("map", 1)
    second = short.submit("ab")
    long.release("map", "a")
    wait_for(lambda: "plan succeeded" in second.log(), "its plan, though no other task has ended")
    long.release("map", "bc")
    second.finish()
    short.assert_counted_once("ab")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--pool", "reports=0"], "weight must be at least 1"),
        (["--pool", "reports=half"], "a whole number"),
        (["--pool", "x" * 65 + "=1"], "limit of 64"),
    ],
)
def test_a_wrong_pool_stops_the_master(tmp_path, options, complaint):
    where = ["--listen", "127.0.0.1:0", "--http", "off", "--state-dir", tmp_path]
    run(BUILD / "mr-master", *where, *options).assert_refused(2, complaint)


def test_a_pipeline_has_one_priority_and_pool(cluster, tmp_path):
    steps = "steps:\n- {job: wordcount, input: in, priority: low}\n- {job: sort, priority: %s}\n"
    write_files(tmp_path, {"in": "a\n", "one.yaml": steps % "low", "two.yaml": steps % "high"})
    assert cluster.submit(tmp_path / "one.yaml", "--to", "csv").status()["priority"] == "low"
    cluster.mrctl("submit", tmp_path / "two.yaml").assert_refused(2, "the whole pipeline's")
    cluster.mrctl("submit", tmp_path / "one.yaml", "--pool", "a\nb").assert_refused(2, "printable")
