"""A strict S3 in memory, on loopback, that applies the rules of one store or another.

This file decides whether a request is let in: its address, region, signature, checksums and the
bucket's policy. s3_bucket.py carries it out, atomically.
"""

import base64
import hashlib
import hmac
import re
import ssl
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.server import ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from s3_bucket import AWS, Bucket, Call, RefusedError, Rules
from s3_gateway import HANG_UP, Replier, Reply
from s3_server import KEY_ID, REGION, SECRET

DOMAIN = "s3.store.test"
AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(?P<key_id>[^/]+)/(?P<scope>\d{8}/(?P<region>[^/]+)/s3/"
    r"aws4_request), ?SignedHeaders=(?P<names>[^,]+), ?Signature=(?P<signature>[0-9a-f]{64})"
)


@dataclass
class Key:
    secret: str
    token: str | None = None
    expired: bool = False


class Store(ThreadingHTTPServer):
    """Starts with the bucket `tests`, Amazon's rules and one key."""

    request_queue_size = 256

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.rules: Rules = AWS
        self.keys = {KEY_ID: Key(SECRET)}
        self.delay = 0.0  # seconds added to each request
        self.requests: list[Call] = []
        # Sees each request first. It may wait, and may answer in the store's place.
        self.intercept: Callable[[Call], Reply | None] = lambda request: None
        self.lock = threading.RLock()
        self.buckets: dict[str, Bucket] = {}
        self.bucket = self.add_bucket("tests")
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], ConnectionError):  # tests kill their clients
            super().handle_error(request, client_address)

    def add_bucket(self, name: str, region: str = REGION, **options: Any) -> Bucket:
        self.buckets[name] = Bucket(name, region, self.lock, **options)
        return self.buckets[name]

    def by_name(self) -> dict[str, str]:
        """Variables that reach it as DOMAIN and all names below. It is its own proxy, so that no
        name is looked up."""
        return {"AWS_ENDPOINT_URL": f"http://{DOMAIN}", "http_proxy": self.url}

    def answer(self, call: Call) -> Reply:
        try:
            with self.lock:
                return self._admit(call).carry_out(call, self.rules, self.buckets)
        except RefusedError as refused:
            return refused.reply

    def _admit(self, call: Call) -> Bucket:
        if self.rules.path_style_refusal and not call.is_virtual:
            raise RefusedError(403, self.rules.path_style_refusal)
        bucket = self.buckets.get(call.bucket)
        if bucket is None:
            raise RefusedError(404, "NoSuchBucket")
        if "authorization" in call.headers:
            self._authenticate(call, bucket)
        elif not bucket.public or call.method not in ("GET", "HEAD"):
            raise RefusedError(403, "AccessDenied")
        check_digests(call)
        return bucket

    def _authenticate(self, call: Call, bucket: Bucket) -> None:
        claim = AUTHORIZATION.fullmatch(call.headers["authorization"])
        if claim is None:
            raise RefusedError(400, "AuthorizationHeaderMalformed")
        if self.rules.checks_region and claim["region"] != bucket.region:
            headers = {"x-amz-bucket-region": bucket.region} if self.rules.region_header else {}
            detail = f"<Region>{bucket.region}</Region>"
            raise RefusedError(400, "AuthorizationHeaderMalformed", detail, headers)
        key = self.keys.get(claim["key_id"])
        if key is None or (key.token and not call.token):
            raise RefusedError(403, "InvalidAccessKeyId")
        if call.token != key.token:
            raise RefusedError(400, "InvalidToken")
        if key.expired:
            raise RefusedError(400, "ExpiredToken")
        must_be_signed = {name for name in call.headers if name.startswith("x-amz-")} | {"host"}
        if not must_be_signed <= set(claim["names"].split(";")) <= set(call.headers):
            raise RefusedError(403, "AccessDenied")
        if claim["signature"] != signature(call, claim["scope"], claim["names"], key.secret):
            raise RefusedError(403, "SignatureDoesNotMatch")


def signature(call: Call, scope: str, names: str, secret: str) -> str:
    """Version 4. Like Amazon, it escapes and orders the parts of the request afresh."""
    query = sorted((quote(name, ""), quote(value, "")) for name, value in call.query.items())
    canonical = [
        call.method,
        quote(call.path),
        "&".join(f"{name}={value}" for name, value in query),
        *(f"{name}:{' '.join(call.headers[name].split())}" for name in sorted(names.split(";"))),
        "",
        names,
        call.headers.get("x-amz-content-sha256", ""),
    ]
    digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
    statement = f"AWS4-HMAC-SHA256\n{call.headers.get('x-amz-date')}\n{scope}\n{digest}"
    code = f"AWS4{secret}".encode()
    for text in [*scope.split("/"), statement]:
        code = hmac.digest(code, text.encode(), "sha256")
    return code.hex()


def check_digests(call: Call) -> None:
    sha256 = call.headers.get("x-amz-content-sha256", "UNSIGNED-PAYLOAD")
    if sha256 not in ("UNSIGNED-PAYLOAD", hashlib.sha256(call.body).hexdigest()):
        raise RefusedError(400, "XAmzContentSHA256Mismatch")
    md5 = call.headers.get("content-md5")
    if md5 is not None and md5 != base64.b64encode(hashlib.md5(call.body).digest()).decode():
        raise RefusedError(400, "BadDigest")


class Handler(Replier):
    server: Store

    def parse(self, body: bytes) -> Call:
        headers = {name.lower(): value for name, value in self.headers.items()}
        url = urlsplit(self.path)
        path = unquote(url.path)
        label, _, domain = headers["host"].partition(".")
        is_virtual = domain.endswith(DOMAIN) and label in self.server.buckets
        bucket, _, key = (label + path if is_virtual else path[1:]).partition("/")
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        call: Call = Call(
            self.command,
            path,
            query,
            len(body),
            lambda: self.server.answer(call),
            bucket=bucket,
            key=key,
            is_virtual=is_virtual,
            headers=headers,
            body=body,
        )
        return call

    def serve(self) -> None:
        size = int(self.headers.get("content-length", 0))
        body = self.rfile.read(size)
        if len(body) < size:
            self.reply(HANG_UP)
            return
        call = self.parse(body)
        self.server.requests.append(call)
        time.sleep(self.server.delay)
        self.reply(self.server.intercept(call) or call.forward())

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve
