"""What the walk has spent, and what it has left out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from tf_lint.analysis.limits import Limits, Skip


class Budget:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.steps_left = limits.steps
        self.foreign_steps_left = limits.foreign_steps
        self.visits: Counter[Hashable] = Counter()
        self.met: set[Hashable] = set()
        """The calls that were followed for being new."""
        self.skips: dict[Skip, None] = {}

    def renew(self, is_uncalled: bool) -> None:
        """For a new entry point, so that what the others have spent decides nothing."""
        limits = self._limits
        self.steps_left = limits.uncalled_steps if is_uncalled else limits.steps
        self.foreign_steps_left = limits.uncalled_foreign_steps if is_uncalled else limits.foreign_steps

    @contextmanager
    def apart(self, steps: int) -> Iterator[None]:
        """For a trace or an import, whose steps are not taken from the code that leads to it."""
        outer, self.steps_left = self.steps_left, steps
        try:
            yield
        finally:
            self.steps_left = outer
