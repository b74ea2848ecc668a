"""Users' text stays text, wherever it is shown."""

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def spreadsheet_text(text: str) -> str:
    """For CSV, which has no other way to say that a cell is not a formula."""
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text
