"""Samples the main thread's stack, to learn where the time goes without a hook on each op."""

from __future__ import annotations

import _thread
import atexit
import contextlib
import itertools
import os
import sys
import threading
from collections.abc import Iterator
from dataclasses import replace
from time import perf_counter, process_time, thread_time
from typing import Any

import tensorflow as tf

from runtime_checker.probe import graphs, hooks, stacks, threads
from runtime_checker.probe.ending import note_ending
from runtime_checker.probe.events import FIRST_RUN, StackSeen, samples_key
from runtime_checker.probe.observer import Observer, Reporter
from runtime_checker.probe.stacks import Activity

# Samples grow rarer as the run goes on, and are spaced so as to take only a small share of its CPU time.
_SHORTEST_PAUSE, _LONGEST_PAUSE, _PAUSES_A_RUN = 0.02, 0.25, 400
_SHARE_OF_CPU = 0.004
# A short run needs dense samples, so they may take so many seconds of CPU time beyond that share.
_ALLOWANCE = 0.1
# A sample that comes later than this was held up by the call that it sees, unless the process was as idle
# as a suspended one.
_LATEST, _SUSPENDED_LOAD = 0.1, 0.02
_LONGEST_DELAY = 0.006
_QUICK_SWITCH = 0.0003
# A prime, so that steps which take turns are all met.
_GRADIENTS_APART = 13
_GRADIENTS_FOLLOWED = 200
_STACKS_KEPT = 4000
# Its multiples spread evenly between 0 and 1, and draw on none of the program's generators.
_GOLDEN_RATIO = 0.6180339887


