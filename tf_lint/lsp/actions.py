"""Quick fixes, `noqa` comments and fix-all."""

from __future__ import annotations

from lsprotocol import types

from tf_lint.lsp.conversions import diagnostics, range_of, touches
from tf_lint.lsp.documents import Document
from tf_lint.lsp.records import Edits
from tf_lint.lsp.scheduler import Scheduler

QUICK_FIX = "quickfix"
FIX_ALL = "source.fixAll.tf-lint"
FIX_NOTEBOOK = "notebook.source.fixAll.tf-lint"
_MOST_REMEDIED = 20  # of the findings in a selection: each costs a pass over the file, and a menu is short


async def code_actions(
    scheduler: Scheduler, params: types.CodeActionParams, takes_versions: bool
) -> list[types.CodeAction]:
    uri = params.text_document.uri
    document = await scheduler.current(uri)
    if document is None:
        return []
    edited = document.edited
    actions = []
    here = [mark for mark in document.shown(uri) if mark.severity and touches(mark, params.range)][
        :_MOST_REMEDIED
    ]
    if here and _is_wanted(QUICK_FIX, params.context):
        for mark, title, is_preferred, edits in await scheduler.ask("remedies", document, here) or ():
            edit = _workspace_edit(document, edits, takes_versions)
            actions.append(types.CodeAction(title, QUICK_FIX, diagnostics([mark]), is_preferred, edit=edit))
    for kind, scope in ((FIX_ALL, uri), (FIX_NOTEBOOK, None)):
        # A save waits for this answer, so the callers are consulted only if there is something to fix.
        grades = ("safe", "unsafe") if document.survey.fixes_unsafely else ("safe",)
        fixable = [mark for mark in document.shown(scope) if mark.fix in grades]
        if not fixable or not _is_wanted(kind, params.context) or (not scope and document.cells is None):
            continue
        causes = {cause for mark in fixable for cause in mark.causes}
        if edits := await scheduler.ask("fix_all", document, scope, causes):
            title = "tf-lint: Fix all" if scope else "tf-lint: Fix all cells"
            actions.append(
                types.CodeAction(title, kind, edit=_workspace_edit(document, edits, takes_versions))
            )
    return actions if document.edited == edited else []


def _is_wanted(kind: str, context: types.CodeActionContext) -> bool:
    if context.only:
        return any(f"{kind}.".startswith(f"{getattr(only, 'value', only)}.") for only in context.only)
    # VS Code asks whenever the cursor moves, and then shows only quick fixes.
    return kind == QUICK_FIX or context.trigger_kind != types.CodeActionTriggerKind.Automatic


def _workspace_edit(document: Document, edits: Edits, takes_versions: bool) -> types.WorkspaceEdit:
    """With the versions, an editor refuses it once the text has changed."""
    changes = {uri: [types.TextEdit(range_of(change), change.new) for change in edits[uri]] for uri in edits}
    if not takes_versions:
        return types.WorkspaceEdit(changes=changes)
    return types.WorkspaceEdit(
        document_changes=[
            types.TextDocumentEdit(
                types.OptionalVersionedTextDocumentIdentifier(uri, document.buffers[uri].version),
                changes[uri],
            )
            for uri in changes
        ]
    )
