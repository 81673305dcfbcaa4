"""The paths that Keras 3 refuses to save to or load from."""

from __future__ import annotations

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Context
from tf_lint.analysis.marks import CHECKPOINT_PREFIX
from tf_lint.analysis.objects import default_of, ending_of
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import FALSE, UNKNOWN, Const, Value, as_str, is_false, is_true

_MODEL_FILES = (".keras", ".h5", ".hdf5")
_WEIGHT_FILES = (".weights.h5", ".weights.json")
_PATH_TESTS = frozenset(["endswith", "splitext", "suffix", "isfile", "is_file"])
_SAVES = ("Model.save", "keras.models.save_model")
_CHECKPOINT = "keras.callbacks.ModelCheckpoint"
_LOAD = "keras.models.load_model"
_LOAD_WEIGHTS = "Model.load_weights"
_EXPORT = "save to a `.keras` file, or write a SavedModel with `model.export(path)`"


def keras_path_problem(call: Call) -> tuple[str, str] | None:
    """What is wrong, and the remedy."""
    if (
        call.name not in (*_SAVES, _CHECKPOINT, _LOAD, "Model.save_weights", _LOAD_WEIGHTS)
        or call.has_unknown_keywords
    ):
        return None
    if call.keras.has_old_api:
        return None
    if as_str(call.get("save_format")) == "tf":
        return '`save_format="tf"` is gone', _EXPORT
    path = path_of(call)
    if call.name == _LOAD_WEIGHTS:
        return _unreadable_weights(call, path)
    only_weights = call.get("save_weights_only") or FALSE
    if call.name == "Model.save_weights" or is_true(only_weights):
        if _lacks(path, _WEIGHT_FILES):
            return "weights are saved only to a `.weights.h5` file", "end the path in `.weights.h5`"
    elif is_false(only_weights) and _lacks(path, _MODEL_FILES) and not _may_be_a_keras_folder(call, path):
        if call.name == _LOAD:
            return (
                "`load_model` cannot read a SavedModel",
                "use `tf.saved_model.load` or `keras.layers.TFSMLayer`",
            )
        remedy = "end the path in `.keras`" if call.name == _CHECKPOINT else _EXPORT
        return "a model is saved only to a `.keras` or `.h5` file", remedy
    return None


def path_of(call: Call) -> Value:
    return call.get("filepath") or UNKNOWN


def is_default_checked(call: Call, context: Context) -> bool:
    """Whether the path is an option that a test looks at first, so that its default may never get here."""
    default = default_of(path_of(call))
    if default is None:
        return False
    written = call.argument("filepath").site
    signs = {default.option, *_PATH_TESTS, *([written.name] if written and written.name else [])}
    return any(not signs.isdisjoint(arm.site.mentioned_names()) for arm in context.branches_on_the_way())


def _unreadable_weights(call: Call, path: Value) -> tuple[str, str] | None:
    may_be_orbax = Site.mentions(call.site.file, "OrbaxCheckpoint")
    if CHECKPOINT_PREFIX in path.marks or (_lacks(path, _MODEL_FILES + _WEIGHT_FILES) and not may_be_orbax):
        return (
            "`load_weights` cannot read a TensorFlow checkpoint",
            "save the weights to a `.weights.h5` file, and load that",
        )
    if call.given("by_name") and ending_of(path).endswith((".keras", *_WEIGHT_FILES)):
        return "`by_name` works only for a legacy `.h5` file", "leave `by_name` out"
    return None


def _may_be_a_keras_folder(call: Call, path: Value) -> bool:
    """With `zipped=False`, and on a model hub, Keras keeps its own format in a folder."""
    is_unzipped = "zipped" in call.passed and not is_true(call.get("zipped"))
    return is_unzipped or (as_str(path) or "").startswith("hf://")


def _lacks(path: Value, endings: tuple[str, ...]) -> bool:
    known = ending_of(path)
    may_be_their_tail = type(path) is not Const and any(ending.endswith(known) for ending in endings)
    return bool(known) and not known.endswith(endings) and not may_be_their_tail
