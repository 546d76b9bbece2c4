"""deploy/docker-compose.yml on the real engine, driven by an mrctl on the host."""

import json
import os
import random
import re
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from cluster import wait_for
from core.oracle import order_topn, random_orders
from deployment import (
    BASE_IMAGE,
    BUILD_PATIENCE,
    IN_TURN,
    RUN_NAME,
    SAMPLE_RESULT,
    call,
    docker,
    inside,
    write_inside,
)
from page_client import Page
from product import ROOT, read_parts, run

pytestmark = pytest.mark.xdist_group("prefix")

SEED = os.environ.get("MINIMR_SEED", "1")
NETWORK = f"{RUN_NAME}_default"
CONDA_COMPOSE = ROOT / ".cache/compose/bin/docker-compose"  # from tests/run
DRAIN_TIMEOUT = 4 * 60  # mr-worker's default
REDUCERS = 4
JOB = ["order-topn", "-p", "n=2", "-r", REDUCERS, "--split-size", "4K"]


def free_port():
    """The engine would pick another for port 0 each time that the master starts."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]


def inspect(container):
    return json.loads(docker("inspect", container))[0]


def await_exit(container):
    """Its status. Between the engine's tries, a container is `restarting` and not `exited`."""
    wait_for(lambda: inspect(container)["State"]["Status"] == "exited", f"{container} to exit")
    return inspect(container)["State"]["ExitCode"]


def find_compose(*programs, is_v1):
    for program in programs:
        if shutil.which(program[0]):
            version = run(*program, "version", "--short")
            if version.returncode == 0 and version.stdout.startswith(b"1.") == is_v1:
                return program
    return None


class Compose:
    def __init__(self, program, project, key_file, client=None):
        """Without a `client`, the master's container has the mrctl."""
        self.program, self.project = program, project
        self.client, self.key_file, self.port = client, key_file, free_port()
        self.http_port = free_port()
        self.masters, self.options, self.env = f"127.0.0.1:{self.port}", [], {}

    def __call__(self, *words):
        project = ["-f", ROOT / "deploy/docker-compose.yml", "-p", self.project, *self.options]
        env = {"MINIMR_BASE_IMAGE": BASE_IMAGE, "MINIMR_PORT": str(self.port)}
        env.update(self.env, MINIMR_HTTP_PORT=str(self.http_port))
        # With the builder that `docker build` used, whose cache has the package.
        if run(Path("docker"), "buildx", "version").returncode != 0:
            env["DOCKER_BUILDKIT"] = "0"
        return call(*self.program, *project, *words, env=env, timeout=BUILD_PATIENCE)

    def add_standby(self):
        """For good, so that the last `down` removes its containers too."""
        port = free_port()
        self.masters += f",127.0.0.1:{port}"
        self.options = ["--env-file", ROOT / "deploy/standby.env"]
        self.env = {"MINIMR_STANDBY_PORT": str(port), "MINIMR_STANDBY_HTTP_PORT": str(free_port())}
        self("up", "-d")

    def remove_images(self):
        """In turn. `down --rmi` removes them side by side, at which the engine sometimes fails."""
        services = ("master", "standby", "postgres", "worker")
        names = {self.project + mark + service for service in services for mark in "-_"}
        for name in names & set(docker("image", "ls", "--format={{.Repository}}").split()):
            call(*IN_TURN, "docker", "image", "rm", name)

    def containers(self, service):
        """By their short ids, which are also the workers' names."""
        labels = [f"project={self.project}", f"service={service}"]
        filters = [f"--filter=label=com.docker.compose.{label}" for label in labels]
        return docker("ps", "--all", "--quiet", *filters).split()

    @property
    def master(self):
        return self.containers("master")[0]

    def mrctl(self, *arguments):
        if self.client is None:
            return inside(self.master, "mrctl", *arguments)
        env = {"MR_MASTER": self.masters, "MR_KEY_FILE": str(self.key_file)}
        return run(self.client, *arguments, env=env)

    def query(self, *arguments):
        return json.loads(self.mrctl(*arguments, "--json").output())

    def workers_up(self):
        answer = self.mrctl("workers", "--json")
        workers = json.loads(answer.stdout) if answer.returncode == 0 else []
        return {worker["name"] for worker in workers if worker["state"] == "up"}

    def await_workers(self, count=3):
        names = set(self.containers("worker"))
        assert len(names) == count
        wait_for(lambda: self.workers_up() == names, f"{count} workers")

    def shared_parts(self, output):
        script = f"test -e {output}/_SUCCESS && cat {output}/part-*"
        return inside(self.master, "sh", "-c", script).output()


