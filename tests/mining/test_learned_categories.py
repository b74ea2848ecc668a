from datetime import date

import numpy as np
import polars as pl
import pytest
from spendtide.mining.algorithms.text_neighbours import NEIGHBOURS, _factors, nearest_labels
from spendtide.mining.analyses.categories.tables import UNCLASSIFIED_SPEND
from spendtide.schemas.month import Month
from spendtide.schemas.tables.columns import UNCLASSIFIED
from spendtide.schemas.tables.core import ORDER_LINES, SUPPLIERS
from spendtide.schemas.tables.items import LINES
from spendtide.schemas.tables.shared import MODEL_SCORES
from support.steps import run_steps


def line(month, supplier, description, category=UNCLASSIFIED, amount=1, basis=None, account=None):
    dimensions = account and f'{{"account": "{account}"}}'
    return date(2024, month, 1), supplier, description, category, amount, basis, dimensions


def learn(*rows):
    names = ("month", "supplier_id", "description", "category", "amount", "category_basis", "dimensions")
    lines = pl.DataFrame(rows, {name: ORDER_LINES.schema[name] for name in names}, orient="row")
    suppliers = lines.select("supplier_id", name="supplier_id", first_month=date(2024, 1, 1)).unique()
    months = Month(2024, 1).through(Month.of(lines["month"].max()))
    return run_steps([], {ORDER_LINES: lines, SUPPLIERS: suppliers}, months)


def categories(tables, description):
    rows = tables[LINES].filter(pl.col("description").eq_missing(description)).sort("month", "supplier_id")
    return rows.select("category", "category_basis").rows()


def vectors_of(rows):
    parts, terms = _factors(rows)
    return (parts @ terms).toarray()


def test_scores_are_those_of_a_ridge_regression_on_all_rows_when_all_are_near():
    texts = ["red wine", "white wine", "wine glass", "wine glass rack", "red wine glass", "dry white wine"]
    rows = pl.DataFrame({"text": texts, "tag": list("aabbba")})
    known = rows.head(4).with_columns(label=pl.Series(["drink", "drink", "ware", "ware"]), weight=1)
    vectors = vectors_of(rows)
    theirs = vectors[:4]
    votes = (
        vectors[4:] @ theirs.T @ np.linalg.solve(theirs @ theirs.T + np.eye(4), np.repeat(np.eye(2), 2, 0))
    )

    found = nearest_labels(known, rows.tail(2))
    assert found["label"].to_list() == ["ware", "drink"]
    assert found["score"].to_numpy() == pytest.approx(votes.max(1) - votes.min(1).clip(0) / 2, abs=1e-3)


def test_among_many_rows_each_regression_takes_the_nearest_and_the_earlier_of_equals():
    random, count = np.random.default_rng(0), 600
    words = random.zipf(1.6, (count + 70, 3)).astype(str)
    rows = pl.DataFrame({"text": map(" ".join, words), "tag": random.choice(list("abcdefgh"), len(words))})
    labels, weights = random.integers(2, size=count), random.integers(1, 9, count)
    theirs, ours = np.split(vectors_of(rows), [count])
    votes = []
    for likeness in ours @ theirs.T:
        near = np.argsort(-likeness.round(9), kind="stable")[:NEIGHBOURS]
        gram = theirs[near] @ theirs[near].T + np.diag(1 / (1 + np.log(weights[near])))
        votes.append(np.bincount(labels[near], np.linalg.solve(gram, likeness[near]), 2))

    found = nearest_labels(rows[:count].with_columns(label=labels, weight=weights), rows[count:])
    assert found["label"].to_list() == np.argmax(votes, axis=1).tolist()
    scores = np.max(votes, axis=1) - np.min(votes, axis=1).clip(0) / 2
    assert found["score"].to_numpy() == pytest.approx(scores.clip(0, 1), abs=1e-3)


@pytest.mark.parametrize("texts", [[], [None], ["-", "sand"]])
def test_a_row_that_is_like_none_gets_no_label(texts):
    known = pl.DataFrame({"text": ["red wine"], "tag": "a", "label": "drink", "weight": 1})
    unknown = pl.DataFrame({"text": texts, "tag": [None] * len(texts)}).cast(pl.String)
    assert nearest_labels(known, unknown).rows() == [(None, 0)] * len(texts)


