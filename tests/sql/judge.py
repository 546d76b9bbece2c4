"""Runs random queries under random plans, and compares their rows with DuckDB's.

Some batches also run under the usual plan, and must give the same bytes. Only those may be cut
into many stages and splits, which costs several times as much.

Most of a small job's time is its start, so a batch of queries runs as one UNION ALL. The first of
each batch runs alone, which also shows its order. So does each one of a batch that went wrong.
"""

import math
import random
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb

from cluster import Cluster
from datasets import Dataset, make_dataset
from product import Result, mrctl
from queries import cells, printed_form
from selects import WIDTH_MAX, Query, names, random_query

BATCH = 25
QUERIES_A_DATASET = 4 * BATCH
# The rows of a dataset's largest table. The last spills in the least memory.
SIZES = {20: 85, 150: 12, 2500: 2.7, 60_000: 0.3}
OPTIMIZATIONS = ["pushdown", "factoring", "join_order", "pruning", "group_limit", "distinct"]
OPTIMIZATIONS += ["shared_scans", "bloom", "partial", "reuse", "skew"]
NULL = "∅"

Rows = list[list[str]]


@dataclass(frozen=True)
class Clusters:
    """The options that reach each."""

    roomy: list[str]
    tight: list[str]


@contextmanager
def running_clusters(folder: Path, slots: int) -> Iterator[Clusters]:
    """One worker with much memory, and three with the least."""
    for name in ("roomy", "tight"):
        (folder / name).mkdir()
    with Cluster(folder / "roomy") as roomy, Cluster(folder / "tight") as tight:
        for cluster in (roomy, tight):
            cluster.start_master()
        roomy.start_workers(1, "--slots", slots, "--memory", f"{512 * slots}M")
        tight.start_workers(3, "--memory", "32M")
        yield Clusters(
            *(["--master", c.address, "--key-file", str(c.key_file)] for c in (roomy, tight))
        )


def random_plan(rng: random.Random, clusters: Clusters, most_rows: int) -> list[str]:
    """Three workers cost more than one, and their memory matters only to larger tables."""
    settings = [
        f"join={rng.choice(['auto', 'broadcast', 'partitioned', 'skewed'])}",
        f"build={rng.choice(['auto', 'left', 'right'])}",
    ]
    share = rng.choice([0, 0, 0.1, 0.3, 0.7])
    if without := [name for name in OPTIMIZATIONS if rng.random() < share]:
        settings.append(f"without={','.join(without)}")
    options = [word for setting in settings for word in ("-p", setting)]
    is_tight = rng.random() < (0.7 if most_rows > 1000 else 0.1)
    return (clusters.tight if is_tight else clusters.roomy) + options


