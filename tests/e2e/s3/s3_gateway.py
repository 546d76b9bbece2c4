"""Stands before the S3 server, notes each request, and lets a test answer or delay some."""

import http.client
import ssl
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


HANG_UP = Reply(0)


def refusal(status: int, code: str) -> Reply:
    return Reply(status, f" \n<Error><Code>{code}</Code></Error>".encode())


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    size: int
    forward: Callable[[], Reply]

    @property
    def sends_piece(self) -> bool:
        return "partNumber" in self.query

    @property
    def completes(self) -> bool:
        return self.method == "POST" and "uploadId" in self.query

    @property
    def reads(self) -> bool:
        return self.method == "GET" and not self.query


class Gateway(ThreadingHTTPServer):
    def __init__(self, target: str, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.target = target
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        self.intercept: Callable[[Request], Reply | None] = lambda request: None
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()


class Replier(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: Any) -> None:
        pass

    def reply(self, reply: Reply) -> None:
        if reply is HANG_UP:
            self.close_connection = True
            return
        headers = {"content-length": str(len(reply.body)), **reply.headers}
        self.send_response_only(reply.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)
            self.close_connection = len(reply.body) < int(headers["content-length"])


class Handler(Replier):
    server: Gateway

    def forward(self, body: bytes) -> Reply:
        """With the Host header as it was signed."""
        connection = http.client.HTTPConnection(self.server.target)
        try:
            connection.request(self.command, self.path, body, dict(self.headers))
            reply = connection.getresponse()
            headers = {name.lower(): value for name, value in reply.getheaders()}
            headers.pop("transfer-encoding", None)
            return Reply(reply.status, reply.read(), headers)
        except (OSError, http.client.HTTPException):
            return HANG_UP
        finally:
            connection.close()

    def serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        request = Request(
            self.command, unquote(url.path), query, len(body), lambda: self.forward(body)
        )
        self.server.requests.append(request)
        self.reply(self.server.intercept(request) or request.forward())

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve
