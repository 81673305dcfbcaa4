"""Why is it slow? Groups what a function lost by its cause, and gives each cause its remedy."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from runtime_checker.linter import counted
from runtime_checker.probe.events import Change, ChangeKind, FunctionKind, LoopSeen, Place, Traced, loop_key
from runtime_checker.records.record import FunctionRecord, Record
from runtime_checker.records.sources import Sources
from runtime_checker.retracing import reasons
from runtime_checker.retracing.input_signatures import Draft
from runtime_checker.retracing.remedies import PAD, Advice, remedy_for
from runtime_checker.wording import times

CauseKind = (
    ChangeKind
    | Literal["new-function", "new-model", "new-pipeline", "xla-shapes", "xla-traces", "call-per-step"]
    | Literal["untraced", "input-wait", "between-steps", "py-function", "memory-growth", "unknown"]
)

_MANY_CALLS = 10
_FEW_STEPS = 2
_WHAT_VARIES: dict[ChangeKind, str] = {
    "value": "the Python value of",
    "shape": "the shape of",
    "dtype": "the dtype of",
    "object": "the object passed as",
    "structure": "the structure of",
}
_FOR_ONE_BATCH = {
    "predict": "for one batch, call `model.predict_on_batch(x)`, or `model(x, training=False)` in a "
    "`tf.function`; or gather the inputs and predict once",
    "fit": "for one batch, call `model.train_on_batch(x, y)`",
    "evaluate": "for one batch, call `model.test_on_batch(x, y)`",
}
# By the kind of function: the cause, what was made again, and the remedy.
REMADE: dict[FunctionKind, tuple[CauseKind, str, str]] = {
    "tf.function": (
        "new-function",
        "a new `tf.function` object",
        "make the `tf.function`, or the object that owns it, once and keep it: "
        "a new one starts with no traces",
    ),
    "keras": (
        "new-model",
        "a model that is built or compiled anew",
        "build and compile it once. To start afresh, restore its weights and the optimizer's variables; "
        "to change the rate, assign to `optimizer.learning_rate`",
    ),
    "tf.data": (
        "new-pipeline",
        "a pipeline that is built anew",
        "build the `Dataset` once, outside the loop; for a single batch, call the function on it directly",
    ),
}


@dataclass(frozen=True)
class Cause:
    """One reason for lost time. A trace with two causes counts for both, and they share its time."""

    argument: str | None
    kind: CauseKind
    seconds: float
    summary: str
    remedy: Advice
    callers: tuple[Place, ...]
    traces: tuple[str, ...] = ()
    compilations: int = 0
    example: Change | None = None


def causes_of(
    function: FunctionRecord, record: Record, draft: Draft, sources: Sources, retraces: Sequence[Traced]
) -> list[Cause]:
    """Returns the causes of these retraces and of the function's other costs, costliest first."""
    repeats = _repeats_of_earlier_objects(function)
    remade = [trace for trace in retraces if trace.cause != "arguments" or trace.id in repeats]
    others = [trace for trace in retraces if trace.cause == "arguments" and trace.id not in repeats]
    found = [
        *_arguments(function, others, draft, sources),
        *_new_objects(function, remade, [trace for trace in others if not trace.blamed]),
        *_xla(function),
        *per_step_loops(function, record),
    ]
    return sorted(found, key=lambda cause: -cause.seconds)


def _repeats_of_earlier_objects(function: FunctionRecord) -> set[str]:
    """Finds the retraces that one kept object would have saved, since an earlier one had those arguments."""
    if all(trace.cause == "arguments" for trace in function.retraces):
        return set()
    seen, repeats = set(), set()
    for trace in function.traces:
        key = trace.id.partition("/")[0], trace.arguments
        # Two objects that are passed may read alike.
        is_plain = trace.blamed and all(change.before != change.after for change in trace.blamed)
        if trace.arguments and key in seen and is_plain:
            repeats.add(trace.id)
        seen.add(key)
    return repeats


def _callers(stacks: Iterable[Sequence[Place]]) -> tuple[Place, ...]:
    return tuple(dict.fromkeys(stack[0] for stack in stacks if stack))


