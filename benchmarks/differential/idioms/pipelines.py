"""Pipelines that silently give the wrong rows. Each program keeps what its passes saw."""

from __future__ import annotations

from benchmarks.differential.parts import Idiom, Trait

_EPOCHS = """
        rows = tf.data.Dataset.from_tensor_slices(x){}
        for epoch in range(2):
            totals.append(sum(float(tf.reduce_sum(row)) for row in rows))
        return x
        """
_NOISE = ".map(lambda row: row + tf.random.normal([]))"
_SPLIT = """
        rows = tf.data.Dataset.range(60).shuffle(60, seed=1{})
        shared.update(set(rows.take(30).as_numpy_iterator()) & set(rows.skip(30).as_numpy_iterator()))
        return x
        """

IDIOMS = (
    Idiom(
        "draw-before-cache",
        "TF110",
        _EPOCHS.format(f"{_NOISE}.cache()"),
        setup="totals = []",
        shows="len(set(totals)) < len(totals)",
        traits=Trait.EAGER,
        tracer="untraced",
    ),
    Idiom(
        "draw-after-cache",
        "TF110",
        _EPOCHS.format(f".cache(){_NOISE}"),
        setup="totals = []",
        traits=Trait.EAGER,
        tracer="untraced",
    ),
    Idiom(
        "reshuffled-split",
        "TF111",
        _SPLIT.format(""),
        setup="shared = set()",
        shows="bool(shared)",
        traits=Trait.EAGER,
        tracer="untraced",
    ),
    Idiom(
        "fixed-split",
        "TF111",
        _SPLIT.format(", reshuffle_each_iteration=False"),
        setup="shared = set()",
        traits=Trait.EAGER,
        tracer="untraced",
    ),
)
