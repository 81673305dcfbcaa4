"""Proves that no chain of recorded ops leads from a gradient's sources to its target, and finds the break."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from tf_lint.analysis import tables
from tf_lint.analysis.context import Block, Invocation
from tf_lint.analysis.exports import Tracked, tracked_by
from tf_lint.analysis.lineage import OLDER_LOCALS, has_known_wiring, inputs_of, upstream
from tf_lint.analysis.marks import PYTHON_VALUE, SKIPPED
from tf_lint.analysis.objects import Allocation, Array, Container, Instance, Variable, all_leaves, leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables.gradients import stopped_parameters
from tf_lint.analysis.tensors import named_dtype
from tf_lint.analysis.values import (
    UNKNOWN,
    Api,
    Const,
    Items,
    Member,
    Op,
    Scalar,
    Shape,
    Tensor,
    Unknown,
    Value,
    is_one_tensor,
    op_of,
)

CutKind = Literal["outside", "op", "numpy", "unwatched"]

_CASTS = tables.Names("tf: cast saturate_cast", "keras.ops: cast", "keras.backend: cast")
_CONVERSIONS = tables.Names("tf: constant convert_to_tensor")
# Given what they would make anyway, these return the very tensor.
_MAY_RETURN_INPUT = tables.Names(
    "tf: add_n clip_by_global_norm", "tf.math: real conj accumulate_n", "tf.nn: dropout"
)
_PLAIN_PACKAGES = ("tf", "tf.math", "tf.nn", "tf.linalg", "tf.random", "keras.losses", "keras.metrics")
_SUMS = tables.Names("keras.ops: mean sum", "keras.backend: mean sum")


@dataclass(frozen=True)
class Cut:
    kind: CutKind
    site: Site
    name: str = ""


@dataclass
class Sightings:
    """What the walk has shown so far, besides the ops themselves."""

    owners: dict[Allocation, Instance] = field(default_factory=dict)
    """The layers whose attributes were read. What stands for their weights shares their allocation."""
    watching: set[Value] = field(default_factory=set)
    """The tapes that were told to watch something."""
    looping: set[Value] = field(default_factory=set)
    """The tapes under which a loop writes. Passes that are not walked may add to any history there."""
    opened: set[Value] = field(default_factory=set)
    """The layers that were taken out or written to. Tensors may have replaced their weights, as in MAML."""


class Question:
    """One call of `tape.gradient(target, sources)`."""

    def __init__(self, tape: Instance, target: Value, sources: Value, seen: Sightings) -> None:
        self._tape = tape
        self._target = target
        self._sources = list(leaves(sources))
        self._are_all_known = _is_all_known(sources) or all(type(each) is Variable for each in self._sources)
        self._seen = seen
        self._source_ops = set(upstream(self._sources, _same_tensors))

    def cut(self) -> Cut | None:
        op = op_of(self._target)
        if type(self._target) is not Tensor or op is None or op in self._source_ops or not self._sources:
            return None
        if self._is_outside(op):
            return Cut("outside", op.site) if self._was_meant_to_be_recorded() else None
        if not (self._are_all_known and all(map(_is_identified, self._sources))):
            return None
        if self._tape not in self._seen.watching and (unwatched := self._unwatched_source()):
            return Cut("unwatched", unwatched.site)
        return None if self._tape in self._seen.looping else self._search()

    def _is_recorded(self, op: Op) -> bool:
        return any(block.owner is self._tape for block in op.tapes)

    def _is_outside(self, op: Op) -> bool:
        return _is_new(op) and not (self._is_recorded(op) or _is_in_generator(op))

    def _was_meant_to_be_recorded(self) -> bool:
        """Whether it is more than the zero that a sum starts from, to which the walk saw nothing added."""
        history = list(upstream([self._target], _all_inputs))
        if any(map(self._is_recorded, history)):
            return True
        unknowns = (each for op in history for each in op.inputs if type(each) is Unknown)
        return self._tape not in self._seen.looping and (
            any(map(self._uses_source, history)) or not all(map(self._is_no_source, unknowns))
        )

    def _unwatched_source(self) -> Op | None:
        """Gives the op of a source, if all are tensors from before the tape, and it has used them."""
        if not all(map(is_one_tensor, self._sources)):
            return None
        if any(self._is_recorded(op) or _may_be_variable(op) for op in self._source_ops):
            return None
        used = (op for op in upstream([self._target], _all_inputs) if self._is_recorded(op))
        return op_of(self._sources[0]) if any(map(self._uses_source, used)) else None

    def _search(self) -> Cut | None:
        """Follows each way back from the target, and gives up on the first that may reach a source."""
        ends: list[tuple[Op, CutKind]] = []
        arrays: list[Array] = []
        presumes = False
        waiting: list[tuple[Value, bool]] = [(self._target, False)]
        seen: set[tuple[Op, bool]] = set()
        while waiting:
            value, is_in_graph = waiting.pop()
            op = None if type(value) is Member else op_of(value)
            if op in self._source_ops or (op and _is_in_generator(op)):
                return None
            if op is None:
                if type(value) is Array:
                    arrays.append(value)
                elif self._is_older(value):
                    presumes |= not is_one_tensor(value)
                elif not self._is_no_source(value):
                    return None
            elif (op, is_in_graph) not in seen:
                seen.add((op, is_in_graph))
                is_recorded = is_in_graph or self._is_recorded(op)
                if not is_recorded and _is_new(op):
                    ends.append((op, "outside"))
                    continue
                if op.kind == "input":
                    presumes |= not (is_in_graph or is_one_tensor(value))
                    if is_recorded and not is_in_graph:
                        return None  # the tape is outside the trace
                    continue
                if is_recorded and _stops(op):
                    ends.append((op, "op"))
                if (inputs := self._passed_on(op, is_recorded)) is None:
                    return None
                waiting += [(each, is_in_graph) for each in inputs]
                if op.kind == "result":  # a tape that records the call records the whole graph
                    waiting += [(each, True) for each in op.inputs]
        return self._cause(ends, [] if presumes else arrays)

    def _cause(self, ends: list[tuple[Op, CutKind]], arrays: list[Array]) -> Cut | None:
        """Without one, the sources may be unrelated on purpose, or the walk may have lost the way to them."""
        for op, kind in sorted(ends, key=lambda end: end[1] == "outside"):
            if any(map(self._uses_source, (op, *upstream(_all_inputs(op), _all_inputs)))):
                return Cut(kind, op.site, op.name.rpartition(".")[2])
        for array in arrays:
            if any(block.owner is self._tape for block in array.allocation.context.all(Block)):
                return Cut("numpy", array.allocation.site)
        return None

    def _passed_on(self, op: Op, is_recorded: bool) -> list[Value] | None:
        """Gives all that a gradient may go on to from an op. It is None if some of that is out of sight."""
        call = op.call
        if op.kind in ("either", "watch"):
            return all_leaves(op.inputs)
        if op.kind == "result" and call:
            given = (each for each in all_leaves(call.values) if type(each) is not Instance)
            return None if call.is_open else list(given)
        if op.kind != "op":
            return None
        if call is None:
            return [] if _stops(op) else list(op.inputs)
        if call.is_open or not all(map(_is_all_known, call.values)):
            return None
        if is_recorded and not (tables.op(op.name) or self._is_without_sources(call.receiver)):
            return None
        if not _stops(op):
            return all_leaves([*op.inputs, *call.values])
        stopped = stopped_parameters(op.name)
        return all_leaves(each.value for each in call.arguments if stopped and each.name not in stopped)

    def _is_older(self, value: Value) -> bool:
        """Whether it is data from before the tape, such as the labels that a step is given."""
        older = self._tape.slots.get(OLDER_LOCALS)
        return (
            type(older) is Items
            and SKIPPED not in value.marks
            and any(each is value or (each.symbol and each.symbol is value.symbol) for each in older.values)
        )

    def _is_no_source(self, value: Value) -> bool:
        if type(value) is Variable:  # it may stand for any of several
            return not self._variables
        return isinstance(value, Const | Scalar | Api | Shape) or PYTHON_VALUE in value.marks

    def _is_without_sources(self, owner: Value) -> bool:
        """Whether a loss or layer computes with Keras's code alone, and with none of the sources."""
        if type(owner) is not Instance or not (owner.is_layer or owner.role == "Loss"):
            return False
        parts = [owner, *owner.sublayers()]
        if not all(map(_is_stock, parts)) or not self._seen.opened.isdisjoint(parts):
            return False
        return not self._variables or not any(
            part.allocation in self._held.allocations or part.has_escaped or self._may_hold_any_layer
            for part in parts
            if _may_have_weights(part)
        )

    @cached_property
    def _variables(self) -> list[Variable]:
        return [source for source in self._sources if type(source) is Variable]

    @cached_property
    def _held(self) -> Tracked:
        """The layers whose weights are among the sources."""
        owners = (self._seen.owners.get(variable.allocation) for variable in self._variables)
        return tracked_by([*self._variables, *filter(None, owners)])

    @cached_property
    def _may_hold_any_layer(self) -> bool:
        is_loose = any(each.is_keras and each.allocation not in self._seen.owners for each in self._variables)
        return is_loose or not all(map(has_known_wiring, self._held.instances))

    def _uses_source(self, op: Op) -> bool:
        """Whether it is a source, takes one, or is the call of a layer that has some as its weights."""
        layer = op.call.receiver if op.call else UNKNOWN
        used = (*op.inputs, layer) if type(layer) is Instance and _may_have_weights(layer) else op.inputs
        return op in self._source_ops or any(
            op_of(each) in self._source_ops
            or (isinstance(each, Variable | Instance) and each.allocation in self._held.allocations)
            for each in used
        )


