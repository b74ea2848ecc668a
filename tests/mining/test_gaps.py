"""A month that a source lacks, or in which it closes, is unknown and not zero."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from spendtide.mining.algorithms.forecasting import Backtest
from spendtide.mining.analyses import concentration, development, off_marketplace
from spendtide.mining.analyses.class_rules.step import class_rules
from spendtide.mining.analyses.concentration.step import buyer_concentration
from spendtide.mining.analyses.concentration.tables import BUYER_CONCENTRATION
from spendtide.mining.analyses.development.step import development as movers
from spendtide.mining.analyses.development.tables import MOVERS, SPEND_CHANGES
from spendtide.mining.analyses.forecasts.step import forecasts
from spendtide.mining.analyses.forecasts.tables import FISCAL_YEAR_FORECASTS, FORECASTS, SPEND_SERIES
from spendtide.mining.analyses.off_marketplace.tables import (
    BYPASSED,
    NOT_USED,
    OFF_MARKETPLACE,
    ORDERS_MISSING,
)
from spendtide.mining.analyses.segments.traits import population_of
from spendtide.mining.features.panels import panels
from spendtide.mining.features.source_months import source_months
from spendtide.mining.features.supplier_history import supplier_history
from spendtide.mining.features.trade import trade
from spendtide.schemas.month import Month
from spendtide.schemas.tables.core import COVERAGE, MATCHED, ORDERS
from spendtide.schemas.tables.features import SOURCE_MONTHS, SUPPLIER_MONTHLY, TRADE
from spendtide.schemas.tables.findings import FINDINGS
from spendtide.schemas.tables.shared import NOTES
from spendtide.schemas.tables.suppliers import SUPPLIER_HISTORY
from support.findings import Found
from support.market import core_tables, order
from support.steps import inputs_of, make_settings, run_steps

FIRST = Month(2023, 1)
FULL, ONE, NONE = [*range(1, 29)] * 2, [15], []
OPEN = make_settings().sources["shop"]


def gaps(days, closes=False, other=(), channel="marketplace", quiet=()):
    """`days` has each month's days of orders in one source. A second source has orders on the `other` ones."""
    rows = [
        (source, (FIRST + number).first_day, (FIRST + number).first_day.replace(day=day))
        for source, months in {"a": days, "b": other}.items()
        for number, own in enumerate(months)
        for day in own
    ]
    months = FIRST.through(FIRST + (len(days) - 1))
    covering = [("a", "marketplace"), *[("b", channel)] * bool(other and other[0])]
    covered = [(month.first_day, *source) for month in months for source in covering]
    orders = pl.DataFrame(rows, ["source", "month", "order_date"], orient="row")
    tables = {
        ORDERS: orders.with_columns(
            total=1, supplier_id="source", is_spend=True, not_spend_reason=pl.lit(None, pl.String)
        ),
        COVERAGE: pl.DataFrame(covered, COVERAGE.schema, orient="row"),
    }
    settings = make_settings(
        sources={
            "a": OPEN.model_copy(update={"last_month": months[-1] if closes else None, "quiet_months": quiet})
        }
    )
    found = run_steps([source_months], tables, months, settings)[SOURCE_MONTHS]
    return found.drop_nulls("gap")["gap"].to_list()


