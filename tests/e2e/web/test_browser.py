"""The page and reports in headless Chromium. Anything on its console fails a test."""

import csv
import io
import shlex
import shutil

import pytest
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.keys import Keys

from browser import Browser
from cluster import wait_for
from page_client import NASTY, NOT_UTF8, Page
from product import BUILD, EXAMPLES, ROOT, mrctl, run, write_files

LONG_TITLE = "各品牌手机的最低价与最高价" * 8 + "x" * 100


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.driver.quit()


@pytest.fixture
def browser(chromium, cluster):
    """It leaves the page before the cluster stops."""
    chromium.reset()
    yield chromium
    complaints = chromium.complaints()
    chromium.open("about:blank")
    assert complaints == []


def open_report(browser, folder, **jobs):
    """Runs each job, whose arguments are given, and opens their report."""
    for name, arguments in jobs.items():
        mrctl("run", *arguments, "-o", name, cwd=folder).output()
    mrctl("report", *jobs, "-o", "r.html", cwd=folder).output()
    browser.open((folder / "r.html").as_uri())


def read_csv(content):
    assert content.startswith(b"\xef\xbb\xbf"), "without a BOM, Excel garbles Chinese"
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_a_job_is_followed_from_waiting_to_its_chart(browser, cluster, page, puppet):
    browser.open(page.url)
    browser.await_text("#jobs", "No jobs yet")
    browser.await_text("#workers", "No worker has joined")
    assert page.token not in browser.evaluate("location.href + document.cookie")

    puppet.script("map", "a", "fail")
    puppet.script("reduce", "a", "hold")
    puppet.submit("ab", "--name", "letters", "-r", 2)
    browser.element("#jobs a", "letters").click()
    browser.await_text(".waiting", "a worker to join")
    cluster.start_worker("alpha", "--slots", 2)
    browser.await_text(".phases", "2 of 2, 3 attempts")
    browser.await_text("h1 .badge", "running")
    browser.await_text("#timeline", "1 failed, 1 run again")
    assert browser.texts(".lane-name") == ["alpha"]
    assert browser.texts("#timeline .lanes rect.retry")[0].startswith("map 0 (retry): succeeded")

    puppet.release("reduce", "a")
    browser.await_text("#result figcaption", "count by letter")
    (chart,) = browser.charts()
    assert (chart["kind"], sorted(chart["labels"]), chart["series"]) == (
        "bars",
        ["a", "b"],
        [[1, 1]],
    )
    assert chart["painted"] and sorted(browser.rows()) == [["a", "1"], ["b", "1"]]
    assert "job: puppet" in browser.await_text("#spec")
    assert "MAP_INPUT_RECORDS2" in browser.await_text("#counters")
    assert all(url.startswith((f"http://{page.address}/", "data:")) for url in browser.requests())


def test_a_job_is_cancelled_by_keyboard(browser, cluster, page, puppet):
    cluster.start_worker("w")
    puppet.script("map", "a", "hold")
    job = puppet.submit("a")
    browser.open(page.url)
    browser.await_text("#jobs .badge", "running")

    def press(key):
        ActionChains(browser.driver).send_keys(key).perform()

    def focused():
        return browser.evaluate("document.activeElement.textContent")

    def tab_to(text):
        """Counts presses and not seconds, since a browser on a busy machine is slow at each."""
        assert any(press(Keys.TAB) or focused() == text for _ in range(200)), text

    tab_to("puppet")
    before = browser.texts("#jobs")
    wait_for(lambda: browser.texts("#jobs") != before, "an update, which must leave the focus")
    press(Keys.ENTER)
    browser.await_text("button", "Cancel job")
    tab_to("Cancel job")
    press(Keys.ENTER)
    assert (focused(), job.status()["state"]) == ("Keep running", "running")
    tab_to("Yes, cancel it")
    press(Keys.ENTER)
    browser.await_text("h1 .badge", "cancelled")
    job.wait().assert_refused(1, "cancelled")
    browser.element("a", "Cluster").click()
    browser.element("#jobs button", "Failed").click()
    browser.await_text("#jobs", "No failed jobs")
    browser.element("#jobs button", "Cancelled").click()
    browser.await_text("#jobs td", "to out")

    cluster.env["USER"] = "<i>ann & co"
    cluster.submit("wordcount", "-i", "/in", "--priority", "high")
    browser.element("#jobs button", "All").click()
    browser.await_text("#jobs td", "high priority")
    browser.element("#jobs td button", "<i>ann & co").click()
    wait_for(lambda: browser.texts("#jobs a") == ["wordcount"], "only that owner's jobs")
    browser.element("#jobs button", "of <i>ann & co").click()
    browser.await_text("#jobs a", "puppet")


