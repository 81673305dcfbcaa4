"""The parameters of Keras 2's classes and methods, and of those functions that differ from Keras 3's."""

from __future__ import annotations

from typing import Any

import keras
import tensorflow as tf

from . import stored
from .api import members, public_api
from .parameters import of_classes, of_functions


def measure() -> dict[str, Any]:
    if not keras.__version__.startswith("2."):
        raise SystemExit("older_parameters needs a TensorFlow with Keras 2, such as 2.15")
    aliases, newest = stored("tensorflow")["aliases"], stored("parameters")["functions"]
    found = public_api() | dict(members(tf.keras.backend, "keras.backend"))
    api = {aliases.get(name, name): member for name, member in found.items() if name.startswith("keras.")}
    return {
        "versions": {"tensorflow": tf.__version__, "keras": keras.__version__},
        "functions": {name: taken for name, taken in of_functions(api).items() if taken != newest.get(name)},
        **of_classes(api),
    }
