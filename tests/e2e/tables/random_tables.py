"""Random tables, written in random dialects. Each row keeps its cells as they were typed."""

import csv
import gzip
import io
import shlex
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from random import Random

from table_oracle import Row

COLUMNS = ("shop", "item", "note", "price", "units", "sold")
SHOPS = ("a", "A", "ab", "a b", "é", "007", "7", "x,y", "x;y", "x|y", "")
PIECES = ("tea", "é", '"', '""', ",", ";", "|", "\t", " ", "#", "-", "\\", "'", "9", "9,x,1")
LINE_BREAKS = ("\n", "\r\n", "\r", "\n\n")
WIDE_PIECES = ("茶", "東", "手机")
DATE_FORMS = ("%Y-%m-%d", "%Y/%-m/%-d", "%d.%m.%Y", "%-d %b %Y", "%B %-d, %Y", "%Y-%m-%dT08:30:00")


@dataclass
class Table:
    """`rows` also hold `price value` and `sold day`: the plain spelling of those two cells."""

    rows: list[Row] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)


@dataclass
class Dialect:
    separator: str
    encoding: str
    decimal_comma: bool
    has_header: bool
    options: str

    @property
    def has_quotes(self) -> bool:
        return len(self.separator) == 1


def random_dialect(random: Random, needs_header: bool = False) -> Dialect:
    separator = random.choice([",", ",", "\t", ";", "|", ":", "¦", "#--", "<>"])
    encoding = random.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252"])
    decimal_comma = random.random() < 0.3
    has_header = needs_header or random.random() < 0.7
    options = []
    if separator not in ",\t;|" or not has_header or random.random() < 0.2:
        options += ["--separator", separator]
    if not encoding.startswith("utf-8"):
        options += ["--encoding", encoding]
    if decimal_comma or separator == ";":
        options += ["--decimal", "comma" if decimal_comma else "point"]
    if not has_header:
        options += ["--columns", ",".join(COLUMNS)]
    return Dialect(separator, encoding, decimal_comma, has_header, shlex.join(options))


def random_text(random: Random, dialect: Dialect) -> str:
    pieces = (
        PIECES + LINE_BREAKS * dialect.has_quotes + WIDE_PIECES * (dialect.encoding != "cp1252")
    )
    while True:
        text = "".join(random.choices(pieces, k=random.randint(0, 5))).strip()
        if dialect.has_quotes or dialect.separator not in text:
            return text


def spell_number(random: Random, number: Decimal, dialect: Dialect) -> str:
    text = format(number, random.choice(["f", "f", "f", ",f", "+f", "E"]))
    if dialect.decimal_comma:
        text = text.translate(str.maketrans(",.", ".,"))
    return random.choice(["{}", "{}", "{}", "${}", "{} USD"]).format(text)


def random_row(random: Random, dialect: Dialect) -> Row:
    bound = 10 ** random.choice([1, 1, 3, 7, 22])
    price = Decimal(f"{random.randint(-bound // 4, bound)}E-{random.choice([0, 1, 2, 3, 7])}")
    has_price = random.random() < 0.9
    sold = date(2023, 12, 1) + timedelta(days=random.randrange(100))
    return {
        "shop": random.choice(SHOPS),
        "item": f"i{random.randrange(12)}",
        "note": random_text(random, dialect),
        "price": spell_number(random, price, dialect) if has_price else "",
        "price value": str(price) if has_price else "",
        "units": str(random.randint(1, 9)),
        "sold": sold.strftime(random.choice(DATE_FORMS)),
        "sold day": sold.isoformat(),
    }


def write_record(cells: list[str], dialect: Dialect, quotes_all: bool) -> str:
    if not dialect.has_quotes:
        return dialect.separator.join(cells)
    text = io.StringIO(newline="")
    csv.writer(
        text,
        delimiter=dialect.separator,
        quoting=csv.QUOTE_ALL if quotes_all else csv.QUOTE_MINIMAL,
    ).writerow(cells)
    return text.getvalue().removesuffix("\r\n")


def write_file(random: Random, rows: list[Row], columns: list[str], dialect: Dialect) -> bytes:
    quotes_all = random.random() < 0.3
    records = []
    if dialect.has_header:
        records += random.choice([[], [], ["Sales report"], ["Sales" + dialect.separator * 5, ""]])
        case = random.choice([str.lower, str.upper, str.title])
        records.append(write_record([case(name) for name in columns], dialect, quotes_all))
    for row in rows:
        records.append(write_record([row[name] for name in columns], dialect, quotes_all))
        if random.random() < 0.05:
            records.append(random.choice(["", "  ", dialect.separator * 5]))
    line_end = random.choice(["\n", "\r\n", "\r"])
    return (line_end.join(records) + random.choice(["", line_end])).encode(dialect.encoding)


def random_table(random: Random, dialect: Dialect, folder: str) -> Table:
    """The first file has the columns in the order of COLUMNS; the others may not."""
    table = Table()
    columns = list(COLUMNS)
    for number in range(random.randint(1, 3)):
        rows = [random_row(random, dialect) for _ in range(random.choice([1, 3, 20, 60]))]
        content = write_file(random, rows, columns, dialect)
        if random.random() < 0.2:
            table.files[f"{folder}/{number}.csv.gz"] = gzip.compress(content)
        else:
            table.files[f"{folder}/{number}.csv"] = content
        table.rows += rows
        if dialect.has_header:
            random.shuffle(columns)
    return table
