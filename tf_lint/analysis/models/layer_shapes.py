"""The shapes of what Keras's own layers give. A test holds each against Keras.

A rule gets the layer's options and its input. Where it is unsure, it gives None.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce
from operator import floordiv, mul

from tf_lint.analysis import shapes, tables
from tf_lint.analysis.models.op_shapes import concatenated, padded
from tf_lint.analysis.objects import Container, Instance, exact_items
from tf_lint.analysis.shapes import SOME, Dims, Size
from tf_lint.analysis.tensors import as_dim, axes_of
from tf_lint.analysis.values import (
    UNKNOWN,
    Api,
    Spec,
    Value,
    as_int,
    as_str,
    is_false,
    is_none,
    is_true,
    scalar_kind,
)
from tf_lint.analysis.walk.state import Walk


@dataclass(slots=True)
class Options:
    """What a layer was made with."""

    walk: Walk
    layer: Instance

    def get(self, name: str) -> Value | None:
        """Gives None for an option that has its default."""
        if name in self.layer.slots:  # the program has set it since
            return UNKNOWN
        value = self.layer.call.get(name)
        return None if is_none(value) else value

    def flag(self, name: str) -> bool | None:
        value = self.get(name)
        return False if value is None or is_false(value) else True if is_true(value) else None

    def size(self, name: str, default: Size = SOME) -> Size:
        value = self.get(name)
        return default if value is None else self.as_size(value)

    def as_size(self, value: Value) -> Size:
        if scalar_kind(value) != "int" or self.walk.is_from_unsettled_loop(self.layer):
            return SOME
        return as_dim(value)

    def sizes(self, name: str, default: Dims) -> Dims:
        """Gives an option that is one number for all axes, or has a number for each."""
        if (value := self.get(name)) is None:
            return default
        items = exact_items(value) or (value,) * len(default)
        return tuple(map(self.as_size, items)) if len(items) == len(default) else (SOME,) * len(default)

    @property
    def spatial_rank(self) -> int:
        """The 2 of `Conv2D`."""
        return next((int(letter) for letter in self.layer.name if letter.isdigit()), 2)

    @property
    def has_channels_first(self) -> bool | None:
        if (given := self.get("data_format")) is not None:
            return {"channels_first": True, "channels_last": False}.get(as_str(given) or "")
        # The default is a global setting, which a caller out of sight may have changed.
        files = (self.walk.file, self.layer.allocation.site.file)
        may_be_changed = any(file.mentions_any(("channels_first", "set_image_data_format")) for file in files)
        return None if may_be_changed or self.walk.world.was_ever_on("channels_first") else False


LayerRule = Callable[[Options, Value], Dims | None]

_DECLARED: dict[str, LayerRule] = {}


def _rule(names: str) -> Callable[[LayerRule], LayerRule]:
    """Registers a rule for layers. The `#` of `Conv#D` stands for 1, 2 and 3."""

    def register(rule: LayerRule) -> LayerRule:
        _DECLARED.update({name.replace("#", rank): rule for name in names.split() for rank in "123"})
        return rule

    return register


@cache
def rules() -> dict[str, LayerRule]:
    return {tables.canonical(f"keras.layers.{name}"): rule for name, rule in _DECLARED.items()}


def output_shape(walk: Walk, layer: Value, inputs: Value) -> Dims | None:
    """Gives the shape of a layer's output, if that is one tensor. A subclass may compute anything."""
    if type(layer) is not Instance or layer.cls or layer.call.is_open or layer.api not in rules():
        return None
    options = Options(walk, layer)
    shape = None if shapes.rankless_origin(axes_of(inputs)) else rules()[layer.api](options, inputs)
    if shape and not _keeps_shape(options.get("activation")):
        return (shape[0], shapes.REST)
    return shape


def _keeps_shape(activation: Value | None) -> bool:
    if type(activation) is Api:
        op = tables.op(activation.name)
        return op is not None and op.is_elementwise
    if type(activation) is Instance:
        return activation.cls is None and rules().get(activation.api) is _unchanged
    return activation is None or as_str(activation) not in (None, "glu")


def _batch(inputs: Value, least_rank: int = 2) -> Dims | None:
    """Gives the shape of one tensor of known rank."""
    shape = axes_of(inputs)
    return shape if type(inputs) is not Container and (shapes.rank(shape) or 0) >= least_rank else None


