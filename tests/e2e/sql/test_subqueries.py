"""Subqueries, however they are correlated, give DuckDB's rows."""

import functools
import math
import os
import sqlite3

import pytest

from queries import Database, Table, assert_same_rows, lines, printed_form

QUERIES = """
SELECT id, (SELECT title FROM teams t WHERE t.team = p.team), (SELECT max(floor) FROM teams),
  (SELECT p.id + 1) FROM people p
SELECT title, (SELECT count(*) + 1 FROM people p WHERE p.team = t.team), (SELECT sum(pay) FROM
  people WHERE team = t.team),
  (SELECT count(*) FROM people p WHERE p.team = t.team HAVING count(*) < 3) FROM teams t
SELECT id, (SELECT count(*) FROM people q WHERE q.pay > p.pay OR p.pay IS NULL) FROM people p
SELECT id, team IN (SELECT team FROM teams), team NOT IN (SELECT team FROM teams t WHERE t.floor <
  p.id),
  team IN (SELECT id FROM nobody), EXISTS (SELECT 1 / 0 FROM people q WHERE q.boss = p.id) FROM
  people p
SELECT (SELECT count(*) FROM people WHERE people.team = team.team) FROM teams team
SELECT id FROM people WHERE (team, boss) IN (SELECT team, floor FROM teams)
SELECT id, pay > ALL (SELECT pay FROM people q WHERE q.boss = p.id), pay <= ANY (SELECT pay FROM
  people WHERE team = 10),
  team <> ANY (SELECT team FROM people WHERE id < 3), team = ALL (SELECT team FROM people q WHERE
  q.boss = p.id) FROM people p
SELECT title, (SELECT name FROM people p WHERE p.team = t.team ORDER BY pay DESC LIMIT 1 OFFSET 1)
  FROM teams t
SELECT title, name FROM teams t LEFT JOIN LATERAL (FROM people p WHERE p.team = t.team ORDER BY id
  LIMIT 2) ON true
SELECT title, n, m FROM teams t, (SELECT count(*) AS n, max(id) + t.floor AS m FROM people p WHERE
  p.team = t.team)
SELECT id FROM people p WHERE EXISTS (FROM teams t WHERE t.team = p.team AND
  NOT EXISTS (FROM people q WHERE q.team = t.team AND q.pay > p.pay))
SELECT id, (SELECT sum(n) FROM (SELECT floor AS n FROM teams WHERE team > p.team UNION SELECT p.id
  UNION ALL VALUES (p.boss))) FROM people p
SELECT id, (SELECT count(*) FROM (SELECT team FROM people WHERE id > p.id EXCEPT SELECT p.team))
  FROM people p
SELECT id, (SELECT max(r) FROM (SELECT rank() OVER (PARTITION BY team ORDER BY pay) r FROM people
  WHERE id >= p.id)) FROM people p
SELECT id, (SELECT max(n) FROM (SELECT count(*) AS n FROM people WHERE boss = p.id GROUP BY team))
  FROM people p
SELECT id, (WITH w AS (FROM people WHERE boss = p.id) SELECT count(*) FROM w a JOIN w b ON a.id <=
  b.id) FROM people p
SELECT id, (SELECT count(t.title) FROM people q LEFT JOIN (FROM teams WHERE floor < p.id - 3) t
  USING (team)) FROM people p
SELECT team, (SELECT title FROM teams t WHERE t.team = p.team), (SELECT count(*) FROM teams WHERE
  floor < min(p.id))
  FROM people p GROUP BY team HAVING count(*) >= (SELECT min(floor) + 1 FROM teams)
SELECT (SELECT sum(p.id)), sum((SELECT floor FROM teams t WHERE t.team = p.team)) FROM people p
SELECT (SELECT floor FROM teams t WHERE t.team = p.team) AS f, count(*) FROM people p GROUP BY f
SELECT (SELECT max(floor) FROM teams) AS top, count(*) FROM people WHERE id > top
SELECT id % 2 + (SELECT 1), (SELECT 1) FROM people GROUP BY 1
SELECT name, title FROM people p LEFT JOIN teams t ON t.team = p.team AND t.floor IN (SELECT boss
  FROM people)
SELECT id, (SELECT sum(n) FROM unnest([p.id, p.boss]) u(n)) FROM people p ORDER BY (SELECT -p.id)
"""

