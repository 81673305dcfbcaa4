"""The sampled stacks of a run, with the time that each stands for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from runtime_checker.probe.events import (
    FIRST_RUN,
    Compiled,
    Frame,
    Measure,
    Place,
    StackSeen,
    TimePart,
    samples_key,
)
from runtime_checker.records.record import Record

# A generator that runs in fewer gaps between steps prepares data once, and feeds no loop.
_GAPS_OF_A_FEEDER = 5


@dataclass(frozen=True)
class Sample:
    """The first fields are those of `StackSeen`, and the rest are counted by `samples_key`, in seconds."""

    process: str
    part: TimePart
    frames: tuple[Frame, ...]
    entry: str
    callback: Frame | None
    step: int
    spent: float
    working: float
    dispatching: float
    returns: int


def spent(samples: Iterable[Sample]) -> float:
    return sum(sample.spent for sample in samples)


def working(samples: Iterable[Sample]) -> float:
    return sum(sample.working for sample in samples)


def gaps(samples: Sequence[Sample]) -> int:
    """Estimates in how many gaps between the program's steps these stacks were met."""
    return len({sample.step for sample in samples}) + sum(sample.returns for sample in samples)


class Samples:
    def __init__(self, record: Record) -> None:
        self.record = record
        seen = [self._counted(stack) for stack in record.all(StackSeen)]
        self._drivers = {
            (frame.name, frame.definition)
            for sample in seen
            if sample.part == "graphs" or sample.entry == "gradient"
            for frame in sample.frames
        }
        fed: dict[Place, list[Sample]] = {}
        for sample in seen:
            if feeder := self._as_input(sample).callback:
                fed.setdefault(feeder.definition, []).append(sample)
        feeding = {sample for group in fed.values() if gaps(group) >= _GAPS_OF_A_FEEDER for sample in group}
        self.all = [self._as_input(sample) if sample in feeding else sample for sample in seen]

    def _counted(self, stack: StackSeen) -> Sample:
        def count(what: Measure) -> int:
            return self.record.count(samples_key(stack.id, what))

        seconds = count("spent") / 1e6, count("working") / 1e6, count("dispatching") / 1e6
        described = stack.part, stack.frames, stack.entry, stack.callback, stack.step
        return Sample(stack.id.partition("/")[0], *described, *seconds, count("returns"))

    def _as_input(self, sample: Sample) -> Sample:
        """A loop that takes its batches from a Python generator waits for input too."""
        for at, frame in enumerate(sample.frames if sample.part == "other" else ()):
            if at and frame.gives_items and not self.runs_steps(frame):
                outer = sample.frames[:at]  # The generator may be reading a file, which takes no CPU.
                return replace(sample, part="input", frames=outer, callback=frame, working=sample.spent)
        return sample

    def runs_steps(self, frame: Frame) -> bool:
        """Whether this function was seen to run a graph or take a gradient, itself or through others."""
        return (frame.name, frame.definition) in self._drivers

    def of(self, *parts: TimePart) -> list[Sample]:
        return [sample for sample in self.all if sample.part in parts]

    @cached_property
    def after_import(self) -> float:
        tracing = sum(trace.seconds for trace in self.record.traces.values())
        return tracing + spent(self.all) - spent(self.of("import"))

    @cached_property
    def in_steps(self) -> tuple[float, float]:
        """Gives the time and the work of graphs and eager ops, without optimising and compiling."""
        graphs = [sample for sample in self.of("graphs") if sample.entry != FIRST_RUN]
        compiling = sum(made.seconds for made in self.record.all(Compiled) if not made.is_first)
        share = max(0.0, 1 - compiling / (spent(graphs) or 1.0))
        eager = self.of("eager")
        return share * spent(graphs) + spent(eager), share * working(graphs) + working(eager)
