"""Fixtures for every end-to-end test."""

import os
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pytest

from cluster import Cluster
from puppet import Puppet
from rig import Rig

SEED = os.environ.get("MINIMR_SEED", "1")


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """With MINIMR_ONE_CASE, a test that has several cases runs only one, which the seed picks."""
    if "MINIMR_ONE_CASE" not in os.environ:
        return
    cases = defaultdict(list)
    for item in items:
        cases[item.nodeid.partition("[")[0]].append(item)
    items[:] = [random.Random(f"{SEED} {test}").choice(each) for test, each in cases.items()]


@pytest.fixture(autouse=True)
def home(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> Path:
    """Keeps each test away from the user's own key, state and cluster."""
    folder = tmp_path_factory.mktemp("home")
    for variable, name in [
        ("XDG_CONFIG_HOME", "config"),
        ("XDG_STATE_HOME", "state"),
        ("XDG_CACHE_HOME", "cache"),
        ("TMPDIR", "tmp"),
    ]:
        (folder / name).mkdir()
        monkeypatch.setenv(variable, str(folder / name))
    monkeypatch.delenv("MR_MASTER", raising=False)
    monkeypatch.delenv("MR_KEY_FILE", raising=False)
    return folder


@pytest.fixture(autouse=True)
def named_reports(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> None:
    """A sanitizer's report is read after the run, so its file is named for the test.

    tests/run ends log_path with /report'.
    """
    for variable in {"ASAN_OPTIONS", "UBSAN_OPTIONS"} & os.environ.keys():
        options = os.environ[variable].replace("/report'", f"/{request.function.__name__}'")
        monkeypatch.setenv(variable, options)


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> random.Random:
    """Seeded by MINIMR_SEED and the test's name."""
    print(f"MINIMR_SEED={SEED}")
    return random.Random(f"{SEED} {request.node.name}")


@pytest.fixture
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    """A master with no workers yet. The daemons' logs are shown if the test fails."""
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        started.start_master()
        yield started


@pytest.fixture
def puppet(cluster: Cluster, tmp_path_factory: pytest.TempPathFactory) -> Puppet:
    return Puppet(cluster, tmp_path_factory.mktemp("puppet"))


@pytest.fixture
def rig(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Rig]:
    """A cluster for tests of faults, with no daemon started yet."""
    with Rig(tmp_path_factory.mktemp("rig")) as made:
        yield made
