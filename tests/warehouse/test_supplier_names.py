"""Suppliers across their spellings. None of these names is from the data that the rules were tuned on."""

import random
import re
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest
import wordfreq
from scipy.cluster.hierarchy import DisjointSet
from spendtide.warehouse.journal.journal import Journal
from spendtide.warehouse.loading.identity import parsed, resolve
from spendtide.warehouse.loading.identity.links import link_names
from spendtide.warehouse.loading.identity.parsing import as_written
from spendtide.warehouse.loading.identity.words import commonness
from support.projects import answer, assert_same_tables, ingest, tables
from support.shop import STATEMENT_HEADER, STATEMENTS, Shop

ONE = [
    ["WAL-MART #2034", "WALMART.COM 8009666546", "Walmart Supercenter", "WAL MART 0815 AUSTIN TX"],
    ["THE HOME DEPOT #7001", "HOMEDEPOT.COM", "HOME DEPOT 0455 AUSTIN", "The Home Depot, Inc."],
    ["AMZN Mktp US*2K3LL1XY0", "Amazon.com*MB8TW4RJ2", "AMAZON MKTPLACE PMTS", "Amazon.ca"],
    ["TIM HORTONS #0123 QTH", "TIM HORTONS 4410", "Tim Horton's"],
    ["REWE Markt 4471", "REWE MARKT GMBH-ZW 0915", "REWE 3320 Berlin", "www.rewe.de"],
    ["SQ *BLUE HERON COFFEE", "PAYPAL *BLUEHERONCOFFEE", "Blue Heron Coffee LLC"],
    ["Quarrington Environmental Consultants Ltd", "QUARRINGTON ENVIRONMENTAL CONSU"],
    ["Velmora Holdings Ltd t/a Bright Sparrow Catering", "Bright Sparrow Catering", "VELMORA HOLDINGS"],
    ["Mercadona 2281", "MERCADONA S.A.", "MERCADONA AVDA VALENCIA"],
    ["Halvorsen Bikes", "APOS HALVORSEN BIKES", "#351 HALVORSEN BIKES", "HALVORSEN BIKES CARTE 12345678 PA"],
    ["Kelp Kitchen          HALIFAX NS", "Kelp Kitchen          TRURO NS"],
    ["J K Pemberton 063", "JK Pembertons", "J K PEMBERTON PETRO"],
    ["www.swiftpost.com", "Swift Post Fees", "Swift Post Sameday"],
    ["RYDO *TRIP HELP.RYDO.COM", "RYDO *EATS HELP.RYDO.COM", "RYDO.COM/BILL SYDNEY"],
    ["PETROVAL AUSTIN", "PETROVAL BERLIN", "PETROVAL ELM CREEK"],
    ["Accounts Receivable c/o Tindall Brock", "Tindall Brock"],
    ["Bolt &amp; Nut", "Bolt & Nut", "CLAIM ADJ/BOLT & NUT"],
    ["Tarnwick Ltd", "www.tarnwickltd.com", "PAYPAL *TARNWICKLIMITED"],
    ["Quillby Motel Reno", "Quillby Motel Elko"],
]
APART = [
    ["Jane Doe c/o Harbottle Lewis", "John Roe c/o Harbottle Lewis", "Harbottle Lewis"],
    ["Studio 2000", "Studio 360", "Room 101 Design", "Room 237 Films"],
    ["SP Services", "PP Services", "Toast Catering", "Catering Ltd"],
    ["www.liverpool-rep.co.", "liverpool reptiles and f"],
    ["PAYPAL *ANNAKNITS", "PAYPAL *BOBSBOLTS", "PayPal"],
    ["WAVE - *ELM SITTERS", "WAVE - *OAK PARTIES"],
    ["Summit", "Summit Dental", "Summit Roofing"],
    ["Supplier 101", "Supplier 102", "Vendor #12", "Vendor #13"],
    ["Maria Jensen", "Marie Jensen", "Maria Jansen"],
    ["Korvath Advisory Ltd", "Korvath Legal Ltd", "Korvath Ltd"],
    ["Harbour Property 101 Ltd", "Harbour Property 102 Ltd"],
    ["VEND0001", "VEND0002", "Carte Blanche", "Blanche", "MP Fencing", "Fencing"],
    ["City of Dayton", "City of Denton", "School District 214", "School District 215"],
    ["www.leeds.gov.uk", "www.leeds.ac.uk", "Norlab Devices (Peru)", "Norlab Devices Ltd (Kenya)"],
    ["Ashdown", "Ashdowns"],
    ["Bright", "www.brightinc.com", "Tovarn Zinc", "Tovarn Z"],
]
NAMES = [name for names in (*ONE, *APART) for name in names]
CARD_NAMES = (Path(__file__).parents[1] / "fixtures" / "card_names.txt").read_text(encoding="utf-8")
CARDS = dict(re.findall(r"\[(\w+)\]\n([^[]+)", CARD_NAMES))
EVERY_NAME = [*NAMES, *(name for text in CARDS.values() for name in re.findall(r"[^|\n]+", text))]


