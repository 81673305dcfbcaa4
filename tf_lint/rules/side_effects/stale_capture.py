from __future__ import annotations

from tf_lint.analysis.context import Invocation, Trace
from tf_lint.analysis.effects import Capture, Write
from tf_lint.analysis.events import LibraryCall, Replay, Store
from tf_lint.analysis.objects import (
    ITEMS,
    Array,
    Function,
    GraphFunction,
    HeapObject,
    Instance,
    Variable,
    definition_of,
    leaves,
)
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import TRUE, UNKNOWN, Const, Tensor, Unknown, is_false, is_true, scalar_kind
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.advice import new_variable
from tf_lint.rules.base import Page, Rule


class StaleCapture(Rule):
    code = "TF107"
    name = "stale-capture"
    yields_to = ("TF102", "TF103", "TF203")
    watches_eager_code = True
    calls = Names("*: compile fit train_on_batch")
    evidence = (seen.ChangedAfterTracing(),)
    page = Page(
        summary="""
            Reports a Python value or function that graph code reads, when the program changes it between
            two runs of that graph. So is a Keras 3 model that is frozen between `compile` and its first step.
        """,
        why="""
            The graph keeps the value that it saw while tracing. A later change, by a loop, a Keras callback
            or a later statement, is silently ignored until something causes a new trace. The same holds for
            a layer's `trainable`.
        """,
        bad="""
            import tensorflow as tf

            scale = 1.0

            @tf.function
            def apply(x):
                return scale * x

            apply(tf.ones([2]))
            scale = 2.0
            apply(tf.ones([2]))
        """,
        good="""
            import tensorflow as tf

            scale = tf.Variable(1.0, trainable=False)

            @tf.function
            def apply(x):
                return scale * x

            apply(tf.ones([2]))
            scale.assign(2.0)
            apply(tf.ones([2]))
        """,
        limits="""
            The first run, the change and the later run must all be in sight. If the arguments force a new
            trace in a way that tf-lint cannot see, the change does take effect.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._compiled_to_train: dict[HeapObject, Store | None] = {}
        """Models that have not trained since, each with the latest store to its `trainable`."""

    def on_store(self, event: Store) -> None:
        if event.key == "trainable" and event.holder in self._compiled_to_train:
            self._compiled_to_train[event.holder] = event

    def on_call(self, event: LibraryCall) -> None:
        """Keras 2 notes which weights train at `compile`, and Keras 3 only at the first trace."""
        call, model = event.call, event.call.receiver
        if type(model) is not Instance or model.role != "Model" or model.keras.fixes_trainable_at_compile:
            return
        is_frozen = is_false(model.slots.get("trainable"))
        if call.method == "compile":
            self._compiled_to_train.pop(model, None)
            if is_true(model.slots.get("trainable", TRUE)):
                self._compiled_to_train[model] = None
        else:
            freeze = self._compiled_to_train.pop(model, None)
            if freeze and is_frozen and not (event.context.is_speculative and model.is_synthetic):
                name = call.site.receiver.text if call.site.receiver else "the model"
                self.report(
                    freeze.site,
                    event.context,
                    f"Keras 3 reads `trainable` at the first trace, not at `compile`: `{name}` never learns",
                    f"set `trainable = True` before each `{call.method}` of this model, and `False` after it",
                    notes=[(call.site, "it is traced here, with no weight to train")],
                    subject=freeze.site.text,
                )

    def on_replay(self, event: Replay) -> None:
        for read, change in event.trace.effects.overtaken(event.context):
            if _differs(read) and not _is_own_state(read, change):
                self._report_stale(read, change, event.trace)

    def _report_stale(self, read: Capture, change: Write, trace: Trace) -> None:
        if read.key == "trainable":
            self.report(
                change.site,
                read.context,
                f"the graph was traced before `{change.site.text}` changed, "
                "so it goes on training the same weights",
                _trace_again(trace),
                subject=change.site.text,
            )
            return
        is_rebinding = (
            type(read.value) is Variable and type(read.key) is str and type(change.values[0]) is not Variable
        )
        if is_rebinding and type(read.holder) is Instance:
            return  # TF203 points at the store itself
        if is_rebinding and any(output is read.value for output in leaves(trace.result)):
            return  # `loss, scale = step(batch)` only reads what the graph has kept in the variable
        name = read.site.text
        self.report(
            read.site,
            read.context,
            f"the graph keeps the value that `{name}` had while tracing, and ignores its later change",
            _remedy(read, trace),
            notes=[(change.site, "it is changed here, and the graph then runs again")],
            unless=lambda: read.context.is_guarded,
            subject=name,
        )


def _trace_again(trace: Trace) -> str:
    if trace.kind == "dataset":
        return "build the Dataset again after the change"
    if trace.kind == "keras":
        return "make the change outside any callback, and call `compile` again after it"
    return "make a new `tf.function` after the change"


def _remedy(read: Capture, trace: Trace) -> str:
    value, name, tf = read.value, read.site.text, read.site.tf
    kind = scalar_kind(value)
    if type(value) is Variable:
        return f"change `{name}` with `assign`, and keep it the same variable"
    if type(value) is Instance and value.is_layer:
        return f"copy new weights into `{name}` with `set_weights`, or {_trace_again(trace)}"
    # Without AutoGraph, an `if` cannot test a variable.
    is_number = kind in ("int", "float") or (kind == "bool" and read.context.autograph)
    if not is_number and not isinstance(value, Array | Tensor | Unknown):
        return _trace_again(trace)
    return f"make `{name}` {new_variable(read.holder, tf)}, and change it with `assign`"


def _is_own_state(read: Capture, change: Write) -> bool:
    """Whether the code that reads a slot also writes it, as it does to keep a cache."""
    changer, reader = (side.context.innermost(Invocation) for side in (change, read))
    if changer and reader and changer.function.site == reader.function.site:
        return True
    return read.context.trace is not None and read.context.trace.effects.writes(read.holder, read.key)


def _differs(read: Capture) -> bool:
    holder, key = read.holder, read.key
    if key == ITEMS:
        return type(holder) is Array or holder.slots.get(ITEMS) is not None
    now, then = holder.slots.get(key, TRUE if key == "trainable" else None), read.value
    if isinstance(then, Function | GraphFunction):
        new, old = definition_of(now), definition_of(then)
        return bool(new and old and (new.closure is not old.closure or not new.site.is_same_code(old.site)))
    if type(now) is Const and type(then) is Const:
        return now.value != then.value
    return now is not None and (now is not then or now is UNKNOWN)
