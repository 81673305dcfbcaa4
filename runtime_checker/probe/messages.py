"""Shortens TensorFlow's error messages to the sentence that says what is wrong."""

from __future__ import annotations

import re

_PREAMBLE = re.compile(
    r"Graph execution error:|Detected at node |Exception encountered when calling|in user code:"
    r"|Could not automatically infer the output shape|<stack traces unavailable>|\{\{function_node \S+$"
)
_CLUTTER = re.compile(r"\{\{(?:function_)?node [^}]*\}\} ?|\[_XlaMustCompile=[^\]]*\]| \[Op:\w+\].*|!!! ?")
_NO_XLA_KERNEL = re.compile(r"No registered '(\w+)' OpKernel for XLA")
# These ops are the graph's own edges, so their names mean nothing to the user.
_EDGES = {"_Arg": "an argument of this type", "_Retval": "a result of this type"}
_LENGTH = 200


def refused_op(message: str) -> str | None:
    match = _NO_XLA_KERNEL.search(message)
    return match[1] if match else None


def refusal(op: str) -> str:
    return f"cannot compile {_EDGES.get(op, f'the {op} op')}"


def gist(message: str) -> str:
    if op := refused_op(message):
        return f"XLA {refusal(op)}"
    lines = (line.strip() for line in message.splitlines())
    first = next((line for line in lines if line and not _PREAMBLE.match(line)), "")
    sentence = re.split(r"(?<=[^.\s]{2})\.\s+(?=[A-Z])", _CLUTTER.sub("", first))[0].rstrip(". ")
    return sentence if len(sentence) <= _LENGTH else f"{sentence[: _LENGTH - 3]}..."
