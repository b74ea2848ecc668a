"""From files to a proposal, and from a proposal to a project folder."""

import filecmp
import shutil
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...schemas.errors import ExportError, SettingsError, StorageError
from ...schemas.project import SETTINGS_FILE
from ...schemas.settings.project import Settings
from ...schemas.tables.inputs import TRADE_ROLES
from ..reading.currencies import MEANINGS
from ..reading.mapping import MONEY
from .amounts import settle_amounts
from .exclusions import find_exclusions
from .groups import Group, grouped
from .guesses import guess
from .labels import find_invoice, find_labels, find_supplier, off_contract_values, spend_statuses
from .layout import with_layout
from .patterns import patterns
from .samples import read_sample
from .settings_text import settings_text
from .systems import System, find_systems, unmapped_system
from .vocabulary import LIKE_DATE, LIKE_MONEY


@dataclass(frozen=True)
class Proposal:
    systems: list[System]
    left_out: dict[str, str]
    """Why, by the name of each file that has no place in the mapping."""
    text: str

    @property
    def questions(self) -> list[str]:
        """What the user must settle in the text before it is valid."""
        groups = (group for system in self.systems for group in system.groups)
        return [f"{group.names[0]}: {question}" for group in groups for question in group.questions]

    @property
    def settings(self) -> Settings:
        return Settings.model_validate(tomllib.loads(self.text))


def make_project(folder: Path, files: Sequence[Path], currency: str | None = None) -> Proposal:
    """Writes spendtide.toml and copies the files to the inbox. A refusal leaves the folder as it was."""
    settings, inbox = folder / SETTINGS_FILE, folder / "inbox"
    if settings.exists():
        raise SettingsError(f"{settings} already exists. Edit it, or give init a new folder.")
    files = [file for file in files if not file.name.startswith("~$")]
    proposal = propose(files, currency)
    copies = _copies(files, inbox)
    try:
        inbox.mkdir(parents=True, exist_ok=True)
        for copy, file in copies.items():
            # With its time, which tells the order of deliveries.
            shutil.copy2(file, copy)
        settings.write_text(proposal.text, encoding="utf-8")
    except OSError as error:
        raise StorageError(f"Cannot write the project in {folder}: {error}") from error
    return proposal


def propose(files: Sequence[Path], currency: str | None = None) -> Proposal:
    if not files:
        raise SettingsError("Name at least one export, as in `spendtide init shop exports/*.csv`.")
    if currency and MEANINGS.get(currency := currency.upper()) != (currency,):
        raise SettingsError(f"{currency!r} is not a currency code. Give --currency one such as EUR or DKK.")
    groups = grouped([with_layout(guess(read_sample(file))) for file in dict.fromkeys(files)])
    for group in groups:
        if not group.files[0].master:
            find_labels(group)
            find_exclusions(group)
    systems = find_systems(groups)
    for system in systems:
        for group in system.groups:
            if group.role in TRADE_ROLES:
                settle_amounts(group)
                find_invoice(group)
        if not system.maps("supplier_id", "supplier_name", "supplier_registration"):
            find_supplier(system.groups[0])
        system.spend_statuses = spend_statuses(system)
        system.off_contract_values = off_contract_values(system)
    systems = systems or [unmapped_system(_likeliest(groups))]
    left_out = {name: _why_left_out(group) for group in groups if not group.role for name in group.names}
    for group in groups:
        others = [name for other in groups if other is not group for name in other.names]
        group.patterns = patterns(group.names, others)
        _note_choices(group)
    return Proposal(systems, left_out, settings_text(_settle_currency(systems, currency), systems))


def _likeliest(groups: list[Group]) -> Group:
    """The files most like purchases, where none could be mapped."""
    tables = [group for group in groups if group.cells.width > 1]
    if not tables:
        raise ExportError(
            f"{groups[0].names[0]} has no table of purchases: no rows, or only one column. "
            "Open it to see what the system sent, and export it again."
        )
    return max(tables, key=lambda group: (group.has("order_date"), group.files[0].is_priced))


def _why_left_out(group: Group) -> str:
    file = group.files[0]
    if file.master:
        return f"it lists {file.master}, but the orders do not use its ids, or another file fits them better."
    headers = ", ".join(map(repr, file.sample.cells.columns))
    lack = "amount" if group.has("order_date") else "date"
    return f"no {lack} was found among {headers}." if headers else "it has no rows under a header."


def _note_choices(group: Group) -> None:
    money = [header for field in MONEY[:2] for header in group.headers(field)]
    if (others := group.unmapped(LIKE_MONEY, "amount")) and group.role in TRADE_ROLES:
        is_product = group.has("quantity") and group.has("unit_price")
        chosen = " or else ".join(map(repr, money)) or ("quantity × price" if is_product else "not in these")
        group.notes.append(f"The amount is {chosen}. Other amounts: {', '.join(map(repr, others))}.")
    elif len(money) > 1:
        group.notes.append(
            f"The amount is {' or else '.join(map(repr, money))}: check that they mean the same."
        )
    if (dates := group.headers("order_date")) and (others := group.unmapped(LIKE_DATE, "order_date")):
        group.notes.append(f"The date is {dates[0]!r}. Other dates: {', '.join(map(repr, others))}.")
    if group.fill_down:
        group.notes.append(f"A blank {' or '.join(group.fill_down)} is taken to be the one above.")
    if (codes := group.values("status")) and all(map(str.isdigit, codes)):
        group.notes.append(
            "The statuses are numbers, and all count as spend. List any that are not in `cancelled_statuses`."
        )
    if not all("*" in pattern or "[0-9]" in pattern for pattern in group.patterns):
        group.notes.append("Other files are named so like these that `files` must list each new one.")


def _settle_currency(systems: list[System], given: str | None) -> str:
    """The project's currency. A system whose files name another one is told so."""
    stated = [_possible_currencies(system) for system in systems]
    named = sorted({code for codes in stated for code in codes})
    if not given and (len(named) != 1 or not all(stated)):
        finding = (
            f"may be in {', '.join(named)}" if all(stated) else "do not all say what currency they are in"
        )
        raise SettingsError(f"The files {finding}. Give the project's with --currency, as in --currency EUR.")
    currency = given or named[0]
    for system, codes in zip(systems, stated, strict=True):
        in_header = {code for group in system.groups for code in group.files[0].header_currencies}
        if len(codes) == 1 and currency not in codes:
            system.currency = min(codes)
        elif in_header and currency not in in_header:
            raise SettingsError(
                f"The amounts of {system.groups[0].names[0]} are headed as one of "
                f"{', '.join(sorted(in_header))}, not {currency}. Give --currency one of those."
            )
    return currency


def _possible_currencies(system: System) -> set[str]:
    """`$` beside `USD` is USD; `£` beside `€` is both."""
    mentions = {codes for group in system.groups for file in group.files for codes in file.currencies()}
    sure = {codes[0] for codes in mentions if len(codes) == 1}
    return sure.union(*(codes for codes in mentions if sure.isdisjoint(codes)))


def _copies(files: Sequence[Path], inbox: Path) -> dict[Path, Path]:
    """The original of each file that the inbox lacks."""
    copies: dict[Path, Path] = {}
    for file in files:
        copy = inbox / file.name
        rival = copy if copy.exists() else copies.setdefault(copy, file)
        if not filecmp.cmp(file, rival, shallow=False):
            raise SettingsError(f"{file} and {rival} differ but share a name. Rename one of them.")
    return copies
