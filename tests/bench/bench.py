"""Times minimr beside its rivals, on the same input and cores, in turns.

A first, untimed round warms the page cache, measures memory, and checks each result against the
first rival's. Whatever fails there is not timed. Where rows are printed, as in TPC-H, every set-up
of minimr must also give the same bytes.

A time covers the whole process, but leaves out the start of Polars, DataFusion and Spark. minimr
syncs its output to disk within its time. Of the peers, only DuckDB+sync does. The peers are told
the types of their columns, and minimr is not. Input and scratch files go under $TMPDIR.
"""

import argparse
import itertools
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import report
from chart import draw
from contenders import CORES, ENTRIES, Contender, Heat, duckdb_version
from contests import CONTESTS, GROUPS, Contest
from inputs import MIB, make_input, parse_size, scale_of
from measure import Failure, peak_memory
from report import Field, Standings
from results import Result, lines_in_order

EPILOG = """programs for --also:
  512M, 1-slot, 3-workers    minimr with that option
  cluster                    minimr on daemons that are running
  128M, 3x128M, 1G           the same, on one or three workers that must keep to that memory
  DuckDB, DuckDB+sync        DuckDB, and DuckDB with a sync of its output
  Polars, DataFusion, Spark  for TPC-H; Spark runs once, and needs Java
  GNU-sort, dd               for sorts; dd only moves the bytes that a sort must
  read                       cat, which only reads the input

groups of contests:
"""


class Referee:
    """Checks the contenders of one heat. The first sets the result that all must give."""

    def __init__(self, heat: Heat) -> None:
        self.heat = heat
        self.expected: Result | None = None
        self.printed: Result | None = None

    def admit(self, contender: Contender) -> None:
        if contender.runs_once:
            contender.time()
        else:
            contender.memory = peak_memory(contender.afresh(), contender.workers)
        contender.output_size = sum(part.stat().st_size for part in contender.output.glob("part-*"))
        if contender.budget and contender.memory > contender.budget:
            raise Failure(f"a worker held {contender.memory // MIB} MiB")
        if contender.has_result:
            self.check_result(contender)

    def check_result(self, contender: Contender) -> None:
        result = self.heat.contest.read(contender.output)
        self.expected = self.expected or result
        if result.count == 0 and not self.heat.is_printed:
            raise Failure("it gives no rows")
        if difference := result.difference(self.expected, is_rough=contender.is_library):
            raise Failure(f"it gives {difference}")
        if contender.is_minimr and self.heat.is_printed:
            printed = lines_in_order(contender.output)
            self.printed = self.printed or printed
            if printed != self.printed:
                raise Failure("it gives other bytes than minimr's default set-up")


def entrants(contest: Contest, arguments: argparse.Namespace) -> list[str]:
    """The judge is first."""
    rivals = [name for name in contest.rivals if name not in arguments.without]
    rivals = [] if arguments.alone else rivals
    others = ["beside"] * bool(arguments.beside) + arguments.also
    return list(dict.fromkeys([*rivals[:1], "minimr", *others, *rivals[1:]]))


def race(title: str, heat: Heat, arguments: argparse.Namespace, failed: list[str]) -> Field:
    referee, field = Referee(heat), {}
    for name in entrants(heat.contest, arguments):
        try:
            contender = ENTRIES[name](heat)
            contender.name = name
            contender.runs_once |= arguments.once
            referee.admit(contender)
            field[name] = contender
        except Failure as failure:
            print(f"{title}: {name} FAILED: {failure}")
            failed.append(f"{name} on {title}")
            if not field:
                return {}
    racers = [contender for contender in field.values() if not contender.runs_once]
    for number in range(arguments.rounds):
        for contender in racers if number % 2 == 0 else racers[::-1]:
            contender.time()
    shutil.rmtree(heat.output, ignore_errors=True)
    return dict(sorted(field.items(), key=lambda entry: not entry[1].is_minimr))


@contextmanager
def input_folder(name: str, size: int, arguments: argparse.Namespace) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="minimr-bench-") as scratch:
        folder = (arguments.keep or Path(scratch)) / f"{name}-{size}-{arguments.seed}"
        if not folder.exists():
            make_input(name, folder, size, arguments.seed)
        yield folder


