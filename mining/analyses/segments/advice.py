"""One line on what a segment like this is usually good for."""

import polars as pl

from .words import GIANT, LOW, MINIMAL, PACES, SIZES, SPENDS

_FOR_SUPPLIERS = {
    "top": "Negotiate with each one: a small discount here outweighs a large one elsewhere.",
    "quiet": "Win back, or close the accounts: most of this money went to suppliers that have fallen quiet.",
    "routine": "Move to a catalogue: many modest orders cost more to handle than to haggle over.",
    "high": "Negotiate: there is enough spend with each for an agreement.",
    "large": "Ask for quotes: these orders are larger than most, and not frequent.",
    "mid": "Consolidate where several sell the same, and agree prices with those that remain.",
    "low": "Consolidate: steer these purchases to suppliers that you already use.",
}
_FOR_BUYERS = {
    "top": "Talk to each one: bring their volume into negotiations, and look at their orders first.",
    "quiet": "Win back: most of this money came from members that have fallen quiet.",
    "routine": "Move to a catalogue: many modest orders are quicker and cheaper from an agreed list.",
    "high": "Negotiate for them: agreed prices on what they buy most will pay.",
    "large": "Ask for quotes: these orders are larger than most, and not frequent.",
    "mid": "Consolidate: steer their orders to agreed suppliers and items.",
    "low": "Keep it simple: there is little to save, so offer self-service and spend no time here.",
}


def advice(entity: str) -> pl.Expr:
    """An aggregate over a segment's members, by the medians at which the words of names change."""
    spend, pace, size = (pl.median(one) for one in ("spend_ratio", "orders_per_year", "size_ratio"))
    money = pl.col("spend_per_year")
    is_mid, is_high = (spend >= word.median[1] for word in SPENDS[1:3])
    # Where a few members hold much more than the median one, the name says so.
    is_mid |= ~pl.first("name").str.contains(f"^({MINIMAL.text}|{LOW.text})")
    is_regular, is_large = pace >= PACES[2].median[0], size >= SIZES[2].median[0]
    cases = {
        "top": spend >= GIANT,
        "quiet": is_mid & (pace >= PACES[1].median[0]) & (2 * money.filter("is_quiet").sum() > money.sum()),
        "routine": (is_regular & ~is_large & ~is_high) | ((pace >= PACES[3].median[0]) & (size < 1)),
        "high": is_high & (pace >= PACES[1].median[0]),
        "large": is_mid & is_large & ~is_regular,
        "mid": is_mid,
        "low": pl.lit(True),
    }
    lines = _FOR_SUPPLIERS if entity == "supplier" else _FOR_BUYERS
    return pl.coalesce(pl.when(holds).then(pl.lit(lines[case])) for case, holds in cases.items())
