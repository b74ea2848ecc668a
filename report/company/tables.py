"""All that a company's pack may hold. A table or column that is not listed here never reaches one.

In the conditions, `this_company()` is the company's id and `t` is the table.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...mining.analyses.controls.tables import DUPLICATES, SPLITS
from ...mining.analyses.spend_figures.comparison import IS_EMPTY
from ...schemas.tables.columns import UNKNOWN
from ...schemas.tables.shared import COULD_NOT_LOOK
from ...warehouse.database import literal

FEWEST_OTHERS = 3
"""An average over fewer other companies would give their prices away."""

_OWN = "t.company_id = this_company()"
# As in the project's report, months before those that are analysed do not count.
_OWN_ANALYSED = f"{_OWN} AND t.month >= (SELECT min(month) FROM core.coverage)"
_ORDERS = "(FROM core.orders WHERE company_id = this_company() AND month <= this_month())"
# NULL, in a month that was analysed before the count was kept, is not shown.
_IS_POOLED_OR_OWN = f"coalesce(other_companies = 0 OR other_companies >= {FEWEST_OTHERS}, false)"
_UNANSWERED = "It takes data or a setting that is not there."
_LIMITED = "The check leaves out some orders, for want of a buyer or supplier."
# For a note `t` of the controls, the share of the company's own orders that they could not check.
_UNCHECKED = f"""(
    SELECT avg((supplier_id = '{UNKNOWN}' OR t.topic = '{SPLITS}' AND buyer_id = '{UNKNOWN}')::INT) FROM {_ORDERS} o
    WHERE is_spend AND o.month = t.month AND t.topic IN ('{DUPLICATES}', '{SPLITS}'))"""
_IS_UNANSWERED = f"t.state = {literal(COULD_NOT_LOOK)} OR {_UNCHECKED} = 1"


@dataclass(frozen=True)
class Allowed:
    table: str
    columns: str
    where: str = _OWN
    replaced: Mapping[str, str] = field(default_factory=dict)
    """Columns whose stored values would tell of others, and the SQL that stands in for each."""

    @property
    def query(self) -> str:
        names = self.columns.split()
        selected = ", ".join(f'{self.replaced.get(name, f"t.{name}")} AS "{name}"' for name in names)
        until_now = " AND t.month <= this_month()" * ("month" in names)
        return f"SELECT {selected} FROM {self.table} t WHERE ({self.where}){until_now}"


def _in_its_orders(*columns: str) -> str:
    return f"EXISTS (FROM {_ORDERS} o WHERE {' AND '.join(f'o.{name} = t.{name}' for name in columns)})"


def _items(month: str) -> str:
    """The articles behind the row `t`, which is about a company's category."""
    return f"""
        FROM results.consolidation_items i
        WHERE i.month = {month} AND i.company_id = t.company_id AND i.category = t.category"""


def _of_shown_items(amount: str) -> str:
    total = f"(SELECT coalesce(sum(i.{amount}), 0) {_items('t.month')} AND {_IS_POOLED_OR_OWN})"
    return f"CASE WHEN t.{amount} IS NOT NULL THEN cast_to_type({total}, t.{amount}) END"


_ARTICLE = "article description unit currency"
_ITS_SERIES = f"{_OWN} AND level = 'company'"

