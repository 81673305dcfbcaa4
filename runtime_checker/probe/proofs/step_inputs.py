"""Watches what a plain function reads besides its arguments, all of which a graph would freeze."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any

from runtime_checker.probe import values
from runtime_checker.probe.events import Place
from runtime_checker.probe.frozen import slots
from runtime_checker.probe.frozen.assignments import Assignments
from runtime_checker.probe.frozen.reads import Read, Reads
from runtime_checker.probe.frozen.slots import Kept, Slot
from runtime_checker.probe.proofs.proposals import NotProvenError
from runtime_checker.probe.values import UNKNOWN, is_a

_MOST_SLOTS = 20_000


class HiddenInputs:
    def __init__(self) -> None:
        self._watched: dict[Read, object] = {}
        self._seed: int | None = None
        self._objection: tuple[str, Place | None] | None = None
        self.is_reseeded = False

    def watch(self, reads: Reads) -> None:
        """Starts at the end of the first call, where a trace would have ended."""
        self._seed = slots.global_seed()
        for read in _with_named_parts(reads):
            value = read.slot.get()
            if not slots.is_seen_whole(value):
                self._object(f"it reads `{read.text}`, which is too large to watch for changes", read)
            elif value is not UNKNOWN:
                self._watched[read] = slots.fingerprint(value)

    def check(self, caller: Place) -> None:
        self.is_reseeded |= slots.global_seed() != self._seed
        for read, before in self._watched.items():
            if read.slot.root() is not UNKNOWN and slots.fingerprint(read.slot.get()) != before:
                self._object(
                    f"`{read.text}` changes between calls, and a graph would freeze it", read, caller
                )
                self._watched = {}
                return

    def require_steady(self) -> None:
        if self._objection:
            raise NotProvenError("differs", *self._objection)

    def require_no_later_change(self, first_call: Sequence[Place]) -> None:
        """A longer run, or one with other flags, may reach a line that changes what this run left alone."""
        assignments = Assignments(first_call, [use.place for read in self._watched for use in read.uses[:1]])
        for read in self._watched:
            read_in = read.uses[0].place.filename if read.uses else ""
            for place, _ in assignments.after_trace(read.slot, read_in):
                reason = f"in another run this line may change `{read.text}`, which a graph would freeze"
                raise NotProvenError("not-compared", reason, place)

    def _object(self, reason: str, read: Read, otherwise: Place | None = None) -> None:
        self._objection = self._objection or (reason, read.uses[0].place if read.uses else otherwise)


def _with_named_parts(reads: Reads) -> Iterator[Read]:
    """Adds the attributes that the code names, of each object at hand: it may say `agents[i].rate`."""
    found = dict(reads.by_slot)
    waiting = list(found.values())
    seen: set[int] = set()
    for read in waiting:
        yield read
        value = read.slot.get()
        if id(value) in seen or slots.is_plain(value) or is_a(value, ModuleType):
            continue
        seen.add(id(value))
        if len(found) > _MOST_SLOTS:
            raise NotProvenError("not-compared", "it reads too many values to watch for changes")
        for slot, text in _parts(read, value, reads.attributes):
            if slot not in found:
                found[slot] = Read(slot, text, Kept(None), read.uses, read.caller)
                waiting.append(found[slot])


def _parts(read: Read, value: Any, names: set[str]) -> Iterator[tuple[Slot, str]]:
    if not slots.is_container(value):
        for name in sorted(names.intersection(values.own_attributes(value))):
            yield read.slot.then(("attribute", name)), f"{read.text}.{name}"
    elif slots.is_seen_whole(value):
        for key, member in value.items() if is_a(value, dict) else enumerate(value):
            slot = read.slot.then(("item", key))
            if not slots.is_plain(member) and (way := slot if slot.get() is member else Slot.at(member)):
                yield way, f"{read.text}[...]"
