"""Ops that decode bytes. In a graph, the size of what they give depends on the data."""

from __future__ import annotations

from dataclasses import replace

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Call
from tf_lint.analysis.marks import Rankless
from tf_lint.analysis.models.ops import op_result
from tf_lint.analysis.models.registry import model
from tf_lint.analysis.shapes import Dims
from tf_lint.analysis.values import Value, as_int, is_true
from tf_lint.analysis.walk.state import Walk


@model("tf.io: decode_image")
def _decode_image(walk: Walk, call: Call) -> Value:
    animations = call.get("expand_animations")
    has_no_rank = walk.context.graph and not call.is_open and (animations is None or is_true(animations))
    return op_result(walk, call).marked(
        [Rankless("decode_image", call.site, walk.context)] if has_no_rank else []
    )


@model("tf.io: decode_jpeg decode_png decode_bmp")
def _decode_picture(walk: Walk, call: Call) -> Value:
    shape: Dims = (None, None, as_int(call.get("channels")) or "?")
    return op_result(walk, call, shape if walk.context.graph else shapes.concrete(shape))


@model("tf.audio: decode_wav")
def _decode_wav(walk: Walk, call: Call) -> Value:
    is_open = walk.context.graph and not call.given("desired_samples") and not call.is_open
    audio = walk.tensor(call.site, call.values, "float32", (None if is_open else "?", "?"))
    pair = walk.sequence(call.site, "tuple", [audio, walk.tensor(call.site, call.values, "int32", ())])
    return replace(pair, fields=("audio", "sample_rate"))
