"""Runs queries, and judges their rows by DuckDB's on the same tables."""

import csv
import datetime
import io
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb

from product import Result, mrctl

Row = Sequence[object]


@dataclass(frozen=True)
class Table:
    columns: str  # as in CREATE TABLE: "id int, name text"
    rows: Sequence[Row]


def sql(query: str, *options: object, cwd: Path | None = None) -> Result:
    return mrctl("sql", query, *options, cwd=cwd)


def lines(text: str) -> list[str]:
    """A query starts at the margin, and may go on in indented lines."""
    return [" ".join(query.split()) for query in text.replace("\n ", " ").splitlines() if query]


def cells(printed: bytes) -> list[list[str]]:
    """The rows of a printed result. NULL is an empty cell."""
    return [row or [""] for row in csv.reader(io.StringIO(printed.decode(), ""), delimiter="\t")]


def printed_form(value: Any) -> str:
    """As we print what DuckDB gave, but with all the digits of a number."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=float)
    if isinstance(value, datetime.datetime) and value.microsecond:
        return str(value).rstrip("0")
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def comparable(cell: str) -> tuple[float, str]:
    is_number = re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?", cell)
    return (float(cell), "") if is_number else (math.inf, cell)


def assert_same_rows(ours: list[list[str]], theirs: list[list[str]], in_order: bool) -> None:
    """Numbers may differ past the six places to which a quotient is printed."""
    sides = [[[comparable(cell) for cell in row] for row in rows] for rows in (ours, theirs)]
    if not in_order:
        for side in sides:
            side.sort(key=lambda row: [(round(number, 4), text) for number, text in row])
    message = f"\nours:   {ours[:40]}\nDuckDB: {theirs[:40]}"
    assert [len(row) for row in sides[0]] == [len(row) for row in sides[1]], message
    for our_row, their_row in zip(*sides, strict=True):
        for (a, a_text), (b, b_text) in zip(our_row, their_row, strict=True):
            assert a_text == b_text, message
            assert math.isclose(a, b, rel_tol=1e-12, abs_tol=1e-6), message


class Database:
    """Tables as CSV files for us, and with declared types in DuckDB."""

    def __init__(self, folder: Path, tables: Mapping[str, Table]) -> None:
        self.folder = folder
        self.options: list[str] = []
        self.oracle = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
        for name, table in tables.items():
            path = folder / f"{name}.csv"
            self.oracle.execute(f"CREATE TABLE {name} ({table.columns})")
            header = [column[0] for column in self.oracle.execute(f"FROM {name}").description]
            with path.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([header, *table.rows])
            self.oracle.execute(
                f"COPY {name} FROM '{path}' (HEADER, AUTO_DETECT false, ESCAPE '\"')"
            )
            self.options += ["-t", f"{name}={path}"]

    def run(self, query: str, *options: object) -> Result:
        return sql(query, *self.options, *options, cwd=self.folder)

    def rows(self, query: str, *options: object) -> list[list[str]]:
        return cells(self.run(query, *options).output())

    def expected(self, query: str) -> list[list[str]]:
        return [list(map(printed_form, row)) for row in self.oracle.execute(query).fetchall()]

    def check(self, query: str, *options: object, in_order: bool | None = None) -> None:
        """By default the order counts if the query ends with an ORDER BY, which must not tie."""
        if in_order is None:
            in_order = re.search(r"ORDER BY [^)]*$", query) is not None
        print(query)
        assert_same_rows(self.rows(query, *options), self.expected(query), in_order)


STAFF = {
    "people": Table(
        "id int, name text, team int, pay decimal(9, 2), since date, boss int",
        [
            (1, "Ada", 10, "5200.50", "2019-03-31", None),
            (2, "李雷", 10, None, "2020-02-29", 1),
            (3, "Zoé", 20, "3100", None, 1),
            (4, "bo", None, "3100", "2023-12-31", 3),
            (5, "Cy", 20, "2750.25", "2021-07-01", 3),
            (6, "Di", 20, "4000", "2021-07-01", 1),
            (7, "Ed", 50, "900", "2024-01-15", 6),
        ],
    ),
    "teams": Table(
        "team int, title text, floor int",
        [(10, "office", 1), (20, "store", 0), (30, "empty", 1), (None, "none", None)],
    ),
    "nobody": Table("id int, name text", []),
}
