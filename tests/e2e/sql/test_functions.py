"""Each scalar function gives what DuckDB's gives, on columns with NULLs and on constants."""

import json
import math
import re
from pathlib import Path

import pytest

from queries import Database, Table, cells, sql

COLUMNS = {
    "id int": [1, 2, 3, 4, 5, 6],
    "i int": [3, -2, 0, None, 17, 1],
    "n decimal(12, 3)": ["2.5", "-2.5", "0", None, "1234567.891", "0.005"],
    "f double": ["1.5e-300", "-2.5", "0", None, "3.5", "123456.789"],
    "b boolean": ["true", "false", None, "true", "false", "true"],
    "t text": ["Hello, World", "李雷和Zoé", "a_b%c a_b", None, "SET OF 12 CUPS", "aaa"],
    "u text": ["l", "雷", "a_b", None, "x", "aa"],
    "d date": ["2023-05-12", "2024-02-29", "1969-12-31", None, "2023-01-31", "2000-01-01"],
    "s timestamp": [
        "2023-05-12 08:30:01.25",
        "2021-01-03 23:59:59",
        "1969-12-31 12:00:00",
        None,
        "2023-11-05 01:30:00",
        "2020-12-31 00:00:00",
    ],
    "j text": ['{"a":[1,2],"b":"x"}', '{"a": {"c": null}}', '[10, "y"]', None, '"é\\n"', "-1.5"],
}
VALUES = Table(", ".join(COLUMNS), list(zip(*COLUMNS.values(), strict=True)))
LISTING = Path(__file__).with_name("functions.sql").read_text(encoding="utf-8")
FAMILIES = dict(family.split("\n", 1) for family in LISTING.split("-- name: ")[1:])


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    database = Database(tmp_path_factory.mktemp("functions"), {"v": VALUES})
    database.oracle.execute("SET TimeZone = 'UTC'")
    return database


def expected(database, expression):
    """As DuckDB prints it, but for nested values, which we print as JSON."""
    query = f"SELECT {expression} AS x FROM v ORDER BY id"
    kind = database.oracle.execute(f"DESCRIBE {query}").fetchall()[0][1]
    printed = "to_json(x)" if re.search(r"\[|STRUCT", kind) else "x"
    rows = database.oracle.execute(f"SELECT ({printed})::text FROM ({query})").fetchall()
    return [row[0] for row in rows]


def is_same(ours, theirs):
    if ours == theirs or None in (ours, theirs):
        return ours == theirs
    try:
        ours, theirs = json.loads(ours), json.loads(theirs)
    except ValueError:
        return False
    if isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-12, abs_tol=min(abs(theirs) / 100, 5.1e-7))
    return ours == theirs


@pytest.mark.parametrize("family", FAMILIES)
def test_functions_agree_with_duckdb(database, family):
    expressions = [part.strip() for part in FAMILIES[family].split(";")[:-1]]
    outputs = ", ".join(f"'=' || ({each})::text" for each in expressions)  # so that '' is not NULL
    rows = database.rows(f"SELECT {outputs} FROM v ORDER BY id")
    differences = []
    for place, expression in enumerate(expressions):
        ours = [row[place][1:] if row[place] else None for row in rows]
        theirs = expected(database, expression)
        if not all(is_same(*pair) for pair in zip(ours, theirs, strict=True)):
            differences.append(f"{expression}\n  ours:   {ours}\n  DuckDB: {theirs}")
    assert not differences, "\n".join(differences)


def test_exact_numbers_stay_exact():
    query = """SELECT 0.1 + 0.2 = 0.3, 1 / 3 * 3, round(1 / 3e12, 30), 2 / 30000, 1e-300,
        1e6 * 1.10, 99999999999999999999 * 999999999999999999, printf('%.2f', 1.005)"""
    assert cells(sql(query).output()) == [
        ["true", "1", "0.000000000000333333333333333333", "0.0000666667", "1e-300", "1100000",
         "99999999999999999899000000000000000001", "1.01"]
    ]  # fmt: skip


def test_instants_are_shown_in_the_time_zone():
    query = """SELECT to_timestamp(0), epoch(to_timestamp(5)), to_timestamp(0) AT TIME ZONE 'UTC',
                      '2023-06-01T00:00:00Z'::timestamp, strftime(to_timestamp(0), '%H%z')"""
    assert cells(sql(query, "--time-zone", "Asia/Shanghai").output()) == [
        ["1970-01-01 08:00:00", "5", "1970-01-01 00:00:00", "2023-06-01 08:00:00", "08+08"]
    ]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("id / i", "division by zero"),
        ("n * 99999999999999999999999999999999999", "overflow"),
        ("t::int", "'Hello, World' AS int"),
        ("n // 2", "floor(a / b)"),
        ("sqrt(n)", "sqrt(-2.5)"),
        ("d + t", "of type text"),
        ("d < '2023-06'", "not a valid date"),
        ("left(t)", "left(text, count)"),
        ("date_trunc('moth', d)", "no unit of time"),
        ("regexp_matches(t, '(')", "parenthesis"),
        ("repeat(t, 1e9)", "limit of 64 MiB"),
        ("s AT TIME ZONE 'Mars/Base'", "no time zone"),
        ("random()", "one result"),
    ],
)
def test_an_error_names_its_cause_and_place(database, expression, message):
    result = database.run(f"SELECT {expression} FROM v")
    assert result.returncode in (1, 2)
    assert message in result.stderr
    assert "^" in result.stderr


def test_the_parts_of_many_dates(database):
    query = """SELECT sum(i * year(d)), sum(i * week(d)), sum(i * dayofyear(d))
        FROM (SELECT i, DATE '1970-01-01' + (i * 64 % 12288 - 4096)::int AS d
              FROM range(5000) r(i))"""
    assert database.rows(query) == database.expected(query)