CASES = {
    "not delivered": ([FULL, NONE, FULL], {}, ["missing"]),
    "a shutdown, on the user's word": ([FULL, NONE, FULL], {"quiet": (FIRST + 1,)}, []),
    "for half a year": ([FULL, *[NONE] * 6, FULL], {}, ["missing"] * 6),
    "late rows in the next export": ([FULL, [26, 28], FULL], {}, ["missing"]),
    "trade that has shrunk": ([FULL, [3, 14, 25], FULL], {}, []),
    "an export taken on the 15th": ([FULL, FULL[:15] * 2, FULL], {}, ["missing"]),
    "one that starts on the 15th, with a stray": ([FULL, [2, *FULL[14:28] * 2], FULL], {}, ["missing"]),
    "a holiday from the 21st": ([FULL, FULL[:20] * 2, FULL], {}, []),
    "a busy half month": ([FULL, FULL[:14] * 4, FULL], {}, []),
    "payment runs on few days": ([[3, 25] * 20, [3, 9] * 20, [3] * 20], {}, []),
    "half a month every year": ([FULL, FULL[:14] * 2, *[FULL] * 11, FULL[:14] * 2], {}, ["missing"]),
    "half a month, and none a year later": ([FULL, FULL[:14] * 2, *[FULL] * 11, NONE], {}, ["missing"] * 2),
    "one order every month": ([*[ONE] * 6, NONE, ONE], {}, ["missing"]),
    "an order now and then": ([ONE, NONE, *[ONE] * 5, NONE], {}, []),
    "an off-season, but for the first": ([FULL, NONE, *[FULL] * 11, NONE], {}, ["missing"]),
    "a long off-season": ([FULL, *[NONE] * 4, *[FULL] * 8, *[NONE] * 4], {}, ["missing"] * 4),
    "one that begins a month later": ([FULL, *[NONE] * 4, *[FULL] * 9, *[NONE] * 3], {}, ["missing"] * 4),
    "lost, a year after a long gap": ([FULL, *[NONE] * 4, *[FULL] * 10, NONE, NONE], {}, ["missing"] * 6),
    "for most of it": ([FULL, *[NONE] * 11, *[FULL] * 3, *[NONE] * 9], {}, ["missing"] * 20),
    "a trickle at its start": ([FULL, *[NONE] * 4, *[FULL] * 8, [3, 25], [3, 25], NONE], {}, ["missing"] * 4),
    "an off-season of a source that has grown": ([ONE, NONE, *[FULL] * 11, NONE], {}, []),
    "closed on the 14th": ([FULL, FULL[:14]], {"closes": True}, ["closed"]),
    "with a late invoice": ([FULL, [*FULL[:14], 28]], {"closes": True}, ["closed"]),
    "closed at the month's end": ([FULL, FULL[:26]], {"closes": True}, []),
    "always dated on the 1st": ([[1], [1]], {"closes": True}, []),
    "with a successor": ([FULL, FULL[:14]], {"closes": True, "other": [NONE, FULL[14:28]]}, []),
    "beside another": ([FULL, FULL[:14]], {"closes": True, "other": [FULL, FULL]}, ["closed"]),
    "beside its invoices": ([FULL, NONE], {"other": [FULL, FULL], "channel": "outside"}, ["missing", "unmatched"]),
}  # fmt: skip


@pytest.mark.parametrize(("days", "given", "expected"), CASES.values(), ids=CASES)
def test_which_months_are_gaps(days, given, expected):
    assert gaps(days, **given) == expected


def test_changes_leave_a_gap_out_on_both_sides_and_still_see_real_ones():
    def spend(number):
        own = {"Flat": 100, "Growing": 100 if number < 12 else 200} if number not in (1, 15) else {}
        return [(total, name, "new market") for name, total in own.items()] + [
            (10 if number == 15 else 100, "Falling", "market")
        ]

    orders = [
        order((FIRST + number).first_day, total, name, name, source=source)
        for number in range(17)
        for total, name, source in spend(number) * 3
    ]
    found = Found(development.ANALYSIS, orders)
    changes = found.tables[SPEND_CHANGES].filter(entity="supplier")
    assert set(changes["entity_id"]) == {"Growing", "Falling"}
    assert changes.filter(pl.col("change") < 0, "is_notable").select("entity_id", "change").rows() == [
        ("Falling", -270)
    ]
    assert "Flat" not in found.tables[MOVERS]["entity_id"]
    assert set(found.tables[SUPPLIER_MONTHLY].filter(supplier_id="Flat")["spend_change"]) == {None, 0}
    found.assert_finding(
        "growth",
        "Spend with Growing grew from DKK 900 to DKK 1,800 in the last 5 months against a year before, counting only "
        "months that can be compared, and was up in 3 of them. All of the change came from Growing. It had 9 orders "
        "against 9: +DKK 900 from their size. Left out, because a source's spend in a month is not fully known: "
        "new market 2023-02, new market 2024-02, new market 2023-04 and new market 2024-04.",
        "sum(total) FILTER (role = 'subject') - sum(total) FILTER (role = 'comparison')",
    )


