"""Finds the repeated steps that ran eagerly."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from runtime_checker.probe.events import EAGER_GRADIENTS, KERAS_HOOK, Frame, Place
from runtime_checker.records.sources import Sources, first_line
from runtime_checker.retracing.costs import Cause
from runtime_checker.retracing.remedies import Advice
from runtime_checker.retracing.samples import Sample, Samples, spent, working

# A `function` lacks the decorator, and a `loop` or a Keras `callback` has the step in its body. A `line`
# has eager ops beside a traced step. For the others, tracing is off.
StepKind = Literal["function", "loop", "callback", "line", "tf.function", "keras"]

# Fewer steps do not pay for a trace.
_MANY_GRADIENTS = 30
# The least seconds of work, and the least share of all steps'. Busy machines stretch waiting, but not work.
_WITH_GRADIENT, _WITHOUT_GRADIENT, _SHARE_OF_STEPS = 0.1, 0.3, 0.1
_SHARE_BESIDE_GRAPHS, _SHARE_OF_RUN, _NEARLY_ALL = 0.25, 0.03, 0.8
# Without a gradient to mark it, a step is mostly ops, with enough Python around them for a graph to save.
_MOSTLY_OPS, _DISPATCHING = 0.6, 0.2
_CONVERSIONS = ("numpy", "constant", "convert_to_tensor", "__array__", "__float__", "__int__", "__bool__")
_LOOPS = (ast.For, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_WORDS: dict[StepKind, tuple[str, str]] = {
    "function": (
        "`{name}` is a repeated step that runs eagerly",
        "decorate it, or the part of it that works on tensors, with `@tf.function`. "
        "`tf-lint bench --function {name}` measures the gain",
    ),
    "loop": (
        "the step in this loop runs eagerly",
        "move its tensor work into a function, and decorate that with `@tf.function`",
    ),
    "line": (
        "ops run eagerly beside the traced step, most of all on this line",
        "move them into the step, or into a `@tf.function` of their own",
    ),
    "callback": (
        "`{name}` runs its ops eagerly",
        "move its tensor work into a function, and decorate that with `@tf.function`",
    ),
    "tf.function": (
        "a `tf.function` runs eagerly, since tracing is switched off",
        "remove `tf.config.run_functions_eagerly(True)` when not debugging",
    ),
    "keras": (
        "Keras runs its step eagerly, since tracing is switched off",
        "remove `run_eagerly=True`, or `tf.config.run_functions_eagerly(True)`, when not debugging",
    ),
}


@dataclass(frozen=True)
class UntracedStep:
    """For a `function`, `place` is its first line, decorators included. Otherwise `name` holds that place."""

    kind: StepKind
    name: str
    place: Place
    seconds: float

    @property
    def cause(self) -> Cause:
        summary, remedy = (text.format(name=self.name) for text in _WORDS[self.kind])
        return Cause(None, "untraced", self.seconds, summary, Advice(remedy), (self.place,))


_Step = tuple[StepKind, str, Place]


def untraced_steps(samples: Samples, sources: Sources) -> Iterator[UntracedStep]:
    learns = samples.record.count(EAGER_GRADIENTS) >= _MANY_GRADIENTS
    learners = {
        (sample.frames[-1].name, sample.frames[-1].definition): _step_at(sample.frames[-1], sources)
        for sample in samples.all
        if sample.entry == "gradient" and sample.frames and learns
    }
    groups: dict[_Step, list[Sample]] = defaultdict(list)
    for sample in samples.of("eager", "graphs", "input", "other"):
        if step := _step_of(sample, learners, sources):
            groups[step].append(sample)
    for step, group in _with_inner_loops_joined(groups, learners.values(), sources).items():
        eager = [each for each in group if each.part == "eager" and not each.entry.startswith(_CONVERSIONS)]
        work, learns = working(eager), step in learners.values()
        least = _WITH_GRADIENT if learns else _WITHOUT_GRADIENT
        would_gain = learns or (
            sum(sample.dispatching for sample in eager) >= _DISPATCHING * work
            and spent(eager) >= _SHARE_OF_RUN * samples.after_import
        )
        if not would_gain or work < max(least, _SHARE_OF_STEPS * samples.in_steps[1]):
            continue
        runs_graphs = any(sample.part == "graphs" for sample in group)
        if learns or (work >= _MOSTLY_OPS * working(group) and not (runs_graphs and step[0] == "loop")):
            yield UntracedStep(*step, spent(eager))
        elif runs_graphs and work >= _SHARE_BESIDE_GRAPHS * samples.in_steps[1]:
            yield UntracedStep("line", step[1], _costliest_line(eager), spent(eager))


def _costliest_line(samples: Sequence[Sample]) -> Place:
    by_line: dict[Place, float] = defaultdict(float)
    for sample in samples:
        by_line[sample.frames[-1].place] += sample.spent
    return max(by_line, key=by_line.__getitem__)


def _with_inner_loops_joined(
    groups: dict[_Step, list[Sample]], learners: Collection[_Step], sources: Sources
) -> dict[_Step, list[Sample]]:
    """A step may hold a loop of its own, as over time, which must not split it into small pieces."""
    pieces: dict[_Step, list[_Step]] = defaultdict(list)
    for step, group in groups.items():
        is_piece = step[0] in ("function", "loop") and step not in learners
        pieces[(is_piece and _step_around(group[0].frames, sources)) or step].append(step)
    joined = {}
    for whole, steps in pieces.items():
        together = [sample for step in steps for sample in groups[step]]
        # A loop that does little but call one function goes over batches, and that function is the step.
        has_own_step = any(
            step[0] == "function" and spent(groups[step]) >= _NEARLY_ALL * spent(together) for step in steps
        )
        joined.update({step: groups[step] for step in steps} if has_own_step else {whole: together})
    return joined


def _step_around(frames: Sequence[Frame], sources: Sources) -> _Step | None:
    """Finds the function whose loop over a `range` is the innermost, if another loop calls it."""
    loops = [(at, loop) for at, frame in enumerate(frames) if (loop := _loop_around(frame, sources))]
    if len(loops) < 2 or loops[-2][0] + 1 != loops[-1][0]:
        return None
    frame, loop = frames[loops[-1][0]], loops[-1][1]
    counts = isinstance(loop, ast.For) and ast.unparse(loop.iter).startswith(("range(", "tf.range("))
    return ("function", frame.name, frame.definition) if counts else None


def _step_of(sample: Sample, learners: dict[tuple[str, Place], _Step], sources: Sources) -> _Step | None:
    """A step is the function that takes a gradient, or else what the innermost loop calls or holds."""
    if sample.frames and sample.entry in ("tf.function", "keras"):
        kind: StepKind = "keras" if sample.entry == "keras" else "tf.function"
        return kind, sample.frames[-1].name, sample.frames[-1].place
    for frame in reversed(sample.frames):
        if (frame.name, frame.definition) in learners:
            return learners[frame.name, frame.definition]
    called = None
    for frame in reversed(sample.frames):
        is_hook = KERAS_HOOK.search(frame.name)
        if is_hook or _loop_around(frame, sources):
            if called:
                return "function", called.name, called.definition
            return ("callback", frame.name, frame.definition) if is_hook else _step_at(frame, sources)
        called = called if frame.name.startswith("<") else frame
    return None


def _step_at(frame: Frame, sources: Sources) -> _Step:
    loop = _loop_around(frame, sources)
    if loop or frame.name.startswith("<"):
        return "loop", frame.name, Place(frame.definition.filename, loop.lineno if loop else frame.line)
    return "function", frame.name, frame.definition


def _loop_around(frame: Frame, sources: Sources) -> ast.stmt | ast.expr | None:
    """Returns the function's innermost loop that holds the frame's line."""
    node: ast.AST | None = sources.tree(frame.definition.filename)
    loop = None
    while node is not None:
        if isinstance(node, _LOOPS):
            loop = node
        elif isinstance(node, ast.FunctionDef) and first_line(node) == frame.definition.line:
            loop = None
        node = next((child for child in ast.iter_child_nodes(node) if _holds(child, frame.line)), None)
    return loop


def _holds(node: ast.AST, line: int) -> bool:
    return getattr(node, "lineno", line + 1) <= line <= getattr(node, "end_lineno", 0)
