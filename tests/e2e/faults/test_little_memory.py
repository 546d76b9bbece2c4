"""A built-in job fits the least memory and few descriptors, or says at once what does not fit."""

import lzma
import resource
import subprocess

import pytest

from product import BUILD, mrctl, read_manifest, read_parts

MIB = 1 << 20
LEAST = ["--memory", "24M", "--slots", 1, "--max-attempts", 1]
LONGEST_READ, LONGEST_SORTED = 4 * MIB, 2 * MIB  # in that memory


def short_lines(rng, count):
    return [b"%s,%d\n" % (rng.randbytes(40).hex().encode(), at) for at in range(count)]


def long_line(rng, size):
    return rng.randbytes(size // 2).hex().encode() + b",0\n"


def test_a_sort_samples_long_keys_for_many_parts(rng, tmp_path):
    lines = [rng.randbytes(125).hex().encode() + b"\n" for _ in range(120_000)]
    (tmp_path / "in").write_bytes(b"".join(lines))
    mrctl("run", "sort", "-i", "in", "-o", "out", "-r", 500, *LEAST, cwd=tmp_path).output()
    parts = read_parts(tmp_path / "out")
    is_right = b"".join(parts) == b"".join(sorted(lines))
    assert is_right and len(parts) == 500
    assert max(map(len, parts)) < 2 * sum(map(len, parts)) / 500


@pytest.mark.parametrize("workers", [1, 2])
def test_long_records_are_sorted_after_short_ones_have_filled_the_memory(workers, rng, tmp_path):
    lines = short_lines(rng, 100_000)
    for _ in range(5):
        lines += [long_line(rng, LONGEST_SORTED - 100), *short_lines(rng, 3000)]
    (tmp_path / "in").write_bytes(b"".join(lines))
    options = ["-p", "reverse=true", "-r", 2, "--workers", workers, "--split-size", "10M"]
    mrctl("run", "sort", "-i", "in", "-o", "out", *options, *LEAST, cwd=tmp_path).output()
    is_right = b"".join(read_parts(tmp_path / "out")) == b"".join(sorted(lines, reverse=True))
    assert is_right


@pytest.mark.parametrize(
    ("job", "size", "limit"),
    [
        ("sort", 3 * MIB, "2 MiB"),
        ("wordcount", 3 * MIB, "2 MiB"),
        ("sort", 20 * MIB, "4 MiB"),
        ("grep -p pattern=a", 5 * MIB, "4 MiB"),
        ("aggregate -p group=name", 5 * MIB, "4 MiB"),
    ],
)
def test_a_record_that_cannot_fit_is_named_at_once(job, size, limit, rng, tmp_path):
    lines = [b"name,n\n", *short_lines(rng, 30_000), long_line(rng, size), *short_lines(rng, 5)]
    (tmp_path / "in").write_bytes(b"".join(lines))
    result = mrctl("run", *job.split(), "-i", "in", *LEAST[:4], "--split-size", "1M", cwd=tmp_path)
    result.assert_refused(1, "in:30002:", "a record", f"limit of {limit}", "--memory")


def test_a_record_that_is_not_sorted_may_be_longer(rng, tmp_path):
    line = long_line(rng, LONGEST_READ - 100)
    (tmp_path / "in").write_bytes(b"x\n" + line + b"y\n")
    found = mrctl("run", "grep", "-p", "pattern=,0", "-i", "in", *LEAST, cwd=tmp_path).output()
    is_right = found == line
    assert is_right


@pytest.mark.parametrize("dictionary", [8 * MIB, 64 * MIB])
def test_a_files_dictionary_fits_beside_the_sort_or_is_named(dictionary, tmp_path):
    line = b"x" * 999 + b"\n"
    filters = [
        {"id": lzma.FILTER_DELTA},
        {"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": dictionary},
    ]
    (tmp_path / "in.xz").write_bytes(lzma.compress(line * 16_000, filters=filters))
    result = mrctl("run", "sort", "-i", "in.xz", *LEAST, cwd=tmp_path)
    if dictionary > 8 * MIB:
        result.assert_refused(1, "in.xz takes 64 MiB to expand", "--memory")
    else:
        assert (result.output().count(line), len(result.stdout)) == (16_000, 16_000_000)


@pytest.mark.parametrize(
    ("window_log", "size", "memory", "fits"),
    [
        (31, 8, "24M", True),
        (28, 16, "24M", False),
        (28, 200, "264M", False),
        (28, 200, "528M", True),
    ],
)
def test_a_long_zstd_window_is_read_if_what_is_used_of_it_fits(
    window_log, size, memory, fits, tmp_path
):
    """From a pipe, zstd cannot narrow the window to the size of the text."""
    text = (b"x" * 1023 + b"\n") * 1024 * size + b"last\n"
    packed = subprocess.check_output(["zstd", "-1", f"--long={window_log}"], input=text)
    (tmp_path / "in.zst").write_bytes(packed)
    options = ["-i", "in.zst", "--memory", memory, "--slots", 1]
    result = mrctl("run", "grep", "-p", "pattern=last", *options, cwd=tmp_path)
    if fits:
        assert result.output() == b"last\n"
    else:
        result.assert_refused(1, "in.zst takes 256 MiB to expand", "--memory", "528M")


def test_a_merge_is_as_narrow_as_the_descriptors_are_few(rng, tmp_path):
    lines = short_lines(rng, 3000)
    (tmp_path / "in").write_bytes(b"".join(lines))
    options = ["-r", "1", "--slots", "1", "--split-size", str(sum(map(len, lines)) // 90)]
    subprocess.run(
        [BUILD / "mrctl", "run", "sort", "-i", "in", "-o", "out", *options],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)),
        timeout=120,
        check=True,
    )
    assert read_parts(tmp_path / "out") == [b"".join(sorted(lines))]
    assert read_manifest(tmp_path / "out")["counters"]["MERGES_TO_DISK"] > 0


def test_runs_of_more_workers_than_are_asked_at_once_outgrow_the_memory(rng, tmp_path):
    """The lines of each stretch share a prefix, and all of them a shorter one."""
    lines = [b"site/\n"]
    for stem in [b"site/a/", b"site/a/b/c/d/e/f/g/h/i/", b"site/b", b"site/"]:
        lines += [stem + line for line in short_lines(rng, 35_000)]
    (tmp_path / "in").write_bytes(b"".join(lines))
    options = ["-r", 1, "--workers", 6, "--split-size", "700K"]
    mrctl("run", "sort", "-i", "in", "-o", "out", *options, *LEAST, cwd=tmp_path).output()
    is_right = read_parts(tmp_path / "out") == [b"".join(sorted(lines))]
    assert is_right
    assert read_manifest(tmp_path / "out")["counters"]["REMOTE_SHUFFLE_BYTES"] > 0
