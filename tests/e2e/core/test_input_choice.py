"""Which files a job reads, and whether a former result is still as it was written."""

import os

import pytest

from product import mrctl, read_manifest, write_files


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def count_words(*paths, options=()):
    return mrctl("run", "wordcount", *(word for path in paths for word in ("-i", path)), *options)


@pytest.fixture(params=[[], ["--upload"]], ids=["in place", "uploaded"])
def how(request):
    return request.param


@pytest.mark.parametrize(
    "paths", [["d", "d/x"], ["d/x", "d"], ["d/*", "d/../d/x"], ["d", "link"], ["link", "d"]]
)
def test_a_file_that_is_reached_twice_is_read_once(tmp_path, paths, how):
    write_files(tmp_path, {"d/x": "a\n"})
    os.symlink("d/x", "link")
    done = count_words(*paths, options=how)
    assert done.output() == b"a\t1\n"
    assert "reached twice" in done.stderr


def test_hard_links_are_files_of_their_own(tmp_path):
    write_files(tmp_path, {"d/monday": "a\n"})
    os.link("d/monday", "d/tuesday")
    os.symlink("tuesday", "d/latest")
    assert count_words("d").output() == b"a\t2\n"


@pytest.mark.parametrize("path", ["d", "d/*"])
def test_a_former_result_among_other_files_is_passed_over(tmp_path, path, how):
    write_files(tmp_path, {"d/x": "a\n", "d/_june": "b\n", "d/_SUCCESS": "c\n"})
    count_words("d", options=["-o", "d/out"]).output()
    done = count_words(path, options=how)
    assert done.output() == b"a\t1\n"
    assert "d/out/ is a job's result" in done.stderr
    assert "d/_june is passed over" in done.stderr
    assert count_words(path, "d/out", options=how).output() == b"1\t1\na\t2\n"


def test_a_folder_of_results_is_read(tmp_path, how):
    write_files(tmp_path, {"x": "a\n"})
    for day in ["days/1", "days/2"]:
        count_words("x", options=["-o", day]).output()
    done = count_words("days", options=how)
    assert done.output() == b"1\t2\na\t2\n"
    assert "warning" not in done.stderr


DAMAGE = {
    "cut short": (lambda part: part.write_bytes(part.read_bytes()[:-7]), "bytes"),
    "changed": (lambda part: part.write_bytes(part.read_bytes()[:-2] + b"7\n"), "checksum"),
    "removed": (lambda part: part.unlink(), "missing"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_part_is_not_taken_for_the_result(tmp_path, damage):
    write_files(tmp_path, {"in": "".join(f"w{number}\n" for number in range(3000))})
    count_words("in", options=["-o", "out", "-r", 2]).output()
    parts = sorted((tmp_path / "out").glob("part-*"))
    assert read_manifest(tmp_path / "out")["part_sizes"] == [p.stat().st_size for p in parts]
    spoil, cause = DAMAGE[damage]
    spoil(parts[1])
    count_words("out", options=["--split-size", "1K"]).assert_refused(1, "part-r-00001", cause)
    printed = mrctl("cat", "out")
    assert printed.returncode == 1 and cause in printed.stderr
    os.remove("out/_JOB.json")
    assert count_words("out").output()
