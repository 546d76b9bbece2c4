"""The rules of Amazon, OSS, COS, R2 and MinIO, as the stand-in applies them."""

import dataclasses
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cluster import PATIENCE
from product import mrctl, run, write_files
from s3_bucket import AWS, COS, MINIO, OSS, R2
from s3_gateway import HANG_UP, Reply, refusal
from s3_stand_in import DOMAIN, Store

RULES = {"AWS": AWS, "OSS": OSS, "COS": COS, "R2": R2, "MinIO": MINIO}
WORDS = {"in/a +词": "a b a\n"}
PARTS = [b"a\t2\n", b"b\t1\n"]


def count_words(source, output, *options, env=None):
    job = ["wordcount", "-r", 2, "--slots", 1, "--max-attempts", 1]
    return mrctl("run", *job, "-i", source, "-o", output, *options, env=env)


def count_in(bucket, *options, env=None):
    bucket.write(WORDS)
    return count_words(bucket.url("in"), bucket.url("out"), *options, env=env)


def cat(path, env=None):
    return mrctl("run", "grep", "-p", "pattern=.", "--slots", 1, "-i", path, env=env)


@pytest.mark.parametrize("name", RULES)
def test_a_job_runs_on_each_store_with_no_setting_but_the_endpoint(store, name):
    store.rules = RULES[name]
    env = {**store.by_name(), "AWS_REGION": ""}
    count_in(store.bucket, env=env).output()
    count_in(store.bucket, "--overwrite", env=env).output()
    assert store.bucket.parts("out") == PARTS
    assert any(request.is_virtual for request in store.requests) == (name in ("OSS", "COS"))


def test_a_workers_config_chooses_the_addressing(store, cluster, tmp_path, monkeypatch):
    for name, value in store.by_name().items():
        monkeypatch.setenv(name, value)
    write_files(tmp_path, {"good": "s3_addressing: virtual\n", "bad": "s3_addressing: dns\n"})
    refused = cluster.spawn_worker("bad", "--config", tmp_path / "bad").wait()
    refused.assert_refused(2, "s3_addressing", "auto, path or virtual")
    store.bucket.write(WORDS)
    cluster.start_worker("good", "--config", tmp_path / "good")
    cluster.submit("wordcount", "-r", 2, "-i", "s3://tests/in", "-o", "s3://tests/out").finish()
    assert store.bucket.parts("out") == PARTS
    assert {request.headers["host"] for request in store.requests} == {f"tests.{DOMAIN}"}


def test_an_addressing_that_cannot_work_is_named(store):
    store.rules = OSS
    forced = {**store.by_name(), "MINIMR_S3_ADDRESSING": "path"}
    cat("s3://tests/in", forced).assert_refused(1, "needs virtual addressing")
    cat("s3://tests/in").assert_refused(1, "needs virtual addressing")
    cat("s3://tests/in", {"MINIMR_S3_ADDRESSING": "virtual"}).assert_refused(2, "IP address")
    assert not any(request.is_virtual for request in store.requests)


@pytest.mark.parametrize("reply", [refusal(404, "NoSuchKey"), Reply(404), Reply(200, b"<html/>")])
def test_a_listing_that_is_no_buckets_points_to_the_endpoint(store, reply):
    store.intercept = lambda request: reply
    cat("s3://tests/in/", {"AWS_MAX_ATTEMPTS": "1"}).assert_refused(1, "check the endpoint")


def test_a_bucket_that_is_not_there_has_no_files_left(store):
    result = mrctl("sql", "SELECT 1", "-o", "s3://absent/out")
    result.assert_refused(1, "no such bucket")
    assert "warning" not in result.stderr


@pytest.mark.parametrize("path", ["orders", "orders/", "orders/a", "orders/*"])
def test_a_policy_for_a_prefix_is_enough_to_read_it(store, path):
    bucket = store.add_bucket("shop", prefix="orders/")
    bucket.write({"orders/a": "mine\n", "orders-2/a": "theirs\n"})
    assert cat(bucket.url(path)).output() == b"mine\n"


@pytest.mark.parametrize("output", ["team", "team/out"])
def test_a_policy_for_a_prefix_is_enough_to_write_and_replace_a_result(store, output):
    store.bucket.write(WORDS)
    bucket = store.add_bucket("shop", prefix="team/")
    count_words("s3://tests/in", bucket.url(output), "--compress", "gz").output()
    count_words("s3://tests/in", bucket.url(output)).assert_refused(2, "exists")
    count_words("s3://tests/in", bucket.url(output), "--overwrite").output()
    assert bucket.parts(output) == PARTS
    assert mrctl("cat", bucket.url(output)).output() == b"".join(PARTS)


def test_under_a_policy_what_is_missing_is_told_from_what_is_forbidden(store):
    bucket = store.add_bucket("shop", prefix="team/")
    bucket.write({"team/secret": "x\n", "team/absent-not": "x\n", "other/a": "x\n"})
    cat(bucket.url("team/absent")).assert_refused(1, "no such file")
    cat(bucket.url("other")).assert_refused(1, "s3://shop/other", "AccessDenied")
    store.intercept = lambda r: refusal(403, "AccessDenied") if r.key == "team/secret" else None
    cat(bucket.url("team/secret")).assert_refused(1, "may list it, but not read it")


def test_an_object_that_cannot_be_listed_is_read_from_another_region(store):
    store.rules = MINIO
    store.add_bucket("far", "far-1").write({"a": "x\n"})

    def forbid_listings(request):
        reply = request.forward()
        return refusal(403, "AccessDenied") if reply.status == 200 and not request.key else reply

    store.intercept = forbid_listings
    assert cat("s3://far/a").output() == b"x\n"


