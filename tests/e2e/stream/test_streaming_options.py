"""No option is dropped in silence, and scripts get the files and variables that are promised."""

import io
import json
import re
import shlex
import tarfile
import zipfile

import pytest

from product import mrctl, read_files, read_manifest, read_parts, write_files
from streaming import COMPARATOR, ONCE

ONE_LINE = {"in": "a\n"}
ONLY_MAP = "-reducer NONE -D stream.map.output=keyonlytext"


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ("-mapper com.example.WordMapper", "com.example.WordMapper"),
        ("-reducer org.apache.hadoop.mapred.lib.LongSumReducer", "LongSumReducer"),
        ("-combiner com.example.Folder", "com.example.Folder"),
        ("-partitioner com.example.HashPartitioner", "com.example.HashPartitioner"),
        (
            "-inputformat org.apache.hadoop.mapred.SequenceFileInputFormat",
            "SequenceFileInputFormat",
        ),
        ("-outputformat com.example.Multiple", "com.example.Multiple"),
        ("-D mapred.output.key.comparator.class=com.example.Order", "com.example.Order"),
        ("-D mapreduce.job.output.group.comparator.class=a.Grouper", "a.Grouper"),
        (
            "-D mapred.output.compress=true -D mapred.output.compression.codec=BZip2Codec",
            "BZip2Codec",
        ),
        ("-inputreader StreamXmlRecord,begin=a", "-inputreader"),
        ("-io typedbytes", "typedbytes"),
        ("-D stream.map.output=rawbytes", "rawbytes"),
        ("-conf site.xml", "-conf"),
        ("-fs hdfs://namenode", "-fs"),
        ("-input hdfs:///data", "HDFS"),
        ("-D textinputformat.record.delimiter=;", "textinputformat.record.delimiter"),
        ("-D mapreduce.map.failures.maxpercent=5", "mapreduce.map.failures.maxpercent"),
        ("-D mapred.child.env=A=1", "-cmdenv"),
        ("-D fs.s3a.secret.key=x", "fs.s3a.secret.key"),
        ("-D stream.num.map.output.key.fields=two", "stream.num.map.output.key.fields"),
        ("-D stream.map.output.field.separator=", "stream.map.output.field.separator"),
        ("-D stream.non.zero.exit.is.failure=maybe", "maybe"),
        ("-D mapreduce.task.timeout=soon", "mapreduce.task.timeout"),
        ("-numReduceTasks -1", "-numReduceTasks"),
        ("-numReduceTasks 10001", "limit of 10000"),
        ("-D name", "NAME=VALUE"),
        ("-cmdenv NAME", "NAME=VALUE"),
        ("-mapper cat -mapper tac", "twice"),
        ("-numReduceTasks 2 -numReduceTasks 3", "-numReduceTasks is given twice"),
        ("-io text -io keyonlytext", "-io is given twice"),
        ("-D mapred.output.compress=yes", "mapred.output.compress"),
        ("-D mapreduce.reduce.speculative=0", "true or false"),
        ("-D mapreduce.output.lazyoutputformat.outputformat=a.Multiple", "a.Multiple"),
        ("-reducer org.apache.hadoop.mapred.lib.aggregate.ValueAggregatorCombiner", "Java class"),
        ("-mapper org.apache.hadoop.mapred.lib.aggregate.ValueAggregatorReducer", "Java class"),
        ("-mapper ' '", "not a command"),
        ("-mapper -reducer cat", "-mapper needs a value"),
        ("-mapper python map.py", "map.py"),
        ("-reduce cat", "-reduce"),
        ("-input in \u2013mapper cat", "long dash; write -mapper"),
        ("-files in, m.py", "no space after a comma"),
        ("-file absent.py", "absent.py"),
        ("-files in#..", "plain name"),
        ("-files in#x,./in#y,.#x", "two shipped files"),
        ("-background", "--local"),
    ],
)
def test_what_would_change_the_result_is_refused_by_name(streaming, options, word):
    streaming.run(options, ONE_LINE).assert_refused(2, word)
    assert not streaming.output.exists()


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ("-D mapreduce.map.memory.mb=4096", "mapreduce.map.memory.mb"),
        ("-jobconf mapred.job.queue.name=night", "mapred.job.queue.name"),
        ("-Dmapreduce.map.output.compress=true", "mapreduce.map.output.compress"),
        ("-D stream.num.reduce.output.fields=2", "stream.num.reduce.output.fields"),
        ("-libjars a.jar", "-libjars"),
        ("-verbose", "-verbose"),
        ("-D mapred.text.key.comparator.options=-r", "KeyFieldBasedComparator"),
        ("-D mapred.text.key.partitioner.options=-k1,1", "KeyFieldBasedPartitioner"),
        (f"{COMPARATOR} -D mapred.text.key.comparator.options=-rn", "-rn"),
        ("-D mapred.output.compression.codec=GzipCodec", "compress=true"),
        ("-numReduceTasks 0 -reducer tac", "-reducer"),
        ("-reducer NONE -combiner tac", "-combiner"),
        ("-D key.value.separator.in.input.line=,", "KeyValueTextInputFormat"),
        ("-D map.output.key.field.separator=,", "KeyFieldBasedPartitioner"),
    ],
)
def test_what_has_no_effect_gets_a_warning(streaming, options, word):
    result = streaming.run(f"-mapper cat {options}", {"in": "a\nb\n"})
    assert re.search(rf"^warning: .*{re.escape(word)}", result.stderr, re.MULTILINE), result
    assert read_parts(streaming.output) == [b"a\t\nb\t\n"]


