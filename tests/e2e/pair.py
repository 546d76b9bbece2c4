"""A cluster of two masters, a and b, that share a journal."""

from pathlib import Path

from cluster import Cluster, Process, wait_for
from postgres import Server
from product import BUILD

# A lease that never lapses by itself, so that no stall of a busy machine changes the leader.
LONG = "1h"
# One that does. A test starts its rival only when it is ready for the take-over.
SHORT = "1s"


def await_log(process: Process, words: str, times: int = 1) -> None:
    wait_for(lambda: process.log().count(words) >= times, f"{process.name} to say {words!r}")


class Pair(Cluster):
    def __init__(self, folder: Path, server: Server) -> None:
        super().__init__(folder)
        self.server, self.database = server, server.create_database()
        self.url = server.url(self.database)
        self.spool: object = folder / "shared"
        self.addresses = {name: self.reserve_address() for name in "ab"}
        self.env["MR_MASTER"] = ",".join(self.addresses.values())

    def spawn_master(self, name: str, *options: object) -> Process:
        ports = ["--listen", self.addresses[name], "--http", "127.0.0.1:0"]
        shared = ["--journal", self.url, "--spool", self.spool]
        times = ["--lease", LONG, "--worker-timeout", "5m"]
        return self.spawn(BUILD / "mr-master", *ports, *shared, *times, *options)

    def start_leader(self, name: str, *options: object) -> Process:
        master = self.spawn_master(name, *options)
        await_log(master, "leading")
        return master

    def start_standby(self, name: str, *options: object) -> Process:
        master = self.spawn_master(name, *options)
        master.first_line()
        return master

    def sql(self, statement: str) -> str:
        return self.server.sql(statement, self.database)

    def force_take_over(self, standby: Process, epoch: int) -> None:
        """As a jump of the database's clock would. The leader still believes in its lease."""

        def has_taken_over() -> bool:
            self.sql(f"UPDATE minimr_master SET expires = now() WHERE epoch < {epoch}")
            return f"leading in epoch {epoch}" in standby.log()

        wait_for(has_taken_over, "the take-over")

    def spooled(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("shared/*/spool/*"))
