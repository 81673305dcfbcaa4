"""Says how an export's results differ, and finds the op at which they begin to."""

from __future__ import annotations

import contextlib
import functools
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf

from runtime_checker.probe import internals
from runtime_checker.probe.events import Difference
from runtime_checker.probe.export import files, graph_facts, lite, saved_models, unrolling
from runtime_checker.probe.export.files import Case, Job, Subject
from runtime_checker.probe.export.saved_models import ArrayFunction
from runtime_checker.probe.export.unrolling import Step
from runtime_checker.probe.replay import agreement, closeness
from runtime_checker.probe.replay.calls import Call
from runtime_checker.probe.replay.state import Snapshot


def _outcome(results: Sequence[Any]) -> closeness.Outcome:
    return closeness.Outcome({f"result {number}": array for number, array in enumerate(results, start=1)})


def _lineage(steps: Sequence[Step]) -> tuple[dict[Step, int], dict[Step, int]]:
    """Returns two bit masks for each step: itself with all that it depends on, and its nearest sources."""
    ancestors: dict[Step, int] = {}
    parents: dict[Step, int] = {}
    makers: dict[int, tuple[Step, int]] = {}
    for index, step in enumerate(steps):
        ancestors[step], parents[step] = 1 << index, 0
        for maker, bit in (makers[id(tensor)] for tensor in step.inputs if id(tensor) in makers):
            ancestors[step] |= ancestors[maker]
            parents[step] |= bit if maker.results else parents[maker]
        makers.update((id(tensor), (step, 1 << index)) for tensor in step.outputs)
    return ancestors, parents


