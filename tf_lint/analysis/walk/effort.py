"""Which calls are followed. Following all of them would take exponential time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Invocation, Loop
from tf_lint.analysis.limits import Skip, SkipReason
from tf_lint.analysis.marks import Varies
from tf_lint.analysis.objects import Function, GraphFunction, Instance, Module, definition_of, leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.syntax import has_syntax_error
from tf_lint.analysis.values import UNKNOWN, Deferred, Scalar, Value, forced
from tf_lint.analysis.walk import novelty
from tf_lint.analysis.walk.needs import is_needed, is_needed_call, left_by, makes_graph_code
from tf_lint.analysis.walk.state import Walk


def reason_to_avoid_modules(walk: Walk) -> SkipReason | None:
    """Returns why the running code follows a call into another module only if it may reveal a mistake."""
    context = walk.context
    if context.trace:
        target = definition_of(context.trace.target)
        is_tests_own = walk.file.is_test and (target is None or target.site.file is walk.file)
        return SkipReason.FROM_TEST if is_tests_own else None
    if context.is_importing:
        return SkipReason.FROM_IMPORT
    if walk.is_resolving or walk.budget.is_meeting_need:
        return None
    if walk.file.is_test:
        return SkipReason.FROM_TEST
    return SkipReason.FOREIGN_STEPS if walk.budget.foreign_steps_left <= 0 else None


def deferred(walk: Walk, resolve: Callable[[], Value], module: Module, site: Site) -> Deferred | None:
    """Returns a stand-in for a name from the module, unless the module is to be parsed now."""
    if module.has_run or module.location.file is None or is_needed(walk, site):
        return None
    reason = reason_to_avoid_modules(walk)
    return reason and Deferred(resolve, module, marks=left_by(Skip(site, reason, False)).marks)


def resolve_fully(walk: Walk, value: Value) -> Value:
    """Does the work that was put off for a value, now that it turns out to be traced."""
    if type(value) is not Deferred or walk.context.trace:
        return forced(value)
    with entering_any_module(walk):
        return forced(value.resolve())


@contextmanager
def entering_any_module(walk: Walk) -> Iterator[None]:
    """Lets the walk parse any module, to find out what is traced or how it is decorated."""
    outer, walk.is_resolving = walk.is_resolving, True
    try:
        yield
    finally:
        walk.is_resolving = outer


def may_reveal_mistake(walk: Walk, call: Call) -> bool:
    """Whether a call hands over code to trace or to decorate, or a value that varies in a loop."""
    any_function_counts = not (walk.file.is_test or walk.context.is_importing)
    for argument in call.values:
        for value in leaves(argument, 1):
            definition = definition_of(forced(value) if any_function_counts else value)
            if definition and (any_function_counts or definition.site.file is walk.file):
                return True
            if type(value) is GraphFunction or (
                type(value) is Scalar and not walk.file.is_test and any(value.marks_of(Varies))
            ):
                return True
    return call.is_decoration


def reason_to_skip(
    walk: Walk, function: Function, call: Call, depth: int, recursions: list[Invocation]
) -> SkipReason | None:
    """`recursions` are the running calls of the same function, with the same callbacks."""
    if recursions and _recurses_alike(walk, call, recursions):
        return SkipReason.RECURSION
    if len(recursions) >= walk.limits.recursion_depth:
        return SkipReason.RECURSION_DEPTH
    if walk.budget.steps_left <= 0:
        return SkipReason.STEPS
    if depth >= walk.limits.call_depth:
        return SkipReason.CALL_DEPTH
    is_optional = depth > 0 and not call.is_decoration
    if is_optional and (reason := _reason_to_avoid_its_module(walk, function, call, bool(recursions))):
        return reason
    if has_syntax_error(function.node):  # asked late, since it parses the body
        return SkipReason.SYNTAX_ERROR
    if not walk.context.trace and (is_needed_call(walk, function, call) or _is_new_to_need(walk, function)):
        return None
    if walk.context.trace and _has_steps_to_spare(walk) and makes_graph_code(function, call):
        return None  # the trace is about to call what it makes
    return SkipReason.REPEAT if is_optional and _is_repeat(walk, function, call) else None


def _has_steps_to_spare(walk: Walk) -> bool:
    return walk.budget.steps_left > walk.limits.steps - walk.limits.needed_steps


def _is_new_to_need(walk: Walk, function: Function) -> bool:
    """A repeat's result is unknown too, so each needed call starts with a few free calls of its own."""
    budget = walk.budget
    if not (budget.is_meeting_need and walk.limits.needed):
        return False
    budget.visits_in_need[function.node] += 1
    return budget.visits_in_need[function.node] <= walk.limits.repeats_in_uncalled


def _recurses_alike(walk: Walk, call: Call, recursions: list[Invocation]) -> bool:
    branch = walk.context.tensor_branch
    if branch is not None and branch.time > recursions[0].time:
        return True  # no argument can end it
    arguments = novelty.describe_arguments(call)
    return any(novelty.describe_arguments(running.call) == arguments for running in recursions)


def _reason_to_avoid_its_module(
    walk: Walk, function: Function, call: Call, recurses: bool
) -> SkipReason | None:
    if (
        function.site.file is walk.file
        or walk.context.is_importing
        or not (reason := reason_to_avoid_modules(walk))
    ):
        return None
    if recurses and reason is SkipReason.FOREIGN_STEPS:
        return reason  # a function that searches its arguments would use up the entry point's steps
    receiver = call.first if function.is_method else UNKNOWN
    is_inherited = (
        type(receiver) is Instance and receiver.cls and receiver.cls.allocation.site.file is walk.file
    )
    if (is_inherited and not walk.file.is_test) or may_reveal_mistake(walk, call):
        return None
    if "function" in function.footprint.names and not walk.file.is_test:
        return None  # it may make a `tf.function` or a wrapper for one, which would take a further walk
    return reason if function.footprint.statements > walk.limits.small_function else None


def _is_repeat(walk: Walk, function: Function, call: Call) -> bool:
    """Whether a call brings nothing new. That takes time to tell, so the first few are taken to be new."""
    context, limits, budget = walk.context, walk.limits, walk.budget
    if function.facts.size <= limits.small_function:
        free_visits = limits.repeats_of_small
    elif not context.is_speculative or any(loop.is_over_requests for loop in context.all(Loop)):
        free_visits = (
            limits.repeats_in_program if function.site.file is walk.file else limits.repeats_in_graph
        )
    elif function.site.file is walk.file and (context.trace or function.name == "__init__"):
        free_visits = limits.repeats_in_graph
    else:
        free_visits = limits.repeats_in_uncalled
    key = function.node, context.trace is None, context.is_speculative
    budget.visits[key] += 1
    is_free = budget.visits[key] <= free_visits
    # Where few calls are free, they are noted too, so that the next is not new merely for want of a record.
    if is_free and (free_visits > limits.repeats_in_uncalled or function.site.file is walk.file):
        return False
    return not (novelty.note_call(walk, function, call) or is_free)
