import polars as pl
import pytest
from spendtide.mining.features.charges import is_charge
from spendtide.mining.features.discounts import with_net_share

CHARGES = [
    "POSTAGE", "Next Day Carriage", "Manual", "Bank Charges", "PACKING CHARGE", "Adjust bad debt", "Discount",
    "Shipping & handling", "P&P", "Delivery charge (zone 2)", "Small order fee", "Fragt", "Ekspeditionsgebyr",
    "Delivery to Aarhus 20 kg", "Handling fees", "UPS Ground shipping", "Delivery - Saturday", "Pallet deposit",
    "Environmental levy", "Rounding difference",
]  # fmt: skip
GOODS = [
    "FRENCH CARRIAGE LANTERN", "Seat Post", "Laptop charger", "Coffee", "Manual pencil sharpener",
    "Packing tape 50 mm", "Postage scale", "Shipping labels", "Adjustable Race", "", None,
    "Cola 24 x 33 cl incl. deposit",
]  # fmt: skip


def test_charges_are_told_from_goods_that_share_their_words():
    lines = pl.DataFrame({"description": CHARGES + GOODS})
    assert lines.filter(is_charge(pl.col("description")))["description"].to_list() == CHARGES
    assert lines.filter(~is_charge(pl.col("description")))["description"].to_list() == GOODS


@pytest.mark.parametrize(
    ("description", "amount", "net"),
    [
        ("Early payment discount", -123.43, 1110.88),
        ("Less 10% discount", -123.43, 1110.88),
        ("Discount 2%", -24.68, 1209.63),
        ("Discount", -12.34, 1221.97),
        ("Discount", -10.0, None),
        ("Discount coupon book", 50.0, None),
        ("Discount on laptop", -123.43, None),
        ("Freight discount", -123.43, None),
    ],
)
def test_a_discount_is_shared_among_the_goods_unless_it_is_goodwill(description, amount, net):
    lines = pl.DataFrame({"description": ["Toner", description], "amount": [1234.31, amount]})
    lines = with_net_share(lines.with_columns(order_place=1, is_charge=is_charge(pl.col("description"))))
    assert (lines["amount"] * lines["net_share"]).round(2).to_list() == [net, net and 0]
