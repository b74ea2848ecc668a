import random
from types import SimpleNamespace

import pytest
from spendtide.schemas.project import Project
from support.projects import run
from support.shop import LINE_HEADER, ORDER_HEADER, Shop

NAMES = (
    "<script>alert(1)</script>",
    '=cmd() "Bob\'s" </text></svg><img src=x onerror=alert(2)> {{ 7*7 }} &amp;',
    "Very" + "long" * 80,
)


def quoted(text):
    return '"' + text.replace('"', '""') + '"'


def deliver(shop, month):
    """Each buyer orders at a pace and size of its own, and the awkward names get the largest orders."""
    chance, orders, lines = random.Random(month), [], []
    for buyer in range(30):
        for number in range(1 + buyer % 3 * 3):
            total = 10 ** (1 + buyer % 3) + chance.randrange(50)
            name = quoted(NAMES[number % 3]) if buyer % 3 == 2 else f"Plain {buyer}"
            key = f"{month}-{buyer}-{number}"
            orders.append(f"{key},2024-{month:02}-{len(orders) % 28 + 1:02},{total},b{buyer},{name},{name}")
            lines.append(f"{key},item{chance.randrange(5)},{total}")
    shop.drop(f"orders{month}.csv", ORDER_HEADER, *orders, f"bad{month},2024-{month:02}-09,<b>,b1,Co,Acme")
    shop.drop(f"lines{month}.csv", LINE_HEADER, *lines)


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """Two months with hostile names, a map, a user's step, a rejected row in each and a late order in the first."""
    shop = Shop(tmp_path_factory.mktemp("awkward"), settings='[segments]\nmethod = "som"')
    (shop.folder / "steps").mkdir()
    shop.write("steps/mine.sql", "SELECT supplier_id, sum(spend) AS paid FROM results.spend_cube GROUP BY 1")
    project = Project.open(shop.folder)
    deliver(shop, 1)
    run(shop.folder)
    deliver(shop, 2)
    shop.drop("orders9.csv", ORDER_HEADER, "late,2024-01-15,500,b1,Co,Acme")
    assert run(shop.folder).problem is None
    return SimpleNamespace(project=project, shop=shop, names=NAMES)
