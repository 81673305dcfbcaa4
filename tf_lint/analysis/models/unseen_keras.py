"""Keras objects that the walk holds no single instance for: a nested layer, or a model from either arm."""

from __future__ import annotations

from tf_lint.analysis.call import Call
from tf_lint.analysis.joins import join_all
from tf_lint.analysis.marks import (
    AMONG_LAYERS,
    ARGUMENT,
    KERAS_3_LAYER,
    KERAS_3_TENSOR,
    NO_LOAD_STATUS,
    PAST_UNSEEN_LAYER,
)
from tf_lint.analysis.models.keras_layers import SOME_LAYER, load_status
from tf_lint.analysis.models.registry import model, unmodelled
from tf_lint.analysis.objects import Instance, Variable
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import Member, OneOf, Shape, Value, is_none
from tf_lint.analysis.walk.state import Walk

_HANDED_OUT = frozenset([AMONG_LAYERS, KERAS_3_LAYER, KERAS_3_TENSOR, NO_LOAD_STATUS])
_ON_KERAS_2 = ("tf_keras", "tensorflow_hub", "tensorflow_model_optimization", "transformers")
"""The models of these packages are Keras 2's, whatever `tf.keras` is."""


def models_among(value: Value) -> list[Instance]:
    """Gives each model that a value may be, if it can be nothing else and all belong to one Keras."""
    options = [each for each in value.options if not is_none(each)] if type(value) is OneOf else []
    models = [each for each in options if type(each) is Instance and each.role == "Model"]
    return models if len(models) == len(options) and len({each.keras for each in models}) == 1 else []


def is_from_keras_3(value: Value) -> bool:
    if type(value) is Variable:
        return value.is_keras
    if type(value) is Shape:
        return value.is_tuple
    return not _HANDED_OUT.isdisjoint(value.marks) or is_unseen_optimizer(value)


def is_unseen_optimizer(value: Value) -> bool:
    """Whether it is the `optimizer` of a loaded Keras 3 model, or of the `model` of a Keras 3 callback."""
    if type(value) is not Member or value.name != "optimizer":
        return False
    owner, role = value.owner, "Model"
    if type(owner) is Member and owner.name == "model":
        owner, role = owner.owner, "Callback"
    elif type(owner) is Instance and owner.cls:
        return False  # a subclass may keep anything under this name
    return type(owner) is Instance and owner.role == role and not owner.keras.has_old_api


def attribute(walk: Walk, member: Member, site: Site) -> Value:
    """Adds what the name of an unknown attribute tells."""
    if member.name == "layers" and KERAS_3_LAYER in member.owner.marks:
        return walk.sequence(site, "list", [SOME_LAYER.marked([AMONG_LAYERS])], is_exact=False)
    if member.name == "layers" and _may_be_a_callers_model(walk, member.owner, site):
        return member.marked([AMONG_LAYERS])
    if member.name in ("output", "outputs") and _is_rewired(site):
        return member.marked([KERAS_3_TENSOR, PAST_UNSEEN_LAYER]) if _is_on_keras_3(walk, site) else member
    return member


def _is_rewired(output: Site) -> bool:
    """Whether it is `base.output`, or that of one of its layers, beside a `Model(base.input, ...)`."""
    names = output.mentioned_names()
    for read in (read for name in names for read in output.scope.reads_of(name)):
        given = read.use().site
        call = given.use().site.as_call() if given.attribute_name in ("input", "inputs") else None
        if call and call.callee.last_name == "Model":
            return True
    return False


def _may_be_a_callers_model(walk: Walk, value: Value, site: Site) -> bool:
    return ARGUMENT in value.marks and _is_on_keras_3(walk, site)


def _is_on_keras_3(walk: Walk, site: Site) -> bool:
    """Whether a model that this file gets from elsewhere should be Keras 3's."""
    file = site.file
    if not file.imports_keras or any(map(file.imports, _ON_KERAS_2)):
        return False
    return not walk.world.keras_behind("keras" if file.imports("keras") else "tensorflow.keras").has_old_api


@model("?: get_layer")
def _get_layer(walk: Walk, call: Call) -> Value:
    models = models_among(call.receiver)
    if KERAS_3_LAYER in call.receiver.marks or (models and models[0].keras.is_measured):
        return SOME_LAYER
    result = unmodelled(walk, call)
    return result.marked([AMONG_LAYERS] if _may_be_a_callers_model(walk, call.receiver, call.site) else [])


@model("?: load_weights")
def _load_weights(walk: Walk, call: Call) -> Value:
    models = models_among(call.receiver)
    return join_all(map(load_status, models)) if models else unmodelled(walk, call)
