import pytest
from spendtide.mining.analyses.off_marketplace.tables import ITEMS_UNKNOWN, NOT_USED
from spendtide.warehouse.loading import writing
from support.projects import answer, assert_same_tables, ingest, run, tables
from support.shop import Shop

SOURCE = """
    [sources.{0}]
    channel = "{1}"
    orders.files = "inbox/{0}*"
    orders.columns = {{ order_id = "id", order_date = "date", total = "total", company_name = "co", supplier_name = "by" }}
    """  # noqa: E501
MARKET = SOURCE.format("market", "marketplace")
SOURCES = MARKET + SOURCE.format("invoices", "outside")
WITH_SHOP = SOURCES + SOURCE.format("shop", "marketplace")
HEADER = "id,date,total,co,by"
WITH_LEDGER = f"""{SOURCES}
    [sources.ledger]
    channel = "outside"
    orders.files = "inbox/ledger*"
    orders.columns = {{ order_id = "id", order_date = "date", total = "total", supplier_name = "by" }}"""

# Orders, invoices, and the order that each invoice matches. Each case has a supplier of its own.
CASES = {
    "after month end": (["01-30 100"], ["02-12 100"], [0]),
    "with VAT on either side": (["01-05 80.02", "01-05 500"], ["01-09 100.03", "01-09 400"], [0, 1]),
    "two equal orders, one invoice": (["01-05 100", "01-06 100"], ["01-20 100"], [0]),
    "one order, two equal invoices": (["01-05 100"], ["01-10 100", "01-20 100"], [0, None]),
    "equal orders in turn": (["01-05 100", "02-10 100"], ["02-15 100", "03-20 100"], [0, 1]),
    "one order, invoices in two months": (["01-25 100"], ["01-28 100", "02-02 100"], [0, None]),
    "orders of one day, invoiced over three months": (
        ["01-30 100", "01-30 100", "01-30 100"],
        ["01-31 100", "02-02 100", "03-01 100", "03-02 100"],
        [0, 1, 2, None],
    ),
    "equal charges of one day, beside nearly equal ones": (
        ["01-05 100", "01-05 100.01", "01-05 100"],
        ["01-09 100", "01-09 99.99", "01-09 100", "01-09 100"],
        [0, 1, 2, None],
    ),
    "the same amount before one with VAT": (["01-05 100"], ["01-10 125", "01-20 100"], [None, 0]),
    "too late, too early, another amount": (
        ["01-20 100"],
        ["03-15 100", "01-10 100", "01-25 101"],
        [None] * 3,
    ),
    "never an order of a later month": (["02-01 100"], ["01-31 100"], [None]),
    "a credit": (["01-05 100", "01-06 -100"], ["01-20 -100"], [1]),
}


def with_cases(folder):
    shop = Shop(folder, SOURCES)
    for side, name in enumerate(("market", "invoices")):
        rows = [
            f'"{case}/{number}",2024-{text.replace(" ", ",")},Co,"{case}"'
            for case, sides in CASES.items()
            for number, text in enumerate(sides[side])
        ]
        shop.drop(f"{name}.csv", HEADER, *rows)
    ingest(folder)
    return shop


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return with_cases(tmp_path_factory.mktemp("matching"))


@pytest.mark.parametrize("case", CASES)
def test_invoices_match_orders_one_to_one(shop, case):
    invoices = f"FROM core.orders WHERE source = 'invoices' AND source_supplier = '{case}' ORDER BY order_id"
    expected = [(None, True) if order is None else (f"{case}/{order}", False) for order in CASES[case][2]]
    assert shop.rows(f"SELECT matched_order_id, is_spend {invoices}") == expected


def test_months_written_one_by_one_equal_those_written_together(shop, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "BATCH_ORDERS", 1)
    assert_same_tables(tables(with_cases(tmp_path).folder), tables(shop.folder))


