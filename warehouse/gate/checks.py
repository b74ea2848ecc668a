"""The checks. Only what points to broken data blocks; what may be real business warns."""

from dataclasses import dataclass

from ...schemas.settings.gate import GateSettings

GATE_SUITE = "month gate"
_WARN_REJECTED = 0.01
# Days without an order, beyond the usual.
_WARN_SILENCE = 7


@dataclass(frozen=True)
class Check:
    name: str
    figure: str
    """A month without this figure is not checked."""
    says: str
    """A sentence, filled in from the month's figures."""
    low: float | None = None
    high: float | None = None
    blocks: bool = False


def checks(gate: GateSettings) -> list[Check]:
    orders = "{orders:,} orders, where {usual_orders:,.0f} are usual"
    spend = "spend of {spend:,.0f}, where {usual_spend:,.0f} is usual"
    rejected = "{rejected_rows:,} rows rejected, {rejected_share:.0%} of the month's; see meta.rejected_rows"
    missing = "another source has the whole month and this one has {orders:,} orders; if it has closed, set last_month"
    return [
        Check("source_missing", "steady_delivered", missing, low=1, blocks=True),
        Check("orders_collapsed", "steady_orders_ratio", orders, low=gate.collapse, blocks=True),
        Check("many_rows_rejected", "many_rejected_share", rejected, high=gate.rejected, blocks=True),
        Check(
            "lines_missing",
            "newly_without_lines",
            "{newly_without_lines:.0%} of orders have no lines",
            high=0.5,
            blocks=True,
        ),
        Check(
            "signs_reversed",
            "newly_credits",
            "{newly_credits:.0%} of orders are credits, unlike the month before; a file may have the opposite sign",
            high=0.5,
            blocks=True,
        ),
        Check(
            "columns_shifted",
            "shifted",
            "{field} holds {kind} in {shifted:.0%} of rows, unlike the month before; a column may have moved",
            high=0.5,
            blocks=True,
        ),
        Check("source_quiet", "delivered", missing, low=1),
        Check(
            "source_starts",
            "early_orders",
            "its {early_orders:,} orders count, though its data does not cover the whole month",
            high=0,
        ),
        Check("month_uncovered", "covered", "no source covers the month; a file may be missing", low=1),
        Check(
            "days_missing",
            "more_silence",
            "no order on {silence} days in a row, where {usual_silence:.0f} are usual; an export may be cut short",
            high=_WARN_SILENCE,
        ),
        Check("orders_swing", "orders_ratio", orders, 1 / gate.swing, gate.swing),
        Check("spend_swing", "spend_ratio", spend, 1 / gate.swing, gate.swing),
        Check("rows_rejected", "rejected_share", rejected, high=_WARN_REJECTED),
        Check(
            "players_unknown",
            "unknown_share",
            "{unknown_share:.0%} of orders name no {unknown_entity}",
            high=gate.unknown,
        ),
        Check(
            "lines_differ_from_headers",
            "unreconciled",
            "lines differ from their headers by {unreconciled:.1%} of the totals",
            high=gate.unreconciled,
        ),
    ]
