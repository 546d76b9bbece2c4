"""S3 that refuses, stumbles and restarts, and jobs that die while they write to it."""

import itertools
import ssl
import threading

import pytest

from cluster import PATIENCE, wait_for
from product import mrctl, read_files, run, write_files
from s3_gateway import HANG_UP, Gateway, Reply, refusal
from s3_server import KEY_ID, REGION, SECRET

PARTS = [b"a\t2\n", b"b\t1\n"]


@pytest.fixture
def job(s3):
    s3.write({"in/words": "a b a\n"})
    return ["wordcount", "-i", s3.url("in"), "-o", s3.url("out"), "-r", 2]


def test_a_wrong_secret_is_named_but_not_shown(job, s3):
    result = mrctl("run", *job, env={"AWS_SECRET_ACCESS_KEY": "not-the-secret"})
    result.assert_refused(1, "SignatureDoesNotMatch", "check the secret access key")
    assert "not-the-secret" not in result.stderr
    assert list(s3.read("")) == ["in/words"]


def test_https_works_only_with_a_trusted_certificate(job, s3, server, tmp_path):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", key, "-out", certificate]
    run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", *subject, *files).output()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Gateway(server.address, tls) as secure:
        env = {"AWS_ENDPOINT_URL": secure.url}
        mrctl("run", *job, env=env).assert_refused(1, "certificate")
        assert secure.requests == []
        mrctl("run", *job, env={**env, "AWS_CA_BUNDLE": str(certificate)}).output()
        secure.shutdown()
    assert s3.parts("out") == PARTS


