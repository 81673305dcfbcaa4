"""Times tf-lint beside flake8 and ruff on a pinned published package, and prints the ratios.

    python benchmarks/speed.py [--rounds 3] [--package tf-agents==0.19.0 --file PATH_IN_IT]

It installs this checkout and the peers into throw-away environments, and never runs the package's code.
The commands take turns, so that a change in the machine's load hits all of them. For Linux and macOS.
"""

from __future__ import annotations

import argparse
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "scripts"))
from wheels import unpack_wheel

REPOSITORY = Path(__file__).resolve().parent.parent
PEERS = ("flake8==7.5.0", "ruff==0.17.8")
MOST_MEGABYTES = 300
SHORT_RUN_SECONDS = 2
"""A command that ends sooner is repeated within each round, since noise counts for more."""


@dataclass
class Timed:
    """A command and its measurements."""

    folder: Path
    command: Sequence[str | Path]
    wall: list[float] = field(default_factory=list)
    cpu: list[float] = field(default_factory=list)
    megabytes: float = 0.0
    """Of its largest process."""

    def measure(self) -> None:
        start = time.perf_counter()
        process = subprocess.Popen(self.command, cwd=self.folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        self.wall.append(time.perf_counter() - start)
        self.cpu.append(usage.ru_utime + usage.ru_stime)
        self.megabytes = max(self.megabytes, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"{' '.join(map(str, self.command))} exited with {process.returncode}")


@dataclass(frozen=True)
class Comparison:
    title: str
    ours: Timed
    baseline: Timed
    target: float | None = None

    def row(self) -> str:
        ours, baseline = statistics.median(self.ours.wall), statistics.median(self.baseline.wall)
        cpu_ratio = statistics.median(self.ours.cpu) / statistics.median(self.baseline.cpu)
        verdict = ""
        if self.target is not None:
            verdict = f"{self.target:g}, {'met' if ours / baseline <= self.target else 'not met'}"
        return (
            f"| {self.title} | {ours:.2f} s, {self.ours.megabytes:.0f} MB "
            f"| {baseline:.2f} s, {self.baseline.megabytes:.0f} MB "
            f"| {ours / baseline:.3g} | {cpu_ratio:.3g} | {verdict} |"
        )


def install(folder: Path, *requirements: str | Path) -> Path:
    """Returns the folder with the new environment's programs."""
    venv.create(folder, with_pip=True, symlinks=True)
    pip: list[str | Path] = [folder / "bin/pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, *requirements], check=True, stdout=sys.stderr)
    return folder / "bin"


def comparisons(scratch: Path, package: Path, file: Path) -> list[Comparison]:
    ours, peers = install(scratch / "ours", REPOSITORY, PEERS[0]), install(scratch / "peers", *PEERS)
    flags = ["--isolated", "--exit-zero"]
    cached: list[str | Path] = [ours / "tf-lint", *flags, "--cache-dir", scratch / "cache"]
    uncached = [*cached, "--no-cache"]
    subprocess.run(cached, cwd=package, check=True, stdout=subprocess.DEVNULL)

    def folder_copied(times: int) -> Timed:
        top = scratch / f"copied{times}"
        for copy in range(times):
            shutil.copytree(package / file.parent, top / f"copy{copy}" / file.parent)
        return Timed(top, [*uncached, "--jobs", "1"])

    def file_repeated(times: int) -> Timed:
        top = scratch / f"repeated{times}"
        top.mkdir()
        (top / file.name).write_bytes((package / file).read_bytes() * times)
        return Timed(top, [*uncached, "--jobs", "1"])

    whole, flake8 = Timed(package, uncached), Timed(package, [peers / "flake8", *flags])
    one_file = Timed(package, [*uncached, file]), Timed(package, [peers / "flake8", *flags, file])
    return [
        Comparison("No cache / flake8", whole, flake8, 0.8),
        Comparison("No cache / ruff", whole, Timed(package, [peers / "ruff", "check", "--no-cache", *flags])),
        Comparison("Cached, nothing changed / flake8", Timed(package, cached), flake8, 0.05),
        Comparison("One file, no cache / flake8", *one_file, 2),
        Comparison(
            "flake8 with the plugin / without", Timed(package, [ours / "flake8", *flags]), flake8, 1.6
        ),
        Comparison("Ten times the files", folder_copied(30), folder_copied(3), 12),
        Comparison("A file ten times as long", file_repeated(50), file_repeated(5), 12),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--package", default="tf-agents==0.19.0", help="a pinned package that has a wheel")
    parser.add_argument("--file", type=Path, default="tf_agents/agents/dqn/dqn_agent.py", help="a file in it")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    with tempfile.TemporaryDirectory() as scratch:
        package = unpack_wheel(arguments.package, Path(scratch, "package"), ".py")
        if not (package / arguments.file).is_file():
            parser.error(f"{arguments.package} has no {arguments.file}; name one of its files with --file")
        lines = sum(path.read_bytes().count(b"\n") for path in package.rglob("*.py"))
        table = comparisons(Path(scratch), package, arguments.file)
        commands = {id(timed): timed for row in table for timed in (row.ours, row.baseline)}.values()
        for round_number in range(1, arguments.rounds + 1):
            print(f"round {round_number} of {arguments.rounds}", file=sys.stderr)
            for timed in commands:
                timed.measure()
            for timed in 4 * [timed for timed in commands if timed.wall[0] < SHORT_RUN_SECONDS]:
                timed.measure()
    machine = f"Python {platform.python_version()}, {os.cpu_count()} {platform.machine()} cores"
    print(f"{arguments.package} ({lines:,} lines); {', '.join(PEERS)}; {machine}\n")
    print("| Run / baseline | Run | Baseline | Wall ratio | CPU ratio | Target |\n|---|---|---|---|---|---|")
    print(*(row.row() for row in table), sep="\n")
    verdict = "met" if table[0].ours.megabytes <= MOST_MEGABYTES else "not met"
    print(f"\nThe target of {MOST_MEGABYTES} MB a process with no cache is {verdict}.")


if __name__ == "__main__":
    main()
