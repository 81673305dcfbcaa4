"""Finds the code of a step that no replay runs, and that would become part of its graph all the same.

Another flag may switch it on, or it may have run only in the first call, which the decorator would trace.
"""

from __future__ import annotations

import ast
import contextlib
import re
import sys
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any

from runtime_checker.probe import frames
from runtime_checker.probe.events import Place
from runtime_checker.probe.frozen import syntax
from runtime_checker.probe.proofs.proposals import NotProvenError

# A graph raises for a Python test just as the function does, and the others do nothing.
_NEED_NOT_RUN = (ast.Raise, ast.Pass, ast.Global, ast.Nonlocal)
_BUILDERS = ("build", "__init__", "compute_output_shape")
# What a layer's `build` may call and still do the same in a trace: classes count as well.
_BUILDS = re.compile(
    r"(^|\.)(add_weight|build|super|__init__|append|int|len|range|list|tuple|zeros|ones|[A-Z]\w*)$"
)


class Coverage:
    """Collects the lines of the user's functions that the eager replays run."""

    def __init__(self) -> None:
        self._ran: dict[Place, set[int]] = {}
        """By the first line of each function."""

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        earlier = sys.gettrace()
        sys.settrace(self._trace)
        try:
            yield
        finally:
            sys.settrace(earlier)

    def _trace(self, frame: FrameType, event: str, _: Any) -> Any:
        code = frame.f_code
        if frames.is_library(code.co_filename) or code.co_name.startswith("<"):
            return None
        lines = self._ran.setdefault(Place(frames.real_path(code.co_filename), code.co_firstlineno), set())
        lines.update([frame.f_lineno] if event == "line" else ())
        return self._trace

    def require_complete(self, first_call: Iterable[Place]) -> None:
        """`first_call` has the first line of each function that the program's first call ran."""
        for start, lines in self._ran.items():
            for function in syntax.definitions_from(start):
                for line, verb in _not_run(function, lines):
                    reason = f"this {verb} in any call, and with other settings a graph would have it"
                    raise NotProvenError("not-compared", reason, Place(start.filename, line))
        for start in (start for start in first_call if start not in self._ran):
            for function in syntax.definitions_from(start):
                if not _only_builds(function):
                    reason = f"only its first call runs `{function.name}`, which a trace would run instead"
                    raise NotProvenError("not-compared", reason, start)


def _not_run(block: ast.AST, lines: set[int]) -> Iterator[tuple[int, str]]:
    """Yields each line that may not have run, and says how sure that is. Inner functions count apart."""
    for node in ast.iter_child_nodes(block):
        if isinstance(node, (*_NEED_NOT_RUN, ast.FunctionDef, ast.Assert)) or _is_text(node):
            continue
        if isinstance(node, ast.stmt):
            if lines.isdisjoint(range(node.lineno, (node.end_lineno or 0) + 1)):
                yield node.lineno, "did not run"
            elif isinstance(block, ast.If) and node.lineno == block.test.end_lineno:
                yield node.lineno, "may not have run"
        for choice in _choices(node):
            if any(isinstance(part, ast.Call) for part in ast.walk(choice)):
                yield choice.lineno, "may not have run"
        yield from _not_run(node, lines)


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _choices(node: ast.AST) -> list[ast.expr]:
    """Lists the parts of an expression that Python may leave out, which lines cannot show."""
    if isinstance(node, ast.IfExp):
        return [node.body, node.orelse]
    return node.values[1:] if isinstance(node, ast.BoolOp) else []


def _only_builds(function: ast.FunctionDef) -> bool:
    calls = (node.func for node in ast.walk(function) if isinstance(node, ast.Call))
    return function.name in _BUILDERS and all(_BUILDS.search(ast.unparse(callee)) for callee in calls)
