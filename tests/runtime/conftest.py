import pytest

from tests.runtime.harness import observed, write_program


@pytest.fixture
def observe(tmp_path):
    """Runs the program made of these parts, with the probe inside."""
    return lambda *parts, **plan: observed(write_program(tmp_path, *parts), **plan)
