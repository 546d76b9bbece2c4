"""A cluster that runs while a contest does."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from measure import Failure


@contextmanager
def daemon(program: Path, *options: str) -> Iterator["subprocess.Popen[bytes]"]:
    words = [str(program), "--listen", "127.0.0.1:0", *options]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def running_cluster(
    build: Path, count: int, options: Sequence[str]
) -> Iterator[tuple[list[str], list[int]]]:
    """Yields the options that reach it, and its workers' process ids. `options` are theirs."""
    with tempfile.TemporaryDirectory(prefix="minimr-bench-") as folder, ExitStack() as stack:
        key, state = ["--key-file", f"{folder}/key"], ["--state-dir", f"{folder}/state"]
        master = stack.enter_context(daemon(build / "mr-master", *key, *state, "--http", "off"))
        assert master.stdout
        reach, workers = [*key, "--master", master.stdout.readline().decode().strip()], []
        for name in (f"w{number}" for number in range(count)):
            own = ["--name", name, "--work-dir", f"{folder}/{name}", *options]
            workers.append(stack.enter_context(daemon(build / "mr-worker", *reach, *own)))
        listing = [str(build / "mrctl"), "workers", "--json", *reach]
        while len(json.loads(subprocess.check_output(listing))) < count:
            if any(worker.poll() is not None for worker in workers):
                raise Failure(f"a worker does not start with {' '.join(options)}")
            time.sleep(0.02)
        yield reach, [worker.pid for worker in workers]