def moved(status, location, region=None):
    headers = {"location": location} | ({"x-amz-bucket-region": region} if region else {})
    return dataclasses.replace(refusal(status, "TemporaryRedirect"), headers=headers)


@pytest.mark.parametrize("name", ["AWS", "MinIO"])
def test_each_bucket_of_a_job_is_reached_in_its_own_region_which_is_kept(store, name):
    store.rules = RULES[name]
    store.add_bucket("west", "west-1").write({f"in/{n}": "a b a\n" for n in range(30)})
    east = store.add_bucket("east", "east-1")
    statuses = []

    def note(request):
        reply = request.forward()
        statuses.append(reply.status)
        return reply

    store.intercept = note
    count_words("s3://west/in", east.url("out")).output()
    assert east.parts("out") == [b"a\t60\n", b"b\t30\n"]
    assert 2 <= statuses.count(400) < 30


@pytest.mark.parametrize("addressing", ["path", "virtual"])
def test_a_temporary_redirect_within_the_store_is_followed_and_signed_anew(store, addressing):
    bucket = store.add_bucket("new", "far-1")
    host = f"new.far.{DOMAIN}" if addressing == "virtual" else f"far.{DOMAIN}"
    store.intercept = lambda request: (
        None if request.headers["host"] == host else moved(307, f"http://{host}/", "far-1")
    )
    count_in(bucket, env={**store.by_name(), "MINIMR_S3_ADDRESSING": addressing}).output()
    assert bucket.parts("out") == PARTS


def test_a_temporary_host_that_goes_away_is_forgotten(store):
    def redirect_once(request):
        if len(store.requests) == 1:
            return moved(307, f"http://gone.{DOMAIN}/")
        return None if request.headers["host"] == DOMAIN else HANG_UP

    store.intercept = redirect_once
    count_in(store.bucket, env=store.by_name()).output()
    assert store.requests[1].headers["host"] == f"gone.{DOMAIN}"


def test_no_request_follows_a_redirect_out_of_the_store(store):
    with Store() as other:
        store.intercept = lambda request: moved(307, f"{other.url}/tests/in")
        cat("s3://tests/in").assert_refused(1, "307", "AWS_ENDPOINT_URL")
        assert other.requests == []
    store.requests.clear()
    store.intercept = lambda request: moved(307, "http://elsewhere.test/tests/in")
    cat("s3://tests/in", store.by_name()).assert_refused(1, "307", "AWS_ENDPOINT_URL")
    assert {request.headers["host"] for request in store.requests} == {DOMAIN}


def test_redirects_in_a_circle_end(store):
    store.intercept = lambda request: Reply(
        301, headers={"x-amz-bucket-region": f"region-{len(store.requests) % 2}"}
    )
    mrctl("cat", "s3://tests/out").assert_refused(1, "301")
    assert len(store.requests) <= 8


def test_a_large_part_suits_object_lock_and_equal_pieces(store, rng, tmp_path):
    store.rules = R2
    bucket = store.add_bucket("locked", object_lock=True)
    lines = b"".join(rng.randbytes(500).hex().encode() + b"\n" for _ in range(34000))
    write_files(tmp_path, {"in": lines})
    job = ["grep", "-p", "pattern=.", "--split-size", "1G", "--max-attempts", 1]
    mrctl("run", *job, "-i", tmp_path / "in", "-o", bucket.url("out")).output()
    assert bucket.parts("out") == [lines]
    assert sum(request.sends_piece and request.size >= 2**20 for request in store.requests) == 2


SYSTEMS_ROOT = Path("/etc/ssl/certs/ISRG_Root_X1.pem")


@pytest.mark.skipif(not SYSTEMS_ROOT.exists(), reason="needs the system's certificates")
def test_a_bundle_replaces_the_systems_certificates(store, tmp_path):
    """The server's certificate only claims to be from one of the system's authorities. A client
    that knows the authority objects to the signature, and one that does not to the name."""

    def openssl(*words):
        run("openssl", *words, cwd=tmp_path).output()

    issuer = "/C=US/O=Internet Security Research Group/CN=ISRG Root X1"
    new = ["req", "-x509", "-key", "key", "-config", "/dev/null"]
    openssl("genrsa", "-out", "key", 2048)
    openssl(*new, "-subj", issuer, "-out", "issuer")
    openssl(*new, "-subj", "/CN=other", "-out", "bundle")
    unmarked = ["-addext", "authorityKeyIdentifier=none"]
    openssl(*new, "-subj", "/CN=s3", "-CA", "issuer", "-CAkey", "key", *unmarked, "-out", "server")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server", tmp_path / "key")

    def objection(env):
        with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
            listener.settimeout(PATIENCE)
            env["AWS_ENDPOINT_URL"] = f"https://127.0.0.1:{listener.getsockname()[1]}"
            client = pool.submit(
                mrctl, "cat", "s3://tests/out", env={**env, "AWS_MAX_ATTEMPTS": "1"}
            )
            with listener.accept()[0] as connection, pytest.raises(ssl.SSLError) as alert:
                tls.wrap_socket(connection, server_side=True)
            client.result().assert_refused(1, "no reply from S3")
            return alert.value.reason

    assert objection({}) == "TLSV1_ALERT_DECRYPT_ERROR"
    assert objection({"AWS_CA_BUNDLE": str(tmp_path / "bundle")}) == "TLSV1_ALERT_UNKNOWN_CA"