def test_a_failure_shows_its_cause_and_log_as_text(browser, cluster, page, tmp_path):
    cluster.start_worker("<b>w<b>")
    name, shown = NASTY + NOT_UTF8, NASTY + "\ufffd"
    write_files(tmp_path, {name: "item,price\na,1\nb,<i>2万+\n"})
    job = ["aggregate", "-i", tmp_path / name, "-p", "compute=sum(price)", "--name", name]
    cluster.mrctl("submit", *job).assert_refused(1)
    browser.open(page.url)
    browser.await_text("#workers td", "<b>w<b>")
    assert browser.await_text("#jobs .problem").startswith(f"{shown}:3: column 2")
    browser.element("#jobs a", shown).click()
    assert f'{shown}:3: column 2 (price): "<i>2万+" is not' in browser.await_text(".cause")
    assert browser.texts("h1") == [f"{shown} failed"]
    assert "map 0 failed on <b>w<b>" in browser.await_text("#log", shown)
    assert "Mapfailed" in browser.await_text(".phases")
    wait_for(lambda: browser.driver.title.startswith(shown), "the title")
    assert browser.evaluate("document.querySelectorAll('img, b, i, main script').length") == 0


def test_skew_skipped_records_and_missing_rows_are_pointed_out(browser, cluster, page, tmp_path):
    cluster.start_worker("w")
    rows = "".join(f"{'hot' if number % 10 else number},{number}\n" for number in range(6000))
    write_files(tmp_path, {"in": f"key,n\n{rows}k,many\n"})
    job = ["topn", "-p", "by=n", "-p", "n=9999", "-p", "group=key", "-r", 4, "--name", LONG_TITLE]
    cluster.submit(*job, "-i", tmp_path / "in", "--max-bad-records", 1).finish()
    browser.open(f"{page.url}#/jobs/1")
    assert "the first 5,000 of 6,000 rows" in browser.await_text(".omissions")
    assert "Skew: partition" in browser.await_text("#partitions")
    assert len(browser.texts("#partitions rect.skewed")) == 1
    assert "Bad records skipped: 1" in browser.await_text("#notes", "in:6002")
    assert len(read_csv(browser.download())) == 1 + 5000
    browser.emulate(360, "dark")
    wait_for(lambda: not browser.overflows(), "the job to fit a phone")
    browser.element("a", "Cluster").click()
    browser.await_text("#jobs a", LONG_TITLE)
    assert not browser.overflows()


def test_a_streaming_job_shows_its_status_its_counters_and_its_columns(
    browser, cluster, page, tmp_path
):
    cluster.start_worker("w")
    mapper = f"""echo 'reporter:status:<b>warming up' >&2; echo 'reporter:counter:<i>,n,3' >&2
        until [ -e {tmp_path}/go ]; do sleep 0.05; done; cat"""
    write_files(tmp_path, {"in": "a\t2\nb\t5\n"})
    cluster.submit("stream", "-i", tmp_path / "in", "-p", f"mapper={mapper}")
    browser.open(f"{page.url}#/jobs/1")
    browser.await_text("#progress dd", "<b>warming up")
    (tmp_path / "go").touch()
    browser.await_text("#result figcaption")
    assert browser.rows() == [["b", "5"], ["a", "2"]] and browser.charts()[0]["series"] == [[5, 2]]
    assert "<i>,n" in browser.texts("#counters td")


