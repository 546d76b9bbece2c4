"""`meson install` from a clone that is then deleted. These need no Docker engine."""

import re
import shutil
from pathlib import Path

import pytest

from deployment import PARQUET_QUERY, SAMPLE_RESULT, call
from product import ROOT, run

pytestmark = pytest.mark.xdist_group("prefix")

PROGRAMS = ["mrctl", "mr-master", "mr-worker"]


def test_the_installed_programs_run_the_main_job(prefix):
    orders = prefix / "share/minimr/examples/orders.csv"
    result = run(prefix / "bin/mrctl", "run", "order-topn", "-i", orders, "-p", "n=2")
    assert result.output().decode() == SAMPLE_RESULT


def test_the_installed_programs_query_parquet(prefix, parquet):
    folder, answer = parquet
    assert call(prefix / "bin/mrctl", "sql", PARQUET_QUERY.format(folder / "*.parquet")) == answer


def test_the_installed_specs_find_their_data(prefix):
    specs = sorted((prefix / "share/minimr/examples").glob("*.yaml"))
    assert specs
    for spec in specs:
        assert run(prefix / "bin/mrctl", "run", spec).output(), spec


def test_the_installed_script_writes_the_report_of_the_listings(prefix, tmp_path):
    report = tmp_path / "listings.html"
    call(prefix / "share/minimr/examples/report-listings", report, env={"MINIMR_BUILD": ""})
    assert "非国产" in report.read_text()


def test_a_job_from_another_folder_is_linked_in(prefix, tmp_path):
    (tmp_path / "lines").write_text("a\nthree\n茶\n")
    assert (
        call(prefix / "bin/mrctl", "run", "line-lengths", "-i", tmp_path / "lines") == "1\n5\n3\n"
    )


@pytest.mark.parametrize("job", ["tests/deploy/line_lengths.c", "jobs/examples/top_amounts.c"])
def test_a_job_compiles_against_the_installed_headers_alone(prefix, tmp_path, job):
    source = shutil.copy(ROOT / job, tmp_path)
    call("cc", "-Werror", "-I", prefix / "include/minimr", "-c", source, "-o", tmp_path / "job.o")
    assert (tmp_path / "job.o").stat().st_size > 0


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_man_page_has_the_version_and_every_option(prefix, name):
    program = prefix / "bin" / name
    page = run(Path("man"), "--warnings", "-l", prefix / f"share/man/man1/{name}.1")
    assert page.stderr == ""
    version = re.fullmatch(rf"{name} ([\d.]+)\n", call(program, "--version"))[1]
    usage = call(program, *(["submit"] if name == "mrctl" else []), "--help")
    flags = re.findall(r"^  (?:-., )?(--[a-z-]+)", usage, re.MULTILINE)
    assert "--key-file" in flags
    for word in [f"minimr {version}", *flags]:
        assert word in page.output().decode()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("mrctl sub", "submit"),
        ("mrctl rep", "report"),
        ("mrctl report out --ti", "--title"),
        ("mr-master --http-a", "--http-advertise"),
        ("mrctl run line-", "line-lengths"),
        ("mrctl submit sort --upl", "--upload"),
        ("mrctl run sort --inp", "--input"),
        ("mrctl run sort --date-order ", "dmy mdy"),
        ("mrctl run grep -p pat", "pattern="),
        ("mrctl run grep --input ", ""),
        ("mrctl streaming -numR", "-numReduceTasks"),
        ("mrctl streaming -io ", "text keyonlytext"),
        ("mrctl sq", "sql"),
        ("mrctl help sq", "sql"),
        ("mrctl sql --tab", "--table"),
        ("mrctl sql -p withou", "without="),
        ("mrctl pipe ", "map reduce"),
        ("mrctl pipe map word", "wordcount"),
        ("mrctl pipe map grep -p pat", "pattern="),
        ("mrctl priority 7 ", "low normal high"),
        ("mrctl list --state ", "queued running succeeded failed cancelled"),
        ("mr-master --state", "--state-dir"),
        ("mr-worker --adv", "--advertise"),
    ],
)
def test_bash_completes(prefix, typed, offered):
    words = typed.split(" ")
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _minimr "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}" """
    completion = prefix / "share/bash-completion/completions" / words[0]
    program = prefix / "bin" / words[0]
    assert call("bash", "-c", script, completion, program, *words[1:]) == offered + "\n"


def test_systemd_accepts_the_units(prefix):
    units = [prefix / f"lib/systemd/system/mr-{name}.service" for name in ("master", "worker")]
    pages = {"MANPATH": str(prefix / "share/man")}
    result = run(Path("systemd-analyze"), "verify", *units, env=pages)
    # An unknown key is only a warning. The host's own units may cause others.
    assert result.returncode == 0 and "mr-" not in result.stderr, result
