"""Compares the three modes on one function: first calls, steady state, then agreement."""

from __future__ import annotations

import contextlib
import functools
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import tensorflow as tf

from runtime_checker.probe import errors, graphs, internals, op_facts
from runtime_checker.probe.bench import timing, vanishing_work
from runtime_checker.probe.bench.deadline import Deadline, StalledError
from runtime_checker.probe.bench.modes import Runner, Workload
from runtime_checker.probe.events import Benchmarked, Mode, Progress, Timing
from runtime_checker.probe.journal import Journal
from runtime_checker.probe.messages import gist, refused_op
from runtime_checker.probe.observer import devices_of
from runtime_checker.probe.plan import Plan
from runtime_checker.probe.replay import agreement, guard, state
from runtime_checker.probe.replay.calls import Call
from runtime_checker.probe.replay.closeness import OTHER_KERNELS
from runtime_checker.probe.replay.rounding import rounding_of

_MODES: tuple[Mode, ...] = ("eager", "graph", "xla")
_PROFILED_STEPS = 5
_REPEATS_OF_A_SHAPE = 5
_REPEAT_MS = 200
_ITERATOR = "it takes an iterator, which cannot be rewound: benchmark the function that takes one batch"


def compare(workload: Workload, plan: Plan, journal: Journal) -> Benchmarked:
    was_eager = tf.config.functions_run_eagerly()
    comparison = _Comparison(workload, journal)
    try:
        with guard.guarded():
            comparison.make(plan)
    except guard.DeclinedError as declined:
        return replace(comparison.result(), timings=(), notes=(), refusal=declined.refusal)
    finally:
        comparison.snapshot.restore()
        tf.config.run_functions_eagerly(was_eager)
    return comparison.result()


