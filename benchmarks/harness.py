"""What the benchmarks share: data, peers in their own environments, and the pages they write."""

import json
import os
import platform
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("SPENDTIDE_REFERENCE_DATA", ROOT.parent / "shared" / "data"))
UV = os.environ.get("UV", "uv")
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def run_peer(script, requirements, *arguments, env=None):
    """Runs benchmarks/peers/`script` with only `requirements` installed. Its last line is JSON."""
    uv = [UV, "run", "--quiet", "--isolated", "--no-project"]
    command = [
        *uv,
        *(f"--with={name}" for name in requirements),
        "python",
        ROOT / "benchmarks/peers" / script,
    ]
    said = subprocess.check_output([*command, *map(str, arguments)], env=os.environ | (env or {}), text=True)
    return json.loads(said.splitlines()[-1])


def hardware():
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    cpu = model[1] if model else platform.processor()
    return f"{cpu}, {os.cpu_count()} cores, Python {platform.python_version()}"


def table(header, rows):
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))


def write_section(page, title, body):
    """Replaces the `## title` section of docs/`page`, or adds it."""
    path = ROOT / "docs" / page
    section = f"## {title}\n\n{body.strip()}\n\n"
    text, found = re.subn(
        rf"(?ms)^## {re.escape(title)}\n.*?(?=^## |\Z)", lambda _: section, path.read_text()
    )
    path.write_text((text if found else f"{text.rstrip()}\n\n{section}").rstrip() + "\n")
    print(section)
