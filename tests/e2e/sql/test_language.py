"""Each part of the language gives DuckDB's rows."""

import pytest

from product import read_manifest, write_files
from queries import cells, lines, sql

TERMS = r"""
SELECT 1 + 2 * 3 - 4, -2 ^ 2, 2 ** 3 ** 2, 7 // 2, 7 % 3 * 2, 1 - -1, 1_000, .5, 1., 1e3, 1 << 2 +
  1, 6 & 3 | 8
SELECT NOT 1 = 2 AND NULL IS NULL, true OR false AND false, 1 = 1 IS TRUE, 'a' || 'b' = 'ab', 2
  BETWEEN 1 AND 1 + 1
  AND 3 NOT BETWEEN 1 AND 2, NULL ISNULL, 1 NOTNULL, 1 NOT NULL, NULL IS NOT FALSE, 1 IS NOT
  DISTINCT FROM 1
SELECT 'it''s', E'a\x41\101\'', $$a'b$$, $x$$$$x$, /* a /* nested */ comment */ 1 AS "a""b"
SELECT name, name LIKE '_o%', name NOT ILIKE 'B_', name ~ '[A-Z].', name !~~ 'A%', name GLOB '?d*',
  name SIMILAR TO 'C.', name ^@ 'D', 'a%' LIKE 'a!%' ESCAPE '!', name.upper().length() FROM people
SELECT CASE team WHEN 10 THEN 'a' WHEN 20 THEN 'b' END, CASE WHEN pay > 4000 THEN 1 ELSE 0 END,
  team IN (10, NULL),
  team NOT IN (20, 50), team IN [10, 50], team = ANY ([20]) FROM people
SELECT CAST(pay AS int), pay::decimal(9, 1), TRY_CAST(name AS double precision), id::varchar ||
  'x' FROM people
SELECT DATE '2024-01-31' + INTERVAL 1 MONTH, TIMESTAMP '2024-01-01 10:00' - INTERVAL '90 minutes',
  since + INTERVAL (id) DAYS, since - INTERVAL '2' YEAR, extract(month FROM since) FROM people
SELECT substring(name FROM 2), substring(name FROM 1 FOR 2), substring(name FOR 1), position('d'
  IN name),
  trim(LEADING 'A' FROM name), trim(TRAILING 'o' FROM name), trim(BOTH 'E' FROM name), trim(name,
  'i') FROM people
SELECT [1, 2, 3][2], [1, 2, 3][2:], [1, 2, 3][:2], {'a': 1, b: 'x'}.b, struct_pack(k := id).k,
  [id, boss] FROM people
SELECT id FROM people WHERE (id, name) IN ((1, 'Ada'), (2, 'x')) OR (id, 0) > (6, 0) OR (id, id) =
  (3, 3)
"""

