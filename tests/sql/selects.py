"""Random queries: joins, groups, windows, set operations and subqueries within each other."""

import itertools
import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from datasets import COLUMNS
from terms import DIRECTIONS, Scope, Term, Terms

WIDTH_MAX = 4
PAIRS_MAX = 200_000  # the product of the sizes of the tables that a query joins or nests
JOINS = ["JOIN"] * 3 + ["LEFT JOIN"] * 3 + ["RIGHT JOIN", "FULL JOIN", "FULL JOIN"]
JOINS += ["SEMI JOIN", "ANTI JOIN", "CROSS JOIN"]
SET_OPERATIONS = ["UNION", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"]
QUANTIFIERS = ["IN", "IN", "IN", "NOT IN", "NOT IN", "= ANY", "< ANY", ">= ALL", "<> ALL"]
TWO_SPELLINGS = re.compile(r"«([^|»]*)\|([^»]*)»")


@dataclass(frozen=True)
class Query:
    """Its columns are c0, c1 and so on."""

    ours: str
    theirs: str
    kinds: str
    is_ordered: bool


@dataclass(frozen=True)
class Source:
    text: str
    columns: Sequence[Term]
    identity: Sequence[str]


def names(kinds: str) -> list[str]:
    return [f"c{place}" for place in range(len(kinds))]


class Selects(Terms):
    def __init__(self, rng: random.Random, sizes: Mapping[str, int], is_open: bool) -> None:
        super().__init__(rng, is_open)
        self.sizes = sizes
        self.numbers = itertools.count()
        self.pairs = 1
        self.nestings = rng.choice([0, 1, 1, 2, 2, 3, 4])  # queries that may yet stand in others
        self.named: dict[str, tuple[str, int]] = {}  # WITH's queries: their types and pairs

    def kinds(self) -> str:
        return "".join(self.kind() for _ in range(self.rng.randint(1, WIDTH_MAX)))

    def may_nest(self, share: float) -> bool:
        nests = self.nestings > 0 and self.chance(share)
        self.nestings -= nests
        return nests

    def table(self, alias: str) -> Source:
        fitting = [name for name, size in self.sizes.items() if size * self.pairs <= PAIRS_MAX]
        weights = [min(self.sizes[name] + 1, 12) for name in fitting]
        name = self.rng.choices(fitting, weights)[0]
        self.pairs *= max(self.sizes[name], 1)
        columns = [Term(f"{alias}.{column}", kind) for column, kind in COLUMNS.items()]
        return Source(f"{name} {alias}", columns, [f"{alias}.id"])

    def source(self, outer: Sequence[Term]) -> Source:
        alias = f"r{next(self.numbers)}"
        named = [name for name, (_, pairs) in self.named.items() if pairs * self.pairs <= PAIRS_MAX]
        if named and self.chance(0.6):
            text = self.rng.choice(named)
            kinds, pairs = self.named[text]
            self.pairs *= pairs
        elif self.may_nest(0.3):
            kinds = self.kinds()
            text = f"({self.query(kinds, outer)})"
        else:
            return self.table(alias)
        identity = [f"{alias}.{name}" for name in names(kinds)]
        return Source(f"{text} {alias}", list(map(Term, identity, kinds)), identity)

    def join(self, left: Source, outer: Sequence[Term]) -> Source:
        kind = self.rng.choice(JOINS)
        # DuckDB cannot flatten a subquery that is correlated within an outer join.
        seen = outer if kind in ("JOIN", "CROSS JOIN") else ()
        right = self.source(seen)
        both = Source("", [*left.columns, *right.columns], [*left.identity, *right.identity])
        text = f"{left.text} {kind} {right.text}"
        if kind != "CROSS JOIN":
            scope, sides = Scope(both.columns, seen), (Scope(left.columns), Scope(right.columns))
            terms = [self.link(*sides) for _ in range(self.rng.choice([0, 1, 1, 1, 1, 2]))]
            terms += [self.term("b", scope)] * (not terms or self.chance(0.3))
            text += " ON " + self.rng.choice([" AND "] * 5 + [" OR "]).join(terms)
        return replace(left if kind in ("SEMI JOIN", "ANTI JOIN") else both, text=text)

    def subquery(self, kind: str, scope: Scope) -> str:
        if not self.may_nest(1):
            return self.leaf(kind, scope)
        columns = [term for term in scope.own if re.fullmatch(r"r\d+\.\w+", term.text)]
        outer = [*columns, *scope.outer] if self.chance(0.8) else []
        if kind == "b" and self.chance(0.4):
            return f"({self.rng.choice(['', 'NOT '])}EXISTS ({self.query(self.kind(), outer)}))"
        if kind == "b" and self.chance(0.8):
            sought = self.term(of := self.kind(), scope.flat(), 1)
            return f"({sought} {self.rng.choice(QUANTIFIERS)} ({self.query(of, outer)}))"
        if self.chance(0.7):
            return f"({self.select(kind, outer, is_one_row=True)})"
        return f"({self.select(kind, outer)}{self.ordering(kind)} LIMIT 1)"

    def where(self, scope: Scope) -> str:
        terms = []
        if scope.outer and self.chance(0.8):
            terms.append(self.link(Scope(scope.outer), scope))
        if self.chance(0.4):
            terms.append(self.term("b", scope, 3))
        if self.nestings > 0 and self.chance(0.3):
            terms.append(self.subquery("b", scope))
        joint = self.rng.choice([" AND "] * 3 + [" OR "])
        return f" WHERE {joint.join(terms)}" if terms else ""

    def group_by(self, keys: Sequence[str], may_have_total: bool) -> str:
        listed = ", ".join(keys)
        if not may_have_total or self.chance(0.75):
            return listed
        sets = [self.rng.sample(keys, self.rng.randint(0, len(keys))) for _ in range(2)]
        spelt = ", ".join(f"({', '.join(chosen)})" for chosen in [keys, *sets])
        return self.rng.choice(
            [f"ROLLUP ({listed})", f"CUBE ({listed})", f"GROUPING SETS ({spelt})"]
        )

    def group(self, kinds: str, scope: Scope, is_one_row: bool) -> tuple[str, Scope]:
        """Gives the clauses, and what the rest of the query may use.

        A total of no rows is a row. In a correlated query, DuckDB keeps that row only for a plain
        scalar subquery.
        """
        may_have_total = not scope.outer or self.is_open
        count = 0 if is_one_row else self.rng.choice([0] * may_have_total + [1, 1, 1, 2, 2, 3])
        scope = scope if may_have_total or count else scope.flat()
        wanted = [self.rng.choice([*kinds.replace("q", ""), ""]) for _ in range(count)]
        keys = list(dict.fromkeys(self.anchored(scope, kind) for kind in wanted))
        own = keys + [Term(self.aggregate(kind, scope), kind) for kind in kinds + "i"]
        listed = [key.text for key in keys]
        text = f" GROUP BY {self.group_by(listed, may_have_total)}" if keys else ""
        if keys and self.chance(0.15):
            own.append(Term(f"grouping({self.rng.choice(keys).text})", "i"))
        exact = [term for term in own if term.kind != "q"]
        grouped = replace(scope, own=exact, identity=[term.text for term in exact])
        if self.chance(0.25):
            text += f" HAVING {self.term('b', grouped)}"
        return text, replace(grouped, own=own)

    def items(self, kinds: str, scope: Scope, may_use_windows: bool) -> tuple[list[str], str]:
        """Gives the select list, and QUALIFY."""
        inexact = [term.text for term in scope.own if term.kind == "q"]
        scope = replace(scope, own=[term for term in scope.own if term.kind != "q"])
        items = [
            inexact.pop() if kind == "q" and inexact else self.term(kind, scope) for kind in kinds
        ]
        if not (may_use_windows and self.chance(0.22)):
            return items, ""
        total = self.total_window(scope)
        for place, kind in enumerate(kinds):
            if self.chance(0.6):
                items[place] = self.window(kind, scope, total)
        call = self.rng.choice([f"row_number() OVER ({total})", self.window("i", scope, total)])
        bound = self.rng.choice(["= 1", "<= 2", "< 4", "> 1"])
        return items, f" QUALIFY {call} {bound}" if self.chance(0.3) else ""

    def select(self, kinds: str, outer: Sequence[Term], is_one_row: bool = False) -> str:
        source = self.source(outer)
        for _ in range(self.rng.choice([0, 0, 0, 0, 1, 1, 1, 2, 3][: 7 if outer else 9])):
            source = self.join(source, outer)
        scope = Scope(source.columns, outer, source.identity, self.subquery)
        clauses = self.where(scope)
        is_grouped = is_one_row or self.chance(0.3)
        if is_grouped:
            grouping, scope = self.group(kinds, scope, is_one_row)
            clauses += grouping
        items, qualify = self.items(kinds, scope, may_use_windows=not is_one_row)
        if is_grouped and "GROUP BY" not in grouping:  # only an aggregate makes it one row
            items[0] = next(term.text for term in scope.own if term.kind == kinds[0])
        listed = ", ".join(map("{} AS {}".format, items, names(kinds)))
        distinct = "DISTINCT " if "q" not in kinds and self.chance(0.12) else ""
        return f"SELECT {distinct}{listed} FROM {source.text}{clauses}{qualify}"

    def ordering(self, kinds: str) -> str:
        """We break ties by the columns from left to right. DuckDB has to be told."""
        keys = self.rng.sample(names(kinds), self.rng.randint(1, min(len(kinds), 2)))
        listed = ", ".join(key + self.rng.choice(DIRECTIONS) for key in keys)
        return f" ORDER BY {listed}«|, {', '.join(names(kinds))}»"

    def query(self, kinds: str, outer: Sequence[Term]) -> str:
        pairs = self.pairs
        text = self.select(kinds, outer)
        if "q" in kinds:
            return text
        while self.may_nest(0.15):
            most, self.pairs = self.pairs, pairs
            text = f"({text}) {self.rng.choice(SET_OPERATIONS)} ({self.select(kinds, outer)})"
            self.pairs = max(most, self.pairs)
        if self.chance(0.15):
            text += "" if self.is_open and self.chance(0.3) else self.ordering(kinds)
            text += f" LIMIT {self.rng.choice([0, 1, 2, 3, 5, 20])}"
            text += self.rng.choice(["", "", " OFFSET 1", " OFFSET 3"])
        return text

    def statement(self) -> Query:
        definitions = []
        while self.may_nest(0.15):
            kinds, name = self.kinds(), f"w{next(self.numbers)}"
            definitions.append(f"{name} AS ({self.query(kinds, [])})")
            self.named[name], self.pairs = (kinds, self.pairs), 1
        kinds = self.kinds()
        kinds = kinds[:-1] + "q" if self.chance(0.15) else kinds
        text = self.query(kinds, [])
        is_ordered = "q" not in kinds and not re.search(r"LIMIT [\w ]+$", text) and self.chance(0.5)
        text += self.ordering(kinds) if is_ordered else ""
        text = f"WITH {', '.join(definitions)} {text}" if definitions else text
        if "v" in kinds and not self.is_open:  # either of two equal intervals may stand for both
            shown = zip(names(kinds), kinds, strict=True)
            listed = [f"epoch({name}) AS {name}" if kind == "v" else name for name, kind in shown]
            text = f"SELECT {', '.join(listed)} FROM ({text})"
            kinds, is_ordered = kinds.replace("v", "f"), False
        if "LIMIT" in text:  # we would follow the order of a subquery, and not that of the values
            text = re.sub(r"«\|( ORDER BY [^»]*)»", r"\1", text)
        ours, theirs = (TWO_SPELLINGS.sub(side, text) for side in (r"\1", r"\2"))
        return Query(ours, theirs, kinds, is_ordered)


def random_query(rng: random.Random, sizes: Mapping[str, int], is_open: bool) -> Query:
    return Selects(rng, sizes, is_open).statement()