def test_a_gap_in_a_tiny_marketplace_hides_no_rise_in_a_large_outside_source():
    days = [(FIRST + number).first_day for number in range(8)]
    orders = [order(day, 20, supplier="Pens") for day in days[:-1]] + [
        order(day, 30_000 if day == days[-1] else 5_000, supplier="Elm", source="invoices") for day in days
    ]
    tables = run_steps([trade, source_months, panels, movers], *core_tables(orders))
    assert tables[SOURCE_MONTHS].drop_nulls("gap")["source", "gap"].rows() == [("market", "missing")]
    assert tables[MOVERS].filter("is_unusual", entity="supplier")["entity_id", "change"].rows() == [
        ("Elm", 25_000)
    ]
    assert (
        tables[SUPPLIER_MONTHLY].filter(supplier_id="Elm", month=days[-1])["spend_change"].to_list()
        == [25_000] * 2
    )


def test_a_suppliers_silence_grows_only_in_months_without_a_gap():
    orders = [order("2023-01-31", supplier=name) for name in "abcde"] + [order("2023-03-31", supplier="b")]
    tables, months = core_tables(orders)
    history = run_steps([source_months, supplier_history], tables, months)[SUPPLIER_HISTORY]
    assert history.filter(supplier_id="a")["is_observed", "silent_days"].rows() == [
        (True, 0),
        (False, 0),
        (True, 31),
    ]


def invoiced(lag_days, lacking=(), months=7):
    """Ten orders a month, each invoiced `lag_days` later, and two invoices that go round the marketplace."""
    orders = []
    for number in range(-1, months):
        for day in range(20, 30):
            placed = (FIRST + number).first_day + timedelta(day - 2)
            is_there = number >= 0 and number not in lacking
            matched = {"is_spend": False, "not_spend_reason": MATCHED} if is_there else {}
            orders += [order(placed, item="pen")] * is_there
            orders.append(order(placed + timedelta(lag_days), item="pen", source="invoices", **matched))
        for day in (5, 25):
            orders.append(
                order((FIRST + number).first_day.replace(day=day), 7, item="pen", source="invoices")
            )
    return [row for row in orders if FIRST <= Month.of(row["month"]) < FIRST + months]


@pytest.mark.parametrize(("lag_days", "unmatched"), [(0, [4]), (20, [0, 1, 4, 5])])
def test_an_outside_source_has_a_gap_for_as_long_as_invoices_for_the_missing_orders_come(lag_days, unmatched):
    found = run_steps([source_months], *core_tables(invoiced(lag_days, [4])))[SOURCE_MONTHS]
    assert found.filter(gap="unmatched")["month"].to_list() == [(FIRST + one).first_day for one in unmatched]


@pytest.mark.parametrize(
    ("lag_days", "invoicer", "gaps"),
    [(0, "Acme", []), (6, "Acme", [1]), (30, "Acme", [1, 2]), (6, "Landlord", [])],
)
def test_a_marketplaces_first_months_have_invoices_for_older_orders(lag_days, invoicer, gaps):
    orders = [
        row | {"supplier_id": invoicer} if row["source"] == "invoices" else row for row in invoiced(lag_days)
    ]
    found = run_steps([trade, source_months, forecasts], *core_tables(orders))
    assert found[SOURCE_MONTHS].drop_nulls("gap")["month"].dt.month().to_list() == gaps
    assert set(found[FISCAL_YEAR_FORECASTS]["gap_estimate"]) == {0}


