"""Steps that have names, run side by side, and are all checked before the first one runs."""

import json

import pytest

from cluster import wait_for
from product import mrctl, write_files

SALES = "shop,item,units\nnorth,tea,1\nnorth,nuts,2\nsouth,tea,4\nwest,jam,8\n"
TOTALS = {"job": "aggregate", "params": {"group": "shop", "compute": "sum(units) as units"}}
KINDS = {"job": "aggregate", "params": {"group": "shop", "compute": "count(*) as kinds"}}


def write_spec(folder, *steps):
    write_files(folder, {"sales.csv": SALES, "spec.yaml": json.dumps({"steps": steps})})
    return folder / "spec.yaml"


@pytest.mark.parametrize("options", [[], ["--upload"]])
def test_a_step_reads_any_earlier_steps_by_name(tmp_path, options):
    spec = write_spec(
        tmp_path,
        {"name": "totals", "input": "sales.csv", **TOTALS},
        {"name": "Kinds", "input": "sales.csv", **KINDS},
        {"job": "join", "params": {"left": "@totals", "right": "@kinds", "on": "shop"}},
        {"job": "topn", "params": {"by": "units", "n": 2}},
    )
    assert mrctl("run", spec, *options).output() == b"west\t8\t1\nsouth\t4\t1\n"


def test_only_a_name_that_is_read_must_be_unique(tmp_path):
    twins = [{"name": "sums", "input": "sales.csv", **step} for step in (TOTALS, KINDS)]
    best = {"job": "topn", "params": {"by": "kinds", "n": 1}}
    assert mrctl("run", write_spec(tmp_path, *twins, best)).output() == b"north\t2\n"
    refused = mrctl("run", write_spec(tmp_path, *twins, {**best, "input": "@sums"}))
    refused.assert_refused(2, "sums", "step 1 and step 2")


def test_a_file_whose_name_starts_with_an_at_sign_is_still_a_file(tmp_path):
    write_files(tmp_path, {"@notes": "x\n"})
    spec = write_spec(
        tmp_path, {"input": "sales.csv", **TOTALS}, {"job": "wordcount", "input": "@notes"}
    )
    assert mrctl("run", spec).output() == b"x\t1\n"


def scripted(puppet, word):
    write_files(puppet.folder, {word: f"{word}\n"})
    params = {"stage": str(puppet.stage)}
    return {"name": word, "job": "puppet", "input": str(puppet.folder / word), "params": params}


def test_steps_that_do_not_read_each_other_run_side_by_side(cluster, puppet, tmp_path):
    cluster.start_worker("w", "--slots", 2)
    puppet.script("map", "ab", "hold")
    both = {"job": "wordcount", "input": ["@a", "@b"]}
    job = cluster.submit(write_spec(tmp_path, scripted(puppet, "a"), scripted(puppet, "b"), both))
    puppet.await_visits("map", 2)
    puppet.release("map", "b")
    wait_for(lambda: "step 2: commit succeeded" in job.log(), "the second step to overtake")
    assert job.status()["step"] == 1
    puppet.release("map", "a")
    assert job.wait().output() == b"1\t2\na\t1\nb\t1\n"
    assert [stage["step"] for stage in job.status()["stages"]] == [1, 1, 2, 2, 3, 3]


def test_the_result_is_not_published_while_another_step_may_fail(cluster, puppet, tmp_path):
    cluster.start_worker("w", "--slots", 2)
    puppet.script("map", "a", "hold")
    puppet.script("reduce", "a", "fail")
    spec = write_spec(tmp_path, scripted(puppet, "a"), scripted(puppet, "b"))
    job = cluster.submit(spec, "-o", puppet.output, "--max-attempts", 1)
    job.await_status(lambda status: status["reduces"]["done"] == 1, "the last step's reduce")
    puppet.release("map", "a")
    job.wait().assert_refused(1, "told to fail", "in step 1")
    assert not puppet.output.exists()


@pytest.mark.parametrize(
    ("last", "status", "words"),
    [
        ({"job": "topn", "params": {"by": "cuont"}}, 2, ["cuont", "letter"]),
        ({"job": "wordcount", "input": "missing.txt"}, 1, ["missing.txt", "no such file"]),
        ({"job": "wordcount", "input": "@c"}, 1, ["@c", "earlier step"]),
    ],
)
def test_a_slip_in_the_last_step_is_found_before_the_first_runs(
    cluster, puppet, tmp_path, last, status, words
):
    cluster.start_worker("w")
    middle = {"job": "aggregate", "params": {"group": "letter", "compute": "sum(count) as count"}}
    refused = cluster.mrctl("submit", write_spec(tmp_path, scripted(puppet, "a"), middle, last))
    refused.assert_refused(status, *words, "in step 3")
    assert "scratch" not in refused.stderr
    assert puppet.visits("map") == []
