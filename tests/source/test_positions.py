import argparse
import inspect
from pathlib import Path

import libcst as cst
import pytest
from libcst.metadata import MetadataWrapper, PositionProvider

from tf_lint.source.file import SourceFile

RARE_SYNTAX = '''\
from a import (b as c,
    d,)
@decorated(1)
async def f[T](a, /, *b: int, c=(1), **d) -> "é😀":
    async with (e as f, g as h): await ((i))
    match a:
        case [1, *rest] | {"k": (v), **more} | P(x=1) if rest: return f"{a!r:>{w}}" """b
        c"""
    return [j async for j in k if j], lambda: (yield), a[1:2, ...], \\
        (a, (b,))
'''


def nodes(node):
    yield node
    for child in node.children:
        yield from nodes(child)


@pytest.mark.parametrize(
    "text", [RARE_SYNTAX, inspect.getsource(argparse.HelpFormatter)], ids=["rare", "long"]
)
def test_trees_and_positions_equal_libcsts_own(text):
    source, plain = SourceFile(Path("a.py"), text), MetadataWrapper(cst.parse_module(text))
    source.parse_fully()
    assert source.tree.deep_equals(plain.module)
    ranges = plain.resolve(PositionProvider)
    kinds = (cst.BaseExpression, cst.BaseStatement, cst.BaseSmallStatement, cst.Arg, cst.Param, cst.Decorator)
    for ours, theirs in zip(nodes(source.tree), nodes(plain.module), strict=True):
        if isinstance(ours, kinds):
            span, (start, end) = source.span(ours), (ranges[theirs].start, ranges[theirs].end)
            assert (span.location.row, span.location.column - 1) == (start.line, start.column)
            assert (span.end_location.row, span.end_location.column - 1) == (end.line, end.column)


@pytest.mark.parametrize(
    "text",
    [
        "\fmark(1)",
        "if a:\n\f  mark(1)\n",
        "try: pass\nexcept E : mark(1)\n",
        "f'{a!r }'; mark(1)",
        "a\rmark(1)\r",
    ],
)
def test_positions_are_right_after_characters_that_libcst_loses(text):
    source = SourceFile(Path("a.py"), text)
    [call] = [node for node in nodes(source.tree) if isinstance(node, cst.Call)]
    span = source.span(call)
    line = source.written_lines(None)[span.location.row - 1]
    assert line[span.location.column - 1 : span.end_location.column - 1] == source.code(call) == "mark(1)"


def test_a_node_of_another_tree_is_an_error_not_a_wrong_place():
    with pytest.raises(LookupError):
        SourceFile(Path("a.py"), "f(a, b, c)\n").span(cst.Name("stranger"))
