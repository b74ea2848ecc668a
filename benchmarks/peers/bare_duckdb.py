"""The floor: a simulated inbox into DuckDB tables, with no checks at all."""

import sys
from pathlib import Path

import duckdb

inbox, database = map(Path, sys.argv[1:])
with duckdb.connect(database) as connection:
    for table in {file.stem.rstrip("0123456789-") for file in inbox.iterdir()}:
        files = [str(file) for file in inbox.iterdir() if file.stem.rstrip("0123456789-") == table]
        connection.execute(f'CREATE TABLE "{table}" AS FROM read_csv($files)', {"files": files})