def test_a_category_is_learned_from_earlier_lines_and_never_from_later_ones():
    tables = learn(
        line(1, "corner", "Desk lamp 9 W"),
        line(2, "lux", "Desk lamps, 9W", "Lighting"),
        line(3, "corner", "Desk lamp 9 W"),
    )
    assert categories(tables, "Desk lamp 9 W") == [(UNCLASSIFIED, UNCLASSIFIED), ("Lighting", "learned")]


def test_a_decision_stays_when_later_examples_point_elsewhere():
    tables = learn(
        line(1, "lux", "Desk lamps, 9W", "Lighting"),
        *[line(2, "lux", "Desk lamps, 9W", "Furniture")] * 20,
        *(line(month, "corner", "Desk lamp 9 W") for month in (1, 3)),
    )
    assert categories(tables, "Desk lamp 9 W") == [("Lighting", "learned")] * 2


def test_a_line_without_a_description_follows_its_supplier_unless_that_sells_several_kinds():
    tables = learn(
        line(1, "inn", None, "Hotels"),
        *(line(1, "store", None, category) for category in ("Food", "Toys", "Tools")),
        *(line(2, supplier, None) for supplier in ("inn", "store", "stranger")),
    )
    assert categories(tables, None)[4:] == [("Hotels", "learned"), *[(UNCLASSIFIED, UNCLASSIFIED)] * 2]


def test_a_rule_about_some_of_a_suppliers_lines_does_not_spread_to_the_rest():
    ruled = [
        line(1, "store", f"Hotel room {town}", "Travel", basis="rule") for town in ("York", "Bath", "Ely")
    ]
    tables = learn(*ruled * 9, line(1, "store", "Stapler"))
    assert categories(tables, "Stapler") == [(UNCLASSIFIED, UNCLASSIFIED)]


@pytest.mark.parametrize(("account", "category"), [(6300, UNCLASSIFIED), (None, "Rent")])
def test_a_rule_for_one_account_does_not_spread_to_the_same_words_under_another(account, category):
    rent = line(1, "landlord", "Monthly invoice", "Rent", basis="rule", account=4010)
    tables = learn(*[rent] * 9, line(1, "cleaner", "Monthly invoice", account=account))
    assert categories(tables, "Monthly invoice")[0][0] == category


def test_what_stays_unclassified_is_listed_by_money_with_a_suggestion():
    tables = learn(
        *[line(1, "mill", "Copy paper A4", "Office")] * 9,
        line(1, "mill", "Freight", amount=30),
        *[line(1, "garden", "Garden hose 20 m", amount=20)] * 2,
    )
    listed = tables[UNCLASSIFIED_SPEND].select("description", "lines", "spend", "suggestion")
    assert listed.rows() == [("Garden hose 20 m", 2, 40, "Hose"), ("Freight", 1, 30, None)]


def test_a_suggestion_has_one_spelling_with_or_without_its_accent():
    tables = learn(
        *(line(1, "mill", text) for text in ("Apósito de gasa", "APOSITO DE TELA", "Måler", "Maler"))
    )
    assert sorted(tables[UNCLASSIFIED_SPEND]["suggestion"]) == ["Aposito", "Aposito", "Maler", "Måler"]


def test_the_model_is_graded_on_new_purchases_beside_the_suppliers_usual_category():
    tables = learn(
        *[line(1, "store", "Copy paper A4", "Office")] * 3,
        *[line(1, "store", "Filter coffee, ground", "Canteen")] * 2,
        line(2, "store", "Copy paper A4", "Office"),
        line(2, "store", "Copy paper A3", "Office"),
        line(2, "store", "Filter coffee, beans", "Canteen"),
        line(2, "other", "Stapler"),
    )
    scores = tables[MODEL_SCORES].filter(metric="accuracy")
    assert scores.select("value", "baseline_value", "cases").rows() == [(1, 0.5, 2)]
