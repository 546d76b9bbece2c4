"""The examples in docs/sql.md print what it shows, and its queries give the rows of their jobs."""

import re
import shlex

from product import EXAMPLES, ROOT, mrctl, write_files
from queries import assert_same_rows, cells, sql

# A command ends at the first line end that is not within its quotes.
EXAMPLE = r"""^\$ ((?:[^"'\n]|"[^"]*"|'[^']*')*)\n(.*?)(?=^\$ |^```)"""


def test_the_examples_print_what_the_manual_shows(tmp_path):
    (tmp_path / "jobs").symlink_to(ROOT / "jobs")
    examples = re.findall(EXAMPLE, (ROOT / "docs/sql.md").read_text(), re.MULTILINE | re.DOTALL)
    assert examples
    for command, shown in examples:
        program, *words = shlex.split(command)
        if program == "cat":
            write_files(tmp_path, {words[0]: shown})
            continue
        done = mrctl(*words, cwd=tmp_path)
        assert (done.stdout.decode() if done.returncode == 0 else done.stderr) == shown, command


def test_the_query_in_the_readme_gives_the_rows_of_the_job_beside_it():
    readme = (ROOT / "README.md").read_text().replace("\\\n", "")
    query, job = re.findall(r"^build/mrctl ((?:sql|run aggregate) .*)$", readme, re.MULTILINE)
    of_query, of_job = (mrctl(*shlex.split(words), cwd=ROOT).output() for words in (query, job))
    assert of_job
    assert_same_rows(cells(of_query), cells(of_job), in_order=True)


def test_the_queries_on_listings_give_the_rows_of_their_jobs():
    script = EXAMPLES / "listings.sql"
    specs = re.findall(r"^-- (\S+)$", script.read_text(), re.MULTILINE)
    assert sorted(specs) == sorted(spec.stem for spec in EXAMPLES.glob("*.yaml"))
    of_jobs = b"".join(mrctl("run", EXAMPLES / f"{spec}.yaml").output() for spec in specs)
    paths = ["--var", "phones=phones.txt", "--var", "laptops=laptops.txt"]
    of_queries = mrctl("sql", "-f", script, *paths, cwd=EXAMPLES).output()
    assert_same_rows(cells(of_queries), cells(of_jobs), in_order=True)


def test_the_query_for_the_top_of_each_order_gives_the_rows_of_its_job():
    manual = (ROOT / "docs/sql.md").read_text()
    columns, query = re.search(r'--columns (\S+) "([^"]*examples/orders[^"]*)"', manual).groups()
    of_query = sql(query.replace("<= 1", "<= 3"), "--columns", columns, cwd=ROOT).output()
    of_job = mrctl("run", "order-topn", "-i", EXAMPLES / "orders.csv", "-pn=3").output()
    assert_same_rows(cells(of_query), cells(of_job.replace(b",", b"\t")), in_order=False)