ALLOWED = (
    Allowed("core.companies", "company_id name"),
    Allowed("core.buyers", "buyer_id name", _in_its_orders("buyer_id")),
    Allowed("core.suppliers", "supplier_id name", _in_its_orders("supplier_id")),
    Allowed("core.coverage", "month source channel", _in_its_orders("source")),
    Allowed("features.source_months", "month source gap", _in_its_orders("source")),
    Allowed("meta.checks", "month source check_name value", f"{IS_EMPTY} AND {_in_its_orders('source')}"),
    Allowed(
        "core.orders",
        "month source order_id order_date company_id buyer_id supplier_id total is_spend is_activity",
        _OWN_ANALYSED,
    ),
    Allowed("core.order_lines", "month source order_id line_number description amount"),
    Allowed(
        "core.spend",
        "month source order_id line_number supplier_id supplier_name category amount",
        _OWN_ANALYSED,
    ),
    Allowed(
        "features.contract_lines",
        "month source order_id line_number is_off_contract contract overpaid",
        _in_its_orders("source", "order_id"),
    ),
    # Reasons and notes are about the whole project, and quote its files and names.
    Allowed("meta.months", "month state reason", "true", {"reason": "NULL::TEXT"}),
    Allowed(
        "results.notes",
        "month step topic state note",
        f"(state = {literal(COULD_NOT_LOOK)} OR {_UNCHECKED} > 0) AND list_contains(steps_shown(), step)",
        {
            "state": f"if({_IS_UNANSWERED}, {literal(COULD_NOT_LOOK)}, state)",
            "note": f"if({_IS_UNANSWERED}, {literal(_UNANSWERED)}, {literal(_LIMITED)})",
        },
    ),
    Allowed("results.spend_cube", "month company_id supplier_id category spend allocated_spend"),
    Allowed(
        "results.likely_duplicates",
        "month source order_id order_date company_id buyer_id supplier_id total "
        "earlier_source earlier_order_id earlier_order_date earlier_buyer_id is_same_reference is_same_buyer "
        "is_overlap grade",
    ),
    Allowed(
        "results.split_orders",
        "month source company_id buyer_id supplier_id first_order_date last_order_date order_ids total",
        # Its buyer may have placed some of them for another company.
        f"""{_OWN} AND len(order_ids) = (
            SELECT count(*) FROM {_ORDERS} o WHERE o.source = t.source AND list_contains(t.order_ids, o.order_id))""",
    ),
    Allowed("results.off_marketplace", "month company_id supplier_id orders spend reason"),
    Allowed(
        "results.off_marketplace_orders",
        "month source order_id order_date company_id buyer_id supplier_id spend reason",
    ),
    Allowed("results.contract_compliance", "month company_id category spend off_contract_spend"),
    Allowed(
        "results.supplier_consolidation",
        "month company_id category first_month suppliers spend inferred_spend hhi tail_suppliers tail_spend "
        "suppliers_needed needed_supplier_ids is_fewest target_supplier_id target_share movable_spend "
        "saving extra_cost",
        replaced={amount: _of_shown_items(amount) for amount in ("saving", "extra_cost")},
    ),
    Allowed(
        "results.consolidation_buyers",
        "month company_id category buyer_id suppliers spend tail_spend movable_spend",
    ),
    Allowed(
        "results.consolidation_items",
        f"month company_id category supplier_id {_ARTICLE} target_supplier_id quantity paid price "
        "benchmark_price benchmark saving extra_cost",
        f"{_OWN} AND {_IS_POOLED_OR_OWN}",
    ),
    Allowed(
        "results.price_variance",
        f"month company_id supplier_id {_ARTICLE} quantity paid price reference_price reference variance",
        f"{_OWN} AND {_IS_POOLED_OR_OWN}",
    ),
    Allowed(
        "results.price_changes",
        f"month company_id supplier_id {_ARTICLE} first_month last_day quantity price lowest_price "
        "latest_price earlier_quantity earlier_price is_repeated price_effect quantity_effect",
    ),
    Allowed(
        "results.realised_savings",
        f"month company_id category {_ARTICLE} found_month target_supplier_id saving usual_price "
        "benchmark_price quantity realised",
        f"{_OWN} AND (SELECT bool_and({_IS_POOLED_OR_OWN}) {_items('t.found_month')} AND i.article = t.article)",
    ),
    Allowed(
        "results.buyer_concentration",
        "month company_id known_buyers active_buyers orders_3m spend_3m top_buyer_share top_buyers top_share "
        "reference_month top_share_before volume_ratio dormant_buyers channelled reason",
    ),
    Allowed(
        "results.top_and_dormant_buyers",
        "month company_id buyer_id role orders_3m orders_before last_order_date",
    ),
    Allowed("results.forecasts", "month company_id target_month spend low high method", _ITS_SERIES),
    Allowed(
        "results.fiscal_year_forecasts",
        "month company_id fiscal_year spend_to_date gap_estimate spend low high method",
        _ITS_SERIES,
    ),
)

_FIGURE = "(t.figures->>'{}')".format
KINDS = {
    **dict.fromkeys(("rise", "fall", "growth", "decline", "dependence"), "true"),
    **dict.fromkeys(("duplicate", "split_order", "bypassed", "not_using_marketplace", "channelled"), "true"),
    "saving": f"""(
        SELECT bool_and({_IS_POOLED_OR_OWN}) FROM results.consolidation_items i
        WHERE i.month = t.month AND i.company_id = t.company_id AND i.category = {_FIGURE("category")}
            AND i.saving > 0)""",
    "price_gap": f"""(
        SELECT bool_and({_IS_POOLED_OR_OWN}) FROM results.price_variance v
        WHERE v.month = t.month AND v.company_id = t.company_id AND v.article = {_FIGURE("article")})""",
}
"""The kinds of finding whose figures are of their company alone, each with the condition for that."""

FINDINGS = Allowed(
    "results.findings",
    "month rank finding amount kind status since_month finding_id company_id supplier_id why action "
    "amount_means at_stake confidence part_of first_month templates figures",
    f"{_OWN} AND templates IS NOT NULL AND ("
    + " OR ".join(f"kind = {literal(kind)} AND {condition}" for kind, condition in KINDS.items())
    + ")",
)