BY_LINE = f"""{MARKET}
    [sources.invoices]
    channel = "outside"
    orders.files = "inbox/invoices*"
    orders.columns = {{ order_date = "date", total = "total", company_name = "co", supplier_name = "by" }}
    orders.dimensions = {{ invoice = "id" }}"""

# Orders, a ledger's rows with their invoice's number, and the order that each row matches.
ROWS = {
    "lines": (["01-05 100"], ["a 01-09 70", "a 01-09 30"], [0, 0]),
    "with VAT and a discount": (["01-05 80"], ["a 01-09 90", "a 01-09 -10", "a 01-09 20"], [0, 0, 0]),
    "a row for each order": (["01-05 70", "01-06 30"], ["a 01-09 70", "a 01-09 30"], [0, 1]),
    "an order each before one together": (
        ["01-03 100", "01-04 80", "01-05 50", "01-05 50"],
        ["a 01-09 50", "a 01-09 50", "b 02-09 100", "c 02-09 80"],
        [2, 3, 0, 1],
    ),
    "a row keyed twice": (
        ["01-04 50", "01-05 100"],
        ["a 01-08 50", "a 01-08 50", "b 01-09 100"],
        [0, None, 1],
    ),
    "a row for the VAT": (["01-05 80", "01-06 20"], ["a 01-09 80", "a 01-09 20"], [0, 0]),
    "the whole before its parts": (["01-04 70", "01-05 100"], ["a 01-09 70", "a 01-09 30"], [1, 1]),
    "a whole invoice before another's line": (
        ["01-05 70"],
        ["a 01-08 70", "a 01-08 5", "b 01-09 70"],
        [None, None, 0],
    ),
    "two invoices of one day": (["01-05 100"], ["a 01-09 70", "b 01-09 30"], [None, None]),
    "rows without a number": (["01-05 100"], [" 01-09 70", " 01-09 30"], [None, None]),
    "equal orders over two months": (
        ["01-05 100", "01-05 100"],
        ["a 01-09 70", "a 01-09 30", "b 02-09 60", "b 02-09 40", "c 02-10 55", "c 02-10 45"],
        [0, 0, 1, 1, None, None],
    ),
}


@pytest.mark.parametrize("batch", [1, 1000])
def test_the_rows_of_one_invoice_match_together(tmp_path, monkeypatch, batch):
    monkeypatch.setattr(writing, "BATCH_ORDERS", batch)
    shop = Shop(tmp_path, BY_LINE)
    orders = [(f"{case}/{n} {text}", case) for case in ROWS for n, text in enumerate(ROWS[case][0])]
    rows = [(text, case) for case in ROWS for text in ROWS[case][1]]
    for name, own in (("market", orders), ("invoices", rows)):
        shop.drop(
            f"{name}.csv", HEADER, *("{},2024-{},{},Co,{}".format(*t.rsplit(" ", 2), c) for t, c in own)
        )
    assert ingest(tmp_path).problem is None
    found = shop.rows(
        "SELECT matched_order_id FROM core.orders WHERE source = 'invoices' ORDER BY row_number"
    )
    assert found == [(None if n is None else f"{case}/{n}",) for case in ROWS for n in ROWS[case][2]]


@pytest.mark.parametrize(
    ("supplier", "tax", "question"),
    [("Paper Group", 1, "has 12 invoices equal to marketplace orders"), ("Acme", 1.08, "but for 8%")],
)
def test_invoices_in_rows_raise_the_same_questions(tmp_path, supplier, tax, question):
    shop, totals = Shop(tmp_path, BY_LINE), [700 + 13 * n**2 for n in range(12)]
    shop.drop("market.csv", HEADER, *(f"{n},2024-01-10,{total},Co,Acme" for n, total in enumerate(totals)))
    rows = (
        f"{n},2024-01-19,{part:.2f},Co,{supplier}"
        for n, total in enumerate(totals)
        for part in (1, 2, 3, 4, 5, 6, total * tax - 21)
    )
    shop.drop("invoices.csv", HEADER, *rows)
    assert question in ingest(tmp_path).problem


