"""Output depends on input, spec and reducer count alone, and equals the oracle's."""

import pytest

import oracle
from product import mrctl, read_manifest, read_parts

REDUCERS = 3
PATTERN = "[aA][0-9]"


class Trial:
    """One job on one random input, to be run in several ways."""

    def __init__(self, job, rng, records, folder):
        self.job, self.folder, self.first_parts = job, folder, None
        self.options = ["-r", REDUCERS]
        make = oracle.random_orders if job == "order-topn" else oracle.random_text
        self.data = make(rng, records)
        (folder / "in").write_bytes(self.data)
        if job == "order-topn":
            self.expected = oracle.order_topn(self.data, 3, REDUCERS)
        elif job == "wordcount":
            self.expected = oracle.wordcount(self.data, REDUCERS)
        elif job == "sort":
            self.expected = oracle.sort(self.data)
        else:
            self.expected = oracle.grep(self.data, PATTERN)
            self.options = ["-p", f"pattern={PATTERN}"]

    def check(self, *options):
        """Returns the counters."""
        print(*options)
        where = ["-i", "in", "-o", "out", "--overwrite"]
        mrctl("run", self.job, *where, *self.options, *options, cwd=self.folder).output()
        parts = read_parts(self.folder / "out")
        is_right = (parts if isinstance(self.expected, list) else b"".join(parts)) == self.expected
        assert is_right, f"the output in {self.folder} is not the oracle's"
        if self.job == "sort":  # the oracle does not know where the parts are cut
            self.first_parts = self.first_parts or parts
            assert list(map(len, parts)) == list(map(len, self.first_parts))
        return read_manifest(self.folder / "out")["counters"]


@pytest.mark.parametrize("records", [12, 400, 8000])
@pytest.mark.parametrize("job", ["order-topn", "wordcount", "sort", "grep"])
def test_workers_and_split_size_change_nothing(job, records, rng, tmp_path):
    trial = Trial(job, rng, records, tmp_path)
    trial.check("--workers", 1, "--slots", 1)
    for workers, splits in [(1, 7), (2, 3), (2, 60), (5, 25)]:
        split_size = rng.randint(1, 5) + len(trial.data) // splits
        trial.check("--workers", workers, "--slots", rng.randint(1, 2), "--split-size", split_size)


@pytest.mark.parametrize("job", ["order-topn", "wordcount", "sort"])
def test_spills_change_nothing(job, rng, tmp_path):
    trial = Trial(job, rng, 300_000, tmp_path)
    one_map = ["--slots", 1, "--split-size", "1G"]
    assert trial.check(*one_map, "--memory", "1G")["SPILLS"] == 1  # the last counts too
    assert trial.check(*one_map, "--memory", "24M")["SPILLS"] > 1
    for workers in (2, 5):
        trial.check("--workers", workers, "--slots", 1, "--memory", "24M", "--split-size", "3M")


@pytest.mark.parametrize("prices", ["random", "rising", "falling", "tied"])
def test_a_few_large_groups_keep_their_best_rows(prices, rng, tmp_path):
    """Maps drop rows that cannot be among a group's best, once they have seen enough of it."""
    count = 120_000
    cents = [rng.randrange(3 if prices == "tied" else 10**6) for _ in range(count)]
    if prices in ("rising", "falling"):
        cents.sort(reverse=prices == "falling")
    orders = [rng.randrange(5 if rng.random() < 0.7 else 10**6) for _ in range(count)]
    data = (
        b"order,user,product,price,quantity\n"
        + "".join(
            f"o{order},u{rng.randrange(99)},{'p' * 150},{price / 100:.2f},1\n"
            for order, price in zip(orders, cents, strict=True)
        ).encode()
    )
    (tmp_path / "in").write_bytes(data)
    expected = oracle.order_topn(data, 3, REDUCERS)
    for memory in ("1G", "24M"):
        options = ["-o", memory, "-r", REDUCERS, "--slots", 1, "--memory", memory]
        mrctl("run", "order-topn", "-i", "in", *options, cwd=tmp_path).output()
        is_right = read_parts(tmp_path / memory) == expected
        assert is_right, f"the output in {tmp_path / memory} is not the oracle's"


def test_more_runs_than_one_merge_can_hold_change_nothing(rng, tmp_path):
    trial = Trial("sort", rng, 30_000, tmp_path)
    trial.check(
        "--workers", 2, "--slots", 1, "--memory", "24M", "--split-size", len(trial.data) // 700
    )


@pytest.mark.parametrize(("lines", "compress"), [(300, "none"), (20_000, "none"), (2000, "gz")])
def test_a_pipeline_gives_the_same_parts_however_its_first_step_is_split(
    lines, compress, rng, tmp_path
):
    """A map-only step leaves a part for each split, and the sort that follows samples them."""
    data = b"".join(b"%x\n" % rng.getrandbits(rng.randint(1, 400)) for _ in range(lines))
    (tmp_path / "in").write_bytes(data)
    (tmp_path / "spec.yaml").write_text(
        "input: in\noutput: out\nsteps:\n"
        f"  - {{job: grep, compress: {compress}, params: {{pattern: '{PATTERN}'}}}}\n"
        "  - {job: sort, reducers: 4}\n"
    )
    results = []
    for splits in (1, 7, 90):
        size = len(data) // splits + 1
        mrctl("run", "spec.yaml", "--overwrite", "--split-size", size, cwd=tmp_path).output()
        results.append(read_parts(tmp_path / "out"))
    assert b"".join(results[0]) == oracle.sort(oracle.grep(data, PATTERN))
    assert len(results[0]) == 4 and all(results[0])
    assert [list(map(len, parts)) for parts in results] == [list(map(len, results[0]))] * 3
    assert results[0] == results[1] == results[2]


def test_one_key_may_be_larger_than_memory(tmp_path):
    line = b"x" * 999 + b"\n"
    (tmp_path / "in").write_bytes(line * 60_000)
    options = ["-o", "out", "-r", 1, "--slots", 1, "--memory", "24M"]
    mrctl("run", "sort", "-i", "in", *options, cwd=tmp_path).output()
    (part,) = read_parts(tmp_path / "out")
    assert (part.count(line), len(part)) == (60_000, 60_000_000)
