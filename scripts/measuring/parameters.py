"""The parameters that each public function, class and method takes by position, from their signatures."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from .api import aliases, members, parameters, public_api

V1 = "tf.compat.v1"


def of_callable(member: Any) -> str:
    if not inspect.isclass(member):
        return " ".join(each.name for each in parameters(member))
    # A metaclass or `__new__` may take `*args`, and hide what `__init__` declares.
    return _of_method(_as_made(member).__init__) or " ".join(each.name for each in parameters(member))


def _of_method(function: Any) -> str:
    return " ".join(each.name for each in parameters(function)[1:])


def _as_made(cls: type) -> Any:
    """Returns the class whose instance a call gives. `keras.Model(inputs, outputs)` gives a subclass's."""
    if cls is not keras.Model:
        return cls
    inputs = keras.Input((1,))
    return type(keras.Model(inputs, inputs))


def _public_members(cls: type) -> Iterator[tuple[str, Any]]:
    names = (name for name in dir(cls) if name == "__call__" or not name.startswith("_"))
    return ((name, inspect.getattr_static(cls, name, None)) for name in names)


def _methods_of(cls: type) -> dict[str, str]:
    made = _as_made(cls)
    return {
        name: _of_method(getattr(made, name))
        for name, member in _public_members(made)
        if inspect.isroutine(member) and not isinstance(member, staticmethod | classmethod)
    }


def of_functions(api: Mapping[str, Any]) -> dict[str, str]:
    """Covers functions, constructors, and static and class methods."""
    found = {name: of_callable(member) for name, member in api.items() if callable(member)}
    for owner, cls in api.items():
        if inspect.isclass(cls) and not owner.startswith("keras."):
            found |= {
                f"{owner}.{name}": of_callable(getattr(cls, name))
                for name, member in _public_members(cls)
                if isinstance(member, staticmethod | classmethod)
            }
    return {name: names for name, names in found.items() if names}


def of_classes(api: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    """Gives each class its nearest public base, and the methods in which it differs from that base."""
    names = {member: name for name, member in reversed(list(api.items())) if inspect.isclass(member)}
    methods = {cls: _methods_of(cls) for cls in names}
    bases: dict[str, str] = {}
    own: dict[str, str] = {}
    for owner, cls in api.items():
        if not inspect.isclass(cls) or not any(methods[cls].values()):
            continue
        base = next((each for each in cls.__mro__ if names.get(each, owner) != owner), None)
        inherited = methods[base] if base else {}
        if base:
            bases[owner] = names[base]
        own |= {
            f"{owner}.{method}": taken
            for method, taken in methods[cls].items()
            if taken != inherited.get(method, "")
        }
    return {"bases": bases, "methods": own}


def _numpy_api() -> dict[str, Any]:
    modules = {"numpy": np, "numpy.linalg": np.linalg, "numpy.random": np.random}
    return {
        f"{prefix}.{name}": member
        for prefix, module in modules.items()
        for name in module.__all__
        if callable(member := getattr(module, name))
    }


def measure() -> dict[str, Any]:
    api = {name: member for name, member in public_api().items() if name not in aliases()}
    api |= {f"tf.compat.{name}": each for name, each in vars(tf.compat).items() if inspect.isfunction(each)}
    functions, numpy = of_functions(api), _numpy_api()
    # Of `tf.compat.v1`, only what TensorFlow 2 lacks or has replaced is kept.
    v1 = {
        V1 + name.removeprefix("tf"): member
        for name, member in members(tf.compat.v1, "tf")
        if member is not public_api().get(name)
    }
    followed = ("numpy.ndarray", "numpy.random.Generator", "numpy.random.RandomState")
    return {
        "versions": {"tensorflow": tf.__version__, "keras": keras.__version__, "numpy": np.__version__},
        "functions": functions,
        "v1": {
            name: taken
            for name, taken in of_functions(v1).items()
            if taken != functions.get(aliases().get(plain := name.replace(V1, "tf"), plain))
        },
        "numpy": of_functions(numpy),
        **of_classes(api | v1 | {name: numpy[name] for name in followed}),
    }
