"""What a test of a library's version tells: each arm runs only on the releases that lead into it.

So a package that raises on Keras 3 is not on Keras 3 afterwards, however it spells the test. The test is
worked out for every release, with Python's own operators on that release's version string. Only the
functions and members that are listed here can be reached, so none of the project's code is run.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import libcst as cst

from tf_lint.analysis import tables
from tf_lint.analysis.code_file import CodeFile
from tf_lint.analysis.objects import Function, Scope
from tf_lint.analysis.releases import KERAS_3, RELEASES, Release, spelt
from tf_lint.analysis.syntax import Compound, dotted, statements
from tf_lint.analysis.values import Api, Const, forced
from tf_lint.analysis.walk.comparisons import COMPARISONS
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.world import Subject

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge, "is": operator.is_, "is not": operator.is_not,
    "in": lambda item, among: item in among, "not in": lambda item, among: item not in among,
}  # fmt: skip
_PARSERS = frozenset(["parse", "parse_version", "Version", "LooseVersion", "StrictVersion"])
_MEMBERS = frozenset(["startswith", "split", "rsplit", "partition", "major", "minor", "release"])
_VERSION_TEXTS = frozenset(["tf.__version__", "tf.VERSION", "tf.version.VERSION", "keras.__version__"])
_ONLY_IN_KERAS_3 = frozenset(["keras.version", "keras.ops"])
_STEPS = 200


class _NoVersionTest(Exception):
    """The expression depends on something other than constants and one library's version."""


@dataclass(frozen=True)
class Verdict:
    subject: Subject
    always: dict[bool, list[Release]]
    """For each outcome, the releases on which the test has no other."""


_verdicts: WeakKeyDictionary[CodeFile, dict[Hashable, Verdict]] = WeakKeyDictionary()


@dataclass(frozen=True)
class _Place:
    """Where names are looked up: among the assignments of a function, if any, and then from a scope."""

    function: Function | None
    scope: Scope


def judge(walk: Walk, test: cst.CSTNode) -> Verdict | None:
    file = walk.frame.scope.file
    if not file.reads_version:
        return None
    evaluator, place = _Evaluator(), _Place(walk.frame.function, walk.frame.scope)
    try:
        evaluator.truth_on(KERAS_3, 0, test, place)
        if evaluator.subject is None:
            return None
        # A package's test is met again from each of its files, and trying every release takes long.
        inputs, known = frozenset(evaluator.inputs), _verdicts.setdefault(file, {})
        if (verdict := known.get((test, inputs))) is None:
            verdict = _on_every_release(evaluator, evaluator.subject, test, place)
            if evaluator.inputs == inputs:  # or another release reads more names, which the key lacks
                known[test, inputs] = verdict
    except (_NoVersionTest, AttributeError, ArithmeticError, LookupError, TypeError, ValueError):
        return None
    return verdict


def _on_every_release(evaluator: _Evaluator, subject: Subject, test: cst.CSTNode, place: _Place) -> Verdict:
    always: dict[bool, list[Release]] = {True: [], False: []}
    for release in RELEASES["tensorflow" if subject == "tensorflow" else "keras"]:
        with suppress(TypeError):  # it calls what this release lacks, behind an earlier test
            truths = {evaluator.truth_on(release, patch, test, place) for patch in (0, 9)}
            if len(truths) == 1:
                always[truths.pop()].append(release)
    return Verdict(subject, always)


def follow(walk: Walk, verdict: Verdict | None, outcome: bool) -> None:
    """From here on, the test is known to have come out this way."""
    if verdict:
        walk.world.rule_out(verdict.subject, verdict.always[not outcome])


class _Library:
    """Something of a library's, about which nothing can be asked but its members."""

    def __init__(self, path: str) -> None:
        self.path = path

    def _refuse(self, *_: object) -> Any:
        raise _NoVersionTest

    __bool__ = __eq__ = __ne__ = __str__ = _refuse


def _parse(text: str) -> object:
    from packaging.version import Version  # few programs need it, and it is slow to import

    return Version(text)