def _all_inputs(op: Op) -> Iterable[Value]:
    return (*inputs_of(op), *(op.call.values if op.call and op.kind == "op" else ()))


def _same_tensors(op: Op) -> Iterable[Value]:
    return () if op.kind == "input" or _is_new(op) else op.inputs


def _is_new(op: Op) -> bool:
    """Whether its result is surely another tensor than its inputs. A cast to the same dtype is not."""
    if op.kind != "op":
        return op.kind == "result"
    if op.call is None:
        return bool(op.name) and not _may_pick_from_nest(op)
    owner = op.call.receiver
    if type(owner) is Instance:
        is_layer_with_weights = owner.role == "Model" or tables.layer_state(owner.api) == "weights"
        return is_layer_with_weights or owner.role in ("Loss", "GradientTape")
    if op.name in _CASTS or op.name in _CONVERSIONS or op.name in _MAY_RETURN_INPUT:
        return False
    # Others, such as `tf.image.central_crop` and many of Keras's, may find that they have nothing to do.
    entry, package = tables.op(op.name), op.name.rpartition(".")[0]
    return entry is not None and (package in _PLAIN_PACKAGES or entry.broadcasts or op.name in _SUMS)


def _may_pick_from_nest(op: Op) -> bool:
    """`outputs[1]` is no op at all if `outputs` is a list. `outputs[:, 1]` is one."""
    subscript = op.site.as_subscript()
    if subscript is None or op.name != "tf.strided_slice" or len(subscript.indices) > 1:
        return False
    return type(op.inputs[0]) is Tensor and not is_one_tensor(op.inputs[0])


