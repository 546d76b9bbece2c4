"""How `mrctl streaming` cuts, joins, sorts and writes lines: as Hadoop Streaming does."""

import bz2
import gzip
import shlex
import statistics
import subprocess
import zlib
from collections import Counter

import pytest

from product import read_manifest, read_parts
from streaming import COMPARATOR, ONCE, PARTITIONER, cut, lines_of, shuffled, written

CATS = "-mapper cat -reducer cat"
FORMATS = "-inputformat org.apache.hadoop.mapred"
SUM = "awk -F '\\t' '{ n[$1] += $2 } END { for (k in n) print k \"\\t\" n[k] }'"


def random_lines(rng, count):
    pieces = [
        b"a",
        b"b",
        b"ab",
        b"\t",
        b"\t",
        b".",
        b"#-",
        b"#",
        b" ",
        b"\0",
        b"\xff",
        "é".encode(),
    ]
    ends = [b"\n"] * 6 + [b"\r\n", b"\r"]
    return b"".join(
        b"".join(rng.choices(pieces, k=rng.choice([0, 1, 2, 4, 6, 90]))) + rng.choice(ends)
        for _ in range(count)
    )


def test_a_line_with_no_tab_gains_one(streaming):
    files = {"in": "solo\nk\tv\tw\n\tx\n\nt\t\n"}
    assert streaming.text(CATS, files) == "\tx\n\t\nk\tv\tw\nsolo\t\nt\t\n"
    assert streaming.text("-mapper cat -reducer NONE") == "solo\t\nk\tv\tw\n\tx\n\t\nt\t\n"
    names = sorted(path.name for path in streaming.output.iterdir())
    assert names == ["_JOB.json", "_SUCCESS", "part-00000"]


@pytest.mark.parametrize("round_", range(12))
def test_random_separators_and_key_fields_give_hadoops_parts(streaming, rng, round_):
    data = random_lines(rng, 400) + b"last"
    mapped, fed, reduced, final = rng.choices([b"\t", b"\t", b".", b"#-"], k=4)
    map_fields, reduce_fields, reducers = rng.randint(1, 3), rng.randint(1, 3), rng.randint(1, 4)
    settings = {
        "stream.map.output.field.separator": mapped.decode(),
        "stream.num.map.output.key.fields": map_fields,
        "stream.reduce.input.field.separator": fed.decode(),
        "stream.reduce.output.field.separator": reduced.decode(),
        "stream.num.reduce.output.key.fields": reduce_fields,
        rng.choice(["mapreduce.output", "mapred"]) + ".textoutputformat.separator": final.decode(),
        rng.choice(["mapreduce.job.reduces", "mapred.reduce.tasks"]): reducers,
    }
    options = " ".join(shlex.join(["-D", f"{name}={value}"]) for name, value in settings.items())
    options += f" -mapper cat --split-size {rng.choice([3000, 10**6])}"
    parts = shuffled([cut(line, mapped, map_fields) for line in lines_of(data)], reducers)

    assert streaming.parts(options, {"in": data}) == [written(part, final) for part in parts]
    assert streaming.parts(f"{options} -reducer cat") == [
        written([cut(key + fed + value, reduced, reduce_fields) for key, value in part], final)
        for part in parts
    ]


def test_a_script_gets_lf_and_may_print_any_line_end(streaming):
    assert streaming.text(
        "-mapper 'od -An -c' -reducer NONE", {"in": "\ufeffa\r\nb\rc"}
    ).split() == [*("a", "\\n", "b", "\\n", "c", "\\n")]
    script = "printf 'a\\rb\\r'; sleep 0.05; printf '\\nc\\r\\rd\\r'"
    text = streaming.text("-mapper 'sh m' -file m -reducer NONE", {"m": script})
    assert text == "a\t\nb\t\nc\t\n\t\nd\t\n"


