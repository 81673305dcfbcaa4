"""The calls that Keras 2 took and Keras 3 refuses."""

from __future__ import annotations

from collections.abc import Iterator

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Context
from tf_lint.analysis.marks import TRAINING_FLAG
from tf_lint.analysis.objects import Instance, Variable, definition_of, ending_of, leaves
from tf_lint.analysis.site import Site, WrittenArgument
from tf_lint.analysis.tables import keras2, keras_role
from tf_lint.analysis.values import Member, Value, forced, is_keras_3_tensor, scalar_kind
from tf_lint.rules import edits
from tf_lint.rules.eager_only import _keras2_arguments as arguments
from tf_lint.rules.eager_only import _keras2_names as names
from tf_lint.rules.eager_only._keras2_problem import Problem, is_keras_weight, is_plain_keras_3

RENAMED_KEYWORDS = {
    ("Optimizer", "lr"): "learning_rate",
    ("keras.Input", "batch_input_shape"): "batch_shape",
    ("keras.activations.relu", "alpha"): "negative_slope",
    ("keras.utils.to_categorical", "y"): "x",
}
"""By the function, or by the family of the class."""
_ALSO_IN_KERAS_2 = ("learning_rate", "batch_shape")
_LOADER_OPTIONS = ("workers", "use_multiprocessing", "max_queue_size")
_NEED_TF_VARIABLES = {"GradientTape.watch": "ValueError", "ExponentialMovingAverage.apply": "AttributeError"}
_OPEN_TO_ANYTHING = "_allow_non_tensor_positional_args"
_OWN_BASES = ("keras.Layer", "keras.Model")


def problems_of(call: Call, context: Context) -> Iterator[Problem]:
    receiver = call.receiver
    if call.name.startswith("keras.") and not call.keras.has_old_api:
        yield from _of_function(call)
    elif type(receiver) is Instance and is_plain_keras_3(receiver):
        yield from _of_method(call, receiver)
    elif call.name in _NEED_TF_VARIABLES and any(
        is_keras_weight(each, context) for each in leaves(call.first)
    ):
        what = f"`{call.method}` cannot take a Keras variable"
        yield Problem(call.site, what, "give it each variable's `value`", _NEED_TF_VARIABLES[call.name])


def _of_function(call: Call) -> Iterator[Problem]:
    path = keras2.keras_path(call.path) or ""
    if keras2.gone_part(path):
        return
    if keras2.is_stub(path):
        help = f"use `{names.spelt(names.successor(path) or '')}`"
        what = f"`{names.spelt(path)}` cannot be made"
        yield Problem(call.site.callee, what, help, "ImportError", names.renaming(call.site.callee, path))
        return
    yield from _lost_keywords(call, call.name)
    if call.name == "keras.Input" or keras_role(call.name) in ("Layer", "Model"):
        yield from _slashed_name(call)
    yield from arguments.of_constructor(call, call.name)
    if call.name == "keras.backend.set_value" and _is_keras_variable(call.first):
        what = "`set_value` cannot take a Keras variable"
        yield Problem(call.site, what, "call the variable's own `assign`", "AttributeError")
    shape = call.argument("shape")
    if call.name == "keras.Input" and scalar_kind(shape.value) == "int" and shape.site:
        fix = edits.Suggestion("make it a list", "safe", _listed(shape.site))
        yield Problem(shape.site, "a shape cannot be a bare number", "put it in a list", "ValueError", fix)


def _of_method(call: Call, owner: Instance) -> Iterator[Problem]:
    is_functional = owner.api == "keras.Model" and (
        owner.cls is None or not owner.cls.defines_any("call") or bool(owner.call.get("outputs"))
    )
    yield from _lost_keywords(
        call, owner.api if call.method == "__init__" else f"keras.{owner.role}.{call.method}"
    )
    if call.method == "__init__":
        yield from arguments.of_constructor(call, owner.api)
    elif owner.role == "Model":
        yield from arguments.of_model_method(call)
    if call.method in ("__init__", "add_weight") and owner.is_layer:
        yield from _slashed_name(call)
    if call.method == "__call__" and owner.is_layer and not is_functional:
        yield from _non_tensors(call, owner)
    elif call.method == "add_weight" and scalar_kind(call.first) == "str" and (place := call.places.get(0)):
        is_plain = len(call.positional) == 1 and not place.is_parenthesized and call.rest is None
        fix = edits.Suggestion("pass it as `name=`", "safe", edits.prefix(place, "name=") if is_plain else [])
        yield Problem(
            place, "`add_weight` takes no name by position", "pass it as `name=`", "ValueError", fix
        )
    elif owner.is_layer and call.method == "add_metric":
        help = "keep a `keras.metrics.Mean` on the layer, and call its `update_state`"
        yield Problem(call.site, "`add_metric` is not implemented", help, "NotImplementedError")
    elif is_functional and call.method == "add_loss" and any(map(is_keras_3_tensor, call.values)):
        help = "call `self.add_loss` in the `call` of a layer that gets these tensors"
        yield Problem(call.site, "a functional model has no working `add_loss`", help, "NotImplementedError")
    elif (
        call.name == "Model.compile"
        and (place := (metrics := call.argument("metrics")).site)
        and arguments.is_metric(metrics.value)
    ):
        fix = edits.Suggestion("make it a list", "safe", _listed(place))
        yield Problem(place, "`metrics` cannot be a bare metric", "put it in a list", "ValueError", fix)


