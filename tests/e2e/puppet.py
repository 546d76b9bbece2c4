"""Works the strings of the job in tests/jobs/puppet.c, which says what the acts are."""

from pathlib import Path

from cluster import Cluster, Job, wait_for
from product import write_files


class Puppet:
    """One job. Each word of its input is a map of its own, and is counted by a reduce."""

    def __init__(self, cluster: Cluster, folder: Path) -> None:
        self.cluster = cluster
        self.folder = folder
        self.output = folder / "out"
        self.stage = folder / "stage"
        self.stage.mkdir(parents=True)

    def script(self, phase: str, words: str, *acts: str) -> None:
        """What attempts do at each of `words` in `phase`: one act each, then nothing special."""
        for word in words:
            for visit, act in enumerate(acts):
                (self.stage / f"{phase}.{word}.{visit}.act").write_text(act)

    def release(self, phase: str, words: str) -> None:
        for word in words:
            (self.stage / f"{phase}.{word}.released").touch()

    def arguments(self, words: str, *options: object) -> list[object]:
        """`words` are single letters."""
        write_files(self.folder / "in", {word: f"{word}\n" for word in words})
        where = ["-i", self.folder / "in", "-o", self.output, "-p", f"stage={self.stage}"]
        return ["puppet", *where, "--split-size", 2, "--no-speculation", *options]

    def submit(self, words: str, *options: object) -> Job:
        return self.cluster.submit(*self.arguments(words, *options))

    def visits(self, phase: str, word: str = "*") -> list[tuple[int, int]]:
        """The process ids of the executor and its worker, for each attempt that got there."""
        links = sorted(self.stage.glob(f"{phase}.{word}.*.visit"))
        pairs = [str(link.readlink()).split() for link in links]
        return [(int(executor), int(worker)) for executor, worker in pairs]

    def await_visits(self, phase: str, count: int) -> list[tuple[int, int]]:
        wait_for(lambda: len(self.visits(phase)) >= count, f"{count} attempts to {phase}")
        return self.visits(phase)

    def assert_counted_once(self, words: str) -> None:
        rows = self.cluster.mrctl("cat", self.output).output().decode().splitlines()
        assert sorted(rows) == [f"{word}\t1" for word in sorted(words)], rows
