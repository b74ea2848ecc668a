"""A package for each analysis, with its tables, steps, findings and views."""