@pytest.fixture(scope="module")
def orders():
    print(f"MINIMR_SEED={SEED}")
    return random_orders(random.Random(SEED), 60_000)


@pytest.fixture(scope="module")
def expected(orders):
    return order_topn(orders, 2, REDUCERS)


@contextmanager
def cluster_of(compose):
    """The workers start first, when there is neither a master nor a key."""
    try:
        compose("up", "-d", "worker")
        compose("up", "-d")
        master = compose.master
        wait_for(lambda: inside(master, "test", "-e", "/secret/key").returncode == 0, "the key")
        compose.key_file.write_text(compose("exec", "-T", "master", "cat", "/secret/key"))
        yield compose
    finally:
        print(compose("logs", "--no-color", "--tail=40"))
        compose("down", "--volumes", "--timeout=1")
        compose.remove_images()


@pytest.fixture(scope="module")
def started(prefix, cluster_image, orders, tmp_path_factory):
    program = find_compose([CONDA_COMPOSE], ["docker", "compose"], is_v1=False)
    key_file = tmp_path_factory.mktemp("client") / "key"
    compose = Compose(program or ["docker-compose"], RUN_NAME, key_file, prefix / "bin/mrctl")
    with cluster_of(compose):
        write_inside(compose.master, "/data/orders.csv", orders)
        yield compose


@pytest.fixture
def compose(started):
    started.await_workers()
    return started


def run_the_first_job(compose):
    job = ["order-topn", "-i", "/usr/share/minimr/examples/orders.csv", "-p", "n=2"]
    printed = compose("exec", "-T", "master", "mrctl", "submit", *job)
    assert printed == SAMPLE_RESULT


def drain_and_bring_back(compose):
    worker = compose.containers("worker")[0]
    compose.mrctl("drain", worker).output()
    assert await_exit(worker) == 0
    compose("up", "-d")
    compose.await_workers()


def test_the_first_job_of_the_manual(compose):
    run_the_first_job(compose)


@pytest.mark.xdist_group("package")
def test_compose_v1_runs_the_first_job_and_drains_a_worker(cluster_image, tmp_path):
    program = find_compose(["docker-compose"], is_v1=True)
    if program is None:
        pytest.skip("there is no Compose v1 here")
    with cluster_of(Compose(program, f"{RUN_NAME}-v1", tmp_path / "key")) as old:
        old.await_workers()
        run_the_first_job(old)
        drain_and_bring_back(old)


def test_the_page_is_on_the_loopback_of_the_host(compose):
    page = Page(compose("exec", "-T", "master", "mrctl", "web").encode())
    assert page.address == f"127.0.0.1:{compose.http_port}"
    assert Page(compose.mrctl("web").output()).url == page.url
    published = inspect(compose.master)["NetworkSettings"]["Ports"]["7461/tcp"]
    assert [port["HostIp"] for port in published] == ["127.0.0.1"]
    assert page.request("/", headers={}).status == 401
    assert b"Chart.js" in page.request("/").body
    job = ["order-topn", "-i", "/usr/share/minimr/examples/orders.csv", "-p", "n=2", "--json"]
    status = json.loads(compose.mrctl("submit", *job).output())
    rows = page.get(f"jobs/{status['id']}/result")["rows"]
    assert [",".join(row) for row in rows] == SAMPLE_RESULT.splitlines()


def test_a_job_runs_across_containers_through_the_shared_volume(compose, expected):
    compose.mrctl("submit", *JOB, "-i", "/data/orders.csv", "-o", "/data/plain").output()
    assert compose.shared_parts("/data/plain") == b"".join(expected)
    latest = max(job["id"] for job in compose.query("list"))
    assert compose.query("status", latest)["counters"]["REMOTE_SHUFFLE_BYTES"] > 0


def test_a_job_is_uploaded_from_the_host(compose, orders, expected, tmp_path):
    (tmp_path / "orders.csv").write_bytes(orders)
    paths = ["-i", tmp_path / "orders.csv", "-o", tmp_path / "top"]
    compose.mrctl("submit", *JOB, "--upload", *paths).output()
    assert read_parts(tmp_path / "top") == expected


