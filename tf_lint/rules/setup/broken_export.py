from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tf_lint.analysis import tables
from tf_lint.analysis.context import Usage
from tf_lint.analysis.events import Export, ItemStore, LibraryCall
from tf_lint.analysis.exports import Exported, tracked_by
from tf_lint.analysis.objects import HeapObject, Instance, Variable, all_leaves
from tf_lint.analysis.values import Api, as_str, is_false
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.setup._converters import conversion
from tf_lint.rules.setup._saved_lambdas import SavedLambdas

_BUILTINS = Api("builtins", "builtins")


class BrokenExport(Rule):
    code = "TF706"
    name = "broken-export"
    raises = ("AssertionError", "NameError")
    needs_graph = False
    watches_eager_code = True
    evidence = (
        seen.Raises("AssertionError", "references an? '?untracked'? ", "later"),
        seen.Raises("NameError|NotImplementedError", r"name '(?P<subject>\w+)' is not defined", "later"),
        seen.CallsBackToPython(),
        seen.WeightsLost(),
    )
    page = Page(
        summary="""
            Reports an export that cannot work:

            - a saved graph that uses a variable, layer or lookup table which the saved object does not track;
            - a saved graph that holds `tf.py_function` or `tf.numpy_function`;
            - a Keras 3 model that reaches TFLite's converter by way of `tf.saved_model.save`, or as the
              second argument of `from_concrete_functions`;
            - a `Lambda` layer that needs a name of its module, in a `.keras` file that is loaded again.
        """,
        why="""
            A SavedModel holds only what can be reached through the attributes of the saved object, and
            saving raises `AssertionError` for anything else. An `ExponentialMovingAverage` does not lead to
            its averages, so each needs an attribute. A SavedModel holds no Python: a graph with a
            callback works in the process that saved it, and in no other.
            Along those two routes to TFLite, every
            step succeeds and the converted model computes with uninitialised memory. A `Lambda` is saved
            as bare code, and its loaded copy raises `NameError`.
        """,
        bad="""
            import tempfile

            import tensorflow as tf

            scale = tf.Variable(2.0)
            module = tf.Module()
            module.apply = tf.function(lambda x: scale * x, input_signature=[tf.TensorSpec([])])
            tf.saved_model.save(module, tempfile.mkdtemp())
        """,
        good="""
            import tempfile

            import tensorflow as tf

            scale = tf.Variable(2.0)
            module = tf.Module()
            module.scale = scale
            module.apply = tf.function(lambda x: scale * x, input_signature=[tf.TensorSpec([])])
            tf.saved_model.save(module, tempfile.mkdtemp())
        """,
        limits="""
            An object is called untracked only if all that the saved object holds is known. What an
            undecided Python test stands before is left alone. The save and the conversion or load must be
            in one program, with the same path.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._lambdas = SavedLambdas()
        self._stored_keys: set[str | None] = set()

    def on_item_store(self, event: ItemStore) -> None:
        self._stored_keys.add(as_str(event.index))

    def _is_put_back(self, name: str) -> bool:
        """As by `function.__globals__["tf"] = tf` or `builtins.tf = tf`."""
        return name in self._stored_keys or self.world.added_member(_BUILTINS, name) is not None

    def on_export(self, event: Export) -> None:
        note = [(event.site, "it is saved here")]
        for usage in event.saved.usages():
            if usage.kind == "host":
                self.report(
                    usage.site,
                    usage.context,
                    f"a SavedModel cannot hold the Python that `{usage.site.callee.text}` calls: "
                    "in any other process, the loaded graph raises",
                    "compute it with TensorFlow's ops, or outside the exported function",
                    notes=note,
                    raises=(),
                )
        for usage, held in _untracked(event.saved):
            self.report(
                usage.site,
                usage.context,
                f"the saved object does not track this {usage.kind}: saving raises `AssertionError`",
                "assign it to an attribute of a layer, or `track` it in an `ExportArchive`"
                if event.saved.is_by_keras
                else "assign it to an attribute of the object that is saved",
                notes=[(held.allocation.site, f"the {usage.kind} is made here"), *note],
                raises=("AssertionError",),
                raised_in=event.context,
            )

    def on_call(self, event: LibraryCall) -> None:
        if (found := conversion(event)) and _loses_weights(source := found[1]):
            self.report(
                source.allocation.site,
                event.context,
                "TFLite's converter loses the weights of a Keras 3 model that comes this way: "
                "the converted model computes garbage, and nothing raises",
                "convert the model with `TFLiteConverter.from_keras_model`",
                notes=[(event.site, "it is converted here")],
                raises=(),
            )
        for read in self._lambdas.lost_names(event):
            self.report(
                read,
                event.context,
                f"a saved `Lambda` cannot see `{read.text}`: calling its loaded copy raises `NameError`",
                "write a subclass of `Layer`, under `@keras.saving.register_keras_serializable()`",
                notes=[(event.site, "it is loaded here")],
                subject=read.text,
                raises=("NameError", "NotImplementedError"),
                unless=partial(self._is_put_back, read.text),
            )


def _has_weights(usage: Usage) -> bool:
    held = usage.value
    if type(held) is not Instance or usage.kind != "layer":
        return False
    # `Normalization` computes with copies of its weights, and others can be told to do without.
    is_bare = held.api == "keras.layers.Normalization" or any(
        is_false(held.call.get(name)) for name in ("scale", "center", "use_scale")
    )
    return held.cls is None and tables.layer_state(held.api) == "weights" and not is_bare


def _is_argument(usage: Usage) -> bool:
    """A variable that the saved function is called with is an input of its graph."""
    trace = usage.context.trace
    return trace is not None and any(leaf is usage.value for leaf in all_leaves(trace.parameters.values()))


def _untracked(saved: Exported) -> Iterator[tuple[Usage, HeapObject]]:
    tracked = tracked_by(saved.holders)
    for usage in saved.usages() if tracked.is_complete else ():
        held = usage.value
        is_variable = usage.kind == "variable" or _has_weights(usage)
        is_needed = usage.kind == "table" or (is_variable and not saved.is_by_keras)
        is_lost = isinstance(held, HeapObject) and held.allocation not in tracked.allocations
        if (
            is_needed
            and is_lost
            and isinstance(held, HeapObject)
            and not (held.has_escaped or _is_argument(usage))
        ):
            tracked.allocations.add(held.allocation)  # one finding for each
            yield usage, held


def _loses_weights(source: Exported) -> bool:
    """It takes a Keras 3 weight that the converter finds through its layer, and only so."""
    tracked = tracked_by(source.holders)
    if source.is_by_keras or not tracked.is_complete:
        return False
    # A model that is trained or restored on the device gets its weights there.
    every = (usage for trace in source.served for usage in trace.all_usages())
    if any(usage.call and usage.call.method.startswith("assign") for usage in every):
        return False
    for usage in (usage for trace in source.served for usage in trace.sure_usages()):
        held = usage.value
        is_layer = type(held) is Instance and _has_weights(usage) and not held.keras.is_made_of_tensorflow
        is_weight = type(held) is Variable and usage.kind == "variable" and held.is_keras
        if (
            isinstance(held, HeapObject)
            and (is_layer or is_weight)
            and held.allocation in tracked.allocations
        ):
            return True
    return False
