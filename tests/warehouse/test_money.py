import pytest
from spendtide.schemas.errors import ExportError, SettingsError
from support.projects import answer, ingest
from support.sheets import xlsx
from support.shop import LINE_HEADER, ORDER_HEADER, ORDERS_AND_LINES, Shop

FOREIGN = (
    f"{ORDER_HEADER},currency",
    "1,2024-01-05,100,a,Co,A,EUR",
    "2,2024-02-05,100,a,Co,A,eur",
    "3,2024-02-05,100,a,Co,A,",
)


def test_orders_and_lines_take_the_rate_in_force_on_their_day(tmp_path):
    shop = Shop(tmp_path, settings='rates = "rates.csv"')
    shop.write(
        "rates.csv", "Currency;Date;Rate", "EUR;2024-01-01;7,45", "EUR;2024-02-01;7,5", "EUR;2024-02-06;9"
    )
    shop.drop("lines.csv", LINE_HEADER, "1,pen,60", "1,ink,")
    shop.deliver("orders.csv", *FOREIGN)
    assert shop.rows(
        "SELECT total, original_total, original_currency FROM core.orders ORDER BY order_id"
    ) == [
        (745, 100, "EUR"),
        (750, 100, "EUR"),
        (100, 100, "DKK"),
    ]
    assert shop.rows("SELECT amount FROM core.order_lines ORDER BY line_number") == [(447,), (298,)]
    shop.write("rates.csv", "currency,rate", "EUR,0.00005123")
    ingest(tmp_path)
    assert shop.value("SELECT total FROM core.orders WHERE order_id = '1'") == 0.005123


def test_rates_of_a_run_that_was_killed_and_undone_are_no_ground_for_a_restatement(tmp_path):
    shop, build = Shop(tmp_path, settings='rates = "rates.csv"'), tmp_path / ".spendtide" / "build.duckdb"

    def changes_at(rate):
        shop.write("rates.csv", "currency,rate", f"EUR,{rate}")
        return ingest(tmp_path).ingested.changes

    shop.drop("orders.csv", f"{ORDER_HEADER},currency", "1,2024-01-05,100,a,Co,A,EUR")
    changes_at(7)
    checkpointed = build.read_bytes()
    changes_at(8)
    build.write_bytes(checkpointed)
    changes_at(7)
    assert [(change.spend_before, change.spend_after) for change in changes_at(9)] == [(700, 900)]


def test_a_rate_in_a_workbook_keeps_its_tenth_decimal(tmp_path):
    shop = Shop(tmp_path, settings='rates = "rates.xlsx"')
    (tmp_path / "rates.xlsx").write_bytes(
        xlsx([["currency", "rate"], ["IDR", 0.0000582514], ["IRR", 9.234e-7]])
    )
    rows = ("1,2024-01-05,1000000000,a,Co,A,IDR", "2,2024-01-05,1000000000,a,Co,A,IRR")
    shop.deliver("orders.csv", f"{ORDER_HEADER},currency", *rows)
    assert shop.rows("SELECT total FROM core.orders ORDER BY order_id") == [(58_251.4,), (923.4,)]


def test_a_currency_without_a_rate_stops_the_load(tmp_path):
    with pytest.raises(SettingsError, match="2024-01-05 are in EUR"):
        Shop(tmp_path).deliver("orders.csv", *FOREIGN)
    assert not (tmp_path / "warehouse.duckdb").exists()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["EUR,2024-01-01,7,45"], "row 2 has more cells"),
        (['EUR,2024-01-01,"7,450"'], "may be in thousands"),
        (['EUR,2024-01-01,"7,45"', "XAU,2024-01-01,14.000"], "row 3 has a rate that may be in thousands"),
        (["EUR,01/02/2024,7.45"], "YYYY-MM-DD"),
        (["EUR,2024-01-01,0"], "above zero"),
        (["EUR,2024-01-01,7.4", "EUR,2024-01-01,7.5"], "row 3 gives a second rate"),
    ],
)
def test_a_doubtful_rate_is_refused(tmp_path, rows, message):
    shop = Shop(tmp_path, settings='rates = "rates.csv"')
    shop.write("rates.csv", "currency,date,rate", *rows)
    with pytest.raises(ExportError, match=message):
        shop.deliver("orders.csv", ORDER_HEADER, "1,2024-01-05,100,a,Co,A")


def test_a_write_off_is_no_order_placed_but_a_free_sample_is(tmp_path):
    sources = """
        [sources.shop.lines]
        files = "inbox/*"
        columns = { order_id = "id", order_date = "date", quantity = "units", unit_price = "price" }"""
    shop = Shop(tmp_path, sources)
    rows = ("damaged,2024-01-05,-4,0", "sample,2024-01-05,1,0", "swap,2024-01-05,1,9", "swap,2024-01-05,-1,9")
    shop.deliver("lines.csv", "id,date,units,price", *rows)
    flags = shop.rows("SELECT order_id, is_activity FROM core.orders ORDER BY ALL")
    assert flags == [("damaged", False), ("sample", True), ("swap", True)]


def test_a_remark_on_stock_does_not_name_an_item(tmp_path):
    sources = """
        [sources.shop.lines]
        files = "inbox/*"
        columns = { order_date = "date", item_number = "no", description = "text", quantity = "n", amount = "sum" }"""
    shop = Shop(tmp_path, sources)
    rows = (
        "2024-01-05,1,Damaged,-4,0",
        "2024-02-05,1,Board,1,9",
        "2024-02-06,2,Vase,1,9",
        "2024-02-07,3,Sample,1,0",
    )
    shop.deliver("lines.csv", "date,no,text,n,sum", *rows, *["2024-02-01,2,Found,5,0"] * 2)
    assert shop.rows("SELECT name FROM core.items ORDER BY item_number") == [
        ("Board",),
        ("Vase",),
        ("Sample",),
    ]


