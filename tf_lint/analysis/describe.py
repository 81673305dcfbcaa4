"""Short texts for what the walk knows. They are the `repr` of values and contexts, and what tests reveal."""

from __future__ import annotations

from pathlib import Path

from tf_lint.analysis.context import Block, Branch, Context, Invocation, Loop, Region, Trace
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.marks import Flag
from tf_lint.analysis.objects import (
    ITEMS,
    Array,
    BoundMethod,
    Class,
    Container,
    Decorated,
    Function,
    GraphFunction,
    Instance,
    Module,
    Partial,
    Variable,
)
from tf_lint.analysis.shapes import Dims, Size
from tf_lint.analysis.values import (
    Api,
    Certainty,
    Const,
    Dataset,
    DatasetIterator,
    Items,
    OneOf,
    Range,
    Scalar,
    Shape,
    Spec,
    Tensor,
    Unknown,
    Unsettled,
    Value,
)


def describe(value: Value, depth: int = Limits.NESTING) -> str:
    """Such as `SymbolicTensor[float32, (None, 3)]` or `int {Varies, diverse}`. A `?` is unknown to us."""
    marks = sorted({mark.name if isinstance(mark, Flag) else type(mark).__name__ for mark in value.marks})
    return _unmarked(value, depth) + (f" {{{', '.join(marks)}}}" if marks else "")


def _unmarked(value: Value, depth: int) -> str:
    kind = type(value).__name__
    match value:
        case Const():
            return repr(value.value) + " of a shape" * (value.dim is not None)
        case Scalar():
            return value.kind
        case Tensor():
            prefix = "Keras" if value.is_keras_input else "Symbolic" if value.trace else ""
            watched = " watched" if value.op and value.op.kind == "watch" else ""
            return f"{prefix}Tensor[{_layout(value)}]{_CERTAINTIES[value.certainty]}{watched}"
        case Array() | Variable() | Spec():
            return f"{kind}[{_layout(value)}]"
        case Shape():
            return f"Shape{_axes(value.dims)}"
        case Container(kind="dict") if depth:
            entries = [f"{key!r}: {describe(item, depth - 1)}" for key, item in value.entries()]
            return f"dict[{', '.join(entries + ['...'] * (ITEMS in value.slots))}]"
        case Container():
            return value.kind + (describe(value.contents, depth) if depth else "")
        case Items():
            items = [describe(item, depth - 1) for item in value.values]
            return f"[{', '.join(items if value.is_exact else [*items, '...'])}]"
        case OneOf():
            return " | ".join(describe(option, depth) for option in value.options)
        case Dataset() | DatasetIterator() | Range():
            return f"{kind}[{describe(value.element, depth)}]"
        case Unsettled():
            return f"Unsettled[{describe(value.value, depth)}, {value.problem}]"
        case BoundMethod() | Partial() | Decorated() | GraphFunction():
            return f"{kind}[{describe(value.function, depth)}]"
        case Function():
            return f"def {value.qualified_name}"
        case Class():
            return f"class {value.name}"
        case Instance():
            return f"{value.name or value.role}()"
        case Api():
            return value.name
        case Module():
            return f"module {(value.location.folder or value.location.file or Path()).stem}"
    return "Unknown" if isinstance(value, Unknown) else kind


_CERTAINTIES = {Certainty.TENSOR: "", Certainty.TENSOR_OR_NEST: " or nest", Certainty.PRESUMED: " presumed"}


def _layout(value: Tensor | Array | Variable | Spec) -> str:
    return f"{value.dtype or '?'}, {_axes(value.shape)}"


def _axes(shape: Dims) -> str:
    return f"({', '.join(map(_size, shape))})"


def _size(size: Size) -> str:
    """Such as `3`, `None` or `? resized`."""
    if isinstance(size, int):
        return str(size)
    facts = {
        "resized": size.loops,
        "differs": size.differs,
        "rankless": size.is_rankless,
        f"<= {size.at_most}": size.at_most,
        f"from {size.origin and size.origin.name}": size.origin,
    }
    return " ".join([repr(size), *(fact for fact, holds in facts.items() if holds)])


def describe_context(context: Context) -> str:
    """Outermost first, such as `function trace > step() > tensor branch`."""
    parts = ["importing"] * context.is_importing + ["uncalled"] * context.is_speculative
    return " > ".join([*parts, *map(describe_region, context.regions)]) or "top level"


def describe_region(region: Region) -> str:
    match region:
        case Invocation():
            return f"{region.function.qualified_name}()"
        case Trace():
            return f"{region.kind} trace" + ("" if region.call_site else " (presumed)")
        case Loop():
            return f"{region.kind} loop"
        case Block():
            return f"{region.kind} block"
    assert type(region) is Branch
    kind = "tensor" if region.on_tensor else "decided" if region.is_decided else "undecided"
    remarks = ["guard"] * bool(region.guard) + [f"doubt: {region.doubt}"] * bool(region.doubt)
    return f"{kind} branch" + (f" ({', '.join(remarks)})" if remarks else "")
