"""The installed commands, run as a user would."""

import os
import subprocess
import sys
from pathlib import Path

BIN = Path(sys.executable).parent


def environment(**extra):
    return {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")} | extra


def command(*arguments):
    return [BIN / "spendtide", *map(str, arguments)]


def spendtide(*arguments, cwd=None, env=None, **options):
    return subprocess.run(
        command(*arguments), cwd=cwd, env=env or environment(), capture_output=True, text=True, **options
    )
