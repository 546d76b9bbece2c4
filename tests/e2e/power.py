"""What a folder would hold after a power cut, at each call that the daemons make on it.

The tripwire stops every such call until it has been looked at here. Of a file, only what was synced
remains. Of a folder's names, a disk may keep the latest, or only those that were synced with the
folder. So each moment has two outcomes.
"""

import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from cluster import PATIENCE
from tripwire import Call, Tripwire


@dataclass(frozen=True)
class File:
    content: bytes = b""
    modified_ns: int = 0


T = TypeVar("T")
Entry = tuple[int, bool]  # an inode, and whether it is a folder
Image = tuple[tuple[str, File | None], ...]  # by path, with None for a folder


class Disk:
    """All that is in `root` at first counts as synced."""

    def __init__(self, root: Path, wire: Tripwire) -> None:
        self.root = root
        self._held: dict[int, int] = {}  # descriptors, so that no inode's number is used again
        self._files: dict[int, File] = {}
        self._folders: dict[int, dict[str, Entry]] = {}
        for path in [root, *root.rglob("*")]:
            self._sync(path)
        self._rule = wire.hold_each(f"@(create|mkdir|sync|rename|exchange|remove) {root}?(/*)")

    def close(self) -> None:
        self._rule.release()
        for descriptor in self._held.values():
            os.close(descriptor)

    def _entry(self, path: Path) -> Entry:
        descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        status = os.fstat(descriptor)
        if self._held.setdefault(status.st_ino, descriptor) != descriptor:
            os.close(descriptor)
        return status.st_ino, stat.S_ISDIR(status.st_mode)

    def _listing(self, inode: int) -> dict[str, Entry]:
        folder = Path(f"/proc/self/fd/{self._held[inode]}/")
        return {name: self._entry(folder / name) for name in os.listdir(folder)}

    def _sync(self, path: Path) -> None:
        inode, is_folder = self._entry(path)
        if is_folder:
            self._folders[inode] = steadily(lambda: self._listing(inode))
        else:
            self._files[inode] = File(path.read_bytes(), path.stat().st_mtime_ns)

    def _image(self, listing: Callable[[int], dict[str, Entry]]) -> Image:
        def walk(folder: int, prefix: str) -> Iterator[tuple[str, File | None]]:
            for name, (inode, is_folder) in sorted(listing(folder).items()):
                yield prefix + name, None if is_folder else self._files.get(inode, File())
                if is_folder:
                    yield from walk(inode, f"{prefix}{name}/")

        return tuple(walk(self.root.stat().st_ino, ""))

    def outcomes(self) -> list[Image]:
        latest_names = steadily(lambda: self._image(self._listing))
        return [self._image(lambda inode: self._folders.get(inode, {})), latest_names]

    def calls_until(self, is_over: Callable[[], object]) -> Iterator[Call]:
        """Each call is made only when the next is asked for."""
        number, deadline = 0, time.monotonic() + PATIENCE
        while not is_over():
            assert time.monotonic() < deadline, "gave up waiting for the next call"
            if call := self._rule.call(number):
                yield call
                if call.name == "sync":
                    self._sync(Path(call.path))
                self._rule.release_call(number)
                number, deadline = number + 1, time.monotonic() + PATIENCE
            else:
                time.sleep(0.002)


def steadily(look: Callable[[], T]) -> T:
    """A call that was let go may still be under way, so it looks until it sees the same twice."""
    seen: T | None = None
    while True:
        with suppress(FileNotFoundError):
            if (now := look()) == seen:
                return now
            seen = now


def restore(image: Image, root: Path) -> None:
    root.mkdir()
    for name, file in image:
        if file is None:
            (root / name).mkdir()
        else:
            (root / name).write_bytes(file.content)
            os.utime(root / name, ns=(file.modified_ns, file.modified_ns))
