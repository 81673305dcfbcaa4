"""Which files may call into a module."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from tf_lint.source.decoding import as_bytes
from tf_lint.source.errors import UnreadableError
from tf_lint.source.workspace import Workspace


def possible_importers(
    modules: Collection[Path], files: Iterable[Path], workspace: Workspace
) -> Iterator[Path]:
    """The files that name one of the modules, or name a file that does, and so on."""
    contents = {}
    for path in files:
        with contextlib.suppress(UnreadableError):
            contents[path] = as_bytes(workspace.read(path))
    pending = list(modules)
    while pending:
        module = pending.pop()
        name = os.fsencode(module.parent.name if module.stem == "__init__" else module.stem)
        mention = re.compile(rb"\b" + re.escape(name) + rb"\b")
        for path in [path for path, data in contents.items() if name in data and mention.search(data)]:
            del contents[path]
            pending.append(path)
            yield path
