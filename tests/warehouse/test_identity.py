import pytest
from spendtide.schemas.errors import ExportError
from support.projects import ingest
from support.shop import STATEMENT_HEADER, STATEMENTS, Shop

SOURCES = "".join(
    f"""
    [sources.{name}.orders]
    files = "inbox/{name}*"
    [sources.{name}.orders.columns]
    order_date = "date"
    total = "total"
    supplier_id = "id"
    supplier_name = "name"
    supplier_registration = "vat"
    """
    for name in "ab"
)


def loaded(folder, mentions, aliases=()):
    """Each mention, `source id,name,vat`, is an order whose total is its index, a day after the last."""
    shop = Shop(folder, SOURCES, 'aliases = "aliases.csv"' if aliases else "")
    shop.write("aliases.csv", "source,alias,name", *aliases)
    for source in "ab":
        rows = [f"2024-01-{i + 1:02},{i},{text[2:]}" for i, text in enumerate(mentions) if text[0] == source]
        shop.drop(f"{source}.csv", "date,total,id,name,vat", *rows)
    ingest(folder)
    return shop


def groups(shop):
    return [
        group
        for (group,) in shop.rows(
            "SELECT list(total::INT ORDER BY total) FROM core.orders GROUP BY supplier_id ORDER BY 1"
        )
    ]


