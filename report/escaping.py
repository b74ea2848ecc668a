"""Users' text stays text, wherever it is shown."""

import re

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def spreadsheet_text(text: str) -> str:
    """For CSV, which has no other way to say that a cell is not a formula."""
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text


def markdown_text(text: str) -> str:
    """For a table cell. Entities are never read as markup, links or HTML."""
    return re.sub(r"[^\w ,%]|_", lambda mark: f"&#{ord(mark[0])};", " ".join(text.split()))
