"""Keeping users' text from acting as anything but text."""

import unicodedata

_JOINERS = "\u200c\u200d"  # part of ordinary spelling in several scripts, and of emoji


def printable(text: str) -> str:
    """Spells out line breaks, escape characters, direction overrides and undecodable bytes."""
    if text.isprintable():
        return text
    return "".join(character if _is_harmless(character) else ascii(character)[1:-1] for character in text)


def _is_harmless(character: str) -> bool:
    return character.isprintable() or character in _JOINERS or unicodedata.category(character) == "Zs"
