"""Proves the edits that tf-lint proposes, each with the earlier proven ones in place."""

from __future__ import annotations

import contextlib
import itertools
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from runtime_checker.probe import internals, op_facts
from runtime_checker.probe.events import Progress, Proof, WaitingForEdits
from runtime_checker.probe.frozen.differences import changed_ops
from runtime_checker.probe.plan import Plan
from runtime_checker.probe.proofs import decorating, frozen_values, graph_checks, later_calls, requirements
from runtime_checker.probe.proofs.capture import Capture, Sample
from runtime_checker.probe.proofs.first_calls import Inputs
from runtime_checker.probe.proofs.proposals import NotProvenError, Proposal, receive
from runtime_checker.probe.proofs.requirements import RaisedError, explaining
from runtime_checker.probe.proofs.versions import Edit, Version, leaves_by_path
from runtime_checker.probe.replay import agreement, closeness, guard, state
from runtime_checker.probe.replay.patching import patched
from runtime_checker.probe.replay.rounding import rounding_of

_DTYPE_CHOICES_TRIED = 16
_NARROWER_THAN_PYTHON = ("int32", "float32")


def prove_all(capture: Capture, plan: Plan) -> None:
    """Runs when the program has ended."""
    is_interrupted = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt) and not plan.has_timeout
    if is_interrupted or not capture.has_calls:
        return
    journal, proven = capture.journal, list[Edit]()
    journal.emit(WaitingForEdits(journal.name, time.time()))
    proposals = receive(plan.edits_folder, journal.name)
    tf.config.run_functions_eagerly(False)
    for number, proposal in enumerate(proposals, start=1):
        journal.emit(Progress(f"proving edit {number} of {len(proposals)}"))
        try:
            with guard.guarded(), explaining("not-compared", "once the program has ended, the original"):
                proof = _prove(capture, proposal, proven)
        except guard.DeclinedError as declined:
            reason = f"{declined}. --repeat-side-effects lets it do that again"
            proof = Proof(proposal.key, "not-compared", reason, declined.refusal.place)
        except NotProvenError as error:
            proof = Proof(proposal.key, error.outcome, str(error), error.place)
        journal.emit(proof)


def _prove(capture: Capture, proposal: Proposal, proven: list[Edit]) -> Proof:
    """Adds an edit that later proofs must have in place to `proven`."""
    if proposal.step:
        return decorating.prove(capture, proposal, {edit.proposal.function for edit in proven})
    edit, proof = _Prover(capture, proposal, proven).prove()
    proven += [edit] if proposal.function and proof.outcome == "agrees" else []
    return proof


