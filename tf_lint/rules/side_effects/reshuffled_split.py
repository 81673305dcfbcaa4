from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from tf_lint.analysis import naming
from tf_lint.analysis.call import Argument
from tf_lint.analysis.context import Invocation
from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.objects import Container, Instance, definition_of
from tf_lint.analysis.pipelines import ROW_BY_ROW, Stage, final_use, on_one_path, stages
from tf_lint.analysis.shapes import rank
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import Names
from tf_lint.analysis.tensors import shape_of
from tf_lint.analysis.values import UNKNOWN, Dataset, Op, Value, as_int, is_one_tensor
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule

# After these, a pass still gets the rows in the order of a shuffle that has run for it.
_KEEPS_ORDER = ROW_BY_ROW | {"filter", "take", "skip", "enumerate", "unbatch", "flat_map", "interleave"}
_KEEPS_PAIRS = (ROW_BY_ROW - {"map"}) | {"shuffle", "repeat", "cache", "take", "skip"}
_FILLS = frozenset(["zeros", "zeros_like", "ones", "ones_like", "fill", "full"])


class ReshuffledSplit(Rule):
    code = "TF111"
    name = "reshuffled-split"
    watches_eager_code = True
    needs_graph = False
    applies_to_tests = False
    calls = Names("Dataset: take skip", "tf.data.Dataset: zip", "Model: fit", "*: set_seed set_random_seed")
    evidence = (seen.ReshuffledParts(),)
    page = Page(
        summary="""
            Reports a shuffle that runs anew for parts that must fit together: the `take` and the `skip` that
            split one Dataset, or Datasets that are then zipped row by row. `list_files` and Keras's
            `image_dataset_from_directory` and its kin shuffle too, unless they get `shuffle=False`.
        """,
        why="""
            Each reader of a shuffled Dataset gets an order of its own, with or without a seed. So `take` and
            `skip` overlap, the model is trained on its validation rows, and its scores are too good. A `zip`
            pairs inputs with the labels of other rows. Nothing raises.
        """,
        bad="""
            import tensorflow as tf

            rows = tf.data.Dataset.range(100).shuffle(100, seed=1)
            training, validation = rows.take(80), rows.skip(80)
            print(set(training.as_numpy_iterator()) & set(validation.as_numpy_iterator()))
        """,
        good="""
            import tensorflow as tf

            rows = tf.data.Dataset.range(100).shuffle(100, seed=1, reshuffle_each_iteration=False)
            training, validation = rows.take(80).shuffle(80), rows.skip(80)
            print(set(training.as_numpy_iterator()) & set(validation.as_numpy_iterator()))
        """,
        limits="""
            A split is a `take` and a `skip` of one Dataset with the same count, other than 1. A `take` that
            a `for` reads on the spot is a preview. A `cache()` after the shuffle is trusted, though it fixes
            the order only once a pass has read it to the end. A pattern that may have a wildcard is taken to
            list several files.

            Rows are also zipped at random on purpose, as for MixUp or a CycleGAN. So a `zip` is reported only
            if its parts are different `map`s of one shuffled Dataset, if one part is named as labels or
            masks, or if two shuffled parts differ in rank or are the inputs and targets of Keras's own `fit`.
            Masks that are meant to fall at random, as for inpainting, need a `noqa`. Two shuffles with one
            seed stay in step, and are left alone, as are two in a program that sets the global seed again.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._cuts: dict[Op, list[LibraryCall]] = defaultdict(list)
        """The calls of `take` and `skip`, by what made the rows that they cut."""
        self._seedings: set[tuple[Site | None, ...]] = set()
        """Where the global seed is set, each with the calls that lead there."""

    def on_call(self, event: LibraryCall) -> None:
        call = event.call
        if call.method.endswith("_seed"):
            self._seedings.add((event.site, *(each.site for each in event.context.all(Invocation))))
        elif call.method == "zip":
            self._check_zip(next(stages(event.result)), is_fitted=False)
        elif call.method != "fit":
            self._check_cut(event)
        elif type(call.receiver) is Instance and call.receiver.cls is None and (data := call.get("x")):
            for stage in stages(data, lambda stage: stage.method in _KEEPS_PAIRS):
                if stage.method == "zip" and len(stage.op.inputs) == 2:
                    self._check_zip(stage, is_fitted=True)

    def _check_cut(self, event: LibraryCall) -> None:
        rows = _before_maps(event.call.receiver)
        if rows is None or not (shuffles := list(_live_shuffles(event.call.receiver))):
            return
        for other in self._cuts[rows]:
            take, skip = (event, other) if event.call.method == "take" else (other, event)
            if other.call.method == event.call.method or not _is_split(take, skip):
                continue
            for shuffle in shuffles:
                if on_one_path(shuffle.context, take.context, skip.context):
                    self._report_split(shuffle, take.site.method_name, skip.site.method_name)
        self._cuts[rows].append(event)

    def _report_split(self, shuffle: Stage, take: Site, skip: Site) -> None:
        fixed = "`reshuffle_each_iteration=False`"
        helps = {
            "shuffle": f"pass {fixed}, and shuffle the training part again after the split",
            "list_files": f"pass `shuffle=False`, and add a `shuffle` with {fixed} before the split",
        }
        self.report(
            shuffle.site,
            shuffle.context,
            "this shuffles anew for the `take` and for the `skip`, so the two parts share rows",
            # With `shuffle=False`, each of Keras's batches would hold one class.
            helps.get(
                shuffle.method, 'let Keras split it, with `validation_split`, `subset="both"` and a `seed`'
            ),
            notes=[(take, "one part"), (skip, "the other part")],
        )

    def _check_zip(self, zipped: Stage, is_fitted: bool) -> None:
        parts = zipped.op.inputs
        names = _written_parts(zipped)
        for one, other in combinations(range(len(parts)), 2):
            left, right = (list(_live_shuffles(parts[index])) for index in (one, other))
            labels = [parts[i] for i in (one, other) if len(names) == len(parts) and _are_labels(names[i])]
            is_labelled = len(labels) == 1 and _belong_to_other_rows(labels[0])
            if {stage.op for stage in left} & {stage.op for stage in right}:
                # Each part reads the one shuffle for itself, so not even a seed keeps them in step.
                is_wrong = len(left) == len(right) == 1 and _are_other_views(parts[one], parts[other])
            elif left and right:
                belong_together = is_labelled or is_fitted or _differ_in_rank(parts[one], parts[other])
                is_wrong = belong_together and self._have_other_seeds(left[0], right[0])
            else:
                is_wrong = is_labelled and _is_in_order(parts[other] if left else parts[one])
            if is_wrong and (shuffles := [*left, *right]):
                self._report_zip(shuffles, zipped)

    def _have_other_seeds(self, one: Stage, other: Stage) -> bool:
        seeds = [stage.call.given("seed") for stage in (one, other)]
        if seeds == [None, None]:  # a global seed that is set before each gives both the same
            return len(self._seedings) < 2
        numbers = set(map(as_int, seeds))
        return None in seeds or (None not in numbers and len(numbers) > 1)

    def _report_zip(self, shuffles: list[Stage], zipped: Stage) -> None:
        first = shuffles[0]
        if on_one_path(zipped.context, *(stage.context for stage in shuffles)):
            self.report(
                first.site,
                first.context,
                "this shuffles one part of a `zip` by itself, so rows are paired with the wrong partners",
                "`zip` first, and shuffle the pairs"
                if first.method == "shuffle"
                else "pass `shuffle=False`, `zip` the parts in order, and shuffle the pairs",
                notes=[(zipped.site, "the parts are paired here")],
            )


def _live_shuffles(dataset: Value) -> Iterator[Stage]:
    """Yields the shuffles that run again for each pass over a Dataset."""

    def passes(stage: Stage) -> bool:
        return stage.method in _KEEPS_ORDER or stage.method in ("shuffle", "zip")

    # A shuffle inside a callback starts afresh for each row, so a seed fixes its order.
    return (stage for stage in stages(dataset, passes) if stage.shuffles and not _is_in_callback(stage))


def _is_in_callback(stage: Stage) -> bool:
    return stage.context.trace is not None and stage.context.trace.kind == "dataset"


def _before_maps(dataset: Value) -> Op | None:
    """Gives what made the rows, before any `map` or `batch` of them."""
    op = dataset.op if type(dataset) is Dataset else None
    while op and op.call and op.call.method in ROW_BY_ROW and type(earlier := op.inputs[0]) is Dataset:
        op = earlier.op
    return op


def _is_split(take: LibraryCall, skip: LibraryCall) -> bool:
    """Whether the `skip` leaves out what the `take` has. A `take(1)` only looks at an example."""
    if final_use(take.site).kind == "iterated" or _batchings(take) != _batchings(skip):
        return False
    taken, skipped = take.call.first_argument, skip.call.first_argument
    count, other = as_int(taken.value), as_int(skipped.value)
    if count is not None and other is not None:
        return count > 1 and (count == other or (count < other and _adds_to(skipped, taken)))
    is_one_value = taken.value.symbol is not None and taken.value.symbol is skipped.value.symbol
    return count != 1 and (is_one_value or _adds_to(skipped, taken))


def _batchings(cut: LibraryCall) -> int:
    """Counts the stages that make it count batches, and not rows."""
    return sum("batch" in stage.method for stage in stages(cut.call.receiver or UNKNOWN))


def _adds_to(total: Argument, part: Argument) -> bool:
    """Whether a count is written as another one, or adds to it, as `test + held` does."""
    if total.site is None or part.site is None or total.site.function != part.site.function:
        return False
    terms = [total.site]
    for term in terms:
        if (operation := term.as_operation()) and term.code_after(operation.left).lstrip(") ").startswith(
            "+"
        ):
            terms += [operation.left, operation.right]
    return any(map(part.site.is_same_code, terms))


def _written_parts(zipped: Stage) -> list[Site]:
    written = [argument.site for argument in zipped.call.arguments if argument.site]
    sequence = written[0].as_sequence() if written else None
    return list(sequence.elements) if sequence else written


def _are_labels(part: Site) -> bool:
    """Asks the name that a chain such as `labels.shuffle(9)` starts with."""
    while part.as_call() and part.receiver:
        part = part.receiver
    return naming.names_labels(part.last_name or "")


def _belong_to_other_rows(labels: Value) -> bool:
    """Rows that bring their inputs along do not, nor do labels that are all alike, such as `tf.ones(9)`."""
    if type(labels) is Dataset and type(labels.element) is Container:
        return False
    sources = (stage for stage in stages(labels) if stage.method == "from_tensor_slices")
    return not any(
        site and _is_constant(site) for site in (each.call.first_argument.site for each in sources)
    )


def _is_constant(array: Site) -> bool:
    if len(values := array.assigned_values) == 1:
        array = values[0]
    operation = array.as_operation()
    repeated = operation.left.as_sequence() if operation else None
    return array.callee.last_name in _FILLS or (repeated is not None and len(repeated.elements) == 1)


def _are_other_views(one: Value, other: Value) -> bool:
    """Whether two functions pick from the same rows. A Dataset zipped with itself mixes them on purpose."""
    left, right = (
        [
            (definition_of(stage.call.first) or stage.op).site
            for stage in stages(part, lambda stage: stage.method in ROW_BY_ROW)
            if stage.method == "map"
        ]
        for part in (one, other)
    )
    return all(
        any(not any(map(site.is_same_code, theirs)) for site in own)
        for own, theirs in ((left, right), (right, left))
    )


def _differ_in_rank(*parts: Value) -> bool:
    """Rows that are mixed on purpose are of one kind, where inputs and their labels seldom are."""
    rows = [part.element for part in parts if type(part) is Dataset and is_one_tensor(part.element)]
    return len({rank(shape_of(row)) for row in rows} - {None}) > 1


def _is_in_order(dataset: Value) -> bool:
    """Whether the rows are seen to come as they were given."""
    sources = [stage for stage in stages(dataset) if stage.method not in ROW_BY_ROW]
    return len(sources) == 1 and sources[0].method == "from_tensor_slices"