@_rule(
    "Activation ReLU LeakyReLU PReLU ELU Softmax Identity Masking Rescaling Normalization "
    "BatchNormalization LayerNormalization GroupNormalization UnitNormalization "
    "Dropout SpatialDropout#D AlphaDropout GaussianDropout GaussianNoise"
)
def _unchanged(options: Options, inputs: Value) -> Dims | None:
    shape = _batch(inputs)
    # Its weights may tell TensorFlow a size that the input leaves open.
    return shape and (shape[0], *shapes.concrete(shape[1:])) if _has_weights(options) else shape


def _has_weights(options: Options) -> bool:
    return tables.layer_state(options.layer.api) == "weights" or options.layer.name == "Rescaling"


@_rule("Dense")
def _dense(options: Options, inputs: Value) -> Dims | None:
    shape = _batch(inputs)
    return shape and (*shape[:-1], options.size("units"))


@_rule("Embedding")
def _embedding(options: Options, inputs: Value) -> Dims | None:
    shape = _batch(inputs, 1)
    return shape and (*shape, options.size("output_dim"))


@_rule("Flatten")
def _flatten(options: Options, inputs: Value) -> Dims | None:
    shape = _batch(inputs, 1)
    return shape and (shape[0], shapes.product(shape[1:]))


@_rule("Reshape")
def _reshape(options: Options, inputs: Value) -> Dims | None:
    items = exact_items(options.get("target_shape"))
    if items is None or type(inputs) is Container:
        return None
    source, sizes = axes_of(inputs), list(map(options.as_size, items))
    for axis, item in enumerate(items):
        if as_int(item) == -1:
            whole = shapes.product(shapes.concrete(shapes.without_first(source)))
            sizes[axis] = shapes.computed(
                floordiv, whole, shapes.product((*sizes[:axis], *sizes[axis + 1 :]))
            )
    return (shapes.dim(source, 0), *sizes)


@_rule("Permute")
def _permute(options: Options, inputs: Value) -> Dims | None:
    shape, axes = _batch(inputs), [as_int(item) or 0 for item in exact_items(options.get("dims")) or ()]
    is_valid = shape and sorted(axes) == list(range(1, len(shape)))
    return (shape[0], *(shape[axis] for axis in axes)) if shape and is_valid else None


@_rule("RepeatVector")
def _repeat_vector(options: Options, inputs: Value) -> Dims | None:
    shape = _batch(inputs)
    return shape and (shape[0], options.size("n"), shape[1])


def _image(options: Options, inputs: Value) -> tuple[Size, Dims, Size] | None:
    """Splits a batch of images or sequences into its size, its spatial axes and its channels."""
    shape, is_first = _batch(inputs), options.has_channels_first
    if shape is None or is_first is None or len(shape) != options.spatial_rank + 2:
        return None
    return (shape[0], shape[2:], shape[1]) if is_first else (shape[0], shape[1:-1], shape[-1])


def _as_image(options: Options, batch: Size, spatial: Dims, channels: Size) -> Dims:
    return (batch, channels, *spatial) if options.has_channels_first else (batch, *spatial, channels)


def _after_windows(options: Options, spatial: Dims, kernel: Dims, strides: Dims) -> Dims:
    """Gives the number of windows along each axis."""
    given = options.get("padding")
    padding = "valid" if given is None else (as_str(given) or "").lower()
    rates = options.sizes("dilation_rate", (1,) * len(spatial))
    is_transposed = options.layer.name.endswith("Transpose")

    def count(size: int, width: int, stride: int, rate: int) -> int:
        reach = (width - 1) * rate + 1
        if is_transposed:
            return size * stride + (max(reach - stride, 0) if padding == "valid" else 0)
        return (size - (reach if padding == "valid" else 1)) // stride + 1

    if padding not in ("valid", "same", "causal") or options.get("output_padding"):
        kernel = (SOME,) * len(spatial)
    return tuple(shapes.computed(count, *each) for each in zip(spatial, kernel, strides, rates, strict=True))


