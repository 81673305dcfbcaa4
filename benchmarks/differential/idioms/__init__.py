"""The idioms: a file for each family of rules, with each mistake next to its correct look-alikes."""

from __future__ import annotations

from benchmarks.differential.idioms import (
    calls,
    control_flow,
    eager_only,
    explicit_control_flow,
    export,
    gradients,
    keras_3,
    lengths,
    measured,
    pipelines,
    setup,
    side_effects,
    stale_state,
    unknown_objects,
    variables,
)
from benchmarks.differential.parts import Idiom

NOTHING = Idiom("nothing", "any", "return x")
PLAINEST_MISTAKE = eager_only.NUMPY_METHOD

IDIOMS = (
    NOTHING,
    *side_effects.IDIOMS,
    *stale_state.IDIOMS,
    *variables.IDIOMS,
    *gradients.IDIOMS,
    *control_flow.IDIOMS,
    *calls.IDIOMS,
    *lengths.IDIOMS,
    *eager_only.IDIOMS,
    *unknown_objects.IDIOMS,
    *keras_3.IDIOMS,
    *measured.IDIOMS,
    *setup.IDIOMS,
    *export.IDIOMS,
    *pipelines.IDIOMS,
    *explicit_control_flow.IDIOMS,
)
