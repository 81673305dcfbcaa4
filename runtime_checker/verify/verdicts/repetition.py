"""Evidence from counts: a line that ran less often than its graph, or a function traced again and again."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from runtime_checker.linter import counted, evidence
from runtime_checker.probe.events import Traced, VariableMade, passes_key
from runtime_checker.records.record import FunctionRecord
from runtime_checker.retracing import reasons
from runtime_checker.verify.verdicts.syntax import header_lines
from runtime_checker.verify.verdicts.trial import Trial
from runtime_checker.wording import times


def runs_once(kind: evidence.RunsOnce, trial: Trial) -> str | None:
    ran = times(trial.hits_while_tracing)
    if not kind.in_control_flow:
        most_runs = max((trial.record.runs([trace.id]) for trace in trial.traces), default=0)
        if most_runs > 1 and trial.hits_while_tracing < trial.graph_runs:
            aside = " of the graph, besides its eager runs" if None in trial.hits else ""
            return f"this line ran {ran} in {trial.graph_runs} calls{aside}"
        if most_runs > 1:  # "3 times in 3 calls" would read as if nothing were wrong.
            return f"this line ran {ran} while tracing, and one graph then served {most_runs} calls"
        for callback in filter(None, (trial.data_callback(trace.id) for trace in trial.traces)):
            return f"this line ran {ran}, while tf.data traced `{callback.name}`, and not for each element"
    for fact in trial.facts("in-subgraph"):
        if trial.has_run(fact.trace):
            instead = "not on each pass" if fact.detail == "loop" else "whether or not the branch is taken"
            return f"this line ran {ran}, while its {fact.detail} was traced, {instead}"
    return None


def repeats_each_pass(_: evidence.RepeatsEachPass, trial: Trial) -> str | None:
    for fact in trial.facts("makes-seeded"):
        holders = trial.record.holders(fact.trace or "")
        if any(trial.record.count(passes_key(holder.id)) > 1 for holder in holders):
            return f"its {fact.detail} op has fixed seeds, and the Dataset was read more than once"
    return None


def variables_remade(_: evidence.VariablesRemade, trial: Trial) -> str | None:
    runs = sum(trial.hits.values())
    places = {place for made in trial.record.all(VariableMade) for place in made.stack[:1]}
    if runs > 1 and any(user.holds(at, header_lines(user.node)) for user in trial.users for at in places):
        return (
            f"this line ran {times(runs)} and made new variables, so no call uses what an earlier one learnt"
        )
    return None


def retraced(kind: evidence.Retraced | evidence.Recreated, trial: Trial) -> str | None:
    for function, trace in explained_retraces(kind, trial):
        counts = f"{counted(len(function.traces), 'trace')} in {counted(function.calls, 'call')}"
        if trace.cause == "arguments":
            share = _share(function, trial.claim.finding.subject)
            return f"{counts} of `{function.definition.name}` ({reasons.reason(trace)}){share}"
        return f"{counts} of `{function.definition.name}`, which gets a new tf.function object each time"
    return _compiled_again(trial) if isinstance(kind, evidence.Retraced) and kind.cause == "shape" else None


def _compiled_again(trial: Trial) -> str | None:
    """XLA compiles for each new shape, even where one trace serves them all."""
    for function in trial.record.functions:
        later = [made for made in function.compilations if not made.is_first]
        if any(trial.statement.is_among(made.callers[:1]) for made in later):
            count = counted(len(function.compilations), "XLA compilation")
            return f"{count} in {counted(function.calls, 'call')} of `{function.definition.name}`"
    return None


def _share(function: FunctionRecord, parameter: str) -> str:
    caused = sum(any(change.parameter == parameter for change in trace.blamed) for trace in function.retraces)
    total = len(function.retraces)
    return f"; `{parameter}` caused {caused} of the {total} retraces" if 0 < caused < total else ""


def explained_retraces(kind: evidence.Evidence, trial: Trial) -> Iterator[tuple[FunctionRecord, Traced]]:
    """Yields the traces that the finding predicted."""
    for function in trial.record.functions:
        for trace in function.traces:
            is_recreated = isinstance(kind, evidence.Recreated) and _is_recreated(function, trace, trial)
            if is_recreated or (
                isinstance(kind, evidence.Retraced) and _has_changed(kind, function, trace, trial)
            ):
                yield function, trace


def _has_changed(kind: evidence.Retraced, function: FunctionRecord, trace: Traced, trial: Trial) -> bool:
    changed = {change.parameter for change in trace.blamed or trace.changes if change.kind == kind.cause}
    subject = trial.claim.finding.subject
    # TensorFlow names the members of `*args` and `**kwargs` in its own way.
    is_named = subject in _parameters(trial) and trial.is_traced_function(function.definition)
    at_call = trial.statement.is_among((*trace.callers, *trace.earlier_callers))
    is_callee = trial.claim.traced is None or trial.is_traced_function(function.definition)
    directly = trial.statement.is_among((*trace.callers[:1], *trace.earlier_callers[:1]))
    return (subject in changed if is_named else bool(changed)) and (directly or (at_call and is_callee))


def _parameters(trial: Trial) -> list[str]:
    function = trial.claim.traced and trial.claim.traced.function
    arguments = (
        [*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs] if function else []
    )
    return [argument.arg for argument in arguments]


def _is_short_lived(function: FunctionRecord) -> bool:
    """Whether its objects are dropped too soon. A library's own calls say nothing of the user's reuse."""
    is_library_code = function.definition.library or function.definition.kind == "keras"
    return function.calls > 0 if is_library_code else function.is_made_too_often


def _compiles(trial: Trial) -> bool:
    calls = (node.func for node in trial.statement.nodes if isinstance(node, ast.Call))
    return any(isinstance(callee, ast.Attribute) and callee.attr == "compile" for callee in calls)


def _is_recreated(function: FunctionRecord, trace: Traced, trial: Trial) -> bool:
    if trace.cause not in ("recreated", "sibling") or trace.nested or not _is_short_lived(function):
        return False
    if trial.statement.is_among(trace.made_at[:1]):
        return True
    if function.definition.kind == "keras" and _compiles(trial):
        return 1 < sum(trial.hits.values()) <= len(function.traces)
    # Otherwise the statement makes the owner, or leads to the call, and must itself have run again.
    places = (*trace.made_at, *trace.callers)
    is_related = any(user.holds(place, header_lines(user.node)) for user in trial.users for place in places)
    return sum(trial.hits.values()) > 1 and (is_related or trial.is_traced_function(function.definition))
