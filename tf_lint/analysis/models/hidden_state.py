"""The Python state that TensorFlow and Keras read for themselves while tracing, and that a graph then keeps.

The program's graph code never names it: the global seed, an optimizer's settings, and the `training` mode.
"""

from __future__ import annotations

from dataclasses import replace

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Context, Mode
from tf_lint.analysis.events import Assignment, StateRead
from tf_lint.analysis.models.registry import model
from tf_lint.analysis.objects import SEED, Allocation, HeapObject, Instance, definition_of
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import parameters
from tf_lint.analysis.values import FALSE, NONE, UNKNOWN, Value, is_false
from tf_lint.analysis.walk.attributes import class_member
from tf_lint.analysis.walk.names import write_slot
from tf_lint.analysis.walk.state import Walk

# The rate is a variable, and an update reads none of the others.
_NOT_CAPTURED = ("learning_rate", "name", "initial_accumulator_value", "inner_optimizer", "initial_scale")


@model("tf.random: set_seed", "keras.utils: set_random_seed")
def _set_seed(walk: Walk, call: Call) -> Value:
    if walk.heap.seeds is None:
        walk.heap.seeds = HeapObject(Allocation(0, call.site, Context()))
    if graph := walk.context.graph:  # this seeds only the graph
        walk.heap.flag(graph.done, (walk.heap.seeds, SEED))
    else:
        write_slot(walk, walk.heap.seeds, SEED, call.first, call.site, Assignment(call.site), False)
    return NONE


def read_global_seed(walk: Walk, call: Call) -> None:
    """A random op gets the global seed when it is added to a graph. XLA ignores the seed in any case."""
    seeds, graph = walk.heap.seeds, walk.context.graph
    if seeds is None or graph is None or walk.context.xla or not call.is_stateful_random:
        return
    if (seed := seeds.slots.get(SEED)) and (seeds, SEED) not in graph.done.slots:
        walk.emit(StateRead(call.site, walk.context, seeds, SEED, seed, is_by_library=True))


def read_optimizer_settings(walk: Walk, optimizer: Instance, site: Site) -> None:
    """An optimizer keeps its arguments as plain attributes. Keras 2's older ones keep them in variables."""
    if optimizer.keras.has_lazy_optimizers or not walk.outlives_trace(optimizer):
        return
    for name in parameters.of_function(optimizer.api):
        if name not in _NOT_CAPTURED:
            value = optimizer.slots.get(name) or optimizer.call.get(name) or UNKNOWN
            walk.emit(StateRead(site, walk.context, optimizer, name, value, is_by_library=True))


def in_mode_of(walk: Walk, layer: Instance, call: Call) -> Context:
    """Gives the context in which a layer runs: with the `training` of this call, or else of its caller."""
    training, inherited = call.given("training"), walk.context.mode
    hook = definition_of(layer.cls and class_member(layer.cls, "call"))
    default = hook.defaults.get("training", NONE) if hook else NONE
    trace = walk.context.trace
    is_by_keras = trace is not None and trace.kind == "keras" and trace.site == call.site  # as `fit` calls it
    if training is None and (call.is_open or is_by_keras or not is_false(default)):
        training = UNKNOWN
    if training is None and inherited:
        return walk.context
    return replace(walk.context, mode=Mode(walk.tick(), call.site, training or FALSE))
