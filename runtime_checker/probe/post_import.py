"""Runs a callback once TensorFlow is imported, so that the program can set `TF_*` variables first."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def after_import(
    name: str, found: Callable[[], None], missing: Callable[[], None] = lambda: None
) -> Callable[[], None]:
    """Returns a function that ends the wait."""
    finder = _Finder(name, found, missing)
    if name in sys.modules:
        found()
    else:
        sys.meta_path.insert(0, finder)
    return finder.leave


class _Finder:
    def __init__(self, name: str, found: Callable[[], None], missing: Callable[[], None]) -> None:
        self._name = name
        self._found = found
        self._missing = missing
        self._searching = False

    def leave(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != self._name or self._searching:
            return None
        self._searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching = False
        if spec is None or spec.loader is None:
            self._missing()
            return spec
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_notify(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == self._name and self in sys.meta_path:
                self.leave()
                self._found()

        loader.exec_module = execute_and_notify
        return spec
