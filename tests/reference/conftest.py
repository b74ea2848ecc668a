import pytest
from filelock import FileLock
from support.commands import spendtide
from support.projects import example_project


@pytest.fixture(scope="session")
def example(reference_data, shared_folder):
    """The folder of an example, run through Prefect once for all workers. Tests only read it."""

    def example(name):
        with FileLock(shared_folder / f"{name}.lock"):
            if not (shared_folder / name).exists():
                result = spendtide("run", "--project", example_project(name, reference_data, shared_folder))
                assert result.returncode == 0, result.stderr
        return shared_folder / name

    return example
