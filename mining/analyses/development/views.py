"""Who was active, and whose spend changed most."""

from ....schemas.tables.columns import ENTITIES
from ....schemas.view import Listing, Nothing, Results, Section, view
from ....schemas.wording import counted
from .tables import MOVES

_PLURALS = {"buyer": "buyers", "company": "companies", "supplier": "suppliers"}


@view("Changes", "How do buyers, companies and suppliers develop?")
def changes(results: Results) -> Section:
    totals = results.sql(
        "SELECT entity, active, new FROM monthly_changes WHERE source = 'all' ORDER BY entity"
    )
    counts = [
        counted(active, entity, _PLURALS[entity]) + (f" ({new:,} new)" if new else "")
        for entity, active, new in totals.iter_rows()
        if active
    ]
    answer = (
        f"Active this month: {', '.join(counts)}." if counts else "No order in this month names any of them."
    )
    return Section(answer, [[_movers(entity)] for entity in ENTITIES])


def _movers(entity: str) -> Listing:
    query = f"""
        SELECT entity_id AS {entity}_id, entity_name "{entity.title()}", usual_spend "Usual spend",
            spend "This month", change "Change"
        FROM movers WHERE entity = '{entity}' ORDER BY rank LIMIT 5"""
    nothing = Nothing(f"No named {entity}'s spend differs from its usual.", [MOVES])
    return Listing(f"Largest changes among {_PLURALS[entity]}", query, nothing, {"Change": "change"})
