"""The edits that tf-lint hands to the ended program. This module does not import TensorFlow."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field

from runtime_checker.probe.events import Place, ProofOutcome

_POLL_SECONDS = 0.02
_PATIENCE_SECONDS = 600.0


@dataclass(frozen=True)
class Proposal:
    """One edit to prove, by replaying the functions whose ids are in `replayed`.

    It changes how `function` is traced, or gives `filename` a new `text`, or decorates the plain function
    whose file and line are in `step`. `specs` has the path, such as `batch['ids']`, of each spec in
    `signature`. `numbers` has the dtypes to try for each Python number. `uses` has the file, first line and
    last line of each call in the source that a signature or the decorator would bind.
    """

    replayed: Sequence[str]
    function: str = ""
    parameters: Sequence[str] = ()
    signature: str = ""
    specs: Sequence[str] = ()
    numbers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    uses: Sequence[tuple[str, int, int]] = ()
    filename: str = ""
    text: str = ""
    step: tuple[str, int] | None = None

    @property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(asdict(self)).encode()).hexdigest()


class NotProvenError(Exception):
    """The message is the reason. It quotes none of the program's strings."""

    def __init__(self, outcome: ProofOutcome, reason: str, place: Place | None = None) -> None:
        super().__init__(reason)
        self.outcome = outcome
        self.place = place


def send(proposals: Iterable[Proposal], folder: str, process: str) -> None:
    path = os.path.join(folder, process)
    with open(f"{path}.part", "w", encoding="ascii") as file:
        json.dump(list(map(asdict, proposals)), file)
    os.replace(f"{path}.part", path)


def receive(folder: str, process: str) -> list[Proposal]:
    """Waits for them, unless tf-lint has gone."""
    path, deadline = os.path.join(folder, process), time.monotonic() + _PATIENCE_SECONDS
    while os.path.isdir(folder) and time.monotonic() < deadline:
        if os.path.exists(path):
            with open(path, encoding="ascii") as file:
                return [Proposal(**fields) for fields in json.load(file)]
        time.sleep(_POLL_SECONDS)
    return []
