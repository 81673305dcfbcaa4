"""The files through which the program, tf-lint and its two children talk. Each subject has a folder."""

from __future__ import annotations

import errno
import os
import pickle
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from runtime_checker.probe.events import Place
from runtime_checker.probe.plan import DevicePlan

ExportVerdict = Literal["matches", "differs", "fails", "refused", "not-compared"]
Stage = Literal["convert", "reload"]

SUBJECT = "subject.pickle"
CASES = "cases.pickle"
SAVED_MODEL = "saved_model"
TFLITE_MODEL = "model.tflite"
SIGNATURE = "serving_default"
# Lies beside the subjects' folders once the program has begun to save them.
SAVING = "saving"
CALLS_PYTHON = "it calls Python code, which an export does not hold"


@dataclass(frozen=True)
class Op:
    """`name` is unique in the op's own graph, and `path` among all the graphs that one call runs."""

    name: str
    path: str
    type: str
    place: Place | None


@dataclass(frozen=True)
class Result:
    """How one step ended. With no verdict, the next step may go ahead."""

    verdict: ExportVerdict | None
    detail: str = ""
    # The op that was blamed, and the graph's nodes that the error named.
    op: str | None = None
    nodes: tuple[str, ...] = ()
    place: Place | None = None
    route: str = ""
    # The branches and loops that `op` lies in, innermost first.
    around: tuple[str, ...] = ()


@dataclass(frozen=True)
class Subject:
    """One graph that the run served with. Those of one function share a `group`."""

    group: str
    name: str
    place: Place | None
    python: str
    saving: Result
    # Only the ops that a result or a side effect depends on. None if there is no graph.
    ops: tuple[Op, ...] | None = None
    untracked: Result | None = None
    notes: tuple[str, ...] = ()
    seconds: float = 0.0
    devices: DevicePlan = field(default_factory=DevicePlan)
    is_guarded: bool = True
    # Why the guard did not let it be called again.
    declined: Result | None = None
    # The epsilons of the coarsest type that it computes in, and of that behind each result.
    epsilon: float = 0.0
    result_epsilons: tuple[float, ...] = ()
    # Whether the results to compare with come from a graph, not from a model's eager call.
    ran_as_graph: bool = False


@dataclass(frozen=True)
class Case:
    """Arrays for one call. `outputs` is None if an assertion rejects the inputs."""

    inputs: list[Any]
    outputs: list[Any] | None
    # Each op's results, by its path.
    intermediates: Mapping[str, list[Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    stage: Stage
    target: str
    folder: Path

    @property
    def started(self) -> Path:
        return self.folder / f"{self.stage}-{self.target}.started"

    @property
    def result(self) -> Path:
        return self.folder / f"{self.stage}-{self.target}.pickle"


def named(kind: str, values: Sequence[Any]) -> dict[str, Any]:
    """Names a signature's inputs or outputs so that sorting keeps their order."""
    return {f"{kind}_{index:04}": value for index, value in enumerate(values)}


def path_inside(path: str, branch: int) -> str:
    """Returns how the paths begin in the graph, or in that branch, which the op at `path` calls."""
    return f"{path}:{branch}/"


def write(path: Path, record: object) -> None:
    """Writes in one step, since the writer may be killed."""
    draft = path.with_suffix(".draft")
    draft.write_bytes(pickle.dumps(record, protocol=4))  # The reader may be another Python.
    draft.replace(path)


def read(path: Path) -> Any:
    return pickle.loads(path.read_bytes())


def read_subjects(root: Path) -> dict[Path, Subject]:
    return {path.parent: read(path) for path in sorted(root.glob(f"*/{SUBJECT}"))}


def is_out_of_room(error: Exception) -> bool:
    """TensorFlow's errors have no `errno`, but they quote the system's words for it."""
    return any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))


def give_up(root: Path) -> None:
    """Tells tf-lint that the disk is full, by the one sign that needs no room: the folder is gone."""
    shutil.rmtree(root, ignore_errors=True)


def require_room(root: Path) -> None:
    """Raises if a process has given up, or if any may have failed to write."""
    usage = shutil.disk_usage(root) if root.is_dir() else None
    if usage is None or (usage.total and not usage.free):  # Some file systems report no sizes.
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
