"""Ops that decode bytes. In a graph, the size of what they give depends on the data."""

from __future__ import annotations

from dataclasses import replace

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Call
from tf_lint.analysis.models.open_sizes import decided_by_data, rankless
from tf_lint.analysis.models.ops import op_result
from tf_lint.analysis.models.registry import model
from tf_lint.analysis.values import Value, as_int, is_true
from tf_lint.analysis.walk.state import Walk


@model("tf.io: decode_image")
def _decode_image(walk: Walk, call: Call) -> Value:
    animations = call.get("expand_animations")
    has_no_rank = walk.context.graph and not call.is_open and (animations is None or is_true(animations))
    image = op_result(walk, call)
    return replace(image, shape=(rankless(image),)) if has_no_rank else image


@model("tf.io: decode_jpeg decode_png decode_bmp")
def _decode_picture(walk: Walk, call: Call) -> Value:
    image = op_result(walk, call)
    side = decided_by_data(image, is_open=walk.context.graph is not None)
    return replace(image, shape=(side, side, as_int(call.get("channels")) or shapes.SOME))


@model("tf.audio: decode_wav")
def _decode_wav(walk: Walk, call: Call) -> Value:
    is_open = walk.context.graph and not call.given("desired_samples") and not call.is_open
    audio = walk.tensor(call.site, call.values, "float32")
    length = shapes.SOME if call.given("desired_samples") else decided_by_data(audio, bool(is_open))
    audio = replace(audio, shape=(length, shapes.SOME))
    pair = walk.sequence(call.site, "tuple", [audio, walk.tensor(call.site, call.values, "int32", ())])
    return replace(pair, fields=("audio", "sample_rate"))