def test_megabytes_pass_through_a_script_that_answers_as_it_reads(streaming, rng):
    lines = [b"%d\t%s" % (rng.getrandbits(40), b"x" * rng.randrange(200)) for _ in range(40000)]
    lines.append(b"long\t" + b"y" * 3_000_000)
    parts = streaming.parts(f"{CATS} -numReduceTasks 2", {"in": b"\n".join(lines)})
    assert parts == [written(part) for part in shuffled([cut(x, b"\t", 1) for x in lines], 2)]


@pytest.mark.parametrize(
    "options",
    [
        "-D stream.reduce.output=keyonlytext",
        "-D mapreduce.output.textoutputformat.separator=",
        "-io keyonlytext",
    ],
)
def test_the_trailing_tab_can_be_left_out(streaming, options):
    text = streaming.text(f"{options} -mapper cat -reducer 'cut -f1'", {"in": "b\na\n"})
    assert text == "a\nb\n"


@pytest.mark.parametrize(
    "options", ["-reducer NONE", "-numReduceTasks 0", "-D mapreduce.job.reduces=0 -reducer false"]
)
def test_a_job_that_only_maps_has_a_part_for_each_file_by_falling_size(streaming, options):
    files = {"in/a": "z\ny\n", "in/b": "", "in/c": "c\nb\na\n", "in/_x": "no\n", "in/.y": "no\n"}
    parts = streaming.parts(f"-mapper cat -combiner false {options}", files)
    assert parts == [b"c\t\nb\t\na\t\n", b"z\t\ny\t\n", b""]


def test_the_number_of_maps_follows_the_hints(streaming):
    files = {"in": "".join(f"{number:03}\n" for number in range(100))}
    options = "-mapper 'wc -l' -reducer NONE -D mapred.map.tasks=4"
    assert streaming.parts(options, files) == [b"25\t\n"] * 4
    assert streaming.parts(f"{options} -D mapred.min.split.size=200") == [b"50\t\n"] * 2


def test_a_reducer_with_no_input_runs_but_writes_nothing(streaming):
    assert streaming.parts("-mapper cat -reducer 'wc -l' -numReduceTasks 2", {"in": "a\n"}) == [
        b"1\t\n",
        b"",
    ]
    assert streaming.text("-mapper 'wc -l' -reducer cat", {"in": ""}) == "0\t\n"
    streaming.run(f"{ONCE} -mapper cat -reducer false").assert_refused(1, "exit status 1")


@pytest.mark.parametrize(
    "options", ["-numReduceTasks 3", "-reducer NONE", "--upload -reducer NONE"]
)
def test_lazy_output_leaves_no_empty_parts(streaming, options):
    parts = streaming.parts(f"-mapper cat -lazyOutput {options}", {"in/a": "a\n", "in/b": ""})
    assert parts == [b"a\t\n"]
    assert streaming.parts(f"-mapper true -lazyOutput {options}") == []


@pytest.mark.parametrize("split", [1, 4, 1000])
def test_offsets_are_the_keys_that_hadoop_gives(streaming, split):
    files = {"in": "\ufeffa\r\nb\rccccccc\n\nd\te"}
    expected = "0\ta\n6\tb\n8\tccccccc\n16\t\n17\td\te\n"
    assert streaming.text(f"--split-size {split}", files) == expected
    options = f"--split-size {split} -D stream.map.input.ignoreKey=false -mapper cat -reducer NONE"
    assert streaming.text(options) == expected
    identity = "org.apache.hadoop.mapred.lib.Identity"
    assert streaming.parts(
        f"-mapper {identity}Mapper -reducer {identity}Reducer -numReduceTasks 2"
    ) == [
        b"0\ta\n6\tb\n8\tccccccc\n16\t\n",
        b"17\td\te\n",
    ]


