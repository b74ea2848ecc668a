import pytest
from spendtide.simulator import simulate


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("simulated")


@pytest.fixture(scope="session")
def truth(folder):
    return simulate(folder)
