"""Projects of any size, in the shapes that tempt an analysis to do quadratic work."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

Files = dict[str, str]

_IMPORTS = "import keras\nimport tensorflow as tf\n"


def subclasses(size: int) -> Files:
    """Each layer extends the one before, and calls it."""
    classes = [
        f"""
class Layer{number}({f"Layer{number - 1}" if number else "keras.layers.Layer"}):
    def __init__(self):
        super().__init__()
        self.dense{number} = keras.layers.Dense(4)

    def call(self, x):
        return self.dense{number}({"super().call(x)" if number else "x"})
"""
        for number in range(size)
    ]
    return {"layers.py": _IMPORTS + "".join(classes)}


def hub(size: int) -> Files:
    """One module has a helper for each file, and each file takes all of them with `import *`."""
    helpers = (f"\ndef helper{number}(x):\n    return tf.abs(x) + {number}\n" for number in range(size))
    users = {
        f"user{number}.py": f"from hub import *\n\n@tf.function\ndef step(x):\n    return helper{number}(x)\n"
        for number in range(size)
    }
    return {"hub.py": _IMPORTS + "".join(helpers), **users}


def layers(size: int) -> Files:
    """One functional model."""
    chain = "x = keras.layers.Dense(4)(x)\n" * size
    return {"model.py": f"{_IMPORTS}x = inputs = keras.Input([4])\n{chain}model = keras.Model(inputs, x)\n"}


@dataclass(frozen=True)
class Shape:
    title: str
    make: Callable[[int], Files]
    size: int


SHAPES = (
    Shape("A chain of subclasses", subclasses, 30),
    Shape("A hub that every file star-imports", hub, 30),
    Shape("A chain of Keras layers", layers, 600),
)
