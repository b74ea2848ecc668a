import gzip
import json

import pytest
from spendtide.mining.algorithms.itemsets import frequent_itemsets

pytestmark = pytest.mark.reference


@pytest.mark.parametrize(
    "name", ["retail.dat.gz", "T10I4D100K.dat.gz", "mushroom.dat.gz", "chess.dat.gz", "groceries.csv.gz"]
)
def test_itemsets_match_the_counts_that_other_libraries_agree_on(reference_data, name):
    folder = reference_data / "baskets"
    with gzip.open(folder / name, "rt") as lines:
        baskets = [line.rstrip("\n").split("," if ".csv" in name else None) for line in lines]
    for case in json.loads((folder / "expected.json").read_text())[name]:
        itemsets = frequent_itemsets(baskets, case["min_count"])
        assert itemsets["items"].list.len().unique_counts().to_list() == case["by_length"]
        assert itemsets["count"].sum() == case["support_sum"]
