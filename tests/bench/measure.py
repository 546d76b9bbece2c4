"""Runs one command and measures it: its time, or the memory of its whole process tree."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

SAMPLE_SECONDS = 0.02


class Failure(Exception):
    """A program has failed, or has given a wrong result."""


@dataclass(frozen=True)
class Command:
    words: list[str]
    folder: Path
    environment: dict[str, str] = field(default_factory=dict)
    stdin: Path = Path(os.devnull)
    stdout: Path = Path(os.devnull)


def execute(command: Command, watch: Callable[[int], None] | None = None) -> None:
    """Calls `watch` with the process id, again and again, until the command ends."""
    with (
        command.stdin.open("rb") as stdin,
        command.stdout.open("wb") as stdout,
        tempfile.TemporaryFile() as log,
    ):
        with subprocess.Popen(
            command.words,
            cwd=command.folder,
            env={**os.environ, **command.environment},
            stdin=stdin,
            stdout=stdout,
            stderr=log,
        ) as process:
            while watch and process.poll() is None:
                watch(process.pid)
                time.sleep(SAMPLE_SECONDS)
        if process.returncode != 0:
            log.seek(0)
            said = log.read().decode(errors="replace")
            raise Failure(f"{command.words[0]} exited with {process.returncode}:\n{said[-1000:]}")


def seconds(command: Command) -> float:
    start = time.perf_counter()
    execute(command)
    return time.perf_counter() - start


def read_process_file(pid: int, name: str) -> bytes:
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""  # it has just ended


def process_tree(root: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        if status := read_process_file(pid, "stat"):
            children.setdefault(int(status.rpartition(b")")[2].split()[1]), []).append(pid)
    tree, unvisited = [], [root]
    while unvisited:
        tree.append(unvisited.pop())
        unvisited += children.pop(tree[-1], [])
    return tree


def proportional_size(pid: int) -> int:
    """PSS counts a shared page once over all who share it, so it can be summed."""
    lines = read_process_file(pid, "smaps_rollup").splitlines()
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith(b"Pss:"))


def tree_size(root: int) -> int:
    return sum(map(proportional_size, process_tree(root)))


def peak_memory(command: Command, workers: Sequence[int] = ()) -> int:
    """The command's, or that of the largest of `workers`. Sampling makes it a run not to time."""
    samples = [0]
    execute(command, lambda pid: samples.extend(map(tree_size, workers or [pid])))
    return max(samples)