@pytest.mark.parametrize(("day", "reason"), [(8, ORDERS_MISSING), (9, BYPASSED)])
def test_an_invoice_may_be_for_an_order_before_the_data_as_long_as_the_slowest_took(day, reason):
    matched = {
        "is_spend": False,
        "not_spend_reason": MATCHED,
        "matched_source": "market",
        "matched_order_id": "1",
    }
    orders = [
        order("2023-01-02", item="pen", order_id="1"),
        order("2023-01-02", 5, "Taxi", source="invoices"),
        order("2023-02-10", item="pen", source="invoices", **matched),
        order(f"2023-02-{day:02}", 70, item="pen", source="invoices"),
    ]
    found = Found(off_marketplace.ANALYSIS, orders).tables[OFF_MARKETPLACE]
    assert found.filter(spend=70)["reason"].item() == reason


def test_invoices_that_may_be_for_missing_orders_went_round_nothing():
    found = Found(off_marketplace.ANALYSIS, invoiced(20, [4]))
    spend = (
        found.tables[OFF_MARKETPLACE].filter(pl.col("month") > (FIRST + 2).first_day).sort("month", "reason")
    )
    assert spend.select(pl.col("month").dt.month(), "reason", "spend").rows() == [
        (4, BYPASSED, 14),
        (5, ORDERS_MISSING, 14),
        (6, ORDERS_MISSING, 1014),
        (7, BYPASSED, 7),
        (7, ORDERS_MISSING, 7),
    ]
    assert found.findings["kind", "amount", "at_stake"].rows() == [("bypassed", 49, 12 * 14)]
    assert found.findings["why"][0].endswith(
        "Another DKK 1,035 cannot be judged, since marketplace orders are missing."
    )
    assert found.tables[FINDINGS].filter(month=(FIRST + 5).first_day)["finding", "status"].rows() == [
        ("Co went round the marketplace for DKK 42.00 of items sold there in 5 months.", "continuing")
    ]


@pytest.mark.parametrize(("invoiced_in", "credited_in"), [(3, 4), (3, 5), (2, 3)])
def test_a_cancelled_invoice_puts_nothing_at_stake_around_a_gap(invoiced_in, credited_in):
    cancelled = [
        order((FIRST + number).first_day, total, item="pen", source="invoices")
        for number, total in {invoiced_in: 50_000, credited_in: -50_000}.items()
    ]
    findings = Found(off_marketplace.ANALYSIS, invoiced(20, [4]) + cancelled).findings
    assert findings["amount", "at_stake"].rows() == [(49, 12 * 14)]


def test_a_gap_revives_no_finding_that_had_ended():
    orders = [row for row in invoiced(0, [4]) if row["total"] != 7 or row["month"] < (FIRST + 3).first_day]
    findings = Found(off_marketplace.ANALYSIS, orders).tables[FINDINGS]
    assert findings["month"].max() == (FIRST + 2).first_day


def reasons_in(number, orders):
    spend = Found(off_marketplace.ANALYSIS, orders).tables[OFF_MARKETPLACE]
    return dict(spend.filter(month=(FIRST + number).first_day)["reason", "spend"].rows())


def test_a_gap_counts_though_the_supplier_goes_on_in_another_marketplace():
    other = [order((FIRST + number).first_day, 5, item="pen", source="new market") for number in range(7)]
    assert reasons_in(4, invoiced(0, [4]) + other) == {ORDERS_MISSING: 1014}


def test_a_gap_sets_aside_no_invoices_that_dwarf_the_suppliers_orders():
    large = [order((FIRST + number).first_day, 50_000, item="pen", source="invoices") for number in range(7)]
    orders = invoiced(20, [4]) + large
    assert reasons_in(5, orders) == {BYPASSED: 51_014}
    gaps = run_steps([source_months], *core_tables(orders))[SOURCE_MONTHS].drop_nulls("gap")
    assert gaps["source"].to_list() == ["market"]


