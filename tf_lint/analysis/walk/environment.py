"""`os.environ`, for the variables that choose which Keras runs, and on which back end."""

from __future__ import annotations

from tf_lint.analysis.values import Api, Value, as_str
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.world import BACKEND, VARIABLES


def is_environment(value: Value) -> bool:
    return type(value) is Api and value.name == "os.environ"


def set_variable(walk: Walk, key: Value, value: Value) -> None:
    name = as_str(key)
    # Keras reads its back end once. An imported module may be walked late, though it ran early.
    is_too_late = name == BACKEND and walk.world.is_on("keras_imported") and not walk.context.is_importing
    if name and name in VARIABLES and not is_too_late:
        walk.world.set_variable(name, value)
