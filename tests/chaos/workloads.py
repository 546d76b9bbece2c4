"""The jobs of a chaos run: small input in many splits, so that faults find many tasks."""

import random
import re
from dataclasses import dataclass
from pathlib import Path

from product import write_files

ROWS = 40_000
SPLITS = 120
PIPELINE = """
steps:
  - {job: aggregate, params: {group: order, compute: [count, sum(price) as total]},
     reducers: 16, split_size: 24K, max_attempts: 20}
  - {job: topn, params: {by: total, n: 500}, reducers: 1, split_size: 8K}
"""
NAMED_STEPS = """
steps:
  - {name: totals, job: aggregate, input: orders, reducers: 6, split_size: 48K, max_attempts: 20,
     params: {group: user, compute: [sum(price) as spent]}}
  - {name: baskets, job: sql, input: orders, split_size: 48K, max_attempts: 20, params: {
     stages: many, query: 'SELECT user, count(DISTINCT "order") AS n FROM input GROUP BY 1'}}
  - {job: sql, max_attempts: 20, params: {stages: many, query:
     'SELECT user, spent / n, rank() OVER (ORDER BY spent) FROM totals JOIN baskets USING (user)'}}
"""
# Each has its name, its strategy for joins, and its text. All have several shuffles.
QUERIES = [
    (
        "distinct",
        "auto",
        """SELECT users, count(*), median(total) FROM (
               SELECT "order", count(DISTINCT user) AS users, sum(price) AS total
               FROM input GROUP BY 1)
           GROUP BY ROLLUP (users)""",
    ),
    (
        "broadcast-join",
        "broadcast",
        """SELECT city, product, count(DISTINCT "order"), sum(price * quantity)
           FROM input JOIN 'users' USING (user) GROUP BY ALL""",
    ),
    (
        "partitioned-join",
        "partitioned",
        """SELECT a.product, b.product, city, count(*) FROM input a JOIN input b USING ("order")
           FULL JOIN 'users' u ON a.user = u.user GROUP BY ALL ORDER BY 4 DESC""",
    ),
    (
        "skewed-join",
        "skewed",
        """SELECT "order", product, price - usual FROM input
           LEFT JOIN (SELECT product, avg(price) AS usual FROM input GROUP BY 1) USING (product)""",
    ),
    (
        "subquery",
        "partitioned",
        """SELECT * FROM input o
           WHERE price > (SELECT avg(price) FROM input WHERE "order" = o."order")
           AND NOT EXISTS (FROM input WHERE user = o.user AND price = o.price + 1)
           ORDER BY price""",
    ),
    (
        "window",
        "auto",
        """SELECT "order", sum(price) OVER (PARTITION BY user ORDER BY "order" ROWS 3 PRECEDING)
           FROM input QUALIFY row_number() OVER (PARTITION BY "order" ORDER BY price DESC) <= 2""",
    ),
    (
        "planned-again",
        "partitioned",
        """SELECT invoice, count(*), max(product) FROM 'invoices' JOIN input USING ("order")
           GROUP BY 1 ORDER BY 1""",
    ),
]


@dataclass(frozen=True)
class Workload:
    name: str
    arguments: list[object]
    is_printed: bool = False
    overwrites: bool = False
    is_query: bool = False


def random_orders(rng: random.Random) -> str:
    """Some cells hold a line break, so a map may guess its first record wrongly."""
    products = ["tea", "茶", "pot", '"nuts, salted"', '"two\nlines"']
    return "order,user,product,price,quantity\n" + "".join(
        f"o{rng.randrange(ROWS // 4)},u{rng.randrange(99)},{rng.choice(products)},"
        f"{rng.randrange(10**5) / 100},{rng.randint(1, 6)}\n"
        for _ in range(ROWS)
    )


def invoices() -> str:
    """One late cell makes a column of digits text. No sample sees it, so the first plan fails."""
    numbers = [str(500_000 + row % 3000) for row in range(2 * ROWS)]
    numbers[len(numbers) * 5 // 7] = "C536379"
    rows = (f"{number},o{row % (ROWS // 4)}\n" for row, number in enumerate(numbers))
    return "invoice,order\n" + "".join(rows)


def query_workloads(folder: Path, cut: list[object]) -> list[Workload]:
    users = "user,city\n" + "".join(f"u{user},c{user % 7}\n" for user in range(5, 120))
    write_files(folder, {"users": users, "invoices": invoices(), "named.yaml": NAMED_STEPS})
    workloads = [Workload("named-steps", [folder / "named.yaml"], is_query=True)]
    for place, (name, join, text) in enumerate(QUERIES):
        query = re.sub(r"'(\w+)'", rf"'{folder}/\1'", text)
        words = ["sql", *cut, "-p", f"query={query}", "-p", f"join={join}", "-p", "stages=many"]
        is_printed = place % 3 == 0
        words += [] if is_printed else ["-r", 4]
        workloads.append(Workload(name, words, is_printed, is_query=True))
    return workloads


def make_workloads(folder: Path, seed: int) -> list[Workload]:
    write_files(folder, {"orders": random_orders(random.Random(seed)), "pipeline.yaml": PIPELINE})
    # Each executor that is killed costs its task an attempt.
    source: list[object] = ["-i", folder / "orders", "--max-attempts", 20]
    cut = [*source, "--split-size", (folder / "orders").stat().st_size // SPLITS]
    return [
        Workload("order-topn", ["order-topn", *cut, "-r", 24]),
        Workload("sort", ["sort", *cut, "-r", 24], overwrites=True),
        Workload("wordcount", ["wordcount", *cut, "-r", 16], is_printed=True),
        Workload("upload", ["wordcount", *cut, "-r", 16, "--upload"]),
        Workload("grep", ["grep", *cut, "-p", "pattern=tea"]),
        Workload("pipeline", [folder / "pipeline.yaml", *source], overwrites=True),
        *query_workloads(folder, [*source, "--split-size", "48K"]),
    ]
