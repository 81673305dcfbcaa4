"""What the arguments of public functions and constructors refuse while tracing."""

from __future__ import annotations

from typing import Literal

from tf_lint.analysis.tables import load

Refusal = Literal[
    "tensor",  # a symbolic tensor, where a Python value works
    "tensor-item",  # likewise, as an item of a list
    "value",  # any symbolic tensor, since the function computes with its value
    "none",  # None, where a number works
    "none-item",  # None as an item of a list or a shape
]
REST = "*"
"""Stands for the parameter of the arguments that `*args` takes."""


def is_listed(name: str) -> bool:
    return name in load("arguments")["refuses"] or name in load("older_arguments")["refuses"]


def refuses(name: str, parameter: str, refusal: Refusal, on_keras_2: bool = False) -> bool:
    """Whether a parameter refuses such a value on the newest release, or on the last with Keras 2."""
    entry = load("older_arguments")["refuses"].get(name) if on_keras_2 else None
    if entry is None:
        entry = load("arguments")["refuses"].get(name, {})
    return refusal in entry.get(parameter, "").split()
