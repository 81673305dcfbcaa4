"""Parsing with one node for each distinct piece of white space or punctuation.

Over half of a tree's nodes are of these kinds, and building nodes is most of the parser's work. The
parser looks each class up in the `libcst` module, so for the length of one parse a memoised constructor
stands in for it. Nodes are immutable, so the only loss is that these kinds have no position.
"""

from __future__ import annotations

import functools
import threading

import libcst as cst

PARSER_ERRORS = (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError, UnicodeError)

_SHARED_CLASSES = {
    shared.__name__: shared
    for shared in (
        *(
            cst.SimpleWhitespace,
            cst.ParenthesizedWhitespace,
            cst.TrailingWhitespace,
            cst.EmptyLine,
            cst.Newline,
        ),
        *(cst.Comma, cst.Dot, cst.AssignEqual),
        *(cst.LeftParen, cst.RightParen, cst.LeftSquareBracket, cst.RightSquareBracket),
    )
}
_MEMOISED = {name: functools.lru_cache(1024)(shared) for name, shared in _SHARED_CLASSES.items()}
# The commonest of the other nodes. What their constructors check, the grammar has ensured.
_TRUSTED_CLASSES = (cst.Name, cst.Attribute, cst.Arg, cst.Call, cst.Param, cst.Assign, cst.SimpleString)
_one_at_a_time = threading.Lock()


def parse_module(text: str) -> cst.Module:
    with _one_at_a_time:
        vars(cst).update(_MEMOISED)
        for trusted in _TRUSTED_CLASSES:
            type.__setattr__(trusted, "__post_init__", _skip_validation)
        try:
            return cst.parse_module(text)
        finally:
            for trusted in _TRUSTED_CLASSES:
                type.__delattr__(trusted, "__post_init__")
            vars(cst).update(_SHARED_CLASSES)


def _skip_validation(node: cst.CSTNode) -> None:
    pass


def is_shared(node: cst.CSTNode) -> bool:
    return type(node).__name__ in _SHARED_CLASSES
