"""What `verify --fix` did, as blocks of the report and as JSON."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Mapping
from typing import Any

from runtime_checker.linter import LINE_ENDING, counted, decode_python, display_path, finding_to_json
from runtime_checker.reports import common
from runtime_checker.reports.page import Block, Card, Lead, Line, Listing, Remark, Section, Tone
from runtime_checker.running.session import Run
from runtime_checker.verify.fixing.result import Cost, FixResult
from runtime_checker.wording import duration

_TONES: dict[str, Tone] = {"kept": "good", "rejected": "bad", "not-tried": "doubt"}


def section(result: FixResult, run: Run) -> Section:
    return Section("What --fix did", [*_edits(result, run), *_outcome(result, run)], follows_summary=True)


def summary(result: FixResult) -> Iterator[Block]:
    kept = sum(decision.outcome == "kept" for decision in result.decisions)
    if result.problem:
        yield Lead(f"--fix {'stopped' if result.written else 'changed nothing'}: {result.problem}.")
    elif result.decisions:
        yield Lead(f"--fix made {counted(kept, 'edit')}." if kept else "--fix changed nothing.")
    else:
        yield Lead("--fix has no edit to try.")
    if result.written:
        yield Remark("note", "the times, causes and findings are those of the run before the edits")


def _edits(result: FixResult, run: Run) -> Iterator[Card]:
    for decision in result.decisions:
        blocks: list[Block] = [Remark("at", run.sources.label(decision.candidate.place))]
        blocks.append(Remark("why" if decision.outcome == "kept" else "not written", decision.reason))
        if lines := _diff(decision.files, result):
            blocks.append(Listing([Line(line) for line in lines], "diff"))
        badge = decision.outcome.replace("-", " ")
        yield Card(badge, _TONES[decision.outcome], decision.candidate.summary, blocks)


def _outcome(result: FixResult, run: Run) -> Iterator[Remark]:
    if result.before and result.after:
        if result.after.traces < result.before.traces:
            yield Remark("before", _cost(result.before))
            yield Remark("expected", _cost(result.after))
        yield from (Remark("not compared", text, "doubt") for text in result.not_compared)
        for finding in result.remaining:
            where = run.sources.label(run.sources.place(finding))
            yield Remark("remains", f"{where}: {finding.code} {finding.message}", "bad")


def _cost(cost: Cost) -> str:
    tracing = duration(cost.tracing_seconds * 1000)
    return f"{duration(cost.seconds * 1000)}, with {counted(cost.traces, 'trace')} in {tracing}"


def _diff(files: Mapping[str, bytes], result: FixResult) -> list[str]:
    lines: list[str] = []
    for name, edited in files.items():
        old, new = (LINE_ENDING.split(decode_python(data)[0]) for data in (result.originals[name], edited))
        label = display_path(name)
        lines += difflib.unified_diff(old, new, label, label, n=1, lineterm="")
    return lines


def as_data(result: FixResult, run: Run) -> dict[str, Any]:
    return {
        "edits": [
            {
                "kind": (candidate := decision.candidate).kind,
                "summary": candidate.summary,
                **common.place_json(run, candidate.place),
                "function": candidate.function.definition.name if candidate.function else candidate.step,
                "code": candidate.finding and candidate.finding.code,
                "outcome": decision.outcome,
                "reason": decision.reason,
                "diff": "\n".join(_diff(decision.files, result)) or None,
            }
            for decision in result.decisions
        ],
        "files": [
            {"filename": name, "diff": "\n".join(_diff({name: edited}, result))}
            for name, edited in result.written.items()
        ],
        "runs": 1,
        "calls_compared": result.calls_compared,
        "not_compared": result.not_compared,
        "remaining": [finding_to_json(finding) for finding in result.remaining],
        "before": result.before and _cost_json(result.before),
        "after": result.after and _cost_json(result.after),
        "problem": result.problem,
    }


def _cost_json(cost: Cost) -> dict[str, Any]:
    tracing_ms = round(cost.tracing_seconds * 1000, 3)
    return {"seconds": round(cost.seconds, 3), "traces": cost.traces, "tracing_ms": tracing_ms}
