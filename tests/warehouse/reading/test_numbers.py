from decimal import Decimal

import polars as pl
import pytest
from spendtide.schemas.errors import ExportError
from spendtide.warehouse.reading.numbers import read_numbers


def parsed(*texts, decimal=None):
    return read_numbers(pl.Series("Amount", texts)).parsed(decimal)["value"].to_list()


@pytest.mark.parametrize(
    ("value", "spellings"),
    [
        (
            "-123",
            ["(123.00)", "123.00-", "-£123", "£-123", "(£123)", "£ (123.00)", "−123", "123.00 CR", "123CR"],
        ),
        ("1299.99", ["1,299.99", "1'299.99", "+1299.99", "1.29999E+3", "USD 1,299.99", "'1299.99"]),
        ("1299.99", ["1.299,99", "1 299,99", "1\u202f299,99 €", "kr. 1.299,99", "kr.1299,99", "1299,99 kr."]),
        ("1234567", ["12,34,567", "1,234,567"]),
        ("0.125", ["0.125", ".125", "£.125"]),
        ("12", ["12,-", "12,00", "kr 12,-"]),
        ("0", ["-", "£ -"]),
    ],
)
def test_spellings_of_one_number_agree(value, spellings):
    assert parsed(*spellings) == [Decimal(value)] * len(spellings)


def test_what_is_not_a_number_is_null():
    texts = [
        "1.2.3",
        "12 34",
        "5%",
        "1k",
        "--5",
        "(5",
        "1-2",
        "NaN",
        "inf",
        "1e30",
        "n/a",
        "2024-01-15",
        "(-5)",
        "TBC -",
    ]
    assert parsed(*texts) == [None] * len(texts)


def test_one_telling_number_settles_the_column_whatever_the_setting():
    assert parsed("1.234", "2,50", decimal=".") == [1234, Decimal("2.5")]
    assert parsed("1.234", "2.50", decimal=",") == [Decimal("1.234"), Decimal("2.5")]


def test_the_setting_settles_what_the_column_leaves_open():
    assert (parsed("1,234", decimal="."), parsed("1,234", decimal=",")) == ([1234], [Decimal("1.234")])


def test_a_rare_other_mark_is_unreadable_and_a_common_one_is_refused():
    assert parsed("2,50", *["2.50"] * 30)[:2] == [None, Decimal("2.5")]
    with pytest.raises(ExportError, match="mixes"):
        parsed("2,50", "2.50", "3.50")
