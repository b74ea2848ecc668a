"""Labels short texts by the labelled ones that are most like them. There is nothing to fit, so nothing to store."""

from __future__ import annotations

import numpy as np
import polars as pl

from .arrays import places_within
from .imports import sparse

NEIGHBOURS = 30
TAG_WEIGHT, TAG_WORDS_WEIGHT = 0.15, 0.2
"""The parts of a likeness that come from an equal tag and from shared words in it. The text has the rest."""
_STEM = 5
# Rows at a time: few enough for their likeness to every known row to stay in cache.
_BLOCK = 64
# More groups of known rows set a tighter bar for neighbours, and take longer to rank.
_GROUPS = 256


def nearest_labels(known: pl.DataFrame, unknown: pl.DataFrame) -> pl.DataFrame:
    """For each `unknown` row: the likeliest `label`, NULL if no row is like it, and a `score` from 0 to 1.

    Both frames have a `text` and a `tag`, such as who wrote it, and `known` has a `label` and a `weight`.
    Each row is labelled by a ridge regression on its nearest neighbours, the earlier of equals. Unlike a vote,
    that counts a crowd of near copies as little more than one.
    """
    parts, terms = _factors(pl.concat(rows.select("text", "tag") for rows in (known, unknown)))
    vectors = sparse.csr_array(parts @ terms)
    neighbours = _nearest(vectors[known.height :], parts[: known.height], terms)
    members = np.column_stack([neighbours, known.height + np.arange(unknown.height)])
    penalties = 1 / (1 + np.log(known["weight"].to_numpy()))
    votes = np.empty(neighbours.shape)
    for block in _blocks(unknown.height):
        grams = _grams(vectors, members[block])
        ridge = penalties[neighbours[block], None] * np.eye(NEIGHBOURS)
        votes[block, :, None] = np.linalg.solve(grams[:, :-1, :-1] + ridge, grams[:, :-1, -1:])
    is_near, vote = neighbours >= 0, pl.col("vote")
    labels = known["label"].gather(neighbours[is_near])
    best = (
        pl.DataFrame({"row": is_near.nonzero()[0], "label": labels, "vote": votes[is_near]})
        .group_by("row", "label")
        .agg(vote.sum().round(4))
        .sort("row", -vote, "label")
        .group_by("row")
        .agg(pl.first("label"), score=(vote.first() - vote.shift(-1).first().fill_null(0).clip(0) / 2))
    )
    every_row = pl.DataFrame({"row": np.arange(unknown.height)})
    return every_row.join(best, on="row", how="left", maintain_order="left").select(
        "label", pl.col("score").fill_null(0).clip(0, 1)
    )


def _factors(rows: pl.DataFrame) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Each row's two parts, and each part's terms. A part is a distinct text or tag: they repeat a lot.

    Their product has rows of length one, so one with only a tag, or only a text, is wholly like an equal one.
    """
    words = pl.first().str.to_lowercase().str.extract_all(r"\p{L}[\p{L}\d]+|\d+")
    stems = words.list.eval(pl.element().str.head(_STEM))
    pairs = stems.list.eval(pl.element() + " " + pl.element().shift(-1))
    text_terms = pl.concat_list(words.list.eval("=" + pl.element()), stems, pairs)
    (texts, text), (tags, tag) = _numbered(rows["text"]), _numbered(rows["tag"])
    of_texts = _tf_idf(texts, text, text_terms, 1 - TAG_WEIGHT - TAG_WORDS_WEIGHT)
    of_tags = [
        _tf_idf(tags, tag, pl.concat_list(pl.first()), TAG_WEIGHT),
        _tf_idf(tags, tag, words, TAG_WORDS_WEIGHT),
    ]
    terms = sparse.csr_array(sparse.block_diag([of_texts, sparse.hstack(of_tags)]))
    places = np.column_stack([text, len(texts) + tag])
    lengths = np.sqrt(terms.power(2).sum(axis=1)[places].sum(axis=1))
    scales = np.repeat(1 / np.where(lengths, lengths, 1), 2)
    return sparse.csr_array((scales, places.ravel(), np.arange(0, places.size + 1, 2))), terms


def _numbered(values: pl.Series) -> tuple[pl.Series, np.ndarray]:
    distinct = values.unique()
    return distinct, values.replace_strict(distinct, pl.int_range(len(distinct), eager=True)).to_numpy()


def _tf_idf(distinct: pl.Series, places: np.ndarray, terms: pl.Expr, weight: float) -> sparse.csr_array:
    """A row of squared length `weight` for each of the `distinct` texts, which occur as `places` says."""
    held = distinct.to_frame().select(term=terms).with_row_index("row").explode("term").drop_nulls().unique()
    rows, columns = held.select("row", pl.col("term").rank("dense")).to_numpy().T
    frequencies = np.bincount(columns, np.bincount(places)[rows], minlength=1)
    idf = np.log((1 + len(places)) / (1 + frequencies)) + 1
    vectors = sparse.csr_array((idf[columns], (rows, columns)), (len(distinct), len(idf)))
    vectors.data *= np.sqrt(weight / vectors.power(2).sum(axis=1)[vectors.tocoo().row])
    return vectors


def _nearest(vectors: sparse.csr_array, parts: sparse.csr_array, terms: sparse.csr_array) -> np.ndarray:
    """(N, NEIGHBOURS) The rows of `parts @ terms` most like each of `vectors`; -1 where too few share a term."""
    vectors, parts, by_term = (sparse.csr_array(one, dtype=np.float32) for one in (vectors, parts, terms.T))
    nearest = np.full((len(vectors.indptr) - 1, NEIGHBOURS), -1)
    for block in _blocks(len(nearest)):
        own = vectors[block]
        used = np.unique(own.indices)
        likeness = parts @ (by_term[used].T @ own[:, used].toarray().T)
        # Once enough groups of rows each have one above a bar, no row below it is a neighbour.
        groups = min(_GROUPS, len(likeness))
        best = likeness[len(likeness) % groups :].reshape(-1, groups, own.shape[0]).max(axis=0)
        bar = np.sort(best, axis=0)[-NEIGHBOURS:][0].clip(np.finfo(np.float32).tiny)
        cells = np.flatnonzero(likeness >= bar)
        others, rows = np.divmod(cells[np.argsort(-likeness.take(cells), kind="stable")], own.shape[0])
        place = places_within(rows)
        is_near = place < NEIGHBOURS
        nearest[block][rows[is_near], place[is_near]] = others[is_near]
    return nearest


def _grams(vectors: sparse.csr_array, members: np.ndarray) -> np.ndarray:
    """(N, M, M) The products of the unit vectors in each row of `members`, where -1 is like no other."""
    group, place = np.nonzero(members >= 0)
    by_term = vectors[members[group, place]].tocsc().tocoo()
    group, place = group[by_term.row], place[by_term.row]
    # Each group gets a small dense matrix, with a column for each term that two of its members hold.
    starts = np.flatnonzero(np.diff(group + len(members) * by_term.col, prepend=-1))
    holders = np.diff(starts, append=len(group))
    is_shared = holders > 1
    columns = np.repeat(places_within(group[starts[is_shared]]), holders[is_shared])
    kept = np.repeat(is_shared, holders)
    dense = np.zeros((*members.shape, columns.max(initial=0) + 1))
    dense[group[kept], place[kept], columns] = by_term.data[kept]
    return np.where(np.eye(members.shape[1]), 1, dense @ dense.mT)


def _blocks(rows: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, rows, _BLOCK)]
