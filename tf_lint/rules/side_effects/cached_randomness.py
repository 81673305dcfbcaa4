from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from tf_lint.analysis import naming
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Block, Branch, Context, Invocation, Loop, Trace, Usage
from tf_lint.analysis.events import DatasetPass, LibraryCall
from tf_lint.analysis.lineage import upstream
from tf_lint.analysis.objects import Instance, definition_of, exact_items
from tf_lint.analysis.pipelines import Stage, final_use, on_one_path, stages
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import UNKNOWN, Op, Value, as_int, is_true, op_of
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule

_MIXING_LAYERS = Names("keras.layers: AugMix CutMix MixUp Mosaic RandAugment")
_NOISE_LAYERS = Names("keras.layers: Dropout GaussianDropout GaussianNoise")
_UPDATES = Names("*: apply_gradients minimize train_on_batch", "Optimizer: apply")
# With one of these, the rows are made up, or several draws for each row are kept on purpose.
_MAKES_ROWS = ("range", "counter", "random", "from_tensors", "repeat", "concatenate")
_SPREADS_ROWS = ("unbatch", "flat_map", "interleave", "apply")


class CachedRandomness(Rule):
    code = "TF110"
    name = "cached-randomness"
    watches_eager_code = True
    needs_graph = False
    applies_to_tests = False
    calls = Names(
        "Dataset: repeat shuffle",
        "Generator: normal truncated_normal uniform",
        "*: apply_gradients minimize train_on_batch fit evaluate predict test_on_batch predict_on_batch",
        "Optimizer: apply",
        "Model: __call__",
    )
    evidence = (seen.CachedDraws(),)
    page = Page(
        summary="""
            Reports a `cache()` after a `map` that draws random numbers, in a Dataset that is read more than
            once: by `fit` with several epochs, by a loop of epochs, or through `repeat`.
        """,
        why="""
            Only the first pass runs the `map`. Each later epoch gets the same flips, crops and noise from the
            cache, so the model sees one version of each row, and overfits as if nothing were augmented.
            Nothing raises, and a seed makes no difference.
        """,
        bad="""
            import tensorflow as tf

            pictures = tf.data.Dataset.from_tensor_slices(tf.random.uniform([32, 8, 8, 3]))
            batches = pictures.map(tf.image.random_flip_left_right).cache().batch(8)
            for epoch in range(3):
                for batch in batches:
                    print(tf.reduce_mean(batch[:, :, 0]))
        """,
        good="""
            import tensorflow as tf

            pictures = tf.data.Dataset.from_tensor_slices(tf.random.uniform([32, 8, 8, 3]))
            batches = pictures.cache().map(tf.image.random_flip_left_right).batch(8)
            for epoch in range(3):
                for batch in batches:
                    print(tf.reduce_mean(batch[:, :, 0]))
        """,
        limits="""
            Draws that are kept on purpose are left alone: in data for validation, in rows that are made up
            from a `range`, in targets alone, in a Dataset that is enlarged by `repeat`, `concatenate` or
            `unbatch`, and in one that is filtered or drawn for again after the cache.

            A loop counts if it has no `break` and updates weights, or if the program runs no model. With no
            reader in sight, a Dataset counts if it is shuffled and repeated, no option decides on the cache,
            and no name marks it as validation data.

            The draw must be a stateful one of `tf.random`, `tf.image` or `keras.random`, or a random layer.
            Draws in a `py_function`, and those behind a Python test that cannot be decided, are not seen.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._runs_a_model = False
        self._training_loops: set[Site] = set()
        """What the loops iterate in which weights are updated."""
        self._judged: set[Op] = set()
        """The caches that Keras judges a model on, for which fixed draws are right."""
        self._generator_draws: dict[Trace, Site] = {}
        """A trace's usages leave out the methods of a `tf.random.Generator`."""

    def on_call(self, event: LibraryCall) -> None:
        call = event.call
        if call.name.startswith("Generator."):
            traces = (trace for trace in event.context.all(Trace) if trace.origin.follows(event.context))
            self._generator_draws |= dict.fromkeys(traces, event.site)
        elif call.name.startswith("Dataset."):
            self._check_repeat(event)
        elif not any(trace.kind == "dataset" for trace in event.context.all(Trace)):  # not one that augments
            self._runs_a_model = True
            if call.name in _UPDATES:
                loops = event.context.all(Loop)
                self._training_loops |= {loop.site for loop in loops if not loop.is_over_epochs}
            if judged := call.get("validation_data" if call.method == "fit" else "x"):
                self._judged |= {stage.op for stage in stages(judged) if stage.method == "cache"}
            if call.method == "fit":
                self._check_fit(event)

    def _check_fit(self, event: LibraryCall) -> None:
        call, model = event.call, event.call.receiver
        epochs = call.given("epochs")
        has_epochs = epochs is not None and as_int(epochs) not in (0, 1)
        has_epochs &= not call.given("steps_per_epoch")  # the epochs then share one pass
        for cache, between in _caches(call.get("x") or UNKNOWN):
            loops = filter(_counts, _loops_around(event.context, cache))
            goes_on = any(type(model) is not Instance or model.predates(loop) for loop in loops)
            if has_epochs or goes_on or any(map(_repeats, between)):
                self._check(cache, between, [event.context], (event.site, "each epoch reads the cache"))

    def _check_repeat(self, event: LibraryCall) -> None:
        """With no reader in sight, a shuffle shows that the rows are for training."""
        for cache, between in _caches(event.result):
            repeat = next(filter(_repeats, between), None)
            shuffle = next((stage for stage in stages(event.result) if stage.method == "shuffle"), None)
            if not repeat or not shuffle or _is_held_out(cache, event.context, event.site):
                continue
            # An option that turns on the cache and not the shuffle may be meant for validation.
            if all(map(shuffle.context.is_in, cache.context.all(Branch))):
                note = (repeat.site, "this reads the cache again")
                unless = partial(self._judged.__contains__, cache.op)
                self._check(cache, between, [repeat.context, shuffle.context], note, unless)

    def on_dataset_pass(self, event: DatasetPass) -> None:
        def only_judges() -> bool:
            return self._runs_a_model and event.site not in self._training_loops

        for cache, between in _caches(event.dataset):
            is_shuffled = any(stage.shuffles for stage in stages(event.dataset))
            loops = _loops_around(event.context, cache) if _fills_cache(event) else ()
            has_epochs = any(map(_repeats, between)) or any(is_shuffled or _counts(loop) for loop in loops)
            if has_epochs and not _is_held_out(cache, event.context, event.site):
                note = (event.site, "the cache is read here")
                self._check(cache, between, [event.context], note, only_judges)

    def _check(
        self,
        cache: Stage,
        later: list[Stage],
        readers: list[Context],
        note: tuple[Site, str],
        unless: Callable[[], bool] | None = None,
    ) -> None:
        # Whoever draws again after the cache has chosen which draws to keep.
        if any(map(self._draw_in, later)) or any(
            each.method in _MAKES_ROWS for each in stages(cache.dataset)
        ):
            return
        for stage in stages(cache.op.inputs[0], _keeps_rows):
            if (draw := self._draw_in(stage)) and on_one_path(stage.context, cache.context, *readers):
                self.report(
                    cache.site,
                    cache.context,
                    "this caches the results of a random `map`, so every pass repeats the first pass's draws",
                    "cache before the random `map`; if it also loads the rows, split it in two",
                    notes=[(draw, "the draw"), note],
                    unless=unless,
                )
                return

    def _draw_in(self, stage: Stage) -> Site | None:
        """Finds a draw of a `map`. One whose function ignores its rows makes them up."""
        if stage.method != "map":
            return None
        callback = stage.dataset.traces[-1]
        function = definition_of(callback.target)
        if function and not any(map(function.site.reads_of, function.parameter_names)):
            return None
        draws = (usage.site for usage in _draws(callback) if not _makes_targets(usage, callback))
        return next(draws, self._generator_draws.get(callback))


def _makes_targets(draw: Usage, callback: Trace) -> bool:
    """Whether a draw goes into the targets and not into the inputs, as label noise does."""
    row, op = exact_items(callback.result), op_of(draw.value or UNKNOWN)
    return bool(row and op and op in upstream(row[1:]) and op not in upstream(row[:1]))


def _fills_cache(event: DatasetPass) -> bool:
    """TensorFlow throws away a cache that a `break` leaves half filled."""
    use = final_use(event.site)
    return event.is_whole and not (use.kind == "iterated" and use.site.has_break)


def _caches(dataset: Value) -> Iterator[tuple[Stage, list[Stage]]]:
    """Yields each cache that a pass reads, with the stages between the two."""
    later = list(stages(dataset, _reads_all))
    for cache in later:
        if cache.method == "cache":
            yield cache, [each for each in later if any(cache.op is up.op for up in stages(each.dataset))]


def _reads_all(stage: Stage) -> bool:
    """TensorFlow throws away a cache that a `take` leaves half filled."""
    if stage.method == "take":
        return any(map(_repeats, stages(stage.dataset)))
    return stage.method not in ("cache", "concatenate", "filter")


def _repeats(stage: Stage) -> bool:
    return stage.method == "repeat" and as_int(stage.call.get("count")) not in (0, 1)


def _keeps_rows(stage: Stage) -> bool:
    """`take(1).cache()` makes one batch stand in for the data, to measure speed or to overfit."""
    is_sample = stage.method == "take" and as_int(stage.call.first) == 1
    return not is_sample and stage.method not in ("cache", *_SPREADS_ROWS)


def _loops_around(context: Context, cache: Stage) -> Iterator[Loop]:
    """Yields the loops that read one cache again and again."""
    for loop in context.all(Loop):
        if loop.passes != 1 and not loop.is_over_epochs and not cache.context.is_in(loop):
            yield loop


def _counts(loop: Loop) -> bool:
    """Whether it counts passes, as epochs do, and does not go through the models that are compared."""
    return loop.site.is_comparison or any(name in ("range", "trange") for name in loop.site.mentioned_names())


def _is_held_out(cache: Stage, reader: Context, place: Site) -> bool:
    """Asks the words of the pipeline, of the calls that lead to it, and of the names that it is given."""
    running = [*cache.context.all(Invocation), *reader.all(Invocation)]
    sites = [cache.op.site, place, *(each.site for each in running if not each.is_entry)]
    sites += [use.site for use in map(final_use, sites) if use.site.last_name]
    texts = [" ".join([*site.mentioned_names(), *site.literal_texts()]) for site in sites]
    return any(map(naming.is_held_out, [*texts, *(each.function.name for each in running)]))


def _draws(callback: Trace) -> Iterator[Usage]:
    usages = list(callback.sure_usages())
    modes = {usage.site: mode for usage in usages if usage.call and (mode := usage.call.given("training"))}
    for usage in usages:
        callers = (usage.site, *(running.site for running in usage.context.all(Invocation)))
        mode = next((modes[site] for site in callers if site in modes), None)
        if usage.call and (_is_draw(usage.call) or _is_random_layer(usage, mode)):
            yield usage


def _is_draw(call: Call) -> bool:
    """Keras's functions are stateless if their seed is a number."""
    if call.name.startswith("keras.random."):
        return not call.is_open and type(call.given("seed")) in (Instance, type(None))
    return call.is_stateful_random


def _is_random_layer(usage: Usage, training: Value | None) -> bool:
    """Augmenting layers draw unless they are told not to, and those that add noise only if they are told."""
    layer = usage.value
    if usage.kind != "layer" or type(layer) is not Instance or layer.cls:
        return False
    augments = layer.api.startswith("keras.layers.Random") or layer.api in _MIXING_LAYERS
    if training is not None:
        return is_true(training) and (augments or layer.api in _NOISE_LAYERS)
    # A functional model of Keras 2 hands its layers a mode of its own.
    models = (block.owner for block in usage.context.all(Block) if block.kind == "model")
    return augments and all(type(model) is Instance and model.api == "keras.Sequential" for model in models)
