import pytest
from spendtide.schemas.errors import SettingsError
from spendtide.schemas.project import Project
from support.shop import ORDERS_AND_LINES, STATEMENTS, Shop

FAULTS = [
    ('timezon = "UTC"', STATEMENTS, "Did you mean 'timezone'"),
    ("", STATEMENTS.replace("supplier_name", "suplier_name"), "Did you mean 'supplier_name'"),
    ('timezone = "Mars/Olympus"', STATEMENTS, "not a time zone"),
    ('first_month = "2024-13"', STATEMENTS, "YYYY-MM"),
    ('first_month = "2024-03"\ncomplete_through = "2024-02"', STATEMENTS, "later than"),
    ("", STATEMENTS.replace('total = "total", ', ""), "map an amount"),
    ("", STATEMENTS.replace('order_date = "date", ', ""), "must include 'order_date'"),
    ("", STATEMENTS.replace("cards", "all"), "cannot name a source"),
    ("", ORDERS_AND_LINES.replace('item_number = "item"', 'supplier_id = "item"'), "in `orders` alone"),
    ("first_month =", STATEMENTS, "not valid TOML"),
]


@pytest.mark.parametrize(("settings", "sources", "message"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_a_wrong_setting_is_named(tmp_path, settings, sources, message):
    Shop(tmp_path, sources, settings)
    with pytest.raises(SettingsError, match=message):
        Project.open(tmp_path)
