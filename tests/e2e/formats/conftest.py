from collections.abc import Callable, Mapping
from pathlib import Path

import pytest

from product import Result, mrctl, write_files


@pytest.fixture
def ask(tmp_path: Path) -> Callable[..., Result]:
    """Writes some files into the test's folder, and runs a query there."""

    def run(query: str, files: Mapping[str, str | bytes] | None = None, *options: object) -> Result:
        write_files(tmp_path, files or {})
        return mrctl("sql", query, *options, cwd=tmp_path)

    return run
