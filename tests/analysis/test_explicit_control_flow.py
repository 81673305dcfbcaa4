"""TensorFlow judges `programs/explicit_control_flow.txt`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.analysis.test_programs import CASE
from tests.expectations import marks

RUN = """
import json, runpy, sys
import keras, numpy as np, tensorflow as tf

def raises(path):
    try:
        runpy.run_path(path, {"keras": keras, "np": np, "tf": tf})
    except (AssertionError, AttributeError, TypeError, ValueError):
        return True
    return False

print(json.dumps(list(map(raises, sys.argv[1:]))))
"""


@pytest.mark.slow
def test_a_program_raises_just_where_a_finding_is_expected(tmp_path):
    text = (Path(__file__).parent / "programs" / "explicit_control_flow.txt").read_text(encoding="utf-8")
    programs = dict(CASE.findall(text))
    paths = [tmp_path / f"program_{number}.py" for number in range(len(programs))]
    for path, program in zip(paths, programs.values(), strict=True):
        path.write_text(program, encoding="utf-8")
    run = subprocess.run([sys.executable, "-c", RUN, *paths], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    raised = dict(zip(programs, json.loads(run.stdout), strict=True))
    assert raised == {title: bool(marks(program)) for title, program in programs.items()}
