"""Decides whether two results agree, element by element. It needs only NumPy.

An element may be off by the sum of:

- a share of its own size, or of how far the call moved it, if it is in a variable and that is less;
- the same share of its array's typical size, which counts as 1 at most and leaves out masks such as -1e9;
- a few times its wobble: how far that very element moves when the inputs are nudged by a rounding error.

No table can say how much rounding a function amplifies, so the wobble is measured. It is what passes a sum
that cancels, a tie in an argmax, and Adam's step for a bias whose true gradient is zero.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from runtime_checker.probe.events import Difference

Arrays = Mapping[str, Any]

EPSILONS = {
    "float64": 2.0**-52,
    "complex128": 2.0**-52,
    "float32": 2.0**-23,
    "complex64": 2.0**-23,
    "float16": 2.0**-10,
    "tf32": 2.0**-10,
    "bfloat16": 2.0**-7,
}
_WOBBLES_ALLOWED = 4
_MASK_SIZE = 1e4


@dataclass(frozen=True)
class Strictness:
    """`digits` is the share of a type's digits that must agree.

    `assumed_wobble` is for a result that no nudge moves, such as one computed from integers alone.
    """

    digits: float
    assumed_wobble: float = 0.0

    def tolerance(self, epsilon: float) -> float:
        return float(epsilon**self.digits)

    def nudge(self, epsilon: float) -> float:
        return max(2 * epsilon, self.tolerance(epsilon) / 64)


# For two versions of a graph, or a graph and its SavedModel: 1e-5 in float32.
SAME_KERNELS = Strictness(0.7)
# For eager code, XLA or TFLite, which fuse, reorder and approximate: 8e-4 in float32.
OTHER_KERNELS = Strictness(0.45, assumed_wobble=2 * EPSILONS["float32"])


@dataclass(frozen=True)
class Outcome:
    """What a call gave. `starts` holds what the variables among `values` held before it.

    `opaque` names the results that have no value to compare, such as a Dataset.
    """

    values: Arrays
    starts: Arrays = field(default_factory=dict)
    opaque: tuple[str, ...] = ()

    def only(self, names: Set[str]) -> Outcome:
        return Outcome({name: value for name, value in self.values.items() if name in names}, self.starts)


@dataclass(frozen=True)
class Rounding:
    """The epsilon of the coarsest type in a graph, and of that behind each of its results and variables."""

    coarsest: float = 0.0
    results: Sequence[float] = ()
    variables: Mapping[str, float] = field(default_factory=dict)

    def groups(self, outcome: Outcome) -> dict[float, set[str]]:
        """Sorts an outcome's names by their epsilon. Results that cannot be matched get the coarsest."""
        names = [name for name in outcome.values if name not in outcome.starts]
        known = dict(zip(names, self.results)) if len(names) == len(self.results) else {}  # noqa: B905
        found: dict[float, set[str]] = {}
        for name in outcome.values:
            found.setdefault(known.get(name, self.variables.get(name, self.coarsest)), set()).add(name)
        return found


@dataclass(frozen=True)
class Comparison:
    """`elements` counts those that were compared: with none, or with `opaque` results, little is known.

    Unless `is_repeatable`, one side also differs from itself, so it has state that no snapshot holds.
    """

    difference: Difference | None
    elements: int
    opaque: tuple[str, ...]
    is_repeatable: bool = True


def compare(
    expected: Outcome,
    found: Outcome,
    strictness: Strictness,
    epsilon: float = 0.0,
    wobble: Arrays | None = None,
) -> Comparison:
    """`epsilon` is that of the coarsest type in the computation, where that is coarser than the results."""
    difference, elements = None, 0
    if expected.values.keys() != found.values.keys() or expected.opaque != found.opaque:
        counts = [str(len(side.values) + len(side.opaque) - len(side.starts)) for side in (expected, found)]
        return Comparison(
            Difference("count", "the number of results", counts[0], counts[1]), 0, expected.opaque
        )
    for name in expected.values:
        old, new = np.asarray(expected.values[name]), np.asarray(found.values[name])
        elements += old.size
        with np.errstate(all="ignore"):
            difference = difference or _difference(
                name, old, new, expected.starts.get(name), strictness, epsilon, (wobble or {}).get(name, 0.0)
            )
    blind = ("its result, all NaN,",) if is_all_nan(expected.values.values()) else ()
    return Comparison(difference, elements, expected.opaque or blind)


