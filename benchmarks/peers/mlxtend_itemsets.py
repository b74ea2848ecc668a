"""The mlxtend algorithm named in the last argument, on one case."""

import sys
from importlib.metadata import version

import pandas as pd
from basket_cases import measure
from mlxtend import frequent_patterns
from mlxtend.preprocessing import TransactionEncoder


def mine(baskets, min_count):
    held = TransactionEncoder().fit_transform(baskets, sparse=True).tocsc()
    # Without its rare items the table fits in memory dense, which mlxtend mines faster.
    frame = pd.DataFrame(held[:, held.getnnz(axis=0) >= min_count].toarray())
    support = (min_count - 0.5) / len(baskets)
    if sys.argv[-1] == "apriori":
        return frequent_patterns.apriori(frame, support, low_memory=True)
    return frequent_patterns.fpgrowth(frame, support)


measure(mine, version("mlxtend"))
