from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from tf_lint.analysis.context import Context, Invocation, Loop
from tf_lint.analysis.events import Build, GraphCall, LibraryCall, StateRead, TraceEnd
from tf_lint.analysis.lineage import upstream
from tf_lint.analysis.marks import SKIPPED, NewData, Varies
from tf_lint.analysis.objects import (
    Allocation,
    Array,
    BoundMethod,
    GraphFunction,
    HeapObject,
    Instance,
    Variable,
    all_leaves,
    definition_of,
)
from tf_lint.analysis.tables import Names
from tf_lint.analysis.tensors import long_loops
from tf_lint.analysis.values import (
    Const,
    Dataset,
    Op,
    Scalar,
    Tensor,
    Unknown,
    Value,
    as_str,
    is_false,
    scalar_kind,
)
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.retracing._calls import loop_note
from tf_lint.rules.retracing._compilations import Compilations
from tf_lint.rules.retracing._lifetime import Lifetime, are_repeated

_TRACING_EACH_TIME = Names("GradientTape: jacobian batch_jacobian", "tf: vectorized_map")
_OWN_WEIGHTS = ("fit", "evaluate", "load_weights", "set_weights")
_WHOLE_RUNS = ("fit_surrogate_posterior", "sample_chain")
"""TensorFlow Probability runs a whole fit or chain in one call of the graph."""


