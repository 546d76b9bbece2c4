"""What the planner makes of queries, as EXPLAIN shows it, and what it does with real sizes."""

import re
from collections import Counter

import pytest

from product import mrctl, read_manifest, read_parts, write_files

SALES = 60000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Half of the sales are of item 7."""
    folder = tmp_path_factory.mktemp("tables")
    sales = (f"{n},{n % 2 * 7 or n % 5000},{n * 7919 % 1000},n{n}\n" for n in range(SALES))
    items = (f"{n},k{n % 50},{n % 10}\n" for n in range(5000))
    tables = {
        "sale.csv": "id,item,price,note\n" + "".join(sales),
        "item.csv": "item,kind,maker\n" + "".join(items),
        "maker.csv": "maker,land\n" + "".join(f"{n},l{n}\n" for n in range(10)),
    }
    write_files(folder, tables)
    return folder


def sql(folder, query, *options):
    tables = [f"-t{name}={name}.csv" for name in ["sale", "item", "maker"]]
    return mrctl("sql", query, *tables, *options, cwd=folder)


def explain(folder, query, *options):
    """The lines of the plan, with `sale` in several splits."""
    result = sql(folder, f"EXPLAIN {query}", "--split-size", "200K", *options)
    return [line.strip() for line in result.output().decode().splitlines()]


def places(lines, *starts):
    """Where the first line with each of these starts is."""
    found = [next((i for i, x in enumerate(lines) if x.startswith(s)), None) for s in starts]
    assert None not in found, (starts, lines)
    return found


def line_above(lines, start):
    return lines[places(lines, start)[0] - 1]


def test_a_small_query_is_one_task(folder):
    query = "EXPLAIN SELECT land, count(*) FROM item JOIN maker USING (maker) GROUP BY 1"
    assert re.findall(r"stage \d+: (\d+) task", sql(folder, query).output().decode()) == ["1"]


def test_a_scan_reads_only_the_wanted_columns_and_writes_the_result_itself(folder):
    lines = explain(folder, "SELECT id FROM (FROM sale) WHERE price < 3")
    assert lines[1:] == ["write the result", "filter price < 3", "scan sale: id, price"]


def test_conditions_reach_both_sides_of_a_join_and_leave_or(folder):
    lines = explain(
        folder,
        "SELECT id FROM sale s, item i WHERE s.item < 90 AND "
        "(s.item = i.item AND kind = 'k1' OR s.item = i.item AND kind = 'k2' AND price = 1)",
    )
    assert line_above(lines, "scan sale") == "filter item < 90"
    assert line_above(lines, "scan item") == "filter item#6 < 90 AND (kind = 'k1' OR kind = 'k2')"
    places(lines, "inner join on item = item")


def test_the_join_that_gives_least_comes_first_and_is_broadcast(folder):
    lines = explain(
        folder,
        "SELECT sum(price) FROM sale s, maker m, item i "
        "WHERE s.item = i.item AND i.maker = m.maker AND land = 'l3'",
    )
    first, second = places(lines, "inner join on maker", "inner join on item")
    assert first < second
    assert any(line.endswith(", broadcast") for line in lines[second:])
    assert line_above(lines, "inner join on item").startswith("partial aggregate")


def test_a_bloom_filter_goes_below_a_subquerys_aggregate(folder):
    lines = explain(
        folder,
        "SELECT item, (SELECT sum(price) FROM sale WHERE sale.item = i.item) "
        "FROM item i WHERE kind = 'k4'",
    )
    assert line_above(lines, "scan sale").startswith("Bloom filter")


def test_a_partitioning_is_used_again(folder):
    query = (
        "SELECT item, sum(n) FROM (SELECT item, count(*) OVER (PARTITION BY item) AS n FROM sale) "
        "GROUP BY 1"
    )
    assert explain(folder, query, "-pstages=many").count("shuffle by item") == 1
    assert explain(folder, query, "-pstages=many", "-pwithout=reuse").count("shuffle by item") == 2


def test_only_the_first_rows_of_each_group_are_shuffled(folder):
    query = "SELECT id FROM sale QUALIFY row_number() OVER (PARTITION BY item ORDER BY price) <= 2"
    assert line_above(explain(folder, query), "top 2 of each group") == "shuffle by item"


def test_a_table_that_is_named_twice_can_be_read_once(folder):
    query = "SELECT count(*) FROM sale a JOIN sale b ON a.id = b.price"
    assert sum("scan sale" in line for line in explain(folder, query, "-pstages=many")) == 1


def test_the_plan_follows_real_sizes_where_the_estimate_is_wrong(folder):
    """No sample shows what HAVING keeps."""
    query = (
        "SELECT count(*) FROM sale JOIN (SELECT id FROM sale GROUP BY id, note "
        "HAVING max(price) + id < 10) USING (id)"
    )
    lines = explain(folder, f"ANALYZE {query}")
    assert any(line.endswith(", broadcast") for line in lines)
    assert re.match(
        r"stage \d+: 1 task, read .*, gave 1 rows", lines[places(lines, "write")[0] - 1]
    )


@pytest.mark.parametrize("kind", ["inner", "full"])
def test_a_hot_key_is_shared_among_tasks(folder, cluster, kind):
    cluster.start_workers(1, "--slots", 2)
    query = f"SELECT count(note), count(kind), sum(id) FROM sale {kind} JOIN item USING (item)"
    options = ["--master", cluster.address, "--key-file", cluster.key_file, "-pjoin=partitioned"]
    options += ["-pwithout=bloom", "--split-size", "200K"]
    lines = explain(folder, f"ANALYZE {query}", *options[:-2])
    places(lines, "union", *(["left join", "anti join"] if kind == "full" else []))
    unsold = 2499 if kind == "full" else 0
    expected = f"{SALES}\t{SALES + unsold}\t{SALES * (SALES - 1) // 2}\n"
    assert sql(folder, query, *options).output().decode() == expected


def test_the_parts_of_a_sorted_result_do_not_depend_on_the_splits(folder, tmp_path):
    query = "SELECT price, note FROM sale WHERE id < 9000 ORDER BY price DESC"
    results = []
    for name, options in [("a", []), ("b", ["--split-size", "90K", "-pstages=many"])]:
        sql(folder, query, "-o", tmp_path / name, "-r", 4, *options).output()
        results.append(read_parts(tmp_path / name))
    assert results[0] == results[1]
    assert [1500 < part.count(b"\n") < 3000 for part in results[0]] == [True] * 4
    rows = sorted((-(n * 7919 % 1000), f"n{n}") for n in range(9000))
    assert b"".join(results[0]).decode() == "".join(f"{-p}\t{note}\n" for p, note in rows)


def test_a_limit_stops_the_reading(folder, tmp_path):
    sql(
        folder, "SELECT id FROM sale LIMIT 2", "--split-size", "100K", "-o", tmp_path / "o"
    ).output()
    assert read_parts(tmp_path / "o") == [b"0\n1\n"]
    assert 2 <= read_manifest(tmp_path / "o")["counters"]["MAP_INPUT_RECORDS"] < SALES / 4


def test_a_row_that_a_limit_leaves_out_cannot_fail(folder):
    query = "SELECT 12 / x FROM (SELECT 12 / (3 - id) AS x FROM sale) LIMIT 2 OFFSET 1"
    for options in [[], ["--split-size", "200K", "-pwithout=group_limit,pruning"]]:
        assert sql(folder, query, *options).output() == b"2\n1\n"


@pytest.mark.parametrize("late", ["40002,0", "40002,oops", "40002,1,2,3"])
def test_a_fault_past_a_limit_counts_under_no_split_size(tmp_path, late):
    """The second match ends the query. The task that finds it would look for one more."""
    rows = [f"{n},{'1.50' if n in (5, 40001) else 9}" for n in range(60000)]
    rows[40002] = late
    write_files(tmp_path, {"t.csv": "id,v\n" + "\n".join(rows) + "\n"})
    query = "SELECT v FROM 't.csv' WHERE id >= 0 AND 3 / v = 2 LIMIT "
    for options in [[], ["--split-size", "100K"]]:
        assert mrctl("sql", query + "2", *options, cwd=tmp_path).output() == b"1.5\n1.5\n"
    cause = "division by zero" if late == "40002,0" else "t.csv:40004"
    mrctl("sql", query + "3", "--split-size", "100K", cwd=tmp_path).assert_refused(1, cause)


def test_a_limit_over_several_tables_is_read_in_their_order(tmp_path):
    write_files(tmp_path, {"a/1.csv": "v\n1\n", "a/2.csv": "v\n2\n", "b.csv": "v\n3\n0\n"})
    query = "FROM (FROM 'a' UNION ALL SELECT 6 UNION ALL FROM 'b.csv') WHERE 6 / v > 0 LIMIT 4"
    assert mrctl("sql", query, "-pstages=many", cwd=tmp_path).output() == b"1\n2\n6\n3\n"


def test_a_limit_ends_a_series(folder):
    cases = {
        "FROM range(1000000000000) LIMIT 3": "0 1 2",
        "SELECT -n FROM range(1e12, 0, -1) t(n) WHERE n % 7000 = 0 LIMIT 1": "-999999994000",
        "FROM range(1e12) ORDER BY range LIMIT 2 OFFSET 999": "999 1000",
        "FROM range(2500) ORDER BY range DESC LIMIT 2": "2499 2498",
        "SELECT count(*), sum(range) FROM range(2500)": "2500 3123750",
    }
    assert (
        sql(folder, ";".join(cases)).output().decode().split() == " ".join(cases.values()).split()
    )


def test_many_alternatives_become_one_lookup(folder):
    alternatives = " OR ".join(f"id = {n}" for n in range(100))
    places(explain(folder, f"SELECT id FROM sale WHERE {alternatives}"), "filter id IN (0, 1, ")


def test_a_join_with_no_condition_says_how_large_it_will_be(folder):
    result = sql(folder, "EXPLAIN SELECT count(*) FROM sale a, sale b")
    assert re.search("warning: a join has no condition.* about [34] billion rows", result.stderr)


def test_64_tables_are_joined_in_any_order_of_writing(folder, rng):
    numbers = rng.sample(range(64), 64)
    tables = ", ".join(f"maker m{n}" for n in numbers)
    links = " AND ".join(
        f"m{n}.maker{' + 0' * (n % 2)} = m{n + 1}.maker" for n in numbers if n < 63
    )
    assert sql(folder, f"SELECT count(*) FROM {tables} WHERE {links}").output() == b"10\n"


def test_too_many_tables_or_stages_are_refused(folder):
    union = " UNION ALL ".join(["FROM maker"] * 257)
    sql(folder, union).assert_refused(2, "more tables than the limit of 256")
    windows = ", ".join(f"count(*) OVER (PARTITION BY id % {n})" for n in range(2, 450))
    result = sql(folder, f"SELECT {windows} FROM sale", "-pstages=many")
    result.assert_refused(2, "more stages than the limit of 400")


def test_an_unknown_optimization_is_refused(folder):
    sql(folder, "SELECT 1", "-pwithout=speed").assert_refused(2, "speed", "pushdown")


# ---- Types that a sample does not show ----

HALF = "".join(f"{n},{n % 3}\n" for n in range(90000))
BEFORE = HALF[: HALF.index("77777,")]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT count(*), max(id) FROM t", "180001\tC17\n"),
        ("SELECT v FROM t WHERE id = 'C17'", "1\n"),
        ("SELECT v FROM t WHERE id LIKE 'C%'", "1\n"),
        ("SELECT count(*) FROM t a JOIN t b USING (id) WHERE a.v = 1", "120001\n"),
        # While `id` is taken for a number, these two fail before the late cell is read.
        ("SELECT sum(1 / (id <> '5.0')::int) FROM t", "180001\n"),
        ("SELECT (SELECT v FROM t WHERE id = '5.0') IS NULL", "true\n"),
        ("DESCRIBE FROM t", "id\ttext\nv\tnumber\n"),
    ],
)
def test_a_late_cell_makes_the_query_plan_again(tmp_path, query, expected):
    write_files(tmp_path, {"t.csv": f"id,v\n{BEFORE}C17,1\n{HALF.removeprefix(BEFORE)}{HALF}"})
    result = mrctl("sql", query, "-tt=t.csv", "--split-size", "400K", cwd=tmp_path)
    assert result.output().decode() == expected


def test_an_error_that_the_true_types_do_not_mend_is_reported(tmp_path):
    write_files(tmp_path, {"t.csv": f"id,v\n{HALF}{HALF}"})
    result = mrctl("sql", "SELECT sum(id / v) FROM 't.csv'", "--split-size", "400K", cwd=tmp_path)
    result.assert_refused(1, "division by zero", "^^^^^^")


def test_a_late_word_where_a_number_is_needed_is_a_bad_record(tmp_path):
    write_files(tmp_path, {"t.csv": f"id,v\n{BEFORE}5,oops\n{HALF}"})
    command = ["sql", "SELECT sum(v) FROM 't.csv'", "--split-size", "400K"]
    mrctl(*command, cwd=tmp_path).assert_refused(1, "t.csv:77779", "oops")
    total = sum(n % 3 for n in [*range(77777), *range(90000)])
    assert mrctl(*command, "--max-bad-records", 1, cwd=tmp_path).output() == b"%d\n" % total


@pytest.mark.parametrize("before", ["0,0\n", BEFORE], ids=["in the sample", "late"])
@pytest.mark.parametrize("test", ["id = 5", "id IN (5, -1)", "id BETWEEN 5 AND 5"])
def test_a_word_that_is_compared_with_a_number_is_a_bad_record(tmp_path, before, test):
    write_files(tmp_path, {"t.csv": f"id,v\n{before}C17,1\n{HALF}"})
    command = ["sql", f"SELECT DISTINCT v FROM 't.csv' WHERE {test}"]
    line = before.count("\n") + 2
    mrctl(*command, cwd=tmp_path).assert_refused(1, f"t.csv:{line}", "C17")
    assert mrctl(*command, "--max-bad-records", 1, cwd=tmp_path).output() == b"2\n"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT id FROM t WHERE id NOT LIKE 'C%' AND id = 5", "5\n"),
        ("SELECT id FROM t WHERE id <> 'C17' AND id IN (5, 9)", "5\n"),
        ("SELECT zip FROM t WHERE zip = 2134", "02134\n"),
    ],
)
def test_a_column_stays_text_where_a_cast_will_do(tmp_path, query, expected):
    write_files(tmp_path, {"t.csv": "id,zip\n5,10001\nC17,02134\n6,20002\n"})
    assert mrctl("sql", query, "-tt=t.csv", cwd=tmp_path).output().decode() == expected


def test_only_what_needs_a_number_reads_a_code_as_one(tmp_path):
    write_files(tmp_path, {"t.csv": "zip\n10001\n02134\n"})
    cases = {
        "FROM t WHERE zip < 10000": "02134",
        "SELECT zip, zip + 1, abs(zip) FROM t WHERE 10000 > trim(zip)": "02134\t2135\t2134",
        "SELECT any_value(zip), sum(zip) FROM t WHERE zip BETWEEN 1 AND 20000": "02134\t12135",
        "FROM t WHERE zip IN (SELECT 2134) AND zip <= ALL (SELECT 3000)": "02134",
    }
    result = mrctl("sql", ";".join(cases), "-tt=t.csv", cwd=tmp_path)
    assert result.output().decode().splitlines() == list(cases.values())
    assert "warning" not in result.stderr


def test_a_code_that_is_only_used_as_a_number_is_read_as_one(tmp_path):
    write_files(tmp_path, {"t.csv": 'k,v\na,05\nb,"1,299.50"\nc,oops\n'})
    command = ["sql", "SELECT sum(v) FROM 't.csv' WHERE v > 1"]
    mrctl(*command, cwd=tmp_path).assert_refused(1, "t.csv:4", "oops")
    assert mrctl(*command, "--max-bad-records", 1, cwd=tmp_path).output() == b"1304.5\n"


# ---- Memory, workers and steps ----


def test_three_small_workers_spill_and_give_the_same_bytes(folder, cluster):
    cluster.start_workers(3, "--memory", "24M")
    wide = "(SELECT id, item, repeat(note, 70) AS text FROM sale)"
    query = (
        f"SELECT a.item % 5, count(DISTINCT a.text), max(length(b.text)) FROM {wide} a "
        f"JOIN {wide} b ON a.id = b.id AND a.text >= b.text GROUP BY 1 ORDER BY 1"
    )
    counts = Counter((n % 2 * 7 or n % 5000) % 5 for n in range(SALES))
    options = ["--master", cluster.address, "--key-file", cluster.key_file, "-pstages=many"]
    printed = sql(folder, query, *options, "--split-size", "300K").output().decode()
    assert printed == "".join(f"{key}\t{counts[key]}\t420\n" for key in range(5))


def test_a_query_is_a_step_between_other_jobs(tmp_path):
    spec = """steps:
  - {name: words, job: wordcount}
  - name: long
    job: sql
    params: {query: "SELECT upper(word) AS word, count FROM words WHERE length(word) > 1"}
  - {job: aggregate, params: {compute: sum(count)}}
"""
    write_files(tmp_path, {"in": "bb a bb cc\n", "s.yaml": spec})
    assert mrctl("run", "s.yaml", "-i", "in", cwd=tmp_path).output() == b"3\n"


@pytest.mark.parametrize(("query", "measure"), [("sum(cuont)", "n"), ("sum(count)", "cuont")])
def test_a_misspelt_name_in_a_later_step_is_found_before_the_first_runs(
    tmp_path, cluster, query, measure
):
    spec = f"""steps:
  - {{name: words, job: wordcount, input: {tmp_path}/in}}
  - {{job: sql, params: {{query: "SELECT {query} AS n FROM words"}}}}
  - {{job: aggregate, params: {{compute: max({measure})}}}}
"""
    write_files(tmp_path, {"in": "a b\n", "s.yaml": spec})
    cluster.start_workers(1)
    job = cluster.submit(tmp_path / "s.yaml")
    assert "cuont" in job.wait().stderr
    assert " map " not in job.log()
