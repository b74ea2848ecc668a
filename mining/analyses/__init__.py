"""One step for each result."""
