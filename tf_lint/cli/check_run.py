"""One run of `tf-lint check`: what each of its modes does, and where the output goes."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tf_lint.analysis.releases import FIRST_WITH_KERAS_3
from tf_lint.cli import terminal
from tf_lint.cli.output_file import check_output_file, save
from tf_lint.cli.progress import ProgressBar
from tf_lint.config.configuration import Configuration
from tf_lint.config.selection import UNREADABLE_FILE
from tf_lint.engine.blockers import blockers_of
from tf_lint.engine.guarded_modules import without_guarded_modules
from tf_lint.engine.linter import Linter, Reports
from tf_lint.engine.merging import skipped_code, traced_functions, withheld_findings
from tf_lint.engine.records import Target, without_callers
from tf_lint.finding import Finding
from tf_lint.plurals import counted
from tf_lint.report.escaping import printable
from tf_lint.report.formats import AS_JSON, FOR_PEOPLE, render
from tf_lint.report.places import display_path
from tf_lint.report.summary import (
    render_releases,
    render_skipped,
    render_stale,
    render_statistics,
    render_summary,
    render_traced,
    render_unwalked,
)
from tf_lint.report.text import render_concise
from tf_lint.source.decoding import as_bytes

if TYPE_CHECKING:
    from tf_lint.engine.baseline import Comparison
    from tf_lint.engine.fixing import Rewriter


@dataclass(frozen=True)
class CheckRequest:
    """The flags that have no key in `[tool.tf-lint]`."""

    paths: Sequence[str]
    diff: bool
    add_noqa: bool
    write_baseline: Path | None
    ignore_baseline: bool
    ignore_noqa: bool
    statistics: bool
    show_traced: bool
    show_skipped: bool
    output_file: Path | None
    stdin_filename: str | None
    exit_zero: bool
    quiet: bool
    jobs: int | None
    no_cache: bool


class CheckRun:
    def __init__(self, request: CheckRequest, configuration: Configuration) -> None:
        self._request = request
        self._settings = configuration.settings(configuration.cwd)
        self._format = self._settings.output_format
        self._progress = ProgressBar(enabled=not request.quiet)
        self._linter = Linter(
            configuration,
            jobs=request.jobs,
            use_cache=not request.no_cache,
            honour_noqa=not request.ignore_noqa,
            honour_baseline=not (request.ignore_baseline or request.write_baseline),
            lists_traced=request.show_traced,
            lists_skips=request.show_skipped,
            on_progress=self._progress.update,
        )
        self._paths = request.paths or ["."]
        self._piped: Path | None = None
        self._report_stream = sys.stdout

    def run(self) -> bool:
        """Returns whether anything was found."""
        request = self._request
        listings = {
            "--statistics": request.statistics,
            "--show-traced": request.show_traced,
            "--show-skipped": request.show_skipped,
        }
        for flag, is_asked_for in listings.items():
            if is_asked_for and self._format not in FOR_PEOPLE + AS_JSON:
                raise click.UsageError(f"{flag} prints text or JSON, not {self._format}")
        targets = self._find_targets()
        self._fail_early(targets)
        if not targets and not request.quiet:
            terminal.complain("warning", "no Python files or notebooks to check")
        try:
            if request.show_traced:
                return self._show_traced(targets)
            if request.show_skipped:
                return self._show_skipped(targets)
            if request.write_baseline:
                return self._write_baseline(request.write_baseline, targets)
            if request.add_noqa:
                return self._add_noqa(targets)
            if request.diff:
                return self._diff(targets)
            if self._settings.fix:
                return self._fix(targets)
            reports = self._check(targets)
            return self._report(*self._linter.against_baselines(reports), reports)
        finally:
            self._progress.close()

    def _find_targets(self) -> list[Target]:
        paths, name = self._request.paths, self._request.stdin_filename
        if "-" not in paths and name is None:
            return self._linter.find_targets(self._paths)
        if set(paths) - {"-", name}:
            raise click.UsageError("standard input cannot be checked together with other paths")
        if sys.stdin is None:
            raise click.UsageError("standard input is closed")
        self._piped = Path(os.path.abspath(name or "-"))
        self._linter.workspace.set_overlay(self._piped, sys.stdin.buffer.read())
        return [] if self._linter.is_excluded(self._piped) else [self._linter.target(self._piped)]

    def _fail_early(self, targets: Sequence[Target]) -> None:
        """A bad baseline or output file is refused before the check, which can be long."""
        folders = {target.path.parent for target in targets} or {self._linter.configuration.cwd}
        baselines = [each.path for each in map(self._linter.baseline_for, sorted(folders)) if each]
        if self._request.output_file:
            check_output_file(self._request.output_file, [*baselines, *(target.path for target in targets)])

    def _check(self, targets: Sequence[Target]) -> Reports:
        return self._linter.check(targets, self._linter.callers_for(targets))

    def _write_baseline(self, file: Path, targets: Sequence[Target]) -> bool:
        from tf_lint.engine.baseline_upkeep import write_baseline

        if self._piped:
            raise click.UsageError("--write-baseline cannot record standard input")
        if str(file) == "-":
            raise click.UsageError(
                "--write-baseline needs a file, since its paths start at the file's folder"
            )
        path = Path(os.path.abspath(file.expanduser()))
        try:
            update = write_baseline(path, self._linter, targets, self._paths)
        except OSError as error:
            raise OSError(f"cannot write {file}: {error.strerror or error}") from error
        unchecked = self._mention_unchecked(update.findings)
        total = f"{printable(str(file))} accepts {counted(update.total, 'finding')}"
        self._remark(f"{total}: {update.added} added, {update.removed} removed.")
        return unchecked

    def _fix(self, targets: Sequence[Target]) -> bool:
        rewriter = self._rewriter(targets, write=True)
        remaining = rewriter.fix(self._settings.unsafe_fixes)
        self._return_piped_code()
        _, comparisons = self._linter.against_baselines(rewriter.reports)
        return self._report(remaining, comparisons, rewriter.reports, fixed=self._count_changes(rewriter))

    def _diff(self, targets: Sequence[Target]) -> bool:
        from tf_lint.report.diff import for_terminal, render_diff

        rewriter = self._rewriter(targets, write=False)
        remaining = rewriter.fix(self._settings.unsafe_fixes)
        changes = sorted(rewriter.changes.items())
        diff = b"".join(
            render_diff(path, as_bytes(change.before), as_bytes(change.after)) for path, change in changes
        )
        if self._request.output_file:
            save(diff, self._request.output_file)
        elif sys.stdout.isatty():
            terminal.show(for_terminal(diff))
        else:
            terminal.emit(diff)
        unchecked = self._mention_unchecked(remaining)
        count = counted(self._count_changes(rewriter), "finding")
        hidden = sum(bool(finding.fix and finding.fix.applicability == "unsafe") for finding in remaining)
        offer = (
            f" `--unsafe-fixes` would fix {hidden} more."
            if hidden and not self._settings.unsafe_fixes
            else ""
        )
        self._remark(f"Would fix {count}.{offer}")
        return bool(changes) or unchecked

    def _add_noqa(self, targets: Sequence[Target]) -> bool:
        rewriter = self._rewriter(targets, write=True)
        unchecked = self._mention_unchecked(rewriter.add_noqa())
        self._return_piped_code()
        self._remark(f"Added {counted(self._count_changes(rewriter), 'noqa comment')}.")
        return unchecked or bool(rewriter.failures)

    def _show_traced(self, targets: Sequence[Target]) -> bool:
        reports = self._check(targets)
        functions = traced_functions(reports)
        total = f"Graph code: {counted(len(functions), 'function')}"
        return self._show_list(render_traced(functions, self._format), total, reports)

    def _show_skipped(self, targets: Sequence[Target]) -> bool:
        reports = self._check(targets)
        places = skipped_code(reports)
        total = f"Skipped: {counted(len(places), 'place')}"
        return self._show_list(render_skipped(places, self._format), total, reports)

    def _show_list(self, text: str, total: str, reports: Reports) -> bool:
        if self._format in FOR_PEOPLE and not self._request.quiet:
            text += f"{total}, from {counted(len(without_callers(reports)), 'file')}.\n"
        self._write(text)
        return self._mention_unchecked(self._linter.findings(reports))

    def _report(
        self, findings: Sequence[Finding], comparisons: Sequence[Comparison], reports: Reports, fixed: int = 0
    ) -> bool:
        if self._request.statistics:
            text = render_statistics(findings, self._format)
        else:
            text = render(findings, self._format, self._linter.workspace)
        if self._format in FOR_PEOPLE and reports and not self._request.quiet:
            files, old = len(without_callers(reports)), sum(len(each.accepted) for each in comparisons)
            text += render_summary(findings, files, fixed, old, self._settings.unsafe_fixes)
            text += self._about_silence(reports)
        self._write(text)
        if self._format not in FOR_PEOPLE and not self._request.quiet:
            terminal.show(self._about_silence(reports), sys.stderr)
        for comparison in () if self._request.quiet else comparisons:
            self._mention_stale(comparison, reports)
        return bool(findings)

    def _about_silence(self, reports: Reports) -> str:
        """Says what the choice of a release and the bounds may have hidden."""
        configuration, checked = self._linter.configuration, without_callers(reports)
        withheld = withheld_findings(reports, configuration, self._linter.honour_noqa)
        withheld = without_guarded_modules(withheld, configuration, self._linter.callers_of)
        is_asked_for = (self._settings.tensorflow_version or (0, 0)) >= FIRST_WITH_KERAS_3
        blockers = blockers_of(checked, configuration)
        releases = render_releases(len(withheld), checked.values(), blockers, is_asked_for)
        return releases + render_unwalked(skipped_code(reports))

    def _mention_stale(self, comparison: Comparison, reports: Reports) -> None:
        from tf_lint.engine.baseline_upkeep import stale_entries

        if stale := stale_entries(comparison, self._linter, reports, () if self._piped else self._paths):
            terminal.show(render_stale(stale, comparison.baseline.path), sys.stderr)

    def _rewriter(self, targets: Sequence[Target], write: bool) -> Rewriter:
        from tf_lint.engine.fixing import Rewriter

        return Rewriter(self._linter, targets, write)

    def _count_changes(self, rewriter: Rewriter) -> int:
        """Also says which files could not be changed."""
        for path, reason in rewriter.failures.items():
            terminal.complain("warning", f"{display_path(path)} was not changed: {reason}")
        return sum(change.count for change in rewriter.changes.values())

    def _return_piped_code(self) -> None:
        """An editor replaces its buffer with standard output, so that gets the code, changed or not."""
        if self._piped:
            terminal.emit(as_bytes(self._linter.workspace.read(self._piped)))
            self._report_stream = sys.stderr

    def _mention_unchecked(self, findings: Sequence[Finding]) -> bool:
        unchecked = [finding for finding in findings if finding.code == UNREADABLE_FILE]
        terminal.show(render_concise(unchecked), sys.stderr)
        return bool(unchecked)

    def _remark(self, line: str) -> None:
        if not self._request.quiet:
            terminal.show(line + "\n", sys.stderr)

    def _write(self, text: str) -> None:
        if self._request.output_file:
            save(terminal.plain_bytes(text), self._request.output_file)
        elif self._format in FOR_PEOPLE:
            terminal.show(text, self._report_stream)
        else:
            terminal.emit(terminal.plain_bytes(text), self._report_stream)
