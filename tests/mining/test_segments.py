from decimal import Decimal
from typing import get_args

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pydantic import ValidationError
from sklearn.metrics import adjusted_rand_score, r2_score
from spendtide.mining.algorithms.clustering.gaussians import Gaussians
from spendtide.mining.algorithms.clustering.methods import METHODS
from spendtide.mining.algorithms.clustering.prototypes import Prototypes
from spendtide.mining.analyses.segments.advice import advice
from spendtide.mining.analyses.segments.model import Scaling, Segmenter, centre_rows
from spendtide.mining.analyses.segments.naming import lasting_names, names_hold
from spendtide.mining.analyses.segments.rows import moves, transitions
from spendtide.mining.analyses.segments.scores import adjusted_rand_index
from spendtide.mining.analyses.segments.step import segments
from spendtide.mining.analyses.segments.tables import (
    CLUSTER_VALIDITY,
    SEGMENT_CENTRES,
    SEGMENT_MEMBERS,
    SEGMENT_MODELS,
    SEGMENT_TRANSITIONS,
    SEGMENTS,
)
from spendtide.mining.analyses.segments.traits import population_of
from spendtide.mining.analyses.segments.words import PACES, SIZES, SPENDS, Name, parsed, segment_id
from spendtide.mining.features.panels import panels
from spendtide.mining.features.source_months import source_months
from spendtide.mining.features.trade import trade
from spendtide.schemas.month import Month
from spendtide.schemas.settings.project import Settings
from spendtide.schemas.settings.segments import Method, SegmentSettings
from spendtide.schemas.tables.columns import UNKNOWN
from spendtide.schemas.tables.core import COVERAGE
from spendtide.schemas.tables.features import BUYER_MONTHLY
from spendtide.schemas.tables.shared import MODEL_SCORES, NOTES
from support.market import analysed, core_tables, order
from support.steps import inputs_of, make_settings, run_steps

JANUARY = Month(2024, 1)
# Orders a month, and their size.
HABITS = {"a": (30, 20), "b": (2, 5000), "c": (2, 30)}


def buyers(each=20):
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {"buyer_id": f"{group}{n:02}", "orders": orders, "size": round(size * random.lognormal(0, 0.2))}
        for group, (orders, size) in HABITS.items()
        for n in range(each)
    )


def panel(habits, month, tenure):
    """Buyers who have traded the same way for `tenure` months before this one."""
    lengths = {
        "12m": pl.min_horizontal(pl.col("tenure_months") + 1, 12),
        "total": pl.col("tenure_months") + 1,
    }
    rows = habits.with_columns(
        month=month.first_day,
        source=pl.lit("all"),
        counterparties=1,
        last_order_date=month.first_day,
        orders_3m=3 * pl.col("orders"),
        tenure_months=tenure,
        typical_order_12m="size",
    ).with_columns(
        (pl.col("orders") * length * factor).alias(f"{name}_{period}")
        for period, length in lengths.items()
        for name, factor in {"orders": 1, "lines": 1, "spend": pl.col("size")}.items()
    )
    return rows.select(
        pl.col(name).cast(dtype) for name, dtype in BUYER_MONTHLY.schema.items() if name in rows
    )


def compute(habits, month=JANUARY, before=None, tenure=20, method="ufp-onc"):
    tables = {table: rows.with_columns(month=(month - 1).first_day) for table, rows in (before or {}).items()}
    tables[BUYER_MONTHLY] = panel(habits, month, tenure)
    settings = Settings.model_construct(
        segments=SegmentSettings(min_segments=3, max_segments=5, method=method)
    )
    return segments.compute(month, settings, inputs_of(segments, tables, month, month - 1, settings))


def monthly(outputs, table):
    return outputs[table].filter(entity="buyer", basis="monthly")


def segment_of(outputs):
    return dict(monthly(outputs, SEGMENT_MEMBERS).select("entity_id", "segment_id").iter_rows())


def with_habit(habits, who, **values):
    return habits.with_columns(
        pl.when(pl.col("buyer_id").str.contains(who)).then(value).otherwise(name).alias(name)
        for name, value in values.items()
    )


@pytest.fixture(scope="module")
def january():
    return compute(buyers())


