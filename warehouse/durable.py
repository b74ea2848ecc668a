"""Putting a file in place so that a power cut leaves the old one or the new one."""

import os
from pathlib import Path


def swap_in(finished: Path, target: Path, mode: int = 0o600) -> None:
    with finished.open("r+b") as file:
        os.fsync(file.fileno())
    finished.chmod(mode)
    finished.replace(target)
