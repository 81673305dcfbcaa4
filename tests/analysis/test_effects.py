"""TensorFlow judges `effects.txt` and `captured_items.txt`: each runs as a graph and eagerly."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.analysis.test_programs import CASE
from tests.expectations import marks

# It prints, for each program, whether its `results` differ. None stands for a symbolic tensor.
COMPARE = """
import json, runpy, sys
import numpy as np
import tensorflow as tf

def results_of(path, is_eager):
    tf.config.run_functions_eagerly(is_eager)
    results = runpy.run_path(path, {"np": np, "tf": tf})["results"]
    return [None if tf.is_symbolic_tensor(result) else np.asarray(result).tolist() for result in results]

print(json.dumps([results_of(path, False) != results_of(path, True) for path in sys.argv[1:]]))
"""


@pytest.mark.slow
def test_a_graph_differs_from_eager_mode_just_where_a_finding_is_expected(tmp_path):
    files = (Path(__file__).parent / "programs" / name for name in ("effects.txt", "captured_items.txt"))
    programs = dict(case for file in files for case in CASE.findall(file.read_text(encoding="utf-8")))
    paths = [tmp_path / f"program_{number}.py" for number in range(len(programs))]
    for path, program in zip(paths, programs.values(), strict=True):
        path.write_text(program, encoding="utf-8")
    run = subprocess.run([sys.executable, "-c", COMPARE, *paths], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    differs = dict(zip(programs, json.loads(run.stdout), strict=True))
    assert differs == {title: bool(marks(program)) for title, program in programs.items()}
