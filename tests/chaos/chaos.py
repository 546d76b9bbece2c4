"""Runs jobs on real daemons while it kills, freezes and partitions them.

Each round must give the bytes of a calm run, and leave no process, scratch file or staging folder.
A seed and a round's number settle its job and its faults; where they strike depends on timing.
The run has a network of its own, and needs root or user namespaces for that.
"""

import argparse
import itertools
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from subprocess import TimeoutExpired

from cluster import Process, wait_for
from network import Network, enter_private_network
from postgres import serving
from product import BUILD, ROOT, read_files
from standby import DATABASE, HOSTS, StandbyWorld
from workloads import Workload, make_workloads
from world import MASTER, WORKER_TIMEOUT, WORKERS, Remedy, World

BLOWS = [  # methods of World
    "kill",
    "kill",
    "terminate",
    "freeze",
    "freeze",
    "partition",
    "partition_one_way",
    "kill_executors",
]
FAULTS_IN_A_ROUND = (2, 6)
FORMER_OUTPUT = ROOT / "tests" / "fixtures" / "v1" / "totals"


@dataclass(frozen=True)
class Fault:
    blow: str
    target: str
    gap: float  # since the fault before, as a share of the calm run's time
    seconds: float
    seed: float

    def kind(self) -> str:
        return f"{self.blow} {'worker' if self.target in WORKERS else self.target}"


def draw_faults(rng: random.Random, targets: tuple[str, ...]) -> list[Fault]:
    """Some end within the worker timeout, and some outlast it."""
    faults = []
    for _ in range(rng.randint(*FAULTS_IN_A_ROUND)):
        blow = rng.choice(BLOWS)
        target = rng.choice(WORKERS if blow == "kill_executors" else targets)
        seconds = WORKER_TIMEOUT * rng.choice([rng.uniform(0, 0.5), rng.uniform(0.5, 2)])
        faults.append(Fault(blow, target, rng.uniform(0, 0.7), seconds, rng.random()))
    return faults


@dataclass(frozen=True)
class Outcome:
    files: dict[str, bytes]
    seconds: float


@dataclass
class Round:
    world: World
    workload: Workload
    struck: list[Fault] = field(default_factory=list)

    def play(self, faults: list[Fault], calm_seconds: float) -> Outcome:
        output = self.world.folder / "results" / "out"
        output.parent.mkdir()
        where: list[object] = [] if self.workload.is_printed else ["-o", output]
        if self.workload.overwrites:
            shutil.copytree(FORMER_OUTPUT, output)
            where.append("--overwrite")
        self.world.start_all()
        client = self.world.spawn(
            "mrctl", BUILD / "mrctl", "submit", *self.workload.arguments, *where
        )
        # Only a client that has reached the master waits for it to return.
        while "submitted job" not in client.log() and client.status() is None:
            time.sleep(0.001)
        self.world.start_standbys()
        start = time.monotonic()
        self.inflict(faults, calm_seconds, client)
        printed = client.wait().output()
        seconds = time.monotonic() - start
        self.check_nothing_is_left(output)
        files = {"stdout": printed, **read_files(output)}
        if "_JOB.json" in files:
            files["_JOB.json"] = b""  # it holds the job's id and where runs happened to be
        return Outcome(files, seconds)

    def inflict(self, faults: list[Fault], calm_seconds: float, client: Process) -> None:
        """A host suffers one fault at a time. All are over when this returns."""
        remedies: dict[str, tuple[float, Remedy]] = {}

        def pass_time(until: float) -> None:
            for host, (due, remedy) in sorted(remedies.items(), key=lambda item: item[1][0]):
                if due <= until:
                    time.sleep(max(due - time.monotonic(), 0))
                    remedy()
                    del remedies[host]
            time.sleep(max(until - time.monotonic(), 0))

        for fault in faults:
            if (host := self.world.host_of(fault.target)) in remedies:
                pass_time(remedies[host][0])
            pass_time(time.monotonic() + fault.gap * calm_seconds)
            while (host := self.world.host_of(fault.target)) in remedies:  # the leader has changed
                pass_time(remedies[host][0])
            if client.status() is not None:
                break
            remedy = getattr(self.world, fault.blow)(host, random.Random(fault.seed))
            remedies[host] = (time.monotonic() + fault.seconds, remedy)
            self.struck.append(fault)
        pass_time(max((due for due, _ in remedies.values()), default=0))

    def check_nothing_is_left(self, output: Path) -> None:
        world = self.world
        world.await_workers()
        for name in world.masters:
            world.daemons[name].first_line()
        # A master that was struck, or replaced in a stall of the machine, may not have learnt that
        # the result was taken. It is then kept.
        spooled = "*[.-]*" if self.struck or len(world.masters) > 1 else "*"
        for what, folder, pattern in [
            ("staging folders", output.parent, ".minimr-*"),
            ("spooled files", world.folder, f"{world.spool}/{spooled}"),
            *((f"the scratch files of {name}", world.folder / name, "*/*") for name in WORKERS),
        ]:
            wait_for(partial(holds_no, folder, pattern), f"{what} to go")
        for name in (*WORKERS, *world.masters):
            world.daemons[name].send(signal.SIGINT)
            assert world.daemons[name].wait().returncode == 0, f"{name} did not stop cleanly"
        assert not world.crashes(), f"crashed: {world.crashes()}"
        wait_for(lambda: not world.processes(), "all processes to end")
        assert all(holds_no(world.folder / name, "*") for name in WORKERS), "a work folder is left"


