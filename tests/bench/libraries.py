"""libraries.py NAME QUERY TABLE...: answers a question of TPC-H with a Python library.

Prints the rows, and writes to output/seconds how long they took once the library had started.
"""

import csv
import os
import sys
import time
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

import tpch

CORES = len(os.sched_getaffinity(0))

Rows = Iterable[Iterable[Any]]
Engine = Callable[[str, list[Path]], Rows]


def start_polars() -> Engine:
    polars = import_module("polars")
    types = {"BIGINT": polars.Int64, "DATE": polars.Date, "VARCHAR": polars.String}
    types["DECIMAL(15, 2)"] = polars.Decimal(15, 2)

    def scan(path: Path) -> Any:
        if path.suffix == ".parquet":
            return polars.scan_parquet(path)
        schema = {name: types[kind] for name, kind in tpch.columns(path.stem).items()}
        return polars.scan_csv(path, schema=schema)

    def answer(query: str, tables: list[Path]) -> Any:
        context = polars.SQLContext({path.stem: scan(path) for path in tables})
        return context.execute(query).collect(engine="streaming").rows()

    return answer


def declared_columns(path: Path) -> str:
    listed = ", ".join(f"{name} {kind}" for name, kind in tpch.columns(path.stem).items())
    return f"({listed.replace('VARCHAR', 'STRING')})" if path.suffix == ".csv" else ""


def start_datafusion() -> Engine:
    datafusion = import_module("datafusion")
    # Else 0.06 + 0.01 is a double below 0.07, and question 6 loses rows.
    settings = {"datafusion.sql_parser.parse_float_as_decimal": "true"}
    context = datafusion.SessionContext(datafusion.SessionConfig(settings))

    def answer(query: str, tables: list[Path]) -> Rows:
        for path in tables:
            place = f"STORED AS {path.suffix[1:]} LOCATION '{path}'"
            context.sql(f"CREATE EXTERNAL TABLE {path.stem} {declared_columns(path)} {place}")
        return [row.values() for row in context.sql(query).to_pylist()]

    return answer


def start_spark() -> Engine:
    half = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    settings = {
        "spark.master": f"local[{CORES}]",
        "spark.driver.memory": f"{half >> 20}m",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC -XX:+UseTransparentHugePages",
        "spark.sql.shuffle.partitions": str(2 * CORES),
        "spark.ui.enabled": "false",
    }
    os.environ["PYSPARK_PYTHON"] = sys.executable
    spark = import_module("pyspark.sql").SparkSession.builder.config(map=settings).getOrCreate()
    spark.sql("SELECT count(*) FROM range(9)").collect()  # its SQL engine starts on first use

    def answer(query: str, tables: list[Path]) -> Any:
        for path in tables:
            place = f"USING {path.suffix[1:]} OPTIONS (path '{path}', header 'true')"
            spark.sql(f"CREATE TEMPORARY VIEW {path.stem} {declared_columns(path)} {place}")
        return spark.sql(query).collect()

    return answer


def main() -> None:
    name, query, *tables = sys.argv[1:]
    engine = {"Polars": start_polars, "DataFusion": start_datafusion, "Spark": start_spark}[name]()
    start = time.perf_counter()
    rows = engine(query, list(map(Path, tables)))
    Path("output/seconds").write_text(str(time.perf_counter() - start), encoding="utf-8")
    csv.writer(sys.stdout, delimiter="\t", lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
