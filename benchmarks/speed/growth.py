"""Projects of any size, in the shapes that tempt an analysis to do quadratic work."""

from __future__ import annotations

import json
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


def _mistake(number: int) -> str:
    return f"""
@tf.function
def step{number}(x):
    print(x)
    return x + {number}

step{number}(tf.ones([2]))
"""


def findings(size: int) -> Files:
    """Each function has a finding with a fix, and they all use the same names."""
    return {"steps.py": _IMPORTS + "".join(map(_mistake, range(size)))}


def cells(size: int) -> Files:
    """Each cell of a notebook has such a function."""
    codes = [_IMPORTS, *map(_mistake, range(size))]
    notebook = {"nbformat": 4, "cells": [{"cell_type": "code", "source": code} for code in codes]}
    return {"steps.ipynb": json.dumps(notebook)}


def imports(size: int) -> Files:
    """Each module traces a function that calls the one of the module before. Each of those prints."""
    callers = {
        f"link{number}.py": f"""{_IMPORTS}import link{number - 1}

def helper(x):
    print(x)
    return link{number - 1}.helper(x) + 1

@tf.function
def step(x):
    return helper(x)
"""
        for number in range(1, size + 1)
    }
    return {"link0.py": "def helper(x):\n    print(x)\n    return x\n", **callers}


@dataclass(frozen=True)
class Shape:
    title: str
    make: Callable[[int], Files]
    size: int
    arguments: tuple[str, ...] = ()


SHAPES = (
    Shape("A chain of subclasses", subclasses, 100),
    Shape("A hub that every file star-imports", hub, 30),
    Shape("A chain of Keras layers", layers, 600),
    Shape("Functions with a finding", findings, 100),
    Shape("Cells with a finding", cells, 100),
    Shape("A chain of imports, `--with-callers`", imports, 100, ("--with-callers", "link0.py")),
)
