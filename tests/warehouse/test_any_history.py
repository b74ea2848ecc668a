"""Random histories of deliveries, against a dictionary that replays them and against a clean rebuild."""

import random
import shutil

import pytest
from support.projects import answer, assert_same_tables, discard_build, ingest, run, tables, unload
from support.shop import LINE_HEADER, ORDER_HEADER, ORDERS_AND_LINES, Shop

pytestmark = pytest.mark.system

MERGED = ORDERS_AND_LINES.replace("files =", 'load = "merge"\nfiles =')
SUPPLIERS = ["Acme", "ACME A/S", "Bolt", "bolt ltd.", "O'Hara", ""]


def random_file(chance):
    """A role, and the rows of each of some orders."""
    ids = chance.sample(range(12), chance.randint(1, 8))
    if chance.random() < 0.5:
        return "lines", {
            id: [(id, chance.choice("abc"), chance.randint(1, 3)) for _ in range(chance.randint(1, 3))]
            for id in ids
        }
    days = [f"2024-{month:02}-{day:02}" for month in (1, 2, 3) for day in (1, 15, 28)]
    return "orders", {
        id: [
            (
                id,
                chance.choice(days),
                chance.randint(-2, 9),
                chance.choice("xy"),
                "Co",
                chance.choice(SUPPLIERS),
            )
        ]
        for id in ids
    }


def replayed(log):
    """Each order's date, total and sum of lines, later deliveries winning."""
    latest = {"orders": {}, "lines": {}}
    for role, rows, is_loaded in log:
        latest[role] |= rows if is_loaded else {}
    return sorted(
        (id, day, total, sum(line[2] for line in latest["lines"].get(id, ())))
        for [(id, day, total, *_)] in latest["orders"].values()
    )


def drop(shop, name, role, rows):
    header = ORDER_HEADER if role == "orders" else LINE_HEADER
    body = [",".join(map(str, row)) for order in rows.values() for row in order]
    shop.drop(f"{role} {name}.csv", header, *body, "", "99,broken,x,x,x,x" if role == "orders" else "99,x,x")
    return len(body)


@pytest.mark.parametrize("seed", range(4))
def test_any_history_equals_its_replay_and_a_clean_rebuild(tmp_path, seed):
    chance, shop, log, sizes = random.Random(seed), Shop(tmp_path, MERGED), [], []
    for turn in range(10):
        action = chance.choice(["deliver"] * 3 + ["unload", "clear"]) if turn > 2 else "deliver"
        if action == "deliver":
            role, rows = random_file(chance)
            sizes.append(drop(shop, chance.choice("AB"), role, rows))
            log.append([role, rows, True])
        elif action == "unload":
            index = chance.randrange(len(log))
            log[index][2] = not log[index][2]
            unload(tmp_path, str(index + 1), undo=log[index][2])
        else:
            shutil.rmtree(tmp_path / "inbox")
            (tmp_path / "inbox").mkdir()
        (run if turn == 5 else ingest)(tmp_path)
        while reviews := shop.rows("SELECT review_id FROM meta.reviews"):
            answer(tmp_path, reviews[0][0], "merge", always=True)
        orders = (
            "SELECT order_id::INT, order_date::TEXT, total, total - remainder FROM core.orders ORDER BY 1"
        )
        assert shop.rows(orders) == replayed(log)

    counts = "rows_read, rows_loaded + rows_known, rows_rejected, rows_skipped"
    loaded = [size for size, (*_, is_loaded) in zip(sizes, log, strict=True) if is_loaded]
    assert shop.rows(f"SELECT {counts} FROM meta.loads") == [(size + 3, size, 1, 2) for size in loaded]
    run(tmp_path)
    lived = tables(tmp_path)
    discard_build(tmp_path)
    run(tmp_path)
    assert_same_tables(lived, tables(tmp_path))
