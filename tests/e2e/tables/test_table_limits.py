"""Each stated limit is reached and then refused, and large groups fit a small worker."""

import json

import pytest

from product import SANITIZED, write_files
from table_runs import printed, refusal

SMALL_WORKER = "" if SANITIZED else "--workers 1 --memory 128M"
SHRINK = 20 if SANITIZED else 1
ONE_ROW = "k,v\na,1\n"


def aggregate(table=ONE_ROW, **params):
    return {"job.yaml": json.dumps({"job": "aggregate", "params": params}), "in": table}


def with_columns(count):
    header = ",".join(["v"] + [f"c{number}" for number in range(1, count)])
    return aggregate(f"{header}\n{','.join('1' * count)}\n", compute="sum(v)")


def with_rules(count):
    rules = [{"name": f"r{number}", "contains": [f"<{number}>"]} for number in range(count)]
    return aggregate(label={"from": ["k"], "rules": rules, "otherwise": "none"})


def with_steps(count):
    return {"job.yaml": json.dumps({"steps": [{"job": "sort"}] * count}), "in": ONE_ROW}


def with_separator(size):
    spec = {"job": "topn", "params": {"by": "v"}, "format": {"separator": "=" * size}}
    return {"job.yaml": json.dumps(spec), "in": ONE_ROW.replace(",", "=" * size)}


LIMITS = {
    "columns": (4096, 1, with_columns),
    "rules": (1000, 2, with_rules),
    "steps": (64, 2, with_steps),
    "separator": (64, 2, with_separator),
    "depth": (32, 2, lambda n: aggregate(compute=f"sum({'1+2*(' * n}v{')' * n})")),
    "expression": (1024, 2, lambda n: aggregate(compute=f"sum(v+{'0' * (n - 2)})")),
    "digits": (38, 1, lambda n: aggregate(f"v\n{'7' * n}\n", compute="max(v)")),
}


@pytest.mark.parametrize("name", LIMITS)
def test_a_limit_is_reached_and_one_more_is_refused_by_name(tmp_path, name):
    limit, status, make = LIMITS[name]
    assert printed(tmp_path, "job.yaml -i in", make(limit)) != ""
    message = refusal(tmp_path, "job.yaml -i in", make(limit + 1), status)
    assert "limit of" in message
    assert str(limit) in message


@pytest.mark.parametrize("compute", ["sum(v)", "max(v*v)", "max(v+v)", "max(v/0.1)"])
def test_a_result_past_38_digits_never_wraps(tmp_path, compute):
    files = aggregate("v\n" + f"{'9' * 38}\n" * 2, compute=compute)
    assert "limit of 38 digits" in refusal(tmp_path, "job.yaml -i in", files)


@pytest.mark.parametrize(
    ("start", "filling"),
    [("", "x"), ("k,v\n" + "a,1\n" * 99999, "x"), ("k,v\n" + "a,1\n" * 99999 + '"', "x\n")],
    ids=["first", "later", "open quote"],
)
def test_a_record_past_64_mib_is_refused(tmp_path, start, filling):
    files = {"in": start + filling * (65 * 2**20 // len(filling))}
    assert "limit of 64 MiB" in refusal(tmp_path, "aggregate -i in -p compute=sum(v)", files)
    (tmp_path / "in").unlink()


@pytest.mark.parametrize(
    ("spec", "limit"),
    [
        ("job: sort\n#" + "x" * 2**20, "limit of 1024 KiB"),
        ("job: sort\nparams: " + "[" * 999 + "]" * 999, "limit of 10"),
        ("job: sort\nreducers: 10001", "limit of 10000"),
    ],
    ids=["size", "depth", "reducers"],
)
def test_a_spec_past_a_limit_is_refused(tmp_path, spec, limit):
    assert limit in refusal(tmp_path, "job.yaml -i in", {"job.yaml": spec, "in": "a\n"}, status=2)


@pytest.mark.parametrize("hot_side", ["left", "right"])
def test_a_join_key_larger_than_memory_fits_a_small_worker(tmp_path, hot_side):
    count, filling = 500000 // SHRINK, "x" * 300
    with (tmp_path / "hot").open("w") as hot:
        hot.write("id,a\n")
        hot.writelines(f"1,{filling}{number}\n" for number in range(count))
    sides = "-p left=hot -p right=few" if hot_side == "left" else "-p left=few -p right=hot"
    command = f"join {sides} -p on=id -r 1 -o out {SMALL_WORKER}"
    printed(tmp_path, command, {"few": "id,b\n1,p\n1,q\n2,r\n"})
    if hot_side == "left":
        expected = (f"1\t{filling}{n}\t{b}\n" for n in range(count) for b in "pq")
    else:
        expected = (f"1\t{b}\t{filling}{n}\n" for b in "pq" for n in range(count))
    part = tmp_path / "out" / "part-r-00000"
    with part.open() as lines:
        assert all(line == wanted for line, wanted in zip(lines, expected, strict=True))
    part.unlink()
    (tmp_path / "hot").unlink()


def test_20_million_distinct_values_are_counted_in_a_small_worker(tmp_path):
    blocks, block = 2000 // SHRINK, "".join(f"@{number:04}\n" for number in range(10000))
    with (tmp_path / "in").open("w") as values:
        values.write("v\n")
        values.writelines(block.replace("@", str(prefix)) for prefix in [*range(blocks), 0])
    command = f"aggregate -i in -p compute=count,count_distinct(v) {SMALL_WORKER}"
    assert printed(tmp_path, command) == f"{(blocks + 1) * 10000}\t{blocks * 10000}\n"
    (tmp_path / "in").unlink()


def test_many_runs_of_long_lines_are_merged_within_the_memory(tmp_path):
    lines = [f"{number * 7 % 75:02}" + "x" * 2_000_000 + "\n" for number in range(75)]
    command = "sort -i in --memory 128M --slots 1 --split-size 2M --max-attempts 1"
    assert printed(tmp_path, command, {"in": "".join(lines)}) == "".join(sorted(lines))


def test_more_than_200000_files_are_refused(tmp_path):
    """Links to one folder stand for many folders, which would be slow to make."""
    write_files(tmp_path / "many", {f"{number}.txt": "a\n" for number in range(1000)})
    for number in range(201):
        (tmp_path / f"day-{number}").symlink_to("many")
    assert "200000" in refusal(tmp_path, "wordcount -i 'day-*'", status=2)
