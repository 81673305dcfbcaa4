"""Diagnoses one function for any front end, and a whole run for `verify`, as plain data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from runtime_checker.probe.events import FunctionSeen, Hooked, TimePart
from runtime_checker.records.record import FunctionRecord, Record
from runtime_checker.records.sources import Sources
from runtime_checker.retracing.account import OtherLine, account_of, other_lines, own_seconds, replay_seconds
from runtime_checker.retracing.between_steps import between_steps, python_in_graphs
from runtime_checker.retracing.costs import Cause, causes_of, explain_warning
from runtime_checker.retracing.input_signatures import Draft, draft_for
from runtime_checker.retracing.remedies import Advice
from runtime_checker.retracing.resources import input_waits, memory_growth
from runtime_checker.retracing.samples import Samples
from runtime_checker.retracing.untraced import UntracedStep, untraced_steps
from runtime_checker.running.session import Run

_SPANS_KEPT = 2000
SETTING_UP = "Setting up a pipeline for each call of Keras"
_LOSSES = {
    "xla-shapes": "Compiling again",
    "xla-traces": "Compiling again",
    "call-per-step": SETTING_UP,
    "untraced": "Running steps eagerly",
    "input-wait": "Waiting for input",
    "between-steps": "Python between the steps",
    "py-function": "Python inside graphs",
}


@dataclass(frozen=True)
class Period:
    """When a run took place. `began` is in seconds since 1970, and `linting` is the time before that."""

    began: float = 0.0
    seconds: float = 0.0
    linting: float = 0.0


@dataclass(frozen=True)
class Interval:
    """A trace or a compilation. `start` is in seconds into the run. A nested trace lies in its caller's."""

    kind: Literal["trace", "compilation"]
    function: FunctionSeen
    start: float
    seconds: float
    cause: str
    nested: bool = False
    is_retrace: bool = False


@dataclass(frozen=True)
class RetracingWarning:
    count: int
    is_harmless: bool
    explanation: str


@dataclass(frozen=True)
class FunctionDiagnosis:
    function: FunctionRecord
    causes: Sequence[Cause]
    draft: Draft
    warning: RetracingWarning | None

    @property
    def help(self) -> list[str]:
        """Lists the remedies, each once, with its signature."""
        return list(dict.fromkeys(str(cause.remedy) for cause in self.causes))


@dataclass(frozen=True)
class Diagnosis:
    """Times cover every function and process. `startup_seconds` passed until TensorFlow was imported.

    `account` follows one process, and adds up to `seconds`. `run_causes` belong to no traced function.
    """

    seconds: float
    account: Mapping[TimePart, float]
    other: Sequence[OtherLine]
    untraced: Sequence[UntracedStep]
    run_causes: Sequence[Cause]
    startup_seconds: float
    replay_seconds: float
    tracing_seconds: float
    compiling_seconds: float
    functions: Sequence[FunctionDiagnosis]
    timeline: Sequence[Interval]
    spans_left_out: int

    @property
    def ranked(self) -> list[tuple[FunctionDiagnosis | None, Cause]]:
        """Lists the causes that can be mended, costliest first, each with its function."""
        causes: list[tuple[FunctionDiagnosis | None, Cause]] = [(None, cause) for cause in self.run_causes]
        causes += [(owner, cause) for owner in self.functions for cause in owner.causes]
        return sorted(
            (pair for pair in causes if not pair[1].remedy.is_harmless), key=lambda pair: -pair[1].seconds
        )

    @property
    def largest_loss(self) -> tuple[str, float] | None:
        """Names the largest part of the run that can be mended, and gives its seconds."""
        losses: dict[str, float] = defaultdict(float)
        for _, cause in self.ranked:
            if cause.kind != "memory-growth":
                losses[_LOSSES.get(cause.kind, "Retracing")] += cause.seconds
        return max(losses.items(), key=lambda loss: loss[1], default=None)


def diagnose(
    run: Run, listed: Sequence[FunctionRecord], period: Period, rejected: Mapping[str, Advice]
) -> Diagnosis:
    """`rejected` replaces the usual advice for the functions whose edits `--fix` has disproved, by id."""
    period = replace(period, seconds=own_seconds(run.record, period.began, period.seconds))
    everything = run.record.functions
    imported = min((hooked.at for hooked in run.record.all(Hooked)), default=period.began)
    spans = [span for function in listed for span in _spans(function, period.began)]
    longest = sorted(spans, key=lambda span: -span.seconds)[:_SPANS_KEPT]
    startup_seconds = min(period.seconds, max(0.0, imported - period.began))
    samples = Samples(run.record)
    untraced = list(untraced_steps(samples, run.sources))
    functions = [
        _overruled(diagnose_function(function, run.record, run.sources), rejected) for function in listed
    ]
    causes = (cause for function in functions for cause in function.causes if not cause.remedy.is_harmless)
    waits = list(input_waits(samples, run.sources))
    explained = {place for cause in (*causes, *waits) for place in cause.callers}
    return Diagnosis(
        seconds=period.seconds,
        account=account_of(samples, period.seconds, startup_seconds),
        other=other_lines(samples, period.seconds),
        untraced=untraced,
        run_causes=[
            *(step.cause for step in untraced),
            *waits,
            *between_steps(samples, explained, run.sources),
            *python_in_graphs(samples),
            *memory_growth(run.record, run.sources),
        ],
        startup_seconds=startup_seconds,
        replay_seconds=replay_seconds(run.record),
        tracing_seconds=sum(function.tracing_seconds for function in everything),
        compiling_seconds=sum(function.compiling_seconds for function in everything),
        functions=functions,
        timeline=sorted(longest, key=lambda span: span.start),
        spans_left_out=len(spans) - len(longest),
    )


def diagnose_function(function: FunctionRecord, record: Record, sources: Sources) -> FunctionDiagnosis:
    draft = draft_for(function, record, sources)
    warning = RetracingWarning(function.warnings, *explain_warning(function)) if function.warnings else None
    return FunctionDiagnosis(
        function, causes_of(function, record, draft, sources, function.retraces), draft, warning
    )


def _overruled(found: FunctionDiagnosis, rejected: Mapping[str, Advice]) -> FunctionDiagnosis:
    if (advice := rejected.get(found.function.definition.id)) is None:
        return found
    causes = [replace(cause, remedy=advice) if cause.remedy.is_edit else cause for cause in found.causes]
    return replace(
        found,
        causes=causes,
        draft=replace(found.draft, source=None, declined=found.draft.source and advice.text),
    )


def _spans(function: FunctionRecord, began: float) -> Iterator[Interval]:
    definition, retraces = function.definition, {trace.id for trace in function.retraces}
    for trace in function.traces:
        start = max(0.0, trace.began - began)
        yield Interval(
            "trace", definition, start, trace.elapsed, trace.cause, trace.nested, trace.id in retraces
        )
    for compiled in function.compilations:
        cause = "first" if compiled.is_first else "shapes"
        yield Interval("compilation", definition, max(0.0, compiled.began - began), compiled.seconds, cause)
