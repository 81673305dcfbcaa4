"""The state in which uncalled code is walked: any other function or method may have run before it."""

from __future__ import annotations

from contextlib import nullcontext

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Context
from tf_lint.analysis.marks import ARGUMENT, COUNTED
from tf_lint.analysis.objects import BUILT, KEPT, Class, Container, Instance
from tf_lint.analysis.site import Site
from tf_lint.analysis.syntax import may_mention
from tf_lint.analysis.values import TRUE, UNKNOWN, Const, Scalar, Symbol, Unknown, Value, scalar_kind
from tf_lint.analysis.walk import instances, items
from tf_lint.analysis.walk.attributes import call_method, defines
from tf_lint.analysis.walk.definitions import methods
from tf_lint.analysis.walk.state import Walk

FROM_A_CALLER = Unknown(marks=frozenset([ARGUMENT]))


def unknown_call(site: Site, *first: Value) -> Call:
    return Call(site, list(first), rest=FROM_A_CALLER, has_unknown_keywords=True)


def forget_globals(walk: Walk) -> None:
    scope = walk.frame.scope
    for function in walk.entry_points.functions:
        if not may_mention(function.node, ("global", "nonlocal")):
            continue
        for name in function.facts.declared_names:
            if type(value := scope.slots.get(name)) is Const:
                walk.heap.write(scope, name, _any_later_value(value))


def make_instance(walk: Walk, cls: Class) -> Instance:
    """Returns an instance that holds what `__init__` and `build` put on it."""
    site = cls.allocation.site
    walk.context = Context(is_speculative=True)
    walk.budget.renew(is_uncalled=True)
    # Graph code will use its parts, so a second walk would have to make them anyway.
    with walk.budget.for_need() if cls.has_graph_code and not walk.file.is_test else nullcontext():
        made = instances.instantiate(walk, cls, unknown_call(site), is_synthetic=True)
        assert type(made) is Instance
        if made.role and defines(made, "build"):
            call_method(walk, made, "build", unknown_call(site))
    for sublayer in (made, *made.sublayers()):
        walk.heap.write(sublayer, BUILT, TRUE if sublayer is made or not sublayer.cls else UNKNOWN)
    _forget_attributes(walk, made, cls)
    walk.heap.flag(made, KEPT)
    return made


def fresh_instance(walk: Walk, cls: Class) -> Value:
    """Returns an instance that a library makes here and now, and keeps while it is used."""
    made = instances.instantiate(walk, cls, unknown_call(cls.allocation.site), is_synthetic=True)
    assert type(made) is Instance
    walk.heap.flag(made, KEPT)
    return made


def _forget_attributes(walk: Walk, instance: Instance, cls: Class) -> None:
    """Makes unknown the constants and empty containers that another method may have changed by now."""
    names = (key for key, value in instance.slots.items() if type(key) is str and type(value) is Const)
    constants = [name for name in names if not name.startswith("@")]
    known = [
        function.facts
        for ancestor in (cls.lineage if constants else ())
        for name, function in methods(ancestor)
        if name != "__init__" and may_mention(function.node, constants)
    ]
    stored = {name for facts in known for name in facts.stored_state}
    counted = {name for facts in known for name in facts.counted_state}
    for key, value in list(instance.slots.items()):
        if type(value) is Const and key in stored:
            is_counter = key in counted and scalar_kind(value) in ("int", "float")
            walk.heap.write(instance, key, _any_later_value(value).marked([COUNTED] if is_counter else []))
        elif type(value) is Container and value.kind != "tuple" and not value.contents.values:
            items.forget_order(walk, value, UNKNOWN)


def _any_later_value(value: Const) -> Value:
    kind = scalar_kind(value)
    return Scalar(kind, symbol=Symbol()) if kind else Unknown(symbol=Symbol())
