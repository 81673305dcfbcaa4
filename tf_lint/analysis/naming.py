"""Every guess from a name that the user chose. They match whole words, and apply where no value can tell."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import pairwise

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_NEGATIONS = {"not", "no", "non", "never", "disable", "disabled", "without"}
_TRACING = {"traces", "traced", "tracing", "tracings", "ntraces", "numtraces", "tracecount"}
_RETRACING = {"retrace", "retraces", "retraced", "retracing", "retracings"}
_RECORDS = {
    "count",
    "counts",
    "counter",
    "cnt",
    "n",
    "num",
    "number",
    "id",
    "log",
    "calls",
    "times",
    "shapes",
}


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """`runEagerly`, `RUN_EAGERLY` and `run.eagerly` all give `run` and `eagerly`."""
    return tuple(word.lower() for word in _WORD.findall(name))


def _has(name: str, *wanted: str) -> bool:
    return any(word in wanted for word in words(name))


def _ends_with(name: str, *endings: str) -> bool:
    return any(words(name)[-len(words(ending)) :] == words(ending) for ending in endings)


def means_eager(name: str) -> bool:
    """A flag that is true when the code runs eagerly: `run_eagerly`."""
    return _has(name, "eager", "eagerly") and not _has(name, *_NEGATIONS)


def means_not_eager(name: str) -> bool:
    """A flag that is false when the code runs eagerly: `disable_eager`."""
    return _has(name, "eager", "eagerly") and _has(name, *_NEGATIONS)


def means_set_up(name: str) -> bool:
    """A flag that a base class sets once an object is ready: `built`."""
    return _has(name, "built", "initialized", "initialised", "created", "compiled")


def tells_version(name: str) -> bool:
    """A flag for the installed version of a library: `IS_TF2`."""
    parts = words(name)
    has_number = any(first in ("tf", "keras") and second.isdigit() for first, second in pairwise(parts))
    return has_number or _has(name, "version", "versions", "tf1", "tf2", "keras2", "keras3", "v1", "v2")


def names_our_library(name: str) -> bool:
    return _has(name, "tf", "tensorflow", "keras", "tf1", "tf2", "keras2", "keras3")


def records_traces(name: str) -> bool:
    """State that is meant to change once for each trace: `trace_count`, but not `eligibility_trace`."""
    if _has(name, *_TRACING, *_RETRACING):
        return True
    return _has(name, "trace") and (_has(name, *_RECORDS) or words(name) == ("trace",))


def announces_tracing(message: str, labels_a_value: bool = True) -> bool:
    """Printed text that is meant to appear once for each trace: `Tracing with`, but not `trace of A:`."""
    return _has(message, "tracing", "traced", *_RETRACING) or (not labels_a_value and _has(message, "trace"))


def runs_once(decorator: str) -> bool:
    """A decorator that keeps its function's result: `memoize`."""
    is_cache = _has(decorator, "once", "cache", "cached", "memoize", "memoized", "memoise", "memoised")
    return is_cache and not _has(decorator, *_NEGATIONS)


def looks_like_tf_function(decorator: str) -> bool:
    """`tf.function`, whatever `tf` has turned out to be."""
    return decorator.split(".")[-2:] in (["tf", "function"], ["tensorflow", "function"])


def tests_type(function: str) -> bool:
    """A predicate on the kind of its argument: `is_sequence`."""
    return words(function)[:1] in (("is",), ("isinstance",)) or function in (
        "hasattr",
        "isscalar",
        "callable",
    )


def converts(function: str) -> bool:
    """Another library's cast, which changes nothing when it is applied again: `convert_to_tensor_v2`."""
    return words(function)[:1] == ("cast",) or words(function)[:3] == ("convert", "to", "tensor")


def gives_new_tensor(method: str) -> bool:
    """A method of metrics, variables or distributions, which runs an op each time: `result`."""
    return method in ("result", "read_value", "assign", "assign_add", "assign_sub", "sample")


