"""`mrctl report`, as far as it shows without a browser."""

import csv
import io
import json
import re

import pytest

from page_client import NASTY, NOT_UTF8
from product import mrctl, read_files, write_files

REPORT_SIZE_MAX = 2_000_000


def report(folder, content, *job):
    """The preview in the report of one job's output, and the report."""
    write_files(folder, {"in": content})
    mrctl("run", *job, "-i", "in", "-o", "out", cwd=folder).output()
    assert mrctl("report", "out", "-o", "r.html", cwd=folder).output() == b""
    html = (folder / "r.html").read_bytes()
    assert len(html) < REPORT_SIZE_MAX
    (preview,) = json.loads(re.search(r'id="data"[^>]*>([^<]*)</script>', html.decode())[1])
    return preview, html.decode()


@pytest.mark.parametrize("options", [[], ["-r", 4, "--compress", "gz"]])
def test_the_rows_are_those_of_the_result(tmp_path, rng, options):
    pieces = ["a", '"', "\t", "\n", ",", "中", "</script>", "<!--", "\\", "\u2028"]
    rows = [[f"x{''.join(rng.choices(pieces, k=4))}x", str(number)] for number in range(200)]
    csv.writer(table := io.StringIO()).writerows([["text", "n"], *rows])
    job = ["topn", "-p", "by=n", "-p", "n=1", "-p", "group=n", "--separator", ",", *options]
    preview, _ = report(tmp_path, table.getvalue(), *job)
    assert sorted(preview["rows"]) == sorted(rows)
    assert [column["name"] for column in preview["columns"]] == ["text", "n"]
    assert (preview["input_rows"], preview["row_count"]) == (200, 200)
    assert preview["inputs"] == ["in"]


@pytest.mark.parametrize("count", [0, 5000, 5001, 300_000])
def test_a_long_result_is_cut_and_counted(tmp_path, count):
    lines = [f"{number:07}" for number in range(count)]
    preview, _ = report(tmp_path, "".join(f"{line}\n" for line in lines), "sort", "-r", 3)
    assert (preview["rows"], preview["row_count"]) == ([[line] for line in lines[:5000]], count)


@pytest.mark.parametrize("options", [["-r", 1], ["-r", 3, "--compress", "zst"]])
def test_a_long_result_brings_the_leaders_of_each_column_of_numbers(tmp_path, rng, options):
    """Quoted line breaks lie across the ends of the stretches that are read."""
    lows, highs = (rng.sample(range(-(10**6), 10**6), 20_000) for _ in range(2))
    rows = [
        [f"k\n{n}\nk", f"{low}.5", str(highs[n]) if n % 9 else ""] for n, low in enumerate(lows)
    ]
    csv.writer(table := io.StringIO()).writerows([["key", "a", "b"], *rows])
    job = ["aggregate", "-p", "group=key", "-p", "compute=min(a),max(b)", *options]
    leaders = report(tmp_path, table.getvalue(), *job)[0]["leaders"]

    def largest(column):
        return sorted((row for row in rows if row[column]), key=lambda r: -float(r[column]))[:20]

    assert sorted(map(tuple, leaders["rows"])) == sorted({*map(tuple, largest(1) + largest(2))})
    assert (leaders["among"], sorted(leaders["ranked"])) == (20_000, [0, 1])


def test_a_column_whose_leader_is_too_long_has_none(tmp_path):
    words = " ".join([*map("w{}".format, range(6000)), "z" * 5000, "z" * 5000])
    preview, _ = report(tmp_path, words, "wordcount")
    assert "leaders" not in preview and preview["row_count"] == 6001


def test_a_long_result_of_a_command_is_counted_too(tmp_path):
    preview, _ = report(tmp_path, "a\n", "stream", "-p", "mapper=cat", "-p", "reducer=seq 7000")
    assert (len(preview["rows"]), preview["row_count"]) == (5000, 7000)


def test_a_long_pipeline_does_not_claim_the_rows_of_all_its_steps(tmp_path):
    write_files(tmp_path, {"spec.yaml": "steps: [{job: wordcount}, {job: sort}]"})
    preview, _ = report(tmp_path, " ".join(map(str, range(6000))), "spec.yaml")
    assert (len(preview["rows"]), preview["row_count"], preview["steps"]) == (5000, None, 2)


@pytest.mark.parametrize("line", ["中" * 2_000_000, "<" * 2000, "中" * 400], ids=len)
def test_long_cells_are_cut_at_a_character(tmp_path, line):
    count = 2_000_000 // len(line) + 1
    preview, _ = report(tmp_path, f"{line}\n" * count, "grep", "-p", "pattern=.")
    cut = line.encode()[:1000].decode(errors="ignore") + "…"
    assert 0 < len(preview["rows"]) < count == preview["row_count"]
    assert preview["rows"] == [[cut]] * preview["cut_cells"]


