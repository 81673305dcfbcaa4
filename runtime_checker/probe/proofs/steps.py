"""Watches the program's plain functions from their first call on, since any may turn out to be a step.

Only the run can show what a decorator would freeze: by the time of a replay, nothing changes any more.
"""

from __future__ import annotations

import atexit
import inspect
import os
import threading
import weakref
from collections import Counter
from collections.abc import Iterable
from types import FrameType, MethodType
from typing import Any

import tensorflow as tf

from runtime_checker.probe import following, frames, hooks, internals, values
from runtime_checker.probe.events import Place
from runtime_checker.probe.frozen.reads import Reader
from runtime_checker.probe.journal import Journal
from runtime_checker.probe.proofs.proposals import NotProvenError
from runtime_checker.probe.proofs.step_arguments import Arguments, is_all_tensors
from runtime_checker.probe.proofs.step_inputs import HiddenInputs
from runtime_checker.probe.replay.calls import Call, KeptCalls

_KERNELS = os.path.join(internals.TENSORFLOW_FOLDER, "python", "ops", "gen_")
# A short last batch, or a switch for training, is worth a trace.
_MOST_TRACES = 3
_MOST_GRADIENTS = 16
_MOST_BYTES = 256 * 2**20
_FRAMES_READ = 256
_CALLS_BEFORE_HOLDING = 8
_MOST_OWNED = 200


class Step:
    """One plain function. Once it has an `obstacle`, it is no longer watched and keeps nothing."""

    def __init__(self) -> None:
        self.obstacle: tuple[str, Place | None] | None = None
        self.inputs = HiddenInputs()
        self.callers: set[Place] = set()
        self.first_callers: tuple[Place, ...] = ()
        self.first_call_ran: set[Place] = set()
        """The first line of each function of the user's that its first call ran."""
        self.calls = KeptCalls()
        self.running: FrameType | None = None
        self._first: Arguments | None = None
        self._function: Any = lambda: None
        self._held: list[Any] = []
        self._has_raised = False

    def replayable(self) -> tuple[Any, list[Call]]:
        """Returns the function, bound to its object if it is a method, and the kept calls."""
        if self.obstacle:
            raise NotProvenError("not-compared", *self.obstacle)
        function = self._function()
        if function is None or self._first is None or not self._first.are_alive():
            raise NotProvenError("not-compared", "it, or an object that it takes, is gone by the end")
        calls = [self._first.filled(call) for call, _ in self.calls.sample()]
        if not self._first.is_method:
            return function, calls
        return MethodType(function, calls[0].args[0]), [Call(call.args[1:], call.kwargs) for call in calls]

    def give_up(self, reason: str, place: Place | None = None) -> None:
        self.obstacle = reason, place
        self.calls, self.inputs, self.running, self._first, self._held = (
            KeptCalls(),
            HiddenInputs(),
            None,
            None,
            [],
        )

    def enter(self, frame: FrameType, room: int) -> None:
        """`room` is the number of bytes that its arguments may take up."""
        caller = frame.f_back
        if caller is None or frames.is_library(caller.f_code.co_filename) or not tf.executing_eagerly():
            raise NotProvenError("not-compared", "a library calls it, maybe in a scope that no replay enters")
        place = Place(frames.real_path(caller.f_code.co_filename), caller.f_lineno)
        if internals.tape_is_recording() or tf.distribute.has_strategy():
            reason = "it runs under a `GradientTape` or a strategy, and no replay does"
            raise NotProvenError("not-compared", reason, place)
        if self.running:
            raise NotProvenError("not-compared", "it calls itself", place)
        if self._has_raised:
            raise NotProvenError("not-compared", "the program goes on after it raises, as a graph may not")
        self.running = frame
        self.callers.add(place)
        arguments = Arguments(frame, room)
        if self._first is None:
            self._first, self.first_callers = arguments, frames.user_stack()[1:]
        elif not following.runs_in(self._function(), frame):
            raise NotProvenError("not-compared", "it is defined again, and each copy would be traced", place)
        elif retrace := self._first.retrace_for(arguments):
            raise NotProvenError("not-compared", retrace, place)
        else:
            self.inputs.check(place)
        self.calls.add(arguments.take_call())
        if self.calls.shapes > _MOST_TRACES:
            raise NotProvenError("not-compared", "it would be traced again and again for new shapes", place)
        if self.calls.calls == _CALLS_BEFORE_HOLDING:
            self._hold([self._function(), *self._first.objects()])

    def takes_objects(self) -> bool:
        """Whether it takes an object other than `self`, for which a caller may pass another."""
        return self._first is not None and len(self._first.objects()) > self._first.is_method

    def leave(self, frame: FrameType, result: Any, reader: Reader | None) -> None:
        """`reader` has read the frames of the first call, if that is the one which ends."""
        self.running, self._has_raised = None, not following.has_returned(frame)
        if not is_all_tensors(result):
            reason = "it returns something other than tensors, and its callers would get tensors instead"
            raise NotProvenError("not-compared", reason, Place(self.place_of(frame).filename, frame.f_lineno))
        if any(map(internals.has_keras_mask, tf.nest.flatten(result))):
            raise NotProvenError("not-compared", "its result has a Keras mask, which a graph would drop")
        if reader and self._first and (function := following.function_of(frame)):
            self._function = weakref.ref(function)
            reader.follow(function, self._first.filled(self.calls.sample()[0][0]).args)
            self.inputs.watch(reader.reads)

    @staticmethod
    def place_of(frame: FrameType) -> Place:
        return Place(frames.real_path(frame.f_code.co_filename), frame.f_code.co_firstlineno)

    def _hold(self, needed: list[Any]) -> None:
        """They may be locals of `main()`. But the program may count on their end to close a file."""
        cells = (
            values.follow(cell, [("attribute", "cell_contents")]) for cell in needed[0].__closure__ or ()
        )
        if not _has_a_finalizer([*needed, *cells]):
            self._held = needed