def holds_no(folder: Path, pattern: str) -> bool:
    return not any(folder.glob(pattern))


class Run:
    def __init__(self, folder: Path, given: argparse.Namespace, cleanup: ExitStack) -> None:
        self.folder, self.seed = folder, given.seed
        self.options = f"--seed {given.seed}"
        self.options += " --queries" * given.queries + " --standby" * given.standby
        made = make_workloads(folder, given.seed)
        self.workloads = [workload for workload in made if workload.is_query or not given.queries]
        network = Network(HOSTS if given.standby else (MASTER, *WORKERS), cleanup)
        self.make_world: Callable[[Path], World] = partial(World, network)
        self.targets = StandbyWorld.targets if given.standby else World.targets
        if given.standby:
            host = network.hosts[DATABASE]
            server = cleanup.enter_context(serving(f"{host.address}:5432", host.enter()))
            self.make_world = partial(StandbyWorld, network, server=server)
        self.calm: dict[str, Outcome] = {}
        self.tally: Counter[str] = Counter()

    def play(self, name: str, workload: Workload, faults: list[Fault]) -> Outcome:
        """The folder of a round that fails is kept."""
        (self.folder / name).mkdir()
        played = Round(self.make_world(self.folder / name), workload)
        calm = self.calm.get(workload.name)
        try:
            outcome = played.play(faults, calm.seconds if calm else 0)
            assert any(outcome.files.values()), "the result is empty"
            assert not calm or outcome.files == calm.files, "the bytes are not the calm run's"
        finally:
            played.world.destroy()
            struck = ", ".join(f"{fault.blow} {fault.target}" for fault in played.struck)
            print(f"{name}: {workload.name}: {struck or 'no fault'}", flush=True)
        self.tally.update(fault.kind() for fault in played.struck)
        shutil.rmtree(self.folder / name)
        return outcome

    def passes(self, number: int) -> bool:
        workload = self.workloads[number % len(self.workloads)]
        faults = draw_faults(random.Random(f"{self.seed} {number}"), self.targets)
        try:
            if workload.name not in self.calm:
                self.calm[workload.name] = self.play(f"calm-for-{number}", workload, [])
            self.play(f"round-{number}", workload, faults)
        except (AssertionError, TimeoutExpired) as failure:
            again = f"{self.options} --first {number} --rounds 1"
            print(f"FAILED: {failure}\n  logs: {self.folder}\n  again: tests/run chaos {again}")
            return False
        return True


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/run chaos", description=__doc__)
    parser.add_argument("--rounds", type=int, default=200, help="at most so many (200)")
    parser.add_argument("--minutes", type=float, default=20, help="begin no round after that (20)")
    parser.add_argument("--seed", type=int, default=1, help="of the input and the faults (1)")
    parser.add_argument("--first", type=int, default=1, help="the first round's number (1)")
    parser.add_argument("--queries", action="store_true", help="run only the jobs in SQL")
    parser.add_argument("--standby", action="store_true", help="two masters, and PostgreSQL")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or arguments.minutes <= 0:
        parser.error("--rounds and --minutes must be above 0")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    enter_private_network()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder, start = Path(tempfile.mkdtemp(prefix="minimr-chaos-")), time.monotonic()
    numbers = range(arguments.first, arguments.first + arguments.rounds)
    in_time = itertools.takewhile(
        lambda _: time.monotonic() < start + 60 * arguments.minutes, numbers
    )
    with ExitStack() as cleanup:
        run = Run(folder, arguments, cleanup)
        results = [run.passes(number) for number in in_time]
    print("Faults that struck a running job:")
    for kind, count in sorted(run.tally.items()):
        print(f"{count:6} {kind}")
    print(
        f"{sum(results)} of {len(results)} rounds passed in {time.monotonic() - start:.0f} s, "
        f"with seed {arguments.seed}"
    )
    if all(results):
        shutil.rmtree(folder)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
