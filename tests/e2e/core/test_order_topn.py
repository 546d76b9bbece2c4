"""The main job and the tutorial's version of it, on inputs small enough to check by eye."""

import pytest

import oracle
from product import BUILD, EXAMPLES, ROOT, mrctl, read_manifest, read_parts, run

SAMPLE = EXAMPLES / "orders.csv"
PHONE_ROWS = [
    "u001,小米6,1999.9,3999.8",
    "u001,经典红双喜,200.0,800.0",
    "u001,防水电脑包,400.0,800.0",
]
BEST_ROWS = {
    "order001": PHONE_ROWS,
    "order002": ["u002,小米手环,199.0,597.0", "u002,肥皂,10.0,400.0", "u002,榴莲,15.0,150.0"],
    "order003": PHONE_ROWS,
}

both_jobs = pytest.mark.parametrize("job", ["order-topn", "top-amounts"])


def best(n, orders=BEST_ROWS):
    return "".join(f"{order},{row}\n" for order in orders for row in BEST_ROWS[order][:n]).encode()


@pytest.fixture
def top(tmp_path):
    def run_on(job, text, *options):
        (tmp_path / "orders.csv").write_text(text)
        return mrctl("run", job, "-i", "orders.csv", *options, cwd=tmp_path)

    return run_on


def test_the_quickstart_prints_the_top_two_and_leaves_nothing_behind(home):
    done = run(ROOT / "deploy" / "quickstart", env={"MINIMR_BUILD": str(BUILD)})
    assert done.output() == best(2)
    assert all(f"worker-{number}" in done.stderr for number in (1, 2, 3))
    assert list(home.glob("*/*")) == []


@pytest.mark.parametrize("split_size", [1, 2, 3, 5, 8, 13, 31, "1G"])
def test_the_sample_gives_its_published_result_at_any_split_size(split_size):
    done = mrctl("run", "order-topn", "-i", SAMPLE, "-p", "n=2", "--split-size", split_size)
    assert done.output() == best(2)


@both_jobs
def test_two_reducers_write_the_files_that_hadoop_does(job, tmp_path):
    done = mrctl("run", job, "-i", SAMPLE, "-o", tmp_path / "out", "-r", 2, "-p", "n=2")
    assert done.output() == b""
    assert read_parts(tmp_path / "out") == [
        best(2, ["order001", "order003"]),
        best(2, ["order002"]),
    ]
    assert read_manifest(tmp_path / "out")["columns"] == [
        "order",
        "user",
        "product",
        "price",
        "amount",
    ]


@both_jobs
def test_the_default_top_three_by_javas_string_hash(job, tmp_path):
    options = ["-o", tmp_path / "out", "-r", 2, "--partitioner", "java-string"]
    mrctl("run", job, "-i", SAMPLE, *options).output()
    assert read_parts(tmp_path / "out") == [
        best(3, ["order002"]),
        best(3, ["order001", "order003"]),
    ]


@both_jobs
@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("ann,4,7,rice,2.5\nann,1,7,salt,9\n", ["--columns", "user,quantity,order,product,price"]),
        ("User,Quantity,Order,Product,Price\nann,4,7,rice,2.5\nann,1,7,salt,9\n", []),
        (
            "7,x,rice,4,2.5,ann\n7,y,salt,1,9,ann\n",
            ["--columns", "order,code,product,quantity,price,user"],
        ),
        ('"7","ann","rice","2.5","4"\r\n7,ann,salt,9,1', []),
    ],
    ids=["columns", "header", "extra-columns", "quotes"],
)
def test_columns_are_found_by_name_or_else_by_place(top, job, text, options):
    assert top(job, text, *options).output() == b"7,ann,rice,2.5,10.0\n7,ann,salt,9.0,9.0\n"


def test_a_header_may_use_the_usual_names(top):
    text = "Buyer,Order ID,item,Qty,unit_price\nann,7,rice,4,2.5\n"
    assert top("order-topn", text).output() == b"7,ann,rice,2.5,10.0\n"


@both_jobs
def test_ties_go_by_product_then_user_then_price(top, job):
    text = "o,bob,b,6,1\no,bob,a,6,1\no,bob,a,3,2\no,ann,c,6,1\no,ann,a,6,1\n"
    expected = b"o,ann,a,6.0,6.0\no,bob,a,3.0,6.0\no,bob,a,6.0,6.0\no,bob,b,6.0,6.0\n"
    assert top(job, text, "-p", "n=4").output() == expected


@both_jobs
def test_a_short_order_gives_what_it_has_and_equal_rows_all_count(top, job):
    text = "long,u,p,2,1\n" * 4 + "short,u,p,1,1\n"
    assert top(job, text).output() == b"long,u,p,2.0,2.0\n" * 3 + b"short,u,p,1.0,1.0\n"


@both_jobs
def test_money_is_exact(top, job):
    """In floating point 0.1 * 3 would beat 0.30, and the last price would lose its cents."""
    text = "o,u,z,0.1,3\no,u,y,0.30,1\no,u,x,90071992547409.93,-100\n"
    expected = b"o,u,y,0.3,0.3\no,u,z,0.1,0.3\no,u,x,90071992547409.93,-9007199254740993.0\n"
    assert top(job, text).output() == expected


@both_jobs
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("o,u,p,cheap,1", "cheap"),
        ("o,u,p,1,3kg", "3kg"),
        ("o,u,p,1", "columns"),
        ("o,u,p,1e30,1e30", "38 digits"),
        ('o,u,"p,1,1', "quote"),
    ],
)
def test_a_bad_record_is_named_with_its_line_and_cause(top, job, row, cause):
    done = top(job, "o,u,p,1,1\n" * 30 + row + "\no,u,p,1,1\n", "--split-size", 64)
    done.assert_refused(1, "orders.csv:31", cause)


@both_jobs
@pytest.mark.parametrize("n", [1, 3, 1000])
def test_both_ways_to_a_top_n_equal_the_oracle(job, n, rng, tmp_path):
    data = oracle.random_orders(rng, 3000)
    (tmp_path / "in").write_bytes(data)
    options = ["-p", f"n={n}", "-r", 3, "--split-size", "20K"]
    mrctl("run", job, "-i", "in", "-o", "out", *options, cwd=tmp_path).output()
    assert read_parts(tmp_path / "out") == oracle.order_topn(data, n, 3)
