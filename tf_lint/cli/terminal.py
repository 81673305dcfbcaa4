"""Writing to the terminal, or to whatever stands in its place."""

from __future__ import annotations

import os
import sys
from typing import TextIO

import click

from tf_lint.report.escaping import printable


def wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (stream.isatty() and os.environ.get("TERM") != "dumb")


def show(text: str, stream: TextIO | None = None) -> None:
    """Text for people: styled only on a terminal, and spelled out where the locale lacks a character."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    click.echo(text, file=stream, nl=False, color=wants_colour(stream))


def emit(data: bytes, stream: TextIO | None = None) -> None:
    """Bytes for programs, whatever the locale."""
    click.echo(data, file=stream or sys.stdout, nl=False)


def plain_bytes(text: str) -> bytes:
    return click.unstyle(text).encode("utf-8", "backslashreplace")


def complain(level: str, message: str) -> None:
    label = click.style(f"{level}:", fg="red" if level == "error" else "yellow", bold=True)
    show(f"{label} {printable(message)}\n", sys.stderr)
