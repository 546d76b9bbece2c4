"""The JSON API and the metrics, against real jobs."""

import os
import re
import shutil
import subprocess
from collections import Counter

import pytest

from cluster import wait_for
from crowd import Crowd
from page_client import NASTY, NOT_UTF8, Page
from product import ROOT, read_parts

SPANS_MAX = 2048


def attempts_of(timeline, kind):
    """How many there were of each (role, ending)."""
    counts = Counter()
    for span in timeline["attempts"]:
        if span["kind"] == kind:
            counts[span["role"], span["ending"]] += span["count"]
    return counts


def read_metrics(page):
    text = page.request("/metrics").body.decode()
    samples = [line.rpartition(" ") for line in text.split("\n") if line[:1] not in "#"]
    return {name.removeprefix("minimr_"): float(value) for name, _, value in samples}


def test_the_api_has_the_fields_of_mrctl(cluster, page, tmp_path):
    cluster.start_workers(2)
    (tmp_path / "in").write_text("a b a\n")
    job = cluster.submit("wordcount", "-i", tmp_path / "in", "--name", NASTY + NOT_UTF8)
    status = job.finish()
    cluster.submit("wordcount", "-i", tmp_path / "absent").wait()
    assert status["name"] == NASTY + "\ufffd"
    assert page.get("jobs/1") == status
    assert page.get("jobs")["jobs"] == cluster.query("list")[::-1]
    assert page.get("workers")["workers"] == cluster.query("workers")
    assert page.get("jobs/1/log") == cluster.query("logs", 1)
    assert page.get("jobs/1/spec")["steps"][0]["input"] == [str(tmp_path / "in")]
    summary = page.get("cluster")
    assert (summary["slots"], summary["busy_slots"], summary["workers"]["up"]) == (2, 0, 2)
    assert Counter(summary["jobs"]) == Counter(succeeded=1, failed=1)


def test_lists_come_in_pages_and_wrong_requests_say_why(cluster, page):
    jobs = [cluster.submit("wordcount", "-i", "/in") for _ in range(4)]
    cluster.env["USER"] = "李 <b>"
    jobs.append(cluster.submit("wordcount", "-i", "/in", "--pool", "reports"))
    jobs[1].cancel().output()

    def listed(query):
        answer = page.get(f"jobs?{query}")
        return answer["total"], [job["id"] for job in answer["jobs"]]

    assert listed("owner=%E6%9D%8E%20%3Cb%3E") == listed("pool=reports&state=queued") == (1, [5])
    slots = 'job_slots{id="5",name="wordcount",owner="李 <b>",pool="reports",priority="normal"}'
    assert read_metrics(page)[slots] == 0
    assert [listed(f"limit=2&offset={offset}") for offset in (0, 2, 4, 6)] == [
        (5, ids) for ids in ([5, 4], [3, 2], [1], [])
    ]
    assert listed("state=cancelled,failed") == (1, [2])
    assert listed("state=queued&offset=3") == (4, [1])
    for path, status, word in [
        ("jobs?limit=201", 400, "200"),
        ("jobs?limit=-1", 400, "-1"),
        ("workers?offset=1x", 400, "1x"),
        ("jobs?state=done%FF", 400, "succeeded"),
        ("jobs?status=failed", 400, "state="),
        ("workers?state=up", 400, "only offset="),
        ("jobs/6", 404, "no job 6"),
        ("jobs/99999999999999999999999", 404, "no job"),
        ("jobs/ID", 404, "route"),
        ("jobs/1/", 404, "route"),
        ("jobs/1/result", 409, "queued"),
    ]:
        answer = page.request(f"/api/{path}")
        assert answer.status == status and word in answer.json()["error"], path


def test_cancel_stops_a_running_job_and_not_one_that_has_ended(cluster, page, puppet, tmp_path):
    cluster.start_worker("w")
    puppet.script("map", "a", "hold")
    job = puppet.submit("a")
    puppet.await_visits("map", 1)
    assert attempts_of(page.get("jobs/1/timeline"), "map") == {("first", "running"): 1}
    assert page.request("/api/jobs/1/cancel", "POST").status == 202
    job.wait().assert_refused(1, "cancelled")
    assert attempts_of(page.get("jobs/1/timeline"), "map") == {("first", "stopped"): 1}
    cluster.submit("wordcount", "-i", puppet.folder / "in").finish()
    late = page.request("/api/jobs/2/cancel", "POST")
    assert (late.status, late.json()) == (409, {"error": "job 2 has succeeded already"})


