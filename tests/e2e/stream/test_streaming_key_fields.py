"""KeyFieldBasedComparator and KeyFieldBasedPartitioner. The tables are from Hadoop 3.4.2."""

import os
import re
import shlex
import subprocess

import pytest

from streaming import COMPARATOR, PARTITIONER, java_hash


def sorted_by(streaming, options, keys, separator=","):
    words = ["-D", f"mapreduce.partition.keycomparator.options={options}"]
    words += ["-D", f"mapreduce.map.output.key.field.separator={separator}"]
    text = streaming.text(
        f"{COMPARATOR} {shlex.join(words)} -mapper cat", {"in": "\n".join(keys) + "\n"}
    )
    return text.split("\t\n")[:-1]


@pytest.mark.parametrize(
    ("options", "order"),
    [
        ("-k2,2", "c,-2,1 b,10,3 a,100,4 b,2.5,10 a,9,20"),
        ("-k2,2n", "c,-2,1 b,2.5,10 a,9,20 b,10,3 a,100,4"),
        ("-k2,2nr", "a,100,4 b,10,3 a,9,20 b,2.5,10 c,-2,1"),
        ("-k1,1 -k3,3n", "a,100,4 a,9,20 b,10,3 b,2.5,10 c,-2,1"),
        ("-k1,1r -k2,2n", "c,-2,1 b,2.5,10 b,10,3 a,9,20 a,100,4"),
        ("-k1,1 -k2,2nr", "a,100,4 a,9,20 b,10,3 b,2.5,10 c,-2,1"),
        ("-k2", "c,-2,1 b,10,3 a,100,4 b,2.5,10 a,9,20"),
        ("-k3,3r", "a,100,4 b,10,3 a,9,20 b,2.5,10 c,-2,1"),
        ("-r", "c,-2,1 b,2.5,10 b,10,3 a,9,20 a,100,4"),
        ("-n -k2,2", "c,-2,1 b,2.5,10 a,9,20 b,10,3 a,100,4"),
        ("-nr -k3,3", "a,9,20 b,2.5,10 a,100,4 b,10,3 c,-2,1"),
        ("-r -k1,1 -k3,3n", "c,-2,1 b,10,3 b,2.5,10 a,100,4 a,9,20"),
        ("-k1.2,1.4", "zab,3 yabz,2 xbca,1 wbcb9,4"),
        ("-k1.2,1.4r", "wbcb9,4 xbca,1 yabz,2 zab,3"),
        ("-k1.3", "zab,3 yabz,2 xbca,1 wbcb9,4"),
        ("-k1.2,1.3n", "d-1 c021 b9 a10x"),
        ("-k2,2n", "b#--9#--y a#--10#--x c#--11"),
        ("-k 2,2", "b,z c,é a,中 e,～ d,😀"),
        ("", "10 9 B a ab b é 中 ～ 😀"),
    ],
)
def test_keys_sort_as_in_hadoop(streaming, options, order):
    keys = order.split()
    assert sorted_by(streaming, options, keys[::-1], "#--" if "#--" in order else ",") == keys


@pytest.mark.parametrize(
    ("options", "comparisons"),
    [
        ("-k1,1", ["a,1=a,2"]),
        ("-k1,1n", ["1.50=1.5", "1.0=1", "-0=0", "0<abc", "abc<1", "-1<abc", "+5<3", " 5<3"]),
        ("-k1,1n", ["1e3<2", "12<12ab", "0.4<.5", "-1.5<-1.25", f"{'9' * 19}8<{'9' * 20}"]),
        ("-k2,2", ["a<a,b", "a,<a,b", "a<a,"]),
        ("-k2,2n", ["a<a,-1", "a,<a,0"]),
        ("-k1.2,1.4", ["ab,1<ab,2"]),
        ("-k1,2", ["a!,b<a,b"]),
        ("-k1,1n", ["007=7"]),  # Hadoop has 007 < 7
        ("-k2,2", ["a=b"]),  # Hadoop has each before the other
    ],
)
def test_two_keys_compare_as_in_hadoop(streaming, options, comparisons):
    for comparison in comparisons:
        a, b = comparison.replace("=", "<").split("<")
        keys = [a, b, a, b]
        assert sorted_by(streaming, options, keys) == (keys if "=" in comparison else [a, a, b, b])


@pytest.mark.parametrize("round_", range(8))
def test_random_options_sort_as_a_stable_gnu_sort(streaming, rng, round_):
    def cell():
        number = f"{rng.choice(['', '-'])}{rng.randrange(10 ** rng.choice([1, 1, 2, 30]))}"
        return number + rng.choice(["", "", ".5", ".50", ".05"])

    keys = [",".join(cell() for _ in range(4)) for _ in range(500)]
    fields = rng.choices(range(1, 5), k=rng.randint(1, 3))
    options = [f"-k{field},{field}{rng.choice(['', 'n', 'r', 'nr'])}" for field in fields]
    options += rng.choice([[], ["-n"], ["-r"], ["-nr"]])
    gnu = subprocess.check_output(
        ["sort", "-s", "-t,", *options],
        input="\n".join(keys),
        text=True,
        env={**os.environ, "LC_ALL": "C"},
    )
    assert sorted_by(streaming, " ".join(options), keys) == gnu.split()


