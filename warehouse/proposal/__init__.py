"""From the user's files to a proposed spendtide.toml."""