def test_the_timeline_marks_failures_retries_and_backups(cluster, page, puppet):
    cluster.start_workers(2)
    puppet.script("map", "a", "fail")
    puppet.script("reduce", "b", "hold")
    arguments = puppet.arguments("abc", "-r", 3)
    arguments.remove("--no-speculation")
    job = cluster.submit(*arguments)
    status, timeline = job.finish(), page.get("jobs/1/timeline")
    maps, reduces = attempts_of(timeline, "map"), attempts_of(timeline, "reduce")
    assert (maps.total(), reduces.total()) == (
        status["maps"]["attempts"],
        status["reduces"]["attempts"],
    )
    assert maps["first", "failed"] == 1 and any(role == "retry" for role, _ in maps)
    assert reduces["first", "stopped"] and reduces["backup", "succeeded"]
    assert not any(role == "retry" for role, _ in reduces)
    (failure,) = [span for span in timeline["attempts"] if span["ending"] == "failed"]
    (logged,) = job.events("map", "failed")
    assert (failure["index"], timeline["workers"][failure["worker"]]) == (0, logged.worker)


def test_partitions_have_the_sizes_of_their_parts_in_each_step(cluster, page, tmp_path, rng):
    cluster.start_worker("w")
    (tmp_path / "in").write_text("".join(f"{rng.random()}\n" for _ in range(500)))
    steps = "steps: [{job: wordcount, reducers: 2}, {job: sort, reducers: 3}]"
    (tmp_path / "spec.yaml").write_text(f"input: in\noutput: out\n{steps}")
    cluster.submit(tmp_path / "spec.yaml").finish()
    first, last = page.get("jobs/1/timeline")["partitions"]
    assert (first["step"], first["count"], first["records"]) == (1, 2, 500)
    sizes = [part.count(b"\n") for part in read_parts(tmp_path / "out")]
    assert {size["index"]: size["records"] for size in last["largest"]} == dict(enumerate(sizes))
    assert last["median_records"] == sorted(sizes)[1]
    assert page.get("jobs/1/result")["row_count"] == 500


def test_the_timeline_of_a_large_job_is_small_and_counts_every_attempt(tmp_path):
    with Crowd(tmp_path, 8000, 150) as crowd:
        crowd.start_master("--worker-timeout", "1m")
        crowd.spawn_stand_ins("w", 110)
        crowd.await_workers(110)
        crowd.finish(crowd.submit_job("wordcount", "--no-speculation"))
        page = Page.of(crowd)
        timeline = page.get("jobs/1/timeline")
        assert len(timeline["attempts"]) <= SPANS_MAX and len(timeline["workers"]) == 100
        assert attempts_of(timeline, "map") == {("first", "succeeded"): 8000}
        assert attempts_of(timeline, "reduce") == {("first", "succeeded"): 150}
        assert [(step["count"], len(step["largest"])) for step in timeline["partitions"]] == [
            (150, 100)
        ]
        assert len(page.get("workers")["workers"]) == 50


@pytest.mark.parametrize("options", ["", "--upload -o out", "-o out --compress zst -r 3"])
def test_a_result_is_shown_wherever_it_went(cluster, page, tmp_path, options):
    cluster.start_worker("w")
    (tmp_path / "in").write_bytes("b 中文 b ".encode() + b"\xff\x00\n")
    cluster.mrctl("submit", "wordcount", "-i", "in", *options.split(), cwd=tmp_path).output()
    shutil.rmtree(tmp_path / "out", ignore_errors=True)
    preview = page.get("jobs/1/result")
    assert [column["name"] for column in preview["columns"]] == ["word", "count"]
    assert sorted(preview["rows"]) == [["b", "2"], ["中文", "1"], ["\ufffd\ufffd", "1"]]


