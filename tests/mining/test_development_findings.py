from contextlib import closing

import polars as pl
import pytest
from spendtide.mining.analyses import development
from spendtide.mining.analyses.development.tables import CHANGE_KEY, CHANGE_PARTS, DEPENDENCE, SPEND_CHANGES
from spendtide.mining.analyses.development.views import _growth
from spendtide.schemas.month import Month
from spendtide.schemas.tables.columns import UNKNOWN
from spendtide.schemas.tables.core import COVERAGE
from spendtide.schemas.tables.features import SUPPLIER_MONTHLY
from spendtide.schemas.tables.findings import FINDINGS
from spendtide.warehouse.database import connect
from support.findings import Found
from support.market import core_tables, order
from support.steps import make_settings

MONTHS = Month(2023, 1).through(Month(2024, 6))
MOVE = "sum(total) FILTER (role = 'subject') - sum(total) FILTER (role = 'comparison')"
OPEN = make_settings().sources["shop"]
SOURCES = {"market": OPEN, "invoices": OPEN.model_copy(update={"last_month": MONTHS[5]})}


def monthly(supplier, totals, company=None, **given):
    """One order a month, up to the last. Each supplier has a company of its own, unless one is given."""
    return [
        order(month.first_day, total, supplier, company or f"{supplier}'s client", **given)
        for month, total in zip(MONTHS[-len(totals) :], totals, strict=True)
        if total
    ]


ORDERS = [
    *monthly("Inn", [100] * 12 + [150] * 6, "Housing", category="Rooms"),
    *monthly("Inn", [150] * 6, "Housing", category="Rooms"),
    *monthly("Inn", [900] * 3, "Housing", category="Rooms", source="invoices"),
    *monthly("Mill", [500] * 12 + [0] * 6, item="Copy paper A4 80g", quantity=100),
    *monthly("Mill", [360] * 6, item="Copy paper A4 80g", quantity=60),
    *monthly("Lumpy", [100] * 12 + [101, 101, 900, 101, 101, 101]),
    *monthly("Old name", [200] * 11 + [0] * 7, "Parks"),
    *monthly("New name", [200] * 7, "Parks"),
    *monthly("Newcomer", [300] * 2, "Parks", category="Trees"),
    *monthly("Spike", [50] * 17 + [450], category="Tools"),
    *monthly("Drop", [80] * 17 + [10]),
    *monthly("Long gone", [100] * 6 + [0] * 12),
    *monthly("Baker", [100] * 3 + [0] * 15, "Elder"),
    *monthly("Baker", [100] * 15, "Opened"),
    *monthly("Tiny", [5] * 17 + [15], category="Pins"),
    *monthly("Grocer", [90] * 17 + [0], "Old code"),
    *monthly("Grocer", [200] * 17 + [290], "New code"),
    *monthly("Fitful", [80, 1] * 8 + [80, 0]),
]


@pytest.fixture(scope="module")
def found():
    return Found(development.ANALYSIS, ORDERS, internal_suppliers=["mill", "grocer"])


def test_renames_lumps_trifles_closures_and_openings_are_not_told(found):
    changes = found.findings.filter(pl.col("kind") != "dependence", pl.col("company_id").is_null())
    assert sorted(changes.select("kind", "supplier_id", "confidence").rows()) == [
        ("decline", "Mill", 0.6),
        ("fall", "Drop", 0.6),
        ("growth", "Inn", 0.6),
        ("new_supplier", "New name", 0.25),
        ("new_supplier", "Newcomer", 0.6),
        ("rise", "Spike", 0.6),
    ]


def test_a_companys_change_with_one_supplier_is_part_of_the_suppliers(found):
    echoes = found.findings.filter(pl.col("kind") != "dependence").drop_nulls("company_id")
    assert echoes["part_of"].null_count() == 0
    whole = found.findings.filter(kind="growth", supplier_id="Inn")["finding_id"].item()
    assert echoes.filter(company_id="Housing").select("kind", "part_of").rows() == [("growth", whole)]


def test_growth_counts_only_sources_that_cover_both_periods(found):
    finding = found.assert_finding(
        "growth",
        "Spend with Inn grew from DKK 600 to DKK 1,800 in the last 6 months against a year before, and was up in 6 "
        "of them. All of the change came from Housing. All of the change was for Rooms. It had 12 orders against 6: "
        "+DKK 600 from the number of orders and +DKK 600 from their size. Sources that do not cover both periods "
        "are left out.",
        MOVE,
    )
    assert (finding["amount"], finding["at_stake"]) == (1200, 2400)


