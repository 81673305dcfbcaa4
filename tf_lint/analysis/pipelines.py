"""Questions about the stages of a `tf.data` pipeline, answered by following a Dataset's `Op` back."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Context
from tf_lint.analysis.site import Site, Use
from tf_lint.analysis.values import Dataset, Op, Value, as_int, as_str, is_true

ROW_BY_ROW = frozenset(["map", "batch", "padded_batch", "prefetch", "with_options"])
"""These methods leave the rows in their order, and drop none."""
_WRAPPERS = ("enumerate", "tqdm")


@dataclass(frozen=True, eq=False)
class Stage:
    """One call in a pipeline, such as `rows.batch(8)`, with the Dataset that it gave."""

    dataset: Dataset
    op: Op
    call: Call

    @property
    def method(self) -> str:
        return self.call.method

    @property
    def context(self) -> Context:
        return self.op.context

    @property
    def site(self) -> Site:
        return self.op.site.method_name

    @property
    def shuffles(self) -> bool:
        """Whether it gives its rows in another order on each pass."""
        call = self.call
        if call.is_open:
            return False
        if self.method == "shuffle":
            anew = call.given("reshuffle_each_iteration")
            return (anew is None or is_true(anew)) and as_int(call.get("buffer_size")) != 1
        # Of `subset="both"`, Keras leaves one part in order.
        subset = call.given("subset")
        is_listing = self.method == "list_files" or self.method.endswith("_dataset_from_directory")
        option = call.given("shuffle")
        is_on = (option is None or is_true(option)) and (not subset or bool(as_str(subset)))
        return is_listing and is_on and not _is_one_file(call.get("file_pattern"))


def _is_one_file(pattern: Value | None) -> bool:
    text = as_str(pattern)
    return text is not None and set(text).isdisjoint("*?[")


def stages(value: Value, passes: Callable[[Stage], bool] = lambda _: True) -> Iterator[Stage]:
    """Yields the stages that lead to a Dataset, on any path, the last first.

    The search goes on past those that `passes` accepts.
    """
    waiting, seen = [value], set[Op]()
    while waiting:
        dataset = waiting.pop()
        if type(dataset) is not Dataset or (op := dataset.op) is None or op in seen:
            continue
        seen.add(op)
        if op.call is not None:
            stage = Stage(dataset, op, op.call)
            yield stage
            if not passes(stage):
                continue
        waiting += reversed(op.inputs)


def final_use(site: Site) -> Use:
    """Tells what is done with the pipeline that a link belongs to, past calls such as `enumerate`."""
    use = site.use()
    while use.kind in ("receiver", "callee") or (
        use.kind == "argument" and use.site.callee.name in _WRAPPERS
    ):
        use = use.site.use()
    return use


def on_one_path(*contexts: Context) -> bool:
    """Whether one of these places is reached only by way of all the others' tests.

    Two options that are tested apart may never be set together, so their places are not.
    """
    return any(all(one.follows(other) and not one.excludes(other) for other in contexts) for one in contexts)
