"""Gradients that a tape cannot give, and the state of training that is shared or handed on."""

from __future__ import annotations

from benchmarks.differential.parts import Idiom, Trait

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


_TWO_MODELS = """
shared = keras.optimizers.SGD()
for _ in (1, 2):
    model = keras.Sequential([keras.Input([2]), keras.layers.Dense(2)])
    model.compile({}, "mse")
    model.train_on_batch(x, x)
return x
"""
_TWO_SCOPES = """
first = tf.distribute.MirroredStrategy()
with first.scope():
    model = keras.Sequential([keras.Input([2]), keras.layers.Dense(2)])
with {}.scope():
    model.predict(x, verbose=0)
return x
"""
_AVERAGE = """
module, averager = tf.Module(), tf.train.ExponentialMovingAverage(0.9)
averager.apply([weight])
module.kept = {}
module.apply = tf.function(lambda: 2.0 * averager.average(weight), input_signature=[])
tf.saved_model.save(module, tempfile.mkdtemp())
return x
"""
_LOOP_STATE = """
def halve(value):
    return [{}]
return x * tf.while_loop(lambda value: value > 0.3, halve, [weight])[0]
"""


def _eager(name: str, code: str, body: str, *raises: str) -> Idiom:
    traits = Trait.EAGER | Trait.FRESH_PROCESS
    return Idiom(name, code, body, _WEIGHT, raises=raises, traits=traits, weight=0.2, tracer="untraced")


IDIOMS = (
    _eager("optimizer-in-two-models", "TF204", _TWO_MODELS.format("shared"), "ValueError"),
    _eager("optimizer-for-each-model", "TF204", _TWO_MODELS.format('"sgd"')),
    _eager(
        "second-strategy", "TF703", _TWO_SCOPES.format("tf.distribute.MirroredStrategy()"), "RuntimeError"
    ),
    _eager("one-strategy-twice", "TF703", _TWO_SCOPES.format("first")),
    _eager("saved-averager", "TF706", _AVERAGE.format("averager"), "AssertionError"),
    _eager("saved-average", "TF706", _AVERAGE.format("averager.average(weight)")),
    Idiom(
        "variable-as-loop-state",
        "TF203",
        _LOOP_STATE.format("value.assign(value / 2)"),
        _WEIGHT,
        raises=("AttributeError",),
    ),
    Idiom("loop-state-from-variable", "TF203", _LOOP_STATE.format("value / 2"), _WEIGHT),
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
