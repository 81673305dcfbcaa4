"""Shortens TensorFlow's error messages to the sentence that says what is wrong."""

from __future__ import annotations

import re

_PREAMBLE = re.compile(
    r"Graph execution error:|Detected at node |Exception encountered when calling|in user code:"
    r"|Could not automatically infer the output shape|<stack traces unavailable>|\{\{function_node \S+$"
)
_CLUTTER = re.compile(r"\{\{(?:function_)?node [^}]*\}\} ?|\[_XlaMustCompile=[^\]]*\]| \[Op:\w+\].*|!!! ?")
_NO_XLA_KERNEL = re.compile(r"No registered '(\w+)' OpKernel for XLA")
_LENGTH = 200


def refused_op(message: str) -> str | None:
    match = _NO_XLA_KERNEL.search(message)
    return match[1] if match else None


def gist(message: str) -> str:
    if op := refused_op(message):
        return f"XLA cannot compile the {op} op"
    lines = (line.strip() for line in message.splitlines())
    first = next((line for line in lines if line and not _PREAMBLE.match(line)), "")
    sentence = re.split(r"(?<=[^.\s]{2})\.\s+(?=[A-Z])", _CLUTTER.sub("", first))[0].rstrip(". ")
    return sentence if len(sentence) <= _LENGTH else f"{sentence[: _LENGTH - 3]}..."
