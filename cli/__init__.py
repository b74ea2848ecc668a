"""The `spendtide` command."""
