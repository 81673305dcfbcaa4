"""Decides which walks a file gets, and which of their reports are findings.

A file is walked on the newest release that its project may use. Further walks, on other releases or without
a debugging switch, show what each report depends on.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tf_lint.analysis.code_file import CodeFile
from tf_lint.analysis.options import AnalysisOptions
from tf_lint.analysis.project import Project
from tf_lint.analysis.releases import (
    FIRST_WITH_KERAS_3,
    KERAS_3,
    LAST_KERAS_2,
    LAST_TENSORFLOW_1,
    NEWEST,
    TENSORFLOW_2,
    Range,
    Release,
    Versions,
)
from tf_lint.analysis.site import Site
from tf_lint.rule_runner import Outcome, most_specific, walk_with_rules
from tf_lint.rules.base import Report
from tf_lint.rules.setup.debug_mode_left_on import switches_eager_mode_on


def run_rules(
    file: CodeFile,
    project: Project,
    options: AnalysisOptions,
    is_wanted: Callable[[Report], bool] = lambda report: True,
) -> Outcome:
    """If eager mode is reported as left on, the file is walked without it too, so that it hides nothing.

    `is_wanted` tells which reports the caller will keep. No walk is made only to test the others.
    """
    outcome = _Walks(file, project, options, is_wanted).run()
    if not any(map(switches_eager_mode_on, outcome.reports)):
        return outcome
    traced = _Walks(file, project, replace(options, ignores_eager_switch=True), is_wanted).run()
    hidden = [
        replace(report, is_behind_eager_mode=True, fix=None)
        for report in _beyond(traced.reports, outcome.reports)
    ]
    return replace(traced, reports=outcome.reports + hidden, withheld=outcome.withheld)


@dataclass(frozen=True)
class _Walks:
    file: CodeFile
    project: Project
    options: AnalysisOptions
    is_wanted: Callable[[Report], bool]
    needed: set[Site] = field(default_factory=set)

    def run(self) -> Outcome:
        versions = self.options.versions
        first = self._walk(versions)
        spans_both = versions.is_open and versions.keras.oldest < KERAS_3 <= versions.keras.newest
        if spans_both and (reason := first.signs.of_old_package):
            outcome = self._on_keras_2(first, versions.tensorflow.oldest, reason)
        elif spans_both and first.signs.of_keras_2:
            outcome = self._up_to_lost_imports(first, versions.tensorflow.oldest)
        elif versions.is_known:
            outcome = self._on_known(first)
        elif reason := first.signs.of_keras_3:
            outcome = self._on_known(self._again(first, FIRST_WITH_KERAS_3, NEWEST["tensorflow"], reason))
        elif reason := first.signs.of_keras_2:
            outcome = self._on_keras_2(first, TENSORFLOW_2, reason)
        else:
            outcome = self._on_every_tensorflow_2(first)
        may_be_old = versions.may_be_tensorflow_1 or not versions.is_known
        if may_be_old and first.signs.of_tensorflow_1 and self._has_wanted(outcome):
            outcome = self._narrowed(outcome, self._between(LAST_TENSORFLOW_1, LAST_TENSORFLOW_1))
        reports = most_specific(outcome.reports)
        withheld = _beyond(most_specific([*outcome.reports, *outcome.withheld]), outcome.reports)
        return replace(outcome, reports=reports, withheld=withheld)

    def _has_wanted(self, outcome: Outcome) -> bool:
        return any(map(self.is_wanted, outcome.reports))

    def _on_known(self, outcome: Outcome) -> Outcome:
        """Notes on each report whether the choice of Keras is what brings it about."""
        outcome = self._with_either_tf_keras(outcome)
        if outcome.asked_for_keras and self._has_wanted(outcome):
            regardless = self._walk(outcome.versions.with_other_keras()).reports
            for report in _beyond(outcome.reports, regardless):
                report.assumes += (outcome.versions.described_keras(),)
        return outcome

    def _on_keras_2(self, first: Outcome, oldest: Release, reason: str) -> Outcome:
        outcome = self._on_known(self._again(first, min(oldest, LAST_KERAS_2), LAST_KERAS_2, reason))
        return replace(outcome, withheld=_beyond(first.reports, outcome.reports))

    def _up_to_lost_imports(self, first: Outcome, oldest: Release) -> Outcome:
        """The code is for Keras 2, yet the pins let pip install Keras 3, on which it fails at an import."""
        outcome = self._on_keras_2(first, oldest, first.signs.of_keras_2)
        imports = [report for report in outcome.withheld if report.site in first.signs.lost_imports]
        for report in imports:
            report.assumes += (first.versions.described_keras(),)
        return replace(
            outcome, reports=outcome.reports + imports, withheld=_beyond(outcome.withheld, imports)
        )

    def _on_every_tensorflow_2(self, outcome: Outcome) -> Outcome:
        """What holds on the newest, on the last with Keras 2 and on the first is taken to hold on all."""
        outcome = self._with_either_tf_keras(outcome)
        if outcome.asked_for_keras and self._has_wanted(outcome):
            outcome = self._narrowed(outcome, self._between(TENSORFLOW_2, LAST_KERAS_2))
        assuming = [report for report in outcome.reports if report.assumes]
        if any(map(self.is_wanted, assuming)):
            others = {
                report.key: report for report in self._walk(self._between(TENSORFLOW_2, TENSORFLOW_2)).reports
            }
            for report in assuming:
                if report.key in others and others[report.key].message == report.message:
                    report.assumes = ()
            outcome = _withholding(outcome, [report for report in assuming if report.key not in others])
        return outcome

    def _with_either_tf_keras(self, outcome: Outcome) -> Outcome:
        if not (outcome.met_either_keras and self._has_wanted(outcome)):
            return outcome
        narrowed = self._narrowed(outcome, replace(outcome.versions, tf_keras="legacy"))
        # A program that sets the switch on some paths has dealt with Keras 3 itself.
        return narrowed if outcome.versions.tf_keras == "either" else replace(narrowed, withheld=[])

    def _narrowed(self, outcome: Outcome, versions: Versions) -> Outcome:
        """Withholds the reports that a walk on these releases does not make."""
        others = {report.key: report for report in self._walk(versions).reports}
        outcome = _withholding(outcome, [report for report in outcome.reports if report.key not in others])
        return replace(outcome, reports=[_on_both(report, others[report.key]) for report in outcome.reports])

    def _again(self, first: Outcome, oldest: Release, newest: Release, reason: str) -> Outcome:
        versions = self._between(oldest, newest, reason)
        is_unchanged = not first.reports and (newest == NEWEST["tensorflow"] or not first.asked_for_keras)
        return replace(first, versions=versions) if is_unchanged else self._walk(versions)

    def _between(self, oldest: Release, newest: Release, reason: str = "") -> Versions:
        versions = Versions.of_tensorflow(
            Range(oldest, newest, reason), is_legacy=self.options.versions.tf_keras == "legacy"
        )
        return replace(versions, keras=replace(versions.keras, source=reason))

    def _walk(self, versions: Versions) -> Outcome:
        """Walks the file, and again while graph code uses something that a skipped call has made."""
        limits = self.options.limits
        for _ in range(limits.further_walks + 1):
            options = replace(
                self.options, versions=versions, limits=replace(limits, needed=frozenset(self.needed))
            )
            outcome = walk_with_rules(self.file, self.project, options)
            wanted = {skip.site for skip in outcome.skips if skip.is_needed and skip.reason.yields_to_need}
            new = wanted - self.needed
            if not new or (self.needed and len(new) > limits.late_needs):
                break
            self.needed.update(wanted)
        return outcome


def _withholding(outcome: Outcome, reports: list[Report]) -> Outcome:
    return replace(outcome, reports=_beyond(outcome.reports, reports), withheld=outcome.withheld + reports)


def _on_both(newer: Report, older: Report) -> Report:
    """Returns the report in words that are true of both releases, or else say which one they assume."""
    both = replace(newer, fix=older.fix and newer.fix)
    return both if newer.assumes else replace(both, message=older.message)


def _beyond(reports: list[Report], others: list[Report]) -> list[Report]:
    taken = {report.key for report in others}
    return [report for report in reports if report.key not in taken]
