"""A wrong query, one that needs what we lack, and one past a limit each get a clear refusal."""

import pytest

from product import mrctl, write_files
from queries import lines, sql

# Each query is followed by what its message must hold.
MISTAKES = """
SELECT nmae FROM people => did you mean "name"?
SELECT p.nmae FROM people p => did you mean "name"?
SELECT "a string" FROM people => single quotes
SELECT * FROM peple => did you mean "people"?
WITH recent AS (SELECT 1) FROM recnt => did you mean "recent"?
SELECT uper(name) FROM people => did you mean "upper"?
SELECT * FORM people => did you mean FROM
SELEC 1 => did you mean SELECT
FROM read_csv('people.csv', seperator = ';') => did you mean "separator"?
SELECT order FROM people => double quotes
SELECT id，name FROM people => "，" is not SQL's ,
SELECT ‘a’ => is not SQL's '
SELECT 'a => never closed
SELECT 1 + => the query ends here
SELECT 3d => starts with a digit
SELECT 1 < 2 < 3 => cannot be chained
FROM data/people.csv => single quotes
FROM '' => path is empty
SELECT team FROM people, teams => ambiguous
SELECT name, count(*) FROM people GROUP BY team => "name" must be in GROUP BY
SELECT (SELECT p.name) FROM people p GROUP BY team => "name" must be in GROUP BY
SELECT 1 FROM people WHERE count(*) > 1 => HAVING filters groups
SELECT rank() OVER () AS r FROM people WHERE r = 1 => QUALIFY
SELECT sum(max(id)) FROM people => cannot be used in an aggregate
SELECT rank() FROM people => OVER
SELECT sum(id) OVER (ROWS BETWEEN 1 FOLLOWING AND CURRENT ROW) FROM people => ends before it starts
SELECT id FROM people ORDER BY 2 => from 1 to 1
SELECT id FROM people ORDER BY 'name' => double quotes
SELECT id FROM people ORDER BY -1 => from 1 to 1
FROM read_csv('people.csv', ignore_errors = true) => --max-bad-records
SELECT 1 LIMIT -1 => not negative
SELECT 1, 2 UNION SELECT 1 => 1 columns, and the first gives 2
SELECT (SELECT 1, 2) => must give 1 column
FROM people JOIN teams USING (name) => no column on the right "name"
SELECT * EXCLUDE (nope) FROM people => no column "nope"
SELECT max([id]) FROM people => ordering values of type number[] is not supported
SELECT list_sort([[10], [9]]) => ordering values of type number[] is not supported
SELECT $missing => --var missing=VALUE
CREATE VIEW v AS FROM v; FROM v => defined by itself
CREATE VIEW v AS SELECT 1; CREATE VIEW v AS SELECT 2; FROM v => OR REPLACE
WITH RECURSIVE r AS (SELECT 1 UNION ALL FROM r) FROM r => WITH RECURSIVE is not supported
INSERT INTO people VALUES (1) => INSERT is not supported
CREATE TABLE t AS SELECT 1 => "CREATE TABLE" is not supported
FROM (DESCRIBE people) => DESCRIBE in a subquery is not supported
SELECT (id, boss) IN ((1, 2), 3) FROM people => expected a row of 2 values
SELECT (id, boss) < id FROM people => expected a row of 2 values
PIVOT people ON team => PIVOT is not supported
FROM people ASOF JOIN teams USING (team) => ASOF is not supported
FROM people USING SAMPLE 1 => USING SAMPLE is not supported
SELECT COLUMNS('a') FROM people => COLUMNS(...) is not supported
SELECT name COLLATE nocase FROM people => COLLATE is not supported
SELECT sum(id) OVER (ORDER BY id GROUPS 1 PRECEDING) FROM people => GROUPS is not supported
SELECT list_transform([1], x -> x + 1) => no function "list_transform"
"""


@pytest.mark.parametrize("case", lines(MISTAKES))
def test_a_mistake_is_named_and_marked(staff, case):
    query, words = case.split(" => ")
    staff.run(query).assert_refused(2, words, "line 1", "^")


def test_the_mark_stands_under_the_place_in_a_line_of_wide_characters(staff):
    refused = staff.run("SELECT 1,\n\t'小明' || nmae\nFROM people")
    refused.assert_refused(2, "line 2: ", "\n   '小明' || nmae\n             ^^^^\n")


