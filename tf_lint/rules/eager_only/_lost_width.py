"""A reshape whose `-1` leaves the last size None, for a layer that makes its weights from that size."""

from __future__ import annotations

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Context
from tf_lint.analysis.lineage import upstream
from tf_lint.analysis.objects import Instance, exact_items
from tf_lint.analysis.tables import Names
from tf_lint.analysis.tensors import shape_of
from tf_lint.analysis.values import Op, as_int
from tf_lint.analysis.world import World

NEED_WIDTH = Names(
    "keras.layers: Dense BatchNormalization LayerNormalization GroupNormalization PReLU LSTM GRU SimpleRNN"
)
NEED_CHANNELS = Names(
    "keras.layers: Conv1D Conv2D Conv3D Conv1DTranspose Conv2DTranspose Conv3DTranspose",
    "keras.layers: SeparableConv1D SeparableConv2D DepthwiseConv1D DepthwiseConv2D",
)
_MAY_SPARE_IT = frozenset(["axis", "data_format", "shared_axes", "center", "scale"])
_RESHAPES = Names("tf: reshape", "keras.ops: reshape", "keras.backend: reshape")


def reshape_that_lost_width(layer: Instance, call: Call, context: Context, world: World) -> Op | None:
    """Gives the reshape that makes a layer's first call raise, if one does."""
    shape = shape_of(call.first)
    if not shapes.is_open(shapes.dim(shape, -1)) or not _needs_last_size(layer, world):
        return None
    return (
        next(filter(_loses_last_size, upstream([call.first])), None) if _builds_here(layer, context) else None
    )


def _needs_last_size(layer: Instance, world: World) -> bool:
    if layer.cls or layer.call.is_open or layer.call.passed & _MAY_SPARE_IT:
        return False
    return layer.api in NEED_WIDTH or (layer.api in NEED_CHANNELS and not world.was_ever_on("channels_first"))


def _builds_here(layer: Instance, context: Context) -> bool:
    """Before Keras 3 traces a step, it builds the model on a real batch. So may a caller out of sight."""
    trace, entry = context.trace, context.entry
    if trace is None or (entry and layer.predates(entry)):
        return False
    return trace.kind != "keras" or trace.is_functional or layer.keras.has_old_api


def _loses_last_size(op: Op) -> bool:
    if op.call is None or op.name not in _RESHAPES:
        return False
    sizes = exact_items(op.call.get("shape") or op.call.get("newshape"))
    return sizes is not None and -1 in map(as_int, sizes[-1:]) and shapes.has_open(shape_of(op.call.first))
