"""Where credentials come from, how they are renewed, and reading without any.

Every address of a source is the issuer's. tests/unit/credentials_test.c has the usual ones.
"""

import json
import re
import threading
from datetime import timedelta

import pytest

from cluster import PATIENCE, wait_for
from product import ROOT, mrctl, read_files, write_files
from s3_bucket import MINIO
from s3_gateway import HANG_UP, Reply
from s3_issuer import ROLE_ARN, ROLES, Issuer
from s3_server import KEY_ID, REGION, SECRET
from s3_stand_in import Key

JOB = ["wordcount", "-i", "s3://tests/in"]
COUNTS = b"a\t2\nb\t1\n"
KEYS = f"aws_access_key_id = {KEY_ID}\naws_secret_access_key = {SECRET}\n"
ANSWER = {"Version": 1, "AccessKeyId": KEY_ID, "SecretAccessKey": SECRET}
SERVICES = ["web_identity", "container", "instance"]


class Machine:
    """Has no credentials, until a method sets up the source that it is named for."""

    def __init__(self, home, issuer, patch):
        self.home, self.issuer, self.patch = home, issuer, patch
        self.unset("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
        self.set(HOME=home, AWS_ENDPOINT_URL_STS=issuer.url)
        self.set(AWS_EC2_METADATA_SERVICE_ENDPOINT=issuer.url)
        self.unset("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE")
        self.write(token=f"{issuer.token}\n")

    def set(self, **variables):
        for name, value in variables.items():
            self.patch.setenv(name, str(value))

    def unset(self, *names):
        for name in names:
            self.patch.delenv(name)

    def write(self, **files):
        write_files(self.home / ".aws", files)

    def variables(self):
        self.set(AWS_ACCESS_KEY_ID="VARIABLES", AWS_SECRET_ACCESS_KEY="hush")

    def web_identity(self):
        self.set(AWS_WEB_IDENTITY_TOKEN_FILE=self.home / ".aws/token", AWS_ROLE_ARN=ROLE_ARN)

    def profile(self):
        self.write(credentials="[default]\naws_access_key_id=PROFILE\naws_secret_access_key=hush")

    def process(self, command='echo >>~/runs; cat "$HOME/.aws/the answer"'):
        self.write(config=f"[default]\ncredential_process = {command}\n")
        self.write(**{"the answer": json.dumps(ANSWER)})

    def container(self):
        self.set(AWS_CONTAINER_CREDENTIALS_FULL_URI=f"{self.issuer.url}/agent?id=7")
        self.set(AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=self.home / ".aws/token")

    def instance(self):
        self.unset("AWS_EC2_METADATA_DISABLED")


@pytest.fixture
def issuer(store):
    with Issuer(store) as started:
        yield started


@pytest.fixture(autouse=True)
def machine(store, issuer, home, monkeypatch):
    store.bucket.write({"in/words": "a b a\n"})
    store.keys.update(VARIABLES=Key("hush"), PROFILE=Key("hush"))
    return Machine(home, issuer, monkeypatch)


def count_words(*options, env=None):
    result = mrctl("run", *JOB, "--slots", 1, "--max-attempts", 1, *options, env=env)
    assert "hush" not in result.stderr.lower()
    return result


def keys_used(store):
    used = {request.key_id for request in store.requests}
    store.requests.clear()
    return used


def test_each_source_beats_those_after_it(machine, store, issuer):
    for set_up, key_id, paths in [
        (machine.instance, "HUSH0", ["/latest/api/token", ROLES, f"{ROLES}etl+jobs"]),
        (machine.container, "HUSH1", ["/agent?id=7"]),
        (machine.process, KEY_ID, []),
        (machine.profile, "PROFILE", []),
        (machine.web_identity, "HUSH2", ["/"]),
        (machine.variables, "VARIABLES", []),
    ]:
        set_up()
        issuer.paths.clear()
        assert count_words().output() == COUNTS
        assert (keys_used(store), issuer.paths) == ({key_id}, paths)


def test_with_none_the_error_says_what_was_tried(machine, store, issuer):
    count_words().assert_refused(
        1,
        "no credentials",
        "--anonymous",
        "variables: AWS_ACCESS_KEY_ID is not set",
        "web identity: AWS_WEB_IDENTITY_TOKEN_FILE is not set",
        f"has no keys in {machine.home}/.aws/credentials or {machine.home}/.aws/config",
        "credential_process: the profile has none",
        "container: AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
        "instance: AWS_EC2_METADATA_DISABLED is true",
    )
    assert issuer.paths == []
    machine.instance()
    issuer.intercept = lambda path: Reply(404) if path == ROLES else None
    count_words().assert_refused(1, "no credentials", "instance: it has no role")
    issuer.intercept = lambda path: Reply(403)
    count_words().assert_refused(1, "no credentials", "instance: the service answered 403")
    assert issuer.paths[2:] == ["/latest/api/token"]  # and nothing by version 1
    assert store.requests == []


def test_a_refusal_names_the_source_of_the_keys(machine, store):
    machine.profile()
    store.keys["PROFILE"] = Key("another")
    count_words().assert_refused(1, "SignatureDoesNotMatch", "(credentials from profile)")


def test_a_profile_is_put_together_from_both_files(machine, store):
    store.keys["WORK"] = Key("hush=;#", "hush-token")
    config = f"""\
        # Whole files are often indented, or have Windows' line ends.
        [profile worker]
        region = wrong
        [ profile  "work" ] ; mine
        s3 =
            region = wrong
        REGION: {REGION}
        aws_access_key_id = WRONG
        [work]
        region = wrong
        """
    keys = "aws_access_key_id=WORK\naws_secret_access_key=hush=;#\naws_session_token=hush-token"
    machine.write(other=config.replace("\n", "\r\n"))
    machine.write(credentials=f"[default]\n{KEYS}[work]\n{keys}")
    machine.set(AWS_PROFILE="work", AWS_CONFIG_FILE="~/.aws/other")
    machine.unset("AWS_REGION")
    assert count_words().output() == COUNTS
    assert all(f"/{REGION}/s3/" in request.headers["authorization"] for request in store.requests)
    assert keys_used(store) == {"WORK"}


@pytest.mark.parametrize(
    "lines",
    ["endpoint_url = {}", "services = mine\n[services mine]\ns3 =\n  endpoint_url = {}"],
    ids=["plain", "services"],
)
def test_a_profile_names_the_endpoint(machine, store, issuer, lines):
    machine.write(config=f"[default]\n{KEYS}{lines.format(store.url)}")
    machine.set(https_proxy=issuer.url)  # which refuses, so that no fault can reach Amazon
    machine.unset("AWS_ENDPOINT_URL")
    assert count_words().output() == COUNTS


def test_a_workers_config_names_a_profile_and_no_secret_is_recorded(machine, store, cluster):
    lines = f"role_arn = {ROLE_ARN}\nweb_identity_token_file = {machine.home}/.aws/token"
    machine.write(config=f"[profile pod]\n{lines}", worker="s3_profile: pod")
    cluster.start_worker("w", "--config", machine.home / ".aws/worker")
    cluster.submit(*JOB, "-o", "s3://tests/out").finish()
    assert store.bucket.parts("out") == [COUNTS]
    environment = cluster.mrctl("submit", "stream", *JOB[1:], "-p", "mapper=env").output()
    assert b"HOME=" in environment
    assert b"AWS_" not in environment
    for name, content in {**read_files(cluster.folder), **store.bucket.read("out")}.items():
        assert not re.search(rb"hush[-/.]|HUSH\d", content), name


@pytest.mark.parametrize("source", ["web_identity", "process"])
def test_the_endpoint_in_a_workers_config_is_only_for_s3(machine, store, issuer, cluster, source):
    """The store must not be taken for STS, by minimr or by the AWS CLI."""
    machine.process('test -z "$AWS_ENDPOINT_URL" && cat "$HOME/.aws/the answer"')
    if source == "web_identity":
        machine.web_identity()
        machine.write(config=f"[default]\nendpoint_url = {issuer.url}")
    machine.write(worker=f"s3_endpoint: {store.url}")
    machine.unset("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_STS")
    machine.set(https_proxy=issuer.url)  # which refuses, so that no fault can reach Amazon
    cluster.start_worker("w", "--config", machine.home / ".aws/worker")
    assert cluster.mrctl("submit", *JOB, "--max-attempts", 1).output() == COUNTS
    assert {request.bucket for request in store.requests} == {"tests"}


@pytest.mark.parametrize("variable", ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"])
def test_either_variable_beats_the_endpoint_in_a_workers_config(
    machine, store, issuer, cluster, variable
):
    machine.variables()
    machine.write(worker=f"s3_endpoint: {issuer.url}")
    machine.unset("AWS_ENDPOINT_URL")
    machine.set(**{variable: store.url})
    cluster.start_worker("w", "--config", machine.home / ".aws/worker")
    assert cluster.mrctl("submit", *JOB, "--max-attempts", 1).output() == COUNTS


WAY_OUT = "credential_process = aws configure export-credentials --profile work"


@pytest.mark.parametrize(
    ("config", "status", "words"),
    [
        (f"[profile work]\nrole_arn=r\nsource_profile=work\n{KEYS}", 2, ["has role_arn", WAY_OUT]),
        ("[profile work]\nsso_session = s", 2, ["has sso_session", WAY_OUT]),
        ("[profile work]\naws_access_key_id = HUSH", 1, ["the secret access key is missing"]),
        ("[profile work]\n\nhush", 2, [".aws/config:3: expected"]),
        ("[work]", 1, ["there is no profile", "[profile work]", "AWS_PROFILE"]),
    ],
    ids=["role", "sso", "half", "malformed", "absent"],
)
def test_a_profile_that_cannot_serve_is_not_passed_over(machine, issuer, config, status, words):
    machine.instance()
    machine.write(config=config)
    count_words(env={"AWS_PROFILE": "work"}).assert_refused(status, *words)
    assert issuer.paths == []


def test_a_command_runs_once_for_all_the_tasks_and_threads_of_a_slot(machine, store):
    store.bucket.write({f"many/{number}.csv": "v\n1\n" for number in range(50)})
    machine.process()
    options = ["--slots", 1, "--split-size", 20, "-o", "s3://tests/out"]
    mrctl("sql", "SELECT sum(v) FROM 's3://tests/many'", *options).output()
    assert store.bucket.parts("out") == [b"50\n"]
    assert (machine.home / "runs").read_text() == "\n"


def test_a_command_may_leave_an_agent_running(machine):
    machine.process('tail -f --pid=$PPID /dev/null & cat "$HOME/.aws/the answer"')
    assert count_words().output() == COUNTS


def printing(**changes):
    return f"echo '{json.dumps({**ANSWER, 'SessionToken': 'hush', **changes})}'"


COMMANDS = {
    "exit status 3": "echo hush; echo hush >&2; exit 3",
    "is its program on the PATH?": "absent-program hush",
    "ended by signal 9": "kill -9 $$",
    "64 KiB or more": "yes hush",
    "not a JSON object": "echo hush",
    'lacks "Version": 1': printing(Version=2),
    "the access key id is missing": printing(AccessKeyId=None),
    "Expiration is not a time": printing(Expiration="hush"),
}


@pytest.mark.parametrize("cause", COMMANDS)
def test_a_command_that_fails_is_explained_but_not_quoted(machine, issuer, cause):
    machine.instance()
    machine.process(COMMANDS[cause])
    count_words().assert_refused(1, "credentials from credential_process", cause)
    assert issuer.paths == []


@pytest.mark.parametrize(
    ("source", "causes"),
    [("web_identity", ["STS", "400", "InvalidIdentityToken"]), ("container", ["403"])],
)
def test_a_refused_token_ends_the_search(machine, issuer, source, causes):
    machine.instance()
    getattr(machine, source)()
    machine.write(token="hush-wrong")
    count_words().assert_refused(1, f"credentials from {source.replace('_', ' ')}", *causes)
    assert len(issuer.paths) == 1


def test_a_containers_token_may_be_a_variable_but_only_one_line(machine, issuer):
    machine.container()
    machine.unset("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE")
    name = "AWS_CONTAINER_AUTHORIZATION_TOKEN"
    count_words(env={name: "hush\nx: y"}).assert_refused(2, "line break")
    assert count_words(env={name: issuer.token}).output() == COUNTS


@pytest.mark.parametrize("source", ["container", "instance"])
def test_the_services_of_this_machine_are_not_asked_through_a_proxy(machine, store, source):
    getattr(machine, source)()
    assert count_words(env=store.by_name()).output() == COUNTS
    assert keys_used(store) == {"HUSH0"}


@pytest.mark.parametrize("source", SERVICES)
def test_a_service_that_stumbles_costs_no_attempt(machine, issuer, source):
    getattr(machine, source)()
    faults = [Reply(503), HANG_UP]
    issuer.intercept = lambda path: faults.pop() if faults else None
    assert count_words().output() == COUNTS
    assert faults == []


def test_a_silent_service_is_given_up(machine, issuer):
    machine.instance()
    over = threading.Event()
    issuer.intercept = lambda path: over.wait(PATIENCE) and HANG_UP
    result = count_words(env={"AWS_MAX_ATTEMPTS": "1"})
    over.set()
    result.assert_refused(1, "credentials from instance: no reply", "Timeout")


def test_a_worker_renews_before_s3_objects_and_reads_its_token_afresh(
    machine, store, issuer, cluster
):
    machine.web_identity()
    issuer.lifetime = timedelta(seconds=1)
    cluster.start_worker("w", "--slots", 1)

    def keys_of_a_job():
        assert cluster.mrctl("submit", *JOB, "--max-attempts", 1).output() == COUNTS
        return keys_used(store)

    keys_of_a_job()
    former = set(issuer.issued)
    issuer.token = "hush.next"
    machine.write(token=issuer.token)
    wait_for(lambda: keys_of_a_job() - former, "a new key")


@pytest.mark.parametrize("method", ["HEAD", "POST"])
def test_keys_that_s3_calls_expired_are_replaced_within_the_task(machine, store, method):
    machine.instance()

    def expire(request):
        if request.method == method:
            store.keys["HUSH0"].expired = True

    store.intercept = expire
    count_words("-o", "s3://tests/out").output()
    assert store.bucket.parts("out") == [COUNTS]
    assert keys_used(store) == {"HUSH0", "HUSH1"}


def test_a_bucket_in_another_region_is_no_reason_for_new_keys(machine, store, issuer):
    """MinIO answers such a HEAD with a bare 400, as Amazon does one with an expired token."""
    store.rules, store.bucket.region = MINIO, "far-1"
    machine.web_identity()
    assert count_words(env={"AWS_MAX_ATTEMPTS": "2"}).output() == COUNTS
    assert issuer.issued == ["HUSH0"]


def test_expired_keys_in_a_file_fail_at_once_until_it_is_rewritten(machine, store, cluster):
    machine.profile()
    store.keys["PROFILE"].expired = True
    cluster.start_worker("w", "--slots", 1)
    failed = cluster.mrctl("submit", *JOB, "--max-attempts", 1)
    failed.assert_refused(1, "expired")
    assert "tried" not in failed.stderr
    machine.write(credentials=f"[default]\n{KEYS}")
    assert cluster.mrctl("submit", *JOB, "--max-attempts", 1).output() == COUNTS


@pytest.fixture
def public(store):
    bucket = store.add_bucket("open-data", public=True)
    bucket.write({"words": "a b a\n", "trips/1.csv": "fare\n3\n4\n"})
    return bucket


def test_anonymous_asks_no_source(machine, store, issuer, public, tmp_path):
    machine.instance()
    words = ["-i", public.url("words"), "--anonymous"]
    assert mrctl("run", "wordcount", *words).output() == COUNTS
    query = f"SELECT sum(fare) FROM '{public.url('trips')}'"
    assert mrctl("sql", query, "--anonymous").output() == b"7\n"
    hadoop = ["-input", public.url("words"), "-output", tmp_path / "out", "-mapper", "cat"]
    mrctl("streaming", "--local", "--anonymous", *hadoop).output()
    write_files(tmp_path, {"spec.yaml": "anonymous: true\nsteps: [{job: sort}, {job: wordcount}]"})
    assert mrctl("run", tmp_path / "spec.yaml", *words[:2]).output() == COUNTS
    count_words("--anonymous").assert_refused(1, "403", "it is not public")
    assert (keys_used(store), issuer.paths) == ({None}, [])


def test_a_public_result_is_read_anonymously(store, public, tmp_path):
    query = f"SELECT sum(fare) AS total FROM '{public.url('trips')}'"
    keys = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
    mrctl("sql", query, "-o", public.url("out"), env=keys).output()
    assert mrctl("cat", public.url("out"), "--anonymous").output() == b"7\n"
    assert b"total" in mrctl("report", public.url("out"), "--anonymous").output()
    mrctl("cat", public.url("out"), "--anonymous", "-o", tmp_path / "copy").output()
    assert mrctl("cat", tmp_path / "copy").output() == b"7\n"


def test_anonymous_holds_for_one_job_and_not_for_its_output(machine, store, public, cluster):
    machine.profile()
    cluster.start_worker("w", "--slots", 1)
    where = ["-i", public.url("words"), "-o", "s3://tests/out"]
    cluster.submit("wordcount", *where, "--anonymous").finish()
    signers = {(request.bucket, request.key_id) for request in store.requests}
    assert signers == {("open-data", None), ("tests", "PROFILE")}
    assert cluster.mrctl("submit", "wordcount", *where[:2], "--anonymous").output() == COUNTS
    assert cluster.mrctl("submit", *JOB).output() == COUNTS


def test_the_manuals_profile_for_a_login_works(machine):
    example = re.search(r"```ini\n(.*?)```", (ROOT / "docs/s3.md").read_text(), re.DOTALL)[1]
    machine.write(config=example, aws=f"#!/bin/sh\necho '{json.dumps(ANSWER)}'")
    (machine.home / ".aws/aws").chmod(0o755)
    machine.patch.setenv("PATH", str(machine.home / ".aws"), prepend=":")
    assert count_words(env={"AWS_PROFILE": "minimr"}).output() == COUNTS
