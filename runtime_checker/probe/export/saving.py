"""Saves a served graph from inside the program, with inputs and the results that they should give."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import tensorflow as tf

from runtime_checker.probe import errors
from runtime_checker.probe.export import blame, files, graph_facts, saved_models, unrolling
from runtime_checker.probe.export.files import Case, Result, Subject
from runtime_checker.probe.export.served import NotExportableError, ServedFunction, ServedModel, Serving
from runtime_checker.probe.export.unrolling import arrays
from runtime_checker.probe.messages import gist
from runtime_checker.probe.replay import guard
from runtime_checker.probe.replay.rounding import rounding_of
from runtime_checker.probe.replay.state import Snapshot


def save(served: ServedFunction | ServedModel, subject: Subject, folder: Path, needs_files: bool) -> Subject:
    """Returns the subject with all that is now known of it."""
    started = time.perf_counter()
    try:
        with guard.guarded():
            serving = served.serving()
            concrete = saved_models.trace(serving.flat, serving.specs)
    except NotExportableError as error:
        subject = replace(subject, saving=Result("not-compared", str(error)))
    except guard.DeclinedError as error:
        subject = replace(subject, saving=blame.declined(error.refusal))
    except Exception as error:
        raised = errors.describe(error)
        detail = f"tracing it raises {raised.kind}: {gist(raised.message)}"
        subject = replace(subject, saving=Result("refused", detail, place=next(iter(raised.stack), None)))
    else:
        ops, ran_as_graph = tuple(graph_facts.live_ops(concrete.graph)), isinstance(served, ServedFunction)
        subject = replace(subject, ops=ops, notes=tuple(serving.notes), ran_as_graph=ran_as_graph)
        subject = _write(serving, concrete, subject, folder) if needs_files else subject
    return replace(subject, seconds=time.perf_counter() - started)


def _write(serving: Serving, concrete: Any, subject: Subject, folder: Path) -> Subject:
    untracked = None if serving.owner is None else graph_facts.untracked(concrete, serving.owner)
    rounding = rounding_of(concrete, {})
    subject = replace(
        subject, untracked=untracked, epsilon=rounding.coarsest, result_epsilons=tuple(rounding.results)
    )
    try:
        with guard.guarded():
            saved_models.save(concrete, folder)
    except guard.DeclinedError as error:
        return replace(subject, saving=blame.declined(error.refusal))
    except Exception as error:
        return replace(subject, saving=blame.result_of("refused", error))
    # Only now, so that a graph that assigns variables starts from the state that was saved.
    snapshot = Snapshot(concrete.variables)
    try:
        with guard.guarded():
            cases = list(_cases(serving))
    except guard.DeclinedError as error:
        cases, subject = [], replace(subject, declined=blame.declined(error.refusal))
    snapshot.restore()
    # Without them, a difference only lacks its op.
    with contextlib.suppress(Exception), guard.guarded():
        cases = cases and list(_with_intermediates(cases, serving))
    snapshot.restore()
    files.write(folder / files.CASES, cases)
    return replace(subject, saving=Result(None))


def _cases(serving: Serving) -> Iterator[Case]:
    # What the original cannot do is not asked of the export.
    for inputs in [*serving.inputs, *_other_batch(serving)]:
        with contextlib.suppress(Exception):
            yield Case(arrays(inputs), arrays(serving.flat(*inputs)))
    # These come last, since a call that raises may leave the variables half changed.
    for inputs in serving.rejected:
        try:
            yield Case(arrays(inputs), arrays(serving.flat(*inputs)))
        except Exception as error:
            if "assertion failed" in str(error):  # An assertion should survive.
                yield Case(arrays(inputs), None)


def _with_intermediates(cases: Sequence[Case], serving: Serving) -> Iterator[Case]:
    # A second trace, so that a Python value which the export has frozen shows at the op that uses it.
    concrete = saved_models.trace(serving.flat, serving.specs)
    run = unrolling.intermediates(
        lambda *inputs: unrolling.steps(concrete.graph, [*inputs, *concrete.captured_inputs], {}),
        serving.specs,
    )
    for case in cases:
        yield case if case.outputs is None else replace(case, intermediates=run(*case.inputs))


def _other_batch(serving: Serving) -> Iterator[list[Any]]:
    """Yields the same rows and one more, in each input whose first axis is open and as long as the batch."""
    if not serving.inputs or serving.has_composites:
        return
    inputs, shapes = serving.inputs[0], [spec.shape for spec in serving.specs]
    sizes = {
        index: tensor.shape[0]
        for index, tensor in enumerate(inputs)
        if tensor.shape.rank and (shapes[index].rank is None or shapes[index][0] is None)
    }
    if batch := next(iter(sizes.values()), 0):
        yield [
            tf.concat([tensor, tensor[:1]], 0) if sizes.get(index) == batch else tensor
            for index, tensor in enumerate(inputs)
        ]
