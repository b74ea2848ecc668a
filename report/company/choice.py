"""Which company a name means, and what its report is called."""

import hashlib
import re
import unicodedata
from difflib import get_close_matches
from pathlib import Path

from ...schemas.errors import SettingsError
from ...schemas.month import Month
from ...schemas.project import Project
from ...schemas.tables.columns import UNKNOWN
from ...schemas.wording import listed
from ..results import Company, MonthResults

_NEAR_MATCHES, _SLUG_LENGTH = 5, 40


def find_company(results: MonthResults, asked: str) -> Company:
    """By its id, or else by its name in any case, or an id that was merged into it. Never by a guess."""
    rows = results.sql(
        "SELECT company_id, name, former_ids FROM core.companies WHERE company_id <> ? ORDER BY 1", UNKNOWN
    ).rows()
    former_ids = {Company(own_id, name): former or [] for own_id, name, former in rows}
    companies, wanted = list(former_ids), _plain(asked)
    if not companies:
        raise SettingsError(
            "No order names a company. Map `company` in a source to get a company's own pack."
        )
    matches = (
        [company for company in companies if company.id == asked]
        or [company for company in companies if wanted in (_plain(company.name), _plain(company.id))]
        or [company for company in companies if asked in former_ids[company]]
    )
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise SettingsError(f"{asked!r} could be any of {_listed(matches)}. Give the id.")
    close = get_close_matches(wanted, {_plain(company.name) for company in companies}, _NEAR_MATCHES)
    near = [company for name in close for company in companies if _plain(company.name) == name]
    near += [company for company in companies if wanted in _plain(company.name) and company not in near]
    hint = f"The nearest: {_listed(near)}" if near else f"There are {_listed(companies)}"
    raise SettingsError(f"No company has the name or id {asked!r}. {hint}.")


def report_path(project: Project, company: Company, month: Month) -> Path:
    """The hash tells apart companies whose names are alike, or have no Latin letter."""
    letters = unicodedata.normalize("NFKD", company.name).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall("[a-z0-9]+", letters))[:_SLUG_LENGTH].strip("-") or "company"
    digest = hashlib.sha256(company.id.encode()).hexdigest()[:8]
    return project.reports / "companies" / f"{slug}-{digest}-{month}.html"


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _listed(companies: list[Company]) -> str:
    return listed([f"{company.name} (id {company.id})" for company in companies], _NEAR_MATCHES)
