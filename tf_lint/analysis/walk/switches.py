"""Switches: unknown values that keep a default unless somebody sets them, as a parameter `debug=False` does.

They go by name, so whatever sets one `debug` is taken to set every other.
"""

from __future__ import annotations

from tf_lint.analysis.call import Call
from tf_lint.analysis.objects import Container, Instance, leaves
from tf_lint.analysis.tables import Names
from tf_lint.analysis.values import (
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Api,
    Const,
    Default,
    Switch,
    Unknown,
    Value,
    as_str,
)
from tf_lint.analysis.walk.answers import Defaults, truth_of
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.symbols import identified, symbol_of

_FILLED_BY_KERAS = ("training", "mask", "sample_weight")
_ENVIRONMENT = Names("os: getenv", "os.environ: get")
_LOOKUPS = Names("?: get pop", "dict: get pop")
_FLAGS = Names("absl.flags: DEFINE_bool DEFINE_boolean DEFINE_integer")
_ACTIONS = {"store_true": FALSE, "store_false": TRUE, "count": NONE}


def is_switch(default: Value | None) -> bool:
    """Whether a default is one that a switch has: a bool, None or zero."""
    return type(default) is Const and (default.value is True or not default.value)


def with_default(walk: Walk, value: Value, name: str, default: Value | None, is_text: bool = False) -> Value:
    """Makes a value a switch: it has the default, unless code out of sight has given another."""
    if type(default) is not Const or name in _FILLED_BY_KERAS:
        return value
    value = identified(walk, value)
    if value.symbol:
        value.symbol.default = Default(
            default, Switch(bool(default.value), {name: walk.entry_points.given_to[name]}, is_text)
        )
    return value


def note_given(walk: Walk, name: str, value: Value) -> None:
    """Notes that a parameter or an attribute of this name gets a value."""
    given_to = walk.entry_points.given_to
    if value.symbol and value.symbol.default:  # as in `self._debug = debug`
        value.symbol.default.switch.given[name] = given_to[name]
    given_to[name].add(truth_of(value, Defaults()))


def after_call(walk: Walk, call: Call, result: Value) -> Value:
    """Notes the switch that a library's call declares or sets, and returns its result with any default."""
    if call.method in ("add_argument", "set_defaults", "parse_args") or call.name in _FLAGS:
        _note_options(walk, call)
    elif call.name in _ENVIRONMENT and (name := as_str(call.first)):
        return with_default(walk, result, name, call.get("default") or NONE, is_text=True)
    elif call.name in _LOOKUPS or call.name == "getattr":
        key, default = (UNKNOWN, UNKNOWN, *call.positional)[-2:]
        is_present = type(call.receiver) is Container and result.symbol is not None
        if (name := as_str(key)) and is_switch(default) and not is_present:
            return with_default(walk, result, name, default)
    elif call.name in ("int", "?.lower") and result.symbol:
        source = (call.first if call.name == "int" else call.receiver).symbol
        if source and source.default:
            is_zero = call.name == "int" and source.default.value.value == "0"
            result.symbol.default = Default(Const(0), source.default.switch) if is_zero else source.default
    return result


def _note_options(walk: Walk, call: Call) -> None:
    texts = [text for value in call.positional for leaf in leaves(value) if (text := as_str(leaf))]
    names = [text.lstrip("-").replace("-", "_") for text in texts]
    defaults = walk.entry_points.option_defaults
    if call.method == "parse_args":
        for name in names:
            note_given(walk, name, UNKNOWN)
    elif call.method == "set_defaults":
        defaults.update(call.keywords)
    elif names and call.name in _FLAGS:
        defaults[names[0]] = call.get("default") or UNKNOWN
    elif names:
        implied = _ACTIONS.get(as_str(call.get("action")) or "", UNKNOWN)
        defaults[option_name(call)] = call.get("default") or implied


def option_name(call: Call) -> str:
    """Returns the attribute under which `add_argument` stores its option."""
    flags = [as_str(value) or "" for value in call.positional]
    first_long = next((flag for flag in flags if flag.startswith("--")), flags[0] if flags else "")
    return as_str(call.get("dest")) or first_long.lstrip("-").replace("-", "_")


def as_option(walk: Walk, owner: Value, name: str, value: Value) -> Value:
    """Gives an attribute its default, if it is a command-line option of `argparse` or `absl`."""
    default = walk.entry_points.option_defaults.get(name)
    if not is_switch(default):
        return value
    if type(owner) is Instance and owner.role == "Options":
        return with_default(walk, value, name, default)
    if type(owner) is Api and owner.name == "absl.flags.FLAGS" and (symbol := symbol_of(walk, value)):
        with_default(walk, Unknown(symbol=symbol), name, default)
    return value
