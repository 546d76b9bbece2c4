"""What the table jobs should print, worked out with Python's csv and decimal."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal

EXACT = Context(prec=200, rounding=ROUND_HALF_UP)

Row = dict[str, str]
Number = Callable[[Row], Decimal | None]


def read_output(text: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(text, newline=""), delimiter="\t"))


def format_row(cells: Iterable[str]) -> str:
    def quoted(cell: str) -> str:
        if cell.startswith('"') or any(special in cell for special in "\t\r\n"):
            return '"' + cell.replace('"', '""') + '"'
        return cell

    return "\t".join(map(quoted, cells))


def format_rows(rows: Iterable[Iterable[str]]) -> str:
    return "".join(format_row(row) + "\n" for row in rows)


def format_number(number: Decimal, places: int | None = None) -> str:
    if places is None:
        number = number.normalize(EXACT)
    else:
        number = number.quantize(Decimal(1).scaleb(-places), context=EXACT)
    return format(number if number else number.copy_abs(), "f")


def grouped(rows: Iterable[Row], columns: Sequence[str]) -> list[tuple[list[str], list[Row]]]:
    """In key order. Python orders text by code point, which is the order of its UTF-8."""
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[column] for column in columns)].append(row)
    return [(list(key), groups[key]) for key in sorted(groups)]


def summarize(function: str, numbers: list[Decimal], places: int | None) -> str:
    if not numbers:
        return ""
    total = Decimal(0)
    for number in numbers:
        total = EXACT.add(total, number)
    mean = EXACT.divide(total, len(numbers))
    if places is None:
        mean = mean.quantize(Decimal("1e-6"), context=EXACT)
    results = {"sum": total, "min": min(numbers), "max": max(numbers), "mean": mean}
    return format_number(results[function], places)


def top_rows(
    rows: list[Row], by: Number, select: Sequence[str], descending: bool, distinct: bool
) -> list[list[str]]:
    """All rows of one group that have a value, best first."""
    ranked = sorted(
        (number.copy_negate() if descending else number, format_row(cells), cells)
        for row in rows
        if (number := by(row)) is not None
        for cells in [[row[column] for column in select]]
    )
    return [
        cells
        for place, (number, _, cells) in enumerate(ranked)
        if not (distinct and place > 0 and ranked[place - 1][0] == number)
    ]


def join(left: list[list[str]], right: list[list[str]], kind: str) -> list[list[str]]:
    """The key is each row's first cell. Neither side is empty."""
    no_left, no_right = [""] * (len(left[0]) - 1), [""] * (len(right[0]) - 1)
    rows = []
    for key in sorted({row[0] for row in left + right}):
        lefts = [row[1:] for row in left if row[0] == key]
        rights = [row[1:] for row in right if row[0] == key]
        if key and lefts and rights:
            rows += [[key, *one, *other] for one in lefts for other in rights if kind != "anti"]
            continue
        if kind != "inner":
            rows += [[key, *one, *([] if kind == "anti" else no_right)] for one in lefts]
        if kind == "full":
            rows += [[key, *no_left, *other] for other in rights]
    return rows
