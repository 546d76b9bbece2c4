"""Writes the rules that tripwire.c, preloaded into a daemon, obeys."""

import uuid
from dataclasses import dataclass
from pathlib import Path

from cluster import TEST_PROGRAMS

LIBRARY = TEST_PROGRAMS / "libtripwire.so"
FOREVER = 10**9
NFS, FUSE = 0x6969, 0x65735546


@dataclass(frozen=True)
class Call:
    pid: int
    name: str
    path: str


@dataclass(frozen=True)
class Rule:
    stem: Path
    first: int

    def sprung(self) -> Call | None:
        """The first call that was failed or held, if it has come."""
        return self.call(self.first)

    def call(self, number: int) -> Call | None:
        link = Path(f"{self.stem}.{number}.call")
        if not link.is_symlink():
            return None
        pid, name, path = str(link.readlink()).split(" ", 2)
        return Call(int(pid), name, path)

    def release(self) -> None:
        Path(f"{self.stem}.released").touch()

    def release_call(self, number: int) -> None:
        Path(f"{self.stem}.{number}.released").touch()


class Tripwire:
    """A pattern is an extended glob for "NAME PATH". The names are create, mkdir, write, sync,
    close, rename, exchange and remove. Matching calls are counted from 0."""

    def __init__(self, folder: Path) -> None:
        assert LIBRARY.exists(), f"{LIBRARY} is not built"
        folder.mkdir()
        self._folder = folder
        self._count = 0
        self.absent = folder / "absent"  # link it to a path, and that path seems to be missing
        self.env = {"LD_PRELOAD": str(LIBRARY), "TRIPWIRE": str(folder)}

    def fail(self, pattern: str, errno: int, first: int = 0, times: int = FOREVER) -> Rule:
        stem = self._folder / str(self._count)
        self._count += 1
        Path(f"{stem}.rule").symlink_to(f"{first} {first + times - 1} {errno} {pattern}")
        return Rule(stem, first)

    def hold(self, pattern: str, number: int = 0) -> Rule:
        """Stops the thread that makes that call just before it, until the rule is released."""
        return self.fail(pattern, 0, number, times=1)

    def hold_each(self, pattern: str) -> Rule:
        """The same for every call, which can also be released alone."""
        return self.fail(pattern, 0)

    def mount(self, folder: Path, file_system: int) -> None:
        """Makes statfs give this type for all in `folder`."""
        self.fail(f"statfs {folder}?(/*)", file_system)

    def become_another_host(self) -> None:
        """It has this one's name. No lock on a folder passes between the two."""
        (self._folder / "boot_id").write_text(f"{uuid.uuid4()}\n")