def _arguments(
    function: FunctionRecord, retraces: Sequence[Traced], draft: Draft, sources: Sources
) -> Iterator[Cause]:
    groups: dict[tuple[str, ChangeKind], list[tuple[Traced, Change, float]]] = defaultdict(list)
    for trace in retraces:
        blamed = {(change.parameter, change.kind): change for change in reversed(trace.blamed)}
        for key, change in reversed(blamed.items()):
            groups[key].append((trace, change, trace.seconds / len(blamed)))
    for (parameter, kind), group in groups.items():
        # A `None` among the numbers does not make the argument a flag.
        trace, change, _ = min(group, key=lambda retrace: retrace[1].is_flag)
        what = "the length of" if change.is_length else _WHAT_VARIES[kind]
        is_keras = function.definition.kind == "keras"
        yield Cause(
            parameter,
            kind,
            sum(seconds for _, _, seconds in group),
            f"{counted(len(group), 'retrace')} for {what} {'a batch' if is_keras else f'`{change.path}`'}",
            remedy_for(change, trace, function, draft, sources),
            _callers(trace.callers for trace, _, _ in group),
            tuple(trace.id for trace, _, _ in group),
            example=change,
        )


def _new_objects(
    function: FunctionRecord, remade: Sequence[Traced], others: Sequence[Traced]
) -> Iterator[Cause]:
    """`others` are the retraces for which no argument is to blame."""

    def cause(kind: CauseKind, traces: Sequence[Traced], why: str, remedy: str) -> Cause:
        seconds, callers = sum(trace.seconds for trace in traces), _callers(trace.callers for trace in traces)
        summary, ids = f"{counted(len(traces), 'more trace')} {why}", tuple(trace.id for trace in traces)
        return Cause(None, kind, seconds, summary, Advice(remedy), callers, ids)

    if remade:
        kind, what, remedy = REMADE[function.definition.kind]
        yield cause(kind, remade, f"for {what}", remedy)
    if others:
        remedy = "keep the type of each argument, and what the function captures, the same"
        yield cause("unknown", others, f"because {reasons.reason(others[0])}", remedy)


def _xla(function: FunctionRecord) -> Iterator[Cause]:
    # A new trace is compiled as well. That is a cost to mend only if the trace is one.
    is_retraced = any(
        trace.cause != "arguments" or not function.has_usual_shapes for trace in function.retraces
    )
    has_new_shapes = not function.has_usual_shapes and not all(
        made.is_first for made in function.compilations
    )
    if later := [
        made for made in function.compilations[1:] if is_retraced or (has_new_shapes and not made.is_first)
    ]:
        names = list(dict.fromkeys(name for compiled in later for name in compiled.varied))
        kind: CauseKind
        if has_new_shapes or any(
            change.kind == "shape" for trace in function.retraces for change in trace.blamed
        ):
            is_named = names and function.definition.kind != "keras"
            why = "new shapes" + (f" of {', '.join(f'`{name}`' for name in names)}" if is_named else "")
            kind, remedy = "xla-shapes", PAD
        else:
            why = "new traces"
            kind, remedy = "xla-traces", Advice("each trace is compiled: mend what makes it trace again")
        at_least = "at least " if any(compiled.may_be_more for compiled in later) else ""
        yield Cause(
            ", ".join(names) or None,
            kind,
            sum(compiled.seconds for compiled in later),
            f"{at_least}{counted(len(later), 'more XLA compilation')} for {why}",
            remedy,
            _callers(compiled.callers for compiled in later),
            compilations=len(later),
        )


def per_step_loops(function: FunctionRecord, record: Record) -> Iterator[Cause]:
    """Finds the lines that call `predict`, `fit` or `evaluate` again and again, for a batch or two."""
    for loop in dict.fromkeys(loop for loop in record.all(LoopSeen) if loop.method in _FOR_ONE_BATCH):
        calls, steps = record.count(loop_key(loop.id, "calls")), record.count(loop_key(loop.id, "steps"))
        is_repeated = calls >= _MANY_CALLS and calls > _FEW_STEPS * function.objects
        if loop.function == function.definition.id and is_repeated and steps <= _FEW_STEPS * calls:
            yield Cause(
                None,
                "call-per-step",
                record.count(loop_key(loop.id, "microseconds outside steps")) / 1e6,
                f"`{loop.method}` set up its input pipeline {times(calls)}, for a batch or two each",
                Advice(_FOR_ONE_BATCH[loop.method]),
                (loop.place,),
            )


def explain_warning(function: FunctionRecord) -> tuple[bool, str]:
    """Says whether TensorFlow's retracing warning about this function is harmless, and why it came."""
    retraces = function.retraces
    if function.has_usual_shapes and all(trace.cause == "arguments" for trace in retraces):
        return True, (
            "each new model traces its own step, once more if the batch size changes, "
            "and TensorFlow counts the traces of all models together"
        )
    if not retraces:
        return True, "it was traced once for each instance or context, and TensorFlow counts those together"
    names = dict.fromkeys(f"`{change.parameter}`" for trace in retraces for change in trace.blamed)
    why = f"changes of {' and '.join(names)}" if names else reasons.reason(retraces[0])
    return False, f"it was retraced {times(len(retraces))}, for {why}"
