"""`isinstance`, `type(x) is` and their relatives: whether they hold, and what passing one proves."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from tf_lint.analysis import tables
from tf_lint.analysis.objects import Array, Class, Container, Instance, Variable, leaves
from tf_lint.analysis.values import (
    Api,
    Certainty,
    Const,
    Dataset,
    OneOf,
    Symbol,
    Tensor,
    Unknown,
    Value,
    immutable,
    is_keras_3_tensor,
    is_none,
    scalar_kind,
)
from tf_lint.analysis.walk.questions import Decide, ask_kind, boolean
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.symbols import A_TENSOR, NO_TENSOR, symbol_of

_PYTHON_TYPES = frozenset({"bool", "bytes", "dict", "float", "int", "list", "set", "str", "tuple"})
_NEVER_A_TENSOR = tables.Names(
    "numpy: ndarray generic number floating integer", "numbers: Number Real Integral", "tf: Variable"
)
_HOLDS_VALUES = ("numpy.", "pandas.", "PIL.")


@immutable
class TypeOf(Unknown):
    """What `type(x)` gives, where that is not one of the project's classes."""

    subject: Value


def test_instance(walk: Walk, value: Value, kinds: Value) -> Value:
    """`isinstance(value, kinds)`"""
    return _test(walk, value, kinds, _is_instance)


def test_type(walk: Walk, value: Value, kinds: Value) -> Value:
    """`type(value) is kinds`, or `type(value) in kinds`"""
    return _test(walk, value, kinds, _has_type)


def _test(walk: Walk, value: Value, kinds: Value, is_of: Callable[[Value, Value], bool | None]) -> Value:
    listed = list(leaves(kinds))

    def decide(subject: Value) -> bool | None:
        if type(subject) is OneOf:
            answers = set(map(decide, subject.options))
            return answers.pop() if len(answers) == 1 else None
        answers = {is_of(subject, kind) for kind in listed}
        return True if True in answers else False if answers == {False} else None

    names = {kind.name if type(kind) is Api else "" for kind in listed}
    question: Hashable = (
        is_of,
        frozenset(kind if type(kind) is Class else symbol_of(walk, kind) or object() for kind in listed),
    )
    if names == {"tf.Tensor"} or names == {"tf.Tensor", "tf.Variable"}:
        return ask_kind(walk, value, question, decide, A_TENSOR, NO_TENSOR)
    if any(map(_holds_values, names)) and all(_holds_values(name) or name in _PYTHON_TYPES for name in names):
        return ask_if_real(walk, value, question, decide)
    return ask_kind(walk, value, question, decide, NO_TENSOR, NO_TENSOR if "tf.Tensor" in names else None)


def _holds_values(kind: str) -> bool:
    return kind.startswith(_HOLDS_VALUES) or kind.endswith(".EagerTensor")


def ask_if_real(walk: Walk, value: Value, question: Hashable, decide: Decide) -> Value:
    """Gives the result of a test that only real data passes, such as `isinstance(x, np.ndarray)`.

    It is asked as `not tf.is_tensor(x)` is, so that in graph code its arm is taken to be for eager callers.
    """

    def fails(subject: Value) -> bool | None:
        return None if (passes := decide(subject)) is None else not passes

    opposite = ask_kind(walk, value, question, fails, None, NO_TENSOR)
    if walk.context.graph and type(opposite) is not Const and not _is_settled_by_one_test(opposite):
        # Asked side by side, a joined value proves nothing. Ask about it as a whole.
        whole = (symbol_of(walk, value) or Symbol()).part("whole")
        opposite = ask_kind(walk, Unknown(symbol=whole), question, fails, None, NO_TENSOR)
    return boolean(walk, opposite, opposite.marks, is_negated=True)


def _is_settled_by_one_test(result: Value) -> bool:
    """Whether it is a test of one unknown, or only repeats the test that joined two known values."""
    if result.symbol is None:
        return False
    choice = result.symbol.choice
    return type(choice.if_true) is type(choice.if_false) is Const if choice else bool(result.symbol.proves)


def _has_type(value: Value, kind: Value) -> bool | None:
    if type(value) is Const and type(kind) is Api and kind.name == "int":
        return type(value.value) is int
    if type(value) is Container and value.fields:
        return None
    # No tensor is of the very class `tf.Tensor`.
    answer = _is_instance(value, kind)
    return None if answer and not (type(kind) is Api and kind.name in _PYTHON_TYPES) else answer


def _is_instance(value: Value, kind: Value) -> bool | None:
    name = kind.name if type(kind) is Api else ""
    if is_none(value) and (type(kind) is Class or name.startswith(("tf.", "keras.", "numpy."))):
        return False
    if is_keras_3_tensor(value) and name in ("keras.KerasTensor", "tf.Tensor"):
        return name == "keras.KerasTensor"
    if type(value) is Tensor and value.certainty is Certainty.TENSOR:
        is_other = (
            name in _PYTHON_TYPES or name in _NEVER_A_TENSOR or (value.trace and name.endswith("EagerTensor"))
        )
        return True if name == "tf.Tensor" else False if is_other else None
    if type(value) is Tensor and value.certainty is Certainty.TENSOR_OR_NEST and name.startswith("numpy."):
        return False
    if type(value) is Instance and value.cls and type(kind) is Class:
        return kind in value.cls.lineage or (
            None if value.is_synthetic or value.cls.has_unknown_base else False
        )
    if type(value) is Instance and name and value.api == name:
        return True
    if type(value) is Variable and name in ("tf.Variable", "keras.Variable"):
        return True if value.is_keras == (name == "keras.Variable") else None
    if name not in _PYTHON_TYPES and name != "tf.Tensor":
        return True if type(value) is Array and name == "numpy.ndarray" and value.shape != () else None
    if type(value) is Container and value.kind in _PYTHON_TYPES:
        return value.kind == name
    if type(value) is Const and scalar_kind(value) == "str":
        return None if name in ("str", "bytes") else False  # the two are not told apart
    if type(value) is Const:
        return name == scalar_kind(value) or (name == "int" and scalar_kind(value) == "bool")
    return False if isinstance(value, Variable | Dataset) else None
