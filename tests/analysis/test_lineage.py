"""A tensor knows its op, and a size its origin."""

from textwrap import dedent

import pytest

import tf_lint
from tests.expectations import USUAL_IMPORTS, check
from tf_lint.analysis import shapes
from tf_lint.analysis.lineage import surely_depends, upstream, wired_layers
from tf_lint.analysis.models.registry import model
from tf_lint.analysis.values import Op

SHOWN = []


@model("builtins_for_tests: show")
def _show(walk, call):
    SHOWN.append(call.first)
    return call.first


def shown(program):
    """Gives the values that the program passes to `show`."""
    SHOWN.clear()
    assert tf_lint.lint_source(f"{USUAL_IMPORTS}from builtins_for_tests import show\n{dedent(program)}") == []
    return list(SHOWN)


def names(value):
    return sorted(op.name or op.kind for op in upstream([value]))


@pytest.mark.parametrize("product", ["x * weight", "tf.multiply(y=weight, x=x)"])
def test_an_op_has_its_name_inputs_and_site(product):
    x, weight, result = shown(f"x, weight = show(tf.ones([2])), show(tf.Variable(1.0))\nshow({product})")
    assert (result.op.name, result.op.inputs, result.op.site.text) == ("tf.multiply", (x, weight), product)


def test_an_op_knows_the_tapes_that_were_open():
    outside, inner, outer = shown("""
        x = show(tf.ones([2]))
        with tf.GradientTape() as first:
            with tf.GradientTape() as second:
                y = show(x * 2)
            show(y * 2)
    """)
    assert [len(value.op.tapes) for value in (outside, inner, outer)] == [0, 2, 1]
    assert inner.op.tapes[1] is outer.op.tapes[0]


def test_ops_lead_back_through_a_trace_and_a_layer():
    (result,) = shown("""
        dense = keras.layers.Dense(2)
        @tf.function
        def step(x):
            return tf.round(dense(x))
        show(step(tf.ones([1, 2])))
    """)
    assert names(result) == ["Layer.__call__", "input", "step", "tf.ones", "tf.round"]


def test_a_joined_tensor_surely_depends_only_on_what_both_arms_do():
    (result,) = shown("""
        x = tf.ones([2])
        show(tf.round(x) if input() else tf.exp(x))
    """)
    assert names(result) == ["either", "tf.exp", "tf.ones", "tf.round"]
    assert surely_depends(result, lambda op: op.name == "tf.ones", lambda op: True)
    assert not surely_depends(result, lambda op: op.name == "tf.round", lambda op: True)
    assert not surely_depends(result, lambda op: op.name == "tf.ones", lambda op: op.name != "tf.round")


def test_a_long_chain_with_shortcuts_is_searched_once_and_without_recursion():
    depth = 1200
    lines = "x = x + keras.layers.Dense(4)(x)\n" * depth
    (result,) = shown(f"x = keras.Input([4])\n{lines}show(x)")
    assert len(wired_layers(result)) == depth
    asked: list[Op] = []
    assert not surely_depends(result, lambda op: False, lambda op: not asked.append(op))
    assert len(asked) <= 3 * 2 * depth


@pytest.mark.parametrize(
    ("code", "name"),
    [("tf.boolean_mask(x, x > 0)", "tf.boolean_mask"), ("tf.unique(x)[0] * 2", "tf.unique")],
)
def test_a_size_that_the_data_decides_keeps_its_origin_out_of_a_trace(code, name):
    inside, outside = shown(f"""
        @tf.function
        def chosen(x):
            return show({code})
        show(chosen(tf.ones([5])))
    """)
    assert (inside.shape[0], outside.shape[0]) == (shapes.OPEN, shapes.SOME)
    assert inside.shape[0].origin.name == outside.shape[0].origin.name == name


def test_only_the_axis_that_a_loop_resizes_varies():
    check("""
        for end in range(1, 9):
            x = tf.zeros([end, int(input())])
            reveal_type(x)  # reveals: Tensor[float32, (? resized, ?)] {Varies}
            reveal_type(x.shape[0])  # reveals: Unknown {Varies, python-value}
            reveal_type(x.shape[1])  # reveals: Unknown {python-value}
    """)


def test_an_output_that_goes_through_another_function_has_a_gradient():
    check("""
        @tf.function
        def both(x):
            return x * 2, x * 3
        @tf.function
        def square(x):
            return x * x
        x = tf.Variable(1.0)
        with tf.GradientTape(persistent=True) as tape:
            first, second = both(x)
            related, unrelated = square(first) + second, square(second)
        tape.gradient(related, first)
        tape.gradient(unrelated, first)  # expect: TF205
    """)
