"""What a function could touch if it ran, for when the walk leaves it out.

This is read with Python's own parser. A function that is skipped is never parsed by LibCST, which would
take longer than walking it.
"""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tf_lint.source.lexing import COMMENT


@dataclass
class Footprint:
    names: set[str] = field(default_factory=set)
    """Every name, attribute and keyword that it mentions, in the definitions inside it too."""
    handled_names: set[str] = field(default_factory=set)
    """The attributes with which it may do more than look inside, which is all that `self.rows[0]` does."""
    stored_attributes: set[str] = field(default_factory=set)
    """Those that it sets on anything but `self`."""
    stored_on_self: set[str] = field(default_factory=set)
    rebound_names: set[str] = field(default_factory=set)
    """Those that it declares `global` or `nonlocal`."""
    changes_items: bool = False
    """Whether it stores or deletes an item, or has a `+=` that may extend a list."""
    statements: int = 0

    @cached_property
    def sorted_names(self) -> list[str]:
        """For the footprint of one function, to which nothing is added."""
        return sorted(self.names)

    def add(self, other: Footprint, with_stores_on_self: bool) -> None:
        self.names |= other.names
        self.handled_names |= other.handled_names
        self.stored_attributes |= other.stored_attributes
        if with_stores_on_self:
            self.stored_on_self |= other.stored_on_self
        self.rebound_names |= other.rebound_names
        self.changes_items |= other.changes_items


def footprint_of(body: str) -> Footprint:
    """From the text after the colon of a `def` or a lambda."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(f"if 1:{body}")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # It may do anything with whatever it names.
        names = set(re.findall(r"\w+", re.sub(COMMENT, "", body)))
        return Footprint(names, names, names, set(), names, changes_items=True, statements=len(names))
    footprint = Footprint(statements=-1)  # the `if` is ours
    has_other_self = False
    looked_into: set[ast.AST] = set()
    for node in ast.walk(tree):  # it yields a node before its children
        looked_into.update(_looks_into(node))
        if type(node) is ast.Name:
            footprint.names.add(node.id)
            has_other_self |= node.id == "self" and type(node.ctx) is not ast.Load
        elif type(node) is ast.arg:
            has_other_self |= node.arg == "self"
        elif type(node) is ast.Attribute:
            footprint.names.add(node.attr)
            if node not in looked_into:
                footprint.handled_names.add(node.attr)
            if type(node.ctx) is not ast.Load:
                is_own = type(node.value) is ast.Name and node.value.id == "self"
                (footprint.stored_on_self if is_own else footprint.stored_attributes).add(node.attr)
        elif type(node) is ast.Constant and type(node.value) is str and node.value.isidentifier():
            footprint.names.add(node.value)  # for `getattr` and `os.environ`
            footprint.handled_names.add(node.value)
        elif type(node) is ast.keyword and node.arg:
            footprint.names.add(node.arg)
        elif type(node) is ast.Subscript:
            footprint.changes_items |= type(node.ctx) is not ast.Load
        elif isinstance(node, ast.stmt):
            is_docstring = type(node) is ast.Expr and type(node.value) is ast.Constant
            footprint.statements += not is_docstring
            footprint.changes_items |= type(node) is ast.AugAssign
            if isinstance(node, ast.Global | ast.Nonlocal):
                footprint.rebound_names.update(node.names)
    if has_other_self:
        footprint.stored_attributes |= footprint.stored_on_self
    return footprint


def _looks_into(node: ast.AST) -> Sequence[ast.AST]:
    """Returns the parts of a node that it neither changes nor hands on, if they are containers."""
    if type(node) is ast.Subscript:
        return [node.value] if type(node.ctx) is ast.Load else []
    if type(node) is ast.Attribute:
        return [node.value] if node.attr in ("items", "keys", "values", "get", "copy", "index") else []
    if type(node) is ast.For or type(node) is ast.comprehension:
        return [node.iter]
    if type(node) is ast.Compare:
        return node.comparators
    if type(node) is ast.Call and type(node.func) is ast.Name and node.func.id == "len":
        return node.args
    return []
