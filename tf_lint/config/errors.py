"""Complaints about settings."""

from collections.abc import Iterable


class ConfigError(ValueError):
    """A flag or a configuration file is wrong. The message says where, and what would be right."""


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    """The end of a message that offers the nearest spelling, or nothing if none is near."""
    import difflib

    by_lowercase = {candidate.lower(): candidate for candidate in candidates}
    nearest = difflib.get_close_matches(word.lower(), by_lowercase, n=1)
    return f"; did you mean `{by_lowercase[nearest[0]]}`?" if nearest else ""
