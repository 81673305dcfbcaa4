from __future__ import annotations

from tf_lint.analysis import shapes
from tf_lint.analysis.call import Argument, Call
from tf_lint.analysis.events import Build, Event, Indexing, LibraryCall, Operation
from tf_lint.analysis.objects import Instance, Variable, all_leaves, leaves
from tf_lint.analysis.releases import Range
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import Names
from tf_lint.analysis.tables.arguments import Refusal
from tf_lint.analysis.tensors import open_size_reads
from tf_lint.analysis.values import Const, Shape, Tensor, Value
from tf_lint.analysis.world import World
from tf_lint.rules import edits
from tf_lint.rules import evidence as seen
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.eager_only._lost_width import reshape_that_lost_width
from tf_lint.rules.eager_only._refusals import assumed, is_refused, measured_arguments
from tf_lint.rules.edits import Suggestion
from tf_lint.rules.fixes.callers import by_site, withhold_disputed_fixes
from tf_lint.rules.fixes.tensor_uses import TensorUses, common_need, written_dtype

_ARITHMETIC = frozenset({"+", "-", "*", "/", "//", "%", "**", "<", "<=", ">", ">="})
# What TensorFlow's and Keras's functions refuse is in a table.
_NEEDS_NUMBERS = Names(
    "range int float abs round divmod pow",
    "numpy: zeros ones empty full eye arange sqrt ceil floor log log2 linspace",
)
_COMBINES_NUMBERS = Names("min max sum", "numpy: prod")
_MEANS_LEFT_OUT = {("tf.range", "limit"), ("tf.random.uniform", "maxval")}


