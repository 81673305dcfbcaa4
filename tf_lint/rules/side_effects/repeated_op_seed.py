from __future__ import annotations

from tf_lint.analysis.context import Trace
from tf_lint.analysis.events import LibraryCall, Replay
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import Names
from tf_lint.analysis.tensors import shape_of
from tf_lint.analysis.values import as_int, is_none
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule

_GLOBAL_SEEDS = Names("tf.random: set_seed", "keras.utils: set_random_seed")
_PAIRING = Names("tf.random: shuffle")


class RepeatedOpSeed(Rule):
    code = "TF108"
    name = "repeated-op-seed"
    severity = "warning"
    watches_eager_code = True
    evidence = (seen.SharedSeed(), seen.RepeatsEachPass(), seen.ConstantSeed())
    page = Page(
        summary="""
            Reports random ops in one graph that share a `seed=`, and a Dataset whose `map` repeats its
            draws on each pass because of a global seed.
        """,
        why="""
            In a graph, two ops with one seed give the same numbers, though eagerly they differ. One source
            line is enough, if it is traced twice. After `tf.random.set_seed`, a `map` starts from the same
            state on every pass, so an unshuffled Dataset gets the same augmentation in each epoch.
        """,
        bad="""
            import tensorflow as tf

            @tf.function
            def points():
                xs = tf.random.uniform([8], seed=1)
                ys = tf.random.uniform([8], seed=1)
                return xs, ys

            points()
        """,
        good="""
            import tensorflow as tf

            @tf.function
            def points():
                xs = tf.random.uniform([8], seed=1)
                ys = tf.random.uniform([8], seed=2)
                return xs, ys

            points()
        """,
        limits="""
            Deliberate pairing is left alone: `tf.image.random_*`, `tf.random.shuffle`, and a scalar drawn
            by a helper that is called on two inputs. Only seeds whose value is known are compared.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._seeded: dict[tuple[Trace, int], LibraryCall] = {}
        self._map_draws: dict[Trace, LibraryCall] = {}
        self._passes: dict[Trace, Replay] = {}
        self._global_seed: Site | None = None

    def on_call(self, event: LibraryCall) -> None:
        call, trace = event.call, event.context.innermost(Trace)
        if call.name in _GLOBAL_SEEDS and not is_none(call.first):
            self._global_seed = event.site
        if trace is None or event.context.xla or event.context.is_lifted or not call.is_stateful_random:
            return
        if trace.kind == "dataset" and self._global_seed:
            self._map_draws.setdefault(trace, event)
        seed = as_int(call.get("seed"))
        if seed is None or call.name in _PAIRING or call.name.startswith("tf.image."):
            return
        first = self._seeded.setdefault((trace, seed), event)
        is_paired_coin = first.site == event.site and shape_of(event.result) == ()
        if first is not event and not is_paired_coin and not first.context.excludes(event.context):
            is_one_line = first.site == event.site
            self.report(
                event.site,
                event.context,
                f"this op is added to the graph twice with seed {seed}, and both copies draw the same numbers"
                if is_one_line
                else f"two ops in one graph have seed {seed}, so they draw the same numbers",
                f"give each op its own seed, or drop `seed=` and call `{event.site.tf}.random.set_seed` once",
                notes=[] if is_one_line else [(first.site, "the other op")],
            )

    def on_replay(self, event: Replay) -> None:
        draw = self._map_draws.get(event.trace)
        if (
            draw is None
            or event.dataset is None
            or event.dataset.is_shuffled
            or event.context.trace
            or not event.is_whole_pass
        ):
            return
        first = self._passes.setdefault(event.trace, event)
        if first is not event and self._global_seed and not first.context.excludes(event.context):
            self.report(
                draw.site,
                draw.context,
                "with a global seed, "
                "this draws the same numbers for the same elements on every pass over the Dataset",
                "shuffle or `repeat` before the `map`, "
                "or use a stateless op with a seed that changes on each pass",
                notes=[(self._global_seed, "the global seed"), (event.site, "the Dataset is read again")],
            )
