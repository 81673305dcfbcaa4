"""Tells whether a call is new, by the features of its arguments and surroundings.

A feature is one fact at one place, such as "the second argument's first item is a tensor of rank 2". A call
of the checked file's function is new if its features differ from those of each earlier call. A call into
another module is new only if it has a feature that no earlier call had, since the combinations are many.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from tf_lint.analysis.call import Call
from tf_lint.analysis.code_file import CodeFile
from tf_lint.analysis.context import Block, Context, Loop
from tf_lint.analysis.limits import Limits
from tf_lint.analysis.marks import SKIPPED, Flag
from tf_lint.analysis.objects import (
    WRAPPERS,
    Array,
    BoundMethod,
    Class,
    Container,
    Function,
    Instance,
    Partial,
    Variable,
    all_leaves,
    definition_of,
)
from tf_lint.analysis.shapes import Dim, Size
from tf_lint.analysis.values import (
    Api,
    Const,
    Dataset,
    DatasetIterator,
    Items,
    Member,
    OneOf,
    Scalar,
    Spec,
    Tensor,
    Unknown,
    Value,
)
from tf_lint.analysis.walk.state import Walk

_DEPTH = Limits.NESTING + 1
"""A container counts for one level, and an instance or a closure, which leads to much more, for two."""
_SMALL = 4
"""Numbers up to this are axes, ranks and modes. Larger ones are mostly widths and counts."""

Path = tuple[Hashable, ...]


def note_call(walk: Walk, function: Function, call: Call) -> bool:
    """Records the call's features, and returns whether they make it new."""
    home = function.site.file
    features = _Features(None if home is walk.file else home)
    features.add((), function, _DEPTH)
    features.add_arguments(call)
    features.found += _surroundings(walk.context)
    if call.site.file is walk.file:  # the result of a call is needed where it is written
        features.found.append(call.site)
    met = walk.budget.met[function.node, walk.context.trace is None]
    count = len(met)
    met.update([tuple(features.found)] if home is walk.file else features.found)
    return len(met) > count


def describe_arguments(call: Call) -> Hashable:
    features = _Features(None)
    features.add_arguments(call)
    return tuple(features.found)


def callbacks_of(call: Call) -> set[Hashable]:
    """Returns the functions that a call is given."""
    definitions = map(definition_of, all_leaves(call.values))
    return {function.node for function in definitions if function}


def _surroundings(context: Context) -> Iterator[Hashable]:
    trace = context.trace
    yield "trace", trace and (trace.kind, trace.is_first), context.autograph, context.is_speculative
    yield "xla", context.xla is None
    yield "lifted", context.is_lifted
    yield "doubt", context.doubt
    yield "branch", context.tensor_branch is None
    yield "loop", context.graph_loop is None, context.innermost(Loop) is None
    yield "guard", bool(context.guards)
    yield "blocks", frozenset(block.kind for block in context.all(Block))


class _Features:
    def __init__(self, module: CodeFile | None) -> None:
        self._module = module
        """The callee's module, if that is not the checked file. Then only the broad features count."""
        self.found: list[object] = []

    def add_arguments(self, call: Call) -> None:
        self.found.append((len(call.positional), *call.keywords))
        for key, value in (*enumerate(call.positional), *call.keywords.items(), ("*", call.rest)):
            if value is not None:
                self.add((key,), value, _DEPTH)

    def add(self, path: Path, value: Value, depth: int) -> None:
        found, kind = self.found, type(value)
        if value.marks:
            # A mark with a place leads to a finding there, so each place is new.
            marks = frozenset(
                mark if isinstance(mark, Flag) else (type(mark), getattr(mark, "site", None))
                for mark in value.marks
            )
            found += [(path, mark) for mark in marks - {SKIPPED}] if self._module else [(path, marks)]
        if type(value) is Const:
            found.append((path, Const, self._constant(value.value)))
        elif type(value) is Tensor:
            shape = tuple(map(self._size, value.shape))
            found.append((path, value.trace is None, value.certainty, value.dtype, shape, value.is_constant))
        elif kind is Unknown and SKIPPED in value.marks and self._module:
            pass  # nothing is concluded from it
        else:
            found.append((path, kind, self._identity(value)))
            self._add_parts(path, value, depth)

    def _constant(self, constant: object) -> object:
        if self._module is None or constant is None or type(constant) is bool:
            return constant
        if isinstance(constant, int | float):
            is_small = abs(constant) <= _SMALL and constant == int(constant)
            return constant if is_small else (type(constant), constant > 0)
        # A text that the module does not spell selects nothing there. Most are the names of layers.
        return constant if type(constant) is str and constant in self._module.source.text else type(constant)

    def _size(self, size: Size) -> object:
        if type(size) is Dim:
            return (
                size.kind,
                size.origin and size.origin.site,
                bool(size.loops),
                size.differs,
                size.is_rankless,
            )
        return self._constant(size)

    def _identity(self, value: Value) -> Hashable:
        if isinstance(value, Array | Variable | Spec):
            return value.dtype, tuple(map(self._size, value.shape))
        if isinstance(value, Api | Member):
            return value.name
        if isinstance(value, Scalar | Container):
            return value.kind
        if type(value) is Function:
            return value.node
        if type(value) is Instance:
            return value.cls.allocation.site if value.cls else value.api
        return value.allocation.site if type(value) is Class else None

    def _add_parts(self, path: Path, value: Value, depth: int) -> None:
        if type(value) is Function:
            self._add_each(path, captured(value), depth - 1)
        elif isinstance(value, WRAPPERS):
            self.add((*path, "wrapped"), value.function, depth)
            if type(value) is Partial:
                self._add_each(path, enumerate(value.call.values), depth)
            elif type(value) is BoundMethod:
                self._add_each(path, [("self", value.receiver)], depth)
        elif type(value) is Instance:
            self._add_each(path, value.slots.items(), depth - 1)
            self._add_each(path, enumerate(() if value.cls else value.call.values), depth - 1)
        elif type(value) is Container:
            self._add_each(path, enumerate(value.contents.values), depth)
        elif type(value) is Items:
            self._add_each(path, enumerate(value.values), depth + 1)
        elif type(value) is OneOf:
            self._add_each(path, (("option", option) for option in value.options), depth + 1)
        elif isinstance(value, Dataset | DatasetIterator):
            self._add_each(path, [("element", value.element)], depth)

    def _add_each(self, path: Path, parts: Iterable[tuple[Hashable, Value]], depth: int) -> None:
        for key, part in parts if depth > 0 else ():
            # The key of a kept trace may hold an object that is never equal to another.
            self.add((*path, None if type(key) is tuple else key), part, depth - 1)


def captured(function: Function) -> Iterator[tuple[Hashable, Value]]:
    """Yields what a function reads from the functions around it."""
    for scope in function.closure.chain():
        if scope.kind != "module":
            names = function.footprint.names
            yield from (item for item in scope.slots.items() if item[0] in names)
