"""Sends one walk's events to the rules, and keeps the reports that stand."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from tf_lint.analysis.options import AnalysisOptions
from tf_lint.analysis.project import Project
from tf_lint.analysis.site import CodeFile, Site
from tf_lint.rules import all_rules
from tf_lint.rules.base import Report

if TYPE_CHECKING:
    from tf_lint.analysis.walk.state import EntryPoints


def run_rules(file: CodeFile, project: Project, options: AnalysisOptions) -> tuple[list[Report], EntryPoints]:
    from tf_lint.analysis.entries import walk_file

    reports: list[Report] = []
    rules = [rule(reports) for rule in all_rules().values()]

    @cache
    def handlers(hook: str, in_graph: bool) -> list[Callable[[Any], None]]:
        return [getattr(rules[index], hook) for index in _subscribers(hook, in_graph)]

    entry_points = walk_file(file, project, options, handlers)
    for rule in rules:
        rule.finish()
    distinct: dict[tuple[str, Site], Report] = {}
    # Rules go through sets of marks, so the order of their reports is not fixed; that of the walk is.
    for report in sorted(reports, key=lambda each: [region.time for region in each.context.regions]):
        if _stands(report, file, entry_points):
            distinct.setdefault((report.rule.code, report.site), report)
    return _most_specific(list(distinct.values())), entry_points


@cache
def _subscribers(hook: str, in_graph: bool) -> list[int]:
    rules = enumerate(all_rules().values())
    return [index for index, rule in rules if hasattr(rule, hook) and (in_graph or rule.watches_eager_code)]


def _stands(report: Report, checked: CodeFile, entry_points: EntryPoints) -> bool:
    rule, context = report.rule, report.context
    if context.is_importing or (report.unless is not None and report.unless()):
        return False
    if not rule.applies_to_tests and (checked.is_test or report.site.file.is_test):
        return False
    if rule.predicts_exception:
        return not context.tolerates_errors
    return not (context.trace and context.trace.is_functional and entry_points.trains_eagerly)


def _most_specific(reports: list[Report]) -> list[Report]:
    """One mistake gets one finding."""
    if len(reports) < 2:
        return reports

    def line(report: Report) -> tuple[CodeFile, int | None, int]:
        span = report.site.span
        return report.site.file, span.cell, span.location.row

    taken = {(each.rule.code, line(each)) for each in reports}
    return [each for each in reports if not any((code, line(each)) in taken for code in each.rule.yields_to)]
