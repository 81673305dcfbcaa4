"""Tells when a decorated `call` keeps the `training` mode of its first trace.

Keras hands the mode down past a `call` that has no such parameter. `tf.function` does not see it then,
and so uses one graph for both modes.
"""

from __future__ import annotations

import re

from tf_lint.analysis.context import Block, Invocation, Trace
from tf_lint.analysis.events import LibraryCall, Replay
from tf_lint.analysis.objects import Instance
from tf_lint.analysis.values import TRUE, is_false, is_true

_DIFFERS_IN_TRAINING = re.compile(
    r"keras\.layers\.(\w*Dropout\w*|GaussianNoise|BatchNormalization|Random(?!Fourier)\w+)"
)


def takes_mode_from_outside(event: LibraryCall, trace: Trace) -> bool:
    """Whether a layer acts on a mode that was set before the trace began."""
    call, layer, mode = event.call, event.call.receiver, event.context.mode
    if mode is None or mode.time > trace.time or call.is_open or call.given("training"):
        return False
    if type(layer) is not Instance or layer.cls or not _DIFFERS_IN_TRAINING.fullmatch(layer.api):
        return False
    if layer.name != "BatchNormalization":
        return not is_false(layer.call.first)  # a rate of zero
    # Once it or a layer around it is frozen, it is always in inference mode.
    owners = (
        layer,
        *(running.receiver for running in event.context.all(Invocation)),
        *(block.owner for block in event.context.all(Block) if block.kind == "model"),
    )
    return all(is_true(owner.slots.get("trainable", TRUE)) for owner in owners if type(owner) is Instance)


def keeps_mode(event: Replay) -> bool:
    """Whether the graph of a decorated `call` runs again, surely in the other mode."""
    trace = event.trace
    first, later = trace.origin.mode, event.context.mode
    hook = trace.wrapper and trace.wrapper.definition
    if not (first and later and hook) or hook.name != "call" or "training" in hook.parameter_names:
        return False
    modes = (first.training, later.training)
    return "training" not in trace.parameters and any(map(is_true, modes)) and any(map(is_false, modes))
