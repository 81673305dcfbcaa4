"""Finds the Python that takes much time between a program's steps, or inside its graphs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from runtime_checker.probe.events import KERAS_HOOK, Frame, Place, Traced
from runtime_checker.records.sources import Sources
from runtime_checker.retracing.costs import REMADE, Cause
from runtime_checker.retracing.remedies import ITERATE_ONCE, Advice
from runtime_checker.retracing.samples import Sample, Samples, gaps, spent

_MANY_GAPS = 6
# It must come to this much: in seconds, as a share of its own time and the steps', and of the run's.
_LEAST_SECONDS, _SHARE_OF_STEPS, _SHARE_OF_RUN = 0.5, 0.2, 0.05
_LEAST_A_STEP = 0.001
# The time that Keras's loops take themselves has a cause of its own, `call-per-step`.
_KERAS_LOOPS = ("fit", "evaluate", "predict", "CallbackList.")
_LESS_OFTEN = "run it less often, or make it quicker"
_AHEAD = (
    "If it prepares batches, do that once, or in a `tf.data` pipeline that ends with "
    "`prefetch(tf.data.AUTOTUNE)`"
)
_MANY_MODELS = 3


def between_steps(samples: Samples, explained: Collection[Place], sources: Sources) -> Iterator[Cause]:
    """Lines that other causes have `explained` are left out."""
    groups: dict[tuple[str, Place], list[Sample]] = defaultdict(list)
    for sample in samples.of("other", "graphs"):
        if not sample.frames or sample.frames[-1].place in explained:
            continue
        # A `for` line's own time goes into starting and ending its pipeline.
        if (key := _work_of(sample, samples)) and not sources.line(key[1]).lstrip().startswith("for "):
            groups[key].append(sample)
    for (name, place), group in groups.items():
        own = spent(sample for sample in group if sample.part == "graphs")
        # A pipeline that is built anew is started anew too, and that needs no second cause.
        if name == "__iter__" and _follows(group[0].frames[-1], explained):
            continue
        if gaps(group) >= _MANY_GAPS and _is_large(spent(group), samples.in_steps[0] - own, samples):
            yield _cause(name, place, group, samples)


def _follows(frame: Frame, places: Collection[Place]) -> bool:
    """Whether one of these places lies earlier in the frame's function."""
    start = frame.definition
    return any(place.filename == start.filename and start.line <= place.line < frame.line for place in places)


def _cause(name: str, place: Place, group: list[Sample], samples: Samples) -> Cause:
    what, seconds = f"`{name}`" if name else "this line", spent(group)
    summary = f"the steps wait for {what}, which runs again and again between them"
    remedy = f"{_LESS_OFTEN}. {_AHEAD}"
    if KERAS_HOOK.search(name):
        remedy = _LESS_OFTEN
        if traces := _traces_of_new_models(group, samples):
            kind, made, remedy = REMADE["keras"]
            seconds += sum(trace.seconds for trace in traces)
            return Cause(None, kind, seconds, f"each call of {what} runs {made}", Advice(remedy), (place,))
    elif name == "__iter__":
        summary, remedy = "the steps wait for a pipeline that this line starts again and again", ITERATE_ONCE
    return Cause(None, "between-steps", seconds, summary, Advice(remedy), (place,))


def _traces_of_new_models(group: list[Sample], samples: Samples) -> list[Traced]:
    """Lists the traces of Keras's steps on these samples' lines, if many models were made there."""
    record, lines = samples.record, {sample.frames[-1].place for sample in group}
    traces = [
        trace
        for trace in record.traces.values()
        if record.definitions[trace.function].kind == "keras" and not lines.isdisjoint(trace.callers[:1])
    ]
    return traces if sum(trace.cause == "sibling" for trace in traces) >= _MANY_MODELS else []


def _work_of(sample: Sample, samples: Samples) -> tuple[str, Place] | None:
    """Names a Keras callback, or the line of the training loop and the function that it calls."""
    frames = sample.frames
    if hook := next((frame for frame in frames if KERAS_HOOK.search(frame.name)), None):
        # To evaluate once an epoch is no waste.
        return (hook.name, hook.definition) if sample.part == "other" or "batch" in hook.name else None
    if sample.part != "other" or sample.entry.startswith(_KERAS_LOOPS):
        return None
    at = max((at for at, frame in enumerate(frames) if samples.runs_steps(frame)), default=0)
    called = (frame.name for frame in frames[at + 1 :] if not frame.name.startswith("<"))
    return next(called, sample.entry), frames[at].place


def python_in_graphs(samples: Samples) -> Iterator[Cause]:
    groups: dict[Frame, list[Sample]] = defaultdict(list)
    for sample in samples.of("graphs"):
        if callback := sample.callback:
            groups[Frame(callback.name, callback.definition, callback.definition.line)].append(sample)
    for function, group in groups.items():
        if gaps(group) >= _MANY_GAPS and _is_large(spent(group), samples.in_steps[0] - spent(group), samples):
            summary = f"a graph waits for the Python function `{function.name}` in each step"
            remedy = Advice(f"write `{function.name}` with TensorFlow's ops, or make it quicker")
            yield Cause(None, "py-function", spent(group), summary, remedy, (function.place,))


def _is_large(seconds: float, in_steps: float, samples: Samples) -> bool:
    shares = _SHARE_OF_STEPS * (seconds + in_steps), _SHARE_OF_RUN * samples.after_import
    return seconds >= max(_LEAST_SECONDS, _LEAST_A_STEP * samples.record.steps, *shares)