def sure_links(names):
    links = link_names(parsed.parsed_names(pl.Series(names)).with_columns(is_given=False))
    return links.filter("is_sure").select("name", "to", "evidence").rows()


def linked(names):
    joined = DisjointSet(names)
    for name, to, _ in sure_links(names):
        joined.merge(name, to)
    return sorted(map(sorted, joined.subsets()))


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
    assert [ids[ONE[place][0]].lower() for place in (1, 4, -1)] == ["home depot", "rewe", "quillby motel"]


def test_a_processor_that_no_list_has_is_learned_from_its_many_merchants():
    shops = ["Anna Bakery", "Bolt Bikes", "Cedar Inn", "Dove Books", "Elm Dairy", "Fern Studio"]
    links = sure_links([*(f"QXP*{shop}" for shop in shops), "Bolt Bikes"])
    assert links == [("QXP*Bolt Bikes", "Bolt Bikes", "payment processor")]


@pytest.mark.parametrize("country", CARDS)
def test_card_statements_of_other_countries(country):
    merchants = [line.split("|") for line in CARDS[country].splitlines()]
    groups = [{*own} for own in linked([name for merchant in merchants for name in merchant])]
    assert [own for own in groups if not any(own <= {*merchant} for merchant in merchants)] == []
    chains = [merchant for merchant in merchants if merchant[1:]]
    assert sum(max(len(own & {*chain}) for own in groups) for chain in chains) >= 0.8 * sum(map(len, chains))


LEDGER = ["GREGGS", "Screwfix", "Toolstation"]
BRITISH = [*LEDGER, "PAPYRA #101"]


@pytest.mark.parametrize(
    ("others", "branches", "strangers"),
    [
        (BRITISH, ["ESSO ELMDALE", "Esso Kings Road"], ["Esso Plumbing Ltd", "Essox"]),
        (BRITISH, ["Home Bargains Elmdale", "HOMEBARGAINS KINGS RD"], ["Home Deli"]),
        (BRITISH, [], ["Target Roofing", "Target Dental", "HM Revenue", "HM Passport"]),
        (
            ["Kroger", "Publix", "Wegmans", "PAPYRA #101"],
            [],
            ["Home Bargains Elmdale", "Home Bargains Kings Road"],
        ),
        (["PAPYRA #101"], [], ["ESSO ELMDALE", "Esso Kings Road"]),
        (BRITISH, ["Hilton Leeds", "Hilton San Diego"], ["Hilton Primary School", "Hilton Parish Council"]),
        (BRITISH, [], ["Zara Begum", "Zara Hussain", "Five Star Bank", "Five Star Roofing"]),
        (BRITISH, ["The Post Office", "Post Office Counter", "POST OFFICE SELF SERV"], ["Post Haste"]),
        (LEDGER, ["Esso Leeds", "Esso York"], ["Esso Pension Trust"]),
        (BRITISH, ["Subway", "Subway Leeds", "SUBWAY (WREXHAM)"], ["Subway Tiles"]),
        (BRITISH, ["SUBWAY28043 ELMDALE", "Subway Leeds"], ["Subway24 Tiles"]),
        (LEDGER, ["Currys Online", "Currys Retail"], ["Mango Digital", "Mango Group"]),
    ],
    ids=[
        "one word",
        "two words",
        "anyone's word",
        "another country's",
        "no sign of chains",
        "a village",
        "people and phrases",
        "a phrase that stands alone too",
        "a ledger",
        "a large chain's ordinary word",
        "a number without a space",
        "that word in a ledger",
    ],
)
def test_branches_of_a_known_chain_are_one(others, branches, strangers):
    groups = linked([*others, *branches, *strangers])
    assert [group for group in groups if group[1:]] == [sorted(branches)] * bool(branches)


