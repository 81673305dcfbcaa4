"""Marks travel with values and say where they came from."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Final

if TYPE_CHECKING:
    from tf_lint.analysis.context import Context, Loop
    from tf_lint.analysis.objects import HeapObject, Instance
    from tf_lint.analysis.site import Site


class Mark:
    __slots__ = ()
    passes_ops: ClassVar[bool] = False
    """Whether the result of a TensorFlow op inherits the mark from its inputs."""


Marks = frozenset[Mark]
NO_MARKS: Final[Marks] = frozenset()


@dataclass(slots=True, unsafe_hash=True)
class State(Mark):
    """Read from a slot that outlives the trace. The holder is None when it is unknown."""

    holder: HeapObject | None
    key: Hashable


@dataclass(slots=True, unsafe_hash=True)
class OldValue(Mark):
    """Like `State`, for a slot that the running function also sets."""

    holder: HeapObject
    key: Hashable
    passes_ops = True


@dataclass(slots=True, unsafe_hash=True)
class Drawn(Mark):
    """Taken from a Python iterator that outlives the trace."""

    site: Site


@dataclass(slots=True, unsafe_hash=True)
class Varies(Mark):
    """Takes another value in each pass of the loop."""

    loop: Loop
    passes_ops = True


@dataclass(slots=True, unsafe_hash=True)
class Resizes(Mark):
    """Has another length in each pass of the loop."""

    loop: Loop


@dataclass(slots=True, eq=False)
class HostValue(Mark):
    """Drawn from Python's clock or random numbers while tracing."""

    name: str
    site: Site
    context: Context


@dataclass(slots=True, eq=False)
class Leaked(Mark):
    """A symbolic tensor that was stored in something that outlives its trace."""

    site: Site
    context: Context


@dataclass(slots=True, eq=False)
class TensorText(Mark):
    """A string that holds the `repr` of a symbolic tensor."""

    site: Site


@dataclass(slots=True, eq=False)
class MissingSize(Mark):
    """An entry of a static shape that is None, or a shape that has one."""

    site: Site


@dataclass(slots=True, eq=False)
class Rankless(Mark):
    """A tensor whose rank TensorFlow does not know, until `set_shape` mends it."""

    name: str
    site: Site
    context: Context
    mended: bool = False


@dataclass(slots=True, unsafe_hash=True)
class Through(Mark):
    """A `keras.Input`, or what was computed from it, after passing this layer."""

    layer: Instance
    passes_ops = True


@dataclass(slots=True, unsafe_hash=True)
class Output(Mark):
    """Computed from one output of a `tf.function` call that a tape watched from outside."""

    call: int
    position: int
    name: str
    passes_ops = True


@dataclass(slots=True, unsafe_hash=True)
class Carried(Mark):
    """Computed in a graph loop over a Dataset, and carried out of it."""

    loop: Loop
    passes_ops = True


class Watched(Mark):
    """Computed, under a tape, from something that the tape watches."""

    passes_ops = True


WATCHED: Final = Watched()


@dataclass(slots=True, eq=False)
class Flag(Mark):
    name: str


SYMBOLIC: Final = Flag("an unknown value that was computed from a symbolic tensor")
DIVERSE: Final = Flag("one of many different values")
ARGUMENT: Final = Flag("comes from a caller that is out of sight")
COUNTED: Final = Flag("a number that its object changes from call to call")
PYTHON_VALUE: Final = Flag(
    "an unknown value that is Python's own, such as a static size or a command-line option"
)
FOREIGN: Final = Flag("comes from a library whose objects also have a `map` method")
FIXED_SHAPE: Final = Flag("an argument that was traced for its real shape, so that none of its sizes is None")
VERSION: Final = Flag("comes from the version of a library")
RAGGED: Final = Flag("one of several sequences that differ in length")