def test_a_wide_result_keeps_its_first_columns(tmp_path):
    names, cells = [f"c{number}" for number in range(300)], [str(number) for number in range(300)]
    table = f"{','.join(names)}\n{','.join(cells)}\n"
    preview, _ = report(tmp_path, table, "topn", "-p", "by=c0")
    assert (preview["rows"], preview["column_count"]) == ([cells[:100]], 300)


def test_names_add_no_markup(tmp_path):
    preview, html = report(tmp_path, "a\n", "wordcount", "--name", NASTY + NOT_UTF8)
    assert preview["name"] == NASTY + "\ufffd"
    titled = mrctl("report", "out", "--title", f"</title>{NASTY}{NOT_UTF8}", cwd=tmp_path).output()
    for text in (html, titled.decode()):
        assert "<img" not in text and "<!--" not in text and text.count("</title>") == 1
        assert "Permission is hereby granted" in text, "Chart.js's licence goes with it"


def test_a_report_that_cannot_be_made_leaves_all_as_it_was(tmp_path):
    report(tmp_path, "a b\n", "wordcount", "-r", 2)
    before = read_files(tmp_path)

    def attempt(*arguments):
        return mrctl("report", *arguments, cwd=tmp_path)

    attempt("-o", "r.html").assert_refused(2, "OUTPUT...")
    attempt("out", "-o", "s3://shop/r.html").assert_refused(2, "on this machine")
    attempt("out", "-o", "in").assert_refused(2, ".html")
    attempt(*["out"] * 101, "-o", "r.html").assert_refused(2, "limit of 100")
    attempt("out", "absent", "-o", "r.html").assert_refused(1, "absent", "_JOB.json")
    attempt("out", "-o", "absent/r.html").assert_refused(1, "absent/r.html", "No such file")
    assert read_files(tmp_path) == before
    (tmp_path / "out" / "part-r-00001").unlink()
    attempt("out", "-o", "r.html").assert_refused(1, "part-r-00001 is missing")


def test_a_report_replaces_only_a_report_and_names_no_folder(tmp_path):
    write_files(tmp_path, {"private/in": "a\n", "page.html": "<!doctype html>\n<p>Mine"})
    mrctl("run", "wordcount", "-i", "private/in", "-o", "private/out", cwd=tmp_path).output()
    report = ["report", "private/out", "-o", "page.html"]
    mrctl(*report, cwd=tmp_path).assert_refused(2, "page.html", "--overwrite")
    assert (tmp_path / "page.html").read_text().endswith("Mine")
    mrctl(*report, "--overwrite", cwd=tmp_path).output()
    mrctl(*report, cwd=tmp_path).output()
    assert "private/" not in (tmp_path / "page.html").read_text()


def test_a_report_of_a_query_names_no_folder_wherever_it_stands(tmp_path):
    folder = tmp_path / "o'private place"
    write_files(folder, {"a.csv": "url\n/api/v1/users\n", "b.csv": "n\n1\n", "c.csv": "m\n2\n"})
    spelt = str(folder).replace("'", "''")
    query = f"""SELECT a.filename, url, (SELECT max(n) FROM '{spelt}/b.csv'), m
        -- see {tmp_path}/notes
        FROM a, read_csv($other) WHERE url = '/api/v1/users'"""
    options = ["-t", f"a={folder}/a.csv", "--var", f"other={folder}/c.csv", "--name", folder]
    mrctl("sql", query, *options, "-o", folder / "out").output()
    html = mrctl("report", folder / "out").output().decode()
    assert "private place/" not in html and str(tmp_path) not in html
    (preview,) = json.loads(re.search(r'id="data"[^>]*>([^<]*)</script>', html)[1])
    assert preview["rows"] == [["…/a.csv", "/api/v1/users", "1", "2"]]
    assert sorted(preview["inputs"]) == ["a.csv", "b.csv", "c.csv"]
    shown = query.replace(spelt, "…").replace(str(tmp_path), "…")
    assert preview["queries"] == [{"step": 1, "text": shown}]


def test_a_long_query_is_cut_and_a_command_is_left_out(tmp_path):
    query = f"SELECT * FROM input WHERE n IN ({', '.join(map(str, range(15_000)))})"
    steps = [{"job": "sql", "params": {"query": query}}]
    steps.append({"job": "stream", "params": {"mapper": "cat # hush"}})
    write_files(tmp_path, {"spec.yaml": json.dumps({"steps": steps})})
    preview, html = report(tmp_path, "n,m\n1,2\n", "spec.yaml")
    assert preview["queries"] == [{"step": 1, "text": query[:16_384] + "…"}]
    assert preview["question"] == "sql → stream" and "hush" not in html