def _is_keras_variable(value: Value) -> bool:
    if type(value) is Member and value.name == "learning_rate":
        return (
            type(value.owner) is Instance
            and value.owner.role == "Optimizer"
            and is_plain_keras_3(value.owner)
        )
    return type(value) is Variable and value.is_keras


def _slashed_name(call: Call) -> Iterator[Problem]:
    name = call.argument("name")
    if name.site and "/" in ending_of(name.value):
        what = f"a {'weight' if call.method == 'add_weight' else 'layer'}'s name cannot hold a `/`"
        yield Problem(name.site, what, "write `_` in its place", "ValueError")


def _listed(site: Site) -> list[edits.TextEdit]:
    return [*edits.prefix(site, "["), *edits.suffix(site, "]")]


def _lost_keywords(call: Call, name: str) -> Iterator[Problem]:
    lost = keras2.lost_keywords(name)
    callee = name.rpartition(".")[2]
    # One that comes out of a dict has no place, and may be there on some paths only.
    for keyword in (keyword for keyword in call.keywords if keyword in lost and keyword in call.places):
        place = call.places[keyword]
        written = _written(place)
        new = RENAMED_KEYWORDS.get((name, keyword)) or RENAMED_KEYWORDS.get((keras_role(name), keyword))
        fix = None
        if new and written and new not in call.keywords and not call.has_unknown_keywords:
            changes = edits.rename_keyword(written, new)
            fix = edits.Suggestion(f"write `{new}`", "safe" if new in _ALSO_IN_KERAS_2 else "unsafe", changes)
        site = (written and written.keyword) or place
        yield Problem(
            site, f"`{callee}` takes no `{keyword}`", _keyword_help(keyword, new), lost[keyword], fix
        )


def _keyword_help(keyword: str, new: str | None) -> str:
    if new:
        return f"write `{new}`"
    if keyword in _LOADER_OPTIONS:
        return "leave it out; a `keras.utils.PyDataset` takes it in its constructor"
    if keyword == "batch_input_shape":
        return "begin the model with `keras.Input(batch_shape=...)`"
    return "leave it out, or look for its successor in Keras 3's reference"


def _written(place: Site) -> WrittenArgument | None:
    call = place.use().site.as_call()
    return next((each for each in call.arguments if each.value == place), None) if call else None


def _non_tensors(call: Call, layer: Instance) -> Iterator[Problem]:
    refuses = layer.api in (*_OWN_BASES, "keras.Sequential") or keras2.takes_only_tensors(layer.api)
    if not refuses or _OPEN_TO_ANYTHING in layer.slots:
        return
    for position, value in enumerate(call.positional):
        is_flag = TRAINING_FLAG in value.marks
        if not (is_flag or any(map(scalar_kind, leaves(value)))) or not (place := call.places.get(position)):
            continue
        what = f"a layer takes only tensors by position, and `{place.text}` is none"
        if position == 0 or not (is_flag or scalar_kind(value)):
            what = f"a layer takes only tensors by position, and `{place.text}` holds a Python value"
            yield Problem(place, what, "convert it to a tensor", "ValueError")
        else:
            yield Problem(place, what, "pass it by keyword", "ValueError", _by_keyword(call, layer, position))
        return


def _by_keyword(call: Call, layer: Instance, first: int) -> edits.Suggestion | None:
    """Every later argument needs its keyword too."""
    members = (cls.slots["call"] for cls in (layer.cls.lineage if layer.cls else ()) if "call" in cls.slots)
    hook, written = definition_of(next(map(forced, members), None)), call.site.as_call()
    if hook is None or written is None:
        return None
    own = hook.either_way_parameters[1:]
    positional = [each for each in written.arguments if each.keyword is None]
    places = [call.places.get(position) for position in range(len(call.positional))]
    if [each.value for each in positional] != places or len(places) > len(own):
        return None
    if any(each.is_starred or each.value.is_parenthesized for each in positional):
        return None
    changes = [
        edit
        for each, name in zip(positional[first:], own[first:], strict=False)
        for edit in edits.prefix(each.value, f"{name}=")
    ]
    # The same line may call other layers, whose parameters have other names.
    return edits.Suggestion(f"pass it as `{own[first]}=`", "unsafe", changes)