ADDRESSES = "FUELCO #12 BEND OR;PAPYRA 4410 SALEM OR"


@pytest.mark.parametrize(
    "merchants",
    [
        pytest.param("SUMMIT *Domains|SUMMIT*CLOUD|Summit;Summit Bakery", id="products after a star"),
        pytest.param(
            "QXPT*ANNA BAKERY;QXPT*ANNA BIKES;CARD USE SQ *ELM;CARD USE SQ *OAK", id="processors' stars"
        ),
        *(
            pytest.param(f"QXT*{name};QXT*ANNA BAKERY;QXT*ELM BIKES;FUELCO #12", id=f"{name} behind a code")
            for name in ("WWW.ZORVIK5.INFO", "QUILLBY24", "99QUILLS")
        ),
        pytest.param(
            "QXT*0001234567|QXT*1Z0AB23CD|QXT*1234 DALLAS|QXT*BILLING CENTER;FUELCO #12",
            id="references behind a code",
        ),
        pytest.param(
            "BIG-BARN #1996|BIG-BARN #4303|BB SUPERCENTER #1996;BB FUEL #77;BIG BOX #12", id="initials"
        ),
        pytest.param("NTHN TIRE STORE #00063|NORTHERN TIRE #063;NEW TIRE #64", id="the same store"),
        pytest.param("FRESHFLDS BRD 10266|Fresh Fields PRT 10148;FRESHFOLD LAUNDRY", id="lost vowels"),
        pytest.param("NORTHEAS 5552190917505|Northeast Airlines;NORTHEAST DENTAL", id="a ticket"),
        pytest.param(
            "AIR ZED 5552333025721|AIR ZEDLAND5552333025722;AIR ZULU 5562333025723", id="an airline's code"
        ),
        pytest.param("PAPYRA7201938475000001|PAPYRA7199120034000002", id="a reference without a space"),
        pytest.param(
            "HARVEST INN TULSA|HARVEST INN & SUITES|Harvest Inn Reno;"
            "GRAND HOTEL OSLO;GRAND HOTEL ROME;GRAND HOTEL YORK",
            id="hotels",
        ),
        pytest.param("KWIKKY KRUST LEEDS|KWIKKY KRUST YORK;KWIKKY TYRES", id="two rare words"),
        pytest.param(
            ";".join(f"CHKCRD WDRL {shop}" for shop in ("ASH", "BAY", "ELM", "FIR", "OAK", "YEW")),
            id="wording",
        ),
        pytest.param(
            "ZORVIK #12|ZORVIK #77|ANN S ZORVIK #4410|ELMDALE ZORVIK 968;CAFE AT ZORVIK", id="franchises"
        ),
        pytest.param("QUILLBY S #101|Quillby's|QUILLBYS 4410;VITAMIN S PLUS;VITAMIN", id="a lost apostrophe"),
        pytest.param("QXRS ELMDALE #2809|QXRS WESTON 2800;SUMMIT ASH #101;SUMMIT OAK #102", id="two stores"),
        pytest.param(
            "CROWN 441|CROWN KINGS 587|CROWN ELM 101|CROWN OAK 102|Crown Penhale;PILOT #101;Pilot Plumbing",
            id="stores that go by their places",
        ),
        pytest.param(
            "BOLTEX COMPANY 01SCCOL|BOLTEX COMPANY 01SCFLR;Company 101;Company 102", id="a branch's code"
        ),
        pytest.param(
            "ZORVIK SUPPLY ELKO|ZORVIK SUPPLY - RENO;BROKEN ARROW BIKES;BROKEN ARROW FEED;BROKEN ARROW VET",
            id="a trade",
        ),
        pytest.param(
            "QXT*HERON SCI ATL|QXT*HERON SCI CHI|QXT*HERONSCI ECOM;QXT*HERON CAFE", id="behind a code"
        ),
        pytest.param(
            "ZORVIK DALLAS FD|ZORVIK GRAND|Zorvik New Orleans;STILLWATER AUSTIN TIRE;STILLWATER WARREN FEED;"
            "STUDENTENWERK KIEL;STUDENTENWERK BONN;QUILLBY DALLAS;QUILLBY FEED;FUELCO #12",
            id="branches in several towns",
        ),
        pytest.param(
            "Harvest Inn|Harvest Inns;FOOD BASE #628|FOOD BASES #606;Food Ways;Food Way", id="plurals"
        ),
        pytest.param(
            "NTHN TIRE STORE #12|NTHN TIRE GASBAR #13;NTHN LINEN;CDN TIRE #14;CDN FEED #15", id="no brand"
        ),
        pytest.param("NO QUIBBLE #130|NO QUIBBLE MARIO;NO LIMITS GYM", id="an outlet's word first"),
        pytest.param(
            "SQU*SQ *KELP KITCHEN|INT*IN *KELP KITCHEN|Kelp Kitchen;In Bloom;Bloom;"
            "MP  BIOMEDICALS;Biomedicals;PAYPAL *SQUARE ZORVIK;Zorvik",
            id="two processors",
        ),
        pytest.param(
            "CROWN 441|CROWN.COM|CROWN 17X20Z4|CROWN RETA 5Y38H4EO3|CrownPrime Member;Crown Dental;Crownhill",
            id="a cut or glued word for an outlet",
        ),
        pytest.param(
            "Zorvik|ZORVIK ENVIRONMENTAL;Black Heron;BLACKHERON DENTAL;Summit;Summit Dental;FUELCO #12",
            id="a coined word alone",
        ),
        pytest.param(
            "Direct Debit - Zorvik;Direct Debit - Quillby;Amex - Elm;Amex - Oak;FUELCO #12",
            id="wording before a dash",
        ),
        pytest.param(
            "QT #11|QT #12|QT #146|QT PHOENIX|QT EXPRESS ELM|QT BETO JUNCTION;QT Plumbing Ltd;JB #1;JB Dallas",
            id="initials before a town",
        ),
        pytest.param(
            "6609 Zorvik Pizza|ZORVIK 9241|ZORVIK 6610;1200 QUILLBY GARAGE;191 QUILLBY DELI;"
            "247 Taxis;365 Taxis;PIZZA #137|PIZZA #138;241 PIZZA",
            id="the store's number first",
        ),
        pytest.param(
            "LMQ*HERON MEDICAL|Heron Medical Corp;QFC ELMDALE PARK;QFC OAK;Elmdale Park;FUELCO #12",
            id="a code before a known name",
        ),
        pytest.param(
            "ZORVIK NOODLES PERTH WA AUS|ZORVIK NOODLES Ultimo NSWAU|ZORVIK NOODLES PERTH 02 AUS;"
            "CROWN RETAIL PERTH AUS|CROWN ONLINE PERTH AUS|CROWN AU MEMBER ULTIMO AUS;CROWN DENTAL PERTH AUS;"
            "CITY CAFE PERTH AUS;CITY CAFE ULTIMO AUS;CITY OF PERTH WA AUS;CITY OF HOBART TAS AUS;"
            "FUELCO 1109 DUBBO AUS;PAPYRA 4410 PERTH AUS",
            id="an address on every line",
        ),
        pytest.param(
            "CROWN PAINTS GB;CROWN HOTEL GB;CROWN DECOR GB;Kevin Smith MD;Kevin Miller MD;Kevin Baker MD",
            id="two last letters and no town",
        ),
        pytest.param(
            "QT #11|QT #12|QT #13|QT TACO BARN #14;TACO BARN #1|TACO BARN #2;"
            "ZORVIK #1|ZORVIK #2|ZORVIK PIZZA BARN #1234;PIZZA BARN #3|PIZZA BARN #4",
            id="two chains in one store",
        ),
        pytest.param(
            "CRW*CROWN ONLINE STORE|CRW*CROWN MUSIC|CROWN.COM/BILL;Crown Dental;"
            "DQI  DELTA HIGHER EDUC|DQI  DELTA BUS ONLINE;KQC KINGS;KINGS.COM;QXT*CROWN BAKERY;FUELCO #12",
            id="a firm's own code",
        ),
        pytest.param(
            "WW ZORVIK|ZORVIK.COM;WW NORTON;QFC ELMDALE;QFC OAK;Elmdale;FUELCO #12", id="initials first"
        ),
        pytest.param(
            "ZORVIK GOVT #AB1234|Zorvik Government Inc;NTHN TIRE STORE #30|NORTHERN TIRE #63;"
            "NATHAN LINEN;NTN LINEN #14;GRND RNTLS 180214|GRAND RENTALS #17;"
            "AUSTIN CAB 1234;AUSTIN CABINETRY",
            id="a word cut to make room for a number",
        ),
        pytest.param(
            "QZWRLSS*APOCC VISB|QZWRLSS*BILL PAY VB|QZWRLSS*IVR;QXPT*BILL SMITH;QXPT*ANNA BAKERY",
            id="a code that sends bills",
        ),
        pytest.param(
            "BIG BARN 0211|BIGBARNCOM806512349|BIGBARNDIRECT246509167;TELE 4410;Telecom", id="a glued address"
        ),
        pytest.param(
            "BIG-BARN #12|BIG-BARN #13|Big Barn Express|BB EXPRESS #77;BB FUEL #78;BLUE BOX #1|BLUE BOX #2",
            id="initials before an outlet that the chain has",
        ),
        pytest.param("Q-X-B #29|Q-X-B #45|QXB #476|QXB ONLINE #108", id="hyphened initials"),
        pytest.param("SUMMIT OIL 5744|SUMMIT SERVICE;SUMMIT BEACH DELI", id="never bare"),
        pytest.param(
            f"ZORVIK DALLES OR|ZORVIK ALOHA ALOHA OR;CITY OF BEND OR;CITY OF SALEM OR;{ADDRESSES}", id="towns"
        ),
    ],
)
def test_the_formats_of_card_terminals(merchants):
    expected = [merchant.split("|") for merchant in merchants.split(";")]
    assert linked([name for names in expected for name in names]) == sorted(map(sorted, expected))


