import gc

import pytest
from hypothesis import HealthCheck, settings

from tests.frontends.project import Project

pytest_plugins = ["tests.release"]

# The same examples on every run; `--hypothesis-profile thorough` looks for new failures.
settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("quick"), derandomize=False, max_examples=5000)
settings.load_profile("quick")


def pytest_collection_finish():
    """Or each full collection of garbage would go through thousands of collected tests."""
    gc.freeze()


@pytest.fixture
def project(tmp_path):
    """An empty folder in which to run the installed command."""
    return Project(tmp_path / "project")
