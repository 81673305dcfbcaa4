from __future__ import annotations

from tf_lint.analysis.events import LibraryCall
from tf_lint.analysis.objects import Instance
from tf_lint.analysis.tables import Names
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule


class SyncUnderBranch(Rule):
    code = "TF705"
    name = "sync-under-branch"
    raises = ("RuntimeError",)
    calls = Names("*: apply_gradients", "Optimizer: apply")
    evidence = (seen.Telltale("RuntimeError", "`merge_call` called while defining a new graph", "through"),)
    page = Page(
        summary="""
            Reports `apply_gradients` under a tensor branch or in a graph loop, inside `strategy.run`.
        """,
        why="""
            The optimizer makes the replicas wait for one another, which TensorFlow cannot do inside a
            conditional graph. It raises `RuntimeError`. Gradient accumulation is the usual way to run into
            this.
        """,
        bad="""
            import keras
            import tensorflow as tf

            cpu = tf.config.list_physical_devices("CPU")[0]
            tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
            strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
            with strategy.scope():
                weight = tf.Variable(1.0)
                optimizer = keras.optimizers.SGD()
                optimizer.build([weight])

            def update(is_due):
                if is_due:
                    optimizer.apply_gradients([(tf.ones([]), weight)])

            @tf.function
            def step(is_due):
                strategy.run(update, args=(is_due,))

            step(tf.constant(True))
        """,
        good="""
            import keras
            import tensorflow as tf

            cpu = tf.config.list_physical_devices("CPU")[0]
            tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
            strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
            with strategy.scope():
                weight = tf.Variable(1.0)
                optimizer = keras.optimizers.SGD()
                optimizer.build([weight])

            def update():
                optimizer.apply_gradients([(tf.ones([]), weight)])

            @tf.function
            def step(is_due):
                if is_due:
                    strategy.run(update)

            step(tf.constant(True))
        """,
        limits="The strategy must be seen to be a mirrored one.",
    )

    def on_call(self, event: LibraryCall) -> None:
        replica = event.context.block("replica")
        if replica is None or type(replica.owner) is not Instance or "Mirrored" not in replica.owner.api:
            return
        for region in (event.context.tensor_branch, event.context.graph_loop):
            if region is not None and region.time > replica.time:
                self.report(
                    region.site,
                    event.context,
                    f"`{event.call.method}` cannot synchronise the replicas under this graph control flow: "
                    "it raises `RuntimeError`",
                    "move the branch or loop outside `strategy.run`",
                    notes=[(event.site, "the optimizer is applied here")],
                )
