"""The types of a text file's columns, wherever in the file the deciding cell stands."""

import csv
import datetime
import decimal
import io
import shlex

import pytest

from product import ROOT, mrctl, read_manifest, write_files

# More than is read for a first guess.
PADDING = "x" * 200
EARLY_ROWS = 3000


def with_late_cell(usual, late):
    rows = f"{usual},{PADDING}\n" * EARLY_ROWS
    return f"v,note\n{rows}{late},last\n{usual},{PADDING}\n"


def types_of(result):
    return [line.split("\t")[1] for line in result.output().decode().splitlines()]


def test_each_column_has_the_narrowest_type_that_fits(ask):
    columns = [
        ("number", "17", "-0.5", "NA"),
        ("number", '"1,250.00"', "($30.00)", "1e6"),
        ("double", "1", "0.0021060533511106927", ""),
        ("double", "1.5", "-inf", "nan"),
        ("boolean", "true", "FALSE", "-"),
        ("date", "2024-02-29", "01.02.2023", "null"),
        ("timestamp", "2023-05-12", "2023-05-12T08:30:00", ""),
        ("text", "1", "007", "2"),
        ("text", "1", "+8613800000000", "2"),
        ("text", "1", "+33 612 345 678", "2"),
        ("text", "1", "1" * 39, "2"),
        ("text", "1", "2023-05-12", ""),
        ("text", "2023-02-29", "2023-02-28", ""),
        ("text", "$1", "€2", "3"),
        ("null", "", "NA", ""),
    ]
    expected, *rows = zip(*columns, strict=True)
    header = [f"c{place}" for place in range(len(columns))]
    text = "".join(",".join(row) + "\n" for row in [header, *rows])
    assert types_of(ask("DESCRIBE SELECT * FROM 'a.csv'", {"a.csv": text})) == list(expected)


@pytest.mark.parametrize(
    ("usual", "late", "printed"),
    [
        ("1.50", "C17", "1.50\nC17\n"),
        ("1.50", "007", "007\n1.50\n"),
        ("1.50", "0.125", "0.125\n1.5\n"),
        ("1.50", "NA", "1.5\n\n"),
        ("1.50", "1e-300", "1e-300\n1.5\n"),
        ("1.50", "9" * 38, f"1.5\n{'9' * 38}\n"),
        ("", "7", "7\n\n"),
        ("true", "1", "1\ntrue\n"),
        ("2023-5-1", "2023-05-02 08:00", "2023-05-01 00:00:00\n2023-05-02 08:00:00\n"),
        ("2023-5-1", "20230502", "2023-5-1\n20230502\n"),
        ("1", "$2", "1\n2\n"),
        ("$1", "€2", "$1\n€2\n"),
    ],
)
def test_a_late_cell_counts_like_an_early_one(ask, usual, late, printed):
    files = {"a.csv": with_late_cell(usual, late)}
    done = ask("SELECT DISTINCT v FROM 'a.csv' ORDER BY v", files, "--split-size", "100K")
    assert done.output().decode() == printed


def test_a_row_that_a_filter_drops_still_decides_the_type(ask):
    query = "SELECT DISTINCT v FROM 'a.csv' WHERE note <> 'last'"
    assert ask(query, {"a.csv": with_late_cell("1.50", "C17")}).output() == b"1.50\n"


def test_a_query_that_needs_text_finds_the_late_cell_that_gives_it(ask):
    query = "SELECT v FROM 'a.csv' WHERE v LIKE 'C%'"
    assert ask(query, {"a.csv": with_late_cell("1", "C17")}).output() == b"C17\n"


def test_a_late_word_is_a_bad_record_where_a_number_is_needed(ask):
    query, place = "SELECT sum(v) FROM 'a.csv'", f"a.csv:{EARLY_ROWS + 2}"
    files = {"a.csv": with_late_cell("2", "oops")}
    ask(query, files, "--split-size", "100K").assert_refused(1, place, "oops")
    skipping = ask(query, None, "--max-bad-records", 1)
    assert skipping.output() == b"%d\n" % (2 * (EARLY_ROWS + 1))
    assert place in skipping.stderr


