"""What the retracing rules share."""

from __future__ import annotations

from collections.abc import Iterable

from tf_lint.analysis.context import Loop
from tf_lint.analysis.events import GraphCall
from tf_lint.analysis.objects import GraphFunction
from tf_lint.analysis.site import Site


def may_retrace(event: GraphCall) -> bool:
    """Calls from graph code happen only while their caller is traced, and a signature allows one trace."""
    return event.context.trace is None and event.concrete is None and event.function.has_no_signature


def repeating_loop(event: GraphCall, loops: Iterable[Loop]) -> Loop | None:
    """The innermost of some loops that is running, and calls the same `tf.function` in each pass."""
    running = (
        loop
        for loop in loops
        if event.context.is_in(loop) and event.function.allocation.time < loop.pass_began
    )
    return max(running, key=lambda loop: loop.time, default=None)


def loop_note(loop: Loop) -> tuple[Site, str]:
    return loop.site, "this makes it run again and again" if loop.is_over_requests else "the loop"


def definition_note(function: GraphFunction) -> tuple[Site, str]:
    return function.allocation.site, f"`{function.name}` is a `tf.function`"
