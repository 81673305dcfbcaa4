"""TF002: the `noqa` comments that suppress nothing."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from tf_lint.config.selection import UNUSED_NOQA, suggest_rule
from tf_lint.engine.merging import with_noqas
from tf_lint.engine.records import FileReport, engine_finding
from tf_lint.finding import Finding, Fix, Position
from tf_lint.rules import all_rules
from tf_lint.source.errors import UnreadableError
from tf_lint.source.file import read_source
from tf_lint.source.noqa import Noqa
from tf_lint.source.stack import on_big_stack
from tf_lint.source.workspace import Workspace

_OUR_CODE = re.compile(r"TF\d+")
_Use = tuple[str, int | None, Position, str]


def unused_noqas(judged: Mapping[Path, FileReport], reports: Iterable[FileReport]) -> list[Finding]:
    """Judges the comments. One is used if it suppresses anything in any report, selected or not."""
    used = {
        _use(noqa, detection.finding.code)
        for report in reports
        for detection, noqas in with_noqas(report)
        for noqa in noqas
    }
    findings = []
    for path, report in judged.items():
        for noqa in report.noqas if report.is_complete else ():
            if noqa.span.filename != str(path) or noqa.whole_file or UNUSED_NOQA in noqa.codes:
                continue
            ours = filter(_OUR_CODE.fullmatch, dict.fromkeys(noqa.codes))
            if unused := [code for code in ours if _use(noqa, code) not in used]:
                findings.append(_finding(noqa, unused))
    return findings


def has_syntax_error(path: str, workspace: Workspace) -> bool:
    """False for a path that is not a module, such as one where an import was looked for in vain."""
    if not path.endswith(".py") or not workspace.is_file(path):
        return False
    try:
        return bool(on_big_stack(lambda: read_source(Path(path), workspace).broken_functions))
    except UnreadableError:
        return True


def _use(noqa: Noqa, code: str) -> _Use:
    return os.path.realpath(noqa.span.filename), noqa.span.cell, noqa.span.location, code


def _finding(noqa: Noqa, unused: list[str]) -> Finding:
    kept = [code for code in noqa.codes if code not in unused]
    remedy = f"remove {', '.join(unused)} from the comment" if kept else "remove the comment"
    unknown = [code for code in unused if code not in all_rules()]
    help = f"there is no rule {unknown[0]}{suggest_rule(unknown[0])}" if unknown else remedy
    fix = Fix(remedy, "safe", (noqa.listing(kept),))
    return engine_finding(
        UNUSED_NOQA, f"`noqa: {', '.join(unused)}` suppresses nothing", noqa.span, help, fix
    )
