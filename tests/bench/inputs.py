"""The inputs, each as a shell command that fills the current folder.

`gen KIND` writes $size bytes of lines, and $scale is that size in GB.
"""

import argparse
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
MIB = 1 << 20

# Nine rows in ten belong to one order.
ONE_HOT_KEY = """awk -F, -v OFS=, 'NR % 10 { $1 = "order0"; $2 = "u0" } 1'"""
# Every other row goes to one order, and is as long as before.
HALF_ON_ONE_KEY = """awk -F, -v OFS=, 'NR % 2 == 0 { $1 = "order000000001" } 1'"""
# Each row six times over, as 30 quoted cells, with a comma and a doubled quote in each product.
WIDEN = r"""awk -F, 'NR % 8 == 0 {
    row = "\"" $1 "\",\"" $2 "\",\"" $3 ", 15\"\" box\",\"" $4 "\",\"" $5 "\""
    print row "," row "," row "," row "," row "," row }'"""
AS_JSON = r"""awk -F, -v size="$size" '{
    line = "{\"order\":\"" $1 "\",\"user\":\"" $2 "\",\"product\":\"" $3 "\",\"price\":" $4
    line = line ",\"quantity\":" $5 "}"
    if ((size -= length(line) + 1) < 0) exit
    print line }'"""
ORDERS = "{ echo id,customer,product,price,quantity; gen orders; }"
SHIPMENTS = r"""gen orders | awk -F, '$1 > last { last = $1 } END {
    print "id,region,weight"
    for (n = substr(last, 6) + 0; n > 0; n--) printf "order%09d,%d,%d\n", n, n % 97, n % 13
    }' >shipments.csv"""
PREFIX = "https://shop.example.com/catalogue/2023/laptops/listing?id="


def pairs(rows_a_gb: int, cells: str) -> str:
    """A row of `cells` for each number n below a count. Multiplying by a prime shuffles them."""
    loop = f"for (i = 0; i < count; i++) {{ n = i * 48271 % count; print {cells} }}"
    count = f"$((size / {10**9 // rows_a_gb}))"
    return f"""awk -v OFS=, -v count={count} 'BEGIN {{ print "name,amount"; {loop} }}' >pairs.csv"""


# A query's tables are the files, named without their endings.
RECIPES = {
    "orders": "gen orders >input",
    "words": "gen words >input",
    "records": "gen records >input",
    "listings": "gen listings >input",
    "14-rows": "gen orders | head -n 14 >input",
    "sorted": "gen records | sort -S 25% >input",
    "reversed": "gen records | sort -S 25% -r >input",
    "all-equal": "gen records | tr -c '\\n' x >input",
    "long-prefix": f"gen records | cut -c 1-40 | sed 's|^|{PREFIX}|' >input",
    "hot-key": f"gen orders | {ONE_HOT_KEY} >input",
    "distinct-keys": "gen records | tr ' ' _ | cut -c 1-32 >input",
    "wide-quoted": f"gen orders | {WIDEN} >input",
    "gzip": "gen orders | gzip -1 >input.gz",
    "small-files": "gen orders >all && split -a 4 -n l/10000 all && rm all",
    "orders-csv": f"{ORDERS} >orders.csv",
    "orders-json": f"gen orders | {AS_JSON} >orders.jsonl",
    "even-join": f"{ORDERS} >orders.csv && {SHIPMENTS}",
    "hot-join": f"{ORDERS} | {HALF_ON_ONE_KEY} >orders.csv && {SHIPMENTS}",
    "many-keys": pairs(25_000_000, '"user" n, n % 1000'),
    "one-key": pairs(50_000_000, '"k", n'),
    "tpch-csv": "tpchgen-cli csv -s $scale -o .",
    "tpch-parquet": "tpchgen-cli parquet -s $scale -o .",
}


def parse_size(text: str) -> int:
    if not (found := re.fullmatch(r"([1-9]\d*)([KMGT]?)", text)):
        raise argparse.ArgumentTypeError("must be like 20M or 1G")
    return int(int(found[1]) * 1000 ** ("", "K", "M", "G", "T").index(found[2]))


def scale_of(size: int) -> Decimal:
    return Decimal(size) / 10**9


def make_input(name: str, folder: Path, size: int, seed: int) -> None:
    """The folder gets its name last, so that one left half made is never taken for an input."""
    unfinished = folder.with_name("unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    generator = folder.with_name("gen")
    subprocess.run(["cc", "-O2", "-o", generator, HERE / "gen.c"], check=True)
    script = f'gen() {{ "$0" "$1" $size {seed}; }}; {RECIPES[name]}'
    environment = {**os.environ, "LC_ALL": "C", "size": str(size), "scale": f"{scale_of(size):f}"}
    subprocess.run(["sh", "-c", script, generator], cwd=unfinished, env=environment, check=True)
    unfinished.rename(folder)


def blocks_of_lines(output: Path) -> Iterator[bytes]:
    for path in sorted(output.glob("part-*")):
        with path.open("rb") as part:
            while block := part.read(4 * MIB):
                yield block + part.readline()
