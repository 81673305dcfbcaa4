"""What the source of one of the user's functions does with paths such as `self.options["scale"]`."""

from __future__ import annotations

import ast
import functools
import linecache
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from runtime_checker.probe import values
from runtime_checker.probe.events import Place

Role = Literal["read", "store", "update", "mutate", "set-item"]
"""An update computes a value from its old one, and a mutation calls a method such as `append`."""

_FUNCTIONS = (ast.FunctionDef, ast.Lambda)
_CONVERSIONS = re.compile(r"(cast|convert_to_tensor|constant|identity|array|astype|reshape)$")
_RUN_LATER = re.compile(r"(py_function|numpy_function|py_func|from_generator|capture_call_time_value)$")
MUTATORS = {
    *("append", "appendleft", "extend", "extendleft", "insert", "add", "update", "subtract"),
    *("pop", "popleft", "popitem", "remove", "rotate", "reverse"),
}


@dataclass(frozen=True)
class Use:
    name: str
    steps: tuple[values.Step, ...]
    place: Place
    role: Role
    call: ast.Call | None
    names_an_op: bool
    guard: range | None
    """The lines of an `if` around it whose test reads the same path."""
    is_memo: bool
    """Whether that test asks if the path holds a key."""
    is_measured: bool
    """Whether it is the argument of `len`."""
    runs_later: bool
    """Whether it lies in a lambda that runs with the graph, and so reads its values afresh."""


