"""Learned categories beside a linear SVM, on AusTender's contracts."""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from harness import DATA, ROOT, table, write_section
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from spendtide.mining.analyses.categories.model import IS_SURE, likeliest
from spendtide.mining.features.descriptions import descriptions, meanings
from spendtide.schemas.tables.items import DESCRIPTIONS

sys.path.insert(0, str(ROOT / "tests"))

from support.tenders import tenders

COVERAGES = (0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 1.0)


def ours(train, test, suppliers):
    return likeliest(test, train.with_columns(lines=1), suppliers)


def linear_svm(train, test, suppliers):
    def texts(rows):
        return rows.join(suppliers, on="supplier_id", maintain_order="left").fill_null("").to_pandas()

    features = make_column_transformer(
        *(
            (TfidfVectorizer(sublinear_tf=True, **terms), column)
            for column in ("description", "name")
            for terms in (
                {"ngram_range": (1, 2)},
                {"analyzer": "char_wb", "ngram_range": (3, 5), "min_df": 2},
            )
        )
    )
    model = make_pipeline(features, LinearSVC(C=0.5, random_state=0)).fit(texts(train), train["category"])
    margins = np.sort(model.decision_function(texts(test)))
    return test.with_columns(
        category=model.predict(texts(test)).astype(str), confidence=margins[:, -1] - margins[:, -2]
    )


def main():
    with TemporaryDirectory() as folder:
        lines, suppliers = tenders(DATA, Path(folder))
    read = descriptions.function(None, lines.select("description"), DESCRIPTIONS.empty())[DESCRIPTIONS]
    lines = lines.join(meanings(read), on="description", how="left").sort("order_id")
    split = lines.filter(split="train"), lines.filter(split="test"), suppliers.select("supplier_id", "name")
    rows, is_right = [], pl.col("category").eq_missing(pl.col("truth"))
    for name, method in (("Spendtide", ours), ("Linear SVM on word and character TF-IDF", linear_svm)):
        start = time.process_time()
        told = method(*split).sort("confidence", descending=True, maintain_order=True)
        curve = [told.head(round(share * told.height)).select(is_right.mean()).item() for share in COVERAGES]
        rows.append([name, *(f"{value:.1%}" for value in curve), f"{time.process_time() - start:.1f} s"])
        if method is ours:
            sure = told.filter(IS_SURE)
    body = f"""
`benchmarks/paper_categories.py` trains on {split[0].height:,} [AusTender](development.md#reference-data) contracts,
which agencies gave {split[0]["category"].n_unique()} UNSPSC codes, and tests on {told.height:,} later ones. The
method and threshold were chosen on a month between. It labels {sure.height / told.height:.1%} of the test lines, and
{sure.select(is_right.mean()).item():.1%} of those rightly.

{table(["Right among the surest", *(f"{share:.0%}" for share in COVERAGES), "CPU time"], rows)}"""
    write_section("categories.md", "How often it is right", body)


if __name__ == "__main__":
    main()
