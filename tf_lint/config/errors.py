"""Complaints about settings."""

from collections.abc import Iterable


class ConfigError(ValueError):
    """A flag or a configuration file is wrong. The message says where, and what would be right."""


def nearest(word: str, candidates: Iterable[str]) -> str | None:
    import difflib

    by_lowercase = {candidate.lower(): candidate for candidate in candidates}
    matches = difflib.get_close_matches(word.lower(), by_lowercase, n=1)
    return by_lowercase[matches[0]] if matches else None


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    """The end of a message that offers the nearest spelling, or nothing if none is near."""
    spelling = nearest(word, candidates)
    return f"; did you mean `{spelling}`?" if spelling else ""