class StaticShape(Rule):
    code = "TF502"
    name = "static-shape"
    raises = ("TypeError", "ValueError")
    fix = "safe"
    watches_eager_code = True
    evidence = (
        seen.Telltale(
            "TypeError|ValueError",
            r"partially known TensorShape|Failed to convert elements of [\[(].*\bNone\b",
            "use",
        ),
        seen.Raises(
            "TypeError|ValueError",
            r"NoneType|None values not supported|[\[(,= ]None\b|must be provided|<NOT CONVERTIBLE TO TENSOR>",
            "use",
        ),
        seen.Raises("TypeError|ValueError", "should (have a|be) defined|must be fully-defined", "function"),
    )
    page = Page(
        summary="""
            Reports a static size that is known to be `None` and is used as a number, whether it comes from
            `.shape`, `as_list()`, `int_shape` or `dimension_value`. Also a reshape whose `-1` leaves `None`
            for the width that the next layer builds its weights from.
        """,
        why="""
            `.shape` holds only what is known while tracing. The batch axis of a Keras model or of a batched
            Dataset, and an axis that a signature leaves open, are `None` there. Arithmetic and ops raise on
            it, and a slice silently takes everything.
        """,
        bad="""
            import tensorflow as tf

            @tf.function(input_signature=[tf.TensorSpec([None, 2, 2])])
            def flatten(images):
                return tf.reshape(images, [images.shape[0], 4])

            flatten(tf.ones([3, 2, 2]))
        """,
        good="""
            import tensorflow as tf

            @tf.function(input_signature=[tf.TensorSpec([None, 2, 2])])
            def flatten(images):
                return tf.reshape(images, [tf.shape(images)[0], 4])

            flatten(tf.ones([3, 2, 2]))
        """,
        limits="""
            What makes the axis unknown must be in sight: a signature, `keras.Input`, `batch`, `fit` on
            arrays, a variable of open shape, or an op whose size a tensor decides. Which arguments refuse
            `None`, and which ops pass an open axis on, was measured for the public API. The fix is safe
            where the size goes straight into an op's shape; elsewhere it is unsafe, since the size
            becomes a tensor, and it is offered only if every use takes one.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._uses = TensorUses()
        self._just_built: Instance | None = None

    def on_build(self, event: Build) -> None:
        self._just_built = event.instance

    def on_operation(self, event: Operation) -> None:
        self._uses.note(event)
        if event.operator in _ARITHMETIC:
            self._check(
                event, [side for side in (event.left, event.right) if type(side) is Const], "this raises"
            )

    def on_indexing(self, event: Indexing) -> None:
        self._uses.note(event)
        if isinstance(event.target, Tensor | Variable):
            # A slice up to a tensor's own size takes the whole axis, just as one up to None does.
            own = event.site.receiver
            foreign = [index for index in event.indices if not (own and _is_size_of(index, own))]
            self._check(event, foreign, "as an index it is ignored")

    def on_call(self, event: LibraryCall) -> None:
        call = event.call
        self._uses.note(event)
        built, self._just_built = self._just_built, None
        if event.context.graph is None:
            # Wiring a functional model runs eagerly, on shapes whose batch axis is None.
            for argument in measured_arguments(call) if Shape in map(type, call.values) else ():
                if type(argument.value) is Shape and argument.value.is_tuple:
                    self._check_wiring(event, argument)
            return
        if call.receiver is built:
            self._check_first_call(event, built)
        if _needs_numbers(call):
            self._check(event, all_leaves(call.leading), "this raises")
        for argument in measured_arguments(call):
            self._check_argument(event, argument)

    def _check_argument(self, event: LibraryCall, argument: Argument) -> None:
        call, is_bare = event.call, type(argument.value) is Const
        sizes = [leaf for leaf in leaves(argument.value) if open_size_reads(leaf)]
        refusal: Refusal = "none" if is_bare else "none-item"
        if sizes and is_refused(self.world, call, argument, refusal):
            takes_tensor = not is_refused(self.world, call, argument, "tensor" if is_bare else "tensor-item")
            self._check(
                event, sizes, "this raises", takes_tensor, assumed(self.world, call, argument, refusal)
            )
        elif is_bare and (call.name, argument.name) in _MEANS_LEFT_OUT:
            self._check(event, sizes, f"it counts as if `{argument.name}` were left out")

    def _check_first_call(self, event: LibraryCall, layer: Instance) -> None:
        if reshape := reshape_that_lost_width(layer, event.call, event.context, self.world):
            self.report(
                reshape.site,
                reshape.context,
                f"the `-1` leaves the last size `None` while tracing, because another size is not fixed, "
                f"and a `{layer.name}` needs it for its weights: this raises",
                "write the last size as a number, and leave the `-1` to the size that is not fixed",
                notes=[(event.site, "the layer is built here")],
                raised_in=event.context,
            )

    def _check_wiring(self, event: LibraryCall, argument: Argument) -> None:
        shape = argument.value
        if (
            type(shape) is Shape
            and shapes.has_open(shape.dims)
            and is_refused(self.world, event.call, argument, "none-item")
        ):
            self.report(
                argument.site or event.site,
                event.context,
                f"`{argument.text('the shape')}` has an axis that is `None` while the model is wired: "
                "this raises",
                f"make this call in a layer's `call`, where `{event.site.tf}.shape` gives each batch's size",
            )

    def finish(self) -> None:
        for site, reports in by_site([report for report in self.reports if report.context.graph]).items():
            if found := self._fix(site):
                replacement, fix = found
                for report in reports:
                    report.help = f"use `{replacement}`, which is worked out when the graph runs"
                    report.fix = fix if site.tensorflow and fix.edits else None
        # As a size, the tensor means what the number did, whoever the caller is.
        withhold_disputed_fixes(
            report for report in self.reports if report.fix and report.fix.applicability != "safe"
        )

    def _fix(self, site: Site) -> tuple[str, Suggestion] | None:
        """Gives the code that replaces the size, and the fix."""
        attribute, tensor, subscript, tf = _attribute_of(site), _tensor_of(site), site.as_subscript(), site.tf
        if not (attribute and tensor) or not (subscript or attribute == site):
            return None
        need, use = common_need(self._uses.needs([site], is_float=False)), site.use()
        is_one_size = subscript is not None and None not in subscript.indices
        if need is None or not (is_one_size or (need.is_size and use.kind == "argument")):
            return None
        shape = f"{tf}.shape({tensor.enclosed_code if tensor.as_sequence() else tensor.code})"
        replacement = shape + site.code_after(attribute)
        if attribute.is_parenthesized and attribute != site:
            return None
        if need.partner or need.dtype not in (None, "int32"):
            dtype = written_dtype(need, site, tf)
            if dtype is None or (need.is_fractional and need.dtype and not shapes.is_floating(need.dtype)):
                return None
            replacement = f"{tf}.cast({replacement}, {dtype})"
        elif need.is_fractional:
            return None
        is_safe = need.is_size and use.kind in ("argument", "item")
        change = edits.replace(site, replacement)
        return " ".join(replacement.split()), Suggestion(
            f"Use `{tf}.shape`", "safe" if is_safe else "unsafe", change
        )

    def _check(
        self,
        event: Event,
        values: list[Value],
        outcome: str,
        takes_tensor: bool = True,
        assumes: Range | None = None,
    ) -> None:
        for value in values:
            for site in open_size_reads(value):
                tf, tensor = site.tf, _tensor_of(site)
                is_whole = type(value) is Shape or _reads_all_sizes(site)
                problem = "has an axis that is `None`" if is_whole else "is `None`"
                self.report(
                    site,
                    event.context,
                    f"`{site.text}` {problem} while tracing, because that size is not fixed, "
                    f"and is used as a number: {outcome}",
                    f"take the size from `{tf}.shape({tensor.text if tensor else 'x'})`, "
                    "cast it to the dtype that it meets, and use it only in ops"
                    if takes_tensor
                    else "this takes no tensor either: give the axis a fixed size, "
                    f"in the signature or with `{tf}.ensure_shape`",
                    notes=[]
                    if event.site.span.location.row == site.span.location.row
                    else [(event.site, "it is used here")],
                    raises=() if type(event) is Indexing else None,
                    assumes=assumes,
                )


def _needs_numbers(call: Call) -> bool:
    if call.name in _COMBINES_NUMBERS:
        return not call.keywords and not _is_one_size(call.positional)
    return call.name in _NEEDS_NUMBERS or call.name.startswith(("math.", "numpy.random."))


def _is_one_size(values: list[Value]) -> bool:
    """With nothing to combine it with, None comes out as it went in."""
    return sum(len(leaf.dims) if type(leaf) is Shape else 1 for leaf in all_leaves(values)) == 1


def _reads_all_sizes(site: Site) -> bool:
    return not site.as_subscript() and site.callee.attribute_name not in (
        "num_elements",
        "dimension_at_index",
    )


def _attribute_of(site: Site) -> Site | None:
    """The `x.shape` in `x.shape` or `x.shape[0]`."""
    return next((place for place in (site, site.receiver) if place and place.attribute_name == "shape"), None)


def _tensor_of(site: Site) -> Site | None:
    attribute = _attribute_of(site)
    return attribute and attribute.receiver


def _is_size_of(size: Value, tensor: Site) -> bool:
    sources = map(_tensor_of, open_size_reads(size))
    return any(source and source.is_same_code(tensor) for source in sources)
