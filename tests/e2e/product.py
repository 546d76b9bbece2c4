"""The programs under test, and how to run them. MINIMR_BUILD names the build folder."""

import json
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MINIMR_BUILD", ROOT / "build")).resolve()
EXAMPLES = ROOT / "jobs" / "examples"
SANITIZED = os.environ.get("MINIMR_SANITIZED") == "1"


def hide_aws_credentials() -> None:
    """Nothing that a test starts may find the user's keys, or ask for this machine's role."""
    for variable in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[variable]
    os.environ.update(
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_EC2_METADATA_DISABLED="true",
    )


hide_aws_credentials()  # on import, so that it also holds for the harnesses outside pytest


@dataclass(frozen=True)
class Result:
    returncode: int
    stdout: bytes
    stderr: str

    def output(self) -> bytes:
        """What a run that must have succeeded printed."""
        assert self.returncode == 0, f"exit {self.returncode}: {self.stderr}"
        return self.stdout

    def assert_refused(self, status: int, *words: str) -> None:
        """It ended with `status`, printed no result, and used each of `words` in its message."""
        assert (self.returncode, self.stdout) == (status, b""), self
        for word in words:
            assert word in self.stderr, f"{word!r} is not in: {self.stderr}"


def run(
    program: Path,
    *arguments: object,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = 120,
) -> Result:
    """Runs a program to its end. stdout stays bytes; stderr becomes text."""
    done = subprocess.run(
        [program, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=timeout,
        check=False,
    )
    return Result(done.returncode, done.stdout, done.stderr.decode(errors="replace"))


def mrctl(
    *arguments: object,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = 120,
) -> Result:
    return run(BUILD / "mrctl", *arguments, cwd=cwd, env=env, timeout=timeout)


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def read_files(folder: Path) -> dict[str, bytes]:
    """Every file below `folder`, hidden ones too, by its relative path."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def read_parts(output: Path) -> list[bytes]:
    """The part files of a finished job, in order."""
    assert (output / "_SUCCESS").read_bytes() == b""
    return [path.read_bytes() for path in sorted(output.glob("part-*"))]


def read_manifest(output: Path) -> Any:
    return json.loads((output / "_JOB.json").read_bytes())
