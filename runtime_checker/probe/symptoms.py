"""Records signs of a mistake that raise nothing: a missing gradient, an ignored shape, a deprecation."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from runtime_checker.probe import events, frames, internals
from runtime_checker.probe.observer import Observer, Reporter
from runtime_checker.probe.signatures import describe_tensor


class Symptoms(Reporter):
    def __init__(self, observer: Observer) -> None:
        super().__init__(observer.journal)
        self._observer = observer

    def on_gradient(self, gradients: Any) -> None:
        if any(gradient is None for gradient in tf.nest.flatten(gradients)):
            trace = self._observer.current_trace()
            self.emit_once(events.GradientMissing(frames.user_stack(), trace.id if trace else None))

    def on_concrete_call(self, concrete: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        positional, by_keyword = concrete.structured_input_signature or ((), {})
        specs: dict[Any, Any] = {getattr(spec, "name", None): spec for spec in positional}
        specs.update([*enumerate(positional), *by_keyword.items()])
        for key, given in (*enumerate(args), *kwargs.items()):
            spec: Any = specs.get(key)
            is_tensor = isinstance(spec, tf.TensorSpec) and isinstance(given, tf.Tensor)
            if is_tensor and not spec.shape.is_compatible_with(given.shape):
                self.emit_once(
                    events.ShapeIgnored(frames.user_stack(), describe_tensor(spec), describe_tensor(given))
                )

    def on_variable(self) -> None:
        self.emit_once(events.VariableMade(frames.user_stack()[:1]))

    def on_deprecation(self, arguments: tuple[Any, ...]) -> None:
        for argument in arguments:
            if isinstance(argument, str) and argument.isidentifier():
                self.emit_once(events.ArgumentDeprecated(argument))

    def on_tflite_model(self, model: Any) -> None:
        ops = internals.tflite_ops(model) if isinstance(model, bytes) else set()
        if "READ_VARIABLE" in ops and "ASSIGN_VARIABLE" not in ops:
            self.emit_once(events.UnsetVariables(frames.user_stack()))

    def on_iteration(self, dataset: Any) -> None:
        """Counts the passes through each callback. A `repeat` further down makes at least two."""
        waiting, seen = [(dataset, 1)], set()
        while waiting:
            stage, passes = waiting.pop()
            if id(stage) in seen:
                continue
            seen.add(id(stage))
            for trace in filter(None, map(self._observer.traces.get, internals.callbacks_of(stage))):
                for _ in range(passes):
                    self.journal.count(events.passes_key(trace.id))
            passes = 2 if internals.stage_kind(stage).endswith("Repeat") else passes
            waiting += [(earlier, passes) for earlier in internals.upstream_datasets(stage)]
