"""A tree in which a function's body is parsed only when it is first read.

Most functions of an imported module or a test file are never walked, and parsing is slow.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, cast

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from tf_lint.source.bodies import function_bodies

PARSER_ERRORS = (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError, UnicodeError)

if TYPE_CHECKING:
    from tf_lint.source.offsets import Search

_HEADER = "if 1:"
_PLACEHOLDER = "_tf_lint_lazy_body_"


class LazyBody(cst.BaseSuite):
    """Stands in the tree for the body of a `def`."""

    def __init__(self, text: str, start: int, line_end: cst.TrailingWhitespace, is_broken: bool) -> None:
        self.text = text
        self.own_text = f"{_HEADER}{text}\n"
        """The body as a program of its own."""
        self.own_start = start - len(_HEADER)
        """The offset in the file that the start of `own_text` stands for."""
        self._line_end = line_end
        self.is_broken = is_broken
        self.search: Search | None = None
        """The places found so far in `own_tree`."""

    @cached_property
    def own_tree(self) -> cst.Module | None:
        """None if the body has a syntax error."""
        if self.is_broken:
            return None
        try:
            tree = cst.parse_module(self.own_text)
        except PARSER_ERRORS:
            return None
        return tree if len(tree.body) == 1 else None

    @cached_property
    def body(self) -> Sequence[cst.BaseStatement] | Sequence[cst.BaseSmallStatement]:  # type: ignore[override]
        """Empty if it has a syntax error."""
        return cast(cst.If, self.own_tree.body[0]).body.body if self.own_tree else ()

    @property
    def is_parsed(self) -> bool:
        return "own_tree" in vars(self)

    def _codegen_impl(self, state: Any) -> None:
        with state.record_syntactic_position(self):
            state.add_token(self.text)
        self._line_end._codegen(state)

    def _visit_and_replace_children(self, visitor: object) -> LazyBody:
        return self


def parse_outline(text: str) -> tuple[cst.Module, list[LazyBody]] | None:
    """None if the text must be parsed whole, as it must to explain a syntax error."""
    return _parse_around(text, function_bodies(text)) if _lazy_bodies_work() else None


def parse_without_broken(
    text: str, places: Sequence[tuple[int, int]]
) -> tuple[cst.Module, list[LazyBody]] | None:
    """Parses all but the bodies at these places, which stay empty."""
    return _parse_around(text, places, are_broken=True) if _lazy_bodies_work() else None


def reuse_trees(bodies: Sequence[LazyBody], earlier: Sequence[LazyBody]) -> None:
    """Each tree goes to one body at most, since the walk tells nodes apart by their identity."""
    parsed = {body.text: body for body in earlier if body.is_parsed and body.own_tree}
    for body in bodies:
        if body.text in parsed and not body.is_broken:
            old = parsed.pop(body.text)
            body.own_tree, body.search = old.own_tree, old.search


@cache
def _lazy_bodies_work() -> bool:
    """`LazyBody` implements private methods of LibCST's nodes, so it is tried on a sample before use."""
    sample = "def f():\n    a  # b\nc\n"
    try:
        outline = _parse_around(sample, function_bodies(sample))
        if outline is None:
            return False
        tree, [body] = outline
        last = MetadataWrapper(tree, unsafe_skip_copy=True).resolve(PositionProvider)[tree.body[-1]]
        return tree.code == sample and last.start.line == 3 and len(body.body) == 1
    except Exception:
        return False


def _parse_around(
    text: str, places: Sequence[tuple[int, int]], are_broken: bool = False
) -> tuple[cst.Module, list[LazyBody]] | None:
    edges = [0, *(edge for place in places for edge in place), len(text)]
    kept = (text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    try:
        tree = cst.parse_module(_PLACEHOLDER.join(kept))
    except PARSER_ERRORS:
        return None
    if not places:
        return tree, []
    functions = list(filter(_has_placeholder, _outermost_functions(tree)))
    if len(functions) != len(places):
        return None
    bodies = []
    for function, (start, end) in zip(functions, places, strict=True):
        line_end = cast(cst.SimpleStatementSuite, function.body).trailing_whitespace
        bodies.append(LazyBody(text[start:end], start, line_end, are_broken))
        object.__setattr__(function, "body", bodies[-1])  # nobody else has seen the node yet
    return tree, bodies


def _has_placeholder(function: cst.FunctionDef) -> bool:
    match function.body:
        case cst.SimpleStatementSuite(body=[cst.Expr(value=cst.Name(value=name))]):
            return name == _PLACEHOLDER
    return False


def _outermost_functions(node: cst.CSTNode) -> Iterator[cst.FunctionDef]:
    """In the order of the text."""
    if type(node) is cst.FunctionDef:
        yield node
    elif type(node) not in (cst.SimpleStatementLine, cst.SimpleStatementSuite):
        for field in ("body", "cases", "handlers", "orelse", "finalbody"):
            inner = getattr(node, field, None) or ()
            for child in inner if type(inner) in (tuple, list) else (inner,):
                yield from _outermost_functions(cast(cst.CSTNode, child))
