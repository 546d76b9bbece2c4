"""STS, a container's agent and an instance's metadata service, as one server on loopback."""

import json
import threading
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from http.server import ThreadingHTTPServer
from urllib.parse import parse_qsl

from s3_bucket import tags
from s3_gateway import Replier, Reply
from s3_stand_in import Key, Store

ROLE_ARN = "arn:aws:iam::123456789012:role/etl+jobs"
ROLES = "/latest/meta-data/iam/security-credentials/"
SESSION = "hush-session=="


class Issuer(ThreadingHTTPServer):
    """Each key that it gives out is new, and good at `store`. All its secrets hold "hush"."""

    def __init__(self, store: Store) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.store = store
        self.lifetime = timedelta(hours=1)
        self.token = "hush.a+b/c="  # what STS and the agent ask for
        self.issued: list[str] = []
        self.paths: list[str] = []
        self.intercept: Callable[[str], Reply | None] = lambda path: None
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def issue(self, token_name: str) -> dict[str, str]:
        with self.store.lock:
            name = f"HUSH{len(self.issued)}"
            self.issued.append(name)
            key = self.store.keys[name] = Key(f"hush/secret+{name}", f"hush/token+{name}=")
        return {
            "AccessKeyId": name,
            "SecretAccessKey": key.secret,
            token_name: str(key.token),
            "Expiration": f"{datetime.now(timezone.utc) + self.lifetime:%Y-%m-%dT%H:%M:%S.%fZ}",
        }


class Handler(Replier):
    server: Issuer

    def sts(self, form: dict[str, str]) -> Reply:
        expected = {
            "Action": "AssumeRoleWithWebIdentity",
            "Version": "2011-06-15",
            "RoleArn": ROLE_ARN,
            "RoleSessionName": "minimr",
            "WebIdentityToken": self.server.token,
        }
        is_form = self.headers.get_content_type() == "application/x-www-form-urlencoded"
        if form != expected or not is_form:
            error = tags(Code="InvalidIdentityToken", Message=form)
            return Reply(400, f"<ErrorResponse><Error>{error}</Error></ErrorResponse>".encode())
        text = tags(**self.server.issue("SessionToken"))
        action = expected["Action"]
        for name in ["Credentials", f"{action}Result", f"{action}Response"]:
            text = f"<{name}>\n{text}</{name}>"
        return Reply(200, text.encode())

    def role(self) -> Reply:
        return Reply(200, json.dumps({"Code": "Success", **self.server.issue("Token")}).encode())

    def instance(self) -> Reply:
        if (self.command, self.path) == ("PUT", "/latest/api/token"):
            lifetime = int(self.headers.get("x-aws-ec2-metadata-token-ttl-seconds", 0))
            return Reply(200, SESSION.encode()) if 1 <= lifetime <= 21600 else Reply(400)
        if self.headers["x-aws-ec2-metadata-token"] != SESSION:
            return Reply(401)
        if self.path == ROLES:
            return Reply(200, b"etl+jobs")
        return self.role() if self.path == f"{ROLES}etl+jobs" else Reply(404)

    def answer(self, body: bytes) -> Reply:
        if (self.command, self.path) == ("POST", "/"):
            return self.sts(dict(parse_qsl(body.decode())))
        if (self.command, self.path) == ("GET", "/agent?id=7"):
            return self.role() if self.headers["authorization"] == self.server.token else Reply(403)
        return self.instance()

    def serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.paths.append(self.path)
        self.reply(self.server.intercept(self.path) or self.answer(body))

    do_GET = do_PUT = do_POST = serve
