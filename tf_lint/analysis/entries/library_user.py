"""What `--library` presumes: a user traces public code with an open batch axis, and calls methods twice."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from tf_lint.analysis import naming
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Block, Context
from tf_lint.analysis.entries import presumed, stand_ins
from tf_lint.analysis.entries.records import record_arguments
from tf_lint.analysis.entries.tensor_parameters import required_parameters, tensor_parameters
from tf_lint.analysis.models import keras_layers
from tf_lint.analysis.objects import KEPT, Class, Decorated, Function, Instance, definition_of
from tf_lint.analysis.shapes import OPEN_BATCH
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import NONE, UNKNOWN, Api, Certainty, Const, Tensor, Value, forced
from tf_lint.analysis.walk import instances, tracing
from tf_lint.analysis.walk.attributes import call_method, call_special, class_member
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.trials import trial

_HOOKS_WITH_A_BATCH = {"Layer": "call", "Model": "call", "Loss": "call", "Metric": "update_state"}
_RESETS = ("reset_state", "reset_states")
_AS_TEXT = ("__repr__", "__str__")
# Keras calls these with other things than batches, or at other times than a user would.
_KERAS_OWN = ("build", "call", "compile", "compute_mask", "compute_output_shape", "get_initial_state")


def use_as_library(walk: Walk, instance_of: Callable[[Class], Instance]) -> None:
    scope = walk.frame.scope
    for name, value in list(scope.slots.items()):
        if type(name) is not str or not naming.is_public(name):
            continue
        if type(value) is Class and value.allocation.site.file is walk.file:
            _use_class(walk, value, instance_of)
        elif (function := definition_of(value)) and function.site.file is walk.file and function.name == name:
            _trace_function(walk, function, partial(walk.call, value))


@contextmanager
def _presuming(walk: Walk, site: Site, action: str) -> Iterator[None]:
    with trial(walk):
        presumption = Block(walk.tick(), site, "presumed", Const(action))
        walk.context = Context(is_speculative=True).inside(presumption)
        walk.budget.renew(is_uncalled=True)
        yield


def _use_class(walk: Walk, cls: Class, instance_of: Callable[[Class], Instance]) -> None:
    hooks, public = presumed.keras_hooks(cls), _public_methods(cls)
    hook = _HOOKS_WITH_A_BATCH.get(instances.role_of(cls), "")
    # An inherited method is traced too, since it may reach this class's own.
    if (definition := definition_of(class_member(cls, hook))) and presumed.keras_may_trace(walk, definition):
        _trace_hook(walk, instance_of(cls), definition, hooks[hook])
    for name, function in public.items():
        if name in _RESETS and instances.role_of(cls) == "Metric":
            _trace_reset(walk, instance_of(cls), function)
        elif name in cls.slots or name == "__call__":
            _trace_function(walk, function, partial(call_method, walk, instance_of(cls), name))
    if _is_part_of_a_model(cls):
        for name in filter(cls.slots.__contains__, _AS_TEXT):
            _trace_text(walk, instance_of(cls), name)
    if public and instance_of(cls).graph_functions():
        _call_twice(walk, cls, list(public))


def _is_part_of_a_model(cls: Class) -> bool:
    """The text of a whole model is a summary and that of a metric is its value, which are for eager code."""
    role = instances.role_of(cls)
    return role not in ("Model", "Metric") and (bool(role) or "tf.Module" in cls.library_bases)


def _public_methods(cls: Class) -> dict[str, Function]:
    reserved = (*_KERAS_OWN, *presumed.keras_hooks(cls)) if instances.role_of(cls) else ()
    names = [name for ancestor in reversed(cls.lineage) for name in ancestor.slots if type(name) is str]
    members = {
        name: class_member(cls, name) for name in names if naming.is_public(name) and name not in reserved
    }
    return {
        name: function
        for name, member in members.items()
        if (function := definition_of(member)) and not _is_property(member)
    }


def _is_property(member: Value | None) -> bool:
    return type(member) is Decorated and member.kind in ("property", "cached_property")


def _arguments(walk: Walk, function: Function, tensors: dict[str, Certainty]) -> Call:
    """An option may have any value, but a function that is the default is left as it is."""

    def batch(certainty: Certainty) -> Value:
        return Tensor(walk.context.graph, None, OPEN_BATCH, certainty)

    names = required_parameters(function)
    records = record_arguments(walk, function, tensors, lambda _: batch(Certainty.TENSOR_OR_NEST))
    values = [records.get(name) or (batch(tensors[name]) if name in tensors else UNKNOWN) for name in names]
    defaults = {name: forced(value) for name, value in function.defaults.items()}
    kept: dict[str, Value] = {
        name: value for name, value in defaults.items() if isinstance(value, Api | Function)
    }
    return Call(function.site, values, kept, rest=UNKNOWN, has_unknown_keywords=True)


def _trace_function(walk: Walk, function: Function, run: Callable[[Call], Value]) -> None:
    if not required_parameters(function) or not presumed.is_traced_when_called(walk, function):
        return
    with _presuming(walk, function.site, f"traces `{function.qualified_name}` with an open batch axis"):
        if (tensors := tensor_parameters(walk, function, run)) is not None:
            walk.budget.renew(is_uncalled=True)
            _trace(walk, function.site, function, lambda: run(_arguments(walk, function, tensors)))


def _trace_hook(walk: Walk, owner: Instance, hook: Function, batches: int) -> None:
    site = hook.site if hook.site.file is walk.file else owner.allocation.site
    run = partial(keras_layers.call_hook, walk, owner, hook.name)
    names = required_parameters(hook)
    if not presumed.takes_tensors(hook) or not names:
        return
    with _presuming(walk, site, f"gives `{owner.name}` batches of open size"):
        later = tensor_parameters(walk, hook, run, is_hook=True) if len(names) > batches else None
        tensors = (later or {}) | dict.fromkeys(names[:batches], Certainty.TENSOR_OR_NEST)
        walk.budget.renew(is_uncalled=True)
        presumed.trace_in_keras(walk, owner, site, lambda: run(_arguments(walk, hook, tensors)))


def _trace_reset(walk: Walk, metric: Instance, reset: Function) -> None:
    site = reset.site if reset.site.file is walk.file else metric.allocation.site
    with _presuming(walk, site, f"resets a `{metric.name}` in a `tf.function`"):
        _trace(walk, site, reset, lambda: call_method(walk, metric, reset.name, Call(site)))


def _trace_text(walk: Walk, owner: Instance, name: str) -> None:
    """Graph code holds modules and layers, so its prints and error messages turn them into text."""
    if not (owner.cls and (method := definition_of(class_member(owner.cls, name)))):
        return
    site = method.site

    def show() -> Value:
        # Only an error matters: such a print is meant to run once, and to show `Tensor(...)`.
        with walk.within(walk.context.inside(Block(walk.tick(), site, "once", owner))):
            call_special(walk, owner, name, Call(site))
        return NONE

    with _presuming(walk, site, f"prints a `{owner.name}` while tracing"):
        _trace(walk, site, method, show)


def _trace(walk: Walk, site: Site, function: Function, action: Callable[[], Value]) -> None:
    trace = tracing.new_trace(walk, site, "function", "a user may trace", function, has_caller=False)
    tracing.run_trace(walk, trace, action, autograph=True)


def _call_twice(walk: Walk, cls: Class, names: list[str]) -> None:
    site = cls.allocation.site
    with _presuming(walk, site, f"calls the methods of one `{cls.name}` more than once"):
        made = instances.instantiate(walk, cls, stand_ins.unknown_call(site), is_synthetic=True)
        assert type(made) is Instance
        walk.heap.flag(made, KEPT)
        for name in names * 2:
            walk.budget.renew(is_uncalled=True)
            method = definition_of(class_member(cls, name))
            place = method.heading if method and method.site.file is walk.file else site
            call_method(walk, made, name, stand_ins.unknown_call(place))
