"""Strings, paths and files."""

from __future__ import annotations

import re
from itertools import count
from string import Formatter

from tf_lint.analysis.call import Argument, Call
from tf_lint.analysis.marks import (
    CHECKPOINT_PREFIX,
    DIVERSE,
    PYTHON_VALUE,
    passing,
)
from tf_lint.analysis.models.python_builtins import passed_on
from tf_lint.analysis.models.registry import model, new_object, unmodelled
from tf_lint.analysis.objects import (
    ending_of,
    ending_with,
)
from tf_lint.analysis.values import (
    UNKNOWN,
    Const,
    Scalar,
    Value,
    as_str,
    marks_in,
)
from tf_lint.analysis.walk import operators
from tf_lint.analysis.walk.state import Walk

_FOLDED = {"lower": 0, "upper": 0, "strip": 0, "startswith": 1, "endswith": 1}
"""With the number of their arguments."""
_GIVES_TEXT = ("join", "lower", "upper", "strip", "lstrip", "rstrip", "replace", "encode", "decode")


@model("repr format")
@model("str", takes="object")
def _text(walk: Walk, call: Call) -> Value:
    value = call.first
    if call.name == "str" and type(value) is Const:
        return Const(str(value.value), marks=value.marks)
    part = call.first_argument.site or call.site, value, len(call.positional) > 1
    return operators.formatted(walk, [part], ending_of(value))


@model("str: *")
def _string_method(walk: Walk, call: Call) -> Value:
    template = as_str(call.receiver) or ""
    if call.method == "format":
        is_numeric = "{:" in template and "{}" not in template
        parts = [(each.site or call.site, each.value, is_numeric) for each in _shown_whole(call)]
        return operators.formatted(walk, parts, _ending_of_format(call))
    marks = call.receiver.marks | passed_on(call)
    texts = [as_str(value) for value in call.values]
    if (
        call.method in _FOLDED
        and type(call.receiver) is Const
        and None not in texts
        and len(texts) == _FOLDED[call.method]
    ):
        return Const(getattr(template, call.method)(*texts), marks=marks)
    if call.method in ("split", "rsplit", "splitlines"):
        return walk.sequence(call.site, "list", [Scalar("str", marks=marks | {DIVERSE})], is_exact=False)
    if call.method.startswith("is") or call.method.endswith("with"):
        return Scalar("bool", marks=passing("truth", marks))
    return Scalar("str", marks=marks) if call.method in _GIVES_TEXT else UNKNOWN


def _shown_whole(call: Call) -> list[Argument]:
    """Leaves out the arguments of `template.format(...)` that give only a part, as in `{0.shape}`."""
    try:
        pieces = list(Formatter().parse(as_str(call.receiver) or ""))
    except ValueError:
        pieces = []
    given = {str(position): value for position, value in enumerate(call.positional)} | call.keywords
    unnumbered = count()
    whole: list[Value | None] = []
    in_part: list[Value | None] = []
    for field in (field for _, field, _, _ in pieces if field is not None):
        name, *path = re.split(r"[.\[]", field)
        (in_part if path else whole).append(given.get(name or str(next(unnumbered))))
    left_out = set(map(id, in_part)) - set(map(id, whole))
    return [argument for argument in call.arguments if id(argument.value) not in left_out]


def _ending_of_format(call: Call) -> str:
    """Fills in the fields of `template.format(...)`, as far back as they are known."""
    try:
        pieces = list(Formatter().parse(as_str(call.receiver) or ""))
    except ValueError:
        return ""
    ending, unnumbered = "", count()
    given = {str(position): value for position, value in enumerate(call.positional)} | call.keywords
    for text, field, style, conversion in pieces:
        ending += text
        if field is not None:
            value = given.get(field or str(next(unnumbered)), UNKNOWN)
            ending = ending_with(ending, UNKNOWN if conversion else value, style or "")
    return ending if pieces else ending_of(call.receiver).rpartition("}")[2]


@model("open", "io: open", "tf.io.gfile: GFile", takes="file mode")
@model("gzip: open", "codecs: open", takes="filename mode")
@model("Path: open", takes="mode")
def _open(walk: Walk, call: Call) -> Value:
    return new_object(walk, call, "File")


@model("io: StringIO BytesIO")
def _buffer(walk: Walk, call: Call) -> Value:
    return new_object(walk, call, "Buffer")


@model("pathlib: Path PurePath", "Path: joinpath")
def _path(walk: Walk, call: Call) -> Value:
    return new_object(walk, call, "Path")


@model("os.path: join", "tf.io.gfile: join")
def _join_path(walk: Walk, call: Call) -> Value:
    ending = ending_of(call.positional[-1]) if call.positional and call.rest is None else ""
    return Scalar("str", ending and f"/{ending}", marks=marks_in(call.values) - {PYTHON_VALUE})


@model("os.path: abspath expanduser normpath realpath", "os: fspath", takes="path")
def _same_file(walk: Walk, call: Call) -> Value:
    name = ending_of(call.first).rpartition("/")[2]
    result = unmodelled(walk, call)
    return Scalar("str", name, marks=result.marks) if name.strip(".") else result


@model("tf.train: latest_checkpoint")
def _latest_checkpoint(walk: Walk, call: Call) -> Value:
    return unmodelled(walk, call).marked([CHECKPOINT_PREFIX])


@model("tempfile: mkdtemp")
def _new_folder(walk: Walk, call: Call) -> Value:
    return Scalar("str", "/")


@model("tempfile: TemporaryDirectory")
def _temporary_folder(walk: Walk, call: Call) -> Value:
    return walk.sequence(call.site, "iterator", [_new_folder(walk, call)])


@model("os: listdir", "glob: glob", "tf.io.gfile: glob listdir", "File: readlines")
def _strings(walk: Walk, call: Call) -> Value:
    return walk.sequence(call.site, "list", [Scalar("str", marks=frozenset([DIVERSE]))], is_exact=False)
