"""TPC-H's questions and tables. Our figures are not comparable with published TPC results."""

import re
from decimal import Decimal
from pathlib import Path

SCHEMA = {
    "region": "regionkey name comment",
    "nation": "nationkey name regionkey comment",
    "supplier": "suppkey name address nationkey phone acctbal comment",
    "customer": "custkey name address nationkey phone acctbal mktsegment comment",
    "part": "partkey name mfgr brand type size container retailprice comment",
    "partsupp": "partkey suppkey availqty supplycost comment",
    "orders": "orderkey custkey orderstatus totalprice orderdate orderpriority clerk shippriority "
    "comment",
    "lineitem": "orderkey partkey suppkey linenumber quantity extendedprice discount tax "
    "returnflag linestatus shipdate commitdate receiptdate shipinstruct shipmode comment",
}
TYPES_BY_ENDING = {
    "BIGINT": ("key", "size", "qty", "shippriority", "number"),
    "DECIMAL(15, 2)": ("bal", "price", "cost", "quantity", "discount", "tax"),
    "DATE": ("date",),
    "VARCHAR": ("",),
}


def question(number: int, scale: Decimal) -> str:
    text = Path(__file__).with_suffix(".sql").read_text(encoding="utf-8")
    query: str = re.findall(rf"^-- {number}\. .*\n([^;]*);", text, re.MULTILINE)[0]
    return query.replace("$fraction", f"{Decimal('0.0001') / scale:.10f}")


def columns(table: str) -> dict[str, str]:
    """Their names and SQL types."""
    prefix = "ps" if table == "partsupp" else table[0]
    return {
        f"{prefix}_{name}": next(
            kind for kind, ends in TYPES_BY_ENDING.items() if name.endswith(ends)
        )
        for name in SCHEMA[table].split()
    }


def duckdb_script(query: str, tables: list[Path]) -> str:
    views = []
    for path in tables:
        reader = f"read_parquet('{path}')"
        if path.suffix == ".csv":
            options = """auto_detect = false, header = true, quote = '"'"""
            reader = f"read_csv('{path}', {options}, columns = {columns(path.stem)})"
        views.append(f"CREATE VIEW {path.stem} AS FROM {reader};\n")
    printing = ".mode csv\n.separator \\t \\n\n.headers off\n.nullvalue ''\n"
    return f"{printing}{''.join(views)}{query};\n"
