"""`tf-lint verify`: lints a program, runs it, and puts the two together."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from runtime_checker.linter import FileReport, Finding, Linter, Range, all_rules
from runtime_checker.probe.events import Found, LibraryTraced, Place, Raised, Shown, WaitingForEdits
from runtime_checker.probe.plan import Plan
from runtime_checker.records.record import FunctionRecord
from runtime_checker.retracing.diagnosis import Diagnosis, Period, diagnose
from runtime_checker.retracing.remedies import Advice
from runtime_checker.running.environment import expected_environment, other_pin, unexpected_environment
from runtime_checker.running.program import Program
from runtime_checker.running.project_files import files_to_lint, lintable, with_reports_of
from runtime_checker.running.session import Run, Session
from runtime_checker.verify import library, other_scripts
from runtime_checker.verify.failures import Failure, failure_of
from runtime_checker.verify.run_findings import combined, found_by_run
from runtime_checker.verify.verdicts.claims import Claims
from runtime_checker.verify.verdicts.judging import Verdict, judge

_NOT_FINITE = re.compile(r'Detected Infinity or NaN in output \d+ of (?:graph|eagerly-executing) op "(\w+)"')
_HAD = re.compile(r"Tensor had (.*?) values")


@dataclass(frozen=True)
class NotFinite:
    op: str
    values: str
    place: Place | None


@dataclass(frozen=True)
class Verification:
    run: Run
    verdicts: Sequence[Verdict]
    max_traces: int | None = None
    show_libraries: bool = False
    period: Period = field(default_factory=Period)
    other_pin: Range | None = None
    """The releases that the project pins, if the one that ran is not among them."""
    rejected: Mapping[str, Advice] = field(default_factory=dict)
    show_not_reached: bool = False

    def with_rejections(self, reasons: Mapping[str, str]) -> Verification:
        """Takes back the advice that `--fix` has disproved. `reasons` says why, by the function's id."""
        rejected = {id: Advice(f"the usual edit does not hold here: {why}") for id, why in reasons.items()}
        verdicts = list(self.verdicts)
        for index, verdict in enumerate(verdicts):
            functions = {self.run.record.traces[trace].function for trace in verdict.retraces}
            for id in rejected.keys() & functions:
                finding = replace(verdict.finding, help=rejected[id].text, fix=None)
                verdicts[index] = replace(verdict, finding=finding)
        return replace(self, verdicts=verdicts, rejected=rejected)

    @property
    def functions(self) -> list[FunctionRecord]:
        """Lists the user's functions, Keras's steps, and any others that TensorFlow warned about."""
        return [
            function
            for function in self.run.record.functions
            if self._has_budget(function) or function.warnings
        ]

    def _has_budget(self, function: FunctionRecord) -> bool:
        is_asked_for = function.has_budget or self.show_libraries
        return not function.definition.library or (is_asked_for and bool(function.traces))

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return diagnose(self.run, self.functions, self.period, self.rejected)

    @cached_property
    def failure(self) -> Failure | None:
        return failure_of(self.run, self.verdicts)

    @property
    def predicted(self) -> frozenset[str]:
        """The retraces that findings predicted."""
        return frozenset().union(*(verdict.retraces for verdict in self.verdicts))

    @property
    def devices(self) -> list[str]:
        return sorted({device for function in self.run.record.functions for device in function.devices})

    def insides(self, function: FunctionRecord, what: str) -> list[str]:
        """Returns the texts that `--show` asked for."""
        shown = (event for event in self.run.record.all(Shown) if event.function == function.definition.id)
        return list(dict.fromkeys(event.text for event in shown if event.what == what))

    @property
    def over_budget(self) -> list[FunctionRecord]:
        limit = self.max_traces
        budgeted = filter(self._has_budget, self.functions)
        return [function for function in budgeted if limit is not None and function.budget_used > limit]

    @property
    def not_finite(self) -> NotFinite | None:
        """The first NaN or infinity, if `--check-numerics` found one."""
        if not self.run.plan.check_numerics:
            return None
        for error in self.run.record.all(Raised):
            if match := _NOT_FINITE.search(error.raw):
                had = _HAD.search(error.raw)
                return NotFinite(
                    match[1], had[1] if had else "NaN or Inf", next(iter(error.origin or error.stack), None)
                )
        return None

    @property
    def passed(self) -> bool:
        is_confirmed = any(verdict.outcome == "confirmed" for verdict in self.verdicts)
        has_failed = self.run.ending.failed or any(export.is_bad for export in self.run.exports)
        return not (is_confirmed or self.over_budget or self.not_finite or has_failed)