def run_at(size: int, arguments: argparse.Namespace, failed: list[str]) -> Standings:
    standings = {}
    for name, sharers in itertools.groupby(arguments.contests, lambda each: CONTESTS[each].input):
        with input_folder(name, size, arguments) as source:
            for title in sharers:
                with ExitStack() as cleanup:
                    scratch = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="minimr-"))
                    place = (size, source, Path(scratch))
                    heat = Heat(CONTESTS[title], *place, arguments.mrctl, arguments.beside, cleanup)
                    standings[title] = race(title, heat, arguments, failed)
                report.show_contest(title, standings[title])
                sys.stdout.flush()
    return standings


def whole_number(text: str) -> int:
    if not re.fullmatch(r"\d+", text):
        raise argparse.ArgumentTypeError("must be a whole number")
    return int(text)


def absolute(path: str) -> Path:
    return Path(path).resolve()


def make_parser() -> argparse.ArgumentParser:
    groups = "".join(f"  {name:<14}{' '.join(group)}\n" for name, group in GROUPS.items())
    parser = argparse.ArgumentParser(
        prog="tests/run bench",
        description=__doc__,
        epilog=EPILOG + groups,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add, programs = parser.add_argument, [name for name in ENTRIES if name != "beside"]
    jobs = "contests, or groups of them (classic others)"
    add("--jobs", nargs="+", choices=[*GROUPS, *CONTESTS], metavar="JOB", help=jobs)
    add("--also", nargs="+", choices=programs, default=[], metavar="PROGRAM", help="add rivals")
    add("--without", nargs="+", choices=programs, default=[], metavar="PROGRAM", help="drop rivals")
    add("--alone", action="store_true", help="drop all the usual rivals, and so the check")
    add("--beside", type=absolute, metavar="BUILD", help="time also the minimr in that folder")
    sizes = "of each input, in powers of 1000; 1G is TPC-H's scale 1. Several are compared (1G)"
    add("--size", nargs="+", type=parse_size, default=[10**9], help=sizes)
    add("--rounds", type=whole_number, default=5, help="timed runs of each; 0 only checks (5)")
    add("--once", action="store_true", help="time only the round that checks; for large inputs")
    add("--seed", type=whole_number, default=1, help="of the input, but for TPC-H's (1)")
    add("--keep", type=absolute, metavar="FOLDER", help="keep the inputs there, for the next run")
    add("--chart", type=Path, metavar="FILE.svg", help="draw minimr and the first rival")
    add("--mrctl", nargs=argparse.REMAINDER, default=[], help="options for mrctl")
    return parser


def parse_arguments() -> argparse.Namespace:
    parser = make_parser()
    arguments = parser.parse_args()
    arguments.rounds = 1 if arguments.once else arguments.rounds
    chosen = arguments.jobs or ["classic", "others"]
    arguments.contests = [name for word in chosen for name in GROUPS.get(word, [word])]
    if arguments.beside and not (arguments.beside / "mrctl").is_file():
        parser.error(f"--beside: there is no mrctl in {arguments.beside}")
    if arguments.chart and (arguments.alone or not arguments.rounds or len(arguments.size) > 1):
        parser.error("--chart needs a rival, a timed round, and one size")
    if arguments.chart and not arguments.chart.parent.is_dir():
        parser.error(f"--chart: there is no folder {arguments.chart.parent}")
    return arguments


def chart_pairs(standings: Standings, arguments: argparse.Namespace) -> dict[str, list[Contender]]:
    return {
        title: [field["minimr"], field[entrants(CONTESTS[title], arguments)[0]]]
        for title, field in standings.items()
    }


def main() -> None:
    arguments, by_size = parse_arguments(), {}
    failed: list[str] = []
    for size in arguments.size:
        title = f"{scale_of(size):f} GB of input, seed {arguments.seed}, {CORES} cores"
        title += "" if arguments.alone else f", DuckDB {duckdb_version()}"
        print(f"{title}. Seconds: median (least-most) of {arguments.rounds}.")
        print(f"MiB: peak summed PSS; on a running cluster, one worker's.\n{report.HEADING}")
        by_size[size] = run_at(size, arguments, failed)
        report.show_summary(by_size[size])
    report.show_growth(by_size)
    if failed:
        raise SystemExit(f"FAILED: {', '.join(failed)}")
    if arguments.chart:
        pairs = chart_pairs(by_size[size], arguments)
        arguments.chart.write_text(draw(title, pairs), encoding="utf-8")


if __name__ == "__main__":
    main()
