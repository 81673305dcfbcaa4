from __future__ import annotations

from tf_lint.analysis.context import Context, Invocation, Trace
from tf_lint.analysis.effects import Capture, Write
from tf_lint.analysis.events import LibraryCall, Replay, Store
from tf_lint.analysis.marks import Varies
from tf_lint.analysis.objects import (
    ITEMS,
    SEED,
    Array,
    BoundMethod,
    Container,
    Function,
    GraphFunction,
    HeapObject,
    Instance,
    Variable,
    definition_of,
    leaves,
)
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import (
    TRUE,
    UNKNOWN,
    Api,
    Const,
    Tensor,
    Unknown,
    Value,
    is_false,
    is_true,
    scalar_kind,
)
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.advice import new_variable
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.side_effects._training_mode import keeps_mode, takes_mode_from_outside


class StaleCapture(Rule):
    code = "TF107"
    name = "stale-capture"
    yields_to = ("TF102", "TF103", "TF203")
    watches_eager_code = True
    calls = Names("*: compile fit train_on_batch", "Layer: __call__")
    evidence = (seen.ChangedAfterTracing(),)
    page = Page(
        summary="""
            Reports a Python value or function that graph code reads, when the program changes it between
            two runs of that graph. So is a Keras 3 model that is frozen between `compile` and its first step.
        """,
        why="""
            The graph keeps the value that it saw while tracing. A later change, by a loop, a Keras callback
            or a later statement, is silently ignored until something causes a new trace. The same holds for
            what the libraries read for themselves: a layer's `trainable`, an optimizer's settings other than
            its learning rate, the global seed, and the `training` mode under a decorated `call` that has no
            such parameter.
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
            trace in a way that tf-lint cannot see, the change does take effect. A store under a computed key
            counts only in a loop over keys that the dict is seen to have.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._compiled_to_train: dict[HeapObject, Store | None] = {}
        """Models that have not trained since, each with the latest store to its `trainable`."""
        self._mode_readers: dict[Trace, LibraryCall] = {}
        """For a trace, the first call of a layer that has taken its `training` from outside that trace."""

    def on_store(self, event: Store) -> None:
        if event.key == "trainable" and event.holder in self._compiled_to_train:
            self._compiled_to_train[event.holder] = event

    def on_call(self, event: LibraryCall) -> None:
        if event.call.method != "__call__":
            self._check_freezing(event)
            return
        for trace in event.context.all(Trace):
            if takes_mode_from_outside(event, trace):
                self._mode_readers.setdefault(trace, event)

    def _check_freezing(self, event: LibraryCall) -> None:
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
            if read.key == SEED:
                if _is_another_seed(read, event.context):
                    self._report_seed(read, change, event.trace)
            elif _differs(read, change) and not _is_own_state(read, change):
                self._report_stale(read, change, event.trace)
        if (reader := self._mode_readers.get(event.trace)) and keeps_mode(event):
            self._report_mode(reader, event)

    def _report_seed(self, read: Capture, change: Write, trace: Trace) -> None:
        self.report(
            change.site,
            read.context,
            "the graph keeps the global seed that it was traced with, and ignores this one",
            f"{_trace_again(trace)}, or draw from a `{read.site.tf}.random.Generator` and reset that",
            notes=[(read.site, "this op has the earlier seed, and the graph then runs again")],
            subject="seed",
        )

    def _report_mode(self, reader: LibraryCall, event: Replay) -> None:
        first, later = event.trace.origin.mode, event.context.mode
        assert first and later
        was, now = ("training", "inference") if is_true(first.training) else ("inference", "training")
        self.report(
            event.trace.site,
            reader.context,
            f"this `call` has no `training` parameter, so the graph that was traced for {was} "
            f"also runs for {now}",
            "give `call` a parameter `training=None`, or remove the decorator",
            notes=[
                (reader.site, f"this layer stays in {was} mode"),
                (later.site, f"the graph runs again here, for {now}"),
            ],
            subject="training",
        )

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
        if read.is_by_library:
            self.report(
                change.site,
                read.context,
                f"the graph keeps the value that `{change.site.text}` had while tracing, "
                "and ignores this change",
                f"{_trace_again(trace)}: of an optimizer's settings, only the learning rate is a variable",
                notes=[(read.site, "the optimizer reads it here, and the graph then runs again")],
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
        name = _name_of(read)
        self.report(
            read.site,
            read.context,
            f"the graph keeps the value that `{name}` had while tracing, and ignores its later change",
            _remedy(read, trace),
            notes=[(change.site, "it is changed here, and the graph then runs again")],
            unless=lambda: read.context.is_guarded,
            subject=read.site.text,
        )


def _name_of(read: Capture) -> str:
    """Names the item itself, where a method such as `weights.values()` has read it."""
    if type(read.key) is tuple and read.site.as_call() and (mapping := read.site.receiver):
        return f"{mapping.text}[{read.key[0]!r}]"
    return read.site.text


def _trace_again(trace: Trace) -> str:
    if trace.kind == "dataset":
        return "build the Dataset again after the change"
    if trace.kind == "keras":
        return "make the change outside any callback, and call `compile` again after it"
    return "make a new `tf.function` after the change"


def _remedy(read: Capture, trace: Trace) -> str:
    value, name, tf = read.value, _name_of(read), read.site.tf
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


def _is_another_seed(read: Capture, run: Context) -> bool:
    """Programs often set one seed again and again, so it must be known to differ."""
    now, then = read.holder.slots.get(SEED, UNKNOWN), read.value
    if type(now) is Const and type(then) is Const:
        return now.value != then.value
    traced = read.context.trace
    loops = (mark.loop for mark in now.marks_of(Varies))
    return traced is not None and any(run.is_in(loop) and traced.time < loop.pass_began for loop in loops)


def _differs(read: Capture, change: Write) -> bool:
    holder, key = read.holder, read.key
    if change.refills:
        return True
    if _stores_the_same_again(read, change):
        return False
    if read.is_of_items_only and type(holder) is Container and holder.contents.is_exact:
        now_there = dict(enumerate(holder.contents.values))
        return any(_is_another(now_there.get(position), item) for position, item in read.items.items())
    if key == ITEMS:
        return type(holder) is Array or holder.slots.get(ITEMS) is not None
    return _is_another(holder.slots.get(key, TRUE if key == "trainable" else None), read.value)


def _stores_the_same_again(read: Capture, change: Write) -> bool:
    """Whether the trace came after the only constant that is ever stored, which a loop has made vague."""
    writes = [write for write in read.history if type(write) is Write and write.may_touch(read.key)]
    return writes[0].time < read.time and all(
        write.how == "set"
        and write.site == change.site
        and write.key != ITEMS
        and type(write.values[0]) is Const
        and not _is_another(write.values[0], change.values[0])
        for write in writes
    )


def _is_another(now: Value | None, then: Value) -> bool:
    if type(then) is Api:
        return now.name != then.name if type(now) is Api else definition_of(now) is not None
    if type(now) is BoundMethod and type(then) is BoundMethod and now.receiver is not then.receiver:
        return type(now.receiver) is type(then.receiver) is Instance
    if isinstance(then, Function | GraphFunction | BoundMethod):
        new, old = definition_of(now), definition_of(then)
        return bool(new and old and (new.closure is not old.closure or not new.site.is_same_code(old.site)))
    if type(now) is Const and type(then) is Const:
        return now.value != then.value
    return now is not None and (now is not then or now is UNKNOWN)
