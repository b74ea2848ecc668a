import csv
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from urllib.parse import parse_qsl, urlsplit

import pytest
from spendtide.report.explorer.periods import periods
from spendtide.schemas.month import Month
from support.exploring import amount, explored
from support.projects import ingest, query, run
from support.shop import STATEMENT_HEADER, STATEMENTS, Shop
from support.simulated import correct_an_order

MARKUP = "<script>alert(1)</script> O'Hara & {{7*7}}"
CARDS = """
[sources.cards.orders]
files = "inbox/*"
columns = { order_id = "id", order_date = "date", total = "total", supplier_name = "supplier", company_name = "unit" }
dimensions = { site = "site" }
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Fourteen months in which North buys for 10 on each of 28 days, and South for 1, and twice that in 2025."""
    shop = Shop(tmp_path_factory.mktemp("shop"), CARDS, "fiscal_year_start = 4")
    rows = [
        f"{unit}{month}-{day},{month}-{day:02},{price * (month.year - 2023)},{supplier},{unit},{site}"
        for month in Month(2024, 1).through(Month(2025, 2))
        for day in range(1, 29)
        for unit, supplier, price, site in (("North", "Acme", 10, "York"), ("South", MARKUP, 1, "=1+1"))
    ]
    shop.deliver("a.csv", "id,date,total,supplier,unit,site", *rows)
    with explored(shop.folder) as explorer:
        yield explorer


@pytest.fixture(scope="module")
def analysed(small_market):
    with explored(small_market.folder) as explorer:
        yield explorer


def test_periods_follow_the_fiscal_year_and_end_with_the_data():
    found = periods(Month(2024, 1).through(Month(2025, 2)), 4)
    assert {key: found[key].span for key in ("2024", "2025", "2025-Q1", "ytd-2024-05", "12m-2025-01")} == {
        "2024": "Jan 2024 to Mar 2024",
        "2025": "Apr 2024 to Feb 2025",
        "2025-Q1": "Apr 2024 to Jun 2024",
        "ytd-2024-05": "Apr 2024 to May 2024",
        "12m-2025-01": "Feb 2024 to Jan 2025",
    }


def test_a_period_is_compared_with_the_year_before_only_if_that_is_covered(shop):
    quarter = shop.page("/?period=2025-Q4")
    assert quarter.total == 2 * 28 * 22 and "+100.0% +DKK 616, from DKK 616" in quarter.text
    assert quarter.column("company", "Year before") == ["560.00", "56.00"]
    year = shop.page("/?period=2025")
    assert "no complete figures for April 2023" in year.text and "Year before" not in year.text


def test_a_total_opens_down_to_the_row_of_a_file(shop):
    site = shop.page(shop.page("/").link("York"))
    assert site.total == 560 and sum(site.parts("orders")) == 560
    order = shop.page(site.links("orders")[0])
    assert order.total == 20 and "a.csv, row 730" in order.text


def test_tables_sort_page_and_download(shop):
    first = shop.page("/?period=2025-02&show=orders")
    second = shop.page(shop.page(first.link("Show more", "orders")).link("Next", "orders"))
    assert "51 to 56 of 56" in second.text and second.parts("orders") == [2] * 6 + [604]
    newest = shop.page(first.link("Date", "orders"))
    assert newest.column("orders", "Date")[0] == "2025-02-28"
    rows = list(csv.DictReader(shop.client.get(newest.link("Download", "orders")).text.splitlines()))
    assert len(rows) == 56 and sum(Decimal(row["Spend"]) for row in rows) == first.total


def test_users_text_stays_text(shop):
    overview = shop.page("/")
    own = shop.page(overview.link(MARKUP))
    assert own.total == 56 and own.tree.findtext(".//h1") == MARKUP and not own.tree.xpath("//script")
    assert shop.page("/search?q=o'hara").column("supplier", "Name") == [MARKUP]
    assert "'=1+1" in shop.client.get(overview.link("Download", "by.site")).text
    assert shop.page("/?by.site=' OR true --").total == 0


@pytest.mark.parametrize(
    "address",
    [
        "/?period=1999",
        "/?supplier=x",
        "/?by.colour=red",
        "/?segment=x",
        "/order?id=%00",
        "/finding",
        "/nowhere",
    ],
)
def test_an_address_that_names_nothing_says_so(shop, address):
    assert shop.client.get(address).status_code == 404


