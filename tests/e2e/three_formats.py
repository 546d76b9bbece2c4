"""One table as Parquet, JSON Lines and a workbook, and a query that joins all three."""

import io
import json
from collections import Counter

import openpyxl
import pyarrow
import pyarrow.parquet

SALES = [{"id": number, "shop": f"店{number % 7}", "units": number % 11} for number in range(3000)]


def sales_files() -> dict[str, bytes]:
    """The Parquet file has several row groups."""
    parquet, workbook, book = io.BytesIO(), io.BytesIO(), openpyxl.Workbook()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(SALES), parquet, 500)
    for row in [list(SALES[0]), *(list(sale.values()) for sale in SALES)]:
        book.active.append(row)
    book.save(workbook)
    return {
        "sales.parquet": parquet.getvalue(),
        "sales.jsonl": "".join(json.dumps(sale) + "\n" for sale in SALES).encode(),
        "sales.xlsx": workbook.getvalue(),
    }


def query_of_all(folder: str) -> str:
    """Each row counts once, and only if every file gives all its cells alike."""
    return f"""
        SELECT shop, count(*) FROM '{folder}/sales.parquet' a
        JOIN '{folder}/sales.jsonl' b USING (id, shop, units)
        JOIN '{folder}/sales.xlsx' c USING (id, shop, units) GROUP BY 1 ORDER BY 1"""


def expected_rows(copies: int = 1) -> bytes:
    """If each table holds each row so many times."""
    counts = sorted(Counter(str(sale["shop"]) for sale in SALES).items())
    return "".join(f"{shop}\t{count * copies**3}\n" for shop, count in counts).encode()