def test_a_credit_makes_large_invoices_no_more_doubtful():
    totals = [*enumerate([50_000] * 4 + [49_000]), (4, -50_000)]
    large = [
        order((FIRST + number).first_day, total, item="pen", source="invoices") for number, total in totals
    ]
    assert reasons_in(4, invoiced(0, [4]) + large) == {BYPASSED: 1014 + 49_000 - 50_000}


def test_another_companys_large_invoices_do_not_lift_a_doubt():
    large = [
        order((FIRST + number).first_day, 50_000, company="Sister", item="pen", source="invoices")
        for number in range(7)
    ]
    assert reasons_in(4, invoiced(0, [4]) + large) == {ORDERS_MISSING: 1014, NOT_USED: 50_000}


def test_a_small_marketplace_grows_no_larger_by_lacking_two_months():
    large = [
        order((FIRST + number).first_day, 30_000, supplier="Elm", source="invoices") for number in range(8)
    ]
    gaps = run_steps([source_months], *core_tables(invoiced(20, [4, 5], 8) + large))[SOURCE_MONTHS]
    assert gaps.drop_nulls("gap")["source"].to_list() == ["market"] * 2


def test_a_month_without_its_invoices_is_no_month_without_outside_spend():
    orders = [row for row in invoiced(0) if row["source"] == "market" or row["month"] < (FIRST + 6).first_day]
    notes = Found(off_marketplace.ANALYSIS, orders).tables[NOTES]
    assert notes.filter(step="off_marketplace").sort("month")["state", "note"].row(-1) == (
        "could not look",
        "Orders of invoices seem to be missing for 2023-07.",
    )


def desk(lacking):
    """Six buyers share 30 orders a month, until one of them takes over in the seventh."""
    return [
        order((FIRST + number).first_day, buyer=str(buyer))
        for number in range(9)
        for buyer, orders in enumerate([5] * 6 if number < 6 else [28, 2])
        for _ in range(orders * (number not in lacking))
    ]


@pytest.mark.parametrize("lacking", [[], [4], [7], [8]])
def test_a_gap_does_not_change_a_companys_pace(lacking):
    found = Found(concentration.ANALYSIS, desk(lacking), through="2023-09")
    last = found.tables[BUYER_CONCENTRATION].sort("month")
    assert last["channelled", "volume_ratio", "dormant_buyers"].row(-1) == (True, 1, 4)


def test_a_month_that_is_cut_short_counts_as_its_part_of_a_month():
    """Six buyers order every day, and May ends after the 14th."""
    orders = [
        order((FIRST + number).first_day.replace(day=day), buyer=str(buyer))
        for number in range(6)
        for day in range(1, 15 if number == 4 else 29)
        for buyer in range(6)
    ]
    steps = [trade, source_months, panels, class_rules, buyer_concentration]
    tables = run_steps(steps, *core_tables(orders))
    assert tables[BUYER_CONCENTRATION].sort("month")["volume_ratio"][-1] == pytest.approx(1, abs=0.02)
    inputs = inputs_of(class_rules, tables, FIRST + 5, FIRST, make_settings())
    paces = population_of(FIRST + 5, inputs, "buyer", "monthly")["orders_per_year"]
    assert paces.to_list() == pytest.approx([12 * 28] * 6, rel=0.02)


def test_half_a_month_gives_the_pace_of_a_quarter_that_has_no_more():
    orders = [
        order((FIRST + number).first_day.replace(day=day), buyer=str(buyer))
        for number, days in enumerate([28] * 3 + [0, 0, 14] + [28] * 3)
        for day in range(1, days + 1)
        for buyer in range(6)
    ]
    last = run_steps([source_months, buyer_concentration], *core_tables(orders))[BUYER_CONCENTRATION]
    ratios = last.filter(pl.col("month") > (FIRST + 5).first_day)["volume_ratio"]
    assert ratios.to_list() == pytest.approx([1] * 3, abs=0.05)