def test_an_invoice_with_a_row_for_its_vat_is_one_invoice_in_a_question(tmp_path):
    shop, totals = Shop(tmp_path, BY_LINE), [400 + 44 * n for n in range(5)]
    shop.drop("market.csv", HEADER, *(f"{n},2024-01-10,{net},Co,Acme" for n, net in enumerate(totals)))
    rows = (
        f"{n},2024-01-19,{part},Co,Paper Group" for n, net in enumerate(totals) for part in (net, net / 4)
    )
    shop.drop("invoices.csv", HEADER, *rows)
    assert "has 5 invoices equal" in ingest(tmp_path).problem
    assert shop.value("SELECT totals FROM meta.reviews") == [2440 + 3050, 2440]


def test_a_late_invoice_moves_the_matches_of_later_months_and_no_earlier_month_is_written(
    tmp_path, monkeypatch
):
    shop = Shop(tmp_path, SOURCES + "[matching]\ndays_after = 28")
    orders = ("0,2023-12-01", "1,2024-01-25", "2,2024-02-08", "3,2024-02-25", "4,2024-03-08", "5,2024-03-25")
    invoices = ("a,2024-02-10", "b,2024-03-01", "c,2024-03-10", "d,2024-04-01")
    shop.drop("market.csv", HEADER, *(f"{order},100,Co,Acme" for order in orders))
    shop.deliver("invoices.csv", HEADER, *(f"{invoice},100,Co,Acme" for invoice in invoices))
    matches = "SELECT string_agg(order_id || matched_order_id, ' ' ORDER BY order_id) FROM core.orders"
    assert shop.value(matches) == "a1 b2 c3 d4"
    write, written = writing._write, []

    def recording(store, derived, months, *rest):
        written.extend(map(str, months))
        write(store, derived, months, *rest)

    monkeypatch.setattr(writing, "_write", recording)
    shop.deliver("invoices late.csv", HEADER, "z,2024-01-26,100,Co,Acme")
    assert shop.value(matches) == "a2 b3 c4 d5 z1"
    assert written == ["2024-01", "2024-02", "2024-03", "2024-04"]


def test_a_matched_purchase_counts_once_in_every_table(tmp_path):
    shop = Shop(tmp_path, SOURCES)
    shop.drop("market.csv", HEADER, "1,2024-01-02,100,Co,Acme", "2,2024-01-30,7,Co,Acme")
    shop.drop("invoices.csv", HEADER, "1,2024-01-03,125,CO,acme", "2,2024-01-31,100,Other,Acme")
    run(tmp_path)
    for table in ("meta.months", "results.spend_cube", "features.supplier_monthly WHERE source = 'all'"):
        assert shop.value(f"SELECT sum(spend) FROM {table}") == 207
    assert shop.value("SELECT sum(spend) FROM results.off_marketplace") == 100


def test_a_foreign_invoice_may_have_its_own_vat_and_a_system_need_name_no_company(tmp_path):
    sources = SOURCES.replace(' company_name = "co",', "", 1).replace('"by"', '"by", currency = "in"')
    shop = Shop(tmp_path, sources, 'rates = "rates.csv"')
    shop.write("rates.csv", "currency,date,rate", "GBP,2024-01-01,9")
    shop.drop("market.csv", f"{HEADER},in", "1,2024-01-05,100,Co,Acme,GBP")
    shop.deliver("invoices.csv", f"{HEADER},in", "a,2024-01-09,120,Co,Acme,GBP")
    assert shop.value("SELECT sum(total) FROM core.orders WHERE is_spend") == 900


