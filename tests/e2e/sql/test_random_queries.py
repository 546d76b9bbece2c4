"""A share of `tests/run sql`, and the faults that it has found."""

import os

import pytest

from judge import QUERIES_A_DATASET, judge, running_clusters
from product import mrctl
from queries import lines

SEED = os.environ.get("MINIMR_SEED", "1")


@pytest.mark.parametrize("dataset", range(3))
def test_random_queries_give_duckdbs_rows_and_the_same_bytes_under_any_plan(dataset, tmp_path):
    print(f"MINIMR_SEED={SEED}")
    numbers = range(dataset * QUERIES_A_DATASET, (dataset + 1) * QUERIES_A_DATASET)
    with running_clusters(tmp_path, slots=2) as clusters:
        findings = judge(SEED, numbers, clusters, tmp_path, paired=0.5)
    assert not findings.faults, "\n".join(findings.faults)
    agreed = sum(count for verdict, count in findings.tally.items() if verdict.startswith("agree"))
    assert agreed > len(numbers) / 2


ONCE_WRONG = lines("""
SELECT id, lag(abs(team) IGNORE NULLS) OVER (ORDER BY id) FROM people
SELECT min(id) > 1 OR id IN (team, 1) OR NULL FROM people GROUP BY id IN (team, 1)
SELECT id BETWEEN 2 AND 4 AND sum(id) > 9 FROM people GROUP BY ROLLUP (id BETWEEN 2 AND 4)
SELECT since::timestamp = TIMESTAMP '2019-03-31', count(*) FROM people GROUP BY since::timestamp
""")


@pytest.mark.parametrize("query", ONCE_WRONG)
def test_what_random_queries_found(staff, query):
    staff.check(query)


def test_the_jobs_input_is_the_table_input(staff):
    done = mrctl(
        "run", "sql", "-i", staff.folder / "teams.csv", "-p", "query=SELECT sum(team) FROM input"
    )
    assert done.output() == b"60\n"


def test_a_column_with_no_values_may_stand_for_dates_in_arithmetic(staff):
    query = "SELECT count(*) FROM nobody WHERE year(id + 1) > 0 AND name - 1 < DATE '2024-01-01'"
    assert staff.rows(query) == [["0"]]


def test_two_columns_with_no_values_are_joined_as_texts_and_not_as_lists(staff):
    assert staff.rows("SELECT count(nullif(id || name, '')) FROM nobody") == [["0"]]


@pytest.mark.parametrize("options", [[], ["-p", "stages=many"], ["-p", "without=distinct,partial"]])
def test_intervals_that_are_equal_are_one_key(staff, options):
    def rows(query):
        spellings = "['24 hours', '1 day', '1 month', '48 hours', '1 day', NULL]"
        spans = f"SELECT id, {spellings}[id]::interval AS span FROM people"
        return staff.rows(f"WITH spans AS ({spans}) {query}", *options)

    assert rows("SELECT span, count(*), sum(id) FROM spans GROUP BY 1 ORDER BY 1") == [
        ["24:00:00", "3", "8"],
        ["48:00:00", "1", "4"],
        ["1 month", "1", "3"],
        ["", "2", "13"],
    ]
    assert rows("SELECT count(*) FROM (SELECT DISTINCT span FROM spans)") == [["4"]]
    assert rows("SELECT count(DISTINCT span) FROM spans") == [["3"]]
    assert rows("SELECT max(n) FROM (SELECT count(DISTINCT span) OVER () n FROM spans)") == [["3"]]
    assert rows("SELECT span FROM spans INTERSECT SELECT INTERVAL 30 DAY") == [["1 month"]]
    assert rows("SELECT string_agg(id, '' ORDER BY span, id DESC) FROM spans") == [["5214376"]]
    same = "SELECT count(*) FROM spans b WHERE b.span <= a.span"
    assert rows(f"SELECT ({same}) FROM spans a WHERE id < 3") == [["3"], ["3"]]


def test_a_total_of_no_rows_is_a_row_in_any_correlated_query(staff):
    """DuckDB loses these rows, so random queries leave them out."""
    reports = "FROM people b WHERE b.boss = a.id + 100"
    subqueries = [
        f"SELECT count(*) + 7 {reports} GROUP BY ROLLUP (team)",
        f"SELECT a.id {reports} HAVING 10 IN (SELECT team FROM teams WHERE team > a.id)",
        f"SELECT count(*) FROM (SELECT min(pay) {reports}) JOIN people c ON c.id <= a.id + 1",
    ]
    listed = ", ".join(f"({subquery})" for subquery in subqueries)
    rows = staff.rows(f"SELECT {listed} FROM people a WHERE id < 3 ORDER BY id")
    assert rows == [["7", "1", "2"], ["7", "2", "3"]]


@pytest.mark.parametrize("key", ["COALESCE( name,'none' )", "1"])
def test_a_key_that_turns_out_constant_is_null_in_a_total(staff, key):
    query = f"""
        SELECT coalesce(name, 'none'), coalesce(upper(coalesce(name, 'none')), 'all'), 'none',
               max(coalesce(name, 'none'))
        FROM (SELECT team FROM teams) LEFT JOIN nobody ON true
        GROUP BY ROLLUP ({key}) ORDER BY 1"""
    assert staff.rows(query) == [["none", "NONE", "none", "none"], ["", "all", "none", "none"]]


def test_a_case_that_is_decided_in_advance_is_a_key_of_its_own(staff):
    key = "CASE WHEN true THEN id END"
    query = f"SELECT id, {key} FROM people WHERE id = 1 GROUP BY ROLLUP (id, {key}) ORDER BY ALL"
    assert staff.rows(query) == [["1", "1"], ["1", ""], ["", ""]]
