"""Each shape and dtype that the walk infers is the one that TensorFlow gives.

One program evaluates each line of `shape_expressions.txt` on several kinds of input. It is linted, and run.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tf_lint
from tf_lint.analysis import shapes, tables
from tf_lint.analysis.models import layer_shapes, op_shapes
from tf_lint.analysis.models.registry import model
from tf_lint.analysis.tensors import dtype_of, shape_of

LINES = Path(__file__).with_name("shape_expressions.txt").read_text(encoding="utf-8").splitlines()
EXPRESSIONS = {line.lstrip("~"): line[0] != "~" for line in LINES if line and line[0] != "#"}
"""Whether each must get its whole shape."""

FULL = {"x": [8, 4], "ids": [8, 5], "seq": [8, 5, 6], "im": [8, 12, 10, 3], "vol": [8, 6, 6, 6, 2]}
INPUTS = {
    "eager": FULL,
    "graph": FULL,
    "open batch": {name: [None, *shape[1:]] for name, shape in FULL.items()},
    "open lengths": {name: [None] * (len(shape) - 1) + shape[-1:] for name, shape in FULL.items()},
    "no rank": FULL,
    "wiring": {name: [None, *shape[1:]] for name, shape in FULL.items()},
}

START = """
import tensorflow as tf
import keras
from keras import layers as L, ops
from tensorflow.keras import backend as K
from shape_test import show

w, b = tf.Variable(tf.ones([4, 3])), tf.ones([4])

class Doubled(L.Dense):
    def call(self, y):
        return tf.tile(super().call(y), [1, 2])

class Halved(L.Layer):
    def call(self, y):
        return y[:, ::2]

given = keras.Input([4])
functional = keras.Model(given, L.Dense(2)(L.Dense(3)(given)))
summed = keras.Model(given, L.Lambda(lambda y: tf.reshape(y, [-1, 2]))(given))

def narrowing(y, count):
    units = 16
    for _ in range(count):
        units //= 2
        y = L.Dense(units)(y)
    return y

def pooled(y, count):
    for _ in range(count):
        y = L.MaxPooling2D(padding="same")(y)
        last = y[:, 0]
    return last
"""
# What runs in place of the model below. An expression that raises on one kind of input is left out there.
SHOW = """
import atexit, json, pathlib
SEEN = {}
def show(key, value):
    dtype = getattr(value.dtype, "name", value.dtype)
    is_ranked = getattr(value.shape, "rank", 0) is not None
    SEEN[key] = [list(value.shape) if is_ranked else None, dtype]
atexit.register(lambda: pathlib.Path("seen.json").write_text(json.dumps(SEEN)))
"""
INFERRED = {}


@model("shape_test: show")
def _show(walk, call):
    key, value = call.positional
    INFERRED.setdefault(key.value, value)  # later walks are for older releases
    return value


def statement(kind, expression):
    """Gives a top-level statement of its own to each case, so that no bound of the walk cuts one short."""
    names = [name for name in FULL if re.search(rf"\b{name}\b", expression)]
    made = {"eager": "tf.ones({}, {})", "wiring": "keras.Input(batch_shape={}, dtype={})"}
    maker = made.get(kind, "tf.TensorSpec({}, {})")
    values = [maker.format(INPUTS[kind][name], "'int32'" if name == "ids" else "'float32'") for name in names]
    number = "tf.constant(2)" if kind in made else "tf.TensorSpec([], 'int32')"
    # The file must not mention this format, or the walk would doubt the default one.
    code = expression.replace("FIRST", "'channels_' + 'first'")
    if kind == "no rank":
        code = re.sub(r"\b(x|ids|seq|im)\b(?![=.])", r"tf.py_function(abs, [\1], \1.dtype)", code)
    function = f"lambda {', '.join([*names, 'n'])}: show({f'{kind}: {expression}'!r}, {code})"
    run = (
        f"({function})" if kind in made else f"tf.function({function}, autograph=False).get_concrete_function"
    )
    return f"try:\n    {run}({', '.join([*values, number])})\nexcept Exception:\n    pass\n"


def cases():
    for kind in INPUTS:
        for expression in EXPRESSIONS:
            is_for_keras = not expression.startswith(("tf.", "K."))
            is_layer = expression.startswith(("L.", "keras."))
            if (kind != "wiring" or is_for_keras) and (kind != "no rank" or not is_layer):
                yield kind, expression


def program():
    return START + "".join(statement(*case) for case in cases())


@pytest.fixture(scope="module")
def inferred():
    crashes = [each.message for each in tf_lint.lint_source(program()) if each.code == "TF001"]
    assert not crashes
    return dict(INFERRED)


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shapes")
    (folder / "shape_test.py").write_text(SHOW, encoding="utf-8")
    (folder / "main.py").write_text(program(), encoding="utf-8")
    subprocess.run([sys.executable, "main.py"], cwd=folder, check=True, capture_output=True)
    return json.loads((folder / "seen.json").read_text(encoding="utf-8"))


def is_right(value, real_shape, real_dtype):
    shape, dtype = shape_of(value), dtype_of(value)
    if dtype not in (None, real_dtype) and not (dtype == shapes.FLOATING and "float" in real_dtype):
        return False
    if real_shape is None:
        return shapes.rank(shape) is None and not any(isinstance(size, int) for size in shape)
    if shapes.rankless_origin(shape):
        return False
    if shapes.rank(shape) not in (None, len(real_shape)) or len(shape) - 1 > len(real_shape):
        return False
    return all(
        real is None if shapes.is_open(size) else size == real or not isinstance(size, int)
        for size, real in zip(shape, real_shape, strict=False)
    )


@pytest.mark.slow
def test_no_inferred_shape_or_dtype_is_wrong(inferred, seen):
    wrong = [
        f"{key}: {inferred[key]!r}, not {real}"
        for key, real in seen.items()
        if not is_right(inferred[key], *real)
    ]
    assert wrong == []


@pytest.mark.slow
def test_each_expression_runs(seen):
    assert [
        each for each in EXPRESSIONS if f"open batch: {each}" not in seen or f"eager: {each}" not in seen
    ] == []


@pytest.mark.parametrize("kind", ["eager", "graph"])
def test_known_inputs_give_whole_shapes(inferred, kind):
    found = {
        each: shape_of(inferred[f"{kind}: {each}"]) for each, is_whole in EXPRESSIONS.items() if is_whole
    }
    assert {
        each: shape for each, shape in found.items() if not all(type(size) is int for size in shape)
    } == {}


def test_each_rule_has_an_expression():
    text = "\n".join(EXPRESSIONS)
    prefixes = {"ops": "keras.ops", "K": "keras.backend", "L": "keras.layers", "tf": "tf"}
    used = {
        tables.canonical(prefixes[root] + rest)
        for root, rest in re.findall(r"\b(ops|K|L|tf)(\.[\w.]+)", text)
    }
    assert {*op_shapes.rules(), *layer_shapes.rules()} - used == set()