def test_what_is_followed_gets_no_warning(streaming):
    options = (
        "-numReduceTasks 2 -D mapreduce.job.reduces=5 -D my.own=1 -jobconf mapred.job.name=nightly"
    )
    options += " -D mapreduce.task.timeout=0 -D mapred.map.max.attempts=2 -fs file:///"
    options += " -D mapreduce.map.speculative=false -outputformat TextOutputFormat --mapper cat"
    assert streaming.run(options, ONE_LINE).stderr == ""
    spec = read_manifest(streaming.output)["spec"]
    keys = ["reducers", "name", "task_timeout", "max_attempts", "no_speculation"]
    assert [spec[key] for key in keys] == ["2", "nightly", "0ms", "2", "true"]


def test_input_is_named_in_each_of_hadoops_ways(streaming, tmp_path):
    files = {name: f"{name}\n" for name in ["a", "b", "c1", "c2", "d", "e", "f,g", "h/i/j"]}
    options = (
        f"-input a,b -input 'c*' 'file://{tmp_path}/{{d,e}}' -input f,g -input file:{tmp_path}/h"
    )
    assert streaming.text(f"{options} -mapper cat", files) == "".join(f"{x}\t\n" for x in files)


def test_input_and_a_new_output_are_required(tmp_path):
    write_files(tmp_path, {"in": "a\n", "out/mine": "kept"})
    for words, word in [
        ("-input in", "-output"),
        ("-output new", "-input"),
        ("-input absent -output new", "absent"),
        ("-input in -output out", "exists"),
    ]:
        result = mrctl("streaming", "--local", "-mapper", "cat", *words.split(), cwd=tmp_path)
        assert result.returncode in (1, 2) and word in result.stderr
    assert read_files(tmp_path) == {"in": b"a\n", "out/mine": b"kept"}
    mrctl("streaming", "hadoop-streaming.jar").assert_refused(2, "leave the jar out")
    assert b"-numReduceTasks" in mrctl("streaming", "-help").output()


def test_cat_of_a_part_points_to_its_folder(streaming):
    streaming.run("-mapper cat", ONE_LINE).output()
    assert "name the parts' folder" in mrctl("cat", streaming.output / "part-00000").stderr


def test_a_command_is_cut_into_words_and_meets_no_shell(streaming):
    command = """printf [%s]\\n a'b c'd "e 'f'"  '' $HOME *  >x |y;z"""
    assert streaming.text(f"{ONLY_MAP} -mapper {shlex.quote(command)}", ONE_LINE).split("\n")[
        :-1
    ] == [f"[{word}]" for word in ["a", "b c", "d", "e 'f'", "$HOME", "*", ">x", "|y;z"]]


@pytest.mark.parametrize(
    "options",
    [
        "-file src/m.sh -mapper src/m.sh",
        "-file src/m.sh -mapper m.sh",
        "-file ./src/m.sh src/m.sh -mapper ./m.sh",
        "-file {0}/src/m.sh -mapper '{0}/src/m.sh unused'",
        "-files src/m.sh#cat -mapper cat",
        "-files file://{0}/src/m.sh#Map.Reduce -mapper Map.Reduce",
        "-files 'src/m.sh#a b' -mapper src/m.sh",
        "-cacheFile src/m.sh#m.R -mapper m.R",
        "-files src -mapper src/m.sh",
    ],
)
def test_a_shipped_script_runs_without_its_run_bit(streaming, tmp_path, options):
    files = {**ONE_LINE, "src/m.sh": "#!/bin/sh\ntr a-z A-Z\n"}
    assert streaming.text(options.format(tmp_path), files) == "A\t\n"


