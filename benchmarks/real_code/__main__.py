"""Lints pinned public code, and reports how the findings differ from our labels.

The exit status is 1 if a label or the linter needs mending, and 2 if the benchmark could not run.
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter, defaultdict

from .comparison import count, differences, totals
from .copies import copy_of
from .linting import lint
from .options import add_common_options
from .tables import BenchmarkError, Project, read_labels, read_projects


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real_code", description=__doc__)
    add_common_options(parser, "batch")
    return parser.parse_args(arguments)


def choose(projects: list[Project], names: list[str]) -> list[Project]:
    batches = list(dict.fromkeys(project.batch for project in projects))
    for name in names:
        if name not in batches and all(name != project.name for project in projects):
            raise BenchmarkError(f"{name} is neither a listed project nor a batch ({', '.join(batches)})")
    return [project for project in projects if not names or project.batch in names or project.name in names]


def measure(options: argparse.Namespace) -> bool:
    """Prints the report, and says whether all is as labelled."""
    projects = read_projects(options.tables / "projects.tsv")
    all_labels = read_labels(options.tables / "labels.tsv", projects)
    folders = {each: copy_of(each, options.cache, options.clones) for each in choose(projects, options.names)}
    batches: defaultdict[str, Counter[str]] = defaultdict(Counter)
    has_failed = False
    for project, folder in folders.items():
        findings, unwalked = lint(project, folder, options.flag)
        labels = {place: label for place, label in all_labels.items() if place.project == project.name}
        for difference in differences(findings, labels):
            print(difference, flush=True)
            has_failed |= difference.fails
        batches[project.batch] += count(findings, labels) + Counter(unwalked=unwalked)
    print(*totals(batches), sep="\n")
    return not has_failed


def main(arguments: list[str]) -> int:
    try:
        return 0 if measure(parse(arguments)) else 1
    except BenchmarkError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
