"""Traces each kept call with an open batch axis, and works out why a trace failed."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import tensorflow as tf

from runtime_checker.probe import errors, hooks
from runtime_checker.probe.bench.deadline import Deadline
from runtime_checker.probe.events import LibraryOutcome, LibraryTraced, Progress, Raised
from runtime_checker.probe.journal import Journal
from runtime_checker.probe.library import batches
from runtime_checker.probe.library.public import Public, is_librarys
from runtime_checker.probe.replay import guard
from runtime_checker.probe.signatures import describe_tensor

# The rows of these can pass for a batch in any experiment.
_MATRICES = {"kernel", "kernels", "weight", "weights", "w", "matrix", "mat", "filter", "filters", "table"}
_IMAGES = {"image", "img"}
_PLAIN_MODULES = ("builtins", "collections", "keras", "tf_keras", "tensorflow")
_MOST_LEAVES = 1000
# No graph can call their functions and objects.
_EAGER_MODULES = ("numpy", "scipy", "unittest", "mock")


@dataclass(frozen=True)
class Example:
    public: Public
    arguments: dict[str, Any]

    @property
    def leaves(self) -> list[Any]:
        return list(tf.nest.flatten(list(self.arguments.values())))

    @property
    def names(self) -> list[str]:
        """Names the parameter of each leaf."""
        return [name for name, value in self.arguments.items() for _ in tf.nest.flatten(value)]


def gives_tensors(called: Public, result: Any) -> bool:
    return called.role == "Metric" or any(map(tf.is_tensor, _leaves(result)))


def plain_leaves(value: Any) -> list[Any] | None:
    """Returns None if `tf.nest` would run the program's own code on the value, as on a lazy sequence."""
    leaves = list(islice(_leaves(value), _MOST_LEAVES + 1))
    return None if len(leaves) > _MOST_LEAVES or any(map(tf.nest.is_nested, leaves)) else leaves


def _leaves(value: Any) -> Iterator[Any]:
    """Opens only Python's own containers, and what Keras or `namedtuple` derives from them."""
    kind = type(value)
    is_plain = kind.__module__.partition(".")[0] in _PLAIN_MODULES or hasattr(kind, "_fields")
    if is_plain and issubclass(kind, (list, tuple, dict)):
        for member in value.values() if issubclass(kind, dict) else value:
            yield from _leaves(member)
    else:
        yield value


def trace_all(examples: Sequence[Example], journal: Journal) -> None:
    def report(example: Example, outcome: LibraryOutcome, *details: Any) -> None:
        journal.emit(LibraryTraced(example.public.name, example.public.place, outcome, *details))

    def replay(example: Example) -> None:
        with guard.guarded():
            outcome = _Experiment(example).outcome()
        report(example, *outcome)

    for example in examples:
        report(example, "unrepeatable")  # This stands if its replay fails, or never gets its turn.
    tf.config.run_functions_eagerly(False)
    for example in examples if tf.executing_eagerly() else ():
        journal.emit(Progress(f"tracing {example.public.name}"))
        try:
            Deadline(longest_call=0.0).run(functools.partial(replay, example))
        except guard.DeclinedError:
            report(example, "declined")
        except (Exception, SystemExit):
            continue  # What the test had set up for the call is gone, so it raises or waits for ever.


