"""Which names a loop hands from pass to pass, or to the code after it.

AutoGraph makes only those into variables of a graph loop. Any other name is scratch, and may change freely:

    hidden = encode(x)
    for i in tf.range(n):
        hidden = decode(x[i])     # written before it is read, and never read after the loop
        total += hidden           # `total` is carried
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import libcst as cst

from tf_lint.analysis.syntax import Definition, descendants
from tf_lint.source.outline import LazyBody

_SEQUENCES = (cst.IndentedBlock, cst.SimpleStatementLine, cst.SimpleStatementSuite, LazyBody)


@lru_cache(maxsize=4)
def carried_names(function: Definition) -> dict[cst.CSTNode, set[str]]:
    """Gives, for each loop in a function, the names whose values at its top may be read, in it or later."""
    found: dict[cst.CSTNode, set[str]] = {}

    def visit(node: cst.CSTNode, live_after: set[str], captured: set[str]) -> None:
        """`captured` are the names that an earlier `def` reads: it may be called at any time."""
        if isinstance(node, cst.For | cst.While):
            live_after = found[node] = live_after | captured | _uses(node)[0]
        blocks = _blocks(node)
        before = accumulate(blocks, _with_captures, initial=captured)
        for block, its_captured in reversed(list(zip(blocks, before, strict=False))):
            visit(block, live_after, its_captured)
            if type(node) in _SEQUENCES:
                read, written = _uses(block)
                live_after = read | (live_after - written)

    visit(function.body, set(), set())
    return found


def _with_captures(captured: set[str], statement: cst.CSTNode) -> set[str]:
    if type(statement) is not cst.FunctionDef:
        return captured
    read, written = _uses(statement.body)
    return captured | (read - written - _names(statement.params))


def _blocks(node: cst.CSTNode) -> Sequence[cst.CSTNode]:
    """Gives the statements of a block, or the blocks of a compound statement."""
    if type(node) in _SEQUENCES:
        return node.body  # type: ignore[attr-defined,no-any-return]
    if isinstance(node, cst.FunctionDef | cst.ClassDef | cst.BaseExpression):
        return ()
    single = (getattr(node, name, None) for name in ("body", "orelse", "finalbody"))
    return [*filter(None, single), *getattr(node, "handlers", ()), *getattr(node, "cases", ())]


def _uses(node: cst.CSTNode) -> tuple[set[str], set[str]]:
    """Gives the names that a statement may read before it writes them, and those that it surely writes."""
    if type(node) in _SEQUENCES:
        read, written = set[str](), set[str]()
        for later_read, later_written in map(_uses, _blocks(node)):
            read |= later_read - written
            written |= later_written
        return read, written
    match node:
        case cst.Assign():
            return _assignment([each.target for each in node.targets], node.value)
        case cst.AnnAssign() if node.value:
            return _assignment([node.target], node.value)
        case cst.Else():
            return _uses(node.body)
        case cst.If():
            read, written = _uses(node.body)
            other_read, other_written = _uses(node.orelse) if node.orelse else (set(), set())
            return _names(node.test) | read | other_read, written & other_written
        case cst.With():
            read, written = _uses(node.body)
            return read.union(*(_names(each.item) for each in node.items)), written
        case cst.For():
            read, written = _assignment([node.target], node.iter)
            return read | (_read_in_blocks(node) - written), set()
        case cst.While():
            return _names(node.test) | _read_in_blocks(node), set()
    return _read_in_blocks(node) if _blocks(node) else _names(node), set()


def _read_in_blocks(node: cst.CSTNode) -> set[str]:
    return {name for block in _blocks(node) for name in _uses(block)[0]}


def _assignment(
    targets: list[cst.BaseAssignTargetExpression], value: cst.CSTNode
) -> tuple[set[str], set[str]]:
    parts = [part for target in targets for part in descendants(target)]
    read = _names(value).union(
        *(_names(part) for part in parts if isinstance(part, cst.Attribute | cst.Subscript))
    )
    return read, {part.value for part in parts if type(part) is cst.Name} - read


def _names(node: cst.CSTNode) -> set[str]:
    return {part.value for part in descendants(node) if type(part) is cst.Name}
