"""Columns that label a purchase: its status and type, its contract, and the user's dimensions."""

import polars as pl

from ..database import quoted
from ..reading.statuses import SPEND, meaning, plain
from .amounts import is_refund
from .groups import Group
from .header_words import flags_reversals, words
from .ranking import is_header
from .sql import among
from .systems import System

_FEW = 30
_LEGAL_FORM = (
    r"(?i)\s(?:ltd|limited|plc|inc|llc|corp|gmbh|ag|kg|a/s|aps|ab|bv|s\.?l|s\.?a|sas|sarl|srl|ltda)\.?$"
)
_ON_CONTRACT = {
    "contract",
    "on contract",
    "contracted",
    "tender",
    "framework",
    "concurso",
    "licitacion",
    "marche",
}
_OFF_CONTRACT = {
    *("off contract", "non contract", "no contract", "not contracted", "spot", "spot buy", "maverick"),
    *("compra menor", "contrato menor", "sin contrato", "hors marche", "hors contrat", "ohne vertrag"),
}
_NO = {"no", "n", "false", "0", "none", "n a", "", "non", "nein", "nej"}
_DIMENSIONS = {
    "cost_centre": {"cost", "centre"},
    "account": {"account"},
    "project": {"project"},
    "location": {"location"},
}


def find_labels(group: Group) -> None:
    for header in group.headers("type"):
        if header in group.cells and not _holds_documents(header, group.distinct(header)):
            group.drop("type")
    taken = {header for file in group.files for header in file.columns.values()}
    for header in group.cells.columns:
        if header not in taken and "cancelled" not in words(header):
            _take_by_values(group, header)
    for header in _unset_flags(group):
        # Nothing shows yet what a mark does. As a label, the first one is asked about when it is loaded.
        if free := next((field for field in ("type", "status") if not group.headers(field)), None):
            group.assign(free, header)
            group.optional.add(free)
    _question_pending(group)
    _question_settlements(group)
    for name, needed in _DIMENSIONS.items():
        headers = [
            h for h in group.cells.columns if words(h) - {"no", "code", "name", "description"} == needed
        ]
        _take_dimension(group, name, headers)


def find_invoice(group: Group) -> None:
    """In rows without an id, it shows which payments are duplicates. Blanks that are filled later would be changes."""
    if not group.headers("order_id"):
        numbers = [cells for cells in group.cells if words(cells.name) == {"invoice", "no"}]
        _take_dimension(group, "invoice", [cells.name for cells in numbers if not cells.has_nulls()])


def _unset_flags(group: Group) -> list[str]:
    """Columns such as `Reversed` that mark no row."""
    flags = filter(flags_reversals, group.cells.columns)
    return [header for header in flags if set(map(plain, group.distinct(header))) <= _NO]


def _take_dimension(group: Group, name: str, headers: list[str]) -> None:
    if headers:
        everywhere = all(headers[0] in file.sample.cells for file in group.files)
        group.dimensions[name] = headers[:1] + [""] * (not everywhere)


def _holds_documents(header: str, values: set[str]) -> bool:
    """A bare `Type` may as well hold kinds of goods."""
    is_known = any(meaning(value) or is_refund(value) for value in values)
    return bool(values) and (is_known or len(words(header)) > 1 or all(len(value) <= 3 for value in values))


def _take_by_values(group: Group, header: str) -> None:
    values = group.distinct(header)
    if not values or len(values) > _FEW:
        return
    plains = set(map(plain, values))
    if plains & _OFF_CONTRACT and plains <= _ON_CONTRACT | _OFF_CONTRACT and not group.headers("contract"):
        group.assign("contract", header)
    known = {value: found for value in values if (found := meaning(value))}
    # A line may be cancelled in a later file, while its order stays open.
    is_of_lines = words(header) == {"line", "status"} and len(known) == len(values)
    says_nothing = set(known.values()) <= {SPEND} and not is_of_lines
    if says_nothing or (2 * len(known) < len(values) and "status" not in words(header)):
        return
    fields = ("type", "status") if any(map(is_refund, known)) else ("status", "type")
    if free := next((field for field in fields if not group.headers(field)), None):
        group.assign(free, header)
        return
    for reason in set(known.values()) - {SPEND}:
        if marks := [value for value in known if known[value] == reason and not is_refund(value)]:
            test = f"{quoted(header)} {among(marks)}"
            group.rule_out(reason, test, pl.col(header).is_in(marks))


