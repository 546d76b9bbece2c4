"""Random tables, as files for us and with declared types in DuckDB."""

import csv
import datetime
import json
import random
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pyarrow
import pyarrow.parquet

# A letter stands for a type. `q` is an inexact number, which may only be printed, and `v` is an
# interval, which no file here holds.
TYPE_NAMES = {
    "i": "bigint",
    "n": "decimal(9, 2)",
    "f": "double",
    "t": "text",
    "b": "boolean",
    "d": "date",
    "s": "timestamp",
    "v": "interval",
}
# Two rows with one id are alike in all columns, so the id is enough to break ties.
COLUMNS = {"id": "i", "i": "i", "j": "i", "n": "n", "f": "f", "t": "t", "u": "t"}
COLUMNS |= {"b": "b", "d": "d", "s": "s"}
ARROW_TYPES = {
    "i": pyarrow.int64(),
    "n": pyarrow.decimal128(9, 2),
    "f": pyarrow.float64(),
    "t": pyarrow.string(),
    "b": pyarrow.bool_(),
    "d": pyarrow.date32(),
    "s": pyarrow.timestamp("us"),
}
WORDS = ["a", "ab", "abc", "B", "b", "李雷", "Zoé", "a b", "x,y", 'say "hi"', "two\nlines", "5%_"]
WORDS += ["exactly8", "longer than sixteen bytes", "longer than sixteen bytes too"]
FIRST_DAY = datetime.datetime(2024, 2, 27)


def random_value(rng: random.Random, kind: str, spread: int) -> Any:
    """One of about `spread` values. Doubles are quarters, so that their sums are exact."""
    step = rng.randrange(spread) - spread // 4
    if kind == "i":
        return step if rng.random() < 0.97 else rng.choice([255, -129, 65536, 2**31])
    if kind == "n":
        return Decimal(step * rng.choice([100, 100, 50, 1])).scaleb(-2)
    if kind == "f":
        return step / rng.choice([1, 4])
    if kind == "t":
        return WORDS[step % len(WORDS)] + ("" if spread <= len(WORDS) else str(step))
    if kind == "b":
        return step % 2 == 0
    if kind == "d":
        return (FIRST_DAY + datetime.timedelta(days=step % 9000 * rng.choice([1, 1, 31]))).date()
    return FIRST_DAY + datetime.timedelta(hours=12 * step, seconds=rng.choice([0, 0, 0, 61.5]))


def random_column(rng: random.Random, kind: str, count: int) -> list[Any]:
    nulls = rng.choice([0, 0, 0.1, 0.2, 0.2, 0.2, 0.5, 0.5, 1 if count < 100 else 0])
    spread = rng.choice([3, 6, 6, 15, max(count, 4)])
    return [None if rng.random() < nulls else random_value(rng, kind, spread) for _ in range(count)]


def random_table(rng: random.Random, count: int) -> Any:
    columns = {name: random_column(rng, kind, count) for name, kind in COLUMNS.items()}
    columns["id"] = list(range(count))
    if count > 1000 and rng.random() < 0.5:  # text that a sample takes for numbers
        columns["u"] = [str(rng.randrange(50)) for _ in range(count)]
        columns["u"][count * 5 // 7] = "late"
    rows = [
        rng.randrange(count) if count < 100 and rng.random() < 0.25 else row for row in range(count)
    ]
    schema = pyarrow.schema((name, ARROW_TYPES[kind]) for name, kind in COLUMNS.items())
    return pyarrow.table(columns, schema).take(pyarrow.array(rows, pyarrow.int64()))


def write_table(rng: random.Random, table: Any, stem: Path) -> Path:
    """JSON Lines with no rows would have no columns."""
    path = stem.with_suffix(rng.choice([".csv", ".parquet", ".jsonl"][: 3 if len(table) else 2]))
    if path.suffix == ".parquet":
        group = max(len(table) // rng.randint(1, 4), 1)
        pyarrow.parquet.write_table(table, path, group, use_dictionary=rng.random() < 0.7)
        return path
    with path.open("w", newline="", encoding="utf-8") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([COLUMNS, *(row.values() for row in table.to_pylist())])
        else:
            file.writelines(json.dumps(row, default=as_json) + "\n" for row in table.to_pylist())
    return path


def as_json(value: object) -> object:
    return float(value) if isinstance(value, Decimal) else str(value)


@dataclass(frozen=True)
class Dataset:
    folder: Path
    sizes: dict[str, int]
    paths: list[Path]
    oracle: Any

    def options(self) -> list[str]:
        """For mrctl in `folder`."""
        return [word for path in self.paths for word in ("-t", f"{path.stem}={path.name}")]


def make_dataset(rng: random.Random, folder: Path, most_rows: int) -> Dataset:
    sizes = {"t0": rng.choice([0, 0, 1]), "t1": rng.randint(1, 5), "t2": rng.randint(4, 9)}
    sizes |= {"t3": rng.randint(6, 14), "t4": most_rows}
    folder.mkdir()
    settings = {"threads": 1, "autoinstall_known_extensions": False}
    # A few queries trip an assertion in DuckDB, which would then refuse all later ones.
    oracle = duckdb.connect(config={**settings, "disable_database_invalidation": True})
    oracle.execute("SET enable_progress_bar = false")
    paths = []
    for name, count in sizes.items():
        table = random_table(rng, count)
        paths.append(write_table(rng, table, folder / name))
        oracle.from_arrow(table).create(name)
    return Dataset(folder, sizes, paths, oracle)
