"""A commit that is cut off, fails or comes late always leaves one whole result."""

import itertools
import json
import signal
import threading
from dataclasses import replace

import pytest

from cluster import PATIENCE, wait_for
from product import mrctl, write_files
from s3_bucket import AWS, MINIO, R2
from s3_gateway import refusal

FORMER = {"part-r-00000": b"a\t1\n", "part-r-00001": b"b\t1\n"}
NEW = {"part-r-00000": b"a\t2\n"}
FAULT = refusal(500, "InternalError")


@pytest.fixture
def job(store, tmp_path, monkeypatch):
    """The arguments of the job that writes FORMER or NEW."""
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    write_files(tmp_path, {"2": "a b\n", "1": "a a\n"})

    def arguments(parts, *options):
        source, output = tmp_path / str(len(parts)), store.bucket.url("out")
        return ["wordcount", "-i", source, "-o", output, "-r", len(parts), *options]

    return arguments


def run(arguments):
    return mrctl("run", *arguments, "--slots", 1)


def visible(files):
    return {name: content for name, content in files.items() if not name.startswith(".")}


def named_parts(files):
    """Those that the manifest names, as far as they are there."""
    names = json.loads(files["_JOB.json"])["parts"] if "_JOB.json" in files else []
    return {name: files.get(name) for name in names}


def result_in(files):
    """The parts, if _SUCCESS vouches for them. It must not lie."""
    if "_SUCCESS" not in files:
        return None
    parts = named_parts(files)
    assert parts in (FORMER, NEW)
    assert sorted(visible(files)) == ["_JOB.json", "_SUCCESS", *parts]
    return parts


def backups_in(bucket):
    names = [name for name in bucket.read("out") if "/former-" in name]
    return sorted({"out/" + name.rpartition("/")[0] for name in names})


def has_whole_result(bucket):
    files = bucket.read("out")
    backups = [result_in(bucket.read(folder)) for folder in backups_in(bucket)]
    return bool(result_in(files) or named_parts(files) == NEW or any(backups))


class Interruption:
    """Follows a job's requests, and holds back those that `is_held` picks. After
    each of the others it looks at the bucket, as someone would if the job were killed there."""

    def __init__(self, store, is_held):
        self.store, self.is_held = store, is_held
        self.must_have_result = has_whole_result(store.bucket)
        self.phase, self.numbers = "work", itertools.count()
        self.held, self.losses = [], []
        self.has_sent_piece = False
        store.intercept = self.intercept

    def follow(self, request):
        prefix = request.query.get("prefix", "")
        self.has_sent_piece |= request.sends_piece
        if self.phase == "work" and self.has_sent_piece and prefix == "out/":
            self.phase, self.numbers = "commit", itertools.count()
        elif self.phase == "commit" and prefix.startswith("out/.minimr-") and prefix[-1] == "/":
            self.phase, self.numbers = "sweep", itertools.count()

    def intercept(self, request):
        with self.store.lock:
            self.follow(request)
            if self.is_held(self.phase, next(self.numbers), request):
                self.held.append(request)
                return FAULT
            reply = request.forward()
            try:
                assert has_whole_result(self.store.bucket) or not self.must_have_result
            except AssertionError as loss:
                self.losses.append((request.method, request.key, loss))
            return reply

    def check(self, expected):
        """The job has left only `expected`, which stays so when the held requests arrive."""
        bucket = self.store.bucket
        files = bucket.read("out")
        assert self.losses == []
        assert (result_in(files) or files) in expected
        assert (files, bucket.open_uploads()) == (visible(files), [])
        for request in self.held:
            request.forward()
        assert visible(bucket.read("out")) == files


@pytest.mark.parametrize("lasts", ["one request", "to the sweep"])
@pytest.mark.parametrize("former", [{}, FORMER], ids=["fresh", "overwrite"])
def test_one_whole_result_remains_wherever_the_commit_is_interrupted(
    store, job, former, lasts, rng
):
    if former:
        run(job(former)).output()
    before = dict(store.bucket.objects)
    step = 1 if lasts == "to the sweep" else 3
    for at in itertools.count(rng.randrange(step), step):
        in_sweep = rng.randrange(50)
        print(f"interrupted at request {at} of the commit, and {in_sweep} of the sweep")

        def is_held(phase, number, request, at=at, in_sweep=in_sweep):
            if phase == "commit":
                return number == at or (number > at and lasts == "to the sweep")
            return phase == "sweep" and number == in_sweep and lasts == "to the sweep"

        store.bucket.objects, store.bucket.uploads = dict(before), {}
        interruption = Interruption(store, is_held)
        result = run(job(NEW, *(["--overwrite"] if former else [])))
        assert result.returncode == 0 or lasts == "to the sweep", result
        interruption.check([NEW] if result.returncode == 0 else [former, NEW])
        if result.returncode == 0 and (lasts == "to the sweep" or not interruption.held):
            break
    assert at > 20


