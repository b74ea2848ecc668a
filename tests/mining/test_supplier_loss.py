import random
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise
from statistics import median

import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from spendtide.mining.analyses.supplier_loss.outcomes import settled_cases
from spendtide.mining.analyses.supplier_loss.risk import THEMES
from spendtide.mining.analyses.supplier_loss.step import supplier_status
from spendtide.mining.analyses.supplier_loss.tables import SUPPLIER_STATUS
from spendtide.mining.features.supplier_history import supplier_history
from spendtide.mining.features.supplier_signals import supplier_signals
from spendtide.schemas.month import Month
from spendtide.schemas.tables.columns import UNKNOWN
from spendtide.schemas.tables.core import COVERAGE, ORDERS, SUPPLIERS
from spendtide.schemas.tables.features import TRADE
from spendtide.schemas.tables.shared import MODEL_SCORES, NOTES
from spendtide.schemas.tables.suppliers import SIGNALS, SUPPLIER_SIGNALS
from support.steps import make_settings, run_steps


def on(supplier, *days, company="town", category=None, total=100, source="marketplace", **flags):
    row = {"supplier_id": supplier, "company_id": company, "buyer_id": f"{company} buyer", "source": source}
    row |= {"category": category or supplier, "total": Decimal(total), "is_spend": True}
    return [row | {"order_date": date.fromisoformat(day), "is_activity": total > 0} | flags for day in days]


def weekly(first, last):
    return [str(day) for day in pl.date_range(*map(date.fromisoformat, (first, last)), "1w", eager=True)]


def months(first, last):
    return Month.parse(first).through(Month.parse(last))


def analyse(rows, settings=None, **covered):
    """Each source is named after its channel, and given the months that it covers."""
    orders = pl.DataFrame(rows).with_columns(month=pl.col("order_date").dt.month_start(), channel="source")
    trade = orders.filter("is_spend").with_columns(lines=pl.col("is_activity").cast(int), spend="total")
    coverage = [(month.first_day, name, name) for name, span in covered.items() for month in span]
    tables = {ORDERS: orders, TRADE: trade, COVERAGE: pl.DataFrame(coverage, COVERAGE.schema, orient="row")}
    firsts = orders.group_by("supplier_id").agg(first_month=pl.min("month"))
    tables[SUPPLIERS] = SUPPLIERS.conform(firsts.with_columns(name="supplier_id"))
    every = sorted(month for span in covered.values() for month in span)
    steps = [supplier_history, supplier_signals, supplier_status]
    return run_steps(steps, tables, every[0].through(every[-1]), settings)


def row(tables, supplier, month="2024-12"):
    rows = tables[SUPPLIER_STATUS].filter(supplier_id=supplier, month=Month.parse(month).first_day)
    return rows.row(0, named=True)


def noted(tables, month):
    return dict(tables[NOTES].filter(month=Month.parse(month).first_day)["topic", "note"].rows())


FIRST_HALF, SECOND_HALF = weekly("2024-01-01", "2024-07-29"), weekly("2024-08-05", "2024-12-31")
YEAR = FIRST_HALF + SECOND_HALF


@pytest.fixture(scope="module")
def market():
    rows = [
        *on("steady", *YEAR),
        *on(UNKNOWN, *FIRST_HALF),
        *on("silent 90 days", *weekly("2024-09-04", "2024-10-02")),
        *on("silent 91 days", *weekly("2024-09-03", "2024-10-01")),
        *on("slow", "2024-01-05", "2024-05-05", "2024-09-05"),
        *on("twice", "2024-02-01", "2024-02-01", "2024-03-01"),
        *on("new", "2024-12-01", "2024-12-20"),
        *on("christmas", "2022-12-01", "2022-12-08", "2023-12-01", "2023-12-08", "2024-01-03"),
        *on("missed christmas", "2022-12-01", "2022-12-08", "2023-12-01", "2023-12-08"),
        *on("back", *weekly("2024-01-01", "2024-03-31"), *weekly("2024-09-01", "2024-12-31")),
        *on("credited", "2023-01-10", *FIRST_HALF),
        *on("credited", "2024-11-05", total=-250),
        *on("credited", "2024-12-05", is_spend=False, is_activity=False),
        *on("moved", *FIRST_HALF),
        *on("moved", "2024-11-20", "2024-12-20", source="outside"),
        *on("billed late", *weekly("2024-01-02", "2024-09-24")),
        *on("billed late", "2024-10-20", source="outside"),
        *on("never on it", "2024-12-01", source="outside"),
        *on("abandoned", *FIRST_HALF, company="closed school"),
        *on("beaten", *FIRST_HALF, category="paper"),
        *on("beaten", "2024-05-02", category="paper", total=90_000),
        *on("winner", *YEAR, *SECOND_HALF, category="paper"),
        *on("grew elsewhere", *SECOND_HALF, category="paper", company="county"),
        *on("old name", *FIRST_HALF, category="fuel"),
        *on("new name", *SECOND_HALF, category="fuel"),
        *on("shared out", *FIRST_HALF, category="food"),
        *on("heir 1", *SECOND_HALF, category="food", total=60),
        *on("heir 2", *SECOND_HALF, category="food", total=50),
    ]
    settings = make_settings(supplier_loss={"min_cases": 1000})
    span = months("2022-12", "2024-12")
    return analyse(rows, settings, marketplace=span, outside=span)