def is_all_nan(arrays: Iterable[Any]) -> bool:
    """Such results would agree whatever had gone into them."""
    filled = [array for array in map(np.asarray, arrays) if array.size]
    return bool(filled) and all(np.all(array != array) for array in filled)


def _difference(
    name: str, old: Any, new: Any, start: Any, strictness: Strictness, epsilon: float, wobble: Any
) -> Difference | None:
    if _form(old) != _form(new):
        return Difference("form", name, _form(old), _form(new))
    is_wrong = np.asarray(old != new)
    if not is_wrong.any():
        return None
    if not _is_numeric(old):
        return Difference("text", name, count=int(is_wrong.sum()), size=old.size)
    error = np.abs(_wide(old) - _wide(new))
    start = _wide(start) if start is not None and np.shape(start) == old.shape else None
    if stored := EPSILONS.get(old.dtype.name):
        allowed = _allowance(_wide(old), start, stored, strictness.tolerance(max(epsilon, stored)))
        # Rounding with a bias does not wobble, so an element gets at least its array's typical wobble.
        unmasked = np.broadcast_to(wobble, old.shape)[np.abs(_wide(old)) < _MASK_SIZE]
        wobble = np.maximum(wobble, np.median(unmasked) if unmasked.size else 0.0)
        is_close = np.isfinite(error) & (error <= allowed + _WOBBLES_ALLOWED * wobble)
        is_wrong = is_wrong & ~is_close & ~((old != old) & (new != new))
    else:
        is_wrong = is_wrong & ((wobble == 0) | (error > wobble))
    if not is_wrong.any():
        return None
    worst = np.argmax(np.where(is_wrong, np.nan_to_num(error, nan=np.inf), -1))
    index = tuple(map(int, np.unravel_index(worst, old.shape)))
    if stored and start is not None and abs(_wide(old)[index] - start[index]) < abs(_wide(old)[index]):
        # Beside the weight itself, a wrong update would look like rounding.
        name, old, new = f"the update of {name}", _wide(old) - start, _wide(new) - start
    shown = [f"{_wide(side)[index]:.7g}" if stored else str(side[index]) for side in (old, new)]
    return Difference("values", name, shown[0], shown[1], index, int(is_wrong.sum()), old.size)


def _allowance(old: Any, start: Any, stored: float, tolerance: float) -> Any:
    sizes = np.abs(old)
    if start is not None:
        sizes = np.fmin(sizes, np.abs(old - start))  # Or a large weight would hide a wrong update.
    ordinary = sizes[(sizes > 0) & (sizes < _MASK_SIZE)]
    floor = tolerance * min(1.0, float(np.median(ordinary))) if ordinary.size else min(stored, 1e-7)
    return tolerance * sizes + floor + 2 * stored * np.abs(old)


def widen(wobble: dict[str, Any], plain: Outcome, nudged: Outcome) -> None:
    """Adds to `wobble` how far each element has moved in a run whose inputs were nudged."""
    for name, before in plain.values.items():
        old, new = np.asarray(before), np.asarray(nudged.values.get(name))
        if _is_numeric(old) and _form(old) == _form(new):
            with np.errstate(all="ignore"):
                shift = _wide(new) - _wide(old)
                moved = np.abs(shift)
                if name in plain.starts and np.shape(plain.starts[name]) == old.shape:
                    moved = np.fmin(
                        moved, np.abs(shift - _wide(nudged.starts[name]) + _wide(plain.starts[name]))
                    )
            wobble[name] = np.maximum(wobble.get(name, 0.0), np.where(np.isfinite(moved), moved, 0.0))


def nudged(array: Any, size: float, generator: np.random.Generator) -> Any:
    """Scales each element by 1 ± `size`. Round numbers stay: they may be labels, masks or counts."""
    array = np.asarray(array)
    if array.dtype.name not in EPSILONS:
        return array
    with np.errstate(all="ignore"):
        wide = _wide(array)
        factors = 1 + size * generator.uniform(0.5, 1, array.shape) * generator.choice((-1, 1), array.shape)
        return np.where(np.round(wide * 16) == wide * 16, wide, wide * factors).astype(array.dtype)


def _is_numeric(array: Any) -> bool:
    return array.dtype.kind in "biu" or array.dtype.name in EPSILONS


def _wide(array: Any) -> Any:
    return np.asarray(array, np.complex128 if np.iscomplexobj(array) else np.float64)


def _form(array: Any) -> str:
    return f"{'string' if array.dtype.kind in 'OSU' else array.dtype.name}{list(array.shape)}"
