"""The methods and attributes that Keras 3 has lost, or no longer lets a subclass set."""

from __future__ import annotations

import re

from tf_lint.analysis.context import Branch, Context, Loop
from tf_lint.analysis.events import KerasValueAttribute, Store
from tf_lint.analysis.marks import AMONG_LAYERS, KERAS_3_LAYER, NO_LOAD_STATUS, NO_MODEL
from tf_lint.analysis.objects import Function, Instance
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import keras2
from tf_lint.analysis.tables.features import first_keras_3_with_name
from tf_lint.analysis.values import Member, Shape, Value, is_keras_3_tensor
from tf_lint.analysis.world import World
from tf_lint.rules import edits
from tf_lint.rules.eager_only._keras2_problem import Problem, is_keras_weight, is_plain_keras_3
from tf_lint.rules.fallbacks import is_probed

RENAMED_MEMBERS = {
    ("Metric", "reset_states"): "reset_state",
    ("Optimizer", "lr"): "learning_rate",
    ("Model", "fit_generator"): "fit",
    ("Model", "evaluate_generator"): "evaluate",
    ("Model", "predict_generator"): "predict",
    ("Layer", "input_shape"): "input.shape",
    ("Layer", "output_shape"): "output.shape",
}
NO_SUCCESSOR = "look for its successor in Keras 3's reference, or stay on Keras 2 with the `tf-keras` package"

_ONLY_OF_KERAS_LAYERS = re.compile(r"get_\w+_at|\w+bound_nodes")
"""A layer of another framework may well have the other names, such as `updates`."""
_SHAPES = ("input_shape", "output_shape")


def of_object(owner: Instance, name: str, site: Site) -> Problem | None:
    if not is_plain_keras_3(owner):
        return None
    if (owner.role, name) == ("Optimizer", "variables") and site.use().kind == "callee":
        return Problem(site, "an optimizer's `variables` is a list", "leave the parentheses out", "TypeError")
    if name not in keras2.lost_members(owner.api) or _may_be_added(owner, name, site):
        return None
    return _lost(f"`{owner.name}`", owner.role, name, site)


def of_value(event: KerasValueAttribute) -> Problem | None:
    owner, name, site = event.owner, event.name, event.site
    if site.attribute_name != name or not (receiver := site.receiver):
        return None
    problem = _of_value(event, receiver)
    # Code that asks for the type may be meant for TensorFlow's tensors and variables, or for a nested model.
    is_checked = problem and (is_probed(site, name) or any(map(_tests_a_type, event.context.all(Branch))))
    return None if is_checked or _is_given_a_member(owner, name, site) else problem


def _of_value(event: KerasValueAttribute, receiver: Site) -> Problem | None:
    owner, name, site = event.owner, event.name, event.site
    use = site.use()
    whole = use.site if use.kind == "callee" else site
    if NO_LOAD_STATUS in owner.marks:
        what = f"`load_weights` returns None, which has no `{name}`"
        return Problem(
            whole, what, f"leave `{name}` out: `load_weights` checks the file itself", "AttributeError"
        )
    if type(owner) is Shape and owner.is_tuple and name in keras2.lost_by_value("shape"):
        what = f"`{receiver.text}` is a tuple, which has no `{name}`"
        if name != "as_list":
            return Problem(whole, what, f"use `{site.tf}.TensorShape({receiver.text})`", "AttributeError")
        changes = edits.replace(whole, f"list({receiver.code})") if whole != site else []
        fix = edits.Suggestion("use `list`", "safe", changes)
        return Problem(whole, what, f"use `list({receiver.text})`", "AttributeError", fix)
    if is_keras_3_tensor(owner) and name in keras2.lost_by_value("KerasTensor"):
        help = {
            "get_shape": "read `.shape`, which is a tuple",
            "set_shape": "give the shape to a `keras.layers.Reshape`",
        }.get(name, NO_SUCCESSOR)
        return Problem(whole, f"a KerasTensor has no `{name}`", help, "AttributeError")
    if name in keras2.lost_by_value("weight") and is_keras_weight(owner, event.context):
        help = f"use `{receiver.text}.value`, which is TensorFlow's variable"
        return Problem(whole, f"a Keras variable has no `{name}`", help, "AttributeError")
    if type(owner) is Member and owner.name == "optimizer" and name in keras2.lost_by_every("Optimizer"):
        return _lost("an optimizer", "Optimizer", name, site)
    return _lost("a layer", "Layer", name, site) if _is_lost_by_layer(owner, name, event.context) else None


