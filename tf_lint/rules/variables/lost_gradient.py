from __future__ import annotations

from tf_lint.analysis.context import Block, Branch, Context, Invocation, Loop
from tf_lint.analysis.events import ItemStore, LibraryAttribute, LibraryCall, Mutation, Store
from tf_lint.analysis.lineage import QUESTIONS, inputs_of, is_followed, upstream
from tf_lint.analysis.marks import PYTHON_VALUE, SYMBOLIC
from tf_lint.analysis.objects import Instance, Variable, definition_of, leaves
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import (
    UNKNOWN,
    Certainty,
    Items,
    Op,
    Tensor,
    TensorArray,
    Unknown,
    Value,
    is_false,
    op_of,
)
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.variables._cut_paths import CutKind, Question, Sightings

_WORDS: dict[CutKind, tuple[str, str, str]] = {
    "outside": (
        "the target is computed outside the tape",
        "move all that leads from the sources to the target into the tape's `with` block",
        "the tape does not record this",
    ),
    "op": (
        "the target depends on the sources only through `{name}`, which passes no gradient",
        "compute the target from floats, with ops that have a gradient",
        "the gradient stops here",
    ),
    "numpy": (
        "the target is computed with NumPy, which a tape cannot follow",
        "compute the target with TensorFlow's ops, from the sources on",
        "this is a NumPy array",
    ),
    "unwatched": (
        "the source is no variable, and the tape does not watch it",
        "call the tape's `watch` on the source before it is used",
        "the source is made here",
    ),
}
"""The message, the help and the note for each kind of cut."""


