"""Imports the user's module and evaluates `--call` expressions in it.

Usage: call_in_module.py CALLS_AS_JSON (script|module) TARGET [ARG]...
"""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import json
import linecache
import os
import sys
from types import ModuleType


def _import_script(path: str) -> ModuleType:
    path = os.path.abspath(path)
    folder, filename = os.path.split(os.path.realpath(path))
    sys.path[0] = folder
    name = os.path.splitext(filename)[0]
    if name in sys.modules or not name.isidentifier():
        name = "__script__"
    loader = importlib.machinery.SourceFileLoader(name, path)
    spec = importlib.machinery.ModuleSpec(name, loader, origin=path)
    spec.has_location = True
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    exec(loader.source_to_code(loader.get_data(path), path), vars(module))
    return module


def _evaluate(call: str, filename: str, module: ModuleType) -> None:
    # AutoGraph reads the source of a lambda, and a traceback that of the call.
    linecache.cache[filename] = (len(call), None, [f"{call}\n"], filename)
    for name, library in (("tf", "tensorflow"), ("np", "numpy")):
        vars(module).setdefault(name, importlib.import_module(library))
    eval(compile(call, filename, "eval"), vars(module))


def main() -> int:
    _, calls, kind, *sys.argv = sys.argv
    if kind == "module":
        sys.path[0] = os.getcwd()
    module = importlib.import_module(sys.argv[0]) if kind == "module" else _import_script(sys.argv[0])
    status = 0
    for number, call in enumerate(json.loads(calls), start=1):
        try:
            _evaluate(call, f"<call {number}>", module)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
