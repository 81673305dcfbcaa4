"""An edit that `--fix` considers, and what became of it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from runtime_checker.linter import Edit, Finding, apply_edits, as_bytes
from runtime_checker.probe.events import Place, Proof
from runtime_checker.probe.proofs.proposals import Proposal
from runtime_checker.records.record import FunctionRecord

# Each edit comes with its file's real path.
Edits = tuple[tuple[str, Edit], ...]


class NoEditError(Exception):
    """The message says why an edit is not tried."""


@dataclass(eq=False)
class Candidate:
    """An edit for a `function` that retraces, for a `finding`, or for the untraced `step` of this name.

    It has a `proposal` or an `obstacle`.
    `edits` takes the proof, if there is one, since that settles the open axes and the dtypes.
    """

    kind: Literal["input-signature", "tensor-argument", "lint-fix", "decorator"]
    summary: str
    place: Place
    function: FunctionRecord | None = None
    finding: Finding | None = None
    step: str | None = None
    edits: Callable[[Proof | None], Edits] = lambda proof: ()
    proposal: Proposal | None = None
    obstacle: str = ""


@dataclass(frozen=True)
class Decision:
    """`files` holds the text that the files would have with this edit alone."""

    candidate: Candidate
    outcome: Literal["kept", "rejected", "not-tried"]
    reason: str
    files: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Cost:
    seconds: float
    traces: int
    tracing_seconds: float


@dataclass
class FixResult:
    """All that `--fix` did. `problem` says why it gave up. `passed` judges the program as it is left.

    `remaining` are the confirmed findings that no edit mends. `after` is `before` less the mended retraces.
    """

    passed: bool
    decisions: list[Decision] = field(default_factory=list)
    calls_compared: int = 0
    not_compared: list[str] = field(default_factory=list)
    remaining: list[Finding] = field(default_factory=list)
    before: Cost | None = None
    after: Cost | None = None
    originals: dict[str, bytes] = field(default_factory=dict)
    written: dict[str, bytes] = field(default_factory=dict)
    problem: str | None = None


def edited_files(edits: Iterable[tuple[str, Edit]], originals: Mapping[str, bytes]) -> dict[str, bytes]:
    """Raises `EditError` if the edits overlap or do not fit a file's encoding."""
    by_file = defaultdict(list)
    for filename, edit in dict.fromkeys(edits):
        by_file[filename].append((None, edit))
    return {name: as_bytes(apply_edits(Path(name), originals[name], own)) for name, own in by_file.items()}