class LostGradient(Rule):
    code = "TF205"
    name = "lost-gradient"
    watches_eager_code = True
    calls = Names("GradientTape: gradient jacobian batch_jacobian", "*: custom_gradient grad_pass_through")
    evidence = (seen.LostGradient(), seen.Telltale("RuntimeError", "non-persistent GradientTape can only"))
    page = Page(
        summary="""
            Reports a gradient that is sure to be `None`, and a second `gradient` of a tape that is not
            persistent.
        """,
        why="""
            A tape knows only the ops that ran inside its `with` block, on variables and watched tensors.
            Where no chain of those leads from a source to the target, it silently gives `None`, and an
            optimizer then raises "No gradients provided for any variable". The chain breaks if:

            - the target, or the forward pass that leads to it, is computed outside the block;
            - it leads through NumPy, a cast to integers, or an op with no gradient, such as `argmax`,
              `round` or `stop_gradient`;
            - the source is a tensor, and the tape watches none;
            - it leads through a traced loop over a Dataset, which becomes an op with no gradient;
            - it leads from one output of a `tf.function` to another, and the tape is outside.

            A tape that is not persistent gives one gradient, and raises `RuntimeError` for the next.
        """,
        bad="""
            import tensorflow as tf

            weight = tf.Variable(1.0)

            @tf.function
            def slope(batches):
                loss = 0.0
                with tf.GradientTape() as tape:
                    for batch in batches:
                        loss += weight * batch
                return tape.gradient(loss, weight)

            slope(tf.data.Dataset.from_tensor_slices([1.0, 2.0]))
        """,
        good="""
            import tensorflow as tf

            weight = tf.Variable(1.0)

            @tf.function
            def slope(batches):
                total = 0.0
                for batch in batches:
                    with tf.GradientTape() as tape:
                        loss = weight * batch
                    total += tape.gradient(loss, weight)
                return total

            slope(tf.data.Dataset.from_tensor_slices([1.0, 2.0]))
        """,
        limits="""
            A broken chain is reported only if every source gets `None` on every path. Code out of sight
            under the tape may use any variable, and so may a later pass of a loop there: either silences
            it, unless the target itself is made outside. Any `custom_gradient` in the program silences it
            too. Tests, and a notebook's lines outside any function or loop, may show a `None` on purpose.
            A loop must be seen to run over a Dataset, and two outputs must come from one tuple.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._seen = Sightings()
        self._has_custom_gradients = False

    def on_attribute(self, event: LibraryAttribute) -> None:
        self._seen.owners[event.owner.allocation] = event.owner
        if event.name == "watch":
            self._seen.watching.add(event.owner)
        elif event.name in ("layers", "get_layer"):
            self._seen.opened.update(event.owner.sublayers())

    def on_store(self, event: Store) -> None:
        if type(event.holder) is Instance and event.holder.is_layer and event.key != "trainable":
            self._seen.opened.add(event.holder)
        self._note_write(event.context)

    def on_item_store(self, event: ItemStore) -> None:
        self._note_write(event.context)

    def on_mutation(self, event: Mutation) -> None:
        self._note_write(event.context)

    def _note_write(self, context: Context) -> None:
        if context.block("tape") and (loop := context.innermost(Loop)):
            tapes = (block.owner for block in context.all(Block) if block.kind == "tape")
            self._seen.looping.update(
                each for each in tapes if type(each) is Instance and each.predates(loop)
            )

    def on_call(self, event: LibraryCall) -> None:
        call, tape = event.call, event.call.receiver
        if call.method in ("custom_gradient", "grad_pass_through"):
            self._has_custom_gradients = True
        elif type(tape) is Instance:
            if type(asked := tape.slots.get(QUESTIONS)) is Items and is_followed(tape, event.context):
                self._check_repeat(event, tape, asked)
                self._check_path(event, tape)
            self._check_graphs(event, tape)

    def _check_repeat(self, event: LibraryCall, tape: Instance, asked: Items) -> None:
        persistent, first = tape.call.get("persistent"), op_of(asked.values[0])
        if asked.length != 2 or tape.call.is_open or not (persistent is None or is_false(persistent)):
            return
        if first is None or not _is_sure_repeat(event, tape, first):
            return
        self.report(
            event.site,
            event.context,
            "this tape has given a gradient already, and is not persistent: this raises `RuntimeError`",
            "make the tape with `persistent=True`",
            notes=[(tape.allocation.site, "the tape is made here")],
            raises=("RuntimeError",),
        )

    def _check_path(self, event: LibraryCall, tape: Instance) -> None:
        call = event.call
        if call.is_open or call.get("unconnected_gradients"):
            return
        if self._has_custom_gradients or _may_be_for_show(event):
            return
        sources = call.get("sources") or call.get("source") or UNKNOWN
        if cut := Question(tape, call.get("target") or UNKNOWN, sources, self._seen).cut():
            message, help, note = _WORDS[cut.kind]
            self.report(
                event.site,
                event.context,
                f"{message.format(name=cut.name)}: the gradient is `None`",
                help,
                notes=[(cut.site, note)],
            )

    def _check_graphs(self, event: LibraryCall, tape: Instance) -> None:
        target, sources = event.call.get("target") or UNKNOWN, event.call.get("sources") or UNKNOWN
        for loop in _dataset_loops(target):
            if tape.predates(loop):
                self.report(
                    loop.site,
                    event.context,
                    "gradients do not flow through a traced loop over a Dataset: the tape gives `None`",
                    "take the gradient inside the loop, and add the gradients up",
                    notes=[(event.site, "the gradient is asked for here")],
                )
        for source in leaves(sources):
            if (output := _only_output(source)) and _is_unrelated(output, target):
                self.report(
                    event.site,
                    event.context,
                    f"to a tape outside `{output.name}`, two of its outputs are unrelated: "
                    "the gradient is `None`",
                    f"move the tape inside `{output.name}`, or take `tf.function` off it",
                )


def _may_be_for_show(event: LibraryCall) -> bool:
    """Tests and lessons ask for a `None` on purpose. In a notebook's own line, it is seen at once."""
    site, context = event.site, event.context
    is_one_off = not (context.innermost(Invocation) or context.innermost(Loop))
    return site.file.is_test or (is_one_off and site.span.cell is not None)


def _is_sure_repeat(event: LibraryCall, tape: Instance, first: Op) -> bool:
    """A test or a handler may choose between two questions, and a loop of unknown length may run once."""
    regions = event.context.since(tape.allocation.time)
    if any(type(region) is Branch and region.is_handler for region in regions):
        return False
    arms = (region for region in first.context.since(tape.allocation.time) if type(region) is Branch)
    if not all(arm.is_decided or arm.on_tensor or event.context.is_in(arm) for arm in arms):
        return False
    loops = [region for region in regions if type(region) is Loop]
    return not loops or first.site != event.site or any((loop.passes or 0) > 1 for loop in loops)


def _dataset_loops(target: Value) -> set[Loop]:
    """Gives the graph loops over a Dataset that compute a part of the target from something watched."""
    loops = set()
    for op in upstream([target]):
        loop = op.context.innermost(Loop) if op.kind == "loop" else None
        if loop and loop.kind == "dataset" and any(map(_is_watched, upstream(op.inputs))):
            loops.add(loop)
    return loops


def _is_watched(op: Op) -> bool:
    """Whether a tape records it: it takes a variable, or what may hide one, as a layer does."""
    if op.kind != "op":
        return op.kind == "watch"
    is_layer = op.call is not None and type(op.call.receiver) is Instance and op.call.receiver.is_layer
    takes_variable = any(
        type(each) is Variable or (isinstance(each, Unknown) and SYMBOLIC in each.marks) for each in op.inputs
    )
    return (is_layer or takes_variable) and bool(op.tapes)


def _is_output(op: Op) -> bool:
    """Whether a `tf.function` returned it to code under a tape."""
    return op.kind == "result" and bool(op.tapes)


def _only_output(source: Value) -> Op | None:
    """Gives the output of a `tf.function` that the source is computed from, if there is just one."""
    near = upstream([source], lambda op: () if op.kind in ("input", "result") else op.inputs)
    outputs = list(filter(_is_output, near))
    return outputs[0] if len(outputs) == 1 else None


def _is_unrelated(output: Op, target: Value) -> bool:
    """Whether the target is computed from another output of the same call, and not from this one."""
    siblings = [op for op in upstream([target]) if op.call is output.call]
    if not siblings or output in siblings:
        return False
    later = upstream([target], lambda op: () if op.call is output.call else inputs_of(op))
    return not any(map(_may_hide_inputs, later))


def _may_hide_inputs(op: Op) -> bool:
    """Whether a taped op may use any tensor: through a callback, or a value whose history is out of sight."""
    if op.kind != "op" or not op.tapes:
        return False
    if op.call and (type(op.call.receiver) is TensorArray or any(map(definition_of, op.call.values))):
        return True
    return any(op_of(each) is None and not _is_plain_data(each) for each in op.inputs)


def _is_plain_data(value: Value) -> bool:
    if type(value) is Tensor:
        return value.certainty is Certainty.TENSOR
    return not isinstance(value, Unknown) or PYTHON_VALUE in value.marks