def test_habits_become_named_segments_on_both_bases(january):
    for (_,), members in january[SEGMENT_MEMBERS].group_by("basis"):
        assert adjusted_rand_score(members["entity_id"].str.head(1), members["segment_id"]) == 1
    assert {segment_of(january)[buyer] for buyer in ("a00", "b00", "c00")} == {
        "low-spend-frequent-mid-sized-orders",
        "high-spend-regular-very-large-orders",
        "minimal-spend-regular-mid-sized-orders",
    }


def test_a_profile_adds_up_its_members(january):
    sizes = buyers().filter(orders=30)["size"]
    profile = (
        monthly(january, SEGMENTS).filter(name="low spend, frequent mid-sized orders").row(0, named=True)
    )
    assert (profile["members"], profile["orders"], profile["median_orders_per_year"]) == (20, 7200, 360)
    assert profile["spend"] == 360 * sizes.sum()
    assert profile["median_order_size"] == Decimal(sizes.median())
    assert (profile["low_order_size"], profile["high_order_size"]) == (sizes.sort()[1], sizes.sort()[-2])
    assert profile["advice"].startswith("Move to a catalogue")


def test_a_giant_has_a_segment_of_its_own(january):
    habits = with_habit(buyers(), "a00", size=9000)
    members = monthly(compute(habits, JANUARY + 1, january), SEGMENT_MEMBERS)
    assert members.filter(segment_id="top-spend")["entity_id"].to_list() == ["a00"]


def test_a_member_far_from_every_centre_fits_none_however_sure_its_membership():
    wide = Gaussians(np.array([0.5, 0.5]), np.array([[0.0], [2.0]]), np.array([[[0.1]], [[9.0]]]))
    segmenter = Segmenter(Scaling(["x"], [0], [1]), centre_rows(wide))
    members = segmenter.assign(pl.DataFrame({"x": np.expm1([4.0, 6.0])}))
    assert members.select("membership", "fits_none").rows() == [(1, False), (1, True)]


def test_a_member_near_a_border_stays_where_it_was():
    ids = pl.Series(["low", "high"])
    centres = centre_rows(Prototypes(np.array([[0.0], [2.0]]))).with_columns(segment_id=ids, name=ids)
    rows, previous = pl.DataFrame({"x": np.expm1([1.1, 1.1, 1.5])}), pl.Series(["low", None, "low"])
    members = Segmenter(Scaling(["x"], [0], [1]), centres).assign(rows, previous)
    assert members["segment_id"].to_list() == ["low", "high", "high"]


def test_scores_agree_with_scikit_learn(january):
    february = compute(with_habit(buyers(), "c00", orders=30, size=20), JANUARY + 1, january)
    now = monthly(february, SEGMENT_MEMBERS)
    logs = now.select(pl.col("spend").cast(float).log1p(), "segment_id")
    fitted = logs.select(pl.mean("spend").over("segment_id"))
    assert dict(february[MODEL_SCORES].select("metric", "value").rows()) == pytest.approx(
        {
            "stability": adjusted_rand_score(
                monthly(january, SEGMENT_MEMBERS)["segment_id"], now["segment_id"]
            ),
            "variance_explained": r2_score(logs["spend"], fitted),
        },
        abs=1e-6,
    )
    assert adjusted_rand_index(pl.DataFrame({"a": [1, 1], "b": [2, 2]})) == 1


def test_the_chosen_k_has_the_best_criterion(january):
    criteria = monthly(january, CLUSTER_VALIDITY).filter(criterion="separated_bic").sort("value")
    assert criteria.select("clusters", "chosen").row(0) == (3, True)


def test_nobody_is_new_in_the_first_month(january):
    assert january[SEGMENT_TRANSITIONS].is_empty()


def test_row_order_and_the_unknown_buyer_change_nothing(january):
    unknown = pl.DataFrame({"buyer_id": UNKNOWN, "orders": 900, "size": 7}, schema=buyers().schema)
    shuffled = compute(pl.concat([unknown, buyers()]).sample(fraction=1, shuffle=True, seed=1))
    for table, rows in january.items():
        assert_frame_equal(shuffled[table], rows, check_exact=True)


