"""Question 5: is a company's trade channelled through a few buyers?

Orders are counted, not money, so that one huge order proves nothing. The last quarter is held against the
company's most evenly shared earlier one, so that the flag outlasts the change that raised it.
"""

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.concentration import ConcentrationSettings
from ....schemas.step import Outputs, Read, notes, step
from ....schemas.tables.columns import UNKNOWN
from ....schemas.tables.core import ORDERS
from ....schemas.tables.features import MISSING, SOURCE_MONTHS
from ....schemas.wording import listed
from ...algorithms.imports import special
from ...features.ages import months_since
from ...features.coverage import LACKING, months_alike
from .tables import BUYER_CONCENTRATION, CHANNELLING, COMPANY_BUYERS, NO_REFERENCE, TOO_FEW_ORDERS, UNNAMED

HISTORY_MONTHS = 24
# The top few are two buyers, or this share of a larger company's.
FEW_SHARE = 0.15
# A buyer is dormant below this share of the earlier pace.
DORMANT_PACE = 0.25
# How unlikely the rise must be by chance. Strict, since the earlier quarter was picked for being even.
CHANCE = 1e-4
# A quarter in which this much more of the orders name no buyer would only look even.
MORE_UNNAMED = 0.05
# Orders are spread over a week at least, since a few late rows may be all that a quarter has.
LEAST_MONTHS = 0.25

_IT_TAKES = "It takes marketplace orders in this month, with a buyer column and a company column."
_PAIR = ("company_id", "buyer_id")
_IS_NAMED = pl.col("buyer_id") != UNKNOWN


