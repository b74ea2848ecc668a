"""Suppliers across their spellings. None of these names is from the data that the rules were tuned on."""

import re
from datetime import date, timedelta
from pathlib import Path

import pytest
from scipy.cluster.hierarchy import DisjointSet
from spendtide.warehouse.loading.identity import links as linking
from spendtide.warehouse.loading.identity.kept import kept_links
from spendtide.warehouse.loading.identity.links import link_names
from support.projects import answer, ingest
from support.shop import STATEMENT_HEADER, STATEMENTS, Shop

ONE = [
    ["WAL-MART #2034", "WALMART.COM 8009666546", "Walmart Supercenter", "WAL MART 0815 AUSTIN TX"],
    ["THE HOME DEPOT #7001", "HOMEDEPOT.COM", "HOME DEPOT 0455", "The Home Depot, Inc."],
    ["AMZN Mktp US*2K3LL1XY0", "Amazon.com*MB8TW4RJ2", "AMAZON MKTPLACE PMTS", "Amazon.ca"],
    ["TIM HORTONS #0123 QTH", "TIM HORTONS 4410", "Tim Horton's"],
    ["REWE Markt 4471", "REWE MARKT GMBH-ZW 0915", "REWE 3320 Berlin", "www.rewe.de"],
    ["SQ *BLUE HERON COFFEE", "PAYPAL *BLUEHERONCOFFEE", "Blue Heron Coffee LLC"],
    ["Quarrington Environmental Consultants Ltd", "QUARRINGTON ENVIRONMENTAL CONSU"],
    ["Velmora Holdings Ltd t/a Bright Sparrow Catering", "Bright Sparrow Catering", "VELMORA HOLDINGS"],
    ["Mercadona 2281", "MERCADONA S.A.", "MERCADONA AVDA VALENCIA"],
]
APART = [
    ["PAYPAL *ANNAKNITS", "PAYPAL *BOBSBOLTS", "PayPal"],
    ["Summit", "Summit Dental", "Summit Roofing"],
    ["Supplier 101", "Supplier 102", "Vendor #12", "Vendor #13"],
    ["Maria Jensen", "Marie Jensen", "Maria Jansen"],
    ["Korvath Advisory Ltd", "Korvath Legal Ltd", "Korvath Ltd"],
    ["Harbour Property 101 Ltd", "Harbour Property 102 Ltd"],
    ["VEND0001", "VEND0002", "Carte Blanche", "Blanche", "MP Fencing", "Fencing"],
    ["City of Dayton", "City of Denton", "School District 214", "School District 215"],
]
NAMES = [name for names in (*ONE, *APART) for name in names]
CARD_NAMES = (Path(__file__).parents[1] / "fixtures" / "card_names.txt").read_text(encoding="utf-8")
CARDS = dict(re.findall(r"\[(\w+)\]\n([^[]+)", CARD_NAMES))


@pytest.fixture(scope="module")
def ids(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("names"), STATEMENTS)
    shop.deliver("a.csv", STATEMENT_HEADER, *(f'2024-01-05,1,"{name}"' for name in NAMES))
    return dict(
        shop.rows("SELECT source_supplier, name FROM core.orders JOIN core.suppliers USING (supplier_id)")
    )


@pytest.mark.parametrize("names", ONE, ids=lambda names: names[0])
def test_one_supplier_has_one_name_and_no_stranger(ids, names):
    assert [name for name in NAMES if ids[name] == ids[names[0]]] == names


@pytest.mark.parametrize("names", APART, ids=lambda names: names[0])
def test_these_stay_apart(ids, names):
    assert [ids[name] for name in names] == names


def test_a_chain_goes_by_a_clean_name(ids):
    assert [ids[names[0]].lower() for names in ONE[1:5:3]] == ["home depot", "rewe"]


def test_a_processor_that_no_list_has_is_learned_from_its_many_merchants():
    shops = ["Anna Bakery", "Bolt Bikes", "Cedar Inn", "Dove Books", "Elm Dairy", "Fern Studio"]
    links = link_names([*(f"QXP*{shop}" for shop in shops), "Bolt Bikes"]).links
    assert [({link.name, link.to}, link.evidence) for link in links] == [
        ({"QXP*Bolt Bikes", "Bolt Bikes"}, "payment processor")
    ]


@pytest.mark.parametrize("country", CARDS)
def test_card_statements_of_other_countries(country):
    merchants = [line.split("|") for line in CARDS[country].splitlines()]
    joined = DisjointSet(names := [name for merchant in merchants for name in merchant])
    for link in link_names(sorted(names)).links:
        if link.is_sure:
            joined.merge(link.name, link.to)
    assert [own for own in joined.subsets() if not any(own <= {*merchant} for merchant in merchants)] == []
    chains = [merchant for merchant in merchants if merchant[1:]]
    assert sum(max(map(joined.subset_size, chain)) for chain in chains) >= 0.8 * sum(map(len, chains))