CASES = {
    "spellings": (["a ,Acme A/S,", "a ,A C M E,", "b ,acme ltd.,", "b ,Acme Tools,"], [[0, 1, 2], [3]]),
    "registration": (
        ["a 1,Acme,DK 1234-5678", "b 9,Renamed,12345678", "b 8,Other,N/A", "a 2,More,N/A"],
        [[0, 1], [2], [3]],
    ),
    "labelled registrations": (
        ["a 1,Acme,CVR 12345670", "b 1,One,12345670.0", "a 2,Bolt,NO 987654321 MVA", "b 2,Two,987654321"],
        [[0, 1], [2, 3]],
    ),
    "no registrations": (
        ["a 1,Acme,1.23457E+11", "b 1,One,1.23457E+11", "a ,Bolt,111111", "a ,Two,111111"],
        [[0], [1], [2], [3]],
    ),
    "zeros within one file": (["a 007,,", "a 7,,"], [[0], [1]]),
    "equal ids in two systems": (["a 1,Acme,", "b 1,Bolt,"], [[0], [1]]),
    "different ids in one system": (["a 1,Acme,12345678", "a 2,Acme,12345678"], [[0], [1]]),
    "a name that two ids share": (["a 1,Acme,", "a 2,Acme,", "b 7,Acme,"], [[0], [1], [2]]),
    "one name, two registrations": (["a 1,Acme,12345678", "b 1,Acme,87654321"], [[0], [1]]),
    "a rename under one id": (["a 1,Acme,", "a 1,Zenith,", "b ,Zenith ApS,", "a ,Acme,"], [[0, 1, 2, 3]]),
    "many spellings under one id": ([f"a 1,Acme {town}," for town in "UVWXYZ"], [[0, 1, 2, 3, 4, 5]]),
    "one-time vendors under one id": (
        [f"a 9999,{name}," for name in ("Acme", "Bolt", "Corvex", "Dunmore", "Elgar", "ACME Ltd", "")],
        [[0, 5], [1], [2], [3], [4], [6]],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_who_is_one_supplier(tmp_path, case):
    mentions, expected = CASES[case]
    assert groups(loaded(tmp_path, mentions)) == expected


def test_aliases_join_and_keep_apart_whatever_the_evidence(tmp_path):
    mentions = [
        "a 1,Amzn,11111112",
        "a 2,Amazon EU,22222223",
        "b ,Amazon Ltd,",
        "a ,Nova A/S,",
        "b ,Nova Ltd,",
    ]
    aliases = ["a,1,Amazon", ",amazon  eu,Amazon", ",Nova A/S,Nova A/S", ",Nova Ltd,Nova Ltd"]
    shop = loaded(tmp_path, mentions, aliases)
    assert groups(shop) == [[0, 1, 2], [3], [4]]
    assert shop.rows("SELECT name FROM core.suppliers ORDER BY 1") == [
        ("Amazon",),
        ("Nova A/S",),
        ("Nova Ltd",),
    ]
    assert shop.rows("FROM meta.identity_proposals") == []


def test_an_alias_for_an_id_keeps_its_unlike_names_together(tmp_path):
    mentions = [f"a 7,{name}," for name in ("Acme", "Bolt", "Corvex", "Dunmore", "Elgar")]
    assert groups(loaded(tmp_path, mentions, ["a,7,Omni"])) == [[0, 1, 2, 3, 4]]


def test_an_alias_draws_no_other_one_time_vendor_after_it(tmp_path):
    mentions = [f"a 9999,{name}," for name in ("Acme", "Bolt", "Corvex", "Dunmore", "Elgar")]
    assert groups(loaded(tmp_path / "many", mentions, [",Elgar,Acme"])) == [[0, 4], [1], [2], [3]]
    assert groups(loaded(tmp_path / "few", mentions[:3], [",Acme,Acme", ",Bolt,Bolt"])) == [[0], [1], [2]]


def test_a_merchant_that_is_spelt_like_a_pattern_leaves_it_a_pattern(tmp_path):
    mentions = [f"a ,{name}," for name in ("ESSO*", "Esso Aston", "PAYPAL *", "PAYPAL *ANNA")]
    assert groups(loaded(tmp_path, mentions, [",ESSO*,Fuel", ",PAYPAL *,Fees"])) == [[0, 1], [2], [3]]


def test_an_id_that_lost_its_zeros_in_a_later_file_is_the_same(tmp_path):
    master = '[sources.a.suppliers]\nfiles = "inbox/master*"\ncolumns = { supplier_id = "id", supplier_name = "name" }'
    shop = Shop(tmp_path, SOURCES + master)
    shop.drop("master.csv", "id,name", "00123,Acme", "0055,Corvex")
    shop.deliver("a1.csv", "date,total,id,name,vat", "2024-01-05,1,00123,,", "2024-01-05,2,09,Bolt,")
    shop.deliver(
        "a2.csv", "date,total,id,name,vat", "2024-02-05,3,123,,", "2024-02-05,4,9,Elgar,", "2024-02-05,5,55,,"
    )
    assert groups(shop) == [[1, 3], [2], [4], [5]]
    assert shop.value("SELECT string_agg(name ORDER BY name) FROM core.suppliers") == "Acme,Bolt,Corvex,Elgar"


def test_a_group_outlasts_a_new_name_and_one_for_nobody_is_reported(tmp_path):
    shop = loaded(tmp_path, ["a 1,Nova Ltd,", "a 1,Nova Nordic Ltd,", "b ,NOVA NORDIC #303,"])
    shop.configure(SOURCES, 'aliases = "aliases.csv"')
    shop.write("aliases.csv", "name,group", "Nova Ltd,Nova Group", "Nobody,Nova Group")
    assert ingest(tmp_path).ingested.unused_aliases == ["nobody"]
    assert shop.rows("SELECT name, supplier_group FROM core.suppliers") == [("Nova Nordic Ltd", "Nova Group")]


def test_an_id_outlasts_a_corrected_file_that_adds_a_registration(tmp_path):
    shop = loaded(tmp_path, ["a ,Acme,"])
    shop.configure(SOURCES.replace('"inbox/a*"', '"inbox/a*"\nload = "replace"'))
    shop.deliver("a.csv", "date,total,id,name,vat", "2024-01-01,0,,Acme,12345678")
    assert shop.rows("SELECT supplier_id FROM core.suppliers") == [("a:acme",)]


def test_an_alias_with_two_names_is_refused(tmp_path):
    with pytest.raises(ExportError, match="row 3"):
        loaded(tmp_path, ["a 1,Acme,"], [",Acme,One", ",ACME,Two"])


def test_the_first_record_lends_the_id_and_the_newest_name_shows(tmp_path):
    shop = loaded(tmp_path, ["b 5,Acme,", "a 1,Acme,", "a 1,Zenith,", "a 1,ZENITH,"])
    assert shop.rows("SELECT supplier_id, name FROM core.suppliers") == [("b:5", "Zenith")]


def test_near_matches_are_only_proposed_largest_first(tmp_path):
    names = ["Northern Paper", "Northen Paper", "Bolt", "Office Supplies Jensen", "Jensen Office Supplies"]
    shop = loaded(tmp_path, [f"a ,{name}," for name in names])
    assert len(groups(shop)) == 5
    assert shop.rows("SELECT name, other_name, spend FROM meta.identity_proposals ORDER BY rank") == [
        ("Jensen Office Supplies", "Office Supplies Jensen", 7),
        ("Northen Paper", "Northern Paper", 1),
    ]


TWO_SYSTEMS = "".join(
    STATEMENTS.replace("cards", name).replace("inbox/*", f"inbox/{name}*") for name in ("erp", "cards")
)


def test_an_id_outlasts_an_earlier_order_from_another_system_an_alias_and_a_rebuild(tmp_path):
    shop = Shop(tmp_path, TWO_SYSTEMS)
    shop.deliver("erp.csv", STATEMENT_HEADER, "2024-03-05,1,Acme", "2024-03-06,1,Zenith")
    shop.deliver("cards.csv", STATEMENT_HEADER, "2024-01-05,1,ACME Ltd")
    suppliers = "SELECT supplier_id, former_ids FROM core.suppliers ORDER BY 1"
    assert shop.rows(suppliers) == [("erp:acme", None), ("erp:zenith", None)]
    shop.configure(TWO_SYSTEMS, 'aliases = "aliases.csv"')
    shop.write(
        "aliases.csv", "alias,name", "Acme,Summit Group", "ACME Ltd,Summit Group", "Zenith,Summit Group"
    )
    (tmp_path / ".spendtide" / "build.duckdb").unlink()
    ingest(tmp_path)
    assert shop.rows(suppliers) == [("erp:acme", ["erp:zenith"])]
    shop.configure(TWO_SYSTEMS)
    ingest(tmp_path)
    assert shop.rows(suppliers) == [("erp:acme", None), ("erp:zenith", None)]


@pytest.mark.parametrize(("other", "suppliers"), [("South", 6 + 20), ("North", 3 + 20)])
def test_ids_that_each_company_numbers_for_itself_are_told_apart_by_name(tmp_path, other, suppliers):
    shop = Shop(tmp_path, STATEMENTS.replace(" }", ', supplier_id = "id", company_name = "co" }'))
    rows = [f"{name} Ltd,{number},North" for number, name in enumerate(("Acme", "Bolt", "Corvex"), 1)]
    rows += [f"{name} Ltd,{number},{other}" for number, name in enumerate(("Dunmore", "Elgar", "Fenn"), 1)]
    rows += [f"Firm {number},{number},North" for number in range(10, 30)]
    shop.deliver("a.csv", f"{STATEMENT_HEADER},id,co", *(f"2024-01-05,1,{row}" for row in rows))
    assert shop.value("SELECT count(*) FROM core.suppliers") == suppliers
