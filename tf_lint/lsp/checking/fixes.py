"""The edits behind the code actions. As in the command, a fix must suit every caller of its code."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tf_lint.config.selection import UNREADABLE_FILE, UNUSED_NOQA
from tf_lint.engine.fixing import Rewriter
from tf_lint.engine.linter import Linter, Reports
from tf_lint.engine.other_callers import OtherCallers
from tf_lint.engine.records import FileReport, Target
from tf_lint.finding import Finding
from tf_lint.lsp.checking.places import Places
from tf_lint.lsp.checking.session import Session
from tf_lint.lsp.checking.surveys import findings_here
from tf_lint.lsp.records import Edits, Mark, Remedy
from tf_lint.lsp.text import Text
from tf_lint.report.escaping import printable
from tf_lint.source.file import is_notebook, read_source
from tf_lint.source.noqa import noqa_edits
from tf_lint.source.notebook import python_cells


def remedies(session: Session, marks: Sequence[Mark]) -> list[Remedy]:
    """A mark may date from an earlier text, so its finding is looked for anew."""
    linter, path, places = session.linter, session.request.path, Places(session)
    callers = sorted({cause for mark in marks for cause in mark.causes})
    reports = linter.check([linter.target(path)], [linter.target(caller) for caller in callers])
    findings = findings_here(session, reports, any(mark.code == UNUSED_NOQA for mark in marks))
    by_identity = {mark.identity: mark for mark in marks}
    fixes: list[Remedy] = []
    comments = {}
    for finding in findings:
        place = places.place(finding)
        if mark := by_identity.get((finding.code, place.uri, place.start)):
            fixes += _fix(session, places, finding, mark)
            if finding.code not in (UNREADABLE_FILE, UNUSED_NOQA):
                comments[_line(finding)] = _comment(session, places, finding, findings, mark)
    return [*fixes, *comments.values()]


def fix_all(session: Session, only: str | None, causes: Collection[Path]) -> Edits:
    """`only` is the URI of the one text to fix. `causes` are the callers that bring findings about."""
    linter, path, places = session.linter, session.request.path, Places(session)
    linter.baseline_for(path.parent)
    if session.configuration.complaints:  # the settings that could not be read may rule these fixes out
        return {}
    texts = session.request.files[path].texts
    cell = list(texts).index(only) + 1 if only and is_notebook(path) else None
    before = linter.workspace.read(path)
    try:
        narrowed = _OneFile(linter.configuration, session=session, checked={path, *causes}, cell=cell)
        rewriter = Rewriter(narrowed, list(_targets(session).values()), write=False)
        rewriter.fix(session.configuration.settings(path.parent).unsafe_fixes)
        after = linter.workspace.read(path)
    finally:
        linter.workspace.set_overlay(path, before)
    assert isinstance(after, str)
    edits = {}
    for number, string in (python_cells(after) if is_notebook(path) else {None: after}).items():
        uri, text = places.text(str(path), number)
        if changes := text.changes_to(Text(string, text.encoding)):
            edits[uri] = changes
    return edits


@dataclass(kw_only=True)
class _OneFile(Linter):
    """Has a `Rewriter` change one file alone, while it still vets each fix against all its targets."""

    session: Session
    checked: set[Path] = field(default_factory=set)
    cell: int | None = None

    def check(self, targets: Sequence[Target], callers: Sequence[Target] = ()) -> dict[Path, FileReport]:
        return self.session.linter.check([target for target in targets if target.path in self.checked])

    def findings(self, reports: Reports, at_helpers: bool = False) -> list[Finding]:
        findings = findings_here(self.session, reports, knows_callers=True)
        return [finding for finding in findings if self.cell in (None, finding.cell)]


def _fix(session: Session, places: Places, finding: Finding, mark: Mark) -> Iterator[Remedy]:
    remember = session.linter.workspace.remember  # the editor asks again whenever the cursor moves
    if fix := finding.fix and remember(_other_callers, session, session.request.path).vetted(finding).fix:
        is_safe = fix.applicability == "safe"
        message = printable(fix.message[:1].upper() + fix.message[1:])
        title = f"{finding.code}: {message}{'' if is_safe else ' (unsafe)'}"
        edits = places.edits(finding.filename, [(finding.cell, edit) for edit in fix.edits])
        yield Remedy(mark, title, is_safe, edits)


def _comment(
    session: Session, places: Places, finding: Finding, findings: Sequence[Finding], mark: Mark
) -> Remedy:
    codes = [other.code for other in findings if _line(other) == _line(finding)]
    source = read_source(session.request.path, session.linter.workspace)
    edits = noqa_edits(source, {(finding.cell, finding.location.row): codes})
    return Remedy(mark, f"{finding.code}: Add a `noqa` comment", False, places.edits(finding.filename, edits))


def _line(finding: Finding) -> tuple[str, int | None, int]:
    return finding.code, finding.cell, finding.location.row


def _other_callers(session: Session, path: Path) -> OtherCallers:
    return OtherCallers(session.configuration, _targets(session))


def _targets(session: Session) -> dict[Path, Target]:
    return {path: session.linter.target(path) for path in (session.request.path, *session.callers())}