def test_the_page_says_what_is_wrong_and_recovers(browser, rig):
    rig.start_master("--http", rig.reserve_address())
    page = Page.of(rig)
    browser.open(f"http://{page.address}/")
    browser.await_text("main", "run mrctl web")
    browser.open(f"{page.url}#/jobs/7")
    browser.await_text("h1", "There is no job 7")
    rig.submit("wordcount", "-i", "/in")
    browser.open(f"{page.url}#/jobs/1")
    browser.element("button", "Cancel job").click()
    rig.master.kill()
    browser.element("button", "Yes, cancel it").click()
    browser.await_text(".heading", "Not cancelled: the master does not answer")
    browser.await_text("#trouble", "does not answer")
    rig.start_master()
    wait_for(lambda: not browser.texts("#trouble"), "the warning to go")
    browser.open("about:blank")
    assert all("Failed to" in complaint for complaint in browser.complaints())


def test_the_report_of_the_five_analyses_opens_from_disk_alone(browser, tmp_path):
    path = tmp_path / "listings.html"
    run(EXAMPLES / "report-listings", path, env={"MINIMR_BUILD": str(BUILD)}).output()
    browser.open(path.as_uri())
    assert [url for url in browser.requests() if not url.startswith("data:")] == [path.as_uri()]
    charts = browser.charts()
    assert [chart["kind"] for chart in charts] == ["bars"] * 4 + ["range"]
    assert all(chart["painted"] for chart in charts)
    assert (charts[0]["labels"], charts[0]["series"]) == (["国产", "非国产"], [[11, 5]])
    assert browser.texts("#result-1 dd") == ["phones.txt", "16", "2"]
    laptops = [line.split("#--") for line in (EXAMPLES / "laptops.txt").read_text().splitlines()]
    assert charts[2]["series"] == [sorted((float(row[0]) for row in laptops), reverse=True)[:10]]
    assert charts[4]["series"][0][charts[4]["labels"].index("HUAWEI")] == [1199, 4988]
    browser.emulate(360, "dark")
    wait_for(lambda: not browser.overflows(), "the report to fit a phone")


def test_each_result_gets_the_chart_that_suits_it(browser, tmp_path):
    rows = ["2023-01-05;a;1.200,50", "2023-01-09;b;3,25", "2023-02-01;a;-7", "2023-12-31;a;"]
    write_files(tmp_path, {"in": "\n".join(["date;shop;price", *rows, ""])})

    def aggregate(group, compute):
        return ["aggregate", "-i", "in", "-p", f"group={group}", "-p", f"compute={compute}"]

    open_report(
        browser,
        tmp_path,
        months=aggregate("month(date)", "count,sum(price)"),
        spread=aggregate("shop", "count,max(price) as top,min(price) as bottom"),
        cheapest=[
            "topn",
            "-i",
            "in",
            "-p",
            "by=price",
            "-p",
            "order=asc",
            "-p",
            "select=shop,price",
        ],
        orders=["order-topn", "-i", EXAMPLES / "orders.csv", "-p", "n=1"],
        total=["aggregate", "-i", "in", "-p", "compute=sum(price)"],
        nothing=["grep", "-i", "in", "-p", "pattern=absent"],
    )
    months, spread, cheapest, orders = browser.charts()
    (points,) = months["series"]
    assert months["kind"] == "line"
    assert [(point["x"] - points[0]["x"], point["y"]) for point in points] == [
        (0, 2),
        (1, 1),
        (11, 1),
    ]
    assert (spread["kind"], spread["series"]) == ("range", [[[-7, 1200.5], [3.25, 3.25]]])
    assert (cheapest["labels"], cheapest["series"]) == (["a", "b", "a"], [[-7, 3.25, 1200.5]])
    assert (orders["labels"][0], orders["series"]) == ("order001 · 小米6", [[3999.8, 597, 3999.8]])
    assert browser.rows("#result-5") == [["1196.75"]]
    assert browser.texts("#result-6 .empty") == ["The result has no rows."]
    browser.element("#result-1 select", "sum(price)").send_keys(Keys.ARROW_DOWN)
    assert [point["y"] for point in browser.charts()[0]["series"][0]] == [1203.75, -7]


