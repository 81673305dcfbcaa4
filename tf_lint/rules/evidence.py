"""The kinds of observation that confirm a finding. `tf-lint verify` looks for them; rules only name them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Where = Literal["here", "through", "block", "use", "origin", "function", "later"]


@dataclass(frozen=True)
class Evidence:
    """A kind of observation. Any one that a rule declares confirms its finding."""


@dataclass(frozen=True)
class Raises(Evidence):
    """An exception whose type (or a base class) and message match these regular expressions.

    A group named `subject` in `message` must capture the finding's subject. `where` ties it to the finding:

    - `here`: the finding's statement is the last line of the user's before it.
    - `through`: it came from the statement or from something that the statement calls.
    - `block`: likewise, or from the header of a branch or loop around the statement.
    - `use`: it came from the statement, or from one that uses the statement's result.
    - `origin`: it blames an op that the statement made, or a tensor that the statement read.
    - `function`: it came from tracing or calling the function that the finding lies in.
    - `later`: anywhere after the statement ran. Only for messages that nothing else causes.
    """

    type: str
    message: str
    where: Where = "here"


class Telltale(Raises):
    """An exception whose message alone points a crash report to this rule's page, even with no finding."""


class RaisesWhileTracing(Evidence):
    """The `raise` or `assert` statement fired while a tensor branch was traced, before any data existed."""


@dataclass(frozen=True)
class RunsOnce(Evidence):
    """The statement ran while tracing, and the graph then repeated without it.

    With `in_control_flow`, only a graph loop or branch around the statement counts, not further calls.
    """

    in_control_flow: bool = False


class ChangedAfterTracing(Evidence):
    """A Python value changed after a trace read it, and that graph ran again."""


@dataclass(frozen=True)
class Retraced(Evidence):
    """The call traced its function again, because an argument changed in this way."""

    cause: Literal["value", "shape", "object"]


class Recreated(Evidence):
    """One function was traced again because its `tf.function` was made anew."""


class WrongShapeAccepted(Evidence):
    """A concrete function ran on a tensor whose shape it was not traced for."""


class ConstantSeed(Evidence):
    """The statement made a stateless random op whose seed is a constant of the graph."""


class SharedSeed(Evidence):
    """The statement made a random op with the seeds of another op in the same graph."""


class RepeatsEachPass(Evidence):
    """The statement made a seeded random op in a `tf.data` callback, and the Dataset was read again."""


class CachedDraws(Evidence):
    """The statement cached a Dataset whose `map` draws random numbers, and the cache was read again."""


class ReshuffledParts(Evidence):
    """The statement's shuffle runs anew for each part of a split or a `zip`, and the parts were read."""


@dataclass(frozen=True)
class Unrolled(Evidence):
    """The loop put at least this many ops into one graph."""

    ops: int


class VariableRebound(Evidence):
    """The statement's target held a variable before it, and something else after it."""


class VariablesRemade(Evidence):
    """The statement ran again and again, and what it made got new variables."""


class UntrackedVariable(Evidence):
    """The statement left a trainable `tf.Variable` on a Keras layer that is none of the layer's weights."""


class DroppedResult(Evidence):
    """The statement called a method of a Dataset, or of a traced TensorArray, and kept nothing."""


class TensorIdentity(Evidence):
    """The statement applied `is` to a tensor."""


class FormatsTensor(Evidence):
    """The statement turned a symbolic tensor into text."""


class LostGradient(Evidence):
    """The tape that the statement belongs to gave None for a gradient."""


class IgnoredByXla(Evidence):
    """The statement put an assertion, a seeded random op or a growing TensorArray into code that XLA ran."""


class PipelinePerStep(Evidence):
    """The statement built an input pipeline again and again, each time for a few of Keras's steps."""


class RunsEagerly(Evidence):
    """The function or loop held a repeated training step, whose eager ops took a good part of the time."""


class HostOpInStep(Evidence):
    """The statement put an op that XLA has no kernel for on any device into a step that Keras ran."""


class CallsBackToPython(Evidence):
    """The statement made an op that calls a Python function of this process."""


class WeightsLost(Evidence):
    """After the statement, TFLite's converter gave a model that reads variables which nothing sets."""


class Deprecated(Evidence):
    """TensorFlow declared a keyword of the statement deprecated."""


class DebugModeLeftOn(Evidence):
    """The statement switched a debugging mode on, and nothing switched it off."""


@dataclass(frozen=True)
class OutsideStrategy(Evidence):
    """The statement ran outside any strategy's scope, and this error followed."""

    error: Raises


# Errors that several rules share.
SECOND_VARIABLE = r"only supports singleton tf\.Variables|Creating variables on a non-first call"
OUT_OF_SCOPE = Raises(
    "TypeError|InaccessibleTensorError", "is out of scope and cannot be used here", "origin"
)
SYMBOLIC = r"[Ss]ymbolic ?.?(tf\.)?Tensor|'Tensor' object|numpy\(\) is only available when eager"
