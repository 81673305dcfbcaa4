"""Python state that is meant to change once for each trace."""

from __future__ import annotations

import re

from tf_lint.analysis.call import Call
from tf_lint.analysis.marks import NO_MARKS, Marks

_TRACE_RECORD = re.compile(r"(?<![a-z])(re)?trac(e|es|ed|ing|ings)(?![a-z])|(n|num)(re)?traces|tracecount")


def records_traces(name: str) -> bool:
    """Only its name can tell `trace_count` from a counter of calls."""
    return _TRACE_RECORD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()) is not None


def marks_of_op_name(call: Call) -> Marks:
    """Where the name that a call gives to ops came from."""
    name = call.first if call.name == "tf.name_scope" else call.get("name")
    return name.marks if name else NO_MARKS
