"""How buyers, companies and suppliers develop, and whose trade runs through a few buyers."""

from ...schemas.tables.columns import ENTITIES
from ...schemas.wording import counted
from ..blocks import Block, Section, listing, percent
from ..results import Results

PLURALS = {"buyer": "buyers", "company": "companies", "supplier": "suppliers"}


def development(results: Results) -> Section:
    totals = results.sql(
        "SELECT entity, active, new FROM monthly_changes WHERE source = 'all' ORDER BY entity"
    )
    counts = [
        counted(active, entity, PLURALS[entity]) + (f" ({new:,} new)" if new else "")
        for entity, active, new in totals.iter_rows()
        if active
    ]
    return Section(
        "Changes",
        "How do buyers, companies and suppliers develop?",
        f"Active this month: {', '.join(counts)}." if counts else "No order in this month names any of them.",
        [[_movers(results, entity)] for entity in ENTITIES],
        steps=("development",),
    )


def _movers(results: Results, entity: str) -> Block:
    rows = results.sql(
        f"""SELECT entity_name "{entity.title()}", usual_spend "Usual spend", spend "This month", change "Change"
        FROM movers WHERE entity = ? ORDER BY rank LIMIT 5""",
        entity,
    )
    return listing(
        results,
        f"Largest changes among {PLURALS[entity]}",
        rows,
        empty=results.why("movers", otherwise=f"No named {entity}'s spend differs from its usual."),
        formats={"Change": lambda change: ("+" if change > 0 else "−") + results.money(abs(change))},
    )


def channelling(results: Results) -> Section:
    heading = ("Few buyers", "Is a company's trade channelled through a few buyers?")
    steps = ("buyer_concentration",)
    verdicts = results.sql(
        'SELECT reason "Why", count(*) "Companies" FROM buyer_concentration GROUP BY 1 ORDER BY 2 DESC, 1'
    )
    if verdicts.is_empty():
        why = results.notes.filter(step=steps[0])["note"].str.join(" ").item()
        return Section(*heading, why or "No company has marketplace orders from named buyers.", steps=steps)
    channelled = results.sql("""
        SELECT company_name "Company",
            (SELECT string_agg(buyer_name, ', ' ORDER BY b.orders_3m DESC, buyer_id) FROM top_and_dormant_buyers b
            WHERE b.company_id = c.company_id AND role = 'top') "Top buyers",
            top_share_before "Share before", top_share "Share now", dormant_buyers "Gone quiet",
            spend_3m "Spend in 3 months"
        FROM buyer_concentration c WHERE channelled ORDER BY spend_3m DESC, company_id
    """)
    examined = counted(sum(verdicts["Companies"]), "company", "companies")
    if channelled.is_empty():
        rows = [[listing(results, "Why not", verdicts, empty="")]]
        return Section(*heading, f"No sign of it was found at {examined}.", rows, steps)
    shares = {"Share before": percent, "Share now": percent}
    return Section(
        *heading,
        f"At {channelled.height:,} of {examined}, ordering has moved to a few buyers while colleagues went quiet.",
        [
            [
                listing(
                    results,
                    "Companies, and their top buyers' share of orders",
                    channelled,
                    empty="",
                    formats=shares,
                )
            ]
        ],
        steps,
    )
