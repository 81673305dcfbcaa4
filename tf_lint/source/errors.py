"""The one error that reading a file can raise."""

from __future__ import annotations

from tf_lint.finding import Position


class UnreadableError(Exception):
    """A file cannot be read, decoded or parsed. The message names the cause."""

    def __init__(self, message: str, position: Position | None = None, cell: int | None = None) -> None:
        super().__init__(message)
        self.position = position or Position(1, 1)
        self.cell = cell