@pytest.mark.parametrize("source", ["'a.csv'", "read_csv('a.csv', types = {'v': 'decimal'})"])
def test_two_currencies_in_different_splits_are_not_added(ask, source):
    files = {"a.csv": with_late_cell("1", "€2") + with_late_cell("1", "$2").split("\n", 1)[1]}
    done = ask(f"SELECT sum(v) FROM {source}", files, "--split-size", "100K")
    done.assert_refused(2, "--any-currency")
    assert ask(f"SELECT max(v + 0) FROM {source}", None, "--any-currency").output() == b"2\n"


def test_ordering_a_column_that_one_cell_made_text_shows_that_cell(ask):
    files = {"a.csv": with_late_cell("9", "C17")}
    done = ask("SELECT max(v) FROM 'a.csv'", files, "--split-size", "100K")
    assert done.output() == b"C17\n"
    assert f'a.csv:{EARLY_ROWS + 2}: "C17"' in done.stderr
    assert "types" in done.stderr


@pytest.mark.parametrize("text", ["v,n\n1.10,1\n1.1,2\n", with_late_cell("1.10", "1.1")], ids=len)
def test_two_spellings_of_a_number_in_a_key_are_warned_of(ask, text):
    done = ask("SELECT v FROM 'a.csv' GROUP BY v", {"a.csv": text})
    assert done.output() == b"1.1\n"
    assert "1.10 and 1.1" in done.stderr
    assert "warning" not in ask("SELECT sum(v) FROM 'a.csv'").stderr
    apart = ask("SELECT v FROM read_csv('a.csv', types = {'v': 'text'}) GROUP BY v ORDER BY v")
    assert apart.output() == b"1.1\n1.10\n"


def test_a_declared_type_reads_what_a_guess_would_not(ask):
    types = "{'zip': 'int', 'day': 'date', 'ok': 'boolean'}"
    query = f"SELECT * FROM read_csv('a.csv', types = {types})"
    done = ask(query, {"a.csv": "zip,day,ok\n007,20230512,Y\n+8,2023-05-13 08:00,0\n"})
    assert done.output() == b"7\t2023-05-12\ttrue\n8\t2023-05-13\tfalse\n"
    ask(query, {"a.csv": "zip,day,ok\n1,20230512,maybe\n"}).assert_refused(1, "a.csv:2", "maybe")
    ask(query, {"a.csv": "zap,day,ok\n1,20230512,y\n"}).assert_refused(2, "zip", "zap")


@pytest.mark.parametrize(
    ("text", "option", "value", "printed"),
    [
        ("k,v\na,05/06/2023\n", "--date-order", "dmy", b"2023-06-05\n"),
        ("k;v\na;1.250\n", "--decimal", "comma", b"1250\n"),
    ],
)
def test_an_ambiguous_cell_names_the_option_that_decides(ask, text, option, value, printed):
    ask("SELECT v FROM 'a.csv'", {"a.csv": text}).assert_refused(2, "a.csv:2", option)
    assert ask("SELECT v FROM 'a.csv'", None, option, value).output() == printed
    assert ask("SELECT k FROM 'a.csv'").output() == b"a\n"


def test_times_with_an_offset_move_to_the_zone_and_others_stay(ask):
    text = "k,t\na,2023-01-15T12:00:00Z\nb,2023-07-15 20:00:00.5+08:00\nc,2023-07-15 12:00:00\n"
    assert ask("SELECT t FROM 'a.csv'", {"a.csv": text}).output().decode().splitlines() == [
        "2023-01-15 12:00:00",
        "2023-07-15 12:00:00.5",
        "2023-07-15 12:00:00",
    ]
    moved = ask("SELECT hour(t) FROM 'a.csv'", None, "--time-zone", "Europe/Berlin")
    assert moved.output() == b"13\n14\n12\n"


