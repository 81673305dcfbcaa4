"""Asks the installed TensorFlow whether the tables tell the truth. Prints each disagreement."""

import json
import sys
import traceback

import tensorflow as tf

from scripts.measuring import api, arguments, open_axes, parameters, results, state, stored, subjects, trials
from scripts.measuring import xla as xla_trials
from scripts.measuring.samples import op_trial
from tf_lint.analysis import models, tables
from tf_lint.rules import all_rules
from tf_lint.rules.eager_only.tf1_api import RENAMED
from tf_lint.rules.eager_only.unknown_rank import NEEDS_RANK
from tf_lint.rules.xla import xla_ignored, xla_unsupported

STORED = stored("tensorflow")
API = api.public_api()
EVERY_NTH = 24  # deriving everything takes minutes
IMAGES = [2, 8, 8, 4]


def sample_of(table, every=EVERY_NTH):
    """Mostly of the same ops for each table, so that their arguments are searched for once."""
    chosen = set(sorted(api.op_candidates())[::every])
    others = set([name for name in sorted(table) if name not in api.op_candidates()][:: every // 2])
    return [(name, entry) for name, entry in table.items() if name in chosen | others]


def signatures():
    """A newer release may append parameters, and move none."""
    now = parameters.measure()
    for section in ("functions", "methods", "v1"):
        for name, taken in stored("parameters")[section].items():
            if not now[section].get(name, taken).startswith(taken):
                yield name


def names():
    """What the stored tables say of names must still hold; newer releases may add to it."""
    roles = api.keras_classes()
    yield from (name for name, first in STORED["aliases"].items() if API.get(name) is not API.get(first))
    yield from (name for name in STORED["tf1_only"] if api.exists(name))
    yield from (name for name, role in STORED["roles"].items() if roles.get(name, role) != role)
    yield from (
        old
        for old, new in RENAMED.items()
        if not tables.is_tf1_only(old) or not api.exists(f"tf.{new.partition('(')[0]}")
    )
    hand_written = [*models.MODELS, *(n for each in hand_lists() for n in each.written)]
    public = (name for name in hand_written if name.startswith("tf.") and ".python." not in name)
    yield from (name for name in public if not api.exists(name))


def hand_lists():
    rule_modules = (sys.modules[rule.__module__] for rule in all_rules().values())
    return [
        value for module in rule_modules for value in vars(module).values() if isinstance(value, tables.Names)
    ]


def ops():
    yield from (
        name for name, text in sample_of(STORED["ops"]) if results.describe_op(name, API[name]) != text
    )


def layers():
    sample = sorted(STORED["layer_state"].items())[::4]
    yield from (name for name, held in sample if state.layer_state(API[name]) != held)


def makers():
    """Each is seen to make a variable, and `tf.function` refuses those that return one."""
    for name, made in sorted(STORED["makers"].items()):
        if made == "variable" and not raises(state.maker_trial(name).apply):
            yield f"{name} works in a tf.function"
    sample = sorted(STORED["makers"].items())[::6]
    yield from (name for name, made in sample if state.describe_maker(name) != made)


def refusals():
    table = stored("arguments")["refuses"]
    yield from (name for name in table if not subjects.exists(name))
    yield from (name for name, entry in sample_of(table) if arguments.describe(name) != entry)


def axes():
    for name, entry in sample_of(stored("open_axes")["ops"]):
        if open_axes.describe(name) != entry:
            yield name
        # The table was measured in a bare graph, which must agree with a real `tf.function`.
        trial = op_trial(name)
        if trial.as_function().get_concrete_function(*trial.specs).output_shapes != trial.run().result.shape:
            yield f"{name} has another shape in a tf.function"


def raises(function, *arguments, **options):
    try:
        tf.function(function, **options)(*arguments)
    except Exception:
        return True
    return False


def needs_rank():
    calls = {
        "tf.image.resize": lambda x: tf.image.resize(x, [2, 2]),
        "tf.image.resize_with_pad": lambda x: tf.image.resize_with_pad(x, 2, 2),
        "tf.unstack": tf.unstack,
        "TensorShape.as_list": lambda x: x.shape.as_list(),
    }
    for name in NEEDS_RANK.written:
        if raises(calls[name], tf.ones(IMAGES)) or not raises(
            calls[name], tf.ones(IMAGES), input_signature=[tf.TensorSpec(None)]
        ):
            yield name


def xla():
    table = {name: text for name, text in stored("xla")["refused"].items() if ".raw_ops." not in name}
    yield from (name for name, text in sample_of(table, 6) if xla_trials.describe(name) != text)
    raw = {name for name in stored("xla")["refused"] if ".raw_ops." in name}
    yield from raw - xla_trials.refused_raw_ops().keys()

    images = tf.ones(IMAGES)
    pairs = tf.lookup.KeyValueTensorInitializer(tf.range(2, dtype=tf.int64), tf.range(2, dtype=tf.int64))
    hashed, vocabulary = tf.lookup.StaticHashTable(pairs, 0), tf.lookup.StaticVocabularyTable(pairs, 1)
    refused = {
        "StaticHashTable.lookup": (hashed.lookup, tf.constant(0, tf.int64)),
        "StaticVocabularyTable.lookup": (vocabulary.lookup, tf.constant(0, tf.int64)),
        "tf.raw_ops.NthElement": (lambda x: tf.raw_ops.NthElement(input=x, n=1), images),
        "tf.raw_ops.ResizeArea": (lambda x: tf.raw_ops.ResizeArea(images=x, size=[3, 3]), images),
    }
    calls = {
        name: refused[name] for name in [*xla_unsupported.REFUSED_METHODS.written, *raw & refused.keys()]
    }
    for method in xla_unsupported.REFUSED_RESIZE_METHODS:
        calls[method] = lambda x, method=method: tf.image.resize(x, [3, 3], method), images
    yield from (
        name for name, trial in calls.items() if raises(*trial) or not raises(*trial, jit_compile=True)
    )

    for name in xla_ignored.DROPPED_CHECKS.written:
        last = name.rpartition(".")[2]
        is_binary = any(word in last for word in ("equal", "near", "greater", "less"))

        def check(x, op=API[name], last=last, is_binary=is_binary):
            if last == "Assert":
                op(x > 0, [x])
            else:
                op(x, *[1.0] * is_binary, message="")
            return x

        values = [tf.constant(each) for each in (1.0, float("nan"))]
        if not any(raises(check, x) and not raises(check, x, jit_compile=True) for x in values):
            yield name


def disagreements(subject):
    """A subject that crashes fails its own test, and leaves the others to be asked."""
    try:
        return list(globals()[subject]())
    except Exception:
        return [traceback.format_exc()]


if __name__ == "__main__":
    trials.quieten()
    print(json.dumps({subject: disagreements(subject) for subject in sys.argv[1:]}))
