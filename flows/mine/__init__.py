"""Any method on any file or SQL query."""
