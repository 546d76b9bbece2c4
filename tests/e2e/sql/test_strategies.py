"""A query's bytes are the same under every plan, and its rows are DuckDB's."""

import os
import random
from decimal import Decimal

import pytest

from queries import Database, Table, assert_same_rows, cells

SEED = os.environ.get("MINIMR_SEED", "1")

QUERIES = {
    "plain scan": "SELECT id, price * 2 FROM sale WHERE item < 9",
    "limit and offset": "SELECT id FROM sale WHERE price > 5 LIMIT 20 OFFSET 150",
    "union in order": "SELECT id FROM sale WHERE item = 3 UNION ALL SELECT 0 "
    "UNION ALL SELECT shop FROM nobody UNION ALL SELECT size FROM shop",
    "aggregates": "SELECT shop, count(*), sum(price), median(id), count(DISTINCT item) "
    "FROM sale GROUP BY 1 ORDER BY 1",
    "distinct counts": "SELECT shop, count(DISTINCT item), sum(DISTINCT item) FROM sale "
    "GROUP BY 1 HAVING shop > 2 ORDER BY 1",
    "top rows": "SELECT item, price FROM sale ORDER BY price DESC, item LIMIT 7 OFFSET 2",
    "chain of joins": "SELECT town, kind, sum(price) FROM item, shop, sale "
    "WHERE sale.item = item.item AND sale.shop = shop.shop AND item.item > 4 AND size < 70 "
    "GROUP BY ALL ORDER BY ALL",
    "factors of OR": "SELECT id FROM sale s, item i WHERE (s.item = i.item AND kind = 'k1' "
    "AND price < 9) OR (s.item = i.item AND kind = 'k2' AND price > 40) ORDER BY 1",
    "left join": "SELECT p.shop, count(id) FROM shop p LEFT JOIN sale s "
    "ON p.shop = s.shop AND price > 30 AND size > 20 GROUP BY 1 ORDER BY 1",
    "right join": "SELECT id, town FROM sale s RIGHT JOIN shop p ON p.shop = s.shop AND id > size "
    "WHERE id IS NULL OR id < 90 ORDER BY ALL",
    "full join": "SELECT id, p.shop, town FROM sale s FULL JOIN shop p "
    "ON p.shop = s.shop AND price < size ORDER BY ALL",
    "full join the other way": "SELECT p.shop, count(*), count(id) FROM shop p FULL JOIN sale s "
    "ON p.shop = s.shop GROUP BY 1 ORDER BY 1",
    "full join with no equality": "SELECT p.shop, i.item FROM shop p FULL JOIN item i "
    "ON size > weight + 60 ORDER BY ALL",
    "NULL as a key": "SELECT count(*), sum(id) FROM sale s JOIN shop p "
    "ON s.shop IS NOT DISTINCT FROM p.shop",
    "semi and anti": "SELECT item FROM item i "
    "WHERE item IN (SELECT item FROM sale WHERE price > 25) "
    "AND NOT EXISTS (FROM sale s WHERE s.item = i.item AND s.id < weight) ORDER BY 1",
    "IN with NULL": "SELECT item, item IN (SELECT shop FROM sale), weight NOT IN "
    "(SELECT shop FROM sale s WHERE s.item = i.item) FROM item i ORDER BY 1",
    "empty side": "SELECT count(*), count(note) FROM shop LEFT JOIN nobody USING (shop) "
    "WHERE shop NOT IN (SELECT shop FROM nobody)",
    "correlated mean": "SELECT id FROM sale s JOIN item i USING (item) WHERE kind = 'k0' "
    "AND price * (SELECT count(price) FROM sale WHERE item = i.item) "
    "< (SELECT sum(price) FROM sale WHERE item = i.item) ORDER BY 1",
    "shared WITH": "WITH t AS (SELECT shop, item, sum(price) AS total FROM sale GROUP BY ALL) "
    "SELECT a.shop, a.item, b.item FROM t a JOIN t b ON a.shop = b.shop AND a.total = b.total + 1 "
    "WHERE a.total < (SELECT max(total) FROM t) ORDER BY ALL",
    "two filters of one table": "SELECT a.id, b.id FROM sale a JOIN sale b ON a.price = b.price "
    "WHERE a.item < 3 AND b.shop = 3 AND b.id > 200 ORDER BY ALL",
    "group after join": "SELECT s.item, max(n), count(*) FROM sale s JOIN (SELECT item, count(*) "
    "AS n FROM sale GROUP BY 1) c ON c.item = s.item GROUP BY 1 ORDER BY 1",
    "windows": "SELECT id, rank() OVER (PARTITION BY shop ORDER BY price), "
    "sum(price) OVER (PARTITION BY shop, item), count(*) OVER () FROM sale ORDER BY 1",
    "first rows of groups": "SELECT shop, id FROM sale QUALIFY row_number() "
    "OVER (PARTITION BY shop ORDER BY price DESC, id) <= 2 ORDER BY ALL",
    "a guard before a cast": "SELECT id FROM sale s JOIN item i ON s.item = i.item "
    "WHERE i.item % 2 = 0 AND code::int > 50 ORDER BY 1",
    "a guard before a key": "SELECT id, town FROM sale s LEFT JOIN shop p "
    "ON s.item % 2 = 0 AND code::int = p.shop ORDER BY ALL",
}

# Each is tried with small splits. Together they switch off every optimization.
STRATEGIES = [
    "stages=many",
    "stages=many join=skewed build=left without=shared_scans,factoring",
    "stages=many join=partitioned build=right without=partial,reuse,pushdown,distinct",
    "join=broadcast without=join_order,pruning,group_limit,bloom,skew",
]


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    """Half of the sales are of one shop. Only those of even items have a code that is a number."""
    print(f"MINIMR_SEED={SEED}")
    rng = random.Random(SEED)

    def or_null(value):
        return None if rng.random() < 0.05 else value

    def sale(number):
        item = rng.randrange(30)
        code = f"x{number}" if item % 2 else rng.randrange(100)
        shop = or_null(rng.choice([3, rng.randrange(12)]))
        return number, shop, item, or_null(Decimal(rng.randrange(200)) / 4), code

    sales = [sale(number) for number in range(400)]
    shops = [(n or None, f"t{n % 4}", rng.randrange(100)) for n in [0, *range(2, 16)]]
    items = [(n, f"k{n % 3}", rng.randrange(40)) for n in range(3, 36)]
    tables = {
        "sale": Table("id int, shop int, item int, price decimal(9, 2), code text", sales),
        "shop": Table("shop int, town text, size int", shops),
        "item": Table("item int, kind text, weight int", items),
        "nobody": Table("shop int, note text", []),
    }
    return Database(tmp_path_factory.mktemp("tables"), tables)


@pytest.mark.parametrize("name", QUERIES)
def test_every_strategy_gives_the_same_bytes(shops, name):
    printed = shops.run(QUERIES[name]).output()
    # DuckDB would cast the codes that the guard leaves out.
    expected = shops.expected(QUERIES[name].replace("code::int", "try_cast(code AS int)"))
    assert_same_rows(cells(printed), expected, in_order=True)
    for strategy in STRATEGIES:
        forced = [word for parameter in strategy.split() for word in ("-p", parameter)]
        assert shops.run(QUERIES[name], *forced, "--split-size", "3K").output() == printed, strategy
