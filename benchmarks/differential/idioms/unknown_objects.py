"""Values that are read by way of other objects, and a width that a reshape loses."""

from __future__ import annotations

from benchmarks.differential.parts import Idiom, Trait

_LAYER = """
layer = keras.layers.deserialize(keras.layers.serialize(keras.layers.Dense(2)))
layer.build((None, 2))
"""
_METRIC = 'metric = keras.metrics.deserialize("Mean")'
_GAIN = """
class Gain:
    def __init__(self):
        self.value = tf.Variable(2.0)

    def __repr__(self):
        return f"Gain({self.value.SHOWN})"

gain = Gain()
"""
_HEADS = """
source = keras.Input([2])
heads = keras.Model(source, [keras.layers.Dense(2)(source), keras.layers.Dense(2)(source)])
"""
_FLATTENING = """
head = keras.layers.Dense(2)

@tf.function(input_signature=[tf.TensorSpec([None, 2])])
def project(grid):
    return head(tf.reshape(grid, SIZES))
"""

IDIOMS = (
    Idiom(
        "weights-of-unknown-layer",
        "TF504",
        "return x + tf.abs(layer.get_weights()[1])",
        _LAYER,
        raises=("NotImplementedError",),
    ),
    Idiom("variables-of-unknown-layer", "TF504", "return x + tf.abs(layer.weights[1])", _LAYER),
    Idiom(
        "numpy-of-unknown-metric",
        "TF501",
        "return x + metric.result().numpy()",
        _METRIC,
        raises=("AttributeError",),
    ),
    Idiom("result-of-unknown-metric", "TF501", "return x + metric.result()", _METRIC),
    Idiom(
        "repr-reads-value",
        "TF501",
        "return x * len(repr(gain))",
        _GAIN.replace("SHOWN", "numpy()"),
        raises=("NotImplementedError",),
    ),
    Idiom("repr-reads-shape", "TF501", "return x * len(repr(gain))", _GAIN.replace("SHOWN", "shape")),
    Idiom(
        "second-output-to-numpy",
        "TF501",
        "return x * np.exp(heads(x)[1])",
        _HEADS,
        raises=("NotImplementedError", "TypeError"),
        weight=0.4,
    ),
    Idiom("second-output-to-op", "TF501", "return x * tf.exp(heads(x)[1])", _HEADS, weight=0.4),
    Idiom(
        "width-lost",
        "TF502",
        "return x + tf.abs(project(x))",
        _FLATTENING.replace("SIZES", "[tf.shape(grid)[0], -1]"),
        raises=("ValueError",),
        traits=Trait.EAGER | Trait.LAZY_STATE,
    ),
    Idiom(
        "width-kept",
        "TF502",
        "return x + tf.abs(project(x))",
        _FLATTENING.replace("SIZES", "[-1, 2]"),
        traits=Trait.EAGER | Trait.LAZY_STATE,
    ),
)
