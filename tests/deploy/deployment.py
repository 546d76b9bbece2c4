"""Fixtures that install and package minimr once a run. tests/run loads them as a pytest plugin."""

import os
import secrets
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pytest

from product import ROOT, Result, run

BASE_IMAGE = "minimr-test-base:12"  # made by prepare-images
RUN_NAME = f"minimr-test-{secrets.token_hex(4)}"  # starts the name of all that this run makes
BUILD_PATIENCE = 1800
# Two processes run these tests. They change images in turn, so the second builds from the cache.
IN_TURN = ["flock", __file__]
# The top 2 of each order in jobs/examples/orders.csv.
SAMPLE_RESULT = """\
order001,u001,小米6,1999.9,3999.8
order001,u001,经典红双喜,200.0,800.0
order002,u002,小米手环,199.0,597.0
order002,u002,肥皂,10.0,400.0
order003,u001,小米6,1999.9,3999.8
order003,u001,经典红双喜,200.0,800.0
"""
PARQUET_QUERY = "SELECT shop, count(*), sum(price) FROM '{}' GROUP BY shop ORDER BY shop"


def call(*words: object, env: Mapping[str, str] | None = None, timeout: float = 300) -> str:
    """What a command that must succeed prints."""
    done = run(Path(str(words[0])), *words[1:], env=env, timeout=timeout)
    assert done.returncode == 0, f"{words}: {done.stdout[-4000:]!r} {done.stderr}"
    return done.stdout.decode()


def docker(*words: object) -> str:
    return call("docker", *words).strip()


def inside(container: str, *words: object, user: str = "") -> Result:
    return run(Path("docker"), "exec", f"--user={user}", container, *words)


def write_inside(container: str, path: str, content: bytes, user: str = "") -> None:
    command = ["docker", "exec", "-i", f"--user={user}", container, "sh", "-c", 'cat >"$0"', path]
    subprocess.run(command, input=content, check=True, timeout=120)


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Keeps the tests away from the user's own key, state, cluster and Compose settings."""
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "TMPDIR"):
            patch.setenv(variable, str(tmp_path_factory.mktemp("home")))
        for variable in list(os.environ):
            if variable.startswith(("MR_", "COMPOSE_")) or variable in ("MINIMR_DATA", "DESTDIR"):
                patch.delenv(variable)
        yield


@pytest.fixture(scope="session")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """An install of the last commit, with a job from another folder. Its sources are gone."""
    sources, installed = tmp_path_factory.mktemp("sources"), tmp_path_factory.mktemp("prefix")
    clone, build = sources / "clone", sources / "clone" / "build"
    job = shutil.copy(Path(__file__).with_name("line_lengths.c"), sources)
    call("git", "clone", "--quiet", ROOT.as_uri(), clone)
    # The default options are those of build/, so ccache has its objects.
    call("meson", "setup", build, clone, f"--prefix={installed}", f"-Dextra_jobs={job}")
    call("meson", "install", "-C", build, timeout=BUILD_PATIENCE)
    shutil.rmtree(sources)
    return installed


@contextmanager
def built_stage(target: str) -> Iterator[str]:
    """An image of a stage of the Dockerfile. While it is there, later builds share its layers."""
    image = f"{RUN_NAME}-{target}"
    options = ["--force-rm", f"--build-arg=BASE_IMAGE={BASE_IMAGE}", f"--target={target}"]
    source = ["-f", ROOT / "deploy/Dockerfile", ROOT]
    call(*IN_TURN, "docker", "build", *options, "-t", image, *source, timeout=BUILD_PATIENCE)
    try:
        yield image
    finally:
        call(*IN_TURN, "docker", "image", "rm", image)


@pytest.fixture(scope="session")
def package(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    path = tmp_path_factory.mktemp("package") / "minimr.deb"
    call(*IN_TURN, ROOT / "tests/deploy/prepare-images", timeout=BUILD_PATIENCE)
    with built_stage("build") as image:
        read = ["run", "--rm", image, "sh", "-c", "cat build-deb/minimr_*.deb"]
        path.write_bytes(run(Path("docker"), *read).output())
        yield path


@pytest.fixture(scope="session")
def host_image(package: Path) -> Iterator[str]:
    """A bare Debian after `apt install` of the package, which must bring all that it needs."""
    with built_stage("installed") as image:
        yield image


@pytest.fixture(scope="session")
def cluster_image(host_image: str) -> Iterator[str]:
    """Without it in the cache, Compose would build the same layers for each service at once."""
    with built_stage("cluster") as image:
        yield image


@pytest.fixture(scope="session")
def parquet(tmp_path_factory: pytest.TempPathFactory) -> tuple[Path, str]:
    """A folder that DuckDB wrote, with a file in each codec, and its answer to PARQUET_QUERY."""
    folder = tmp_path_factory.mktemp("parquet")
    for number, codec in enumerate(["snappy", "zstd", "gzip", "brotli", "lz4"], 1):
        rows = f"""SELECT 'shop' || i % 7 AS shop, (i * {number} / 4)::DECIMAL(9, 2) AS price
            FROM range(1000) AS numbers(i)"""
        duckdb.sql(f"COPY ({rows}) TO '{folder}/{codec}.parquet' (COMPRESSION {codec})")
    answer = duckdb.sql(PARQUET_QUERY.format(folder / "*.parquet")).fetchall()
    lines = (f"{shop}\t{count}\t{total.normalize():f}\n" for shop, count, total in answer)
    return folder, "".join(lines)