@step(
    reads={
        "orders": Read(
            ORDERS,
            ("source", "channel", "order_date", *_PAIR, "total"),
            HISTORY_MONTHS,
            where="is_activity",
            coded=True,
        ),
        "coverage": Read(
            SOURCE_MONTHS,
            ("month", "source", "gap", "present"),
            HISTORY_MONTHS,
            where="channel = 'marketplace'",
            coded=True,
        ),
    },
    writes=[BUYER_CONCENTRATION, COMPANY_BUYERS],
    settings=["concentration"],
)
def buyer_concentration(
    month: Month, concentration: ConcentrationSettings, orders: pl.DataFrame, coverage: pl.DataFrame
) -> Outputs:
    covered = coverage["month"].unique()
    coverage = coverage.with_columns(quarter=_quarter(month, "month"))
    is_unseen = pl.col("gap").eq_missing(MISSING).all().over("source")
    unseen = sorted(set(coverage.filter(quarter=0).filter(is_unseen)["source"]))
    lacks = {CHANNELLING: f"The orders of {listed(unseen)} seem to be missing for the last three months."}
    orders = orders.filter(
        pl.col("company_id") != UNKNOWN, ~pl.col("source").is_in(unseen), channel="marketplace"
    )
    if not orders.select(_IS_NAMED.any()).item() or month.first_day not in covered:
        return notes(lacks if unseen else {CHANNELLING: _IT_TAKES})
    quarters = _quarters(orders, coverage, month)
    shares = _shares(quarters)
    # A person has another id in each system, so a quarter with other systems has other buyers.
    alike = months_alike(coverage, month)
    comparable = shares if alike == len(covered) else shares.filter(pl.col("quarter") < alike // 3)
    reference = _most_even(comparable, concentration)
    buyers = _buyers(quarters.filter(_IS_NAMED), shares.filter(quarter=0), reference)
    companies = _companies(buyers, shares.filter(quarter=0), reference, month)
    reason = _reason(companies, _seasonal(shares, concentration), concentration)
    return {
        BUYER_CONCENTRATION: companies.with_columns(
            channelled=reason.is_null(),
            reason=reason.fill_null("a few buyers have taken over from their colleagues"),
        ),
        COMPANY_BUYERS: buyers.drop_nulls("role"),
    } | notes({}, lacks if unseen else {})


def _quarter(month: Month, column: str) -> pl.Expr:
    """0 for the three months that end with `month`, 1 for the three before."""
    return months_since(column, month) // 3


def _quarters(orders: pl.DataFrame, coverage: pl.DataFrame, month: Month) -> pl.DataFrame:
    """Each buyer's orders for each company, and their `pace` in the time that their source does not lack."""
    lengths = coverage.group_by("quarter").agg(months=pl.n_unique("month"))
    gaps = coverage.group_by("source", "quarter").agg(gaps=LACKING.sum())
    known = (pl.col("months") - pl.col("gaps").fill_null(0)).clip(LEAST_MONTHS)
    return (
        orders.group_by("source", *_PAIR, quarter=_quarter(month, "order_date"))
        .agg(pl.max("order_date"), orders=pl.len().cast(pl.Int64), spend=pl.sum("total"))
        .join(lengths, on="quarter")
        .join(gaps, on=("source", "quarter"), how="left")
        .with_columns(pace=pl.col("orders") / known)
        .group_by(*_PAIR, "quarter")
        .agg(pl.sum("orders", "spend", "pace"), last_order_date=pl.max("order_date"))
    )


def _shares(quarters: pl.DataFrame) -> pl.DataFrame:
    """Of all the company's orders, those that name no buyer too."""
    sized = quarters.with_columns(
        named=pl.col("orders") * _IS_NAMED, buyers=_IS_NAMED.sum().over("company_id", "quarter")
    ).with_columns(
        top_buyers=(FEW_SHARE * pl.col("buyers").max().over("company_id")).round().clip(2).cast(pl.Int64)
    )
    ranked = sized.with_columns(
        place=pl.col("named").rank("ordinal", descending=True).over("company_id", "quarter")
    )
    orders, named = pl.col("orders"), pl.col("named")
    return (
        ranked.group_by("company_id", "quarter", "buyers", "top_buyers")
        .agg(
            orders=orders.sum(),
            spend=pl.col("spend").sum(),
            pace=pl.col("pace").sum(),
            top_orders=named.filter(pl.col("place") <= pl.col("top_buyers")).sum(),
            top_buyer_share=named.max() / orders.sum(),
            unnamed_share=1 - named.sum() / orders.sum(),
        )
        .with_columns(top_share=pl.col("top_orders") / orders)
    )


def _most_even(shares: pl.DataFrame, settings: ConcentrationSettings) -> pl.DataFrame:
    unnamed = pl.col("unnamed_share")
    earlier = shares.filter(
        pl.col("quarter") > 0,
        unnamed <= unnamed.filter(pl.col("quarter") == 0).sum().over("company_id") + MORE_UNNAMED,
        pl.col("orders") >= settings.min_orders,
        pl.col("buyers") >= settings.min_buyers,
    )
    # The most even quarter may have been a small pilot.
    pace = pl.col("pace")
    earlier = earlier.with_columns(pace_before=pl.max_horizontal(pace, pace.median().over("company_id")))
    return earlier.sort("top_share", "quarter").unique("company_id", keep="first")


def _buyers(quarters: pl.DataFrame, now: pl.DataFrame, reference: pl.DataFrame) -> pl.DataFrame:
    """Each company's buyers with their `role`, less those who have moved to another company."""
    quarter, recent, pace = pl.col("quarter"), pl.col("orders_3m"), pl.col("pace")
    buyers = (
        quarters.join(reference.select("company_id", reference="quarter"), on="company_id", how="left")
        .group_by(_PAIR)
        .agg(
            pl.col("last_order_date").max(),
            orders_3m=pl.col("orders").filter(quarter == 0).sum(),
            orders_before=pl.col("orders").filter(quarter == pl.col("reference")).sum(),
            pace=pace.filter(quarter == 0).sum(),
            pace_before=pace.filter(quarter == pl.col("reference")).sum(),
            first_quarter=quarter.max(),
            last_quarter=quarter.min(),
        )
    )
    has_moved = (recent == 0) & (pl.col("first_quarter").min().over("buyer_id") <= pl.col("last_quarter"))
    has_moved &= pl.col("last_quarter") > pl.col("last_quarter").min().over("buyer_id")
    ranked = (
        buyers.filter(~has_moved)
        .join(now.select("company_id", "top_buyers"), on="company_id", how="left")
        .sort("orders_3m", "buyer_id", descending=[True, False])
    )
    is_top = (pl.int_range(pl.len()).over("company_id") < pl.col("top_buyers")) & (recent > 0)
    is_dormant = (pl.col("pace_before") > 0) & (pl.col("pace") <= DORMANT_PACE * pl.col("pace_before"))
    return ranked.with_columns(
        role=pl.when(is_dormant).then(pl.lit("dormant")).when(is_top).then(pl.lit("top"))
    )


def _companies(
    buyers: pl.DataFrame, now: pl.DataFrame, reference: pl.DataFrame, month: Month
) -> pl.DataFrame:
    counts = buyers.group_by("company_id").agg(
        known_buyers=pl.len(),
        active_buyers=(pl.col("orders_3m") > 0).sum(),
        dormant_buyers=(pl.col("role") == "dormant").sum(),
    )
    before = reference.select(
        "company_id",
        "pace_before",
        reference_month=pl.lit(month.first_day).dt.offset_by(pl.format("-{}mo", 3 * pl.col("quarter"))),
        top_share_before="top_share",
        colleagues=pl.col("buyers") - pl.col("top_buyers"),
    )
    return (
        counts.join(now, on="company_id", how="left")
        .join(before, on="company_id", how="left")
        .with_columns(
            pl.col("top_buyers", "top_orders").fill_null(0),
            orders_3m=pl.col("orders").fill_null(0),
            spend_3m=pl.col("spend").fill_null(0),
            volume_ratio=pl.col("pace").fill_null(0) / pl.col("pace_before"),
        )
    )


def _seasonal(shares: pl.DataFrame, settings: ConcentrationSettings) -> pl.Series:
    """The companies whose top few had about this share a year ago too, and a lower one before and since."""
    quarter, share = pl.col("quarter"), pl.col("top_share")
    now, year_ago = share.filter(quarter == 0).max(), share.filter(quarter == 4).max()
    since = share.filter(quarter.is_between(1, 3)).min()
    # Without a lower share before it, last year's peak may have been a pilot.
    before = share.filter(quarter > 4).min()
    was_peak = (year_ago - since >= settings.rise) & (year_ago - before >= settings.rise)
    return (
        shares.filter(pl.col("orders") >= settings.min_orders)
        .group_by("company_id")
        .agg(is_seasonal=(now - year_ago < settings.rise) & was_peak)
        .filter("is_seasonal")["company_id"]
    )


def _reason(companies: pl.DataFrame, seasonal: pl.Series, settings: ConcentrationSettings) -> pl.Expr:
    """The first thing that speaks against channelling, or null."""
    top_orders, orders, before = companies.select(
        "top_orders", "orders_3m", pl.col("top_share_before").fill_null(1)
    )
    by_chance = pl.lit(
        pl.Series(special.bdtrc(top_orders.to_numpy() - 1, orders.to_numpy(), before.to_numpy()))
    )
    against = {
        UNNAMED: pl.col("unnamed_share") > 1 - settings.top_share,
        NO_REFERENCE: pl.col("reference_month").is_null(),
        "the company as a whole orders less": pl.col("volume_ratio") < settings.volume,
        TOO_FEW_ORDERS: pl.col("orders_3m") < settings.min_orders,
        "ordering is spread over its buyers": pl.col("top_share") < settings.top_share,
        "its top buyers' share has not risen much": pl.col("top_share") - pl.col("top_share_before")
        < settings.rise,
        "most colleagues still order": 2 * pl.col("dormant_buyers") < pl.col("colleagues"),
        "the change may be chance": by_chance > CHANCE,
        "it was the same at this time last year, and passed": pl.col("company_id").is_in(seasonal.implode()),
    }
    return pl.coalesce(pl.when(holds).then(pl.lit(reason)) for reason, holds in against.items())