def test_files_and_folders_arrive_whole_under_any_name(streaming, tmp_path):
    names = [
        "lib/__init__.py",
        "lib/.rc",
        "lib/_p/q",
        "lib/shipped=x",
        "$(touch x); `y` 'z'",
        "a#b",
        "[*]",
    ]
    (tmp_path / "lib/empty").mkdir(parents=True)
    files = {**ONE_LINE, **{name: name + "\n" for name in names}}
    options = " ".join(f"-file {shlex.quote(name)}" for name in ["lib", *names[4:]])
    found = streaming.text(f"{options} {ONLY_MAP} -mapper 'grep -r . .'", files)
    assert sorted(found.splitlines()) == sorted(f"./{name}:{name}" for name in names)
    assert streaming.text(f"-file lib {ONLY_MAP} -mapper 'find lib -empty'") == "lib/empty\n"


def test_each_attempt_has_a_private_folder(streaming):
    script = "ls; stat -c %a .; echo spoilt >>data; cat data; touch left; mkdir -p a/b; chmod 0 a"
    files = {"in/1": "", "in/2": "", "m": script, "data": ""}
    parts = streaming.parts(f"--slots 1 -files m,data {ONLY_MAP} -mapper 'sh m'", files)
    assert parts == [b"data\nm\n700\nspoilt\n"] * 2


def environment_of(streaming, options, env=None):
    streaming.run(options, env=env).output()
    text = b"".join(read_parts(streaming.output)).decode()
    return dict(line.removesuffix("\t").split("=", 1) for line in text.splitlines() if "=" in line)


def test_scripts_get_the_settings_under_both_names(streaming, tmp_path):
    write_files(tmp_path, {"in/a b": "0123456789\n"})
    options = "-D mapred.job.name=x -D 'my.odd-name=$(a) `b`' -D my.both=1 -cmdenv my_both=2"
    found = environment_of(streaming, f"{options} -cmdenv 'A=b c,d=e' -mapper env -reducer NONE")
    for names, value in {
        "mapreduce_map_input_file map_input_file": f"file:{tmp_path}/in/a b",
        "mapreduce_map_input_start map_input_start mapreduce_task_partition": "0",
        "mapreduce_map_input_length map_input_length": "11",
        "mapreduce_task_ismap mapred_task_is_map": "true",
        "mapreduce_job_maps mapred_map_tasks": "1",
        "mapreduce_job_name mapred_job_name": "x",
        "my_odd_name": "$(a) `b`",
        "my_both": "2",
        "A": "b c,d=e",
    }.items():
        assert {found[name] for name in names.split()} == {value}
    job = re.fullmatch(r"job_(\d+_0001)", found["mapreduce_job_id"])[1]
    assert found["mapreduce_task_id"] == found["mapred_tip_id"] == f"task_{job}_m_000000"
    assert found["mapreduce_task_attempt_id"] == f"attempt_{job}_m_000000_0"

    found = environment_of(streaming, "--upload -mapper env -reducer NONE")
    assert found["map_input_file"] == f"file:{tmp_path}/in/a b"
    found = environment_of(streaming, "-mapper 'echo b' -reducer env -numReduceTasks 2")
    assert [found[f"mapred_{x}"] for x in ["task_is_map", "task_partition", "reduce_tasks"]] == [
        *("false", "1", "2")
    ]
    assert "map_input_file" not in found


def test_scripts_inherit_no_secrets_and_no_descriptors(streaming, tmp_path):
    write_files(tmp_path, ONE_LINE)
    secrets = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "MR_KEY_FILE"]
    env = {"MINE": "kept", **dict.fromkeys(secrets, "hidden")}
    found = environment_of(streaming, "-mapper env -reducer NONE", env)
    assert found["MINE"] == "kept" and "hidden" not in found.values()
    assert streaming.text(f"{ONLY_MAP} -mapper 'ls /proc/self/fd'").split() == ["0", "1", "2", "3"]


