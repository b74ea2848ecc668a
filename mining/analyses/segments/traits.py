"""Who is segmented, and on what.

Every trait is a rate or a size. A count would grow while the window fills, and look like movement.
"""

import polars as pl

from ....schemas.month import Month
from ....schemas.tables.columns import ALL_SOURCES, UNKNOWN

WINDOW_MONTHS = 12
TRAITS = {
    "monthly": ("orders_per_year", "order_size", "lines_per_order", "counterparties"),
    "total": ("orders_per_year", "order_size", "lines_per_order"),
}
PANEL_COLUMNS = (
    *("month", "source", "orders", "counterparties", "tenure_months"),
    *("orders_12m", "spend_12m", "lines_12m", "typical_order_12m"),
    *("orders_total", "spend_total", "lines_total"),
)


def populations(panel: pl.DataFrame, entity: str, month: Month) -> dict[str, pl.DataFrame]:
    """For each basis, those with an order in its period, in id order, from twelve months of the panel."""
    window = panel.rename({f"{entity}_id": "entity_id"}).filter(
        pl.col("source") == ALL_SOURCES, pl.col("entity_id") != UNKNOWN
    )
    now = window.filter(pl.col("month") == month.first_day)
    breadth = window.filter(pl.col("orders") > 0).group_by("entity_id").agg(pl.mean("counterparties"))
    months = pl.col("tenure_months") + 1
    monthly = _population(now, "12m", months.clip(upper_bound=WINDOW_MONTHS), pl.col("typical_order_12m"))
    total = _population(now, "total", months, pl.col("spend_total") / pl.col("orders_total"))
    return {
        "monthly": monthly.join(breadth, on="entity_id").sort("entity_id"),
        "total": total.sort("entity_id"),
    }


def _population(now: pl.DataFrame, period: str, months: pl.Expr, order_size: pl.Expr) -> pl.DataFrame:
    orders = pl.col(f"orders_{period}")
    return now.filter(orders > 0).select(
        "entity_id",
        is_new=pl.col("tenure_months") == 0,
        orders=orders,
        spend=pl.col(f"spend_{period}"),
        orders_per_year=12 * orders / months,
        # Credits can outweigh orders.
        order_size=order_size.cast(pl.Float64).clip(lower_bound=0),
        lines_per_order=pl.col(f"lines_{period}") / orders,
    )