def test_a_quarter_of_gaps_says_nothing_of_a_company():
    found = Found(concentration.ANALYSIS, desk([6, 7, 8]), through="2023-09")
    assert found.tables[BUYER_CONCENTRATION]["month"].max() == (FIRST + 7).first_day
    assert (
        found.tables[NOTES]["note"][-1]
        == "The orders of market seem to be missing for the last three months."
    )


@pytest.mark.parametrize("basis", ["monthly", "total"])
def test_a_gap_lowers_no_members_yearly_pace_and_silences_no_supplier(basis):
    tables, months = core_tables(desk([4]))
    tables = run_steps([trade, source_months, panels, class_rules], tables, months[:6])
    inputs = inputs_of(class_rules, tables, months[5], FIRST, make_settings())
    assert population_of(months[5], inputs, "buyer", basis)["orders_per_year"].to_list() == [60] * 6
    assert "no gap since" in tables[NOTES].filter(topic="rules for supplier loss")["note"][-1]


def forecast(spend, gaps, quiet=(), unmatched=None):
    """Of the last month. `spend` is that of cards from January 2023, beside a ledger with 100 a month.

    `unmatched` gives the ledger's months that are such gaps, with its spend in each.
    """
    unmatched = unmatched or {}
    rows = pl.DataFrame(
        {"month": (FIRST + number).first_day, "source": source, "spend": amount}
        | {
            "gap": gaps.get(number) if source == "cards" else "unmatched" if number in unmatched else None,
            "present": float(source != "cards" or number not in quiet),
        }
        for number, cards in enumerate(spend)
        for source, amount in {"cards": cards, "ledger": unmatched.get(number, 100)}.items()
    ).with_columns(
        pl.col("spend").cast(TRADE.schema["spend"]),
        pl.col("gap").cast(pl.String),
        matched=0,
        channel=pl.col("source").replace(
            {"cards": "marketplace", "ledger": "outside" if unmatched else "marketplace"}
        ),
        company_id="source",
        category="source",
    )
    series = pl.concat(
        SPEND_SERIES.conform(rows.select("month", "source", "spend", *own, level=pl.lit(level)))
        for level, own in {"total": [], "company": ["company_id"], "category": ["category"]}.items()
    )
    month, settings = FIRST + (len(spend) - 1), make_settings()
    tables = {TRADE: rows, SPEND_SERIES: series, SOURCE_MONTHS: rows}
    made = forecasts.compute(month, settings, inputs_of(forecasts, tables, month, FIRST, settings))
    year = made[FISCAL_YEAR_FORECASTS].filter(level="total").select("spend_to_date", "spend").row(0)
    return made[FORECASTS].filter(level="total")["spend"][0], *year, " ".join(made[NOTES]["note"])


@pytest.mark.parametrize("gap", [1, 4, 5])
def test_a_forecast_estimates_a_gap(gap):
    note = f"Where a month's spend is not fully known, an estimate stands in: cards {FIRST + gap}."
    assert forecast([50 * (number != gap) for number in range(6)], {gap: "missing"}) == (150, 850, 1800, note)


@pytest.mark.parametrize(("months", "expected"), [(8, (100, 950, 1350)), (10, (100, 1150, 1350))])
def test_a_first_off_season_is_not_filled(months, expected):
    *figures, note = forecast([50] * 3 + [0] * (months - 3), dict.fromkeys(range(3, months), "missing"))
    assert figures == pytest.approx(expected, abs=1)
    assert note.startswith("A long gap is taken for a pause, and counts as it was loaded: cards 2023-04, ")


def test_late_invoices_for_a_gap_count_once_in_the_year_and_raise_no_forecast():
    late = {4: 110, 5: 130, 6: 110}
    assert forecast([50] * 4 + [0, 50, 50], {4: "missing"}, unmatched=late)[:3] == (150, 1050, 1800)


