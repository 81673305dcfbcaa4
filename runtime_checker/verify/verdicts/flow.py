"""Which statements use what another statement made, followed by name through one file."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from runtime_checker.linter import storing_methods
from runtime_checker.verify.verdicts.syntax import Definition, Statement, inner_statements

# A local name belongs to its function. An attribute or a global is the same wherever it is named.
_Name = tuple[Definition | None, str]


def users_of(statement: Statement, tree: ast.Module) -> list[Statement]:
    """Returns the statement itself, and those that read its result, directly or through others."""
    others = [
        other for other in _statements(statement.filename, tree, ()) if other.node is not statement.node
    ]
    names = _Names(tree)
    users, made = [statement], names.written(statement)
    waiting = [(other, names.read(other)) for other in others]
    while reached := [other for other, read in waiting if read & made]:
        waiting = [(other, read) for other, read in waiting if not read & made]
        users += reached
        made = made.union(*map(names.written, reached))
    return users


def _statements(filename: str, node: ast.AST, around: tuple[ast.stmt, ...]) -> Iterator[Statement]:
    for child in inner_statements(node):
        yield Statement(filename, child, around)
        yield from _statements(filename, child, (*around, child))


class _Names:
    def __init__(self, tree: ast.Module) -> None:
        self._locals = {node: _local_names(node) for node in ast.walk(tree) if isinstance(node, Definition)}

    def _name(self, node: ast.AST, statement: Statement) -> _Name | None:
        if isinstance(node, ast.Subscript):
            return self._name(node.value, statement)
        if isinstance(node, ast.Attribute):
            return None, node.attr
        if not isinstance(node, ast.Name):
            return None
        functions = (outer for outer in reversed(statement.around) if isinstance(outer, Definition))
        return next((function for function in functions if node.id in self._locals[function]), None), node.id

    def read(self, statement: Statement) -> set[_Name]:
        loads = (node for node in statement.nodes if isinstance(getattr(node, "ctx", None), ast.Load))
        return set(filter(None, (self._name(node, statement) for node in loads)))

    def written(self, statement: Statement) -> set[_Name]:
        stores = [node for node in statement.nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
        methods = (node.func for node in statement.nodes if isinstance(node, ast.Call))
        stores += [
            method.value
            for method in methods
            if isinstance(method, ast.Attribute) and method.attr in storing_methods()
        ]
        names = set(filter(None, (self._name(node, statement) for node in stores)))
        if isinstance(statement.node, ast.Return | Definition) and statement.function:
            stand_in = ast.Name(statement.function.name)
            outside = Statement(statement.filename, statement.node, _outside(statement))
            names |= set(filter(None, [self._name(stand_in, outside)]))
        return names


def _outside(statement: Statement) -> tuple[ast.stmt, ...]:
    return tuple(outer for outer in statement.around if outer is not statement.function)


def _local_names(function: Definition) -> set[str]:
    bound, declared = set(), set()
    for node in ast.walk(function):
        if isinstance(node, ast.Global | ast.Nonlocal):
            declared.update(node.names)
        elif isinstance(node, ast.arg):
            bound.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
    return bound - declared
