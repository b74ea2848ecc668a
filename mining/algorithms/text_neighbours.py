"""Labels short texts by the labelled ones that are most like them. There is nothing to fit, so nothing to store."""

import numpy as np
import polars as pl
from scipy import sparse

NEIGHBOURS = 30
SHARPNESS = 4
"""The power of its similarity by which a neighbour's vote is weighed."""
DOUBT = 0.06
"""A vote for none of them, which only close neighbours outweigh."""
TAG_WEIGHT = 0.4
_STEM = 5
_BLOCK_CELLS = 5_000_000


def nearest_labels(known: pl.DataFrame, unknown: pl.DataFrame) -> pl.DataFrame:
    """For each `unknown` row: the likeliest `label`, and a `score` from 0 to 1.

    Both frames have a `text` and a `tag`, such as who wrote it, and `known` has a `label` and a `weight`.
    """
    both = pl.concat([known.select("text", "tag"), unknown.select("text", "tag")]).with_row_index("row")
    words = pl.col("text").str.to_lowercase().str.extract_all(r"\p{L}[\p{L}\d]+|\d+")
    stems = words.list.eval(pl.element().str.head(_STEM))
    pairs = stems.list.eval(pl.element() + " " + pl.element().shift(-1))
    texts = _tf_idf(
        both.select("row", term=pl.concat_list(words.list.eval("=" + pl.element()), stems, pairs)).explode(
            "term"
        ),
        both.height,
    )
    tags = _tf_idf(both.select("row", term="tag"), both.height)
    vectors = sparse.csr_array(sparse.hstack([(1 - TAG_WEIGHT) ** 0.5 * texts, TAG_WEIGHT**0.5 * tags]))
    theirs = vectors[: known.height].T.tocsr()
    labels, codes = np.unique(known["label"].to_numpy(), return_inverse=True)
    weights = (1 + np.log(known["weight"].to_numpy())).astype(np.float32)
    best, scores = [], []
    for start in range(known.height, both.height, step := max(1, _BLOCK_CELLS // known.height)):
        block = vectors[start : start + step]
        # A row with only a tag, or only a text, is as like an equal one as it can be.
        own = np.maximum(block.multiply(block).sum(axis=1), 1e-9)[:, None]
        votes = _votes((block @ theirs).toarray() / own, codes, weights, len(labels))
        best.append(votes.argmax(axis=1))
        scores.append(votes.max(axis=1) / (votes.sum(axis=1) + DOUBT))
    return pl.DataFrame(
        {"label": labels[np.concatenate(best)], "score": np.concatenate(scores).round(4)},
        {"label": pl.String, "score": pl.Float64},
    )


def _tf_idf(terms: pl.DataFrame, rows: int) -> sparse.csr_array:
    from sklearn.feature_extraction.text import TfidfTransformer

    held = terms.drop_nulls().unique().select("row", column=pl.col("term").rank("dense"))
    shape = (rows, int(held["column"].max() or 0) + 1)  # type: ignore[arg-type]
    counts = sparse.csr_array(
        (np.ones(held.height, np.float32), (held["row"].to_numpy(), held["column"].to_numpy())), shape
    )
    return sparse.csr_array(TfidfTransformer().fit_transform(counts))


def _votes(similarity: np.ndarray, codes: np.ndarray, weights: np.ndarray, labels: int) -> np.ndarray:
    count = min(NEIGHBOURS, similarity.shape[1])
    nearest = np.argpartition(-similarity, count - 1, axis=1)[:, :count]
    strength = np.take_along_axis(similarity, nearest, axis=1) ** SHARPNESS * weights[nearest]
    cells = np.arange(len(similarity))[:, None] * labels + codes[nearest]
    return np.bincount(cells.ravel(), strength.ravel(), len(similarity) * labels).reshape(-1, labels)
