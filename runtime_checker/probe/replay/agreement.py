"""Runs two versions of a function from one snapshot, and compares what they return and leave."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import tensorflow as tf

from runtime_checker.probe import op_facts
from runtime_checker.probe.events import Difference
from runtime_checker.probe.replay import closeness
from runtime_checker.probe.replay.calls import Call
from runtime_checker.probe.replay.closeness import Comparison, Outcome, Rounding, Strictness
from runtime_checker.probe.replay.state import Snapshot

Function = Callable[..., Any]

_DIRECTIONS = 8


@dataclass
class Judge:
    """Compares outcomes of one call, and remembers the wobble that it has measured."""

    call: Call
    snapshot: Snapshot
    strictness: Strictness
    rounding: Rounding
    _wobbles: dict[float, dict[str, Any]] = field(default_factory=dict)

    def compare(
        self, expected: Outcome, found: Outcome, measured: Sequence[tuple[Function, Outcome]] = ()
    ) -> Comparison:
        """Each value is held to the rounding of the types behind it, whatever else the graph computes in."""
        whole = closeness.compare(expected, found, self.strictness)
        if whole.difference is None or whole.difference.kind == "count":
            return whole
        differences = (
            self._difference(expected.only(names), found.only(names), epsilon, measured)
            for epsilon, names in self.rounding.groups(expected).items()
        )
        return replace(whole, difference=next(filter(None, differences), None))

    def _difference(
        self, expected: Outcome, found: Outcome, epsilon: float, measured: Sequence[tuple[Function, Outcome]]
    ) -> Difference | None:
        """While the values differ, measures the wobble of each function around its plain outcome."""
        wobble = self._wobbles.setdefault(epsilon, {})
        difference = closeness.compare(expected, found, self.strictness, epsilon, wobble).difference
        for direction in range(_DIRECTIONS if measured else 0):
            if not difference or difference.kind != "values":
                break
            for function, plain in measured:
                self._measure(function, plain, direction, epsilon)
            difference = closeness.compare(expected, found, self.strictness, epsilon, wobble).difference
        return difference

    def _measure(self, function: Function, plain: Outcome, seed: int, epsilon: float) -> None:
        size, wobble = self.strictness.nudge(epsilon), self._wobbles[epsilon]
        # Of two opposite nudges, one crosses any threshold that an element lies on.
        for signed in (size, -size):
            nudge = functools.partial(closeness.nudged, size=signed, generator=np.random.default_rng(seed))
            with contextlib.suppress(tf.errors.InvalidArgumentError):  # An assertion may reject the nudge.
                closeness.widen(wobble, plain, self.snapshot.run(function, self.call, nudge))
        for name, moved in wobble.items():
            if name not in plain.starts and not moved.any():
                wobble[name] = moved + min(self.strictness.assumed_wobble, 2 * epsilon)


def compare_runs(
    expected: Function,
    found: Function,
    call: Call,
    snapshot: Snapshot,
    strictness: Strictness,
    rounding: Rounding,
    pure: Collection[Function] = (),
) -> Comparison:
    """Runs both from the snapshot, and leaves the variables as the snapshot has them.

    State outside the snapshot would pass for wobble, so a function's wobble counts only if it repeats its
    results. Those in `pure` have no such state: if they do not repeat, as on a GPU, that is rounding too.
    """
    judge = Judge(call, snapshot, strictness, rounding)
    old, new = snapshot.run(expected, call), snapshot.run(found, call)
    comparison = judge.compare(old, new)
    if comparison.difference:
        sides = [(expected, old), (found, new)]
        pure_sides = [side for side in sides if side[0] in pure]
        repeats = [(plain, snapshot.run(function, call)) for function, plain in sides if function not in pure]
        is_repeatable = not any(judge.compare(*pair, pure_sides).difference for pair in repeats)
        comparison = judge.compare(old, new, sides if is_repeatable else ())
        comparison = replace(comparison, is_repeatable=is_repeatable)
    snapshot.restore()
    return comparison


def op_types(concrete: Any) -> set[str]:
    """Those of a graph and of all that it calls, also where that was loaded and has no Python graph."""
    definition = concrete.graph.as_graph_def()
    called = (node for function in definition.library.function for node in function.node_def)
    return {node.op for node in (*definition.node, *called)}


def is_pure(concrete: Any) -> bool:
    """Whether a graph's results depend only on its arguments and variables."""
    return not any(
        name in op_facts.CALLS_PYTHON
        or op_facts.has_hidden_state(name)
        or op_facts.draws_its_own_numbers(name)
        for name in op_types(concrete)
    )
