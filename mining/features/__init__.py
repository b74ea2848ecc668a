"""Steps that build the monthly feature tables."""
