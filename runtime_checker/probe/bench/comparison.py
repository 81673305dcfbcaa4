"""Compares the three modes on one function: first calls, agreement, then steady state."""

from __future__ import annotations

import functools
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import tensorflow as tf

from runtime_checker.probe import errors, graphs, internals
from runtime_checker.probe.bench import timing, vanishing_work
from runtime_checker.probe.bench.agreement import Outcome, Snapshot, difference
from runtime_checker.probe.bench.modes import SHAPES_KEPT, Call, Runner, Subject
from runtime_checker.probe.events import Benchmarked, Mode, Timing
from runtime_checker.probe.messages import gist, refused_op
from runtime_checker.probe.observer import devices_of
from runtime_checker.probe.plan import Plan

_MODES: tuple[Mode, ...] = ("eager", "graph", "xla")
_PROFILED_STEPS = 5
_ITERATOR = "it takes an iterator, which cannot be rewound: benchmark the function that takes one batch"


def compare(subject: Subject, plan: Plan, progress: Callable[[str], None]) -> Benchmarked:
    call, *other_shapes = subject.prepared_calls()
    if any(
        isinstance(leaf, (tf.data.Iterator, tf.distribute.DistributedIterator, Iterator))
        for leaf in call.leaves()
    ):
        refused = tuple(Timing(mode, error=_ITERATOR) for mode in _MODES)
        return Benchmarked(subject.id, call.describe(), 0, 0.0, refused, (), ())
    was_eager = tf.config.functions_run_eagerly()
    comparison = _Comparison(subject, call, progress)
    try:
        comparison.make_first_calls()
        comparison.check_agreement()
        comparison.time_steady_state(plan.bench_seconds)
        comparison.look_for_recompiles(other_shapes)
        if plan.profile:
            comparison.profile(plan.profile)
    finally:
        comparison.snapshot.restore()
        tf.config.run_functions_eagerly(was_eager)
    return comparison.result()