def test_a_shortened_name_closes_its_bracket():
    assert as_written("Norlab Devices Ltd (Kenya)", "norlab devices kenya") == "Norlab Devices Ltd (Kenya)"
    assert as_written("Norlab Devices Ltd (Kenya)", "norlab devices") == "Norlab Devices"


def test_commonness_is_that_of_wordfreq():
    expected = [wordfreq.zipf_frequency(*known, "small") for known in (("the", "en"), ("tankstelle", "de"))]
    assert commonness(pl.Series(["the", "tankstelle", "zorvik"])).to_list() == pytest.approx(
        [*expected, 2.5], abs=0.011
    )


def test_only_new_names_are_parsed_unless_the_kept_ones_are_damaged(tmp_path, monkeypatch):
    file, asked, parse = tmp_path / "names", [], parsed.parse
    fresh = parsed.parsed_names(pl.Series(NAMES))
    parsed.parsed_names(pl.Series([*NAMES[::2], "Since Unloaded"]), file)
    monkeypatch.setattr(parsed, "parse", lambda name, *more: asked.append(name) or parse(name, *more))
    assert parsed.parsed_names(pl.Series(NAMES), file).equals(fresh)
    assert asked == NAMES[1::2]
    file.write_bytes(file.read_bytes().replace(b"REWE", b"REVE"))
    assert parsed.parsed_names(pl.Series(NAMES), file).equals(fresh)
    assert asked == NAMES[1::2] + NAMES


