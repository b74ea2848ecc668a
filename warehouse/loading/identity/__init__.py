"""Who is who: one id for each buyer, company and supplier, however the exports spell it."""
