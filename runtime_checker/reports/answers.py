"""The blocks that open the report of `verify`: why it crashed, why it is slow, and what has changed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from runtime_checker.linter import all_rules, counted
from runtime_checker.probe.events import FunctionSeen
from runtime_checker.records.sources import Sources
from runtime_checker.reports.common import source_line
from runtime_checker.reports.page import Account, Block, Card, Lead, Line, Listing, Remark
from runtime_checker.retracing.costs import Cause
from runtime_checker.retracing.diagnosis import SETTING_UP, Diagnosis, FunctionDiagnosis
from runtime_checker.verify.comparison import FunctionChange, ReportChanges
from runtime_checker.verify.failures import Failure
from runtime_checker.wording import duration, times

_CAUSES_SHOWN = 10
_CALLERS_SHOWN = 3
_FRAMES_SHOWN = 8
_LINES_SHOWN = 3
# `other` is broken down from this share of the run on.
_MUCH_OTHER = 0.1
# A loss below both of these is no headline.
_SLIGHT_SECONDS, _SLIGHT_SHARE = 0.5, 0.02
_KERAS_LOOPS = {"train_step": "fit", "test_step": "evaluate", "predict_step": "predict"}


def headlines(failure: Failure | None, diagnosis: Diagnosis, sources: Sources) -> Iterator[Block]:
    if failure:
        at = f" at {sources.label(failure.place)}" if failure.place else ""
        yield Lead(f"The program crashed{at}.", "bad")
    loss = diagnosis.largest_loss
    is_slight = loss and loss[1] < min(_SLIGHT_SECONDS, _SLIGHT_SHARE * diagnosis.seconds)
    if loss and not is_slight:
        parts = ", mostly under `tracing` and `other`" if loss[0] == SETTING_UP else ""
        yield Lead(f"{loss[0]} took {duration(loss[1] * 1000)}{_share(loss[1], diagnosis)}{parts}.")
    elif any(cause.kind == "memory-growth" for _, cause in diagnosis.ranked):
        yield Lead("Memory grows with each step.")
    elif loss:
        lost = duration(sum(cause.seconds for _, cause in diagnosis.ranked) * 1000)
        yield Lead(f"Little time was lost: {lost} of the run's {duration(diagnosis.seconds * 1000)}.")
    elif not failure and diagnosis.seconds > diagnosis.account["other"]:
        yield Lead(f"No cause of lost time was found in the run's {duration(diagnosis.seconds * 1000)}.")
    if diagnosis.seconds > diagnosis.account["other"]:  # Or else TensorFlow was never imported.
        yield Account(diagnosis)
        if diagnosis.other and diagnosis.account["other"] >= _MUCH_OTHER * diagnosis.seconds:
            yield Remark("other", _other(diagnosis, sources))


def _other(diagnosis: Diagnosis, sources: Sources) -> str:
    shown = diagnosis.other[:_LINES_SHOWN]
    parts = [
        f"{duration(line.seconds * 1000)} at {sources.label(line.place)}"
        + (f" in `{line.call}`" if line.call else " to start and end its pipeline" * line.takes_input)
        for line in shown
    ]
    rest = diagnosis.account["other"] - sum(line.seconds for line in shown)
    return ", ".join(parts + ([f"{duration(rest * 1000)} elsewhere"] if rest >= 0.1 else []))


def crash(failure: Failure, sources: Sources) -> Iterator[Block]:
    yield from source_line(sources, failure.place)
    yield Remark(failure.type, failure.message, "bad")
    if failure.origin:
        yield Remark("note", f"{sources.label(failure.origin)}: the tensor was made here")
    for place in failure.callers[:_FRAMES_SHOWN]:
        yield Remark("note", f"{sources.label(place)}: called from here")
    for step in how_traced(failure, sources):
        yield Remark("note", step)
    if failure.traced:
        when = "when the graph ran on data" if failure.while_running else "before the graph ran"
        yield Remark("note", f"it failed {when}")
    if failure.code:
        yield Remark("help", f"see `tf-lint rule {failure.code}` ({all_rules()[failure.code].name})", "good")


def how_traced(failure: Failure, sources: Sources) -> list[str]:
    """Says how the failing code came to be traced, innermost first."""
    build = ["Keras traces a layer's `call` as it builds the model, to learn the shape of its output"]
    return (build if failure.while_building else []) + [
        _tracer(function, sources) for function in failure.traced
    ]


def _tracer(function: FunctionSeen, sources: Sources) -> str:
    if function.kind == "keras":
        loop = _KERAS_LOOPS.get(function.name.rpartition(".")[2])
        return f"Keras traces `{function.name}`, and all that it calls" + (f", for `{loop}`" if loop else "")
    tracer = "tf.data" if function.kind == "tf.data" else "`tf.function`"
    at = "" if function.library else f"{sources.label(function.place)}: "
    return f"{at}{tracer} traces `{function.name}`"


def causes(diagnosis: Diagnosis, sources: Sources, predicted: frozenset[str]) -> Iterator[Block]:
    """Ranks the causes, costliest first. Findings predicted the retraces in `predicted`."""
    # Arguments that always change together, such as inputs and labels, read as one cause.
    groups: dict[object, list[tuple[FunctionDiagnosis | None, Cause]]] = {}
    for owner, cause in diagnosis.ranked:
        groups.setdefault((cause.traces or id(cause), cause.remedy), []).append((owner, cause))
    ordered = sorted(groups.values(), key=lambda group: -sum(cause.seconds for _, cause in group))
    for group in ordered[:_CAUSES_SHOWN]:
        yield _cause(group[0][0], [cause for _, cause in group], sources, predicted)
    if rest := ordered[_CAUSES_SHOWN:]:
        yield Remark("", f"And {counted(len(rest), 'smaller cause')}, which the JSON report lists.")
    yield from _warnings(diagnosis)


def _share(spent: float, diagnosis: Diagnosis) -> str:
    if spent >= diagnosis.seconds:  # Several processes or threads traced at once.
        return f" in all, in a run of {duration(diagnosis.seconds * 1000)}" if diagnosis.seconds else ""
    return f": {spent / diagnosis.seconds:.0%} of the run's {duration(diagnosis.seconds * 1000)}"


def _cause(
    owner: FunctionDiagnosis | None, causes: Sequence[Cause], sources: Sources, predicted: frozenset[str]
) -> Card:
    first, definition = causes[0], owner.function.definition if owner else None
    others = "".join(f" and `{cause.argument}`" for cause in causes[1:])
    is_surprise = (
        first.traces and predicted.isdisjoint(first.traces) and definition and definition.kind != "keras"
    )
    callers = ", ".join(map(sources.label, first.callers[:_CALLERS_SHOWN]))
    examples = "; ".join(str(cause.example) for cause in causes if cause.example)
    where = ": ".join(filter(None, [callers, examples]))
    blocks: list[Block] = [
        *([Remark("at", where)] if where else []),
        Remark("help", first.remedy.text, "good"),
    ]
    if first.remedy.signature:
        blocks.append(Listing([Line(f"input_signature={first.remedy.signature}")]))
    name = f"`{definition.name}`: " if definition else ""
    title = f"{name}{first.summary}{others}{'; no rule predicted this' if is_surprise else ''}"
    seconds = sum(cause.seconds for cause in causes)
    return Card(
        "memory" if first.kind == "memory-growth" else duration(seconds * 1000), "doubt", title, blocks
    )


def _warnings(diagnosis: Diagnosis) -> Iterator[Remark]:
    warned = [
        (owner.warning, owner.function.definition.name) for owner in diagnosis.functions if owner.warning
    ]
    for (is_harmless, why), group in groupby(warned, lambda pair: (pair[0].is_harmless, pair[0].explanation)):
        counts = {name: warning.count for warning, name in group}
        names = " and ".join(f"`{name}`" for name in counts)
        lead = f"TensorFlow warned of retracing {times(sum(counts.values()))}, for {names}"
        yield Remark("note", f"{lead}. That is harmless: {why}" if is_harmless else f"{lead}: {why}")


def changes(comparison: ReportChanges) -> list[Remark]:
    lines = [
        f"`{change.name}` ({change.file}): {_function_change(change)}" for change in comparison.functions
    ]
    lines += [
        f"{row.code} {row.verdict} in {row.file}: {row.before} -> {row.after}" for row in comparison.findings
    ]
    if comparison.error_before != comparison.error_after:
        lines.append(f"{comparison.error_before or 'no failure'} -> {comparison.error_after or 'no failure'}")
    lines = lines or ["the counts and the verdicts are the same"]
    if comparison.seconds_before is not None and comparison.seconds_after is not None:
        before, after = comparison.seconds_before * 1000, comparison.seconds_after * 1000
        lines.append(f"the run: {duration(before)} -> {duration(after)}")
    return [Remark("", line) for line in lines]


def _function_change(change: FunctionChange) -> str:
    before, after = change.before, change.after
    if before is None or after is None:
        traces = counted(int((before or after or {})["traces"]), "trace")
        return f"{'not listed before' if before is None else 'no longer listed'}, {traces}"
    return ", ".join(
        f"tracing {duration(before[name])} -> {duration(after[name])}"
        if name == "tracing_ms"
        else f"{name} {before[name]} -> {after[name]}"
        for name in after
        if name in before and before[name] != after[name]
    )