def test_strangers_see_and_change_nothing(shop):
    stranger, own, form = shop.stranger(), {"Origin": shop.url}, {"id": "x", "choice": "dismiss"}
    neighbour = {"Origin": "http://127.0.0.1:1"}
    refusals = [
        (401, stranger.get("/?download=company")),
        (401, stranger.post("/answer", data=form, headers=own)),
        (401, stranger.post("/", data={"password": "guess"}, headers=own)),
        (403, stranger.post("/", data={"password": shop.password}, headers=neighbour)),
        (400, shop.client.get("/", headers={"Host": "shop.example"})),
        (403, shop.client.get("/", headers=neighbour)),
        (403, shop.client.get("/", headers={"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"})),
        (403, shop.client.post("/answer", data=form, headers=neighbour)),
        (403, shop.client.post("/answer", data=form)),
        (413, shop.post("/answer", id="x" * 20_000)),
    ]
    assert [response.status_code for _, response in refusals] == [status for status, _ in refusals]
    assert not any("North" in response.text or response.cookies for _, response in refusals)


def test_at_each_level_the_parts_add_up_and_equal_sql_on_the_lines(analysed, small_market):
    address = f"/?period=12m-{small_market.months[-1]}"
    for step in ("company", "supplier", "category", "buyer", "item"):
        address = analysed.page(address).links(step)[0]
        page, filters = analysed.page(address), dict(parse_qsl(urlsplit(address).query)[1:])
        columns = [name if name == "category" else f"{name}_id" for name in filters]
        where = " AND ".join(f"{column} = ?" for column in columns)
        lines = f"SELECT sum(spend) FROM features.trade_monthly WHERE {where}"
        lines = (
            lines.replace("spend) FROM features.trade_monthly", "amount) FROM features.lines")
            if step == "item"
            else lines
        )
        assert page.total == round(query(small_market.folder, lines, *filters.values()).item(), 2)
        for table in {"company", "supplier", "category", "buyer", "item", "source", "orders"} & {
            *page.tables
        }:
            assert sum(page.parts(table)) == pytest.approx(page.total, abs=Decimal("0.06")), table


def test_every_section_opens_and_so_does_the_first_link_of_each_table(analysed):
    links = [
        link
        for section in analysed.page("/analyses").tree.xpath("//nav[@class='sections']/a/@href")
        for link in analysed.page(f"{section}&show=method").tree.xpath("//tbody/tr[1]//a/@href")
    ]
    assert links
    for link in links:
        assert analysed.page(link).total.is_finite(), link


def test_the_method_is_shown_only_when_asked_for(analysed):
    page = analysed.page("/analyses?view=Segments")
    assert "BIC" not in page.text
    assert "BIC" in analysed.page(page.link("How this was worked out")).text


def test_a_question_that_the_data_cannot_answer_says_so(analysed):
    assert "cannot answer" in analysed.page("/analyses?view=Contracts").text
    assert "cannot answer" not in analysed.page("/analyses?view=Savings").text


def test_a_finding_opens_to_orders_that_make_its_amount(analysed, small_market):
    own_id, spend = query(
        small_market.folder,
        "SELECT finding_id, amount FROM latest.findings WHERE kind = 'bypassed' ORDER BY rank",
    ).row(0)
    page = analysed.page(
        next(link for link in analysed.page("/findings").links("findings") if own_id in link)
    )
    assert "What to do" in page.text and amount(page.column("subject", "Amount", "tfoot")[-1]) == round(
        spend, 2
    )


def test_a_dismissed_finding_leaves_the_lists_at_once_and_can_come_back(market):
    settings = market / "spendtide.toml"
    before = settings.read_text("utf-8")
    with explored(market) as explorer:
        first = explorer.page("/findings").links("findings")[0]
        own_id = first.rpartition("=")[2]
        assert "at the next run" in explorer.post("/answer", id=own_id, choice="dismiss").text
        assert first not in explorer.page("/findings").links("findings")
        assert set(before.splitlines()) < set(settings.read_text("utf-8").splitlines())
        explorer.post("/answer", id=own_id, choice="keep")
        assert first in explorer.page("/findings").links("findings")


def january(shop, name, price):
    return shop.deliver(
        name, STATEMENT_HEADER, *(f"2024-01-{day:02},{price},{name[0]}{day % 2}" for day in range(1, 32))
    )