def test_the_chart_of_a_long_result_has_the_largest_of_all_its_rows(browser, tmp_path):
    words = [f"a{number}" for number in range(6000)] + ["zebra"] * 3 + ["yak"] * 2
    write_files(tmp_path, {"in": "\n".join(words)})
    counter = "reducer=uniq -c | awk '{print $2 \"\\t\" $1}'"
    streamed = ["stream", "-i", "in", "-p", "mapper=cat", "-p", counter]
    open_report(browser, tmp_path, counted=["wordcount", "-i", "in"], streamed=streamed)
    assert [(chart["labels"][:3], chart["series"]) for chart in browser.charts()] == [
        (["zebra", "yak", "a0"], [[3, 2] + [1] * 18])
    ] * 2
    assert "the largest 20 of all 6,002 rows" in browser.texts("figcaption")[0]


def test_a_ranking_charts_what_it_is_ranked_by_or_nothing(browser, tmp_path):
    write_files(tmp_path, {"in": "item,price,units,id\na,2,3,901\nb,5,4,902\n"})
    ranked = ["topn", "-i", "in", "-p"]
    open_report(
        browser,
        tmp_path,
        numbered=[*ranked, "by=2"],
        renamed=[*ranked, "by=price*units", "-p", "select=item,price * units as amount,id"],
        absent=[*ranked, "by=price*units"],
    )
    assert [chart["series"] for chart in browser.charts()] == [[[5, 2]], [[20, 6]]]
    assert browser.texts(".advice") == ["For a chart, add price*units to the job's select."]


def test_the_table_sorts_numbers_as_numbers_across_its_pages(browser, tmp_path, rng):
    amounts = rng.sample(range(-5000, 5000), 20)
    write_files(tmp_path, {"in": "k,v\n" + "".join(f'k{n},"¥{n:,}"\n' for n in amounts)})
    open_report(browser, tmp_path, out=["topn", "-i", "in", "-p", "by=v", "-p", "group=k"])
    for descending in (True, False):
        browser.element("th button", "v").click()
        first_page = browser.rows()
        browser.element(".pager button", "Next").click()
        keys = [key for key, _ in first_page + browser.rows()]
        assert keys == [f"k{amount}" for amount in sorted(amounts, reverse=descending)]
    assert [key for key, _ in read_csv(browser.download())[1:]] == keys


def test_a_report_tells_the_question_and_the_warnings_and_hides_no_digit(browser, tmp_path):
    rows = "".join(f"2023-{month:02}-01,United Kingdom,123456.78,2\n" for month in [1, 2, 3, 7])
    head = "InvoiceDate,Country,UnitPrice,Quantity\n2023-01-02,Norway,,3\n"
    write_files(tmp_path, {"in": head + rows})
    groups, compute = "month(InvoiceDate),Country", "sum(Quantity*UnitPrice)"
    job = ["-p", f"group={groups}", "-p", f"compute={compute}", "-p", "where=Quantity>0", "-r", 3]
    open_report(browser, tmp_path, out=["aggregate", "-i", "in", *job])
    question = f"aggregate · group: {groups} · compute: {compute} · where: Quantity>0"
    assert browser.texts(".question") == [question]
    assert browser.await_text(".notice.warn", "Empty cells").endswith(": 1")
    assert "dashed where there are no rows" in browser.await_text("figcaption")
    assert [row[0][-1] for row in browser.rows()] == list("11237")
    box = "document.querySelector('.scroll')"
    for width in (1000, 375):
        browser.emulate(width, "light")
        assert browser.evaluate(f"{box}.scrollWidth <= {box}.clientWidth"), width


