"""`mrctl sql` on a terminal: the aligned table, and the prompt."""

import signal
import stat

import pytest

from cluster import wait_for
from product import write_files
from terminal import Terminal

PROMPT = "sql> "


def test_a_result_is_aligned_by_width_and_cannot_move_the_cursor(tmp_path):
    rows = 'name,n,note\n小明,1200.5,\ne\u0301,7,"a\nb\x1b[2J\u202e\x9b"\n'
    write_files(tmp_path, {"a.csv": rows})
    with Terminal("sql", "FROM 'a.csv'", cwd=tmp_path) as terminal:
        header, *rest = terminal.read_until("rows)\n").splitlines()[-5:]
        assert header.endswith("name |      n | note")  # after what is left of the progress bar
        assert rest == [
            "-----+--------+------------------------",
            "小明 | 1200.5 |",
            "e\u0301    |      7 | a\\nb\\x1b[2J\\u202e\\u009b",
            "(2 rows)",
        ]
        assert terminal.wait() == 0


def test_a_result_longer_than_what_is_measured_is_shown_whole():
    query = "SELECT repeat('x', 2000) || chr(10) || range AS t FROM range(3000)"
    with Terminal("sql", query) as terminal:
        for number in range(3000):
            terminal.read_until(f"x\\n{number}\n")
        assert terminal.read_until(")\n") == "(3000 rows)\n"
        assert terminal.wait() == 0


def ask(terminal, keys, answer):
    terminal.read_until(PROMPT)
    terminal.type(keys)
    return terminal.read_until(answer)


def test_the_prompt_keeps_views_and_outlives_errors():
    with Terminal("sql") as terminal:
        ask(terminal, "CREATE VIEW v AS\n", "...> ")
        terminal.type("SELECT '茶;' || 'x' AS t;\n")
        assert "line 1: " in ask(terminal, "SELECT tt FROM v;\n", 'did you mean "t"?')
        ask(terminal, "CREATE VIEW v AS SELECT 1;\n", "exists")
        assert "茶;x" in ask(terminal, "FROM v;\n", "(1 row)")
        ask(terminal, "help\n", "strftime(")
        ask(terminal, "\x04", "\n")
        assert terminal.wait() == 0


def test_the_history_is_private_and_outlives_the_prompt(home):
    for keys in ["SELECT 6 * 7;\n", "\x1b[A\n"]:
        with Terminal("sql") as terminal:
            assert "42\n" in ask(terminal, keys, "(1 row)")
            ask(terminal, "quit\n", "\n")
            assert terminal.wait() == 0
    assert stat.S_IMODE((home / "state/minimr/sql_history").stat().st_mode) == 0o600


def test_ctrl_c_drops_what_was_typed():
    with Terminal("sql") as terminal:
        ask(terminal, "SELECT 'unclosed\n", "...> ")
        terminal.type("\x03")
        assert "42\n" in ask(terminal, "SELECT 6 * 7;\n", "(1 row)")
        ask(terminal, "\\q\n", "\n")
        assert terminal.wait() == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_just_after_the_prompt_is_drawn_ends_it(number):
    with Terminal("sql") as terminal:
        terminal.read_until(PROMPT)
        terminal.process.send_signal(number)
        assert terminal.wait() == -number


def test_ctrl_c_cancels_a_query_and_sigterm_also_ends_the_prompt(cluster):
    def states():
        return [job["state"] for job in cluster.query("list")]

    with Terminal("sql", "--master", cluster.address, "--key-file", cluster.key_file) as terminal:
        ask(terminal, "SELECT 1;\n", "submitted job")  # it has no worker, and so waits
        terminal.type("\x03")
        terminal.read_until("cancelled")
        ask(terminal, "SELECT 2;\n", "submitted job")
        terminal.process.send_signal(signal.SIGTERM)
        assert terminal.wait() == -signal.SIGTERM
    wait_for(lambda: states() == ["cancelled"] * 2, "both jobs to be cancelled")
