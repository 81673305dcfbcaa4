"""Sets up the listeners that a plan needs, once TensorFlow is imported."""

from __future__ import annotations

import atexit
import sys
import time
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from runtime_checker.probe import devices, hooks, internals, line_events
from runtime_checker.probe.compilations import CompilationCounter
from runtime_checker.probe.errors import ErrorLog
from runtime_checker.probe.events import Exited, Hooked
from runtime_checker.probe.frozen.watching import Recorder
from runtime_checker.probe.growth import Growth
from runtime_checker.probe.insides import Insides
from runtime_checker.probe.journal import Journal
from runtime_checker.probe.keras_loops import KerasLoops
from runtime_checker.probe.observer import Observer, Reporter
from runtime_checker.probe.pausing import Pausing, report_debuggers
from runtime_checker.probe.pipelines import Pipelines
from runtime_checker.probe.plan import Plan
from runtime_checker.probe.replay import schedule
from runtime_checker.probe.sampling import Sampler
from runtime_checker.probe.shape_reads import ShapeReads
from runtime_checker.probe.statements import StatementWatcher, debug_modes
from runtime_checker.probe.stopping import CallLimit
from runtime_checker.probe.symptoms import Symptoms
from runtime_checker.probe.unused import trace_unused


def attach(plan: Plan, journal: Journal, give_up: Callable[[str], None]) -> None:
    _prepare_devices(plan, give_up)
    observer = Observer(journal)
    errors = ErrorLog(observer)
    errors.watch_uncaught()
    if plan.library:  # Early, so that its exit handler is the last, and its replays disturb no others.
        from runtime_checker.probe.library.capture import LibraryCalls

        hooks.add(LibraryCalls(journal))
    bench = None
    if plan.bench:
        # Not sooner: it needs modules, such as `statistics`, that a file of the program's may shadow.
        from runtime_checker.probe.bench.capture import Bench
        from runtime_checker.probe.bench.plain_calls import PlainCalls

        bench = Bench(observer, plan)
        if plan.bench_functions:
            hooks.add(PlainCalls(observer, bench, frozenset(plan.bench_functions)))
    # Order matters: the limit stops a call before it is counted, and the watcher asks the observer which
    # trace is ending.
    listeners: list[hooks.Listener] = []
    if plan.stop_after is not None:
        listeners.append(CallLimit(observer, plan.stop_after))
    if plan.exports:
        from runtime_checker.probe.export.capture import Exports

        exports = Exports(observer, plan)
        listeners.append(exports)
        schedule.after_program(exports.save_all)
    if plan.watches:
        watcher = StatementWatcher(plan.watches, observer, errors)
        listeners += [watcher, Symptoms(observer), Pipelines(journal)]
        if tracing := line_events.start(watcher):
            listeners.append(Pausing(observer, tracing, watcher.needs_eager_lines))
            report_debuggers(journal)
    listeners.append(Recorder(observer))
    if plan.check_numerics:
        listeners.append(_NumericChecks(journal))
    if not bench:
        listeners += [CompilationCounter(observer), KerasLoops(observer)]
        observer.at_milestone = Growth(journal).look
        Sampler(observer).start()
    for listener in (*listeners, ShapeReads(observer), observer, errors, Insides(observer, plan.show)):
        hooks.add(listener)
    if plan.edits_folder:
        from runtime_checker.probe.proofs.capture import Capture
        from runtime_checker.probe.proofs.proving import prove_all

        hooks.add(capture := Capture(observer))
        schedule.after_program(lambda: prove_all(capture, plan))
    if bench:
        hooks.add(bench)
    else:
        atexit.register(_at_exit, observer, plan)
    journal.emit(Hooked(tf.__version__, time.time()))


def _prepare_devices(plan: Plan, give_up: Callable[[str], None]) -> None:
    def configure() -> None:
        try:
            devices.configure(plan.device, plan.memory_limit)
        except devices.DeviceError as error:
            give_up(str(error))

    if plan.device == "gpu":
        devices.require_gpu()
    devices.before_runtime_starts(configure)


class _NumericChecks(Reporter):
    def __init__(self, journal: Journal) -> None:
        super().__init__(journal)
        tf.debugging.enable_check_numerics()

    def on_function(self, function: Any) -> None:
        internals.turn_xla_off(function)  # It cannot compile the checks.

    def on_call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if not internals.checks_numerics():  # The switch belongs to a thread.
            tf.debugging.enable_check_numerics()


def _at_exit(observer: Observer, plan: Plan) -> None:
    observer.journal.emit(Exited(tuple(sorted(debug_modes()))))
    if not hasattr(sys, "last_value"):  # Python sets it when a program ends in an exception.
        trace_unused(observer, plan.suspects)