def test_a_workers_config_serves_and_none_of_it_is_recorded(
    job, s3, gateway, cluster, tmp_path, monkeypatch
):
    settings = {
        "s3_endpoint": gateway.url,
        "s3_region": REGION,
        "s3_access_key_id": KEY_ID,
        "s3_secret_access_key": SECRET,
    }
    write_files(tmp_path, {"config": "".join(f"{k}: '{v}'\n" for k, v in settings.items())})
    # The endpoint stays in the environment, so that no fault can send a request to Amazon.
    for name in ["AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]:
        monkeypatch.delenv(name)
    cluster.start_worker("w", "--config", tmp_path / "config")
    cluster.submit(*job).finish()
    assert s3.parts("out") == PARTS
    echo = f"<Error><Code>AccessDenied</Code><Message>{settings}</Message></Error>"
    gateway.intercept = lambda request: Reply(403, echo.encode())
    cluster.submit(*job).wait().assert_refused(1, "AccessDenied")
    for name, content in {**read_files(cluster.folder), **s3.read("out")}.items():
        assert not [value for value in settings.values() if value.encode() in content], name


def cut_short(request):
    reply = request.forward()
    return Reply(reply.status, reply.body[:-1], reply.headers)


FAULTS = {
    "slow down": lambda request: refusal(503, "SlowDown"),
    "error inside a 200": lambda r: refusal(200, "InternalError") if r.completes else r.forward(),
    "reply lost": lambda request: request.forward() and HANG_UP,
    "reply cut short": cut_short,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_every_other_request_costs_no_attempt(job, s3, gateway, fault):
    failed = set()

    def alternate(request):
        identity = (request.method, request.path, str(request.query))
        failed.symmetric_difference_update([identity])
        return FAULTS[fault](request) if identity in failed else None

    gateway.intercept = alternate
    mrctl("run", *job, "--slots", 1, "--max-attempts", 1).output()
    assert s3.parts("out") == PARTS


def test_retries_are_bounded(s3, gateway):
    gateway.intercept = lambda request: refusal(503, "SlowDown")
    result = mrctl("cat", s3.url("out"), env={"AWS_MAX_ATTEMPTS": "3"})
    result.assert_refused(1, "503", "tried 3 times")
    assert len(gateway.requests) == 3


def test_a_commit_that_cannot_finish_leaves_nothing(job, s3, gateway):
    gateway.intercept = lambda request: (
        refusal(200, "InvalidPart") if request.completes and request.path.endswith("1") else None
    )
    mrctl("run", *job).assert_refused(1, "InvalidPart")
    assert list(s3.read("")) == ["in/words"]
    assert s3.open_uploads() == []


@pytest.mark.parametrize("moment", ["sends_piece", "completes"])
def test_a_worker_killed_while_it_writes_leaves_no_upload_open(job, s3, gateway, cluster, moment):
    victim, count = cluster.start_worker("victim"), itertools.count()

    def kill(request):
        if not getattr(request, moment) or next(count) > 0:
            return None
        request.forward()
        victim.kill()
        return HANG_UP

    gateway.intercept = kill
    submitted = cluster.submit(*job)
    wait_for(lambda: victim.status() is not None, "the worker to be killed")
    assert s3.open_uploads() != []
    cluster.start_worker("heir")
    submitted.finish()
    assert s3.parts("out") == PARTS


def test_a_cancelled_job_leaves_no_upload_open(job, s3, gateway, cluster):
    released = threading.Event()
    gateway.intercept = lambda request: request.sends_piece and released.wait(PATIENCE) and HANG_UP
    cluster.start_worker("w")
    submitted = cluster.submit(*job)
    wait_for(s3.open_uploads, "an upload")
    submitted.cancel().output()
    submitted.wait().assert_refused(1, "cancelled")
    released.set()
    wait_for(lambda: list(s3.read("")) == ["in/words"], "the sweep")
    assert s3.open_uploads() == []


def test_the_sweep_pages_through_uploads_and_spares_those_of_others(job, s3, gateway):
    pages = [["part-r-00007", "notes+%2B"], ["part-r-00008", "sub/part-r-00000"]]
    folder = s3.url("out").removeprefix("s3://tests/")

    def list_uploads(request):
        if request.method == "DELETE" and "uploadId" in request.query:
            return Reply(204)
        if request.method != "GET" or "uploads" not in request.query:
            return None
        markers = [request.query.get(name) for name in ("key-marker", "upload-id-marker")]
        is_last = markers == [f"{folder}/notes +", "id+/="]
        entries = "".join(
            f"<Upload><Key>{folder}/{name}</Key><UploadId>id+/=</UploadId></Upload>"
            for name in pages[is_last]
        )
        body = f"""<ListMultipartUploadsResult>{entries}<EncodingType>url</EncodingType>
            <IsTruncated>{str(not is_last).lower()}</IsTruncated>
            <NextKeyMarker>{folder}/notes+%2B</NextKeyMarker>
            <NextUploadIdMarker>id+/=</NextUploadIdMarker></ListMultipartUploadsResult>"""
        return Reply(200, body.encode())

    gateway.intercept = list_uploads
    mrctl("run", *job).output()
    aborted = [r.path for r in gateway.requests if r.query.get("uploadId") == "id+/="]
    assert aborted == [f"/tests/{folder}/part-r-00007", f"/tests/{folder}/part-r-00008"]


def test_an_endpoint_that_is_down_is_not_named(s3, cluster):
    address = cluster.reserve_address()
    env = {"AWS_ENDPOINT_URL": f"http://{address}", "AWS_MAX_ATTEMPTS": "2"}
    result = mrctl("cat", s3.url("out"), env=env)
    result.assert_refused(1, "no reply from S3", "tried 2 times")
    assert "127.0.0.1" not in result.stderr


def test_a_job_outlasts_a_restart_of_the_server(job, s3, server, gateway, cluster, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "100")
    pieces = itertools.count(1)
    gateway.intercept = lambda r: r.sends_piece and next(pieces) == 2 and server.process.kill()
    cluster.start_worker("w")
    submitted = cluster.submit(*job, "--max-attempts", 1, "--no-speculation")
    try:
        wait_for(lambda: sum(r.sends_piece for r in gateway.requests) > 2, "a second try")
    finally:
        server.process.kill()
        server.start()
    submitted.finish()
    assert s3.parts("out") == PARTS
