"""Limits that keep a file from exhausting the parser's stack, time or memory."""

from __future__ import annotations

import re
from itertools import accumulate

from tf_lint.finding import Position
from tf_lint.source.errors import UnreadableError
from tf_lint.source.lexing import COMMENT, STRING

MAX_FILE_BYTES = 200_000_000  # a notebook is mostly pictures
MAX_CHARACTERS = 4_000_000
MAX_BRACKET_DEPTH = 200  # Python's own limit
MAX_EXPRESSION_OPERATORS = 3000
MAX_ELIF_BRANCHES = 3000
MAX_BROKEN_FUNCTIONS = 10  # with more, the file gets one finding in place of one for each

# A word is matched whole so that the search does not start again at each of its letters.
_TOKEN = rf"\w+|[^\s\w'\"#\\]|\n|{STRING}|{COMMENT}|\\\n"
_BRACKET = re.compile(rf"[^()\[\]{{}}'\"#]*(?:([()\[\]{{}}])|{STRING}|{COMMENT}|\Z)")
_DEPTH_STEPS = {"": 0} | dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
_SYMBOLS = "-+*/%@&|^~.<>"
_WORDS = ("and", "or", "not", "if", "for", "await", "lambda")
_OPERATORS = frozenset([*_SYMBOLS, *_WORDS]) - {"lambda"}
_NOT_SIGNS = bytes(code for code in range(256) if chr(code) not in _SYMBOLS + "([{'\"")
_MARKS = _OPERATORS | {*"()[]{},;:\n", "lambda"}
_BRANCH = re.compile(r"^([ \t]*)(el)?if\b", re.MULTILINE)


def check_limits(text: str) -> None:
    """Raises `UnreadableError`, naming the limit."""
    if len(text) > MAX_CHARACTERS:
        raise UnreadableError(f"the code is over the limit of {MAX_CHARACTERS:,} characters")
    # Counting characters is nearly free, and clears most files.
    signs = text.encode(errors="ignore").translate(None, _NOT_SIGNS)
    if sum(map(signs.count, b"([{")) > MAX_BRACKET_DEPTH:
        _check_brackets(text)
    if text.count("elif") > MAX_ELIF_BRANCHES:
        _check_branches(text)
    if len(signs) + sum(map(text.count, _WORDS)) > MAX_EXPRESSION_OPERATORS:
        tokens = re.findall(_TOKEN, text)
        if (index := _first_excess_operator(tokens)) is not None:
            row = 1 + sum(token.count("\n") for token in tokens[:index])
            message = f"an expression is over the limit of {MAX_EXPRESSION_OPERATORS:,} operators"
            raise UnreadableError(message, Position(row, 1))


def _check_brackets(text: str) -> None:
    steps = map(_DEPTH_STEPS.__getitem__, _BRACKET.findall(text))
    if max(accumulate(steps), default=0) > MAX_BRACKET_DEPTH:
        raise UnreadableError(f"brackets nest over the limit of {MAX_BRACKET_DEPTH} levels")


def _check_branches(text: str) -> None:
    chain_lengths: dict[str, int] = {}
    for branch in _BRANCH.finditer(text):
        indent, is_elif = branch.groups()
        chain_lengths[indent] = chain_lengths.get(indent, 0) + 1 if is_elif else 0
        if chain_lengths[indent] > MAX_ELIF_BRANCHES:
            message = f"an `if` is over the limit of {MAX_ELIF_BRANCHES:,} `elif` branches"
            raise UnreadableError(message, Position(text.count("\n", 0, branch.start()) + 1, 1))


def _first_excess_operator(tokens: list[str]) -> int | None:
    """The index of the token at which an expression gets too long.

    The tree under an item (what stands between commas) is no deeper than its own operators
    plus the deepest item in its brackets, so a long table of short items is fine.
    """
    outer: list[tuple[int, int, int, bool]] = []
    operators = deepest_child = deepest_item = 0
    in_lambda_parameters = False
    for index, token in enumerate(tokens):
        if token not in _MARKS:
            if token[0] not in "\"'":
                continue
            operators += 1  # adjacent strings nest too
            if len(token) > MAX_EXPRESSION_OPERATORS and _has_long_field(tokens[index - 1], token):
                return index
        elif token in _OPERATORS:
            operators += 1
        elif token in "([{":
            outer.append((operators + 1, deepest_child, deepest_item, in_lambda_parameters))
            operators = deepest_child = deepest_item = 0
            in_lambda_parameters = False
        elif token in ")]}":
            if outer:
                inside = max(deepest_item, operators + deepest_child)
                operators, deepest_child, deepest_item, in_lambda_parameters = outer.pop()
                deepest_child = max(deepest_child, inside)
        elif token in ("lambda", ":"):
            in_lambda_parameters = token == "lambda"
            operators += in_lambda_parameters
        elif not (outer if token == "\n" else in_lambda_parameters):
            deepest_item = max(deepest_item, operators + deepest_child)
            operators = deepest_child = 0
        if operators + deepest_child > MAX_EXPRESSION_OPERATORS:
            return index
    return None


def _has_long_field(prefix: str, string: str) -> bool:
    """Looks at the code between an f-string's braces."""
    if prefix.lower() not in ("f", "fr", "rf", "t", "tr", "rt"):
        return False
    code: list[str] = []
    depth = 0
    for piece in re.findall(r"\{\{|\w+|[^\s\w'\"]", string):
        if depth or piece == "{":
            depth += piece.count("{") - piece.count("}")
            code.extend(piece if piece == "{{" else [piece])
            if not depth:
                code.append(",")
    return _first_excess_operator(code) is not None
