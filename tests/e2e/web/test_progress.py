"""One percentage for a whole query or pipeline, and the stages in `mrctl status`."""

import json

from cluster import Job, wait_for
from product import write_files

QUERY = """SELECT a.k % 7, count(*) FROM 'in.csv' a JOIN 'in.csv' b ON a.k = b.v
    JOIN (SELECT v, count(*) FROM 'in.csv' GROUP BY 1) c ON c.v = a.v GROUP BY 1 ORDER BY 2"""


def test_a_pipeline_counts_the_steps_that_have_not_begun(cluster, puppet, tmp_path):
    cluster.start_worker("w", "--slots", 1)
    puppet.script("map", "b", "hold")
    puppet.script("reduce", "a", "hold")
    write_files(tmp_path, {"in/a": "a\n", "in/b": "b\n"})
    first = {"job": "puppet", "params": {"stage": str(puppet.stage)}, "split_size": 2}
    write_files(tmp_path, {"spec.yaml": json.dumps({"steps": [first, {"job": "sort"}]})})
    job = cluster.submit(tmp_path / "spec.yaml", "-i", tmp_path / "in", "-r", 1, "--no-speculation")
    assert job.await_status(lambda status: status["maps"]["done"] == 1, "a map")["percent"] == 16
    puppet.release("map", "b")
    assert job.await_status(lambda status: status["maps"]["done"] == 2, "both")["percent"] == 33
    assert "progress   33%" in cluster.mrctl("status", job.id).output().decode()
    puppet.release("reduce", "a")
    assert job.finish()["percent"] == 100


def test_stages_that_are_planned_later_take_nothing_back(cluster, page, tmp_path):
    write_files(tmp_path, {"in.csv": "k,v\n" + "".join(f"{n},{n // 2}\n" for n in range(2000))})
    options = ["-p", "stages=many", "--split-size", "2K", "--detach"]
    cluster.mrctl("sql", QUERY, *options, cwd=tmp_path).output()
    seen = [page.get("jobs/1")]
    cluster.spawn_worker("w")
    wait_for(lambda: seen.append(page.get("jobs/1")) or seen[-1]["finished_ms"], "the query's end")
    percents = [status["percent"] for status in seen]
    assert percents == sorted(percents) and (percents[0], percents.index(100)) == (0, len(seen) - 1)
    assert Job(cluster, "1").log().count(" plan succeeded on ") > 1

    table = cluster.mrctl("status", 1).output().decode().partition("\nSTAGE ")[2].splitlines()[1:]
    for line, stage in zip(table, seen[-1]["stages"], strict=True):
        tasks = stage["tasks"]["total"]
        assert line.split()[:3] == [str(stage["stage"]), f"{tasks}/{tasks}", str(stage["rows"])]
        reads = f" (reads {', '.join(map(str, stage['reads']))})" if stage["reads"] else ""
        assert line.endswith(f"  {stage['label']}{reads}")
