"""One round's daemons, one on each host, and the faults that can befall them."""

import os
import random
import signal
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from cluster import Process, wait_for
from network import Link, Network
from product import BUILD

MASTER = "master"
WORKERS = ("w1", "w2", "w3")
WORKER_TIMEOUT = 0.4  # seconds

Remedy = Callable[[], None]


def send(pids: list[int], number: signal.Signals) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


class World:
    masters: tuple[str, ...] = (MASTER,)
    targets: tuple[str, ...] = (MASTER, *WORKERS)  # of faults
    spool = f"{MASTER}/spool"

    def __init__(self, network: Network, folder: Path) -> None:
        self.network, self.folder = network, folder
        self.env = {
            "MR_MASTER": ",".join(network.hosts[name].address for name in self.masters),
            "MR_KEY_FILE": str(folder / "key"),
        }
        self.daemons: dict[str, Process] = {}
        self.started: list[Process] = []
        self._cuts: Counter[Link] = Counter()

    def spawn(self, name: str, *words: object) -> Process:
        process = Process(list(words), self.folder / f"{len(self.started)}-{name}", self.env)
        self.started.append(process)
        return process

    def state_options(self) -> list[str]:
        return ["--state-dir", MASTER]

    def host_of(self, target: str) -> str:
        return target

    def start(self, name: str) -> None:
        """Each time at the same address, with the same folder."""
        if name in self.masters:
            words = [BUILD / "mr-master", "--listen", self.network.hosts[name].address]
            words += self.state_options()
            words += ["--worker-timeout", f"{WORKER_TIMEOUT * 1000:.0f}ms"]
        else:
            words = [BUILD / "mr-worker", "--name", name, "--work-dir", name]
            words += ["--slots", "2" if name == WORKERS[0] else "1", "--memory", "512M"]
        self.daemons[name] = self.spawn(name, *self.network.hosts[name].enter(), *words)

    def start_all(self) -> None:
        self.start(MASTER)
        self.daemons[MASTER].first_line()
        for name in WORKERS:
            self.start(name)
        self.await_workers()

    def start_standbys(self) -> None:
        """Not before the job is submitted, since a take-over would end an upload."""
        for name in self.masters[1:]:
            self.start(name)
            self.daemons[name].first_line()

    def await_workers(self) -> None:
        """A worker that has joined has swept its folder and is ready for signals."""
        for daemon in (self.daemons[name] for name in WORKERS):
            wait_for(lambda: "joined the master" in daemon.log(), "the workers")  # noqa: B023

    def processes(self) -> list[int]:
        hosts = [self.network.hosts[name] for name in (*self.masters, *WORKERS)]
        return [pid for host in hosts for pid in host.processes()]

    def crashes(self) -> list[str]:
        """The daemons that ended in a way that no fault of ours explains."""
        explained = (None, 0, -signal.SIGKILL, -signal.SIGTERM)
        return [process.name for process in self.started if process.status() not in explained]

    def destroy(self) -> None:
        for process in self.started:
            process.kill()
        send(self.processes(), signal.SIGKILL)
        self.network.cut([])

    # Each fault returns what ends it.

    def kill(self, name: str, _: random.Random) -> Remedy:
        self.daemons[name].kill()
        return lambda: self.start(name)

    def terminate(self, name: str, _: random.Random) -> Remedy:
        """As a service manager does: it asks, and then insists."""
        self.daemons[name].send(signal.SIGTERM)

        def restart() -> None:
            self.daemons[name].kill()
            self.start(name)

        return restart

    def kill_executors(self, name: str, _: random.Random) -> Remedy:
        pids = self.network.hosts[name].processes()
        send([pid for pid in pids if pid != self.daemons[name].pid], signal.SIGKILL)
        return lambda: None

    def freeze(self, name: str, rng: random.Random) -> Remedy:
        """The whole host, or only its daemon, or only its executors."""
        everyone, daemon = self.network.hosts[name].processes(), self.daemons[name].pid
        executors = [pid for pid in everyone if pid != daemon]
        pids = rng.choice([everyone, [daemon], executors]) or [daemon]
        send(pids, signal.SIGSTOP)
        return lambda: send(pids, signal.SIGCONT)

    def partition(self, name: str, rng: random.Random) -> Remedy:
        """From one other host or from several, in both directions."""
        links = self._links_from(name, rng)
        return self._cut(links + [(target, source) for source, target in links])

    def partition_one_way(self, name: str, rng: random.Random) -> Remedy:
        links = self._links_from(name, rng)
        return self._cut(rng.choice([links, [(target, source) for source, target in links]]))

    def _links_from(self, name: str, rng: random.Random) -> list[Link]:
        others = [other for other in self.network.hosts if other != name]
        return [(name, other) for other in rng.sample(others, rng.randint(1, len(others)))]

    def _cut(self, links: list[Link]) -> Remedy:
        def heal() -> None:
            self._cuts -= Counter(links)
            self.network.cut(self._cuts)

        self._cuts += Counter(links)
        self.network.cut(self._cuts)
        return heal
