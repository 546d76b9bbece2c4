"""The programs that race: minimr in its several set-ups, its peers, and the disk alone."""

import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import tpch
from contests import Contest
from daemons import running_cluster
from inputs import HERE, MIB, ROOT, scale_of
from measure import Command, seconds

BUILD = Path(os.environ.get("MINIMR_BUILD", ROOT / "build")).resolve()
CORES = len(os.sched_getaffinity(0))
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


@dataclass(frozen=True)
class Heat:
    """A contest on one input. Every program runs in `scratch`, and writes to `output` there."""

    contest: Contest
    size: int
    source: Path
    scratch: Path
    options: Sequence[str]  # for mrctl
    beside: Path | None  # another build
    cleanup: ExitStack

    @property
    def output(self) -> Path:
        return self.scratch / "output"

    @property
    def is_printed(self) -> bool:
        return self.contest.job == "tpch"

    def query(self) -> str | None:
        if self.contest.job == "tpch":
            return tpch.question(self.contest.question, scale_of(self.size))
        path = HERE / "minimr" / f"{self.contest.job}.sql"
        return path.read_text(encoding="utf-8") if path.exists() else None

    def files(self) -> list[Path]:
        """Those that the job reads."""
        query, paths = self.query(), sorted(self.source.iterdir())
        return [path for path in paths if not query or re.search(rf"\b{path.stem}\b", query)]

    def command(self, *words: object) -> Command:
        stdout = self.output / "part-00000" if self.is_printed else Path(os.devnull)
        return Command(list(map(str, words)), self.scratch, stdout=stdout)


@dataclass
class Contender:
    command: Command
    is_minimr: bool = False
    has_result: bool = True
    is_library: bool = False  # so it rounds as it likes, and times itself
    runs_once: bool = False
    workers: Sequence[int] = ()  # if there are such, their memory is measured
    budget: int | None = None  # the most that one of them may hold
    name: str = ""
    times: list[float] = field(default_factory=list)
    memory: int = 0
    output_size: int = 0

    @property
    def output(self) -> Path:
        return self.command.folder / "output"

    def afresh(self) -> Command:
        """No run inherits the output of the one before, nor its dirty pages."""
        shutil.rmtree(self.output, ignore_errors=True)
        if not self.is_minimr or self.command.stdout.parent == self.output:
            self.output.mkdir()
        os.sync()
        return self.command

    def time(self) -> None:
        whole = seconds(self.afresh())
        own = self.output / "seconds"
        self.times.append(float(own.read_text(encoding="utf-8")) if self.is_library else whole)

    def median(self) -> float:
        return statistics.median(self.times)


def minimr(heat: Heat, options: Sequence[str] = (), build: Path = BUILD) -> Contender:
    job, is_local = heat.contest.job, "--master" not in options
    local: list[object] = ["--local"] * is_local
    if job == "streaming":
        words = ["streaming", "-input", heat.source, "-output", heat.output]
        words += ["-mapper", "cat", "-reducer", "cat", *local]
    elif query := heat.query():
        words = ["sql", query, *local, *(f"--table={path.stem}={path}" for path in heat.files())]
        words += [] if heat.is_printed else ["-o", heat.output]
    else:
        words = ["run" if is_local else "submit", HERE / "minimr" / f"{job}.yaml"]
        words += ["-i", heat.source, "-o", heat.output]
    words += [*heat.contest.options, *heat.options, *options]
    return Contender(heat.command(build / "mrctl", *words), is_minimr=True)


def other_build(heat: Heat) -> Contender:
    assert heat.beside
    return minimr(heat, build=heat.beside)


def on_cluster(heat: Heat, count: int = 1, mib: int | None = None) -> Contender:
    options = ["--memory", f"{mib}M", "--slots", "2"] if mib else []
    reach, workers = heat.cleanup.enter_context(running_cluster(BUILD, count, options))
    # An attempt that a worker kills for its memory must not be hidden by a second one.
    contender = minimr(heat, [*reach, "--max-attempts", "1"])
    return replace(contender, workers=workers, budget=mib and mib * MIB)


