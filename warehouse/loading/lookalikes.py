"""Organisations whose names are alike. They are only proposed; the aliases file decides."""

from collections.abc import Callable

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process

from ...schemas.tables.columns import UNKNOWN
from ...schemas.tables.core import ENTITY_TABLES
from ..store import Store
from .names import name_key, spelling

MIN_SIMILARITY = 85
# Each of this many of the largest is compared with every other.
LARGEST = 500
MAX_PROPOSALS = 1_000


def proposals(store: Store, aliases: pl.DataFrame) -> pl.DataFrame:
    found = pl.concat(
        _alike(store, entity, aliases.filter(entity=entity)) for entity in ("company", "supplier")
    )
    ranked = found.sort("spend", "entity_id", "other_id", descending=[True, False, False]).head(MAX_PROPOSALS)
    return ranked.with_row_index("rank", offset=1)


def _alike(store: Store, entity: str, aliases: pl.DataFrame) -> pl.DataFrame:
    players = store.sql(f"""
        SELECT {entity}_id AS id, name, coalesce(spend, 0) AS spend
        FROM {ENTITY_TABLES[entity].name}
        LEFT JOIN (SELECT {entity}_id, sum(total) AS spend FROM core.orders WHERE is_spend GROUP BY 1)
            USING ({entity}_id)
        WHERE id <> '{UNKNOWN}' AND regexp_matches(name, '\\pL')
        ORDER BY spend DESC, id
    """)
    name = pl.col("name")
    keys, words = players.select(key=name_key(name, is_organisation=True), words=spelling(name))
    similarity = np.maximum(_scores(keys, fuzz.ratio), _scores(words, fuzz.token_sort_ratio))
    larger, smaller = np.nonzero(np.triu(similarity, k=1))
    one, other = players[larger], players[smaller]
    decided = aliases["name"].to_list()
    return (
        pl.DataFrame(
            {
                "entity_id": one["id"],
                "name": one["name"],
                "other_id": other["id"],
                "other_name": other["name"],
                "similarity": similarity[larger, smaller] / 100,
                "spend": one["spend"] + other["spend"],
            }
        )
        .with_columns(entity=pl.lit(entity))
        .filter(~(name.is_in(decided) & pl.col("other_name").is_in(decided)))
    )


def _scores(names: pl.Series, scorer: Callable[..., float]) -> np.ndarray:
    texts = names.to_list()
    return process.cdist(texts[:LARGEST], texts, scorer=scorer, score_cutoff=MIN_SIMILARITY, dtype=np.uint8)
