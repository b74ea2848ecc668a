"""All that cannot be computed again. Everything else in a project is derived from it."""
