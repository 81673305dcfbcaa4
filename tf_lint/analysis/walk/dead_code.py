"""Code that the program is seen not to reach. No other caller is presumed for what it calls."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.trials import trial


def pass_over(walk: Walk, action: Callable[[], object]) -> None:
    """Walks dead code only to learn what it calls. The rules hear nothing, and all that it did is undone."""
    if walk.context.is_speculative or walk.context.is_importing:
        return  # another caller may reach it
    written = walk.context.trace.written if walk.context.trace else {}
    by_live_code = written.copy()
    with trial(walk, replace(walk.context, doubt="dead", answers={}), lambda event: None):
        action()
    written.update(by_live_code)  # dead code may make a guard hold, but never makes one fail
