"""A bucket of the stand-in: its objects and uploads, and what each request does to them."""

import hashlib
import itertools
import json
import re
import threading
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timezone
from email.utils import format_datetime
from typing import Literal
from urllib.parse import quote_plus, unquote
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from s3_gateway import Reply, Request

PAGE = 1000
LEAST_PIECE = 5 * 2**20

Conditions = Literal["kept", "ignored", "refused"]


@dataclass(frozen=True)
class Rules:
    """Where stores differ. The defaults are Amazon's."""

    path_style_refusal: str = ""  # the code, if the bucket must be in the host's name
    conditions: Conditions = "kept"  # If-Match and If-None-Match on a write
    delete_conditions: Conditions = "kept"  # If-Match on a removal
    checks_region: bool = True
    region_header: bool = True  # if not, only the body of a refusal names the right region
    equal_pieces: bool = False
    lists_uploads_by_prefix: bool = True  # if not, only those of the key that the prefix names
    largest_copy: int = 5 * 2**30


AWS = Rules()
MINIO = Rules(delete_conditions="ignored", region_header=False, lists_uploads_by_prefix=False)
R2 = Rules(delete_conditions="ignored", checks_region=False, equal_pieces=True)
OSS = Rules("SecondLevelDomainForbidden", "refused", "ignored", checks_region=False)
COS = Rules("PathStyleDomainForbidden", "ignored", "ignored", checks_region=False)


@dataclass
class Call(Request):
    bucket: str
    key: str
    is_virtual: bool
    headers: dict[str, str]
    body: bytes = field(repr=False)

    @property
    def key_id(self) -> str | None:
        found = re.search("Credential=([^/]+)", self.headers.get("authorization", ""))
        return found[1] if found else None

    @property
    def token(self) -> str | None:
        return self.headers.get("x-amz-security-token")

    @property
    def metadata(self) -> dict[str, str]:
        return {k: v for k, v in self.headers.items() if k.startswith("x-amz-meta-")}


class RefusedError(Exception):
    def __init__(
        self, status: int, code: str, detail: str = "", headers: dict[str, str] | None = None
    ) -> None:
        body = f"<Error><Code>{code}</Code>{detail}</Error>"
        self.reply = Reply(status, body.encode(), headers or {})


@dataclass
class Object:
    content: bytes = field(repr=False)
    metadata: dict[str, str] = field(default_factory=dict)
    etag: str = ""
    modified: datetime = field(default_factory=lambda: datetime.now(timezone.utc))

    def __post_init__(self) -> None:
        self.etag = self.etag or f'"{hashlib.md5(self.content).hexdigest()}"'

    def facts(self) -> str:
        """Amazon's listings give whole seconds."""
        moment = f"{self.modified:%Y-%m-%dT%H:%M:%S}.000Z"
        return tags(ETag=self.etag, Size=len(self.content), LastModified=moment)


@dataclass
class Upload:
    key: str
    metadata: dict[str, str]
    pieces: dict[int, Object] = field(default_factory=dict)


def tags(**values: object) -> str:
    return "".join(f"<{name}>{escape(str(value))}</{name}>" for name, value in values.items())


def document(root: str, *children: str) -> Reply:
    namespace = "http://s3.amazonaws.com/doc/2006-03-01/"
    return Reply(200, f'<{root} xmlns="{namespace}">{"".join(children)}</{root}>'.encode())


def listed(call: Call, key: str) -> str:
    return quote_plus(key, "/") if call.query.get("encoding-type") == "url" else key


def page_tags(call: Call, is_truncated: bool) -> str:
    encoding = tags(EncodingType="url") if "encoding-type" in call.query else ""
    return encoding + tags(IsTruncated=str(is_truncated).lower())


