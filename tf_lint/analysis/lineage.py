"""Questions about what a value was computed from, answered by following its `Op` back.

Each search visits an op once and uses no recursion, since a chain of layers may be thousands long.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Final

from tf_lint.analysis.context import Context, Loop
from tf_lint.analysis.objects import Instance, all_leaves
from tf_lint.analysis.values import NONE, Const, Items, OneOf, Op, Tensor, Unknown, Value, op_of

OpTest = Callable[[Op], bool]

QUESTIONS: Final = "@questions"
"""On a tape, the gradients that it gave since its `with` block began. It is unknown if it began otherwise."""
OLDER_LOCALS: Final = "@older_locals"
"""On a tape, the locals of unknown history that were there when it was made. It has recorded none of them."""
BUILT_FOR: Final = "@built_for"
"""On an optimizer, the model whose first step under `fit` has built it."""


def ops_of(values: Iterable[Value]) -> list[Op]:
    """Gives the ops that made some values, or the items and options in them."""
    leaves = all_leaves(values)
    options = (option for leaf in leaves for option in (leaf.options if type(leaf) is OneOf else (leaf,)))
    return [op for option in options if (op := op_of(option))]


def inputs_of(op: Op) -> Iterable[Value]:
    """Gives what an op's result may depend on.

    One trace serves many calls, so the way out of it leads to the arguments of this call, and not through
    its placeholders to those of the first.
    """
    if op.kind == "input":
        return ()
    return (*op.call.values, *op.inputs) if op.kind == "result" and op.call else op.inputs


def upstream(values: Iterable[Value], follow: Callable[[Op], Iterable[Value]] = inputs_of) -> Iterator[Op]:
    """Yields each op that the values were computed from, on any path. `follow` says what an op leads to."""
    waiting, seen = ops_of(values), set[Op]()
    while waiting:
        if (op := waiting.pop()) not in seen:
            seen.add(op)
            yield op
            waiting += ops_of(follow(op))


def surely_depends(value: Value, is_source: OpTest, passes: OpTest) -> bool:
    """Whether, on every path, the value is computed from a source, by way of ops that `passes` accepts."""
    answers: dict[Op | None, bool] = {None: False}
    start = op_of(value)
    waiting = [start] if start else []
    while waiting:
        op = waiting[-1]
        if op not in answers and (is_source(op) or not passes(op)):
            answers[op] = is_source(op)
        if op not in answers:
            earlier = [op_of(each) for each in op.inputs]
            if unanswered := [each for each in earlier if each and each not in answers]:
                waiting += unanswered
                continue
            combine = all if op.kind == "either" else any
            answers[op] = combine(answers[each] for each in earlier)
        waiting.pop()
    return answers[start]


def is_followed(thing: Instance, context: Context) -> bool:
    """Whether the walk has seen each use of this very object.

    Once a loop has ended, an object that it made may stand for all those that it has put into a list.
    """
    return not thing.has_escaped and all(map(context.is_in, thing.allocation.context.all(Loop)))


def wired_layers(outputs: Value) -> set[Instance]:
    """Gives the layers that lie between a `keras.Input` and the outputs of a functional model."""
    calls = (op.call for op in upstream([outputs]) if op.kind == "wiring")
    return {call.receiver for call in calls if call and type(call.receiver) is Instance}


def has_known_wiring(part: Instance) -> bool:
    """Whether a layer or model is sure to share no layers but those that it is seen to hold."""
    if part.role != "Model":
        return True
    listed = [each for each in part.slots.values() if type(each) is Items]
    if any(isinstance(layer, Unknown) for each in listed for layer in each.values):
        return False
    outputs = all_leaves([part.call.get("outputs") or NONE])
    inputs = all_leaves([part.call.get("inputs") or NONE])
    flowing = (*outputs, *(each for op in upstream(outputs) for each in op.inputs))
    return all(type(each) is Const or _is_wired(each) or each in inputs for each in flowing)


def _is_wired(value: Value) -> bool:
    return type(value) is Tensor and value.is_keras_input and value.op is not None