def test_a_row_of_totals_is_a_bad_record_unless_something_drops_it(ask):
    query, files = "SELECT sum(v) FROM 'a.csv'", {"a.csv": "k,n,v\na,x,1\nb,y,2\nTotal,,3\n"}
    ask(query, files).assert_refused(1, "a.csv:4", "--drop-totals")
    assert ask(query, None, "--drop-totals").output() == b"3\n"
    assert ask(f"{query} WHERE k <> 'Total'").output() == b"3\n"


def test_a_limit_does_not_meet_the_bad_record_after_its_rows(ask):
    files = {"a.csv": "k,v\na,1\nb,2\nc,3\nd,4,5\ne,6\n"}
    assert ask("SELECT k FROM 'a.csv' LIMIT 3", files).output() == b"a\nb\nc\n"
    ask("SELECT k FROM 'a.csv' LIMIT 4").assert_refused(1, "a.csv:5")


def test_columns_without_a_name_of_their_own_get_one(ask):
    files = {"a.csv": ",id,ID,v\n0,1,2,3\n", "b.csv": "1,2\n3,4\n"}
    assert ask("SELECT column0, id, id_1, v FROM 'a.csv'", files).output() == b"0\t1\t2\t3\n"
    assert ask("SELECT column1 FROM 'b.csv'").output() == b"2\n4\n"


def test_a_result_reads_back_with_its_types(ask, tmp_path):
    columns = (
        "'7' AS t, 'NA' AS w, 1e-300::double AS d, INTERVAL 3 DAY AS i, NULL::date AS day, "
        "struct_pack(city := 'a\"b', n := 2) AS s"
    )
    ask(f"SELECT {columns}", None, "-o", "out").output()
    assert read_manifest(tmp_path / "out")["table"]["types"][:2] == ["text", "text"]
    assert types_of(ask("DESCRIBE FROM 'out'")) == types_of(ask(f"DESCRIBE SELECT {columns}"))
    done = ask("SELECT t || w, d, i * 2, day, s.city, s.n + 1 FROM 'out'")
    assert done.output() == b'7NA\t1e-300\t6 days\t\ta"b\t3\n'


def random_row(rng):
    number = decimal.Decimal(rng.randint(-(10 ** rng.randint(0, 20)), 10 ** rng.randint(0, 20)))
    moment = datetime.datetime.min + datetime.timedelta(seconds=rng.randrange(9998 * 365 * 86400))
    text = "".join(rng.choices(["a", "é", "茶", "1", ",", '"', "\n", " b"], k=rng.randint(0, 6)))
    row = [f"{number.scaleb(-rng.randint(0, 6)).normalize():f}", moment.date(), moment, f"<{text}>"]
    return ["" if place < 3 and rng.random() < 0.1 else str(v) for place, v in enumerate(row)]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_random_rows_come_back_as_they_were_written(ask, rng, quoting):
    rows, text = [random_row(rng) for _ in range(6000)], io.StringIO()
    csv.writer(text, quoting=quoting).writerows([["n", "d", "t", "s"], *rows])
    whole = ask("SELECT * FROM 'a.csv'", {"a.csv": text.getvalue()}).output()
    assert list(csv.reader(io.StringIO(whole.decode()), delimiter="\t")) == rows
    assert ask("SELECT * FROM 'a.csv'", None, "--split-size", "20K").output() == whole


def test_the_examples_print_what_the_manual_shows(tmp_path):
    blocks = (ROOT / "docs/formats.md").read_text().split("```console\n")[1:]
    assert blocks
    for block in blocks:
        for example in ("\n" + block.split("```")[0]).split("\n$ ")[1:]:
            command, shown = example.removesuffix("\n").split("\n", 1)
            program, *arguments = shlex.split(command)
            if program == "cat":
                write_files(tmp_path, {arguments[0]: shown + "\n"})
            elif (done := mrctl(*arguments, cwd=tmp_path)).returncode == 0:
                assert done.stdout.decode() == shown + "\n", command
            else:
                assert shown in done.stderr, command
