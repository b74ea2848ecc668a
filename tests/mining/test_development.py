from spendtide.mining.analyses.development.step import development
from spendtide.mining.analyses.development.tables import MONTHLY_CHANGES, MOVERS
from spendtide.mining.features.panels import panels
from spendtide.mining.features.trade import trade
from spendtide.schemas.tables.core import COVERAGE
from support.market import analysed, core_tables, order
from support.steps import run_steps

STEPS = [trade, panels, development]


def regulars(month, orders):
    return [order(f"2024-{month:02}-10", supplier=f"S{n}") for n in range(12) for _ in range(orders)]


def test_a_holiday_moves_nobody_and_a_real_rise_stands_out():
    orders = [
        *regulars(4, 4),
        *regulars(5, 4),
        *regulars(6, 4),
        *regulars(7, 2),
        order("2024-07-11", 5000, "S3"),
    ]
    movers = analysed(STEPS, orders)[MOVERS].filter(entity="supplier")
    assert movers.select("entity_id", "spend", "usual_spend", "change", "is_unusual").rows() == [
        ("S3", 5200, 300, 4900, True)
    ]


def test_nobody_is_new_and_nothing_grows_when_a_source_starts():
    assert set(analysed(STEPS, regulars(4, 1))[MONTHLY_CHANGES]["new"]) == {None}
    later = [order("2024-05-10", 9000, "S1", source="invoices"), order("2024-05-10", 30, "Newcomer")]
    results = analysed(STEPS, [*regulars(4, 1), *regulars(5, 1), *later])
    assert results[MONTHLY_CHANGES].filter(entity="supplier").select(
        "source", "spend_change", "active", "new"
    ).rows() == [
        ("all", 30, 13, None),
        ("invoices", None, 1, None),
        ("market", 30, 13, 1),
    ]
    assert results[MOVERS].filter(entity="supplier")["entity_id"].to_list() == ["Newcomer"]


def test_the_end_of_a_run_of_credits_is_no_rise():
    orders = [*regulars(4, 1), *regulars(5, 1), order("2024-04-20", -5000, "Refunds")]
    assert analysed(STEPS, orders)[MOVERS].filter(entity="supplier").is_empty()


def test_nobody_is_new_by_a_source_that_starts_within_the_month():
    later = [order("2024-05-20", 9, "Long known", source="invoices"), order("2024-05-10", 30, "Newcomer")]
    tables, months = core_tables([*regulars(4, 1), *later])
    tables[COVERAGE] = tables[COVERAGE].filter(source="market")
    changes = run_steps(STEPS, tables, months)[MONTHLY_CHANGES]
    assert changes.filter(entity="supplier", source="all")["new"].to_list() == [None, 1]


def test_a_monthly_bill_has_no_season():
    bills = [
        order(f"2024-0{month}-01", total, supplier)
        for supplier, totals in {"Rent": [900] * 3, "Water": [200, 200, 120]}.items()
        for month, total in zip((5, 6, 7), totals, strict=True)
    ]
    movers = analysed(STEPS, [*regulars(5, 4), *regulars(6, 4), *regulars(7, 2), *bills])[MOVERS]
    assert movers.filter(entity="supplier").select("entity_id", "usual_spend", "change").rows() == [
        ("Water", 200, -80)
    ]


def test_trade_that_goes_over_to_a_young_source_is_no_change():
    ledger = [order(f"2024-0{month}-01", 500, "Fuel") for month in range(1, 5)]
    cards = [order(f"2024-0{month}-01", 500, "Fuel", source="new market") for month in (5, 6, 7)]
    tables, months = core_tables(
        [*ledger, *cards, *(row for month in range(1, 8) for row in regulars(month, 1))]
    )
    assert (
        run_steps(STEPS, tables, months)[MOVERS]
        .filter(month=months[-1].first_day, entity="supplier")
        .is_empty()
    )
