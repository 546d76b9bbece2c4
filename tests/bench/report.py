"""Prints each contest's figures, and what follows from several."""

import statistics

from contenders import Contender
from contests import GROUPS
from inputs import MIB, scale_of

ROW = "{:<14} {:<12} {:>27} {:>9} {:>6} {:>10}"
HEADING = ROW.format("contest", "program", "seconds", "/ minimr", "MiB", "output MB")

Field = dict[str, Contender]  # by name: those that passed the check
Standings = dict[str, Field]  # by contest


def ratio(field: Field, name: str) -> float | None:
    if not all(each in field and field[each].times for each in (name, "minimr")):
        return None
    return field[name].median() / field["minimr"].median()


def show_contest(contest: str, field: Field) -> None:
    for name, contender in field.items():
        spread, share = "", ratio(field, name)
        if times := contender.times:
            spread = f"{contender.median():.4f} ({min(times):.3f}-{max(times):.3f})"
        memory, size = contender.memory // MIB or "", f"{contender.output_size / 1e6:.1f}"
        print(ROW.format(contest, name, spread, f"{share:.2f}" if share else "", memory, size))


def show_means(group: str, standings: Standings) -> None:
    ratios: dict[str, dict[str, float]] = {}
    for contest in filter(standings.__contains__, GROUPS[group]):
        for name in standings[contest]:
            if name != "minimr" and (share := ratio(standings[contest], name)):
                ratios.setdefault(name, {})[contest] = share
    for name, found in ratios.items():
        if len(found) > 1:
            mean, least = statistics.geometric_mean(found.values()), min(found.values())
            where = next(contest for contest in found if found[contest] == least)
            print(
                f"{group}: {name} / minimr is {mean:.2f} by geometric mean of {len(found)}; "
                f"the least is {least:.2f}, on {where}"
            )


def show_times_as_long(what: str, slow: Field, quick: Field) -> None:
    timed = [name for name in slow if name in quick and slow[name].times]
    shares = [f"{name} {slow[name].median() / quick[name].median():.2f}" for name in timed]
    if shares:
        print(f"{what}: {', '.join(shares)}")


def show_summary(standings: Standings) -> None:
    for group in ("tpch-csv", "tpch-parquet", "shapes"):
        show_means(group, standings)
    joins = (standings.get(name, {}) for name in ("hot-join", "even-join"))
    show_times_as_long("hot-join / even-join", *joins)


def show_growth(by_size: dict[int, Standings]) -> None:
    first, *rest = by_size
    for size in rest:
        for contest, field in by_size[size].items():
            what = f"{contest}, {scale_of(size):f} GB / {scale_of(first):f} GB"
            show_times_as_long(what, field, by_size[first][contest])
