"""Random terms: expressions, aggregates and window calls, of a wanted type."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import forms
from datasets import TYPE_NAMES

KINDS = "iiiiinnftttbdsv"
DIRECTIONS = ["", "", " DESC", " NULLS FIRST", " DESC NULLS FIRST", " ASC NULLS LAST"]
PLACE = re.compile(r"\{(\w)\}")
RANGE_STEPS = {"i": "{}", "n": "{}.5", "d": "INTERVAL {} DAY", "s": "INTERVAL {} DAY"}


@dataclass(frozen=True)
class Term:
    text: str
    kind: str


@dataclass(frozen=True)
class Scope:
    own: Sequence[Term] = ()
    outer: Sequence[Term] = ()  # columns of the queries round this one
    identity: Sequence[str] = ()  # rows that are alike in these are alike
    # Makes a subquery of a type, if one may stand here.
    subquery: Callable[[str, "Scope"], str] | None = None

    def flat(self) -> "Scope":
        return replace(self, subquery=None)

    def local(self) -> "Scope":
        return Scope(self.own, identity=self.identity)


class Terms:
    def __init__(self, rng: random.Random, is_open: bool) -> None:
        """SQL leaves the result of an open query undecided, but we must still have only one."""
        self.rng, self.is_open = rng, is_open

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def kind(self) -> str:
        return self.rng.choice(KINDS)

    def fill(self, choices: Sequence[str], scope: Scope, depth: int, x: str = "") -> str:
        def term(place: re.Match[str]) -> str:
            return self.term(x if place[1] == "x" else place[1], scope, depth)

        return PLACE.sub(term, self.rng.choice(choices))

    def leaf(self, kind: str, scope: Scope) -> str:
        columns = scope.outer if scope.outer and self.chance(0.25) else scope.own
        if (fitting := [term.text for term in columns if term.kind == kind]) and self.chance(0.8):
            return self.rng.choice(fitting)
        if self.chance(0.06):
            return f"NULL::{TYPE_NAMES[kind]}"
        return self.rng.choice(forms.LITERALS[kind])

    def term(self, kind: str, scope: Scope, depth: int = 2) -> str:
        if kind == "q":
            return self.fill(forms.FUNCTIONS[kind], scope, depth - 1)
        if depth <= 0 or self.chance(0.2 if kind in "bv" else 0.55):
            return self.leaf(kind, scope)
        if scope.subquery and self.chance(0.35 if kind == "b" else 0.2):
            return scope.subquery(kind, scope)
        if kind == "b" and self.chance(0.55):
            return self.fill(forms.COMPARISONS, scope, depth - 1, self.kind())
        common = forms.OF_ANY_TYPE + forms.EXTREMES * (kind != "v")
        choices = common if self.chance(0.25) else forms.FUNCTIONS[kind]
        return self.fill(choices, scope, depth - 1, kind)

    def anchored(self, scope: Scope, kind: str = "") -> Term:
        """Uses a column of its own query, as a key or an aggregate's argument must."""
        for _ in range(4 if self.chance(0.4) else 0):
            text = self.term(wanted := kind or self.kind(), scope.local(), 1)
            if any(column.text in text for column in scope.own):
                return Term(text, wanted)
        column = self.rng.choice([term for term in scope.own if term.kind == kind] or scope.own)
        if kind in ("", column.kind):
            return column
        literal = self.rng.choice(forms.LITERALS[kind])
        return Term(f"CASE WHEN {column.text} IS NOT NULL THEN {literal} END", kind)

    def link(self, left: Scope, right: Scope) -> str:
        """A comparison of a term of each side."""
        one = self.anchored(right)
        other = self.anchored(left, {"n": self.rng.choice("ni")}.get(one.kind, one.kind))
        operator = self.rng.choice(["="] * 8 + ["IS NOT DISTINCT FROM", "<", ">=", "<>"])
        return f"({other.text} {operator} {one.text})"

    def fill_anchored(self, choices: Sequence[str], scope: Scope, x: str) -> str:
        twice = {"a": self.anchored(scope, x).text, "k": self.anchored(scope, "i").text}

        def term(place: re.Match[str]) -> str:
            return twice.get(place[1]) or self.anchored(scope, place[1].replace("x", x)).text

        return PLACE.sub(term, self.rng.choice(choices))

    def aggregate(self, kind: str, scope: Scope, is_window: bool = False) -> str:
        if kind == "q" or (kind in forms.AGGREGATES and self.chance(0.7)):
            call = self.fill_anchored(forms.AGGREGATES[kind], scope, self.kind())
        elif self.is_open and self.chance(0.5):
            call = self.fill_anchored(forms.OPEN_AGGREGATES, scope, kind)
        elif not is_window and self.chance(0.4):
            choices = forms.ORDERED_AGGREGATES + forms.CONCATENATIONS * (kind == "t")
            call = self.fill_anchored(choices, scope, kind)
        else:
            call = self.fill_anchored(forms.AGGREGATES_OF_ANY_TYPE, scope, kind)
        if self.chance(0.15):
            call += f" FILTER (WHERE {self.anchored(scope, 'b').text})"
        return call

    def order(self, scope: Scope) -> list[str]:
        count = self.rng.randint(1, 2)
        return [self.anchored(scope).text + self.rng.choice(DIRECTIONS) for _ in range(count)]

    def partition(self, scope: Scope) -> str:
        keys = [self.anchored(scope).text for _ in range(self.rng.choice([0, 1, 1, 2]))]
        return f"PARTITION BY {', '.join(keys)} " if keys else ""

    def total_window(self, scope: Scope) -> str:
        """Only rows that are alike tie in it, unless the query is open."""
        ties = [] if self.is_open else scope.identity
        return f"{self.partition(scope)}ORDER BY {', '.join([*self.order(scope), *ties])}"

    def frame(self, unit: str, step: str | None) -> str:
        bounds = ["UNBOUNDED PRECEDING", "CURRENT ROW", "UNBOUNDED FOLLOWING"]
        if step:
            bounds[1:1] = [f"{step.format(count)} PRECEDING" for count in (3, 1)]
            # Not 0: DuckDB starts such a RANGE at the row itself, and misses its earlier peers.
            bounds[-1:-1] = [f"{step.format(count)} FOLLOWING" for count in (1, 2)]
        first = self.rng.randrange(len(bounds) - 1)
        return f"{unit} BETWEEN {bounds[first]} AND {self.rng.choice(bounds[max(first, 1) :])}"

    def window(self, kind: str, scope: Scope, total: str) -> str:
        """Calls that tell peers apart share the window `total`, so that all number them alike."""
        if self.chance(0.5):
            return self.call_that_sees_ties(kind, scope, total)
        partition = self.partition(scope)
        if kind in forms.RANKS and self.chance(0.4):
            order = ", ".join(self.order(scope))
            return f"{self.rng.choice(forms.RANKS[kind])} OVER ({partition}ORDER BY {order})"
        key = self.anchored(scope)
        order = f"ORDER BY {key.text}{self.rng.choice(DIRECTIONS)}"
        framed = f"{order} {self.frame('RANGE', RANGE_STEPS.get(key.kind))}"
        rest = self.rng.choice(["", order, framed, framed])
        return f"{self.aggregate(kind, scope, is_window=True)} OVER ({partition}{rest})"

    def call_that_sees_ties(self, kind: str, scope: Scope, total: str) -> str:
        if kind == "i" and self.chance(0.4):
            return f"{self.rng.choice(forms.NUMBERINGS)} OVER ({total})"
        if kind != "q" and self.chance(0.3):
            return f"{self.fill_anchored(forms.NEIGHBOURS, scope, kind)} OVER ({total})"
        if kind != "q" and self.chance(0.4):
            call = self.fill_anchored(forms.PICKS, scope, kind)
        else:
            call = self.aggregate(kind, scope, is_window=True)
        return f"{call} OVER ({total} {self.frame('ROWS', '{}')})"
