"""Which ops have no gradient, as `scripts/measure_gradients.py` found."""

from __future__ import annotations

from tf_lint.analysis.tables import load


def stopped_parameters(name: str) -> list[str]:
    """Gives the parameters of an op for which a tape gives None, such as the `x` of `tf.round`."""
    return str(load("gradients")["stops"].get(name, "")).split()
