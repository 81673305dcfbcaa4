"""The arguments of one call."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal

from tf_lint.analysis.keras_profiles import KERAS_3_PROFILE, KerasProfile
from tf_lint.analysis.objects import Variable, all_leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import UNKNOWN, Value, comes_from_graph, is_dynamic, is_given, is_one_symbolic

Change = Literal["grow", "shrink", "clear", "set", "reorder"]


@dataclass(slots=True, eq=False)
class Argument:
    value: Value
    site: Site | None = None
    """Where it is written, unless it comes through `*args`, `**kwargs` or a library."""
    name: str = ""
    """Its parameter, where that is known."""

    def text(self, fallback: str) -> str:
        return self.site.text if self.site else fallback


@dataclass(slots=True, eq=False)
class Call:
    site: Site
    positional: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)
    rest: Value | None = None
    """After a `*args` of unknown length, a sample of the further positional arguments."""
    has_unknown_keywords: bool = False
    places: dict[int | str, Site] = field(default_factory=dict)
    """Where arguments are written, by position or keyword. Those passed on by `*args` have no entry."""
    name: str = ""
    """For a call into a library: `tf.add`, `print`, or a family and a method, such as `Dataset.map`."""
    path: str = ""
    """For a library's function or class, how it was reached: `tensorflow.keras.optimizers.legacy.Adam`."""
    method: str = ""
    """The last part of the name."""
    receiver: Value = UNKNOWN
    parameters: Sequence[str] = ()
    """The callee's parameters that take an argument by position. `bind` sets them."""
    sets: str = ""
    """The setting or environment variable of `World` that it writes, as its model declares."""
    mutates: Change | None = None
    """How it changes the container whose method it is, as its model declares."""
    keras: KerasProfile = KERAS_3_PROFILE
    """For a function or method of Keras's, the Keras that it belongs to."""
    is_statement: bool = False
    """Its result is not used."""
    is_decoration: bool = False
    has_temporary_receiver: bool = False
    """The object whose method is called is held by nothing else, as in `Model().step(x)`."""

    def bind(self, parameters: Sequence[str]) -> None:
        """Names the positional arguments, and puts the keywords in the order of the parameters."""
        self.parameters = parameters
        if len(self.keywords) > 1 and parameters:
            ordered = {name: self.keywords[name] for name in parameters if name in self.keywords}
            self.keywords = ordered | self.keywords

    def bound_to(self, parameters: Sequence[str]) -> Call:
        """Returns a copy that is bound to other parameters, such as the fields of a record."""
        bound = self.copy()
        bound.bind(parameters)
        return bound

    @property
    def is_open(self) -> bool:
        return self.rest is not None or self.has_unknown_keywords

    @property
    def first(self) -> Value:
        if self.positional:
            return self.positional[0]
        return (self.keywords.get(self.parameters[0]) if self.parameters else None) or UNKNOWN

    @property
    def values(self) -> list[Value]:
        """All arguments. In a bound call they are in the order of the parameters, however it is written."""
        return [*self.positional, *self.keywords.values()]

    @property
    def leading(self) -> list[Value]:
        """The arguments up to the first parameter that gets none: all that could be passed by position."""
        named = takewhile(self.keywords.__contains__, self.parameters[len(self.positional) :])
        return [*self.positional, *(self.keywords[name] for name in named)]

    @property
    def passed(self) -> set[str]:
        """The names of the parameters that get an argument, by position or by keyword."""
        return {*self.parameters[: len(self.positional)], *self.keywords}

    def get(self, name: str) -> Value | None:
        """Returns a parameter's argument, whether it was passed by name or by position."""
        if name in self.keywords:
            return self.keywords[name]
        position = self._position_of(name)
        return None if position is None else self.positional[position]

    def _position_of(self, name: str) -> int | None:
        filled = self.parameters[: len(self.positional)]
        return filled.index(name) if name in filled else None

    def given(self, name: str) -> Value | None:
        """Like `get`, but passing None is the same as passing nothing."""
        value = self.get(name)
        return value if is_given(value) else None

    @property
    def arguments(self) -> list[Argument]:
        return self.arguments_for(self.parameters)

    def arguments_for(self, parameters: Sequence[str]) -> list[Argument]:
        positional = [
            Argument(
                value, self.places.get(position), parameters[position] if position < len(parameters) else ""
            )
            for position, value in enumerate(self.positional)
        ]
        return positional + [
            Argument(value, self.places.get(name), name) for name, value in self.keywords.items()
        ]

    def argument(self, name: str) -> Argument:
        """Like `get`, with its place. One that was not passed is unknown."""
        position = None if name in self.keywords else self._position_of(name)
        place = self.places.get(name if position is None else position)
        return Argument(self.get(name) or UNKNOWN, place, name)

    @property
    def first_argument(self) -> Argument:
        name = self.parameters[0] if self.parameters else ""
        return Argument(self.first, self.places.get(0 if self.positional else name), name)

    @property
    def is_stateful_random(self) -> bool:
        is_random = self.name.startswith(("tf.random.", "tf.image.random_", "tf.nn.dropout"))
        return (
            is_random
            and "seed" in self.parameters
            and "stateless" not in self.name
            and self.method not in ("set_seed", "index_shuffle")
            and "alg" not in self.parameters  # it only derives a seed or a generator from the one it is given
        )

    @property
    def has_runtime_input(self) -> bool:
        """Whether an argument is known only when the graph runs. If not, TensorFlow may fold the call."""
        return any(
            type(leaf) is Variable
            or is_dynamic(leaf)
            or (comes_from_graph(leaf) and not is_one_symbolic(leaf))
            for leaf in all_leaves(self.values)
        )

    def passing(self, *positional: Value) -> Call:
        """Returns a call from the same place with other arguments, as a library makes to a callback."""
        return Call(self.site, list(positional))

    def with_positional(self, positional: list[Value], shift: int = 0) -> Call:
        """Returns an unbound copy with other positional arguments. Their places move right by `shift`."""
        places = self.places
        if shift:
            places = {
                key + shift if type(key) is int else key: site
                for key, site in places.items()
                if type(key) is not int or key + shift >= 0
            }
        return Call(self.site, positional, self.keywords, self.rest, self.has_unknown_keywords, places)

    def with_first(self, value: Value) -> Call:
        """Returns a copy with another first argument, which is passed in the same way as the old one."""
        changed = self.with_positional([value, *self.positional[1:]] if self.positional else [])
        if not self.positional and self.parameters and self.parameters[0] in self.keywords:
            changed.keywords = self.keywords | {self.parameters[0]: value}
        return changed

    def copy(self) -> Call:
        return self.with_positional(self.positional)


@dataclass(frozen=True)
class Parameters:
    """What a function takes, from a caller's side: without `self`, or what a `partial` has fixed."""

    names: tuple[str, ...]
    defaults: dict[str, Value]
    takes_more: bool
    required_keywords: tuple[str, ...]
