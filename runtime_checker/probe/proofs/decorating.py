"""Proves that `@tf.function` leaves a plain function doing what it does."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from types import MethodType
from typing import Any

import numpy as np
import tensorflow as tf

from runtime_checker.probe import graphs, op_facts, values
from runtime_checker.probe.events import Place, Proof
from runtime_checker.probe.frozen import slots
from runtime_checker.probe.frozen.differences import changed_ops
from runtime_checker.probe.proofs import graph_checks, requirements
from runtime_checker.probe.proofs.capture import Capture
from runtime_checker.probe.proofs.proposals import NotProvenError, Proposal
from runtime_checker.probe.proofs.python_effects import Effects
from runtime_checker.probe.proofs.requirements import explaining
from runtime_checker.probe.proofs.step_lines import Coverage
from runtime_checker.probe.replay import agreement, closeness, state
from runtime_checker.probe.replay.calls import Call
from runtime_checker.probe.replay.rounding import rounding_of


def prove(capture: Capture, proposal: Proposal, edited: Collection[str]) -> Proof:
    """`edited` has the ids of the `tf.function`s that earlier edits change."""
    assert proposal.step is not None
    step = capture.steps.at(Place(*proposal.step))
    function, calls = step.replayable()
    effects = Effects()
    with effects.watching():
        traces = _traces(traced := _decorated(function), calls)
    effects.require_none(traced)
    step.inputs.require_steady()
    requirements.all_uses_ran(proposal, step.callers, "the decorator")
    if any(capture.observer.wrapper_of(inner).definition.id in edited for inner in effects.functions):
        raise NotProvenError("not-compared", "it calls a function that is edited too. Run --fix again")
    for concrete, again in zip(traces, _traces(_decorated(function), calls)):
        graph_checks.require_restorable_state(concrete)
        graph_checks.require_no_branch(concrete)
        for op in changed_ops(concrete, again):
            reason = "each trace gives another graph, so it computes a value in Python that would freeze"
            raise NotProvenError("differs", reason, graphs.place_of(op))
    op_types = {name for concrete in traces for name in agreement.op_types(concrete)}
    draws = any(map(op_facts.draws_its_own_numbers, op_types))
    if draws and step.inputs.is_reseeded:
        raise NotProvenError("differs", "the program sets another seed between calls, which a graph ignores")
    with state.same_draws():
        _compare(function, calls, coverage := Coverage())
    coverage.require_complete(step.first_call_ran)
    step.inputs.require_no_later_change(step.first_callers)
    _require_no_heir(function)
    return Proof(proposal.key, "agrees", calls=len(calls), draws=draws, prints="PrintV2" in op_types)


def _decorated(function: Any) -> Any:
    """A method is decorated in its class and then bound, for which its object must be hashable."""
    if not isinstance(function, MethodType):
        return tf.function(function)
    with explaining("differs", "with the decorator, looking it up"):
        return tf.function(function.__func__).__get__(function.__self__, type(function.__self__))


def _require_no_heir(function: Any) -> None:
    """Other settings may choose another class, whose methods would then be traced too."""
    own = type(function.__self__).__mro__ if isinstance(function, MethodType) else ()
    name = function.__name__
    family = [kind for kind in own if vars(kind).get(name) is function.__func__]
    for kind in family:
        if kind not in own and values.class_attribute(kind, name) is function.__func__:
            reason = f"`{kind.__name__}` inherits it, and made no call"
            raise NotProvenError("not-compared", reason)
        family += type.__subclasses__(kind)


def _traces(twin: Any, calls: Sequence[Call]) -> list[Any]:
    with explaining("differs", "with the decorator, tracing it"):
        return [twin.get_concrete_function(*call.args, **call.kwargs) for call in map(Call.copy, calls)]


def _compare(function: Any, calls: Sequence[Call], coverage: Coverage) -> None:
    traces = _traces(twin := _decorated(function), calls)
    variables = [variable for concrete in traces for variable in concrete.variables]
    snapshot = requirements.snapshot_without_nan(
        [*variables, *(leaf for call in calls for leaf in call.leaves())]
    )

    def eagerly(*args: Any, **kwargs: Any) -> Any:
        before = _contents(Call(args, kwargs))
        with coverage.watching():
            result = function(*args, **kwargs)
        if _contents(Call(args, kwargs)) != before:
            raise NotProvenError("differs", "it changes an argument in place, and a graph would get a copy")
        return result

    def as_graph(*args: Any, **kwargs: Any) -> Any:
        with explaining("differs", "with the decorator, it"):
            return twin(*args, **kwargs)

    elements = 0
    try:
        for call, concrete in zip(calls, traces):
            rounding = rounding_of(concrete, snapshot.variables)
            found = agreement.compare_runs(
                eagerly, as_graph, call, snapshot, closeness.OTHER_KERNELS, rounding
            )
            elements += requirements.agreeing(found, f"for the call `({call.describe()})`")
    finally:
        snapshot.restore()
    if not elements:
        raise NotProvenError("not-compared", "it gives no result and uses no variable")


def _contents(call: Call) -> list[object]:
    return [slots.checksum(leaf) if isinstance(leaf, np.ndarray) else id(leaf) for leaf in call.leaves()]
