"""What the walk has spent, and what it has left out."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from tf_lint.analysis.context import Branch, Context
from tf_lint.analysis.limits import Limits, Skip, SkipReason
from tf_lint.analysis.site import Site
from tf_lint.analysis.walk.ancestries import Ancestries


class Budget:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.steps_left = limits.steps
        self.foreign_steps_left = limits.foreign_steps
        self.needed_steps_left = limits.needed_steps
        self.visits: Counter[Hashable] = Counter()
        self.visits_in_need: Counter[Hashable] = Counter()
        self.met: defaultdict[Hashable, set[object]] = defaultdict(set)
        """For each function, the features of the calls that were followed for being new."""
        self.skips: dict[Skip, None] = {}
        self.needed: dict[Skip, None] = {}
        """The skips whose results graph code has used."""
        self.followed: set[tuple[Site, str]] = set()
        """The places at which graph code has called a known value, with and without its name."""
        self.tested: set[Site] = set()
        """The places at which it has tested a known value."""
        self.after_repeats: dict[Skip, Skip] = {}
        """For a call or test of something that only a repeat has left unknown, that repeat."""
        self.heard: set[int] = set()
        """The nodes of graph code that the rules were told of, with no doubt that they run."""
        self.doubted: dict[int, Context] = {}
        """Those that they were told of behind a test that depends on skipped code."""
        self.ancestries = Ancestries()
        self.is_meeting_need = False

    def renew(self, is_uncalled: bool) -> None:
        """Gives a new entry point all its steps, so that what the others have spent decides nothing."""
        limits = self._limits
        self.steps_left = limits.uncalled_steps if is_uncalled else limits.steps
        self.foreign_steps_left = limits.uncalled_foreign_steps if is_uncalled else limits.foreign_steps
        self.needed_steps_left = limits.needed_steps

    @contextmanager
    def apart(self, steps: int) -> Iterator[None]:
        """Gives a trace or an import steps of its own, which are not taken from the code that leads to it."""
        outer, self.steps_left = self.steps_left, steps
        try:
            yield
        finally:
            self.steps_left = outer

    @contextmanager
    def for_need(self) -> Iterator[None]:
        """Lets a needed call, with all that it calls in any module, spend the steps kept for needs."""
        outer, foreign, kept = self.steps_left, self.foreign_steps_left, self.needed_steps_left
        self.steps_left, self.is_meeting_need = max(kept, min(outer, self._limits.steps_of_late_need)), True
        granted = self.steps_left
        self.visits_in_need.clear()
        try:
            yield
        finally:
            spent, self.is_meeting_need = granted - self.steps_left, False
            self.needed_steps_left = max(kept - spent, 0)
            self.steps_left, self.foreign_steps_left = outer - max(spent - kept, 0), foreign

    def settle(self) -> None:
        """Completes the record of skips, once the walk has ended.

        A call that was skipped at one time and followed at another is a repeat. So is a call or test of
        something that a repeat left unknown, if the same place has met a known value too.
        """
        for node, context in self.doubted.items():
            tests = [arm.site for arm in context.all(Branch) if arm.doubt == "skipped"]
            is_listed = not tests or Skip(tests[-1], SkipReason.UNKNOWN_CALLEE, True) in self.skips
            if node not in self.heard and not is_listed:
                self.skips[Skip(tests[-1], SkipReason.UNKNOWN_TEST, True)] = None
        settled: dict[Skip, None] = {}
        for skip in self.skips:
            repeat = self.after_repeats.get(skip)
            if skip.hides_graph_code and (repeat or skip.name) and self._is_covered(skip):
                skip = replace(skip, reason=SkipReason.REPEAT)
            elif repeat and not repeat.in_graph:
                self.needed[repeat] = None
            settled[skip] = None
        self.skips = settled | {replace(skip, is_needed=True): None for skip in self.needed}

    def _is_covered(self, skip: Skip) -> bool:
        if skip.reason is SkipReason.UNKNOWN_TEST:
            return skip.site in self.tested
        return (skip.site, skip.name) in self.followed
