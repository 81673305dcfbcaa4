"""What is known of TensorFlow's and Keras's API, as `scripts/generate_tables.py` derived it from them."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

_KERAS_ROOT = re.compile(
    r"(tensorflow(\.compat\.v[12]|\.python)*\.keras|tf_keras|keras)(\.api(\._v2\.keras)?)?(?=\.|$)"
)
_KERAS_SHORTCUT = re.compile(r"tensorflow(\.compat\.v2)?(?=\.(initializers|losses|metrics|optimizers)(\.|$))")
_KERAS2_PATH = re.compile(r"tf_keras|tensorflow\.(python|compat\.v1)\.keras|keras\.engine")
_KERAS_INTERNAL = re.compile(r"keras\.(src|engine)\.")
_KERAS2_OPTIMIZERS = re.compile(r"keras\.optimizers\.(legacy|experimental)\.")
_KERAS_BASES = {
    "Layer": "keras.Layer",
    "Model": "keras.Model",
    "Loss": "keras.Loss",
    "Metric": "keras.Metric",
    "Optimizer": "keras.Optimizer",
    "OptimizerV2": "keras.Optimizer",
}
V1 = "tf.compat.v1"


@dataclass(frozen=True)
class Op:
    returns: str
    """`tensor`, `list` (of tensors), or `tensors` where it could be either."""
    dtype: str
    """`same` as its first input, `float` for the same but never an integer, a dtype's name, or `?`."""
    is_elementwise: bool
    broadcasts: bool
    """It combines its two arguments item by item, as `+` does."""


@dataclass(frozen=True)
class XlaRefusal:
    may_fold: bool
    """On constants alone, the op is worked out before XLA meets it."""
    untried: tuple[str, ...]
    """Optional parameters, any of which may lead to other ops."""


@cache
def load(table: str) -> dict[str, Any]:
    data: dict[str, Any] = json.loads(Path(__file__).with_name(f"{table}.json").read_bytes())
    return data


@cache
def _data() -> dict[str, Any]:
    data = load("tensorflow")
    data["tf1_only"] = frozenset(data["tf1_only"])
    return data


@cache
def canonical(path: str) -> str:
    """The one name for an import path: `tensorflow.compat.v2.math.add` is `tf.add`."""
    if match := _KERAS_ROOT.match(path) or _KERAS_SHORTCUT.match(path):
        name = _KERAS2_OPTIMIZERS.sub("keras.optimizers.", "keras" + path[match.end() :])
        if _KERAS_INTERNAL.match(name):
            name = _KERAS_BASES.get(name.rpartition(".")[2], name)
    elif path.partition(".")[0] in ("tensorflow", "tf"):
        name = "tf" + path.removeprefix("tensorflow").removeprefix("tf").replace(".compat.v2", "")
        if name.startswith(V1 + ".") and not is_tf1_only(plain := "tf" + name[len(V1) :]):
            name = plain
    else:
        return path
    return str(_data()["aliases"].get(name, name))


@cache
def is_keras2_path(path: str) -> bool:
    return _KERAS2_PATH.match(path) is not None


@cache
def is_tf1_only(name: str) -> bool:
    """Whether `tf.<...>` is missing from TensorFlow 2, or lies in a package that is."""
    return name in _data()["tf1_only"] or ("." in name and is_tf1_only(name.rpartition(".")[0]))


@cache
def is_missing(path: str) -> bool:
    """Whether TensorFlow 2 lacks a name, as it is written."""
    is_spared = ".compat.v2." in path and path.rpartition(".compat.v2.")[2] in _data()["compat_v2_only"]
    return is_tf1_only(canonical(path)) and not is_spared


@cache
def op(name: str) -> Op | None:
    words = _data()["ops"].get(name, "tensors" if xla_refusal(name) else "").split()
    if not words:
        return None
    dtype = words[1] if words[0] == "tensor" else "?"
    return Op(words[0], dtype, "elementwise" in words, "broadcasts" in words)


def xla_refusal(name: str) -> XlaRefusal | None:
    words = load("xla")["refused"].get(name, "").split()
    return XlaRefusal(words[0] == "unfolded", tuple(words[1:])) if words else None


def is_known(name: str) -> bool:
    return name in load("parameters")["functions"] or name in _data()["roles"]


def has_name(name: str) -> bool:
    """Whether it is known, or is a package with something known in it."""
    return is_known(name) or name in _packages()


@cache
def _packages() -> frozenset[str]:
    known = (*load("parameters")["functions"], *_data()["roles"])
    return frozenset(name.rpartition(".")[0] for name in known)


def keras_role(name: str) -> str:
    """`Layer`, `Model`, `Optimizer` and so on for a Keras class; empty for anything else."""
    return str(_data()["roles"].get(name, "")).title()


def layer_state(name: str) -> str | None:
    """Tells which variables a built layer has: `weights`, a `seed` or `none`. None if not measured."""
    state: str | None = _data()["layer_state"].get(name)
    return state


@cache
def makers(made: str) -> frozenset[str]:
    """The functions that make variables, and return a `variable`, or those that return a `model`."""
    return frozenset(name for name, each in _data()["makers"].items() if each == made)


class Names:
    """A set of library names, in any of their spellings, from groups such as `tf.math: add multiply`.

    The group `*: fit` stands for a method or function of that name, whatever its owner is.
    """

    def __init__(self, *groups: str) -> None:
        self.written = tuple(name for group in groups for name in _expand(group))
        self._canonical: frozenset[str] | None = None
        self._endings = tuple(name[1:] for name in self.written if name.startswith("*."))

    def __contains__(self, name: str) -> bool:
        if self._canonical is None:  # so that importing the rules reads no table
            self._canonical = frozenset(map(canonical, self.written))
        return name in self._canonical or name.endswith(self._endings)


def _expand(group: str) -> list[str]:
    namespace, colon, members = group.rpartition(":")
    return [f"{namespace}.{member}" if colon else member for member in members.split()]
