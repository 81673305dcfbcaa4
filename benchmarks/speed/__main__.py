"""Times tf-lint beside flake8, ruff and pylint on pinned published packages, and prints the ratios.

It installs this checkout and the peers into throw-away environments, and never runs the packages' code.
"""

from __future__ import annotations

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import venv
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from benchmarks.real_code.copies import copy_of, default_cache
from benchmarks.real_code.tables import read_projects

from .growth import SHAPES, Shape
from .timing import HEADER, Command, Comparison

REPOSITORY = Path(__file__).resolve().parents[2]
PEERS = ("flake8==7.5.0", "ruff==0.17.8", "pylint==4.2.1")
FLAGS = ("--isolated", "--exit-zero")
MOST_MEGABYTES = 300
MAIN_PACKAGE = "tf-agents"
DEEPEST_PACKAGE = "keras-cv"
"""Most of its layers run the same long base class, so it has the most graph code for its size."""
LEAF = "tf_agents/agents/dqn/examples/v2/train_eval.py"
"""A training script, which the library does not import."""

Comparisons = Iterator[Comparison]


class Bench:
    """The programs and the code to time them on."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        projects = read_projects(REPOSITORY / "benchmarks/real_code/projects.tsv")
        self.packages = {project.name: project for project in projects if not project.is_repository}

    @cached_property
    def ours(self) -> Path:
        return _install(self.scratch / "ours", REPOSITORY, PEERS[0])

    @cached_property
    def peers(self) -> Path:
        return _install(self.scratch / "peers", *PEERS)

    def copy(self, package: str) -> Path:
        folder = self.scratch / package
        if not folder.exists():
            shutil.copytree(copy_of(self.packages[package], default_cache(), None), folder)
        return folder

    def uncached(self, folder: Path, *more: str) -> Command:
        return Command(folder, [self.ours / "tf-lint", *FLAGS, "--no-cache", *more])

    def flake8(self, folder: Path, *more: str) -> Command:
        return Command(folder, [self.peers / "flake8", *FLAGS, *more])


def everyday_runs(bench: Bench) -> Comparisons:
    folder = bench.copy(MAIN_PACKAGE)
    flake8, cached = bench.flake8(folder), Command(folder, [bench.ours / "tf-lint", *FLAGS])
    edited = replace(cached, prepare=lambda: _add_line(folder / LEAF))
    yield Comparison("tf-agents, no cache / flake8", bench.uncached(folder), flake8, 0.9, MOST_MEGABYTES)
    cached.run()
    yield Comparison("tf-agents, cached / flake8", cached, flake8, 0.05)
    yield Comparison("tf-agents, one leaf file edited / flake8", edited, flake8, 0.12)
    yield Comparison("That file, no cache / flake8", bench.uncached(folder, LEAF), bench.flake8(folder, LEAF))
    with_plugin = Command(folder, [bench.ours / "flake8", *FLAGS])
    yield Comparison("tf-agents, flake8 with the plugin / without", with_plugin, flake8)


def other_peers(bench: Bench) -> Comparisons:
    folder = bench.copy(MAIN_PACKAGE)
    ruff = Command(folder, [bench.peers / "ruff", "check", "--no-cache", *FLAGS])
    pylint = Command(folder, [bench.peers / "pylint", "-E", "--jobs=0", "--exit-zero", "tf_agents"])
    yield Comparison("tf-agents, no cache / ruff", bench.uncached(folder), ruff)
    yield Comparison("tf-agents, no cache / `pylint -E`", bench.uncached(folder), pylint)


def other_packages(bench: Bench) -> Comparisons:
    for name in bench.packages:
        if name != MAIN_PACKAGE:
            ours, flake8 = bench.uncached(bench.copy(name)), bench.flake8(bench.copy(name))
            most = 2.5 if name == DEEPEST_PACKAGE else 1.6
            yield Comparison(f"{name}, no cache / flake8", ours, flake8, most, MOST_MEGABYTES)


def growth(bench: Bench) -> Comparisons:
    def project(shape: Shape, size: int) -> Command:
        folder = Path(tempfile.mkdtemp(dir=bench.scratch))
        for name, text in shape.make(size).items():
            (folder / name).write_text(text)
        return replace(bench.uncached(folder, "--jobs=1", *shape.arguments), counts_cpu_time=True)

    for shape in SHAPES:
        large, small, least = (project(shape, size) for size in (10 * shape.size, shape.size, 1))
        yield Comparison(
            f"{shape.title}, {10 * shape.size:,} / {shape.size}", large, small, 12, start_up=least
        )


GROUPS: dict[str, Callable[[Bench], Comparisons]] = {
    "everyday": everyday_runs,
    "peers": other_peers,
    "packages": other_packages,
    "growth": growth,
}


def _install(folder: Path, *requirements: str | Path) -> Path:
    """Returns the folder with the new environment's programs."""
    venv.create(folder, with_pip=True, symlinks=True)
    pip: list[str | Path] = [folder / "bin/pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, *requirements], check=True, stdout=sys.stderr)
    return folder / "bin"


def _add_line(path: Path) -> None:
    path.write_bytes(path.read_bytes() + b"edited = True\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--pairs", type=int, default=3, help="how often each row is timed (default: 3)")
    parser.add_argument("--only", choices=GROUPS, action="append", help="one group of rows; repeatable")
    arguments = parser.parse_args()
    if arguments.pairs < 1:
        parser.error("--pairs must be at least 1")
    machine = f"Python {platform.python_version()}, {os.cpu_count()} {platform.machine()} cores"
    print(f"{', '.join(PEERS)}; {machine}\n\n{HEADER}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        for group in arguments.only or GROUPS:
            for comparison in GROUPS[group](bench):
                print(comparison.row(arguments.pairs), flush=True)


if __name__ == "__main__":
    main()
