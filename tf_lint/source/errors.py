"""The one error that reading a file can raise."""

from __future__ import annotations

from tf_lint.finding import Position


class UnreadableError(Exception):
    """Code cannot be read, decoded or parsed. The message names the cause."""

    def __init__(
        self, message: str, position: Position | None = None, cell: int | None = None, subject: str = "file"
    ) -> None:
        super().__init__(message)
        self.position = position or Position(1, 1)
        self.cell = cell
        self.subject = subject
        """What goes unchecked: the file, a cell, or a function."""