def test_a_source_without_companies_matches_whether_or_not_another_names_them(tmp_path):
    shop = Shop(tmp_path, WITH_LEDGER)
    shop.drop("market.csv", HEADER, "1,2024-01-02,100,Co,Acme", "2,2024-01-30,7,Co,Acme")
    shop.drop("invoices.csv", HEADER, "1,2024-01-03,100,Other,Acme", "2,2024-01-31,7,Co,Acme")
    shop.drop("ledger.csv", HEADER, "1,2024-01-03,100,,Acme", "2,2024-01-31,20,,Acme")
    run(tmp_path)
    assert shop.rows("SELECT reason, spend FROM results.off_marketplace ORDER BY spend") == [
        (ITEMS_UNKNOWN, 20),
        (NOT_USED, 100),
    ]


def with_tax(folder, taxed):
    """Fifty orders and as many invoices, of which the first few are for those with 8.81% on top."""
    shop, totals = Shop(folder, SOURCES), [200 + 13.37 * n**2 for n in range(50)]
    shop.drop(
        "market.csv", HEADER, *(f"{n},2024-01-10,{total:.2f},Co,Acme" for n, total in enumerate(totals))
    )
    invoiced = [total * 1.0881 if n < taxed else total + 11 for n, total in enumerate(totals)]
    shop.drop(
        "invoices.csv", HEADER, *(f"{n},2024-01-19,{total:.2f},Co,Acme" for n, total in enumerate(invoiced))
    )
    return shop, ingest(folder).problem


def test_a_tax_that_matching_does_not_know_is_asked_about_until_it_is_set_or_denied(tmp_path):
    shop, problem = with_tax(tmp_path, 50)
    assert "50 invoices equal to marketplace orders but for 8.81%" in problem
    assert "vat_rates = [0.0881, 0.25] under [matching]" in problem
    review = shop.value("SELECT review_id FROM meta.reviews")
    shop.configure(f"{SOURCES}[matching]\nvat_rates = [0.0881, 0.25]")
    assert ingest(tmp_path).problem is None
    assert shop.value("SELECT count(*) FROM core.orders WHERE is_spend") == 50
    shop.configure(SOURCES)
    assert ingest(tmp_path).problem and answer(tmp_path, review, "apart").problem is None
    assert shop.value("SELECT count(*) FROM core.orders WHERE is_spend") == 100


def test_each_rate_is_asked_about_and_the_advice_keeps_those_of_other_currencies(tmp_path):
    """The older rate is in none of the newest invoices."""
    shop = Shop(tmp_path, SOURCES.replace('"by"', '"by", currency = "in"'), 'rates = "rates.csv"')
    shop.write("rates.csv", "currency,date,rate", "GBP,2024-01-01,9")
    cases = [(1, 150, "DKK", 1.08), (3, 320, "DKK", 1.0825), (3, 1, "GBP", 1.2)]
    for name in ("market", "invoices"):
        rows = (
            f"{code}{month}-{n},2024-0{month}-10,{(300 + 17.31 * n) * tax ** (name != 'market'):.2f},Co,Firm {n},{code}"
            for month, count, code, tax in cases
            for n in range(count)
        )
        shop.drop(f"{name}.csv", f"{HEADER},in", *rows)
    ingest(tmp_path)
    questions = shop.rows("SELECT question FROM meta.reviews WHERE kind = 'tax_rate' ORDER BY 1")
    assert [text.split("vat_rates = ")[1].split(" under")[0] for (text,) in questions] == [
        "[0.08, 0.2, 0.25]",
        "[0.0825, 0.2, 0.25]",
    ]


def test_a_markup_that_only_another_company_pays_is_no_tax(tmp_path):
    shop = Shop(tmp_path, SOURCES)
    for name, company, factor in (("market", "North", 1), ("invoices", "South", 1.1)):
        rows = (f"{n},2024-01-10,{factor * (300 + 17 * n**2):.2f},{company},Acme" for n in range(20))
        shop.drop(f"{name}.csv", HEADER, *rows)
    assert ingest(tmp_path).problem is None


