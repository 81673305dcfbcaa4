from __future__ import annotations

from collections.abc import Iterator

from tf_lint.analysis import naming
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Block, Context, Invocation, Loop, Trace, Usage
from tf_lint.analysis.events import DatasetPass, LibraryCall
from tf_lint.analysis.objects import Instance, definition_of
from tf_lint.analysis.pipelines import Stage, on_one_path, stages
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import Value, as_int, is_true
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule

_MIXING_LAYERS = Names("keras.layers: AugMix CutMix MixUp Mosaic RandAugment")
_NOISE_LAYERS = Names("keras.layers: Dropout GaussianDropout GaussianNoise")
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
        "Dataset: repeat shuffle", "*: fit evaluate predict", "Generator: normal truncated_normal uniform"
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
            from a `range`, in a Dataset that is enlarged by `repeat`, `concatenate` or `unbatch`, and in one
            that is filtered after the cache. A loop's data counts as validation data by its name.

            The draw must be a stateful one of `tf.random`, `tf.image` or `keras.random`, or a random layer.
            Draws in a `py_function`, and those behind a Python test that cannot be decided, are not seen.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._judging: set[Site] = set()
        """The calls of Keras's loops, for which a fixed Dataset is right unless they train on it."""
        self._generator_draws: dict[Trace, Site] = {}
        """A trace's usages leave out the methods of a `tf.random.Generator`."""

    def on_call(self, event: LibraryCall) -> None:
        call = event.call
        if call.name.startswith("Generator."):
            traces = (trace for trace in event.context.all(Trace) if trace.origin.follows(event.context))
            self._generator_draws |= dict.fromkeys(traces, event.site)
            return
        if call.method in ("repeat", "shuffle"):
            self._check_repeat(event)
            return
        self._judging.add(event.site)
        if call.method == "fit" and (dataset := call.get("x")):
            epochs = call.given("epochs")
            has_epochs = epochs is not None and as_int(epochs) not in (0, 1)
            has_epochs &= not call.given("steps_per_epoch")  # the epochs then share one pass
            for cache, between in _caches(dataset):
                if has_epochs or any(map(_repeats, between)) or any(_loops_around(event.context, cache)):
                    self._check(cache, event.context, (event.site, "each epoch reads the cache"))

    def _check_repeat(self, event: LibraryCall) -> None:
        """With no reader in sight, a shuffle shows that the rows are for training."""
        for cache, between in _caches(event.result):
            repeat = next(filter(_repeats, between), None)
            shuffle = next((stage for stage in stages(event.result) if stage.method == "shuffle"), None)
            if repeat and shuffle and not _is_held_out(cache, event.context):
                note = (repeat.site, "this reads the cache again")
                self._check(cache, repeat.context, note, shuffle.context)

    def on_dataset_pass(self, event: DatasetPass) -> None:
        for cache, between in _caches(event.dataset):
            is_shuffled = any(stage.shuffles for stage in stages(event.dataset))
            loops = _loops_around(event.context, cache) if event.is_whole else ()
            has_epochs = any(map(_repeats, between)) or any(is_shuffled or _counts(loop) for loop in loops)
            if has_epochs and not _is_held_out(cache, event.context, event.site):
                self._check(cache, event.context, (event.site, "the cache is read here"), is_loop=True)

    def _check(
        self, cache: Stage, reader: Context, note: tuple[Site, str], *others: Context, is_loop: bool = False
    ) -> None:
        if any(stage.method in _MAKES_ROWS for stage in stages(cache.dataset)):
            return
        for stage in stages(cache.op.inputs[0], _keeps_rows):
            draw = self._draw_in(stage.dataset.traces[-1]) if stage.method == "map" else None
            if draw and on_one_path(stage.context, cache.context, reader, *others):
                self.report(
                    cache.site,
                    cache.context,
                    "this caches the results of a random `map`, so every pass repeats the first pass's draws",
                    "cache before the random `map`; if it also loads the rows, split it in two",
                    notes=[(draw, "the draw"), note],
                    unless=lambda: is_loop and note[0] in self._judging,
                )
                return

    def _draw_in(self, callback: Trace) -> Site | None:
        """Finds a draw of a `map`. One whose function ignores its rows makes them up."""
        function = definition_of(callback.target)
        if function and not any(map(function.site.reads_of, function.parameter_names)):
            return None
        return next((usage.site for usage in _draws(callback)), self._generator_draws.get(callback))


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


def _is_held_out(cache: Stage, reader: Context, *places: Site) -> bool:
    running = [*cache.context.all(Invocation), *reader.all(Invocation)]
    written = [name for site in (cache.op.site, *places) for name in site.mentioned_names()]
    return any(map(naming.is_held_out, [*written, *(each.function.name for each in running)]))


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
