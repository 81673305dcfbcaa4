"""The report of `tf-lint bench`, for people and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from click import style
from rich.text import Text

from runtime_checker.benchmarking import benchmarks, missing_functions
from runtime_checker.probe.events import Benchmarked, Timing
from runtime_checker.probe.messages import refusal
from runtime_checker.reports import common
from runtime_checker.reports.common import duration, labelled
from runtime_checker.running.session import Run
from runtime_checker.speedups import Speedup, speedup
from tf_lint.plurals import counted
from tf_lint.report.escaping import printable
from tf_lint.report.json_formats import dump

_BAR_WIDTH = 20
_NAMES = {"eager": "eager", "graph": "graph", "xla": "XLA"}


def as_text(run: Run, bar: str = "█") -> str:
    blocks = [_function(run, benchmark, bar) for benchmark in benchmarks(run)]
    return "\n\n".join(filter(None, map("\n".join, (*blocks, _closing(run))))) + "\n"


def _function(run: Run, benchmark: Benchmarked, bar: str) -> Iterator[str]:
    definition = run.record.definitions[benchmark.function]
    where = "" if definition.library else f"  {run.sources.label(definition.place)}"
    arguments = benchmark.arguments if len(benchmark.arguments) <= 100 else f"{benchmark.arguments[:97]}..."
    yield style(printable(f"{definition.name}({arguments})"), bold=True) + where
    ran = [timing for timing in benchmark.timings if timing.error is None]
    if ran:
        yield from (f"  {line}" for line in _table(benchmark, ran, bar))
        yield f"  {counted(benchmark.rounds, 'round')}; noise {benchmark.noise:.0%}, by a control pair"
    for timing in benchmark.timings:
        if problem := _error(run, timing) or timing.difference:
            yield f"  {labelled(_NAMES[timing.mode], problem, 'red')}"
    yield from (f"  {labelled('note', note)}" for note in benchmark.notes)
    if advice := _advice(benchmark):
        yield f"  {labelled('verdict', advice, 'green')}"


def _table(benchmark: Benchmarked, ran: list[Timing], bar: str) -> list[str]:
    table = common.new_table("Mode", ">Per call", "", ">Tracing", ">Compile", "Agrees", "Speed")
    slowest = max(timing.median_ms for timing in ran) or 1.0
    for timing in ran:
        is_graph = timing.mode != "eager"
        table.add_row(
            _NAMES[timing.mode],
            duration(timing.median_ms),
            Text(bar * max(1, round(_BAR_WIDTH * timing.median_ms / slowest)), style="cyan"),
            duration(timing.tracing_ms) if is_graph else "-",
            duration(_compile_ms(timing)) if is_graph else "-",
            {True: "yes", False: "NO", None: "-"}[timing.agrees],
            _speed(speedup(benchmark, timing)),
        )
    return common.table_lines(table)


def _compile_ms(timing: Timing) -> float:
    """What the first call took beyond tracing and running."""
    if timing.mode == "eager":
        return 0.0
    return max(0.0, timing.first_call_ms - timing.tracing_ms - timing.median_ms)


def _speed(gain: Speedup | None) -> str:
    if gain is None:
        return ""
    baseline = _NAMES[gain.baseline]
    if gain.outcome == "disagrees":
        return "not shown: the results differ"
    if gain.ratio is None:
        return f"same as {baseline}, within noise"
    if gain.outcome == "slower":
        return f"{1 / gain.ratio:.2f}x slower than {baseline}"
    return f"{gain.ratio:.2f}x faster than {baseline}; breaks even after {_break_even(gain)}"


def _break_even(gain: Speedup) -> str:
    return "1 call" if gain.break_even == 1 else f"{gain.break_even:,} calls"


def _error(run: Run, timing: Timing) -> str | None:
    if timing.error is None:
        return None
    at = f" at {run.sources.label(timing.place)}" if timing.place else ""
    return f"{refusal(timing.op)}{at}" if timing.op else f"failed{at}: {timing.error}"


def _advice(benchmark: Benchmarked) -> str | None:
    timings = {timing.mode: timing for timing in benchmark.timings}
    if "xla" not in timings or "graph" not in timings or timings["graph"].error:
        return None
    if timings["graph"].agrees is False:
        return "the graph's results differ from eager code's: mend that first, with `tf-lint verify`"
    gain = speedup(benchmark, timings["xla"])
    graphs = [timing.median_ms for timing in benchmark.timings[1:] if timing.error is None]
    if 0 < benchmark.timings[0].median_ms * (1 + benchmark.noise) < min(graphs):
        return "eager is fastest: this is too little work to pay for a tf.function call of its own"
    if gain is None:
        return "leave jit_compile off: XLA cannot run this function"
    if gain.outcome == "faster":
        unchecked = "" if timings["xla"].agrees else ", though its results could not be checked"
        return f"jit_compile=True pays in runs of more than {_break_even(gain)}{unchecked}"
    why = {
        "disagrees": "its results differ from eager code's",
        "slower": "it is slower",
        "within-noise": "no gain was measured",
    }
    return f"leave jit_compile off: {why[gain.outcome]}"


def _devices(run: Run) -> list[str]:
    return sorted({device for benchmark in benchmarks(run) for device in benchmark.devices})


def _closing(run: Run) -> Iterator[str]:
    yield from common.closing_lines(run, _devices(run))
    for name in missing_functions(run):
        yield labelled("error", f"the program did not call `{name}` on real tensors", "red")
    if run.plan.profile and benchmarks(run):
        yield labelled("note", f"to see the profile, run: tensorboard --logdir {run.plan.profile}")
    if devices := _devices(run):
        yield printable(f"Ran with TensorFlow {common.tensorflow_version(run)}, on {', '.join(devices)}.")


def as_json(run: Run) -> str:
    return dump(
        {
            "device": ", ".join(_devices(run)) or None,
            "functions": [_function_json(run, benchmark) for benchmark in benchmarks(run)],
            "program": common.program_json(run),
            "tensorflow": common.tensorflow_version(run),
        }
    )


def _function_json(run: Run, benchmark: Benchmarked) -> dict[str, Any]:
    definition = run.record.definitions[benchmark.function]
    return {
        "name": definition.name,
        **common.place_json(run, definition.place),
        "arguments": benchmark.arguments,
        "rounds": benchmark.rounds,
        "noise": benchmark.noise,
        "modes": {timing.mode: _mode_json(run, benchmark, timing) for timing in benchmark.timings},
        "notes": benchmark.notes,
        "verdict": _advice(benchmark),
    }


def _mode_json(run: Run, benchmark: Benchmarked, timing: Timing) -> dict[str, Any]:
    if timing.error is not None:
        return {"error": _error(run, timing), "op": timing.op, "place": common.place_text(run, timing.place)}
    gain = speedup(benchmark, timing)
    return {
        "median_ms": timing.median_ms,
        "first_call_ms": timing.first_call_ms,
        "tracing_ms": timing.tracing_ms,
        "compile_ms": _compile_ms(timing),
        "agrees": timing.agrees,
        "difference": timing.difference,
        "baseline": gain and gain.baseline,
        "speedup": gain and gain.ratio,
        "break_even_calls": gain and gain.break_even,
    }