@pytest.mark.parametrize(
    ("supplier", "status"),
    {
        "steady": "active",
        "silent 90 days": "active",
        "silent 91 days": "lost",
        "slow": "active",
        "twice": "one_off",
        "new": "too_new",
        "christmas": "seasonal",
        "missed christmas": "lost",
        "credited": "lost",
        "moved": "moved_off_marketplace",
        "billed late": "lost",
    }.items(),
)
def test_each_status_follows_its_definition_at_the_months_end(market, supplier, status):
    assert row(market, supplier)["status"] == status


def test_only_known_marketplace_suppliers_have_a_status(market):
    assert not {UNKNOWN, "never on it"} & set(market[SUPPLIER_STATUS]["supplier_id"])


def test_a_christmas_supplier_is_not_lost_until_it_misses_one(market):
    assert {row(market, "missed christmas", str(m))["status"] for m in months("2023-12", "2024-11")} == {
        "seasonal"
    }


def test_a_supplier_that_comes_back_is_returned_for_three_months(market):
    statuses = [row(market, "back", str(month))["status"] for month in months("2024-08", "2024-12")]
    assert statuses == ["lost", "returned", "returned", "returned", "active"]


def test_a_loss_is_dated_valued_and_explained(market):
    lost = row(market, "credited")
    assert (lost["status_since"], lost["last_order_date"]) == (date(2024, 10, 1), date(2024, 7, 29))
    assert lost["spend_at_stake"] == 31 * 100 - 250
    assert lost["explanation"] == "no marketplace order for 155 days, with usually 7 days between orders"


def test_with_one_channel_a_loss_names_none():
    tables = analyse(on("gone", *FIRST_HALF) + on("stays", *YEAR), marketplace=months("2024-01", "2024-12"))
    assert row(tables, "gone")["explanation"] == "no order for 155 days, with usually 7 days between orders"


def test_a_move_shows_its_outside_trade(market):
    moved = row(market, "moved")
    assert (moved["last_outside_date"], moved["outside_spend"]) == (date(2024, 12, 20), 200)


@pytest.mark.parametrize(
    ("supplier", "reason", "successor"),
    [
        ("abandoned", "customers_left", None),
        ("beaten", "taken_over", "winner"),
        ("old name", "possibly_renamed", "new name"),
        ("shared out", None, None),
        ("silent 91 days", "short_lived", None),
    ],
)
def test_a_loss_has_a_reason_only_on_clear_evidence(market, supplier, reason, successor):
    lost = row(market, supplier)
    assert (lost["status"], lost["loss_reason"], lost["successor_id"]) == ("lost", reason, successor)


@pytest.mark.parametrize(("early_customer", "reason"), [("also gone", "customers_left"), ("town", None)])
def test_a_loss_is_put_down_to_its_customers_only_if_all_of_its_last_year_have_left(early_customer, reason):
    rows = [
        *on("slow", "2023-01-05", "2023-04-05", "2023-07-05", company=early_customer),
        *on("slow", "2023-10-05", company="gone"),
        *on("steady", *weekly("2023-01-01", "2024-12-31")),
    ]
    lost = row(analyse(rows, marketplace=months("2023-01", "2024-12")), "slow")
    assert lost["status_since"] >= date(2024, 7, 1)
    assert (lost["status"], lost["loss_reason"]) == ("lost", reason)