def test_a_review_is_answered_and_the_figures_follow(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    january(shop, "a.csv", 10)
    assert shop.deliver("b.csv", STATEMENT_HEADER, "2024-01-31,10,a1", "2024-02-01,7,a0").problem
    with explored(tmp_path) as explorer:
        [own_id] = explorer.page("/reviews").tree.xpath("//input[@name='id']/@value")
        assert explorer.post("/answer", id=own_id, choice="nonsense").status_code == 409
        assert explorer.post("/answer", id=own_id, choice="add").status_code == 200
        assert explorer.page("/?period=2024-01").total == 320
        assert "Nothing is in doubt" in explorer.page("/reviews").text


def test_pages_follow_a_publish_and_never_mix_two(tmp_path):
    shop = Shop(tmp_path, STATEMENTS.replace("files =", 'load = "add"\nfiles ='))
    january(shop, "a.csv", 10)
    with explored(tmp_path) as explorer, ThreadPoolExecutor() as pool:
        totals = [explorer.page("/").total]
        publishing = pool.submit(january, shop, "b.csv", 1)
        while totals[-1] == 310:
            is_done, page = publishing.done(), explorer.page("/?show=orders")
            assert sum(page.parts("supplier")) == sum(page.parts("orders")) == page.total
            assert page.total == 341 or not is_done
            totals.append(page.total)
    assert set(totals) == {310, 341}


def test_findings_say_when_a_late_correction_has_outdated_them(analysed, market, small_market):
    correct_an_order(market, small_market.months[-1])
    ingest(market)
    with explored(market) as corrected:
        for address in ("/", "/findings", corrected.page("/findings").links("findings")[0], "/analyses"):
            assert "out of date" in corrected.page(address).text
            assert "out of date" not in analysed.page(address).text


def test_a_source_that_starts_within_a_month_is_no_growth(tmp_path):
    sources = [CARDS.replace("cards", name).replace("*", f"{name}*") for name in ("old", "new")]
    shop, header = Shop(tmp_path, "".join(sources)), "id,date,total,supplier,unit,site"
    days = [f"{month}-{day:02}" for month in Month(2024, 1).through(Month(2025, 2)) for day in range(1, 29)]
    for name, own_days in (("old", days), ("new", days[-34:])):
        shop.drop(f"{name}.csv", header, *(f"{day},{day},10,Acme,North,York" for day in own_days))
    ingest(tmp_path)
    with explored(tmp_path) as explorer:
        both = explorer.page("/?period=2025-01")
        assert both.total == 340 and "The source new does not cover both years" in both.text
        assert "The source new covers only part of January 2025" in both.text
        assert "+0.0%" in explorer.page("/?period=2025-01&source=old").text


@pytest.mark.parametrize("closed", ["", '[sources.old]\nlast_month = "2024-01"'])
def test_a_month_that_a_source_has_not_delivered_says_so_unless_it_has_closed(tmp_path, closed):
    sources = [CARDS.replace("cards", name).replace("*", f"{name}*") for name in ("old", "new")]
    shop = Shop(tmp_path, closed + "".join(sources).replace("{ site", "{ name"))
    days = [f"2024-0{month}-{day:02}" for month in (1, 2) for day in range(1, 29)]
    for name, own_days in (("old", days[:28]), ("new", days)):
        rows = (f"{day},{day},10,Acme,North,{name} town" for day in own_days)
        shop.drop(f"{name}.csv", "id,date,total,supplier,unit,site", *rows)
    ingest(tmp_path)
    with explored(tmp_path) as explorer:
        text = explorer.page("/?period=2024-02").text
        assert ("The source old has delivered nothing for February 2024" in text) == (not closed)
        assert explorer.page("/search?q=old+town").column("by.name", "Last seen") == ["Jan 2024"]


def test_a_month_that_the_gate_blocks_says_so(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    rows = [f"2024-01-{day:02},{total},Acme" for day in range(1, 32) for total in (day, "x")]
    shop.drop("a.csv", STATEMENT_HEADER, *rows, *(f"2024-01-{day:02},100,Bolt" for day in range(1, 32)))
    assert "blocked" in str(run(tmp_path).problem)
    with explored(tmp_path) as explorer:
        assert "January 2024 failed its checks" in explorer.page("/").text


def test_a_price_that_was_credited_is_not_in_the_average(tmp_path):
    fields = (
        'order_date = "date", supplier_name = "s", description = "item", quantity = "q", unit_price = "p"'
    )
    shop = Shop(tmp_path, f'[sources.shop.lines]\nfiles = "inbox/*"\ncolumns = {{ {fields} }}')
    rows = [f"2024-01-{day:02},Acme,Blue pen,2,10" for day in range(1, 32)]
    rows += [f"2024-02-{day:02},Acme,Blue pen,2,10" for day in range(1, 30)]
    rows += ["2024-01-05,Acme,Blue pen,50,90", "2024-01-09,Acme,Blue pen,-50,90"]
    shop.drop(
        "a.csv", "date,s,item,q,p", *rows, "2024-01-31,Acme,Blue pen,40,10", "2024-02-01,Acme,Blue pen,-42,10"
    )
    run(tmp_path)
    with explored(tmp_path) as explorer:
        page = explorer.page("/?supplier=shop:acme&period=2024-Q1")
        assert (page.column("prices", "Quantity"), page.column("prices", "Price")) == (["118"], ["DKK 10.00"])
        assert explorer.page(page.links("prices")[0]).column("prices", "Quantity") == ["56", "62"]
