"""Reading `[tool.tf-lint]`."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import Any

from tf_lint.config.errors import ConfigError, did_you_mean
from tf_lint.config.options import Options
from tf_lint.config.values import CHECKS
from tf_lint.source.decoding import Content, as_bytes, decode_utf8, with_line_feeds
from tf_lint.source.errors import UnreadableError
from tf_lint.source.workspace import Workspace

_OUR_NAME = re.compile(rb"tf[-_]lint", re.IGNORECASE)


def read_pyproject(path: Path, workspace: Workspace) -> Options | None:
    """`None` if the file has no table of ours. A file that never names tf-lint is not even parsed."""
    data = _read(path, workspace)
    if not _OUR_NAME.search(as_bytes(data).replace(b"\0", b"")):
        return None
    table = _our_table(path, _parse(path, data))
    return None if table is None else _to_options(path, table)


def read_named_file(path: Path, workspace: Workspace) -> Options:
    """For `--config`: in a file of another name, the keys may also stand at the top."""
    document = _parse(path, _read(path, workspace))
    table = _our_table(path, document)
    if table is None:
        table = {} if path.name == "pyproject.toml" else document
    return _to_options(path, table)


def _read(path: Path, workspace: Workspace) -> Content:
    try:
        return workspace.read(path)
    except UnreadableError as error:
        raise ConfigError(f"{path}: {error}") from error


def _parse(path: Path, data: Content) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        return tomllib.loads(with_line_feeds(decode_utf8(data)[0]))
    except UnreadableError as error:
        raise ConfigError(f"{path}: {error}") from error
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path}: not valid TOML: {error}") from error


def _our_table(path: Path, document: dict[str, Any]) -> dict[str, Any] | None:
    tools = document.get("tool")
    if not isinstance(tools, dict):
        return None
    for name in tools:
        if name != "tf-lint" and _OUR_NAME.fullmatch(name.encode()):
            raise ConfigError(f"{path}: unknown table `[tool.{name}]`; did you mean `[tool.tf-lint]`?")
    table = tools.get("tf-lint")
    if table is not None and not isinstance(table, dict):
        raise ConfigError(f"{path}: `tool.tf-lint` must be a table")
    return table


def _to_options(path: Path, table: dict[str, Any]) -> Options:
    values = {}
    for key, value in table.items():
        if key == "lint":
            raise ConfigError(f"{path}: there is no `lint` table; put its keys in `[tool.tf-lint]`")
        if key not in CHECKS:
            hint = did_you_mean(key, CHECKS) or f"; the keys are {', '.join(CHECKS)}"
            raise ConfigError(f"{path}: unknown key `{key}`{hint}")
        try:
            values[key.replace("-", "_")] = CHECKS[key](value)
        except ConfigError as error:
            raise ConfigError(f"{path}: `{key}`: {error}") from error
    return Options(root=path.parent, **values)
