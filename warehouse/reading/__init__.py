"""From one file, or one query, to typed rows."""
