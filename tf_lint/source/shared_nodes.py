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
_TRUSTED_CLASSES = (
    *(cst.Name, cst.Attribute, cst.Arg, cst.Call, cst.Param, cst.Subscript, cst.BinaryOperation),
    *(cst.SimpleString, cst.Integer, cst.Float, cst.List, cst.Tuple, cst.Element, cst.Comment),
    *(cst.SimpleStatementLine, cst.IndentedBlock, cst.Assign, cst.AssignTarget, cst.Expr, cst.Return),
    *(cst.If, cst.FunctionDef, cst.ImportAlias),
)
_parsing = threading.Lock()


def parse_module(text: str) -> cst.Module:
    with _parsing:
        vars(cst).update(_MEMOISED)
        try:
            return cst.parse_module(text)
        finally:
            vars(cst).update(_SHARED_CLASSES)


def is_shared(node: cst.CSTNode) -> bool:
    return type(node).__name__ in _SHARED_CLASSES


def _validate_unless_parsing(node: cst.CSTNode) -> None:
    if not _parsing.locked():
        node._validate()


# Once and for all, since each change to a class undoes Python's own optimisations for it.
for _trusted in _TRUSTED_CLASSES:
    type.__setattr__(_trusted, "__post_init__", _validate_unless_parsing)