def resolved(months, journal, folder, **aliases):
    """Each supplier's spellings and name, and the joins. Ids depend on the order of loading."""
    rows = [(name, date(2024, month, 1)) for month, names in enumerate(months, 1) for name in names]
    mentions = pl.DataFrame(rows, ["name", "day"], orient="row").group_by("name")
    mentions = mentions.agg(first_date=pl.min("day"), last_date=pl.max("day"), orders=pl.len())
    nothing = pl.lit(None, pl.String)
    mentions = mentions.with_columns(
        source=pl.lit("cards"), mention="name", id=nothing, registration=nothing, loads=[1], companies=[1]
    )
    rules = pl.DataFrame({"alias": [*aliases], "name": [*aliases.values()]}, {"alias": str, "name": str})
    folder.mkdir(exist_ok=True)
    found = resolve.resolve(
        "supplier",
        mentions,
        rules.with_columns(source=nothing, group=nothing),
        journal,
        None,
        folder / "names",
    )
    journal.add(found.news)
    shown = found.ids.join(found.entities, left_on="id", right_on="supplier_id").group_by("id", "name")
    return sorted(shown.agg(pl.col("mention").sort()).drop("id").rows()), sorted(
        found.joins.drop("entity_id").rows()
    )


@pytest.mark.parametrize("seed", range(3))
def test_any_months_resolve_one_by_one_as_they_do_at_once_whatever_befalls_the_cache(tmp_path, seed):
    chance, journal = random.Random(seed), Journal(tmp_path / "journal")
    first, second = (chance.sample(EVERY_NAME, 150) for _ in range(2))
    months = [first, first[:40], second, second[:40]]
    for count in range(1, len(months) + 1):
        monthly = resolved(months[:count], journal, tmp_path / "kept")
        if count % 2 == 0:
            assert monthly == resolved(months[:count], Journal(tmp_path / "none"), tmp_path / f"fresh{count}")
        if count == seed + 1:
            file = chance.choice(sorted((tmp_path / "kept").iterdir()))
            file.write_bytes(file.read_bytes().replace(b"a", b"e"))


