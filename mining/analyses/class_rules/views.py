"""What the suppliers that fell silent had in common."""

from ....schemas.view import Listing, Nothing, Remark, Results, Section, view
from .tables import SUPPLIER_LOSS, topic_of

_RULES = f"""
    SELECT rule "How they looked three months ago", covered "Suppliers like that", confidence "Share now silent"
    FROM class_rules WHERE subject = '{SUPPLIER_LOSS}' ORDER BY rank"""
_ON_SEGMENTS = f"""
    SELECT topic, note FROM notes WHERE step = 'class_rules' AND topic <> '{topic_of(SUPPLIER_LOSS)}' ORDER BY topic"""


@view("Silent suppliers", "What did the suppliers that fell silent have in common?")
def patterns(results: Results) -> Section:
    others = [
        [Remark(topic[:1].upper() + topic[1:], note)] for topic, note in results.sql(_ON_SEGMENTS).iter_rows()
    ]
    if results.sql(_RULES).is_empty():
        return Section(Nothing("No short rule sets them apart.", [topic_of(SUPPLIER_LOSS)]), appendix=others)
    rules = Listing("What set them apart", _RULES, formats={"Share now silent": "percent"})
    return Section("These describe what happened, and are no forecast.", [[rules]], appendix=others)
