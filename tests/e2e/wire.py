"""The protocol spoken by hand, through OpenSSL's own client."""

import os
import select
import struct
import subprocess
from pathlib import Path
from typing import Any

import msgpack

from cluster import PATIENCE

PROTOCOL_VERSION = 2


def frame(payload: bytes) -> bytes:
    return struct.pack(">I", len(payload)) + payload


def message(label: str, **fields: object) -> bytes:
    return frame(msgpack.packb([label, fields]))


def submission(number: int, source: str, job: str = "wordcount") -> bytes:
    settings = [{"kind": "text", "key": "job", "text": job}]
    settings.append({"kind": "text", "key": "input", "text": source})
    steps = {"kind": "list", "children": [{"kind": "map", "children": settings}]}
    return message("submit", job=f"{number:032x}", steps=steps)


HELLO = message("hello", protocol=PROTOCOL_VERSION, release="test")


class Peer:
    """A connection under a test cluster's key, on which the server has said its hello."""

    def __init__(self, address: str, key_file: Path) -> None:
        key = ["-psk", key_file.read_text().split()[1], "-psk_identity", "minimr"]
        self._process = subprocess.Popen(
            ["openssl", "s_client", "-quiet", "-tls1_3", "-connect", address, *key],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )

    def __enter__(self) -> "Peer":
        greeting = self.receive()
        assert greeting and greeting[0] == "hello", greeting
        return self

    def __exit__(self, *_: object) -> None:
        with self._process:
            self._process.kill()

    def send(self, data: bytes) -> None:
        assert self._process.stdin
        self._process.stdin.write(data)

    def receive(self) -> Any:
        """The next `[label, fields]`, or None once the server has hung up."""
        header = self._read(4)
        return msgpack.unpackb(self._read(int.from_bytes(header, "big"))) if header else None

    def _read(self, size: int) -> bytes:
        assert self._process.stdout
        data = b""
        while len(data) < size:
            assert select.select([self._process.stdout], [], [], PATIENCE)[0], "no answer"
            if not (more := os.read(self._process.stdout.fileno(), size - len(data))):
                break
            data += more
        return data