def _is_lost_by_layer(layer: Value, name: str, context: Context) -> bool:
    is_sure = KERAS_3_LAYER in layer.marks
    if not (is_sure or AMONG_LAYERS in layer.marks):
        return False
    if name in _SHAPES:  # a nested model has kept them
        return NO_MODEL in layer.marks or (AMONG_LAYERS in layer.marks and _is_for_each_layer(context))
    return name in keras2.lost_by_every("Layer") and bool(is_sure or _ONLY_OF_KERAS_LAYERS.fullmatch(name))


def _is_for_each_layer(context: Context) -> bool:
    loop = context.innermost(Loop)
    if loop is None or any(type(region) is Branch for region in context.since(loop.time)):
        return False
    return "layers" in loop.site.mentioned_names() and "isinstance" not in loop.site.mentioned_names()


def _tests_a_type(branch: Branch) -> bool:
    return not {"isinstance", "type"}.isdisjoint(branch.site.mentioned_names())


def _is_given_a_member(owner: Value, name: str, site: Site) -> bool:
    """Whether the project's own layer or optimizer may have it. TensorFlow's values take no attributes."""
    is_object = type(owner) is Member or not {KERAS_3_LAYER, AMONG_LAYERS}.isdisjoint(owner.marks)
    return is_object and (
        Site.is_attribute_assigned(site.file, name) or Site.is_function_defined(site.file, name)
    )


def _lost(subject: str, role: str, name: str, site: Site) -> Problem | None:
    if site.attribute_name != name or is_probed(site, name):
        return None
    new, fix = RENAMED_MEMBERS.get((role, name)), None
    if new and (receiver := site.receiver) and not receiver.is_parenthesized and _keeps_its_arguments(site):
        changes = edits.replace(site, f"{receiver.code}.{new}")
        fix = edits.Suggestion(f"write `{new}`", "unsafe" if "." in new else "safe", changes)
    help = f"write `{new}`" if new else _member_help(role, name)
    return Problem(site, f"{subject} has no `{name}`", help, "AttributeError", fix)


def of_store(event: Store, world: World) -> Problem | None:
    owner, name = event.holder, event.key
    if type(owner) is not Instance or name not in keras2.read_only(owner.role) or not is_plain_keras_3(owner):
        return None
    if owner.cls and owner.cls.defines_any(name, "__setattr__"):
        return None
    if world.range_of("keras").newest < first_keras_3_with_name(f"keras.Layer.{name}"):
        return None
    help = (
        "call `set_model`, or leave that to `fit`" if name == "model" else "give the attribute another name"
    )
    return Problem(event.site, f"a {owner.role.lower()}'s `{name}` is read-only", help, "AttributeError")


def _member_help(role: str, name: str) -> str:
    if name in ("minimize", "compute_gradients"):
        return "take the gradients with `tf.GradientTape`, and pass them to `apply_gradients`"
    if name == "reset_states" and role == "Model":
        return "call `reset_state` on each recurrent layer"
    if name in ("get_scaled_loss", "get_unscaled_gradients"):
        return "call `scale_loss`, and pass the scaled gradients to `apply_gradients`"
    return NO_SUCCESSOR


def _may_be_added(owner: Instance, name: str, site: Site) -> bool:
    """Whether code that the walk has not run may give the object this attribute."""
    if owner.cls and owner.cls.defines_any("__getattr__", "__getattribute__"):
        return True
    members = (member for cls in (owner.cls.lineage if owner.cls else ()) for member in cls.slots.values())
    files = {site.file, *(member.site.file for member in members if type(member) is Function)}
    return any(Site.is_attribute_assigned(file, name) for file in files)


def _keeps_its_arguments(site: Site) -> bool:
    """`fit_generator` and its relatives have other parameters than their successors, after the first."""
    use = site.use()
    call = use.site.as_call() if use.kind == "callee" else None
    return call is None or all(
        not each.is_starred and (each.keyword.name != "generator" if each.keyword else position == 0)
        for position, each in enumerate(call.arguments)
    )
