"""Totals that pass for records, because they carry a date, a supplier or an order id.

A row is one only if it both adds up other rows and lacks what makes it a purchase of its own.
"""

from collections.abc import Collection

import polars as pl

from .records import NAMES_TOTAL, any_matches, any_of

_NAMING = {"orders": ("supplier_id", "supplier_name"), "lines": ("item_number", "description")}
_LABELS = ("order_id", "supplier_name", "item_number", "description")
_ONLY_A_TOTAL = (
    r"(?i)^\W*(?:(?:grand|sub|sous)(?:\r\n|[\s-])?total|total g[eé]n[eé]ral|(?:zwischen|gesamt)summe"
    r"|(?:(?:balance|total) )?(?:carried|brought) forward|übertrag)\W*$"
)
_CONTROL = (
    r"(?i)^\P{L}*$|\b(?:trailer|trl|footer|control|checksum|hash|eof|end of|batch|records?|rows|count)\b"
)
_ROUNDING = 0.02
"""How far a total may be from the sum of several rows, each rounded for display."""
# A purchase does not by chance equal the sum of several others to the cent, nor of many in round figures.
_SEVERAL, _MANY = 4, 10


def without_totals(rows: pl.DataFrame, texts: pl.Series, role: str, mapped: Collection[str]) -> pl.DataFrame:
    """`texts` holds every text that is in the fields."""
    labels = [pl.col(field) for field in _LABELS if field in mapped]
    # Total also sells fuel, but nobody sells under the name Subtotal.
    as_written = [pl.col(f"{field}_text") for field in _LABELS if field in mapped]
    rows = rows.filter(~any_matches(as_written, texts, _ONLY_A_TOTAL))
    if role not in _NAMING:
        return rows
    naming = [field for field in _NAMING[role] if field in mapped]
    names = [pl.col(field).is_not_null() for field in naming]
    order_id = pl.col("order_id")
    has_own_id = order_id.is_unique() & _is_plain(order_id) if "order_id" in mapped else pl.lit(False)
    if "order_date" in mapped:
        rows = _without_sums_of_neighbours(rows, pl.col("order_date_text").is_null(), by=None)
    if rows["mentions_total"].any():
        is_label = any_of([~_is_plain(label) for label in labels]) | ~any_of(names)
        rows = _without_labelled(rows, pl.col("mentions_total") & is_label & ~has_own_id)
    if names and rows.select((~any_of(names)).any()).item():
        by = order_id if "order_id" in mapped else pl.col("order_date")
        rows = _without_sums_of_neighbours(rows, ~any_of(names) & ~has_own_id, by)
    return rows[:-1] if _ends_in_control_record(rows, naming) else rows


def ends_in_their_sum(amounts: pl.Series) -> bool:
    return len(amounts) > _SEVERAL and bool(amounts[-1]) and 2 * amounts[-1] == amounts.sum()


def _ends_in_control_record(rows: pl.DataFrame, names: list[str]) -> bool:
    """A file may end in a dated record with the count and the sum, where others have a supplier or an item."""
    if not ends_in_their_sum(rows["money"]):
        return False
    total, others = rows["money"][-1], rows["money"][:-1]
    labels = [rows[field].str.contains(_CONTROL) for field in names]
    is_round = not total % 1 and len(total.normalize().as_tuple().digits) < _SEVERAL
    is_no_chance = others.count() >= _MANY or (not is_round and others.n_unique() > 1)
    # Where the others cancel out but for one, the last row merely repeats that one.
    is_new = (others != total).all()
    return any(label[-1] and label.sum() == 1 for label in labels) or (is_no_chance and is_new)


def _is_plain(label: pl.Expr) -> pl.Expr:
    return ~label.str.contains(NAMES_TOTAL)


def _without_labelled(rows: pl.DataFrame, is_labelled: pl.Expr) -> pl.DataFrame:
    """Drop labelled totals that sum the rows since an earlier total or gap, or all the rows below them."""
    money = pl.col("money").fill_null(0)
    marked = rows.select(
        position=pl.int_range(pl.len()),
        amount=money,
        above=money.cum_sum() - money,
        is_labelled=(is_labelled & (money != 0)).fill_null(False),
        follows_gap=pl.col("row_number").diff() != 1,
    )
    landmarks = marked.filter(pl.col("is_labelled") | pl.col("follows_gap")).rows()
    # Equalling a single row proves little, unless the file has shown that it holds totals.
    totals = _adding_up(landmarks, least=2) and _adding_up(landmarks, least=1)
    rest = marked.filter(~pl.col("position").is_in(totals))
    if rest.height > 2 and rest["is_labelled"][0] and 2 * rest["amount"][0] == rest["amount"].sum():
        totals.append(rest["position"][0])
    return rows.filter(~pl.int_range(pl.len()).is_in(totals))


def _adding_up(landmarks: list[tuple], least: int) -> list[int]:
    """The positions of the labelled rows that equal the sum of at `least` so many records above them."""
    totals: list[int] = []
    # Where a stretch may start: the sum of the records above, and their count.
    starts, last, in_totals = {0: 0}, 0, 0
    for position, amount, above, is_labelled, follows_gap in landmarks:
        so_far, count = above - in_totals, position - len(totals)
        start = next(
            (near for near in (last, 0) if abs(so_far - amount - near) <= _ROUNDING), so_far - amount
        )
        is_total = is_labelled and count - starts.get(start, count) >= least
        if is_total:
            totals.append(position)
            in_totals += amount
        if is_total or follows_gap:
            starts[last := so_far] = count
        elif is_labelled:
            starts[so_far + amount] = count + 1
    return totals


def _without_sums_of_neighbours(rows: pl.DataFrame, is_suspect: pl.Expr, by: pl.Expr | None) -> pl.DataFrame:
    """Drops the suspects that add up the file, the rows that agree `by` a column, or else those next to them."""
    money, suspect = pl.col("money"), pl.col("suspect")
    marked = rows.select(
        "money",
        "mentions_total",
        gap=pl.col("row_number").diff() != 1,
        by=by,
        suspect=is_suspect.fill_null(False) & money.is_not_null(),
    )
    if not marked["suspect"].any():
        return rows
    neighbours = (
        [(suspect.shift() | pl.col("gap") & ~suspect).fill_null(False).cum_sum(), suspect.cum_sum()]
        if by is None
        else [pl.col("by").rle_id()]
    )
    others = pl.when(~suspect).then(money)
    is_total = suspect & (money == others.sum()) & (others.count() > 1)
    for group in neighbours:
        adds_up = (
            suspect & (money == others.sum().over(group)) & (others.count().over(group) > 0)
        ).fill_null(False)
        # One such row may be chance. A report that has subtotals has them for most groups.
        is_habit = (2 * adds_up.sum() >= group.n_unique()) & (
            adds_up & (others.count().over(group) > 1)
        ).any()
        is_total |= adds_up & (is_habit | pl.col("mentions_total") & (by is None))
    return rows.filter(~marked.select(is_total.fill_null(False)).to_series())
