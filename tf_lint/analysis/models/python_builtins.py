"""Python's built-in functions, with the overloads that AutoGraph gives some of them."""

from __future__ import annotations

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Argument, Call
from tf_lint.analysis.context import Loop
from tf_lint.analysis.joins import join
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.marks import (
    DIVERSE,
    PROVEN,
    PYTHON_VALUE,
    SYMBOLIC,
    Drawn,
    HostValue,
    Marks,
    State,
    Varies,
    carried,
)
from tf_lint.analysis.models.registry import model
from tf_lint.analysis.objects import (
    Array,
    Container,
    Variable,
    all_leaves,
)
from tf_lint.analysis.tensors import count_changes, first_size
from tf_lint.analysis.values import (
    NONE,
    UNKNOWN,
    Certainty,
    Const,
    Dataset,
    DatasetIterator,
    Range,
    Scalar,
    Shape,
    Tensor,
    Value,
    Zipped,
    as_int,
    is_none,
    is_one_tensor,
    is_symbolic,
    marks_in,
    scalar_kind,
    unknown,
)
from tf_lint.analysis.walk import operators
from tf_lint.analysis.walk.answers import truth_of
from tf_lint.analysis.walk.attributes import call_implicitly
from tf_lint.analysis.walk.items import state_marks
from tf_lint.analysis.walk.iteration import Stream, iterate, replay_callbacks, stream_of
from tf_lint.analysis.walk.loops import repeat
from tf_lint.analysis.walk.object_text import text_of
from tf_lint.analysis.walk.questions import boolean
from tf_lint.analysis.walk.state import Walk


def passed_on(call: Call) -> Marks:
    """The marks that a plain Python result inherits from the arguments."""
    return carried("builtin", *all_leaves(call.values))


@model("print")
def _print(walk: Walk, call: Call) -> Value:
    for value in call.positional:
        text_of(walk, value, call.site, "str")
    return NONE


@model("range", "tqdm: trange", "tqdm.auto: trange", "tqdm.notebook: trange")
def _range(walk: Walk, call: Call) -> Value:
    bounds = call.positional
    if (
        walk.context.graph
        and walk.context.autograph
        and call.name == "range"
        and any(type(bound) is Variable or is_one_tensor(bound) for bound in bounds)
    ):
        return walk.tensor(call.site, bounds, "int32", (shapes.OPEN,))
    numbers = [number for bound in bounds if (number := as_int(bound)) is not None]
    host = frozenset(mark for mark in marks_in(bounds) if type(mark) is HostValue)
    if (
        len(numbers) == len(bounds)
        and 0 < len(numbers) <= 3
        and numbers[2:] != [0]
        and call.rest is None
        and max(map(abs, numbers)) <= Limits.NUMBER
    ):
        known = range(*numbers)
        return Range(len(known), Const(known[0]) if len(known) == 1 else _index(), known.start)
    is_python = not walk.context.graph or all(
        scalar_kind(bound) or PYTHON_VALUE in bound.marks for bound in bounds
    )
    return Range(None, _index() if is_python else UNKNOWN, marks=host)


def _index() -> Scalar:
    return Scalar("int", marks=frozenset([DIVERSE]))


@model("enumerate", takes="iterable start")
def _enumerate(walk: Walk, call: Call) -> Value:
    _note_iteration(walk, call)
    start = call.get("start")
    return Zipped(
        (Range(None, _index(), 0 if start is None else as_int(start)), call.first), is_enumeration=True
    )


@model("zip")
def _zip(walk: Walk, call: Call) -> Value:
    _note_iteration(walk, call)
    return Zipped(tuple(call.positional)) if call.rest is None else UNKNOWN


def _note_iteration(walk: Walk, call: Call) -> None:
    for argument in [call.first_argument] if call.name == "enumerate" else call.arguments:
        if type(argument.value) is Tensor:
            stream_for(walk, call, argument)


def stream_for(walk: Walk, call: Call, argument: Argument | None = None) -> Stream:
    """Returns what iterating an argument of the call yields. By default, that is the first."""
    argument = argument or call.first_argument
    return iterate(walk, argument.value, argument.site or call.site, call.method)


@model("len")
def _len(walk: Walk, call: Call) -> Value:
    value = call.first
    marks: Marks = frozenset([*map(Varies, count_changes(value)), *value.marks_of(State)])
    size = first_size(value)
    if type(value) is Container:
        marks |= state_marks(walk, value)
        size = len(value.contents.values) if value.contents.is_exact else None
    elif type(value) is Shape:
        size = shapes.rank(value.dims)
    elif type(value) is Tensor and value.certainty is not Certainty.TENSOR:
        size = None
    elif (
        type(value) is Tensor
        and value.trace
        and walk.context.autograph
        and shapes.is_open(shapes.dim(value.shape, 0))
    ):
        return walk.tensor(call.site, [value], "int32", ())
    return Scalar("int", marks=marks) if size is None or scalar_kind(value) else Const(size, marks=marks)


