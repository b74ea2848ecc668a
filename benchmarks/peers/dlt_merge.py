"""A simulated inbox merged into DuckDB by dlt, through Arrow, with no validation."""

import time

started = time.perf_counter()

import json  # noqa: E402
import resource  # noqa: E402
import sys  # noqa: E402
from pathlib import Path  # noqa: E402

import dlt  # noqa: E402
from pyarrow import csv  # noqa: E402

KEYS = {
    "POM_ORDER_HEADERS_": {"primary_key": "ORDER_NUMBER"},
    "POM_ORDER_LINES_": {"merge_key": "ORDER_NUMBER"},
    "eProc_INVOICE_": {"primary_key": "pkid"},
    "eProc_INVOICELINE_": {"merge_key": "invoice_id"},
}

inbox, scratch = map(Path, sys.argv[1:])
resources = [
    dlt.resource(
        (csv.read_csv(file) for file in sorted(inbox.glob(f"{prefix}*"))),
        name=prefix,
        write_disposition="merge",
        **key,
    )
    for prefix, key in KEYS.items()
]
destination = dlt.destinations.duckdb(str(scratch / "dlt.duckdb"))
dlt.pipeline("orders", pipelines_dir=str(scratch / "dlt"), destination=destination).run(resources)
print(
    json.dumps(
        [time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9]
    )
)
