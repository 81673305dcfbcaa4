"""Checking one file, whatever it holds."""

from __future__ import annotations

import gc
from pathlib import Path

from tf_lint.crashes import describe_crash
from tf_lint.engine.records import FileReport, Target, failed, unreadable
from tf_lint.inspection import Inspector
from tf_lint.source.errors import UnreadableError
from tf_lint.source.file import SourceFile
from tf_lint.source.noqa import Noqa, find_noqas
from tf_lint.source.stack import on_big_stack
from tf_lint.source.workspace import Workspace

_OBJECTS_WORTH_COLLECTING = 200_000  # about 25 MB


class Checker:
    """One for each process and workspace: it keeps the modules that it has parsed."""

    def __init__(self, workspace: Workspace) -> None:
        self._inspector = Inspector(workspace)

    def check(self, target: Target) -> FileReport:
        # Our own processes pause the collector, and a walk leaves cycles. A small project never needs it.
        if gc.get_count()[0] > _OBJECTS_WORTH_COLLECTING and not gc.isenabled():
            gc.collect(0)
        return on_big_stack(lambda: self._check(target))

    def _check(self, target: Target) -> FileReport:
        source = None
        try:
            source = self._inspector.read(target.path)
            return self._inspect(source, target)
        except UnreadableError as error:
            return FileReport((unreadable(target.path, error),), digest=source.digest if source else "")
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in LibCST's parser is no `Exception`
            return failed(target.path, describe_crash(error))

    def _inspect(self, source: SourceFile, target: Target) -> FileReport:
        inspection = self._inspector.inspect(
            target.path, target.options, target.lists_traced, target.lists_skips
        )
        errors = [] if target.is_valid_python else source.syntax_errors()  # free, if it has been parsed whole
        unchecked = [unreadable(source.path, error) for error in (*errors, *inspection.unparsed)]
        helpers = {detection.finding.filename for detection in inspection.detections} - {str(source.path)}
        return FileReport(
            detections=(*unchecked, *inspection.detections),
            noqas=(*find_noqas(source), *(noqa for path in sorted(helpers) for noqa in self._noqas_in(path))),
            traced=tuple(inspection.traced),
            skipped=inspection.skipped,
            dependencies=tuple(sorted(inspection.dependencies)),
            digest=source.digest,
            old_release=inspection.old_release,
            companions=inspection.companions,
        )

    def _noqas_in(self, path: str) -> tuple[Noqa, ...]:
        return find_noqas(self._inspector.read(Path(path)))
