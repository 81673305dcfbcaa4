"""Writes under the running cell."""

from __future__ import annotations

import sys
from typing import Any

from runtime_checker.live.notices import Notice


class Output:
    def __init__(self, shell: Any) -> None:
        self._publisher = shell.display_pub
        self._stream = sys.stderr
        self._topics: set[str] = set()
        self._in_this_cell: list[str] = []
        self._cleared = 0
        """How many of those the cell has wiped, as a training loop does to redraw its plot."""

    def begin_cell(self) -> None:
        # Kept for the whole cell, so that nothing of ours lands in what the cell captures.
        self._stream, self._in_this_cell, self._cleared = sys.stderr, [], 0
        if hasattr(self._publisher, "register_hook"):  # Only a kernel's has.
            self._publisher.register_hook(self._on_message)

    def end_cell(self) -> None:
        if hasattr(self._publisher, "unregister_hook"):
            self._publisher.unregister_hook(self._on_message)
        for text in self._in_this_cell[: self._cleared]:
            self._write(text)
        self._in_this_cell, self._cleared = [], 0

    def say(self, text: str) -> None:
        self._in_this_cell.append(text)
        self._write(text)

    def say_once(self, topic: str, message: str, help: str | None = None) -> None:
        if topic not in self._topics:
            self._topics.add(topic)
            self.say(str(Notice(None, message, [("help", help)] if help else [])))

    def _write(self, text: str) -> None:
        print(text, file=self._stream, flush=True)

    def _on_message(self, message: dict[str, Any]) -> dict[str, Any]:
        if message["msg_type"] == "clear_output":
            self._cleared = len(self._in_this_cell)
        return message