def _is_in_generator(op: Op) -> bool:
    """A generator is walked where it is made, but it runs later, perhaps under a tape."""
    return any(running.function.facts.is_generator for running in op.context.all(Invocation))


def _stops(op: Op) -> bool:
    """Whether it has no gradient, as a cast to whole numbers or truths has none."""
    dtype = named_dtype(op.call.get("dtype")) if op.call and op.name in _CASTS else None
    is_stopped = bool(stopped_parameters(op.name)) or (dtype or "").startswith(("int", "uint", "bool"))
    return op.kind == "op" and is_stopped


def _may_be_variable(op: Op) -> bool:
    if op.kind == "input":  # an annotation as a tensor does not rule it out
        return not all(map(is_one_tensor, op.inputs))
    if _is_new(op) or op.name in _CONVERSIONS:
        return False
    is_followed = op.kind in ("either", "watch") or op.name in _CASTS
    return not is_followed or not all(type(each) is Array or _has_history(each) for each in op.inputs)


def _has_history(value: Value) -> bool:
    return is_one_tensor(value) and op_of(value) is not None


def _is_identified(source: Value) -> bool:
    return type(source) is Variable or _has_history(source)


def _is_all_known(argument: Value) -> bool:
    if type(argument) is not Container:
        return True
    return argument.contents.is_exact and all(map(_is_all_known, argument.contents.values))


def _may_have_weights(part: Instance) -> bool:
    return part.is_layer and tables.layer_state(part.api) not in ("none", "seed")


def _is_stock(part: Instance) -> bool:
    """Whether it is of one of Keras's classes, and was given no code or layer that is out of sight."""
    if isinstance(part.call.get("activation"), Unknown):
        return False
    options = all_leaves(part.call.values) if part.role != "Model" else []
    is_plain = all(isinstance(each, Const | Scalar | Api) or type(each) is Unknown for each in options)
    may_wrap = part.role == "Layer" and (tables.layer_state(part.api) is None or part.name == "Lambda")
    return part.cls is None and is_plain and not may_wrap and has_known_wiring(part)
