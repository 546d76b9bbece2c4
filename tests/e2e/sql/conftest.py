import pytest

from queries import STAFF, Database


@pytest.fixture(scope="session")
def staff(tmp_path_factory):
    return Database(tmp_path_factory.mktemp("staff"), STAFF)
