"""Derives the tables in tf_lint/analysis/tables/ from the installed TensorFlow and Keras.

Nothing is read from documentation. Each public function is called in a graph on sample arguments, and then
on variations of them. The modules of `measuring/` say what each table holds.

Usage: python scripts/generate_tables.py [TABLE ...]

Then run it for `older_arguments` and `older_parameters` with TensorFlow 2.15, the last release with Keras 2.
"""

from __future__ import annotations

import argparse
import importlib
import json
from typing import Any

from measuring import FOLDER
from measuring.trials import quieten

TABLES = {
    "tensorflow": ("api", "results", "state"),
    "parameters": ("parameters",),
    "xla": ("xla",),
    "arguments": ("arguments",),
    "open_axes": ("open_axes",),
    "older_arguments": ("older_arguments",),
    "older_parameters": ("older_parameters",),
}
"""The modules that measure each."""


def derive(table: str) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for module in TABLES[table]:
        data |= importlib.import_module(f"measuring.{module}").measure()
    return data


def as_text(data: Any, depth: int = 2) -> str:
    """JSON with a line for each entry, so that a release's changes can be read."""
    if not depth or not isinstance(data, dict):
        return json.dumps(data, indent=0 if depth else None, sort_keys=True)
    entries = (f"{json.dumps(key)}: {as_text(data[key], depth - 1)}" for key in sorted(data))
    return "{\n" + ",\n".join(entries) + "\n}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "tables", nargs="*", metavar="TABLE", help=f"of {', '.join(TABLES)}; by default, all but the older"
    )
    chosen = parser.parse_args().tables or [table for table in TABLES if not table.startswith("older_")]
    if unknown := set(chosen) - set(TABLES):
        parser.error(f"no such table: {', '.join(sorted(unknown))}")
    quieten()
    for table in chosen:
        data = derive(table)
        (FOLDER / f"{table}.json").write_text(as_text(data) + "\n", encoding="utf-8")
        print(
            f"{table}.json:", ", ".join(f"{len(entries)} {key}" for key, entries in data.items()), flush=True
        )


if __name__ == "__main__":
    main()
