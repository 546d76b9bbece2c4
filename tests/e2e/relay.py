"""A TCP relay on loopback, which shows what really crosses a link."""

import contextlib
import socket
import threading

from cluster import endpoint


class Relay:
    def __init__(self, target: str) -> None:
        self._target = endpoint(target)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self._streams: list[bytearray] = []
        self.is_severed = False
        self.last_words: bytes | None = None  # the client that next says them gets no answer
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self) -> "Relay":
        return self

    def __exit__(self, *_: object) -> None:
        self._end(self._sockets)
        for each in self._sockets:
            each.close()

    def sever(self) -> None:
        """Ends every connection, and all new ones while `is_severed` is left set."""
        self.is_severed = True
        self._end(self._sockets[1:])

    @staticmethod
    def _end(sockets: list[socket.socket]) -> None:
        for each in sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def traffic(self) -> bytes:
        """All that has crossed, in both directions."""
        return b"".join(bytes(stream) for stream in self._streams)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                far = socket.socket()
                self._sockets += [near, far]
                far.connect_ex(self._target)  # a refusal ends both pumps at once
                if self.is_severed:
                    self._end([near, far])
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source: socket.socket, sink: socket.socket) -> None:
        stream = bytearray()
        self._streams.append(stream)
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                stream += data
                if self.last_words and self.last_words in data:
                    self.last_words = None
                    source.shutdown(socket.SHUT_RDWR)
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_WR)
