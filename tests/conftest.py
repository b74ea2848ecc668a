import os
from pathlib import Path

import pytest

REFERENCE_DATA = Path(
    os.environ.get("SPENDTIDE_REFERENCE_DATA", Path(__file__).parents[2] / "shared" / "data")
)


@pytest.fixture(scope="session")
def reference_data():
    if not REFERENCE_DATA.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"No reference data at {REFERENCE_DATA}")
    return REFERENCE_DATA
