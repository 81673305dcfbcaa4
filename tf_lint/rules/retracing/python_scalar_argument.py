from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from tf_lint.analysis import shapes
from tf_lint.analysis.context import Loop
from tf_lint.analysis.events import GraphCall, Indexing, LibraryCall, Operation
from tf_lint.analysis.joins import MOST_STRING_MODES
from tf_lint.analysis.marks import COUNTED, Varies
from tf_lint.analysis.objects import Function, GraphFunction, Instance, all_leaves, leaves
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import Const, Value, scalar_kind
from tf_lint.analysis.world import World
from tf_lint.rules import edits
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.edits import Suggestion
from tf_lint.rules.fixes.callers import by_site, withhold_disputed_fixes
from tf_lint.rules.fixes.tensor_uses import Need, TensorUses, common_need
from tf_lint.rules.retracing._calls import definition_note, loop_note, may_retrace, repeating_loop

# The function's own arithmetic on the number now happens in this dtype.
_WIDE_ENOUGH = (None, "int32", "int64", "float32", "float64", "string")
_MOST_PASSES_OF_A_SHORT_LOOP = 20


class PythonScalarArgument(Rule):
    code = "TF401"
    name = "python-scalar-argument"
    severity = "warning"
    fix = "unsafe"
    applies_to_tests = False
    yields_to = ("TF403",)
    watches_eager_code = True
    evidence = (seen.Retraced("value"),)
    page = Page(
        summary="""
            Reports a Python number or string that changes between calls of a `tf.function` with no
            `input_signature`.
        """,
        why="""
            A Python value is part of the graph, so each new one costs a new trace, which is often a hundred
            times slower than a call, and keeps its memory. `reduce_retracing` does not help.
        """,
        bad="""
            import tensorflow as tf

            @tf.function
            def warm_up(step):
                return tf.minimum(1.0, tf.cast(step, tf.float32) / 100.0)

            for step in range(5):
                warm_up(step)
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def warm_up(step):
                return tf.minimum(1.0, tf.cast(step, tf.float32) / 100.0)

            for step in range(5):
                warm_up(tf.constant(step))
        """,
        limits="""
            Bools, `None` and up to three strings are taken for modes. So are two fixed numbers, such as
            the batch sizes for training and for testing, if a long loop passes one of them. Elsewhere two
            are reported, even if two traces are what you want.

            The fix is offered only if every use of the parameter takes a tensor, all of one known dtype.
            It is unsafe, since a tensor holds fewer digits.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._literals: dict[tuple[GraphFunction, str], dict[Hashable, GraphCall]] = defaultdict(dict)
        self._reported: set[tuple[GraphFunction, str]] = set()
        self._uses = TensorUses()
        self._passed: dict[Site, list[tuple[GraphCall, str]]] = defaultdict(list)
        """For each argument as it is written, the calls that pass it and the parameter that gets it."""

    def on_call(self, event: LibraryCall) -> None:
        self._uses.note(event)

    def on_operation(self, event: Operation) -> None:
        self._uses.note(event)

    def on_indexing(self, event: Indexing) -> None:
        self._uses.note(event)

    def on_graph_call(self, event: GraphCall) -> None:
        for name, argument in event.arguments.items():
            if argument.site:
                self._passed[argument.site].append((event, name))
        if not may_retrace(event):
            return
        for name, argument in event.arguments.items():
            value = argument.value
            scalars = [leaf for leaf in leaves(value) if scalar_kind(leaf) not in (None, "bool")]
            loop = repeating_loop(
                event, (mark.loop for scalar in scalars for mark in scalar.marks_of(Varies))
            )
            is_short = loop is not None and loop.passes is not None and loop.passes <= MOST_STRING_MODES
            is_few_modes = is_short and scalar_kind(value) == "str"
            if loop and not is_few_modes:
                how = "changes from call to call" if loop.is_over_requests else "changes in this loop"
                self._report_argument(event, name, how, [loop_note(loop)])
            elif any(COUNTED in scalar.marks for scalar in scalars):
                self._report_argument(event, name, "changes from call to call", [])
            elif scalars and all(type(scalar) is Const for scalar in scalars):
                self._compare_literals(
                    event, name, tuple(scalar.value for scalar in scalars if type(scalar) is Const)
                )

    def _compare_literals(self, event: GraphCall, name: str, literal: tuple[Hashable, ...]) -> None:
        earlier = self._literals[event.function, name]
        if literal in earlier or (event.function, name) in self._reported:
            return
        others = [
            other
            for other in earlier.values()
            if not other.context.excludes(event.context) and _objects(other) == _objects(event)
        ]
        earlier[literal] = event
        is_text = all(isinstance(value, str) for value in literal)
        is_reused = any(other.site != event.site and _is_in_long_loop(other, event) for other in others)
        if len(others) >= (MOST_STRING_MODES if is_text else 2 if is_reused else 1):
            notes = [(others[0].site, "it has another value here")] if others[0].site != event.site else []
            self._report_argument(event, name, "differs from an earlier call's", notes)

    def _report_argument(self, event: GraphCall, name: str, how: str, notes: list[tuple[Site, str]]) -> None:
        function, value = event.function, event.arguments[name].value
        self._reported.add((function, name))
        written = event.arguments[name].site
        kind = "string" if scalar_kind(next(leaves(value))) == "str" else "number"
        self.report(
            written or event.site,
            event.context,
            f"`{name}` gets a Python {kind} that {how}: `{function.name}` is traced again for each value",
            f"pass `{name}` as a tensor, in the dtype that it meets, and use it only in ops",
            notes=[*notes, definition_note(function)],
            subject=name,
            traced=function.definition,
        )

    def finish(self) -> None:
        for site, reports in by_site(self.reports).items():
            if not (need := self._need(self._passed.get(site, []))):
                continue
            tf = site.tf
            dtype = f"{tf}.{need.dtype}" if need.dtype not in (None, "string") else None
            fix = Suggestion("Pass a tensor", "unsafe", edits.wrap(site, f"{tf}.constant", dtype))
            for report in reports:
                report.help = f"pass `{tf}.constant({', '.join(filter(None, (site.text, dtype)))})`"
                report.fix = fix if site.tensorflow else None
        withhold_disputed_fixes(self.reports)

    def _need(self, calls: list[tuple[GraphCall, str]]) -> Need | None:
        """What a tensor in place of one argument must be, if one can stand there."""
        kinds = {scalar_kind(event.arguments[name].value) for event, name in calls}
        if not kinds or not (kinds == {"str"} or kinds <= {"int", "float"}):
            return None
        reads: dict[Site, None] = {}
        for event, name in calls:
            definition = event.function.definition
            bindings = definition.site.bindings_of(name) if definition and may_retrace(event) else []
            if definition is None or len(bindings) != 1 or not bindings[0].is_parameter:
                return None
            reads |= dict.fromkeys(definition.site.reads_of(name))
        if kinds == {"str"} and any(read.use().kind != "argument" for read in reads):
            return None
        need = common_need(self._uses.needs(list(reads), is_float="float" in kinds))
        if need is None or need.partner or need.is_size or need.dtype not in _WIDE_ENOUGH:
            return None
        if need.dtype is None and need.is_fractional and "int" in kinds:
            return Need("float32")
        is_text = need.dtype == "string"
        fits = is_text == (kinds == {"str"}) and (shapes.is_floating(need.dtype) or not need.is_fractional)
        return need if need.dtype is None or fits else None


def _is_in_long_loop(*calls: GraphCall) -> bool:
    """Whether one of the calls repeats so often that a second trace costs nothing beside it."""
    return any(
        loop.passes is None or loop.passes > _MOST_PASSES_OF_A_SHORT_LOOP
        for call in calls
        for loop in call.context.all(Loop)
        if call.function.predates(loop)
    )


def _objects(event: GraphCall) -> list[Value]:
    """Calls with other models or functions as arguments need traces of their own anyway."""
    return [leaf for leaf in all_leaves(event.call.values) if isinstance(leaf, Instance | Function)]
