"""The API tables, generated and written by hand, hold against the installed TensorFlow and Keras."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
SUBJECTS = ["names", "signatures", "ops", "layers", "makers", "refusals", "axes", "needs_rank", "xla"]


@pytest.fixture(scope="module")
def disagreements():
    # In a process of its own: after TensorFlow has run an op, forking is no longer safe.
    run = subprocess.run(
        [sys.executable, "-m", "tests.tables.probe", *SUBJECTS], cwd=ROOT, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr[-2000:]
    return json.loads(run.stdout.splitlines()[-1])


@pytest.mark.parametrize("subject", SUBJECTS)
def test_tensorflow_agrees_with_the_table(disagreements, subject):
    assert disagreements[subject] == []