def test_no_tax_is_seen_among_so_many_small_orders_that_any_rate_fits(tmp_path):
    shop, cents = (
        Shop(tmp_path, f"{SOURCES}[matching]\ntolerance = 0.01\nvat_rates = []"),
        range(10_000, 20_000, 4),
    )
    shop.drop("market.csv", HEADER, *(f"{n},2024-01-10,{n / 100},Co,Acme" for n in cents))
    shop.drop("invoices.csv", HEADER, *(f"{n},2024-01-19,{(n + 2) / 100},Co,Acme" for n in cents[::20]))
    assert ingest(tmp_path).problem is None


def test_a_wide_tolerance_matches_every_amount_within_it(tmp_path):
    shop = Shop(tmp_path, f"{SOURCES}[matching]\ntolerance = 1")
    invoiced = [99.49, 99.5, 100.5, 101.5, 101.51]
    shop.drop("market.csv", HEADER, *(f"{n},2024-01-10,100.5,Co {n},Acme" for n in range(5)))
    shop.deliver("invoices.csv", HEADER, *(f"{n},2024-01-19,{invoiced[n]},Co {n},Acme" for n in range(5)))
    matched = shop.rows("SELECT total FROM core.orders WHERE matched_order_id IS NOT NULL ORDER BY 1")
    assert matched == [(99.5,), (100.5,), (101.5,)]


def test_a_few_invoices_at_one_markup_raise_no_question(tmp_path):
    assert with_tax(tmp_path, 9)[1] is None


def under_two_names(folder, ordered, invoiced, shared=6):
    """Six orders, and the invoices of the first few with VAT. The other invoices are for other amounts."""
    shop = Shop(folder, SOURCES)
    shop.drop("market.csv", HEADER, *(f"{n},2024-01-1{n},{100 + 4 * n},{ordered}" for n in range(6)))
    totals = [125 + 5 * n if n < shared else n for n in range(6)]
    shop.drop("invoices.csv", HEADER, *(f"{n},2024-01-1{n + 1},{totals[n]},{invoiced}" for n in range(6)))
    return shop, ingest(folder)


@pytest.mark.parametrize("invoiced", ["NHT Trust,Acme", "North,Paper Group"])
@pytest.mark.parametrize(("choice", "spend"), [("join", 660), ("apart", 660 + 825)])
def test_a_party_that_the_channels_name_differently_is_asked_about(tmp_path, invoiced, choice, spend):
    shop, summary = under_two_names(tmp_path, "North,Acme", invoiced)
    assert "has 6 invoices equal to marketplace orders" in summary.problem
    [(review, totals)] = shop.rows("SELECT review_id, totals FROM meta.reviews")
    assert totals == [660 + 825, 660]
    answer(tmp_path, review, choice)
    assert shop.value("SELECT sum(total) FROM core.orders WHERE is_spend") == spend
    assert shop.rows("FROM meta.reviews") == []


def test_where_both_parties_have_other_names_the_company_is_asked_about_and_then_the_supplier(tmp_path):
    shop, summary = under_two_names(tmp_path, "North,Acme", "NHT Trust,Paper Group")
    for question in ("'NHT Trust' and 'North' one company", "'Paper Group' and 'Acme' one supplier"):
        assert question in summary.problem
        summary = answer(tmp_path, shop.value("SELECT review_id FROM meta.reviews"), "join")
    assert shop.value("SELECT sum(total) FROM core.orders WHERE is_spend") == 660


def test_amounts_that_rounding_puts_on_either_side_of_a_half_are_equal(tmp_path):
    shop = Shop(tmp_path, SOURCES)
    for name, company, cents in (("market", "North", 49), ("invoices", "NHT Trust", 51)):
        shop.drop(
            f"{name}.csv", HEADER, *(f"{n},2024-01-1{n},10{n}.{cents},{company},Acme" for n in range(6))
        )
    assert "has 6 invoices equal to marketplace orders" in ingest(tmp_path).problem


