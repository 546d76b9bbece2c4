"""The examples in docs/sql.md print what it shows."""

import re
import shlex

from product import ROOT, mrctl, write_files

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