def _has_a_finalizer(objects: Iterable[Any]) -> bool:
    """Looks into the user's own objects too."""
    owned = list(objects)
    for value in owned:
        if values.has_users_method(value, "__del__") or (
            values.class_attribute(type(value), "close") is not values.UNKNOWN
        ):
            return True
        if len(owned) < _MOST_OWNED and values.has_users_method(value, "__init__"):
            owned += values.own_attributes(value).values()
    return False


def _leak_in(frame: FrameType) -> str | None:
    """Says why this `build` or `add_loss` would leave a symbolic tensor on its layer, if it would."""
    if frame.f_code.co_name == "add_loss":
        return "it calls `add_loss`, and a graph's losses cannot be read outside it"
    attributes = values.own_attributes(frame.f_locals.get("self")).values()
    keeps_one = any(values.is_a(value, tf.Tensor) for value in attributes)
    return "it builds a layer that keeps a tensor, which would be symbolic" if keeps_one else None


class _FirstCall:
    """Gathers what a function's first call reads, as a trace of it would."""

    def __init__(self) -> None:
        self.reader = Reader()
        self.frames_read: Counter[int] = Counter()
        self.has_run_an_op = False
        self.gradients = 0


class Steps(following.Follower):
    def __init__(self, journal: Journal) -> None:
        super().__init__(journal)
        self._steps: dict[tuple[str, int], Step] = {}
        self._first_calls: dict[Step, _FirstCall] = {}
        self._thread = threading.get_ident()
        self._traces = 0
        self._has_missed_calls = not following.is_free()
        self._resume()
        atexit.register(self._pause)

    @property
    def has_calls(self) -> bool:
        return bool(self._steps)

    def at(self, place: Place) -> Step:
        if self._has_missed_calls:
            raise NotProvenError("not-compared", "the program runs a profiler, which hides its calls")
        for (filename, line), step in self._steps.items():
            if Place(frames.real_path(filename), line) == place:
                return step
        raise NotProvenError("not-compared", "none of its calls could be kept")

    def _pause(self) -> None:
        self._has_missed_calls |= not following.stop(self)

    def _resume(self) -> None:
        self._has_missed_calls |= not following.is_free()
        if not self._has_missed_calls:
            following.start(self)

    def on_trace(self, request: hooks.TraceRequest) -> None:
        """Following calls would make the traces, whose time is reported, slower."""
        if threading.get_ident() == self._thread:
            self._traces += 1
            if self._traces == 1:
                self._pause()

    def on_trace_end(self, request: hooks.TraceRequest, concrete: Any) -> None:
        if threading.get_ident() == self._thread:
            self._traces -= 1
            if self._traces == 0:
                self._resume()

    def on_gradient(self, gradients: Any) -> None:
        for step, first in list(self._first_calls.items()):
            first.gradients += 1
            if first.gradients > _MOST_GRADIENTS:
                self._give_up(step, "it takes many steps in one call, and a trace would unroll them")

    def _note_variable(self) -> None:
        for step in list(self._steps.values()):
            if step.running and step not in self._first_calls:
                self._give_up(step, "it makes a variable after its first call, which a graph may not")
            elif step.running and step.takes_objects():
                reason = "it takes an object and makes variables, which a graph could not do for a second one"
                self._give_up(step, f"{reason}. Build the model and the optimizer first")

    def follows(self, filename: str) -> bool:
        if not frames.is_library(filename):
            return True
        return filename.startswith(_KERNELS) or f"keras{os.sep}" in filename

    def on_enter(self, frame: FrameType) -> None:
        code = frame.f_code
        if frames.is_library(code.co_filename) or code.co_name.startswith("<"):
            return
        step = self._steps.get(key := (code.co_filename, code.co_firstlineno))
        if step is None:
            if code.co_flags & following.RESUMES or not code.co_flags & inspect.CO_OPTIMIZED:
                return  # It is a generator, or the body of a class.
            step = self._steps[key] = Step()
            self._first_calls[step] = _FirstCall()
        if step.obstacle is None:
            try:
                step.enter(frame, _MOST_BYTES - sum(other.calls.bytes for other in self._steps.values()))
            except NotProvenError as error:
                self._give_up(step, str(error), error.place)

    def on_leave(self, frame: FrameType, result: Any) -> None:
        code = frame.f_code
        if code.co_name == "var_handle_op":  # `on_variable` also hears of what each `assign` returns.
            self._note_variable()
        elif code.co_name in ("build", "add_loss") and (reason := _leak_in(frame)):
            for running in [step for step in self._steps.values() if step.running]:
                self._give_up(running, reason)
        for caller, first in list(self._first_calls.items()):
            if not frames.is_library(code.co_filename):
                caller.first_call_ran.add(Step.place_of(frame))
            if code.co_filename.startswith(_KERNELS):
                first.has_run_an_op = True
            elif first.frames_read[id(code)] < _FRAMES_READ:
                first.frames_read[id(code)] += 1
                first.reader.read_frame(frame, Place(frames.real_path(code.co_filename), frame.f_lineno))
        step = self._steps.get((code.co_filename, code.co_firstlineno))
        if step is None or step.running is not frame:
            return
        ended = self._first_calls.pop(step, None)
        try:
            if ended and not ended.has_run_an_op:
                raise NotProvenError("not-compared", "its first call ran no op, and a graph would run none")
            step.leave(frame, result, ended.reader if ended else None)
        except NotProvenError as error:
            self._give_up(step, str(error), error.place)

    def _give_up(self, step: Step, reason: str, place: Place | None = None) -> None:
        self._first_calls.pop(step, None)
        step.give_up(reason, place)
