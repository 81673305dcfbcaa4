"""The report of `tf-lint verify`, as the object that its JSON holds."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from runtime_checker.linter import finding_to_json
from runtime_checker.reports import common, exports
from runtime_checker.reports.answers import how_traced
from runtime_checker.retracing import reasons
from runtime_checker.retracing.costs import Cause
from runtime_checker.retracing.diagnosis import Diagnosis, FunctionDiagnosis
from runtime_checker.running.session import Run
from runtime_checker.verify import library
from runtime_checker.verify.failures import Failure
from runtime_checker.verify.verification import Verification


def document(verification: Verification) -> dict[str, Any]:
    run, bad = verification.run, verification.not_finite
    diagnosis, failure = verification.diagnosis, verification.failure
    return {
        "findings": [
            {
                **finding_to_json(verdict.finding),
                "source": verdict.finding.source,
                "verdict": verdict.outcome,
                "evidence": verdict.evidence,
                "advice": verdict.advice,
            }
            for verdict in verification.verdicts
        ],
        "functions": [_function_json(verification, diagnosed) for diagnosed in diagnosis.functions],
        "library": [
            {"name": traced.name, **common.place_json(run, traced.place), "outcome": outcome}
            for traced, outcome in library.outcomes(run).items()
        ],
        "causes": [_ranked_cause(run, owner, cause) for owner, cause in diagnosis.ranked],
        "exports": exports.as_json(run),
        "not_finite": bad
        and {"op": bad.op, "values": bad.values, "place": common.place_text(run, bad.place)},
        "program": {
            **common.program_json(run),
            "seconds": round(diagnosis.seconds, 3),
            "time_ms": {part: _ms(seconds) for part, seconds in diagnosis.account.items()},
            "other": [
                {**common.place_json(run, line.place), "call": line.call or None, "ms": _ms(line.seconds)}
                for line in diagnosis.other
            ],
            "startup_ms": _ms(diagnosis.startup_seconds),
            "replays_ms": _ms(diagnosis.replay_seconds),
            "tracing_ms": _ms(diagnosis.tracing_seconds),
            "compiling_ms": _ms(diagnosis.compiling_seconds),
            "failure": failure and _failure(run, failure),
        },
        "timeline": _timeline(run, diagnosis),
        "device": ", ".join(verification.devices) or None,
        "tensorflow": common.tensorflow_version(run),
    }


def _function_json(verification: Verification, diagnosed: FunctionDiagnosis) -> dict[str, Any]:
    run, function = verification.run, diagnosed.function
    return {
        "name": function.definition.name,
        **common.place_json(run, function.definition.place),
        "kind": function.definition.kind,
        "calls": function.calls,
        "traces": len(function.traces),
        "tracing_ms": _ms(function.tracing_seconds),
        "compilations": len(function.compilations),
        "compiling_ms": _ms(function.compiling_seconds),
        "causes": [_cause(run, cause) for cause in diagnosed.causes],
        "input_signature": diagnosed.draft.source,
        "input_signature_declined": diagnosed.draft.declined,
        "retracing_warning": diagnosed.warning and asdict(diagnosed.warning),
        "retraces": [
            {
                "reason": reasons.reason(trace),
                "caller": common.place_text(run, next(iter(trace.callers), None)),
            }
            for trace in function.retraces
        ],
        "help": list(dict.fromkeys(cause.remedy.text for cause in diagnosed.causes)),
        "over_budget": function in verification.over_budget,
        "devices": function.devices,
        **{what: verification.insides(function, what) for what in run.plan.show},
    }


def _ms(seconds: float) -> float:
    return round(seconds * 1000, 3)


def _cause(run: Run, cause: Cause) -> dict[str, Any]:
    return {
        "argument": cause.argument,
        "kind": cause.kind,
        "traces": len(cause.traces),
        "compilations": cause.compilations,
        "ms": _ms(cause.seconds),
        "summary": cause.summary,
        "help": cause.remedy.text,
        "callers": [common.place_text(run, place) for place in cause.callers],
    }


def _ranked_cause(run: Run, owner: FunctionDiagnosis | None, cause: Cause) -> dict[str, Any]:
    places = [*cause.callers, *([owner.function.definition.place] if owner else [])]
    return {
        "kind": cause.kind,
        "ms": _ms(cause.seconds),
        **common.place_json(run, places[0]),
        "summary": (f"`{owner.function.definition.name}`: " if owner else "") + cause.summary,
        "help": str(cause.remedy),
    }


def _failure(run: Run, failure: Failure) -> dict[str, Any]:
    nowhere = {"filename": None, "line": None, "cell": None}
    return {
        **(common.place_json(run, failure.place) if failure.place else nowhere),
        "message": f"{failure.type}: {failure.message}".removesuffix(": "),
        "code": failure.code,
        "callers": [common.place_text(run, place) for place in failure.callers],
        "origin": common.place_text(run, failure.origin),
        "traced": how_traced(failure, run.sources),
    }


def _timeline(run: Run, diagnosis: Diagnosis) -> dict[str, Any]:
    spans = [
        {
            "kind": span.kind,
            "function": span.function.name,
            "place": common.place_text(run, span.function.place),
            "start_ms": _ms(span.start),
            "ms": _ms(span.seconds),
            "cause": span.cause,
            "nested": span.nested,
        }
        for span in diagnosis.timeline
    ]
    return {"spans": spans, "left_out": diagnosis.spans_left_out}