def test_secrets_for_the_commands_stay_out_of_the_output_folder(streaming):
    options = "-cmdenv URL=hush -D db.Password=hush -D api.key=hush -D my.size=3"
    options += " -D stream.addenvironment=A=hush -mapper 'printenv URL db_Password api_key A'"
    assert streaming.text(options, ONE_LINE) == "hush\t\n" * 4
    params = read_manifest(streaming.output)["spec"]["params"]
    assert "hush" not in json.dumps(params)
    assert "URL=(hidden)" in params["env"] and params["hadoop"]["my.size"] == "(hidden)"


def test_a_side_file_is_not_lost_in_silence(streaming):
    result = streaming.run("""-mapper "sh -c 'touch $mapred_work_output_dir/side'" """, ONE_LINE)
    result.assert_refused(2, "side", "mapreduce_task_output_dir")


def test_counters_add_up_over_the_attempts_that_count(streaming):
    script = """
        say() { echo "$@" >&2; }
        while read -r line; do say reporter:counter:My Group,lines,1; done
        printf 'reporter:counter: My Group,down,-7 \\r\\n' >&2
        say reporter:counter:a,b; say reporter:counter:a,b,c,1; say reporter:counter:a,b,1.5
        printf 'reporter:counter:\\377,last,+2' >&2
        case $mapred_task_id in *_0) exit 1; esac
    """
    result = streaming.run("-file m -mapper 'sh m'", {"in/1": "a\nb\n", "in/2": "c\n", "m": script})
    counters = read_manifest(streaming.output)["counters"]
    reported = {name: value for name, value in counters.items() if "," in name}
    assert reported == {"My Group,lines": 3, "My Group,down": -14, "\\xff,last": 4}
    assert "Counters: 3\n\tMy Group\n\t\tdown=-14\n\t\tlines=3\n" in result.stderr
    assert "GROUP,NAME,INTEGER, and were ignored: 6\n" in result.stderr


def test_counters_are_bounded_and_their_prefix_can_change(streaming):
    files = {**ONE_LINE, "m": "seq -f 'my:counter:g,%g,1' 150 >&2; echo reporter:counter:a,b,1 >&2"}
    result = streaming.run(
        "-D stream.stderr.reporter.prefix=my: -file m -mapper 'sh m' --json", files
    )
    counters = json.loads(result.output())["counters"]
    assert [name for name in counters if "," in name] == [f"g,{n + 1}" for n in range(120)]
    assert (counters["COUNTERS_DROPPED"], counters["MAP_INPUT_RECORDS"]) == (30, 1)
    assert "warning: additions to counters" in result.stderr


def test_the_counters_of_many_tasks_crowd_out_none_of_the_engines(streaming):
    script = "seq -f reporter:counter:$mapred_tip_id,%g,1 90 >&2; cat"
    files = {"in/1": "a\n", "in/2": "b\n", "m": script}
    streaming.run("-file m -mapper 'sh m' -reducer 'sh m'", files).output()
    counters = read_manifest(streaming.output)["counters"]
    assert sum("," in name for name in counters) == 120
    assert counters["OUTPUT_RECORDS"] == 2 and counters["COUNTERS_DROPPED"] > 0


