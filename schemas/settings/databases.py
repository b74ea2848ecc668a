"""The settings with which an export is read from a database."""

import re
from typing import Annotated
from urllib.parse import unquote

from pydantic import AfterValidator, Field

from .section import Section

VARIABLE = re.compile(r"\$\{(\w+)\}")
_PASSWORD = re.compile(r"://[^:/]*:(.*)@")
_SECRET_OPTION = re.compile(r"(?i)(?:password|passwd|pwd|secret|token)\s*=([^&;]*)")
_SELECT = re.compile(r"(?is)(?:\s|\(|--[^\n]*\n|/\*.*?\*/)*(?:select|with)\b")


def passwords_in(url: str) -> list[str]:
    return [text for text in (*_PASSWORD.findall(url), *_SECRET_OPTION.findall(unquote(url))) if text]


def _without_password(url: str) -> str:
    if "://" not in url and not VARIABLE.fullmatch(url):
        raise ValueError('write a URL, like "postgresql://reader:${ERP_PASSWORD}@host/erp".')
    if not all(map(VARIABLE.fullmatch, passwords_in(url))):
        raise ValueError(
            "the URL holds a password, and this file is archived. Write ${ERP_PASSWORD} in its place, "
            "and set that environment variable."
        )
    return url


def _select(query: str) -> str:
    if not _SELECT.match(query):
        raise ValueError("write one SELECT statement.")
    return query.strip().rstrip(";")


DatabaseUrl = Annotated[str, AfterValidator(_without_password)]
Select = Annotated[str, AfterValidator(_select)]


class Window(Section):
    column: str = Field(min_length=1)
    """The query's column with the order's date."""
    months: int = Field(ge=1, le=1200)
    """How many calendar months are read again, counting that of the last extract."""
