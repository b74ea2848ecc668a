"""Equivalent items, what they cost, and how few suppliers could deliver them."""

from dataclasses import replace

from ....schemas.step import Topic
from ....schemas.table import Column, Table, Type
from ....schemas.tables.columns import (
    BUYER_ID,
    CATEGORY,
    COMPANY_ID,
    MONTH,
    SUPPLIER_ID,
    count,
    day,
    flag,
    money,
    share,
    text,
)
from ....schemas.tables.items import ARTICLE, CURRENCY, DESCRIPTION, PRICE, QUANTITY, UNIT

CONSOLIDATION, SAVING = Topic("supplier consolidation"), Topic("saving")
MOVABLE_SPEND, PRICES = Topic("movable spend"), Topic("price variance")
LAST_YEAR = Topic("prices against last year")
OWN_PRICE = "this company's recent price"
POOLED_PRICE = "recent average across companies"
OTHERS_REFERENCE = "other companies' recent average"
OWN_REFERENCE = "this company's earlier average"

_TARGET = SUPPLIER_ID.named("target_supplier_id", "The supplier to move purchases to")
_SPEND = money("spend", "Line amounts less credits, over the window")
_SUPPLIERS = count("suppliers", "Named suppliers that were paid")
_MOVABLE = money("movable_spend", "Spend with other suppliers on articles that the target also sells")
_SAVING = money("saving", "The gain from moving what the target sells for less; NULL if no prices compare")
_RATE = Column(
    "rate",
    Type.FLOAT,
    "The one exchange rate at which its prices are stated; NULL for the project's currency",
    nullable=True,
)

SUPPLIER_CONSOLIDATION = Table(
    "results.supplier_consolidation",
    "One company's suppliers in one category over up to twelve months, and what fewer would save.",
    key=("month", "company_id", "category"),
    columns=(
        MONTH,
        COMPANY_ID,
        CATEGORY,
        day("first_month", "The window's first month with purchases"),
        _SUPPLIERS,
        _SPEND,
        money(
            "inferred_spend",
            "The part of the spend whose category is learned, or is a description's head word",
        ),
        Column(
            "hhi",
            Type.FLOAT,
            "The sum of the squared shares of named suppliers with net spend above zero",
            "0 to 10,000",
            minimum=0,
            maximum=1e4,
        ),
        count("tail_suppliers", "The smallest suppliers, who lie wholly in the last 20% of the spend"),
        money("tail_spend", "The spend with them"),
        count(
            "suppliers_needed",
            "The fewest of its suppliers that sell all it bought, going by what those recently active "
            "have sold to anyone. One that is paid for something unidentified stays. NULL without descriptions",
        ).optional(),
        Column("needed_supplier_ids", Type.TEXT_LIST, "Those suppliers", nullable=True),
        flag("is_fewest", "No smaller set exists; false if the search was cut short").optional(),
        _TARGET.named(
            _TARGET.name,
            "Of its suppliers, the one that saves most, else that can supply most, else the largest",
        ),
        share("target_share", "The target's share of the spend with named suppliers"),
        _MOVABLE.optional(),
        _SAVING.optional(),
        money("extra_cost", "The loss from also moving what the target sells for more").optional(),
        text("note", "Why the movable spend or the saving is NULL").optional(),
    ),
)

CONSOLIDATION_BUYERS = Table(
    "results.consolidation_buyers",
    "One buyer's part in a company's category that has several suppliers.",
    key=("month", "company_id", "category", "buyer_id"),
    columns=(
        MONTH,
        COMPANY_ID,
        CATEGORY,
        BUYER_ID,
        _SUPPLIERS,
        _SPEND,
        money("tail_spend", "Its spend with the company's tail suppliers"),
        _MOVABLE.optional(),
        _SAVING.optional(),
    ),
)