class Sampler(Reporter):
    def __init__(self, observer: Observer, allowance: float = _ALLOWANCE) -> None:
        super().__init__(observer.journal)
        self._observer = observer
        self._allowance = allowance
        self._main = threading.main_thread().ident or 0
        self._ids: dict[Activity, str] = {}
        self._last_met: dict[str, int] = {}
        self._graphs_call_python = False
        self._switch_interval: float | None = None
        self.share_of_cpu = 0.0
        self._gradients = 0
        self._numbers = itertools.count()
        self._process = os.getpid()
        self._until_stopped, self._while_running = threading.Lock(), threading.Lock()

    def start(self) -> None:
        self._until_stopped.acquire()
        self._while_running.acquire()
        _thread.start_new_thread(self._run, ())  # The program does not meet it among `threading`'s.
        atexit.register(self.stop)
        hooks.add(self)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._restore_switching)

    def stop(self) -> None:
        atexit.unregister(self.stop)
        if os.getpid() == self._process:
            self._until_stopped.release()
            self._while_running.acquire(timeout=1)
            note_ending(self.journal)

    def on_gradient(self, gradients: Any) -> None:
        """A gradient marks a training step, and the few samples of a short run may all miss it."""
        if self._gradients < _GRADIENTS_FOLLOWED and tf.executing_eagerly():
            self._gradients += 1
            is_due = self._gradients % _GRADIENTS_APART == 0
            if is_due and (activity := stacks.taking_gradient(stacks.stack_of(threading.get_ident()))):
                self._id_of(activity)

    def on_trace_end(self, request: hooks.TraceRequest, concrete: Any) -> None:
        trace = self._observer.in_progress.get(request.graph)
        if trace and concrete and trace.wrapper.definition.kind != "tf.data" and not trace.outer:
            ops = () if self._graphs_call_python else graphs.with_nested(request.graph.get_operations())
            self._graphs_call_python |= any("PyFunc" in op.type for op in ops)

    def _run(self) -> None:
        try:
            self._sample_until_stopped()
        except Exception as error:
            with contextlib.suppress(OSError):
                self.on_fault(error)
        finally:
            self._while_running.release()

    def _sample_until_stopped(self) -> None:
        began = last = perf_counter()
        work_before = process_time()
        for number in itertools.count(1):
            self.share_of_cpu = max(0.0, thread_time() - self._allowance) / max(
                process_time() - work_before, 1e-3
            )
            affordable = (last - began) / number * self.share_of_cpu / _SHARE_OF_CPU
            pause = min(_LONGEST_PAUSE, max(_SHORTEST_PAUSE, (last - began) / _PAUSES_A_RUN, affordable))
            since, worked = perf_counter(), process_time()
            if self._until_stopped.acquire(timeout=pause):
                return
            with self._switching_quickly():
                if perf_counter() - since < pause + _LATEST:
                    since, worked = perf_counter(), process_time()
                    if self._until_stopped.acquire(timeout=number * _GOLDEN_RATIO % 1 * _LONGEST_DELAY):
                        return
                stack = () if self._observer.is_tracing(self._main) else stacks.stack_of(self._main)
            now = perf_counter()
            if stack:
                load = min(1.0, (process_time() - worked) / max(now - since, 1e-9))
                was_suspended = load < _SUSPENDED_LOAD and now - last > pause + _LATEST
                self._count(stack, pause + _LATEST if was_suspended else now - last, load)
            last = now

    @contextlib.contextmanager
    def _switching_quickly(self) -> Iterator[None]:
        """Python lets a thread in when the main one calls an op or waits, so samples would favour those.

        For a moment it must let us in anywhere. Not if the program has threads: their turns would change.
        """
        if threading.active_count() == 1:
            self._switch_interval = sys.getswitchinterval()
            sys.setswitchinterval(_QUICK_SWITCH)
        try:
            yield
        finally:
            self._restore_switching()

    def _restore_switching(self) -> None:
        before, self._switch_interval = self._switch_interval, None
        if before and abs(sys.getswitchinterval() - _QUICK_SWITCH) < 2e-6:
            sys.setswitchinterval(before + 5e-7)  # Python rounds it down to microseconds.

    def _count(self, stack: stacks.Stack, seconds: float, load: float) -> None:
        activity, is_in_kernel = stacks.activity_of(stack)
        if activity.part in ("input", "graphs") and (waiting := self._waiting_for_python(activity)):
            activity, load = waiting, 1.0  # The callback may be reading a file, which takes no CPU.
        elif activity.part == "graphs" and self._observer.has_new_graph:
            activity = replace(activity, entry=FIRST_RUN)
        name, spent, steps = self._id_of(activity), round(seconds * 1e6), self._observer.steps
        if self._last_met.get(name, steps) != steps:
            self.journal.count(samples_key(name, "returns"))
        self._last_met[name] = steps
        self.journal.count(samples_key(name, "spent"), spent)
        self.journal.count(samples_key(name, "working"), round(spent * load))
        if activity.part == "eager" and not is_in_kernel:
            self.journal.count(samples_key(name, "dispatching"), round(spent * load))

    def _waiting_for_python(self, activity: Activity) -> Activity | None:
        """A graph waits for a callback, such as its pipeline's, if none of TensorFlow's threads has work."""
        running = {thread: stacks.callback_in(stacks.stack_of(thread)) for thread in stacks.all_threads()}
        callback = min(filter(None, running.values()), key=lambda it: it.function is None, default=None)
        if callback is None:
            return None
        if activity.part == "graphs" and not running.get(self._main) and not threads.only_python_runs():
            return None
        is_input = activity.part == "input" or callback.is_generator or not self._graphs_call_python
        return replace(activity, part="input" if is_input else "graphs", callback=callback.function)

    def _id_of(self, activity: Activity) -> str:
        if activity not in self._ids and len(self._ids) >= _STACKS_KEPT:
            activity = Activity(activity.part)
        if activity not in self._ids:
            name = self._ids[activity] = f"{self.journal.name}/{next(self._numbers)}"
            described = activity.part, activity.frames, activity.entry, activity.callback
            self.journal.emit(StackSeen(name, *described, self._observer.steps))
        return self._ids[activity]
