"""The engine's front door: from paths to findings."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tf_lint.config.configuration import Configuration
from tf_lint.config.selection import UNUSED_NOQA
from tf_lint.engine.cache import Cache
from tf_lint.engine.checker import Checker
from tf_lint.engine.merging import merge, reading_order
from tf_lint.engine.records import FileReport, Target
from tf_lint.engine.unused_noqa import possible_importers, unused_noqas
from tf_lint.finding import Finding
from tf_lint.source.discovery import find_files

Reports = Mapping[Path, FileReport]

_BYTES_WORTH_A_WORKER = 100_000  # about twice what is parsed in the time that a worker takes to start


@dataclass
class Linter:
    configuration: Configuration = field(default_factory=Configuration)
    jobs: int | None = 1
    """`None`: as many as the cores and the amount of code justify."""
    use_cache: bool = False
    honour_noqa: bool = True
    list_traced: bool = False
    on_progress: Callable[[int, int], None] = lambda done, total: None
    _checker: Checker = field(default_factory=Checker, init=False)
    _witnesses: dict[Path, FileReport] = field(default_factory=dict, init=False)

    def target(self, path: str | os.PathLike[str], content: bytes | str | None = None) -> Target:
        absolute = Path(os.path.abspath(path))
        return Target(
            absolute, self.configuration.analysis_options(absolute.parent), content, self.list_traced
        )

    def find_targets(self, paths: Iterable[str | os.PathLike[str]]) -> list[Target]:
        """Each file once, sorted. A path that does not exist is kept, so that it is reported."""
        files: list[Path] = []
        for path in (Path(os.path.abspath(path)) for path in paths):
            if not self.is_excluded(path):
                files += self._files_in(path) if os.path.isdir(path) else [path]
        by_content: dict[str, Path] = {}
        for file in sorted(files, key=lambda file: (os.path.islink(file), file.parts)):
            by_content.setdefault(os.path.realpath(file), file)
        return [self.target(file) for file in sorted(by_content.values(), key=lambda file: file.parts)]

    def is_excluded(self, named: Path) -> bool:
        return self.configuration.settings(named.parent).excludes_named(named)

    def check(self, targets: Sequence[Target]) -> dict[Path, FileReport]:
        cache = Cache(self.configuration.cache_dir()) if self.use_cache else None
        reports = {}
        for target in targets:
            if cache and target.content is None and (report := cache.load(target)):
                reports[target.path] = report
        pending = [target for target in targets if target.path not in reports]
        try:
            for done, (target, report) in enumerate(self._check_afresh(pending), 1):
                reports[target.path] = report
                if cache and target.content is None:
                    cache.add(target, report)
                self.on_progress(done, len(pending))
        finally:
            if cache:
                cache.save()
        return reports

    def findings(self, reports: Reports, at_helpers: bool = False) -> list[Finding]:
        """What the settings and the `noqa` comments leave of the reports, in reading order."""
        findings = merge(reports, self.configuration, self.honour_noqa, at_helpers)
        if self.honour_noqa:
            findings += self._unused_noqas(reports)
        return sorted(findings, key=reading_order)

    def forget_files(self) -> None:
        """Call it after changing a file."""
        self._checker = Checker()
        self._witnesses.clear()

    def _files_in(self, folder: Path) -> Iterator[Path]:
        settings = self.configuration.settings
        return find_files(
            folder, lambda path: settings(path.parent).excludes(path), settings(folder).respect_gitignore
        )

    def _check_afresh(self, targets: Sequence[Target]) -> Iterator[tuple[Target, FileReport]]:
        count = min(len(targets), self.jobs or _useful_jobs(targets))
        if count > 1:
            from tf_lint.engine.workers import check_in_workers

            return check_in_workers(targets, count)
        return ((target, self._checker.check(target)) for target in targets)

    def _unused_noqas(self, reports: Reports) -> list[Finding]:
        judged = {
            path: report
            for path, report in reports.items()
            if report.noqas and self.configuration.settings(path.parent).reports(UNUSED_NOQA, path)
        }
        suspects = {Path(finding.filename) for finding in unused_noqas(judged, reports.values())}
        if not suspects:
            return []
        # A helper's comment may be for a caller that is not among the files being checked.
        roots = {self.configuration.roots(path.parent)[0] for path in suspects}
        project = {file for root in roots for file in self._files_in(root)}
        callers = (
            sorted(set(possible_importers(suspects, project)) - set(reports))
            if project - set(reports)
            else []
        )
        self._witnesses |= self.check([self.target(path) for path in callers if path not in self._witnesses])
        return unused_noqas(judged, [*reports.values(), *(self._witnesses[path] for path in callers)])


def _useful_jobs(targets: Sequence[Target]) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    size = sum(os.path.getsize(target.path) for target in targets if os.path.isfile(target.path))
    return min(cores, 1 + size // _BYTES_WORTH_A_WORKER, 60)  # Windows waits on 63 handles at most
