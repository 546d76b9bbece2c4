"""JSON Lines, arrays of objects, and objects one after another."""

import gzip
import json

import duckdb
import pytest

EARLY = json.dumps({"id": 1, "user": {"city": "Oslo"}, "note": "x" * 200}) + "\n"
EARLY_ROWS = 3000  # more than is read for a first guess
SPLITS = ("--split-size", "100K")


def with_late_line(line):
    return {"e.jsonl": EARLY * EARLY_ROWS + line + "\n" + EARLY}


def random_event(rng, number):
    words = ["tea", 'a"b', "back\\slash", "茶", "😀", "}],{", "two words"]
    event = {
        "id": 2**53 + number,
        "amount": rng.randint(-9999, 9999) / 4,
        "ok": rng.choice([True, False, None]),
        "day": f"2023-05-{rng.randint(10, 28)}",
        "user": {"city": rng.choice(words), "home": {"floor": rng.randint(0, 9)}},
        "tags": rng.choices(words, k=rng.randint(0, 3)),
    }
    keys = [key for key in event if key == "id" or rng.random() < 0.9]
    return {key: event[key] for key in (keys if rng.random() < 0.8 else reversed(keys))}


def lines(events, **options):
    return "".join(json.dumps(event, **options) + "\n" for event in events)


FORMS = {
    "e.jsonl": lines,
    "compact.ndjson": lambda events: lines(events, separators=(",", ":"), ensure_ascii=False),
    "windows.json": lambda events: "\ufeff" + lines(events).replace("\n", "\r\n\r\n").strip(),
    "e.jsonl.gz": lambda events: gzip.compress(lines(events).encode()),
    "array.json": json.dumps,
    "indented-array.json": lambda events: "\ufeff" + json.dumps(events, indent=2),
    "indented.jsonl": lambda events: lines(events, indent="\t"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_rows_that_duckdb_finds_in_plain_lines(ask, rng, tmp_path, name):
    events = [random_event(rng, number) for number in range(3000)]
    (tmp_path / "oracle.jsonl").write_text(lines(events))
    columns = "id, (amount * 4)::int, ok, day + 1, user.city, user.home.floor, tags[2], len(tags)"
    expected = tmp_path / "expected.tsv"
    duckdb.sql(
        f"COPY (SELECT {columns} FROM '{tmp_path}/oracle.jsonl' ORDER BY id) "
        f"TO '{expected}' (HEADER false, DELIMITER '\t', QUOTE '')"
    )
    done = ask(f"SELECT {columns} FROM '{name}'", {name: FORMS[name](events)}, *SPLITS)
    assert done.output() == expected.read_bytes()


@pytest.mark.parametrize(
    ("line", "query", "printed"),
    [
        ('{"error": "x"}', "SELECT max(error) FROM 'e.jsonl'", "x"),
        ('{"user": {"age": 3}}', "SELECT max(user.age) FROM 'e.jsonl'", "3"),
        ('{"id": 2, "e": 5}', "SELECT * FROM 'e.jsonl' WHERE id = 2", "2\t\t\t5"),
        (
            '{"user": {"age": 3}}',
            "FROM 'e.jsonl' SELECT user WHERE id IS NULL",
            '{"city":null,"age":3}',
        ),
        ('{"id": "C17"}', "SELECT max(id) FROM 'e.jsonl'", "C17"),
        ('{"id": "17"}', "SELECT max(id + 0) FROM 'e.jsonl'", "17"),
        ('{"id": "N/A"}', "SELECT count(*) - count(id) FROM 'e.jsonl'", "1"),
        ('{"id": [1, {"a": 2}]}', "SELECT max(id) FROM 'e.jsonl'", '[1,{"a":2}]'),
        ('{"ID": 7}', "SELECT max(id) FROM 'e.jsonl'", "7"),
        ('{"ID": 7, "id": 2}', "SELECT max(id), max(ID_1) FROM 'e.jsonl'", "2\t7"),
    ],
)
def test_a_late_line_counts_like_an_early_one(ask, line, query, printed):
    assert ask(query, with_late_line(line), *SPLITS).output().decode() == printed + "\n"


def test_a_field_that_never_comes_is_an_error_with_the_nearest_name(ask):
    done = ask("SELECT max(eror) FROM 'e.jsonl'", with_late_line('{"error": "x"}'))
    done.assert_refused(2, "eror", "error")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"id": 2, "note": "cut', "broken JSON"),
        (b'{"id": 2, "note": [1, tru]}', "broken JSON"),
        (b'{"id": 2} {"id": 3}', "broken JSON"),
        (b"[1, 2]", "not a JSON object"),
        (b'{"id": 2, "id": 3}', "twice"),
        (b'{"id": 2, "note": "\xff"}', "--encoding"),
        (b'{"note": ' + b"[" * 100000 + b"]" * 100000 + b"}", "deeper than the limit of 64"),
    ],
    ids=range(7),
)
def test_a_faulty_line_is_a_bad_record(ask, line, cause):
    query = "SELECT sum(id) FROM 'e.jsonl'"
    files = {"e.jsonl": b'{"id": 1}\n\n' + line + b'\n{"id": 4}\n'}
    ask(query, files).assert_refused(1, "e.jsonl:3", cause)
    assert ask(query, None, "--max-bad-records", 1).output() == b"5\n"


