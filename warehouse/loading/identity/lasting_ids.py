"""An id, once given, stays with its buyer, company or supplier. Of two that merge, the older one lasts."""

import polars as pl

from ...journal.entries import Identities
from ...journal.journal import Journal


def lasting_ids(entity: str, claims: pl.DataFrame, journal: Journal) -> tuple[pl.DataFrame, Identities]:
    """The `id` and `former_ids` of each `group`, and what the journal does not yet know of them.

    `claims` has each id that a group could go by: `group`, `claim`, `first_date`, and whether it `is_own`, which
    only one group's is. A group is named after its first own claim.
    """
    entries = [entry for entry in journal.all(Identities) if entry.entity == entity]
    issued = pl.DataFrame(
        {"claim": [own_id for entry in entries for own_id in entry.issued]}, {"claim": pl.String}
    )
    held = (
        claims.join(issued.with_row_index("seniority"), on="claim")
        .sort(~pl.col("is_own"), "first_date", "group")
        .unique("claim", keep="first")
        .sort("seniority")
    )
    oldest = held.unique("group", keep="first").select("group", id="claim")
    groups = claims.group_by("group").agg(pl.col("first_date").min()).join(oldest, on="group", how="left")
    groups = groups.with_columns(id=pl.coalesce("id", "group")).sort("first_date", "id")

    known = {old: new for entry in entries for old, new in entry.merged.items()}
    now = dict(
        held.join(groups, on="group")
        .filter(pl.col("claim") != pl.col("id"))
        .sort("claim")["claim", "id"]
        .iter_rows()
    )
    live = set(groups["id"])
    merged = {old: new for old, new in (known | now).items() if old not in live}
    former = pl.DataFrame(
        {"former_ids": list(merged), "id": [_followed(old, merged) for old in merged]},
        dict.fromkeys(("former_ids", "id"), pl.String),
    )
    news = Identities(
        entity=entity,
        issued=groups.filter(~pl.col("id").is_in(issued["claim"].implode()))["id"].to_list(),
        merged={old: new for old, new in now.items() if known.get(old) != new},
    )
    listed = former.sort("former_ids").group_by("id").agg("former_ids")
    return groups.join(listed, on="id", how="left").drop("first_date"), news


def _followed(own_id: str, merged: dict[str, str]) -> str:
    """Ids only merge into older ones, so this ends."""
    while own_id in merged:
        own_id = merged[own_id]
    return own_id