def fails_at_manifest(phase, number, request):
    return phase == "commit" and request.completes and request.key == "out/_JOB.json"


@pytest.mark.parametrize(
    ("rules", "prefix"),
    [(AWS, "out/"), (MINIO, ""), (replace(AWS, delete_conditions="refused"), "")],
)
def test_a_commit_is_undone_or_done_under_each_stores_rules(store, job, rules, prefix):
    store.rules, store.bucket.prefix = rules, prefix
    run(job(NEW)).output()
    interruption = Interruption(store, fails_at_manifest)
    run(job(FORMER, "--overwrite")).assert_refused(1, "InternalError")
    interruption.check([NEW])
    interruption = Interruption(store, lambda *_: False)
    run(job(FORMER, "--overwrite")).output()
    interruption.check([FORMER])


def test_a_large_part_is_saved_and_put_back_in_pieces(store, job, rng):
    store.rules = replace(R2, largest_copy=64 * 2**20)
    run(job(NEW)).output()
    large = rng.randbytes(1000) * 68000
    store.bucket.write({"out/part-r-00000": large})
    store.intercept = lambda request: (
        request.completes and request.key == "out/part-r-00001" and refusal(400, "InvalidPart")
    )
    run(job(FORMER, "--overwrite")).assert_refused(1, "InvalidPart")
    assert store.bucket.parts("out") == [large]


@pytest.mark.parametrize("next_fails", [False, True])
def test_after_a_commit_with_no_sweep_the_former_result_is_read_or_put_back(store, job, next_fails):
    run(job(FORMER)).output()
    killed = Interruption(store, lambda *at: at[0] == "sweep" or fails_at_manifest(*at))
    run(job(NEW, "--overwrite")).assert_refused(1, "InternalError")
    assert killed.losses == []
    store.intercept = lambda request: None
    output, [backup] = store.bucket.url("out"), map(store.bucket.url, backups_in(store.bucket))
    mrctl("cat", output).assert_refused(1, "not whole", backup)
    mrctl("run", "sort", "-i", output).assert_refused(1, "not whole", backup)
    assert mrctl("cat", backup).output() == b"".join(FORMER.values())

    later = Interruption(store, fails_at_manifest if next_fails else lambda *_: False)
    assert run(job(NEW, "--overwrite")).returncode == next_fails
    for request in killed.held:
        request.forward()
    assert result_in(store.bucket.read("out")) == (FORMER if next_fails else NEW)
    assert (later.losses, backups_in(store.bucket)) == ([], [])


def test_a_result_with_an_empty_success_is_read_and_replaced(store, job):
    """As the last release wrote them."""
    run(job(FORMER)).output()
    store.bucket.write({"out/_SUCCESS": b""})
    assert mrctl("cat", store.bucket.url("out")).output() == b"".join(FORMER.values())
    run(job(NEW, "--overwrite")).output()
    assert result_in(store.bucket.read("out")) == NEW


def test_a_completion_that_does_not_show_fails_the_commit(store, job):
    run(job(FORMER)).output()
    completions = itertools.count()

    def prefer_another_request(request):
        if request.completes and request.key == "out/part-r-00000" and next(completions) == 0:
            reply = request.forward()
            store.bucket.objects[request.key] = former
            return reply
        return None

    former = store.bucket.objects["out/part-r-00000"]
    store.intercept = prefer_another_request
    assert run(job(NEW, "--overwrite")).returncode == 1
    assert result_in(store.bucket.read("out")) == FORMER


@pytest.mark.parametrize("times", [1, 100], ids=["for the next attempt", "for the sweep"])
def test_a_success_that_comes_late_does_not_outdate_the_backup(store, job, times):
    """An earlier job's committer has found it missing, and its request arrives only now."""
    run(job(FORMER)).output()
    failures = itertools.count()

    def fail_at_manifest(request):
        is_copy = "x-amz-copy-source" in request.headers
        if request.key == "out/_JOB.json" and request.sends_piece and not is_copy:
            new_manifests.add(request.query["uploadId"])
        if not request.completes or request.query["uploadId"] not in new_manifests:
            return None
        if next(failures) < times:
            store.bucket.write({"out/_SUCCESS": "late\n"})
        return FAULT

    new_manifests = set()
    store.intercept = fail_at_manifest
    run(job(NEW, "--overwrite")).assert_refused(1, "InternalError")
    assert store.bucket.parts("out") == list(FORMER.values())