def test_a_broken_first_line_does_not_hide_the_lines_after_it(ask):
    files = {"e.json": '{"id": 1, "cut\n{"id": 2}\n'}
    assert ask("SELECT id FROM 'e.json'", files, "--max-bad-records", 1).output() == b"2\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[\n{"a": 1},\n{"a": 2}', ["e.json:3", "cut short"]),
        ('[\n{"a": 1},\n{"a": "x\n"}]', ["e.json:3", "does not end"]),
        ('[\n{"a": 1}]\n]', ["e.json:3", "never opened"]),
        ('[\n{"a": 1},\n{"a":\n 2 3}]', ["e.json:3", "broken JSON"]),
    ],
)
def test_a_damaged_array_is_an_error_with_its_line(ask, text, words):
    ask("SELECT sum(a) FROM 'e.json'", {"e.json": text}).assert_refused(1, *words)


def test_an_array_on_one_line_may_be_larger_than_memory(ask):
    item = json.dumps({"a": 1, "note": "x" * 1000})
    files = {"e.json.gz": gzip.compress(f"[{','.join([item] * 70000)}]".encode(), 1)}
    assert ask("SELECT sum(a) FROM 'e.json.gz'", files, "--memory", "32M").output() == b"70000\n"


def test_equal_nested_values_are_one_group_however_they_were_written(ask):
    text = '{"v": {"a": 1.0, "b": ["\\u00e9"]}}\n{"v":{ "b":[ "é" ],"a":1,"c":null}}\n'
    done = ask("SELECT v, count(*) FROM 'e.jsonl' GROUP BY v", {"e.jsonl": text})
    assert done.output().decode() == '{"a":1,"b":["é"],"c":null}\t2\n'


def test_an_empty_string_is_a_value_but_nan_is_none(ask):
    text = '{"s": "", "n": NaN}\n{"s": null, "n": 2}\n{"s": "x", "n": 1}\n'
    done = ask("SELECT count(s), count(n), sum(n) FROM 'e.jsonl'", {"e.jsonl": text})
    assert done.output() == b"2\t2\t3\n"


def test_objects_with_ever_new_keys_are_maps(ask):
    files = {"e.jsonl": lines({"m": {f"k{i}": i}} for i in range(60000))}
    assert ask("SELECT sum(m['k59999']) FROM 'e.jsonl'", files, *SPLITS).output() == b"59999\n"
    assert ask("SELECT m FROM 'e.jsonl' LIMIT 1").output() == b'{"k0":0}\n'


def test_rows_with_ever_new_keys_meet_the_limit_on_columns(ask):
    files = {"e.jsonl": lines({f"k{i}": i} for i in range(60000))}
    ask("SELECT * FROM 'e.jsonl'", files).assert_refused(1, "e.jsonl", "limit of 4096")


def test_from_and_encoding_say_what_a_name_does_not(ask):
    files = {"dump": '[{"city": "北京"}]'.encode("utf-16")}
    done = ask("SELECT city FROM 'dump'", files, "--from", "json", "--encoding", "utf-16")
    assert done.output().decode() == "北京\n"
    ask("SELECT city FROM read_json('dump')").assert_refused(1, "--encoding")


def test_json_under_another_name_is_not_taken_for_a_table_of_text(ask):
    query, files = "SELECT count(*) FROM 'app.log'", {"app.log": '{"a":1}\n{"a":2}\n'}
    ask(query, files).assert_refused(2, "app.log", "--from jsonl")
    assert ask(query, files, "--from", "jsonl").output() == b"2\n"
    assert ask(query, files, "--from", "csv", "--header", "no").output() == b"2\n"