@model("int float")
def _number(walk: Walk, call: Call) -> Value:
    value = call.first
    if walk.context.graph and (is_symbolic(value) or type(value) is Variable):
        certainty = value.certainty if type(value) is Tensor else Certainty.TENSOR
        return walk.tensor(
            call.site, [value], "int32" if call.name == "int" else "float32", certainty=certainty
        )
    if type(value) is Const and isinstance(value.value, int | float) and abs(value.value) < Limits.NUMBER:
        return Const(int(value.value) if call.name == "int" else float(value.value), marks=value.marks)
    if SYMBOLIC in value.marks:
        return unknown(value.marks)
    return Scalar("int" if call.name == "int" else "float", marks=passed_on(call))


@model("bool")
def _bool(walk: Walk, call: Call) -> Value:
    return boolean(walk, call.first, carried("truth", call.first))


@model("abs min max")
@model("round", takes="number ndigits")
@model("pow", takes="base exp mod")
def _numeric(walk: Walk, call: Call) -> Value:
    values = call.leading
    if call.name in ("min", "max") and len(values) == 1:
        values = [stream_for(walk, call).element]
    if any(isinstance(value, Tensor | Variable) for value in values):
        return (
            values[0] if call.name == "abs" else unknown(frozenset([SYMBOLIC] if walk.context.graph else []))
        )
    kinds = {scalar_kind(value) or ("int" if PYTHON_VALUE in value.marks else None) for value in values}
    is_float = "float" in kinds and not (call.name == "round" and len(call.values) == 1)
    marks = passed_on(call) - {DIVERSE}
    return (
        Scalar("float" if is_float else "int", marks=marks) if kinds <= {"int", "float"} else unknown(marks)
    )


@model("sum")
def _sum(walk: Walk, call: Call) -> Value:
    element = stream_for(walk, call).element
    if isinstance(element, Tensor | Variable):
        return operators.binary(walk, call.site, "+", element, element)
    if kind := scalar_kind(element):
        return Scalar("float" if kind == "float" else "int", marks=element.marks - {DIVERSE})
    return unknown(element.marks)


@model("any all")
def _any(walk: Walk, call: Call) -> Value:
    stream, deciding = stream_for(walk, call), call.name == "any"
    # What a generator or `map` yields is summed up in samples, and taken not to be empty.
    is_generated = type(call.first) is Container and call.first.kind == "iterator"
    items = (
        stream.items
        if stream.items is not None
        else (stream.element,)
        if is_generated and PROVEN in stream.element.marks
        else None
    )
    truths = {truth_of(item, walk.context.answers) for item in items} if items is not None else {None}
    marks = carried("truth", stream.element)
    if deciding in truths or None not in truths:
        return Const(deciding == (deciding in truths), marks=marks)
    return Scalar("bool", marks=marks)


@model("map filter")
def _map(walk: Walk, call: Call) -> Value:
    if len(call.positional) < 2:
        return UNKNOWN
    function, source, *others = call.positional
    if type(source) is Dataset:
        return UNKNOWN
    stream, results = stream_for(walk, call, call.arguments[1]), []

    def apply(item: Value) -> None:
        extra = [stream_of(walk, other, call.site).element for other in others]
        result = item if is_none(function) else call_implicitly(walk, function, call.passing(item, *extra))
        results.append(result if call.name == "map" else item)

    repeat(walk, Loop(walk.tick(), call.site, passes=stream.length), stream, apply)
    return walk.sequence(call.site, "iterator", results, is_exact=False)


@model("iter")
def _iter(walk: Walk, call: Call) -> Value:
    source = call.first
    if isinstance(source, Dataset | DatasetIterator):
        if type(source) is Dataset:
            replay_callbacks(walk, source, call.site, is_whole_pass=False)
        return DatasetIterator(source.element)
    if type(source) is Container and source.kind == "iterator":
        return source
    if isinstance(source, Container | Range | Array | Zipped):
        return walk.sequence(
            call.site, "iterator", [stream_of(walk, source, call.site).element], is_exact=False
        )
    return UNKNOWN


@model("next", "iterator: __next__", "DatasetIterator: get_next __next__")
def _next(walk: Walk, call: Call) -> Value:
    source = call.first if call.name == "next" else call.receiver
    if not isinstance(source, Container | DatasetIterator):
        return unknown(source.marks & {SYMBOLIC})
    element = stream_of(walk, source, call.site).element
    loop = walk.context.innermost(Loop)
    if loop and type(source) is Container and source.predates(loop) and DIVERSE in element.marks:
        element = element.marked([Varies(loop)])
    if type(source) is Container and walk.outlives_trace(source):
        element = element.marked([Drawn(call.site)])
    return join(element, call.positional[1]) if len(call.positional) > 1 else element