CONSOLIDATION_ITEMS = Table(
    "results.consolidation_items",
    "One article that a company buys from a supplier, and that its target sells at another price.",
    key=("month", "company_id", "category", "supplier_id", "article", "unit", "currency"),
    columns=(
        MONTH,
        COMPANY_ID,
        CATEGORY,
        SUPPLIER_ID,
        ARTICLE,
        DESCRIPTION,
        UNIT,
        CURRENCY,
        _RATE,
        _TARGET,
        QUANTITY.named("quantity", "Units bought at a comparable price over the window, less returns"),
        money("paid", "The quantity at the average price paid for it, after rebates"),
        money(
            "price",
            "The average price paid, or, if lower, the supplier's recent average or its last month's highest",
        ),
        money(
            "benchmark_price",
            "The target's recent price, weighted by quantity, without low prices seen on one day only. "
            "The company's own is at least its last month's lowest",
        ),
        text("benchmark", "Whose price that is, the company's own if it has one", OWN_PRICE, POOLED_PRICE),
        money("saving", "quantity x (price - benchmark_price), if the target is cheaper"),
        money("extra_cost", "quantity x (benchmark_price - price), if it is dearer"),
        flag(
            "has_second_source", "A third supplier's recent price is at least halfway down to the benchmark"
        ),
        money("usual_price", "The company's recent average for it across suppliers, or else `price`"),
        count(
            "other_companies",
            "At least so many others are behind each average in its prices; 0 if all are its own",
        ),
    ),
)

_BILLED = (
    PRICE.named("lowest_billed", "The lowest price that counts, before credits; see max_price_ratio"),
    PRICE.named("highest_billed", "The highest"),
)

PRICE_VARIANCE = Table(
    "results.price_variance",
    "What one company paid one supplier for an article in a month, against a reference price.",
    key=("month", "company_id", "supplier_id", "article", "unit", "currency"),
    columns=(
        MONTH,
        COMPANY_ID,
        SUPPLIER_ID,
        ARTICLE,
        DESCRIPTION,
        UNIT,
        CURRENCY,
        QUANTITY.named("quantity", "Units bought, less the month's returns at the same price"),
        money("paid", "What the quantity cost"),
        replace(PRICE, meaning="The price paid, weighted by quantity"),
        *_BILLED,
        PRICE.named("reference_price", "The reference, weighted by quantity, across suppliers"),
        text(
            "reference",
            "Whose price that is. The company's own is from the recent months before this one, paid on several days",
            OTHERS_REFERENCE,
            OWN_REFERENCE,
        ),
        QUANTITY.named("reference_quantity", "The units behind the reference"),
        count("other_companies", "The other companies behind the reference; 0 if it is this company's own"),
        money("variance", "(price - reference_price) x quantity, at the orders' rates; positive is dearer"),
    ),
)

PRICE_CHANGES = Table(
    "results.price_changes",
    "One article that a company bought from a supplier both lately and in the same months of last year.",
    key=("month", "company_id", "supplier_id", "article", "unit", "currency"),
    columns=(
        MONTH,
        COMPANY_ID,
        SUPPLIER_ID,
        ARTICLE,
        DESCRIPTION,
        UNIT,
        CURRENCY,
        day("first_month", "The first of the recent months"),
        day("last_day", "Its last purchase").optional(),
        QUANTITY.named("quantity", "Units bought, less those months' returns at the same price"),
        replace(PRICE, meaning="The price paid, weighted by quantity"),
        PRICE.named("lowest_price", "The lowest price paid"),
        PRICE.named(
            "latest_price", "The highest of its last month with a purchase, if that had a tenth of the units"
        ).optional(),
        QUANTITY.named("earlier_quantity", "The same for those months of last year"),
        PRICE.named("earlier_price", "The price paid then"),
        PRICE.named(
            "earlier_top_price",
            "The highest that it then paid for min_volume_share of its units, either on several days or while others "
            "bought as many at that price",
        ).optional(),
        *_BILLED,
        flag("is_repeated", "It was bought on several days in both periods"),
        money("price_effect", "(price - earlier_price) x quantity, at this year's rates"),
        money("quantity_effect", "(quantity - earlier_quantity) x earlier_price, at this year's rates"),
    ),
)

REALISED_SAVINGS = Table(
    "results.realised_savings",
    "One article on which a company was shown a saving in the past twelve months, and what has come of it.",
    key=("month", "company_id", "category", "article", "unit", "currency"),
    columns=(
        MONTH,
        COMPANY_ID,
        CATEGORY,
        ARTICLE,
        DESCRIPTION,
        UNIT,
        CURRENCY,
        _RATE,
        day("found_month", "The month in which the saving was found"),
        _TARGET,
        money("saving", "The saving as it then stood"),
        money("usual_price", "What the company then paid for the article, across suppliers"),
        money("benchmark_price", "What the target then asked"),
        QUANTITY.named("quantity", "Units bought since, less returns at the same price"),
        money(
            "realised",
            "quantity x (usual_price - the price paid since); negative if it has paid more. "
            "Any fall counts, whatever its cause, down to the benchmark",
        ),
    ),
)
