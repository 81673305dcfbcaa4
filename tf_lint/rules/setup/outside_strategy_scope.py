from __future__ import annotations

import re
from dataclasses import replace

from tf_lint.analysis.context import Block, Context, Invocation
from tf_lint.analysis.events import LibraryAttribute, LibraryCall
from tf_lint.analysis.objects import Instance
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import Value
from tf_lint.analysis.world import World
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule

_REPLICATING = re.compile(r"(Mirrored|TPU|CentralStorage|ParameterServer)Strategy$")


class OutsideStrategyScope(Rule):
    code = "TF703"
    name = "outside-strategy-scope"
    raises = ("RuntimeError", "ValueError", "InvalidArgumentError")
    watches_eager_code = True
    calls = Names("Model: fit train_on_batch evaluate predict", "Optimizer: apply_gradients apply")
    evidence = (
        seen.OutsideStrategy(
            seen.Telltale("RuntimeError", "Mixing different tf.distribute.Strategy objects", "later")
        ),
        seen.OutsideStrategy(
            seen.Raises(
                "RuntimeError|ValueError|InvalidArgumentError",
                "[Ss]trategy|colocate_vars_with|[Rr]eplica",
                "later",
            )
        ),
    )
    page = Page(
        summary="""
            Reports a model and its optimizer that train together, when only one of them was made in the
            strategy's scope, and a model that meets two strategies.
        """,
        why="""
            Variables are mirrored only if their owner is made in the scope. When mirrored and plain ones
            meet, the first training step raises. `compile("adam")` makes the optimizer where it stands.

            A second strategy object is another strategy, even on the same devices. A model from the scope
            of the first raises in the scope of the second, and with an optimizer from there.
        """,
        bad="""
            import keras
            import numpy as np
            import tensorflow as tf

            cpu = tf.config.list_physical_devices("CPU")[0]
            tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
            strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])

            model = keras.Sequential([keras.Input([2]), keras.layers.Dense(1)])
            with strategy.scope():
                model.compile("adam", "mse")
            model.fit(np.ones((8, 2)), np.ones((8, 1)), verbose=0)
        """,
        good="""
            import keras
            import numpy as np
            import tensorflow as tf

            cpu = tf.config.list_physical_devices("CPU")[0]
            tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
            strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])

            with strategy.scope():
                model = keras.Sequential([keras.Input([2]), keras.layers.Dense(1)])
                model.compile("adam", "mse")
            model.fit(np.ones((8, 2)), np.ones((8, 1)), verbose=0)
        """,
        limits="""
            The strategy, the model, the optimizer and the training must all be in sight. Keras 2 accepts an
            optimizer from outside the scope, so there only a model is reported.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._trained: dict[Block, Instance] = {}

    def on_attribute(self, event: LibraryAttribute) -> None:
        replica = event.context.block("replica")
        if replica and event.owner.is_layer and event.name.startswith("trainable_"):
            self._trained[replica] = event.owner

    def on_call(self, event: LibraryCall) -> None:
        call, owner = event.call, event.call.receiver
        if call.name.startswith("Model.") and type(owner) is Instance:
            optimizer = owner.slots.get("optimizer")
            if call.method in ("fit", "train_on_batch"):
                self._compare(event, owner, optimizer)
            if call.method != "train_on_batch":
                self._check_same_strategy(event, owner, event.context)
            if call.method == "fit" and type(optimizer) is Instance:
                self._check_same_strategy(event, owner, optimizer.allocation.context)
        elif call.name.startswith("Optimizer.") and (replica := event.context.block("replica")):
            self._compare(event, self._trained.get(replica), owner)

    def _check_same_strategy(self, event: LibraryCall, model: Instance, other: Context) -> None:
        one, another = _strategy_of(model.allocation.context), _strategy_of(other)
        if one is None or another is None or one is another or model.is_synthetic:
            return
        older, newer = sorted((one.allocation, another.allocation), key=lambda made: made.time)
        site, context = newer.site, newer.context
        calls = [each for each in context.all(Invocation) if not event.context.is_in(each)]
        if calls and older.site == site:  # a helper is not at fault, but the second call of it
            site = calls[-1].site
            context = replace(context, regions=tuple(filter(event.context.is_in, context.regions)))
        self.report(
            site,
            context,
            f"this makes a second strategy, and a model meets both: `{event.call.method}` raises",
            "make the strategy once, and use that object throughout",
            notes=[(model.allocation.site, "the model is made here"), (event.site, "the two meet here")],
            raised_in=event.context,
        )

    def _compare(self, event: LibraryCall, model: Value | None, optimizer: Value | None) -> None:
        if type(model) is not Instance or type(optimizer) is not Instance:
            return
        for inside, outside in ((model, optimizer), (optimizer, model)):
            if outside is optimizer and optimizer.keras.makes_slots_beside_weights:
                continue
            scope, context = inside.allocation.context.block("strategy"), outside.allocation.context
            is_known = _strategy_of(inside.allocation.context)
            is_sure = not outside.is_synthetic and (
                not context.is_speculative or context.entry is inside.allocation.context.entry
            )
            if scope and is_known and is_sure and context.block("strategy") is None:
                self.report(
                    outside.allocation.site,
                    context,
                    f"this {outside.role.lower()} is made outside the strategy's scope, "
                    f"and its {inside.role.lower()} inside: training raises",
                    f"make both inside `with {scope.site.text}:`",
                    notes=[
                        (inside.allocation.site, f"the {inside.role.lower()} is made in the scope"),
                        (event.site, "they train together here"),
                    ],
                    raised_in=event.context,
                )


def _strategy_of(context: Context) -> Instance | None:
    """Gives the strategy whose scope is open, if it is known to mirror variables."""
    scope = context.block("strategy")
    strategy = scope.owner if scope else None
    return strategy if type(strategy) is Instance and _REPLICATING.search(strategy.api) else None
