"""TensorFlow judges `programs/gradients.txt`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.analysis.test_programs import CASE
from tests.expectations import marks

# It prints, for each program, whether it gets no gradient.
RUN = """
import json, runpy, sys
import keras
import numpy as np
import tensorflow as tf

def is_lost(path):
    try:
        slopes = runpy.run_path(path, {"keras": keras, "np": np, "tf": tf})["slopes"]
    except RuntimeError as error:
        assert "non-persistent" in str(error), error
        return True
    return all(slope is None for slope in tf.nest.flatten(slopes))

print(json.dumps([is_lost(path) for path in sys.argv[1:]]))
"""


@pytest.mark.slow
def test_a_gradient_is_lost_just_where_a_finding_is_expected(tmp_path):
    text = (Path(__file__).parent / "programs" / "gradients.txt").read_text(encoding="utf-8")
    programs = dict(CASE.findall(text))
    paths = [tmp_path / f"program_{number}.py" for number in range(len(programs))]
    for path, program in zip(paths, programs.values(), strict=True):
        path.write_text(program, encoding="utf-8")
    run = subprocess.run([sys.executable, "-c", RUN, *paths], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    is_lost = dict(zip(programs, json.loads(run.stdout), strict=True))
    assert is_lost == {title: bool(marks(program)) for title, program in programs.items()}