def test_a_long_line_is_shown_only_round_the_place():
    refused = sql("SELECT " + "1 + " * 300 + "? + " + "1 + " * 300 + "1")
    shown, mark = refused.stderr.splitlines()[1:]
    assert len(shown) < 160
    assert shown[mark.index("^")] == "?"


def chain(link, count):
    return "".join(link.format(n=n, next=n + 1) for n in range(count))


PAST_A_LIMIT = {
    "brackets": ("SELECT " + "(" * 20000 + "1" + ")" * 20000, "deep"),
    "sums": ("SELECT 1" + " + 1" * 20000, "deep"),
    "signs": ("SELECT " + "NOT " * 20000 + "true", "deep"),
    "casts": ("SELECT 1" + "::int" * 20000, "deep"),
    "subqueries": ("FROM (" * 20000 + "SELECT 1" + ")" * 20000, "deep"),
    "set operations": ("SELECT 1" + " UNION SELECT 1 EXCEPT SELECT 2" * 5000, "deep"),
    "values": ("SELECT 1 IN (" + "1," * 300000 + "1)", "limit of 200000"),
    "bytes": ("SELECT '" + "x" * (5 << 20) + "'", "limit"),
    "tables": ("FROM people" + ", people" * 20000, "limit of 1000"),
    "columns": ("SELECT " + "*, " * 1000 + "1 FROM people", "limit of 4096"),
    "grouping sets": ("SELECT 1 GROUP BY " + "ROLLUP (1, 1), " * 30 + "1", "limit of 1024"),
    "views that double": (
        "CREATE VIEW v0 AS SELECT 1;"
        + chain("CREATE VIEW v{next} AS FROM v{n} UNION ALL FROM v{n};", 40)
        + "FROM v40",
        "limit",
    ),
    "aliases on aliases": (
        "SELECT id AS a0" + chain(", -a{n} AS a{next}", 3000) + " FROM people",
        "limit",
    ),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_query_past_a_limit_is_refused(staff, tmp_path, name):
    query, words = PAST_A_LIMIT[name]
    write_files(tmp_path, {"q.sql": query})
    mrctl("sql", "-f", tmp_path / "q.sql", *staff.options).assert_refused(2, words)


WITHIN_THE_LIMITS = {
    "a list": (f"SELECT count(*) FROM people WHERE id IN ({chain('{n}, ', 15000)} 0)", "7"),
    "a list of rows": (
        f"SELECT count(*) FROM people WHERE (id, boss) IN ({chain('({n}, 1), ', 15000)} (4, 3))",
        "4",
    ),
    "alternatives": (f"SELECT count(*) FROM people WHERE {chain('id = {n} OR ', 5000)} false", "7"),
    "rows": (f"SELECT count(*) FROM (VALUES {chain('({n}, 1), ', 15000)} (0, 0))", "15001"),
    "branches": (f"SELECT count(*) FROM ({chain('SELECT {n} UNION ALL ', 200)} SELECT 0)", "201"),
    "brackets": ("SELECT " + "(" * 400 + "1" + ")" * 400, "1"),
    "aliases that double": (
        "SELECT max(a40) FROM (SELECT id AS a0"
        + chain(", a{n} + a{n} AS a{next}", 40)
        + " FROM people)",
        str(7 << 40),
    ),
    "WITH on WITH": (
        "WITH w0 AS (SELECT id FROM people)"
        + chain(", w{next} AS (SELECT id + 1 AS id FROM w{n})", 200)
        + " SELECT max(id) FROM w200",
        "207",
    ),
}


@pytest.mark.parametrize("name", WITHIN_THE_LIMITS)
def test_a_large_query_runs(staff, tmp_path, name):
    query, answer = WITHIN_THE_LIMITS[name]
    write_files(tmp_path, {"q.sql": query})
    assert mrctl("sql", "-f", tmp_path / "q.sql", *staff.options).output().decode() == f"{answer}\n"


def test_a_file_that_is_not_utf8_says_so(tmp_path):
    write_files(tmp_path, {"q.sql": "SELECT 1".encode("utf-16")})
    mrctl("sql", "-f", tmp_path / "q.sql").assert_refused(2, "q.sql", "UTF-8")