def test_cells_stay_text_in_the_table_the_chart_and_the_csv(browser, tmp_path):
    formulas = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", " =1+1", "＝1+1", "007", "1" * 16]
    plain = [NASTY, "</script>", "华为", "-5", "-1,299.50", "a;=1+1", "two\nlines"]
    rows = [[cell, str(-number)] for number, cell in enumerate(formulas + plain)]
    csv.writer(table := io.StringIO(), quoting=csv.QUOTE_ALL).writerows([["=<b>", "n"], *rows])
    write_files(tmp_path, {NASTY: table.getvalue(), "bytes": b"caf\xe9\n"})
    ranked = ["topn", "-i", NASTY, "-p", "by=n", "-p", "n=99", "--name", NASTY, "--trim", "no"]
    open_report(browser, tmp_path, ranked=ranked, words=["wordcount", "-i", "bytes"])
    assert browser.rows() == [*rows, ["caf\ufffd", "1"]]
    assert NASTY in browser.charts()[0]["labels"]
    assert browser.texts("h2") == [NASTY, "words"] and browser.texts("dd")[0] == NASTY
    assert browser.evaluate("document.querySelectorAll('img, b, main script').length") == 0
    guarded = [[f"'{cell}" if cell in formulas else cell, number] for cell, number in rows]
    assert read_csv(browser.download()) == [["'=<b>", "n"], *guarded]


SHOP = {
    "sales.csv": "day,item,shop,price\n"
    + "".join(f"2024-0{n % 3 + 1}-1{n % 7},{n % 4},{'ab'[n % 2]},{n}\n" for n in range(24)),
    "items.csv": "id,name\n0,tea\n1,nuts\n2,rice\n3,salt\n",
}
BY_NAME = """SELECT name, count(*), sum(price) AS revenue -- <b>all</b>
FROM 'sales.csv' JOIN 'items.csv' ON item = id
GROUP BY name ORDER BY revenue DESC"""


def as_job(query):
    return ["sql", "-p", f"query={query}"]


def assert_draws_stages(browser, stages):
    """A row for each, with its figures, and a line for each edge."""
    rows = browser.evaluate(
        "[...document.querySelectorAll('.stages tbody tr')].map(row => [row.querySelector('strong')"
        ".textContent, row.cells[4].textContent, row.querySelectorAll('.edge').length])"
    )
    assert rows == [[s["label"], f"{s['rows']:,}", len(set(s["reads"]))] for s in stages]
    assert any(len(stage["reads"]) > 1 for stage in stages)


def test_a_query_shows_its_text_its_chart_and_its_stages(browser, cluster, page, tmp_path):
    write_files(tmp_path, SHOP)
    many = ["-p", "stages=many", "-p", "join=partitioned"]
    cluster.mrctl("sql", BY_NAME, *many, "--detach", "-o", "out", cwd=tmp_path).output()
    browser.open(f"{page.url}#/jobs/1")
    assert browser.await_text("#query pre") == BY_NAME
    assert browser.texts(".overall strong") == ["0%"] and browser.texts(".phases") == []
    cluster.start_worker("w")
    browser.await_text("#result figcaption", "revenue by name")
    (chart,) = browser.charts()
    assert (chart["labels"], chart["series"]) == (
        ["salt", "rice", "nuts", "tea"],
        [[78, 72, 66, 60]],
    )
    assert browser.texts(".overall strong") == ["100%"]
    assert browser.evaluate("document.querySelectorAll('b').length") == 0
    stages = page.get("jobs/1")["stages"]
    assert_draws_stages(browser, stages)
    browser.emulate(360, "dark")
    wait_for(lambda: not browser.overflows(), "the query to fit a phone")
    assert len(browser.texts(".stages .narrow-only")) == len(stages)

    mrctl("report", "out", "-o", "r.html", cwd=tmp_path).output()
    browser.open((tmp_path / "r.html").as_uri())
    assert browser.texts(".query") == [BY_NAME] and browser.charts()[0]["labels"] == chart["labels"]
    assert_draws_stages(browser, stages)


