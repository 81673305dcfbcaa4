"""Statements: the simple ones here, and a table of where the other kinds are run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import libcst as cst

from tf_lint.analysis.context import Branch
from tf_lint.analysis.events import Discard, Jump
from tf_lint.analysis.syntax import descendants, dotted
from tf_lint.analysis.values import NONE, UNKNOWN, Const, Value, is_false
from tf_lint.analysis.walk import assignments, blocks, branches, definitions, imports, loops, names
from tf_lint.analysis.walk.answers import assume
from tf_lint.analysis.walk.calls import prepare_call
from tf_lint.analysis.walk.imports import api
from tf_lint.analysis.walk.state import Flow, Walk
from tf_lint.analysis.walk.type_tests import test_instance

_EXITS = ("sys.exit", "os._exit", "exit", "quit")


def _expression(walk: Walk, node: cst.Expr) -> Flow | None:
    if type(node.value) is cst.Call:
        callee, call = prepare_call(walk, node.value)
        call.is_statement = True
        result = walk.call(callee, call)
        if call.name in _EXITS:
            return Flow.RAISE
        if call.name:
            walk.emit(Discard(call.site, walk.context, call, result))
    elif type(node.value) is not cst.SimpleString:
        walk.eval(node.value)
    return None


def _return(walk: Walk, node: cst.Return) -> Flow:
    value = walk.eval(node.value) if node.value else NONE
    jump = Jump(walk.site(node), walk.context, "return", value)
    walk.frame.returns.append(jump)
    if walk.context.trace:
        walk.emit(jump)
    return Flow.RETURN


def _raise(walk: Walk, node: cst.Raise) -> Flow:
    # If Python may have returned in this tensor arm, the `raise` may never come up.
    arm = walk.context.tensor_branch
    if walk.context.trace and not any(jump.context.tensor_branch is arm for jump in walk.frame.returns):
        kind = node.exc.func if type(node.exc) is cst.Call else node.exc
        walk.emit(
            Jump(
                walk.site(node), walk.context, "raise", walk.eval(kind) if kind and dotted(kind) else UNKNOWN
            )
        )
    return Flow.RAISE


def _assert(walk: Walk, node: cst.Assert) -> Flow | None:
    test = branches.test_condition(walk, node.test, "assert")
    if type(node.test) is cst.Name and node.test.value == "False":
        walk.emit(Jump(walk.site(node), walk.context, "raise", api("AssertionError")))
        return Flow.RAISE
    for (holder, key), value in test.if_true.narrowed.items():
        if value is not UNKNOWN:
            walk.heap.write(holder, key, value)
    if test.symbol:
        walk.context = replace(walk.context, answers=assume(test.symbol, True, walk.context.answers).answers)
    return None


def _break(walk: Walk, node: cst.Break) -> Flow:
    if walk.context.trace:
        walk.emit(Jump(walk.site(node), walk.context, "break", UNKNOWN))
    return Flow.BREAK


def _match(walk: Walk, node: cst.Match) -> Flow | None:
    subject = walk.eval(node.subject)
    time, site = walk.tick(), walk.site(node.subject)

    def run_case(case: cst.MatchCase) -> Flow | None:
        for pattern in descendants(case.pattern):
            name = getattr(pattern, "name", None) or getattr(pattern, "rest", None)
            if type(name) is cst.Name:
                walk.heap.write(walk.frame.scope, name.value, UNKNOWN)
        return walk.run(case.body)

    actions: list[branches.Action] = []
    for case in node.cases:
        if (fits := _fits(walk, subject, case.pattern)) is not False:
            actions.append(partial(run_case, case))
        if fits and case.guard is None:
            break
    else:
        actions.append(lambda: None)
    return branches.run_arms(
        walk, [branches.Arm(Branch(time, site, i), action) for i, action in enumerate(actions)]
    )


def _fits(walk: Walk, subject: Value, pattern: cst.CSTNode) -> bool | None:
    if type(pattern) is cst.MatchAs:
        return pattern.pattern is None or _fits(walk, subject, pattern.pattern)
    if type(pattern) is cst.MatchOr:
        answers = {_fits(walk, subject, option.pattern) for option in pattern.patterns}
        return True if True in answers else None if None in answers else False
    if type(pattern) is cst.MatchClass:
        return False if is_false(test_instance(walk, subject, walk.eval(pattern.cls))) else None
    if isinstance(pattern, cst.MatchValue | cst.MatchSingleton) and type(subject) is Const:
        wanted = walk.eval(pattern.value)
        return wanted.value == subject.value if type(wanted) is Const else None
    return None


STATEMENTS: dict[type, Callable[[Walk, Any], Flow | None]] = {
    cst.Expr: _expression,
    cst.Assign: assignments.run_assign,
    cst.AnnAssign: assignments.run_annotated_assign,
    cst.AugAssign: assignments.run_augmented_assign,
    cst.Del: assignments.run_delete,
    cst.Return: _return,
    cst.Raise: _raise,
    cst.Assert: _assert,
    cst.Break: _break,
    cst.Continue: lambda walk, node: Flow.CONTINUE,
    cst.Global: names.declare,
    cst.Nonlocal: names.declare,
    cst.Import: imports.run_import,
    cst.ImportFrom: imports.run_import_from,
    cst.If: branches.run_if,
    cst.Match: _match,
    cst.For: loops.run_for,
    cst.While: loops.run_while,
    cst.With: blocks.run_with,
    cst.Try: blocks.run_try,
    cst.TryStar: blocks.run_try,
    cst.FunctionDef: definitions.run_definition,
    cst.ClassDef: definitions.run_definition,
}
if hasattr(cst, "LazyImport"):
    STATEMENTS |= {cst.LazyImport: imports.run_import, cst.LazyImportFrom: imports.run_import_from}
