"""Everything that touches export files or DuckDB."""