CLAUSES = """
FROM people WHERE id < 3
FROM people SELECT name, n: id + 1, WHERE n > 6
SELECT * EXCLUDE (pay, since) REPLACE (id * 10 AS id) RENAME (name AS who) FROM people ORDER BY who
SELECT p.* EXCLUDE name, t.title FROM people p, teams t WHERE p.team = t.team
SELECT ID, "NAME", People.Pay FROM PEOPLE
SELECT id * 2 AS twice, twice + 1 AS more FROM people WHERE more > 6 ORDER BY -twice
SELECT -id AS id FROM people ORDER BY id
SELECT -id AS id FROM people ORDER BY id + 0
SELECT name FROM people ORDER BY pay DESC NULLS FIRST, since, id
SELECT team, boss FROM people ORDER BY ALL DESC
SELECT id FROM people ORDER BY id OFFSET 2 ROWS FETCH FIRST 3 ROWS ONLY
SELECT id FROM people ORDER BY id DESC LIMIT ALL OFFSET 5
SELECT id FROM people LIMIT 0
SELECT DISTINCT team, boss FROM people
SELECT DISTINCT ON (team) name FROM people ORDER BY team, pay DESC
SELECT * FROM (VALUES (1, 'a'), (2.5, NULL)) v(n) ORDER BY col1
SELECT * FROM (SELECT id, id FROM people) WHERE id_1 = 2
WITH a(n) AS (SELECT id FROM people), b AS (SELECT x.n + y.n AS s FROM a x, a y) SELECT s,
  count(*) FROM b GROUP BY s
WITH people AS (SELECT id + 10 AS id FROM people) SELECT * FROM (WITH people AS (FROM people LIMIT
  2) FROM people)
CREATE VIEW v AS SELECT 1 AS n; CREATE OR REPLACE VIEW v(n) AS SELECT id FROM people; SELECT
  max(a.n * b.n) FROM v a, v b
SELECT unnest([id, boss]) AS n, unnest(['a', 'b', 'c']), name FROM people WHERE id < 3
SELECT unnest([1, 2]) + 1, unnest({'a': 1, 'b': 2})
SELECT id, n FROM people, unnest([id, boss]) u(n) WHERE n > 2
SELECT s.*, s.a + 1 FROM (SELECT {'a': id, 'b': name} AS s FROM people)
SELECT id, n FROM people, range(id) r(n) WHERE id < 4
SELECT count(*), sum(range), max(range) FROM range(2500)
SELECT * FROM generate_series(10, 0, -5), range(1, 3) a, range(0, 1) b
SELECT * FROM generate_series(DATE '2024-01-01', DATE '2024-04-01', INTERVAL 1 MONTH) ORDER BY 1
"""

GROUPS = """
SELECT team, count(*), sum(pay) FILTER (WHERE id > 1), count(DISTINCT boss) FROM people GROUP BY
  ALL
SELECT id % 2 AS odd, max(name) FROM people GROUP BY odd HAVING odd = 1 AND count(*) > 1
SELECT year(since) + 1, count(*) FROM people GROUP BY year(since) HAVING year(since) <> 2021
SELECT sum(pay) AS pay FROM people GROUP BY team HAVING pay > 1000 ORDER BY pay
SELECT team FROM people GROUP BY 1 ORDER BY count(*), team
SELECT -id AS id FROM people GROUP BY 1 ORDER BY -id + 0
SELECT year(since) AS since, count(*) FROM people GROUP BY 1 ORDER BY year(since) DESC
SELECT id + 1 AS id FROM people GROUP BY id + 1 HAVING id + 1 > 3
SELECT 1 FROM people HAVING min(id) = 1
SELECT count(*), 'x' AS k FROM people WHERE id > 9 GROUP BY k
SELECT sum(6 / (id - 1)) FILTER (WHERE id <> 1), count(DISTINCT (team, boss)) FROM people
SELECT string_agg(name, '+' ORDER BY id DESC), string_agg(DISTINCT team::text, '/' ORDER BY
  team::text) FROM people
SELECT percentile_cont(0.25) WITHIN GROUP (ORDER BY id), percentile_disc(0.25) WITHIN GROUP (ORDER
  BY id DESC),
  mode() WITHIN GROUP (ORDER BY team) FROM people
SELECT team, boss, grouping(team, boss), count(*), sum(team) FROM people GROUP BY ROLLUP (team,
  boss)
SELECT team, boss, id > 3, max(pay) FILTER (WHERE id > 1) FROM people GROUP BY CUBE (team, boss),
  id > 3
SELECT team, boss, count(*) FROM people GROUP BY GROUPING SETS ((team, boss), team, team, (), ())
SELECT team, count(*), sum(pay), list(id) FROM people WHERE id > 9 GROUP BY ROLLUP (team)
SELECT 1 AS k, team, count(*) FROM people GROUP BY ROLLUP (k, team)
SELECT 'a' AS x, 'a' AS y, count(*) FROM people GROUP BY CUBE (x, y) HAVING x IS NULL
"""

