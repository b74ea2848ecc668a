import polars as pl
from spendtide.mining.features.internal import internal_ids, unmatched

SUPPLIERS = pl.DataFrame(
    [
        ("s1", "Central Stores", None, None),
        ("s2", "Print shop", "Own services", None),
        ("s3", "Laundry", None, ["old3"]),
        ("s4", "Acme", None, []),
        ("s5", "Central Stores Ltd", None, None),
    ],
    ["supplier_id", "name", "supplier_group", "former_ids"],
    orient="row",
)


def test_a_supplier_is_internal_by_its_name_group_or_id():
    names = ["central  stores", "Own Services", "old3", "s4", "Centrl Stores"]
    assert internal_ids(SUPPLIERS, names) == ["s1", "s2", "s3", "s4"]
    assert unmatched(SUPPLIERS, names) == ["Centrl Stores"]
