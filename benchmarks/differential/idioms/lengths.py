"""Lengths that the data decides, and those that only seem to."""

from __future__ import annotations

from benchmarks.differential.parts import Idiom, Trait

_TOTAL = """
@tf.function
def total(values):
    return tf.reduce_sum(tf.cast(values, tf.float32))
"""
_IS_RETRACED = "total.experimental_get_tracing_count() > 3"

IDIOMS = (
    Idiom(
        "masked-length",
        "TF403",
        setup=_TOTAL,
        body="""
        for _ in range(12):
            total(tf.where(tf.random.uniform([4096]) < 0.5))
        return x
        """,
        shows=_IS_RETRACED,
        traits=Trait.EAGER,
        tracer="untraced",
    ),
    Idiom(
        "one-hot-mask",
        "TF403",
        setup=_TOTAL,
        body="""
        for position in range(1, 13):
            total(tf.where(tf.one_hot(position, 16) > 0))
        return x
        """,
        traits=Trait.EAGER,
        tracer="untraced",
    ),
    Idiom(
        "rounded-length",
        "TF403",
        setup=_TOTAL,
        body="""
        for length in range(1, 12):
            total(tf.ones([(length + 7) // 8 * 8]))
        return x
        """,
        traits=Trait.EAGER,
        tracer="untraced",
    ),
)
