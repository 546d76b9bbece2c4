"""A world with two masters, and their database on a host of its own."""

import random
import re
import signal
from pathlib import Path

from network import Network
from postgres import Server
from world import MASTER, WORKER_TIMEOUT, WORKERS, Remedy, World, send

SECOND_MASTER, DATABASE = "master2", "database"
HOSTS = (MASTER, SECOND_MASTER, DATABASE, *WORKERS)
LEADER, STANDBY = "leader", "standby"  # whichever master that is when a fault strikes
LEASE = WORKER_TIMEOUT * 0.75


class StandbyWorld(World):
    masters = (MASTER, SECOND_MASTER)
    targets = (LEADER, LEADER, LEADER, LEADER, STANDBY, DATABASE, DATABASE, *WORKERS)
    spool = "shared/*/spool"

    def __init__(self, network: Network, folder: Path, server: Server) -> None:
        super().__init__(network, folder)
        self.server, self.database = server, server.create_database()

    def state_options(self) -> list[str]:
        journal = ["--journal", self.server.url(self.database), "--spool", "shared"]
        return [*journal, "--lease", f"{LEASE * 1000:.0f}ms"]

    def epoch_of(self, name: str) -> int:
        """The last in which its present process has led."""
        return int(["0", *re.findall(r"leading in epoch (\d+)", self.daemons[name].log())][-1])

    def host_of(self, target: str) -> str:
        standby, leader = sorted(self.masters, key=self.epoch_of)
        return {LEADER: leader, STANDBY: standby}.get(target, target)

    def destroy(self) -> None:
        super().destroy()
        send(self.network.hosts[DATABASE].processes(), signal.SIGCONT)
        self.server.start()
        self.server.sql(f"DROP DATABASE {self.database} WITH (FORCE)")

    def kill(self, name: str, rng: random.Random) -> Remedy:
        if name != DATABASE:
            return super().kill(name, rng)
        self.server.stop(signal.SIGQUIT)
        return self.server.start

    def terminate(self, name: str, rng: random.Random) -> Remedy:
        if name != DATABASE:
            return super().terminate(name, rng)
        self.server.stop(signal.SIGINT)
        return self.server.start

    def freeze(self, name: str, rng: random.Random) -> Remedy:
        if name != DATABASE:
            return super().freeze(name, rng)
        pids = self.network.hosts[DATABASE].processes()
        send(pids, signal.SIGSTOP)
        return lambda: send(pids, signal.SIGCONT)
