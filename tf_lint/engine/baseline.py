"""Telling new findings from those that a baseline has accepted."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter

from tf_lint.config.selection import UNREADABLE_FILE
from tf_lint.engine.baseline_file import Baseline
from tf_lint.engine.fingerprints import Identity, identify, outline_of
from tf_lint.finding import Finding
from tf_lint.source.workspace import Workspace

_NEIGHBOURS = (("before", "after"), ("before",), ("after",))
# What an entry and a finding must share to be the same mistake, from the surest to the least sure.
_UNTOUCHED = ("fingerprint", "before", "after")
_MOVED_OR_EDITED = [
    *(("fingerprint", *neighbours) for neighbours in (("before",), ("after",), ())),
    *(("scope", part, *neighbours) for part in ("statement", "marked") for neighbours in _NEIGHBOURS),
    ("statement", "marked", "before", "after"),  # to another function, with its neighbours
]
_IN_A_RENAMED_FUNCTION = [("statement", "marked", *neighbours) for neighbours in _NEIGHBOURS]


@dataclass
class Mistake:
    """One place in the code. If that is in a file that was not checked, each caller has a finding for it."""

    identity: Identity
    filename: str
    findings: list[Finding] = field(default_factory=list)


@dataclass(frozen=True)
class Comparison:
    baseline: Baseline
    accepted: list[Mistake]
    unmatched: list[Identity]
    """The entries that no finding has. They are stale only if this run could have seen them."""


def mistakes_among(findings: Iterable[Finding], baseline: Baseline, workspace: Workspace) -> list[Mistake]:
    """Without TF001: a file that was not checked never passes for a clean one."""
    mistakes: dict[Hashable, Mistake] = {}
    for finding in findings:
        if finding.code == UNREADABLE_FILE:
            continue
        place = finding.origin or finding
        name = workspace.remember(baseline.name_of, place.filename)
        key = name, finding.code, place.cell, place.location, place.end_location, finding.subject
        if key not in mistakes:
            mistakes[key] = Mistake(identify(finding.code, place, name, workspace), place.filename)
        mistakes[key].findings.append(finding)
    return list(mistakes.values())


def compare(baseline: Baseline, mistakes: Sequence[Mistake], workspace: Workspace) -> Comparison:
    """An entry accepts one mistake. Of two copies, it takes the one that stands where it stood."""
    entries = dict(enumerate(baseline.entries))
    pending = dict(enumerate(mistakes))

    def pair(shared: Sequence[str], is_eligible: Callable[[Identity], bool] = lambda entry: True) -> None:
        key = attrgetter("file", "code", *shared)
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for number, mistake in pending.items():
            waiting[key(mistake.identity)].append(number)
        for number, entry in list(entries.items()) if pending else ():
            if (alike := waiting.get(key(entry))) and is_eligible(entry):
                del entries[number], pending[alike.popleft()]

    pair(_UNTOUCHED)
    files = {each.identity.file: outline_of(each.filename, workspace) for each in pending.values()}
    for shared in _MOVED_OR_EDITED:
        # Code that stands where it stood keeps its entry: this run may lack the caller that reaches it.
        pair(shared, lambda entry: not files[entry.file].still_has(entry))
    for shared in _IN_A_RENAMED_FUNCTION:
        pair(shared, lambda entry: entry.scope not in files[entry.file].scopes)
    accepted = [mistake for number, mistake in enumerate(mistakes) if number not in pending]
    return Comparison(baseline, accepted, list(entries.values()))


def entries_for(mistakes: Iterable[Mistake], baseline: Baseline) -> list[Identity]:
    """An entry keeps its text, so that reformatting the code changes no line of the baseline."""
    texts = {entry.fingerprint: entry.text for entry in baseline.entries}
    identities = (mistake.identity for mistake in mistakes)
    return [replace(each, text=texts.get(each.fingerprint, each.text)) for each in identities]
