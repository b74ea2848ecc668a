"""Who was active, whose spend changed most, and whom the buying depends on."""

from ....schemas.tables.columns import ENTITIES
from ....schemas.view import Block, Listing, Nothing, Remark, Results, Section, view
from ....schemas.wording import counted, plural
from .comparisons import STEADY_CHANCE
from .tables import GROWTH, MOVES, YEAR

_DEPENDENCE = Listing(
    "Dependence on one supplier",
    """
    SELECT supplier_id, supplier_name "Supplier",
        CASE scope WHEN 'all' THEN 'All spend' ELSE coalesce(c.name, d.within) END "Within",
        share "Share", spend "Spend"
    FROM supplier_dependence d LEFT JOIN core.companies c ON scope = 'company' AND c.company_id = d.within
    ORDER BY spend DESC, supplier_id, scope, d.within""",
    Nothing("No regular supplier dominates all spend, a large company or a large category."),
    {"Share": "percent"},
)


@view("Changes", "How do buyers, companies and suppliers develop?")
def changes(results: Results) -> Section:
    totals = results.sql(
        "SELECT entity, active, new FROM monthly_changes WHERE source = 'all' ORDER BY entity"
    )
    counts = [
        counted(active, entity) + (f" ({new:,} new)" if new else "")
        for entity, active, new in totals.iter_rows()
        if active
    ]
    answer = (
        f"Active this month: {', '.join(counts)}." if counts else "No order in this month names any of them."
    )
    named = results.sql(
        "SELECT entity FROM results.monthly_changes WHERE active > 0 AND month <= this_month()"
    )
    has_gaps = results.row("FROM spend_changes WHERE comparison = ? AND len(left_out) > 0", YEAR)
    listings: list[Block] = [
        *(_growth(entity) for entity in ("supplier", "company") if entity in named["entity"]),
        *[Remark("Against a year before", Nothing("No month is left out.", [GROWTH]))] * bool(has_gaps),
        *(_movers(entity) for entity in ENTITIES if entity in named["entity"]),
        *[_DEPENDENCE] * ("supplier" in named["entity"]),
    ]
    return Section(answer, [[listing] for listing in listings])


def _growth(entity: str) -> Listing:
    query = f"""
        SELECT c.entity_id AS {entity}_id, c.entity_name "{entity.title()}",
            strftime(first_month, '%Y-%m') "Since", spend "Spend since then",
            earlier_spend "Same months a year before", c.change "Change",
            CASE WHEN counterpart_id IS NOT NULL THEN 'renamed or replaced'
                WHEN is_notable AND chance <= {STEADY_CHANCE} THEN 'steady' WHEN is_notable THEN 'large' END "Pattern",
            p.part "Mostly due to"
        FROM spend_changes c LEFT JOIN (FROM change_parts WHERE breakdown = 'how' AND rank = 1) p
            USING (comparison, entity, entity_id)
        WHERE comparison = '{YEAR}' AND entity = '{entity}' ORDER BY abs(c.change) DESC, c.entity_id"""
    nothing = Nothing(f"No named {entity}'s spend differs from last year's.", [GROWTH])
    return Listing(
        f"Largest changes among {plural(entity)}, against a year before",
        query,
        nothing,
        {"Change": "change"},
        most=5,
    )


def _movers(entity: str) -> Listing:
    query = f"""
        SELECT entity_id AS {entity}_id, entity_name "{entity.title()}", usual_spend "Usual spend",
            spend "This month", change "Change"
        FROM movers WHERE entity = '{entity}' ORDER BY rank"""
    nothing = Nothing(f"No named {entity}'s spend differs from its usual.", [MOVES])
    return Listing(
        f"Largest changes among {plural(entity)}, against their usual month at this season",
        query,
        nothing,
        {"Change": "change"},
        most=5,
    )
