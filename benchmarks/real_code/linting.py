"""Runs this checkout's linter on a project's copy."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .tables import BenchmarkError, Place, Project

_CHECKOUT = Path(__file__).resolve().parents[2]
# TF001 is about files that cannot be parsed, not about TensorFlow.
_OPTIONS = ("--isolated", "--no-cache", "--ignore=TF001", "--output-format=json")
# These describe the environment of whoever runs the benchmark, not the project's.
_LOCAL = ("VIRTUAL_ENV", "CONDA_PREFIX", "KERAS_BACKEND", "TF_USE_LEGACY_KERAS")


class Finding(NamedTuple):
    place: Place
    message: str
    notes: tuple[tuple[str, int, int], ...] = ()
    """The file, cell and line of each note."""


def lint(project: Project, folder: Path, flags: Sequence[str]) -> tuple[list[Finding], int]:
    """Returns the findings, and at how many places graph code was left unwalked."""
    folder = folder.resolve()
    command = [sys.executable, "-m", "tf_lint", *_OPTIONS, *flags, str(folder)]
    environment = {name: value for name, value in os.environ.items() if name not in _LOCAL}
    # `-m` imports from the working folder, so that must be ours and never the project's.
    done = subprocess.run(command, cwd=_CHECKOUT, env=environment, capture_output=True, check=False)
    if done.returncode not in (0, 1) or not done.stdout:
        raise BenchmarkError(f"tf-lint failed on {project.name}:\n{done.stderr.decode(errors='replace')}")

    def where(item: dict[str, Any]) -> tuple[str, int, int]:
        return (
            Path(item["filename"]).relative_to(folder).as_posix(),
            item["cell"] or 0,
            item["location"]["row"],
        )

    findings = [
        Finding(
            Place(project.name, *where(item), item["code"]), item["message"], (*map(where, item["notes"]),)
        )
        for item in json.loads(done.stdout)
    ]
    unwalked = re.search(rb"left unwalked at ([\d,]+) place", done.stderr)
    return findings, int(unwalked[1].replace(b",", b"")) if unwalked else 0
