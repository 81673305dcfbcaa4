"""`top_k`, which picks the largest items and gives their values and indices as a named pair."""

from __future__ import annotations

from dataclasses import replace

from tf_lint.analysis.call import Call
from tf_lint.analysis.models.registry import model
from tf_lint.analysis.tensors import dtype_of
from tf_lint.analysis.values import Value
from tf_lint.analysis.walk.state import Walk


@model("tf.math: top_k")
def _top_k(walk: Walk, call: Call) -> Value:
    index_dtype = None if call.is_open or call.given("index_type") else "int32"
    parts = [walk.tensor(call.site, call.values, dtype) for dtype in (dtype_of(call.first), index_dtype)]
    return replace(walk.sequence(call.site, "tuple", parts), fields=("values", "indices"))