class _Evaluator:
    def __init__(self) -> None:
        self.subject: Subject | None = None
        self.inputs: set[Hashable] = set()
        """Each name that was read, with what it held."""
        self._release, self._patch, self._steps = KERAS_3, 0, 0
        self._builtins: dict[str, object] = {
            each.__name__: each for each in (float, int, list, map, str, tuple)
        }
        self._builtins |= {"None": None, "getattr": self._getattr, "hasattr": self._hasattr}

    def truth_on(self, release: Release, patch: int, test: cst.CSTNode, place: _Place) -> bool:
        self._release, self._patch, self._steps = release, patch, 0
        return bool(self._value(test, place))

    def _value(self, node: cst.CSTNode, place: _Place) -> Any:
        self._steps += 1
        match node if self._steps < _STEPS else None:
            case cst.SimpleString() | cst.Integer() | cst.Float() as literal:
                return literal.evaluated_value
            case cst.Name(value=name):
                return self._name(name, place)
            case cst.Tuple(elements=elements) | cst.List(elements=elements):
                items = [self._value(element.value, place) for element in elements]
                return tuple(items) if type(node) is cst.Tuple else items
            case cst.Attribute(value=owner, attr=cst.Name(value=name)):
                return self._getattr(self._value(owner, place), name)
            case cst.Subscript(value=whole, slice=[cst.SubscriptElement(slice=cst.Index(value=index))]):
                return self._value(whole, place)[self._value(index, place)]
            case cst.Subscript(value=whole, slice=[cst.SubscriptElement(slice=cst.Slice() as part)]):
                ends = (end and self._value(end, place) for end in (part.lower, part.upper, part.step))
                return self._value(whole, place)[slice(*ends)]
            case cst.Call(func=callee, args=arguments) if not any(a.keyword or a.star for a in arguments):
                return self._value(callee, place)(*(self._value(each.value, place) for each in arguments))
            case cst.UnaryOperation(operator=cst.Not(), expression=operand):
                return not self._value(operand, place)
            case cst.BooleanOperation(left=left, operator=cst.And(), right=right):
                return self._value(left, place) and self._value(right, place)
            case cst.BooleanOperation(left=left, right=right):
                return self._value(left, place) or self._value(right, place)
            case cst.Comparison(left=first, comparisons=targets):
                sides = [self._value(side, place) for side in (first, *(each.comparator for each in targets))]
                return all(
                    _OPERATORS[COMPARISONS[type(target.operator)]](left, right)
                    for target, left, right in zip(targets, sides, sides[1:], strict=False)
                )
            case cst.ListComp(elt=element, for_in=loop) | cst.GeneratorExp(elt=element, for_in=loop):
                if type(element) is cst.Call and dotted(element.func) == "int" and not loop.ifs:
                    return [int(part) for part in self._value(loop.iter, place)]
        raise _NoVersionTest

    def _getattr(self, owner: object, name: str, *default: object) -> object:
        if type(owner) is _Library:
            found = self._library(path := f"{owner.path}.{name}")
            is_absent = tables.canonical(path) in _ONLY_IN_KERAS_3 and self._release < KERAS_3
            return default[0] if is_absent and default else found
        if name not in _MEMBERS:
            raise _NoVersionTest
        return getattr(owner, name)

    def _hasattr(self, owner: object, name: str) -> bool:
        found = self._getattr(owner, name, None)
        if type(found) is _Library:
            raise _NoVersionTest
        return found is not None

    def _library(self, path: str) -> object:
        name = tables.canonical(path)
        if name in _VERSION_TEXTS:
            return self._version_of(path, name)
        if name == "importlib.metadata.version":
            return self._installed_version
        if name in _ONLY_IN_KERAS_3:
            text = self._version_of(path, name)
            return lambda: text
        return _parse if name.rpartition(".")[2] in _PARSERS else _Library(path)

    def _installed_version(self, package: str) -> str:
        if package not in ("tensorflow", "keras"):
            raise _NoVersionTest
        return self._version_of(f"{package}.", tables.canonical(f"{package}.__version__"))

    def _version_of(self, path: str, name: str) -> str:
        subject: Subject = "tensorflow"
        if name.startswith("keras."):
            subject = "keras" if path.startswith("keras.") else "tf.keras"
        if self.subject not in (None, subject) or tables.is_keras2_path(path):
            raise _NoVersionTest
        self.subject = subject
        return f"{spelt(self._release)}.{self._patch}"

    def _name(self, name: str, place: _Place) -> object:
        function = place.function
        if function and type(function.node) is cst.FunctionDef:
            if name in function.parameter_names:
                raise _NoVersionTest
            if found := function.site.file.assignments_in(function.node).get(name):
                return self._assigned(name, found, place)
        scope: Scope | None = place.scope
        while scope and name not in scope.slots:
            scope = scope.parent
        if scope is None:
            self.inputs.add(name)
            return self._builtins[name]
        value, slot = forced(scope.slots[name]), (scope.file.source.digest, name)
        if type(value) is Const:
            self.inputs.add((slot, repr(value.value)))
            return value.value
        if type(value) is Api:
            self.inputs.add((slot, Api, value.path))
            return self._library(value.path)
        if type(value) is Function:
            self.inputs.add((slot, value.node))
            return lambda: self._returned(value)
        if scope.kind != "module":
            raise _NoVersionTest
        self.inputs.add(slot)
        found = scope.file.assignments_in(scope.file.source.tree)[name]
        return self._assigned(name, found, _Place(None, scope))

    def _assigned(self, name: str, assignments: list[cst.CSTNode], place: _Place) -> object:
        [statement] = assignments
        if type(statement) is not cst.Assign:
            raise _NoVersionTest
        target, value = statement.targets[0].target, self._value(statement.value, place)
        if type(target) is not cst.Tuple:
            return value
        return list(value)[[dotted(element.value) for element in target.elements].index(name)]

    def _returned(self, function: Function) -> object:
        """Of a helper such as `is_keras_3()`, which has one `return`."""
        owner: Compound = function.node
        [result] = [node.value for node in statements(owner) if type(node) is cst.Return]
        return result and self._value(result, _Place(function, function.closure))