def test_other_input_formats(streaming):
    files = {"in": "b,1\na,2,3\nc\n"}
    lines = f"{FORMATS}.lib.NLineInputFormat -mapper cat -reducer NONE"
    assert streaming.parts(lines, files) == [b"0\tb,1\n", b"4\ta,2,3\n", b"10\tc\n"]
    assert len(streaming.parts(f"{lines} -D mapred.line.input.format.linespermap=2")) == 2
    pairs = f"{FORMATS}.KeyValueTextInputFormat -D key.value.separator.in.input.line=,"
    assert streaming.text(pairs) == "a\t2,3\nb\t1\nc\t\n"
    joined = f"{pairs} -D stream.map.input.field.separator=: -mapper cat"
    assert streaming.text(joined) == "a:2,3\t\nb:1\t\nc:\t\n"


def unzstd(data):
    return subprocess.run(["zstd", "-d"], input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    ("codec", "suffix", "expand"),
    [
        ("Gzip", "gz", gzip.decompress),
        ("ZStandard", "zst", unzstd),
        ("", "deflate", zlib.decompress),
    ],
)
def test_output_is_compressed_and_read_again(streaming, codec, suffix, expand):
    options = f"{CATS} -D 'mapred.output.compress= True'"
    if codec:
        options += f" -D mapred.output.compression.codec=org.apache.hadoop.io.compress.{codec}Codec"
    streaming.run(options, {"in": "b\t1\na\t2\n"}).output()
    assert expand((streaming.output / f"part-00000.{suffix}").read_bytes()) == b"a\t2\nb\t1\n"
    assert streaming.text(f"-input {streaming.output} {CATS}") == "a\t2\nb\t1\n"


def test_input_that_hadoop_would_expand_is_not_passed_on_as_bytes(streaming):
    streaming.run(CATS, {"in/a.lz4": b"x"}).assert_refused(2, "a.lz4", "not .lz4")


def test_bzip2_input_is_expanded_as_in_hadoop(streaming):
    streams = bz2.compress(b"b\t1\n") + bz2.compress(b"a\t2\n")
    assert streaming.text(CATS, {"in/a.bz2": streams}) == "a\t2\nb\t1\n"


def test_a_combiner_gets_sorted_lines_and_runs_whenever_memory_is_full(streaming, rng):
    words = [f"w{rng.randrange(500)}" for _ in range(400000)]
    files = {"in": "".join(f"{word}\t1\n" for word in words), "sum": SUM}
    files["fold"] = (
        f"cat >lines; LC_ALL=C sort -c lines && {SUM} lines && echo reporter:counter:t,runs,1 >&2"
    )
    options = (
        "--memory 64M --slots 1 -files sum,fold -mapper cat -combiner 'sh fold' -reducer 'sh sum'"
    )
    rows = streaming.text(f"{options} -numReduceTasks 3", files).splitlines()
    assert sorted(rows) == sorted(f"{word}\t{count}" for word, count in Counter(words).items())
    counters = read_manifest(streaming.output)["counters"]
    assert counters["t,runs"] > 1
    assert counters["REDUCE_INPUT_RECORDS"] <= 500 * counters["t,runs"]


@pytest.mark.parametrize(
    "options",
    [
        "-D stream.num.map.output.key.fields=2",
        "-D stream.num.map.output.key.fields=2 -D stream.map.output.field.separator=.",
        f"-D stream.num.map.output.key.fields=2 {COMPARATOR} {PARTITIONER} "
        "-D 'mapred.text.key.comparator.options=-k2,2r -k1,1' -D num.key.fields.for.partition=1",
    ],
)
def test_a_combiner_that_changes_nothing_changes_no_part(streaming, rng, options):
    joint = "." if "separator" in options else "\t"
    data = "".join(joint.join(rng.choices("abcde", k=3)) + "\n" for _ in range(300))
    options += f" {CATS} -numReduceTasks 3 --split-size 700"
    assert streaming.parts(f"{options} -combiner cat", {"in": data}) == streaming.parts(options)


