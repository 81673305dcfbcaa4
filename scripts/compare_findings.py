"""Shows how the findings on pinned published packages change between two commits.

The packages' wheels are downloaded and unpacked, never run. Read every line that a change adds.

Usage: python scripts/compare_findings.py OLD [NEW] [--package NAME==VERSION]...
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from wheels import unpack_wheel

ROOT = Path(__file__).resolve().parent.parent
PINS = Path(__file__).with_name("packages.txt")


def run(*command: str | Path, folder: Path, accepted: tuple[int, ...] = (0,)) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode not in accepted:
        sys.exit(f"`{' '.join(map(str, command))}` failed:\n{done.stderr[-2000:]}")
    return done.stdout


def export(commit: str, folder: Path) -> Path:
    archive = folder.with_suffix(".zip")
    run("git", "archive", "--output", archive, commit, "tf_lint", folder=ROOT)
    shutil.unpack_archive(archive, folder)
    return folder


def findings(linter: Path, package: Path) -> set[str]:
    # From the linter's folder, so that `-m` finds that version and no module of the package shadows ours.
    options = "--isolated", "--no-cache", "--quiet", "--output-format", "concise"
    report = run(sys.executable, "-m", "tf_lint", *options, package, folder=linter, accepted=(0, 1))
    return {line.removeprefix(f"{package}{os.sep}") for line in report.splitlines()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("old")
    parser.add_argument("new", nargs="?", default="HEAD")
    parser.add_argument("--package", action="append", help=f"instead of those in {PINS.name}")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        old, new = (export(getattr(arguments, side), Path(scratch, side)) for side in ("old", "new"))
        for number, pin in enumerate(arguments.package or PINS.read_text(encoding="utf-8").split()):
            package = unpack_wheel(pin, Path(scratch, str(number)))
            before, after = findings(old, package), findings(new, package)
            print(f"{pin}: {len(before)} -> {len(after)} findings")
            for line in sorted(before ^ after):
                print(f"  {'+' if line in after else '-'} {line}")


if __name__ == "__main__":
    main()
