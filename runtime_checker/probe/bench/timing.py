"""Steady-state timing, and how far it can be trusted."""

from __future__ import annotations

import math
import random
import statistics
import time
from collections.abc import Callable, Sequence

_FEWEST_ROUNDS = 10
_MOST_ROUNDS = 1000
_LEAST_NOISE = 0.03
_PROGRESS_SECONDS = 0.25


def interleave(
    timers: Sequence[Callable[[], float]], seconds: float, progress: Callable[[str], None]
) -> list[list[float]]:
    """Calls each timer once a round, so that a slow spell of the machine hits them all alike."""
    samples: list[list[float]] = [[] for _ in timers]
    order = list(range(len(timers)))
    shuffler = random.Random(0)
    started = reported = time.monotonic()
    for rounds in range(1, _MOST_ROUNDS + 1):
        shuffler.shuffle(order)  # Whoever follows the eager run finds cold caches.
        for index in order:
            samples[index].append(timers[index]())
        now = time.monotonic()
        done = max(rounds / _MOST_ROUNDS, min(rounds / _FEWEST_ROUNDS, (now - started) / seconds))
        if done >= 1:
            break
        if now - reported > _PROGRESS_SECONDS:
            reported = now
            progress(f"timing, {done:.0%}")
    return samples


def noise(samples: Sequence[float], control: Sequence[float]) -> float:
    """The share by which medians of the same work differ: in the control pair, or as chance allows."""
    first, second = statistics.median(samples), statistics.median(control)
    seen = max(first, second) / min(first, second) - 1
    pooled = [*samples, *control]
    lower, middle, upper = statistics.quantiles(pooled, n=4)
    # Twice a box plot's notch: about three standard errors of a difference between two medians.
    by_chance = 2 * 1.58 * (upper - lower) / math.sqrt(len(samples)) / middle
    return max(seen, by_chance, _LEAST_NOISE)
