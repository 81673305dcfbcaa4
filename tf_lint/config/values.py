"""Checking the value of each setting, whether it came from a flag or from a file."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from tf_lint.config.errors import ConfigError, did_you_mean
from tf_lint.config.options import OUTPUT_FORMATS
from tf_lint.config.selection import check_selector


def _wrong(value: object, expected: str) -> ConfigError:
    return ConfigError(f"expected {expected}, not {json.dumps(value, default=str, ensure_ascii=False)}")


def _strings(value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        raise _wrong(value, f"a list such as {json.dumps([item.strip() for item in value.split(',')])}")
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise _wrong(value, "a list of strings")
    return tuple(value)


def _selectors(value: object) -> tuple[str, ...]:
    return tuple(map(check_selector, _strings(value)))


def _selectors_by_pattern(value: object) -> tuple[tuple[str, tuple[str, ...]], ...]:
    if not isinstance(value, dict):
        raise _wrong(value, 'a table such as { "tests/*" = ["TF101"] }')
    return tuple((pattern, _selectors(selectors)) for pattern, selectors in value.items())


def _boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise _wrong(value, "true or false, without quotes")
    return value


def _path(value: object) -> str:
    if not isinstance(value, str) or not value or "\0" in value:
        raise _wrong(value, "a path")
    return value


def _output_format(value: object) -> str:
    if value not in OUTPUT_FORMATS:
        hint = did_you_mean(str(value), OUTPUT_FORMATS) or f"; choose from {', '.join(OUTPUT_FORMATS)}"
        raise ConfigError(f"unknown format `{value}`{hint}")
    return str(value)


def _dotted_names(value: object) -> tuple[str, ...]:
    for name in _strings(value):
        if not all(part.isidentifier() for part in name.split(".")):
            raise _wrong(name, 'a dotted name such as "mylib.utils.function"')
    return _strings(value)


def _tensorflow_version(value: object) -> tuple[int, int]:
    # TOML reads a bare 2.10 as the number 2.1.
    if not isinstance(value, str):
        raise _wrong(value, 'a release in quotes, such as "2.15"')
    if not (parts := re.fullmatch(r"([12])\.([0-9]{1,2})(\.[0-9]+)?", value)):
        raise _wrong(value, 'a release of TensorFlow 1 or 2, such as "2.15"')
    return int(parts[1]), int(parts[2])


def _keras_version(value: object) -> int:
    if str(value) not in ("2", "3"):
        raise _wrong(value, "2 or 3")
    return int(str(value))


CHECKS: dict[str, Callable[[object], Any]] = {
    "select": _selectors,
    "extend-select": _selectors,
    "ignore": _selectors,
    "per-file-ignores": _selectors_by_pattern,
    "exclude": _strings,
    "extend-exclude": _strings,
    "force-exclude": _boolean,
    "respect-gitignore": _boolean,
    "fix": _boolean,
    "unsafe-fixes": _boolean,
    "output-format": _output_format,
    "cache-dir": _path,
    "graph-decorators": _dotted_names,
    "library": _boolean,
    "with-callers": _boolean,
    "baseline": _path,
    "tensorflow-version": _tensorflow_version,
    "keras-version": _keras_version,
}
"""By key. Each returns the value for `Options`, or raises `ConfigError`."""
