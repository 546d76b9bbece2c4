"""Every test here has a server, and no way to reach any other.

The server is the stand-in if the test asks for `store`, and otherwise SeaweedFS.
"""

import os
import uuid
from collections.abc import Iterator

import pytest

from s3_gateway import Gateway
from s3_server import KEY_ID, REGION, SECRET, Folder, Server
from s3_stand_in import Store


def forget_the_users_settings(patch: pytest.MonkeyPatch) -> None:
    for name in list(os.environ):
        is_setting = name.startswith(("MINIMR_S3_ADDRESSING", "RCLONE_", "WEED_"))
        if is_setting or name.lower().endswith("_proxy"):
            patch.delenv(name)


def point_at(url: str, patch: pytest.MonkeyPatch) -> None:
    patch.setenv("AWS_ENDPOINT_URL", url)
    patch.setenv("AWS_ACCESS_KEY_ID", KEY_ID)
    patch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    patch.setenv("AWS_REGION", REGION)


@pytest.fixture(scope="session", autouse=True)
def _no_settings() -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        forget_the_users_settings(patch)
        yield


@pytest.fixture(autouse=True)
def _endpoint(request: pytest.FixtureRequest) -> None:
    request.getfixturevalue("store" if "store" in request.fixturenames else "gateway")


@pytest.fixture
def store(monkeypatch: pytest.MonkeyPatch) -> Iterator[Store]:
    with Store() as started:
        point_at(started.url, monkeypatch)
        yield started


@pytest.fixture(scope="session")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    started = Server(tmp_path_factory.mktemp("seaweedfs"))
    try:
        started.start()
        yield started
    finally:
        started.close()


@pytest.fixture
def gateway(server: Server, monkeypatch: pytest.MonkeyPatch) -> Iterator[Gateway]:
    with Gateway(server.address) as started:
        point_at(started.url, monkeypatch)
        yield started
        started.shutdown()


@pytest.fixture
def s3(server: Server) -> Folder:
    return Folder(server, uuid.uuid4().hex)
