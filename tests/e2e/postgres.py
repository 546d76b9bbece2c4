"""A PostgreSQL server of the tests' own, from the distribution's programs."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cluster import Process, endpoint, wait_for

USER, PASSWORD = "minimr", "s3cret-Passw0rd"
NOBODY = 65534


def programs() -> Path:
    """Debian keeps them off the PATH."""
    packaged = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = packaged[-1] if packaged else shutil.which("initdb")
    assert found, "PostgreSQL is not installed; tests/run installs it"
    return Path(found).resolve().parent


def unprivileged(folder: Path) -> list[str]:
    """The server refuses to run as root. These words run a command as the owner of `folder`."""
    if os.geteuid() != 0:
        return []
    if Path("/proc/self/uid_map").read_text().split()[2] == "1":  # only a namespace's root
        return ["unshare", "--user", f"--map-user={NOBODY}", f"--map-group={NOBODY}"]
    os.chown(folder, NOBODY, NOBODY)
    return ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


class Server:
    """Clients need the password over TCP. `sql` comes by a socket in the server's own folder."""

    def __init__(self, folder: Path, address: str, enter: Sequence[str], syncs: bool) -> None:
        self.address, self._folder, self._syncs = address, folder, syncs
        self._as_owner = [*enter, *unprivileged(folder)]
        self._numbers = itertools.count()
        self._process: Process | None = None
        options = ["--no-sync", "--no-locale", "--wal-segsize=1", "--username=postgres"]
        words = [*self._as_owner, f"{programs()}/initdb", *options, "--auth=trust", "data"]
        subprocess.run(words, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        (folder / "data/pg_hba.conf").write_text("local all all trust\nhost all all all password\n")

    def start(self) -> None:
        """Unless it is running."""
        if self._process:
            return
        host, port = endpoint(self.address)
        words: list[object] = [*self._as_owner, programs() / "postgres", "-D", "data", "-k"]
        words += [self._folder, "-h", host, "-p", port, "-B", "16MB", *["-F"] * (not self._syncs)]
        process = self._process = Process(words, self._folder / "postgres", {"LC_ALL": "C"})

        def is_ready() -> bool:
            assert process.status() is None, process.log()
            return "ready to accept connections" in process.log()

        wait_for(is_ready, "PostgreSQL")

    def stop(self, number: signal.Signals = signal.SIGQUIT) -> None:
        """SIGQUIT is a crash, and SIGINT a clean end."""
        if process := self._process:
            self._process = None
            process.send(number)
            process.wait()

    def sql(self, statement: str, database: str = "postgres") -> str:
        where = ["-h", str(self._folder), "-p", str(endpoint(self.address)[1]), "-U", "postgres"]
        words = [f"{programs()}/psql", "-XAtq", *where, "-d", database, "-c", statement]
        return subprocess.check_output(words, text=True).strip()

    def create_database(self) -> str:
        """Its name. It belongs to a user with no further rights."""
        self.start()
        number = next(self._numbers)
        if number == 0:
            self.sql(f"CREATE USER {USER} PASSWORD '{PASSWORD}'")
        self.sql(f"CREATE DATABASE journal{number} OWNER {USER}")
        return f"journal{number}"

    def url(self, database: str, address: str | None = None) -> str:
        return f"postgresql://{USER}:{PASSWORD}@{address or self.address}/{database}"


@contextmanager
def serving(
    address: str | None = None, enter: Sequence[str] = (), *, syncs: bool = False
) -> Iterator[Server]:
    """On a loopback port, unless `enter` leads to a network in which `address` is free."""
    # Not under TMPDIR, which the server's user may be unable to reach.
    scratch = tempfile.TemporaryDirectory(prefix="minimr-postgres-", dir="/tmp")
    with scratch as folder, socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        address = address or f"127.0.0.1:{holder.getsockname()[1]}"
        server = Server(Path(folder), address, enter, syncs)
        try:
            yield server
        finally:
            server.stop()