def random_cuts(rng: random.Random, dataset: Dataset) -> list[str]:
    largest = max(path.stat().st_size for path in dataset.paths)
    many, splits = ["-p", "stages=many"], ["--split-size", str(largest // rng.randint(2, 5))]
    return rng.choice([many, many, splits, many + splits])


def as_one_query(queries: Sequence[Query]) -> str:
    """Each row is the query's place, and its cells as text."""
    branches = []
    for place, query in enumerate(queries):
        shown = [f"coalesce({name}::text, '{NULL}')" for name in names(query.kinds)]
        shown += ["''"] * (WIDTH_MAX - len(shown))
        branches.append(f"SELECT {place}, {', '.join(shown)} FROM ({query.ours})")
    return "\nUNION ALL ".join(branches)


def sortable(row: Sequence[str], kinds: str) -> list[tuple[float, str]]:
    return [
        (float(cell), "") if kind in "infq" and cell not in ("", NULL) else (math.inf, cell)
        for cell, kind in zip(row, kinds, strict=True)
    ]


def agree(query: Query, ours: Rows, theirs: Sequence[Sequence[object]], is_alone: bool) -> bool:
    """A query that runs alone prints NULL as it does an empty text."""
    null = "" if is_alone else NULL
    printed = [[null if cell is None else printed_form(cell) for cell in row] for row in theirs]
    sides = [[sortable(row, query.kinds) for row in rows] for rows in (ours, printed)]
    if not (is_alone and query.is_ordered):
        sides = [sorted(side) for side in sides]
    if "q" not in query.kinds or len(ours) != len(theirs):
        return sides[0] == sides[1]
    return all(
        a[:-1] == b[:-1] and math.isclose(a[-1][0], b[-1][0], rel_tol=1e-9, abs_tol=1e-6)
        for a, b in zip(*sides, strict=True)
    )


@dataclass
class Findings:
    tally: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Case:
    number: int
    query: Query
    expected: Any  # DuckDB's rows, or None if it has no say


@dataclass
class Trial:
    """One batch, under one plan or two."""

    dataset: Dataset
    plans: list[list[str]]
    findings: Findings

    def draw(self, seed: object, number: int) -> Case:
        rng = random.Random(f"{seed} query {number}")
        for _ in range(100):
            is_open = rng.random() < 0.15 and len(self.plans) > 1
            query = random_query(rng, self.dataset.sizes, is_open)
            rows = ask(self.dataset.oracle, query)
            if rows is None:
                self.findings.tally["more were drawn, which DuckDB refused"] += 1
            elif rows or rng.random() < 0.5:  # a result with no rows shows less
                return Case(number, query, None if is_open else rows)
        raise AssertionError(f"DuckDB refuses every query {number}, such as {query.theirs}")

    def run(self, text: str) -> list[Result]:
        words = ["sql", text, *self.dataset.options()]
        return [mrctl(*words, *plan, cwd=self.dataset.folder) for plan in self.plans]

    def blame(self, what: str, text: str, plan: int, detail: str) -> None:
        options = self.plans[plan][4:]  # without the cluster, which will be gone
        file = self.dataset.folder / f"fault-{len(self.findings.faults)}.sql"
        file.write_text(text, encoding="utf-8")
        words = " ".join([file.name, *self.dataset.options(), *options])
        command = f"cd {file.parent} && mrctl sql -f {words}"
        self.findings.faults.append(f"{what}\n  {text:.2000}\n  {command}\n  {detail}")

    def is_sound(self, name: str, text: str, results: Sequence[Result]) -> bool:
        for plan, result in enumerate(results):
            if result.returncode != 0:
                self.blame(f"{name} fails", text, plan, result.stderr[-600:])
                return False
        usual, other = results[0].stdout, results[-1].stdout
        if usual != other:
            self.blame(f"{name} depends on its plan", text, 1, f"{usual!r:.400}\n  {other!r:.400}")
        return usual == other

    def without_optimizer(self, query: Query) -> Any:
        oracle = self.dataset.oracle
        oracle.execute("PRAGMA disable_optimizer")
        rows = ask(oracle, query)
        oracle.execute("PRAGMA enable_optimizer")
        return rows

    def verdict(self, case: Case, rows: Rows, is_alone: bool) -> str | None:
        if case.expected is None:
            return "have no one result in SQL"
        if agree(case.query, rows, case.expected, is_alone):
            return "agree with DuckDB"
        second = self.without_optimizer(case.query)
        if second is not None and agree(case.query, rows, second, is_alone):
            return "agree with DuckDB only once its optimizer is off"
        return None

    def count(self, verdict: str) -> None:
        suffix = ", with the same bytes under two plans" * (len(self.plans) > 1)
        self.findings.tally[verdict + suffix] += 1

    def try_alone(self, case: Case) -> None:
        name, text = f"query {case.number}", case.query.ours
        results = self.run(text)
        if not self.is_sound(name, text, results):
            return
        rows = cells(results[0].stdout)
        if verdict := self.verdict(case, rows, is_alone=True):
            self.count(verdict)
        else:
            theirs = [list(map(printed_form, row)) for row in case.expected]
            sides = [side if case.query.is_ordered else sorted(side) for side in (rows, theirs)]
            detail = f"ours:   {sides[0]!s:.600}\n  DuckDB: {sides[1]!s:.600}"
            self.blame(f"{name} differs from DuckDB", text, 0, detail)

    def try_together(self, cases: Sequence[Case]) -> None:
        text = as_one_query([case.query for case in cases])
        results = self.run(text)
        usual, other = (rows_by_place(results[plan], cases) for plan in (0, -1))
        verdicts = [
            self.verdict(case, usual[place], is_alone=False)
            if usual and other and usual[place] == other[place]
            else None
            for place, case in enumerate(cases)
        ]
        for reached in filter(None, verdicts):
            self.count(reached)
        known = len(self.findings.faults)
        for case, verdict in zip(cases, verdicts, strict=True):
            if verdict is None:
                self.try_alone(case)
        name = f"the batch of query {cases[0].number}"
        if len(self.findings.faults) == known and self.is_sound(name, text, results):
            for place in (place for place, verdict in enumerate(verdicts) if verdict is None):
                self.blame(f"{name} differs from DuckDB", text, 0, f"in the rows of {place}")


def rows_by_place(result: Result, cases: Sequence[Case]) -> Mapping[int, Rows] | None:
    if result.returncode != 0:
        return None
    rows: dict[int, Rows] = {place: [] for place in range(len(cases))}
    for place, *row in cells(result.stdout):
        rows[int(place)].append(row[: len(cases[int(place)].query.kinds)])
    return rows


def ask(oracle: Any, query: Query) -> Any:
    try:
        return oracle.execute(query.theirs).fetchall()
    except duckdb.Error:
        return None


def judge(
    seed: object, numbers: range, clusters: Clusters, folder: Path, paired: float
) -> Findings:
    """The queries must be of one dataset, whose files are kept if there is a fault.

    `paired` is the share of batches that run under two plans. With large tables, all do.
    """
    findings, index = Findings(), numbers[0] // QUERIES_A_DATASET
    rng = random.Random(f"{seed} dataset {index}")
    most_rows = rng.choices(list(SIZES), list(SIZES.values()))[0]
    dataset = make_dataset(rng, folder / f"dataset-{index}", most_rows)
    for batch in sorted({number // BATCH for number in numbers}):
        rng = random.Random(f"{seed} batch {batch}")
        plans = [random_plan(rng, clusters, most_rows)]
        if rng.random() < paired or most_rows == max(SIZES):
            plans = [clusters.roomy, plans[0] + random_cuts(rng, dataset)]
        trial = Trial(dataset, plans, findings)
        first, *rest = (trial.draw(seed, number) for number in numbers if number // BATCH == batch)
        trial.try_alone(first)
        if rest:
            trial.try_together(rest)
    if not findings.faults:
        shutil.rmtree(dataset.folder)
    return findings
