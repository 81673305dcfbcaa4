"""Finds cached draws and reshuffled parts in the Datasets that the program reads.

It only looks at how their stages are joined. Reading a row would move a shuffle on, or fill a cache.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from runtime_checker.probe import events, frames, graphs, internals, op_facts
from runtime_checker.probe.by_identity import ByIdentity
from runtime_checker.probe.events import Place
from runtime_checker.probe.journal import Journal
from runtime_checker.probe.observer import Reporter

_ROW_BY_ROW = ("Map", "Batch", "PaddedBatch", "Prefetch", "Options")


@dataclass
class _Notes:
    """What is known of one stage."""

    place: Place
    passes: int = 0
    cuts: set[str] = field(default_factory=set)
    """Which of its `Take` and its `Skip` have been read."""


class Pipelines(Reporter):
    def __init__(self, journal: Journal) -> None:
        super().__init__(journal)
        self._notes: ByIdentity[_Notes] = ByIdentity()

    def on_dataset(self, dataset: Any) -> None:
        for place in frames.user_stack()[:1]:
            self._notes.put(dataset, _Notes(place))

    def on_iteration(self, dataset: Any) -> None:
        self._count_passes(dataset)
        for stage in _stages(dataset):
            kind = internals.stage_kind(stage)
            if kind in ("Take", "Skip"):
                self._note_cut(stage, kind)
            elif kind == "Zip":
                self._check_zip(list(map(_live_shuffles, internals.upstream_datasets(stage))))

    def _count_passes(self, dataset: Any) -> None:
        """A `take` may end a pass early, and TensorFlow then throws the cache away."""
        passes = [(dataset, 1)]
        seen = set()
        for stage, count in passes:
            kind = internals.stage_kind(stage)
            if id(stage) in seen or (kind == "Take" and not any(map(_repeats, _stages(stage)))):
                continue
            seen.add(id(stage))
            if kind != "Cache":
                count = 2 if _repeats(stage) else count
                passes += [(earlier, count) for earlier in internals.upstream_datasets(stage)]
            elif (notes := self._notes.get(id(stage))) and notes.passes < 2:
                notes.passes += count
                if notes.passes > 1 and (op := next(_draws(stage), None)):
                    self.emit_once(events.CacheReadAgain(notes.place, op))

    def _note_cut(self, cut: Any, kind: str) -> None:
        (earlier,) = internals.upstream_datasets(cut)
        *_, rows = _stages(earlier, lambda stage: internals.stage_kind(stage) in _ROW_BY_ROW)
        if notes := self._notes.get(id(rows)):
            notes.cuts.add(kind)
            if len(notes.cuts) > 1:
                self._report(_live_shuffles(rows), "split")

    def _check_zip(self, parts: list[list[Any]]) -> None:
        """Shuffles with the same seeds stay in step. One that two parts read does not."""
        shuffles = [shuffle for part in parts for shuffle in part]
        seeds = {tuple(map(internals.shuffle_seeds, part)) for part in parts}
        is_shared = len(set(map(id, shuffles))) < len(shuffles)
        if len(parts) > 1 and (is_shared or len(seeds) > 1 or (0, 0) in seeds.pop()):
            self._report(shuffles, "zip")

    def _report(self, shuffles: list[Any], of: Literal["split", "zip"]) -> None:
        for notes in filter(None, map(self._notes.get, map(id, shuffles))):
            self.emit_once(events.PartsRead(notes.place, of))


def _stages(dataset: Any, passes: Callable[[Any], bool] = lambda _: True) -> Iterator[Any]:
    """Yields a Dataset and those that it reads, going on past each that `passes` accepts."""
    waiting, seen = [dataset], set()
    while waiting:
        if id(stage := waiting.pop()) not in seen:
            seen.add(id(stage))
            yield stage
            if passes(stage):
                waiting += internals.upstream_datasets(stage)


def _repeats(stage: Any) -> bool:
    return internals.stage_kind(stage) == "Repeat" and internals.repeat_count(stage) not in (0, 1)


def _live_shuffles(dataset: Any) -> list[Any]:
    """Lists the shuffles that run again for each pass over a Dataset."""
    uncached = _stages(dataset, lambda stage: internals.stage_kind(stage) != "Cache")
    return list(filter(internals.reshuffles, uncached))


def _draws(dataset: Any) -> Iterator[str]:
    """Yields the types of the ops in a pipeline's `map`s that would draw other numbers on another pass."""
    maps = (stage for stage in _stages(dataset) if internals.stage_kind(stage) == "Map")
    for callback in (callback for stage in maps for callback in internals.callbacks_of(stage)):
        ops = list(graphs.with_nested(callback.graph.get_operations()))
        # Keras's layers hand a stateless op a seed that they keep in a variable.
        moves_a_seed = any(op.type.startswith("Rng") or op_facts.assigns_variable(op.type) for op in ops)
        for op in ops:
            is_draw = op_facts.draws_by_mode(op.type) and not op.type.endswith(("KeyCounter", "GetAlg"))
            if is_draw and (moves_a_seed or op_facts.draws_its_own_numbers(op.type)):
                yield op.type
