"""A program on a terminal of its own."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time
from pathlib import Path

from product import BUILD

PATIENCE = 120


class Terminal:
    def __init__(self, *arguments: object, cwd: Path | None = None) -> None:
        self.keyboard, self.line = os.openpty()
        fcntl.ioctl(self.line, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
        self.modes = termios.tcgetattr(self.line)
        self.unread = b""
        # The test may have been started with SIGINT or SIGHUP ignored, which mrctl would respect.
        starter = ["env", "--default-signal", "TERM=xterm", "setsid", "--ctty"]
        self.process = subprocess.Popen(
            [*starter, str(BUILD / "mrctl"), *map(str, arguments)],
            cwd=cwd,
            stdin=self.line,
            stdout=self.line,
            stderr=self.line,
        )

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)
        os.close(self.line)

    def type(self, keys: str) -> None:
        os.write(self.keyboard, keys.encode())

    def read(self, patience: float) -> None:
        if select.select([self.keyboard], [], [], patience)[0]:
            self.unread += os.read(self.keyboard, 65536).replace(b"\r", b"")

    def read_until(self, text: str) -> str:
        """What was shown since the last call, up to and with `text`."""
        deadline = time.monotonic() + PATIENCE
        while text.encode() not in self.unread:
            left = deadline - time.monotonic()
            assert left > 0, f"no {text!r} in {self.unread[-2000:]!r}"
            self.read(left)
        before, found, self.unread = self.unread.partition(text.encode())
        return (before + found).decode()

    def wait(self) -> int:
        """Its exit status. It must leave the terminal as it found it."""
        deadline = time.monotonic() + PATIENCE
        while (status := self.process.poll()) is None:
            assert time.monotonic() < deadline, f"it still runs, after {self.unread[-2000:]!r}"
            self.read(0.01)  # or it could block on a full terminal
        assert termios.tcgetattr(self.line) == self.modes
        return status
