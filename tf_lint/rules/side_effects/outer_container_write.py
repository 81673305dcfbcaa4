from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable

from tf_lint.analysis import naming
from tf_lint.analysis.context import Context, Invocation, Trace
from tf_lint.analysis.effects import Write
from tf_lint.analysis.events import Event, Indexing, ItemStore, LibraryCall, Mutation
from tf_lint.analysis.marks import HostValue
from tf_lint.analysis.objects import Array, Container, Instance, all_leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import (
    Certainty,
    Tensor,
    Unknown,
    Value,
    as_str,
    comes_from_graph,
    is_symbolic,
    scalar_kind,
)
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.advice import new_variable
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.wording import each_run, receiver_text


class OuterContainerWrite(Rule):
    code = "TF103"
    name = "outer-container-write"
    evidence = (
        seen.RunsOnce(),
        seen.Telltale("ValueError", "should not modify its Python input arguments", "function"),
        seen.Raises("TypeError", "does not support item assignment"),
        seen.OUT_OF_SCOPE,
    )
    page = Page(
        summary="""
            Reports graph code that changes a list, dict, set or array which outlives the trace, and a
            `tf.function` that changes its own container argument.
        """,
        why="""
            The change happens once, while tracing, and a tensor that it stores is symbolic and unusable.
            Changing an argument is louder: TensorFlow raises `ValueError`. So an item of an argument can
            never be assigned: if that is a tensor or an array, it raises `TypeError`.
        """,
        bad="""
            import tensorflow as tf

            losses = []

            @tf.function
            def evaluate(x):
                losses.append(tf.reduce_mean(x))

            for row in tf.ones([3, 2]):
                evaluate(row)
        """,
        good="""
            import tensorflow as tf

            losses = []

            @tf.function
            def evaluate(x):
                return tf.reduce_mean(x)

            for row in tf.ones([3, 2]):
                losses.append(evaluate(row))
        """,
        limits="""
            The container must be seen to be made as a Python one, or be an argument. Caches behind a
            create-once guard, constants stored under a key, changes that the same trace takes back, and
            scratch space that it clears or reads back are left alone. So is a plain function that changes
            what `Dataset.map` gives it.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._resizes: defaultdict[Hashable, list[tuple[str, Context]]] = defaultdict(list)
        """For an argument, each time that it has grown or shrunk."""
        self._restores: list[ItemStore] = []
        self._lookups: defaultdict[tuple[Trace | None, Hashable], list[Value]] = defaultdict(list)
        """For a trace and a key, what the trace has looked that key up in."""

    def on_indexing(self, event: Indexing) -> None:
        if event.indices and (key := as_str(event.indices[0])):
            self._lookups[event.context.trace, (key,)].append(event.target)

    def on_mutation(self, event: Mutation) -> None:
        container, write = event.container, event.write
        if type(container) is Container and container.argument_of and not container.argument_of.is_finished:
            self._report_change(event, container, event.how, event.target.text)
        elif write and write.effect and not event.site.file.is_test:
            self._report_outer(event, write)

    def _report_outer(self, event: Mutation, write: Write) -> None:
        loses_a_value = _loses_a_value(event)
        if not loses_a_value and (write.is_repeatable or _counts_traces(event)):
            return

        lookups = self._lookups[event.context.trace, write.key]
        earlier = len(lookups)

        def is_harmless() -> bool:
            if write.is_made_once or write.is_put_back:
                return True
            may_be_read = any(_may_stand_for(each, event.container) for each in lookups[earlier:])
            return not write.accumulates and (
                not loses_a_value or write.is_scratch or may_be_read or _has_unseen_reader(write)
            )

        context, name, tf = event.context, event.target.text, event.site.tf
        message = f"`{name}` is changed once, while tracing, not for each {each_run(context)}"
        if any(is_symbolic(leaf) for leaf in all_leaves(event.values)):
            message += ", and is left holding a symbolic tensor"
        running = context.innermost(Invocation)
        state = new_variable(running.receiver if running else None, tf)
        help = f"return the value and change `{name}` in the caller, or keep the state in {state}"
        self.report(event.site, context, message, help, unless=is_harmless, subject=name)

    def on_call(self, event: LibraryCall) -> None:
        how, argument = event.call.mutates, event.call.receiver
        if how and _is_argument(argument):
            self._report_change(event, argument.symbol or argument, how, receiver_text(event.site))

    def on_item_store(self, event: ItemStore) -> None:
        if event.restores:
            self._restores.append(event)
        if event.has_several_axes or not _is_argument(event.target):
            return  # only a tensor takes several axes, and that is TF506's
        site, name = event.assignment.statement, receiver_text(event.site)
        if scalar_kind(event.index) == "str":
            self._report_argument(site, event.context, name, lambda: self._is_restored(site, event.context))
            return
        self.report(
            site,
            event.context,
            f"a `tf.function` cannot assign an item of its argument `{name}`: "
            "this raises `ValueError` for a list or dict, and `TypeError` for a tensor",
            f"change a copy of a list or dict; for a tensor, use `{site.tf}.tensor_scatter_nd_update`",
            unless=lambda: self._is_restored(site, event.context),
            raises=("ValueError", "TypeError"),
            subject=name,
        )

    def _report_change(self, event: Event, argument: Hashable, how: str, name: str) -> None:
        """TensorFlow looks at the argument when the trace ends, so a push and then a pop do no harm."""
        site, context = event.site, event.context
        if how not in ("grow", "shrink"):
            self._report_argument(site, context, name, lambda: self._is_restored(site, context))
            return
        resizes = self._resizes[argument]
        resizes.append((how, context))

        def is_balanced() -> bool:
            steps = [step for step, other in resizes if not other.excludes(context)]
            return steps[:1] == ["grow"] and steps.count("grow") == steps.count("shrink")

        self._report_argument(site, context, name, is_balanced)

    def _is_restored(self, statement: Site, context: Context) -> bool:
        """Whether a statement assigns an item that the trace then puts back, or is what puts it back."""
        assignment = statement.as_assignment()
        return assignment is not None and any(
            restore.context.trace is context.trace
            and restore.site.scope == statement.scope
            and restore.site.edges >= target.edges
            and restore.site.is_same_code(target)
            for restore in self._restores
            for target in assignment.targets
        )

    def _report_argument(self, site: Site, context: Context, name: str, unless: Callable[[], bool]) -> None:
        self.report(
            site,
            context,
            f"a `tf.function` must not change its argument `{name}`: this raises `ValueError`",
            f"change a copy, as in `{name} = {name}.copy()`, and return that"
            if name.isidentifier()
            else f"copy `{name}` to a local name, change that, and return it",
            unless=unless,
            raises=("ValueError",),
            raised_in=trace.origin if (trace := context.innermost(Trace)) else None,
            subject=name,
        )


def _loses_a_value(event: Mutation) -> bool:
    """Whether it stores something that each run was meant to leave there."""
    holds_tensor = any(comes_from_graph(leaf) for leaf in all_leaves(event.values))
    if type(event.container) is Array and event.how == "set":
        return not holds_tensor  # a tensor stored into an array raises, which is TF501's
    return holds_tensor or (event.how == "set" and any(any(v.marks_of(HostValue)) for v in event.values))


def _may_stand_for(value: Value, container: Value) -> bool:
    """Whether the walk may have lost track of a dict: what stands for several has the keys of each."""
    if type(value) is Container and type(container) is Container:
        return value is not container and dict(value.entries()).keys() >= dict(container.entries()).keys()
    return isinstance(value, Unknown)


def _counts_traces(event: Mutation) -> bool:
    return any(map(naming.records_traces, event.target.mentioned_names()))


def _has_unseen_reader(write: Write) -> bool:
    """The model around a layer may read, in the same trace, what the layer has noted under a known key."""
    trace = write.context.trace
    if trace is None or type(write.key) is not tuple:
        return False
    is_layer = type(trace.target) is Instance and trace.target.role == "Layer"
    return trace.is_functional or (is_layer and trace.call_site is None)


def _is_argument(value: Value) -> bool:
    if type(value) is not Tensor or value.certainty is Certainty.TENSOR:
        return False
    return value.argument_of is not None and not value.argument_of.is_finished
