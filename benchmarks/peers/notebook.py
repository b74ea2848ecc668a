"""Features, segments and rules as an analyst would write them: pandas, scikit-fuzzy and mlxtend.

It is given clean tables, is not timed reading them, and validates and stores nothing. It has no model to keep,
so it fits each month's segments anew.
"""

import json
import sys
import time

import numpy as np
import pandas as pd
import skfuzzy
from mlxtend.frequent_patterns import association_rules, fpgrowth
from scipy import sparse

COUNTERPARTIES = {"buyer_id": "supplier_id", "company_id": "supplier_id", "supplier_id": "buyer_id"}
SAMPLE_ROWS = 5000
MIN_BASKETS = {"item_id": 20, "category": 20, "supplier_id": 10}


def last(rows, month, months):
    return rows[rows.month.between(month - pd.DateOffset(months=months - 1), month)]


def features(orders, lines, month, entity):
    other, parts = COUNTERPARTIES[entity], []
    for name, months in (("1m", 1), ("3m", 3), ("12m", 12), ("total", 1200)):
        by_order = last(orders, month, months).groupby(entity, observed=True)
        figures = by_order.agg(
            orders=("total", "size"),
            spend=("total", "sum"),
            typical=("total", "median"),
            counterparties=(other, "nunique"),
            last_order=("order_date", "max"),
        )
        by_line = last(lines, month, months).groupby(entity, observed=True)
        parts.append(
            figures.join(by_line.category.agg(lines="size", categories="nunique")).add_suffix(f"_{name}")
        )
    pairs = last(orders, month, 12).groupby([entity, other], observed=True).total.sum()
    shares = pairs / pairs.groupby(entity, observed=True).transform("sum")
    return pd.concat(parts, axis=1).assign(hhi=(shares**2).groupby(entity, observed=True).sum())


def segments(table, basis):
    traits = table[[f"{name}_{basis}" for name in ("orders", "typical", "lines", "counterparties")]].dropna()
    logs = np.log1p(traits.clip(lower=0).to_numpy(float))
    scaled = (logs - logs.mean(axis=0)) / logs.std(axis=0)
    fits = [skfuzzy.cmeans(scaled[:SAMPLE_ROWS].T, k, 2, 1e-4, 300, seed=0) for k in range(3, 9)]
    centres = max(fits, key=lambda fit: fit[-1])[0]
    return skfuzzy.cmeans_predict(scaled.T, centres, 2, 1e-4, 300, seed=0)[0].argmax(axis=0)


def rules(lines, basket, level):
    held = lines[[*basket, level]].dropna().drop_duplicates()
    rows = held.groupby(basket, observed=True).ngroup()
    frequent = held.groupby(level, observed=True)[level].transform("size") >= MIN_BASKETS[level]
    columns, names = pd.factorize(held[level][frequent])
    cells = (np.ones(len(columns), bool), (rows[frequent], columns))
    matrix = sparse.csr_matrix(cells, shape=(rows.max() + 1, len(names)))
    table = pd.DataFrame.sparse.from_spmatrix(matrix, columns=names.astype(str))
    itemsets = fpgrowth(table, MIN_BASKETS[level] / len(table), max_len=3)
    return association_rules(itemsets, len(table), metric="confidence", min_threshold=0.3)


def timed(seconds, part, work, *arguments):
    started = time.perf_counter()
    result = work(*arguments)
    seconds[part] += time.perf_counter() - started
    return result


def main(folder, months):
    orders, lines = (pd.read_parquet(f"{folder}/{name}.parquet") for name in ("orders", "lines"))
    orders["month"], lines["month"] = pd.to_datetime(orders.month), pd.to_datetime(lines.month)
    orders["order_date"] = pd.to_datetime(orders.order_date)
    seconds = dict.fromkeys(("features", "segments", "rules"), 0.0)
    for month in sorted(orders.month.unique())[-months:]:
        for entity in COUNTERPARTIES:
            for source in orders.source.unique():
                own = orders[orders.source == source], lines[lines.source == source]
                timed(seconds, "features", features, *own, month, entity)
            table = timed(seconds, "features", features, orders, lines, month, entity)
            for basis in ("12m", "total"):
                timed(seconds, "segments", segments, table, basis)
        for level in MIN_BASKETS:
            basket = ["source", "order_id"] if level == "item_id" else ["buyer_id", "month"]
            timed(seconds, "rules", rules, last(lines, month, 12), basket, level)
    print(json.dumps(seconds))


main(sys.argv[1], int(sys.argv[2]))
