"""Which of the six questions a mapping can answer."""

from .systems import System

_FIELDS = {
    "a buyer": ("buyer_id", "buyer_name"),
    "a company": ("company_id", "company_name"),
    "a supplier": ("supplier_id", "supplier_name", "supplier_registration"),
    "a buyer, company or supplier": (
        *("buyer_id", "buyer_name", "company_id", "company_name", "supplier_id", "supplier_name"),
    ),
    "a description": ("description",),
    "an item number or description": ("item_number", "description"),
    "a quantity": ("quantity",),
}
_OUTSIDE = "What is bought outside the marketplace, and why?"
_NEEDS = {
    _OUTSIDE: ("a company", "a supplier"),
    "Could a buyer use fewer suppliers and pay less?": (
        "a company",
        "a supplier",
        "a description",
        "a quantity",
    ),
    "How do buyers, companies and suppliers develop month by month?": ("a buyer, company or supplier",),
    "Which suppliers are lost or about to be, and why?": ("a supplier",),
    "Is a company's trade channelled through a few buyers?": ("a buyer", "a company"),
    "What should each buyer be shown next?": ("a buyer", "an item number or description"),
}


def lacking(systems: list[System]) -> dict[str, list[str]]:
    """For each question, what the best-placed system lacks. Nothing, if it can be answered."""
    gaps = {question: _fewest_gaps(systems, needs) for question, needs in _NEEDS.items()}
    gaps[_OUTSIDE] = []
    for channel in ("marketplace", "outside"):
        side = [system for system in systems if system.channel == channel]
        missing = _fewest_gaps(side, _NEEDS[_OUTSIDE]) if side else [f'a source with channel = "{channel}"']
        gaps[_OUTSIDE] += [need for need in missing if need not in gaps[_OUTSIDE]]
    return gaps


def _fewest_gaps(systems: list[System], needs: tuple[str, ...]) -> list[str]:
    return min(([need for need in needs if not system.maps(*_FIELDS[need])] for system in systems), key=len)