@pytest.mark.parametrize(("chance", "pattern"), [(1 / 64, "steady"), (0.3, "large")])
def test_only_a_change_that_passes_the_sign_test_is_listed_as_steady(found, chance, pattern):
    changes, parts = (
        found.tables[table].filter(month=MONTHS[-1].first_day, entity_id="Inn")
        for table in (SPEND_CHANGES, CHANGE_PARTS)
    )
    with closing(connect()) as connection:
        connection.register("spend_changes", changes.with_columns(entity_name="entity_id", chance=chance))
        connection.register("change_parts", parts)
        listed = connection.execute(f'SELECT "Pattern" FROM ({_growth("supplier").query})').fetchall()
    assert listed == [(pattern,)]


def test_decline_is_divided_into_price_and_quantity(found):
    # 360 units at 6, after 600 at 5.
    found.assert_finding(
        "decline",
        "Spend with Mill fell from DKK 3,000 to DKK 2,160 in the last 6 months against a year before, and was down "
        "in 6 of them. All of the change came from Mill's client. All of the change was for Copy paper A4 80g. "
        "It divides into +DKK 360 from prices and −DKK 1,200 from quantities. Sources that do not cover both "
        "periods are left out.",
        f"-({MOVE})",
    )


def test_rise_and_fall(found):
    move = "sum(total) FILTER (role = 'subject') - sum(total) FILTER (role = 'comparison') / 6"
    found.assert_finding(
        "rise",
        "Spend with Spike was DKK 450 this month against a usual DKK 50.00, far above any of the months just "
        "before. All of the change came from Spike's client. All of the change was for Tools. It had 1 order "
        "against a usual 1: +DKK 400 from their size.",
        move,
    )
    found.assert_finding(
        "fall",
        "Spend with Drop was DKK 10.00 this month against a usual DKK 80.00, far below any of the months just "
        "before. All of the change came from Drop's client. It had 1 order against a usual 1: −DKK 70.00 from "
        "their size.",
        f"-({move})",
    )


def test_new_supplier(found):
    found.assert_finding(
        "new_supplier",
        "Newcomer is new since 2024-05 and already among the largest suppliers, with DKK 600 in 2 orders. "
        "All of it came from Parks. All of it was for Trees.",
        "sum(total)",
    )
    renamed = found.findings.filter(kind="new_supplier", supplier_id="New name")
    assert (
        renamed["why"]
        .item()
        .endswith("It follows Old name, and may be the same supplier under another name.")
    )


def test_a_supplier_from_a_source_that_has_closed_is_not_new():
    orders = [
        *monthly("Regular", [100] * 8),
        *monthly("Known", [100] + [0] * 7, source="invoices"),
        *monthly("Known", [300] * 2),
        *monthly("Fresh", [300] * 2),
    ]
    is_open = (pl.col("source") == "market") | (pl.col("month") == MONTHS[-8].first_day)
    coverage = core_tables(orders)[0][COVERAGE].filter(is_open)
    findings = Found(development.ANALYSIS, orders, tables={COVERAGE: coverage}).findings
    assert findings.filter(kind="new_supplier")["supplier_id"].to_list() == ["Fresh"]


def test_dependence_leaves_out_internal_suppliers(found):
    found.assert_finding(
        "dependence",
        "Lumpy had 100% of the spend by Lumpy's client in the last 12 months: DKK 2,005. "
        "No other supplier is named there.",
        "sum(total)",
    )
    dependences = found.tables[DEPENDENCE].filter(month=MONTHS[-1].first_day)
    assert dependences.filter(supplier_id="Inn").select("within", "spend").rows() == [
        ("Rooms", 5100),
        ("Housing", 5100),
    ]
    assert "Mill" not in dependences["supplier_id"]
    assert found.findings.filter(kind="dependence", supplier_id="Inn")["part_of"].item().startswith("growth")


def test_only_a_regular_that_stops_has_a_counterpart(found):
    changes = found.tables[SPEND_CHANGES].filter(month=MONTHS[-1].first_day).drop_nulls("counterpart_id")
    assert set(changes.select("entity_id", "counterpart_id").rows()) == {
        ("Old name", "New name"),
        ("New name", "Old name"),
        ("Old code", "New code"),
    }


def test_a_dependence_that_is_waning_is_part_of_the_fall():
    orders = monthly("Only", [1000] * 9 + [100])
    findings = Found(development.ANALYSIS, orders).findings
    assert findings.select("kind", "part_of").rows() == [
        ("fall", None),
        ("dependence", findings["finding_id"][0]),
        ("fall", findings["finding_id"][0]),
    ]


