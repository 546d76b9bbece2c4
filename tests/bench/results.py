"""The ways to read a result, so that two programs' can be compared. Each reads part-* files."""

import csv
import hashlib
import math
import re
from dataclasses import dataclass
from pathlib import Path

from inputs import blocks_of_lines

TRAILING_ZEROS = re.compile(rb"(?:\.0+|(?<=\.\d)0)(?=[,\t\n])")  # DuckDB's 4.50 is minimr's 4.5

Cell = tuple[str, float]  # a text or a number


@dataclass(frozen=True)
class Result:
    """A large one has a digest, and a small one its rows."""

    count: int
    digest: int = 0
    rows: tuple[tuple[Cell, ...], ...] = ()

    def difference(self, other: "Result", is_rough: bool) -> str | None:
        """minimr prints a quotient to six places. A rough program also rounds products to cents."""
        if self.count != other.count:
            return f"{self.count} rows, not {other.count}"
        relative, absolute = (1e-5, 0.01) if is_rough else (1e-14, 5.1e-7)
        for row, expected in zip(self.rows, other.rows, strict=True):
            if len(row) != len(expected) or not all(
                a[0] == b[0] and math.isclose(a[1], b[1], rel_tol=relative, abs_tol=absolute)
                for a, b in zip(row, expected, strict=True)
            ):
                return f"the row {row}, not {expected}"
        return None if self.digest == other.digest else "other rows"


def lines_in_order(output: Path, ending: bytes = b"\n") -> Result:
    count, digest = 0, hashlib.sha256()
    for block in blocks_of_lines(output):
        count += block.count(b"\n")
        digest.update(block.replace(ending, b"\n"))
    return Result(count, int(digest.hexdigest(), 16))


def streamed_lines(output: Path) -> Result:
    """In streaming, a line with no tab gains one."""
    return lines_in_order(output, b"\t\n")


def lines(output: Path, has_decimals: bool = False) -> Result:
    count = digest = 0
    for block in blocks_of_lines(output):
        found = (TRAILING_ZEROS.sub(b"", block) if has_decimals else block).splitlines()
        count, digest = count + len(found), digest + sum(map(hash, found))
    return Result(count, digest)


def lines_with_decimals(output: Path) -> Result:
    return lines(output, has_decimals=True)


def cells(output: Path) -> Result:
    """Sorted, since some queries leave ties. minimr drops the spaces round a cell of text."""

    def value(cell: str) -> Cell:
        is_number = re.fullmatch(r"-?\d+(\.\d+)?([eE][-+]?\d+)?", cell)
        return ("", float(cell)) if is_number else (cell.strip(), 0)

    text = b"".join(blocks_of_lines(output)).decode()
    found = csv.reader(text.splitlines(), delimiter="\t")
    rows = sorted(tuple(map(value, row or [""])) for row in found)
    return Result(len(rows), rows=tuple(rows))


def orders_in_parquet(output: Path) -> Result:
    import duckdb  # noqa: PLC0415 (only this contest needs it)

    row = "id, customer, product, price::DECIMAL(18, 2), quantity::BIGINT"
    query = f"SELECT count(*), sum(hash({row})) FROM read_parquet(?)"
    return Result(*duckdb.execute(query, [str(output / "part-*")]).fetchall()[0])
