import numpy as np
import polars as pl
import pytest
from spendtide.mining.analyses.concentration.step import buyer_concentration
from spendtide.mining.analyses.concentration.tables import (
    BUYER_CONCENTRATION,
    COMPANY_BUYERS,
    NO_REFERENCE,
    UNNAMED,
)
from spendtide.schemas.tables.columns import UNKNOWN
from spendtide.schemas.tables.core import COVERAGE
from support.market import analysed, core_tables, order
from support.steps import run_steps

EVEN = [5] * 6
# Each buyer's orders a month, for six months and then for three.
COMPANIES = {
    "channelled": (EVEN, [22, 6, 1, 1, 0, 0]),
    "one buyer": ([30], [30]),
    "huge order": (EVEN, EVEN),
    "shrinking": (EVEN, [5, 5, 0, 0, 0, 0]),
    "small": ([1, 1, 1, 1], [4, 0, 0, 0]),
    "always a central desk": ([40, 2, 2, 2, 2], [46, 0, 0, 1, 1]),
    "one buyer grows": (EVEN, [90, 5, 5, 5, 5, 5]),
    "new staff": ([*EVEN, *[0] * 6], [*[0] * 6, *EVEN]),
}


def history(company, before, after, months=9):
    return [
        order(f"{2024 + month // 12}-{month % 12 + 1:02}-15", company=company, buyer=f"{company} {buyer}")
        for month in range(months)
        for buyer, orders in enumerate(before if month < 6 else after)
        for _ in range(orders)
    ]


@pytest.fixture(scope="module")
def results():
    orders = [row for company, paces in COMPANIES.items() for row in history(company, *paces)]
    return analysed(
        [buyer_concentration],
        [*orders, order("2024-09-01", 10**7, company="huge order", buyer="huge order 0")],
    )


def test_only_the_channelled_company_is_flagged(results):
    [row] = results[BUYER_CONCENTRATION].filter("channelled").to_dicts()
    assert (row["company_id"], row["known_buyers"], row["active_buyers"]) == ("channelled", 6, 4)
    assert (row["top_buyer_share"], row["top_share_before"]) == pytest.approx((22 / 30, 2 / 6), abs=1e-6)


def test_its_top_and_dormant_buyers_are_listed(results):
    listed = results[COMPANY_BUYERS].filter(company_id="channelled")
    assert listed.select("role", "orders_3m").rows() == [
        ("top", 66),
        ("top", 18),
        *[("dormant", n) for n in (3, 3, 0, 0)],
    ]


def test_the_flag_outlasts_the_change():
    late = analysed([buyer_concentration], history("co", *COMPANIES["channelled"], months=20))
    assert late[BUYER_CONCENTRATION]["channelled"].item()


def test_a_buyer_who_moved_to_another_company_is_not_dormant():
    moved = [order("2024-08-01", company="other", buyer=f"co {buyer}") for buyer in (3, 4, 5)]
    results = analysed([buyer_concentration], [*history("co", EVEN, [13, 12, 5, 0, 0, 0]), *moved])
    assert (
        "dormant" not in results[COMPANY_BUYERS]["role"]
        and not results[BUYER_CONCENTRATION]["channelled"].any()
    )


def test_chance_variation_in_small_companies_flags_none():
    random = np.random.default_rng(0)
    orders = [
        order(f"2024-{month:02}-15", company=f"co {company}", buyer=f"{company} {buyer}")
        for company in range(150)
        for month in range(1, 13)
        for buyer in random.choice(5, 8, p=[0.4, 0.3, 0.1, 0.1, 0.1])
    ]
    assert not analysed([buyer_concentration], orders)[BUYER_CONCENTRATION]["channelled"].any()


def test_new_ids_in_a_new_system_make_nobody_dormant():
    def moved(row):
        is_new = row["month"].month > 7 or row["month"].year > 2024
        return row | {"source": "new market", "buyer_id": f"new {row['buyer_id']}"} if is_new else row

    desk = [16, 16, 2, 2, 2, 2]
    tables, months = core_tables([*map(moved, history("Co", desk, desk, months=12))])
    tables[COVERAGE] = tables[COVERAGE].remove(pl.col("month") > months[6].first_day, source="market")
    assert (
        not run_steps([buyer_concentration], tables, months)[BUYER_CONCENTRATION]
        .filter(month=months[-1].first_day)["channelled"]
        .item()
    )


def test_orders_that_stop_or_start_naming_their_buyer_are_no_channelling():
    stops = history("stops", EVEN, [11, 11, 0, 0, 0, 0])
    stops += [order(f"2024-0{month}-15", company="stops", buyer=UNKNOWN) for month in (7, 8, 9)] * 36
    starts = history("starts", EVEN, [70, 20, 0, 0, 0, 0])
    starts += [order(f"2024-0{month}-15", company="starts", buyer=UNKNOWN) for month in range(1, 7)] * 60
    found = analysed([buyer_concentration], stops + starts)[BUYER_CONCENTRATION].sort("company_id")
    assert found.select("reason", "orders_3m").rows() == [(NO_REFERENCE, 270), (UNNAMED, 174)]
    assert found["top_share"][1] == pytest.approx(66 / 174, abs=1e-6)


@pytest.mark.parametrize("months", [9, 10, 11])
def test_a_first_quarter_that_is_cut_short_gives_the_same_verdict(months):
    found = analysed([buyer_concentration], history("co", [10] * 6, [28, 28, 1, 1, 1, 1], months))
    assert found[BUYER_CONCENTRATION].select("channelled", "dormant_buyers").rows() == [(True, 4)]


def test_a_company_that_shrinks_back_to_the_size_of_its_pilot_is_not_channelled():
    paces = [[2] * 6] * 3 + [[12, 12, 9, 9, 9, 9]] * 9 + [[6, 6]] * 3
    orders = [
        order(f"{2024 + month // 12}-{month % 12 + 1:02}-15", buyer=str(buyer))
        for month, pace in enumerate(paces)
        for buyer, count in enumerate(pace)
        for _ in range(count)
    ]
    found = analysed([buyer_concentration], orders)[BUYER_CONCENTRATION]
    assert found.select("volume_ratio", "reason").row(0) == (0.2, "the company as a whole orders less")


@pytest.mark.parametrize(
    ("away", "flagged"),
    [
        ({6, 7, 8, 18, 19, 20}, [8]),
        ({6, 7, 8, *range(18, 24)}, [8, 23]),
        (set(range(6, 24)), [8, 11, 14, 17, 20, 23]),
        ({*range(6), *range(12, 24)}, [14, 17, 20, 23]),
        ({*range(9), *range(15, 24)}, [17, 20, 23]),
    ],
    ids=[
        "every summer",
        "for good from the second summer",
        "for good",
        "after a pilot",
        "after a long pilot",
    ],
)
def test_a_season_is_not_channelling_from_its_second_year(away, flagged):
    orders = [
        order(f"{2024 + month // 12}-{month % 12 + 1:02}-15", buyer=str(buyer))
        for month in range(24)
        for buyer, count in enumerate([15, 15] if month in away else EVEN)
        for _ in range(count)
    ]
    tables, months = core_tables(orders)
    found = run_steps([buyer_concentration], tables, months)[BUYER_CONCENTRATION].sort("month")
    assert [month for month in range(2, 24, 3) if found["channelled"][month]] == flagged