def test_small_orders():
    orders = [order("2024-01-10", 10, "Web shop", buyer=f"b{n % 20}") for n in range(30)]
    found = Found(development.ANALYSIS, [*orders, order("2024-02-10", 900, "Builder")])
    sentence = (
        "20 buyers placed 30 orders with Web shop in the last 2 months: DKK 300. "
        "They average DKK 10.00, so their total is easily overlooked."
    )
    found.assert_finding("small_orders", sentence, "sum(total)")


def test_every_breakdown_adds_up_to_its_change(found):
    key = ["month", *CHANGE_KEY]
    sums = found.tables[CHANGE_PARTS].group_by(*key, "breakdown").agg(parts=pl.sum("change"))
    both = found.tables[SPEND_CHANGES].join(sums, on=key)
    assert both.height == 4 * found.tables[SPEND_CHANGES].height > 0
    assert both["parts"].equals(both["change"])


def test_growth_warns_of_a_source_that_closed_in_the_earlier_period():
    orders = [
        *monthly("Inn", [100] * 6 + [300] * 12),
        *monthly("Hotel", [200] * 6 + [0] * 12, source="invoices"),
    ]
    is_open = (pl.col("source") == "market") | (pl.col("month") < MONTHS[6].first_day)
    coverage = core_tables(orders)[0][COVERAGE].filter(is_open)
    findings = Found(development.ANALYSIS, orders, tables={COVERAGE: coverage}).findings
    assert findings.filter(kind="growth")["why"][0].endswith("do not cover both periods are left out.")


def changes_beside_cards(ledger, cards, on_cards="Elm"):
    orders = [*monthly("Elm", ledger, "Co"), *monthly(on_cards, cards, "Co", source="new market")]
    return Found(development.ANALYSIS, [*orders, *monthly("Oak", [500] * 18)], sources=SOURCES)


@pytest.mark.parametrize("months", [1, 6], ids=["in its first month", "against last year"])
@pytest.mark.parametrize(("on_cards", "falls"), [("Elm", []), ("Fir", [("Elm", 400), (None, 400)])])
def test_trade_that_moves_to_a_new_source_is_no_fall(months, on_cards, falls):
    found = changes_beside_cards([500] * (18 - months) + [100] * months, [400] * months, on_cards)
    told = found.findings.filter(pl.col("kind").is_in(["fall", "decline"]))
    assert told.select("supplier_id", pl.col("amount") / months).rows() == falls


def test_a_decline_that_a_move_explains_less_than_half_of_stands():
    changes_beside_cards([500] * 12 + [100] * 6, [150] * 6).assert_finding(
        "decline",
        "Spend with Elm fell from DKK 3,000 to DKK 600 in the last 6 months against a year before, and was down in "
        "6 of them. All of the change came from Co. It had 6 orders against 6: −DKK 2,400 from their size. "
        "Sources that do not cover both periods are left out.",
        f"-({MOVE})",
    )


def test_trade_from_a_source_that_closed_is_no_growth():
    orders = [
        *monthly("Inn", [100] * 6 + [300] * 12),
        *monthly("Inn", [200] * 6 + [0] * 12, source="invoices"),
    ]
    is_open = (pl.col("source") == "market") | (pl.col("month") < MONTHS[6].first_day)
    coverage = core_tables(orders)[0][COVERAGE].filter(is_open)
    assert (
        "growth"
        not in Found(development.ANALYSIS, orders, tables={COVERAGE: coverage}, sources=SOURCES).kinds
    )


@pytest.mark.parametrize(("rest", "has_fallen"), [(300, False), (140, False), (10, True)])
def test_a_ledger_that_hands_over_in_mid_month_has_fallen_only_if_both_together_have(rest, has_fallen):
    orders = [*monthly("Elm", [500] * 17 + [200]), *monthly("Elm", [rest], source="new market")]
    coverage = core_tables(orders)[0][COVERAGE].filter(source="market")
    found = Found(development.ANALYSIS, orders, tables={COVERAGE: coverage}, sources=SOURCES)
    falls = found.findings.filter(kind="fall")
    assert falls["why"].str.ends_with("are left out.").to_list() == [True, True] * has_fallen


def test_an_internal_supplier_is_neither_new_nor_one_to_agree_terms_with():
    small = [order("2024-06-10", 10, "Stores", buyer=f"b{n}") for n in range(20)]
    orders, kinds = [*monthly("Regular", [900] * 13), *small], {"new_supplier", "small_orders"}
    assert kinds <= set(Found(development.ANALYSIS, orders).kinds)
    assert kinds.isdisjoint(Found(development.ANALYSIS, orders, internal_suppliers=["stores"]).kinds)