def test_three_gaps_apart_are_no_pause_in_the_source_that_has_their_invoices():
    spend, gaps = [50] * 4 + [0, 50] * 3, dict.fromkeys((4, 6, 8), "missing")
    assert forecast(spend, gaps, unmatched=dict.fromkeys(range(4, 10), 125))[:3] == (150, 1500, 1800)


def test_late_invoices_count_once_though_their_month_has_a_gap_too():
    spend, gaps = [50] * 4 + [0, 45, 50], dict.fromkeys((4, 5), "missing")
    assert forecast(spend, gaps, unmatched={4: 100, 5: 150, 6: 105})[:3] == (150, 1050, 1800)


def daily(source, total, days):
    """An order on each of a month's first `days`, from January 2023."""
    return [
        order((FIRST + number).first_day.replace(day=day), total, source=source)
        for number, last in enumerate(days)
        for day in [*range(1, last + 1)] * 2
    ]


def with_invoices(orders):
    """Those of the first marketplace are matched in the ledger."""
    matched = {"source": "invoices", "channel": "outside", "is_spend": False, "not_spend_reason": MATCHED}
    return orders + [row | matched for row in orders if row["source"] == "market"]


def gap_estimate(orders):
    years = run_steps([trade, source_months, forecasts], *core_tables(orders))[FISCAL_YEAR_FORECASTS]
    return years.filter(level="total").sort("month")["gap_estimate"][-1]


def test_a_ledgers_lost_month_is_estimated_while_a_small_marketplace_pauses():
    orders = daily("market", 1, [28] * 4 + [0] * 3 + [28]) + daily("invoices", 1000, [28] * 6 + [0, 28])
    assert gap_estimate(orders) == 56_000


@pytest.mark.parametrize("lost", [3, 4, 5])
def test_a_large_order_in_one_sources_gap_does_not_stand_for_anothers(lost):
    orders = daily("market", 100, [28 * (number != lost) for number in range(7)])
    orders += daily("new market", 100, [28] * 5 + [14, 28])
    assert gap_estimate([*orders, order("2023-06-10", 30_000, source="new market")]) == 5_600


def test_late_invoices_count_once_though_the_ledger_lacks_the_marketplaces_month_too():
    orders = with_invoices(daily("market", 100, [28] * 5)) + daily("market", 100, [0] * 6 + [28])
    orders += daily("invoices", 1, [28] * 5 + [0, 28])
    assert gap_estimate([*orders, order("2023-07-10", 4_000, source="invoices")]) == 5_656 - 4_000


def test_late_invoices_count_once_though_their_own_export_is_cut_short():
    orders = daily("market", 100, [28] * 5 + [0, 28]) + daily("invoices", 1, [28] * 6 + [14])
    late = order("2023-07-10", 4_000, source="invoices")
    assert gap_estimate([*orders, late]) == 5_600 + 28 - 4_000


@pytest.mark.parametrize("invoiced", ["2023-06-10", "2023-07-10"])
@pytest.mark.parametrize("pause", [range(3, 8), range(4, 7), range(5, 8)])
@pytest.mark.parametrize("total", [1, 50, 1000])
def test_a_lost_month_and_its_invoices_count_once_while_another_marketplace_pauses(total, pause, invoiced):
    orders = with_invoices(daily("market", 100, [28 * (number != 5) for number in range(9)]))
    orders += daily("invoices", 10, [28] * 9)
    orders += daily("new market", total, [28 * (number not in pause) for number in range(9)])
    assert gap_estimate([*orders, order(invoiced, 5_600, source="invoices")]) == 0


