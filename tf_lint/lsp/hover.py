"""The page of a rule, and why a function is traced."""

from __future__ import annotations

import re

from lsprotocol import types

from tf_lint.lsp.conversions import point_of, range_of, touches
from tf_lint.lsp.documents import Document
from tf_lint.lsp.records import NOQA, TRACED


def hover(document: Document, uri: str, position: types.Position) -> types.Hover | None:
    from tf_lint.rules import all_rules  # slow, and most sessions never ask

    text, point = document.buffers[uri].text, point_of(position)
    marks = [mark for mark in document.shown(uri) if touches(mark, types.Range(position, position))]
    reasons = [f"**Graph code:** {mark.message}." for mark in marks if mark.code == TRACED]
    codes = [mark.code for mark in marks]
    if NOQA in codes:
        words = re.finditer(r"\w+", text.line(point.line))
        codes += [word[0] for word in words if word.start() <= text.column(point) <= word.end()]
    pages = [all_rules()[code].markdown() for code in dict.fromkeys(codes) if code in all_rules()]
    if not reasons and not pages:
        return None
    markdown = "\n\n---\n\n".join([*reasons, *map(_with_small_headings, pages)])
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, markdown), range_of(marks[-1].place))


def _with_small_headings(page: str) -> str:
    return re.sub(r"(?m)(?:\A#|^##) (.*)", r"**\1**", page)
