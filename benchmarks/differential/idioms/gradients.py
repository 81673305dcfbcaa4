"""Gradients that a tape cannot give."""

from __future__ import annotations

from benchmarks.differential.parts import Idiom

_WEIGHT = "weight = tf.Variable(2.0)"
_NONE_AS_OPERAND = ("TypeError", "ValueError")


def _forward_pass(before: str, under: str) -> str:
    return f"""
        {before}
        with tf.GradientTape() as tape:
            {under}
            loss = tf.reduce_sum(guess * guess)
        return x + tape.gradient(loss, weight)
        """


def _two_questions(options: str) -> str:
    return f"""
        with tf.GradientTape({options}) as tape:
            square, cube = weight**2, weight**3
        return x + tape.gradient(square, weight) + tape.gradient(cube, weight)
        """


IDIOMS = (
    Idiom(
        "forward-pass-before-tape",
        "TF205",
        _forward_pass("guess = weight * x", "pass"),
        _WEIGHT,
        raises=_NONE_AS_OPERAND,
    ),
    Idiom(
        "target-before-tape", "TF205", _forward_pass("goal = weight * x", "guess = weight + goal"), _WEIGHT
    ),
    Idiom(
        "rounded-under-tape",
        "TF205",
        _forward_pass("pass", "guess = tf.round(weight * x)"),
        _WEIGHT,
        raises=_NONE_AS_OPERAND,
    ),
    Idiom(
        "straight-through",
        "TF205",
        _forward_pass("pass", "guess = weight + tf.stop_gradient(tf.round(weight) - weight)"),
        _WEIGHT,
    ),
    Idiom("tape-asked-twice", "TF205", _two_questions(""), _WEIGHT, raises=("RuntimeError",)),
    Idiom("persistent-tape", "TF205", _two_questions("persistent=True"), _WEIGHT),
)
