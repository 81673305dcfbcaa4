"""Finds the user's functions by name, and tells whether two versions of one would do the same."""

from __future__ import annotations

import dis
import functools
import inspect
from collections.abc import Iterator, Mapping, Sequence
from types import CodeType, FunctionType, MethodType

from runtime_checker.probe import frames, internals
from runtime_checker.probe.values import is_a

_WRAPPERS = (FunctionType, MethodType, staticmethod, classmethod, property, functools.partial)
# Python picks between these by whether it saw the `import` of a name while compiling.
_SAME_AS = {"LOAD_METHOD": "LOAD_ATTR", "CALL_METHOD": "CALL_FUNCTION"}
_IDLE = ("NOP", "PUSH_NULL", "EXTENDED_ARG")
_SCALARS = (bool, int, float, complex, str, bytes, type(None))
_DECORATORS_DEEP = 16


def is_plain(value: object) -> bool:
    return type(value) in _SCALARS or (type(value) is tuple and all(map(is_plain, value)))


def functions_in(value: object) -> Iterator[FunctionType]:
    """Yields the user's functions behind a value, through decorators with or without `functools.wraps`."""
    waiting = [value]
    for candidate in (waiting[index] for index in range(_DECORATORS_DEEP) if index < len(waiting)):
        if type(candidate) is property:
            waiting.append(candidate.fget)
        elif is_a(candidate, *_WRAPPERS, internals.FUNCTION_CLASS):
            for layer in internals.layers_of(candidate):
                if type(layer) is FunctionType and not frames.is_library(layer.__code__.co_filename):
                    yield layer
                    waiting += [inner for inner in _closed_over(layer) if type(inner) is FunctionType]


def _closed_over(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # Not bound yet.
            continue


def defined_as(name: str, value: object) -> FunctionType | None:
    """Returns the function that `def name` or `name = lambda` made, if `value` is or wraps it."""
    found = {function.__code__.co_name: function for function in reversed(list(functions_in(value)))}
    # IPython keeps results under `_` and `_3`, and a lambda there is an alias.
    return found.get(name) or (None if name.startswith("_") else found.get("<lambda>"))


def definitions_in(
    namespace: Mapping[str, object], *outer: str
) -> Iterator[tuple[tuple[str, ...], FunctionType]]:
    """Yields each function and method, after the names that lead to it."""
    for name, value in list(namespace.items()):
        if is_a(value, type):
            if getattr(value, "__qualname__", "") == ".".join((*outer, name)):
                yield from definitions_in(vars(value), *outer, name)
        elif type(name) is str and (function := defined_as(name, value)):
            yield (*outer, name), function


def look_up(namespace: Mapping[str, object], path: Sequence[str]) -> object:
    """Follows one of the paths of `definitions_in`."""
    value = namespace.get(path[0])
    for name in path[1:]:
        value = vars(value).get(name) if is_a(value, type) else None
    return value


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


@functools.lru_cache(maxsize=1024)
def rows_of(code: CodeType) -> range:
    last = max(row or 0 for part in _with_nested(code) for *_, row in part.co_lines())
    return range(code.co_firstlineno, last + 1)


def fingerprint(function: FunctionType) -> int:
    """Hashes what a function does, whatever its layout, comments and docstring."""
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    return hash((_meaning(function.__code__), *(repr(default) for default in defaults if is_plain(default))))


@functools.lru_cache(maxsize=1024)
def _meaning(code: CodeType) -> int:
    steps: list[dis.Instruction] = []
    order = {}
    for step in dis.get_instructions(code):
        order[step.offset] = len(steps)
        if step.opname not in _IDLE:
            steps.append(step)

    def operand(step: dis.Instruction) -> object:
        if step.opcode in dis.hasjrel or step.opcode in dis.hasjabs:
            return order.get(step.argval)
        return _meaning(step.argval) if isinstance(step.argval, CodeType) else repr(step.argval)

    parameters = repr(inspect.getargs(code))
    return hash((parameters, *((_SAME_AS.get(step.opname, step.opname), operand(step)) for step in steps)))
