"""TensorFlow judges `programs/gradients.txt` and `programs/shared_state.txt`."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.analysis.test_programs import CASE
from tests.expectations import marks

# It prints, for each program, what it raises, or `None` if that is all that its `slopes` are.
RUN = """
import json, runpy, sys
import keras
import numpy as np
import tensorflow as tf

def failure_of(path):
    try:
        slopes = runpy.run_path(path, {"keras": keras, "np": np, "tf": tf}).get("slopes", 0)
    except Exception as error:
        return str(error)
    return "None" if all(slope is None for slope in tf.nest.flatten(slopes)) else ""

print(json.dumps([failure_of(path) for path in sys.argv[1:]]))
"""
FAILURES = {
    "TF203": "has no attribute 'assign",
    "TF204": "originally built with",
    "TF205": "^None$|non-persistent",
    "TF703": "Mixing different",
    "TF706": "untracked",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gradients.txt", "shared_state.txt"])
def test_a_program_fails_just_where_a_finding_is_expected(name, tmp_path):
    text = (Path(__file__).parent / "programs" / name).read_text(encoding="utf-8")
    programs = dict(CASE.findall(text))
    paths = [tmp_path / f"program_{number}.py" for number in range(len(programs))]
    for path, program in zip(paths, programs.values(), strict=True):
        path.write_text(program, encoding="utf-8")
    run = subprocess.run([sys.executable, "-c", RUN, *paths], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    for (title, program), failure in zip(programs.items(), json.loads(run.stdout), strict=True):
        expected = [FAILURES[code] for _, code in marks(program)]
        assert re.search(expected[0] if expected else "^$", failure), (title, failure)
