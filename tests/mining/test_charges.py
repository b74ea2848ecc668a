import polars as pl
from spendtide.mining.features.charges import is_charge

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