def test_customers_who_are_out_of_view_are_not_said_to_have_left():
    rows = [
        *on("slow", "2022-01-05", "2022-08-05"),
        *on("slow", "2023-03-05", company="gone"),
        *on("steady", *weekly("2022-01-01", "2024-12-31")),
    ]
    lost = row(analyse(rows, marketplace=months("2022-01", "2024-12")), "slow")
    assert (lost["status"], lost["loss_reason"]) == ("lost", None)


def test_a_successor_is_remembered_after_the_evidence_is_out_of_view():
    rows = on("old", *FIRST_HALF, category="fuel") + on("new", *SECOND_HALF, category="fuel")
    tables = analyse(
        rows + on("steady", *weekly("2024-01-01", "2025-08-31")), marketplace=months("2024-01", "2025-08")
    )
    assert row(tables, "old", "2025-08")["successor_id"] == "new"


def stopping(name, others, days=SECOND_HALF, **changes):
    """It stops in July, after an order a week. The `others` sell the same to its buyer."""
    theirs = [row for other in others for row in on(other, *days, **{"category": name} | changes)]
    return on(name, *FIRST_HALF) + theirs


TRADES = [f"Harbour {trade}" for trade in ("Cafe", "Inn", "Taxis", "Vet")]
RENAMED = "possibly_renamed"
LIKE_NAMES = {
    "a longer name": (stopping("Zorvik Rail", ["ZORVIK RAILWAY"], SECOND_HALF[::3]), RENAMED, "ZORVIK RAILWAY"),
    "an address": (stopping("www.quillby.com", ["Quillby Ltd"], SECOND_HALF[::3]), RENAMED, "Quillby Ltd"),
    "small orders": (stopping("Brill", ["Brillo Deli"], SECOND_HALF[::3], total=12), None, None),
    "other goods": (stopping("Fenwold", ["Fenwold Flowers"], category="flowers"), None, None),
    "a sister firm that has not grown": (stopping("Tarn Paper", ["Tarn Paper Mills"], YEAR), None, None),
    "other buyers": (stopping("Elm Tools", ["Elm Tools North"], company="village"), None, None),
    "a word that begins many names": (stopping("Harbour", TRADES), None, None),
    "another number": (stopping("Vendor 12", ["Vendor 120"], SECOND_HALF[::3]), None, None),
    "a rival goes first": (
        stopping("Oak Fuel", ["Oak Fuel Cards"], SECOND_HALF[::3])
        + on("Petrova", "2024-01-02", *SECOND_HALF, category="Oak Fuel"),
        "taken_over",
        "Petrova",
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def like_names():
    rows = [row for rows, *_ in LIKE_NAMES.values() for row in rows]
    return analyse(rows, marketplace=months("2024-01", "2024-12"))


@pytest.mark.parametrize(("rows", "reason", "successor"), LIKE_NAMES.values(), ids=LIKE_NAMES)
def test_a_supplier_whose_trade_goes_on_under_a_like_name_may_be_renamed(like_names, rows, reason, successor):
    for month in ("2024-10", "2024-12"):
        lost = row(like_names, rows[0]["supplier_id"], month)
        assert (lost["status"], lost["loss_reason"], lost["successor_id"]) == ("lost", reason, successor)


def test_too_little_history_gives_no_risk_and_says_so(market):
    assert market[SUPPLIER_STATUS]["loss_risk"].is_null().all()
    assert "Too little history" in noted(market, "2024-12")["loss risk"]


def test_months_that_are_not_covered_in_full_are_not_silence():
    rows = on("steady", *weekly("2024-01-01", "2024-02-29")) + on("other", "2024-07-01")
    tables = analyse(rows, marketplace=months("2024-01", "2024-02") + months("2024-07", "2024-07"))
    assert tables[SUPPLIER_STATUS].filter(supplier_id="steady")["status"].to_list() == ["active"] * 3
    assert row(tables, "steady", "2024-07")["silent_days"] == 3 + 31
    assert "no marketplace source covers" in noted(tables, "2024-06")["supplier status"]
    assert settled_cases(Month(2024, 7), tables[SUPPLIER_SIGNALS], tables[COVERAGE], 90).is_empty()


def test_a_project_with_only_outside_sources_gets_a_note():
    tables = analyse(on("a", "2024-01-05", source="outside"), outside=months("2024-01", "2024-02"))
    assert tables[SUPPLIER_STATUS].is_empty()
    assert "no marketplace source" in noted(tables, "2024-02")["supplier status"]


@pytest.fixture(scope="module")
def order_days():
    """Suppliers of many tempos, some of which stop."""
    chance, start = random.Random(0), date(2023, 1, 1)
    tempos = {f"s{n}": (chance.uniform(0.005, 0.12), chance.randint(100, 900)) for n in range(200)}
    return {
        name: [start + timedelta(day) for day in range(min(life, 365)) if chance.random() < rate]
        for name, (rate, life) in tempos.items()
    }


@pytest.fixture(scope="module")
def random_market(order_days):
    rows = [order for name, days in order_days.items() for order in on(name, *map(str, days))]
    return analyse(rows, marketplace=months("2023-01", "2023-12"))


def fell_silent(days, month):
    end = Month.of(month).last_day
    return not any(end < day <= end + timedelta(90) for day in days)


def test_the_running_summary_equals_a_count_over_all_history(random_market, order_days):
    for supplier in random_market[SUPPLIER_STATUS].iter_rows(named=True):
        end = Month.of(supplier["month"]).last_day
        days = [day for day in order_days[supplier["supplier_id"]] if day <= end]
        gaps = [(later - day).days for day, later in pairwise(days)]
        silence = (end - days[-1]).days
        assert (supplier["order_days"], supplier["silent_days"]) == (len(days), silence)
        assert supplier["usual_gap_days"] == (median(gaps) if gaps else None)
        assert (supplier["status"] == "lost") == (len(days) >= 3 and silence > max(90, 3 * median(gaps)))
        if end.month == 12:
            assert (supplier["loss_risk"] is not None) == (len(days) >= 3 and silence <= 90)


@pytest.mark.parametrize(("month", "newest"), [(4, 0), (5, 2), (12, 9)])
def test_only_cases_whose_90_days_are_over_are_learnt_from(random_market, order_days, month, newest):
    # 90 days from 31 January end on 1 May, so in April nothing is settled yet.
    signals = random_market[SUPPLIER_SIGNALS].filter(pl.col("month") <= date(2023, month, 1))
    cases = settled_cases(Month(2023, month), signals, random_market[COVERAGE], 90)
    assert {day.month for day in cases["month"]} == set(range(1, newest + 1))
    for supplier, then, label in cases["supplier_id", "month", "fell_silent"].rows():
        assert label == fell_silent(order_days[supplier], then)


def test_the_model_grades_itself_as_scikit_learn_would(random_market, order_days):
    september = date(2023, 9, 1)
    risks = random_market[SUPPLIER_STATUS].filter(month=september).drop_nulls("loss_risk")
    truth = [fell_silent(order_days[supplier], september) for supplier in risks["supplier_id"]]
    rules = {"recency": risks["silent_days"], "order days in the past year": -risks["order_days"]}
    scores = random_market[MODEL_SCORES].filter(month=date(2023, 12, 1), predicted_month=september)
    assert scores["value"].to_list() == pytest.approx(
        [roc_auc_score(truth, risks["loss_risk"])] * 2, abs=1e-6
    )
    assert dict(scores["baseline", "baseline_value"].rows()) == pytest.approx(
        {name: roc_auc_score(truth, rule) for name, rule in rules.items()}, abs=1e-6
    )
    assert scores["value"][0] > 0.7


def test_an_occasional_supplier_is_not_at_risk_however_high_its_risk(random_market, order_days):
    risky = random_market[SUPPLIER_STATUS].filter(pl.col("loss_risk") >= 0.4, pl.col("status") != "returned")
    assert set(risky["status"]) == {"at_risk", "active"}
    for supplier, month, status in risky["supplier_id", "month", "status"].rows():
        active_months = {day.month for day in order_days[supplier] if day.month <= month.month}
        assert (status == "at_risk") == (len(active_months) >= 5)


def test_indicators_quote_the_suppliers_own_figures(random_market):
    quoted = random_market[SUPPLIER_STATUS].filter(
        pl.col("indicator_1").str.ends_with("days in the past year")
    )
    assert quoted.height
    assert quoted["indicator_1"].to_list() == [
        f"ordered on {n} days in the past year" for n in quoted["order_days"]
    ]


def test_every_signal_can_be_put_in_words():
    assert sorted(name for theme in THEMES for name in theme.signals) == sorted(s.name for s in SIGNALS)


def test_a_rival_that_grows_with_one_small_customer_is_no_successor():
    rows = on("park", *FIRST_HALF, category="trips") + on(
        "park", "2024-05-02", category="trips", company="school"
    )
    rows += on("web shop", *SECOND_HALF, category="trips", company="school") + on("stays", *YEAR)
    lost = row(analyse(rows, marketplace=months("2024-01", "2024-12")), "park")
    assert (lost["status"], lost["successor_id"]) == ("lost", None)


def test_a_supplier_that_bills_each_quarter_outside_stays_moved_until_it_stops():
    quarters = ("2024-10-01", "2025-01-01", "2025-04-01")
    rows = [*on("cleaner", *FIRST_HALF), *on("cleaner", *quarters, source="outside"), *on("steady", *YEAR)]
    span = months("2024-01", "2025-09")
    statuses = analyse(rows, marketplace=span, outside=span)[SUPPLIER_STATUS].filter(supplier_id="cleaner")
    assert statuses.sort("month")["status"][9:].to_list() == ["moved_off_marketplace"] * 11 + ["lost"]


def test_a_long_season_is_seasonal_from_its_second_year_until_it_stops():
    def in_months(numbers, last):
        return [day for day in weekly("2021-09-01", last) if int(day[5:7]) in numbers]

    winter = (11, 12, 1, 2, 3)
    rows = [
        *on("steady", *weekly("2021-09-01", "2024-09-30")),
        *on("salt", *in_months(winter, "2024-09-30")),
        *on("school meals", *in_months((9, 10, *winter, 4, 5), "2024-09-30")),
        *on("missed a winter", *in_months(winter, "2023-03-31")),
        *on("stopped in November", *in_months(winter, "2023-11-30")),
        *on("stopped in February", *in_months((9, 10, *winter, 4, 5), "2024-02-29")),
        *on("now and then", "2022-01-10", "2022-05-10", "2022-05-20", "2023-03-10"),
    ]
    settings = make_settings(supplier_loss={"min_cases": 1000})
    statuses = analyse(rows, settings, marketplace=months("2021-09", "2024-09"))[SUPPLIER_STATUS]
    seasonal = statuses.filter(status="seasonal").group_by("supplier_id")
    spans = seasonal.agg(pl.min("month").dt.strftime("%Y-%m"), pl.len())
    # Those that stop pass 90 silent days of their season in January, February and May 2024.
    assert set(spans.rows()) == {
        ("salt", "2022-11", 23),
        ("school meals", "2022-09", 25),
        ("missed a winter", "2022-11", 14),
        ("stopped in November", "2022-11", 15),
        ("stopped in February", "2022-09", 20),
    }
    lost = statuses.filter(month=date(2024, 5, 1), status="lost")["supplier_id"]
    assert {"missed a winter", "stopped in November", "stopped in February"} <= set(lost)


def test_a_season_that_falls_in_a_gap_is_not_missed():
    def in_month(number):
        return [f"{year}-{number}-{day}" for year in (2022, 2023) for day in (10, 15, 20)]

    rows = [*on("trees", *in_month(12)), *on("fireworks", *in_month(11)), *on("steady", "2025-01-10")]
    settings = make_settings(supplier_loss={"min_cases": 1000})
    covered = [*months("2022-11", "2024-11"), Month(2025, 1)]
    tables = analyse(rows, settings, marketplace=covered)
    assert [row(tables, name, "2025-01")["status"] for name in ("trees", "fireworks")] == ["seasonal", "lost"]


def test_a_silence_that_spans_a_gap_says_so():
    rows = [*on("gone", *weekly("2024-01-03", "2024-01-31")), *on("steady", "2024-06-10")]
    tables = analyse(rows, marketplace=[Month(2024, 1), *months("2024-03", "2024-06")])
    assert row(tables, "gone", "2024-06")["explanation"].startswith(
        "no order for 122 days outside gaps in the data"
    )
    assert noted(tables, "2024-02")["supplier status"].endswith("covers this month without a gap.")
