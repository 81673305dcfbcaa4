"""Decides what would stop the retraces for one argument. Every front end gives this advice, and no other."""

from __future__ import annotations

from dataclasses import dataclass

from runtime_checker.linter import counted
from runtime_checker.probe.events import Change, Traced
from runtime_checker.records.record import FunctionRecord
from runtime_checker.records.sources import Sources
from runtime_checker.retracing.input_signatures import Draft
from runtime_checker.retracing.python_values import why_not_a_tensor, with_paths


@dataclass(frozen=True)
class Advice:
    """One remedy. `signature` is source text for `input_signature=`.

    `overrules` means that the run has ruled out the usual advice, a tensor or a signature.
    `is_edit` means that it is that advice, which `--fix` tries.
    `is_harmless` means that there is nothing to mend.
    """

    text: str
    signature: str | None = None
    overrules: bool = False
    is_edit: bool = False
    is_harmless: bool = False

    def __str__(self) -> str:
        return f"{self.text}: `input_signature={self.signature}`" if self.signature else self.text


PAD = Advice(
    "pad the inputs to a few fixed sizes and mask the padding, or leave XLA off: it compiles each shape",
    overrules=True,
)
ITERATE_ONCE = "call `iter` once, outside the loop: each new iterator starts the pipeline afresh"
_LEFT_OPEN = Advice("none is needed: once an axis has changed, Keras leaves it open", is_harmless=True)
_KEEP_THE_SAME = {
    "dtype": "cast `{}` to one dtype before the call",
    "object": "make `{}` once and pass that same object each time",
    "structure": "pass `{}` with the same type and structure each time",
}


def remedy_for(
    change: Change, trace: Traced, function: FunctionRecord, draft: Draft, sources: Sources
) -> Advice:
    if function.has_usual_shapes:
        return _LEFT_OPEN
    if change.kind == "value":
        return _for_value(change, function, sources)
    if change.kind != "shape":
        return Advice(_KEEP_THE_SAME[change.kind].format(change.path))
    if change.is_length:
        return _for_length(change, function)
    if trace.xla:
        return PAD
    if function.definition.kind == "keras":
        return _LEFT_OPEN
    return _for_shape(change, function, draft)


def _for_length(change: Change, function: FunctionRecord) -> Advice:
    name, inside = f"`{change.path}`", f"{change.path}["
    recorded = [trace.arguments for trace in function.traces if trace.arguments]
    members = [part for parts in recorded for _, path, part in with_paths(parts) if path.startswith(inside)]
    depth = min((part.depth for part in members), default=0)
    # Keras 3's variables read as tensors here, but a model's weights differ in rank.
    ranks = {len(part.shape) for part in members if part.shape is not None and part.depth == depth}
    if len(ranks) > 1 or any(part.type == "Variable" for part in members):
        return Advice(f"give {name} few different lengths: each is traced, and its members cannot be stacked")
    text = f"stack {name} into one tensor, or a ragged one: each length is traced on its own"
    return Advice(text if recorded else f"unless it holds variables, {text}")


def _for_value(change: Change, function: FunctionRecord, sources: Sources) -> Advice:
    name = f"`{change.path}`"
    if change.is_flag:
        text = f"keep {name} a Python flag: it only doubles the traces that have other causes"
        return Advice(text, is_harmless=True)
    if why := why_not_a_tensor(change.path, function, sources):
        return Advice(f"keep {name} a Python value, and give it few different ones: {why}", overrules=True)
    return Advice(
        f"pass {name} as a tensor, in the dtype that it meets: each new Python value is traced on its own",
        is_edit=True,
    )


def _for_shape(change: Change, function: FunctionRecord, draft: Draft) -> Advice:
    if draft.source:
        calls = counted(function.calls, "call")
        text = f"give it this `input_signature`, which fixes each axis that kept its length in {calls}"
        if any(part.shape and part.shape[0] is not None for part in draft.parts):
            text += ". Open the batch axis too if a short last batch may come"
        if names := " and ".join(f"`{number.path}`" for number in draft.numbers):
            text += f". Give {names} the dtype that it meets"
        return Advice(text, draft.source, is_edit=True)
    if change.is_rank:
        return Advice(f"pass `{change.path}` with one rank: each rank is traced on its own", overrules=True)
    if not draft.declined:
        return Advice(f"give the axis of `{change.path}` that varies `None` in an `input_signature`")
    declined = f"no `input_signature` is offered, since {draft.declined}"
    if draft.static_reads or not draft.parts:  # `reduce_retracing` opens the same axes.
        return Advice(declined, overrules=True)
    return Advice(f"pass `reduce_retracing=True` to `tf.function`; {declined}", overrules=True)