def test_names_are_linked_again_only_when_they_or_the_aliases_change(tmp_path, monkeypatch):
    runs, journal, names = [], Journal(tmp_path / "journal"), ["Zorvik", "Zorvik 1042", "Zorvik Garden"]
    monkeypatch.setattr(resolve, "link_names", lambda names: runs.append(names.height) or link_names(names))
    for months in ([names[:2]], [names[:2], names[:1]], [names]):
        resolved(months, journal, tmp_path)
    suppliers, _ = resolved([names], journal, tmp_path, **{"zorvik garden": "Zorvik Garden"})
    assert (runs, [name for name, _ in suppliers]) == ([2, 3, 3], ["Zorvik", "Zorvik Garden"])


def test_monthly_loads_end_in_the_suppliers_of_one_load_and_of_a_replay(tmp_path):
    chance, monthly, whole = random.Random(0), *(Shop(tmp_path / name, STATEMENTS) for name in "ab")
    # A month has too few of these to tell that QXP is a processor.
    processed = [f"QXP*{names[0]}" for names in (*ONE, *APART)]
    for month in (1, 2, 3):
        own = [*chance.sample(EVERY_NAME, 120), *chance.sample(processed, 5)]
        rows = [f'2024-0{month}-{chance.randint(10, 28)},{chance.randint(1, 99)},"{name}"' for name in own]
        monthly.deliver(f"{month}.csv", STATEMENT_HEADER, *rows)
        whole.drop(f"{month}.csv", STATEMENT_HEADER, *rows)
    ingest(whole.folder)
    # Ids aside: one that was given out stays, even if its supplier later turns out to have an older spelling.
    for sql in (
        "SELECT list_sort(list(source_supplier)), name, first_month FROM core.orders JOIN core.suppliers "
        "USING (supplier_id) GROUP BY supplier_id, name, first_month",
        "SELECT * EXCLUDE (entity_id) FROM meta.identity_joins",
        "SELECT name, other_name, similarity, spend FROM meta.identity_proposals",
    ):
        assert monthly.rows(f"{sql} ORDER BY ALL") == whole.rows(f"{sql} ORDER BY ALL") != []
    before = tables(monthly.folder, ["core"])
    for file in [*monthly.folder.rglob("*.duckdb"), *monthly.folder.rglob("*.parquet.gz")]:
        file.unlink()
    ingest(monthly.folder)
    assert_same_tables(tables(monthly.folder, ["core"]), before)


