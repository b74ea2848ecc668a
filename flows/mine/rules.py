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
from ...schemas.settings.mining import RuleOptions
from ...schemas.wording import counted
from .tables import Mined, chosen_columns, user_faults

SHOWN = 100
MEASURES = ("support", "confidence", "lift", "leverage", "conviction", "count")


def find_rules(
    table: pl.DataFrame, options: RuleOptions, columns: Sequence[str] = (), ignore: Sequence[str] = ()
) -> Mined:
    """Each row is a basket, unless `basket` and `item` name the columns of a long table."""
    for measure, low, high in (
        ("Support", options.min_support, options.max_support),
        ("Length", options.min_length, options.max_length),
    ):
        if low > high:
            raise SettingsError(f"{measure} is to be from {low} to {high}. Give the minimum first.")
    mined = Mined()
    with user_faults():
        if options.basket or options.item:
            matrix, names = _long(table, options.basket, options.item, mined)
        else:
            used = pl.DataFrame([table[name] for name in chosen_columns(table, columns, ignore, (), mined)])
            matrix, names = row_baskets(used, options.granularity, options.threshold)
        baskets = len(matrix.indptr) - 1
        # In floats, 0.07 of 100 baskets is more than 7.
        min_count = max(1, ceil(Decimal(str(options.min_support)) * baskets))
        try:
            rules = rules_from_itemsets(
                frequent_itemsets(matrix, min_count, options.max_length),
                baskets,
                options.min_confidence,
                max_support=options.max_support,
                min_lift=options.min_lift,
                min_length=options.min_length,
                keep_redundant=options.keep_redundant,
            )
        except TooManyError as error:
            raise SettingsError(_advice(error, baskets)) from error

    among = counted(baskets, "basket" if options.basket else "row")
    mined.sentences.append(
        f"Found {counted(len(rules), 'rule')} in {among}."
        if len(rules)
        else f"No rules in {among} meet the thresholds. A lower minimum support or confidence may find some."
    )
    best_first = _readable(rules, names)
    mined.shown["The best rules"], mined.files[""] = best_first.head(SHOWN), best_first
    return mined


def _long(table: pl.DataFrame, basket: str, item: str, mined: Mined) -> Labelled:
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
