"""What calls show of how a program runs its models: eagerly, in a graph, or out of sight."""

from __future__ import annotations

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Loop
from tf_lint.analysis.events import GraphUse
from tf_lint.analysis.objects import Function, Instance, definition_of, objects_in
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import Value, comes_from_graph, is_presumed, scalar_kind
from tf_lint.analysis.walk.state import Walk

_LOOPS = "fit evaluate predict train_on_batch test_on_batch predict_on_batch"
_KERAS_LOOPS = Names(f"Model: {_LOOPS}", f"?: {_LOOPS}")
_UPDATES = Names("Optimizer: apply_gradients apply minimize")


def note_library_call(walk: Walk, call: Call) -> None:
    if walk.context.trace:
        if call.name in _UPDATES:
            note_update(walk, call.receiver)
        elif call.name.startswith("?.") and (
            is_presumed(call.receiver) or not comes_from_graph(call.receiver)
        ):
            note_unseen_call(walk)
    elif call.name in _KERAS_LOOPS:
        walk.emit(GraphUse(call.site, walk.context, is_sure=True))
    elif call.name == "tf.GradientTape":
        walk.entry_points.has_eager_gradients |= _is_run_by_program(walk)
    elif any(each.has_escaped and _may_run_graph(each) for each in objects_in(call.values)):
        walk.emit(GraphUse(call.site, walk.context, is_sure=False))


def note_skipped_call(walk: Walk, call: Call) -> None:
    if walk.context.trace:
        note_unseen_call(walk)
        return
    walk.emit(GraphUse(call.site, walk.context, is_sure=False))
    entry = walk.context.entry
    if entry and walk.context.innermost(Loop):  # it may be the eager step that runs a schedule or a loss
        for cls, made in walk.entry_points.instances.items():
            if not made.is_layer and made.allocation.context.entry is entry:
                walk.entry_points.eager_hooks.update(
                    member.node for member in cls.slots.values() if type(member) is Function
                )


def note_unseen_call(walk: Walk) -> None:
    """Notes that graph code calls something out of sight. An input pipeline is taken to run no model."""
    if (trace := walk.context.trace) and trace.kind != "dataset":
        walk.entry_points.has_unseen_graph_code = True


def note_update(walk: Walk, optimizer: Value) -> None:
    """An optimizer may hide a schedule, as one that wraps another optimizer does."""
    is_known = type(optimizer) is Instance and not optimizer.call.is_open
    rate = optimizer.call.get("learning_rate") if type(optimizer) is Instance else None
    is_followed = rate is None or scalar_kind(rate) or (type(rate) is Instance and rate.role == "Schedule")
    if not (is_known and is_followed):
        note_unseen_call(walk)


def note_method_call(walk: Walk, method: Function, receiver: Value | None) -> None:
    """A layer's eager call may be there only to build it, unless it is under a tape."""
    if walk.context.trace or type(receiver) is not Instance or not receiver.role or receiver.is_synthetic:
        return
    is_in_loop = walk.context.innermost(Loop) is not None
    if (_is_run_by_program(walk) or is_in_loop) and (not receiver.is_layer or walk.context.block("tape")):
        walk.entry_points.eager_hooks.add(method.node)


def _is_run_by_program(walk: Walk) -> bool:
    return not (walk.context.is_speculative or walk.context.is_importing or walk.context.doubt)


def _may_run_graph(value: Value) -> bool:
    return definition_of(value) is not None or (type(value) is Instance and value.role == "Model")
