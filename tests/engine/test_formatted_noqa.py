"""`--add-noqa`, then a formatter."""

import black
import pytest

from tests.frontends.project import TWO_MISTAKES
from tf_lint.config.configuration import Configuration
from tf_lint.config.options import Options
from tf_lint.engine.fixing import Rewriter
from tf_lint.engine.linter import Linter

# On one line, TF204 speaks for the two TF404.
FOLDS = """\
import keras
import tensorflow as tf


@tf.function
def train_step(model, optimizer, x):
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(model(x))
    optimizer.apply_gradients(zip(tape.gradient(loss, model.weights), model.weights))


for fold in range(3):
    train_step(keras.Sequential([keras.layers.Dense(1)]), keras.optimizers.Adam(), tf.ones([2, 2]))
"""


def with_body(body):
    return TWO_MISTAKES.replace("print(x)\n    return x + np.random.normal()", body)


def findings(project):
    linter = Linter(Configuration(Options(project.root, extend_select=("TF002",))))
    found = linter.findings(linter.check(linter.find_targets([project.root])))
    return [(each.code, each.location.row) for each in found]


@pytest.mark.parametrize("width", [20, 45])
@pytest.mark.parametrize(
    "code",
    [
        with_body("print('the value of x is now', x, 'and no other')"),
        with_body("return tf.add(x * np.random.normal(), x * np.random.uniform()), print(x)"),
        with_body("return tf.add(\n        x * np.random.normal() + x * np.random.uniform(),\n        x)"),
        with_body("if x.numpy() > 1000000 and some_long_condition:\n        return x"),
        FOLDS,
    ],
    ids=["call", "several", "inside brackets", "header", "one that yields"],
)
def test_the_comments_still_suppress_and_none_is_unused(project, code, width):
    path, linter = project.write("train.py", code), Linter()
    assert Rewriter(linter, [linter.target(path)], write=True).add_noqa() == []
    assert "# noqa" in project.read("train.py")
    project.write("train.py", black.format_str(project.read("train.py"), mode=black.Mode(line_length=width)))
    assert findings(project) == []


def test_a_comment_covers_no_other_statement_and_no_neighbour_of_its_own_finding(project):
    body = """print(x)
    print(
        x
    )  # noqa: TF101
    return tf.add(
        x * np.random.normal(),
        x * np.random.uniform(),  # noqa: TF104
    )"""
    project.write("train.py", with_body(body))
    assert findings(project) == [("TF101", 7), ("TF104", 12)]
