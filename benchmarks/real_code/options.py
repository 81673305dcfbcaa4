"""The options that both commands of the benchmark take."""

from __future__ import annotations

import argparse
from pathlib import Path

from .copies import default_cache


def add_common_options(parser: argparse.ArgumentParser, group: str) -> None:
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"a {group} or a project (default: all)")
    add("--clones", type=Path, metavar="DIR", help="use the git directories DIR/OWNER+NAME, not GitHub")
    add("--cache", type=Path, metavar="DIR", default=default_cache(), help="for the copies (%(default)s)")
    add("--tables", type=Path, metavar="DIR", default=Path(__file__).parent, help="has the .tsv files")
    add("--flag", action="append", default=[], help="for tf-lint, as in --flag=--jobs=1; repeatable")
