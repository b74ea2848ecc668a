"""spendtide.toml, a module for each part of it."""
