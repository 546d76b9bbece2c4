"""Random jobs on random tables equal the oracle. MINIMR_TABLE_SEEDS=N tries more seeds."""

import json
import operator
import os
import shlex
from decimal import Decimal
from random import Random

import pytest

import table_oracle as oracle
from random_tables import COLUMNS, random_dialect, random_table
from table_oracle import EXACT
from table_runs import printed

seeds = pytest.mark.parametrize("seed", range(int(os.environ.get("MINIMR_TABLE_SEEDS", "25"))))


def price(row):
    return Decimal(row["price value"]) if row["price value"] else None


def from_price(formula):
    def value(row):
        return None if price(row) is None else formula(price(row), Decimal(row["units"]))

    return value


VALUES = {
    "price": price,
    "UNITS": lambda row: Decimal(row["units"]),
    "price*units": from_price(EXACT.multiply),
    "units - price*0.5": from_price(lambda p, u: EXACT.fma(p, Decimal("-0.5"), u)),
    "-(`price`+1)*units": from_price(lambda p, u: EXACT.multiply(EXACT.add(p, 1), -u)),
}
GROUPS = {
    "shop": lambda row: row["shop"],
    "item": lambda row: row["item"],
    "note": lambda row: row["note"],
    "day(sold)": lambda row: row["sold day"],
    "month(sold)": lambda row: row["sold day"][:7],
    "year(sold)": lambda row: row["sold day"][:4],
}
COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def random_condition(random):
    sign, holds = random.choice(list(COMPARISONS.items()))
    name, value = random.choice(list(VALUES.items()))
    bound = random.randint(0, 6)
    return random.choice(
        [
            (f"{name} {sign} {bound}", lambda r: value(r) is not None and holds(value(r), bound)),
            (f"shop{sign}'ab'", lambda r: holds(r["shop"], "ab")),
            (f"month(sold){sign}'2024-01'", lambda r: holds(r["sold day"][:7], "2024-01")),
            ("item ~ '[1-5]$'", lambda r: r["item"][-1] in "12345"),
            ("note !~ 'tea'", lambda r: "tea" not in r["note"]),
        ]
    )


def choose_rows(random, rows):
    """Random `where` and `group` parameters, and the groups that they make."""
    conditions = [random_condition(random) for _ in range(random.choice([0, 0, 1, 2]))]
    group = random.sample(list(GROUPS), random.choice([0, 1, 1, 2]))
    kept = [
        row | {name: GROUPS[name](row) for name in group}
        for row in rows
        if all(holds(row) for _, holds in conditions)
    ]
    params = {"where": [text for text, _ in conditions], "group": group}
    return {key: value for key, value in params.items() if value}, oracle.grouped(kept, group)


def random_result(random, places):
    function = random.choice(["count", "count_distinct", "sum", "min", "max", "mean"])
    if function == "count":
        return "count(price)", lambda rows: str(sum(row["price"] != "" for row in rows))
    if function == "count_distinct":
        column = random.choice(["item", "note"])
        return f"{function}({column})", lambda rows: str(len({r[column] for r in rows} - {""}))
    name, value = random.choice(list(VALUES.items()))
    return f"{function}({name})", lambda rows: oracle.summarize(
        function, [value(row) for row in rows if value(row) is not None], places
    )


def random_aggregate(random, rows):
    params, groups = choose_rows(random, rows)
    places = random.choice([None, None, 0, 2])
    results = [random_result(random, places) for _ in range(random.randint(1, 4))]
    params["compute"] = ["count"] + [f"{text} as r{i}" for i, (text, _) in enumerate(results)]
    if places is not None:
        params["decimals"] = places
    if not groups and "group" not in params:
        groups = [([], [])]
    return params, [
        [*key, str(len(members)), *(result(members) for _, result in results)]
        for key, members in groups
    ]


def random_topn(random, rows):
    params, groups = choose_rows(random, rows)
    params |= {
        "by": random.choice(list(VALUES)),
        "n": random.choice([1, 2, 5, 1000]),
        "order": random.choice(["asc", "desc"]),
        "distinct": random.random() < 0.3,
    }
    if random.random() < 0.6:
        params["select"] = ["item", *random.sample(COLUMNS, random.randint(0, 3))]
    rules = (params.get("select", COLUMNS), params["order"] == "desc", params["distinct"])
    return params, [
        row
        for _, members in groups
        for row in oracle.top_rows(members, VALUES[params["by"]], *rules)[: params["n"]]
    ]


