"""Builds the report of `tf-lint verify` as a page, once for every format."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from runtime_checker.linter import Excerpts, Workspace, counted, line_of
from runtime_checker.records.record import FunctionRecord
from runtime_checker.records.sources import Sources
from runtime_checker.reports import answers, common, exports, fixes
from runtime_checker.reports.page import Block, Judged, Line, Listing, Page, Remark, Section, Table, Timeline
from runtime_checker.retracing import reasons
from runtime_checker.verify import library
from runtime_checker.verify.comparison import ReportChanges
from runtime_checker.verify.fixing.result import FixResult
from runtime_checker.verify.verdicts.judging import VerdictKind
from runtime_checker.verify.verification import Verification
from runtime_checker.wording import duration

_COLUMNS = ("Function", "Defined at", ">Calls", ">Traces", ">Tracing", "Device", "")
# From so many seconds, and such a share of the run, the report says what checking itself took.
_LONG_CHECK, _SHARE_OF_CHECK = 2.0, 0.1
_INSIDES = {"signatures": "Concrete functions", "graph": "Graph", "code": "AutoGraph's code"}


def page_of(
    name: str,
    verification: Verification,
    comparison: ReportChanges | None = None,
    fixed: FixResult | None = None,
) -> Page:
    run, diagnosis, failure = verification.run, verification.diagnosis, verification.failure
    sections = [
        Section("Why it crashed", list(answers.crash(failure, run.sources)) if failure else []),
        *([fixes.section(fixed, run)] if fixed else []),
        Section("Timeline", [Timeline(diagnosis)] if diagnosis.timeline else []),
        Section(
            "Causes, costliest first", list(answers.causes(diagnosis, run.sources, verification.predicted))
        ),
        Section("Since the earlier report", answers.changes(comparison) if comparison else []),
        Section("Findings", _findings(verification, fixed)),
        *exports.sections(run),
        *_insides(verification),
        Section("Functions", _table(verification)),
    ]
    summary: list[Block] = [
        *_not_reached(verification),
        *_problems(verification),
        *_own_time(verification),
        *exports.summary(run),
        _totals(verification),
    ]
    summary += fixes.summary(fixed) if fixed else []
    answer = [*answers.headlines(failure, diagnosis, run.sources), *common.stop(run)]
    passed = fixed.passed if fixed else verification.passed
    return Page(f"tf-lint verify {name}", passed, answer, sections, summary)


def _findings(verification: Verification, fixed: FixResult | None) -> list[Judged]:
    # The findings are older than the edits, so they quote the files as they were.
    originals = {Path(name): data for name, data in fixed.originals.items()} if fixed else {}
    excerpts = Excerpts(Workspace(originals))
    return [
        Judged(verdict.finding, excerpts, verdict.outcome, verdict.evidence, verdict.advice)
        for verdict in verification.verdicts
        if verdict.outcome != "not-reached" or verification.show_not_reached
    ]


def _not_reached(verification: Verification) -> Iterator[Remark]:
    findings = [verdict.finding for verdict in verification.verdicts if verdict.outcome == "not-reached"]
    if findings and not verification.show_not_reached:
        first = ", ".join(f"{finding.code} at {line_of(finding)}" for finding in findings[:2])
        more = f" and {len(findings) - 2} more" if findings[2:] else ""
        yield Remark("not reached", f"{first}{more}. --show-not-reached says how to reach each")


def _insides(verification: Verification) -> Iterator[Section]:
    for function in verification.functions:
        for what in verification.run.plan.show if function.traces else ():
            texts = verification.insides(function, what) or ["none"]
            lines = ("\n" if what == "signatures" else "\n\n").join(texts).split("\n")
            code = Listing(list(map(Line, lines)), "text")
            yield Section(f"{_INSIDES[what]} of `{function.definition.name}`", [code])


def _table(verification: Verification) -> list[Table]:
    functions = [function for function in verification.functions if function.calls or function.traces]
    rows = [_row(function, verification.run.sources) for function in functions]
    retraced = {index for index, function in enumerate(functions) if function.retraces}
    return [Table(_COLUMNS, rows, retraced)] if rows else []


def _row(function: FunctionRecord, sources: Sources) -> list[str]:
    definition, retraces = function.definition, {trace.id for trace in function.retraces}
    is_callback = definition.kind == "tf.data"
    expected = Counter(reasons.why_expected(trace) for trace in function.traces if trace.id not in retraces)
    remarks = ["traced by tf.data"] if is_callback else []
    remarks += [counted(len(retraces), "retrace")] if retraces else []
    if compilations := function.compilations:
        at_least = "at least " if any(compiled.may_be_more for compiled in compilations[1:]) else ""
        remarks.append(at_least + counted(len(compilations), "XLA compilation"))
    remarks += [f"{count} {why}" for why, count in expected.items() if why]
    return [
        definition.name,
        "Keras" if definition.kind == "keras" and definition.library else sources.label(definition.place),
        "-" if is_callback else str(function.calls),
        str(len(function.traces)),
        duration(function.tracing_seconds * 1000) if function.traces else "-",
        ", ".join(function.devices) or "-",
        ", ".join(remarks),
    ]


def _problems(verification: Verification) -> Iterator[Remark]:
    run = verification.run
    yield from common.problems(run, verification.devices, verification.failure)
    if run.plan.library:
        yield Remark("note", library.summary(run))
    for function in verification.over_budget:
        yield Remark(
            "error", f"{function.budget_spent}, and --max-traces is {verification.max_traces}", "bad"
        )
    if bad := verification.not_finite:
        at = f"{run.sources.label(bad.place)}: " if bad.place else ""
        what = f"the first value that is not finite ({bad.values})"
        yield Remark("error", f"{at}{what} comes from this line's {bad.op} op", "bad")
    elif run.plan.check_numerics:
        yield Remark("note", "no NaN or infinity was seen")


def _own_time(verification: Verification) -> Iterator[Remark]:
    diagnosis = verification.diagnosis
    tasks = {
        "to lint before the run": verification.period.linting,
        "after the program's end, to trace and call its functions again": diagnosis.replay_seconds,
    }
    least = max(_LONG_CHECK, _SHARE_OF_CHECK * diagnosis.seconds)
    if long := [f"{duration(spent * 1000)} {task}" for task, spent in tasks.items() if spent >= least]:
        yield Remark("note", f"tf-lint itself took {', and '.join(long)}")


def _totals(verification: Verification) -> Remark:
    """Counts the verdicts, and says what the program ran with, if that is known."""
    verdicts, devices = verification.verdicts, verification.devices
    counts = Counter(verdict.outcome for verdict in verdicts)
    parts = [f"{counts[name]} {name.replace('-', ' ')}" for name in get_args(VerdictKind) if counts[name]]
    text = f"{counted(len(verdicts), 'finding')}: {', '.join(parts)}." if verdicts else "No findings."
    if not verdicts and verification.diagnosis.ranked:
        text = "No findings, but see the causes above."
    if version := common.tensorflow_version(verification.run):
        where = f", on {', '.join(devices)}" if devices else ""
        text += f" Ran with TensorFlow {version}{where}."
    if pin := verification.other_pin:
        text += f" The project asks for {pin.described('TensorFlow')}, so its own findings may differ."
    return Remark("", text)