def test_a_model_that_still_fits_is_kept_with_its_criteria(january):
    february = compute(buyers(), JANUARY + 1, january)
    for table in (SEGMENT_MODELS, SEGMENT_MEMBERS, CLUSTER_VALIDITY):
        assert_frame_equal(february[table].drop("month"), january[table].drop("month"), check_exact=True)


def test_a_window_that_is_still_filling_is_not_movement():
    first = compute(buyers(), tenure=0)
    later = compute(buyers(), JANUARY + 1, first, tenure=5)
    assert segment_of(later) == segment_of(first)
    assert later[SEGMENT_TRANSITIONS].select("moved", "regrouped").sum().row(0) == (0, 0)


def test_transitions_count_those_who_stay_move_enter_return_and_leave(january):
    habits = with_habit(with_habit(buyers(21), "c00", orders=30, size=20), "b00|c20", orders=0)
    habits = with_habit(habits, "a20", orders=360)
    tenure = pl.when(buyer_id="a20").then(0).otherwise(21)
    moves = compute(habits, JANUARY + 1, january, tenure)[SEGMENT_TRANSITIONS]
    a, b, c = (segment_of(january)[buyer] for buyer in ("a00", "b00", "c00"))
    assert set(moves.drop("month", "entity").rows()) == {
        (a, a, 20, 0, 0),
        (b, b, 19, 0, 0),
        (c, c, 19, 0, 0),
        (c, a, 1, 1, 0),
        ("(new)", a, 1, 0, 0),
        ("(returned)", b, 1, 0, 0),
        (b, "(inactive)", 1, 0, 0),
    }


def test_a_change_made_only_by_a_refit_is_not_a_move():
    def assigned(*ids):
        return pl.DataFrame({"entity_id": ["x", "y"], "segment_id": ids, "is_new": False})

    moved = moves(assigned("p", "p"), assigned("q", "q"), by_old_model=assigned("p", "q"))
    assert transitions(moved).select("members", "moved", "regrouped").rows() == [(2, 1, 1)]


def test_ids_outlast_a_refit(january):
    february = compute(buyers().with_columns(pl.col("size") * 3), JANUARY + 1, january)
    model = monthly(february, SEGMENT_MODELS).row(0, named=True)
    assert model["fitted_month"] == (JANUARY + 1).first_day
    assert model["reason"] == "members had drifted from their centres"
    assert segment_of(february) == segment_of(january)


def test_the_settings_offer_every_method():
    assert set(get_args(Method)) == set(METHODS)


@pytest.mark.parametrize("method", [name for name in METHODS if name != "ufp-onc"])
def test_a_change_of_method_refits_once_and_keeps_the_ids(january, method):
    february = compute(buyers(), JANUARY + 1, january, method=method)
    march = compute(buyers(), JANUARY + 2, february, method=method)

    model = monthly(march, SEGMENT_MODELS).select("method", "fitted_month", "reason").row(0)
    assert model == (method, (JANUARY + 1).first_day, "the method had been changed")
    assert segment_of(february) == segment_of(january)
    assert_frame_equal(march[SEGMENT_MEMBERS].drop("month"), february[SEGMENT_MEMBERS].drop("month"))
    on_a_map = monthly(march, SEGMENT_CENTRES).drop_nulls(["grid_x", "grid_y", "u_height"])
    assert on_a_map.is_empty() != (method in ("som", "neural-gas", "rough-som"))


@pytest.mark.parametrize("method", METHODS)
def test_the_stored_model_assigns_as_the_estimator_does(method):
    rows = np.random.default_rng(0).uniform(0, 3, (120, 3)) * [1, 2, 0.5]
    fitted = METHODS[method](n_clusters=3).fit(rows)
    segmenter = Segmenter(Scaling(list("xyz"), [0] * 3, [1] * 3), centre_rows(fitted.model_))
    members = segmenter.assign(pl.DataFrame(np.expm1(rows), schema=list("xyz")))
    assert members["segment_id"].to_list() == fitted.labels_.tolist()
    assert members["membership"].to_numpy() == pytest.approx(fitted.memberships_.max(axis=1), abs=1e-4)


