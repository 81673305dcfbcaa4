"""Divides a run's time into parts that add up to it."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import get_args

from runtime_checker.probe.ending import ending_key
from runtime_checker.probe.events import Compiled, Place, Started, TimePart
from runtime_checker.records.record import Record
from runtime_checker.retracing.samples import Sample, Samples, spent

_LEAST_SECONDS, _LEAST_SHARE = 0.1, 0.01


@dataclass(frozen=True)
class OtherLine:
    """A line of the user's that took a share of `other`, mostly in TensorFlow's or Keras's `call`, if any.

    A line that `takes_input` spends that time in starting and ending its pipeline.
    """

    place: Place
    call: str
    seconds: float
    takes_input: bool


def own_seconds(record: Record, began: float, seconds: float) -> float:
    """Leaves out the replays after the program's end, if each of its processes has said when that was."""
    ends = [record.count(ending_key(process.pid)) / 1e6 for process in record.all(Started)]
    return min(seconds, max(0.0, max(ends) - began)) if ends and all(ends) else seconds


def replay_seconds(record: Record) -> float:
    """Gives the longest time that a process went on for tf-lint after the program's end."""
    pids = (process.pid for process in record.all(Started))
    ends = ((record.count(ending_key(pid)), record.count(ending_key(pid, "replays"))) for pid in pids)
    return max([0, *(replays - program for program, replays in ends if program)]) / 1e6


def account_of(samples: Samples, seconds: float, startup_seconds: float) -> dict[TimePart, float]:
    """Follows the process that spent most in TensorFlow. Traces and compilations are timed, not sampled."""
    processes: dict[str, dict[TimePart, float]] = defaultdict(lambda: dict.fromkeys(get_args(TimePart), 0.0))
    for sample in samples.all:
        if sample.part != "other":
            processes[sample.process][sample.part] += sample.spent
    for trace in samples.record.traces.values():
        processes[trace.id.partition("/")[0]]["tracing"] += trace.seconds
    for compiled in samples.record.all(Compiled):
        processes[compiled.process]["compiling"] += compiled.seconds
    for parts in processes.values():
        parts["graphs"] = max(0.0, parts["graphs"] - parts["compiling"])
    parts = processes[max(processes, key=lambda name: sum(processes[name].values()), default="")]
    # Threads that trace at the same time can come to more than the run.
    scale = min(1.0, (seconds - startup_seconds) / (sum(parts.values()) or 1.0))
    parts = {part: took * scale for part, took in parts.items()}
    parts["import"] += startup_seconds
    parts["other"] = max(0.0, seconds - sum(parts.values()))
    return parts


def other_lines(samples: Samples, seconds: float) -> list[OtherLine]:
    """Lists the lines that took most of `other`, in a run of so many seconds."""
    by_line: dict[Place, list[Sample]] = defaultdict(list)
    for sample in samples.of("other"):
        if sample.frames:
            by_line[sample.frames[-1].place].append(sample)
    lines = []
    waiting = {sample.frames[-1].place for sample in samples.of("input") if sample.frames}
    for place, group in by_line.items():
        calls = Counter[str]()
        for sample in group:
            calls[sample.entry] += round(sample.spent * 1e6)
        entry = calls.most_common(1)[0][0]
        call = "" if entry.startswith(("_", "<")) else entry
        lines.append(OtherLine(place, call, spent(group), not call and place in waiting))
    large = (line for line in lines if line.seconds >= max(_LEAST_SECONDS, _LEAST_SHARE * seconds))
    return sorted(large, key=lambda line: -line.seconds)