JOINS = """
SELECT * FROM people JOIN teams USING (team)
SELECT *, people.team, teams.team FROM people FULL JOIN teams USING (team)
SELECT team, name FROM people NATURAL RIGHT JOIN teams
SELECT * FROM people a LEFT JOIN teams USING (team) FULL JOIN (VALUES (30), (60)) v(team) USING
  (team)
SELECT * FROM teams t SEMI JOIN people p ON p.team = t.team AND pay > 5000
SELECT * FROM teams ANTI JOIN people USING (team)
SELECT a.id, b.id, title FROM people a LEFT JOIN (people b JOIN teams t ON b.team = t.team) ON
  a.boss = b.id
SELECT a.id, b.id, title FROM people a JOIN people b JOIN teams t ON b.team = t.team ON a.boss =
  b.id
SELECT count(*) FROM people CROSS JOIN teams, ((SELECT 1) UNION (SELECT 2)) u
SELECT p.id, n.name FROM people p LEFT JOIN nobody n USING (id)
"""

WINDOWS = """
SELECT id, rank() OVER w, sum(pay) OVER (w ROWS 0 PRECEDING), count(*) OVER () FROM people WINDOW
  w AS (ORDER BY pay)
SELECT id, lag(pay) OVER b, lead(pay, 2, 0) OVER b FROM people WINDOW a AS (PARTITION BY team), b
  AS (a ORDER BY id)
SELECT team, sum(pay), sum(sum(pay)) OVER (ORDER BY team), rank() OVER (ORDER BY count(*)) FROM
  people GROUP BY team
SELECT name, row_number() OVER (PARTITION BY team ORDER BY pay DESC) AS n FROM people QUALIFY n = 1
SELECT id, last_value(pay IGNORE NULLS) OVER (ORDER BY id), count(*) FILTER (WHERE team = 20) OVER
  (ORDER BY id),
  count(*) OVER (ORDER BY since RANGE BETWEEN INTERVAL 2 YEARS PRECEDING AND CURRENT ROW) FROM
  people
SELECT DISTINCT team, max(pay) OVER (PARTITION BY team) FROM people ORDER BY 2, 1
"""

SETS = """
SELECT team FROM people UNION SELECT team FROM teams UNION ALL SELECT 10.5
SELECT team FROM people INTERSECT SELECT team FROM teams
SELECT team FROM people EXCEPT ALL SELECT team FROM teams EXCEPT ALL SELECT 20
SELECT boss FROM people INTERSECT ALL SELECT id // 2 FROM people
SELECT 1 UNION SELECT 2 INTERSECT SELECT 3 EXCEPT SELECT 4
SELECT id, name FROM people UNION ALL BY NAME SELECT title AS name, floor FROM teams
SELECT id FROM people UNION ALL SELECT title FROM teams
(SELECT id FROM people ORDER BY id DESC LIMIT 2) UNION (SELECT floor FROM teams) ORDER BY id LIMIT
  3
"""


@pytest.mark.parametrize("query", lines(TERMS + CLAUSES + GROUPS + JOINS + WINDOWS + SETS))
def test_a_query_gives_duckdbs_rows(staff, query):

    staff.check(query)


@pytest.mark.parametrize(
    "query",
    lines("""
SELECT name FROM people WHERE id > 1
SELECT name FROM people LIMIT 3 OFFSET 2
SELECT upper(name) FROM (SELECT * FROM people ORDER BY id DESC) WHERE id > 1 LIMIT 4
WITH o AS (FROM people ORDER BY id DESC) SELECT string_agg(name, ','), first(id) FROM o
SELECT row_number() OVER (), name FROM (FROM people ORDER BY id DESC)
SELECT 'z', count(*) FROM teams UNION ALL (SELECT name, id FROM people ORDER BY id DESC) UNION ALL
  SELECT 'a', 0
VALUES (3), (1), (2)
"""),
)
def test_rows_come_in_the_order_that_a_reader_expects(staff, query):
    staff.check(query, in_order=True)