def test_aggregate_has_each_of_hadoops_types(streaming, rng):
    numbers = [rng.randint(-(10**15), 10**15) for _ in range(200)]
    items = [f"i{rng.randrange(9)}" for _ in range(200)]
    values = {
        "LongValueSum:sum": numbers,
        "longvaluemax:a:max": numbers,
        "LongValueMin:min": numbers,
        "StringValueMax:last": ["b", "～", "😀", "ab"],
        "StringValueMin:first": ["b", "a\tb", "ab"],
        "UniqValueCount:kinds": [*items, ""],
        "ValueHistogram:spread": [*items, "i0\t5", "a\tb\t2"],
    }
    counts = sorted((Counter(items) + Counter({"i0": 5, "a\tb": 2})).values())
    lines = [f"{key}\t{value}\n" for key, some in values.items() for value in some]
    rng.shuffle(lines)
    text = streaming.text("-mapper cat -reducer aggregate --split-size 9K", {"in": "".join(lines)})
    found = dict(line.split("\t", 1) for line in text.splitlines())
    *whole, mean, deviation = found.pop("spread").split("\t")
    assert [*found.items()] == [
        ("min", str(min(numbers))),
        ("sum", str(sum(numbers))),
        ("last", "～"),
        ("first", "a\tb"),
        ("kinds", str(len(set(items)) + 1)),
        ("a:max", str(max(numbers))),
    ]
    assert [*map(int, whole)] == [len(counts), counts[0], counts[len(counts) // 2], counts[-1]]
    assert float(mean) == statistics.fmean(counts)
    assert float(deviation) == pytest.approx(statistics.pstdev(counts))


def test_aggregate_keeps_apart_the_keys_that_a_comparator_finds_equal(streaming):
    lines = "LongValueSum:b.9\t1\nLongValueSum:c.10\t2\nLongValueSum:a.9\t4\nLongValueSum:b.9\t8\n"
    options = f"{COMPARATOR} -D map.output.key.field.separator=. -mapper cat -reducer aggregate"
    text = streaming.text(f"{options} -D mapred.text.key.comparator.options=-k2nr", {"in": lines})
    assert text == "c.10\t2\na.9\t4\nb.9\t9\n"


@pytest.mark.parametrize("combiner", ["false", "ValueAggregatorCombiner"])
def test_aggregate_runs_no_combiner_of_the_users(streaming, combiner):
    options = f"-mapper cat -combiner {combiner} -reducer aggregate"
    result = streaming.run(options, {"in": "LongValueSum:a\t1\n"})
    assert read_parts(streaming.output) == [b"a\t1\n"]
    assert ("warning: -combiner" in result.stderr) == (combiner == "false")


def test_aggregate_prints_doubles_as_java_does_and_partitions_by_the_whole_key(streaming):
    printed = {"3": "3.0", "1e7": "1.0E7", "9999999": "9999999.0", "0.001": "0.001", "0": "0.0"}
    printed |= {"-0.00012": "-1.2E-4", "1234.5678d": "1234.5678", "12345678901": "1.2345678901E10"}
    printed |= {
        "0.30000000000000004": "0.30000000000000004",
        "-Infinity": "-Infinity",
        " 120 ": "120.0",
    }
    pairs = [(f"DoubleValueSum:{text}".encode(), text.encode()) for text in printed]
    parts = streaming.parts(
        "-mapper cat -reducer AGGREGATE -numReduceTasks 3", {"in": written(pairs)}
    )
    assert parts == [
        written((value, printed[value.decode()].encode()) for _, value in part)
        for part in shuffled(pairs, 3)
    ]


@pytest.mark.parametrize(
    ("lines", "word"),
    [
        ("Mean:a\t1\n", "Mean:a"),
        ("a\t1\n", "LongValueSum"),
        ("LongValueSum:a\t1.5\n", '"1.5"'),
        ("LongValueMax:a\t\n", "whole number"),
        ("DoubleValueSum:a\t1,5\n", '"1,5"'),
        (f"LongValueSum:a\t{2**63 - 1}\nLongValueSum:a\t1\n", "past 64 bits"),
    ],
)
def test_aggregate_names_what_it_cannot_add(streaming, lines, word):
    streaming.run("-mapper cat -reducer aggregate", {"in": lines}).assert_refused(1, word)
