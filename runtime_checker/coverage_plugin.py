"""A coverage.py plugin that credits the lines of AutoGraph's generated code to their originals."""

from __future__ import annotations

import os
import warnings
from types import FrameType
from typing import Any

from coverage import Coverage, CoveragePlugin, FileTracer

from runtime_checker.probe import frames
from runtime_checker.probe.post_import import after_import

_NO_LINE = (-1, -1)


class _GeneratedFile(FileTracer):
    def has_dynamic_source_filename(self) -> bool:
        return True

    def dynamic_source_filename(self, filename: str, frame: FrameType) -> str | None:
        origins = frames.source_map(frame.f_code.co_filename) or {}
        original = next((origin.filename for origin in origins.values()), None)
        # For a file that it has met before, coverage.py does not apply `source` and `omit` by itself.
        measuring = Coverage.current()
        is_measured = original and measuring and measuring._check_include_omit_etc(original, frame)
        return original if is_measured else None

    def line_number_range(self, frame: FrameType) -> tuple[int, int]:
        origin = (frames.source_map(frame.f_code.co_filename) or {}).get(frame.f_lineno)
        return (origin.line, origin.line) if origin else _NO_LINE


class _Plugin(CoveragePlugin):
    def file_tracer(self, filename: str) -> FileTracer | None:
        return _GeneratedFile() if os.path.basename(filename).startswith(frames.GENERATED_PREFIX) else None

    def file_reporter(self, filename: str) -> str:
        return "python"


def _collect_source_maps() -> None:
    try:
        from runtime_checker.probe import hooks
    except RuntimeError as error:
        warnings.warn(f"code inside tf.function will show as missed: {error}", stacklevel=1)
    else:
        hooks.add(hooks.Listener())


def coverage_init(registry: Any, options: dict[str, Any]) -> None:
    plugin = _Plugin()
    registry.add_file_tracer(plugin)
    # Unnamed, it leaves the files marked as plain Python. `coverage combine` refuses a file that one
    # process traced through a named plugin and another did not.
    plugin._coverage_plugin_name = ""
    after_import("tensorflow", _collect_source_maps)
