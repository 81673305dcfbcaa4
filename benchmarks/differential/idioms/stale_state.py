"""State that a graph keeps without naming it plainly, and arguments that a graph changes."""

from __future__ import annotations

from benchmarks.differential.parts import Idiom, Trait

_THIN = """
class Thin(tf.keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.dropout = tf.keras.layers.Dropout(0.5)

    @tf.function
    def call(self, x{parameter}):
        return self.dropout(x)

thin = Thin()
least = []
"""
_BOTH_MODES = """
thin(tf.ones([50]), training=True)
least.append(float(tf.reduce_min(thin(tf.ones([50]), training=False))))
"""
_DESCENT = """
weight = tf.Variable(0.0)
optimizer = tf.keras.optimizers.SGD(1.0, clipvalue=1.0)
optimizer.build([weight])

@tf.function
def descend():
    optimizer.apply_gradients([(tf.constant(5.0), weight)])
"""
_DRAW = """
draws = []

@tf.function
def draw():
    return tf.random.normal([])
"""
_GAINS = """
gains = [1.0]
seen = tf.Variable(0.0)
"""
_READS_FIRST_GAIN = """
seen.assign(gains[0])
return x
"""

IDIOMS = (
    Idiom(
        "frozen-training-mode",
        "TF107",
        "return x",
        setup=_THIN.format(parameter=""),
        after=_BOTH_MODES,
        shows="least == [0]",
    ),
    Idiom(
        "given-training-mode",
        "TF107",
        "return x",
        setup=_THIN.format(parameter=", training=None"),
        after=_BOTH_MODES,
    ),
    Idiom(
        "stale-optimizer-setting",
        "TF107",
        "return x",
        setup=_DESCENT,
        after="""
        descend()
        optimizer.clipvalue = 2.0
        descend()
        """,
        shows="float(weight) != -3",
    ),
    Idiom(
        "assigned-learning-rate",
        "TF107",
        "return x",
        setup=_DESCENT,
        after="""
        descend()
        optimizer.learning_rate = 2.0
        descend()
        """,
    ),
    Idiom(
        "stale-seed",
        "TF107",
        "return x",
        setup=_DRAW,
        after="""
        tf.random.set_seed(1)
        draws.append(float(draw()))
        tf.random.set_seed(2)
        draws.append(float(draw()))
        """,
        shows="draws[0] == draws[1]",
        traits=Trait.FRESH_PROCESS,
        weight=0.2,
    ),
    Idiom(
        "same-seed-again",
        "TF107",
        "return x",
        setup=_DRAW,
        after="""
        tf.random.set_seed(1)
        draws.append(float(draw()))
        tf.random.set_seed(1)
        draws.append(float(draw()))
        """,
        traits=Trait.FRESH_PROCESS,
        weight=0.2,
    ),
    Idiom(
        "stale-list-item",
        "TF107",
        _READS_FIRST_GAIN,
        setup=_GAINS,
        after="""
        gains.insert(0, 2.0)
        results.append($run(data))
        """,
        shows="float(seen) != gains[0]",
    ),
    Idiom(
        "longer-list",
        "TF107",
        _READS_FIRST_GAIN,
        setup=_GAINS,
        after="""
        gains.append(2.0)
        results.append($run(data))
        """,
    ),
    Idiom(
        "item-of-argument",
        "TF103",
        setup="""
        @tf.function
        def doubled(parts):
            parts[0] = 2 * parts[0]
            return tf.add_n(parts)
        """,
        body="return doubled([x])",
        raises=("ValueError",),
    ),
    Idiom(
        "pop-and-push",
        "TF103",
        setup="stack = [1.0, 2.0]",
        body="""
        top = stack.pop()
        x = x * stack[-1]
        stack.append(top)
        return x
        """,
    ),
)
