"""Seeded tables of every type that Parquet has, and what minimr must print for their values."""

import csv
import datetime
import io
import json
import math
import random
import struct
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import pyarrow as pa

EPOCH = datetime.datetime(1970, 1, 1)
WORDS = ["tea", "茶", "a\tb", 'say "hi"', "two\nlines", "x" * 300, "007", "=1+1"]


def _makers(rng: random.Random) -> dict[str, tuple[Any, Callable[[], Any]]]:
    def moment(step: int) -> datetime.datetime:
        return EPOCH + datetime.timedelta(
            microseconds=step * rng.randrange(-(10**15) // step, 10**15 // step)
        )

    def decimal(digits: int, places: int) -> Decimal:
        return Decimal(f"{rng.randrange(1 - 10**digits, 10**digits)}e-{places}")

    def word() -> str | None:
        return rng.choice([*WORDS, None])

    def some(make: Callable[[], Any]) -> list[Any]:
        return [make() for _ in range(rng.choice([0, 1, 1, 4]))]

    point = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
    return {
        "truth": (pa.bool_(), lambda: rng.random() < 0.3),
        "tiny": (pa.int8(), lambda: rng.randrange(-128, 128)),
        "unsigned": (pa.uint32(), lambda: rng.randrange(2**32)),
        "long": (pa.int64(), lambda: rng.randrange(-(2**63), 2**63)),
        "vast": (pa.uint64(), lambda: rng.randrange(2**64)),
        "single": (pa.float32(), lambda: rng.randrange(-99999, 99999) / 100),
        "real": (
            pa.float64(),
            lambda: rng.choice([rng.gauss(0, 1e6), 1e-300, math.nan, -math.inf]),
        ),
        "price": (pa.decimal128(9, 2), lambda: decimal(9, 2)),
        "fine": (pa.decimal128(38, 20), lambda: decimal(38, 20)),
        "day": (pa.date32(), lambda: moment(1).date()),
        "milli": (pa.timestamp("ms"), lambda: moment(1000)),
        "nano": (pa.timestamp("ns"), lambda: moment(1)),
        "clock": (pa.time64("us"), lambda: moment(10**6).time()),
        "word": (pa.string(), word),
        "serial": (pa.string(), lambda: f"order-{rng.randrange(10**9)}"),
        "nothing": (pa.null(), lambda: None),
        "grid": (
            pa.list_(pa.list_(pa.int16())),
            lambda: some(lambda: some(lambda: rng.choice([7, None]))),
        ),
        "point": (
            point,
            lambda: {"x": rng.choice([3, None]), "tags": rng.choice([some(word), None])},
        ),
        "prices": (
            pa.map_(pa.string(), pa.decimal128(5, 2)),
            lambda: [(key, decimal(5, 2)) for key in rng.sample(WORDS, rng.randrange(3))],
        ),
    }


def random_table(rng: random.Random, rows: int) -> Any:
    columns = {}
    for name, (kind, make) in _makers(rng).items():
        nulls = rng.choice([0, 0.2, 0.9])
        columns[name] = pa.array(
            [None if rng.random() < nulls else make() for _ in range(rows)], kind
        )
    return pa.table(columns)


def plain(value: Any, kind: Any) -> Any:
    """An Arrow value in a form that can be compared with what `parsed` gives."""
    if value is None:
        return None
    if pa.types.is_map(kind):
        return {key: plain(item, kind.item_type) for key, item in value}
    if pa.types.is_list(kind):
        return [plain(item, kind.value_type) for item in value]
    if pa.types.is_struct(kind):
        return {field.name: plain(value[field.name], field.type) for field in kind}
    if pa.types.is_float32(kind):
        spellings = (f"{value:.{digits}g}" for digits in range(1, 10))
        return Decimal(
            next(s for s in spellings if struct.pack("f", float(s)) == struct.pack("f", value))
        )
    if isinstance(value, float):
        return Decimal(repr(value)) if math.isfinite(value) else repr(value)
    if isinstance(value, datetime.date | datetime.time):
        return str(value).rstrip("0") if "." in str(value) else str(value)
    return value


def rows_of(table: Any) -> list[dict[str, Any]]:
    columns = [
        c.cast(pa.timestamp("us")) if pa.types.is_timestamp(c.type) else c for c in table.columns
    ]
    rows = pa.table(columns, table.column_names).to_pylist()
    return [plain(row, pa.struct(list(table.schema))) for row in rows]


def parsed(printed: bytes, schema: Any) -> list[dict[str, Any]]:
    """The rows of a tab-separated result."""

    def value(cell: str, kind: Any) -> Any:
        is_quoted = (
            pa.types.is_string(kind) or pa.types.is_temporal(kind) or cell in ("nan", "-inf")
        )
        return None if cell == "" else cell if is_quoted else json.loads(cell, parse_float=Decimal)

    rows = csv.reader(io.StringIO(printed.decode(), newline=""), delimiter="\t")
    return [
        {f.name: value(cell, f.type) for f, cell in zip(schema, row, strict=True)} for row in rows
    ]
