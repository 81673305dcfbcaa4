"""`verify --library`. A line that ends in a code must get that finding, and no other line any."""

import json
import re
from textwrap import dedent

import pytest

from runtime_checker.verify import library
from tests.runtime.harness import IMPORTS, observed, write_program

LIBRARY = '''
import functools

def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)
    return wrapper

class Flatten(keras.layers.Layer):
    def call(self, x, scale=1.0):
        return tf.reshape(x, [x.shape[0], -1]) * scale  # TF502
class Noise(keras.layers.Layer):
    def __init__(self, kind):
        super().__init__()
        self.kind = kind
    def call(self, x):
        if self.kind == "normal":
            return x + tf.random.normal(x.shape)  # TF502
        return x + tf.random.uniform(tf.shape(x))
class Peak(keras.layers.Layer):
    def call(self, x):
        return x / x.numpy().max()  # TF501
class Diagonal(keras.layers.Layer):
    def call(self, x):
        return x @ np.eye(tf.shape(x)[-1], dtype="float32")  # TF501
class Contrast(keras.losses.Loss):
    def call(self, wanted, given):
        return tf.reduce_sum(tf.matmul(wanted, given, transpose_b=True) * tf.eye(given.shape[0]), 1)  # TF502
class Count(keras.metrics.Sum):
    def update_state(self, wanted, given, sample_weight=None):
        super().update_state(tf.ones([given.shape[0]]))  # TF502
class Pool:
    @staticmethod
    def mean(x):
        return tf.reduce_sum(x) / x.shape[0]  # TF502
    @tf.function
    def ones(self, x):
        return tf.ones([x.shape[0], 1])  # TF502
@logged
def rows(x):
    return _stacked(x)
def _stacked(x):
    return tf.stack([x[row] for row in range(x.shape[0])])  # TF502
def from_numpy(x):
    return tf.zeros(x.shape, x.dtype)  # TF502
def scaled(x):
    return x / x.numpy().max()  # TF501
def lookup(ids):
    return tf.gather(tf.ones([9, 2]), ids)

def to_list(x):
    return x.numpy().tolist()
def median(x):
    return tf.constant(np.median(x.numpy(), axis=1))
def clipped(x):
    """Only for eager mode."""
    return x / x.numpy().max()
def centred(x):
    return tf.identity(x - np.mean(x))
def block(x):
    return keras.layers.Dense(2)(x)
def on_host(x):
    return x / x.numpy().max()
def wrapped(x):
    return tf.py_function(on_host, [x], x.dtype)
def as_tensor(array: np.ndarray):
    return tf.reshape(array, [array.shape[0], -1])
def mapped(x, function):
    return function(x)

def plus_identity(x):
    return x + tf.eye(x.shape[0])
def positions(x):
    return x + np.arange(x.shape[0], dtype="float32")[:, None]
def turned(x):
    return tf.reshape(tf.transpose(x), [x.shape[1], x.shape[0]])
def penalty(kernel):
    return tf.reduce_sum(kernel) / kernel.shape[0]
def unit(x):
    return x / x.shape[0]
def strict(x):
    if x.shape[0] is None:
        raise ValueError("the size of the batch is None")
    return x
def checked(x):
    if x.shape.rank != 2:
        raise ValueError(f"{x.numpy()} is no matrix")
    return x
def saved(x, path):
    with open(path, "a") as file:
        file.write("once")
    return tf.zeros(x.shape)
def read(x, file):
    return x + len(file.read())
'''
CALLS = """
from layers import *
x, ones = tf.reshape(tf.range(6.0), [2, 3]), tf.ones([3, 3])
Flatten()(x, scale=2.0), Noise("uniform")(x), Noise("normal")(ones), Peak()(x)
Diagonal()(x), Contrast()(x, x), Count().update_state(x, x), Pool.mean(x), (pool := Pool()).ones(x)
rows(x), from_numpy(np.ones((1, 2))), scaled(x), lookup(tf.constant([[1], [2]]))
to_list(x), median(x), clipped(x), centred(np.ones((2, 2))), block(x), wrapped(x), as_tensor(np.ones((2, 2)))
mapped(x, lambda x: tf.zeros(x.shape))
plus_identity(ones), positions(ones), turned(x), penalty(x), unit(x[0]), strict(x)
try:
    checked(x[0])
except ValueError:
    pass
saved(x, __file__ + ".log")
with open(__file__) as file:
    read(x, file)
"""
OUTCOMES = {
    "failed": "Flatten Noise Peak Diagonal Contrast Count Pool.mean Pool.ones rows from_numpy scaled",
    "traced": "lookup wrapped",
    "eager": "median clipped centred block",
    "no-batch": "as_tensor plus_identity positions turned penalty unit",
    "refuses": "strict",
    "declined": "saved",
    "unrepeatable": "mapped read",
}


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "layers.py").write_text(IMPORTS + LIBRARY.lstrip("\n"))
    program = write_program(folder, CALLS).rename(folder / "test_layers.py")
    return observed(program, library=True).succeeded(), folder