class FunctionRecreated(Rule):
    code = "TF402"
    name = "function-recreated"
    severity = "warning"
    applies_to_tests = False
    watches_eager_code = True
    evidence = (seen.Recreated(),)
    page = Page(
        summary="""
            Reports a `tf.function` that is made anew, and called once, in each pass of a loop or each call.
            So is a Keras model that is rebuilt or compiled again for each `predict`, and an eager
            `jacobian` in a loop.
        """,
        why="""
            The traces belong to the `tf.function` object, not to the Python function. A new one starts with
            none, so every call pays for tracing.
        """,
        bad="""
            import tensorflow as tf

            def normalise(x):
                return x / tf.norm(x)

            for row in tf.ones([4, 2]):
                tf.function(normalise)(row)
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def normalise(x):
                return x / tf.norm(x)

            for row in tf.ones([4, 2]):
                normalise(row)
        """,
        limits="""
            One `tf.function` for each model or trial is left alone if it is then called in a loop, or
            has variables of its own. So is one that is kept under a key or in a model, handed to code out
            of sight, called by a function beside it too, run once to make a model's weights, or whose
            one call covers a whole Dataset or chain.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._lifetimes: dict[HeapObject, Lifetime] = {}
        self._compilations = Compilations()
        self._in_models: set[Allocation] = set()

    def on_graph_call(self, event: GraphCall) -> None:
        function, method = event.function, event.function.function
        if (
            event.context.trace is None
            and function.allocation.context.trace is None
            and event.concrete is None
        ):
            owner = method.receiver if type(method) is BoundMethod else None
            makers = (call.receiver for call in function.allocation.context.all(Invocation))
            is_its_own = function.origin or owner in makers
            layer = owner if type(owner) is Instance and owner.is_layer and is_its_own else None
            if layer and (layer.allocation in self._in_models or not _has_real_input(event)):
                return  # a model may keep the layer, and with it the function
            allocation = (
                owner.allocation if function.origin and type(owner) is Instance else function.allocation
            )
            lifetime = self._lifetimes.setdefault(function, Lifetime(function, allocation))
            lifetime.calls.append(event)
            lifetime.has_other_callers |= _is_used_by_sibling(event)
            lifetime.has_own_state |= (
                type(owner) is Instance and bool(function.origin) and _has_own_name(owner)
            )

    def on_call(self, event: LibraryCall) -> None:
        call, receiver = event.call, event.call.receiver
        if event.context.trace:
            if call.method in ("apply_gradients", "apply") or call.name.startswith("Variable.assign"):
                self._note_state(event.context, receiver)
            elif call.method in _WHOLE_RUNS and (wrapper := event.context.trace.wrapper) in self._lifetimes:
                self._lifetimes[wrapper].runs_many_steps = True
        elif call.name in _TRACING_EACH_TIME:
            self._check_hidden_function(event)
        elif type(event.result) is Instance and event.result.role == "Model":
            self._in_models.update(layer.allocation for layer in event.result.sublayers())
        elif type(receiver) is Instance and receiver.role == "Model":
            self._compilations.note(receiver, event)
            if call.method == "add" and type(call.first) is Instance:
                self._in_models.add(call.first.allocation)
            lifetime = self._lifetimes.setdefault(receiver, Lifetime(receiver, receiver.allocation))
            lifetime.has_own_state |= call.method in _OWN_WEIGHTS or _may_differ(receiver)
            if call.method in ("predict", "predict_on_batch"):
                lifetime.calls.append(event)
                lifetime.runs_many_steps |= type(call.get("x")) is Dataset

    def on_trace_end(self, event: TraceEnd) -> None:
        lifetime = self._lifetimes.get(event.trace.wrapper) if event.trace.wrapper else None
        if lifetime and not event.trace.usages and SKIPPED in event.trace.result.marks:
            lifetime.runs_many_steps = True  # its body was skipped, and may

    def on_state_read(self, event: StateRead) -> None:
        wrapper = event.context.trace.wrapper if event.context.trace else None
        is_captured_variable = type(event.value) is Variable and wrapper is not None and not wrapper.origin
        if is_captured_variable or (type(event.value) is Instance and event.value.is_layer):
            self._note_state(event.context, event.value)

    def on_build(self, event: Build) -> None:
        self._note_state(event.context, event.instance)
        wrapper = event.context.trace.wrapper if event.context.trace else None
        if wrapper in self._lifetimes:
            self._lifetimes[wrapper].builds = True

    def _note_state(self, context: Context, state: Value) -> None:
        wrapper = context.trace.wrapper if context.trace else None
        if wrapper in self._lifetimes:
            self._lifetimes[wrapper].note_state(state)

    def _check_hidden_function(self, event: LibraryCall) -> None:
        # Two passes are a first try and its fallback, and cost little.
        loops = (loop for loop in event.context.all(Loop) if loop.passes not in (1, 2))
        loop = next((loop for loop in loops if not _visits_objects(loop, event.context)), None)
        # Whoever calls a function out of sight may trace it.
        is_eager = loop and (loop.is_over_requests or not event.context.is_speculative)
        if loop and is_eager and not is_false(event.call.get("experimental_use_pfor")):
            when = "for each request" if loop.is_over_requests else "in each pass of the loop"
            self.report(
                event.site,
                event.context,
                f"run eagerly, `{event.call.method}` traces a new function {when}",
                f"put the function that calls `{event.call.method}` under `@{event.site.tf}.function`",
                notes=[loop_note(loop)],
            )

    def finish(self) -> None:
        by_place: dict[Hashable, list[Lifetime]] = defaultdict(list)
        called = {made: value for made, value in self._lifetimes.items() if value.calls}
        # An instance's methods share its allocation, and one that is put to good use justifies them all.
        justified = {other.allocation for other in called.values() if not other.is_wasted} | self._in_models
        for made, lifetime in called.items():
            definition = definition_of(made)
            source = as_str(made.call.first) if type(made) is Instance else _wrapped(made)
            by_place[lifetime.place, definition.site if definition else source, _options(made)].append(
                lifetime
            )
        for group in by_place.values():
            if justified.isdisjoint(other.allocation for other in group) and (
                are_repeated(group) or group[0].is_made_for_each_call
            ):
                self._report_waste(group[0])
        for compiling, use in self._compilations.wasted():
            self.report(
                compiling.site,
                compiling.context,
                f"`compile` drops the model's graphs before each `{use.call.method}`, "
                "so it is traced every time",
                "call `compile` once, where the model is made",
                notes=[(use.site, "this traces it again")],
            )

    def _report_waste(self, lifetime: Lifetime) -> None:
        made, use = lifetime.made, lifetime.calls[0]
        of = f" of `{made.name}`" if definition_of(made) else ""
        if type(made) is not GraphFunction:
            message = f"a new `{made.name}` is built for each `predict`, and each one traces its own function"
            help = "build the model once, and reuse it"
        elif made.origin:
            message = f"each new instance traces its own `{made.name}`, which is then called only once"
            help = "make the instance once, and reuse it"
        else:
            message = f"a new `tf.function` is made for each call{of}, so it is traced every time"
            help = "make the `tf.function` once, outside the loop or function, and pass in what changes"
        notes = [(use.site, "its only call")] if use.site != lifetime.place else []
        self.report(lifetime.place, use.context, message, help, notes=notes, traced=definition_of(made))


def _has_real_input(event: GraphCall) -> bool:
    given = (leaf for leaf in all_leaves(event.call.values) if isinstance(leaf, Tensor | Array))
    return any(not any(map(_may_be_wiring, upstream([leaf]))) for leaf in given)


def _may_be_wiring(op: Op) -> bool:
    """Whether a layer applies it to an unknown. If that stems from a `keras.Input`, so does the result."""
    callers = (running.receiver for running in op.context.all(Invocation))
    owners = (op.call.receiver if op.call else None, *callers)
    is_in_layer = any(type(owner) is Instance and owner.is_layer for owner in owners)
    return is_in_layer and any(isinstance(first, Unknown) for first in op.inputs[:1])


def _is_used_by_sibling(event: GraphCall) -> bool:
    """Whether another function in its scope names it. That one may run out of sight, or in a graph."""
    definition = definition_of(event.function)
    if definition is None or definition.closure.slots.get(definition.name) is not event.function:
        return False
    scope = definition.site.scope
    users = {read.scope for read in scope.reads_of(definition.name)}
    return bool(users - {scope, definition.site, event.site.scope})


def _wrapped(made: HeapObject) -> Hashable:
    """Tells apart the models, and the unknown callables, that a `tf.function` wraps. Each needs its own."""
    target = made.function if type(made) is GraphFunction else None
    if type(target) is Unknown:
        return target.symbol or made
    return target if type(target) is Instance and target.is_layer else None


def _options(made: HeapObject) -> Hashable:
    """A `tf.function` with other options could not have been reused."""
    options = made.options.arguments if type(made) is GraphFunction else []
    return frozenset((each.name, each.value.value) for each in options if type(each.value) is Const)


def _has_own_name(instance: Instance) -> bool:
    """Whether it is made from a name or an id that changes, so that each stands for something else."""
    names = (value for value in all_leaves(instance.call.values) if scalar_kind(value) in ("str", "int"))
    return any(isinstance(mark, NewData | Varies) for name in names for mark in name.marks)


def _may_differ(model: Instance) -> bool:
    """Whether it is loaded from a file that may be another one each time."""
    path = model.call.first
    # Only a long loop marks what varies with it. A short one, or another call, may bring any other text.
    loops = frozenset(model.allocation.context.all(Loop))
    is_in_loop = bool(loops) and loops == long_loops(loops)
    is_fixed = type(path) is Const or (type(path) is Scalar and not path.marks and is_in_loop)
    return model.call.method == "load_model" and not is_fixed


def _visits_objects(loop: Loop, context: Context) -> bool:
    """Whether each pass calls another object's method or a new closure, which needs its own trace anyway."""
    inner = (region for region in context.since(loop.time) if type(region) in (Loop, Invocation))
    call = next((region for region in inner if region is not loop), None)
    if type(call) is Invocation and not call.function.predates(loop):
        return True
    owner = call.site.receiver if type(call) is Invocation and type(call.receiver) is Instance else None
    return bool(owner and loop.target and owner.name in loop.target.mentioned_names())
