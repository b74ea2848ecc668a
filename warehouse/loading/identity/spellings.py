"""Which company writes a buyer's or supplier's name in which way. A company's pack shows only its own."""

from collections.abc import Mapping

import polars as pl

from ....schemas.tables.meta import SPELLINGS
from ..relations import Relation, Workspace
from .resolve import Resolved


def spellings(
    space: Workspace,
    headers: Relation,
    mentions: Mapping[str, pl.DataFrame],
    entities: Mapping[str, Resolved],
) -> pl.DataFrame:
    """The rows of meta.spellings."""
    found = [SPELLINGS.empty()]
    for entity in ("buyer", "supplier"):
        named = mentions[entity].select("source", "mention", "name").drop_nulls()
        named = named.join(entities[entity].ids, on=["source", "mention"])
        if (several := named.filter(pl.n_unique("name").over("id") > 1)).height:
            query = f"""
                SELECT DISTINCT '{entity}' AS entity, n.id AS entity_id, c.id AS company_id, n.name
                FROM headers h JOIN named n ON n.source = h.source AND n.mention = h.{entity}_mention
                JOIN companies c ON c.source = h.source AND c.mention = h.company_mention ORDER BY ALL"""
            companies = space.frame(entities["company"].ids)
            found.append(
                space.collect(query, headers=headers, named=space.frame(several), companies=companies)
            )
    return pl.concat(found)