def find_duckdb() -> str:
    if found := shutil.which("duckdb"):
        return os.path.abspath(found)
    prefix = ROOT / ".cache" / "duckdb"
    if not (prefix / "bin" / "duckdb").exists():
        if not shutil.which("micromamba"):
            raise SystemExit("put duckdb on PATH, or micromamba, which will install it")
        print(f"Installing DuckDB from conda-forge into {prefix}", file=sys.stderr)
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix)]
        subprocess.run([*create, "-c", "conda-forge", "duckdb-cli"], stdout=sys.stderr, check=True)
    return str(prefix / "bin" / "duckdb")


def duckdb_version() -> str:
    return subprocess.check_output([find_duckdb(), "--version"], text=True).split()[0]


def duckdb(heat: Heat, syncs: bool = False) -> Contender:
    """At its best: every core, half the memory, no order to preserve, and huge pages."""
    files, script = heat.files(), HERE / "duckdb-sql" / f"{heat.contest.job}.sql"
    if heat.contest.job == "tpch":
        script = heat.scratch / "question.sql"
        script.write_text(tpch.duckdb_script(str(heat.query()), files), encoding="utf-8")
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2 // MIB
    settings = (
        f"SET threads = {CORES}; SET memory_limit = '{memory}MiB'; "
        "SET preserve_insertion_order = false"
    )
    environment = HUGE_PAGES | {
        "DUCKDB_JE_MALLOC_CONF": "thp:always",
        "INPUT": str(files[0] if len(files) == 1 else heat.source / "*"),
        "INDIR": str(heat.source),
        "OUTDIR": str(heat.output),
    }
    words = [find_duckdb(), "-bail", "-init", os.devnull, "-cmd", settings]
    if syncs:
        words = ["sh", "-c", f"{shlex.join(words)} && sync output/* output"]
    return Contender(replace(heat.command(*words), environment=environment, stdin=script))


def library(heat: Heat, name: str, folder: str) -> Contender:
    python = ROOT / ".cache" / folder / "bin" / "python"
    command = heat.command(python, HERE / "libraries.py", name, heat.query(), *heat.files())
    command = replace(command, environment={"PYTHONPATH": ""})  # it has its own pyarrow
    return Contender(command, is_library=True, runs_once=name == "Spark")


def gnu_sort(heat: Heat) -> Contender:
    """At its best: every core, half the memory, bytes and not a locale, and huge pages."""
    options = [f"--parallel={CORES}", "--buffer-size=50%", "-o", "output/part-00000"]
    command = heat.command("sort", *options, *heat.files())
    return Contender(replace(command, environment=HUGE_PAGES | {"LC_ALL": "C"}))


def read_input(heat: Heat) -> Contender:
    return Contender(Command(["cat", *map(str, heat.files())], heat.scratch), has_result=False)


def copy_twice(heat: Heat) -> Contender:
    """The bytes that a sort must move: input to runs, and runs to output that is synced."""
    script = 'dd if="$0" of=runs bs=4M; dd if=runs of=output/part-00000 bs=4M conv=fsync; rm runs'
    return Contender(heat.command("sh", "-ec", script, heat.files()[0]), has_result=False)


ENTRIES: dict[str, Callable[[Heat], Contender]] = {
    "minimr": minimr,
    "beside": other_build,
    "512M": partial(minimr, options=["--memory", "512M"]),
    "1-slot": partial(minimr, options=["--slots", "1"]),
    "3-workers": partial(minimr, options=["--workers", "3"]),
    "cluster": on_cluster,
    "128M": partial(on_cluster, mib=128),
    "3x128M": partial(on_cluster, count=3, mib=128),
    "1G": partial(on_cluster, mib=1024),
    "DuckDB": duckdb,
    "DuckDB+sync": partial(duckdb, syncs=True),
    "Polars": partial(library, name="Polars", folder="peers"),
    "DataFusion": partial(library, name="DataFusion", folder="peers"),
    "Spark": partial(library, name="Spark", folder="spark"),
    "GNU-sort": gnu_sort,
    "dd": copy_twice,
    "read": read_input,
}