@_rule("Conv#D Conv#DTranspose SeparableConv1D SeparableConv2D DepthwiseConv1D DepthwiseConv2D")
def _convolution(options: Options, inputs: Value) -> Dims | None:
    if (image := _image(options, inputs)) is None:
        return None
    batch, spatial, channels = image
    kernel = options.sizes("kernel_size", (SOME,) * len(spatial))
    spatial = _after_windows(options, spatial, kernel, options.sizes("strides", (1,) * len(spatial)))
    if options.layer.name.startswith("Depthwise"):
        return _as_image(
            options, batch, spatial, shapes.computed(mul, channels, options.size("depth_multiplier", 1))
        )
    return _as_image(options, batch, spatial, options.size("filters"))


@_rule("MaxPooling#D AveragePooling#D")
def _pooling(options: Options, inputs: Value) -> Dims | None:
    if (image := _image(options, inputs)) is None:
        return None
    batch, spatial, channels = image
    window = options.sizes("pool_size", (2,) * len(spatial))
    return _as_image(
        options, batch, _after_windows(options, spatial, window, options.sizes("strides", window)), channels
    )


@_rule("GlobalMaxPooling#D GlobalAveragePooling#D")
def _global_pooling(options: Options, inputs: Value) -> Dims | None:
    image, keeps = _image(options, inputs), options.flag("keepdims")
    if image is None or keeps is None:
        return None
    batch, spatial, channels = image
    return _as_image(options, batch, (1,) * len(spatial) if keeps else (), channels)


@_rule("UpSampling2D")
def _upsampling(options: Options, inputs: Value) -> Dims | None:
    if (image := _image(options, inputs)) is None:
        return None
    batch, spatial, channels = image
    factors = zip(spatial, options.sizes("size", (2, 2)), strict=True)
    return _as_image(options, batch, tuple(shapes.computed(mul, *pair) for pair in factors), channels)


@_rule("ZeroPadding2D")
def _zero_padding(options: Options, inputs: Value) -> Dims | None:
    if (image := _image(options, inputs)) is None:
        return None
    batch, spatial, channels = image
    widths = zip(spatial, options.sizes("padding", (1, 1)), strict=True)
    return _as_image(options, batch, tuple(padded(size, width, width) for size, width in widths), channels)


@_rule("Resizing")
def _resizing(options: Options, inputs: Value) -> Dims | None:
    image = _image(options, inputs)
    return image and _as_image(options, image[0], (options.size("height"), options.size("width")), image[2])


@_rule("SimpleRNN GRU LSTM")
def _recurrent(options: Options, inputs: Value) -> Dims | None:
    shape, is_sequence = _batch(inputs, 3), options.flag("return_sequences")
    is_plain = all(options.flag(name) is False for name in ("return_state", "time_major", "stateful"))
    if shape is None or is_sequence is None or not is_plain:
        return None
    return (*shape[: 1 + is_sequence], options.size("units"))


@_rule("Bidirectional")
def _bidirectional(options: Options, inputs: Value) -> Dims | None:
    shape, mode = (
        output_shape(options.walk, options.layer.call.first, inputs),
        options.layer.call.get("merge_mode"),
    )
    if shape is None or not shapes.rank(shape) or options.get("backward_layer"):
        return None
    if mode is None or as_str(mode) == "concat":
        return (*shape[:-1], shapes.computed(mul, shape[-1], 2))
    return shape if as_str(mode) else None


@_rule("TimeDistributed")
def _time_distributed(options: Options, inputs: Value) -> Dims | None:
    shape = _batch(inputs, 3)
    step = shape and output_shape(options.walk, options.layer.call.first, Spec(None, (shape[0], *shape[2:])))
    return (*shape[:2], *step[1:]) if shape and step else None


@_rule("MultiHeadAttention")
def _attention(options: Options, inputs: Value) -> Dims | None:
    shape = _batch(inputs, 3)
    return None if options.get("output_shape") else shape and (shape[0], *shapes.concrete(shape[1:]))


def _batches(inputs: Value) -> list[Dims]:
    """Gives the shapes of a list of tensors, if all have one rank."""
    found = [_batch(item) or () for item in exact_items(inputs) or ()]
    return found if len({len(shape) for shape in found}) == 1 and found[0] else []


@_rule("Add Subtract Multiply Average Maximum Minimum")
def _merge(options: Options, inputs: Value) -> Dims | None:
    parts = _batches(inputs)
    return reduce(shapes.broadcast, parts) if parts else None


@_rule("Concatenate")
def _concatenate(options: Options, inputs: Value) -> Dims | None:
    shape = concatenated(_batches(inputs), options.get("axis"), -1)
    return shape if shapes.rank(shape) else None
