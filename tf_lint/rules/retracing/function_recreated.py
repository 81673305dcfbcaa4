from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from tf_lint.analysis.context import Context, Invocation, Loop
from tf_lint.analysis.events import Build, Event, GraphCall, LibraryCall, LoopEnd
from tf_lint.analysis.marks import ARGUMENT
from tf_lint.analysis.objects import Birth, BoundMethod, GraphFunction, HeapObject, Instance
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import UNKNOWN, Unknown, Value, is_false
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Report, Rule

_TRACING_EACH_TIME = Names("GradientTape: jacobian batch_jacobian", "tf: vectorized_map")
_FEWEST_INSTANCES = 3


@dataclass
class _Life:
    """One `tf.function`, or one Keras model, from its making to its calls."""

    birth: Birth
    name: str
    calls: list[Event] = field(default_factory=list)
    has_own_state: bool = False

    @property
    def is_used_once(self) -> bool:
        first = self.calls[0].context
        is_reused = any(
            type(each) is Loop for call in self.calls for each in call.context.since(self.birth.time)
        )
        return not is_reused and all(each.context.excludes(first) for each in self.calls[1:])


class FunctionRecreated(Rule):
    code = "TF402"
    name = "function-recreated"
    severity = "warning"
    applies_to_tests = False
    watches_eager_code = True
    evidence = (seen.Recreated(),)
    page = Page(
        summary="""
            Reports a `tf.function` that is made anew, and called once, in each pass of a loop or each call.
            So is a Keras model that is rebuilt for each `predict`, and an eager `jacobian` in a loop.
        """,
        why="""
            The traces belong to the `tf.function` object, not to the Python function. A new one starts with
            none, so every call pays for tracing.
        """,
        bad="""
            import tensorflow as tf

            def normalise(x):
                return x / tf.norm(x)

            for row in tf.ones([4, 2]):
                tf.function(normalise)(row)
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def normalise(x):
                return x / tf.norm(x)

            for row in tf.ones([4, 2]):
                normalise(row)
        """,
        limits="""
            One `tf.function` for each model or trial is left alone if it is then called in a loop, holds a
            loop, or trains variables of its own. So is one that is kept in a container or handed to code
            out of sight.
        """,
    )

    def __init__(self, reports: list[Report]) -> None:
        super().__init__(reports)
        self._lives: dict[HeapObject, _Life] = {}

    def on_graph_call(self, event: GraphCall) -> None:
        function = event.function
        if event.context.trace is None and function.birth.context.trace is None and event.concrete is None:
            owner = (
                function.function.receiver
                if function.origin and type(function.function) is BoundMethod
                else None
            )
            birth = owner.birth if type(owner) is Instance else function.birth
            self._lives.setdefault(function, _Life(birth, function.name)).calls.append(event)

    def on_call(self, event: LibraryCall) -> None:
        call, context, model = event.call, event.context, event.call.receiver
        if context.trace:
            if call.method in ("apply_gradients", "apply") or call.name.startswith("Variable.assign"):
                self._note_own_state(context, model)
        elif call.name in _TRACING_EACH_TIME:
            self._check_hidden_function(event)
        elif type(model) is Instance and model.role == "Model" and call.method != "__call__":
            life = self._lives.setdefault(model, _Life(model.birth, model.name))
            life.has_own_state |= call.method in ("fit", "load_weights", "set_weights") or (
                model.api == "keras.Model" and model.call.name != "keras.Model"
            )
            if call.method in ("predict", "predict_on_batch"):
                life.calls.append(event)

    def on_build(self, event: Build) -> None:
        self._note_own_state(event.context, event.instance)

    def on_loop_end(self, event: LoopEnd) -> None:
        if event.loop.in_graph:
            self._note_own_state(event.context, None)

    def _note_own_state(self, context: Context, state: Value | None) -> None:
        """A function that works on what was made together with it could not be shared."""
        wrapper = context.trace and context.trace.wrapper
        life = self._lives.get(wrapper) if wrapper else None
        if life is None:
            return
        repeats = [each for each in life.birth.context.regions if isinstance(each, Loop | Invocation)]
        if not isinstance(state, HeapObject):
            life.has_own_state |= state is not None or any(type(each) is Loop for each in repeats)
        elif (
            state.birth.time >= life.birth.time
            or any(not state.predates(each) for each in repeats[-1:])
            or any(type(each) is Loop and not state.predates(each) for each in repeats)
        ):
            life.has_own_state = True

    def _check_hidden_function(self, event: LibraryCall) -> None:
        loop = event.context.innermost(Loop)
        if loop and loop.passes != 1 and not is_false(event.call.get("experimental_use_pfor")):
            self.report(
                event.site,
                event.context,
                f"run eagerly, `{event.call.method}` traces a new function in each pass of the loop",
                f"put the function that calls `{event.call.method}` under `@{event.site.tf}.function`",
                notes=[(loop.site, "the loop")],
            )

    def finish(self) -> None:
        by_place: dict[tuple[Site, Site | None], list[tuple[HeapObject, _Life]]] = defaultdict(list)
        for made, life in self._lives.items():
            if life.calls:
                definition = made.definition if type(made) is GraphFunction else None
                by_place[life.birth.site, definition and definition.site].append((made, life))
        for group in by_place.values():
            if all(
                life.is_used_once and not life.has_own_state and not made.is_collected for made, life in group
            ):
                if _is_repeated([life for _, life in group]) or _is_made_for_each_call(*group[0]):
                    self._report_life(*group[0])

    def _report_life(self, made: HeapObject, life: _Life) -> None:
        if type(made) is not GraphFunction:
            message = f"a new `{life.name}` is built for each `predict`, and each one traces its own function"
            help = "build the model once, and reuse it"
        elif made.origin:
            message = f"each new instance traces its own `{life.name}`, which is then called only once"
            help = "make the instance once, and reuse it"
        else:
            message = (
                f"a new `tf.function` is made for each call of `{life.name}`, so it is traced every time"
            )
            help = "make the `tf.function` once, outside the loop or function, and pass in what changes"
        self.report(
            life.birth.site,
            life.birth.context,
            message,
            help,
            notes=[(life.calls[0].site, "its only call")] if life.calls[0].site != life.birth.site else [],
            traced=made.definition if type(made) is GraphFunction else None,
        )


def _is_repeated(lives: list[_Life]) -> bool:
    first = lives[0].birth.context
    together = [each for each in lives if not each.birth.context.excludes(first)]
    if any(each.birth.context.is_in(loop) for loop in first.all(Loop) for each in together[1:]):
        return True
    return len({each.birth.context.entry for each in together}) == 1 and len(together) >= (
        2 if _is_local(lives[0]) else _FEWEST_INSTANCES
    )


def _is_local(life: _Life) -> bool:
    invocation = life.birth.context.innermost(Invocation)
    return invocation is not None and life.calls[0].context.is_in(invocation)


def _is_made_for_each_call(made: HeapObject, life: _Life) -> bool:
    """In a library, the caller is out of sight: a function that passes on its own arguments is there to be reused."""
    invocation, use = life.birth.context.innermost(Invocation), life.calls[0]
    if type(made) is not GraphFunction or type(use) is not GraphCall or made.origin or made.is_kept:
        return False
    arguments = [*use.call.values, use.call.rest or UNKNOWN]
    is_entry = invocation is not None and invocation.is_entry and invocation.function.name != "main"
    return (
        is_entry
        and _is_local(life)
        and any(type(each) is Unknown and ARGUMENT in each.marks for each in arguments)
    )