class _Comparison:
    """A mode that fails keeps its error, and drops out of the later stages."""

    def __init__(self, workload: Workload, journal: Journal) -> None:
        self._workload = workload
        self._call = Call((), {})
        self._journal = journal
        # A GPU's compilers write files of their own, in folders that only they know.
        self._deadline = Deadline(workload.longest_call, is_confined=not tf.config.get_visible_devices("GPU"))
        self._runners = {mode: Runner(workload, mode) for mode in _MODES}
        self._current: Mode = "eager"
        self._timings = {mode: Timing(mode) for mode in _MODES}
        self._concrete: dict[Mode, Any] = {}
        self._devices: set[str] = set()
        self._notes: list[str] = []
        self._rounds, self._noise = 0, 0.0
        self.snapshot = state.Snapshot([])

    def make(self, plan: Plan) -> None:
        try:
            self._deadline.run(lambda: self._run_stages(plan))
        except StalledError as stall:
            self._refuse(f"given up, because the {self._current} replay never returned")
            self._timings[self._current] = Timing(self._current, error=str(stall), place=stall.place)

    def _run_stages(self, plan: Plan) -> None:
        vars(internals.SUMMARY_STATE).update(self._workload.summary_state)
        self._workload.survey_dataset()
        sample = [(self._workload.converted(call), count) for call, count in self._workload.calls.sample()]
        if not sample:
            return self._refuse("its Dataset is used up: use --call on the function that takes one batch")
        self._call = sample[0][0]
        iterators = (tf.data.Iterator, tf.distribute.DistributedIterator, Iterator)
        if any(isinstance(leaf, iterators) for leaf in self._call.leaves()):
            return self._refuse(_ITERATOR)
        for mode in _MODES[1:]:
            self._attempt(mode, "tracing", self._trace)
        captured = [variable for concrete in self._concrete.values() for variable in concrete.variables]
        self.snapshot = state.Snapshot([*captured, *(leaf for call, _ in sample for leaf in call.leaves())])
        for mode in _MODES:
            self._attempt(mode, "first call", self._make_first_call)
        self._time_steady_state(plan.bench_seconds)
        for mode in list(self._runners):
            self._time_other_shapes(mode, sample)
        if plan.profile:
            self._profile(plan.profile)
        if obstacle := self._check_agreement():
            self._notes.append(f"the results cannot be compared: {obstacle}")
        return None

    def _refuse(self, reason: str) -> None:
        for mode in self._runners:
            self._timings[mode] = Timing(mode, error=reason)
        self._runners = {}

    def _progress(self, stage: str) -> None:
        self._journal.emit(Progress(f"{self._workload.definition.name}: {stage}"))

    def _run(self, runner: Runner, call: Call) -> tuple[Any, float]:
        self._deadline.renew()
        self._current = runner.mode
        try:
            return runner.run(call)
        finally:
            self._deadline.renew()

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
            error=f"{raised.kind}: {gist(raised.message)}",
            op=refused_op(raised.message),
            place=next(iter(raised.origin or raised.stack), None),
        )
        del self._runners[mode]

    def _update(self, mode: Mode, **fields: Any) -> None:
        self._timings[mode] = replace(self._timings[mode], **fields)

    def _trace(self, mode: Mode) -> None:
        self._deadline.renew()
        self._current = mode
        self._concrete[mode], milliseconds = self._runners[mode].trace(self._call)
        self._update(mode, tracing_ms=milliseconds)

    def _make_first_call(self, mode: Mode) -> None:
        self.snapshot.restore()
        result, milliseconds = self._run(self._runners[mode], self._call)
        self._update(mode, first_call_ms=self._timings[mode].tracing_ms + milliseconds)
        self._devices.update(devices_of(result, self._concrete.get(mode)))

    def _check_agreement(self) -> str | None:
        """Compares each mode with the simplest that ran. Returns what kept it from that, if anything."""
        if len(self._runners) < 2:
            return None
        self._progress("comparing the results")
        concrete = next(iter(self._concrete.values()))
        is_random = any(map(op_facts.is_random, agreement.op_types(concrete)))
        try:
            with state.same_draws(reseeds=False) if is_random else contextlib.nullcontext():
                runners = self._runners
                if is_random:
                    runners = {mode: Runner(self._workload, mode) for mode in runners}
                    # Traced from the snapshot, a frozen NumPy draw would match eager code's.
                    concrete, *_ = [runners[mode].trace(self._call)[0] for mode in runners if mode != "eager"]
                return self._compare(list(runners.values()), concrete)
        except Exception as error:
            return f"a replay for that failed: {gist(errors.describe(error).message)}"

    def _compare(self, runners: list[Runner], concrete: Any) -> str | None:
        if drawn := sorted(filter(op_facts.draws_by_mode, agreement.op_types(concrete))):
            return f"each mode draws its own random numbers ({', '.join(drawn)})"
        functions = {runner.mode: functools.partial(self._result_of, runner) for runner in runners}
        is_pure, rounding = agreement.is_pure(concrete), rounding_of(concrete, self.snapshot.variables)
        pure = [function for mode, function in functions.items() if is_pure and mode != "eager"]
        reference, *others = functions
        for mode in others:
            found = agreement.compare_runs(
                functions[reference],
                functions[mode],
                self._call,
                self.snapshot,
                OTHER_KERNELS,
                rounding,
                pure,
            )
            # Eager code that does not repeat itself, beside a pure graph, has state that tracing froze.
            if found.difference and not found.is_repeatable and not is_pure:
                return "it gives other results from the same variables, so it has other state"
            if not found.difference and (found.opaque or not found.elements):
                return f"{found.opaque[0]} has no value" if found.opaque else "it returns and changes nothing"
            how = found.difference and f"against {reference}, {found.difference.describe()}"
            self._update(reference, agrees=True)
            self._update(mode, agrees=how is None, difference=how)
        return None

    def _result_of(self, runner: Runner, /, *args: Any, **kwargs: Any) -> Any:
        return tf.nest.map_structure(_dense, self._run(runner, Call(args, kwargs))[0])

    def _time_steady_state(self, seconds: float) -> None:
        runners = list(self._runners.values())
        # The control is a second copy of one mode, made in the same way.
        twin = self._runners.get("graph") or next(iter(runners), None)
        if twin is None:
            return
        control = Runner(self._workload, twin.mode)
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
                return self._run(runner, self._call)[1]
            except Exception as error:
                self._fail(runner.mode, error)
        return 0.0

    def _time_other_shapes(self, mode: Mode, sample: list[tuple[Call, int]]) -> None:
        """Finds what a call costs on average, and what each new shape adds to that."""
        runner, steady, extra = self._runners[mode], [self._timings[mode].median_ms], []
        self._progress(f"{mode}, other shapes")
        for call, _ in sample[1:]:
            try:
                first, repeats = self._run(runner, call)[1], [self._run(runner, call)[1]]
                while len(repeats) < _REPEATS_OF_A_SHAPE and sum(repeats) < _REPEAT_MS:
                    repeats.append(self._run(runner, call)[1])
            except Exception as error:
                name, cause = "XLA" if mode == "xla" else mode, gist(errors.describe(error).message)
                self._notes.append(f"{name} fails on another shape from the run: {cause}")
                return
            steady.append(statistics.median(repeats))
            extra.append(max(0.0, first - steady[-1]))
        counts = [count for _, count in sample]
        mean = sum(count * steady[index] for index, count in enumerate(counts)) / sum(counts)
        self._update(mode, mean_ms=mean, new_shape_ms=statistics.median(extra or [0.0]))
        if mode == "xla" and extra:
            is_hidden = runner.function.experimental_get_tracing_count() < len(sample)
            self._notes.append(
                f"the run used {self._workload.calls.shapes:,} shapes, and XLA recompiles for each new one"
                f"{', though the trace count does not show it' if is_hidden else ''}: "
                f"about {statistics.median(extra):.0f} ms every time"
            )
        elif mode == "xla" and _has_open_sizes(self._concrete[mode]):
            self._notes.append(
                "the signature allows other shapes: XLA recompiles for each new one, with no new trace"
            )

    def _profile(self, folder: str) -> None:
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
        calls = self._workload.calls
        return Benchmarked(
            self._workload.definition.id,
            self._call.describe(),
            self._rounds,
            self._noise,
            tuple(self._timings.values()),
            tuple(sorted(self._devices)),
            tuple(self._notes),
            calls.calls,
            calls.shapes,
            calls.last_new_shape,
            self._workload.uses_xla,
        )


def _dense(leaf: Any) -> Any:
    """One gradient can be sparse in eager code, and dense or in another order in a graph."""
    is_sparse = isinstance(leaf, tf.IndexedSlices) and leaf.dense_shape is not None
    return tf.convert_to_tensor(leaf) if is_sparse else leaf


def _has_open_sizes(concrete: Any) -> bool:
    return not all(
        tensor.shape.is_fully_defined() for tensor in concrete.inputs if tensor.dtype != tf.resource
    )
