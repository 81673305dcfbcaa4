"""Where events and counts go: to files for tf-lint, or to memory for `observe()`."""

from __future__ import annotations

import json
import mmap
import os
import sys
import threading
from collections import Counter
from dataclasses import asdict
from typing import Protocol

from runtime_checker.probe.events import CounterAdded, Event, Started

EVENTS_SUFFIX = ".events"
COUNTS_SUFFIX = ".counts"
_SLOTS_PER_PAGE = mmap.ALLOCATIONGRANULARITY // 8


class Journal(Protocol):
    name: str
    slots: dict[str, tuple[memoryview, int]]
    """Where the counts lie that a hot path may add to in place. It stays the same object."""

    def emit(self, event: Event) -> None: ...

    def count(self, key: str, amount: int = 1) -> None: ...


class MemoryJournal:
    name = "memory"

    def __init__(self) -> None:
        self.slots: dict[str, tuple[memoryview, int]] = {}
        self.events: list[Event] = []
        self.counts: Counter[str] = Counter()
        self._lock = threading.RLock()

    def emit(self, event: Event) -> None:
        self.events.append(event)

    def count(self, key: str, amount: int = 1) -> None:
        with self._lock:
            self.counts[key] += amount

    def take(self) -> tuple[list[Event], Counter[str]]:
        """Returns all that it holds, and forgets it."""
        with self._lock:
            taken = self.events, self.counts
            self.events, self.counts = [], Counter()
        return taken


class FileJournal:
    """Counts live in a memory-mapped file: they cost no system call, and survive a process that is killed."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.slots: dict[str, tuple[memoryview, int]] = {}
        self._open()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reopen)

    def _open(self) -> None:
        self.name = f"{os.getpid()}-{os.urandom(4).hex()}"
        self._lock = threading.RLock()
        self.slots.clear()
        self._events = self._create(EVENTS_SUFFIX)
        self._counts = self._create(COUNTS_SUFFIX)
        if sys.platform != "win32":
            import fcntl

            # Held for as long as this process lives, which is how tf-lint tells it from a reused pid.
            fcntl.flock(self._events, fcntl.LOCK_EX)
        self.emit(Started(os.getpid()))

    def _reopen(self) -> None:
        if os.path.isdir(self._folder):
            os.close(self._events)
            os.close(self._counts)
            self._open()

    def _create(self, suffix: str) -> int:
        path = os.path.join(self._folder, self.name + suffix)
        return os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0), 0o600)

    def emit(self, event: Event) -> None:
        line = json.dumps({"event": type(event).__name__, **asdict(event)})
        os.write(self._events, f"{line}\n".encode())

    def count(self, key: str, amount: int = 1) -> None:
        slot = self.slots.get(key)
        if slot is None:
            with self._lock:
                slot = self.slots.get(key) or self._add(key)
        page, index = slot
        page[index] += amount  # No lock: from Python 3.10, threads switch only at calls and jumps.

    def _add(self, key: str) -> tuple[memoryview, int]:
        slot = len(self.slots)
        index = slot % _SLOTS_PER_PAGE
        if index == 0:
            size = mmap.ALLOCATIONGRANULARITY
            os.write(self._counts, bytes(size))
            self._page = memoryview(mmap.mmap(self._counts, size, offset=slot * 8)).cast("Q")
        self.slots[key] = (self._page, index)
        self.emit(CounterAdded(key, slot))
        return self._page, index
