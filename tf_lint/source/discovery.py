"""Finding the Python files and notebooks in a folder."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path

from tf_lint.source.gitignore import GitIgnore
from tf_lint.source.workspace import Workspace

SUFFIXES = (".py", ".pyw", ".ipynb")
_ENVIRONMENT_MARKERS = frozenset(["pyvenv.cfg", "conda-meta"])
_LITTER = (".#", "._")  # Emacs's locks and macOS's resource forks


def find_files(
    workspace: Workspace, start: Path, is_excluded: Callable[[Path], bool], respect_gitignore: bool
) -> Iterator[Path]:
    """Links to folders are not followed. A folder that cannot be listed is yielded, to be reported."""
    pending = [(start, GitIgnore.above(start, workspace) if respect_gitignore else GitIgnore(workspace))]
    while pending:
        folder, git = pending.pop()
        try:
            entries = workspace.entries(folder)
        except OSError:
            yield folder
            continue
        if folder != start and not _ENVIRONMENT_MARKERS.isdisjoint(entries):
            continue
        if respect_gitignore and ".git" in entries and folder != start:
            git = GitIgnore.of_repository(folder, workspace)
        if respect_gitignore and ".gitignore" in entries:
            git = git.entering(folder)
        for name, is_folder in entries.items():
            if not is_folder and (not name.lower().endswith(SUFFIXES) or name.startswith(_LITTER)):
                continue
            path = folder / name
            if is_excluded(path) or git.ignores(path, is_folder):
                continue
            if is_folder:
                pending.append((path, git))
            else:
                yield path
