"""Finds where a run waits for its input, and where its memory grows."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from runtime_checker.probe.events import Frame, Growing, Place
from runtime_checker.records.record import Record
from runtime_checker.records.sources import Sources, first_line
from runtime_checker.retracing.costs import Cause
from runtime_checker.retracing.remedies import ITERATE_ONCE, Advice
from runtime_checker.retracing.samples import Sample, Samples, spent, working

_MANY_STEPS = 10
# The least wait, in seconds and as a share of its own time and the steps'. Every pipeline's ops take some.
_FOR_PYTHON, _FOR_OPS = (0.3, 0.1), (0.5, 0.25)
# On a busy machine, samples mostly fall between the calls of a quick callback.
_OFTEN_SEEN = 0.1
_SHARE_OF_RUN, _LEAST_WAIT_A_STEP = 0.02, 0.002
_MEGABYTE = 2**20
_LEAST_SIZE = 32 * _MEGABYTE
_ADDING = ("append", "appendleft", "extend", "insert")
_REMOVING = ("pop", "popleft", "popitem", "remove", "clear")
_JOINING = ("concat", "concatenate", "append", "vstack", "hstack")
_OVERLAP = (
    "do once what is the same for each batch, and prepare batches ahead, "
    "with `prefetch(tf.data.AUTOTUNE)` or a `PyDataset`'s `workers`"
)
_FASTER_INPUT = (
    "give `map` `num_parallel_calls=tf.data.AUTOTUNE`, `cache()` what is the same in each epoch, "
    "and end the pipeline with `prefetch(tf.data.AUTOTUNE)`"
)


def input_waits(samples: Samples, sources: Sources) -> Iterator[Cause]:
    steps, (in_steps, work_in_steps) = samples.record.steps, samples.in_steps
    waits: dict[Place, list[Sample]] = defaultdict(list)
    for sample in samples.of("input"):
        if sample.frames and steps >= _MANY_STEPS:
            waits[sample.frames[-1].place].append(sample)
    for place, group in waits.items():
        seconds, work, (callback, in_callback) = spent(group), working(group), _slowest_callback(group)
        least, share = _FOR_PYTHON if in_callback >= _OFTEN_SEEN else _FOR_OPS
        is_long = seconds >= max(share * (seconds + in_steps), _SHARE_OF_RUN * samples.after_import)
        if is_long and work >= max(least, share * (work + work_in_steps), _LEAST_WAIT_A_STEP * steps):
            yield _input_wait(place, callback, in_callback > 0.5, seconds, sources)


def _slowest_callback(group: list[Sample]) -> tuple[Frame | None, float]:
    """Finds the user's function that these samples most often wait for, and its share of them."""
    by_callback: dict[Frame, float] = defaultdict(float)
    for sample in group:
        if callback := sample.callback:
            by_callback[replace(callback, line=callback.definition.line)] += sample.spent
    shares = ((callback, took / (spent(group) or 1.0)) for callback, took in by_callback.items())
    return max(shares, key=lambda pair: pair[1], default=(None, 0.0))


def _input_wait(
    place: Place, callback: Frame | None, is_most: bool, seconds: float, sources: Sources
) -> Cause:
    summary, remedy, places = "the steps wait for their input", _FASTER_INPUT, [place]
    if "next(iter(" in sources.line(place):
        remedy = ITERATE_ONCE
    elif callback:
        summary += f", {'mostly' if is_most else 'partly'} for `{callback.name}`"
        remedy = f"make `{callback.name}` quicker; or {_OVERLAP if callback.gives_items else remedy}"
        places.append(callback.definition)
    return Cause(None, "input-wait", seconds, summary, Advice(remedy), tuple(places))


def memory_growth(record: Record, sources: Sources) -> Iterator[Cause]:
    latest = {(found.name, found.owner): found for found in record.all(Growing)}
    for found in latest.values():
        if found.size >= _LEAST_SIZE and (place := _unbounded_addition(found, record, sources)):
            size, each = found.size / _MEGABYTE, found.each / _MEGABYTE
            summary = f"`{found.name}` keeps {each:.3g} MB more with each step, and passed {size:,.0f} MB"
            remedy = (
                "keep only what you need of each step, such as `float(loss)`; write the rest to a file, "
                "or keep the latest in a `collections.deque(maxlen=...)`"
            )
            yield Cause(None, "memory-growth", 0.0, summary, Advice(remedy), (place,))


def _unbounded_addition(found: Growing, record: Record, sources: Sources) -> Place | None:
    """Finds the line that adds to the container, unless the code bounds it, as it does a replay buffer."""
    # The code that runs the steps may add to another module's global, or to an attribute.
    callers = (place.filename for trace in record.traces.values() for place in trace.callers)
    for filename in dict.fromkeys([found.owner.filename, *(() if found.owner.line else callers)]):
        lines = _additions(found, sources.tree(filename))
        if lines is None:
            return None
        if lines:
            return Place(filename, min(lines))
    return None


def _additions(found: Growing, tree: ast.AST) -> list[int] | None:
    """Lists the lines of one file that add to the container, or returns None if the file bounds it."""
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    scope = next((function for function in functions if first_line(function) == found.owner.line), tree)

    def is_it(node: ast.AST) -> bool:
        while isinstance(node, ast.Subscript):
            node = node.value
        return found.name in (getattr(node, "id", None), getattr(node, "attr", None))

    def is_its_length(node: ast.AST) -> bool:
        return isinstance(node, ast.Call) and ast.unparse(node.func) == "len" and any(map(is_it, node.args))

    def is_joined(node: ast.AST) -> bool:
        match node:
            case ast.IfExp(_, first, second):
                return is_joined(first) or is_joined(second)
            case ast.Call(ast.Attribute(_, name), [ast.List(parts) | ast.Tuple(parts), *_] | [*parts]):
                return name in _JOINING and any(
                    is_it(it) and not isinstance(it, ast.Subscript) for it in parts
                )
        return False

    added: list[ast.expr] = []
    assigned: list[ast.expr] = []
    for node in ast.walk(scope):
        match node:
            case ast.Attribute(value, method) if method in _REMOVING and is_it(value):
                return None
            case ast.Delete(targets) if any(map(is_it, targets)):
                return None
            case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE() | ast.Eq()], [right]):
                if is_its_length(left) or is_its_length(right):
                    return None
            case ast.Attribute(value, method) if method in _ADDING and is_it(value):
                added.append(value)
            case ast.Assign([target], value) if is_it(target) and is_joined(value):
                added.append(target)
            case ast.AugAssign(target) if is_it(target):
                added.append(target)
            case ast.Name() | ast.Attribute() | ast.Subscript() if isinstance(node.ctx, ast.Store):
                assigned += [node] if is_it(node) and node not in added else []
    stored = [node for node in assigned if isinstance(node, ast.Subscript)]
    rebound = [node.lineno for node in assigned if node not in stored]
    loops = (node for node in ast.walk(scope) if isinstance(node, ast.For | ast.While))
    is_reset = any(loop.lineno <= line <= (loop.end_lineno or 0) for loop in loops for line in rebound)
    if is_reset or len(rebound) > 1 or (added and stored):
        return None
    return [node.lineno for node in added or stored]
