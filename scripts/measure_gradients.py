"""Measures which ops a tape cannot differentiate, and writes tf_lint/analysis/tables/gradients.json.

Each public op is called under a tape, on sample tensors that the tape watches. `stops` has the parameters
that take floats and get `None` from each result, for complex numbers too. An op that raises has no entry.

Usage: python scripts/measure_gradients.py
"""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from generate_tables import as_text
from measuring import FOLDER
from measuring.api import op_candidates
from measuring.samples import op_trial
from measuring.trials import Sample, Trial, quieten


def is_float(sample: Sample) -> bool:
    return isinstance(sample, tf.TensorSpec) and sample.dtype.is_floating


def as_complex(sample: Sample) -> Sample:
    return tf.TensorSpec(sample.shape, tf.complex64) if is_float(sample) else sample


def gives_none(trial: Trial) -> bool:
    with tf.__internal__.FuncGraph("trial").as_default():
        inputs = [tf.compat.v1.placeholder(spec.dtype, spec.shape) for spec in trial.specs]
        watched = [each for each in inputs if each.dtype.is_floating or each.dtype.is_complex]
        with tf.GradientTape() as tape:
            tape.watch(watched)
            results: list[Any] = tf.nest.flatten(trial.apply(*inputs), expand_composites=True)
        if not results or not all(map(tf.is_tensor, results)):
            return False
        try:
            return all(each is None for each in tape.gradient(results, watched))
        except Exception:
            return False


def stopped_parameters(name: str) -> list[str]:
    trial = op_trial(name)
    floats = [parameter for parameter, sample in trial.arguments.items() if is_float(sample)] if trial else []
    if trial is None or not floats:
        return []
    variants = (each for each in (trial, trial.mapped(as_complex)) if each is trial or each.works())
    return floats if all(map(gives_none, variants)) else []


def main() -> None:
    quieten()
    stops = {name: " ".join(found) for name in op_candidates() if (found := stopped_parameters(name))}
    (FOLDER / "gradients.json").write_text(as_text({"stops": stops}) + "\n", encoding="utf-8")
    print("gradients.json:", len(stops), "stops")


if __name__ == "__main__":
    main()
