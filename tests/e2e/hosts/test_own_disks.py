"""local:///, --upload and shuffle addresses: clusters whose hosts share no disk."""

import json
import os
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from cluster import TEST_PROGRAMS, Cluster, wait_for
from product import EXAMPLES, write_files
from three_formats import expected_rows, query_of_all, sales_files


def start_with_own_disk(cluster, name, own, seen_as):
    """The worker alone sees the folder `own`, at the path `seen_as`."""
    seen_as.mkdir(exist_ok=True)
    own.mkdir(exist_ok=True)
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    if subprocess.run(["unshare", "--mount", *as_root, "true"], check=False).returncode != 0:
        pytest.skip("this machine allows no mount namespaces")
    cluster.workers[name] = cluster.spawn(
        Path(shutil.which("unshare")),
        *["--mount", *as_root, "sh", "-c", 'mount --bind "$1" "$2" && shift 2 && exec "$@"', "sh"],
        *[own, seen_as, TEST_PROGRAMS / "mr-worker", "--name", name, "--slots", 1],
        *["--listen", "127.0.0.1:0", "--work-dir", cluster.folder / name],
    )
    cluster.await_worker(name)


def counted(words):
    return "".join(f"{word}\t{count}\n" for word, count in sorted(Counter(words).items())).encode()


@pytest.fixture
def logs(cluster, tmp_path, rng):
    """Three workers, each with other lines in the same folder. Gives each one's lines."""
    lines = {name: [f"{name}{rng.randrange(300)}" for _ in range(2000)] for name in "abc"}
    for name, own in lines.items():
        halves = {"1.log": own[:1000], "2 [二].log": own[1000:], "other.txt": ["no"]}
        write_files(tmp_path / name, {file: "\n".join(rows) for file, rows in halves.items()})
        start_with_own_disk(cluster, name, tmp_path / name, tmp_path / "logs")
    return lines


def test_each_named_host_reads_its_own_disk(cluster, logs, tmp_path):
    where = ["-i", f"local://{tmp_path}/logs/*.log", "--hosts", "a,c", "--split-size", "1K"]
    job = cluster.submit("wordcount", *where)
    assert job.wait().output() == counted(logs["a"] + logs["c"])
    assert {event.worker for event in job.events("map", "started")} == {"a", "c"}


def test_a_total_order_is_sampled_from_all_hosts(cluster, logs, tmp_path):
    where = ["-i", f"local://{tmp_path}/logs/*.log", "--hosts", "a,b,c"]
    cluster.submit("sort", *where, "-r", 3, "-o", tmp_path / "out").finish()
    parts = [path.read_text().split() for path in sorted((tmp_path / "out").glob("part-*"))]
    assert [line for part in parts for line in part] == sorted(logs["a"] + logs["b"] + logs["c"])
    assert all(parts)


def test_a_query_reads_each_format_from_the_hosts_own_disks(cluster, tmp_path):
    for name in "ab":
        write_files(tmp_path / name, sales_files())
        start_with_own_disk(cluster, name, tmp_path / name, tmp_path / "data")
    query = query_of_all(f"local://{tmp_path}/data")
    done = cluster.mrctl("sql", query, "--hosts", "a,b", "--split-size", "16K")
    assert done.output() == expected_rows(copies=2)


def test_a_query_uploads_each_format_to_a_worker_that_cannot_see_it(cluster, tmp_path):
    write_files(tmp_path / "data", sales_files())
    start_with_own_disk(cluster, "a", tmp_path / "empty", tmp_path / "data")
    query = query_of_all(f"{tmp_path}/data")
    assert cluster.mrctl("sql", query).returncode != 0
    done = cluster.mrctl("sql", query, "--upload", "--split-size", "16K")
    assert done.output() == expected_rows()


def test_a_bad_record_names_its_host(cluster, tmp_path):
    for name, rows in {"a": "k,v\nx,1\n", "b": "v;k\n2;x\n3;x\noops;x\n"}.items():
        write_files(tmp_path / name, {"t.csv": rows})
        start_with_own_disk(cluster, name, tmp_path / name, tmp_path / "logs")
    where = ["-i", f"local://{tmp_path}/logs", "--hosts", "a,b"]
    done = cluster.mrctl("submit", "aggregate", *where, "-p", "compute=sum(v)")
    assert done.returncode == 1
    assert f"local://b{tmp_path}/logs/t.csv:4" in done.stderr


def test_a_host_that_is_down_is_awaited_and_then_named(tmp_path):
    write_files(tmp_path, {"in": "x\n"})
    with Cluster(tmp_path) as cluster:
        cluster.start_master("--worker-timeout", "2s")
        cluster.start_worker("a")
        where = ["-i", f"local://{tmp_path}/in", "--hosts", "a,gone"]
        done = cluster.mrctl("submit", "wordcount", *where, "-o", tmp_path / "out")
    assert done.returncode == 1
    assert "waiting for the host gone" in done.stderr
    assert "the host gone is down" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-i", "local:///x"], "needs --hosts"),
        (["-i", "x", "--hosts", "a"], "--hosts goes with"),
        (["-i", "local:///x", "--hosts", "a,a"], "each once"),
        (["-i", "local:///x", "--hosts", "a,a:7462"], "each once"),
        (["-i", EXAMPLES, "--upload", "--detach", "-o", "out"], "drop --detach"),
    ],
)
def test_options_that_do_not_go_together_are_refused(cluster, tmp_path, options, cause):
    done = cluster.mrctl("submit", "wordcount", *options, cwd=tmp_path)
    assert done.returncode == 2
    assert cause in done.stderr