def tar_of(*entries, mode="w:gz"):
    """Each entry is a name, then its bytes, or its type and what it links to."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=mode) as archive:
        for name, content, *target in entries:
            info = tarfile.TarInfo(name)
            if target:
                info.type, info.linkname, info.mode = content, target[0], 0o555
            else:
                info.size = len(content)
            archive.addfile(info, None if target else io.BytesIO(content))
    return data.getvalue()


def zip_of(*entries):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries:
            archive.writestr(name, content)
    return data.getvalue()


CONTENTS = [("bin/m", b"#!/bin/sh\ncat */d/*\n"), ("d/茶", b"tea\n")]
LINKS = [
    ("d/x", tarfile.SYMTYPE, "茶"),
    ("d/y", tarfile.LNKTYPE, "d/茶"),
    ("./", tarfile.DIRTYPE, ""),
]


@pytest.mark.parametrize(
    ("name", "content", "teas"),
    [
        ("a.zip", zip_of(*CONTENTS), 1),
        ("a.jar", zip_of(*CONTENTS), 1),
        ("a.tar", tar_of(*CONTENTS, mode="w"), 1),
        ("a.tgz", tar_of(*CONTENTS, *LINKS), 3),
    ],
    ids=["zip", "jar", "tar", "tgz"],
)
def test_an_archive_is_unpacked_under_its_name(streaming, name, content, teas):
    files = {**ONE_LINE, name: content}
    assert streaming.text(f"-archives {name} -mapper {name}/bin/m", files) == "tea\t\n" * teas
    assert streaming.text(f"-archives {name}#env -mapper env/bin/m") == "tea\t\n" * teas
    assert streaming.text(f"-archives {name}#e -mapper 'sh -c e/bin/m'") == "tea\t\n" * teas


@pytest.mark.parametrize(
    "kind", ["parent", "zip", "absolute", "link", "hard", "hard by link", "pipe"]
)
def test_an_archive_cannot_write_outside_its_folder(streaming, tmp_path, kind):
    outside = tmp_path / "outside"
    up = "../" * 30 + f"{outside}/file"
    link = ("link", tarfile.SYMTYPE, str(outside))
    archive = {
        "parent": tar_of((up, b"spoilt")),
        "zip": zip_of((up, b"spoilt")),
        "absolute": tar_of((f"{outside}/file", b"spoilt")),
        "link": tar_of(link, ("link/file", b"spoilt")),
        "hard": tar_of(("hard", tarfile.LNKTYPE, f"{outside}/file"), ("hard", b"spoilt")),
        "hard by link": tar_of(link, ("hard", tarfile.LNKTYPE, "link/file"), ("hard", b"spoilt")),
        "pipe": tar_of(("pipe", tarfile.FIFOTYPE, "")),
    }[kind]
    files = {**ONE_LINE, "a.pack": archive, "outside/file": "whole"}
    result = streaming.run(f"{ONCE} -archives a.pack -mapper cat", files)
    assert result.returncode in (1, 2) and "archive a.pack: its entry" in result.stderr
    assert read_files(outside) == {"file": b"whole"}


def test_a_damaged_or_huge_archive_is_refused(streaming, rng):
    huge = tarfile.TarInfo("huge")
    huge.size = 9 << 30
    for content, status, word in [
        (b"plain text\n" * 200, 1, "format"),
        (tar_of(("a", rng.randbytes(10**6)))[:-50000], 1, "a.tgz"),
        (huge.tobuf(tarfile.GNU_FORMAT) + bytes(2048), 2, "limit of 8 GiB"),
    ]:
        result = streaming.run("-archives a.tgz -mapper cat", {**ONE_LINE, "a.tgz": content})
        result.assert_refused(status, "the shipped archive a.tgz", word)


def test_no_password_in_a_url_is_published(streaming):
    options = "-D mapreduce.job.name=pg://ann:hush@db/x -mapper 'echo ftp://bo:hu@sh@host/a'"
    streaming.text(options, ONE_LINE)
    spec = json.dumps(read_manifest(streaming.output)["spec"])
    assert "hush" not in spec and "hu@sh" not in spec
    assert "pg://ann:(hidden)@db/x" in spec and "ftp://bo:(hidden)@host/a" in spec


def test_a_password_with_a_slash_or_in_a_parameter_is_hidden(streaming):
    urls = {
        "s3n://KEY:{}@bucket/a": "hush/hush",
        "jdbc:pg://db:5432/x?user=ann&password={}&ssl=1": "hush",
        "jdbc:sqlserver://db;PWD={}": "hush",
        "https://host:8080/@ann{}": None,
    }
    command = "true " + " ".join(f'"{url.format(secret or "")}"' for url, secret in urls.items())
    streaming.text(f"-mapper '{command}; cat'", ONE_LINE)
    spec = json.dumps(read_manifest(streaming.output)["spec"])
    assert "hush" not in spec
    assert all(url.format("(hidden)" if secret else "") in spec for url, secret in urls.items())


@pytest.mark.parametrize(
    ("limits", "of_maps", "of_reduces"),
    [({"map": 1}, 1, 4), ({"reduce": 2}, 4, 2), ({"map": 2, "reduce": 5}, 2, 5)],
)
def test_maps_and_reduces_each_have_their_own_attempts(streaming, limits, of_maps, of_reduces):
    options = " ".join(f"-D mapreduce.{kind}.maxattempts={most}" for kind, most in limits.items())
    streaming.run(f"{options} -mapper false", ONE_LINE).assert_refused(1, f"failed {of_maps} time")
    failed = streaming.run(f"{options} -mapper cat -reducer false")
    failed.assert_refused(1, f"failed {of_reduces} time")
