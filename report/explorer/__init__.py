"""A local web app on the published warehouse, from any total down to the rows of a file."""