def test_nobody_is_told_to_tender_for_an_internal_suppliers_growth():
    orders = monthly("Stores", [100] * 12 + [200] * 6)
    growth = Found(development.ANALYSIS, orders, internal_suppliers=["stores"]).findings
    assert (
        growth.filter(kind="growth", supplier_id="Stores")["action"].item()
        == "Ask whether the demand will last."
    )


def test_growth_says_if_the_trade_has_stopped():
    orders = [
        *monthly("Ended", [100] * 12 + [400] * 5 + [0]),
        *monthly("Going", [100] * 12 + [400] * 6),
        *monthly("Moved", [100] * 12 + [400] * 5 + [0]),
        *monthly("Moved", [400], source="new market"),
        *monthly("Credited", [100] * 12 + [400] * 6),
        *monthly("Credited", [-450]),
    ]
    growth = Found(development.ANALYSIS, orders).findings.filter(kind="growth").drop_nulls("supplier_id")
    told = growth.select("supplier_id", "confidence", pl.col("why").str.extract(r"no spend after ([\d-]+)"))
    assert sorted(told.rows()) == [
        ("Credited", 0.25, None),
        ("Ended", 0.25, "2024-05"),
        ("Going", 0.6, None),
        ("Moved", 0.25, None),
    ]


def test_a_usual_that_allows_for_the_season_is_told_with_the_mean():
    orders = [
        row for n in range(12) for own in ([100] * 10, [100] * 9 + [0]) * 2 for row in monthly(f"S{n}", own)
    ]
    found = Found(development.ANALYSIS, [*orders, *monthly("S3", [5000], category="Tools")])
    rise = found.findings.filter(kind="rise", supplier_id="S3").row(0, named=True)
    # Three orders against four.
    assert "was DKK 5,200 this month against a usual DKK 300," in rise["finding"]
    assert rise["why"].endswith("Its mean was DKK 400; the usual allows for fewer orders all round.")


@pytest.mark.parametrize(("earlier", "is_new"), [([900] * 6, True), ([900, *[0] * 5], False)])
def test_missing_months_are_no_history_that_makes_a_supplier_new(earlier, is_new):
    orders = [*monthly("Regular", [*earlier, 900, 900]) * 5, *monthly("Nova", [300] * 2)]
    assert ("new_supplier" in Found(development.ANALYSIS, orders).kinds) == is_new


