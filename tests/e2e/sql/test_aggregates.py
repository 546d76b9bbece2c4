"""Each aggregate function gives DuckDB's result, however it is computed."""

import datetime
import random

import pytest

from queries import Database, Table, lines

SEED = 7

# DuckDB leaves ties to chance, so `id` breaks them. `real` is a double in both.
CALLS = lines("""
count(*), count(n), count(DISTINCT s), count(DISTINCT day), count_if(flag), sum(flag),
 bool_and(flag), bool_or(flag), count(*) FILTER (WHERE n > 0), count(DISTINCT n) FILTER (WHERE flag)
sum(n), sum(price), sum(real), sum(DISTINCT n), avg(n), avg(price), avg(real), avg(DISTINCT price),
 sum(price / 7), sum(n) FILTER (WHERE false)
min(n), max(price), min(real), max(s), min(day), max(flag), min(to_days(n))::text
arg_min(s, id), arg_max(day, id), max_by(n, id), any_value(s ORDER BY id DESC),
 first(n ORDER BY id), last(s ORDER BY id), first(s ORDER BY n NULLS FIRST, id)
median(n), median(real), median(s), median(day), median(DISTINCT n), quantile_cont(real, 0.9),
 quantile_disc(price, 0.3), quantile_disc(s, 1), quantile_disc(n, [0.9, 0, 0.5])
string_agg(s, '|' ORDER BY id), string_agg(DISTINCT s, '' ORDER BY s DESC),
 string_agg(n ORDER BY id DESC), list(n ORDER BY id), list(s ORDER BY id) FILTER (WHERE flag)
var_samp(n), var_pop(price), stddev_samp(real), stddev_pop(DISTINCT n), covar_pop(n, price),
 covar_samp(real, n), corr(price, id), regr_slope(price, id), regr_intercept(price, id)
""")
ROWS = "(SELECT *, price::double / 3 AS real FROM t)"


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    print("seed", SEED)
    chance = random.Random(SEED)

    def row(number):
        values = [
            chance.choice(["a", "a long name of a group", "甲"]),
            chance.randint(-20, 20),
            f"{chance.uniform(-50, 500):.2f}",
            chance.choice(["x", "é", "plum", "a longer text"]),
            datetime.date(2024, 1, 1) + datetime.timedelta(chance.randrange(90)),
            chance.choice(["true", "false"]),
        ]
        return [number, *(None if chance.random() < 0.1 else value for value in values)]

    columns = "id int, k text, n int, price decimal(9, 2), s text, day date, flag boolean"
    rows = [*map(row, range(300)), [300, "only NULLs", None, None, None, None, None]]
    return Database(tmp_path_factory.mktemp("aggregates"), {"t": Table(columns, rows)})


@pytest.mark.parametrize("calls", CALLS, ids=lambda calls: calls.partition("(")[0])
def test_functions_equal_duckdb_in_one_task_and_across_many(database, calls):
    query = f"SELECT k, {calls} FROM {ROWS} GROUP BY k"
    database.check(query)
    assert database.rows(query, "-p", "stages=many", "--split-size", "4K") == database.rows(query)
    database.check(f"SELECT {calls} FROM {ROWS} WHERE id < 0")


def test_functions_equal_duckdb_over_frames(database):
    calls = "sum(real), stddev_pop(n), max(s), median(n), count(DISTINCT n), string_agg(s, '')"
    for frame in ["5 PRECEDING AND 2 FOLLOWING", "UNBOUNDED PRECEDING AND 1 PRECEDING"]:
        windowed = calls.replace("),", ") OVER w,") + " OVER w"
        window = f"PARTITION BY k ORDER BY id ROWS BETWEEN {frame}"
        database.check(f"SELECT id, {windowed} FROM {ROWS} WINDOW w AS ({window}) ORDER BY id")


def test_ties_and_missing_orders_are_settled_by_the_values(database):
    calls = "mode(x), any_value(x), last(x), arg_max(x, 1), string_agg(x), list(x)"
    rows = "(VALUES (10), (9), (NULL), (10), (9), (11)) v(x)"
    expected = ["9", "9", "11", "9", "9,9,10,10,11", "[9,9,10,10,11,null]"]
    assert database.rows(f"SELECT {calls} FROM {rows}") == [expected]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("sum(n, n)", "sum cannot take 2 arguments: write sum(x)"),
        ("quantile_cont(n, 95)", "must be a number from 0 to 1"),
        ("quantile_disc(n, [0.5, NULL])", "must be a number from 0 to 1"),
        ("quantile_cont(n, price)", "the fraction of quantile_cont must be a constant"),
        ("string_agg(s, k)", "the separator of string_agg must be a constant"),
        (f"sum({'9' * 38})", "sum overflows"),
    ],
)
def test_a_wrong_call_is_explained(database, call, message):
    result = database.run(f"SELECT {call} FROM t")
    assert result.returncode != 0
    assert message in result.stderr
