"""Works out a test of a library's version for every release.

It applies Python's own operators to each release's version string. Only the functions and members that are
listed here can be reached, so none of the project's code is run.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

import libcst as cst

from tf_lint.analysis import tables
from tf_lint.analysis.code_file import CodeFile
from tf_lint.analysis.objects import Function, Instance, Module, Scope, definition_of
from tf_lint.analysis.releases import KERAS_3, LAST_TENSORFLOW_1, RELEASES, Release, spelt
from tf_lint.analysis.syntax import Compound, dotted, parameters, statements
from tf_lint.analysis.tables import keras2
from tf_lint.analysis.tables.features import last_release_with
from tf_lint.analysis.values import Api, Const, Lazy, Verdict, forced
from tf_lint.analysis.walk.attributes import class_member
from tf_lint.analysis.walk.comparisons import COMPARISONS
from tf_lint.analysis.walk.imports import run_module
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.world import Subject

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge, "is": operator.is_, "is not": operator.is_not,
    "in": lambda item, among: item in among, "not in": lambda item, among: item not in among,
}  # fmt: skip
_PARSERS = frozenset(["parse", "parse_version", "Version", "LooseVersion", "StrictVersion"])
_MEMBERS = frozenset(
    ["startswith", "split", "rsplit", "partition", "major", "minor", "release", "base_version", "version"]
)
_VERSION_TEXTS = frozenset(["tf.__version__", "tf.VERSION", "tf.version.VERSION", "keras.__version__"])
_METADATA = frozenset(["importlib.metadata.version", "importlib_metadata.version"])
_DISTRIBUTIONS = frozenset(["importlib.metadata.distribution", "pkg_resources.get_distribution"])
_PRESENT = object()
"""Stands for a name that was probed for and found."""
_STEPS = 200
_PATCHES = (0, 1, 2, 3, 9)


class _NoVersionTest(Exception):
    """The expression depends on something other than constants and one library's version."""


class _NotOnThisRelease(Exception):
    """The tables do not tell whether this release has a name."""


_FAILURES = (
    _NoVersionTest,
    _NotOnThisRelease,
    AttributeError,
    ArithmeticError,
    LookupError,
    TypeError,
    ValueError,
)
_verdicts: WeakKeyDictionary[CodeFile, dict[Hashable, Verdict]] = WeakKeyDictionary()


@dataclass(frozen=True)
class _Place:
    """Where names are looked up: among the assignments of a function, if any, and then from a scope."""

    function: Function | None
    scope: Scope
    arguments: Mapping[str, object] = field(default_factory=dict)


def releases_of(subject: Subject) -> tuple[Release, ...]:
    return RELEASES["tensorflow" if subject == "tensorflow" else "keras"]


def work_out(walk: Walk, test: cst.CSTNode) -> Verdict | None:
    """None if it is not seen to read the version of TensorFlow or Keras."""
    evaluator, place = _Evaluator(walk), _Place(walk.frame.function, walk.frame.scope)
    try:
        with suppress(_NotOnThisRelease):
            evaluator.truth_on(KERAS_3, 0, test, place)
        if evaluator.subject is None:
            return None
        # A package's test is met again from each of its files, and trying every release takes long.
        inputs, known = frozenset(evaluator.inputs), _verdicts.setdefault(place.scope.file, {})
        if (verdict := known.get((test, inputs))) is None:
            verdict = _on_every_release(evaluator, evaluator.subject, test, place)
            if evaluator.inputs == inputs:  # or another release reads more names, which the key lacks
                known[test, inputs] = verdict
    except _FAILURES:
        return evaluator.subject and Verdict(evaluator.subject)
    return verdict


def _on_every_release(evaluator: _Evaluator, subject: Subject, test: cst.CSTNode, place: _Place) -> Verdict:
    outcomes = {}
    for release in releases_of(subject):
        # After an earlier test, it may call what this release lacks.
        with suppress(TypeError, _NotOnThisRelease):
            outcomes[release] = {evaluator.truth_on(release, patch, test, place) for patch in _PATCHES}
    truths = {release: found.pop() for release, found in outcomes.items() if len(found) == 1}
    return Verdict(subject, truths, has_gaps=len(outcomes) < len(releases_of(subject)))


def presence_of(path: str) -> Verdict | None:
    """Which releases have a name. None if it is no name of TensorFlow or Keras."""
    name, keras_path = tables.canonical(path), keras2.keras_path(path)
    is_gone = bool(keras_path and keras2.gone_part(keras_path))
    if tables.is_keras2_path(path) and not is_gone:  # `tf_keras` is the same beside each Keras
        return None
    if is_gone or keras2.new_part(path):
        truths = {release: (release < KERAS_3) is is_gone for release in RELEASES["keras"]}
        return Verdict(_subject_of(path), truths, has_gaps=False)
    if tables.is_missing(path):
        last = last_release_with(name) or LAST_TENSORFLOW_1
        truths = {release: release <= last for release in RELEASES["tensorflow"]}
        return Verdict("tensorflow", truths, has_gaps=False)
    if name.startswith(("tf.", "keras.")) and tables.has_name(name) and name not in _VERSION_TEXTS:
        subject = _subject_of(path)
        return Verdict(subject, {releases_of(subject)[-1]: True})
    return None