class _Comparison:
    """A mode that fails keeps its error, and drops out of the later stages."""

    def __init__(self, subject: Subject, call: Call, progress: Callable[[str], None]) -> None:
        self._subject = subject
        self._call = call
        self._progress = progress
        self._runners = {mode: Runner(subject, mode) for mode in _MODES}
        self._timings = {mode: Timing(mode) for mode in _MODES}
        self._outcomes: dict[Mode, Outcome] = {}
        self._repeated: Outcome = {}
        self._concrete: dict[Mode, Any] = {}
        self._devices: set[str] = set()
        self._notes: list[str] = []
        self._rounds, self._noise = 0, 0.0
        for mode in _MODES[1:]:
            self._attempt(mode, "tracing", self._trace)
        captured = [variable for concrete in self._concrete.values() for variable in concrete.variables]
        self.snapshot = Snapshot([*captured, *call.leaves()])

    def _attempt(self, mode: Mode, stage: str, step: Callable[[Mode], None]) -> None:
        if mode in self._runners:
            self._progress(f"{mode}, {stage}")
            try:
                step(mode)
            except Exception as error:
                self._fail(mode, error)

    def _fail(self, mode: Mode, error: Exception) -> None:
        raised = errors.describe(error)
        self._timings[mode] = Timing(
            mode,
            error=f"{raised.types[0]}: {gist(raised.message)}",
            op=refused_op(raised.message),
            place=next(iter(raised.origin or raised.stack), None),
        )
        del self._runners[mode]

    def _update(self, mode: Mode, **fields: Any) -> None:
        self._timings[mode] = replace(self._timings[mode], **fields)

    def _trace(self, mode: Mode) -> None:
        self._concrete[mode], milliseconds = self._runners[mode].trace(self._call)
        self._update(mode, tracing_ms=milliseconds)

    def make_first_calls(self) -> None:
        def first_call(mode: Mode) -> None:
            self.snapshot.restore()
            result, milliseconds = self._runners[mode].run(self._call)
            self._update(mode, first_call_ms=self._timings[mode].tracing_ms + milliseconds)
            self._outcomes[mode] = self.snapshot.outcome(result)
            self._devices.update(devices_of(result, self._concrete.get(mode)))

        for mode in _MODES:
            self._attempt(mode, "first call", first_call)

    def check_agreement(self) -> None:
        if len(self._outcomes) < 2:
            return
        if obstacle := self._why_incomparable():
            self._notes.append(f"the results cannot be compared: {obstacle}")
            return
        reference, *_ = self._outcomes
        for mode, outcome in self._outcomes.items():
            how = difference(self._outcomes[reference], outcome)
            self._update(mode, agrees=how is None, difference=how and f"against {reference}, {how}")

    def _why_incomparable(self) -> str | None:
        concrete = next(iter(self._concrete.values()))
        ops = list(graphs.with_nested(concrete.graph.get_operations()))
        if drawn := sorted({op.type for op in ops if graphs.is_random(op) and "KeyCounter" not in op.type}):
            return f"each mode draws its own random numbers ({', '.join(drawn)})"
        if "graph" in self._runners:
            self.snapshot.restore()
            self._attempt("graph", "second call", self._repeat)
            if "graph" in self._runners and difference(self._outcomes["graph"], self._repeated):
                return "the same graph gives other results from the same variables, so it has other state"
        return None

    def _repeat(self, mode: Mode) -> None:
        self._repeated = self.snapshot.outcome(self._runners[mode].run(self._call)[0])

    def time_steady_state(self, seconds: float) -> None:
        runners = list(self._runners.values())
        # The control is a second copy of one mode, made in the same way.
        twin = self._runners.get("graph") or next(iter(runners), None)
        if twin is None:
            return
        control = Runner(self._subject, twin.mode)
        self.snapshot.restore()
        timers = [functools.partial(self._time, runner) for runner in (*runners, control)]
        for timer in timers:
            timer()
        *samples, control_samples = timing.interleave(timers, seconds, self._progress)
        for index, runner in enumerate(runners):
            if runner.mode in self._runners:
                self._update(runner.mode, median_ms=statistics.median(samples[index]))
        self._rounds = len(control_samples)
        if twin.mode in self._runners:
            self._noise = timing.noise(samples[runners.index(twin)], control_samples)

    def _time(self, runner: Runner) -> float:
        if runner.mode in self._runners:
            try:
                return runner.run(self._call)[1]
            except Exception as error:
                self._fail(runner.mode, error)
        return 0.0

    def look_for_recompiles(self, other_shapes: list[Call]) -> None:
        runner = self._runners.get("xla")
        if runner is None:
            return
        if other_shapes:
            self._progress("xla, other shapes")
            try:
                extra = [runner.run(call)[1] - runner.run(call)[1] for call in other_shapes]
            except Exception as error:
                self._notes.append(
                    f"XLA fails on another shape from the run: {gist(errors.describe(error).message)}"
                )
                return
            traces = runner.function.experimental_get_tracing_count()
            hidden = ", though the trace count does not show it" if traces <= len(other_shapes) else ""
            shapes = len(other_shapes) + 1
            self._notes.append(
                f"the run used {'at least ' if shapes == SHAPES_KEPT else ''}{shapes} shapes, "
                f"and XLA recompiles for each new one{hidden}: "
                f"about {max(0.0, statistics.median(extra)):.0f} ms every time. Pad to a few fixed shapes"
            )
        elif not all(
            tensor.shape.is_fully_defined()
            for tensor in self._concrete["xla"].inputs
            if tensor.dtype != tf.resource
        ):
            self._notes.append(
                "the signature allows other shapes: XLA recompiles for each new one, with no new trace"
            )

    def profile(self, folder: str) -> None:
        self._progress("profiling")
        time.sleep(1)  # TensorFlow names a profile by the second, and would overwrite the last function's.
        with tf.profiler.experimental.Profile(folder):
            for mode, runner in list(self._runners.items()):
                for step in range(_PROFILED_STEPS):
                    with tf.profiler.experimental.Trace(mode, step_num=step, _r=1):
                        self._time(runner)

    def result(self) -> Benchmarked:
        if concrete := self._concrete.get("graph"):
            self._notes += vanishing_work.notes(concrete.graph)
            if any(map(internals.compiles_with_xla, graphs.with_nested(concrete.graph.get_operations()))):
                self._notes.append(
                    "it calls a function with jit_compile=True, which XLA compiles in graph mode too"
                )
        timings = tuple(self._timings.values())
        devices = tuple(sorted(self._devices))
        return Benchmarked(
            self._subject.id,
            self._call.describe(),
            self._rounds,
            self._noise,
            timings,
            devices,
            tuple(self._notes),
        )
