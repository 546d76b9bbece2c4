"""What is timed. A contest is an input, a job, a way to read its result, and minimr's rivals."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import results
from results import Result, lines_in_order, lines_with_decimals


@dataclass(frozen=True)
class Contest:
    input: str  # of inputs.RECIPES
    job: str  # minimr/JOB.yaml or minimr/JOB.sql, and duckdb-sql/JOB.sql; or streaming; or tpch
    read: Callable[[Path], Result] = results.lines
    rivals: tuple[str, ...] = ("DuckDB",)  # of contenders.ENTRIES; the first judges the others
    options: tuple[str, ...] = ()  # for mrctl
    question: int = 0  # of tpch.sql


def sort(source: str, rivals: tuple[str, ...] = ("DuckDB",)) -> Contest:
    return Contest(source, "sort", lines_in_order, rivals)


def tpch(form: str) -> dict[str, Contest]:
    rivals = ("DuckDB", "Polars", "DataFusion")
    return {
        f"{form}-{number}": Contest(f"tpch-{form}", "tpch", results.cells, rivals, question=number)
        for number in range(1, 23)
    }


STARVED = ("DuckDB", "128M")
GROUPS = {
    "classic": {
        "topn": Contest("orders", "topn", lines_with_decimals),
        "wordcount": Contest("words", "wordcount"),
        "sort": sort("records", ("DuckDB", "DuckDB+sync", "dd")),
        "classify": Contest("listings", "classify"),
    },
    "others": {
        "topn-query": Contest("orders-csv", "topn-query", lines_with_decimals),
        "streaming": Contest("records", "streaming", results.streamed_lines, ("GNU-sort",)),
        "14-rows": Contest("14-rows", "topn", lines_with_decimals, ("DuckDB", "cluster")),
    },
    "shapes": {
        **{name: sort(name) for name in ("sorted", "reversed", "all-equal", "long-prefix")},
        "hot-key": Contest("hot-key", "topn", lines_with_decimals),
        "distinct-keys": Contest("distinct-keys", "wordcount"),
        "wide-quoted": Contest("wide-quoted", "wide"),
        "gzip": Contest("gzip", "topn", lines_with_decimals),
        "small-files": Contest("small-files", "topn", lines_with_decimals),
        "generic-topn": Contest("orders", "generic-topn", lines_with_decimals),
    },
    "formats": {
        "json-groups": Contest("orders-json", "json-groups", rivals=STARVED),
        "to-parquet": Contest(
            "orders-csv", "to-parquet", results.orders_in_parquet, STARVED, ("--to", "parquet")
        ),
    },
    "joins": {name: Contest(name, "join") for name in ("even-join", "hot-join")},
    "spills": {
        "many-keys": Contest("many-keys", "many-keys", rivals=STARVED),
        "median": Contest("one-key", "median", lines_with_decimals, STARVED),
    },
    "tpch-csv": tpch("csv"),
    "tpch-parquet": tpch("parquet"),
}
CONTESTS = {name: contest for group in GROUPS.values() for name, contest in group.items()}
