"""Times a job on two healthy workers, and again with a third that is slowed tenfold.

Each worker has one slot. The slow one's executors are stopped for 90 ms of every 100; its daemon
stays awake, so only backup attempts can rescue the job. It exits 1 if the job then takes more than
1.5 times as long. Files go under $TMPDIR.
"""

import argparse
import os
import shutil
import signal
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from pathlib import Path

from cluster import Cluster
from contests import CONTESTS, GROUPS
from inputs import HERE, make_input, parse_size
from product import BUILD, run
from results import Result, lines_in_order

AWAKE_SECONDS, STOPPED_SECONDS = 0.01, 0.09
RATIO_MAX = 1.5
HEALTHY, SLOWED, UNAIDED = "two healthy", "and one slowed", "and --no-speculation"


def signal_children(parent: int, number: signal.Signals) -> None:
    for child in Path(f"/proc/{parent}/task/{parent}/children").read_text().split():
        with suppress(ProcessLookupError):
            os.kill(int(child), number)


@contextmanager
def slowed(worker: int) -> Iterator[None]:
    done = threading.Event()

    def throttle() -> None:
        while not done.wait(AWAKE_SECONDS):
            signal_children(worker, signal.SIGSTOP)
            time.sleep(STOPPED_SECONDS)
            signal_children(worker, signal.SIGCONT)

    thread = threading.Thread(target=throttle)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def time_job(job: str, source: Path, case: str) -> tuple[float, Result]:
    """The seconds that it took on a fresh cluster, and a digest of its bytes."""
    folder = Path(tempfile.mkdtemp(dir=source.parent))
    words = ["submit", HERE / "minimr" / f"{job}.yaml", "-i", source, "-o", folder / "out"]
    words += ["--no-speculation"] * (case == UNAIDED)
    with redirect_stdout(None), Cluster(folder) as cluster, ExitStack() as throttling:
        cluster.start_master()
        cluster.start_workers(2 if case == HEALTHY else 3)
        if case != HEALTHY:
            throttling.enter_context(slowed(cluster.workers["w3"].pid))
        os.sync()
        start = time.perf_counter()
        run(BUILD / "mrctl", *words, env=cluster.env, timeout=3600).output()
        seconds = time.perf_counter() - start
    digest = lines_in_order(folder / "out")
    shutil.rmtree(folder)
    return seconds, digest


def compare(job: str, source: Path, runs: int) -> bool:
    """Prints a row for each case, and says whether the goal was met."""
    times: dict[str, list[float]] = {case: [] for case in (HEALTHY, SLOWED, UNAIDED)}
    _, expected = time_job(job, source, HEALTHY)  # which also warms the page cache
    for _ in range(runs):
        for case, found in times.items():
            seconds, digest = time_job(job, source, case)
            if digest != expected:
                raise SystemExit(f"{job}: the bytes differ in the case '{case}'")
            found.append(seconds)
    medians = {case: statistics.median(found) for case, found in times.items()}
    for case, found in times.items():
        spread = f"{medians[case]:.2f} ({min(found):.2f}-{max(found):.2f})"
        ratio = medians[case] / medians[HEALTHY]
        print(f"{job:<10} {case:<21} {spread:>21} {ratio:>6.2f}", flush=True)
    return medians[SLOWED] <= RATIO_MAX * medians[HEALTHY]


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/run stragglers", description=__doc__)
    jobs = list(GROUPS["classic"])
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=["topn"], help="default: topn")
    parser.add_argument("--size", type=parse_size, default="1G", help="of each input (1G)")
    parser.add_argument("--runs", type=int, default=5, help="of each case (5)")
    parser.add_argument("--seed", type=int, default=1, help="of the input (1)")
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    print(f"{arguments.size} bytes. Seconds: median (least-most) of {arguments.runs}; ratio.")
    missed = []
    with tempfile.TemporaryDirectory(prefix="minimr-bench-") as scratch:
        for job in arguments.jobs:
            source = Path(scratch, job)
            make_input(CONTESTS[job].input, source, arguments.size, arguments.seed)
            if not compare(job, source, arguments.runs):
                missed.append(job)
    if missed:
        raise SystemExit(f"above the goal of {RATIO_MAX}: {', '.join(missed)}")


if __name__ == "__main__":
    main()
