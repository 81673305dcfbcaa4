"""What must cross the edge of a graph op: the results of callbacks, and the items of a list."""

from __future__ import annotations

from benchmarks.differential.parts import Idiom, Trait

_SUMS = """
        sums = [x, x]
        for _ in tf.range(2):
            {}
        return sums[0] + sums[1]
        """
_MAPPED = """
        def halve(row):
            return row / 2 if tf.reduce_max(row) > 1 else row
        fill = tf.function(lambda rows: tf.map_fn(halve, rows), autograph={})
        """

IDIOMS = (
    Idiom(
        "cond-returns-nothing",
        "TF304",
        """
        tf.cond(tf.reduce_sum(x) > 0, lambda: x * 2, lambda: None)
        return x
        """,
        raises=("ValueError",),
    ),
    Idiom(
        "cond-returns-pairs",
        "TF304",
        "return tf.cond(tf.reduce_sum(x) > 0, lambda: (x, 1), lambda: (x * 2, 2))[0]",
    ),
    Idiom(
        "items-replaced",
        "TF301",
        _SUMS.format("for i in range(2): sums[i] = sums[i] + x"),
        raises=("InaccessibleTensorError", "TypeError"),
        traits=Trait.BRANCHES,
    ),
    Idiom(
        "list-replaced", "TF301", _SUMS.format("sums = [part + x for part in sums]"), traits=Trait.BRANCHES
    ),
    Idiom(
        "map-fn-without-autograph",
        "TF308",
        "return fill(x)",
        setup=_MAPPED.format(False),
        raises=("OperatorNotAllowedInGraphError",),
    ),
    Idiom("map-fn-with-autograph", "TF308", "return fill(x)", setup=_MAPPED.format(True)),
)
