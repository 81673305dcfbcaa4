"""Whether the program traces anything that could reach a Keras hook which the walk did not see it reach."""

from __future__ import annotations

from tf_lint.analysis.exports import tracked_by
from tf_lint.analysis.objects import Function, Instance
from tf_lint.analysis.walk.state import Walk


def is_only_eager(walk: Walk, hook: Function) -> bool:
    """In a library, which neither runs it nor trains, nothing shows that."""
    entry_points = walk.entry_points
    if hook.node in entry_points.run_eagerly:
        return not _keras_may_reach(walk, hook)
    is_eager_program = hook.node in entry_points.eager_hooks or entry_points.has_eager_gradients
    return is_eager_program and not a_graph_may_reach(walk, hook)


def a_graph_may_reach(walk: Walk, hook: Function) -> bool:
    return _keras_may_reach(walk, hook) or _has_opaque_graph(walk)


def _keras_may_reach(walk: Walk, hook: Function) -> bool:
    entry_points = walk.entry_points
    if not entry_points.has_keras_loop:
        return False
    owners = [made for cls, made in entry_points.instances.items() if hook.owner in cls.lineage]
    held = tracked_by(entry_points.looped_models)
    return (
        not (owners and held.is_complete)
        or entry_points.has_unseen_graph_code
        or any(map(_may_be_held_unseen, owners))
        or any(each.cls and hook.owner in each.cls.lineage for each in held.instances)
    )


def _may_be_held_unseen(owner: Instance) -> bool:
    """`compile` keeps its losses and metrics apart from the model's attributes."""
    return owner.has_escaped or owner.role in ("Loss", "Metric")


def _has_opaque_graph(walk: Walk) -> bool:
    entry_points = walk.entry_points
    traced = {wrapper.origin or wrapper for wrapper in entry_points.traced_wrappers}
    return (
        entry_points.has_unseen_graph_code
        or bool(entry_points.exports)
        or not traced.issuperset(entry_points.graph_functions)
    )
