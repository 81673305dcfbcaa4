"""Gives each claim its verdict."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from runtime_checker.linter import Finding, evidence
from runtime_checker.probe.events import DebuggerStarted, Raised
from runtime_checker.records.record import Record
from runtime_checker.records.sources import Sources
from runtime_checker.retracing.diagnosis import diagnose_function
from runtime_checker.verify.verdicts import (
    eager_steps,
    effects,
    errors,
    keras_and_export,
    pipelines,
    repetition,
)
from runtime_checker.verify.verdicts.claims import Claim
from runtime_checker.verify.verdicts.syntax import Statement
from runtime_checker.verify.verdicts.trial import Trial
from runtime_checker.wording import times

VerdictKind = Literal["confirmed", "not-reproduced", "not-reached"]

JUDGES: Mapping[type[evidence.Evidence], Callable[[Any, Trial], str | None]] = {
    evidence.Raises: errors.raises,
    evidence.Telltale: errors.raises,
    evidence.RaisesWhileTracing: errors.raises_while_tracing,
    evidence.OutsideStrategy: errors.outside_strategy,
    evidence.RunsOnce: repetition.runs_once,
    evidence.RepeatsEachPass: repetition.repeats_each_pass,
    evidence.CachedDraws: pipelines.cached_draws,
    evidence.ReshuffledParts: pipelines.reshuffled_parts,
    evidence.Retraced: repetition.retraced,
    evidence.Recreated: repetition.retraced,
    evidence.ChangedAfterTracing: effects.stale_capture,
    evidence.VariableRebound: effects.variable_rebound,
    evidence.UntrackedVariable: effects.untracked_variable,
    evidence.VariablesRemade: repetition.variables_remade,
    evidence.DroppedResult: effects.dropped_result,
    evidence.TensorIdentity: effects.tensor_identity,
    evidence.FormatsTensor: effects.formats_tensor,
    evidence.Unrolled: effects.unrolled,
    evidence.ConstantSeed: effects.constant_seed,
    evidence.SharedSeed: effects.shared_seed,
    evidence.IgnoredByXla: effects.ignored_by_xla,
    evidence.LostGradient: effects.lost_gradient,
    evidence.WrongShapeAccepted: effects.wrong_shape_accepted,
    evidence.PipelinePerStep: keras_and_export.pipeline_per_step,
    evidence.RunsEagerly: eager_steps.runs_eagerly,
    evidence.HostOpInStep: keras_and_export.host_op_in_step,
    evidence.CallsBackToPython: keras_and_export.calls_back_to_python,
    evidence.WeightsLost: keras_and_export.weights_lost,
    evidence.Deprecated: effects.deprecated,
    evidence.DebugModeLeftOn: effects.debug_mode_left_on,
}


@dataclass(frozen=True)
class Verdict:
    """`advice` says how a run could settle an open finding. `retraces` are those that it predicted,
    and `error` is the exception that confirmed it. Calling the function of `entry` would reach it.
    """

    finding: Finding
    outcome: VerdictKind
    evidence: str
    advice: str | None = None
    retraces: frozenset[str] = frozenset()
    error: Raised | None = None
    entry: Statement | None = None
    needs_trace: bool = False


def judge(claim: Claim, record: Record, sources: Sources) -> Verdict:
    trial = Trial(claim, record, sources)
    for kind in claim.evidence:
        if observed := JUDGES[type(kind)](kind, trial):
            retraces = frozenset(trace.id for _, trace in repetition.explained_retraces(kind, trial))
            error = errors.fitting_error(kind, trial) if isinstance(kind, evidence.Raises) else None
            finding = _with_diagnosis(kind, retraces, trial)
            return Verdict(finding, "confirmed", observed, retraces=retraces, error=error)
    return _unconfirmed(trial)


def _with_diagnosis(kind: evidence.Evidence, retraces: frozenset[str], trial: Trial) -> Finding:
    """The run knows more than the linter did, so a finding loses the help and fix that the run rules out."""
    finding = trial.claim.finding
    for function in trial.record.functions:
        if isinstance(kind, evidence.Retraced) and any(trace.id in retraces for trace in function.retraces):
            causes = diagnose_function(function, trial.record, trial.sources).causes
            alike = [cause for cause in causes if cause.kind == kind.cause]
            for cause in [cause for cause in alike if cause.argument == finding.subject] or alike:
                if cause.remedy.overrules:
                    return replace(finding, help=cause.remedy.text, fix=None)
    return finding


def _unconfirmed(trial: Trial) -> Verdict:
    claim, finding = trial.claim, trial.claim.finding
    if not claim.evidence:
        return Verdict(finding, "not-reached", "a run cannot show this finding")
    if not claim.watches:
        advice = "import the file from the program, or run it from its project's folder"
        return Verdict(
            finding, "not-reached", "this file turned up only during the run, so it was not watched", advice
        )
    if trial.record.all(DebuggerStarted):
        unseen = "could not observe this line: a debugger took over Python's trace function"
        return Verdict(
            finding, "not-reached", unseen, "run it without the debugger, or on Python 3.12 or newer"
        )
    if not trial.hits:
        return _not_reached(trial, "this line never ran")
    if not trial.traces and _needs_a_trace(trial):
        return _not_reached(trial, "this line ran, but was never traced")
    for error in trial.record.all(Raised):
        if trial.statement.is_among(error.stack):
            return Verdict(
                finding, "not-reproduced", f"something else failed: {errors.describe(error, trial)}"
            )
    if trial.traces and evidence.RunsOnce() in claim.evidence and trial.graph_runs <= len(trial.traces):
        ran = times(trial.hits_while_tracing)
        observed = f"this line ran {ran}, but no graph ran twice, so there was no call for it to miss"
        return Verdict(
            finding, "not-reproduced", observed, "call the function twice with arguments of one type"
        )
    if unread := pipelines.what_was_not_read(claim):
        return Verdict(finding, "not-reproduced", f"this line ran, but {unread}")
    if evidence.HostOpInStep() in claim.evidence and not any(
        trace.xla for trace in trial.record.traces.values()
    ):
        advice = "run it on a GPU, or pass `jit_compile=True` to `compile` for one run"
        return Verdict(finding, "not-reached", "this line ran, but Keras left XLA off in this run", advice)
    return Verdict(finding, "not-reproduced", "this line ran, and the mistake did not show")


def _needs_a_trace(trial: Trial) -> bool:
    traced, statement = trial.claim.traced, trial.statement
    if traced and (traced.node is statement.node or traced.node in statement.around):
        return not trial.was_traced
    return evidence.RunsOnce() in trial.claim.evidence


def _not_reached(trial: Trial, observed: str) -> Verdict:
    traced, verdict = trial.claim.traced, Verdict(trial.claim.finding, "not-reached", observed)
    is_graph_code = traced is not None and (traced.node in trial.statement.around or _needs_a_trace(trial))
    entry = traced if traced and is_graph_code else trial.statement
    if any(error.uncaught for error in trial.record.all(Raised)):
        return replace(verdict, advice="the program failed first: mend that, and run it again")
    if entry.function is None or (is_graph_code and trial.was_traced):
        return replace(verdict, advice="run the program with input that takes this path")
    advice = "call it, with real arguments in place of these"
    return replace(verdict, advice=advice, entry=entry, needs_trace=is_graph_code)
