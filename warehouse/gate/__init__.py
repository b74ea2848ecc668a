"""Whether a whole month is plausible. pandera judges rows; this judges months."""
