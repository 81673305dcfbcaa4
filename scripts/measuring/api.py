"""Which names are public, and what they are."""

from __future__ import annotations

import inspect
import re
import types
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import keras
import tensorflow as tf

OP_NAMESPACES = re.compile(
    r"tf(\.(audio|bitwise|debugging|image|io|linalg|math|nn|ragged|random|sets|signal|sparse|strings))?"
    r"|tf\.(experimental\.numpy(\.random)?|math\.special|(nn|random)\.experimental|quantization)"
    r"|keras\.(activations|backend|layers|losses|metrics|ops|ops\.(image|linalg|nn|numpy)|random)"
)
# Calling these would change the state of the process that probes them, or its files.
NOT_OPS = re.compile(
    r"(^|_)(get|enable|disable|register|load|clear|manual|eval|dump)(_|$)"
    r"|(^|_)(re)?set_(?!diag|shape)|reset_uids|^seed$|write_graph"
)
SKIPPED_MODULES = {"compat", "raw_ops", "keras", "legacy", "src", "datasets", "estimator"}
KERAS_SHORTCUTS = {("tf", name) for name in ("initializers", "losses", "metrics", "optimizers")}
REMOVED_PACKAGES = ["contrib", "estimator", "layers"]


def members(module: types.ModuleType, prefix: str, depth: int = 3) -> Iterator[tuple[str, Any]]:
    try:
        names = sorted(dir(module))
    except ImportError:  # a lazy module whose package is gone
        return
    for name in names:
        if name.startswith("_") or name in SKIPPED_MODULES:
            continue
        try:
            member = getattr(module, name)
        except (AttributeError, ImportError):
            continue
        if not isinstance(member, types.ModuleType):
            yield f"{prefix}.{name}", member
        elif depth and (prefix, name) not in KERAS_SHORTCUTS:
            yield f"{prefix}.{name}", member
            yield from members(member, f"{prefix}.{name}", depth - 1)


@cache
def public_api() -> dict[str, Any]:
    api = dict(members(tf, "tf")) | dict(members(keras, "keras"))
    return dict(members(tf.keras.backend, "keras.backend")) | api


@cache
def aliases() -> dict[str, str]:
    """Maps each further name of a function or class to its shortest one."""
    names = defaultdict(list)
    for name, member in public_api().items():
        if inspect.isfunction(member) or inspect.isclass(member):
            names[id(member)].append(name)
    found: dict[str, str] = {}
    for group in names.values():
        first, *others = sorted(group, key=lambda name: (name.count("."), "experimental" in name, name))
        found |= dict.fromkeys(others, first)
    return found


def parameters(member: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        found = inspect.signature(member).parameters.values()
    except (TypeError, ValueError):
        return []
    return [each for each in found if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]


def tf1_only_names() -> list[str]:
    current = dict(members(tf, "tf"))
    missing = {name for name, _ in members(tf.compat.v1, "tf") if name not in current}
    missing |= {f"tf.{name}" for name in REMOVED_PACKAGES if not hasattr(tf, name)}
    missing -= {f"tf.{name}" for _, name in KERAS_SHORTCUTS}
    return sorted(name for name in missing if name.rpartition(".")[0] not in missing and not exists(name))


def exists(name: str) -> bool:
    member = tf
    for part in name.split(".")[1:]:
        member = getattr(member, part, None)
    return member is not None


def functions() -> dict[str, Any]:
    """Each public function, under its one name."""
    return {
        name: member
        for name, member in public_api().items()
        if name not in aliases() and inspect.isfunction(member)
    }


@cache
def op_candidates() -> dict[str, Any]:
    return {
        name: member
        for name, member in functions().items()
        if OP_NAMESPACES.fullmatch(name.rpartition(".")[0]) and not NOT_OPS.search(name.rpartition(".")[2])
    }


def methods(cls: Any, static_prefix: str, family: str, instance: Any) -> Iterator[tuple[str, Any]]:
    """A class's static methods by their path, and an instance's by their family, as in `Dataset.batch`."""
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        if name.startswith("_"):
            continue
        if isinstance(member, staticmethod | classmethod):
            yield f"{static_prefix}.{name}", getattr(cls, name)
        elif inspect.isfunction(member):
            yield f"{family}.{name}", getattr(instance, name)


@cache
def class_methods() -> dict[str, Any]:
    """Of the classes whose instances the linter follows."""
    dataset, generator = tf.data.Dataset.range(8), tf.random.Generator.from_seed(1)
    return {
        **dict(methods(tf.data.Dataset, "tf.data.Dataset", "Dataset", dataset)),
        **dict(methods(tf.random.Generator, "tf.random.Generator", "Generator", generator)),
    }


def keras_classes() -> dict[str, str]:
    """Each class by its role."""
    roles = {
        "model": keras.Model,
        "layer": keras.Layer,
        "loss": keras.Loss,
        "metric": keras.Metric,
        "optimizer": keras.Optimizer,
        "schedule": keras.optimizers.schedules.LearningRateSchedule,
        "callback": keras.callbacks.Callback,
        "regularizer": keras.Regularizer,
        "constraint": keras.constraints.Constraint,
    }
    return {
        name: role
        for name, member in public_api().items()
        if name.startswith("keras.") and name not in aliases() and inspect.isclass(member)
        if (role := next((role for role, base in roles.items() if issubclass(member, base)), None))
    }


def measure() -> dict[str, Any]:
    return {
        "versions": {"tensorflow": tf.__version__, "keras": keras.__version__},
        "aliases": aliases(),
        "tf1_only": tf1_only_names(),
        "compat_v2_only": sorted(set(dir(tf.compat.v2)) - set(dir(tf))),
        "roles": keras_classes(),
    }
