"""Python state that is meant to change once for each trace."""

from __future__ import annotations

from tf_lint.analysis.call import Call
from tf_lint.analysis.marks import NO_MARKS, Marks


def marks_of_op_name(call: Call) -> Marks:
    """Where the name that a call gives to ops came from."""
    name = call.first if call.name == "tf.name_scope" else call.get("name")
    return name.marks if name else NO_MARKS
