"""When two texts of the user's are the same name."""

import polars as pl


def spelling(name: pl.Expr) -> pl.Expr:
    """Ignoring only case and spacing."""
    return name.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()
