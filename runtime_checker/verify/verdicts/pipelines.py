"""Evidence from the stages of the Datasets that the program read."""

from __future__ import annotations

from runtime_checker.linter import evidence
from runtime_checker.probe import events
from runtime_checker.verify.verdicts.claims import Claim
from runtime_checker.verify.verdicts.trial import Trial

_PARTS = {
    "split": "a `take` and a `skip` of this line's shuffle were both read, each in an order of its own",
    "zip": "a `zip` was read whose parts come in different orders, because of this line's shuffle",
}
_UNREAD = {
    evidence.CachedDraws: "no second pass over a cache of random draws was seen",
    evidence.ReshuffledParts: "no two parts of its shuffle were seen to be read",
}


def cached_draws(_: evidence.CachedDraws, trial: Trial) -> str | None:
    for cache in trial.record.all(events.CacheReadAgain):
        if trial.statement.holds(cache.place):
            return f"this line cached what a {cache.op} op drew, and a second pass over the cache began"
    return None


def reshuffled_parts(_: evidence.ReshuffledParts, trial: Trial) -> str | None:
    for parts in trial.record.all(events.PartsRead):
        if trial.statement.holds(parts.place):
            return _PARTS[parts.of]
    return None


def what_was_not_read(claim: Claim) -> str | None:
    """A pass that a graph makes is out of the probe's sight, so the verdict says only what was seen."""
    return next((_UNREAD[type(kind)] for kind in claim.evidence if type(kind) in _UNREAD), None)
