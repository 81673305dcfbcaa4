"""The report of `tf-lint verify`, for people and as JSON."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from click import style

from runtime_checker import reasons
from runtime_checker.probe.events import Shown, Traced
from runtime_checker.record import FunctionRecord
from runtime_checker.reports import common
from runtime_checker.reports.common import labelled
from runtime_checker.running.session import Run
from runtime_checker.verdicts.judging import Outcome, Verdict
from runtime_checker.verification import Verification
from runtime_checker.wording import times
from tf_lint.plurals import counted
from tf_lint.report.escaping import printable
from tf_lint.report.json_formats import dump, finding_to_json
from tf_lint.report.text import Excerpts, render_finding

_RETRACES_SHOWN = 5
_HEADINGS = {"signatures": "Concrete functions", "graph": "Graph", "code": "AutoGraph's code"}


def as_text(verification: Verification) -> str:
    excerpts = Excerpts()
    blocks = [
        *(_shown(verification, function) for function in verification.functions),
        *([_finding(verdict, excerpts)] for verdict in verification.verdicts),
        _table(verification),
        *(_retraces(verification, function) for function in verification.functions),
        _closing(verification),
    ]
    return "\n\n".join(filter(None, map("\n".join, blocks))) + "\n"


def _finding(verdict: Verdict, excerpts: Excerpts) -> str:
    extra = [
        (verdict.outcome, verdict.evidence),
        *([("to verify", verdict.advice)] if verdict.advice else []),
    ]
    return render_finding(verdict.finding, excerpts, extra).rstrip("\n")


def _insides(run: Run, function: FunctionRecord, what: str) -> list[str]:
    shown = (
        each for each in run.record.all(Shown) if (each.function, each.what) == (function.definition.id, what)
    )
    return list(dict.fromkeys(each.text for each in shown))


def _shown(verification: Verification, function: FunctionRecord) -> Iterator[str]:
    for what in verification.run.plan.show if function.traces else ():
        yield style(f"{_HEADINGS[what]} of `{printable(function.definition.name)}`:", bold=True)
        texts = _insides(verification.run, function, what) or ["none"]
        text = ("\n" if what == "signatures" else "\n\n").join(texts)
        yield textwrap.indent("\n".join(map(printable, text.split("\n"))), "  ")


def _table(verification: Verification) -> list[str]:
    table = common.new_table("Function", "Defined at", ">Calls", ">Traces", ">Tracing", "Device", "")
    for function in verification.functions:
        is_callback = function.definition.kind == "tf.data"
        retraces = {trace.id for trace in function.retraces}
        expected = Counter(reasons.why_expected(each) for each in function.traces if each.id not in retraces)
        remarks = ["traced by tf.data"] if is_callback else []
        remarks += [counted(len(function.retraces), "retrace")] if function.retraces else []
        remarks += [f"{count} {why}" for why, count in expected.items() if why]
        table.add_row(
            printable(function.definition.name),
            verification.run.sources.label(function.definition.place),
            "-" if is_callback else str(function.calls),
            str(len(function.traces)),
            common.duration(function.tracing_seconds * 1000) if function.traces else "-",
            printable(", ".join(function.devices)) or "-",
            ", ".join(remarks),
            style="yellow" if function.retraces else None,
        )
    return common.table_lines(table) if table.rows else []


def _retraces(verification: Verification, function: FunctionRecord) -> Iterator[str]:
    retraces = function.retraces
    if not retraces:
        return
    predicted = frozenset().union(*(verdict.retraces for verdict in verification.verdicts))
    surprises = [trace for trace in retraces if trace.id not in predicted]
    lost = common.duration(sum(trace.seconds for trace in retraces) * 1000)
    heading = (
        f"`{printable(function.definition.name)}` was retraced {times(len(retraces))}, which took {lost}"
    )
    if surprises:
        heading += f"; no rule predicted {'this' if len(surprises) == len(retraces) else 'some of this'}"
    yield style(heading, bold=True)
    surprises_first = sorted(retraces, key=lambda trace: trace.id in predicted)
    lines = Counter(_retrace_line(verification.run, trace) for trace in surprises_first)
    shown = list(lines.items())[:_RETRACES_SHOWN]
    yield from (f"  {line}{f' ({count} times)' if count > 1 else ''}" for line, count in shown)
    if hidden := len(retraces) - sum(count for _, count in shown):
        yield f"  and {hidden} more"
    for remedy in reasons.remedies(surprises, function.definition.kind):
        yield f"  {labelled('help', remedy)}"


def _retrace_line(run: Run, trace: Traced) -> str:
    caller = "".join(f"{run.sources.label(place)}: " for place in trace.callers[:1])
    return caller + printable(reasons.reason(trace))


def _devices(verification: Verification) -> list[str]:
    return sorted({device for function in verification.run.record.functions for device in function.devices})


def _closing(verification: Verification) -> Iterator[str]:
    run = verification.run
    yield from common.closing_lines(run, _devices(verification))
    for function in verification.over_budget:
        used = f"`{function.definition.name}` was traced {times(function.budget_used)}"
        yield labelled("error", f"{used}, and --max-traces is {verification.max_traces}", "red")
    if bad := verification.not_finite:
        at = f"{run.sources.label(bad.place)}: " if bad.place else ""
        yield labelled(
            "error",
            f"{at}the first value that is not finite ({bad.values}) comes from this line's {bad.op} op",
            "red",
        )
    elif run.plan.check_numerics:
        yield labelled("note", "no NaN or infinity was seen")
    yield _summary(verification.verdicts, common.tensorflow_version(run), _devices(verification))


def _summary(verdicts: Sequence[Verdict], version: str | None, devices: Sequence[str]) -> str:
    outcomes = Counter(verdict.outcome for verdict in verdicts)
    parts = [f"{outcomes[each]} {each.replace('-', ' ')}" for each in get_args(Outcome) if outcomes[each]]
    findings = f"{counted(len(verdicts), 'finding')}: {', '.join(parts)}." if verdicts else "No findings."
    where = f", on {', '.join(devices)}" if devices else ""
    return style(findings, bold=True) + (
        printable(f" Ran with TensorFlow {version}{where}.") if version else ""
    )


def as_json(verification: Verification) -> str:
    run, bad = verification.run, verification.not_finite
    return dump(
        {
            "findings": [
                {
                    **finding_to_json(each.finding),
                    "verdict": each.outcome,
                    "evidence": each.evidence,
                    "advice": each.advice,
                }
                for each in verification.verdicts
            ],
            "functions": [_function_json(verification, function) for function in verification.functions],
            "not_finite": bad
            and {"op": bad.op, "values": bad.values, "place": common.place_text(run, bad.place)},
            "program": common.program_json(run),
            "device": ", ".join(_devices(verification)) or None,
            "tensorflow": common.tensorflow_version(run),
        }
    )


def _function_json(verification: Verification, function: FunctionRecord) -> dict[str, Any]:
    run = verification.run
    return {
        "name": function.definition.name,
        **common.place_json(run, function.definition.place),
        "kind": function.definition.kind,
        "calls": function.calls,
        "traces": len(function.traces),
        "tracing_ms": round(function.tracing_seconds * 1000, 3),
        "retraces": [
            {
                "reason": reasons.reason(trace),
                "caller": common.place_text(run, next(iter(trace.callers), None)),
            }
            for trace in function.retraces
        ],
        "help": reasons.remedies(function.retraces, function.definition.kind),
        "over_budget": function in verification.over_budget,
        "devices": function.devices,
        **{what: _insides(run, function, what) for what in run.plan.show},
    }
