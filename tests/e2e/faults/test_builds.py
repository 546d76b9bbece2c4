"""All of a job's tasks run on one build of the worker."""

import shutil

import pytest

from cluster import TEST_PROGRAMS
from product import mrctl
from puppet import Puppet


@pytest.fixture
def mixed(rig, tmp_path):
    """The worker `old`, and a function that starts one of another build."""
    rig.start_master()
    rig.start_worker("old")
    build = bytes.fromhex(rig.worker("old")["build"])
    program = tmp_path / "mr-worker"
    program.write_bytes((TEST_PROGRAMS / "mr-worker").read_bytes().replace(build, build[::-1]))
    shutil.copymode(TEST_PROGRAMS / "mr-worker", program)

    def start_new(name):
        options = ["--listen", "127.0.0.1:0", "--slots", 1, "--work-dir", rig.folder / name]
        rig.workers[name] = rig.spawn(program, "--name", name, *options)
        rig.await_worker(name)

    return start_new


def test_a_job_keeps_to_its_build_and_starts_again_when_that_has_gone(rig, mixed, tmp_path):
    puppet = Puppet(rig, tmp_path)
    puppet.script("map", "c", "hold")
    job = puppet.submit("abcd")
    puppet.await_visits("map", 3)
    mixed("new")
    old, new = rig.worker("old"), rig.worker("new")
    assert old["build"] != new["build"] and "puppet" in new["jobs"]
    assert new["version"] == mrctl("--version").output().split()[1].decode()
    row = rig.mrctl("workers").output().decode().splitlines()[2].split()
    assert row[-3:] == [new["version"], new["build"][:12], ",".join(new["jobs"])]

    rig.mrctl("submit", "wordcount", "-i", tmp_path / "in").output()  # only `new` is free for it
    assert {event.worker for event in job.events("map", "started")} == {"old"}

    rig.workers["old"].kill()
    status = job.finish()
    puppet.assert_counted_once("abcd")
    assert status["counters"]["LETTERS"] == 4
    assert old["build"][:12] in status["notes"][0]
    assert all(puppet.visits("map", word)[-1][1] == rig.workers["new"].pid for word in "abcd")
    rig.await_swept(puppet.output)
