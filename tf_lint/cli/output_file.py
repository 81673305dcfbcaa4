"""`--output-file`: a report never takes the place of code, and never leaves half of itself."""

from __future__ import annotations

import contextlib
import errno
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from tf_lint.report.escaping import printable
from tf_lint.source.discovery import SUFFIXES
from tf_lint.source.disk import write_atomically


def check_output_file(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Fails now, rather than after the run. An earlier report stays until the new one is whole."""
    real = os.path.realpath(path)
    is_code = any(name.lower().endswith((*SUFFIXES, ".pyi", ".toml")) for name in (path.name, real))
    if is_code or (os.path.isfile(real) and _holds_input(Path(real), inputs)):
        name = printable(str(path))
        clash = f"overwrite `{name}`" if os.path.exists(real) else f"pass for code or settings as `{name}`"
        raise click.UsageError(f"the report would {clash}. Give --output-file another name")
    if _is_stream(path):
        return
    with _naming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        for name, place in {"the file": real, "its folder": os.path.dirname(real)}.items():
            if os.path.exists(place) and not os.access(place, os.W_OK):
                raise PermissionError(errno.EACCES, f"{name} is read-only")


def save(data: bytes, path: Path) -> None:
    with _naming(path):
        if _is_stream(path):
            with path.open("ab") as stream:
                stream.write(data)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, data)


def _holds_input(file: Path, inputs: Iterable[Path]) -> bool:
    """Also a baseline that this run does not use."""
    from tf_lint.engine.baseline_file import is_baseline

    return str(file) in map(os.path.realpath, inputs) or (os.access(file, os.R_OK) and is_baseline(file))


def _is_stream(path: Path) -> bool:
    """A device or a pipe cannot be replaced, and nor should the file that `/dev/stdout` leads to."""
    is_descriptor = str(path.parent) in ("/dev", "/dev/fd", "/proc/self/fd")
    return is_descriptor or (os.path.exists(path) and not os.path.isfile(path))


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}") from error
