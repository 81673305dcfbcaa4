"""The parameters that TensorFlow's, Keras's and NumPy's functions and methods take by position."""

from __future__ import annotations

from functools import cache

from tf_lint.analysis.tables import V1, canonical, is_tf1_only, load

_V1_PATH = "tensorflow.compat.v1."


@cache
def of_function(path: str, on_keras_2: bool = False) -> tuple[str, ...]:
    """Takes the path as it is imported, since `tf.compat.v1` has other parameters under the same names."""
    name, table = canonical(path), load("parameters")
    older = load("older_parameters")["functions"] if on_keras_2 else {}
    as_v1 = V1 + "." + path.removeprefix(_V1_PATH) if path.startswith(_V1_PATH) else _in_v1(name)
    found = older.get(name) or table["v1"].get(as_v1) or table["functions"].get(name)
    return tuple((found or table["numpy"].get(name, "")).split())


@cache
def of_method(cls: str, method: str, on_keras_2: bool = False) -> tuple[str, ...]:
    """Leaves out `self`. A class that only the other Keras has is looked up there."""
    if method == "__init__":
        return of_function(cls, on_keras_2)
    table = load("older_parameters" if on_keras_2 else "parameters")
    owner: str | None = _in_v1(cls)
    while owner:
        if (found := table["methods"].get(f"{owner}.{method}")) is not None:
            return tuple(found.split())
        owner = table["bases"].get(owner)
    return of_method(cls, method) if on_keras_2 else ()


def _in_v1(name: str) -> str:
    """Gives TensorFlow 1's `tf.Session` the name that it has today."""
    return V1 + name.removeprefix("tf") if is_tf1_only(name) else name