def test_an_unanswered_completion_is_not_taken_for_an_earlier_one(store, job):
    """Two attempts of the sweep write _SUCCESS. An upload left open could land at any time."""
    store.rules = MINIO
    run(job(FORMER)).output()
    listings, completions = itertools.count(), itertools.count()

    def is_held(phase, number, request):
        if phase != "sweep":
            return "x-amz-copy-source" in request.headers
        if request.completes:
            return next(completions) == 1
        return request.method == "GET" and "uploads" in request.query and next(listings) == 0

    interruption = Interruption(store, is_held)
    run(job(NEW, "--overwrite")).assert_refused(1, "InternalError")
    assert any(request.completes for request in interruption.held)
    assert "out/_SUCCESS" not in store.bucket.open_uploads()
    assert result_in(store.bucket.read("out")) == FORMER


def test_a_former_result_that_cannot_be_copied_stays(store, job):
    run(job(FORMER)).output()
    archived = refusal(403, "InvalidObjectState")
    store.intercept = lambda request: "x-amz-copy-source" in request.headers and archived
    run(job(NEW, "--overwrite")).assert_refused(1, "InvalidObjectState", "remove it yourself")
    assert store.bucket.parts("out") == list(FORMER.values())


def test_an_overtaken_attempt_of_a_later_master_leaves_the_sweep_its_claim(store, job, cluster):
    run(job(FORMER)).output()
    cluster.master.kill()
    cluster.start_master()
    cluster.start_worker("w")
    last_claim = 0

    def is_held(phase, number, request):
        nonlocal last_claim
        if phase == "commit" and request.method == "PUT" and "/committing-" in request.key:
            last_claim = int(request.key.rpartition("-")[2])
        if phase == "sweep" and "x-amz-copy-source" in request.headers:
            # The attempt after that one wakes, finds the job ended, and withdraws its claim.
            for key in [key for key in store.bucket.objects if key.endswith(f"-{last_claim + 1}")]:
                del store.bucket.objects[key]
        return fails_at_manifest(phase, number, request)

    interruption = Interruption(store, is_held)
    cluster.submit(*job(NEW, "--overwrite")).wait().assert_refused(1, "InternalError")
    assert last_claim > 0
    interruption.check([FORMER])


def test_a_removal_is_not_tried_again_once_the_claim_is_gone(store, job, monkeypatch):
    run(job(FORMER)).output()
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    claims_at_removals = []

    def take_over(request):
        if (request.method, request.key) != ("DELETE", "out/_SUCCESS"):
            return None
        claims = [key for key in store.bucket.objects if "/committing-" in key]
        claims_at_removals.append(len(claims))
        return len(claims_at_removals) == 1 and store.bucket.objects.pop(claims[0]) and FAULT

    store.intercept = take_over
    run(job(NEW, "--overwrite")).output()
    assert claims_at_removals == [1, 1]
    assert store.bucket.parts("out") == list(NEW.values())


@pytest.mark.parametrize("rules", [AWS, MINIO], ids=["heeds If-Match", "ignores it"])
def test_a_committer_that_wakes_late_leaves_a_later_jobs_result_whole(store, job, cluster, rules):
    store.rules = rules
    run(job(FORMER)).output()
    victim, removals = cluster.start_worker("victim"), itertools.count()
    is_held, released, has_landed = threading.Event(), threading.Event(), threading.Event()

    def hold(request):
        if (request.method, request.key) != ("DELETE", "out/_SUCCESS") or next(removals) > 0:
            return None
        is_held.set()
        released.wait(2 * PATIENCE)
        reply = request.forward()
        statuses.append(reply.status)
        has_landed.set()
        return reply

    statuses = []
    store.intercept = hold
    submitted = cluster.submit(*job(NEW, "--overwrite"))
    wait_for(is_held.is_set, "the commit")
    victim.send(signal.SIGSTOP)  # so that it does not end its executor when it loses the master
    cluster.master.kill()
    cluster.start_master("--worker-timeout", "1m")
    cluster.start_worker("heir")
    submitted.finish()
    cluster.submit(*job(FORMER, "--overwrite")).finish()
    released.set()
    wait_for(has_landed.is_set, "the late removal")
    assert statuses == [412 if rules is AWS else 204]
    wait_for(lambda: "_SUCCESS" in store.bucket.read("out"), "_SUCCESS to be written again")
    assert store.bucket.parts("out") == list(FORMER.values())
