"""Works out why a trace happened, by comparing it with the closest earlier one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from runtime_checker.probe.events import Cause, Change, Place
from runtime_checker.probe.internals import TraceContext
from runtime_checker.probe.signatures import Signature, changes

_CHANGES_SHOWN = 8


@dataclass(frozen=True, eq=False)
class TraceKey:
    """`context` is None for a trace from before the observation began."""

    signature: Signature
    context: TraceContext | None
    callers: tuple[Place, ...]


@dataclass(frozen=True)
class Explanation:
    cause: Cause
    changes: tuple[Change, ...] = ()
    earlier_callers: tuple[Place, ...] = ()


def explain(key: TraceKey, earlier: Sequence[TraceKey]) -> Explanation:
    """`earlier` holds the recent traces of the same `tf.function` object, oldest first, and is not empty."""
    now = key.context
    assert now is not None
    compared = [(changes(each.signature, key.signature), each) for each in reversed(earlier)]
    differences, closest = min(compared, key=lambda pair: len(pair[0]))
    then = closest.context
    if now.exporting:
        return Explanation("export")
    if all(each.context and each.context.replica != now.replica for each in earlier):
        return Explanation("replica")
    if differences or then == now:
        return Explanation("arguments", differences[:_CHANGES_SHOWN], closest.callers)
    if then and then.may_create_variables != now.may_create_variables:
        return Explanation("variables")
    return Explanation("replica" if then and then.replica != now.replica else "context")
