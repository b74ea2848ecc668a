"""The association rules of any table."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, Context, Decimal
from math import ceil

import numpy as np
import polars as pl

from ...mining.algorithms.itemsets import TooManyError, frequent_itemsets
from ...mining.algorithms.rules import rules_from_itemsets
from ...mining.algorithms.table_baskets import Labelled, long_baskets, row_baskets
from ...schemas.errors import SettingsError
from ...schemas.wording import counted
from .tables import Mined, chosen_columns, user_faults

SHOWN = 100
MEASURES = ("support", "confidence", "lift", "leverage", "conviction", "count")


def find_rules(
    table: pl.DataFrame,
    *,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    basket: str | None = None,
    item: str | None = None,
    min_support: float = 0.05,
    max_support: float = 1.0,
    min_confidence: float = 0.6,
    min_lift: float = 1.0,
    min_length: int = 2,
    max_length: int = 4,
    granularity: int = 5,
    threshold: int = 10,
    keep_redundant: bool = False,
) -> Mined:
    """Each row is a basket, unless `basket` and `item` name the columns of a long table."""
    if not 0 < min_support <= max_support <= 1:
        raise SettingsError(
            f"Support is to be from {min_support} to {max_support}. Give shares above 0 and up to 1, "
            "the minimum first."
        )
    if not 2 <= min_length <= max_length:
        raise SettingsError(
            f"Length is to be from {min_length} to {max_length}. Give 2 or more, the minimum first."
        )
    mined = Mined()
    with user_faults():
        if basket or item:
            matrix, names = _long(table, basket, item, mined)
        else:
            used = pl.DataFrame([table[name] for name in chosen_columns(table, columns, ignore, (), mined)])
            matrix, names = row_baskets(used, granularity, threshold)
        baskets = len(matrix.indptr) - 1
        # In floats, 0.07 of 100 baskets is more than 7.
        min_count = max(1, ceil(Decimal(str(min_support)) * baskets))
        try:
            rules = rules_from_itemsets(
                frequent_itemsets(matrix, min_count, max_length),
                baskets,
                min_confidence,
                max_support=max_support,
                min_lift=min_lift,
                min_length=min_length,
                keep_redundant=keep_redundant,
            )
        except TooManyError as error:
            raise SettingsError(_advice(error, baskets)) from error

    among = counted(baskets, "basket" if basket else "row")
    mined.sentences.append(
        f"Found {counted(len(rules), 'rule')} in {among}."
        if len(rules)
        else f"No rules in {among} meet the thresholds. A lower minimum support or confidence may find some."
    )
    best_first = _readable(rules, names)
    mined.shown["The best rules"], mined.files[""] = best_first.head(SHOWN), best_first
    return mined


def _long(table: pl.DataFrame, basket: str | None, item: str | None, mined: Mined) -> Labelled:
    if not basket or not item or basket == item:
        raise SettingsError("A long table needs two different columns: one as basket and one as item.")
    chosen_columns(table, (basket, item), (), (), mined)
    if missing := table[basket].null_count():
        mined.sentences.append(f"Left out {counted(missing, 'row')} with no {basket}.")
    return long_baskets(table[basket], table[item])


def _advice(error: TooManyError, baskets: int) -> str:
    support = Context(prec=3, rounding=ROUND_CEILING).divide(error.min_count, baskets)
    shorter = f" with a maximum length of {error.max_length}" if error.max_length else ""
    return f"{error.cause} Try a minimum support of {support:f}{shorter}."


def _readable(rules: pl.DataFrame, names: pl.Series) -> pl.DataFrame:
    """Leverage comes first because it rewards a rule for being both common and far from chance."""
    name = pl.element().replace_strict(np.arange(len(names)), names, return_dtype=pl.String)
    ranked = rules.sort("leverage", "confidence", descending=True, maintain_order=True)
    antecedent = pl.col("antecedent").list.eval(name).list.join(" and ")
    return ranked.select(
        pl.format("{} → {}", antecedent, names.gather(ranked["consequent"])).alias("rule"), *MEASURES
    )
