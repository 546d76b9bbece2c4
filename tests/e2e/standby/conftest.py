from collections.abc import Iterator

import pytest

from pair import Pair
from postgres import Server, serving


@pytest.fixture(scope="session")
def postgres() -> Iterator[Server]:
    with serving() as server:
        yield server


@pytest.fixture
def pair(postgres: Server, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Pair]:
    """With an empty database, and no daemon started yet."""
    with Pair(tmp_path_factory.mktemp("pair"), postgres) as made:
        yield made