@pytest.mark.parametrize(
    ("options", "hashes"),
    [
        ("-k1,1", {"order001,u1,x": 1234257955, "order001,u2,y": 1234257955, "": 0}),
        ("-k1,1", {"order002,u1,x": 1234257956}),
        ("-k2,2", {"a,小米6,x": 1559175057, "a,😀,x": 2146910423, "a,,c": 0}),
        ("-k1,2", {"a,b,c": 94679}),
        ("-k1,1 -k2,2", {"a,b,c": 3105}),
        ("-k2,2 -k1,1", {"a,b,c": 3135}),
        ("-k2", {"a,b,c": 95641}),
        ("-k2,2nr", {"a,b,c": 98}),
        ("-k1.2,1.4", {"abcdef,x": 97347, "ab,xyz": 95662}),
        ("-k3,3", {"a,b": 0}),
        ("-k2,5", {"a,b,c": 95641}),
        ("", {"小米6,x": 1238947774}),
    ],
)
def test_keys_go_to_hadoops_parts(streaming, options, hashes):
    words = f"{PARTITIONER} -D map.output.key.field.separator=, -mapper cat"
    words += f" -D 'mapred.text.key.partitioner.options={options}'"
    for reducers, order in [(2, ""), (7, f"{COMPARATOR} -D mapred.text.key.comparator.options=-r")]:
        files = {"in": "".join(f"{key}\n" for key in hashes)}
        parts = streaming.parts(f"{words} {order} -numReduceTasks {reducers}", files)
        found = {
            key: at for at, part in enumerate(parts) for key in part.decode().split("\t\n")[:-1]
        }
        assert found == {key: number % reducers for key, number in hashes.items()}


def as_java_decodes(key):
    """Python's replacement is Java's, but that Java takes a surrogate's bytes for one fault."""
    return re.sub(rb"\xed[\xa0-\xbf][\x80-\xbf]?", b"\xff", key).decode(errors="replace")


@pytest.mark.parametrize("options", ["-k1,1", "-k1.2,1.5", ""])
def test_keys_that_are_not_utf8_go_to_the_parts_of_their_strings(streaming, rng, options):
    def hash_of(key):
        text = as_java_decodes(key)
        if options:
            return java_hash(text.encode()[1:5] if "." in options else text.encode(), 0)
        units = memoryview(text.encode("utf-16"))[2:].cast("H")
        return sum(unit * 31**power for power, unit in enumerate(units[::-1])) % 2**31

    edges = b"a\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xdf\xe0\xe4\xed\xef\xf0\xf1\xf4\xf5\xff"
    keys = {b"k" + bytes(rng.choices(edges, k=rng.randint(1, 6))) for _ in range(5000)}
    keys.add("小米手环".encode("gbk"))
    words = f"{PARTITIONER} -D 'mapred.text.key.partitioner.options={options}' -mapper cat"
    parts = streaming.parts(f"{words} -numReduceTasks 7", {"in": b"\n".join(keys)})
    found = {key: at for at, part in enumerate(parts) for key in part.split(b"\t\n")[:-1]}
    assert found == {key: hash_of(key) % 7 for key in keys}


@pytest.mark.parametrize(
    "by_first",
    ["mapreduce.partition.keypartitioner.options=-k1,1", "num.key.fields.for.partition=1"],
)
def test_secondary_sort(streaming, rng, by_first):
    options = f"-D stream.num.map.output.key.fields=2 -D {by_first} {COMPARATOR} {PARTITIONER}"
    options += (
        " -D 'mapreduce.partition.keycomparator.options=-k1,1 -k2,2nr' -mapper cat -reducer cat"
    )
    files = {"in": "g\t9\ta\ng\t100\tb\nh\t1\tc\ng\t-2\td\n"}
    parts = streaming.parts(f"{options} -numReduceTasks 2", files)
    assert parts == [b"h\t1\tc\n", b"g\t100\tb\ng\t9\ta\ng\t-2\td\n"]

    rows = [(f"用户{rng.randrange(50)}".encode(), rng.randint(-99, 99), at) for at in range(3000)]
    files = {"in": b"".join(b"%s\t%d\t%d\n" % row for row in rows)}
    rows.sort(key=lambda row: (row[0], -row[1]))
    assert streaming.parts(f"{options} -numReduceTasks 5 --split-size 9K", files) == [
        b"".join(b"%s\t%d\t%d\n" % row for row in rows if java_hash(row[0], 0) % 5 == part)
        for part in range(5)
    ]


@pytest.mark.parametrize(
    "options", ["-k", "-k0", "-k1.0", "-k1,", "-k1f", "-k1,2,3", "-k99999999999", "-k1 " * 33]
)
def test_a_malformed_option_is_refused(streaming, options):
    name = "mapreduce.partition.keycomparator.options"
    streaming.run(f"{COMPARATOR} -D '{name}={options}'", {"in": ""}).assert_refused(2, name, "-k")
