"""Lints each repository at the commit before a fix, and counts the mended bugs that are found.

The exit status is 1 if a row's `found` is not what this run shows, and 2 if the benchmark could not run.
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from functools import cache

from .copies import copy_of
from .linting import Finding, lint
from .options import add_common_options
from .tables import BenchmarkError, MendedBug, Project, read_mended_bugs

_NEAR = 4
"""A finding may lie on the decorator, or on another line of the statement."""


def is_about(finding: Finding, bug: MendedBug) -> bool:
    """A retrace is reported at the call, with a note at the function. A fix may change either."""
    place = finding.place
    return place.code in bug.codes and any(
        (file, cell) == (bug.file, bug.cell) and abs(line - bug.line) <= _NEAR
        for file, cell, line in ((place.file, place.cell, place.line), *finding.notes)
    )


def choose(bugs: list[MendedBug], names: list[str]) -> list[MendedBug]:
    for name in names:
        if not any(name in (bug.project.batch, bug.project.name) for bug in bugs):
            raise BenchmarkError(f"{name} is neither a listed project nor a sample")
    return [bug for bug in bugs if not names or {bug.project.batch, bug.project.name} & set(names)]


def measure(options: argparse.Namespace) -> bool:
    """Prints the report, and says whether all is as the table has it."""

    @cache
    def findings_in(name: str, revision: str) -> list[Finding]:
        project = Project("", name, revision)
        return lint(project, copy_of(project, options.cache, options.clones), ["--library", *options.flag])[0]

    total, found, is_as_listed = Counter[str](), Counter[str](), True
    for bug in choose(read_mended_bugs(options.tables / "mended.tsv"), options.names):
        findings = [] if bug.codes == ("none",) else findings_in(bug.project.name, bug.project.revision)
        is_found = any(is_about(finding, bug) for finding in findings)
        if not (is_found and bug.is_found):
            kind = "newly found" if is_found else "lost bug" if bug.is_found else "known miss"
            print(f"{kind:<12} {bug}: {bug.reason}", flush=True)
        is_as_listed &= is_found == bug.is_found
        total[bug.project.batch] += 1
        found[bug.project.batch] += is_found
    for sample, count in total.items():
        print(f"{sample}: {found[sample]} of {count} found")
    return is_as_listed


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real_code.mended", description=__doc__)
    add_common_options(parser, "sample")
    try:
        return 0 if measure(parser.parse_args(arguments)) else 1
    except BenchmarkError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