def test_a_name_that_has_become_untrue_changes_without_a_refit_or_a_move(january):
    def renamed(rows):
        old = {"name": "low spend, frequent mid-sized orders"}
        return rows.with_columns(pl.col("name").replace(old["name"], "high spend, rare orders"))

    february = compute(buyers(), JANUARY + 1, january | {SEGMENT_CENTRES: renamed(january[SEGMENT_CENTRES])})
    assert_frame_equal(february[SEGMENTS].drop("month"), january[SEGMENTS].drop("month"))
    assert set(february[SEGMENT_MODELS]["fitted_month"]) == {JANUARY.first_day}
    assert february[SEGMENT_TRANSITIONS]["moved"].sum() == 0


def test_too_few_buyers_get_a_reason_and_the_model_waits(january):
    february = compute(buyers(2), JANUARY + 1, january)
    assert february[SEGMENTS].is_empty()
    assert "at least 20" in february[NOTES].filter(topic="buyer segments, monthly")["note"].item()

    march = compute(buyers(), JANUARY + 2, february)
    assert set(march[SEGMENT_MODELS]["fitted_month"]) == {JANUARY.first_day}
    assert march[SEGMENT_TRANSITIONS].is_empty()


def test_identical_buyers_get_a_reason():
    outputs = compute(buyers().with_columns(orders=1, size=10))
    assert outputs[SEGMENTS].is_empty()
    assert "alike" in outputs[NOTES].filter(topic="buyer segments, total")["note"].item()


def test_a_buyer_whose_credits_outweigh_its_orders_is_segmented():
    assert len(segment_of(compute(with_habit(buyers(), "c00", size=-50)))) == 60


def test_centres_without_covariances_can_share_a_segment():
    centres = centre_rows(Prototypes(np.array([[0.0], [2.0], [9.0]])))
    ids = pl.Series(["low", "low", "high"])
    segmenter = Segmenter(Scaling(["x"], [0], [1]), centres.with_columns(segment_id=ids, name=ids))
    members = segmenter.assign(pl.DataFrame({"x": np.expm1([1.0, 9.0])}))
    assert members["segment_id"].to_list() == ["low", "high"]
    assert members["membership"].to_list() == pytest.approx([2 / (2 + 1 / 64), 1])


def members_of(name, count=10, **given):
    plain = {"spend_ratio": 0.5, "orders_per_year": 2.0, "size_ratio": 3.0, "counterparties": 1.0}
    rows = pl.DataFrame([plain | given | {"name": name}] * count)
    return rows.with_columns(spend_per_year="spend_ratio")


def names(*parts, old=None):
    members = pl.concat(parts)
    return lasting_names(members, "supplier", old and pl.Series([old] * members.height))


def test_a_word_that_is_untrue_of_the_money_is_left_out():
    assert names(members_of("a")) == {"a": "mid spend, rare large orders"}
    # One member in eleven, with over a third of the money.
    busy = members_of("a", 1, orders_per_year=500.0, spend_ratio=3.0)
    assert names(members_of("a"), busy) == {"a": "mid spend, large orders"}
    assert not names_hold(
        pl.concat([members_of("a"), busy]).with_columns(name=pl.lit("mid spend, rare orders")), "buyer"
    )


def test_a_segment_whose_spend_has_become_minimal_says_so():
    least = members_of("a", spend_ratio=0.01)
    assert names(least, old="low spend, rare large orders") == {"a": "minimal spend, rare large orders"}


def test_similar_segments_are_told_apart_by_a_detail_or_else_a_number():
    assert names(members_of("a"), members_of("b", counterparties=9.0)) == {
        "a": "mid spend, rare large orders, few buyers",
        "b": "mid spend, rare large orders, many buyers",
    }
    second = names(members_of("a"), members_of("b", spend_ratio=0.6))["a"]
    assert (second, segment_id(second)) == (
        "mid spend, rare large orders (2)",
        "mid-spend-rare-large-orders-2",
    )
    assert parsed(second, "supplier") == Name(SPENDS[2], PACES[0], SIZES[2])


def test_an_old_name_is_kept_only_while_it_is_true():
    old = "mid spend, rare large orders"
    assert names(members_of("a", orders_per_year=5.0), old=old) == {"a": old}
    assert names(members_of("a", orders_per_year=9.0), old=old) == {"a": "mid spend, occasional large orders"}


