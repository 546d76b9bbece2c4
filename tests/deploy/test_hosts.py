"""The .deb on three bare Debian hosts that share no disk, set up as docs/deploy.md says."""

import json
import random
import re
from contextlib import ExitStack

import pytest

from cluster import wait_for
from core.oracle import order_topn, random_orders, wordcount
from deployment import RUN_NAME, docker, inside, write_inside

pytestmark = pytest.mark.xdist_group("package")

HOSTS = {name: f"{RUN_NAME}-{name}" for name in ("alpha", "beta", "gamma")}
ORDERS = "/usr/share/minimr/examples/orders.csv"


def shell(host, script):
    return inside(HOSTS[host], "sh", "-ec", script).output()


def mrctl(*arguments):
    """On the last host, as a user who has a copy of the key."""
    return inside(HOSTS["gamma"], "env", "MR_MASTER=alpha:7460", "mrctl", *arguments)


def start_unit(host, name):
    """A container has no systemd, so this runs the unit's command as the unit's user."""
    unit = shell(host, f"cat /usr/lib/systemd/system/{name}.service").decode()
    keys = dict(re.findall(r"^(\w+)=(.*)", unit, re.MULTILINE))
    command = f"exec {keys['ExecStart']} >/tmp/{name}.log 2>&1"
    docker("exec", "--detach", "--user", keys["User"], HOSTS[host], "sh", "-c", command)


def workers_up():
    answer = mrctl("workers", "--json")
    workers = json.loads(answer.stdout) if answer.returncode == 0 else []
    return [worker for worker in workers if worker["state"] == "up"]


@pytest.fixture(scope="module")
def hosts(host_image):
    with ExitStack() as cleanup:
        network = docker("network", "create", "--internal", f"{RUN_NAME}-hosts")
        cleanup.callback(docker, "network", "rm", network)
        for host, container in HOSTS.items():
            place = ["--network", network, "--network-alias", host, "--hostname", host]
            docker("create", "--init", "--name", container, *place, host_image, "sleep", "infinity")
            cleanup.callback(docker, "rm", "--force", container)
            docker("start", container)
            cleanup.callback(
                lambda host=host: print(shell(host, "cat /tmp/*.log || true").decode())
            )
        start_unit("alpha", "mr-master")
        key = wait_for(lambda: shell("alpha", "cat /var/lib/minimr/key || true"), "the key")
        for host, container in HOSTS.items():
            write_inside(container, "/key", key)
            shell(host, "install -o minimr -g minimr -m 600 key /var/lib/minimr/key")
            shell(host, "sed -i 's/^master:.*/master: alpha:7460/' /etc/minimr/worker.yaml")
            start_unit(host, "mr-worker")
        shell("gamma", "install -D -m 600 key ~/.config/minimr/key")
        wait_for(lambda: len(workers_up()) == 3, "three workers")
        yield


def test_three_hosts_reach_each_other(hosts):
    workers = workers_up()
    assert sorted(worker["name"] for worker in workers) == [f"{host}:7462" for host in HOSTS]
    assert len({worker["address"] for worker in workers}) == 3
    assert not any(worker.get("problem") for worker in workers)


def test_a_file_of_one_host_is_uploaded_and_the_output_comes_back(hosts):
    orders = random_orders(random.Random(1), 20_000)
    write_inside(HOSTS["gamma"], "/root/orders.csv", orders)
    paths = ["-i", "/root/orders.csv", "-o", "/root/top"]
    mrctl("submit", "order-topn", "--upload", *paths, "-r", 3, "--split-size", "16K").output()
    assert shell("gamma", "cat /root/top/part-*") == b"".join(order_topn(orders, 3, 3))


def test_each_host_reads_its_own_logs(hosts):
    logs = {host: f"{host} started\n{host} ended\n".encode() for host in HOSTS}
    for host, text in logs.items():
        write_inside(HOSTS[host], "/var/log/app.txt", text)
    names = ",".join(f"{host}:7462" for host in HOSTS)
    result = mrctl("submit", "wordcount", "-i", "local:///var/log/*.txt", "--hosts", names)
    assert [result.output()] == wordcount(b"".join(logs.values()), 1)


def test_an_output_disk_that_is_not_shared_names_itself(hosts):
    job = ["order-topn", "-i", ORDERS, "-o", "/var/tmp/top", "-r", 30]
    number = int(mrctl("submit", *job, "--detach").output())
    mrctl("wait", number)
    assert b"does not share that disk" in mrctl("logs", number).output()
