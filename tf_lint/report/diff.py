"""The unified diff that `--diff` prints. `patch` and `git apply` take it."""

from __future__ import annotations

import difflib
import io
import os
from pathlib import Path

from click import style

from tf_lint.report.escaping import printable
from tf_lint.report.places import display_path

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def render_diff(path: Path, before: bytes, after: bytes) -> bytes:
    name = _quoted(display_path(path))
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, name, name)
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
    )


def for_terminal(diff: bytes) -> str:
    lines = (line.decode("utf-8", "backslashreplace").expandtabs(4) for line in diff.splitlines())
    return "".join(style(printable(line), fg=_COLOURS.get(line[:1])) + "\n" for line in lines)


def _quoted(name: str) -> bytes:
    """As git writes a name: a tab ends one with spaces, and one with odd characters is quoted."""
    encoded = os.fsencode(name)
    if name.isprintable() and '"' not in name:
        return encoded + b"\t" * (" " in name)
    return b'"%s"' % b"".join(
        b"%c" % c if 32 <= c < 127 and c not in b'"\\' else b"\\%03o" % c for c in encoded
    )
