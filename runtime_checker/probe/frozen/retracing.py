"""Traces a graph again after the program has ended, from the Python state that its first trace left."""

from __future__ import annotations

import contextlib
import random
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from runtime_checker.probe import internals
from runtime_checker.probe.frozen import slots
from runtime_checker.probe.frozen.differences import Outline
from runtime_checker.probe.frozen.reads import Read
from runtime_checker.probe.frozen.recording import Graph
from runtime_checker.probe.frozen.slots import Kept
from runtime_checker.probe.replay import guard
from runtime_checker.probe.values import is_a

_SEEDS_TRIED = 128
# For each kind of generator, the seed that gives each first number.
_first_numbers: dict[object, dict[float, int]] = {}


@dataclass(frozen=True)
class Retrace:
    outline: Outline
    changed: list[Read]
    """The state that the trace changed."""
    has_drawn: bool
    """Whether it drew from a generator of Python's or NumPy's."""


def trace_again(
    graph: Graph, rank: int, instead: Mapping[Read, Kept], flips_mode: bool = False
) -> Retrace | None:
    """Returns None if the trace raises or is declined. `instead` has the values not to take from the first.

    Each generator's next number has this rank among many: a coin falls one way for 0, and the other for -1.
    """
    reads = list(graph.reads.by_slot.values())
    try:
        with guard.guarded(), contextlib.ExitStack() as stack:
            stack.enter_context(_restored_afterwards(reads))
            stack.enter_context(
                internals.in_keras_training_mode(not graph.mode if flips_mode else graph.mode)
            )
            for read, kept in (*((read, read.was) for read in reads), *instead.items()):
                read.slot.put(kept.get())
            for function in list(graph.inner):
                stack.enter_context(internals.without_traces(function))
            next_draws = [(found, _steer(found, rank)) for found in _generators(reads)]
            before = {read: _contents(read) for read in reads if read.is_written}
            if graph.is_callback:
                concrete = internals.trace_callback_again(graph.source())
            else:
                concrete = internals.trace_again(graph.source(), graph.function_type)
            changed = [read for read in before if _contents(read) != before[read]]
            has_drawn = any(generator.random() != number for generator, number in next_draws)
    except (Exception, SystemExit):
        return None
    if not all(map(internals.is_eager_tensor, concrete.captured_inputs)):
        return None  # It uses a tensor that the first trace left behind, so it could not run.
    return Retrace(Outline(concrete), changed, has_drawn)


def _contents(read: Read) -> object:
    """A trace makes its objects anew each time, so only their types count."""
    return slots.fingerprint(read.slot.get(), identify=type)


@contextlib.contextmanager
def _restored_afterwards(reads: list[Read]) -> Iterator[None]:
    alive = [read.slot.get() for read in reads]
    before = [Kept(value) for value in alive]
    try:
        yield
    finally:
        for read, kept in zip(reads, before):
            read.slot.put(kept.get())


def _generators(reads: Iterable[Read]) -> list[Any]:
    found = (read.slot.get() for read in reads)
    kinds = (random.Random, np.random.RandomState, np.random.Generator)
    own = {id(value): value for value in found if is_a(value, *kinds)}
    return [random, np.random, *(value for value in own.values() if not is_a(value, random.SystemRandom))]


def _steer(generator: Any, rank: int) -> float:
    """Seeds a generator, and returns the number that it will give first."""
    kind = type(getattr(generator, "bit_generator", generator)), generator is random
    if kind not in _first_numbers:
        _first_numbers[kind] = {_seeded(generator, seed).random(): seed for seed in range(_SEEDS_TRIED)}
    number = sorted(_first_numbers[kind])[rank]
    _seeded(generator, _first_numbers[kind][number])
    return number


def _seeded(generator: Any, seed: int) -> Any:
    if is_a(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    else:
        generator.seed(seed)
    return generator
