"""Measures a real master under stand-in workers that speak the real protocol on loopback.

The stand-ins finish each task at once, so the master is never idle. Each map has a file of its own.
Throughout, `mrctl status` is run again and again and timed as a whole process. Its goal does
not hold while all workers rejoin a restarted master at once, but that time is shown too.
"""

import argparse
import os
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path

from cluster import Job
from crowd import Crowd
from postgres import serving

TASKS_PER_SECOND_MIN, MEMORY_MAX, STATUS_SECONDS_MAX = 5000, 200e6, 0.1
PAUSE_SECONDS = 0.02
CHECK_EVERY = 20  # real reducers would not spend the master's cores on their lists
ROW = "{:<32} {:>8} {:>8} {:>8} {:>8} {:>8} {:>15}"


@dataclass
class Stage:
    name: str
    tasks: int = 0
    is_timed: bool = False  # against the goal for tasks a second
    may_keep_clients_waiting: bool = False
    seconds: float = 0
    cpu: float = 0
    memory: int = 0
    answers: list[float] = field(default_factory=list)

    def row(self) -> str:
        answers = [1000 * seconds for seconds in self.answers]
        return ROW.format(
            self.name,
            f"{self.seconds:.2f}",
            f"{self.tasks / self.seconds:.0f}" if self.is_timed else "",
            f"{self.cpu:.2f}",
            f"{1e6 * self.cpu / self.tasks:.0f}" if self.is_timed else "",
            f"{self.memory / 1e6:.0f}",
            f"{statistics.median(answers):.0f} ({max(answers):.0f})" if answers else "",
        )

    def missed_goals(self) -> Iterator[str]:
        if self.is_timed and self.tasks < TASKS_PER_SECOND_MIN * self.seconds:
            yield f"{self.name}: fewer than {TASKS_PER_SECOND_MIN} tasks a second"
        if self.memory >= MEMORY_MAX:
            yield f"{self.name}: more than {MEMORY_MAX / 1e6:g} MB"
        if not self.may_keep_clients_waiting and max(self.answers, default=0) > STATUS_SECONDS_MAX:
            yield f"{self.name}: a status took more than {STATUS_SECONDS_MAX * 1000:g} ms"


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_memory(pid: int) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM:"))


@contextmanager
def asking_for_status(job: Job, answers: list[float]) -> Iterator[None]:
    done = threading.Event()

    def ask() -> None:
        while not done.wait(PAUSE_SECONDS):
            start = time.perf_counter()
            job.status()
            answers.append(time.perf_counter() - start)

    with ThreadPoolExecutor(1) as pool:
        asker = pool.submit(ask)
        try:
            yield
        finally:
            done.set()
        asker.result()


class Bench:
    def __init__(self, crowd: Crowd, workers: int, shares_journal: bool) -> None:
        self.crowd, self.workers, self.shares_journal = crowd, workers, shares_journal
        self.stages: list[Stage] = []

    @contextmanager
    def stage(self, name: str, job: Job | None = None) -> Iterator[Stage]:
        stage, master = Stage(name), self.crowd.master.pid
        start, cpu = time.perf_counter(), cpu_seconds(master)
        with asking_for_status(job, stage.answers) if job else nullcontext():
            yield stage
        stage.seconds, stage.cpu = time.perf_counter() - start, cpu_seconds(master) - cpu
        stage.memory = peak_memory(master)
        self.stages.append(stage)

    def calm_job(self, name: str) -> None:
        with self.stage(f"{name}, from submit to end") as stage:
            job = self.crowd.submit_job(name)
            with asking_for_status(job, stage.answers):
                self.crowd.finish(job)
            stage.tasks, stage.is_timed = self.crowd.maps + self.crowd.reduces, True

    def troubled_job(self) -> None:
        """No map's result can be believed before the first one's, so the master keeps them all."""
        crowd, doomed_count = self.crowd, self.workers // 10
        doomed = crowd.spawn_stand_ins("doomed", doomed_count)
        crowd.await_workers(self.workers + doomed_count)
        crowd.hold.touch()
        with self.stage("all maps but a straggler") as stage:
            job = crowd.submit_job("wordcount", "--no-speculation")
            with asking_for_status(job, stage.answers):
                crowd.await_all_maps_but_the_first(job)
            stage.tasks, stage.is_timed = crowd.maps - 1, True
        with self.stage(f"{doomed_count} more workers are lost", job):
            doomed.kill()
            crowd.await_workers(self.workers)
            crowd.await_all_maps_but_the_first(job)
        if self.shares_journal:
            crowd.master.stop()  # a killed one's lease would have to run out
        crowd.restart_master()
        with self.stage("the master has restarted", job) as stage:
            stage.may_keep_clients_waiting = True
            crowd.await_all_maps_but_the_first(job)
        with self.stage("the straggler, and the reduces", job):
            crowd.hold.unlink()
            if again := crowd.finish(job) - 1 - crowd.reduces:
                raise SystemExit(f"{again} finished maps ran again after the restart")

    def run(self, *options: object) -> None:
        self.crowd.start_master(*options)
        with self.stage("the workers join"):
            self.crowd.spawn_stand_ins("stand-in", self.workers)
            self.crowd.await_workers(self.workers)
        self.calm_job("wordcount")
        self.calm_job("sort")
        self.troubled_job()


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/run scale", description=__doc__)
    parser.add_argument("--workers", type=int, default=1000, help="(1000)")
    parser.add_argument("--slots", type=int, default=4, help="of each worker (4)")
    parser.add_argument("--maps", type=int, default=100_000, help="of each job (100000)")
    parser.add_argument("--reduces", type=int, default=1000, help="of each job (1000)")
    parser.add_argument("--postgresql", action="store_true", help="keep the journal there")
    given = parser.parse_args()
    if min(given.workers, given.slots, given.maps, given.reduces) < 1:
        parser.error("each number must be at least 1")
    options = ["--slots", given.slots, "--check-every", CHECK_EVERY]
    with (
        tempfile.TemporaryDirectory(prefix="minimr-bench-") as scratch,
        redirect_stdout(None),
        serving(syncs=True) if given.postgresql else nullcontext() as server,
        Crowd(Path(scratch), given.maps, given.reduces, *options) as crowd,
    ):
        bench = Bench(crowd, given.workers, given.postgresql)
        if server:
            bench.run("--journal", server.url(server.create_database()), "--spool", scratch)
        else:
            bench.run()
    print(
        f"{given.workers} workers of {given.slots} slots, {given.maps} maps, {given.reduces} "
        "reduces. The master's CPU, and its peak memory so far. Status: median (most)."
    )
    print(ROW.format("", "seconds", "tasks/s", "CPU s", "µs/task", "MB", "status ms"))
    print(*(stage.row() for stage in bench.stages), sep="\n")
    if missed := [goal for stage in bench.stages for goal in stage.missed_goals()]:
        raise SystemExit("\n".join(missed))


if __name__ == "__main__":
    main()
