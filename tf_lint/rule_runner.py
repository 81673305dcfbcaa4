"""Sends one walk's events to the rules, and keeps the reports that stand."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from tf_lint.analysis.code_file import CodeFile
from tf_lint.analysis.context import Context, Invocation, Trace
from tf_lint.analysis.events import Event, LibraryCall
from tf_lint.analysis.limits import Skip
from tf_lint.analysis.objects import Function
from tf_lint.analysis.options import AnalysisOptions
from tf_lint.analysis.project import Project
from tf_lint.analysis.releases import Versions
from tf_lint.analysis.site import Site
from tf_lint.analysis.world import World
from tf_lint.crashes import describe_crash
from tf_lint.rules import all_rules
from tf_lint.rules.base import Report, Rule
from tf_lint.rules.files.unreadable_file import UnreadableFile
from tf_lint.rules.release_signs import ReleaseSigns

if TYPE_CHECKING:
    from tf_lint.analysis.walk.entry_points import EntryPoints


@dataclass(frozen=True)
class Outcome:
    reports: list[Report]
    traced: Collection[tuple[Function, Context]]
    """Each function that is graph code, with the first context in which it was."""
    skips: Collection[Skip]
    versions: Versions
    signs: ReleaseSigns
    asked_for_keras: bool
    met_either_keras: bool
    met_legacy_switch: bool
    withheld: list[Report] = field(default_factory=list)
    """These are no findings, since the project is not known to use a release on which they hold."""


def walk_with_rules(file: CodeFile, project: Project, options: AnalysisOptions) -> Outcome:
    from tf_lint.analysis.entries import walk_file

    world = World(file, options.versions, options.keras_backend)
    runner = _Runner(file, world)
    walk = walk_file(file, project, options, world, runner.send)
    distinct: dict[tuple[str, Site], Report] = {}
    # Rules go through sets of marks, so the order of their reports is not fixed; that of the walk is.
    for report in sorted(runner.finish(walk.entry_points), key=_time_of):
        distinct.setdefault(report.key, report)
    return Outcome(
        [*distinct.values(), *runner.crashes.reports],
        walk.entry_points.traced.values(),
        walk.budget.skips,
        options.versions,
        runner.signs,
        world.asked_for_keras,
        world.met_either_keras,
        world.met_legacy_switch,
    )


class _Runner:
    """A rule that raises is dropped for this file, with all that it has reported. The others go on."""

    def __init__(self, file: CodeFile, world: World) -> None:
        self._file = file
        self._rules = {kind: kind(world) for kind in all_rules().values()}
        self._hooks: dict[_Audience, list[tuple[Rule, Callable[[Event], None]]]] = {}
        self.crashes = UnreadableFile(world)
        self.signs = ReleaseSigns(file)

    def send(self, event: Event) -> None:
        context = event.context
        self.signs.hear(event)
        name = event.call.name if type(event) is LibraryCall else ""
        audience = _audience_for(event.hook, context.trace is not None, name)
        if (hooks := self._hooks.get(audience)) is None:
            rules = (self._rules[kind] for kind in audience.rules if kind in self._rules)
            hooks = self._hooks[audience] = [(rule, getattr(rule, event.hook)) for rule in rules]
        doubt = context.doubt
        for rule, hook in hooks:
            count = len(rule.reports) if doubt else None
            try:
                hook(event)
            except Exception as error:
                self._drop(rule, error, event.site)
            # A report may point elsewhere, but what set it off is in doubt.
            if count is not None and len(rule.reports) > count and _is_in_doubt(rule, context):
                del rule.reports[count:]

    def finish(self, entry_points: EntryPoints) -> list[Report]:
        standing: list[Report] = []
        for rule in list(self._rules.values()):
            try:
                rule.finish()
                standing += [report for report in rule.reports if _stands(report, self._file, entry_points)]
            except Exception as error:
                self._drop(rule, error, None)
        raising = {report.context.trace for report in standing if report.raises and report.rule.needs_graph}
        refuted = entry_points.refuted | (entry_points.refuted_if_raising & raising)
        return [each for each in standing if not (each.rule.needs_graph and each.context.trace in refuted)]

    def _drop(self, rule: Rule, error: Exception, site: Site | None) -> None:
        del self._rules[type(rule)]
        self._hooks.clear()
        self.crashes.report(
            site if site and site.file is self._file else Site(self._file, self._file.source.tree),
            Context(),
            f"file not checked for {rule.code}: {describe_crash(error)}",
            f"this is a fault in tf-lint: please report it with the file, and ignore {rule.code} meanwhile",
            subject=rule.code,
        )


@dataclass(frozen=True, eq=False)
class _Audience:
    """The rules that get one hook called. Most calls share one, so a walk binds few lists of methods."""

    hook: str
    rules: tuple[type[Rule], ...]


_audience: Callable[..., _Audience] = cache(_Audience)


@cache
def _audience_for(hook: str, in_graph: bool, call_name: str) -> _Audience:
    if call_name:
        rules = _audience_for(hook, in_graph, "").rules
        return _audience(hook, tuple(rule for rule in rules if rule.calls is None or call_name in rule.calls))
    listening = (rule for rule in all_rules().values() if in_graph or rule.watches_eager_code)
    return _audience(hook, tuple(rule for rule in listening if hasattr(rule, hook)))


def _time_of(report: Report) -> list[int]:
    return [region.time for region in report.context.regions]


def _is_in_doubt(rule: Rule, context: Context) -> bool:
    return rule.needs_graph if context.doubt == "eager" else context.doubt is not None


def _stands(report: Report, checked: CodeFile, entry_points: EntryPoints) -> bool:
    rule, context = report.rule, report.context
    if context.is_importing or _is_in_doubt(rule, context) or (report.unless is not None and report.unless()):
        return False
    if not rule.applies_to_tests and (checked.is_test or report.site.file.is_test):
        return False
    if report.raises:
        return not (report.raised_in.handles(*report.raises) or _is_shown_on_purpose(report))
    is_only_for_shapes = context.trace and context.trace.is_functional and entry_points.trains_eagerly
    return not (is_only_for_shapes and rule.needs_graph)


def _is_shown_on_purpose(report: Report) -> bool:
    origins = [region.call_site for region in report.raised_in.all(Trace)]
    origins += [region.site for region in report.raised_in.all(Invocation)][-1:]
    return any(site and _shows_error(site) for site in (report.site, *origins))


def _shows_error(statement: Site) -> bool:
    notebook = statement.file.source.notebook
    return bool(notebook and notebook.shown_errors and statement.span.cell in notebook.shown_errors)


def most_specific(reports: list[Report]) -> list[Report]:
    """One mistake gets one finding."""
    if len(reports) < 2:
        return reports

    def line(report: Report) -> tuple[CodeFile, int | None, int]:
        span = report.site.span
        return report.site.file, span.cell, span.location.row

    taken = {(report.rule.code, line(report)) for report in reports}
    return [
        report
        for report in reports
        if not any((code, line(report)) in taken for code in report.rule.yields_to)
    ]
