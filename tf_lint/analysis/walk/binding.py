"""Matches a call's arguments to a function's parameters."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import replace

import libcst as cst

from tf_lint.analysis import naming
from tf_lint.analysis.call import Argument, Call, Parameters
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.marks import ARGUMENT
from tf_lint.analysis.objects import (
    ITEMS,
    WRAPPERS,
    BoundMethod,
    Container,
    Function,
    Instance,
    Partial,
)
from tf_lint.analysis.syntax import dotted, parameters
from tf_lint.analysis.values import (
    UNKNOWN,
    Certainty,
    Dataset,
    Items,
    Lazy,
    Scalar,
    Tensor,
    Unknown,
    Value,
    anonymous,
    is_none,
    scalar_kind,
)
from tf_lint.analysis.walk import switches
from tf_lint.analysis.walk.attributes import class_member
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.symbols import identified, with_symbol

_ONE_TENSOR = re.compile(r"""["']?(\w+\.)*Tensor["']?""")
_LIST = re.compile(r"""["']?(typing\.|t\.)?[Ll]ist(\[.*\])?["']?""", re.DOTALL)
_DATASET = re.compile(r"""["']?(\w+\.)*Dataset["']?""")


def bind(walk: Walk, function: Function, call: Call) -> dict[Hashable, Value]:
    params = function.node.params
    named = parameters(function.node)
    bound: dict[Hashable, Value] = {
        param.name.value: value for param, value in zip(named, call.positional, strict=False)
    }
    keywords = dict(call.keywords)
    for index, param in enumerate((*named, *params.kwonly_params)):
        name = param.name.value
        is_given = name in keywords or name in bound
        if name in keywords:
            bound[name] = keywords.pop(name)
        elif not is_given:
            bound[name] = _missing(function, name, call, is_positional=index < len(named))
        value = bound[name]
        if type(value) is Tensor and value.certainty is Certainty.PRESUMED:
            value = with_symbol(_reconsider(walk, function, param, value), value.symbol)
        elif ARGUMENT in value.marks and type(value) is Unknown:
            value = with_symbol(_declared(function, param, value), value.symbol)
        if switches.is_switch(default := function.defaults.get(name)):
            if is_given:
                switches.note_given(walk, name, value)
            elif value is not default:
                value = switches.with_default(walk, anonymous(value), name, default)
        bound[name] = identified(walk, value)
    if type(params.star_arg) is cst.Param:
        extra = tuple(call.positional[len(named) :])
        items = Items(extra) if call.rest is None else Items((*extra, call.rest), False, len(extra))
        bound[params.star_arg.name.value] = Container(walk.allocate(call.site), "tuple", slots={ITEMS: items})
    if params.star_kwarg is not None:
        mapping = Container(walk.allocate(call.site), "dict", slots={(k,): v for k, v in keywords.items()})
        if call.has_unknown_keywords:
            walk.heap.write(mapping, ITEMS, Items((UNKNOWN,), is_exact=False))
        bound[params.star_kwarg.name.value] = mapping
    return bound


def _missing(function: Function, name: str, call: Call, is_positional: bool) -> Value:
    default = function.defaults.get(name)
    if default is None:
        return call.rest if call.rest is not None and is_positional else UNKNOWN
    if call.has_unknown_keywords or (call.rest is not None and is_positional):
        return call.rest if isinstance(call.rest, Unknown) else UNKNOWN
    return default.force() if type(default) is Lazy else default


def _declared(function: Function, parameter: cst.Param, value: Unknown) -> Value:
    """An argument from out of sight is a Python number if its annotation or default is."""
    annotation = dotted(parameter.annotation.annotation) if parameter.annotation else None
    if annotation and _DATASET.fullmatch(annotation):
        return Dataset(UNKNOWN)
    kind = annotation or scalar_kind(function.defaults.get(parameter.name.value))
    return (
        Scalar("int" if kind == "int" else "float", marks=value.marks) if kind in ("int", "float") else value
    )


def _reconsider(walk: Walk, function: Function, parameter: cst.Param, presumed: Tensor) -> Value:
    """Drops the presumption of a tensor if the annotation, default or use of a parameter says otherwise."""
    file, name = function.site.file, parameter.name.value
    if parameter.annotation is not None:
        annotation = file.source.tree.code_for_node(parameter.annotation.annotation)
        # A pair of tensors is often annotated as one.
        if _ONE_TENSOR.fullmatch(annotation) and name not in function.facts.unpacked_names:
            return replace(presumed, certainty=Certainty.TENSOR)
        if _DATASET.fullmatch(annotation):
            return Dataset(UNKNOWN)
        if presumed.argument_of and _LIST.fullmatch(annotation):
            return Container(walk.allocate(function.site), "list", argument_of=presumed.argument_of)
        if not naming.may_be_tensor_type(annotation):
            return UNKNOWN
    default = function.defaults.get(name)
    has_python_default = default is not None and not is_none(default)
    return UNKNOWN if has_python_default or name in function.facts.python_names else presumed


def signature_of(callee: Value) -> tuple[Function, list[str]] | None:
    """The function that a callee runs, and the parameters that a caller's positional arguments go to."""
    skipped, fixed = 0, set[str]()
    while type(callee) is not Function:
        if type(callee) is Instance and callee.cls:
            skipped += 1
            callee = class_member(callee.cls, "call" if callee.is_layer else "__call__") or UNKNOWN
        elif isinstance(callee, WRAPPERS):
            if type(callee) is Partial:
                skipped += len(callee.call.positional)
                fixed.update(callee.call.keywords)
            skipped += type(callee) is BoundMethod
            callee = callee.function
        else:
            return None
        if skipped > Limits.BOUND_ARGUMENTS:
            return None
    return callee, [
        param.name.value for param in parameters(callee.node)[skipped:] if param.name.value not in fixed
    ]


def describe_parameters(callee: Value) -> Parameters | None:
    if (signature := signature_of(callee)) is None or type(callee) is Instance:
        return None
    function, names = signature
    params = function.node.params
    is_unbound_method = function is callee and function.owner is not None and names[:1] in (["self"], ["cls"])
    names = names[is_unbound_method:]
    return Parameters(
        tuple(names),
        {name: value.force() if type(value) is Lazy else value for name, value in function.defaults.items()},
        isinstance(params.star_arg, cst.Param) or params.star_kwarg is not None,
        tuple(
            param.name.value
            for param in params.kwonly_params
            if param.default is None and type(callee) is not Partial
        ),
    )


def arguments_of(callee: Value, call: Call) -> dict[str, Argument]:
    """What a call passes, under the names of the callee's parameters where they are known."""
    signature = signature_of(callee)
    arguments = call.arguments_for(signature[1] if signature else ())
    return {argument.name or f"argument {number}": argument for number, argument in enumerate(arguments, 1)}


def by_parameter(callee: Value, call: Call) -> dict[str, Value]:
    return {name: argument.value for name, argument in arguments_of(callee, call).items()}
