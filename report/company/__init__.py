"""A company's own pack: its report and export, drawn from a database that holds no other company."""
