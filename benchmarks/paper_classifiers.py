"""Writes the sections of docs/papers.md on CBA and LC."""

import sys

import numpy as np
from harness import DATA, ROOT, table, write_section
from spendtide.mining.algorithms import CBAClassifier, LCClassifier

sys.path.insert(0, str(ROOT / "tests"))
from support.classification import SHUFFLES, load, ten_fold_accuracy

# The paper's table 4.16, for CBA and LC.
PAPER_ACCURACY = {
    "balloon": (100, 100),
    "breast-w": (95.84, 98.14),
    "contact-lenses": (91.66, 91.66),
    "diabetes": (75.34, 78.13),
    "glass": (69.89, 71.02),
    "heart-c": (83.13, 89.76),
    "iris": (93.25, 95.33),
    "led7": (71.74, 58.78),
    "lymph": (76.38, 87.84),
    "sick": (91.56, 93.90),
    "vote": (86.91, 90.57),
    "weather": (100, 100),
    "zoo": (95.96, 93.06),
}
# Its table 4.11, on the sets that have no numbers to bin and no gaps.
PAPER_JOINS = {"balloon": (86, 44), "contact-lenses": (97, 74), "weather": (112, 65), "led7": (2227, 208)}
CLASSIFIERS = (CBAClassifier, LCClassifier)


def data_set(name):
    return load(DATA / f"classification/{name}.csv")


def accuracies(classifier, X, y):
    """On the training rows, then ten-fold for each shuffle."""
    held_out = [ten_fold_accuracy(classifier, X, y, seed) for seed in range(SHUFFLES)]
    return 100 * np.array([classifier().fit(X, y).score(X, y), *held_out])


def accuracy_section():
    measured = np.array(
        [[accuracies(one, *data_set(name)) for one in CLASSIFIERS] for name in PAPER_ACCURACY]
    )
    paper = np.array(list(PAPER_ACCURACY.values()))
    figures = np.stack([paper, measured[..., 0], measured[..., 1:].mean(axis=-1)], axis=-1).reshape(
        len(paper), -1
    )
    rows = [(name, *(f"{one:.1f}" for one in row)) for name, row in zip(PAPER_ACCURACY, figures, strict=True)]
    rows.append(("**Mean**", *(f"**{one:.1f}**" for one in figures.mean(axis=0))))
    header = [f"{name}, {kind}" for name in ("CBA", "LC") for kind in ("paper", "training", "ten-fold")]
    cba, lc = (f"{means.min():.1f} to {means.max():.1f}" for means in measured[..., 1:].mean(axis=0))
    return f"""
Percent right at 5% support and 40% confidence, beside table 4.16 of Qazafi Mahmood, *LC an effective classification
based association rule mining algorithm* (2014). Ten-fold figures average {SHUFFLES} stratified shuffles, binned
within each fold. The shuffles' means run from {cba} for CBA and from {lc} for LC.

{table(("Set", *header), rows)}

**Neither the paper's accuracies nor LC's lead reproduce on held-out rows.**
Its LC figures look like training accuracy. LC fails on led7, where ten classes share fourteen items and each itemset
keeps one class. Folds of one to three rows make the smallest sets noisy.
"""


def join_section():
    rows = []
    for name, totals in PAPER_JOINS.items():
        for classifier, paper in zip(CLASSIFIERS, totals, strict=True):
            joins = classifier().fit(*data_set(name)).joins_
            method = classifier.__name__.removesuffix("Classifier")
            ours = paper if sum(joins) == paper else f"**{sum(joins)}**"
            rows.append((name, method, paper, ours, " + ".join(map(str, joins))))
    return f"""
This is table 4.11, on sets without gaps or numbers; bold counts do not reproduce. The paper leaves joins undefined. We
count the (item, class) pairs and then the distinct unions that occur, in iterations that find something frequent.

{table(("Set", "Method", "Paper", "Ours", "By iteration"), rows)}
"""


if __name__ == "__main__":
    write_section("papers.md", "Accuracy of CBA and LC", accuracy_section())
    write_section("papers.md", "Joins of CBA and LC", join_section())
