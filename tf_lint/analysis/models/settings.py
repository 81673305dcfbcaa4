"""The calls that set or ask for process-wide state: environment variables, eager mode and devices."""

from __future__ import annotations

from typing import cast

from tf_lint.analysis.call import Call
from tf_lint.analysis.events import DeviceSetting
from tf_lint.analysis.marks import PROVEN
from tf_lint.analysis.models.registry import model, new_object, unmodelled
from tf_lint.analysis.releases import BACKEND, VARIABLES
from tf_lint.analysis.values import FALSE, NONE, TRUE, UNKNOWN, Const, Scalar, Value, as_str, is_none, is_true
from tf_lint.analysis.walk import environment
from tf_lint.analysis.walk.imports import run_all_imports
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.world import Setting


@model("os.environ: setdefault", takes="key value")
def _default_variable(walk: Walk, call: Call) -> Value:
    name = as_str(call.first)
    if name is None or (name in VARIABLES and is_none(walk.world.variable(name))):
        environment.set_variable(walk, call.first, call.get("value") or UNKNOWN)
    return UNKNOWN


@model("os.environ: update")
def _update_variables(walk: Walk, call: Call) -> Value:
    if call.positional:
        environment.update_variables(walk, call.first)
    for name, value in call.keywords.items():
        environment.set_variable(walk, Const(name), value)
    return NONE


@model("os.environ: pop", takes="key default")
def _remove_variable(walk: Walk, call: Call) -> Value:
    environment.set_variable(walk, call.first, NONE)
    return UNKNOWN


model("os: getenv", "os.environ: get", takes="key default")(unmodelled)


@model("keras.config: set_backend", sets=BACKEND)
def _set_backend(walk: Walk, call: Call) -> Value:
    """Unlike the environment variable, this call imports Keras again, so it works at any time."""
    walk.world.set_variable(call.sets, call.first)
    return NONE


@model("keras.backend: backend", "keras.config: backend")
def _backend(walk: Walk, call: Call) -> Value:
    if call.keras.is_made_of_tensorflow or walk.world.keras_traces:
        return Const("tensorflow")
    chosen = walk.world.variable(BACKEND)
    return chosen if as_str(chosen) else Scalar("str")


@model(
    "tf.compat.v1: disable_eager_execution disable_v2_behavior",
    "tf.python.framework.ops: disable_eager_execution",
    "?: disable_eager_execution disable_v2_behavior",
    sets="v1_mode",
)
@model(
    "tf.experimental.numpy: experimental_enable_numpy_behavior",
    "tf.python.ops.numpy_ops: enable_numpy_behavior",
    "tf.python.ops.numpy_ops.np_config: enable_numpy_behavior",
    "?: experimental_enable_numpy_behavior enable_numpy_behavior",
    sets="numpy_behaviour",
)
@model("tf.debugging: enable_check_numerics", sets="check_numerics")
def _switch_on(walk: Walk, call: Call) -> Value:
    return _switch(walk, call, TRUE)


@model("tf.debugging: disable_check_numerics", sets="check_numerics")
def _switch_off(walk: Walk, call: Call) -> Value:
    return _switch(walk, call, FALSE)


def _switch(walk: Walk, call: Call, value: Value) -> Value:
    walk.world.set(cast(Setting, call.sets), value)
    return NONE


@model("tf.summary: create_file_writer")
def _summary_writer(walk: Walk, call: Call) -> Value:
    walk.world.set("summary_writer")
    return UNKNOWN


@model("Model: save", "?: save", "keras.models: save_model", like="keras.Model")
def _save_model(walk: Walk, call: Call) -> Value:
    if (zipped := call.get("zipped")) and not is_true(zipped):
        walk.world.set("unzipped_model")
    return unmodelled(walk, call)


@model("tf: executing_eagerly", "tf.python.eager.context: executing_eagerly")
def _executing_eagerly(walk: Walk, call: Call) -> Value:
    if walk.context.trace:
        return Const(walk.context.is_lifted, marks=frozenset([PROVEN]))
    return Scalar("bool")


@model(
    "tf.compat.v1: executing_eagerly_outside_functions",
    "tf.python.framework.ops: executing_eagerly_outside_functions",
)
def _eager_outside_functions(walk: Walk, call: Call) -> Value:
    in_v1_graph = walk.context.block("v1_graph") or walk.world.may_be_on("v1_mode", walk.context)
    return Scalar("bool") if in_v1_graph or walk.context.is_speculative else TRUE


@model("tf: inside_function")
def _inside_function(walk: Walk, call: Call) -> Value:
    return TRUE if walk.context.graph else Scalar("bool")


@model("tf.config: functions_run_eagerly experimental_functions_run_eagerly")
def _functions_run_eagerly(walk: Walk, call: Call) -> Value:
    return FALSE if walk.context.graph else Scalar("bool")


@model("keras.backend: set_image_data_format", sets="channels_first")
def _set_image_data_format(walk: Walk, call: Call) -> Value:
    return _switch(walk, call, Const(as_str(call.first) != "channels_last"))


@model("tf.config: run_functions_eagerly experimental_run_functions_eagerly", sets="eager_functions")
def _run_functions_eagerly(walk: Walk, call: Call) -> Value:
    return NONE if walk.options.ignores_eager_switch else _switch(walk, call, call.first)


@model(
    "tf.config: set_logical_device_configuration set_visible_devices",
    "tf.config.experimental: set_memory_growth",
    "tf.config.threading: set_intra_op_parallelism_threads set_inter_op_parallelism_threads",
)
def _device_setting(walk: Walk, call: Call) -> Value:
    if not walk.context.is_importing:
        run_all_imports(walk)
    walk.emit(DeviceSetting(call.site, walk.context, call, walk.world.runtime_start))
    return NONE


@model("tf: device", "tf.config: list_logical_devices", "tf.config.experimental: get_memory_info")
def _starts_runtime(walk: Walk, call: Call) -> Value:
    walk.start_runtime(call.site)
    return UNKNOWN


@model("tf.config: list_physical_devices")
def _physical_devices(walk: Walk, call: Call) -> Value:
    return walk.sequence(call.site, "list", [new_object(walk, call, "PhysicalDevice")], is_exact=False)