def _question_pending(group: Group) -> None:
    """A pending charge is spend, unless the file lists it again once it has settled."""
    fields = [group.headers("status"), group.headers("supplier_name"), group.headers("amount")]
    if group.has("order_id") or not all(found and found[0] in group.cells for found in fields):
        return
    status, *same = (found[0] for found in fields)
    pending = (pl.col(status).str.to_lowercase() == "pending").fill_null(False)
    settled = group.cells.filter(
        ~pending, pl.col(status).is_in([v for v in group.distinct(status) if meaning(v) == SPEND])
    )
    waiting = group.cells.filter(pending)
    if waiting.height and 2 * waiting.join(settled, on=same, how="semi").height >= waiting.height:
        group.questions.append(
            f"Rows that are pending by {status!r} recur as settled ones. If they are holds, put them in `not_spend`."
        )


def _question_settlements(group: Group) -> None:
    """A ledger that lists invoices with their payments, or their orders, has each purchase twice."""
    kinds = {value: words(value) - {"supplier", "purchase"} for value in group.values("type")}
    payments = [
        value for value, said in kinds.items() if said == {"payment"} or {"invoice", "payment"} <= said
    ]
    orders = [value for value, said in kinds.items() if said == {"order"}]
    for reason, values, role in (("settlement", payments, "settle"), ("commitment", orders, "precede")):
        if values and {"invoice"} in kinds.values():
            group.offers[reason] = f"{quoted(group.headers('type')[0])} {among(values)}"
            group.questions.append(
                f"Do the {min(values)!r} rows only {role} invoices? If so, take the # off `{reason}`."
            )


def find_supplier(group: Group) -> None:
    """For a file with no header that names the supplier."""
    is_card = any("card" in words(header) for header in group.cells.columns)
    if is_card and group.role == "orders" and group.has("description"):
        # A card statement describes a charge by its merchant.
        group.rename("description", "supplier_name")
        return
    taken = {header for file in group.files for header in file.columns.values()}
    taken |= {headers[0] for headers in group.dimensions.values()}
    free = (c.drop_nulls().head(1_000) for c in group.cells if c.name not in taken and not is_header(c.name))
    names = [cells for cells in free if 2 * cells.str.contains(r"\p{L}{3}").sum() > len(cells)]
    firms = [cells.name for cells in names if 3 * cells.str.contains(_LEGAL_FORM).sum() > len(cells)]
    # Lines may well have no supplier, but a payment was made to someone.
    if len(firms) == 1 and group.files[0].sample.headers:
        group.assign("supplier_name", firms[0])
    elif firms or any(group.role == "orders" or "supplier" in words(cells.name) for cells in names):
        offers = ", ".join(map(repr, [*(cells.name for cells in names), *group.headers("description")]))
        group.questions.append(
            f"Which column holds the supplier, if any? Map `supplier_name` to one of {offers}."
        )


def spend_statuses(system: System) -> list[str] | None:
    """The values that are surely spend, so that `ingest` asks about the rest. None if there are only numbers."""
    values = {value for group in system.groups for name in ("status", "type") for value in group.values(name)}
    flags = [group.distinct(header) for group in system.groups for header in _unset_flags(group)]
    unset = {"0", "False", "N", "No"}.union(*flags) if flags else set()
    if (values - unset or not flags) and all(value.isdigit() for value in values - unset):
        return None
    refunds = {value for group in system.groups for value in group.values("type") if is_refund(value)}
    return sorted(unset | {v for v in values if meaning(v) == SPEND or (v in refunds and not meaning(v))})


def off_contract_values(system: System) -> list[str]:
    values = {value for group in system.groups for value in group.values("contract")}
    return sorted(value for value in values if plain(value) in _OFF_CONTRACT | _NO)
