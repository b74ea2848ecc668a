import polars as pl
import pytest
from spendtide.simulator import simulate
from support.projects import query, run


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    truth = simulate(folder, orders=12_000, months=2, prices=False)
    run(folder)
    return truth, query(folder, "SELECT * FROM latest.association_rules")


def best(rules, level, count):
    """The first `count` sets that the rules join, whichever way round."""
    ranked = rules.filter(level=level).sort("rank")["antecedent", "consequent"].rows()
    return set(list(dict.fromkeys(frozenset([*first, then]) for first, then in ranked))[:count])


def supplier_ids(truth, name):
    """A supplier goes by the system in which it first had an order."""
    ids = truth.suppliers.row(by_predicate=pl.col("name") == name, named=True)
    return [f"{source}:{ids[f'{source}_id']}" for source in ("marketplace", "eprocurement")]


def test_the_planted_categories_are_the_best_category_rules(project):
    truth, rules = project
    assert best(rules, "category", 3) == set(map(frozenset, truth.category_pairs.rows()))


def test_the_planted_suppliers_are_among_the_best_supplier_rules(project):
    truth, rules = project
    for names in truth.supplier_pairs.rows():
        assert frozenset(supplier_ids(truth, name)[0] for name in names) in best(rules, "supplier", 10)


def test_nine_in_ten_of_the_best_item_rules_are_planted(project):
    truth, rules = project
    planted = {
        frozenset(f"{supplier}/{number}" for number in numbers)
        for name, *numbers in truth.item_pairs.rows()
        for supplier in supplier_ids(truth, name)
    }
    # Popular items also meet in the long orders of bulk buyers, which is real but not planted.
    assert len(best(rules, "item", 20) & planted) >= 18
