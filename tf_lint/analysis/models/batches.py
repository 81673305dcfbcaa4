"""The calls that make a batch by hand: of one row, or padded to its longest item."""

from __future__ import annotations

from dataclasses import replace

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Loop
from tf_lint.analysis.models import numpy_arrays
from tf_lint.analysis.models.registry import model, unmodelled
from tf_lint.analysis.objects import Array, HeapObject
from tf_lint.analysis.tensors import as_dims
from tf_lint.analysis.values import UNKNOWN, Value, as_int
from tf_lint.analysis.walk.rows import with_rows
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.symbols import is_met_again


@model("numpy: expand_dims")
def _expand(walk: Walk, call: Call) -> Value:
    result = numpy_arrays.apply(walk, call)
    return with_rows(result, 1) if as_int(call.get("axis")) == 0 else result


@model("numpy: reshape", "ndarray: reshape", takes="shape")
def _reshape(walk: Walk, call: Call) -> Value:
    return _reshaped(numpy_arrays.apply(walk, call), call.get("shape"))


def reshape_unknown(walk: Walk, call: Call) -> Value:
    """Models `reshape` on an unknown. Registering it would also take the method from presumed tensors."""
    result = unmodelled(walk, call)
    return result if walk.context.trace else _reshaped(result, call.get("shape"))


def _reshaped(result: Value, shape: Value | None) -> Value:
    return with_rows(result, 1) if shapes.dim(as_dims(shape or UNKNOWN), 0) == 1 else result


@model("keras.utils: pad_sequences", "keras.preprocessing.sequence: pad_sequences")
def _pad(walk: Walk, call: Call) -> Value:
    padded = Array(walk.allocate(call.site))
    sequences, loop = call.get("sequences"), walk.context.innermost(Loop)
    if loop is None or call.given("maxlen") or call.is_open:
        return padded
    is_the_same = _was_padded_before(walk, sequences or UNKNOWN, loop, call)
    return (
        padded
        if is_the_same
        else replace(padded, shape=(shapes.SOME, shapes.resized_by([loop]), shapes.REST))
    )


def _was_padded_before(walk: Walk, sequences: Value, loop: Loop, call: Call) -> bool:
    if isinstance(sequences, HeapObject):
        return sequences.predates(loop)
    return sequences.symbol is not None and is_met_again(walk, sequences.symbol, call.site)