def run_spec(folder, random, spec, files, options):
    """Returns the printed result and the number of reducers, which is random like the splits."""
    reducers = random.choice([1, 1, 2, 5])
    options += f" -r {reducers} --split-size {random.choice([37, 101, 400, 1500, 100000])}"
    text = json.dumps(spec, ensure_ascii=False)
    print(text, options)
    return printed(folder, f"job.yaml {options}", {"job.yaml": text, **files}), reducers


def assert_same_rows(result, expected):
    text, reducers = result
    if reducers == 1:
        assert text == oracle.format_rows(expected)
    else:
        assert sorted(oracle.read_output(text)) == sorted(expected)


@seeds
@pytest.mark.parametrize(("job", "make"), [("aggregate", random_aggregate), ("topn", random_topn)])
def test_a_random_job_equals_the_oracle(tmp_path, job, make, seed):
    random = Random(f"{job} {seed}")
    dialect = random_dialect(random)
    table = random_table(random, dialect, "in")
    params, expected = make(random, table.rows)
    spec = {"job": job, "input": "in", "params": params}
    assert_same_rows(run_spec(tmp_path, random, spec, table.files, dialect.options), expected)


@seeds
def test_a_random_join_equals_the_oracle(tmp_path, seed):
    random = Random(f"join {seed}")
    dialect = random_dialect(random)
    left, right = (random_table(random, dialect, side) for side in ("left", "right"))
    key, kind = (
        random.choice(["item", "sold", "units", "shop"]),
        random.choice(["inner", "left", "full", "anti"]),
    )
    columns = [key] + [name for name in COLUMNS if name != key]
    sides = ([[row[name] for name in columns] for row in side.rows] for side in (left, right))
    spec = {"job": "join", "params": {"left": "left", "right": "right", "on": key, "kind": kind}}
    result = run_spec(tmp_path, random, spec, left.files | right.files, dialect.options)
    assert_same_rows(result, oracle.join(*sides, kind))


@seeds
def test_a_random_sort_by_columns_is_in_total_order(tmp_path, seed):
    random = Random(f"sort {seed}")
    numeric, reverse = random.choice([True, False, None]), random.random() < 0.5
    by = random.sample(["a", "b"], random.randint(1, 2))
    rows = [
        {"a": str(random.randint(-20, 20)), "b": f"{random.uniform(-5, 200):.1f}", "id": f"r{i}"}
        for i in random.sample(range(1000), 300)
    ]
    separator = random.choice(",\t;|")
    rank = str if numeric is False else Decimal
    lines = [([rank(row[name]) for name in by], separator.join(row.values())) for row in rows]
    files = {"in": "".join(f"{line}\r\n" for _, line in lines)}
    spec = {"job": "sort", "params": {"by": by, "reverse": reverse}}
    if numeric is not None:
        spec["params"]["numeric"] = numeric
    options = f"-i in --columns a,b,id --separator {shlex.quote(separator)}"
    text, _ = run_spec(tmp_path, random, spec, files, options)
    assert text.splitlines() == [line for _, line in sorted(lines, reverse=reverse)]


@seeds
def test_a_random_pipeline_hands_on_every_cell_unchanged(tmp_path, seed):
    random = Random(f"pipeline {seed}")
    dialect = random_dialect(random)
    table = random_table(random, dialect, "in")
    params, expected = random_aggregate(random, table.rows)
    keep_all = {"job": "topn", "params": {"by": "units", "n": 1000, "group": "item"}}
    keep_all |= {"reducers": random.randint(1, 4), "compress": random.choice(["none", "gz", "zst"])}
    spec = {"input": "in", "steps": [keep_all, {"job": "aggregate", "params": params}]}
    text, _ = run_spec(tmp_path, random, spec, table.files, dialect.options)
    assert sorted(oracle.read_output(text)) == sorted(expected)