def test_only_new_names_are_parsed_and_the_links_are_those_of_a_fresh_start(tmp_path, monkeypatch):
    file, parsed, parse = tmp_path / "names", [], linking.parse
    old, new = NAMES[::2], NAMES[1::2]
    first, fresh = kept_links(file, old, ()), link_names(old + new)
    monkeypatch.setattr(linking, "parse", lambda name, *more: parsed.append(name) or parse(name, *more))
    with monkeypatch.context() as patch:
        patch.delattr(linking, "commonness")
        assert kept_links(file, old, ()) == first
    assert kept_links(file, old + new, ()) == fresh
    assert parsed == new
    file.write_bytes(file.read_bytes()[:-20])
    assert kept_links(file, old + new, ()) == fresh


def test_joins_are_listed_and_the_aliases_file_undoes_them_takes_patterns_and_gives_groups(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    names = ["Zorvik", "Zorvik 1042", "Zorvik Garden Centre", "WM SUPERCENTER 12", "WM Pharmacy"]
    shop.deliver("a.csv", STATEMENT_HEADER, *(f"2024-01-05,1,{name}" for name in names))
    assert shop.rows("SELECT exported_as, evidence, joined_to FROM meta.identity_joins ORDER BY 1") == [
        ("Zorvik 1042", "store number or reference", "Zorvik"),
        ("Zorvik Garden Centre", "the same name, with more after it", "Zorvik"),
    ]
    shop.configure(STATEMENTS, 'aliases = "aliases.csv"')
    shop.write(
        "aliases.csv",
        "alias,name,group",
        "Zorvik Garden Centre,Zorvik Garden Centre,",
        "wm *,Walmart,",
        ",Zorvik,Nordic Retail",
    )
    ingest(tmp_path)
    assert shop.rows(
        "SELECT name, supplier_group, count(*) FROM core.orders JOIN core.suppliers USING "
        "(supplier_id) GROUP BY ALL ORDER BY 1"
    ) == [
        ("Walmart", None, 2),
        ("Zorvik", "Nordic Retail", 2),
        ("Zorvik Garden Centre", None, 1),
    ]


def test_a_doubtful_pair_is_a_review_that_stops_nothing(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    assert (
        shop.deliver(
            "a.csv", STATEMENT_HEADER, "2024-01-05,90,Summit", "2024-01-06,10,Summit Roofing"
        ).problem
        is None
    )
    [(review, amount)] = shop.rows("SELECT review_id, amount FROM meta.reviews")
    answer(tmp_path, review, "join")
    assert (amount, shop.rows("SELECT supplier_id FROM core.suppliers"), shop.rows("FROM meta.reviews")) == (
        10,
        [("cards:summit",)],
        [],
    )


@pytest.mark.parametrize(
    ("later", "buyer", "pause", "names"),
    [
        ("Kestrel Lane Garage", "ann", 1, ["Kestrel Lane Garage"]),
        ("Kestrel Lane Garage", "bob", 1, ["Kestrel Lane Garage", "Petrox Kestrel Lane"]),
        ("Kestrel Lane Garage", "ann", 60, ["Kestrel Lane Garage", "Petrox Kestrel Lane"]),
        ("Osprey Lane", "ann", 1, ["Osprey Lane", "Petrox Kestrel Lane"]),
    ],
)
def test_a_rename_needs_a_like_name_the_same_buyers_and_no_pause(tmp_path, later, buyer, pause, names):
    shop = Shop(tmp_path, STATEMENTS.replace("{ ", '{ buyer_id = "buyer", '))
    days = [date(2024, 1, 1) + timedelta(3 * n) for n in range(15)]
    rows = [f"{day},1,Petrox Kestrel Lane,ann" for day in days]
    rows += [f"{day + timedelta(42 + pause)},1,{later},{buyer}" for day in days]
    shop.deliver("a.csv", f"{STATEMENT_HEADER},buyer", *rows)
    assert [name for (name,) in shop.rows("SELECT name FROM core.suppliers ORDER BY 1")] == names


def test_names_that_share_only_their_sort_are_no_review(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    schools = [f"2024-01-05,90,{name} Junior and Infant School" for name in ("Ward End", "Arden")]
    shop.deliver("a.csv", STATEMENT_HEADER, *schools)
    assert shop.value("SELECT count(*) FROM meta.identity_proposals") == 1
    assert shop.rows("FROM meta.reviews") == []
