"""The arguments of one call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tf_lint.analysis.objects import Variable, all_leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import UNKNOWN, Value, comes_from_graph, is_dynamic, is_given, is_one_symbolic


@dataclass(slots=True, eq=False, repr=False)
class Call:
    site: Site
    positional: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)
    rest: Value | None = None
    """After a `*args` of unknown length, a sample of the further positional arguments."""
    has_unknown_keywords: bool = False
    sites: dict[int, Site] = field(default_factory=dict)
    """Where arguments are written, by the `id` of their value. Those passed on by `*args` have no entry."""
    name: str = ""
    """For a call into a library: `tf.add`, `print`, or a family and a method, such as `Dataset.map`."""
    method: str = ""
    """The last part of the name."""
    receiver: Value = UNKNOWN
    parameters: Sequence[str] = ()
    is_keras2: bool = False
    is_decoration: bool = False
    has_temporary_receiver: bool = False
    """The object whose method is called is held by nothing else, as in `Model().step(x)`."""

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
        return [*self.positional, *self.keywords.values()]

    def get(self, name: str, position: int | None = None) -> Value | None:
        """An argument, whether it was passed by name or by position."""
        if name in self.keywords:
            return self.keywords[name]
        if position is None and name in self.parameters:
            position = self.parameters.index(name)
        return self.positional[position] if position is not None and position < len(self.positional) else None

    def given(self, name: str, position: int | None = None) -> Value | None:
        """Like `get`, but passing None is the same as passing nothing."""
        value = self.get(name, position)
        return value if is_given(value) else None

    def named(self) -> Iterator[tuple[str, Value]]:
        """Each argument with its parameter's name, which is empty where it is unknown."""
        for position, value in enumerate(self.positional):
            yield (self.parameters[position] if position < len(self.parameters) else ""), value
        yield from self.keywords.items()

    @property
    def is_stateful_random(self) -> bool:
        is_random = self.name.startswith(("tf.random.", "tf.image.random_", "tf.nn.dropout"))
        return (
            is_random
            and "seed" in self.parameters
            and "stateless" not in self.name
            and self.method != "set_seed"
        )

    @property
    def has_runtime_input(self) -> bool:
        """If not, TensorFlow may work the call out before the graph runs."""
        return any(
            type(leaf) is Variable
            or is_dynamic(leaf)
            or (comes_from_graph(leaf) and not is_one_symbolic(leaf))
            for leaf in all_leaves(self.values)
        )

    def site_of(self, value: Value) -> Site | None:
        return self.sites.get(id(value))

    def text_of(self, value: Value, fallback: str = "the value") -> str:
        site = self.site_of(value)
        return site.text if site else fallback

    def passing(self, *positional: Value) -> Call:
        """A call from the same place with other arguments, as a library makes to a callback."""
        return Call(self.site, list(positional))

    def with_positional(self, positional: list[Value]) -> Call:
        return Call(self.site, positional, self.keywords, self.rest, self.has_unknown_keywords, self.sites)

    def copy(self) -> Call:
        return self.with_positional(self.positional)


@dataclass(frozen=True)
class Parameters:
    """What a function takes, from a caller's side: without `self`, or what a `partial` has fixed."""

    names: tuple[str, ...]
    defaults: dict[str, Value]
    takes_more: bool
    required_keywords: tuple[str, ...]
    used_as_python: frozenset[str]
