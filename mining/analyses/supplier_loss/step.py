"""The step: learn the risk from settled cases, give each supplier its status, and grade earlier risks."""

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.project import Settings
from ....schemas.settings.supplier_loss import SupplierLossSettings
from ....schemas.step import Outputs, Read, Topic, notes, step
from ....schemas.tables.columns import UNCLASSIFIED
from ....schemas.tables.core import ORDERS
from ....schemas.tables.features import SOURCE_MONTHS, TRADE, UNMATCHED, WITHOUT_GAP
from ....schemas.tables.shared import MODEL_SCORES
from ....schemas.tables.suppliers import SUPPLIER_HISTORY, SUPPLIER_SIGNALS
from ....schemas.wording import counted
from ...features.internal import SUPPLIER_NAMES
from .explanations import explanation
from .outcomes import scores, settled_cases
from .reasons import EVIDENCE_MONTHS, with_reasons
from .risk import NO_RISKS, risks
from .statuses import outside_trade, unseen_months, with_status
from .tables import MOVES, RISK, STATUS, SUCCESSORS, SUPPLIER_STATUS

SHORTEST_MONTH_DAYS = 28
_CARRIED = ("status", "status_since", "loss_reason", "successor_id", "successor_share", "last_outside_date")


def _training_months(settings: Settings) -> int:
    return settings.supplier_loss.training_months


def _horizon_months(settings: Settings) -> int:
    return settings.supplier_loss.silence_days // SHORTEST_MONTH_DAYS + 1


@step(
    reads={
        "history": Read(SUPPLIER_HISTORY),
        "signals": Read(SUPPLIER_SIGNALS, months=_training_months),
        "coverage": Read(
            SOURCE_MONTHS, months=_training_months, where=f"{WITHOUT_GAP} OR gap = '{UNMATCHED}'"
        ),
        "invoices": Read(
            ORDERS,
            ("channel", "supplier_id", "order_date", "total", "is_activity"),
            months=_horizon_months,
            where="is_spend",
        ),
        "trade": Read(
            TRADE,
            ("month", "channel", "company_id", "buyer_id", "supplier_id", "category", "lines", "spend"),
            months=EVIDENCE_MONTHS,
            coded=True,
        ),
        "customers": Read(
            TRADE, ("month", "channel", "company_id", "supplier_id", "lines"), 2 * EVIDENCE_MONTHS, coded=True
        ),
        "names": SUPPLIER_NAMES,
        "earlier": Read(
            SUPPLIER_STATUS,
            ("month", "supplier_id", "loss_risk", *_CARRIED),
            months=_horizon_months,
            before=True,
        ),
    },
    writes=(SUPPLIER_STATUS, MODEL_SCORES),
    settings=("supplier_loss",),
)
def supplier_status(
    month: Month,
    supplier_loss: SupplierLossSettings,
    history: pl.DataFrame,
    signals: pl.DataFrame,
    coverage: pl.DataFrame,
    invoices: pl.DataFrame,
    trade: pl.DataFrame,
    customers: pl.DataFrame,
    names: pl.DataFrame,
    earlier: pl.DataFrame,
) -> Outputs:
    observed = history.filter("is_observed")
    if observed.is_empty():
        return notes({STATUS: _why_no_status(month, coverage)})
    current = signals.filter(month=month.first_day)
    cases = settled_cases(month, signals, coverage, supplier_loss.silence_days)
    shortage = _shortage(cases, supplier_loss)
    outside_is_covered = not coverage.filter(month=month.first_day, channel="outside").is_empty()
    suppliers = observed.join(unseen_months(month, coverage), on="source", how="left")
    for facts in (
        NO_RISKS if shortage or current.is_empty() else risks(cases, current),
        current.select("supplier_id", "active_months_12m"),
        outside_trade(month, observed, invoices, supplier_loss),
        earlier.group_by("supplier_id").agg(pl.col(_CARRIED).sort_by("month").last().name.suffix("_before")),
    ):
        suppliers = suppliers.join(facts, on="supplier_id", how="left")
    suppliers = with_status(month, suppliers, outside_is_covered, supplier_loss)
    suppliers = with_reasons(month, suppliers, trade, customers, names)
    return {
        SUPPLIER_STATUS: suppliers.with_columns(
            explanation=explanation(month, "outside" in coverage["channel"]),
            longest_gap_days=pl.col("gap_lengths").list.max(),
        ),
        MODEL_SCORES: scores(cases, earlier),
    } | notes(shortage, _limits(history, trade, outside_is_covered))


def _why_no_status(month: Month, coverage: pl.DataFrame) -> str:
    if coverage.filter(month=month.first_day, channel="marketplace").is_empty():
        return (
            "Loss is measured on the marketplace, and no marketplace source covers this month without a gap."
        )
    return "No marketplace order so far names a supplier. It takes a supplier column."


def _shortage(cases: pl.DataFrame, settings: SupplierLossSettings) -> dict[Topic, str]:
    silent = int(cases["fell_silent"].sum())
    if min(silent, len(cases) - silent) >= settings.min_cases:
        return {}
    return {
        RISK: f"Too little history for a risk figure: {counted(silent, 'case')} of a supplier falling "
        f"silent for {settings.silence_days} days and {len(cases) - silent:,} of one carrying on, where "
        f"{settings.min_cases} of each are needed."
    }


def _limits(history: pl.DataFrame, trade: pl.DataFrame, outside_is_covered: bool) -> dict[Topic, str]:
    limits = {}
    if unobserved := len(history.filter(is_observed=False)):
        limits[STATUS] = (
            f"No status for {counted(unobserved, 'supplier')} last seen in a source that lacks this month."
        )
    if not outside_is_covered:
        limits[MOVES] = (
            "No outside source covers this month, so a lost supplier may still be paid in another way."
        )
    if not ((trade["channel"] == "marketplace") & (trade["category"] != UNCLASSIFIED)).any():
        limits[SUCCESSORS] = (
            "The marketplace's orders have no categories, so no rival is named as a successor. "
            "It takes a category column."
        )
    return limits
