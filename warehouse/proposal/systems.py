"""Which groups of files come from one system: those whose ids meet."""

import re
from dataclasses import dataclass, field
from itertools import count

from ...schemas.tables.inputs import INPUTS
from ..reading.dates import shown_orders
from . import roles
from .groups import Group
from .vocabulary import MASTERS, ROW_IDS, term

_SHARED_IDS = 0.5
# Two known systems, by a header that only each has.
_KNOWN = {"purchaseratedate": "marketplace", "sendercvrno": "eprocurement"}


@dataclass
class System:
    name: str
    groups: list[Group]
    currency: str | None = None
    """Where it is not the project's."""
    spend_statuses: list[str] | None = None
    off_contract_values: list[str] = field(default_factory=list)

    @property
    def channel(self) -> str:
        return "outside" if self.name == "eprocurement" else "marketplace"

    @property
    def day_first(self) -> bool | None:
        """Where the files show it, and agree."""
        files = (file for group in self.groups for file in group.files if "order_date" in file.columns)
        shown = {
            order for file in files for order in shown_orders(file.purchases[file.columns["order_date"]])
        }
        return shown.pop() if len(shown) == 1 else None

    def maps(self, *fields: str) -> bool:
        return any(group.headers(name) for group in self.groups for name in fields)


def find_systems(groups: list[Group]) -> list[System]:
    """Gives a role to each group that has a place. The others keep an empty one."""
    trade = [group for group in groups if not group.files[0].master]
    systems: list[System] = []
    for lines in trade:
        if not lines.role and (orders := _orders_of(lines, trade)):
            roles.as_pair(orders, lines)
            systems.append(System(_name(orders, systems), [orders, lines]))
    lone = [
        group for group in trade if not group.role and group.has("order_date") and group.files[0].is_priced
    ]
    heads = [system.groups[0] for system in systems]
    for place, group in enumerate(lone):
        _question_shared_orders(group, heads + lone[:place])
    for group in lone:
        roles.as_lone(group)
        systems.append(System(_name(group, systems), [group]))
    for role in filter(MASTERS.__contains__, INPUTS):
        _attach_masters([group for group in groups if group.files[0].master == role], role, systems)
    return systems


def unmapped_system(group: Group) -> System:
    """For files that lack a date or an amount: as much as is known, for the user to finish."""
    group.role = "lines" if group.has("item_number", "quantity", "unit_price") else "orders"
    if group.role == "orders":
        group.rename("amount", "total")
        group.drop("unit")
    group.drop("order_id")
    lacks = ["date"] * (not group.has("order_date")) + ["amount"] * (not group.files[0].is_priced)
    group.questions += [f"Which column holds the {lack}?" for lack in lacks]
    return System(_name(group, []), [group])


def _question_shared_orders(group: Group, others: list[Group]) -> None:
    """Orders and the invoices for them are the same spend."""
    for other in others:
        # Numbers alone may coincide between systems.
        order, *supplier = (
            max(
                _share(group.values(name), other.values(name)), _share(other.values(name), group.values(name))
            )
            for name in ("order_id", "supplier_id", "supplier_name")
        )
        if min(order, max(supplier)) >= _SHARED_IDS and term(group.headers("order_id")[0]) not in ROW_IDS:
            group.questions.append(
                f"These have the order numbers and suppliers of {other.names[0]}, so the spend would count twice. "
                'Delete one of the two sources, or give the invoices channel = "outside".'
            )


def _orders_of(lines: Group, groups: list[Group]) -> Group | None:
    if not lines.has("order_id") or term(lines.headers("order_id")[0]) in ROW_IDS:
        return None
    if lines.has("order_date") and not (lines.has("item_number", "quantity") or roles.repeats_ids(lines)):
        return None
    ids = lines.values("order_id")
    shares = {
        group: _share(ids, group.values("order_id"))
        for group in groups
        if group is not lines and _could_head(group, lines)
    }
    return max(
        (group for group in shares if shares[group] >= _SHARED_IDS), key=shares.__getitem__, default=None
    )


def _could_head(orders: Group, lines: Group) -> bool:
    return (
        not orders.role
        and orders.has("order_id")
        and orders.has("order_date")
        and not orders.has("item_number", "unit_price")
        and (orders.has("total", "amount") or lines.files[0].is_priced)
    )


def _attach_masters(masters: list[Group], role: str, systems: list[System]) -> None:
    """Ids of two systems may coincide, so one that lacks the names has the first claim."""
    key, name, _ = MASTERS[role]
    claims = []
    for system in systems:
        used = {value for group in system.groups for value in group.values(key)}
        claims += [
            (not system.maps(name), _share(used, group.values(key)), system, group) for group in masters
        ]
    for _, share, system, group in sorted(claims, key=lambda claim: claim[:2], reverse=True):
        if share >= _SHARED_IDS and not group.role and all(other.role != role for other in system.groups):
            roles.as_master(group, role)
            system.groups.append(group)


def _share(ids: set[str], among: set[str]) -> float:
    return len(ids & among) / max(len(ids), 1)


def _name(group: Group, systems: list[System]) -> str:
    known = (_KNOWN.get(term(header)) for header in group.files[0].columns.values())
    word = re.search(r"[a-z]{2,}", group.names[0].lower().split(".")[0])
    stem = next(filter(None, known), word[0] if word else "purchases")
    taken = {"all", *(system.name for system in systems)}
    return next(name for number in count(1) if (name := f"{stem}_{number}".removesuffix("_1")) not in taken)
