"""Labels short texts by the labelled ones that are most like them. There is nothing to fit, so nothing to store."""

import numpy as np
import polars as pl
from scipy import sparse

from .imports import IMPORTING

NEIGHBOURS = 30
TAG_WEIGHT, TAG_WORDS_WEIGHT = 0.15, 0.2
"""The parts of a likeness that come from an equal tag and from shared words in it. The text has the rest."""
_STEM = 5
# Rows at a time: few enough for their neighbours to stay in cache.
_BLOCK = 250


def nearest_labels(known: pl.DataFrame, unknown: pl.DataFrame) -> pl.DataFrame:
    """For each `unknown` row: the likeliest `label`, NULL if no row is like it, and a `score` from 0 to 1.

    Both frames have a `text` and a `tag`, such as who wrote it, and `known` has a `label` and a `weight`.
    Each row is labelled by a ridge regression on its nearest neighbours. Unlike a vote, that counts a crowd
    of near copies as little more than one.
    """
    with IMPORTING:
        from sparse_dot_topn import sp_matmul_topn

    vectors = sparse.csr_matrix(_vectors(pl.concat(rows.select("text", "tag") for rows in (known, unknown))))
    theirs, ours = vectors[: known.height], vectors[known.height :]
    nearest = sparse.coo_array(sp_matmul_topn(ours, theirs.T.tocsr(), NEIGHBOURS, sort=True))
    penalties = 1 / (1 + np.log(known["weight"].to_numpy()))
    edges = np.searchsorted(nearest.row, np.arange(0, unknown.height + _BLOCK, _BLOCK))
    parts = [
        _coefficients(nearest.row[part], nearest.data[part], theirs[columns], penalties[columns])
        for part in map(slice, edges, edges[1:])
        if (columns := nearest.col[part]).size
    ]
    votes = pl.DataFrame(
        {
            "row": nearest.row,
            "label": known["label"].gather(nearest.col),
            "vote": np.concatenate([[], *parts]),
        }
    )
    vote = pl.col("vote")
    best = (
        votes.group_by("row", "label")
        .agg(vote.sum().round(4))
        .sort("row", -vote, "label")
        .group_by("row")
        .agg(pl.first("label"), score=(vote.first() - vote.shift(-1).first().fill_null(0).clip(0) / 2))
    )
    rows = pl.DataFrame({"row": np.arange(unknown.height, dtype=nearest.row.dtype)})
    return rows.join(best, on="row", how="left", maintain_order="left").select(
        "label", pl.col("score").fill_null(0).clip(0, 1)
    )


def _vectors(rows: pl.DataFrame) -> sparse.csr_array:
    """Of length one, so that a row with only a tag, or only a text, is wholly like an equal one."""
    words = pl.first().str.to_lowercase().str.extract_all(r"\p{L}[\p{L}\d]+|\d+")
    stems = words.list.eval(pl.element().str.head(_STEM))
    pairs = stems.list.eval(pl.element() + " " + pl.element().shift(-1))
    text_terms = pl.concat_list(words.list.eval("=" + pl.element()), stems, pairs)
    parts = [
        _tf_idf(rows["text"], text_terms, 1 - TAG_WEIGHT - TAG_WORDS_WEIGHT),
        _tf_idf(rows["tag"], pl.concat_list(pl.first()), TAG_WEIGHT),
        _tf_idf(rows["tag"], words, TAG_WORDS_WEIGHT),
    ]
    return _normalised(sparse.csr_array(sparse.hstack(parts)))


def _tf_idf(texts: pl.Series, terms: pl.Expr, weight: float) -> sparse.csr_array:
    """Rows of squared length `weight`. Texts repeat a lot, so each distinct one is split only once."""
    distinct = texts.unique()
    places = texts.replace_strict(distinct, pl.int_range(len(distinct), eager=True)).to_numpy()
    held = distinct.to_frame().select(term=terms).with_row_index("row").explode("term").drop_nulls().unique()
    rows, columns = held.select("row", pl.col("term").rank("dense")).to_numpy().T
    frequencies = np.bincount(columns, np.bincount(places)[rows], minlength=1)
    idf = np.log((1 + len(texts)) / (1 + frequencies)) + 1
    vectors = sparse.csr_array((idf[columns], (rows, columns)), (len(distinct), len(idf)))
    return (weight**0.5 * _normalised(vectors))[places]


def _normalised(vectors: sparse.csr_array) -> sparse.csr_array:
    rows = vectors.tocoo().row
    values = vectors.data / np.sqrt(np.bincount(rows, vectors.data**2))[rows]
    return sparse.csr_array((values, vectors.indices, vectors.indptr), vectors.shape)


def _coefficients(
    rows: np.ndarray, likeness: np.ndarray, neighbours: sparse.csr_matrix, penalties: np.ndarray
) -> np.ndarray:
    """Of each neighbour, in the regression of the row that it is near. `rows` is sorted."""
    _, starts, own = np.unique(rows, return_index=True, return_inverse=True)
    place = np.arange(len(rows)) - starts[own]
    # With columns of its own for each regression, one product gives all their Gram matrices and nothing else.
    terms = neighbours.tocoo()
    _, columns = np.unique(own[terms.row] * (terms.col.max() + 1) + terms.col, return_inverse=True)
    apart = sparse.csr_array((terms.data, (terms.row, columns)))
    products = apart @ apart.T
    by_place = sparse.csr_array(
        (products.data, place[products.indices], products.indptr), (len(rows), NEIGHBOURS)
    )
    grams = np.tile(np.eye(NEIGHBOURS), (len(starts), 1, 1))
    grams[own, place] = by_place.toarray()
    grams[own, place, place] += penalties
    targets = np.zeros((len(starts), NEIGHBOURS, 1))
    targets[own, place, 0] = likeness
    return np.linalg.solve(grams, targets)[own, place, 0]