class Body:
    """One function, with those that are defined inside it."""

    def __init__(self, filename: str, node: ast.FunctionDef | ast.Lambda) -> None:
        self.filename, self.lines = filename, _lines(node)
        self.parameters = [argument.arg for argument in (*node.args.posonlyargs, *node.args.args)]
        inside = node.body if isinstance(node, ast.FunctionDef) else [node.body]
        self._nodes = [part for statement in inside for part in ast.walk(statement)]
        self._parents = {child: part for part in self._nodes for child in ast.iter_child_nodes(part)}
        declared = (part.names for part in self._nodes if isinstance(part, (ast.Global, ast.Nonlocal)))
        arguments = {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
        names = [part for part in self._nodes if isinstance(part, ast.Name)]
        stored = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        self.local_names = (arguments | stored).difference(*declared)
        returns = (part for part in self._nodes if isinstance(part, ast.Return))
        self.returns = [Place(filename, part.lineno) for part in returns] or [Place(filename, node.lineno)]
        loops = (part for part in self._nodes if isinstance(part, (ast.For, ast.comprehension)))
        self.loops = {loop.target.id: loop.iter for loop in loops if isinstance(loop.target, ast.Name)}
        handlers = (part for part in self._nodes if isinstance(part, ast.ExceptHandler))
        self.handlers = [Place(filename, part.lineno) for part in handlers]
        self.attributes = {part.attr for part in self._nodes if isinstance(part, ast.Attribute)}
        self.uses = [self._use(name) for name in sorted(names, key=lambda name: name.lineno)]

    def _around(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def _use(self, name: ast.Name) -> Use:
        node: ast.expr = name
        steps: list[values.Step] = []
        for outer in self._around(name):
            if (step := _step_from(node, outer)) is None:
                break
            assert isinstance(outer, ast.expr)
            node = outer
            steps.append(step)
        parent = self._parents.get(node)
        call = parent if isinstance(parent, ast.Call) and parent.func is node else None
        role = self._role(node)
        if call and isinstance(node, ast.Attribute) and node.attr in (*MUTATORS, "clear"):
            role, node = "store" if node.attr == "clear" else "mutate", node.value
        around = list(self._around(node))
        tests = [part for part in around if isinstance(part, ast.If) and role != "read"]
        whole = node.value if isinstance(node, ast.Subscript) else node
        guards = [part for part in tests if _mentions(part.test, whole)]
        is_memo = any(isinstance(op, (ast.In, ast.NotIn)) for part in guards for op in ast.walk(part.test))
        place, guard = Place(self.filename, name.lineno), _lines(guards[0]) if guards else None
        is_memo = is_memo and role != "update"
        is_measured = isinstance(parent, ast.Call) and getattr(parent.func, "id", "") == "len"
        callees = (part.func for part in around if isinstance(part, ast.Call))
        runs_later = any(isinstance(part, ast.Lambda) for part in around) and any(
            _RUN_LATER.search(ast.unparse(callee)) for callee in callees
        )
        names_an_op = any(map(_is_a_name, around))
        return Use(
            name.id, tuple(steps), place, role, call, names_an_op, guard, is_memo, is_measured, runs_later
        )

    def _role(self, node: ast.expr) -> Role:
        parent = self._parents.get(node)
        is_item = isinstance(parent, ast.Subscript) and parent.value is node
        target = parent if is_item and parent else node
        if not isinstance(getattr(target, "ctx", None), (ast.Store, ast.Del)):
            return "read"
        statement = next((part for part in self._around(target) if isinstance(part, ast.stmt)), None)
        value = statement.value if isinstance(statement, ast.Assign) else None
        # `x = x or make()` creates it once, and `x = tf.cast(x, dtype)` leaves it the same.
        converts = isinstance(value, ast.Call) and _CONVERSIONS.search(ast.unparse(value.func))
        is_choice = isinstance(value, (ast.BoolOp, ast.IfExp))
        is_computed = value and not (converts or is_choice) and _mentions(value, target)
        if isinstance(target, ast.Subscript) and isinstance(value, ast.BinOp):
            is_computed = is_computed or _mentions(value, ast.Attribute(target.value, "get", ast.Load()))
        if isinstance(statement, ast.AugAssign) or is_computed:
            return "update"
        return "set-item" if isinstance(target, ast.Subscript) else "store"

    def lines_behind(self, line: int) -> Iterator[set[int]]:
        """Yields the lines of the statement here, then of those that feed or guard it, and so on."""
        heads = {part: _head(part) for part in self._nodes if isinstance(part, ast.stmt)}
        ring = [part for part, head in heads.items() if any(line in _lines(node) for node in head)]
        seen = set(ring)
        if not ring:
            yield {line}
        while ring:
            yield {row for part in ring for node in heads[part] for row in _lines(node)}
            read = {name for part in ring for name in _paths(heads[part], ast.Load)}
            last = max(part.lineno for part in ring)
            outer = {around for part in ring for around in self._around(part)}
            ring = [
                part
                for part, head in heads.items()
                if part not in seen
                and part.lineno <= last
                and (part in outer or _may_return(part) or read & _changed_by(head))
            ]
            seen.update(ring)


def _step_from(node: ast.expr, outer: ast.AST) -> values.Step | None:
    if isinstance(outer, ast.Call) and ast.unparse(outer.func) == "getattr" and outer.args[:1] == [node]:
        names = [name.value for name in outer.args[1:2] if isinstance(name, ast.Constant)]
        return ("attribute", names[0]) if names else None
    return values.step_of(outer) if getattr(outer, "value", None) is node else None


def _head(statement: ast.stmt) -> list[ast.AST]:
    """Returns a statement's expressions, without the blocks that it holds."""
    return [part for part in ast.iter_child_nodes(statement) if isinstance(part, ast.expr)]


def _paths(nodes: list[ast.AST], context: type) -> set[str]:
    parts = (part for node in nodes for part in ast.walk(node))
    return {ast.unparse(part) for part in parts if isinstance(getattr(part, "ctx", None), context)}


def _changed_by(head: list[ast.AST]) -> set[str]:
    """A call that stands alone, such as `shuffle(order)`, may change whatever it names."""
    stands_alone = len(head) == 1 and isinstance(head[0], ast.Call) and ast.unparse(head[0].func) != "print"
    return _paths(head, ast.Load if stands_alone else ast.Store)


def _may_return(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and any(isinstance(part, ast.Return) for part in ast.walk(statement))


def _mentions(node: ast.AST, path: ast.AST) -> bool:
    return ast.unparse(path) in _paths([node], ast.Load)


def _is_a_name(node: ast.AST) -> bool:
    if isinstance(node, ast.keyword):
        return node.arg == "name"
    if isinstance(node, ast.Call):
        return getattr(node.func, "attr", "") in ("name_scope", "variable_scope", "format")
    return isinstance(node, ast.JoinedStr)


def _lines(node: ast.AST) -> range:
    parts = [node, *getattr(node, "decorator_list", ())]
    return range(min(vars(part)["lineno"] for part in parts), vars(node)["end_lineno"] + 1)


def tree_of(filename: str) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse("".join(linecache.getlines(filename)))
    except (SyntaxError, ValueError):  # The file was edited during the run.
        return ast.Module([], [])


@functools.lru_cache(maxsize=256)
def _functions_in(filename: str) -> list[ast.FunctionDef | ast.Lambda]:
    return [node for node in ast.walk(tree_of(filename)) if isinstance(node, _FUNCTIONS)]


_body = functools.lru_cache(maxsize=4096)(Body)


@functools.lru_cache(maxsize=4096)
def bodies_at(place: Place) -> list[Body]:
    """Returns the innermost `def` that holds the line, or else the lambdas that do."""
    holders = [node for node in _functions_in(place.filename) if place.line in _lines(node)]
    innermost = [node for node in holders if isinstance(node, ast.FunctionDef)][-1:]
    return [_body(place.filename, node) for node in innermost or holders]


@functools.lru_cache(maxsize=4096)
def bodies_from(place: Place) -> list[Body]:
    """Returns the functions that begin on the line."""
    nodes = _functions_in(place.filename)
    return [_body(place.filename, node) for node in nodes if _lines(node)[0] == place.line]


def definitions_from(place: Place) -> list[ast.FunctionDef]:
    """Returns the `def` that begins on the line, if the source has one."""
    nodes = _functions_in(place.filename)
    return [node for node in nodes if isinstance(node, ast.FunctionDef) and _lines(node)[0] == place.line]


def forget_sources() -> None:
    """Lets a process that reloads its modules see their new text."""
    linecache.checkcache()
    for cached in (_functions_in, _body, bodies_at, bodies_from):
        cached.cache_clear()
