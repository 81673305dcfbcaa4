"""What programs are made of. Each part maps `x`, a positive float32 of shape (rows, 2), to another such."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Flag, auto


class Trait(Flag):
    """What decides whether two parts fit together."""

    NONE = 0
    TRACES = auto()
    """It makes graph code of what it calls."""
    EAGER = auto()
    """It brings its own tracer, and is called from eager code."""
    FRESH_PROCESS = auto()
    """It depends on process-wide state, or changes it."""
    BRANCHES = auto()
    """It has Python control flow on a tensor, which needs AutoGraph."""
    NO_AUTOGRAPH = auto()
    ITERATES_DATASET = auto()
    XLA = auto()
    UNCOMPILABLE = auto()
    LAZY_STATE = auto()
    """It makes variables on first use."""
    HOSTILE_TO_STATE = auto()
    """What it calls may not be allowed to make variables, even once."""
    REPLICAS = auto()
    """It uses `strategy`, which the program then makes before any tensor."""
    SILENT = auto()
    """It is wrong without raising, which only shows when a graph runs more often than it is traced."""
    FEW_CALLS = auto()


@dataclass(frozen=True)
class Idiom:
    """A mistake, or correct code that looks like one. Whether it fails is for TensorFlow to say."""

    name: str
    code: str
    """The rule that it is about."""
    body: str
    """Of a function of `x`."""
    setup: str = ""
    after: str = ""
    """Runs last. `$run` is what the driver has called."""
    raises: tuple[str, ...] = ()
    """How it may fail. Any other failure is the generator's fault."""
    shows: str = ""
    """For a silent mistake: an expression of `setup`'s names that is true after a run that did harm."""
    traits: Trait = Trait.NONE
    weight: float = 1.0
    """Slow idioms are drawn less often."""
    tracer: str = "decorator"
    """One under which a mistake fails."""


@dataclass(frozen=True)
class Wrapper:
    """A hop, gate, tracer or driver: code around the callable `$inner`.

    `$f` and `$C` are fresh names for a function and a class, and `$test` is a condition on a flag.
    """

    name: str
    text: str
    gives: str = "$f"
    """The callable that the next part gets."""
    traits: Trait = Trait.NONE
    weight: float = 1.0

    @property
    def has_test(self) -> bool:
        return "$test" in self.text


# Pairs that are never drawn.
MISFITS = (
    Trait.EAGER | Trait.TRACES,
    Trait.SILENT | Trait.FEW_CALLS,
    Trait.SILENT | Trait.REPLICAS,  # the replicas would race for the evidence
    Trait.ITERATES_DATASET | Trait.NO_AUTOGRAPH,  # tracing would never end
)

# Parts that are right alone and may fail together. They are drawn, and the linter has to see it.
CLASHES = {
    Trait.BRANCHES | Trait.NO_AUTOGRAPH: ("OperatorNotAllowedInGraphError",),
    Trait.UNCOMPILABLE | Trait.XLA: ("InvalidArgumentError",),
    Trait.LAZY_STATE | Trait.HOSTILE_TO_STATE: ("ValueError",),
}
