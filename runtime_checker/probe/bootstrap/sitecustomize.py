"""Python imports this at start-up, in every process of an observed program, because it is on PYTHONPATH."""

import importlib.machinery
import importlib.util
import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))


def _load(name: str, folders: "list[str]") -> None:
    spec = importlib.machinery.PathFinder.find_spec(name, folders)
    if spec and spec.loader:
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


def _start_probe() -> None:
    folder = os.environ.get("TF_LINT_RUN")
    if folder and os.path.isdir(folder) and sys.version_info[:2] >= (3, 9):
        # By location: putting our site-packages on the path would mix two virtualenvs.
        _load("runtime_checker", [os.path.dirname(os.path.dirname(os.path.dirname(_HERE)))])
        importlib.import_module("runtime_checker.probe.startup").start(folder)


sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]
_start_probe()
_load("sitecustomize", sys.path)
