"""Which calls are worth following.

These limits keep the cost of a file linear in the code that it reaches.
"""

from __future__ import annotations

from tf_lint.analysis.call import Call
from tf_lint.analysis.marks import Varies
from tf_lint.analysis.objects import Function, GraphFunction, Instance, Module, definition_of, leaves
from tf_lint.analysis.site import CodeFile
from tf_lint.analysis.syntax import has_syntax_error
from tf_lint.analysis.values import Deferred, Scalar, Value, forced
from tf_lint.analysis.walk.state import Walk

DEEPEST_CALL = 24
SMALL_FUNCTION = 3
"""Statements. Wrappers and getters are called too often to count, and cost little."""
SMALL_MODULE = 8000
"""Characters. An application's modules are mostly smaller, and a library's larger."""
SMALL_MODULE_STEPS = 1500
MOST_VISITS_IN_PROGRAM = 24
MOST_VISITS_IN_GRAPH = 6
MOST_VISITS_OTHERWISE = 2
MOST_VISITS_TO_SMALL = 60


def stays_out_of(walk: Walk, file: CodeFile | None) -> bool:
    """Whether another module is left unparsed until something shows that it matters.

    Eager code with unknown arguments learns little from a large one, which is checked in its own right.
    """
    context = walk.context
    if walk.is_resolving and not context.is_importing:
        return False
    if context.trace is not None:
        target = definition_of(context.trace.target)
        return walk.file.is_test and (target is None or target.site.file is walk.file)
    if walk.file.is_test:
        return True
    if context.is_importing or walk.foreign_steps_left <= -SMALL_MODULE_STEPS:
        return True
    is_small = file is not None and len(file.source.text) <= SMALL_MODULE
    return not is_small and (context.is_speculative or walk.foreign_steps_left <= 0)


def leaves_unparsed(walk: Walk, module: Value) -> bool:
    if type(module) is not Module or module.has_run or module.location.file is None:
        return False
    return stays_out_of(walk, None) and stays_out_of(walk, walk.project.read(module.location.file))


def resolve_fully(walk: Walk, value: Value) -> Value:
    """Does the work that was put off for a value, now that it turns out to be traced."""
    if type(value) is not Deferred or walk.context.trace:
        return forced(value)
    outer, walk.is_resolving = walk.is_resolving, True
    try:
        return forced(value.resolve())
    finally:
        walk.is_resolving = outer


def carries_something(walk: Walk, call: Call) -> bool:
    """Whether a callee gets what could lead to a finding: code to trace, or a value that changes."""
    for argument in call.values:
        for value in leaves(argument, 1):
            if (definition := definition_of(value)) and definition.site.file is walk.file:
                return True
            if type(value) is GraphFunction or (
                type(value) is Scalar and not walk.file.is_test and any(value.marks_of(Varies))
            ):
                return True
    return call.is_decoration


def is_worth_following(
    walk: Walk, function: Function, receiver: Value | None, call: Call, depth: int
) -> bool:
    if walk.steps_left <= 0 or depth >= DEEPEST_CALL or has_syntax_error(function.node):
        return False
    context, file = walk.context, function.site.file
    is_small = function.facts.size <= SMALL_FUNCTION
    if call.is_decoration or depth == 0:
        return True
    is_foreign = file is not walk.file
    if is_foreign and not is_small and stays_out_of(walk, file) and not context.is_importing:
        is_own_object = (
            type(receiver) is Instance
            and receiver.cls is not None
            and receiver.cls.allocation.site.file is walk.file
        )
        if not (is_own_object and not walk.file.is_test) and not carries_something(walk, call):
            return False
    if is_small:
        limit = MOST_VISITS_TO_SMALL
    elif is_foreign and context.is_speculative:
        limit = MOST_VISITS_OTHERWISE
    elif not context.is_speculative:
        limit = MOST_VISITS_IN_PROGRAM
    else:
        limit = (
            MOST_VISITS_IN_GRAPH if context.trace or function.name == "__init__" else MOST_VISITS_OTHERWISE
        )
    key = function.node, context.trace is None, context.is_speculative
    walk.visits[key] += 1
    return walk.visits[key] <= limit