def test_the_image_has_other_encodings_and_a_utf8_locale(compose):
    write_inside(compose.master, "/data/gbk.txt", "茶 茶\n".encode("gbk"))
    result = compose.mrctl("submit", "wordcount", "-i", "/data/gbk.txt", "--encoding", "gbk")
    assert result.output().decode() == "茶\t2\n"
    assert inside(compose.master, "locale", "charmap").output() == b"UTF-8\n"


@pytest.mark.parametrize("python", ["python3", "python"])
def test_a_streaming_job_has_python_and_its_library(compose, python):
    write_inside(compose.master, "/data/quoted.csv", '茶,"a,b"\n'.encode())
    script = "import csv, json, sys; print(json.dumps(next(csv.reader(sys.stdin))))"
    job = ["stream", "-i", "/data/quoted.csv", "-p", f"mapper={python} -c '{script}'"]
    assert json.loads(compose.mrctl("submit", *job).output()) == ["茶", "a,b"]


def test_containers_are_healthy_unprivileged_and_apart(compose):
    master, workers = compose.master, compose.containers("worker")
    for name in [master, *workers]:
        wait_for(lambda name=name: inspect(name)["State"]["Health"]["Status"] == "healthy", name)
        assert inside(name, "id", "-u").output() == b"7460\n"
        assert "AWS_EC2_METADATA_DISABLED=true" in inspect(name)["Config"]["Env"]
    assert sorted(docker("port", master).splitlines()) == [
        f"7460/tcp -> 127.0.0.1:{compose.port}",
        f"7461/tcp -> 127.0.0.1:{compose.http_port}",
    ]
    assert [docker("port", name) for name in workers] == ["", "", ""]
    mounts = [mount for name in workers for mount in inspect(name)["Mounts"]]
    assert len({mount["Name"] for mount in mounts if mount["Destination"].endswith("worker")}) == 3
    assert not any(worker.get("problem") for worker in compose.query("workers"))


def test_the_image_holds_no_key_and_no_compiler(compose):
    script = "find /secret /var/lib/minimr -type f; command -v cc meson; echo end"
    assert docker("run", "--rm", inspect(compose.master)["Image"], "sh", "-c", script) == "end"


def test_a_job_that_the_workers_lack_says_so(compose):
    job = int(
        compose.mrctl("submit", "line-lengths", "-i", "/data/orders.csv", "--detach").output()
    )
    assert compose.query("status", job)["waiting"] == "a worker that has the job line-lengths"
    compose.mrctl("cancel", job).output()


def test_a_drained_worker_stays_away_until_the_next_up(compose):
    drain_and_bring_back(compose)


def test_a_worker_that_crashes_comes_back(compose):
    worker = compose.containers("worker")[0]
    before = inspect(worker)["RestartCount"]
    script = """for process in /proc/[0-9]*; do
        if grep -qsx mr-worker $process/comm; then kill -KILL ${process#/proc/}; fi; done"""
    inside(worker, "sh", "-c", script)  # which may end with the container
    wait_for(lambda: inspect(worker)["RestartCount"] == before + 1, "the restart")
    compose.await_workers()


def test_a_worker_gives_up_on_a_refused_key(compose):
    worker, key = compose.containers("worker")[0], compose.key_file.read_bytes()
    write_inside(compose.master, "/secret/key", b"minimr-key-v1 " + b"0" * 64 + b"\n")
    try:
        docker("restart", worker)
        await_exit(worker)
        assert run(Path("docker"), "logs", worker).stderr.count("key refused") == 1
    finally:
        write_inside(compose.master, "/secret/key", key)
        docker("start", worker)


def test_a_stop_lets_a_worker_finish_its_task(compose):
    write_inside(compose.master, "/data/line.txt", b"line\n")
    mapper = "mapper=hostname >/data/busy; until [ -e /data/go ]; do sleep 0.05; done; cat"
    job = int(
        compose.mrctl("submit", "stream", "-i", "/data/line.txt", "-p", mapper, "--detach").output()
    )
    worker = (
        wait_for(lambda: inside(compose.master, "cat", "/data/busy").stdout, "the map")
        .decode()
        .strip()
    )
    assert inspect(worker)["Config"]["StopTimeout"] > DRAIN_TIMEOUT
    with ThreadPoolExecutor() as pool:
        stop = pool.submit(docker, "stop", worker)
        try:
            wait_for(lambda: worker not in compose.workers_up(), "the drain to begin")
        finally:
            write_inside(compose.master, "/data/go", b"")
        stop.result()
    try:
        assert await_exit(worker) == 128 + signal.SIGTERM  # not 0, so a reboot brings it back
        assert compose.mrctl("wait", job).output().split() == [b"line"]
        assert f"map 0 succeeded on {worker}".encode() in compose.mrctl("logs", job).output()
    finally:
        docker("start", worker)


