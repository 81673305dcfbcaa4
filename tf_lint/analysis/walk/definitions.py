"""`def`, `lambda` and `class`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import libcst as cst

from tf_lint.analysis import naming
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Branch
from tf_lint.analysis.events import Assignment, Store
from tf_lint.analysis.limits import Skip, SkipReason
from tf_lint.analysis.marks import SKIPPED
from tf_lint.analysis.objects import LEFT_OUT, REPLACED, Class, Decorated, Function, Scope, definition_of
from tf_lint.analysis.syntax import Definition, dotted, parameters, statements
from tf_lint.analysis.values import UNKNOWN, Api, Lazy, OneOf, Unknown, Value, forced
from tf_lint.analysis.walk.calls import prepare_call, resolve_callee
from tf_lint.analysis.walk.effort import entering_any_module
from tf_lint.analysis.walk.imports import at_import_time
from tf_lint.analysis.walk.skip_marks import behind_skip_marks
from tf_lint.analysis.walk.state import Frame, Walk

_EMPTY_BASES = {"object", "abc.ABC", "typing.Generic", "typing.Protocol"}


def run_definition(walk: Walk, node: cst.FunctionDef | cst.ClassDef) -> None:
    scope, name = walk.frame.scope, node.name.value
    # Most of an imported module is never used, and its decorators and bases would pull in further modules.
    can_wait = walk.context.is_importing and scope.kind in ("module", "class") and name not in scope.slots
    # One that is put off forgets the arms that it stands in.
    if can_wait and not any(arm.is_for_another_release or arm.is_handler for arm in walk.context.all(Branch)):
        walk.heap.write(scope, name, _later(walk, scope, partial(_define, walk, node)))
        return
    value, holder = _define(walk, node), scope.owners.get(name, scope)
    if definition_of(old := holder.slots.get(name)) and not walk.context.is_importing:
        site = walk.site(node.name)
        walk.emit(Store(site, walk.context, holder, name, value, old, False, Assignment(site)))
    walk.heap.write(holder, name, value)


def _later(walk: Walk, scope: Scope, define: Callable[[], Value]) -> Lazy:
    return Lazy(partial(at_import_time, walk, scope, define))


def _define(walk: Walk, node: cst.FunctionDef | cst.ClassDef) -> Value:
    decorators = [(line.decorator, _decorator(walk, line.decorator)) for line in node.decorators]
    with walk.within(behind_skip_marks(walk, node)):
        value: Value = (
            make_function(walk, node) if isinstance(node, cst.FunctionDef) else _make_class(walk, node)
        )
    for expression, decorator in reversed(decorators):
        result = walk.call(decorator, Call(walk.site(expression), [value], is_decoration=True))
        name = dotted(expression.func if type(expression) is cst.Call else expression) or ""
        if naming.looks_like_tf_function(name) and isinstance(result, Unknown) and type(value) is Function:
            walk.budget.skips[Skip(walk.site(expression), SkipReason.UNKNOWN_DECORATOR, True, value.name)] = (
                None
            )
        if type(result) is OneOf and naming.runs_once(name):
            result = UNKNOWN  # its several wrappers say less than its name does
        # Nearly all decorators that are out of sight register or annotate, and leave the behaviour alone.
        if not isinstance(result, Unknown) and (type(value) is not Class or type(result) is Class):
            value = result
        elif type(value) is Class:
            walk.heap.flag(value, REPLACED)
        elif SKIPPED in result.marks:
            value = Decorated(
                walk.allocate(walk.site(expression)), "skipped", value, slots={LEFT_OUT: result}
            )
        elif definition_of(decorator) or naming.runs_once(name):
            # The project's own gave something unknown, or the name says so: it may be a guard.
            value = Decorated(walk.allocate(walk.site(expression)), "once", value)
    return value


def _decorator(walk: Walk, node: cst.BaseExpression) -> Value:
    if type(node) is not cst.Call:
        return resolve_callee(walk, node)
    factory, call = prepare_call(walk, node)
    with entering_any_module(walk):
        return walk.call(factory, call)


def make_function(walk: Walk, node: Definition) -> Function:
    scope = walk.frame.scope
    owner = scope.defines or (walk.frame.function.owner if walk.frame.function else None)
    closure = scope.parent if scope.kind == "class" and scope.parent else scope
    defaults = {
        param.name.value: _default(walk, param.default)
        for param in (*parameters(node), *node.params.kwonly_params)
        if param.default is not None
    }
    name = node.name.value if type(node) is cst.FunctionDef else "<lambda>"
    function = Function(walk.allocate(walk.site(node)), name, node, closure, defaults, owner)
    if type(node) is cst.FunctionDef and scope.file is walk.file and scope.kind != "class":
        walk.entry_points.functions.append(function)
    return function


def _default(walk: Walk, node: cst.BaseExpression) -> Value:
    scope = walk.frame.scope
    if scope.kind in ("module", "class") and type(node) is cst.Attribute:
        return _later(walk, scope, lambda: walk.eval(node))
    return walk.eval(node)


def _make_class(walk: Walk, node: cst.ClassDef) -> Class:
    outer = walk.frame.scope
    parent = outer.parent if outer.kind == "class" else outer
    cls = _new_class(walk, node, parent)

    body = Scope(cls.allocation, outer.file, parent, "class", defines=cls, slots=cls.slots)
    frame, walk.frame = walk.frame, Frame(body)
    try:
        with walk.within(walk.context):
            walk.run(node.body)
    finally:
        walk.frame = frame
    if outer.file is walk.file:
        walk.entry_points.classes.append(cls)
    return cls


def _base(walk: Walk, node: cst.BaseExpression) -> Value:
    value = forced(walk.eval(node.value if type(node) is cst.Subscript else node))
    options = map(forced, value.options) if type(value) is OneOf else (value,)
    return next((option for option in options if isinstance(option, Class | Api)), value)


def _new_class(walk: Walk, node: cst.ClassDef, closure: Scope | None) -> Class:
    """The class with what it inherits, before its body runs."""
    allocation = walk.allocate(walk.site(node))
    lineages: list[Class] = []
    libraries: list[str] = []
    extends_unknown, keras_base = False, ""
    for base in [_base(walk, written.value) for written in node.bases]:
        if type(base) is Class:
            lineages += base.lineage
            libraries += base.library_bases
            extends_unknown |= base.has_unknown_base
            keras_base = keras_base or base.keras_base
        elif type(base) is Api:
            libraries += [base.name] if base.name not in _EMPTY_BASES else []
            keras_base = keras_base or (base.path if base.name.startswith("keras.") else "")
        else:
            extends_unknown = True
    # Keeping the last of each repeated class gives Python's order for diamonds.
    ancestors = tuple(reversed(dict.fromkeys(reversed(lineages))))
    inherited = [name for base in reversed(ancestors) for name in base.fields]
    annotated = [dotted(line.target) or "" for line in statements(node) if type(line) is cst.AnnAssign]
    fields = tuple(dict.fromkeys((*inherited, *reversed(annotated))))
    bases = tuple(dict.fromkeys(libraries))
    return Class(allocation, node.name.value, closure, ancestors, bases, extends_unknown, keras_base, fields)


def methods(cls: Class) -> list[tuple[str, Function]]:
    """The functions that the class's own body defines."""
    found = ((name, definition_of(value)) for name, value in cls.slots.items())
    return [(name, function) for name, function in found if function and type(name) is str]