# DuckDB cannot run the first of each pair.
EQUIVALENTS = [
    (
        "SELECT name, title FROM people p LEFT JOIN teams t"
        " ON EXISTS (FROM people q WHERE q.id = p.boss AND q.team = t.team)",
        "SELECT p.name, title FROM people p LEFT JOIN people q ON q.id = p.boss"
        " LEFT JOIN teams t ON q.team = t.team",
    ),
    (
        "SELECT (SELECT count(*) FROM (FROM teams WHERE floor < p.id) a"
        " FULL JOIN (FROM people WHERE boss = p.id) b USING (team)) FROM people p WHERE id = 1",
        "SELECT count(*) FROM (FROM teams WHERE floor < 1) a"
        " FULL JOIN (FROM people WHERE boss = 1) b USING (team)",
    ),
    (
        "SELECT id % 2, (SELECT count(*) FROM teams WHERE floor = p.id % 2) FROM people p"
        " GROUP BY ROLLUP (id % 2)",
        "VALUES (0, 1), (1, 2), (NULL, 0)",
    ),
    (
        "SELECT (1, NULL) IN (SELECT 2, 1), (2, NULL) IN (SELECT 2, 1), (2, 1) IN (SELECT 2, 1)",
        "SELECT false, NULL, true",
    ),
    ("SELECT unnest(unnest([[1, 2], [3]]))", "VALUES (1), (2), (3)"),
]


@pytest.mark.parametrize("query", lines(QUERIES))
def test_a_subquery_gives_duckdbs_rows(staff, query):
    staff.check(query)


@pytest.mark.parametrize(("query", "equivalent"), EQUIVALENTS)
def test_a_subquery_gives_the_rows_of_an_equivalent(staff, query, equivalent):
    assert sorted(staff.rows(query)) == sorted(staff.expected(equivalent))


def test_a_scalar_subquery_fails_only_for_rows_that_it_is_asked_about(staff):
    query = (
        "SELECT (SELECT 6 / (3 - id) FROM people p WHERE p.team = t.team AND id > 1) FROM teams t"
    )
    assert staff.rows(f"{query} WHERE team = 10") == [["6"]]
    two_rows = "SELECT (SELECT name FROM people p WHERE p.team = t.team) FROM teams t"
    staff.run(two_rows).assert_refused(1, "more than one row", "line 1")


