"""Features, analyses and the algorithms beneath them."""
