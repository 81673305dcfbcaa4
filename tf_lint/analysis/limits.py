"""Every bound of the analysis, and the record of what they made it leave out."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from tf_lint.analysis.site import Site


@dataclass(frozen=True)
class Limits:
    """The fields bound the work. What they cut short is recorded as a `Skip`."""

    steps: int = 12_000
    """Statements for each top-level statement or uncalled function. Its graph code gets as many again."""
    foreign_steps: int = 600
    """Of those statements, how many eager ones may be in other modules, which get their own check."""
    uncalled_steps: int = 1500
    """Eager statements for a function that nobody calls: with unknown arguments, going far adds little."""
    uncalled_foreign_steps: int = 40
    import_steps: int = 150
    """For each top-level statement of an imported module, and each definition in it."""
    call_depth: int = 24
    recursion_depth: int = 6
    definition_depth: int = 3
    """How deeply functions that nobody calls may be nested."""

    # A function is followed this often whatever it gets, and after that only with something new.
    repeats_in_program: int = 24
    repeats_in_graph: int = 6
    repeats_in_uncalled: int = 2
    repeats_of_small: int = 60
    small_function: int = 3
    """Statements. Wrappers and getters are called often, and cost little."""

    second_pass_depth: int = 4
    """Loops that are nested deeper get one pass."""

    further_walks: int = 2
    """How often a file is walked again, because graph code used something that a skipped call had made."""
    late_needs: int = 4
    """If a further walk meets more new needs than these, yet another would not see the end of them."""
    needed: frozenset[Site] = frozenset()
    """The places of those calls, which such a walk follows."""
    needed_steps: int = 3000
    """The eager statements that those calls share, under one top-level statement or uncalled function."""
    steps_of_late_need: int = 1500
    """When they have used those up, each may take so many of the entry point's own steps."""

    # The constants bound the detail that is kept. What lies beyond them is summed up, or unknown.
    UNROLLED_ITEMS: ClassVar[int] = 4
    """A loop over so few known items is walked once for each, if fewer than `UNROLLED_DEPTH` enclose it."""
    UNROLLED_DEPTH: ClassVar[int] = 2
    NESTING: ClassVar[int] = 3
    """Containers inside containers."""
    RANK: ClassVar[int] = 5
    """The axes that are read from nested lists."""
    EXACT_ITEMS: ClassVar[int] = 64
    SAMPLES: ClassVar[int] = 32
    """Of a longer sequence, the items that are kept apart. The last of them sums up the rest."""
    OPTIONS: ClassVar[int] = 256
    """The functions and objects that one value may stand for."""
    CHOICES: ClassVar[int] = 12
    """The tests for which a joined value remembers what it was on each side."""
    KNOWN_KEYS: ClassVar[int] = 256
    NUMBER: ClassVar[int] = 10**12
    EXPONENT: ClassVar[int] = 64
    DIGITS: ClassVar[int] = 30
    TEXT: ClassVar[int] = 200
    LIST_REPEATS: ClassVar[int] = 8
    """The `n` of `[item] * n`."""
    BOUND_ARGUMENTS: ClassVar[int] = 16
    """The arguments that bound methods and `partial`s have filled in, which a cycle makes endless."""
    HELPER_HOPS: ClassVar[int] = 2
    """How far a callback is searched for a use of TensorFlow."""
    RETURNS: ClassVar[int] = 16
    """The returns of one function that are compared with one another."""


class SkipReason(Enum):
    """Why code was left out. The value says so to the user."""

    REPEAT = "it was followed before with arguments like these"
    RECURSION = "it recurses, with arguments like those that it has"
    RECURSION_DEPTH = "it recurses too deeply"
    CALL_DEPTH = "the calls are nested too deeply"
    STEPS = "too many statements ran before it"
    FOREIGN_STEPS = "it is in another module, and too many statements of other modules ran before it"
    FROM_TEST = "a test's own code is not followed into other modules"
    FROM_IMPORT = "an imported module is not followed into further modules while it loads"
    UNKNOWN_CALLEE = "it comes from code that was skipped"
    UNKNOWN_TEST = "what runs here depends on skipped code, or on the class of a tensor"
    SYNTAX_ERROR = "it has a syntax error"
    UNREADABLE_MODULE = "its module cannot be read or parsed"
    PLAIN_TEST = "the test shows no sign of tracing"
    DEFINITION_DEPTH = "nobody calls it, and it is nested too deeply"
    UNKNOWN_DECORATOR = "this `tf.function` is not known to be TensorFlow's; see `graph-decorators`"
    SECOND_PASS = "a second pass of the loop over it would cost too much"

    @property
    def kind(self) -> str:
        return self.name.lower().replace("_", "-")

    @property
    def hides_code(self) -> bool:
        """Whether the code may never have been walked. A repeat of what was walked hides nothing."""
        return self not in (SkipReason.REPEAT, SkipReason.RECURSION, SkipReason.SECOND_PASS)

    @property
    def yields_to_need(self) -> bool:
        """Whether the call is followed after all, if graph code turns out to use what it makes."""
        return self in (
            SkipReason.REPEAT,
            SkipReason.STEPS,
            SkipReason.FOREIGN_STEPS,
            SkipReason.FROM_IMPORT,
        )


@dataclass(frozen=True)
class Skip:
    site: Site
    reason: SkipReason
    in_graph: bool
    name: str = ""
    """Of the function that was left out, if the place does not show it."""
    is_needed: bool = False
    """Graph code uses something that it would have made."""

    @property
    def hides_graph_code(self) -> bool:
        return self.in_graph and self.reason.hides_code