def test_each_query_gets_the_chart_that_suits_it(browser, tmp_path):
    write_files(tmp_path, SHOP)
    queries = {
        "months": "date_trunc('month', day), shop, sum(price) FROM 'sales.csv' GROUP BY ALL",
        "ids": "item AS item_id, max(price) FROM 'sales.csv' GROUP BY 1 ORDER BY 1 DESC",
        "spread": "shop, min(price), max(price) FROM 'sales.csv' GROUP BY 1",
        "histogram": "price // 10 AS tens, count(*) FROM 'sales.csv' GROUP BY 1",
        "repeats": "shop, price FROM 'sales.csv'",
        "digits": "name, id::text AS label FROM 'items.csv'",
        "total": "count(*), sum(price) FROM 'sales.csv'",
    }
    open_report(browser, tmp_path, **{name: as_job(f"SELECT {q}") for name, q in queries.items()})
    months, ids, spread, histogram = browser.charts()
    assert months["kind"] == "line" and len(months["series"]) == 2
    assert [point["x"] % 12 for point in months["series"][0]] == [0, 1, 2]
    assert (ids["labels"], ids["series"]) == (list("3210"), [[23, 22, 21, 20]])
    assert (spread["kind"], spread["series"]) == ("range", [[[0, 22], [1, 23]]])
    assert (histogram["labels"], histogram["series"]) == (list("012"), [[10, 10, 4]])
    assert browser.rows("#result-5")[:3] == [["a", "0"], ["b", "1"], ["a", "2"]]


def test_a_part_is_not_passed_off_as_the_whole_and_the_named_command_gives_that(browser, tmp_path):
    long = as_job("SELECT '=' || range AS formula FROM range(6000)")
    cut = as_job("SELECT repeat('x', 2000) AS cell")
    open_report(browser, tmp_path, **{"it's long": long, "cut": cut, "whole": as_job("SELECT 1")})
    assert browser.texts("button.download") == ["Download CSV of this part only"] * 2 + [
        "Download CSV"
    ]
    assert (
        browser.texts(".omissions strong") == ["This page cannot download the whole result. "] * 2
    )
    mrctl(*shlex.split(browser.texts(".omissions code")[0])[1:], cwd=tmp_path).output()
    saved = read_csv((tmp_path / "result.csv").read_bytes())
    assert saved == [["formula"], *([f"'={number}"] for number in range(6000))]
    assert read_csv(browser.download()) == saved[:5001]


def test_rows_of_totals_and_rows_with_no_partner_are_warned_of(browser, tmp_path):
    write_files(tmp_path, {"l": "k,n\na,1\nb,2\nc,4\nTotal,7\n", "r": "k,v\na,5\nz,6\n"})
    open_report(browser, tmp_path, out=["join", "-pleft=l", "-pright=r", "-pon=k", "--drop-totals"])
    assert browser.texts(".notice.warn") == [
        "Rows of totals passed over: 1",
        "Rows of the left table that found no match: 2",
        "Rows of the right table that found no match: 1",
    ]


def test_a_history_and_results_of_format_1_keep_their_charts(browser, rig):
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / "v1" / "history.tar.gz", rig.folder)
    expected = {
        "ranges": [[[[4, 9], [2.5, 3]]]],
        "ranking": [[[18, 8]]],
        "orders": [[[3999.8, 597, 3999.8]]],
        "lines": [],
        "streamed": [[[9, 3]]],
    }
    rig.start_master()
    url = Page.of(rig).url
    for job, (name, series) in enumerate(expected.items(), 1):
        browser.open(f"{url}#/jobs/{job}")
        browser.await_text("h1", name)
        browser.await_text("#result .cells")
        assert [chart["series"] for chart in browser.charts()] == series
        assert browser.texts(".overall strong") == ["100%"] and browser.texts("#timeline rect")
    mrctl("report", *expected, "-o", "r.html", cwd=rig.folder).output()
    browser.open((rig.folder / "r.html").as_uri())
    assert [chart["series"] for chart in browser.charts()] == [
        series for charts in expected.values() for series in charts
    ]
    assert (
        browser.texts(".question")[0] == "aggregate · group: item · compute: min(price),max(price)"
    )
