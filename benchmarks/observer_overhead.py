"""What observing costs: time on a small train step, and memory over a million calls.

Usage: python benchmarks/observer_overhead.py [--calls N] [--rounds N] [--unreached]

The probe is the one that `tf-lint verify` loads, with a watched line in the step and one in the loop.
It is switched on and off in turns within one process, beside a control that is never switched on.
From Python 3.12 the line events stay on throughout, so only the hooks are compared there.
"""

from __future__ import annotations

import argparse
import inspect
import os
import random
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from runtime_checker.probe import hooks
from runtime_checker.probe.attachment import attach
from runtime_checker.probe.journal import FileJournal, MemoryJournal
from runtime_checker.probe.observer import Observer
from runtime_checker.probe.plan import Plan, Watch
from runtime_checker.probe.sampling import Sampler
from runtime_checker.records.event_files import EventFiles

CALLS_A_ROUND = 10
CALLS_SAMPLED = 5000


def make_step() -> Callable[[], Any]:
    layers = [keras.Input([32]), keras.layers.Dense(64, "relu"), keras.layers.Dense(1)]
    model, optimizer = keras.Sequential(layers), keras.optimizers.Adam()
    x, y = tf.random.normal([64, 32]), tf.random.normal([64, 1])

    def step(x: Any, y: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(model(x) - y))  # watched
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return loss

    traced = tf.function(step)
    return lambda: traced(x, y)


def seconds_for(call: Callable[[], Any], times: int) -> float:
    started = time.perf_counter()
    for _ in range(times):
        call()  # watched
    return time.perf_counter() - started


def watches() -> list[Watch]:
    lines = inspect.getsource(sys.modules[__name__]).split("\n")
    rows = [row for row, line in enumerate(lines, start=1) if line.endswith("# watched")]
    return [Watch(os.path.realpath(__file__), row, row) for row in rows]


class Switch:
    """Takes the hooks and the line events away, and puts them back."""

    def __init__(self) -> None:
        self._listeners = list(hooks._listeners)
        self._tracer = sys.gettrace()

    def set(self, on: bool) -> None:
        hooks.remove_all()
        for listener in self._listeners if on else ():
            hooks.add(listener)
        sys.settrace(self._tracer if on else None)


def report_time(switch: Switch, rounds: int) -> None:
    """On a busy machine, only the CPU time is steady."""
    step = make_step()
    step()
    walls: dict[str, list[float]] = {"plain": [], "control": [], "observed": []}
    cpus: dict[str, list[float]] = {name: [] for name in walls}
    for _ in range(rounds):
        for name in random.sample(list(walls), len(walls)):
            switch.set(on=name == "observed")
            step()  # Patching a class makes Python forget what it had cached about it.
            worked = time.process_time()
            walls[name].append(seconds_for(step, CALLS_A_ROUND) / CALLS_A_ROUND)
            cpus[name].append((time.process_time() - worked) / CALLS_A_ROUND)
    for clock, samples in (("wall", walls), ("CPU", cpus)):
        print(
            f"train step, {clock} time: {statistics.median(samples['plain']) * 1e6:.0f} µs a call unobserved"
        )
        for name in ("control", "observed"):
            ratios = [sample / plain for sample, plain in zip(samples[name], samples["plain"], strict=True)]
            print(f"  {name}: {statistics.median(ratios):.3f} times that")


def report_sampling() -> None:
    """Samples are too rare to move the median of short rounds, so their thread's CPU time is counted.

    The fixed allowance for the start of a run is left out.
    """
    step, sampler = make_step(), Sampler(Observer(MemoryJournal()), allowance=0.0)
    step()
    sampler.start()
    seconds_for(step, CALLS_SAMPLED)
    sampler.stop()
    print(f"sampling the stack: {sampler.share_of_cpu:.1%} of the CPU time")


def report_memory(switch: Switch, folder: Path, calls: int) -> None:
    switch.set(on=True)
    trivial = tf.function(lambda: None)
    for done in range(1, 11):
        seconds_for(trivial, calls // 10)
        if done in (1, 10):
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
                2**20 if sys.platform == "darwin" else 2**10
            )
            written = sum(path.stat().st_size for path in folder.iterdir())
            print(f"{calls // 10 * done:>9,} calls: peak memory {peak:.1f} MB, event files {written:,} bytes")
    counted = max(
        function.calls
        for function in EventFiles(folder).record().functions
        if "lambda" in function.definition.name
    )
    print(f"  the observer counted {counted:,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=1500)
    parser.add_argument("--unreached", action="store_true", help="also watch an eager line that never runs")
    options = parser.parse_args()
    never = [Watch("never.py", 1, 1)] if options.unreached else []
    report_sampling()
    with tempfile.TemporaryDirectory() as folder:
        attach(Plan(watches=watches() + never), FileJournal(folder), sys.exit)
        switch = Switch()
        report_time(switch, options.rounds)
        report_memory(switch, Path(folder), options.calls)


if __name__ == "__main__":
    main()