def test_a_low_maximum_lowers_the_default_minimum():
    assert SegmentSettings(max_segments=3).min_segments == 3


def test_an_empty_range_of_segments_is_refused():
    with pytest.raises(ValidationError, match="above max_segments"):
        SegmentSettings(min_segments=9)


def test_the_members_of_a_source_that_has_ended_have_not_fallen_quiet():
    orders = [
        *[order("2024-01-10", buyer="silent"), order("2024-01-10", buyer="moved")] * 5,
        order("2024-02-10", buyer="moved", source="invoices"),
        *[order("2024-02-10", buyer="out of sight", source="invoices")] * 5,
        order("2024-06-10", buyer="active"),
    ]
    tables, months = core_tables(orders)
    tables[COVERAGE] = tables[COVERAGE].filter(
        (pl.col("source") == "market") | (pl.col("month").dt.month() < 3)
    )
    tables = run_steps([trade, panels], tables, months)
    inputs = inputs_of(segments, tables, months[-1], months[0], make_settings())
    assert population_of(months[-1], inputs, "buyer", "monthly").filter("is_quiet")[
        "entity_id"
    ].to_list() == ["silent"]


@pytest.mark.parametrize(("others_go_on", "quiet"), [(True, ["long gone", "monthly"]), (False, [])])
def test_a_silence_is_quiet_only_where_orders_were_due_outside_a_gap(others_go_on, quiet):
    months = JANUARY.through(JANUARY + 11)
    orders = [order(month.first_day, buyer="monthly") for month in months[:9]]
    orders += [order(month.first_day, buyer="long gone") for month in months[2:6]]
    orders += [order(month.first_day, buyer="twice a year") for month in months[2:9:6]]
    orders += [order(f"{m}-{day:02}") for m in months[: 12 if others_go_on else 9] for day in range(1, 29, 3)]
    tables, months = core_tables(orders, "2024-12")
    tables = run_steps([source_months, trade, panels], tables, months)
    inputs = inputs_of(segments, tables, months[-1], months[0], make_settings())
    assert (
        population_of(months[-1], inputs, "buyer", "monthly").filter("is_quiet")["entity_id"].to_list()
        == quiet
    )


def test_an_internal_supplier_is_in_no_segment_and_dwarfs_nobody():
    orders = [order("2024-01-10", 1.1**n, f"Shop {n}") for n in range(40)]
    orders += [order("2024-01-10", 500, "Large"), order("2024-01-10", 100_000, "Own depot")]
    members = analysed([trade, panels, segments], orders, internal_suppliers=["Own depot"])[SEGMENT_MEMBERS]
    assert members.filter(basis="monthly", segment_id="top-spend")["entity_id"].to_list() == ["Large"]


@pytest.mark.parametrize(
    ("name", "words"), [("mixed spend", "Ask for quotes"), ("low spend", "Consolidate: steer")]
)
def test_advice_for_the_smallest_goes_only_to_a_segment_that_is_named_so(name, words):
    members = pl.DataFrame({"spend_ratio": [0.1, 0.1, 0.9], "spend_per_year": [1, 1, 9]}).with_columns(
        name=pl.lit(name), orders_per_year=2, size_ratio=20, is_quiet=False
    )
    assert members.select(advice("supplier")).item().startswith(words)


def test_a_source_that_starts_late_gives_its_members_their_true_rate():
    orders = [order(f"2024-0{month}-10", buyer="old") for month in range(1, 7)]
    orders += [order("2024-06-10", buyer="newcomer")]
    orders += [order(f"2024-0{month}-10", buyer="twin", source="invoices") for month in (5, 6)]
    tables, months = core_tables(orders)
    tables[COVERAGE] = tables[COVERAGE].filter(
        (pl.col("source") == "market") | (pl.col("month").dt.month() > 4)
    )
    inputs = inputs_of(
        segments, run_steps([trade, panels], tables, months), months[-1], months[0], make_settings()
    )
    rates = (
        population_of(months[-1], inputs, "buyer", "monthly").select("entity_id", "orders_per_year").rows()
    )
    assert rates == [("newcomer", 2), ("old", 12), ("twin", 12)]
