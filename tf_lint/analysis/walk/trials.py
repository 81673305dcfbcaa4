"""The one way to walk code and then take back all that it did.

    with trial(walk):
        walk.call(reset, call)  # it sets `self.total = 0`, and defines a function
    # `self.total` has its old value again, and the function is forgotten

Only the records of what any path did are kept: which functions were walked, the skips and the budget.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from tf_lint.analysis.context import Context
from tf_lint.analysis.walk.state import Listener, Walk


@contextmanager
def trial(walk: Walk, context: Context | None = None, listener: Listener | None = None) -> Iterator[None]:
    """Walks the body in `context`, if given. A `listener` gets its events in place of the rules."""
    frame = walk.frame
    outer = frame, walk.context, walk.emit, walk.op_count, walk.second_pass_reasons
    definitions, updates = walk.entry_points.position, len(walk.updates)
    walk.context, walk.emit = context or walk.context, listener or walk.emit
    walk.frame = replace(
        frame,
        returns=frame.returns.copy(),
        yields=[],
        side_exits=[],
        last_stores=frame.last_stores.copy(),
        stored_under_tensor=frame.stored_under_tensor.copy(),
    )
    checkpoint = walk.heap.checkpoint(walk.tick())
    try:
        yield
    finally:
        walk.heap.undo(checkpoint)
        walk.entry_points.truncate(definitions)
        del walk.updates[updates:]
        walk.frame, walk.context, walk.emit, walk.op_count, walk.second_pass_reasons = outer
