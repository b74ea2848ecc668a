"""Classification by association rules."""