def test_the_search_for_leaders_stops_early_and_says_where(cluster, page, tmp_path):
    cluster.start_worker("w")
    (tmp_path / "in").write_text("a\n")
    lines = f"reducer=seq -f '{'x' * 92}\t%06.0f' 100000"  # of 100 bytes each
    cluster.submit("stream", "-i", tmp_path / "in", "-p", "mapper=cat", "-p", lines).finish()
    preview = page.get("jobs/1/result")
    among, rows = preview["leaders"]["among"], preview["leaders"]["rows"]
    assert 8 * 2**20 <= among * 100 < 9 * 2**20 and preview["row_count"] == 100_000
    assert [int(line[-6:]) for (line,) in rows] == list(range(among - 19, among + 1))


def test_an_ended_job_looks_the_same_after_a_restart(rig, tmp_path):
    rig.start_master()
    rig.start_worker("w")
    (tmp_path / "in").write_text("a b a\n")
    rig.submit("wordcount", "-i", tmp_path / "in").finish()

    def sheets():
        page = Page.of(rig)
        return [page.get(f"jobs/1/{name}") for name in ("spec", "timeline", "result")]

    before, kept = sheets(), sorted((rig.folder / "state" / "page").iterdir())
    (kept[0].parent / f"{'0' * 32}.result.json").write_text("of a job that the journal lacks")
    rig.restart_master()
    assert sheets() == before and sorted(kept[0].parent.iterdir()) == kept


def test_a_page_that_cannot_save_costs_no_job(cluster, page, tmp_path):
    cluster.start_worker("w")
    (tmp_path / "in").write_text("a\n")
    (cluster.folder / "state" / "page").rmdir()
    assert cluster.mrctl("submit", "wordcount", "-i", tmp_path / "in").output() == b"a\t1\n"
    assert page.request("/api/jobs/1/result").status == 404
    assert "warning: for the page" in cluster.master.log()


@pytest.fixture
def busy_page(cluster, page, puppet):
    """One job has succeeded at its second attempt, and one with an awkward name is running."""
    cluster.start_worker("w")
    puppet.script("map", "a", "fail")
    puppet.submit("a").finish()
    puppet.script("map", "b", "hold")
    puppet.submit("ab", "--overwrite", "--name", f"{NASTY}\n{NOT_UTF8}")
    wait_for(lambda: puppet.visits("map", "b"), "the second map")
    return page


def test_metrics_count_what_happened_and_keep_names_as_text(busy_page):
    metrics = read_metrics(busy_page)
    name = re.sub(r'["\\]', r"\\\g<0>", NASTY) + "\\n\ufffd"
    expected = {
        'workers{state="up"}': 1,
        "slots": 1,
        "busy_slots": 1,
        'jobs{state="running"}': 1,
        'jobs_ended_total{state="succeeded"}': 1,
        'attempts_total{kind="map",ending="failed"}': 1,
        'attempts_total{kind="map",ending="succeeded"}': 2,
        f'job_tasks{{id="2",name="{name}",kind="map"}}': 2,
        f'job_done_tasks{{id="2",name="{name}",kind="map"}}': 1,
    }
    assert {series: metrics.get(series) for series in expected} == expected


def test_promtool_accepts_the_metrics(busy_page):
    promtool = shutil.which("promtool", path=f"{ROOT}/.cache/promtool:{os.environ['PATH']}")
    if promtool is None:
        pytest.skip("there is no promtool; tests/run fetches it with apt")
    metrics = busy_page.request("/metrics").body
    checked = subprocess.run(
        [promtool, "check", "metrics"], input=metrics, capture_output=True, check=False
    )
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, b"")


def test_a_spec_is_shown_without_the_values_of_its_commands_variables(cluster, page):
    cluster.submit("stream", "-i", "/in", "-p", "mapper=cat", "-p", "env=A=hush,B=hush")
    wait_for(lambda: page.request("/api/jobs/1/spec").status == 200, "the spec")
    params = page.get("jobs/1/spec")["steps"][0]["params"]
    assert "hidden" in str(params["env"]) and "hush" not in str(params)
