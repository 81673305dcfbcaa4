"""Patches TensorFlow in place, and tells listeners what it does. Their faults never reach the program."""

from __future__ import annotations

import contextlib
import functools
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from runtime_checker.probe import frames, internals

Original = Callable[..., Any]
MakeHook = Callable[[Original], Original]


@dataclass(frozen=True, eq=False)
class TraceRequest:
    function: Any
    function_type: Any
    graph: Any
    options: Any


class Listener:
    # Until `wake`, a dormant listener hears nothing of single calls, and so adds nothing to their time.
    is_dormant = False

    def on_function(self, function: Any) -> None:
        """A `tf.function` was made."""

    def on_call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """A `tf.function` is about to be called."""

    def on_traced_call(self) -> Callable[[], object] | None:
        """Comes before `on_call` while Python has a trace function. What it returns runs after the call."""

    def on_concrete_call(self, concrete: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """A concrete function is about to be called directly."""

    def on_run_start(self, concrete: Any, inputs: Any) -> None:
        """A graph is about to get these tensors."""

    def on_run(self, concrete: Any, result: Any) -> None:
        """A graph has run, or has been put into the graph that is being traced."""

    def on_trace(self, request: TraceRequest) -> None:
        """Tracing is about to start."""

    def on_trace_end(self, request: TraceRequest, concrete: Any) -> None:
        """Tracing is over. `concrete` is None if it failed."""

    def on_op(self) -> None:
        """An op was added to a graph."""

    def on_error(self, error: Exception, function: Any) -> None:
        """A trace or a call has raised."""

    def on_retracing_warning(self, function: Any) -> None:
        """TensorFlow has warned that this function is traced too often."""

    def on_variable(self) -> None:
        """A variable was made."""

    def on_conversion(self, converted: Any, original: Any) -> None:
        """AutoGraph has converted a function or method, and is about to call it."""

    def on_gradient(self, gradients: Any) -> None:
        """A tape has returned gradients."""

    def on_dataset(self, dataset: Any) -> None:
        """A Dataset was made."""

    def on_iteration(self, dataset: Any) -> None:
        """A pass over a Dataset is starting."""

    def on_deprecation(self, arguments: tuple[Any, ...]) -> None:
        """TensorFlow has logged a deprecation, with these arguments to its message."""

    def on_tflite_model(self, model: Any) -> None:
        """TFLite's converter has returned this."""

    def on_fault(self, error: Exception) -> None:
        """One of this listener's other methods has raised."""


_TOPICS = [name for name in vars(Listener) if name.startswith("on_")]
_EACH_CALL = ("on_call", "on_run_start", "on_run")
_listeners: list[Listener] = []
_handlers: dict[str, tuple[Any, ...]] = dict.fromkeys(_TOPICS, ())
_patched: dict[internals.Target, tuple[Original, Original]] = {}
_lock = threading.Lock()


def add(listener: Listener) -> None:
    with _lock:
        _listeners.append(listener)
        _update()


def wake(listener: Listener) -> None:
    if listener.is_dormant:
        with _lock:
            listener.is_dormant = False
            _update()


def remove(listener: Listener) -> None:
    with _lock:
        _listeners.remove(listener)
        _update()


def remove_all() -> None:
    with _lock:
        _listeners.clear()
        _update()


def _update() -> None:
    """Only what some listener overrides is patched and dispatched."""
    for topic in _TOPICS:
        _handlers[topic] = tuple(
            getattr(listener, topic)
            for listener in _listeners
            if getattr(type(listener), topic) is not getattr(Listener, topic)
            and not (listener.is_dormant and topic in _EACH_CALL)
        )
    internals.hide_from_messages(frames.OWN_FOLDER)
    for target, make_hook, needed_for in _HOOKS:
        if target is None:
            continue
        current = getattr(target.owner, target.name)
        wanted = bool(_handlers[needed_for] if needed_for else _listeners)
        if wanted and target not in _patched:
            hook = functools.wraps(current)(make_hook(current))
            _patched[target] = (current, hook)
            setattr(target.owner, target.name, hook)
        # If somebody has patched on top of ours, ours must stay.
        elif not wanted and target in _patched and current is _patched[target][1]:
            setattr(target.owner, target.name, _patched.pop(target)[0])


def _notify(topic: str, *arguments: Any) -> None:
    for handler in _handlers[topic]:
        try:
            handler(*arguments)
        except RecursionError:
            pass  # The program's own recursion, which it will meet in a moment.
        except Exception as error:
            _report_fault(handler.__self__, error)


def _report_fault(listener: Listener, error: Exception) -> None:
    with contextlib.suppress(OSError):  # The disk is full, which tf-lint finds out for itself.
        listener.on_fault(error)


def _ask(question: Callable[..., Any], *arguments: Any) -> Any:
    """Reads TensorFlow's internals, or returns None if a release has changed them unnoticed."""
    try:
        return question(*arguments)
    except RecursionError:
        return None
    except Exception as error:
        for listener in _listeners[-1:]:
            _report_fault(listener, error)
        return None


def _failed(error: BaseException, function: Any) -> None:
    frames.hide_own_frames(error)
    if isinstance(error, Exception):
        _notify("on_error", error, function)


def _after(topic: str, pick: Callable[[Any, tuple[Any, ...]], tuple[Any, ...]]) -> MakeHook:
    """Makes a hook that tells listeners what `pick` takes from a call's result and positional arguments."""

    def make_hook(original: Original) -> Original:
        def hook(*args: Any, **kwargs: Any) -> Any:
            try:
                result = original(*args, **kwargs)
            except BaseException as error:
                _failed(error, None)
                raise
            _notify(topic, *pick(result, args))
            return result

        return hook

    return make_hook


def _call_function(original: Original) -> Original:
    def hook(function: Any, /, *args: Any, **kwargs: Any) -> Any:
        afterwards = None
        try:
            if sys.gettrace():
                for handler in _handlers["on_traced_call"]:
                    afterwards = handler()
            # Here and in `_run_graph`, `_notify` is written out: its calls would add 1% to a small step.
            for handler in _handlers["on_call"]:
                try:
                    handler(function, args, kwargs)
                except RecursionError:
                    pass
                except Exception as fault:
                    _report_fault(handler.__self__, fault)
            return original(function, *args, **kwargs)
        except BaseException as error:
            _failed(error, function)
            raise
        finally:
            if afterwards:
                afterwards()

    return hook


def _call_concrete(original: Original) -> Original:
    def hook(concrete: Any, /, *args: Any, **kwargs: Any) -> Any:
        try:
            _notify("on_concrete_call", concrete, args, kwargs)
            return original(concrete, *args, **kwargs)
        except BaseException as error:
            _failed(error, None)
            raise

    return hook


def _run_graph(original: Original) -> Original:
    def hook(concrete: Any, /, tensor_inputs: Any, *args: Any, **kwargs: Any) -> Any:
        for handler in _handlers["on_run_start"]:
            try:
                handler(concrete, tensor_inputs)
            except RecursionError:
                pass
            except Exception as fault:
                _report_fault(handler.__self__, fault)
        result = original(concrete, tensor_inputs, *args, **kwargs)
        for handler in _handlers["on_run"]:
            try:
                handler(concrete, result)
            except RecursionError:
                pass
            except Exception as fault:
                _report_fault(handler.__self__, fault)
        return result

    return hook


def _trace(original: Original) -> Original:
    def hook(
        function_type: Any,
        type_context: Any,
        func_graph: Any,
        tracing_options: Any,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        function = _ask(internals.function_being_traced, tracing_options)
        request = TraceRequest(function, function_type, func_graph, tracing_options)
        concrete = None
        _notify("on_trace", request)
        try:
            with internals.hidden_from_ops():
                concrete = original(function_type, type_context, func_graph, tracing_options, *args, **kwargs)
        except BaseException as error:
            _failed(error, request.function)
            raise
        finally:
            _notify("on_trace_end", request, concrete)
        return concrete

    return hook


def _note_tracing(original: Original) -> Original:
    def hook(detector: Any, /, *args: Any, **kwargs: Any) -> None:
        before = _ask(internals.warnings_logged, detector)
        original(detector, *args, **kwargs)
        if _ask(internals.warnings_logged, detector) != before:
            _notify("on_retracing_warning", internals.running_function())

    return hook


def _convert(original: Original) -> Original:
    def hook(entity: Any, /, *args: Any, **kwargs: Any) -> Any:
        # `tf.function(partial(another_tf_function))` asks AutoGraph to convert the call hook itself.
        if getattr(entity, "__globals__", None) is globals():
            return internals.as_converted(entity)
        converted = original(entity, *args, **kwargs)
        generated = converted.__code__.co_filename
        if frames.source_map(generated) is None:
            frames.add_source_map(generated, _ask(internals.source_map_of, converted, entity) or {})
        _notify("on_conversion", converted, entity)
        return converted

    return hook


def _iterate(original: Original) -> Original:
    def hook(iterator: Any, /, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        _notify("on_iteration", dataset)
        return original(iterator, dataset, *args, **kwargs)

    return hook


# With no topic, a hook is in place whenever anyone listens.
_HOOKS: tuple[tuple[internals.Target | None, MakeHook, str | None], ...] = (
    (internals.MAKE_FUNCTION, _after("on_function", lambda _, args: args[:1]), "on_function"),
    (internals.CALL_FUNCTION, _call_function, "on_call"),
    (internals.CALL_CONCRETE, _call_concrete, "on_concrete_call"),
    (internals.RUN_GRAPH, _run_graph, "on_run"),
    (internals.TRACE, _trace, "on_trace"),
    (internals.NOTE_TRACING, _note_tracing, "on_retracing_warning"),
    (internals.MAKE_VARIABLE, _after("on_variable", lambda *_: ()), "on_variable"),
    (internals.ADD_OP, _after("on_op", lambda *_: ()), "on_op"),
    (internals.CONVERT, _convert, None),
    (internals.GRADIENT, _after("on_gradient", lambda gradients, _: (gradients,)), "on_gradient"),
    (internals.MAKE_DATASET, _after("on_dataset", lambda _, args: args[:1]), "on_dataset"),
    (internals.ITERATE, _iterate, "on_iteration"),
    (internals.DEPRECATE, _after("on_deprecation", lambda _, args: (args[1:],)), "on_deprecation"),
    (internals.CONVERT_TO_TFLITE, _after("on_tflite_model", lambda model, _: (model,)), "on_tflite_model"),
)