class _Prover:
    def __init__(self, capture: Capture, proposal: Proposal, proven: Sequence[Edit]) -> None:
        self._capture = capture
        self._proposal = proposal
        self._proven = proven
        self._original = Version(capture.observer)
        kept = {function: capture.samples(function) for function in proposal.replayed}
        self._samples = [sample for samples in kept.values() for sample in samples]
        self._own = kept.get(proposal.function, [])
        self._inputs: list[Inputs] = []
        if not all(kept.values()):
            raise NotProvenError("not-compared", "none of its calls could be kept")

    def prove(self) -> tuple[Edit, Proof]:
        proposal = self._proposal
        if proposal.signature:
            self._require_only_known_uses()
        if proposal.function:
            frozen_values.require_none(proposal, self._samples, self._capture.observer)
        # Inside `same_draws`, a graph has no such ops.
        self._draws = any(
            op_facts.draws_its_own_numbers(op_type)
            for function in {sample.function for sample in self._own}
            for graph in internals.cached_graphs(function)
            for op_type in agreement.op_types(graph)
        )
        with state.same_draws(), _summaries_in_a_variable(), contextlib.ExitStack() as stack:
            self._trace_original()
            stack.callback(self._snapshot.restore)
            opened, resized = set[later_calls.Axis](), list[Sample]()
            for sample in {sample.function: sample for sample in self._own}.values():
                axes, calls = later_calls.other_sizes(proposal, sample, self._try_original)
                opened, resized = opened | axes, resized + calls
            growths = {
                path: later_calls.grow(proposal, path, self._own, self._try_original)
                for path, dtypes in proposal.numbers.items()
                if "string" not in dtypes
            }
            failures, choices = [], itertools.product(*proposal.numbers.values())
            for choice in itertools.islice(choices, _DTYPE_CHOICES_TRIED):
                dtypes = dict(zip(proposal.numbers, choice))
                edit = Edit(proposal, later_calls.final_signature(proposal, opened, dtypes), dtypes)
                try:
                    return edit, self._compare(edit, resized, growths)
                except NotProvenError as error:
                    failures.append((edit, error))
        # Most dtypes simply do not fit. One that does tells more.
        edit, best = min(failures, key=lambda failure: isinstance(failure[1], RaisedError))
        dtypes_tried = tuple(edit.dtypes.values())
        return edit, Proof(proposal.key, best.outcome, str(best), best.place, edit.signature, dtypes_tried)

    def _require_only_known_uses(self) -> None:
        if not self._capture.used_as_graphs.isdisjoint(self._proposal.replayed):
            raise NotProvenError("not-compared", "the program also takes its graph, as a concrete function")
        ran = self._capture.callers[self._proposal.function]
        requirements.all_uses_ran(self._proposal, ran, "a signature")

    def _trace_original(self) -> None:
        variables = []
        with graph_checks.reads_of_open_axes() as self._open_reads:
            for sample in self._samples:
                with self._capture.makers.watching() as inputs:
                    concrete = self._original.trace(sample)
                self._inputs.append(inputs)
                graph_checks.require_restorable_state(concrete)
                variables += [*concrete.variables, *sample.call.leaves()]
        self._snapshot = requirements.snapshot_without_nan(variables)

    def _try_original(self, sample: Sample) -> Any:
        with contextlib.suppress(Exception):
            self._snapshot.run(self._original.runner(sample), sample.call)
            return self._original.trace(sample)
        return None

    def _compare(
        self, edit: Edit, resized: Sequence[Sample], growths: Mapping[str, later_calls.Growth]
    ) -> Proof:
        edited = Version(self._capture.observer, [*self._proven, edit])
        self._check_graphs(edited)
        if not sum(self._compare_call(edited, sample, "for the call") for sample in self._samples):
            raise NotProvenError("not-compared", "it gives no result and uses no variable")
        before, after = (len({id(side.trace(one)) for one in self._own}) for side in (self._original, edited))
        if self._proposal.function and after >= before:
            raise NotProvenError("differs", "it would be traced just as often")
        later = [*resized, *(sample for growth in growths.values() for sample in growth.larger)]
        for sample in later:
            self._compare_call(edited, sample, "for a later call such as")
        for path, growth in growths.items():
            if edit.dtypes[path] in _NARROWER_THAN_PYTHON:
                self._require_a_loss_to_show(path, edit.dtypes[path], growth)
        ops = graph_checks.ops_of(edited.trace(self._samples[0]))
        return Proof(
            self._proposal.key,
            "agrees",
            signature=edit.signature,
            dtypes=tuple(edit.dtypes.values()),
            calls=len(self._samples),
            later_calls=len(later),
            draws=self._draws,
            prints=any(op.type == "PrintV2" for op in ops),
        )

    def _require_a_loss_to_show(self, path: str, dtype: str, growth: later_calls.Growth) -> None:
        """A narrow dtype may round or overflow, so agreement counts only if the replays would show that."""
        old, new = growth.pairs[0]
        number = tf.constant(leaves_by_path(new.call, self._proposal)[path], dtype)
        if graph_checks.only_converts(self._original.trace(old), self._original.trace(new), number):
            return  # The original makes just this tensor of the number.
        if growth.feeds_a_loop and "int64" in self._proposal.numbers[path]:
            raise NotProvenError("not-compared", f"`{path}` feeds a loop, so no large number could be tried")
        for pair in growth.pairs:
            one, other = (self._snapshot.run(self._original.runner(side), side.call).values for side in pair)
            if not all(np.array_equal(value, other.get(name, ())) for name, value in one.items()):
                return
        raise NotProvenError("not-compared", f"once the program has ended, `{path}` changes no result")

    def _check_graphs(self, edited: Version) -> None:
        """This comes before any run of the edit, which might have become an endless loop."""
        proposal, makers, pairs = self._proposal, self._capture.makers, []
        with graph_checks.reads_of_open_axes() as open_reads, makers.watching() as inputs:
            for sample in self._samples:
                with explaining("differs", "with the edit, tracing it"):
                    pairs.append((self._original.trace(sample), edited.trace(sample)))
        for old, new in pairs if proposal.numbers else ():
            graph_checks.require_plain_arithmetic(old, new)
        for place in open_reads if proposal.signature else ():
            if place not in self._open_reads:
                reason = "a size that can vary is read from a static shape, and would be None. Use `tf.shape`"
                raise NotProvenError("differs", reason, place)
        if proposal.function and makers.lose_a_size(self._inputs, inputs):
            reason = "its first call makes variables, whose sizes might then be unknown. Build them before it"
            raise NotProvenError("not-compared", reason)
        if proposal.text and not any(changed_ops(*pair) for pair in pairs):
            raise NotProvenError("not-compared", "no kept call reaches the edited code")

    def _compare_call(self, edited: Version, sample: Sample, when: str) -> int:
        """Returns the number of elements that agree."""
        when = f"{when} `({sample.call.describe()})`"
        old, new = self._original.runner(sample), edited.runner(sample)
        rounding = rounding_of(self._original.trace(sample), self._snapshot.variables)
        try:
            with explaining("differs", f"{when}, the edit"):
                found = agreement.compare_runs(
                    old, new, sample.call, self._snapshot, closeness.SAME_KERNELS, rounding
                )
        except RaisedError:
            self._snapshot.run(old, sample.call)  # It may be the original that raises.
            raise
        return requirements.agreeing(found, when)


@contextlib.contextmanager
def _summaries_in_a_variable() -> Iterator[None]:
    """Graphs made inside also append each summary's step and numbers to a variable, to be compared."""
    log = tf.Variable(tf.zeros([0], tf.float64), trainable=False, shape=[None], name="summaries")
    usual = internals.SUMMARY_OPS.write_summary

    def write(writer: Any, step: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
        numbers = [tf.convert_to_tensor(step, tf.int64), *([] if tensor.dtype == tf.string else [tensor])]
        log.assign(tf.concat([log, *(tf.reshape(tf.cast(part, tf.float64), [-1]) for part in numbers)], 0))
        return usual(writer, step, tensor, *args, **kwargs)

    with patched(internals.SUMMARY_OPS, "write_summary", write):
        yield
