from __future__ import annotations

import re

from tf_lint.analysis.context import Block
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
    calls = Names("Model: fit train_on_batch", "Optimizer: apply_gradients apply")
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
            strategy's scope.
        """,
        why="""
            Variables are mirrored only if their owner is made in the scope. When mirrored and plain ones
            meet, the first training step raises. `compile("adam")` makes the optimizer where it stands.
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
            self._compare(event, owner, owner.slots.get("optimizer"))
        elif call.name.startswith("Optimizer.") and (replica := event.context.block("replica")):
            self._compare(event, self._trained.get(replica), owner)

    def _compare(self, event: LibraryCall, model: Value | None, optimizer: Value | None) -> None:
        if type(model) is not Instance or type(optimizer) is not Instance:
            return
        for inside, outside in ((model, optimizer), (optimizer, model)):
            if outside is optimizer and optimizer.keras.makes_slots_beside_weights:
                continue
            scope, context = inside.allocation.context.block("strategy"), outside.allocation.context
            is_known = scope and type(scope.owner) is Instance and _REPLICATING.search(scope.owner.api)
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