@dataclass
class Bucket:
    name: str
    region: str
    lock: threading.RLock
    # A policy for PREFIX*, with the condition s3:prefix on listings. Since no other request has
    # that key, uploads cannot be listed, and a missing object is 403 even below the prefix.
    prefix: str = ""
    object_lock: bool = False
    public: bool = False
    objects: dict[str, Object] = field(default_factory=dict)
    uploads: dict[str, Upload] = field(default_factory=dict)

    # For tests, which pass over the policy.

    def url(self, key: str) -> str:
        return f"s3://{self.name}/{key}"

    def write(self, files: Mapping[str, str | bytes]) -> None:
        with self.lock:
            for key, content in files.items():
                self.objects[key] = Object(
                    content.encode() if isinstance(content, str) else content
                )

    def read(self, folder: str) -> dict[str, bytes]:
        """Every object below `folder`, hidden ones too."""
        start = f"{folder}/" if folder else ""
        with self.lock:
            keys = sorted(key for key in self.objects if key.startswith(start))
            return {key.removeprefix(start): self.objects[key].content for key in keys}

    def parts(self, folder: str) -> list[bytes]:
        """Of a finished job, which must have left nothing else."""
        files = self.read(folder)
        names = json.loads(files["_JOB.json"])["parts"]
        assert sorted(files) == sorted(["_JOB.json", "_SUCCESS", *names])
        assert self.open_uploads() == []
        return [files[name] for name in names]

    def open_uploads(self) -> list[str]:
        with self.lock:
            return sorted(upload.key for upload in self.uploads.values())

    # For the store, which holds the lock.

    def carry_out(self, call: Call, rules: Rules, buckets: Mapping[str, "Bucket"]) -> Reply:
        if not call.key:
            return self._serve_bucket(call, rules)
        self._allow(call.key)
        if "uploadId" in call.query:
            return self._serve_upload(call, rules, buckets)
        if call.method == "POST" and "uploads" in call.query:
            self.uploads[name := f"{uuid.uuid4().hex}+/="] = Upload(call.key, call.metadata)
            return document("InitiateMultipartUploadResult", tags(UploadId=name))
        if call.method in ("GET", "HEAD"):
            return self._get(call)
        if call.method == "PUT":
            self._check_conditions(call, rules.conditions)
            self.objects[call.key], reply = self._receive(call)
            return reply
        if call.method == "DELETE":
            self._check_conditions(call, rules.delete_conditions)
            self.objects.pop(call.key, None)
            return Reply(204)
        raise RefusedError(405, "MethodNotAllowed")

    def _serve_bucket(self, call: Call, rules: Rules) -> Reply:
        if call.method == "GET" and call.query.get("list-type") == "2":
            return self._list(call)
        if call.method == "GET" and "uploads" in call.query:
            return self._list_uploads(call, rules)
        raise RefusedError(501, "NotImplemented")

    def _serve_upload(self, call: Call, rules: Rules, buckets: Mapping[str, "Bucket"]) -> Reply:
        upload = self.uploads.get(call.query["uploadId"])
        if upload is None or upload.key != call.key:
            raise RefusedError(404, "NoSuchUpload")
        if call.method == "GET":
            return self._list_pieces(call, upload)
        if call.method == "PUT":
            number = int(call.query["partNumber"])
            if not 1 <= number <= 10000:
                raise RefusedError(400, "InvalidArgument")
            is_copy = "x-amz-copy-source" in call.headers
            upload.pieces[number], reply = (
                copy_piece(call, rules, buckets) if is_copy else self._receive(call)
            )
            return reply
        reply = self._complete(call, rules, upload) if call.method == "POST" else Reply(204)
        del self.uploads[call.query["uploadId"]]
        return reply

    def _allow(self, key: str) -> None:
        if not key.startswith(self.prefix):
            raise RefusedError(403, "AccessDenied")

    def _find(self, key: str, etag: str | None) -> Object:
        self._allow(key)
        if key not in self.objects:
            raise (
                RefusedError(403, "AccessDenied") if self.prefix else RefusedError(404, "NoSuchKey")
            )
        if etag is not None and etag.strip('"') != self.objects[key].etag.strip('"'):
            raise RefusedError(412, "PreconditionFailed")
        return self.objects[key]

    def _check_conditions(self, call: Call, conditions: Conditions) -> None:
        match, none_match = call.headers.get("if-match"), call.headers.get("if-none-match")
        if conditions == "ignored" or (match is None and none_match is None):
            return
        if conditions == "refused" or none_match not in (None, "*"):
            raise RefusedError(501, "NotImplemented")
        if none_match and call.key in self.objects:
            raise RefusedError(412, "PreconditionFailed")
        if match is not None:
            if call.key not in self.objects:
                raise RefusedError(404, "NoSuchKey")
            self._find(call.key, match)

    def _get(self, call: Call) -> Reply:
        found = self._find(call.key, call.headers.get("if-match"))
        modified = format_datetime(found.modified, usegmt=True)
        headers = {"etag": found.etag, "last-modified": modified, **found.metadata}
        if "range" not in call.headers:
            return Reply(200, found.content, headers)
        first, last = byte_range(call.headers["range"], len(found.content))
        headers["content-range"] = f"bytes {first}-{last}/{len(found.content)}"
        return Reply(206, found.content[first : last + 1], headers)

    def _receive(self, call: Call) -> tuple[Object, Reply]:
        """An object or a piece."""
        if self.object_lock and "content-md5" not in call.headers:
            raise RefusedError(400, "InvalidRequest")
        made = Object(call.body, call.metadata)
        return made, Reply(200, headers={"etag": made.etag})

    def _complete(self, call: Call, rules: Rules, upload: Upload) -> Reply:
        self._check_conditions(call, rules.conditions)
        named = ElementTree.fromstring(call.body).findall("{*}Part")
        numbers = [int(part.findtext("{*}PartNumber", "")) for part in named]
        if not numbers:
            raise RefusedError(400, "MalformedXML")
        if any(a >= b for a, b in itertools.pairwise(numbers)):
            raise RefusedError(400, "InvalidPartOrder")
        pieces = [upload.pieces[number] for number in numbers if number in upload.pieces]
        etags = [piece.etag.strip('"') for piece in pieces]
        if etags != [part.findtext("{*}ETag", "").strip('"') for part in named]:
            raise RefusedError(400, "InvalidPart")
        *sizes, last = [len(piece.content) for piece in pieces]
        if any(size < LEAST_PIECE for size in sizes):
            raise RefusedError(400, "EntityTooSmall")
        if rules.equal_pieces and any(size != sizes[0] or size < last for size in sizes):
            raise RefusedError(400, "InvalidPart")
        etag = f'"{hashlib.md5(bytes.fromhex("".join(etags))).hexdigest()}-{len(pieces)}"'
        content = b"".join(piece.content for piece in pieces)
        self.objects[call.key] = Object(content, upload.metadata, etag)
        return document("CompleteMultipartUploadResult", tags(ETag=etag))

    def _list(self, call: Call) -> Reply:
        prefix = call.query.get("prefix", "")
        self._allow(prefix)
        after = bytes.fromhex(call.query.get("continuation-token", "")).decode()
        keys = sorted(key for key in self.objects if key.startswith(prefix) and key > after)
        children = [page_tags(call, len(keys) > PAGE)]
        if len(keys) > PAGE:
            children.append(tags(NextContinuationToken=keys[PAGE - 1].encode().hex()))
        for key in keys[:PAGE]:
            facts = self.objects[key].facts()
            children.append(f"<Contents>{tags(Key=listed(call, key))}{facts}</Contents>")
        return document("ListBucketResult", *children)

    def _list_uploads(self, call: Call, rules: Rules) -> Reply:
        self._allow("")
        prefix = call.query.get("prefix", "")
        after = (call.query.get("key-marker", ""), call.query.get("upload-id-marker", ""))
        found = sorted(
            (upload.key, name)
            for name, upload in self.uploads.items()
            if upload.key.startswith(prefix) and (upload.key, name) > after
            if rules.lists_uploads_by_prefix or prefix in ("", upload.key)
        )
        children = [page_tags(call, len(found) > PAGE)]
        for key, name in found[:PAGE]:
            children.append(f"<Upload>{tags(Key=listed(call, key), UploadId=name)}</Upload>")
        if len(found) > PAGE:
            key, name = found[PAGE - 1]
            children.append(tags(NextKeyMarker=listed(call, key), NextUploadIdMarker=name))
        return document("ListMultipartUploadsResult", *children)

    def _list_pieces(self, call: Call, upload: Upload) -> Reply:
        after = int(call.query.get("part-number-marker", 0))
        numbers = sorted(number for number in upload.pieces if number > after)
        children = [page_tags(call, len(numbers) > PAGE)]
        for n in numbers[:PAGE]:
            children.append(f"<Part>{tags(PartNumber=n)}{upload.pieces[n].facts()}</Part>")
        if len(numbers) > PAGE:
            children.append(tags(NextPartNumberMarker=numbers[PAGE - 1]))
        return document("ListPartsResult", *children)


def byte_range(header: str, size: int) -> tuple[int, int]:
    first, _, last = header.removeprefix("bytes=").partition("-")
    if int(first) >= size:
        raise RefusedError(416, "InvalidRange")
    return int(first), min(int(last or size), size - 1)


def copy_piece(call: Call, rules: Rules, buckets: Mapping[str, Bucket]) -> tuple[Object, Reply]:
    name, _, key = unquote(call.headers["x-amz-copy-source"]).removeprefix("/").partition("/")
    if name not in buckets:
        raise RefusedError(404, "NoSuchBucket")
    source = buckets[name]._find(key, call.headers.get("x-amz-copy-source-if-match"))
    content = source.content
    if "x-amz-copy-source-range" in call.headers:
        first, last = byte_range(call.headers["x-amz-copy-source-range"], len(content))
        content = content[first : last + 1]
    if len(content) > rules.largest_copy:
        raise RefusedError(400, "InvalidRequest")
    piece = Object(content)
    return piece, document("CopyPartResult", piece.facts())
