"""What the reports of `verify` and `bench` share."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from typing import Any

from runtime_checker.linter import counted
from runtime_checker.probe import events
from runtime_checker.probe.events import Place
from runtime_checker.probe.messages import gist
from runtime_checker.records.sources import Sources
from runtime_checker.reports.page import Line, Listing, Remark
from runtime_checker.running.session import Run
from runtime_checker.verify.failures import Failure, failure_of


def place_json(run: Run, place: Place) -> dict[str, Any]:
    span = run.sources.span(place)
    return {"filename": span.filename, "line": span.location.row, "cell": span.cell}


def place_text(run: Run, place: Place | None) -> str | None:
    """Writes a place for JSON, with an absolute path, as in `/project/train.py:12`."""
    if place is None:
        return None
    span = run.sources.span(place)
    return f"{span.filename}:{'' if span.cell is None else f'cell {span.cell}:'}{span.location.row}"


def failure(run: Run) -> str | None:
    """Says in one sentence how the program failed, if it did."""
    if not run.ending.failed:
        return None
    if crash := failure_of(run, verdicts=()):
        at = f" at {run.sources.label(crash.place)}" if crash.place else ""
        return f"the program raised {crash.type}{at}: {gist(crash.message)}".removesuffix(": ")
    if run.ending.status > 0:
        return f"the program exited with status {run.ending.status}"
    return f"the program was killed by a signal: {signal.strsignal(-run.ending.status)}"


def program_json(run: Run) -> dict[str, Any]:
    ending = run.ending
    return {
        "exit_code": None if ending.stopped else ending.status,
        "stopped": ending.stopped,
        "error": failure(run),
    }


def tensorflow_version(run: Run) -> str | None:
    return next((event.tensorflow for event in run.record.all(events.Hooked)), None)


def source_line(sources: Sources, place: Place | None) -> list[Listing]:
    """Quotes the line at this place, if it can be read."""
    text = sources.line(place) if place else ""
    return [Listing([Line(text, sources.span(place).location.row)])] if place and text else []


def stop(run: Run) -> Iterator[Remark]:
    """Says that the program did not run to its end."""
    if stopped := run.ending.stopped:
        after_calls = f"after {counted(run.plan.stop_after or 0, 'call')}"
        how = {"calls": after_calls, "timeout": "at the timeout", "interrupt": "by an interrupt"}[stopped]
        yield Remark("note", f"the program was stopped {how}")


def ending(run: Run, devices: list[str]) -> list[Remark]:
    return [*stop(run), *problems(run, devices)]


def problems(run: Run, devices: list[str], explained: Failure | None = None) -> Iterator[Remark]:
    """Says how the program failed, and anything that puts the run in doubt."""
    for fault in dict.fromkeys(run.record.all(events.ProbeFailed)):
        text = f"the observer failed, so this report may be incomplete: {fault.message}"
        yield Remark("warning", text, "doubt")
    if tensorflow_version(run) is None:
        yield Remark("warning", "the program did not get as far as importing TensorFlow", "doubt")
    used_gpu = any(device.startswith("GPU") for device in devices)
    if run.plan.device == "gpu" and devices and not used_gpu:
        yield Remark("warning", "--device gpu was given, but every result was on the CPU", "doubt")
    if run.plan.memory_limit is not None and not used_gpu:
        yield Remark("note", "--memory-limit caps a GPU's memory, and nothing ran on one")
    if explained and explained.place:
        at = run.sources.label(explained.place)
        yield Remark("error", f"the program raised {explained.type} at {at}", "bad")
    elif failed := failure(run):
        yield Remark("error", failed, "bad")
