"""Choosing rules by code or prefix."""

from __future__ import annotations

import re
from collections.abc import Iterable

from tf_lint.config.errors import ConfigError, did_you_mean, nearest
from tf_lint.config.options import Options
from tf_lint.rules import OFF_BY_DEFAULT, all_rules

UNREADABLE_FILE = "TF001"
DEBUG_MODE = "TF701"
UNUSED_NOQA = "TF002"


def is_selected(code: str, layers: Iterable[Options]) -> bool:
    """A later layer overrides an earlier one. Within a layer the longest prefix wins, and `ignore` a tie."""
    selected = code not in OFF_BY_DEFAULT
    for layer in layers:
        if layer.select is not None:
            selected = code == UNREADABLE_FILE  # a file that was not checked must not pass for a clean one
        choices = [(selector, False) for selector in (*(layer.select or ()), *layer.extend_select)]
        choices += [(selector, True) for selector in layer.ignore]
        if fitting := [(len(_prefix(word)), ignored) for word, ignored in choices if selects(word, code)]:
            selected = not max(fitting)[1]
    return selected


def selects(selector: str, code: str) -> bool:
    return code.startswith(_prefix(selector))


def codes_of(selector: str) -> set[str]:
    return {code for code in all_rules() if selects(selector, code)}


def check_selector(selector: str) -> str:
    if not _is_selector(selector):
        raise ConfigError(f"unknown rule `{selector}`{suggest_rule(selector)}")
    return selector


def suggest_rule(word: str) -> str:
    """The end of a message about a code that does not exist."""
    if _is_selector(word):
        return f"; give a whole code, such as `{min(codes_of(word))}`"
    codes = {rule.name: code for code, rule in all_rules().items()}
    number = re.fullmatch(r"(?:T?F|FT)?[-_ ]?(\d+)", word.upper().replace("O", "0"))
    if number and codes_of(f"TF{number[1]}"):
        return f"; did you mean `TF{number[1]}`?"
    if name := nearest(word, codes):
        return f"; did you mean `{codes[name]}`?"
    return did_you_mean(word, [*all_rules(), "ALL", "TF"]) or "; `tf-lint rule` lists the codes"


def _is_selector(word: str) -> bool:
    return word == "ALL" or (word.startswith("TF") and bool(codes_of(word)))


def _prefix(selector: str) -> str:
    return "" if selector == "ALL" else selector