def test_credits_are_spend_but_not_activity_and_cancelled_orders_are_neither(tmp_path):
    shop = Shop(tmp_path, f'[sources.shop]\ncancelled_statuses = ["Annulleret"]\n{ORDERS_AND_LINES}')
    rows = ("1,2024-01-05,100,a,Co,A,sendt", "2,2024-01-05,-30,a,Co,A,", "3,2024-01-05,50,a,Co,A,ANNULLERET")
    shop.deliver("orders.csv", f"{ORDER_HEADER},status", *rows)
    flags = shop.rows("SELECT is_spend, is_activity FROM core.orders ORDER BY order_id")
    assert flags == [(True, True), (True, False), (False, False)]
    assert shop.rows("SELECT orders, spend FROM meta.months") == [(1, 70)]


def test_lines_in_another_currency_than_their_header_are_refused(tmp_path):
    shop = Shop(tmp_path)
    shop.drop("lines.csv", LINE_HEADER, "1,pen,€60")
    with pytest.raises(ExportError, match="has a line in EUR"):
        shop.deliver("orders.csv", f"{ORDER_HEADER},currency", "1,2024-01-05,60,a,Co,A,DKK")


def test_rates_to_the_old_currency_are_refused_once_the_currency_changes(tmp_path):
    shop = Shop(tmp_path, settings='rates = "rates.csv"')
    shop.write("rates.csv", "currency,rate", "USD,6.9")
    shop.deliver("orders.csv", f"{ORDER_HEADER},currency", "1,2024-01-05,5000,a,Co,A,USD")
    shop.write("spendtide.toml", 'currency = "EUR"', 'rates = "rates.csv"', ORDERS_AND_LINES)
    with pytest.raises(SettingsError, match=r"from DKK to EUR.*6\.9 for USD"):
        ingest(tmp_path)
    shop.write("rates.csv", "currency,rate,to", "USD,6.9,DKK", "USD,0.92,EUR")
    [change] = ingest(tmp_path).ingested.changes
    assert (change.spend_before, change.spend_after) == (34_500, 4_600)
    assert change.cause == "changed the currency from DKK to EUR; changed the rates"


def test_a_rate_for_the_projects_own_currency_shows_the_rates_to_be_to_another(tmp_path):
    shop = Shop(tmp_path, settings='rates = "rates.csv"')
    shop.write("rates.csv", "currency,rate", "USD,0.92", "DKK,0.134")
    with pytest.raises(ExportError, match="row 3 has a rate for DKK itself"):
        shop.deliver("orders.csv", *FOREIGN)


def test_a_rate_ten_years_old_is_a_review(tmp_path):
    shop = Shop(tmp_path, settings='rates = "rates.csv"')
    shop.write("rates.csv", "currency,date,rate", "EUR,2014-01-01,7")
    assert "is that of 2014-01-01" in shop.deliver("orders.csv", *FOREIGN).problem
    answer(tmp_path, shop.value("SELECT review_id FROM meta.reviews WHERE amount = 1400"), "accept")
    assert shop.value("SELECT sum(total) FROM core.orders") == 1500


def test_a_rate_that_names_the_projects_currency_cannot_contradict_one_that_does_not(tmp_path):
    shop = Shop(tmp_path, settings='rates = "rates.csv"')
    shop.write("rates.csv", "currency,rate,to", "EUR,7,", "EUR,1.1,USD", "EUR,8,DKK")
    with pytest.raises(ExportError, match="row 4 gives a second rate"):
        shop.deliver("orders.csv", *FOREIGN)


def test_a_rate_that_is_the_wrong_way_up_is_a_review(tmp_path):
    shop = Shop(tmp_path, settings='rates = "rates.csv"')
    # JPY is inverted from February on, and GBP throughout. The large order in SEK would be larger still if it were.
    rates = ("JPY,,0.05", "JPY,2024-02-01,20", "GBP,,0.125", "EUR,,7.5", "SEK,,0.625")
    shop.write("rates.csv", "currency,date,rate", *rates)
    # The order in EUR is 75 times the usual size, but it is just one.
    amounts = [*["1000,DKK"] * 5, "20000,JPY", *["125,GBP"] * 5, "10000,EUR", "8000000,SEK"]
    rows = [f"{n},2024-01-05,a,Co,A,{amount}" for n, amount in enumerate(amounts, 1)]
    header = "id,date,buyer,company,supplier,total,currency"
    assert shop.deliver("orders.csv", header, *rows, "99,2024-02-05,a,Co,A,20000,JPY").problem
    assert shop.rows("SELECT review_id, amount FROM meta.reviews ORDER BY 1") == [
        ("1-inverted_rate-GBP-below-DKK", 5 * (1000 - 15.625)),
        ("1-inverted_rate-JPY-above-DKK", 400_000 - 1000),
    ]
    shop.write("rates.csv", "currency,date,rate", rates[0], *rates[2:])
    answer(tmp_path, "1-inverted_rate-GBP-below-DKK", "accept")
    assert shop.rows("FROM meta.reviews") == []
    assert shop.value("SELECT sum(total) FROM core.orders") == 5000 + 2000 + 5 * 15.625 + 75_000 + 5_000_000