def test_an_alias_takes_other_punctuation_but_no_other_legal_form_and_a_group_has_one_spelling(tmp_path):
    shop = Shop(tmp_path, STATEMENTS, 'aliases = "aliases.csv"')
    rows = ("Nova A/S,Nova Denmark,Nova Group", "Orbit A/S,One,NOVA  GROUP", "ORBIT AS,Two,")
    names = ("Nova A/S", "NOVA AS", "Nova A/S.", "Nova GmbH", "Orbit A/S", "ORBIT AS", "Or-bit AS")
    shop.write("aliases.csv", "alias,name,group", *rows)
    shop.deliver("a.csv", STATEMENT_HEADER, *(f"2024-01-05,1,{name}" for name in names))
    assert shop.rows(
        "SELECT supplier_name, supplier_group, sum(amount) FROM core.spend GROUP BY ALL ORDER BY 1"
    ) == [
        ("Nova Denmark", "Nova Group", 3),
        ("Nova GmbH", None, 1),
        ("One", "Nova Group", 1),
        ("Or-bit AS", None, 1),
        ("Two", None, 1),
    ]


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
    shop.configure(STATEMENTS, 'aliases = "aliases.csv"')
    shop.write("aliases.csv", "alias,name", "Summit,Summit", "Summit Roofing,Summit Roofing")
    ingest(tmp_path)
    assert shop.value("SELECT count(*) FROM core.suppliers") == 2


@pytest.mark.parametrize(
    ("later", "buyer", "pause", "names"),
    [
        ("Kestrel Lane Garage", "ann", 1, ["Kestrel Lane Garage"]),
        ("Kestrel Lane Garage", "bob", 1, ["Kestrel Lane Garage", "Petrox Kestrel Lane"]),
        ("Kestrel Lane Garage", "ann", 60, ["Kestrel Lane Garage", "Petrox Kestrel Lane"]),
        ("Osprey Lane", "ann", 1, ["Osprey Lane", "Petrox Kestrel Lane"]),
        ("Petrox Harbour Garage", "ann", 1, ["Petrox Harbour Garage"]),
    ],
)
def test_a_rename_needs_a_like_name_the_same_buyers_and_no_pause(tmp_path, later, buyer, pause, names):
    assert one_after_another(tmp_path, "Petrox Kestrel Lane", later, buyer, pause) == names


def test_a_common_first_word_and_one_buyer_make_no_rename(tmp_path):
    assert one_after_another(tmp_path, "City Taxis", "City Plumbing") == ["City Plumbing", "City Taxis"]


def one_after_another(folder, earlier, later, buyer="ann", pause=1):
    """The earlier name has a late refund."""
    shop = Shop(folder, STATEMENTS.replace("{ ", '{ buyer_id = "buyer", '))
    days = [date(2024, 1, 1) + timedelta(3 * n) for n in range(15)]
    rows = [f"2024-03-20,-1,{earlier},ann", *(f"{day},1,{earlier},ann" for day in days)]
    rows += [f"{day + timedelta(42 + pause)},1,{later},{buyer}" for day in days]
    shop.deliver("a.csv", f"{STATEMENT_HEADER},buyer", *rows)
    return [name for (name,) in shop.rows("SELECT name FROM core.suppliers ORDER BY 1")]


def test_names_that_share_only_their_sort_are_no_review(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    schools = [f"2024-01-05,90,{name} Junior and Infant School" for name in ("Ward End", "Arden")]
    shop.deliver("a.csv", STATEMENT_HEADER, *schools)
    assert shop.value("SELECT count(*) FROM meta.identity_proposals") == 1
    assert shop.rows("FROM meta.reviews") == []
