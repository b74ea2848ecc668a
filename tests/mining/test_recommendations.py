from datetime import date
from decimal import Decimal
from math import log2

import polars as pl
import pytest
from spendtide.mining.analyses.recommendations.step import recommendations
from spendtide.mining.analyses.recommendations.tables import RECOMMENDATIONS
from spendtide.mining.analyses.supplier_loss.tables import SUPPLIER_STATUS
from spendtide.mining.features.item_history import item_history
from spendtide.schemas.month import Month
from spendtide.schemas.tables.columns import UNKNOWN
from spendtide.schemas.tables.core import COVERAGE, ITEMS, ORDER_LINES
from spendtide.schemas.tables.features import BUYER_MONTHLY
from spendtide.schemas.tables.items import ITEM_MONTHLY
from spendtide.schemas.tables.shared import MODEL_SCORES, NOTES
from support import projects
from support.shop import Shop
from support.steps import make_settings, run_steps

JANUARY, FEBRUARY = Month(2024, 1), Month(2024, 2)


def bought(buyers, *items, day=date(2024, 1, 15), channel="marketplace"):
    return [
        {"buyer_id": buyer, "item_id": item, "order_date": day, "channel": channel}
        for buyer in buyers
        for item in items
    ]


PRINTING = bought("abc", "Printer", "Toner") + bought("z", "Printer")


def run(rows, through=JANUARY, status=None, dormant="", items_with=None, **settings):
    """Each item is named as its id, and has a supplier of its own."""
    months = JANUARY.through(through)
    lines = pl.DataFrame(rows, schema_overrides={"item_id": pl.String}).with_columns(
        month=pl.col("order_date").dt.month_start(), amount=pl.lit(Decimal(10)), is_activity=True
    )
    calendar = pl.DataFrame({"month": [month.first_day for month in months]})
    items = lines.drop_nulls("item_id").group_by("item_id").agg(first_month=pl.min("month"))
    buyers = lines.select("buyer_id").unique().join(calendar, how="cross")
    tables = {
        ORDER_LINES: lines,
        ITEMS: items.with_columns(
            name="item_id", item_number="item_id", supplier_id=pl.col("item_id") + " Ltd"
        ).with_columns(**items_with or {}),
        BUYER_MONTHLY: buyers.with_columns(
            source=pl.lit("all"), orders_12m=(~pl.col("buyer_id").is_in(list(dormant))).cast(int)
        ),
        COVERAGE: lines.select("month", "channel").unique(),
    }
    if status:
        tables[SUPPLIER_STATUS] = calendar.head(1).with_columns(
            supplier_id=pl.lit("Toner Ltd"), status=pl.lit(status)
        )
    return run_steps([item_history, recommendations], tables, months, make_settings(recommendations=settings))


def shown(tables, month=JANUARY):
    return tables[RECOMMENDATIONS].filter(buyer_id="z", month=month.first_day)["item_id"].to_list()


def reasons(tables, buyer="z"):
    return dict(tables[RECOMMENDATIONS].filter(buyer_id=buyer).select("item_id", "reason").rows())


def test_what_goes_with_a_buyers_own_items_comes_before_what_is_merely_popular():
    tables = run(PRINTING + bought("defghi", "Coffee"))
    assert list(reasons(tables).items()) == [
        ("Toner", "bought by 3 buyers of “Printer”"),
        ("Coffee", "bought by 6 buyers in the last 30 days"),
    ]
    best = tables[RECOMMENDATIONS].filter(buyer_id="z", rank=1)
    assert best.select("supplier_id", "because_item_id", "buyers", "monthly_spend").rows() == [
        ("Toner Ltd", "Printer", 3, 10)
    ]


@pytest.mark.parametrize(
    ("status", "expected"), [("lost", []), ("moved_off_marketplace", []), ("at_risk", ["Toner"])]
)
def test_nothing_is_shown_from_a_supplier_that_is_gone(status, expected):
    assert shown(run(PRINTING, status=status)) == expected


def test_postage_is_neither_shown_nor_given_as_a_reason():
    tables = run(PRINTING + bought("abcy", "Postage"))
    assert shown(tables) == ["Toner"]
    assert "Postage" not in "".join(reasons(tables, "y").values())


def test_two_baskets_are_no_evidence_however_high_their_lift():
    assert shown(run(PRINTING + bought("xy", "Kiln", "Clay") + bought("z", "Kiln"))) == ["Toner"]


def test_a_standing_order_counts_as_one_buyer():
    assert shown(run(PRINTING + 50 * bought("a", "Printer", "Milk"))) == ["Toner"]


def test_items_of_different_suppliers_and_months_still_go_together():
    rows = bought("abcz", "Printer") + bought("abc", "Toner", day=date(2024, 2, 9))
    assert reasons(run(rows, FEBRUARY)) == {"Toner": "bought by 3 buyers of “Printer”"}


def test_unknown_and_dormant_buyers_get_no_list_and_the_unknown_are_no_witness():
    rows = PRINTING + bought(["y", UNKNOWN], "Printer") + bought(["a", "b", UNKNOWN], "Milk")
    assert run(rows, dormant="y")[RECOMMENDATIONS].select("buyer_id", "item_id").rows() == [("z", "Toner")]