@contextmanager
def job_in_its_maps(compose, output):
    """Gives a job and a worker that holds runs of it. Meanwhile the workers get almost no CPU."""
    workers = compose.containers("worker")
    docker("update", "--cpu-period=100000", "--cpu-quota=1000", *workers)
    try:
        paths = ["-i", "/data/orders.csv", "-o", output]
        job = int(compose.mrctl("submit", *JOB, *paths, "--detach").output())

        def finished_map():
            return re.search(rb"map \d+ succeeded on (\w+)", compose.mrctl("logs", job).output())

        yield job, wait_for(finished_map, "a map to finish")[1].decode()
        assert compose.query("status", job)["reduces"]["done"] == 0, "the fault came too late"
    finally:
        docker("update", "--cpu-quota=-1", *workers)


@pytest.mark.parametrize(
    ("fault", "cure"),
    [
        (["kill"], ["start"]),
        (["pause"], ["unpause"]),
        (["network", "disconnect", NETWORK], ["network", "connect", NETWORK]),
    ],
    ids=["kill", "pause", "disconnect"],
)
def test_the_same_bytes_after_a_worker_is_lost(compose, expected, fault, cure):
    output = f"/data/{fault[0]}"
    with job_in_its_maps(compose, output) as (job, victim):
        # The engine cannot freeze a throttled container, so the master holds the job for a moment.
        master = compose.master
        docker("pause", master)
        try:
            docker("update", "--cpu-quota=-1", victim)
            docker(*fault, victim)
        finally:
            docker("unpause", master)
    try:
        compose.mrctl("wait", job).output()
        wait_for(lambda: victim not in compose.workers_up(), "the master to miss the worker")
    finally:
        docker(*cure, victim)
    maps = compose.query("status", job)["maps"]
    assert maps["attempts"] > maps["total"]
    assert compose.shared_parts(output) == b"".join(expected)
    compose.await_workers()


def test_the_same_bytes_after_the_master_is_killed_and_restarted(compose, expected):
    with job_in_its_maps(compose, "/data/restart") as (job, _):
        docker("kill", compose.master)
        docker("start", compose.master)
        wait_for(compose.workers_up, "the master to be back")
    compose.mrctl("wait", job).output()
    assert compose.shared_parts("/data/restart") == b"".join(expected)


def test_scaling_to_five_workers(compose, expected):
    compose("up", "-d", "--scale", "worker=5")
    try:
        compose.await_workers(5)
        compose.mrctl("submit", *JOB, "-i", "/data/orders.csv", "-o", "/data/five").output()
        assert compose.shared_parts("/data/five") == b"".join(expected)
    finally:
        compose("rm", "--stop", "--force", "-v", "worker")
        compose("up", "-d")


def test_down_and_up_keeps_the_key_and_the_history(compose):
    compose.mrctl("submit", "grep", "-i", "/data/orders.csv", "-p", "pattern=^order,").output()
    history = [(job["id"], job["state"]) for job in compose.query("list")]
    compose("rm", "--stop", "--force", "-v", "worker")  # `down` would leave their volumes behind
    compose("down")
    compose("up", "-d")
    compose.await_workers()
    assert history and [(job["id"], job["state"]) for job in compose.query("list")] == history


def test_with_the_standby_profile_a_job_outlasts_its_master(compose, expected):
    """This comes last, since it changes the cluster."""
    compose("rm", "--stop", "--force", "-v", "worker")  # else their volumes would be left behind
    compose.add_standby()
    compose.await_workers()
    masters = [compose.master, *compose.containers("standby")]

    def logs():
        return [run(Path("docker"), "logs", master).stderr for master in masters]

    wait_for(lambda: all("standing by" in log for log in logs()), "both masters")
    (leader,) = (master for master, log in zip(masters, logs(), strict=True) if "leading" in log)
    with job_in_its_maps(compose, "/data/standby") as (job, _):
        docker("stop", leader)
    compose.mrctl("wait", job).output()
    docker("start", leader)
    assert compose.shared_parts("/data/standby") == b"".join(expected)
    assert all("leading" in log for log in logs())
