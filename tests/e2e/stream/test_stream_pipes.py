"""A failure anywhere in a command's pipe fails the attempt."""

import pytest

from product import mrctl, write_files

SCRIPTS = {
    "bad.py": "raise ValueError('no such price')\n",
    "many.py": "for i in range(10**6): print(i)\n",
    "in": "a\nb\n",
}


@pytest.fixture
def stream(tmp_path):
    write_files(tmp_path, SCRIPTS)
    options = ["-i", "in", "--max-attempts", 1, "-p", "files=bad.py,many.py", "-p", "reducer=NONE"]
    return lambda mapper: mrctl("run", "stream", *options, "-p", f"mapper={mapper}", cwd=tmp_path)


@pytest.mark.parametrize(
    ("mapper", "cause"),
    [
        ("python3 bad.py | cut -f1", "no such price"),
        ("cat | python3 bad.py | head -n 1", "no such price"),
        ("(cat; exit 3) | cat", "status 3"),
        ("false | cat; echo done", "status 1"),
        ("echo $(false | cat)", "status 1"),
        ("f() { false | cat; }; f", "status 1"),
        ("grep -E '(' | cat", "status 2"),
        ("cta | sort", "line 1: cta"),
    ],
)
def test_a_failure_in_a_pipe_fails_the_job(stream, mapper, cause):
    stream(mapper).assert_refused(1, cause)


@pytest.mark.parametrize(
    ("mapper", "printed"),
    [
        ("grep zzz | cut -f1", b""),
        ("cat | LC_ALL=C grep zzz", b""),
        ("grep zzz", b""),
        ("grep zzz || [ $? -eq 1 ]", b""),
        ("yes | head -n 1", b"y\n"),
        ("set -eu; python3 many.py | sed 1q", b"0\n"),
        ("if cat | grep -q zzz; then echo yes; else echo no; fi", b"no\n"),
        ("(python3 bad.py || true) | cat", b""),
        (r"echo 'a\tb' {1,2} | cat", b"a\tb {1,2}\n"),
    ],
)
def test_what_is_no_failure_passes(stream, mapper, printed):
    assert stream(mapper).output() == printed
