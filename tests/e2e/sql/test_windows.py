"""Windows, sorts and limits in whole queries, judged by DuckDB."""

import datetime
import random
from itertools import groupby

import pytest

from product import read_manifest, read_parts
from queries import Database, Table, lines, sql

CALLS = """
row_number() OVER w, rank() OVER p, dense_rank() OVER p, percent_rank() OVER p, cume_dist() OVER p,
 ntile(7) OVER w, ntile(1000) OVER w
lag(amount) OVER w, lead(note, 2, 'none') OVER w, lag(amount, step, id) OVER w, lag(day, -1) OVER w,
 lag(note IGNORE NULLS) OVER w, lead(amount, 3 IGNORE NULLS) OVER w
first_value(note) OVER w, last_value(note IGNORE NULLS) OVER w, nth_value(amount, 3) OVER w,
 first_value(amount IGNORE NULLS) OVER (w ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)
sum(amount) OVER p, count(*) OVER (), min(note) OVER (PARTITION BY shop),
 max(amount) OVER (p RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)
avg(amount) OVER (w ROWS 2 PRECEDING),
 min(amount) OVER (w ROWS BETWEEN 5 PRECEDING AND 2 PRECEDING),
 count(note) OVER (w ROWS BETWEEN 3 FOLLOWING AND 1 FOLLOWING),
 stddev_samp(amount) OVER (w ROWS BETWEEN 4 PRECEDING AND 4 FOLLOWING)
count(DISTINCT step) OVER (w ROWS 6 PRECEDING), sum(amount) FILTER (step > 0) OVER w,
 median(step) OVER (w ROWS BETWEEN 3 PRECEDING AND 2 FOLLOWING),
 string_agg(note, '+') OVER (w ROWS 3 PRECEDING)
sum(amount) OVER (p RANGE INTERVAL 7 DAY PRECEDING), count(*) OVER (p RANGE 3 PRECEDING),
 count(*) OVER (ORDER BY day DESC NULLS FIRST
 RANGE BETWEEN INTERVAL 36 HOUR PRECEDING AND INTERVAL 2 DAY FOLLOWING)
count(*) OVER (ORDER BY amount RANGE BETWEEN 2.5 PRECEDING AND 0.25 FOLLOWING),
 sum(id) OVER (ORDER BY amount::double DESC RANGE BETWEEN 1 FOLLOWING AND 8 FOLLOWING)
"""
WINDOWS = "w AS (PARTITION BY shop ORDER BY day, id), p AS (PARTITION BY shop ORDER BY day)"


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    rng = random.Random(1)

    def perhaps(value):
        return value if rng.random() < 0.85 else None

    start = datetime.datetime(2023, 1, 20)
    rows = [
        (
            number,
            perhaps(rng.choice("abc")),
            perhaps(start.date() + datetime.timedelta(rng.randrange(60))),
            start + datetime.timedelta(hours=rng.randrange(24 * 140)),
            perhaps(rng.randrange(400) / 4),
            rng.randint(-2, 3),
            perhaps(f"n{rng.randrange(50)}"),
        )
        for number in range(500)
    ]
    columns = (
        "id int, shop text, day date, moment timestamp, amount decimal(9, 2), step int, note text"
    )
    return Database(tmp_path_factory.mktemp("sales"), {"sales": Table(columns, rows)})


@pytest.mark.parametrize("calls", lines(CALLS), ids=lambda calls: calls[:20])
def test_window_calls_mean_what_they_do_in_duckdb(sales, calls):
    sales.check(f"SELECT id, {calls} FROM sales WINDOW {WINDOWS} ORDER BY id")


def test_a_range_of_months_steps_back_at_the_end_of_a_long_month(sales):
    """A month before 31 March at 01:00 is earlier than a month before 30 March at 12:00."""
    ours = """SELECT id, count(*) OVER (ORDER BY moment
        RANGE BETWEEN INTERVAL 2 MONTH PRECEDING AND INTERVAL 1 MONTH PRECEDING) FROM sales"""
    by_definition = """SELECT a.id, count(b.id) FROM sales a LEFT JOIN sales b
        ON b.moment BETWEEN a.moment - INTERVAL 2 MONTH AND a.moment - INTERVAL 1 MONTH
        GROUP BY 1"""
    assert sales.rows(f"{ours} ORDER BY 1") == sales.expected(f"{by_definition} ORDER BY 1")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("sum(id) OVER (ROWS BETWEEN 1 FOLLOWING AND CURRENT ROW)", "frame"),
        ("sum(id) OVER (ORDER BY id ROWS -1 PRECEDING)", "negative"),
        ("sum(id) OVER (ORDER BY id ROWS step PRECEDING)", "constant"),
        ("sum(id) OVER (ORDER BY id, day RANGE 1 PRECEDING)", "exactly one ORDER BY key"),
        ("sum(id) OVER (ORDER BY note RANGE 1 PRECEDING)", "not text"),
        ("lag() OVER ()", "lag(x[, n[, default]])"),
        ("ntile(step) OVER ()", "at least 1 bucket"),
    ],
)
def test_a_wrong_window_is_refused_with_its_cause(sales, call, words):
    result = sales.run(f"SELECT {call} FROM sales")
    assert result.returncode != 0 and words in result.stderr and "^" in result.stderr