# Gets the run as far as it has come, when a process of it has ended and waits for edits to prove.
OnWaiting = Callable[[WaitingForEdits, Verification], None]


def run_and_judge(
    program: Program,
    linter: Linter,
    plan: Plan,
    timeout: float | None,
    keep_stdout: bool,
    on_waiting: OnWaiting | None = None,
) -> Verification:
    with Session(program, plan.device, linter.workspace) as session:
        opened = time.perf_counter()
        claims, configuration = Claims(session.sources), linter.configuration
        expected = expected_environment(session.import_path, configuration)
        configuration.assume_running(expected)
        named = files_to_lint(program, linter.workspace, configuration.roots)
        paths = lintable(named, linter, program.is_notebook)
        reports = with_reports_of(paths, linter, {})
        for path in paths:
            session.sources.text(os.path.realpath(path))
        findings = linter.findings(reports, at_helpers=True)
        _add(claims, findings, watched=True)
        began, started = time.time(), time.perf_counter()

        def answer(waiting: WaitingForEdits, so_far: Run) -> None:
            verdicts = [judge(claim, so_far.record, session.sources) for claim in claims.claims]
            if on_waiting:
                on_waiting(waiting, Verification(so_far, verdicts, period=Period(began)))

        run = session.run(
            replace(plan, watches=claims.watches, suspects=claims.suspects),
            timeout,
            keep_stdout,
            answer if on_waiting else None,
        )
        seconds = time.perf_counter() - started
        run = session.with_exports(run)
        period = Period(began, seconds - run.saving_seconds, linting=started - opened)
        late = _unlinted_files(run, set(map(os.path.realpath, paths)))
        if actual := unexpected_environment(run, expected):
            configuration.assume_running(actual)
            late += paths
        if late:
            reports = with_reports_of(lintable(late, linter, program.is_notebook), linter, reports)
            before, findings = findings, linter.findings(reports, at_helpers=True)
            _add(claims, [finding for finding in findings if finding not in before], watched=False)
        standing = [claim for claim in claims.claims if not actual or claim.finding in findings]
        verdicts = [judge(claim, run.record, session.sources) for claim in standing]
        verdicts += other_scripts.confirmed_retraces(run, verdicts, linter, reports)
        found = found_by_run(run.record, session.sources, library.mistakes(run, verdicts))
        verdicts = combined(verdicts, _admitted(found, linter, reports))
        return Verification(run, verdicts, period=period, other_pin=other_pin(run, paths, configuration))


def _admitted(found: Sequence[Verdict], linter: Linter, reports: Mapping[Path, FileReport]) -> list[Verdict]:
    """Leaves out what the settings, a `noqa` or the baseline do."""
    kept = linter.admitted([verdict.finding for verdict in found], reports) if found else []
    evidence = {_key(verdict.finding): verdict.evidence for verdict in found}
    return [Verdict(finding, "confirmed", evidence[_key(finding)]) for finding in kept]


def _key(finding: Finding) -> Hashable:
    return os.path.realpath(finding.filename), finding.cell, finding.location, finding.code, finding.subject


def _add(claims: Claims, findings: Sequence[Finding], watched: bool) -> None:
    for finding in findings:
        claims.add(finding, all_rules()[finding.code].evidence, watched)


def _unlinted_files(run: Run, linted: set[str]) -> list[Path]:
    """Finds the files that the program reached in a way that its imports did not show."""
    places = [definition.place for definition in run.record.definitions.values() if not definition.library]
    places += [place for trace in run.record.traces.values() for place in trace.callers]
    places += [found.place for found in run.record.all(Found)]
    places += [traced.error.stack[0] for traced in run.record.all(LibraryTraced) if traced.error]
    names = {os.path.realpath(run.sources.span(place).filename) for place in places} - linted
    return [Path(name) for name in sorted(names) if name.endswith(".py") and os.path.isfile(name)]
