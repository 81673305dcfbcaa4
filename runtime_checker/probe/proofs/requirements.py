"""What every kind of proof demands. Each function raises `NotProvenError` if its demand is not met."""

from __future__ import annotations

import contextlib
import traceback
from collections.abc import Iterable, Iterator, Set
from typing import Any

import numpy as np

from runtime_checker.probe import frames, internals
from runtime_checker.probe.events import Place, ProofOutcome
from runtime_checker.probe.proofs.proposals import NotProvenError, Proposal
from runtime_checker.probe.replay.closeness import Comparison
from runtime_checker.probe.replay.state import Snapshot


class RaisedError(NotProvenError):
    """The program's code has raised."""


@contextlib.contextmanager
def explaining(outcome: ProofOutcome, who: str) -> Iterator[None]:
    """Only the type of an exception is told, since its message may quote the program's data."""
    try:
        yield
    except NotProvenError:
        raise
    except Exception as error:
        lines = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        _, converted = internals.autograph_cause(error) or ("", [])
        place = next(iter(frames.user_places([*converted, *reversed(lines)])), None)
        raise RaisedError(outcome, f"{who} raises {type(error).__name__}", place) from error


def all_uses_ran(proposal: Proposal, ran: Set[Place], edit: str) -> None:
    """The edit binds every use of the function, and only the calls of the run can be compared."""
    for filename, first, last in proposal.uses:
        if ran.isdisjoint(Place(filename, line) for line in range(first, last + 1)):
            reason = f"this line may use it too and made no call, so {edit} might not fit it"
            raise NotProvenError("not-compared", reason, Place(filename, first))


def snapshot_without_nan(candidates: Iterable[Any]) -> Snapshot:
    snapshot = Snapshot(candidates)
    for name, value in snapshot.values.items():
        if np.any(value != value):
            raise NotProvenError("not-compared", f"{name} holds NaN, which would hide any difference")
    return snapshot


def agreeing(found: Comparison, when: str) -> int:
    """Returns the number of elements that agree."""
    if found.difference:
        raise NotProvenError("differs", f"{when}, {found.difference.describe()}")
    if found.opaque:
        raise NotProvenError("not-compared", f"{found.opaque[0]} has no value to compare")
    return found.elements