def test_a_partition_may_be_larger_than_memory(rng, tmp_path):
    count = 150_000
    texts = [rng.randbytes(100).hex() for _ in range(count)]
    order = rng.sample(range(count), count)
    (tmp_path / "in.csv").write_text("n,t\n" + "".join(f"{n},x{texts[n]}\n" for n in order))
    query = """SELECT n, count(*) OVER w, left(lead(t, 70000, '') OVER w, 9),
        sum(n) OVER (ORDER BY n ROWS 50000 PRECEDING) FROM 'in.csv'
        WINDOW w AS (ORDER BY n ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) ORDER BY n"""
    options = ["-o", "out", "--memory", "24M", "--slots", 1, "--max-attempts", 1]
    sql(query, *options, cwd=tmp_path).output()
    rows = [
        line.split("\t") for line in b"".join(read_parts(tmp_path / "out")).decode().splitlines()
    ]
    assert len(rows) == count and read_manifest(tmp_path / "out")["counters"]["SPILLED_BYTES"] > 0
    for n, (number, following, later, total) in enumerate(rows):
        first = max(n - 50000, 0)
        assert (int(number), int(following)) == (n, count - n)
        assert later.strip('"') == (f"x{texts[n + 70000][:8]}" if n + 70000 < count else "")
        assert int(total) == (first + n) * (n - first + 1) // 2


def test_a_long_text_may_be_repeated_and_a_moving_frame_larger_than_memory(tmp_path):
    (tmp_path / "long.csv").write_text("k,t\n1," + "x" * 40_000 + "\n")
    query = """WITH n AS (SELECT i, 1 AS k FROM range(2000) AS r(i))
        SELECT (SELECT max(length(upper(t)) + i) FROM n JOIN 'long.csv' USING (k)
                WHERE length(t || i) > 0),
            (SELECT max(length(t || i)) FROM 'long.csv', unnest(range(2000)) AS r(i)),
            (SELECT max(length(upper(whole)))
             FROM (SELECT string_agg(lpad(i::text, 19, '0')) OVER () AS whole FROM n)),
            (SELECT sum(seen) FROM (SELECT count(DISTINCT lpad(i::text, 400, '0'))
                OVER (ORDER BY i) AS seen FROM range(70000) AS r(i)))"""
    result = sql(query, "--memory", "32M", "--slots", 1, "--max-attempts", 1, cwd=tmp_path)
    assert list(map(int, result.output().split())) == [41_999, 40_004, 39_999, 70_000 * 70_001 // 2]


def test_the_first_rows_of_each_group_are_those_that_the_condition_names(rng, tmp_path):
    """Amounts often tie, and a few have too many digits to be ranked by a double."""
    rows = [
        (rng.randrange(4000), rng.randrange(6) + 10**17 * (n == 20_000), n) for n in range(30_000)
    ]
    (tmp_path / "t.csv").write_text("g,v,n\n" + "".join(f"{g},{v},{n}\n" for g, v, n in rows))
    numbered = [
        (number, row)
        for _, group in groupby(sorted(rows, key=lambda r: (r[0], -r[1], r[2])), lambda r: r[0])
        for number, row in enumerate(group, 1)
    ]
    conditions = {
        "place <= 2": lambda place, n: place <= 2,
        "3 > place": lambda place, n: place < 3,
        "place < 1": lambda place, n: False,
        "1 = place": lambda place, n: place == 1,
        "place = 2": lambda place, n: place == 2,
        "place BETWEEN 2 AND 3": lambda place, n: 2 <= place <= 3,
        "place <= 3 AND place > n % 3": lambda place, n: n % 3 < place <= 3,
    }
    query = """SELECT n FROM (SELECT n, row_number() OVER (PARTITION BY g ORDER BY v DESC, n)
        AS place FROM 't.csv') WHERE """
    script = ";".join(query + condition for condition in conditions)
    expected = [
        n
        for holds in conditions.values()
        for n in sorted(row[2] for place, row in numbered if holds(place, row[2]))
    ]
    for options in [[], ["--split-size", "60K", "-pstages=many"]]:
        assert list(map(int, sql(script, *options, cwd=tmp_path).output().split())) == expected
    assert b"window" not in sql(f"EXPLAIN {query} place < 3", cwd=tmp_path).output()


def test_a_union_of_many_windows_takes_the_memory_of_one(tmp_path):
    (tmp_path / "t.csv").write_text("k,t\n1,a\n1,b\n2,c\n")
    branch = "SELECT k, upper(t) AS t, row_number() OVER (ORDER BY t) + {} AS n FROM 't.csv'"
    union = " UNION ALL ".join(branch.format(i) for i in range(120))
    options = ["--memory", "24M", "--slots", 1, "--max-attempts", 1]
    result = sql(f"SELECT count(*), sum(n) FROM ({union})", *options, cwd=tmp_path)
    assert result.output() == b"360\t%d\n" % (120 * 6 + 3 * sum(range(120)))