def holds_variable(path: str) -> bool:
    """One of an optimizer's own variables: `optimizer.iterations`."""
    owner, _, attribute = path.rpartition(".")
    return _has(owner.rpartition(".")[2], "optimizer", "optimiser", "opt") and attribute in (
        "iterations",
        "learning_rate",
        "lr",
    )


def holds_variables(attribute: str) -> bool:
    """A list of a model's variables. A plain `weights` may as well hold constants."""
    return attribute in ("variables", "trainable_variables", "trainable_weights")


def complains(method: str) -> bool:
    """A logger's method for something that is wrong: `warning`."""
    return method in ("warn", "warning", "error", "critical")


def holds_parameters(name: str) -> bool:
    """A model's own tensors, which have no batch axis: `LinearParams`, `output_weights`."""
    return _ends_with(name, "params", "parameters", "hparams", "config", "weights", "kernel", "bias")


def lifts_out_of_graph(manager: str) -> bool:
    """A project's own `tf.init_scope`: `maybe_init_scope`."""
    return _ends_with(manager, "init_scope")


def expects_error(manager: str) -> bool:
    """A test's `with` block that is meant to raise: `self.assertRaisesRegex`."""
    last = words(manager.rpartition(".")[2])
    return last == ("raises",) or last[:2] == ("assert", "raises")


def skips_test(function: str) -> bool:
    """A call that ends a test by raising: `self.skipTest`."""
    return function == "pytest.skip" or function.endswith(".skipTest")


def opens_v1_graph(manager: str) -> bool:
    """A `with` block in which ops go into a TensorFlow 1 graph: `self.cached_session`."""
    is_default_graph = _has(manager, "graph") and _ends_with(manager, "as_default")
    is_session = _ends_with(manager, "session") and len(words(manager.rpartition(".")[2])) > 1
    return is_default_graph or is_session or _ends_with(manager, "graph_mode")


def may_be_tensor_type(annotation: str) -> bool:
    """An annotation that allows a tensor: `TensorLike`, but not `list[Tensor]`."""
    is_sequence = words(annotation.removeprefix("typing."))[:1] in (
        ("list",),
        ("sequence",),
        ("tuple",),
        ("iterable",),
    )
    return not is_sequence and _has(annotation, "tensor", "tensors", "array", "arrays", "ndarray")


def is_tensor_type(annotation: str) -> bool:
    """An annotation that asks for a tensor: `TensorLike`, but not `np.ndarray` or `TensorSpec`."""
    return (
        may_be_tensor_type(annotation)
        and _has(annotation, "tensor")
        and not _has(annotation, "spec", "shape")
    )


def describes_tensors(parameter: str) -> bool:
    """One that says what tensors are like, and is none: `action_spec`, `outer_shape` or `outer_rank`."""
    return _ends_with(parameter, "spec", "specs", "shape", "rank", "dims", "dtype", "axis")


def is_held_out(name: str) -> bool:
    """Data that a model is judged on, or code that judges it: `val_ds`, `evaluate`."""
    judging = ("val", "valid", "validate", "validation", "dev", "test", "eval", "evaluate", "evaluation")
    return _has(name, *judging) and not _has(name, "train", "training")


def names_labels(name: str) -> bool:
    """What belongs to the rows of other data, one for each: `train_masks`, but not `dummy_labels`."""
    is_made_up = _has(name, "dummy", "fake", "random", "wrong", "negative")
    return _has(name, "label", "labels", "mask", "masks") and not is_made_up


def is_public(name: str) -> bool:
    """What a library's users may call: `score` and `__call__`, but not `_score`."""
    return not name.startswith("_") or name == "__call__"


def is_test_module(stem: str) -> bool:
    """`test_model`, `model_test` and the helpers beside them."""
    parts = words(stem)
    return (
        stem == "conftest"
        or parts[:1] == ("test",)
        or _ends_with(stem, "test", "tests", "test_lib", "test_util", "test_utils", "test_base")
    )


def is_test_function(name: str) -> bool:
    """`test_loss` or `testLoss`."""
    return words(name)[:1] == ("test",) and not name.startswith("_")


def is_program_entry(function: str) -> bool:
    """A function that is run once, and not for each request or batch: `main`."""
    return function == "main"
