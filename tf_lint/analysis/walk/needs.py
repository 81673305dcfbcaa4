"""Finds out which of the calls that were left out have made something that graph code uses.

An unknown that a skip leaves behind remembers that skip. When graph code uses the unknown, the skip is
recorded as needed, and `tf_lint.walks` walks the file again with that call followed.
"""

from __future__ import annotations

from tf_lint.analysis.call import Call
from tf_lint.analysis.limits import Skip, SkipReason
from tf_lint.analysis.marks import SKIPPED, Flag
from tf_lint.analysis.objects import (
    LEFT_OUT,
    Decorated,
    Function,
    Instance,
    all_leaves,
    definition_of,
    with_contents,
)
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import Deferred, Member, Unknown, Value
from tf_lint.analysis.walk.state import Walk

_MAKERS = ("__init__", "build")


class _LeftBy(Flag):
    """The mark `SKIPPED`, with the skip that set it.

    It equals `SKIPPED`, so a value that stems from many skips keeps one of them and its marks stay few.
    """

    __slots__ = ("may_wrap", "skip")
    name, routes, join_mode = SKIPPED.name, SKIPPED.routes, SKIPPED.join_mode

    def __init__(self, skip: Skip, may_wrap: bool) -> None:
        self.skip = skip
        self.may_wrap = may_wrap
        """The call was handed a function, and so its result may be a `tf.function`."""

    def __eq__(self, other: object) -> bool:
        return other is SKIPPED or type(other) is _LeftBy

    def __hash__(self) -> int:
        return hash(SKIPPED)


def left_by(skip: Skip, may_wrap: bool = False) -> Unknown:
    return Unknown(marks=frozenset([_LeftBy(skip, may_wrap)]))


def _cause_of(value: Value) -> _LeftBy | None:
    value = value.slots.get(LEFT_OUT, value) if type(value) is Decorated else with_contents(value)
    return next(value.marks_of(_LeftBy), None) if value.marks else None


def is_needed(walk: Walk, site: Site) -> bool:
    """Whether an earlier walk skipped this call, or put off this name, and graph code used the result."""
    return site in walk.limits.needed if walk.limits.needed else False


def is_needed_call(walk: Walk, function: Function, call: Call) -> bool:
    """Whether an eager call is known to be needed, or so likely to be that a further walk is spared.

    A program makes a layer to run it. So does uncalled code, once it has needed anything.
    """
    if function.name in _MAKERS and not (walk.file.is_test or walk.context.is_importing):
        is_likely = walk.budget.is_meeting_need or not walk.context.is_speculative
        if walk.limits.needed or (is_likely and makes_graph_code(function, call)):
            return walk.budget.needed_steps_left > 0 or is_needed(walk, call.site)
    return is_needed(walk, call.site)


def makes_graph_code(function: Function, call: Call) -> bool:
    """Whether a call makes the parts of a layer, or of another object whose methods are traced."""
    made = call.first if function.name in _MAKERS else None
    return type(made) is Instance and made.cls is not None and made.cls.has_graph_code


def record_skip(walk: Walk, callee: Value, call: Call, reason: SkipReason) -> Value:
    """Returns the unknown that a skipped call gives. It remembers which call has to be walked to know it."""
    name = callee.qualified_name if type(callee) is Function else ""
    walk.note_skip(call.site, reason, name)
    if reason is SkipReason.UNKNOWN_CALLEE and (cause := _cause_of(callee)):
        _note_call_of_unknown(walk, cause, call)
        return left_by(cause.skip, cause.may_wrap)
    skip = Skip(call.site, reason, walk.context.trace is not None, name)
    if reason is SkipReason.STEPS and not skip.in_graph and _hands_over_function(call):
        _note_need(walk, skip)
    return left_by(skip, any(map(_may_be_function, all_leaves(call.values))))


def note_method_of_skipped(walk: Walk, method: Member, call: Call) -> None:
    """Records a call such as `self.noise.sample()`, where skipped code has made `self.noise`."""
    cause = _cause_of(method)
    # What graph code has computed itself is nearly always a tensor, whose methods hide no code.
    if cause and isinstance(method.owner, Unknown) and not cause.skip.in_graph:
        if walk.context.trace:
            record_skip(walk, method, call, SkipReason.UNKNOWN_CALLEE)
        elif cause.skip.reason.hides_code and _hands_over_function(call):
            _note_need(walk, cause.skip)


def note_use(walk: Walk, value: Value) -> None:
    """Records that graph code reads a value from an object, or gets it as an argument."""
    if (cause := _cause_of(value)) and cause.skip.reason.hides_code:
        _note_need(walk, cause.skip)


def note_test(walk: Walk, site: Site, value: Value) -> None:
    """Records that what graph code does next depends on a value."""
    if SKIPPED not in with_contents(value).marks:
        if walk.context.doubt is None:
            walk.budget.tested.add(site)
    elif (cause := _cause_of(value)) and not cause.skip.reason.hides_code:
        walk.budget.after_repeats[Skip(site, SkipReason.UNKNOWN_TEST, True)] = cause.skip
    else:
        note_use(walk, value)


def _note_call_of_unknown(walk: Walk, cause: _LeftBy, call: Call) -> None:
    if cause.skip.reason.hides_code:
        if walk.context.trace or cause.may_wrap or _hands_over_function(call):
            _note_need(walk, cause.skip)
    elif walk.context.trace:
        walk.budget.after_repeats[Skip(call.site, SkipReason.UNKNOWN_CALLEE, True)] = cause.skip


def _note_need(walk: Walk, skip: Skip) -> None:
    """A test gets no further walk: running it shows what goes wrong in it."""
    if walk.context.doubt != "dead" and not walk.file.is_test:
        walk.budget.needed[skip] = None


def _hands_over_function(call: Call) -> bool:
    return any(map(definition_of, all_leaves(call.values)))


def _may_be_function(value: Value) -> bool:
    return definition_of(value) is not None or (type(value) is Deferred and not value.is_call_result)