def _subject_of(path: str) -> Subject:
    if path.startswith("keras."):
        return "keras"
    return "tf.keras" if tables.canonical(path).startswith("keras.") else "tensorflow"


class _Opaque:
    """Nothing can be asked about it but its members."""

    def _refuse(self, *_: object) -> Any:
        raise _NoVersionTest

    __bool__ = __eq__ = __ne__ = __str__ = _refuse


class _Library(_Opaque):
    def __init__(self, path: str) -> None:
        self.path = path


class _Own(_Opaque):
    """A module or an object of the project's."""

    def __init__(self, value: Module | Instance) -> None:
        self.value = value


class _Members:
    """What `dir` gives, for `"contrib" in dir(tf)`."""

    def __init__(self, has: Callable[[str], bool]) -> None:
        self._has = has

    def __contains__(self, name: str) -> bool:
        return self._has(name)


def _parse(text: str) -> object:
    from packaging.version import Version  # few programs need it, and it is slow to import

    return Version(text)


class _Evaluator:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self.subject: Subject | None = None
        self.inputs: set[Hashable] = set()
        """Each name that was read, with what it held."""
        self._release, self._patch, self._steps = KERAS_3, 0, 0
        self._builtins: dict[str, object] = {
            each.__name__: each for each in (bool, float, int, list, map, str, tuple)
        }
        self._builtins |= {"getattr": self._getattr, "hasattr": self._hasattr, "dir": self._dir}
        self._builtins |= {"None": None, "True": True, "False": False}
        self._open_names: set[tuple[str, int]] = set()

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
            case cst.Tuple(elements=elements) | cst.List(elements=elements) | cst.Set(elements=elements):
                items = self._values([element.value for element in elements], place)
                return tuple(items) if type(node) is cst.Tuple else items
            case cst.Attribute(value=owner, attr=cst.Name(value=name)):
                return self._getattr(self._value(owner, place), name)
            case cst.Subscript(value=whole, slice=[cst.SubscriptElement(slice=cst.Index(value=index))]):
                return self._value(whole, place)[self._value(index, place)]
            case cst.Subscript(value=whole, slice=[cst.SubscriptElement(slice=cst.Slice() as part)]):
                ends = (end and self._value(end, place) for end in (part.lower, part.upper, part.step))
                return self._value(whole, place)[slice(*ends)]
            case cst.Call(func=callee, args=arguments) if not any(a.keyword or a.star for a in arguments):
                function, *values = self._values([callee, *(each.value for each in arguments)], place)
                return function(*values)
            case cst.UnaryOperation(operator=cst.Not(), expression=operand):
                return not self._value(operand, place)
            case cst.BooleanOperation(left=left, operator=cst.And(), right=right):
                return self._value(left, place) and self._value(right, place)
            case cst.BooleanOperation(left=left, right=right):
                return self._value(left, place) or self._value(right, place)
            case cst.Comparison(left=first, comparisons=targets):
                sides = self._values([first, *(each.comparator for each in targets)], place)
                return all(
                    _OPERATORS[COMPARISONS[type(target.operator)]](left, right)
                    for target, left, right in zip(targets, sides, sides[1:], strict=False)
                )
            case cst.ListComp(elt=element, for_in=loop) | cst.GeneratorExp(elt=element, for_in=loop):
                if type(element) is cst.Call and dotted(element.func) == "int" and not loop.ifs:
                    return [int(part) for part in self._value(loop.iter, place)]
        raise _NoVersionTest

    def _values(self, nodes: Iterable[cst.CSTNode], place: _Place) -> list[Any]:
        """It goes on after one that fails, to see whether another reads a version."""
        values, waiting = [], iter(nodes)
        try:
            for node in waiting:
                values.append(self._value(node, place))
        except _FAILURES:
            for node in waiting:
                with suppress(*_FAILURES):
                    self._value(node, place)
            raise
        return values

    def _getattr(self, owner: object, name: str, *default: object) -> object:
        if type(owner) is _Own:
            return self._member(owner, name)
        if type(owner) is _Library:
            path = f"{owner.path}.{name}"
            if default and (presence := presence_of(path)) and presence.subject:
                self._ask_about(presence.subject)
                if self._release not in presence.truths:
                    raise _NotOnThisRelease
                if not presence.truths[self._release]:
                    return default[0]
                found = self._library(path)
                return _PRESENT if type(found) is _Library else found
            return self._library(path)
        if name not in _MEMBERS:
            raise _NoVersionTest
        return getattr(owner, name)

    def _hasattr(self, owner: object, name: str) -> bool:
        found = self._getattr(owner, name, None)
        if isinstance(found, _Opaque):
            raise _NoVersionTest
        return found is not None

    def _dir(self, owner: object) -> _Members:
        return _Members(lambda name: self._hasattr(owner, name))

    def _library(self, path: str) -> object:
        name = tables.canonical(path)
        if name in _VERSION_TEXTS:
            return self._version_of(path)
        if name == "keras.version":
            text = self._version_of(path)
            return lambda: text
        if name in _DISTRIBUTIONS:
            return lambda package: SimpleNamespace(version=self._installed_version(package))
        if name in _METADATA:
            return self._installed_version
        return _parse if name.rpartition(".")[2] in _PARSERS else _Library(path)

    def _installed_version(self, package: str) -> str:
        package = package.removesuffix("-gpu").removesuffix("-cpu").removesuffix("-macos")
        if package not in ("tensorflow", "keras"):
            raise _NoVersionTest
        return self._version_of(f"{package}.__version__")

    def _version_of(self, path: str) -> str:
        if tables.is_keras2_path(path):
            raise _NoVersionTest
        self._ask_about(_subject_of(path))
        return f"{spelt(self._release)}.{self._patch}"

    def _ask_about(self, subject: Subject) -> None:
        if self.subject not in (None, subject):
            raise _NoVersionTest
        self.subject = subject

    def _member(self, owner: _Own, name: str) -> object:
        holder = owner.value
        if isinstance(holder, Module):
            return self._global(holder, name)
        member = holder.cls and class_member(holder.cls, name)
        if member is None or (method := definition_of(member)) is None:
            raise _NoVersionTest
        self.inputs.add(method.node)
        return lambda *arguments: self._returned(method, (owner, *arguments))

    def _global(self, module: Module, name: str) -> object:
        """Only a module that may hold a version is worth parsing."""
        self._steps += 1  # imports may go round in a circle
        file = self._walk.project.read(module.location.file) if self._steps < _STEPS else None
        scope = run_module(self._walk, module) if file and (module.has_run or file.may_test_version) else None
        if scope is None:
            raise _NoVersionTest
        return self._name(name, _Place(None, scope))

    def _name(self, name: str, place: _Place) -> object:
        function = place.function
        owner = function.node if function and type(function.node) is cst.FunctionDef else None
        if owner and (found := place.scope.file.assignments_in(owner).get(name)):
            return self._assigned(name, found, place)
        if function and name in function.parameter_names and place.scope is function.closure:
            return place.arguments[name]
        scope = place.scope.find(name)
        if scope is None:
            self.inputs.add(name)
            return self._builtins[name]
        binding, slot = scope.slots[name], (scope.file.source.digest, name)
        if type(binding) is Lazy and binding.module and type(home := binding.module()) is Module:
            return self._global(home, binding.name)
        value = forced(binding)
        if type(value) is Const:
            self.inputs.add((slot, repr(value.value)))
            return value.value
        if type(value) is Api:
            self.inputs.add((slot, Api, value.path))
            return self._library(value.path)
        if isinstance(value, Module | Instance):
            return _Own(value)
        if helper := definition_of(value):
            self.inputs.add((slot, helper.node))
            return lambda *arguments: self._returned(helper, arguments)
        if scope.kind != "module":
            raise _NoVersionTest
        self.inputs.add(slot)
        found = scope.file.assignments_in(scope.file.source.tree)[name]
        return self._assigned(name, found, _Place(None, scope))

    def _assigned(self, name: str, assignments: list[cst.CSTNode], place: _Place) -> object:
        sources = [each.value for each in assignments if isinstance(each, cst.Assign | cst.AnnAssign)]
        if (key := (name, id(assignments))) in self._open_names:  # `text = text.split("-")[0]`
            raise _NoVersionTest
        self._open_names.add(key)
        try:
            [value], [statement] = self._values(filter(None, sources), place), assignments
        finally:
            self._open_names.remove(key)
        is_parameter = place.function and name in place.function.parameter_names
        if is_parameter or not isinstance(statement, cst.Assign | cst.AnnAssign):
            raise _NoVersionTest
        target = statement.targets[0].target if isinstance(statement, cst.Assign) else statement.target
        if type(target) is cst.Name:
            return value
        if type(target) is not cst.Tuple:
            raise _NoVersionTest
        return list(value)[[dotted(element.value) for element in target.elements].index(name)]

    def _returned(self, function: Function, arguments: tuple[object, ...]) -> object:
        """Of a helper such as `is_keras_3()`, which has one `return`."""
        owner: Compound = function.node
        names = [each.name.value for each in parameters(function.node)]
        named = dict(zip(names, arguments, strict=False))
        if type(rest := function.node.params.star_arg) is cst.Param:
            named[rest.name.value] = arguments[len(names) :]
        results = [node.value for node in statements(owner) if type(node) is cst.Return]
        nodes = [result or cst.Name("None") for result in results]
        [value] = self._values(nodes, _Place(function, function.closure, named))
        return value
