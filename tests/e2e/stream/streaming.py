"""Runs `mrctl streaming`, and works out what Hadoop Streaming would write."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from product import Result, mrctl, read_parts, write_files

PARTITIONER = "-partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"
COMPARATOR = (
    "-D mapreduce.job.output.key.comparator.class="
    "org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator"
)
ONCE = "-D mapreduce.map.maxattempts=1 -D mapreduce.reduce.maxattempts=1"

Files = Mapping[str, str | bytes]
Pair = tuple[bytes, bytes]


class Streaming:
    """Each run reads `in`, and writes a new output folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.output = folder / "out0"
        self._runs = 0

    def run(
        self, options: str, files: Files | None = None, env: Mapping[str, str] | None = None
    ) -> Result:
        write_files(self.folder, files or {})
        self._runs += 1
        self.output = self.folder / f"out{self._runs}"
        where = ["--local", "-output", self.output] + ["-input", "in"] * ("-input " not in options)
        return mrctl("streaming", *where, *shlex.split(options), cwd=self.folder, env=env)

    def parts(self, options: str, files: Files | None = None) -> list[bytes]:
        self.run(options, files).output()
        return read_parts(self.output)

    def text(self, options: str, files: Files | None = None) -> str:
        return b"".join(self.parts(options, files)).decode()


def lines_of(data: bytes) -> list[bytes]:
    lines = re.split(rb"\r\n|\r|\n", data)
    return lines[:-1] if lines[-1] == b"" else lines


def cut(line: bytes, separator: bytes, key_fields: int) -> Pair:
    fields = line.split(separator, key_fields)
    return (separator.join(fields[:-1]), fields[-1]) if len(fields) > key_fields else (line, b"")


def java_hash(data: bytes, start: int) -> int:
    for byte in memoryview(data).cast("b"):
        start = (31 * start + byte) % 2**31
    return start


def shuffled(
    pairs: Iterable[Pair], reducers: int, hash_of: Callable[[bytes], int] | None = None
) -> list[list[Pair]]:
    """What each reducer gets. Equal keys keep their order."""
    parts: list[list[Pair]] = [[] for _ in range(reducers)]
    for key, value in sorted(pairs, key=lambda pair: pair[0]):
        parts[(hash_of(key) if hash_of else java_hash(key, 1)) % reducers].append((key, value))
    return parts


def written(pairs: Iterable[Pair], separator: bytes = b"\t") -> bytes:
    return b"".join(key + separator + value + b"\n" for key, value in pairs)
