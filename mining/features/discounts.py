"""Discounts that stand on a line of their own, and lower the prices of their order's goods."""

import polars as pl

from ...schemas.table import Type

_DISCOUNT = "(?i)discount|rabat|descuento|remise"
_FOR_SOMETHING_ELSE = r"(?i)ship|deliver|freight|postage|carriage|fragt|levering|versand|\bfees?\b|\b20\d\d\b"
# A smaller one is goodwill, unless it is a round rate. A return would no longer match the price that it undoes.
_LEAST, _ROUND_RATE = 0.02, 0.005

NET_AMOUNT = pl.coalesce(
    (pl.col("amount").cast(pl.Float64) * pl.col("net_share")).round(6).cast(Type.DECIMAL.polars), "amount"
)


def with_net_share(lines: pl.DataFrame) -> pl.DataFrame:
    """Adds the `net_share` of features.lines."""
    is_charge, amount, share = pl.col("is_charge"), pl.col("amount"), pl.col("net_share")
    names = lines["description"].filter(lines["is_charge"]).unique()
    names = names.filter(names.str.contains(_DISCOUNT) & ~names.str.contains(_FOR_SOMETHING_ELSE))
    if names.is_empty():
        return lines.with_columns(net_share=pl.lit(None, pl.Float64))
    is_discount = pl.col("description").is_in(names.implode()).fill_null(False)
    discounts, goods = (amount.filter(part).sum().cast(pl.Float64) for part in (is_discount, ~is_charge))
    shares = lines.group_by("order_place").agg(net_share=1 + discounts / goods, goods=goods)
    nearest = (share / _ROUND_RATE).round() * _ROUND_RATE
    is_round = (nearest < 1) & (((share - nearest) * pl.col("goods")).abs() < 0.01)
    shares = shares.filter(share > 0, (share <= 1 - _LEAST) | is_round).drop("goods")
    own = pl.when(is_discount).then(0 * share).when(~is_charge).then(share)
    return lines.join(shares, on="order_place", how="left").with_columns(net_share=own)
