"""Facts that are read from the tree without walking it as a program."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator
from functools import cache, cached_property

import libcst as cst

from tf_lint.analysis.site import CodeFile

Definition = cst.FunctionDef | cst.Lambda

_LAYOUT_FIELD = re.compile(
    r".*(whitespace|lines|par$|bracket|brace|colon|comma|equal|operator|header|footer|indent).*|attr|keyword"
)
_USE = re.compile(r"[(,)](\w+)\b(?! +fed\b)")
"""A name before `(`, `,` or `)`, in reversed text: `fed` is `def` backwards."""
_BLOCK_FIELDS = ("body", "orelse", "handlers", "finalbody", "cases")
_BLOCKS = {
    *(
        cst.IndentedBlock,
        cst.SimpleStatementLine,
        cst.SimpleStatementSuite,
        cst.If,
        cst.Else,
        cst.For,
        cst.While,
    ),
    *(cst.With, cst.Try, cst.TryStar, cst.ExceptHandler, cst.ExceptStarHandler, cst.Finally, cst.Match),
    cst.MatchCase,
}


@cache
def _code_fields(node_type: type[cst.CSTNode]) -> tuple[str, ...]:
    return tuple(
        each.name for each in dataclasses.fields(node_type) if not _LAYOUT_FIELD.fullmatch(each.name)
    )


def _children(node: cst.CSTNode, fields: tuple[str, ...]) -> Iterator[cst.CSTNode]:
    for name in fields:
        child = getattr(node, name, None)
        if type(child) in (tuple, list):
            yield from child  # type: ignore[misc]
        elif hasattr(child, "deep_equals"):  # `isinstance` is slow on LibCST's abstract classes
            yield child  # type: ignore[misc]


def descendants(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """The node and all below it, but for layout, attribute names and keywords."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        yield node
        waiting.extend(_children(node, _code_fields(type(node))))


def statements(body: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """Every statement of a block, but for those in nested definitions."""
    waiting = list(_children(body, ("body",)))
    while waiting:
        node = waiting.pop()
        yield node
        if type(node) in _BLOCKS:
            waiting.extend(_children(node, _BLOCK_FIELDS))


def dotted(node: cst.CSTNode | None) -> str | None:
    """`a.b.c` for a chain of names, and otherwise None."""
    if type(node) is cst.Name:
        return node.value
    if type(node) is cst.Attribute and (owner := dotted(node.value)):
        return f"{owner}.{node.attr.value}"
    return None


def mentions(node: cst.CSTNode, name: str) -> bool:
    return any(dotted(each) == name for each in descendants(node))


def _last_statement(block: cst.BaseSuite) -> cst.CSTNode:
    last: cst.CSTNode = block.body[-1] if block.body else block
    return last.body[-1] if type(last) is cst.SimpleStatementLine else last


def ends_in_jump(block: cst.BaseSuite) -> bool:
    return type(_last_statement(block)) in (cst.Return, cst.Continue, cst.Break)


def ends_in_raise(block: cst.BaseSuite) -> bool:
    return type(_last_statement(block)) is cst.Raise


def parameters(definition: Definition) -> list[cst.Param]:
    """The parameters that take positional arguments."""
    return [*definition.params.posonly_params, *definition.params.params]


def _leaves(target: cst.CSTNode) -> Iterator[cst.CSTNode]:
    if type(target) is cst.Tuple or type(target) is cst.List:
        for element in target.elements:
            yield from _leaves(element.value)
    else:
        yield target


def _targets(statement: cst.CSTNode) -> Iterator[cst.CSTNode]:
    if type(statement) is cst.Assign:
        for each in statement.targets:
            yield from _leaves(each.target)
    elif type(statement) is cst.AugAssign or type(statement) is cst.AnnAssign or type(statement) is cst.For:
        yield from _leaves(statement.target)


class Facts:
    """What a function or a loop binds and uses."""

    def __init__(self, node: cst.CSTNode) -> None:
        self._node = node
        self.assigned_names: set[str] = set()
        self.stored_state: set[str] = set()
        """Attributes that it sets, and names that it declares `global` or `nonlocal`."""
        self.declared_names: set[str] = set()
        self.counted_state: set[str] = set()
        """Attributes that it changes in place, as with `+=`."""
        self.is_generator = False
        self.size = 0
        """Its simple statements."""
        for statement in statements(node):
            self._learn(statement)

    def _learn(self, statement: cst.CSTNode) -> None:
        self.size += (
            type(statement) not in _BLOCKS and type(getattr(statement, "value", None)) is not cst.SimpleString
        )
        if type(statement) is cst.Global or type(statement) is cst.Nonlocal:
            self.declared_names.update(each.name.value for each in statement.names)
            self.stored_state |= self.declared_names
        self.is_generator |= type(getattr(statement, "value", None)) is cst.Yield
        for target in _targets(statement):
            if type(target) is cst.Name:
                self.assigned_names.add(target.value)
            elif type(target) is cst.Attribute:
                self.stored_state.add(target.attr.value)
                if type(statement) is cst.AugAssign:
                    self.counted_state.add(target.attr.value)

    @cached_property
    def python_names(self) -> set[str]:
        """Names that are used as only a Python value can be, or usually is: called, counted to or tested."""
        return {
            each.value
            for node in descendants(self._node)
            for each in _python_operands(node)
            if type(each) is cst.Name
        }


def _python_operands(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    if type(node) is cst.Call:
        yield node.func
        if dotted(node.func) in ("range", "isinstance"):
            yield from (each.value for each in node.args)
        yield from (each.value for each in node.args if dotted(each.keyword) in ("axis", "name", "dtype"))
    elif type(node) is cst.If or type(node) is cst.IfExp:
        test = node.test
        yield test.expression if type(test) is cst.UnaryOperation else test
    elif type(node) is cst.Comparison and type(node.comparisons[0].comparator) is cst.SimpleString:
        yield node.left


def referenced_names(file: CodeFile) -> set[str]:
    """Names that the file seems to use, apart from defining them. The text is enough to order the walk by."""
    # Searching backwards from the punctuation is many times quicker than trying every word.
    return {name[::-1] for name in _USE.findall(file.source.text[::-1])}


def facts(file: CodeFile, node: cst.CSTNode) -> Facts:
    found = file.facts.get(node)
    if found is None:
        found = file.facts[node] = Facts(node)
    return found