def test_an_item_that_nobody_buys_any_more_is_not_on_sale():
    tables = run(PRINTING, Month(2024, 7))
    assert shown(tables, month=Month(2024, 6)) == ["Toner"]
    assert shown(tables, month=Month(2024, 7)) == []


def test_only_marketplace_items_are_shown_unless_there_is_no_marketplace():
    outside = bought("abc", "Desk", channel="outside") + bought("z", "Chair", channel="outside")
    assert shown(run(PRINTING + outside)) == ["Toner"]
    assert shown(run(outside)) == ["Desk"]


def test_an_item_bought_outside_the_marketplace_is_not_new_to_its_buyer():
    assert shown(run(PRINTING + bought("z", "Toner", channel="outside"))) == []


def test_ties_go_to_the_lower_id_whatever_the_order_of_rows():
    rows = PRINTING + bought("abc", "Paper", "Drum")
    assert shown(run(rows)) == shown(run(rows[::-1])) == ["Drum", "Paper", "Toner"]


def test_the_last_30_days_of_february_begin_in_january():
    rows = bought("a", "Pen", day=date(2024, 1, 30)) + bought("b", "Pen", day=date(2024, 1, 31))
    sales = run(rows, FEBRUARY)[ITEM_MONTHLY].filter(month=FEBRUARY.first_day)
    assert sales.select("lines", "buyers", "recent_buyers").rows() == [(0, 0, 1)]


def test_last_months_lists_are_scored_beside_popularity():
    february = bought("z", "Printer", "Toner", "Stapler", day=date(2024, 2, 9))
    scores = run(PRINTING + bought("defghi", "Coffee") + february, FEBRUARY)[MODEL_SCORES]
    # Of two new items, Toner was first on the list and second by popularity; Stapler was on neither.
    ideal = 1 + 1 / log2(3)
    assert scores.filter(metric="ndcg@10").select("value", "baseline_value", "cases").row(0) == pytest.approx(
        (1 / ideal, 1 / log2(3) / ideal, 1), abs=1e-6
    )
    assert scores["predicted_month"].unique().to_list() == [JANUARY.first_day]


def test_short_lists_and_missing_columns_are_explained():
    assert "4 of 4 active buyers have fewer than 10" in run(PRINTING)[NOTES]["note"].str.join().item()
    for rows in (bought("abc", None), bought([UNKNOWN], "Pen")):
        assert run(rows)[NOTES].filter(step="recommendations")["note"].to_list() == [
            "No purchase up to 2024-01 names both a buyer and an item. It takes a column for each."
        ]


def test_a_supplier_stays_gone_when_its_source_has_closed():
    assert "Toner" in shown(run(PRINTING, FEBRUARY), month=FEBRUARY)
    assert "Toner" not in shown(run(PRINTING, FEBRUARY, status="lost"), month=FEBRUARY)


def test_an_item_is_not_new_to_a_buyer_whose_invoice_numbers_it_otherwise():
    rows = PRINTING + bought("z", "X-9", channel="outside")
    alike = {"supplier_id": pl.lit("Acme"), "name": pl.col("item_id").replace("X-9", "Toner")}
    assert shown(run(rows)) == ["Toner"]
    assert shown(run(rows, items_with=alike)) == []


def test_an_item_is_not_new_to_a_buyer_who_left_its_number_out():
    number = pl.when(pl.col("item_id") != "toner").then("item_id")
    rows = PRINTING + bought("z", "toner")
    assert shown(run(rows)) == ["Toner"]
    assert shown(run(rows, items_with={"supplier_id": pl.lit("Acme"), "item_number": number})) == []


@pytest.mark.parametrize(
    "charge", ["Frais de port", "Sales tax", "Moms", "Gastos de envío", "Delivery - UK mainland"]
)
def test_charges_in_other_words_are_not_shown(charge):
    assert shown(run(PRINTING + bought("abc", charge))) == ["Toner"]


def test_nobody_is_offered_sundries_or_what_it_buys_under_another_spelling(tmp_path):
    columns = (
        'order_date = "date", buyer_name = "who", item_number = "item", description = "what", amount = "sum"'
    )
    shop = Shop(tmp_path, f'[sources.shop.lines]\nfiles = "inbox/*"\ncolumns = {{ {columns} }}')
    old = [',"Copy paper A4, 80g"', "T-1,Toner", ",Sundries", ",Stapler"]
    baskets = {"old": old, "new": [",Copy paper A4 80g", "t-1,Toner"]}
    rows = [
        f"2024-01-{day},{who} {day},{line},5"
        for who in baskets
        for day in (11, 21, 31)
        for line in baskets[who]
    ]
    shop.drop("a.csv", "date,who,item,what,sum", *rows, "2024-01-01,old 11,,Stapler,5")
    projects.run(tmp_path)
    offered = "SELECT DISTINCT left(buyer_name, 3), item_name FROM latest.recommendations"
    assert shop.rows(offered) == [("new", "Stapler")]
