from __future__ import annotations

from tf_lint.analysis.context import Loop, Trace
from tf_lint.analysis.effects import Capture, Write
from tf_lint.analysis.events import LibraryCall, Replay, Store, Wrap
from tf_lint.analysis.objects import (
    SEED,
    Array,
    HeapObject,
    Instance,
    Variable,
    leaves,
)
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import (
    TRUE,
    Tensor,
    Unknown,
    is_false,
    is_true,
    scalar_kind,
)
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.advice import new_variable
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.side_effects._changed_values import is_another_seed, is_stale
from tf_lint.rules.side_effects._training_mode import keeps_mode, takes_mode_from_outside


class StaleCapture(Rule):
    code = "TF107"
    name = "stale-capture"
    yields_to = ("TF102", "TF103", "TF203")
    watches_eager_code = True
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
            counts only in a loop over keys that the dict is seen to have. A new seed is left alone if a layer
            is made after it, as in a loop over folds.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._compiled_to_train: dict[HeapObject, Store | None] = {}
        """Models that have not trained since, each with the latest store to its `trainable`."""
        self._mode_readers: dict[Trace, LibraryCall] = {}
        """For a trace, the first call of a layer that has taken its `training` from outside that trace."""
        self._has_seeded_weights = False
        """A layer was made since the latest seed was set, so that seed has done what it is for."""
        self._wrapping_loops: dict[Site, Loop | None] = {}
        """For each place that applies `tf.function`, the innermost loop in which it last did."""

    def on_wrap(self, event: Wrap) -> None:
        self._wrapping_loops[event.function.allocation.site] = event.context.innermost(Loop)

    def on_store(self, event: Store) -> None:
        if event.key == SEED:
            self._has_seeded_weights = False
        if event.key == "trainable" and event.holder in self._compiled_to_train:
            self._compiled_to_train[event.holder] = event

    def on_call(self, event: LibraryCall) -> None:
        call, result = event.call, event.result
        if type(result) is Instance and result.is_layer and result.allocation.site == call.site:
            self._has_seeded_weights = True
        if call.method in ("compile", "fit", "train_on_batch"):
            self._check_freezing(event)
        elif call.method == "__call__":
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
        trace = event.trace
        if self._may_be_replaced(trace):
            return
        for read, change in trace.effects.overtaken(event.context):
            if read.key == SEED:
                if is_another_seed(read, event.context) and not self._has_seeded_weights:
                    self._report_seed(read, change, trace)
            elif is_stale(read, change, trace):
                self._report_stale(read, change, trace)
        if (reader := self._mode_readers.get(trace)) and keeps_mode(event):
            self._report_mode(reader, event)

    def _may_be_replaced(self, trace: Trace) -> bool:
        """Whether the loop that made its function ran again. Under a computed key, the walk keeps both."""
        made = trace.wrapper and trace.wrapper.allocation
        then = made and made.context.innermost(Loop)
        now = made and self._wrapping_loops.get(made.site)
        return bool(then and now and now is not then and now.site == then.site)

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


def _is_called(site: Site) -> bool:
    """Whether it, or a method of it, is called."""
    use = site.use()
    return (use.site.use() if use.kind == "receiver" else use).kind == "callee"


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
    may_be_number = isinstance(value, Unknown) and not _is_called(read.site)
    if not (is_number or may_be_number or isinstance(value, Array | Tensor)):
        return _trace_again(trace)
    return f"make `{name}` {new_variable(read.holder, tf)}, and change it with `assign`"
