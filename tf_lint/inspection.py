"""Runs the rules over one file and what it reaches, and turns their reports into findings."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path

from tf_lint.analysis.code_file import CodeFile
from tf_lint.analysis.context import Invocation
from tf_lint.analysis.limits import Skip, SkipReason
from tf_lint.analysis.options import AnalysisOptions
from tf_lint.analysis.project import Files, Project
from tf_lint.analysis.releases import FIRST_WITH_KERAS_3, KERAS_3, LAST_TENSORFLOW_1, SWITCHED_TO_KERAS_2
from tf_lint.analysis.site import Site
from tf_lint.detections import Detection, SkippedCode, TracedFunction
from tf_lint.explanation import finding_for, why_traced
from tf_lint.finding import Span
from tf_lint.rule_runner import Outcome
from tf_lint.rules.base import Report
from tf_lint.rules.release_signs import imported_companions
from tf_lint.source.file import SourceFile, UnreadableError
from tf_lint.source.workspace import Workspace
from tf_lint.walks import run_rules


@dataclass(frozen=True)
class Inspection:
    detections: tuple[Detection, ...]
    traced: tuple[TracedFunction, ...]
    skipped: tuple[SkippedCode, ...]
    dependencies: Set[str]
    """Every other path that was read, or looked for."""
    unparsed: Sequence[UnreadableError] = ()
    """For each function that is valid Python, but that LibCST refuses."""
    old_release: str = ""
    """The release before Keras 3 that the file was checked for and why, if that had a bearing."""
    companions: tuple[str, ...] = ()
    """The packages built on Keras 2 that the file imports."""


class Inspector:
    """One for each process and workspace: it keeps the modules that it has parsed."""

    def __init__(self, workspace: Workspace) -> None:
        self._files = Files(workspace)

    def read(self, path: Path) -> SourceFile:
        return self._files.read(path).source

    def inspect(
        self, path: Path, options: AnalysisOptions, lists_traced: bool = False, lists_skips: bool = False
    ) -> Inspection:
        """The traced functions and every skip are listed on request only, since their places take time."""
        self._files.trim()
        file = self._files.read(path)
        project = Project(self._files, file, options.roots)
        may_matter = (file.may_trace or not file.is_test) and project.reaches_tensorflow()
        if not may_matter and not options.graph_decorators:
            is_left_out = lists_skips and file.is_test and project.reaches_tensorflow()
            return Inspection((), (), (_skipped_test(file),) if is_left_out else (), project.dependencies)
        unparsed = [] if file.is_test else file.source.parse_fully()
        of_others: set[str] = set()

        def is_wanted(report: Report) -> bool:
            """A mistake that an imported file shows when checked alone is left to the check of that file."""
            if (home := report.site.file) is file:
                return True
            if _way_in(report, file) is None:
                return False
            its_own, its_dependencies = self._files.workspace.remember(self._alone, home.path, options)
            of_others.update(its_dependencies)
            return (report.rule.code, report.site.span) not in its_own

        outcome = run_rules(file, project, options, is_wanted)
        reports = outcome.reports + [replace(report, is_withheld=True) for report in outcome.withheld]
        detections = [_detection(report, file) for report in reports if is_wanted(report)]
        dependencies = project.dependencies | (of_others - {str(file.path)})
        traced = _traced(outcome) if lists_traced else ()
        skipped = tuple(_skipped(skip) for skip in outcome.skips if lists_skips or skip.hides_graph_code)
        return Inspection(
            tuple(detections),
            traced,
            skipped,
            dependencies,
            unparsed,
            _old_release(outcome),
            imported_companions(file),
        )

    def _alone(self, path: Path, options: AnalysisOptions) -> tuple[set[tuple[str, Span]], set[str]]:
        """Returns a file's own mistakes and its dependencies. Every importer asks, so it holds no tree."""
        file = self._files.read(path)
        project = Project(self._files, file, options.roots)

        def is_its_own(report: Report) -> bool:
            return report.site.file is file

        reports = filter(is_its_own, run_rules(file, project, options, is_its_own).reports)
        return {(report.rule.code, report.site.span) for report in reports}, project.dependencies


def _detection(report: Report, checked: CodeFile) -> Detection:
    way_in = None if report.site.file is checked else _way_in(report, checked)
    via = way_in.span if way_in else None
    return Detection(
        finding_for(report), via, report.is_behind_eager_mode, report.rule.yields_to, report.is_withheld
    )


def _old_release(outcome: Outcome) -> str:
    versions = outcome.versions
    if versions.tensorflow.newest <= LAST_TENSORFLOW_1:
        return versions.tensorflow.described("TensorFlow")
    if outcome.asked_for_keras and versions.keras.newest < KERAS_3:
        return versions.described_keras()
    if outcome.asked_for_keras and versions.tensorflow.newest < FIRST_WITH_KERAS_3:
        return versions.tensorflow.described("TensorFlow")
    is_switched = outcome.met_legacy_switch or (outcome.asked_for_keras and versions.tf_keras == "legacy")
    return SWITCHED_TO_KERAS_2 if is_switched else ""


def _way_in(report: Report, file: CodeFile) -> Site | None:
    """The last place in the checked file on the way to a report."""
    regions = [region for region in reversed(report.context.regions) if region.site.file is file]
    calls = [region for region in regions if type(region) is Invocation]
    return (calls or regions)[0].site if regions else None


def _traced(outcome: Outcome) -> tuple[TracedFunction, ...]:
    return tuple(
        TracedFunction(function.qualified_name, function.heading.span, why_traced(context))
        for function, context in outcome.traced
    )


def _skipped(skip: Skip) -> SkippedCode:
    site, reason = skip.site, skip.reason
    name = skip.name or site.callee.text
    return SkippedCode(site.span, name, reason.kind, reason.value, skip.in_graph, skip.hides_graph_code)


def _skipped_test(file: CodeFile) -> SkippedCode:
    reason = SkipReason.PLAIN_TEST
    return SkippedCode(
        file.source.span_between(0, 0), file.path.stem, reason.kind, reason.value, False, False
    )