@pytest.fixture
def client_disk(cluster, tmp_path):
    """A folder that no worker sees."""
    for name in "ab":
        start_with_own_disk(cluster, name, tmp_path / name, tmp_path / "client")
    return tmp_path / "client"


def spooled(cluster):
    return list((cluster.folder / "state" / "spool").iterdir())


def test_upload_sends_the_input_and_brings_the_output_back(cluster, client_disk, rng):
    words = [f"词{rng.randrange(200_000)}" for _ in range(300_000)]
    files = {"d/big": "\n".join(words), "d/sub/a..b": "x", "d/_hidden": "no", "g [1]/1.txt": "y"}
    write_files(client_disk, {**files, "g [1]/2.csv": "no", "d/empty": ""})
    inputs = ["-i", "d", "-i", "d/../g [1]/*.txt"]
    options = ["--upload", "-o", "new/out", "-r", 3, "--compress", "zst"]
    cluster.mrctl("submit", "wordcount", *inputs, *options, cwd=client_disk).output()
    out = client_disk / "new" / "out"
    rows = cluster.mrctl("cat", out).output().splitlines(keepends=True)
    assert b"".join(sorted(rows)) == counted([*words, "x", "y"])
    assert len(json.loads((out / "_JOB.json").read_text())["parts"]) == 3
    assert (out / "_SUCCESS").exists()
    assert sorted(path.name for path in client_disk.iterdir()) == ["d", "g [1]", "new"]
    wait_for(lambda: not spooled(cluster), "the spool to be empty")

    top = ["-p", "by=count", "-p", "n=1", "-p", "select=count"]
    again = cluster.mrctl("submit", "topn", "-i", out, "--upload", *top)
    assert int(again.output()) == max(Counter(words).values())


def test_upload_sends_both_sides_of_a_join(cluster, client_disk):
    write_files(client_disk, {"l.csv": "id,a\n1,x\n", "r.csv": "id,b\n1,y\n"})
    sides = ["-p", "left=l.csv", "-p", "right=r.csv", "-p", "on=id"]
    done = cluster.mrctl("submit", "join", *sides, "--upload", cwd=client_disk)
    assert done.output() == b"1\tx\ty\n"


def test_an_uploaded_job_that_fails_names_the_local_file_and_keeps_the_old_output(
    cluster, client_disk
):
    def submit(rows):
        write_files(client_disk, {"in.csv": rows})
        options = ["-i", "in.csv", "-o", "out", "--upload", "--overwrite"]
        return cluster.mrctl("submit", "order-topn", *options, cwd=client_disk)

    submit("o,u,a,1,1\n").output()
    done = submit("o,u,a,1,1\no,u,b,oops,1\n")
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("in.csv:2:")
    assert (client_disk / "out" / "part-r-00000").read_text() == "o,u,a,1.0,1.0\n"
    wait_for(lambda: not spooled(cluster), "the spool to be empty")


def test_an_output_that_exists_is_refused_before_the_upload(cluster, client_disk):
    write_files(client_disk, {"in": "a\n", "out/mine": "x"})
    done = cluster.mrctl("submit", "sort", "-i", "in", "-o", "out", "--upload", cwd=client_disk)
    assert done.returncode == 2
    assert cluster.query("list") == []


def test_without_upload_the_message_suggests_it(cluster, client_disk):
    write_files(client_disk, {"in": "a\n"})
    done = cluster.mrctl("submit", "sort", "-i", client_disk / "in")
    assert done.returncode == 1
    assert "--upload" in done.stderr


def test_a_restarted_master_keeps_the_upload_of_a_waiting_job(cluster, tmp_path):
    write_files(tmp_path, {"in": "b a b\n"})
    job = cluster.submit("wordcount", "-i", tmp_path / "in", "--upload")
    (tmp_path / "in").unlink()
    orphan = cluster.folder / "state" / "spool" / f"{'0' * 32}.input"
    orphan.mkdir()
    cluster.master.send(signal.SIGKILL)
    cluster.master.wait()
    cluster.start_master()
    cluster.start_worker("a")
    assert job.wait().output() == b"a\t1\nb\t2\n"
    assert not orphan.exists()


def test_a_worker_that_cannot_be_reached_is_told_so(cluster):
    cluster.start_worker("good")
    closed = cluster.start_worker("closed", "--advertise", cluster.reserve_address())
    cluster.start_worker("mistaken", "--advertise", cluster.worker("good")["address"])
    wait_for(lambda: "cannot reach this worker's runs" in closed.log(), "the warning")
    assert "refused" in cluster.worker("closed")["problem"]
    assert "another worker" in wait_for(lambda: cluster.worker("mistaken")["problem"], "a problem")
    assert cluster.worker("good")["problem"] is None
    assert b"warning: closed: " in cluster.mrctl("workers").output()


def test_a_cluster_runs_over_ipv6(tmp_path):
    if "00000000000000000000000000000001" not in Path("/proc/net/if_inet6").read_text():
        pytest.skip("this machine has no IPv6 loopback")
    write_files(tmp_path, {"in": "a\nb\n" * 50})
    with Cluster(tmp_path) as cluster:
        cluster.start_master("--listen", "[::1]:0")
        cluster.start_workers(2, "--listen", "[::1]:0")
        job = cluster.submit("wordcount", "-i", tmp_path / "in", "--split-size", 16)
        assert job.wait().output() == b"a\t50\nb\t50\n"
        assert job.status()["counters"]["REMOTE_SHUFFLE_BYTES"] > 0