@pytest.mark.parametrize("invoiced", ["2023-06-10", "2023-07-10"])
@pytest.mark.parametrize("pause", [range(3, 8), range(5, 8)])
@pytest.mark.parametrize("total", [50, 1000])
def test_the_year_counts_a_lost_month_once_and_keeps_what_a_pause_moved_outside(total, pause, invoiced):
    orders = with_invoices(daily("market", 100, [28 * (number != 5) for number in range(9)]))
    orders += daily("new market", total, [28 * (number not in pause) for number in range(9)])
    orders += daily("invoices", total, [28 * (number in pause) for number in range(9)])
    orders += [*daily("invoices", 10, [28] * 9), order(invoiced, 5_600, source="invoices")]
    years = run_steps([trade, source_months, forecasts], *core_tables(orders))[FISCAL_YEAR_FORECASTS]
    year = years.filter(level="total").sort("month").row(-1, named=True)
    assert (year["spend_to_date"], year["gap_estimate"]) == (9 * 56 * (110 + total), 0)
    assert float(year["spend"]) == pytest.approx(12 * 56 * (110 + total), rel=0.02)


def test_a_lost_month_without_invoices_is_estimated_while_a_larger_marketplace_pauses():
    orders = daily("market", 100, [28 * (number != 5) for number in range(9)]) + daily(
        "invoices", 10, [28] * 9
    )
    assert gap_estimate(orders + daily("new market", 1000, [28] * 4 + [0] * 3 + [28] * 2)) == 5_600


def test_a_tiny_pause_keeps_no_vat_or_one_off_invoice_in_the_forecast():
    orders = with_invoices(daily("market", 100, [28 * (number != 5) for number in range(9)]))
    orders += daily("invoices", 10, [28] * 9) + daily("new market", 1, [28] * 4 + [0] * 4 + [28])
    orders += [order("2023-06-10", 7_000, source="invoices"), order("2023-08-10", 20_000, source="invoices")]
    made = run_steps([trade, source_months, forecasts], *core_tables(orders))[FORECASTS]
    assert float(made.filter(level="total").sort("month")["spend"][-1]) == pytest.approx(56 * 111, abs=56)


def test_trade_that_moves_outside_in_a_pause_stays_in_the_forecast_though_a_small_marketplace_has_a_gap():
    orders = daily("market", 100, [28] * 5 + [0] * 3) + daily("invoices", 10, [28] * 8)
    orders += daily("invoices", 100, [0] * 5 + [28] * 3)
    orders += daily("new market", 1, [28 * (number != 5) for number in range(8)])
    made = run_steps([trade, source_months, forecasts], *core_tables(orders))[FORECASTS]
    assert made.filter(level="total").sort("month")["spend"][-1] == 56 * 111


def test_a_large_order_in_one_ledgers_gap_does_not_stand_for_anothers():
    orders = daily("market", 100, [28] * 7) + daily("invoices", 1, [28] * 5 + [14, 28])
    orders += [row | {"source": "cards"} for row in daily("invoices", 100, [28] * 5 + [0, 28])]
    assert gap_estimate([*orders, order("2023-06-10", 30_000, source="invoices")]) == 5_600


def test_a_gap_in_the_fourth_month_leaves_a_forecast():
    assert forecast([50, 50, 50, 0], {3: "missing"})[:3] == (150, 550, 1800)


def test_a_source_that_closed_during_the_month_has_no_forecast():
    note = "The coming months leave out cards, whose data does not cover 2023-06."
    assert forecast([50] * 5 + [20], {5: "closed"}) == (100, 870, 1470, note)


def test_a_gap_that_comes_again_a_year_later_was_an_off_season():
    spend = ([50] * 7 + [0] + [50] * 4) * 2 + [50] * 7
    assert forecast(spend, {7: "missing"}, quiet=(7, 19)) == (100, 1050, 1750, "")


def test_an_estimate_is_no_outcome_to_be_scored():
    history = np.full((8, 1), 50.0)
    assert [Backtest(history, gaps).errors(12)[2] for gaps in ([], [5])] == [4, 3]