def test_what_raises_is_found_at_the_librarys_line_and_nothing_else_is(seen):
    observation, folder = seen
    lines = enumerate((folder / "layers.py").read_text().splitlines(), start=1)
    expected = {(number, line[-5:]) for number, line in lines if re.search(r"# TF\d+$", line)}
    found = list(library.mistakes(observation.run, ()))
    assert {(mistake.place.line, mistake.code) for mistake in found} == expected
    assert {mistake.place.filename for mistake in found} == {str(folder / "layers.py")}
    assert found[0].evidence.startswith("traced with float32(None, 3), it raised TypeError")


def test_one_line_says_what_was_not_checked(seen):
    observation, folder = seen
    outcomes = {traced.name: outcome for traced, outcome in library.outcomes(observation.run).items()}
    assert outcomes == {name: outcome for outcome, names in OUTCOMES.items() for name in names.split()}
    summary = library.summary(observation.run)
    assert summary.startswith("--library checked 13 of 27 public callables. Not checked: `strict` (refused")
    assert "and 3 more (first axis" in summary and "\n" not in summary
    assert (folder / "test_layers.py.log").read_text() == "once"


def test_the_command_confirms_the_linters_finding_once_and_adds_those_that_it_cannot_see(project):
    source = """
        import tensorflow as tf
        def flat(x):
            size = x.shape[0]
            batch = tf.range(size)
            return tf.reshape(x, [len(batch), -1])
        def hidden(x):
            return tf.zeros(getattr(x, "sha" + "pe"[::1]))
        def accepted(x):
            return tf.zeros(getattr(x, "sha" + "pe"[::1]))  # noqa: TF502
    """
    project.write("shapes/__init__.py", dedent(source).lstrip())
    project.write("conftest.py", "")
    project.write(
        "tests/test_shapes.py",
        """
        import tensorflow as tf
        from shapes import accepted, flat, hidden
        def test_all():
            assert [call(tf.ones([2, 3])).shape for call in (accepted, flat, hidden)] == [(2, 3)] * 3
        """,
    )
    result = project.run("verify", "--library", "--output-format", "json", "--", "pytest")
    report = json.loads(result.stdout)
    findings = [
        (one["location"]["row"], one["code"], one["source"], one["verdict"]) for one in report["findings"]
    ]
    assert findings == [(3, "TF502", "lint", "confirmed"), (7, "TF502", "run", "confirmed")]
    assert (result.returncode, report["program"]["exit_code"], len(report["library"])) == (1, 0, 3)


NOT_FOR_GRAPHS = '''
import sys
def documented(x):
    """Only for eager mode."""
    return tf.zeros(x.shape) + x
def in_batches(x, batch_size=2):
    return tf.concat([x[at : at + batch_size] * 2 for at in range(0, x.shape[0], batch_size)], 0)
class Apply(keras.layers.Layer):
    def __init__(self, function):
        super().__init__()
        self.function = function
    def call(self, x):
        return tf.identity(self.function(x))
def static(x):
    x.shape.assert_is_fully_defined()
    return x
def waits(x, queue):
    return x + queue.get()
def exits(x, state):
    state.is_over and sys.exit(1)
    return x
def ignores(x, lazy):
    return x
def last(x):
    return tf.zeros(x.shape) + x
'''


def test_the_tests_are_left_as_they_were_and_eager_code_gets_no_finding(tmp_path):
    (tmp_path / "layers.py").write_text(IMPORTS + NOT_FOR_GRAPHS)
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests" / "helpers.py").write_text(IMPORTS + "def noise(x): return tf.zeros(x.shape) + x")
    program = write_program(
        tmp_path,
        """
        import collections.abc, os, queue, sys, types
        from layers import *
        sys.path.append(os.path.join(os.path.dirname(__file__), "tests"))
        from helpers import noise
        class Lazy(collections.abc.Sequence):
            reads = 0
            def __len__(self): return 2
            def __getitem__(self, index):
                Lazy.reads += 1
                return [x, x][index]
        x, one, state = tf.reshape(tf.range(6.0), [2, 3]), queue.Queue(), types.SimpleNamespace(is_over=False)
        one.put(1.0)
        documented(x), in_batches(x), Apply(np.sin)(x), static(x), noise(x)
        waits(x, one), exits(x, state), ignores(x, Lazy()), last(x)
        state.is_over = True
        assert Lazy.reads == 0
        """,
    ).rename(tmp_path / "test_layers.py")
    run = observed(program, library=True).succeeded().run
    assert {traced.name: outcome for traced, outcome in library.outcomes(run).items()} == {
        "documented": "eager",
        "in_batches": "eager",
        "Apply": "unrepeatable",
        "static": "refuses",
        "waits": "unrepeatable",
        "exits": "unrepeatable",
        "last": "failed",
    }
