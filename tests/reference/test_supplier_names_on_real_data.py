"""Who is one supplier: against business numbers, and on a city's card statements."""

from math import comb

import polars as pl
import pytest
from support.projects import example_project, ingest, query
from support.shop import STATEMENTS, Shop

pytestmark = pytest.mark.reference

# Model-labelled, from the list of merchants.
CHAINS = {
    "Travelodge": r"travelodge",
    "Amazon": r"amazon|amzn",
    "Aldi": r"\baldi\b",
    "Tesco": r"\btesco",
    "Asda": r"\basda",
    "Premier Inn": r"premier ?inn",
}


def test_spellings_of_one_business_number_are_joined(reference_data, tmp_path):
    names = pl.read_csv(reference_data / "names" / "austender.csv.gz").with_row_index("total", offset=1)
    shop = Shop(tmp_path, STATEMENTS)
    names.select("total", date=pl.lit("2024-01-05"), supplier="name").write_csv(tmp_path / "inbox" / "a.csv")
    assert ingest(shop.folder).problem is None
    ids = query(tmp_path, "SELECT total::UINTEGER AS total, supplier_id FROM core.orders")
    assert ids.height == names.height
    # The rules were tuned on the even numbers.
    held_out = names.join(ids, on="total").filter(pl.col("business_number") % 2 == 1)

    def pairs(*columns):
        return sum(comb(size, 2) for size in held_out.group_by(columns).len()["len"])

    right = pairs("supplier_id", "business_number")
    precision, recall = right / pairs("supplier_id"), right / pairs("business_number")
    print(f"precision {precision:.3f}, recall {recall:.3f}")
    assert precision >= 0.975 and recall >= 0.60


@pytest.fixture(scope="module")
def birmingham(reference_data, tmp_path_factory):
    """With directorates for companies, where the example has cost centres."""
    folder = example_project("birmingham", reference_data, tmp_path_factory.mktemp("directorates"))
    settings = folder / "spendtide.toml"
    settings.write_text(settings.read_text().replace('"TRANS CAC DESC 2"', '["Directorate", "Directorates"]'))
    assert ingest(folder).problem is None
    return folder


@pytest.mark.parametrize("chain", CHAINS)
def test_one_id_holds_a_chain_and_hardly_a_stranger(birmingham, chain):
    spend = """
        SELECT sum(total) FILTER (regexp_matches(source_supplier, ?, 'i'))::DOUBLE AS own, sum(total)::DOUBLE AS whole
        FROM core.orders WHERE is_spend GROUP BY supplier_id HAVING own IS NOT NULL ORDER BY own DESC"""
    ids = query(birmingham, spend, CHAINS[chain])
    own, whole = ids.row(0)
    print(f"{chain}: holds {own / ids['own'].sum():.4f}, strangers {1 - own / whole:.4f}")
    assert own >= 0.9 * ids["own"].sum() and own >= 0.98 * whole


@pytest.mark.parametrize(
    ("entity", "old", "new"),
    [
        ("supplier", "rontec weoley castle", "weoley castle"),
        ("company", "adult & communities", "adult social care and health"),
    ],
)
def test_a_rename_is_recognised_and_shows_the_new_name(birmingham, entity, old, new):
    renamed = """
        SELECT entity_id FROM meta.identity_joins
        WHERE evidence = 'renamed' AND lower(exported_as) = ? AND lower(joined_to) = ?"""
    table = {"supplier": "core.suppliers", "company": "core.companies"}[entity]
    names = query(birmingham, f"SELECT lower(name) FROM {table} WHERE {entity}_id IN ({renamed})", new, old)
    assert names.rows() == [(new,)]
