"""The options of `argparse` and `absl.flags`. Their values are unknown, but a default text is remembered."""

from __future__ import annotations

from tf_lint.analysis.call import Call
from tf_lint.analysis.marks import PYTHON_VALUE, DefaultText, Marks
from tf_lint.analysis.models.registry import attribute_model, model, new_object, unmodelled
from tf_lint.analysis.objects import Instance, ending_of
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import UNKNOWN, Api, Unknown, Value, as_str, is_false
from tf_lint.analysis.walk.imports import api
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.switches import option_name
from tf_lint.analysis.walk.symbols import as_part, symbol_of

_DEFAULT = "@default:"
"""With an option's name after it, the parser's slot for the marks of that option."""
_KEEPS_THE_TEXT = ("str", "pathlib.Path")


def _default(call: Call, option: str, name: str) -> Marks:
    given = call.argument(name)
    text = ending_of(given.value)
    return frozenset([DefaultText(option, text, given.site or call.site)] if text else [])


@model("argparse: ArgumentParser")
def _parser(walk: Walk, call: Call) -> Value:
    return new_object(walk, call, "Parser")


@model("Parser: add_argument_group add_mutually_exclusive_group")
def _group(walk: Walk, call: Call) -> Value:
    return call.receiver


@model("Parser: add_argument")
def _add_argument(walk: Walk, call: Call) -> Value:
    name, is_flag = option_name(call), (as_str(call.first) or "").startswith("-")
    convert, required = call.get("type"), call.get("required")
    is_text = convert is None or (type(convert) is Api and convert.name in _KEEPS_THE_TEXT)
    is_used = (required is None or is_false(required)) and (is_flag or call.get("nargs"))
    if is_text and is_used and not (call.is_open or call.get("action")):
        _set_default(walk, call, name, _default(call, name, "default"))
    return unmodelled(walk, call.passing(*call.values))


@model("Parser: set_defaults")
def _set_defaults(walk: Walk, call: Call) -> Value:
    for name in call.keywords:
        _set_default(walk, call, name, _default(call, name, name))
    if call.is_open:
        return unmodelled(walk, call.passing(call.receiver, *call.values))
    return unmodelled(walk, call.passing(*call.values))


def _set_default(walk: Walk, call: Call, name: str, marks: Marks) -> None:
    assert type(call.receiver) is Instance
    walk.heap.write(call.receiver, _DEFAULT + name, Unknown(marks=marks))


@model("?: parse_args", "Parser: parse_args")
def _options(walk: Walk, call: Call) -> Value:
    return new_object(walk, call, "Options")


@model("Parser: parse_known_args")
def _known_options(walk: Walk, call: Call) -> Value:
    return walk.sequence(call.site, "tuple", [_options(walk, call), UNKNOWN])


@attribute_model("Options")
def _option(walk: Walk, owner: Value, name: str, site: Site) -> Value:
    assert type(owner) is Instance
    parser, default = owner.call.receiver, None
    # Arguments in the source, or code out of sight that has had either object, may set the option.
    if type(parser) is Instance and not (owner.call.values or parser.has_escaped or owner.has_escaped):
        default = parser.slots.get(_DEFAULT + name)
    return as_part(walk, (default or UNKNOWN).marked([PYTHON_VALUE]), owner, name)


@model(
    "absl.flags: DEFINE_string",
    "tf.compat.v1.flags: DEFINE_string",
    "tf.compat.v1.app.flags: DEFINE_string",
    takes="name default",
)
def _define_flag(walk: Walk, call: Call) -> Value:
    name = as_str(call.get("name")) or ""
    marks = _default(call, name, "default")
    if not (name and marks) or Site.is_attribute_assigned(call.site.file, name):
        return unmodelled(walk, call)
    flags = api(f"{call.path.rpartition('.')[0]}.FLAGS")
    value = Unknown(marks=marks | {PYTHON_VALUE}, symbol=symbol_of(walk, api(f"{flags.path}.{name}")))
    walk.world.add_member(flags, name, value)
    holder = new_object(walk, call, "FlagHolder")
    walk.heap.write(holder, "value", value)
    return holder


model("absl.flags: DEFINE_bool DEFINE_boolean DEFINE_integer", takes="name default")(unmodelled)
