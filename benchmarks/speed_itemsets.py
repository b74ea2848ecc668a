"""Frequent itemsets against pyfim and mlxtend. With a case as arguments, measures ours on it."""

import json
import os
import subprocess
import sys

from harness import DATA, ONE_THREAD, hardware, run_peer, table, write_section
from peers.basket_cases import measure

LIMIT_SECONDS = 15
DENSE = ("mushroom", "chess")
ENVIRONMENT = ONE_THREAD | {"POLARS_MAX_THREADS": "1"}


def ours(*case):
    command = [sys.executable, __file__, *map(str, case), str(LIMIT_SECONDS)]
    return json.loads(subprocess.check_output(command, env=os.environ | ENVIRONMENT))


def fastest(peer, algorithms, case):
    """The faster of two algorithms. The second is stopped once it cannot win."""
    runs, limit = [], LIMIT_SECONDS
    for algorithm in algorithms:
        runs.append(run_peer(f"{peer}_itemsets.py", [peer], *case, limit, algorithm, env=ENVIRONMENT))
        limit = runs[-1]["seconds"] or limit
    return min(runs, key=lambda run: run["seconds"] or LIMIT_SECONDS)


def cost(run):
    return f"{run['seconds']:.3f} s, {run['bytes'] / 1e9:.2f} GB" if run["seconds"] else "over"


def ratio(peer, own):
    if peer["seconds"]:
        return f"{peer['seconds'] / own['seconds']:.1f}×"
    return f"over {LIMIT_SECONDS // own['seconds']:.0f}×"


def compare(file, expected):
    case, name = (DATA / "baskets" / file, expected["min_count"]), file.split(".")[0]
    own = ours(*case)
    pyfim = fastest("pyfim", ("fpgrowth", "eclat"), case)
    slow = fastest("mlxtend", ("fpgrowth", "apriori"), case)
    assert own["found"] == expected["itemsets"]
    assert slow["found"] in (None, own["found"])
    # pyfim leaves out an item that is in every basket.
    assert own["found"] - pyfim["found"] in (0, 1)
    label = f"{name}{' (dense)' if name in DENSE else ''}, {expected['min_count']}"
    row = [
        label,
        f"{own['found']:,}",
        cost(own),
        cost(pyfim),
        ratio(pyfim, own),
        cost(slow),
        ratio(slow, own),
    ]
    print(*row, sep=" | ", flush=True)
    return row, (pyfim["version"], slow["version"])


def main():
    files = json.loads((DATA / "baskets/expected.json").read_text())
    rows, versions = zip(*(compare(file, case) for file in files for case in files[file]), strict=True)
    pyfim, slow = versions[0]
    header = ["Set, minimum count", "Itemsets", "Ours", f"pyfim {pyfim}", "Times ours", f"mlxtend {slow}"]
    body = f"""
`python benchmarks/speed_itemsets.py` on {hardware()}.

CPU time on one thread from a list of lists to all itemsets, best of up to three, and the peak memory of the
process with its imports and input. pyfim gets the faster of FP-growth and Eclat. mlxtend gets the faster of
FP-growth and low-memory Apriori, on a dense table of only the frequent items, whose making is timed too.
"Over" is more than {LIMIT_SECONDS} s with both.

{table([*header, "Times ours"], rows)}
"""
    write_section("performance.md", "Frequent itemsets", body)


if __name__ == "__main__":
    if sys.argv[1:]:
        from spendtide.mining.algorithms.itemsets import frequent_itemsets

        measure(frequent_itemsets, None)
    else:
        main()
