"""Plan and commit make their requests side by side."""

import threading

import pytest

from cluster import PATIENCE
from product import mrctl, read_files, write_files

FILES, AT_ONCE = 40, 16


class Crowd:
    """Holds the first requests that `counts` picks until AT_ONCE of them are in flight."""

    def __init__(self, counts):
        self.counts, self.arrived = counts, 0
        self.lock, self.is_full = threading.Lock(), threading.Event()
        self.has_waited_in_vain = False

    def __call__(self, request):
        if not self.counts(request):
            return
        with self.lock:
            self.arrived += 1
            if self.arrived == AT_ONCE:
                self.is_full.set()
        if not self.is_full.wait(PATIENCE):
            self.has_waited_in_vain = True
            self.is_full.set()

    def check(self):
        assert self.is_full.is_set() and not self.has_waited_in_vain


def parquet(tmp_path, number):
    output = tmp_path / f"parquet-{number}"
    mrctl("sql", f"SELECT {number} AS n", "--to", "parquet", "-o", output).output()
    return next(content for name, content in read_files(output).items() if "part-" in name)


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_a_query_looks_at_its_files_side_by_side(store, tmp_path, ending):
    texts = {"csv": "n\n7\n", "jsonl": '{"n": 7}\n'}
    content = texts.get(ending) or parquet(tmp_path, 7)
    store.bucket.write({f"t/{i}/part-0.{ending}": content for i in range(FILES)})
    store.intercept = crowd = Crowd(lambda request: request.reads)
    query = f"SELECT sum(n) FROM '{store.bucket.url('t')}'"
    assert int(mrctl("sql", "--slots", 1, query).output()) == 7 * FILES
    crowd.check()
    assert [r.key for r in store.requests if r.key.endswith("_JOB.json")] == []


def test_sort_samples_side_by_side_and_as_on_a_disk(store, tmp_path, rng):
    sizes = [rng.choice([0, 1, 50, 3000]) for _ in range(FILES)]
    files = {
        f"in/{i}": "".join(f"{rng.random()}\n" for _ in range(size)) for i, size in enumerate(sizes)
    }
    store.bucket.write(files)
    write_files(tmp_path, files)
    store.intercept = crowd = Crowd(lambda request: request.reads)
    for source, output in [(store.bucket.url("in"), "ours"), (tmp_path / "in", "theirs")]:
        mrctl("run", "sort", "-i", source, "-o", tmp_path / output, "-r", 4, "--slots", 1).output()
    crowd.check()
    ours, theirs = read_files(tmp_path / "ours"), read_files(tmp_path / "theirs")
    assert ours.pop("_JOB.json") and theirs.pop("_JOB.json")
    assert ours == theirs


def test_a_file_that_cannot_be_fetched_ahead_is_named(store):
    store.bucket.write({f"t/{i}.csv": "n\n7\n" for i in range(FILES)})
    store.intercept = lambda r: r.key == "t/17.csv" and store.bucket.write({r.key: "n\n8\n"})
    query = f"SELECT sum(n) FROM '{store.bucket.url('t')}'"
    mrctl("sql", query).assert_refused(1, "t/17.csv has changed")


def test_a_commit_copies_completes_and_removes_side_by_side(store, tmp_path):
    def write(reducers):
        options = ["-o", store.bucket.url("out"), "-r", reducers, "--slots", 1, "--overwrite"]
        mrctl("run", "wordcount", "-i", tmp_path / "words", *options).output()

    write_files(tmp_path, {"words": " ".join(map(str, range(1000)))})
    write(2 * AT_ONCE)
    crowds = [
        Crowd(lambda request: "x-amz-copy-source" in request.headers),
        Crowd(lambda request: request.completes and request.key.startswith("out/part-")),
        Crowd(lambda request: request.method == "DELETE" and request.key.startswith("out/part-")),
    ]
    store.intercept = lambda request: any(crowd(request) for crowd in crowds) or None
    write(AT_ONCE)
    for crowd in crowds:
        crowd.check()
    assert len(b"".join(store.bucket.parts("out")).splitlines()) == 1000
