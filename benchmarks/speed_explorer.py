"""The explorer's pages, as a user who follows links at random meets them."""

import random
import sys
import time
from pathlib import Path

import numpy as np
from harness import ROOT, hardware, table, write_section
from processes import THESIS_ORDERS, project, run

sys.path.insert(0, str(ROOT / "tests"))

from support.exploring import explored

WALKS, STEPS = 25, 6


def timed_walks(folder):
    chance, seconds = random.Random(0), []
    with explored(folder) as explorer:
        started = time.perf_counter()
        periods = explorer.page("/").tree.xpath("//option/@value")
        opening = time.perf_counter() - started
        for _ in range(WALKS):
            address = chance.choice([f"/?period={chance.choice(periods)}"] * 3 + ["/findings", "/analyses"])
            for _ in range(STEPS):
                started = time.perf_counter()
                page = explorer.page(address)
                seconds.append(time.perf_counter() - started)
                if not (links := page.tree.xpath("//main//a[not(@download)]/@href")):
                    break
                address = chance.choice(links)
    return [
        f"{opening:.1f} s",
        *(f"{1000 * value:,.0f} ms" for value in np.percentile(seconds, (50, 95, 100))),
    ]


def main():
    if folders := [word for word in sys.argv[1:] if Path(word).is_dir()]:
        return print(*(timed_walks(Path(folder)) for folder in folders), sep="\n")
    rows = []
    for scale in map(int, sys.argv[1:] or (1, 10)):
        with project(scale) as (folder, _):
            run(folder)
            rows.append([f"{scale * THESIS_ORDERS:,}", *timed_walks(folder)])
    body = f"""
`benchmarks/speed_explorer.py` follows links at random from {WALKS} starting points, over HTTP. The first page after a
publish also copies and summarises the warehouse. {hardware()}.

{table(["Orders", "First page", "Median", "95th percentile", "Slowest"], rows)}"""
    return write_section("performance.md", "Explorer", body)


if __name__ == "__main__":
    main()
