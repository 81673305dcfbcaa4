"""Writes to objects, with an undo log, so that each arm of a branch starts from the same state.

checkpoint = heap.checkpoint(time)
heap.write(scope, "rate", Const(0.5))  # the log notes that `rate` was 1.0
changes = heap.undo(checkpoint)  # `rate` is 1.0 again, and `changes` holds the 0.5 for the join
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tf_lint.analysis.effects import Slot as Slot
from tf_lint.analysis.objects import HeapObject
from tf_lint.analysis.values import TRUE, Value

Changes = dict[Slot, Value | None]
"""None stands for a slot that is not set."""


@dataclass(slots=True)
class Checkpoint:
    position: int
    outer_time: int


class Heap:
    def __init__(self) -> None:
        self._log: list[tuple[HeapObject, Hashable, Value | None]] = []
        self._watched_until = -1
        self.generations: HeapObject | None = None
        """Its slots tell which unknowns have been changed on this path. `walk/symbols.py` makes it."""
        self.seeds: HeapObject | None = None
        """It holds the global seed, once the program has set one. `models/hidden_state.py` makes it."""
        self.watched: set[HeapObject] = set()
        """The objects whose slots send a `Read` in eager code too, since the effect record asks for it."""

    def write(self, holder: HeapObject, key: Hashable, value: Value | None) -> None:
        # An object made since the last checkpoint does not exist on the other paths.
        if holder.allocation.time <= self._watched_until:
            self._log.append((holder, key, holder.slots.get(key)))
        _put(holder, key, value)

    def flag(self, holder: HeapObject, *keys: Hashable) -> None:
        """Sets slots that matter only by being there, and so hold after a branch if any arm set them."""
        for key in keys:
            if key not in holder.slots:
                self.write(holder, key, TRUE)

    @contextmanager
    def unlogged(self) -> Iterator[None]:
        """Makes writes that no open checkpoint takes back, as those of an import that was put off must be."""
        outer = self._log, self._watched_until
        self._log, self._watched_until = [], -1
        try:
            yield
        finally:
            self._log, self._watched_until = outer

    def checkpoint(self, time: int) -> Checkpoint:
        checkpoint = Checkpoint(len(self._log), self._watched_until)
        self._watched_until = time
        return checkpoint

    def keep(self, checkpoint: Checkpoint) -> Changes:
        """Leaves the writes since the checkpoint in place, and gives the values that they replaced."""
        self._watched_until = checkpoint.outer_time
        before: Changes = {}
        for holder, key, old in self._log[checkpoint.position :]:
            before.setdefault((holder, key), old)
        # Only the first write to a slot matters to an outer checkpoint.
        self._log[checkpoint.position :] = [
            (holder, key, old)
            for (holder, key), old in before.items()
            if holder.allocation.time <= self._watched_until
        ]
        return before

    def undo(self, checkpoint: Checkpoint) -> Changes:
        """Takes back the writes since the checkpoint, and gives the values that they had left."""
        self._watched_until = checkpoint.outer_time
        entries = self._log[checkpoint.position :]
        del self._log[checkpoint.position :]
        after: Changes = {(holder, key): holder.slots.get(key) for holder, key, _ in entries}
        for holder, key, old in reversed(entries):
            _put(holder, key, old)
        return after


def _put(holder: HeapObject, key: Hashable, value: Value | None) -> None:
    slots: dict[Hashable, Value] = holder.slots  # type: ignore[assignment]  # read-only to all other code
    if value is None:
        slots.pop(key, None)
    else:
        slots[key] = value
