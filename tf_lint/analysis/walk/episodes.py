"""Loops that run until the data says so. A list that one of them fills has another length each time.

for episode in range(500):
    states, done = [], False
    while not done:
        state, reward, done = env.step(action)
        states.append(state)
    learn(np.array(states))
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import libcst as cst

from tf_lint.analysis.context import Loop
from tf_lint.analysis.heap import Changes
from tf_lint.analysis.marks import SKIPPED
from tf_lint.analysis.objects import ITEMS, Container
from tf_lint.analysis.values import Items, Unknown
from tf_lint.analysis.walk.state import Walk


def note_episode(walk: Walk, node: cst.For | cst.While, before: Changes) -> None:
    """Notes that the lists which the loop has filled from empty change length in the loops around it."""
    filled = [
        holder
        for (holder, key), old in before.items()
        if type(holder) is Container and holder.kind == "list" and key == ITEMS
        if type(old) is Items and old.length == 0 and holder.contents.values and not holder.contents.is_exact
    ]
    if filled and _ends_by_data(walk, node):
        for buffer in filled:
            contents = buffer.contents
            size = replace(contents.size, loops=contents.size.loops.union(walk.context.all(Loop)))
            walk.heap.write(buffer, ITEMS, replace(contents, size=size))


def _ends_by_data(walk: Walk, node: cst.For | cst.While) -> bool:
    """Whether a flag ends the loop that code out of sight returns among its results, in each pass."""
    lines = list(_lines(node.body))
    tests = [
        line.test for line in lines if type(line) is cst.If and cst.Break in map(type, _lines(line.body))
    ]
    flags = {name for test in (*tests, getattr(node, "test", None)) for name in _flags(test)}
    returned: set[str] = set()
    for line in reversed(lines):
        if type(line) is not cst.Assign:
            continue
        target = line.targets[0].target
        if type(target) is cst.Name and target.value in flags:  # `done = terminated or truncated`
            flags.update(_flags(line.value))
        elif type(target) is cst.Tuple and type(line.value) is cst.Call:
            returned.update(name for element in target.elements for name in _flags(element.value))
    values = map(walk.frame.scope.slots.get, flags & returned)
    return any(type(value) is Unknown and SKIPPED not in value.marks for value in values)


def _lines(block: cst.BaseSuite) -> Iterator[cst.CSTNode]:
    """Yields the statements of a block, without those that are nested in them."""
    for line in block.body:
        yield from line.body if type(line) is cst.SimpleStatementLine else (line,)


def _flags(test: cst.CSTNode | None) -> list[str]:
    """Gives the names whose plain truth a test asks for."""
    if type(test) is cst.BooleanOperation:
        return _flags(test.left) + _flags(test.right)
    if type(test) is cst.UnaryOperation and type(test.operator) is cst.Not:
        return _flags(test.expression)
    return [test.value] if type(test) is cst.Name else []
