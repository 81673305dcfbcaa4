"""The life of one `tf.function`, or one Keras model, from its making to its calls."""

from __future__ import annotations

from dataclasses import dataclass, field

from tf_lint.analysis import naming
from tf_lint.analysis.context import Branch, Context, Invocation, Loop
from tf_lint.analysis.events import Event, GraphCall
from tf_lint.analysis.marks import ARGUMENT
from tf_lint.analysis.objects import Allocation, Array, GraphFunction, HeapObject, Instance
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import UNKNOWN, Unknown, Value

_FEWEST_INSTANCES = 3


@dataclass
class Lifetime:
    made: GraphFunction | Instance
    allocation: Allocation
    calls: list[Event] = field(default_factory=list)
    has_own_state: bool = False
    """It works on what was made together with it, so it could not be shared."""
    has_other_callers: bool = False
    """Code other than that of its `calls` may call it."""
    runs_many_steps: bool = False
    """One call of it covers a whole Dataset or chain, beside which a trace costs little."""
    builds: bool = False
    """Its trace makes the variables of a layer or an optimizer."""

    @property
    def _wrapper_call(self) -> Invocation | None:
        """The call of a project's own wrapper around `tf.function`, if one made it."""
        use = self.calls[0].context
        definition = self.made.definition if type(self.made) is GraphFunction else None
        finished = (
            call for call in reversed(list(self.allocation.context.all(Invocation))) if not use.is_in(call)
        )
        wrappers = (call for call in finished if definition is None or definition.predates(call))
        return next((call for call in wrappers if call.receiver is None), None)

    @property
    def place(self) -> Site:
        return (self._wrapper_call or self.allocation).site

    @property
    def _maker(self) -> Invocation | None:
        """The function in which `place` stands."""
        wrapper = self._wrapper_call if type(self.made) is GraphFunction and not self.made.origin else None
        calls = self.allocation.context.all(Invocation)
        return next((call for call in calls if wrapper is None or call.time < wrapper.time), None)

    @property
    def is_wasted(self) -> bool:
        """Whether it serves just one call."""
        first = self.calls[0].context
        is_in_loop = any(
            type(region) is Loop for call in self.calls for region in call.context.since(self.allocation.time)
        )
        is_once = not is_in_loop and all(use.context.excludes(first) for use in self.calls[1:])
        is_once &= not (self.runs_many_steps or self.has_other_callers)
        return is_once and not (self.has_own_state or self.made.is_in_container or self.is_set_up)

    @property
    def is_set_up(self) -> bool:
        """Whether it is defined on the spot and run for its effect, as to make a model's variables."""
        use, maker = self.calls[0], self._maker
        definition = self.made.definition if type(self.made) is GraphFunction else None
        if type(use) is not GraphCall or not (maker and definition):
            return False
        # What is made and called under a strategy's scope is there to make its variables.
        if not (use.call.is_statement or self.builds or use.context.block("strategy")):
            return False
        return not definition.predates(maker) and self.allocation.context.innermost(Loop) is None

    @property
    def is_local(self) -> bool:
        invocation = self._maker
        return invocation is not None and self.calls[0].context.is_in(invocation)

    @property
    def is_handed_out(self) -> bool:
        """Whether a factory defines it and returns it. Each such closure is another function."""
        maker = self._maker
        definition = self.made.definition if type(self.made) is GraphFunction else None
        factory = definition.allocation.context.innermost(Invocation) if definition else None
        if factory and not self.allocation.context.is_in(factory):
            return True
        return bool(maker and definition and not definition.predates(maker)) and not self.is_local

    @property
    def is_made_for_each_call(self) -> bool:
        """Whether a function that nobody in sight calls makes it, and passes it its own arguments.

        Such a function is there to be called many times, and each call traces anew.
        """
        invocation, use = self._maker, self.calls[0]
        if type(use) is not GraphCall or use.function.origin or self.made.is_kept or not self.is_local:
            return False
        arguments = [*use.call.values, use.call.rest or UNKNOWN]
        is_entry = (
            invocation is not None
            and invocation.is_entry
            and not naming.is_program_entry(invocation.function.name)
        )
        return is_entry and any(
            isinstance(argument, Unknown | Array) and ARGUMENT in argument.marks for argument in arguments
        )

    def note_state(self, state: Value) -> None:
        """Notes an object that its graph reads or updates. One that is as new as itself justifies it."""
        context = self.allocation.context
        repeat = context.innermost(Loop) or context.innermost(Invocation)
        is_older = isinstance(state, HeapObject) and state.allocation.time < (
            repeat.time if repeat else self.allocation.time
        )
        self.has_own_state |= not is_older


def _leaves(context: Context, loop: Loop) -> bool:
    exits = (branch.leaves for branch in context.all(Branch) if branch.time > loop.time)
    return any(left is not None and left.time <= loop.time for left in exits)


def are_repeated(lifetimes: list[Lifetime]) -> bool:
    """Whether one run makes several of them at the same place, in a loop or by repeated calls."""
    first = lifetimes[0]
    origin = first.allocation.context
    later = [
        lifetime.allocation.context
        for lifetime in lifetimes[1:]
        if not lifetime.allocation.context.excludes(origin)
    ]
    loops = list(origin.all(Loop))
    if any(context.is_in(loop) for loop in loops if not _leaves(origin, loop) for context in later):
        return True
    if first.is_handed_out:
        return False
    # A loop that is left with the first one makes no other.
    later = [context for context in later if not any(map(context.is_in, loops))]
    in_same_run = [context for context in later if context.entry is origin.entry]
    return 1 + len(in_same_run) >= (2 if first.is_local else _FEWEST_INSTANCES)
