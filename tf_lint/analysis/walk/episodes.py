"""Episodes that the environment ends. A list that one of them fills has another length each time.

env = gym.make("CartPole-v1")
for episode in range(500):
    states, done = [], False
    while not done:
        state, reward, done = env.step(action)
        states.append(state)
    learn(np.array(states))
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import libcst as cst

from tf_lint.analysis.code_file import CodeFile
from tf_lint.analysis.context import Loop
from tf_lint.analysis.heap import Changes
from tf_lint.analysis.marks import SKIPPED
from tf_lint.analysis.objects import ITEMS, Container
from tf_lint.analysis.syntax import dotted
from tf_lint.analysis.tensors import long_loops
from tf_lint.analysis.values import Items, Unknown
from tf_lint.analysis.walk.state import Walk

_ENVIRONMENT = re.compile(r"""["']([\w/]+)-v\d["']""")
_ENDS_EARLY = re.compile(
    r"CartPole|Acrobot|LunarLander|BipedalWalker|Hopper|Walker2d|Ant$|Humanoid$|Inverted|FrozenLake"
    r"|ALE/|Pong|Breakout|\w+NoFrameskip"
)
"""Many others, such as Pendulum and HalfCheetah, always run to their time limit."""
_PADDING = re.compile(r"-\s*len\(|while\s+len\(")
_LONGEST_SHORT_ROLLOUT = 32


def has_uneven_episodes(file: CodeFile) -> bool:
    """Whether a file names only Gym environments that end early, and shows no sign of padding a list."""
    names = _ENVIRONMENT.findall(file.source.text) if ".step(" in file.code else []
    return bool(names) and all(map(_ENDS_EARLY.match, names)) and not _PADDING.search(file.code)


def note_episode(walk: Walk, node: cst.For | cst.While, loop: Loop, before: Changes) -> None:
    """Notes that the lists which the loop has filled from empty change length in the loops around it."""
    filled = [
        holder
        for (holder, key), old in before.items()
        if type(holder) is Container and holder.kind == "list" and key == ITEMS
        if type(old) is Items and old.length == 0 and holder.contents.values and not holder.contents.is_exact
    ]
    is_short = loop.passes is not None and loop.passes <= _LONGEST_SHORT_ROLLOUT
    if filled and not is_short and _ends_by_data(walk, node):
        for buffer in filled:
            contents = buffer.contents
            size = replace(contents.size, loops=contents.size.loops | long_loops(walk.context.all(Loop)))
            walk.heap.write(buffer, ITEMS, replace(contents, size=size))


def _ends_by_data(walk: Walk, node: cst.For | cst.While) -> bool:
    """Whether flags alone end the loop, and `step` returns one of them from out of sight in each pass."""
    lines = list(_lines(node.body))
    tests = [
        line.test for line in lines if type(line) is cst.If and cst.Break in map(type, _lines(line.body))
    ]
    tests += [node.test] if type(node) is cst.While else []
    flags = {name for test in tests for name in _flags(test)}
    if None in flags:  # such as `len(states) == 5`
        return False
    returned: set[str | None] = set()
    for line in reversed(lines):
        if type(line) is not cst.Assign:
            continue
        target, value = line.targets[0].target, line.value
        if type(target) is cst.Name and target.value in flags:  # `done = terminated or truncated`
            flags.update(_flags(value))
        elif type(target) is cst.Tuple and type(value) is cst.Call:
            is_step = (dotted(value.func) or "").endswith(".step")
            returned.update(dotted(element.value) for element in target.elements if is_step)
    values = map(walk.frame.scope.slots.get, flags & returned)
    return any(type(value) is Unknown and SKIPPED not in value.marks for value in values)


def _lines(block: cst.BaseSuite) -> Iterator[cst.CSTNode]:
    """Yields the statements of a block, without those that are nested in them."""
    for line in block.body:
        yield from line.body if type(line) is cst.SimpleStatementLine else (line,)


def _flags(test: cst.CSTNode) -> list[str | None]:
    """Gives the names whose plain truth a test asks for, and None for any other part of it."""
    if type(test) is cst.BooleanOperation:
        return _flags(test.left) + _flags(test.right)
    if type(test) is cst.UnaryOperation and type(test.operator) is cst.Not:
        return _flags(test.expression)
    return [test.value if type(test) is cst.Name else None]
