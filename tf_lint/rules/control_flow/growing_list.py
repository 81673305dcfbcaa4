from __future__ import annotations

from collections import defaultdict

from tf_lint.analysis.context import Branch, Context, Loop, Region
from tf_lint.analysis.events import ItemStore, LoopEnd, Mutation, Read
from tf_lint.analysis.objects import Container, grows_from
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import Const, Value, comes_from_graph, is_symbolic, op_of, scalar_kind
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.advice import may_be_compiled
from tf_lint.rules.base import Page, Rule


class GrowingList(Rule):
    code = "TF301"
    name = "growing-list"
    raises = ("TypeError", "ValueError", "InaccessibleTensorError")
    evidence = (
        seen.OUT_OF_SCOPE,
        seen.Raises("TypeError|ValueError", "same nested structure", "block"),
        seen.RunsOnce(in_control_flow=True),
    )
    page = Page(
        summary="""
            Reports a Python list that grows in a graph loop or under a tensor `if`, and is read afterwards.
            Likewise one whose items an inner Python loop replaces there.
        """,
        why="""
            The body is traced once, into a graph of its own. The list gets one item, whatever the data, and
            using a tensor from it outside the body raises `InaccessibleTensorError`. AutoGraph does carry
            `rows[0]` or `rows[i]` out of the body, but only if `i` is set before it.
        """,
        bad="""
            import tensorflow as tf

            @tf.function
            def squares(count):
                results = []
                for i in tf.range(count):
                    results.append(i * i)
                return tf.stack(results)

            squares(tf.constant(4))
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def squares(count):
                results = tf.TensorArray(tf.int32, size=0, dynamic_size=True)
                for i in tf.range(count):
                    results = results.write(results.size(), i * i)
                return results.stack()

            squares(tf.constant(4))
        """,
        limits="""
            The loop must be seen to run over a tensor or Dataset. The one guess is a bare `for` over the
            parameter of a `tf.function` with no caller in sight: annotate the parameter as a list if it is
            one.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._grown: dict[Value, list[tuple[Mutation, Region]]] = defaultdict(list)
        self._replaced: dict[Value, tuple[ItemStore, Region]] = {}
        self._replaced_keys: dict[Value, list[Value]] = defaultdict(list)
        self._stored_into: set[Site | None] = set()
        """The `rows` of each `rows[i] = x`, which reads the list and none of its items."""

    def on_mutation(self, event: Mutation) -> None:
        container, trace = event.container, event.context.graph
        if event.how != "grow" or trace is None or container.predates(trace):
            return
        regions = [
            region for region in event.context.since(container.allocation.time) if _is_subgraph(region)
        ]
        if regions:
            self._grown[container].append((event, regions[-1]))

    def on_item_store(self, event: ItemStore) -> None:
        container, trace = event.target, event.context.graph
        if type(container) is not Container or trace is None or container.predates(trace):
            return
        if event.assignment.operator is None:
            self._stored_into.add(event.site.receiver)
        region, op = _subgraph_that_sets_index(event, container), op_of(event.value)
        if region and is_symbolic(event.value) and op and op.context.is_in(region):
            self._replaced[container] = event, region
            self._replaced_keys[container].append(event.index)
        else:  # it may have put a usable tensor in the same place
            self._replaced.pop(container, None)

    def on_read(self, event: Read) -> None:
        if event.value in self._replaced:
            self._check_replaced(event, *self._replaced[event.value])
        for growth, region in self._grown.get(event.value, ()):
            if not event.context.is_in(region) and not event.context.excludes(growth.context):
                is_usable = all(map(scalar_kind, growth.values)) or _adds_an_older_value(growth)
                self._report_growth(growth.site, growth.context, growth.target.text, region, is_usable)

    def on_loop_end(self, event: LoopEnd) -> None:
        for variable in event.variables:
            if type(variable.after) is Container and grows_from(variable.after, variable.before):
                self._report_growth(variable.site, event.context, variable.name, event.loop)

    def _check_replaced(self, read: Read, store: ItemStore, region: Region) -> None:
        if read.context.is_in(region) or read.context.excludes(store.context):
            return
        name, what = (store.site.receiver or store.site).text, "loop" if type(region) is Loop else "branch"
        bindings = (binding.edges[0] for binding in store.site.scope.bindings_of(name))
        is_carried = any(region.site.edges[0] < place < read.site.edges[0] for place in bindings)
        if is_carried or not _reads_items(read, self._replaced_keys[read.value]):
            return
        self.report(
            store.site,
            store.context,
            f"the items that this puts into `{name}` cannot leave the graph {what}, and are read afterwards",
            f"build the new items apart, and assign them to `{name}` as a whole",
            notes=[(region.site, f"this makes it a graph {what}"), (read.site, "they are read here")],
            unless=lambda: read.site in self._stored_into,
            subject=name,
        )

    def _report_growth(
        self, site: Site, context: Context, name: str, region: Region, is_usable: bool = False
    ) -> None:
        outcome = "it always gets one item" if is_usable else "its item cannot be used afterwards"
        # Under XLA, a TensorArray never grows.
        size, index = (
            ("size=passes", "index")
            if may_be_compiled(context)
            else ("size=0, dynamic_size=True", f"{name}.size()")
        )
        help = (
            f"collect the values in a `{site.tf}.TensorArray(dtype, {size})`: "
            f"`{name} = {name}.write({index}, value)`"
        )
        if type(region) is not Loop:
            message = f"`{name}` grows under a tensor condition, which is traced whatever the data: {outcome}"
            help = f"append outside the `if`, choosing the value with `{site.tf}.where` or in the branches"
        elif region.over_parameter:
            message = (
                f"if `{region.over_parameter}` is a tensor or Dataset, "
                f"this loop is traced once and `{name}` cannot grow in it"
            )
        else:
            message = f"`{name}` cannot grow in a graph loop: the body is traced once, and {outcome}"
        what = "loop" if type(region) is Loop else "branch"
        notes = (
            []
            if getattr(region, "over_parameter", None)
            else [(region.site, f"this makes it a graph {what}")]
        )
        self.report(site, context, message, help, notes=notes, subject=name, raises=() if is_usable else None)


def _is_subgraph(region: Region) -> bool:
    if type(region) is Loop:
        return region.in_graph or region.over_parameter is not None
    return type(region) is Branch and region.on_tensor


def _reads_items(read: Read, keys: list[Value]) -> bool:
    """Whether it may get at the items under these keys, and not just the length, the keys or another item."""
    use = read.site.use()
    if use.kind == "receiver":
        return use.site.attribute_name in ("values", "items")
    if (subscript := use.site.as_subscript()) and (index := subscript.indices[0]):
        if index.is_literal or index.string is not None:
            wanted = index.code if index.is_literal else index.string
            return any(type(key) is not Const or str(key.value) == wanted for key in keys)
        return True
    if use.kind == "iterated":
        return type(read.value) is Container and read.value.kind != "dict"
    return not (use.kind == "argument" and use.site.callee.name == "len")


def _subgraph_that_sets_index(store: ItemStore, container: Container) -> Region | None:
    """Finds the graph loop or branch around the Python loop that sets the `i` of `rows[i] = x`."""
    subscript = store.site.as_subscript()
    index = subscript.indices[0] if subscript and len(subscript.indices) == 1 else None
    subgraph = None
    for region in store.context.in_function:
        if type(region) is Loop and not region.in_graph:
            if index and region.target and index.name in region.target.mentioned_names():
                return subgraph
        elif _is_subgraph(region) and container.predates(region):
            subgraph = region
    return None


def _adds_an_older_value(growth: Mutation) -> bool:
    """Whether an arm appends what a name held before the arm, which later code can still use."""
    site, call = growth.site, growth.site.as_call()
    arm = next(filter(_is_subgraph, growth.context.since(growth.container.allocation.time)))
    if growth.context.graph_loop or type(arm) is not Branch or call is None or len(call.arguments) != 1:
        return False
    item = call.arguments[0].value
    if (subscript := item.as_subscript()) and not any(map(comes_from_graph, growth.values)):
        item = subscript.value  # it is a look-up, and no slicing op
    name = (item.dotted_name or "").partition(".")[0]
    if not name or arm.site.function != site.function:
        return False
    places = (binding.edges[0] for binding in site.scope.bindings_of(name))
    return not any(arm.site.edges[0] <= place < site.edges[0] for place in places)
