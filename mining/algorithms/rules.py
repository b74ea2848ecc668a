"""Association rules from frequent itemsets."""

import polars as pl

_RULE = ["antecedent", "consequent"]


def rules_from_itemsets(itemsets: pl.DataFrame, baskets: int, min_confidence: float = 0.0) -> pl.DataFrame:
    """The rules with one consequent in the whole result of `frequent_itemsets` on that many `baskets`.

    A rule is kept only if its `confidence` is above `shorter_confidence`: the best that any part of its
    antecedent has for the same consequent. The empty part counts, so every `lift` is above one.
    """
    if not 0 <= min_confidence <= 1:
        raise ValueError(f"min_confidence is {min_confidence}. Give a share from 0 to 1.")
    if (itemsets["count"] > baskets).any():
        raise ValueError(f"An itemset is in more than {baskets} baskets. Give the number that was mined.")
    everything = pl.DataFrame(
        {"items": [[]], "count": [baskets]}, schema=itemsets.select("items", "count").schema
    )
    counts = pl.concat([everything, itemsets.select("items", "count")]).select(
        antecedent="items", antecedent_count="count"
    )
    longest = itemsets.select(pl.col("items").list.len().max()).item() or 1
    levels = [_candidates(itemsets, 1, counts).with_columns(shorter_confidence=pl.lit(0.0))]
    for length in range(2, longest + 1):
        levels.append(_beside_shorter(_candidates(itemsets, length, counts), levels[-1], length - 1))

    return (
        pl.concat(levels)
        .filter(
            pl.col("antecedent").list.len() > 0,
            pl.col("confidence") >= min_confidence,
            pl.col("confidence") > pl.col("shorter_confidence"),
        )
        .join(levels[0].select("consequent", consequent_count="count"), on="consequent")
        .with_columns(
            support=pl.col("count") / baskets,
            lift=pl.col("confidence") * baskets / pl.col("consequent_count"),
        )
        .sort(_RULE)
    )


def _candidates(itemsets: pl.DataFrame, length: int, counts: pl.DataFrame) -> pl.DataFrame:
    sets = itemsets.filter(pl.col("items").list.len() == length)
    rules = pl.concat(
        sets.select(
            _without("items", place).alias("antecedent"),
            pl.col("items").list.get(place).alias("consequent"),
            "count",
        )
        for place in range(length)
    )
    return rules.join(counts, on="antecedent").with_columns(
        confidence=pl.col("count") / pl.col("antecedent_count")
    )


def _beside_shorter(rules: pl.DataFrame, shorter: pl.DataFrame, antecedent_length: int) -> pl.DataFrame:
    """Each rule one item shorter carries the best of those shorter still, so one step back is enough."""
    best = shorter.select(
        "consequent", part="antecedent", best=pl.max_horizontal("confidence", "shorter_confidence")
    )
    parts = pl.concat(
        rules.select(*_RULE, part=_without("antecedent", place)) for place in range(antecedent_length)
    )
    rivals = (
        parts.join(best, on=["part", "consequent"]).group_by(_RULE).agg(shorter_confidence=pl.max("best"))
    )
    return rules.join(rivals, on=_RULE)


def _without(column: str, place: int) -> pl.Expr:
    items = pl.col(column)
    return items.list.head(place).list.concat(items.list.slice(place + 1))