def test_a_ledger_without_companies_is_asked_about_beside_a_source_with_them(tmp_path):
    shop = Shop(tmp_path, WITH_LEDGER)
    shop.drop("invoices.csv", HEADER, "1,2024-01-03,9,North,Taxi")
    for name, supplier in (("market", "Acme"), ("ledger", "Paper Group")):
        shop.drop(
            f"{name}.csv", HEADER, *(f"{n},2024-01-1{n},{100 + 4 * n},North,{supplier}" for n in range(6))
        )
    assert "'Paper Group' and 'Acme' one supplier" in ingest(tmp_path).problem


def test_a_supplier_that_a_second_marketplace_names_differently_is_asked_about(tmp_path):
    shop = Shop(tmp_path, WITH_SHOP)
    rows = [f"{n},2024-01-{10 + n},{100 + 7 * n},North,Acme" for n in range(12)]
    shop.drop("market.csv", HEADER, *rows[:6])
    shop.drop("shop.csv", HEADER, *(row.replace("Acme", "Paper Group") for row in rows[6:]))
    shop.drop("invoices.csv", HEADER, *rows)
    assert "'Acme' and 'Paper Group' one supplier? The first has 6 invoices" in ingest(tmp_path).problem
    answer(tmp_path, shop.value("SELECT review_id FROM meta.reviews"), "join")
    assert shop.value("SELECT sum(total) FROM core.orders WHERE is_spend") == 1200 + 7 * 66


def test_a_company_that_has_the_same_name_in_a_marketplace_is_not_taken_for_another_there(tmp_path):
    shop, prices = Shop(tmp_path, WITH_SHOP), [f"{n},2024-01-1{n},{100 + 7 * n}" for n in range(6)]
    shop.drop("market.csv", HEADER, "s,2024-01-20,9,South,Acme", *(f"{row},North,Acme" for row in prices))
    shop.drop("shop.csv", HEADER, "1,2024-01-20,5,North,Bolt")
    shop.drop("invoices.csv", HEADER, *(f"{row},South,Acme" for row in prices))
    assert ingest(tmp_path).problem is None


def test_a_few_equal_amounts_raise_no_question(tmp_path):
    _, summary = under_two_names(tmp_path, "North,Acme", "South,Acme", shared=4)
    assert summary.problem is None


def test_two_companies_that_buy_at_the_same_list_prices_raise_no_question(tmp_path):
    shop = Shop(tmp_path, SOURCES)
    for name, company in (("market", "North"), ("invoices", "South")):
        rows = (f"{n},2024-01-{10 + n},{199 + 50 * (n % 6)},{company},Acme" for n in range(12))
        shop.drop(f"{name}.csv", HEADER, *rows)
    assert ingest(tmp_path).problem is None


def test_a_join_that_the_aliases_file_forbids_is_refused(tmp_path):
    shop, _ = under_two_names(tmp_path, "North,Acme", "North,Paper Group")
    shop.write("aliases.csv", "alias,name", "Acme,Acme", "Paper Group,Paper Group")
    shop.configure(SOURCES, 'aliases = "aliases.csv"')
    ingest(tmp_path)
    summary = answer(tmp_path, shop.value("SELECT review_id FROM meta.reviews"), "join")
    assert "'Paper Group' and 'Acme' are still apart" in summary.problem


def test_joining_one_company_leaves_the_question_about_another(tmp_path):
    shop = Shop(tmp_path, SOURCES)
    for name, parties in (("market", ("North,Acme", "South,Bolt")), ("invoices", ("C1,V1", "C2,V2"))):
        rows = (f"{n},2024-01-{10 + n},{100 + 7 * n},{parties[n % 2]}" for n in range(12))
        shop.drop(f"{name}.csv", HEADER, *rows)
    ingest(tmp_path)
    for _ in range(4):
        answer(
            tmp_path, shop.value("SELECT min(review_id) FROM meta.reviews WHERE kind = 'two_names'"), "join"
        )
    assert shop.value("SELECT sum(total) FROM core.orders WHERE is_spend") == 1200 + 7 * 66
