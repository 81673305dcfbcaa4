"""TensorFlow judges `programs/pipelines.txt`: each program measures whether its pipeline does harm."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.analysis.test_programs import CASE
from tests.expectations import marks

MEASURE = """
import json, runpy, sys
import keras, numpy as np, tensorflow as tf

FOLDER = "pictures"
PICTURES = np.random.default_rng(0).random((32, 4, 4, 3), "float32")
for number in range(64):
    picture = tf.io.encode_png(np.full((2, 2, 3), number, "uint8"))
    tf.io.write_file(f"{FOLDER}/{number % 2}/{number}.png", picture)

def values_of(rows):
    firsts = (tf.nest.flatten(row)[0] for row in rows.as_numpy_iterator())
    return [value for first in firsts for value in np.ravel(first).tolist()]

def has_copies(rows):
    values = values_of(rows)
    return len(set(values)) <= len(values) // 2

def is_frozen(rows):
    return values_of(rows) == values_of(rows)

def overlap(one, other):
    return not set(values_of(one)).isdisjoint(values_of(other))

def are_apart(pairs):
    return any(np.any(one != other) for one, other in pairs.as_numpy_iterator())

def small_model():
    model = keras.Sequential([keras.layers.Flatten(), keras.layers.Dense(1)])
    model.compile("sgd", "mae")
    return model

print(json.dumps([runpy.run_path(path, globals())["is_harmed"] for path in sys.argv[1:]]))
"""


@pytest.mark.slow
def test_a_pipeline_does_harm_just_where_a_finding_is_expected(tmp_path):
    text = (Path(__file__).parent / "programs" / "pipelines.txt").read_text(encoding="utf-8")
    programs = dict(CASE.findall(text))
    paths = [tmp_path / f"program_{number}.py" for number in range(len(programs))]
    for path, program in zip(paths, programs.values(), strict=True):
        path.write_text(program, encoding="utf-8")
    command = [sys.executable, "-c", MEASURE, *paths]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    harmed = dict(zip(programs, json.loads(run.stdout.splitlines()[-1]), strict=True))
    assert harmed == {title: bool(marks(program)) for title, program in programs.items()}