def test_a_company_and_a_supplier_with_the_same_id_are_two_stories():
    spiking = [50] * 17 + [450]
    shops = [row for name in "abc" for row in monthly(name, [total // 3 for total in spiking], "17")]
    findings = Found(development.ANALYSIS, [*shops, *monthly("17", spiking, category="Tools")]).findings
    assert findings.filter(kind="rise", company_id="17")["part_of"].to_list() == [None]
    assert findings.filter(kind="rise", supplier_id="17")["part_of"].to_list() == [None]


def test_a_marketplace_that_starts_is_no_decline_of_the_invoices_that_it_takes_over():
    invoices = monthly("Acme", [1000] * 12 + [100] * 6, source="invoices")
    found = Found(development.ANALYSIS, [*invoices, *monthly("Acme", [900] * 6)])
    assert {"decline", "fall"}.isdisjoint(found.tables[FINDINGS]["kind"])
    assert found.tables[SUPPLIER_MONTHLY]["spend_change_yoy"].count() == 0


def test_a_small_order_in_a_young_source_hides_no_new_supplier():
    orders = [
        *monthly("Regular", [100] * 8),
        *monthly("Nova", [300] * 2),
        *monthly("Nova", [1], source="invoices"),
    ]
    assert Found(development.ANALYSIS, orders).findings.filter(kind="new_supplier")[
        "supplier_id"
    ].to_list() == ["Nova"]


def test_a_dependence_stays_one_finding_as_its_scope_changes():
    orders = [*monthly("Sole", [100] * 18, "Parks", category="Trees"), *monthly("Rest", [900] * 18)]
    orders += monthly("Rival", [900], "Roads", category="Trees")
    findings = (
        Found(development.ANALYSIS, orders).tables[FINDINGS].filter(kind="dependence", supplier_id="Sole")
    )
    assert findings["company_id"].n_unique() == 2 and findings["finding_id"].n_unique() == 1


def subjects(orders, kind, entity="supplier"):
    return (
        Found(development.ANALYSIS, orders).findings.filter(kind=kind)[f"{entity}_id"].drop_nulls().to_list()
    )


def test_a_new_supplier_has_all_its_spend_since_its_first_order_and_no_earlier_credit():
    nova = monthly("Nova", [-800, 0, 100, 100, 100, 100], source="invoices")
    orders = [*monthly("Regular", [100] * 18, source="invoices"), *nova, *monthly("Shop", [5] * 2)]
    findings = Found(development.ANALYSIS, [*orders, *monthly("Nova", [900], source="invoices")]).findings
    assert findings.filter(kind="new_supplier", supplier_id="Nova")["amount"].to_list() == [1300]


def test_a_supplier_that_the_export_begins_to_name_is_not_new():
    orders = [*monthly(UNKNOWN, [300] * 12 + [0] * 6, "Parks"), *monthly("Gas", [300] * 6, "Parks")]
    assert subjects(orders, "new_supplier") == []


def test_sharing_a_company_does_not_make_one_supplier_the_heir_of_another():
    orders = [
        *monthly("Power", [500] * 12 + [900] * 6, "Town"),
        *monthly("Roofer", [500] * 13 + [0] * 5, "Town"),
    ]
    assert subjects(orders, "growth") == ["Power"]


def test_departments_that_merge_have_not_grown():
    orders = monthly("Books", [100] * 18, "Environment")
    for name in ("Parks", "Roads", "Waste"):
        orders += monthly(f"{name} Ltd", [100] * 12 + [0] * 6, name) + monthly(
            f"{name} Ltd", [100] * 6, "Environment"
        )
    assert subjects(orders, "growth", "company") == []


def test_a_rename_is_no_growth_as_it_leaves_the_history():
    months = Month(2022, 1).through(Month(2024, 8))
    orders = [order(m.first_day, 500, "Mason" if m.year == 2022 else "Brightway", "Parks") for m in months]
    assert "growth" not in Found(development.ANALYSIS, orders).tables[FINDINGS]["kind"]


def test_each_months_rise_has_an_id_of_its_own(found):
    assert found.findings.filter(kind="rise", supplier_id="Spike")["finding_id"].item().endswith("-2024-06")


def test_a_dip_in_unnamed_spend_hides_no_new_supplier():
    orders = [*monthly(UNKNOWN, [9000] * 17 + [8000], "Care"), *monthly("Shady", [900], "Roads")]
    assert subjects(orders, "new_supplier") == ["Shady"]


def test_a_trifle_in_a_young_source_leaves_the_usual_its_six_months():
    orders = [
        *monthly("Acme", [600] * 16 + [60, 2000], category="Tools"),
        *monthly("Acme", [1, 0], source="new market"),
    ]
    findings = Found(development.ANALYSIS, orders).findings
    assert findings.filter(kind="rise", supplier_id="Acme")["amount"].to_list() == [2000 - 510 - 1]


@pytest.mark.parametrize(("history", "new"), [(12, []), (13, ["Insurer"])])
def test_a_lone_payment_is_new_only_after_a_year_without_one(history, new):
    assert subjects([*monthly("Regular", [100] * history), *monthly("Insurer", [900])], "new_supplier") == new


def test_growth_that_an_exchange_rate_makes_says_so_and_is_only_possible():
    dollars = {"original_currency": "USD", "original_total": 100}
    orders = monthly("Boston", [600] * 12 + [800] * 6, **dollars)
    orders += monthly("Home", [600] * 12 + [0] * 6, original_currency="DKK", original_total=600)
    orders += monthly("Home", [800] * 6, original_currency="DKK", original_total=800)
    growth = Found(development.ANALYSIS, orders).findings.filter(kind="growth").drop_nulls("supplier_id")
    boston, home = growth.sort("supplier_id").to_dicts()
    assert boston["why"].endswith("Exchange rates account for +DKK 1,200 of the change.")
    assert (boston["confidence"], "exchange rate" in boston["action"]) == (0.25, True)
    assert home["confidence"] > 0.25 and "Exchange" not in home["why"]


def test_an_invoice_that_is_reversed_in_the_next_month_makes_no_fall():
    orders = [
        *monthly("Reversed", [80] * 18),
        *monthly("Reversed", [900, -900]),
        *monthly("Drop", [80] * 17 + [10]),
    ]
    falls = Found(development.ANALYSIS, orders).findings.filter(kind="fall")
    assert falls["supplier_id"].drop_nulls().to_list() == ["Drop"]