class _Experiment:
    """Its tensors are named by their index among the leaves. All other leaves stay as the test gave them."""

    def __init__(self, example: Example) -> None:
        self._example = example
        self._public = example.public
        self._call = example.public.caller()
        self._names = example.names
        self._tensors = {
            index: tf.convert_to_tensor(leaf)
            for index, leaf in enumerate(example.leaves)
            if self._takes_a_tensor(self._names[index], leaf)
        }

    def outcome(self) -> tuple[LibraryOutcome, str, Raised | None]:
        """Raises if the call does not work eagerly."""
        choices = self._choices()
        widest = max(choices, key=len, default=[])
        if not gives_tensors(self._public, self._run(widest, self._at(widest))):
            return "eager", "", None
        batch = next(filter(self._is_batch, choices), [])
        when_open = self._trace(batch, is_open=True) if batch else None
        if batch and not when_open:
            return "traced", "", None
        # The tensors that are no batch may be settings, which a user passes as constants.
        symbolic = batch or widest[:1]
        always = self._trace(symbolic, is_open=False)
        error = always or when_open
        if error is None:
            return "no-batch", "", None
        if self._is_declared_eager() or (always and self._is_eager_by_design(symbolic)):
            return "eager", "", None
        is_the_tests = not error.stack or not is_librarys(error.stack[0].filename)
        if is_the_tests or (always and self._has_eager_callback()):
            return "unrepeatable", "", None  # The fault lies with the test's own callback or subclass.
        specs = ", ".join(map(describe_tensor, self._specs(symbolic, is_open=not always)))
        return "raised" if always else "raised-when-open", specs, error

    def _takes_a_tensor(self, name: str, leaf: Any) -> bool:
        if isinstance(leaf, np.ndarray):
            annotation = str(self._public.signature.parameters[name].annotation)
            is_for_numpy = "ndarray" in annotation.lower() and "Tensor" not in annotation
            return leaf.ndim > 0 and leaf.dtype.kind in "biufc" and not is_for_numpy
        return isinstance(leaf, tf.Tensor) and leaf.shape.rank > 0

    def _choices(self) -> list[list[int]]:
        """The batch is in the first tensor, and maybe in the others that have as many rows."""
        # A function's lone vector is as likely one point as a batch of numbers.
        leads = [
            index for index, tensor in self._tensors.items() if self._public.role or tensor.shape.rank > 1
        ]
        if not leads:
            return [list(self._tensors)[:1]]
        rows = len(self._tensors[leads[0]])
        others = [
            index for index, tensor in self._tensors.items() if len(tensor) == rows and index != leads[0]
        ]
        choices = [leads[:1], [leads[0], *others]] if others else [leads[:1]]
        # Elsewhere, another tensor may have as many rows by chance.
        return choices[::-1] if self._public.role in ("Loss", "Metric") else choices

    def _is_batch(self, chosen: list[int]) -> bool:
        if not chosen:
            return False
        name, rank = self._names[chosen[0]].rpartition("_")[2], self._tensors[chosen[0]].shape.rank
        if not self._public.role and (rank == 1 or name in _MATRICES or (name in _IMAGES and rank < 4)):
            return False
        run = functools.partial(self._run, chosen)
        return batches.is_batch(run, self._at(chosen), has_result=self._public.role != "Metric")

    def _at(self, chosen: list[int]) -> list[Any]:
        return [self._tensors[index] for index in chosen]

    def _arguments(self, chosen: list[int], tensors: Sequence[Any]) -> dict[str, Any]:
        given, arguments = dict(zip(chosen, tensors)), self._example.arguments  # noqa: B905
        leaves = [given.get(index, leaf) for index, leaf in enumerate(self._example.leaves)]
        return dict(zip(arguments, tf.nest.pack_sequence_as(list(arguments.values()), leaves)))  # noqa: B905

    def _run(self, chosen: list[int], tensors: Sequence[Any]) -> Any:
        return self._call(self._arguments(chosen, tensors))

    def _specs(self, chosen: list[int], is_open: bool) -> list[Any]:
        return [
            tf.TensorSpec([None, *tensor.shape[1:]] if is_open else tensor.shape, tensor.dtype)
            for tensor in self._at(chosen)
        ]

    def _trace(self, chosen: list[int], is_open: bool) -> Raised | None:
        def body(*tensors: Any) -> None:
            self._run(chosen, tensors)

        try:
            tf.function(body).get_concrete_function(*self._specs(chosen, is_open))
        except Exception as error:
            raised = errors.describe(error)  # Keras 2 moves the innermost lines into the message.
            return replace(raised, stack=tuple(dict.fromkeys((*raised.quoted, *raised.stack))))
        return None

    def _has_eager_callback(self) -> bool:
        """Whether the test has handed over a function of NumPy's, or a mock, whose frames do not show."""
        given = (*self._example.leaves, *getattr(self._public.owner, "__dict__", {}).values())
        callbacks = (value for value in given if callable(value) and not inspect.isclass(value))
        modules = (
            getattr(callback, "__module__", None) or type(callback).__module__ for callback in callbacks
        )
        return any(str(module).partition(".")[0] in _EAGER_MODULES for module in modules)

    def _is_declared_eager(self) -> bool:
        """Whether its author has ruled out an open batch axis. A function may cut the batches itself."""
        called, owner = self._public, self._public.owner
        if "eager" in f"{called.function.__doc__} {type(owner).__doc__}".lower():
            return True
        if called.role:
            return bool(getattr(owner, "dynamic", False) or getattr(owner, "run_eagerly", False))
        return "batch_size" in called.signature.parameters

    def _is_eager_by_design(self, chosen: list[int]) -> bool:
        """Keras traces a layer unless told not to. A function must show that it is a part of a model."""
        with contextlib.suppress(OSError):
            if "eager" in inspect.getsource(self._public.function).lower():
                return True
        if self._public.role:
            return False
        leaves = self._example.leaves
        return any(isinstance(leaves[index], np.ndarray) for index in chosen) or not self._is_in_a_model(
            chosen
        )

    def _is_in_a_model(self, chosen: list[int]) -> bool:
        """Whether it gives only tensors and passes a gradient on, while it builds and drives nothing."""
        tensors, driving = self._at(chosen), _Driving()
        hooks.add(driving)
        try:
            with tf.GradientTape() as tape:
                tape.watch(tensors)
                results = [leaf for leaf in tf.nest.flatten(self._run(chosen, tensors)) if leaf is not None]
            if driving.was_seen or not all(map(tf.is_tensor, results)):
                return False
            return any(gradient is not None for gradient in tape.gradient(results, tensors))
        except Exception:
            return False
        finally:
            hooks.remove(driving)


class _Driving(hooks.Listener):
    """Notices what eager code does: it makes variables, takes gradients or calls a `tf.function`."""

    was_seen = False

    def _notice(self, *_: Any, **__: Any) -> None:
        self.was_seen = True

    on_variable = on_gradient = on_call = _notice
