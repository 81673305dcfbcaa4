"""What every front end calls: from paths to findings."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tf_lint.config.configuration import Configuration
from tf_lint.config.selection import UNUSED_NOQA
from tf_lint.detections import Detection
from tf_lint.engine.cache import Cache
from tf_lint.engine.guarded_modules import without_guarded_modules
from tf_lint.engine.merging import merge, reading_order
from tf_lint.engine.records import FileReport, Target, without_callers
from tf_lint.engine.unused_noqa import has_syntax_error, unused_noqas
from tf_lint.finding import Finding
from tf_lint.source.discovery import find_files
from tf_lint.source.workspace import Workspace

if TYPE_CHECKING:
    from tf_lint.engine.baseline import Comparison
    from tf_lint.engine.baseline_file import Baseline
    from tf_lint.engine.checker import Checker
    from tf_lint.engine.importers import ImportGraph, ImportReader

Reports = Mapping[Path, FileReport]

_BYTES_WORTH_A_WORKER = 100_000  # about twice what is parsed in the time that a worker takes to start


@dataclass
class Linter:
    configuration: Configuration = field(default_factory=Configuration)
    jobs: int | None = 1
    """`None`: as many as the cores and the amount of code justify."""
    use_cache: bool = False
    honour_noqa: bool = True
    honour_baseline: bool = True
    lists_traced: bool = False
    lists_skips: bool = False
    on_progress: Callable[[int, int], None] = lambda done, total: None

    @property
    def workspace(self) -> Workspace:
        return self.configuration.workspace

    def target(self, path: str | os.PathLike[str]) -> Target:
        """It holds the settings of the moment, so make it anew after a change."""
        absolute = Path(os.path.abspath(path))
        options = self.configuration.options_for_file(absolute)
        return Target(absolute, options, self.lists_traced, self.lists_skips)

    def find_targets(self, paths: Iterable[str | os.PathLike[str]]) -> list[Target]:
        """Each file once, sorted. A path that does not exist is kept, so that it is reported."""
        files: list[Path] = []
        for path in (Path(os.path.abspath(path)) for path in paths):
            if not self.is_excluded(path):
                files += self._files_in(path) if self.workspace.is_folder(path) else [path]
        by_real_path: dict[str, Path] = {}
        for file in sorted(files, key=lambda file: (os.path.islink(file), file.parts)):
            by_real_path.setdefault(os.path.realpath(file), file)
        return [self.target(file) for file in sorted(by_real_path.values(), key=lambda file: file.parts)]

    def is_excluded(self, named: Path) -> bool:
        return self.configuration.settings(named.parent).excludes_named(named)

    def callers_of(self, modules: Collection[Path]) -> set[Path]:
        """The files of their projects that import them, directly or through other files."""
        roots = frozenset(self.configuration.roots(path.parent)[0] for path in modules)
        return self.workspace.remember(self._import_graph, roots).importers_of(modules)

    def callers_for(self, targets: Sequence[Target], always: bool = False) -> list[Target]:
        """The further files that `with-callers` asks for."""
        paths = [target.path for target in targets]
        wanted = [path for path in paths if always or self.configuration.settings(path.parent).with_callers]
        if not wanted:
            return []
        named = set(map(os.path.realpath, paths))
        callers = sorted(self.callers_of(wanted))
        return [self.target(path) for path in callers if os.path.realpath(path) not in named]

    def baseline_for(self, folder: Path) -> Baseline | None:
        """Raises `ConfigError` if the settings name one that cannot be used."""
        path = self.configuration.settings(folder).baseline
        if path is None or not self.honour_baseline:
            return None
        from tf_lint.engine.baseline_file import read_baseline

        return self.workspace.remember(read_baseline, path, self.workspace)

    def check(self, targets: Sequence[Target], callers: Sequence[Target] = ()) -> dict[Path, FileReport]:
        """Of what the callers show, only the findings in or through the targets will be reported."""
        targets = [*targets, *callers]
        cache = self._open_cache() if self.use_cache else None
        reports = {}
        for target in targets:
            if cache and (report := cache.load(target)):
                reports[target.path] = report
        pending = [target for target in targets if target.path not in reports]
        try:
            for done, (target, report) in enumerate(self._check_afresh(pending), 1):
                reports[target.path] = report
                if cache:
                    cache.add(target, report)
                self.on_progress(done, len(pending))
        finally:
            if cache:
                cache.save()
        return reports | {caller.path: replace(reports[caller.path], is_caller=True) for caller in callers}

    def findings(self, reports: Reports, at_helpers: bool = False) -> list[Finding]:
        """What the settings, the `noqa` comments and the baseline leave of the reports, in reading order."""
        return self.against_baselines(reports, at_helpers)[0]

    def admitted(self, found: Sequence[Finding], reports: Reports) -> list[Finding]:
        """What the settings, `noqa` comments and baseline leave of findings that a run has shown."""
        paths = {os.path.realpath(path): path for path in reports}
        extended = dict(reports)
        for finding in found:
            # A file with no report is excluded, or is not the project's.
            if path := paths.get(os.path.realpath(finding.filename)):
                detections = (*extended[path].detections, Detection(replace(finding, filename=str(path))))
                extended[path] = replace(extended[path], detections=detections)
        return [finding for finding in self.findings(extended, at_helpers=True) if finding.source == "run"]

    def against_baselines(
        self, reports: Reports, at_helpers: bool = False
    ) -> tuple[list[Finding], list[Comparison]]:
        """The new findings, and how each baseline of the checked files has fared."""
        findings = self.all_findings(reports, at_helpers)
        folders = sorted({path.parent for path in without_callers(reports)})
        groups: dict[Baseline, list[Finding]] = {each: [] for each in map(self.baseline_for, folders) if each}
        if not groups:
            return findings, []
        from tf_lint.engine.baseline import compare, mistakes_among

        for finding in findings:
            home, shown = Path((finding.origin or finding).filename), Path(finding.filename)
            if baseline := self.baseline_for(home.parent) or self.baseline_for(shown.parent):
                groups.setdefault(baseline, []).append(finding)
        comparisons = [
            compare(baseline, mistakes_among(group, baseline, self.workspace), self.workspace)
            for baseline, group in groups.items()
        ]
        old = {
            id(finding) for each in comparisons for mistake in each.accepted for finding in mistake.findings
        }
        return [finding for finding in findings if id(finding) not in old], comparisons

    def all_findings(self, reports: Reports, at_helpers: bool = False) -> list[Finding]:
        """Also those that a baseline accepts."""
        findings = merge(reports, self.configuration, self.honour_noqa, at_helpers)
        findings = without_guarded_modules(findings, self.configuration, self.callers_of)
        if self.honour_noqa:
            findings += self._unused_noqas(reports)
        return sorted(findings, key=reading_order)

    def fully_seen(self, paths: Collection[Path], reports: Reports) -> set[Path]:
        """Those of the checked files in which no further code could bring about a finding."""
        complete = {path for path, report in reports.items() if report.is_complete}
        seen = {path for path in paths if path in complete and not self._has_broken_import(path, reports)}
        if seen and not self.callers_of(seen) <= complete:
            return {path for path in seen if self.callers_of([path]) <= complete}
        return seen

    @cached_property
    def _checker(self) -> Checker:
        from tf_lint.engine.checker import Checker  # a cached run needs none of the analysis

        return Checker(self.workspace)

    @cached_property
    def _import_reader(self) -> ImportReader:
        from tf_lint.engine.importers import ImportReader

        return ImportReader(self.workspace)

    def _import_graph(self, roots: frozenset[Path]) -> ImportGraph:
        from tf_lint.engine.importers import ImportGraph

        files = {file for root in roots for file in self._files_in(root)}
        return ImportGraph(self._import_reader.read(files), self.configuration)

    def _open_cache(self) -> Cache:
        cache = Cache(self.configuration.cache_dir(), self.workspace)
        # An entry is filed under what the disk holds now, so no earlier read may go into it.
        self.workspace.invalidate()
        return cache

    def _files_in(self, folder: Path) -> Iterator[Path]:
        settings = self.configuration.settings
        return find_files(
            self.workspace,
            folder,
            lambda path: settings(path.parent).excludes(path),
            settings(folder).respect_gitignore,
        )

    def _check_afresh(self, targets: Sequence[Target]) -> Iterator[tuple[Target, FileReport]]:
        count = min(len(targets), self.jobs or _useful_jobs(targets))
        if count > 1:
            from tf_lint.engine.workers import check_in_workers

            return check_in_workers(targets, count, self.workspace)
        return ((target, self._checker.check(target)) for target in targets)

    def _unused_noqas(self, reports: Reports) -> list[Finding]:
        """TF002. It may check further files, to see whether they need a helper's comment."""
        judged = {
            path: report
            for path, report in without_callers(reports).items()
            if report.noqas and self.configuration.settings(path.parent).reports(UNUSED_NOQA, path)
        }
        suspects = {Path(finding.filename) for finding in unused_noqas(judged, reports.values())}
        if not suspects:
            return []
        # A helper's comment may be for a caller that is not among the files being checked.
        callers = self.callers_of(suspects)
        witnesses = {**reports, **self.check([self.target(path) for path in sorted(callers - set(reports))])}
        findings = unused_noqas(judged, witnesses.values())
        sure = self.fully_seen({Path(finding.filename) for finding in findings}, witnesses)
        return [finding for finding in findings if Path(finding.filename) in sure]

    def _has_broken_import(self, path: Path, reports: Reports) -> bool:
        """Also in a file that reaches this one."""
        users = [report for report in reports.values() if str(path) in report.dependencies]
        imports = {file for report in (reports[path], *users) for file in report.dependencies}
        imports -= {str(checked) for checked, report in reports.items() if report.is_complete}
        return any(self.workspace.remember(has_syntax_error, file, self.workspace) for file in imports)


def _useful_jobs(targets: Sequence[Target]) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    size = sum(os.path.getsize(target.path) for target in targets if os.path.isfile(target.path))
    return min(cores, 1 + size // _BYTES_WORTH_A_WORKER, 60)  # Windows waits on 63 handles at most
