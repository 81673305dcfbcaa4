"""The API tables, generated and written by hand, hold against the installed TensorFlow and Keras."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
SUBJECTS = ["names", "ops", "layers", "python_only", "needs_rank", "xla"]


def test_tensorflow_agrees_with_the_tables():
    # In a process of its own: after TensorFlow has run an op, forking is no longer safe.
    run = subprocess.run(
        [sys.executable, "-m", "tests.tables.probe", *SUBJECTS], cwd=ROOT, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr[-2000:]
    assert json.loads(run.stdout.splitlines()[-1]) == {subject: [] for subject in SUBJECTS}
