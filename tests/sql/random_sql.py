"""Compares our rows with DuckDB's, on random queries over random tables.

Each query runs with a random strategy and memory. Some are also cut into many stages and splits,
and must give the bytes of the usual plan.
A seed and a query's number settle its tables, its text and its strategy.
"""

import argparse
import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from judge import QUERIES_A_DATASET, Findings, judge, running_clusters


def by_dataset(first: int, count: int) -> list[range]:
    starts = range(first - first % QUERIES_A_DATASET, first + count, QUERIES_A_DATASET)
    return [range(max(at, first), min(at + QUERIES_A_DATASET, first + count)) for at in starts]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/run sql", description=__doc__)
    jobs = 2 * len(os.sched_getaffinity(0))
    parser.add_argument("--queries", type=int, default=10_000, help="how many (10000)")
    parser.add_argument("--seed", type=int, default=1, help="of the tables and the queries (1)")
    parser.add_argument("--first", type=int, default=0, help="the first query's number (0)")
    parser.add_argument("--paired", type=float, default=0.1, help="the share that is so cut (0.1)")
    parser.add_argument("--jobs", type=int, default=jobs, help=f"batches at once ({jobs})")
    arguments = parser.parse_args()
    if min(arguments.queries, arguments.jobs) < 1 or arguments.first < 0:
        parser.error("--queries and --jobs must be above 0, and --first not below")
    return arguments


def main() -> int:
    arguments, total, start = parse_arguments(), Findings(), time.monotonic()
    folder, report = Path(tempfile.mkdtemp(prefix="minimr-sql-")), sys.stdout
    with (
        redirect_stdout(None),  # the daemons' logs
        running_clusters(folder, arguments.jobs) as clusters,
        ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("spawn")) as pool,
    ):
        work = partial(
            judge, arguments.seed, clusters=clusters, folder=folder, paired=arguments.paired
        )
        shares = by_dataset(arguments.first, arguments.queries)
        for numbers, findings in zip(shares, pool.map(work, shares), strict=True):
            total.tally += findings.tally
            total.faults += findings.faults
            for fault in findings.faults:
                print(f"FAILED: {fault}", file=report, flush=True)
            if numbers.stop % 1000 == 0:
                print(
                    f"to query {numbers.stop}: {len(total.faults)} faults", file=report, flush=True
                )
    for verdict, count in total.tally.most_common():
        print(f"{count:7} {verdict}")
    print(
        f"{len(total.faults)} faults in {arguments.queries} queries, "
        f"in {time.monotonic() - start:.0f} s, with seed {arguments.seed}"
    )
    if total.faults:
        print(f"  tables and logs: {folder}")
        options = f"--seed {arguments.seed} --paired {arguments.paired}"
        print(f"  again: tests/run sql {options} --queries 1 --first NUMBER")
        return 1
    shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
