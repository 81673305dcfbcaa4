"""A `.keras` file holds a `Lambda` layer's code, without the module that it was written in."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.objects import Function, Instance, Scope
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import UNKNOWN, Value, as_str, is_false

_SAVES = ("Model.save", "keras.models.save_model", "keras.saving.save_model")


@dataclass
class _Saved:
    event: LibraryCall
    path: Value
    needed: list[Site]


class SavedLambdas:
    def __init__(self) -> None:
        self._latest: _Saved | None = None

    def lost_names(self, event: LibraryCall) -> list[Site]:
        """For a `load_model` of the file that was saved last, the reads that will raise `NameError`."""
        call, saved = event.call, self._latest
        if call.name in _SAVES:
            model = call.receiver if call.method == "save" else call.first
            path = call.get("filepath") or UNKNOWN
            self._latest = _Saved(event, path, list(_module_names(model)))
        elif (
            saved
            and call.method == "load_model"
            and call.name.startswith("keras.")
            and call.keras.is_measured
        ):
            is_same = _is_same(call.first, saved.path) and event.context.follows(saved.event.context)
            # In safe mode, loading refuses the layer outright, and says why.
            return saved.needed if is_same and is_false(call.get("safe_mode")) else []
        return []


def _is_same(path: Value, other: Value) -> bool:
    return (
        as_str(path) == as_str(other) if as_str(path) else bool(path.symbol and path.symbol is other.symbol)
    )


def _module_names(model: Value) -> Iterator[Site]:
    # A subclass is made again by its own code, and its layers with it.
    if type(model) is not Instance or model.cls or not model.keras.is_measured:
        return
    rebuilt = {inner for layer in model.sublayers() if layer.cls for inner in layer.sublayers()}
    for layer in model.sublayers():
        function = layer.call.first
        is_lambda = layer.api == "keras.layers.Lambda" and layer.cls is None and layer not in rebuilt
        if is_lambda and type(function) is Function and function.site.defined_name is None:
            for name in sorted(function.footprint.names - set(function.parameter_names)):
                if _is_global(name, function.closure) and not function.site.bindings_of(name):
                    yield from function.site.reads_of(name)[:1]


def _is_global(name: str, scope: Scope) -> bool:
    found = scope.find(name)
    return found is not None and found.kind == "module"
