"""What is left, and what is printed, when mrctl or its master ends in an unusual way."""

import os
import signal
from pathlib import Path

import pytest

from cluster import TEST_PROGRAMS, Cluster, wait_for
from product import BUILD, mrctl, read_parts, write_files
from tripwire import Tripwire


def test_a_client_never_prints_the_job_that_took_its_number(tmp_path):
    write_files(tmp_path, {"mine": "mine\n", "other": "other\n"})
    with Cluster(tmp_path) as cluster:
        options = ["--no-journal", "--listen", cluster.reserve_address()]
        cluster.start_master(*options)
        client = cluster.spawn_mrctl("submit", "sort", "-i", tmp_path / "mine")
        wait_for(lambda: "waiting for" in client.log(), "the job to be accepted")
        client.send(signal.SIGSTOP)
        cluster.master.kill()
        cluster.start_master(*options)
        cluster.start_worker("a")
        other = cluster.submit("sort", "-i", tmp_path / "other")
        client.send(signal.SIGCONT)
        done = client.wait()
        assert (done.returncode, done.stdout) == (1, b"")
        assert other.wait().output() == b"other\n"


@pytest.mark.parametrize("upload", [[], ["--upload"]])
def test_overwrite_spares_an_input_on_a_named_host(cluster, tmp_path, upload):
    cluster.start_worker("a")
    write_files(tmp_path, {"in": "a\n"})
    mrctl("run", "sort", "-i", "in", "-o", "out", cwd=tmp_path).output()
    where = ["-i", f"local://{tmp_path}/out", "--hosts", "a", *upload]
    done = cluster.mrctl("submit", "wordcount", *where, "-o", "out", "--overwrite", cwd=tmp_path)
    assert done.returncode == 2
    assert (tmp_path / "out" / "part-r-00000").read_text() == "a\n"


def test_run_has_no_named_hosts(tmp_path):
    done = mrctl("run", "wordcount", "-i", f"local://{tmp_path}", "--hosts", "a")
    assert done.returncode == 2
    assert "mrctl submit" in done.stderr


@pytest.mark.parametrize("output", ["s3:/shop/out", "S3://shop/out", "s3a://shop/out", "hdfs:/out"])
def test_a_mistyped_url_is_not_taken_for_a_folder(tmp_path, output):
    write_files(tmp_path, {"in": "a\n"})
    done = mrctl("run", "sort", "-i", "in", "-o", output, cwd=tmp_path)
    assert done.returncode == 2
    assert "there is no storage" in done.stderr and "warning" not in done.stderr
    assert os.listdir(tmp_path) == ["in"]


def test_a_result_that_could_not_be_printed_is_kept(cluster, tmp_path):
    write_files(tmp_path, {"in": "b\na\n"})
    cluster.start_worker("a")
    submit = [BUILD / "mrctl", "submit", "sort", "-i", tmp_path / "in"]
    done = cluster.spawn(Path("/bin/sh"), "-c", '"$@" >/dev/full', "sh", *submit).wait()
    assert done.returncode == 1
    assert "`mrctl wait 1` fetches its result" in done.stderr
    assert cluster.mrctl("wait", 1).output() == b"a\nb\n"


def test_the_next_run_sweeps_what_a_killed_one_left(tmp_path):
    write_files(tmp_path, {"in": "a b\n" * 30_000})
    temporary = Path(os.environ["TMPDIR"])
    with Cluster(tmp_path) as cluster:
        many_tasks = ["-i", tmp_path / "in", "--split-size", 1, "-o", tmp_path / "out"]
        client = cluster.spawn(TEST_PROGRAMS / "mrctl", "run", "wordcount", *many_tasks)
        wait_for(lambda: list(tmp_path.glob(".minimr-*")), "the staging folder")
        client.kill()
    wait_for(lambda: not list(temporary.glob("*/minimr-worker-*")), "the worker to end")
    mrctl("run", "sort", "-i", tmp_path / "in").output()
    assert not list(tmp_path.glob(".minimr-*"))
    assert not list(temporary.iterdir())


def test_a_named_host_that_lacks_the_job_says_so(tmp_path):
    write_files(tmp_path, {"in": "a\n"})
    with Cluster(tmp_path) as cluster:
        cluster.start_master("--worker-timeout", "2s")
        cluster.spawn(BUILD / "mr-worker", "--name", "plain", "--listen", "127.0.0.1:0")
        cluster.await_worker("plain")
        where = ["-i", f"local://{tmp_path}/in", "--hosts", "plain"]
        done = cluster.mrctl("submit", "puppet", "-p", f"stage={tmp_path}", *where)
    assert done.returncode == 1
    assert "the host plain lacks the job puppet" in done.stderr


def test_wait_finishes_the_download_of_a_killed_client(cluster, tmp_path):
    write_files(tmp_path, {"home/in": "b\na\n"})
    home, tripwire = tmp_path / "home", Tripwire(tmp_path / "tripwire")
    cluster.start_worker("a")
    held = tripwire.hold("sync */part-r-*")
    words = ["submit", "sort", "--upload", "-i", home / "in", "-o", home / "out"]
    client = cluster.spawn(TEST_PROGRAMS / "mrctl", *words, env=tripwire.env)
    wait_for(held.sprung, "the download")
    client.kill()
    assert list(home.glob(".minimr-*"))
    mrctl("run", "sort", "-i", home / "in").output()
    assert os.listdir(home) == ["in"]
    assert cluster.mrctl("wait", 1).output() == b""
    assert read_parts(home / "out") == [b"a\nb\n"]
    assert sorted(os.listdir(home)) == ["in", "out"]


def test_wait_outlasts_a_master_that_is_not_up_yet(tmp_path):
    write_files(tmp_path, {"in": "b\na\n"})
    with Cluster(tmp_path) as cluster:
        address = ["--listen", cluster.reserve_address()]
        cluster.start_master(*address)
        job = cluster.submit("sort", "-i", tmp_path / "in")
        cluster.master.kill()
        client = cluster.spawn_mrctl("wait", job.id)
        wait_for(lambda: "trying again" in client.log(), "mrctl to miss the master")
        cluster.start_master(*address)
        cluster.start_worker("a")
        assert client.wait().output() == b"a\nb\n"