def test_a_long_list_of_alternatives_means_what_a_short_one_does(staff, rng):
    def equal(row):
        return f"(id = {row[0]} AND boss = {row[1]})"

    rows = [(rng.randrange(60), rng.randrange(8)) for _ in range(300)]
    rows += [(3, 1), (5, "NULL")]
    listed = ", ".join(f"({a}, {b})" for a, b in rows)
    ours = staff.rows(f"SELECT (id, boss) IN ({listed}) FROM people")
    assert ours == staff.expected(f"SELECT {' OR '.join(map(equal, rows))} FROM people")
    teams = " OR ".join(f"team = {n}" for n in range(11, 40))
    staff.check(f"SELECT {teams} OR id = 1, id = 7 OR {teams} OR team = NULL FROM people")


def test_a_constant_key_leaves_an_equal_literal_alone(staff):
    query = "SELECT 1 AS k, k + 1, count(*) + 1 FROM people GROUP BY ROLLUP (k)"
    assert staff.rows(query) == [["1", "2", "8"], ["", "", "8"]]


def test_ties_are_broken_by_the_values_that_are_shown(staff):
    assert staff.rows("SELECT name FROM people ORDER BY team = 20 DESC LIMIT 2") == [["Cy"], ["Di"]]
    numbered = "SELECT name, row_number() OVER (ORDER BY boss) FROM people WHERE boss = 1"
    assert staff.rows(numbered) == [["Di", "1"], ["Zoé", "2"], ["李雷", "3"]]


def test_columns_are_named_by_alias_table_or_text(staff, tmp_path):
    query = "SELECT ID, id AS `a b`, sum( /* all */\n pay), id, {'k': 1}.k FROM people GROUP BY 1"
    described = [row[0] for row in staff.rows(f"DESCRIBE {query}")]
    assert described == ["id", "a b", "sum( pay)", "id_1", "k"]
    staff.run(query, "-o", tmp_path / "out").output()
    assert "sum( pay)" in str(read_manifest(tmp_path / "out"))


def test_words_that_other_engines_reserve_are_names(tmp_path):
    names = "user, date, count, left, interval, values, table, year, key, filter, rows, 价格"
    write_files(tmp_path, {"a.csv": f"{names}\n{','.join(map(str, range(12)))}\n"})
    pasted = f"\ufeffSELECT\u00a0{names}\u3000FROM a.csv WHERE interval - 1 > 0"
    assert cells(sql(pasted, cwd=tmp_path).output()) == [list(map(str, range(12)))]


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        ("read_csv('a.txt', delim = '|', skip = 1, nullstr = ['?'], header = true)", "1\t\n"),
        ("read_csv('a.txt', sep => '|', skip_lines := 2, names = ['x', 'y'])", "1\t?\n"),
        ("read_csv($file, separator = '|', skip = 1, types = {'n': 'VARCHAR'})", "1.0\t?\n"),
        ("read_csv('a.txt', sep = '|', skip = 1, all_varchar = true)", "1.0\t?\n"),
        (
            "read_csv(['a.txt'], sep = '|', skip = 2, columns = {'x': 'text', 'y': 'text'})",
            "1.0\t?\n",
        ),
    ],
)
def test_read_csv_takes_our_options_and_duckdbs(tmp_path, table, rows):
    write_files(tmp_path, {"a.txt": "title\nn|word\n1.0|?\n"})
    assert sql(f"FROM {table}", "--var", "file=a.txt", cwd=tmp_path).output().decode() == rows


def test_a_variable_is_a_value_of_the_type_that_is_needed(staff):
    query = "SELECT $who, id FROM people WHERE since > $Day AND id * $n > 10 LIMIT $n"
    options = ["--var", "who=' OR 1; --", "--var", "day=2021-01-01", "--var", "n=2"]
    assert staff.rows(query, *options) == [["' OR 1; --", "6"], ["' OR 1; --", "7"]]