class Generator:
    """Queries whose subqueries name the tables of any query round them."""

    def __init__(self, rng):
        self.rng = rng
        self.tables = 0

    def column(self, names):
        return f"{self.rng.choice(names)}.{self.rng.choice('ab')}"

    def value(self, names, depth):
        if depth > 0 and self.rng.random() < 0.5:
            call = self.rng.choice(
                ["count(*)", "count(v)", "sum(v)", "max(v)", "count(DISTINCT v)"]
            )
            return f"(SELECT {call} FROM ({self.rows(names, depth - 1)}))"
        return self.rng.choice([self.column(names), f"{self.column(names)} + {self.column(names)}"])

    def condition(self, names, depth):
        own, choice = self.column(names[-1:]), self.rng.randrange(6 if depth > 0 else 3)
        comparison = self.rng.choice(["=", "=", "=", "<", ">=", "<>"])
        if choice < 2:
            return f"{own} {comparison} {self.value(names, depth)}"
        if choice == 2:
            junction = self.rng.choice(["AND", "AND", "OR"])
            return f"({own} = {self.column(names)} {junction} {self.condition(names, depth)})"
        rows = self.rows(names, depth - 1)
        return [
            f"EXISTS ({rows})",
            f"NOT EXISTS ({rows})",
            f"{own} {self.rng.choice(['IN', 'NOT IN'])} ({rows})",
        ][choice - 3]

    def rows(self, outer, depth):
        self.tables += 1
        name = f"t{self.tables}"
        names, source = [*outer, name], f"{self.rng.choice('rs')} {name}"
        if self.rng.random() < 0.2:
            source += f" {self.rng.choice(['', 'LEFT'])} JOIN s j{name} ON j{name}.a = {name}.b"
            names.append(f"j{name}")
        rest = f"FROM {source} WHERE {self.condition(names, depth)}"
        plain = f"SELECT {self.value(names, 0)} AS v {rest}"
        choice = self.rng.randrange(9)
        if choice == 0:
            operation = self.rng.choice(["UNION", "UNION ALL", "EXCEPT", "INTERSECT"])
            return f"{plain} {operation} SELECT v FROM ({self.rows(outer, 0)})"
        shapes = [
            f"{plain} ORDER BY v NULLS LAST LIMIT 2",
            f"SELECT count(*) AS v {rest} GROUP BY {name}.a",
            f"SELECT sum({name}.a) OVER (ORDER BY {name}.b NULLS LAST) AS v {rest}",
            f"SELECT min({name}.a) AS v {rest}",
        ]
        return shapes[choice - 1] if choice <= len(shapes) else plain

    def query(self):
        value, condition = self.value(["t0"], 2), self.condition(["t0"], 2)
        if self.rng.random() < 0.5:
            return f"SELECT *, {value}, CAST({condition} AS int) FROM r t0"
        return f"SELECT *, {value} FROM r t0 WHERE {condition}"


def nested_sums(depth, reach):
    """Each level names so many of the queries round it."""
    value = "1"
    for level in range(depth, 0, -1):
        named = " + ".join(f"t{outer}.n" for outer in range(max(level - reach, 0), level))
        value = f"(SELECT sum({value}) FROM t t{level} WHERE t{level}.n <= {named})"
    return f"SELECT {value} FROM t t0 ORDER BY n"


def test_nested_subqueries_do_not_multiply_their_work(tmp_path):
    database = Database(tmp_path, {"t": Table("n int", [(n,) for n in range(1, 31)])})
    chains = [[str(math.comb(n + 11, 12))] for n in range(1, 31)]
    assert database.rows(nested_sums(12, 1)) == chains

    @functools.cache
    def total(depth, older, newer):
        below = (total(depth - 1, newer, n) for n in range(1, min(older + newer, 30) + 1))
        return sum(below) if depth else 1

    assert database.rows(nested_sums(8, 2)) == [[str(total(8, 0, n))] for n in range(1, 31)]
    database.run(nested_sums(8, 8)).assert_refused(2, "queries round it than the limit of 4")


def test_random_subqueries_give_sqlites_rows(tmp_path, rng):
    """SQLite runs a subquery for each row. DuckDB flattens them, and gets a few of these wrong."""
    oracle, tables = sqlite3.connect(":memory:"), {}
    for name, size in [("r", 8), ("s", 5)]:
        rows = [(1, 2)] + [rng.choices([None, 0, 1, 2, 3], k=2) for _ in range(size)]
        tables[name] = Table("a int, b int", [row for row in rows if row != [None, None]])
        oracle.execute(f"CREATE TABLE {name} (a int, b int)")
        oracle.executemany(f"INSERT INTO {name} VALUES (?, ?)", tables[name].rows)
    database = Database(tmp_path, tables)
    print(tables)
    for _ in range(int(os.environ.get("MINIMR_SUBQUERIES", "20"))):
        query = Generator(rng).query()
        print(query)
        expected = [list(map(printed_form, row)) for row in oracle.execute(query)]
        assert_same_rows(database.rows(query, "--header=yes"), expected, in_order=False)
