"""Suppliers and their catalogues."""

import numpy as np
import polars as pl

from . import assortment, names
from .chance import long_tail, noise

MONTHLY_ORDERS_PER_SUPPLIER = 20
FEWEST_PER_CATEGORY = 4
OUTSIDE_ONLY_EVERY = 4
"""In each category, every fourth supplier is not on the marketplace."""
SIDELINE_CHANCE = 0.25
SIDELINE_WEIGHT = 0.15
STOCK_CHANCE = 0.85
PRICE_SPREAD = 0.08
WORDINGS = ("{}, {}", "{} {}", "{} ({})", "{} - {}")


def make_suppliers(monthly_orders: int, rng: np.random.Generator) -> pl.DataFrame:
    """Dealt out over the categories in turn, so supplier number c is the largest in category c."""
    categories = assortment.categories()
    size = max(FEWEST_PER_CATEGORY * len(categories), monthly_orders // MONTHLY_ORDERS_PER_SUPPLIER)
    supplier = np.arange(size)
    rank, category = np.divmod(supplier, len(categories))
    return pl.DataFrame(
        {
            "supplier": supplier,
            "name": names.supplier_names(categories["trade"].gather(category).to_list(), rng),
            "category": category,
            "popularity": long_tail(rank, 1.1),
            "on_marketplace": (rank + 1) % OUTSIDE_ONLY_EVERY != 0,
        }
    ).with_columns(
        former_name=pl.lit(None, pl.String),
        renamed_on=pl.lit(None, pl.Date),
        marketplace_id=pl.when("on_marketplace").then(pl.format("S{}", pl.col("supplier") + 1001)),
        eprocurement_id=pl.Series(90_000_000 + rng.choice(10_000_000, size, replace=False)).cast(pl.String),
    )


def make_items(suppliers: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Sorted by supplier. `price` is in øre; `companion` is the item planted as bought with this one."""
    offers = _ranges(suppliers, rng).join(assortment.articles(), on="category").sort("supplier", "article")
    offers = offers.filter(pl.col("is_first_variant") | pl.Series(rng.random(len(offers)) < STOCK_CHANCE))
    supplier = offers["supplier"].to_numpy()
    price_level = noise(PRICE_SPREAD, len(suppliers), rng)[supplier] * noise(
        PRICE_SPREAD / 2, len(offers), rng
    )
    first_number = rng.integers(10_000, 90_000, len(suppliers))[supplier]
    wording = pl.col("supplier") % len(WORDINGS)
    items = offers.with_columns(
        item=pl.int_range(pl.len()),
        item_number=(pl.Series(first_number) + 7 * pl.col("article")).cast(pl.String),
        description=pl.coalesce(
            pl.when(wording == place).then(pl.format(form, "product", "variant"))
            for place, form in enumerate(WORDINGS)
        ),
        price=(pl.col("list_price") * pl.Series(price_level) * 20).round().cast(pl.Int64) * 5,
        popularity=pl.col("weight")
        * pl.Series(noise(0.6, len(offers), rng))
        * (1 + pl.col("is_first_variant")),
    )
    return _with_companions(items).join(assortment.categories(), on="category").sort("item")


def _ranges(suppliers: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """The categories that each supplier sells: its own and, for some, a little of the next."""
    main = suppliers.select("supplier", "category", weight=1.0)
    sidelines = main.filter(rng.random(len(main)) < SIDELINE_CHANCE).with_columns(
        pl.col("category") + 1, weight=SIDELINE_WEIGHT
    )
    return pl.concat([main, sidelines])


def _with_companions(items: pl.DataFrame) -> pl.DataFrame:
    first_variants = items.filter("is_first_variant")
    pairs = first_variants.select(
        "item", "supplier", pl.col("product").replace_strict(assortment.PRODUCT_PAIRS, default=None)
    ).join(first_variants.select("supplier", "product", companion="item"), on=["supplier", "product"])
    return items.join(pairs.select("item", "companion"), on="item", how="left")
