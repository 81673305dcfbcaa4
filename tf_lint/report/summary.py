"""Reports about a run as a whole: the closing lines, `--statistics` and the `--show` lists."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import style

from tf_lint.analysis.releases import NEWEST, SWITCHED_TO_KERAS_2, spelt
from tf_lint.finding import Finding
from tf_lint.plurals import counted
from tf_lint.report.escaping import printable
from tf_lint.report.formats import AS_JSON
from tf_lint.report.json_formats import dump, dump_lines
from tf_lint.report.places import display_path, point_of

if TYPE_CHECKING:
    from tf_lint.analysis.companions import Blocker
    from tf_lint.detections import SkippedCode, TracedFunction
    from tf_lint.engine.fingerprints import Identity
    from tf_lint.engine.records import FileReport


def render_summary(findings: Sequence[Finding], files: int, fixed: int, old: int, unsafe_fixes: bool) -> str:
    """`old` counts the findings that a baseline hides."""
    new = "new " * bool(old)
    lines = [f"Fixed {counted(fixed, 'finding')}."] if fixed else []
    if not findings:
        lines.append(
            style(f"No {new}findings{' left' if fixed else ''} in {counted(files, 'file')}.", fg="green")
        )
    else:
        severities = Counter(finding.severity for finding in findings)
        kinds = " and ".join(counted(severities[kind], new + kind) for kind in sorted(severities))
        affected = len({finding.filename for finding in findings})
        where = counted(files, "file") if affected == files else f"{affected} of {files} files"
        lines.append(style(f"Found {kinds} in {where}.", bold=True))
        lines += _assumed_versions(findings)
        lines += _fix_offer(findings, unsafe_fixes)
        lines.append(f"`tf-lint rule {findings[0].code}` explains a rule.")
    if old:
        lines.append(f"The baseline hides {counted(old, 'finding')}; see `--ignore-baseline`.")
    return "".join(line + "\n" for line in lines)


def render_releases(
    withheld: int, reports: Iterable[FileReport], blockers: Sequence[Blocker], is_asked_for: bool
) -> str:
    """Says what the choice of release keeps out of the findings, and what stands in the way of a move.

    `is_asked_for` says that the settings name a TensorFlow with Keras 3.
    """
    newest = spelt(NEWEST["tensorflow"])
    flag, lines = f"`--tensorflow-version {newest}`", []
    if withheld:
        lines.append(
            f"{counted(withheld, 'place')} would break on TensorFlow {newest} with Keras 3, "
            f"which this project is not known to use: {flag} lists {'it' if withheld == 1 else 'them'}."
        )
    elif old := Counter(report.old_release for report in reports if report.old_release):
        which = old.most_common(1)[0][0] + (", among others" if len(old) > 1 else "")
        offer = (
            ""
            if is_asked_for or set(old) == {SWITCHED_TO_KERAS_2}
            else f": {flag} lists what an upgrade would break"
        )
        lines.append(f"Checked for {which}{offer}.")
    if blockers:
        named = ", ".join(f"{each.package} ({each.file})" for each in blockers)
        lines.append(f"The move is blocked by packages that need an older TensorFlow or Keras 2: {named}.")
    return "".join(printable(line) + "\n" for line in lines)


def render_stale(entries: Sequence[Identity], baseline: Path) -> str:
    name = display_path(baseline)
    count = "1 stale entry" if len(entries) == 1 else f"{len(entries)} stale entries"
    lines = [f"{name} has {count}, which `--write-baseline {name}` removes:"]
    for entry in entries:
        scope = f" in `{entry.scope}`" if entry.scope else ""
        file = display_path(os.path.normpath(baseline.parent / entry.file))
        lines.append(f"  {file}: {entry.code}{scope}: {entry.text}")
    return "".join(printable(line) + "\n" for line in lines)


def _assumed_versions(findings: Sequence[Finding]) -> list[str]:
    counts = Counter(version for finding in findings for version in finding.assumes)
    lines = [
        f"{counted(count, 'finding')} assume{'s' * (count == 1)} {printable(version)}."
        for version, count in sorted(counts.items())
    ]
    return [*lines, "`--tensorflow-version` chooses another release."] if lines else []


def _fix_offer(findings: Sequence[Finding], unsafe_fixes: bool) -> list[str]:
    grades = Counter(finding.fix.applicability for finding in findings if finding.fix)
    ready, hidden = (grades.total(), 0) if unsafe_fixes else (grades["safe"], grades["unsafe"])
    offers = [f"{ready} can be fixed with `--fix{' --unsafe-fixes' * bool(unsafe_fixes)}`."] if ready else []
    if hidden:
        more = " more" if ready else ""
        offers.append(f"{hidden}{more} can be fixed with `--fix --unsafe-fixes`, which changes behaviour.")
    return offers


def render_statistics(findings: Sequence[Finding], output_format: str) -> str:
    counts = Counter((finding.code, finding.name) for finding in findings)
    fixable = Counter(finding.code for finding in findings if finding.fix)
    rows = sorted(counts.items(), key=lambda row: (-row[1], row[0]))
    if output_format in AS_JSON:
        items = [{"code": c, "name": name, "count": n, "fixable_count": fixable[c]} for (c, name), n in rows]
        return _as_json(items, output_format)
    width = len(str(len(findings)))
    lines = []
    for (code, name), count in rows:
        remark = f" ({fixable[code]} fixable)" if fixable[code] else ""
        lines.append(f"{count:>{width}}  {style(code, bold=True)}  {name}{remark}\n")
    return "".join(lines)


def render_traced(functions: Sequence[TracedFunction], output_format: str) -> str:
    if output_format in AS_JSON:
        return _as_json(
            [{"name": f.name, "reason": f.reason, **asdict(f.span)} for f in functions], output_format
        )
    return "".join(
        f"{style(point_of(f.span), bold=True)}: `{printable(f.name)}`: {printable(f.reason)}\n"
        for f in functions
    )


def render_skipped(places: Sequence[SkippedCode], output_format: str) -> str:
    if output_format in AS_JSON:
        keys = ("name", "kind", "reason", "in_graph")
        items = [{key: getattr(place, key) for key in keys} | asdict(place.span) for place in places]
        return _as_json(items, output_format)
    return "".join(
        f"{style(point_of(place.span), bold=True)}: `{printable(place.name)}`"
        f"{', in graph code' * place.in_graph}: {place.reason}\n"
        for place in places
    )


def render_unwalked(places: Sequence[SkippedCode]) -> str:
    """No findings in code that was never walked must not pass for a clean bill."""
    count = len({place.span for place in places if place.is_unwalked_graph_code})
    if not count:
        return ""
    return (
        f"Graph code was left unwalked at {counted(count, 'place')}: `--show-skipped` says where and why.\n"
    )


def _as_json(items: list[dict[str, Any]], output_format: str) -> str:
    return dump(items) if output_format == "json" else dump_lines(items)