class Reference:
    """The SavedModel on TensorFlow's own kernels, for the last of `cases`. It is loaded on first use."""

    def __init__(self, job: Job, subject: Subject, cases: Sequence[Case]) -> None:
        self._folder = job.folder
        *self._earlier, self._case = cases
        self._epsilon, self._result_epsilons = subject.epsilon, subject.result_epsilons
        has_same_kernels = job.target == "savedmodel" and subject.ran_as_graph
        self._strictness = closeness.SAME_KERNELS if has_same_kernels else closeness.OTHER_KERNELS
        self._entered: dict[str, int] = {}

    @functools.cached_property
    def _saved(self) -> saved_models.Loaded:
        return saved_models.Loaded(self._folder)

    @functools.cached_property
    def _snapshot(self) -> Snapshot:
        return Snapshot(self._saved.signature.variables)

    def difference(
        self, expected: Sequence[Any], found: Sequence[Any], function: ArrayFunction | None = None
    ) -> Difference | None:
        """Allows for the rounding that `function`, or else the whole model, is seen to amplify."""
        rounding = closeness.Rounding(self._epsilon, () if function else self._result_epsilons)
        if not self._differ(expected, found, min(rounding.results, default=self._epsilon)):
            return None
        run, call = self._after_earlier(function or self._saved), Call(tuple(self._case.inputs), {})
        judge = agreement.Judge(call, self._snapshot, self._strictness, rounding)
        measured = [(run, self._snapshot.run(run, call))]
        return judge.compare(_outcome(expected), _outcome(found), measured).difference

    def _differ(self, expected: Sequence[Any], found: Sequence[Any], epsilon: float) -> bool:
        old, new = _outcome(expected), _outcome(found)
        return bool(closeness.compare(old, new, self._strictness, epsilon).difference)

    def _after_earlier(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """The earlier cases may have changed the variables."""

        def run(*inputs: Any) -> Any:
            for case in self._earlier:
                with contextlib.suppress(Exception):
                    function(*case.inputs)
            return function(*inputs)

        return run

    def _run(self, function: Callable[..., Any]) -> Any:
        self._snapshot.restore()
        return self._after_earlier(function)(*self._case.inputs)

    def first_changed_by_saving(self) -> str | None:
        """Returns the path of the first op whose results are not those that it had in the program."""
        found = self._run(unrolling.intermediates(self._steps, self._saved.specs))
        recorded = self._case.intermediates
        order = (step.path for step in self._outline() if step.path in recorded)
        return next(
            (path for path in order if self._differ(recorded[path], found[path], self._epsilon)), None
        )

    def first_changed_by_tflite(self) -> str | None:
        """Returns the path of an op whose results differ while its inputs agree, inside branches too."""
        culprit, inside = None, ""
        while step := self._bisect(inside):
            # What a loop gathers in a TensorArray can be compared only once it is stacked.
            sources = (tensor.op for tensor in step.op.inputs if tensor.dtype == tf.variant)
            op = next((source for source in sources if source.type.endswith("While")), step.op)
            culprit = step.path.removesuffix(step.op.name) + op.name
            if not internals.called_graphs(op):
                break
            self._entered[culprit] = 0 if op.type.endswith("While") else self._branch_taken(step)
            inside = files.path_inside(culprit, self._entered[culprit])
        return culprit

    def _steps(self, *inputs: Any) -> Iterator[Step]:
        signature = self._saved.signature
        # A signature only hands its inputs on to the function that was saved.
        (call,) = filter(graph_facts.is_call, signature.graph.get_operations())
        given = [*inputs, *signature.captured_inputs]
        positions = {id(tensor): index for index, tensor in enumerate(signature.graph.inputs)}
        arguments = [given[positions[id(tensor)]] for tensor in call.inputs]
        return unrolling.steps(internals.called_graphs(call)[0], arguments, self._entered)

    def _outline(self) -> list[Step]:
        """Returns the steps in order."""
        found: list[Step] = []
        trace = tf.function(lambda *inputs: found.extend(self._steps(*inputs)), autograph=False)
        trace.get_concrete_function(*self._saved.specs)
        return found

    def _bisect(self, prefix: str) -> Step | None:
        """Converts the graph up to one op at a time. Returning all results at once would undo the fusions."""
        steps = self._outline()
        ancestors, parents = _lineage(steps)
        untried = {
            step: 1 << at for at, step in enumerate(steps) if step.results and step.path.startswith(prefix)
        }
        suspects, culprit = sum(untried.values()), None
        # An op that agrees may only have damped a difference, so the culprit's own inputs are tried too.
        while left := (suspects or (parents[culprit] if culprit else 0)) & sum(untried.values()):
            choices = [step for step, bit in untried.items() if bit & left]
            step = min(
                choices, key=lambda step: abs(2 * bin(ancestors[step] & left).count("1") - len(choices))
            )
            del untried[step]
            with contextlib.suppress(Exception):  # This part cannot be converted or run by itself.
                if self._differs_at(step):
                    culprit, suspects = step, ancestors[step] & (suspects or ancestors[step])
                else:
                    suspects &= ~ancestors[step]
            suspects &= sum(untried.values())
        return culprit

    def _cut(self, path: str, pick: Callable[[Step], Sequence[Any]]) -> Any:
        def run(*inputs: Any) -> Sequence[Any]:
            return pick(next(step for step in self._steps(*inputs) if step.path == path))

        return saved_models.trace(run, self._saved.specs, autograph=False)

    def _differs_at(self, step: Step) -> bool:
        cut = self._cut(step.path, lambda copy: copy.results)
        function = saved_models.runner(cut)
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            saved_models.save(cut, Path(folder))
            lite.convert(Path(folder))
            found = self._after_earlier(lite.load(Path(folder)))(*self._case.inputs)
        return bool(self.difference(self._run(function), found, function))

    def _branch_taken(self, step: Step) -> int:
        (choice,) = self._run(saved_models.runner(self._cut(step.path, lambda copy: copy.inputs[:1])))
        last = len(internals.called_graphs(step.op)) - 1
        return int(not choice) if step.op.type.endswith("If") else int(choice) if 0 <= choice < last else last
