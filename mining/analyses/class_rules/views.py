"""What the suppliers that fell silent had in common."""

from ....schemas.view import Listing, Nothing, Results, Section, view
from .tables import SUPPLIER_LOSS, topic_of

_RULES = f"""
    SELECT rule "How they looked three months ago", covered "Suppliers like that", confidence "Share now silent"
    FROM class_rules WHERE subject = '{SUPPLIER_LOSS}' ORDER BY rank"""


@view("Silent suppliers", "What did the suppliers that fell silent have in common?")
def patterns(results: Results) -> Section:
    if results.sql(_RULES).is_empty():
        return Section(Nothing("No short rule sets them apart.", [topic_of(SUPPLIER_LOSS)]))
    rules = Listing("What set them apart", _RULES, formats={"Share now silent": "percent"})
    return Section("These describe what happened, and are no forecast.", [[rules]])
