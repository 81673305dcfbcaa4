"""`tf-lint verify`: lints a program, runs it, and puts the two together."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from runtime_checker.probe.events import Place, Raised
from runtime_checker.probe.plan import Plan
from runtime_checker.record import FunctionRecord
from runtime_checker.running.program import Program
from runtime_checker.running.project_files import files_to_lint
from runtime_checker.running.session import Run, Session
from runtime_checker.verdicts.claims import Claims
from runtime_checker.verdicts.judging import Verdict, judge
from tf_lint.engine.linter import Linter
from tf_lint.finding import Finding
from tf_lint.rules import all_rules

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
    max_traces: int | None
    show_libraries: bool

    @property
    def functions(self) -> list[FunctionRecord]:
        functions = self.run.record.functions
        return [
            each for each in functions if not each.definition.library or (self.show_libraries and each.traces)
        ]

    @property
    def over_budget(self) -> list[FunctionRecord]:
        limit = self.max_traces
        return [each for each in self.functions if limit is not None and each.budget_used > limit]

    @property
    def not_finite(self) -> NotFinite | None:
        """The first NaN or infinity, if `--check-numerics` found one."""
        if not self.run.plan.check_numerics:
            return None
        for error in self.run.record.all(Raised):
            if match := _NOT_FINITE.search(error.message):
                had = _HAD.search(error.message)
                return NotFinite(
                    match[1], had[1] if had else "NaN or Inf", next(iter(error.origin or error.stack), None)
                )
        return None

    @property
    def passed(self) -> bool:
        is_confirmed = any(verdict.outcome == "confirmed" for verdict in self.verdicts)
        return not (is_confirmed or self.over_budget or self.not_finite or self.run.ending.failed)


def run_and_judge(
    program: Program, linter: Linter, plan: Plan, timeout: float | None, keep_stdout: bool
) -> tuple[Run, list[Verdict]]:
    with Session(program, plan.device) as session:
        claims = Claims(session.sources)
        targets = linter.find_targets(files_to_lint(program, session.sources, linter.configuration.roots))
        # Other notebooks in the folder cannot be what a command runs.
        reports = linter.check(
            [each for each in targets if program.is_notebook or each.path.suffix != ".ipynb"]
        )
        findings = linter.findings(reports, at_helpers=True)
        _add(claims, findings, watched=True)
        run = session.run(
            replace(plan, watches=claims.watches, suspects=claims.suspects), timeout, keep_stdout
        )
        if late := _unlinted_files(run, {os.path.realpath(path) for path in reports}):
            reports |= linter.check(linter.find_targets(late))
            _add(
                claims,
                [each for each in linter.findings(reports, at_helpers=True) if each not in findings],
                watched=False,
            )
        return run, [judge(claim, run.record, session.sources) for claim in claims.claims]


def _add(claims: Claims, findings: Sequence[Finding], watched: bool) -> None:
    for finding in findings:
        claims.add(finding, all_rules()[finding.code].evidence, watched)


def _unlinted_files(run: Run, linted: set[str]) -> list[Path]:
    """Files that the program reached in a way that its imports did not show."""
    places = [each.place for each in run.record.definitions.values() if not each.library]
    places += [place for trace in run.record.traces.values() for place in trace.callers]
    names = {os.path.realpath(run.sources.span(place).filename) for place in places} - linted
    return [Path(name) for name in sorted(names) if name.endswith(".py") and os.path.isfile(name)]
