"""Whether a tensor can stand in for a Python number, and of which dtype.

Python gives a number the dtype of whatever it meets, and accepts it in `min`, `if` or an op's attribute.
A tensor does neither. So the value is followed through its function, and each use must be known to take one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tf_lint.analysis import shapes
from tf_lint.analysis.context import Invocation
from tf_lint.analysis.events import Indexing, LibraryCall, Operation
from tf_lint.analysis.objects import Instance, Variable, leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import Names
from tf_lint.analysis.tensors import dtype_of
from tf_lint.analysis.values import Const, Tensor, Value, is_one_symbolic, scalar_kind

_Event = Operation | LibraryCall | Indexing

_WHOLE_OPERATORS = ("+", "-", "*", "//", "%")
_OPERATORS = (*_WHOLE_OPERATORS, "/", "**")
_TAKES_ANY = Names("tf: cast print", "keras.ops: cast", "print")
_TAKES_ONE_DTYPE = Names("tf: add subtract multiply minimum maximum pow clip_by_value")
_ASSIGNS = Names("Variable: assign assign_add assign_sub")
_FIXED_DTYPES = {
    ("tf.image.adjust_brightness", "delta"): "float32",
    ("tf.image.adjust_contrast", "contrast_factor"): "float32",
    ("tf.image.adjust_hue", "delta"): "float32",
    ("tf.image.adjust_saturation", "saturation_factor"): "float32",
    ("tf.io.read_file", "filename"): "string",
}
_TAKES_SIZES = Names(
    "tf: zeros ones fill reshape broadcast_to tile eye",
    "tf.random: uniform normal truncated_normal stateless_uniform stateless_normal",
    "keras.ops: zeros ones reshape broadcast_to",
    "keras.random: uniform normal",
)
_SIZES = ("shape", "newshape", "dims", "multiples", "num_rows", "num_columns")


@dataclass(frozen=True)
class Need:
    """What one use asks of the tensor. With neither a dtype nor a partner, any will do."""

    dtype: str | None = None
    partner: Site | None = None
    """A tensor of unknown dtype that it is combined with."""
    is_fractional: bool = False
    """On the way there it is divided, or meets a float."""
    is_size: bool = False
    """It decides a shape, which a tensor leaves unknown while tracing."""


@dataclass(frozen=True)
class _Way:
    is_fractional: bool
    is_mixed: bool = False
    """It has met another number that is not a constant, and so may get a fix of its own."""


class _NeedsPythonError(Exception):
    """A use is not known to take a tensor."""


class TensorUses:
    """A rule gives it the events of graph code, and asks when the walk has ended."""

    def __init__(self) -> None:
        self._events: dict[Site, list[_Event]] = defaultdict(list)

    def note(self, event: _Event) -> None:
        if event.context.trace:
            self._events[event.site].append(event)

    def needs(self, sources: Sequence[Site], is_float: bool) -> list[Need] | None:
        """Of all the uses of some expressions. None if one of them may need a Python value."""
        try:
            return [need for source in sources for need in self._follow(source, _Way(is_float))]
        except _NeedsPythonError:
            return None

    def _follow(self, value: Site, way: _Way) -> Iterator[Need]:
        use = value.use()
        if use.kind == "signed":
            yield from self._follow(use.site, way)
        elif use.kind == "assigned":
            reads = use.site.reads_of_only_binding()
            if reads is None:
                raise _NeedsPythonError
            for read in reads:
                yield from self._follow(read, way)
        elif use.kind == "item" and (outer := use.site.use()).kind == "argument":
            yield from (_as_size(event, use.site, way) for event in self._at(outer.site))
        elif use.kind == "operand":
            yield from self._as_operand(value, use.site, way)
        elif use.kind == "argument":
            yield from (_as_argument(event, value, way) for event in self._at(use.site))
        elif use.kind in ("index", "bound") and all(map(_indexes_tensor, self._at(use.site))):
            yield Need("int32", None, way.is_fractional, is_size=use.kind == "bound")
        else:
            raise _NeedsPythonError

    def _as_operand(self, value: Site, site: Site, way: _Way) -> Iterator[Need]:
        operation, assignment = site.as_operation(), site.as_assignment()
        is_left = operation is not None and operation.left == value
        if operation:
            partner = operation.right if is_left else operation.left
        else:
            partner = assignment.targets[0] if assignment else site
        onward = set()
        for event in self._at(site):
            if type(event) is not Operation or event.operator not in _OPERATORS:
                raise _NeedsPythonError
            other = event.right if is_left else event.left
            kind = "int" if type(other) is Const and other.dim else scalar_kind(other)
            if isinstance(other, Tensor | Variable):
                yield _like(other, partner, event, way)
            elif kind in ("int", "float") and operation:
                is_fractional = way.is_fractional or kind == "float" or event.operator not in _WHOLE_OPERATORS
                onward.add(_Way(is_fractional, way.is_mixed or not partner.is_literal))
            else:
                raise _NeedsPythonError
        for next_way in onward:
            yield from self._follow(site, next_way)

    def _at(self, site: Site) -> list[_Event]:
        if site not in self._events:
            raise _NeedsPythonError
        return self._events[site]


def _indexes_tensor(event: _Event) -> bool:
    return (
        type(event) is Indexing
        and all(map(_is_int32, event.indices))
        and (type(event.target) is Variable or is_one_symbolic(event.target))
    )


def _is_int32(value: Value) -> bool:
    """Whether it can share a list of sizes or indices with an int32 tensor."""
    return type(value) is not Tensor or value.dtype in ("int32", None)


def _like(other: Value, partner: Site | None, event: _Event, way: _Way) -> Need:
    dtype = dtype_of(other)
    if type(other) is Tensor and other.is_constant and "int" in (dtype or ""):
        raise _NeedsPythonError  # TensorFlow works the result out while tracing, perhaps as a size
    # A layer casts its inputs to the dtype of its policy.
    receivers = (running.receiver for running in event.context.all(Invocation))
    is_in_layer = any(type(receiver) is Instance and receiver.is_layer for receiver in receivers)
    is_cast = is_in_layer and shapes.is_floating(dtype) and not scalar_kind(other)
    if dtype not in (None, shapes.FLOATING) and not is_cast:
        return Need(dtype, None, way.is_fractional)
    if partner is None:
        raise _NeedsPythonError
    return Need(None, partner, way.is_fractional)


def _as_argument(event: _Event, value: Site, way: _Way) -> Need:
    if type(event) is not LibraryCall or event.call.is_open:
        raise _NeedsPythonError
    call = event.call
    name = next((argument.name for argument in call.arguments if argument.site == value), None)
    others = [other for other in call.arguments if other.site != value and other.name != "name"]
    if call.name in _TAKES_ANY and name in ("", "x"):
        if call.method == "cast" and not shapes.is_floating(dtype_of(event.result)):
            raise _NeedsPythonError  # it may be a size that must be known while tracing
        default = "float32" if way.is_fractional else "int32"
        return Need(default if way.is_mixed else None, None, way.is_fractional)
    if dtype := _FIXED_DTYPES.get((call.name, name or "")):
        return Need(dtype, None, way.is_fractional)
    if call.name in _ASSIGNS and not others:
        return _like(call.receiver, call.site.receiver, event, way)
    if call.name in _TAKES_ONE_DTYPE and others and name != "name":
        other = others[0]
        if isinstance(other.value, Tensor | Variable) or scalar_kind(other.value) == "float":
            return _like(other.value, other.site, event, way)
    if call.name == "tf.range" and all(scalar_kind(other.value) == "int" for other in others):
        return Need("int32", None, way.is_fractional, is_size=call.site.use().kind != "iterated")
    return _as_size(event, value, way)


def _as_size(event: _Event, written: Site, way: _Way) -> Need:
    if type(event) is LibraryCall:
        call = event.call
        for argument in call.arguments:
            is_size = call.name in _TAKES_SIZES and argument.name in _SIZES
            is_length = call.name == "tf.TensorArray" and argument.value is call.get("size")
            if (
                argument.site == written
                and (is_size or is_length)
                and all(map(_is_int32, leaves(argument.value)))
            ):
                return Need("int32", None, way.is_fractional, is_size=True)
    raise _NeedsPythonError


def common_need(needs: Sequence[Need] | None) -> Need | None:
    """The one need that meets them all, if there is one."""
    if needs is None:
        return None
    dtypes = {need.dtype for need in needs if need.dtype}
    partners = [need.partner for need in needs if need.partner]
    if len(dtypes) + bool(partners) > 1 or not all(partners[0].is_same_code(other) for other in partners):
        return None
    return Need(
        next(iter(dtypes), None),
        # The last use, since a name that has kept its value until then has kept it for the earlier ones.
        max(partners, key=lambda site: site.span.location, default=None),
        is_fractional=any(need.is_fractional for need in needs),
        is_size=any(need.is_size for need in needs),
    )


def written_dtype(need: Need, source: Site, tf: str) -> str | None:
    """The dtype as code that can stand at `source`."""
    if need.partner:
        return f"{need.partner.code}.dtype" if need.partner.means_the_same_at(source) else None
    return need.dtype and f"{tf}.{need.dtype}"
