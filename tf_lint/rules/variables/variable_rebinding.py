from __future__ import annotations

from collections.abc import Callable

from tf_lint.analysis import shapes
from tf_lint.analysis.context import Context, Invocation, Loop
from tf_lint.analysis.events import LibraryCall, Store
from tf_lint.analysis.objects import Instance, Scope, Variable, grows_from
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import Names
from tf_lint.analysis.tensors import dtype_of, shape_of
from tf_lint.analysis.values import Op, Tensor, Value, scalar_kind
from tf_lint.analysis.world import World
from tf_lint.rules import edits
from tf_lint.rules import evidence as seen
from tf_lint.rules.advice import runs_at_once
from tf_lint.rules.base import Page, Rule
from tf_lint.rules.edits import Suggestion
from tf_lint.rules.fixes.callers import withhold_disputed_fixes
from tf_lint.rules.wording import assign_method

_FREEZES = ("tf: constant convert_to_tensor identity stop_gradient", "Variable: numpy read_value value")
_UPDATES = "Tensor: assign assign_add assign_sub scatter_add scatter_update scatter_nd_update"
_WHILE_LOOPS = Names("tf: while_loop", "keras.ops: while_loop")
_SET_UP_METHODS = ("__init__", "build", "__post_init__")
_VARIABLE_MEMBERS = ("assign", "assign_add", "assign_sub", "numpy", "shape", "dtype", "name", "trainable")


class VariableRebinding(Rule):
    code = "TF203"
    name = "variable-rebinding"
    fix = "unsafe"
    watches_eager_code = True
    calls = Names(*_FREEZES, _UPDATES)
    evidence = (
        seen.Telltale("RuntimeError", r"[Vv]ariable .{1,2}= value"),
        seen.VariableRebound(),
        seen.Raises("AttributeError", "Tensor' object has no attribute '(assign|scatter)"),
    )
    page = Page(
        summary="""
            Reports a variable's name or attribute that is rebound where `assign` was meant, and an `assign`
            on the state of a `while_loop`.
        """,
        why="""
            `v = v + x` makes a tensor and leaves the variable as it was, so graphs and optimizers that hold
            the variable never see the change. `v += x` raises `RuntimeError` on a `tf.Variable`, and
            silently rebinds a Keras variable. `while_loop` does the same to a variable in its state: the
            body gets a tensor, on which `assign` raises `AttributeError`.
        """,
        bad="""
            import tensorflow as tf

            total = tf.Variable(0.0)

            @tf.function
            def add(x):
                global total
                total = total + x

            add(tf.constant(1.0))
        """,
        good="""
            import tensorflow as tf

            total = tf.Variable(0.0)

            @tf.function
            def add(x):
                total.assign_add(x)

            add(tf.constant(1.0))
        """,
        limits="""
            A local alias that is rebound and then used is left alone, since that is ordinary arithmetic.
            So is an attribute that is replaced while its object is set up, or by a snapshot of a variable,
            a variable that is put back afterwards, and a weight that a wrapper derives for its layer.
            The fix is unsafe because the variable then really changes. It needs the shape and dtype to stay.
        """,
    )

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._snapshots: set[Site] = set()
        self._other_targets: set[Site] = set()

    def on_call(self, event: LibraryCall) -> None:
        call = event.call
        if type(call.receiver) is Tensor:
            self._check_loop_state(event, call.receiver.op)
        elif (
            Variable in (type(call.receiver), type(call.first)) or call.first_argument.site in self._snapshots
        ):
            self._snapshots.add(event.site)

    def _check_loop_state(self, event: LibraryCall, op: Op | None) -> None:
        if op and op.name in _WHILE_LOOPS and any(type(each) is Variable for each in op.inputs):
            self.report(
                event.site,
                event.context,
                "`while_loop` replaces a variable in its state by a tensor, "
                f"which has no `{event.call.method}`: this raises `AttributeError`",
                "return the new value from the body, or leave the variable out of the loop's state",
                notes=[(op.site, "the variable is given as the loop's state here")],
                raises=("AttributeError",),
            )

    def on_store(self, event: Store) -> None:
        old, holder, write = event.old, event.holder, event.write
        if type(old) is not Variable:
            self._other_targets.add(event.assignment.statement)
        if (
            write is None
            or type(old) is not Variable
            or not (type(event.value) is Tensor or scalar_kind(event.value) in ("int", "float"))
        ):
            return
        if event.assignment.operator and not old.is_keras and not event.context.handles("RuntimeError"):
            self._report_rebinding(
                event,
                f"a `tf.Variable` does not support `{event.assignment.operator}=`: "
                "this raises `RuntimeError`",
            )
        elif type(holder) is Scope and holder.kind != "module" and holder is _running_scope(event.context):
            if event.is_update:
                message = f"this only rebinds the name `{event.site.text}`: the variable never changes"
                self._report_rebinding(event, message, unless=lambda: write.is_read_later)
        elif _is_lasting_mistake(event, is_snapshot=event.assignment.value in self._snapshots):
            message = f"this replaces the variable `{event.site.text}` instead of updating it"
            self._report_rebinding(event, message, unless=lambda: write.is_restored)

    def finish(self) -> None:
        withhold_disputed_fixes(self.reports, self._other_targets)

    def _report_rebinding(self, event: Store, message: str, unless: Callable[[], bool] | None = None) -> None:
        name, statement = event.site.text, event.assignment.statement
        update = assign_method(event.assignment.operator)
        help = f"update it in place, with `{name}.{update}(...)`"
        if type(event.old) is Variable and _changes_shape(event.old, event.value):
            help = f"make the variable with `shape={event.site.tf}.TensorShape(None)`, and {help}"
        fix = _fix(event) if runs_at_once(event.context, self.world) else None
        self.report(statement, event.context, message, help, fix=fix, unless=unless, subject=name)


def _running_scope(context: Context) -> Scope | None:
    invocation = context.innermost(Invocation)
    return invocation.scope if invocation else None


def _is_lasting_mistake(event: Store, is_snapshot: bool) -> bool:
    context, invocation = event.context, event.context.innermost(Invocation)
    is_set_up = any(
        running.function.name in _SET_UP_METHODS
        and (running is invocation or running.receiver is event.holder)
        for running in context.all(Invocation)
    )
    if event.site.file.is_test or context.block("once") or is_set_up:
        return False
    others = (value for key, value in event.holder.slots.items() if key != event.key)
    is_alias = type(event.holder) is Instance and any(value is event.old for value in others)
    is_alias |= _is_handed_down(event, invocation)
    if context.trace:
        return event.holder.predates(context.trace) and (event.is_update or not is_alias)
    if type(event.holder) is Instance:
        return not (is_snapshot or is_alias)
    if type(event.old) is Variable and event.old.first_name != event.key:
        return False
    # Scripts and notebooks reuse names, so at the top level it takes a repeated update to be sure.
    return event.is_update and (invocation is not None or context.innermost(Loop) is not None)


def _is_handed_down(event: Store, running: Invocation | None) -> bool:
    """Whether a wrapper gives its layer a tensor in the place of a weight, as spectral normalization does."""
    wrapper = running.receiver if running else None
    return type(wrapper) is Instance and wrapper.is_layer and wrapper.slots.get("layer") is event.holder


def _changes_shape(old: Variable, new: Value) -> bool:
    return shapes.conflict(old.shape, shape_of(new)) or grows_from(new, old)


def _keeps_shape(event: Store, old: Variable, value: Site) -> bool:
    new, operator = shape_of(event.value), event.assignment.operator
    if _changes_shape(old, event.value):
        return False
    operation = value.as_operation()
    if operator:
        is_by_number = value.is_literal
    else:
        is_by_number = bool(
            operation and operation.left.is_same_code(event.site) and operation.right.is_literal
        )
    if is_by_number or (new == old.shape and all(isinstance(size, int) for size in new)):
        return True
    # On a `tf.Variable` this raises as it is, so an update in place is what was meant.
    return operator not in (None, "@") and not old.is_keras


def _needs_new_value(event: Store) -> bool:
    """Whether the file uses the name in a way that works on its new value, and may fail on a variable."""
    site, is_number = event.site, scalar_kind(event.value) is not None
    mentions = Site.mentions(site.file, event.key)
    for use in (each.use() for each in mentions if each.attribute_name == site.attribute_name):
        if use.kind == "receiver":
            is_fine = use.site.attribute_name in _VARIABLE_MEMBERS
        elif use.kind == "argument":
            is_fine = not is_number or not {site.tf, "keras", "float"}.isdisjoint(
                use.site.callee.mentioned_names()
            )
        else:
            is_fine = not is_number or use.kind in ("operand", "signed")
        if not is_fine:
            return True
    return False


def _fix(event: Store) -> Suggestion | None:
    statement, value, old = event.assignment.statement, event.assignment.value, event.old
    # A gradient flows through the new tensor, but not through `assign`.
    if value is None or type(old) is not Variable or value.as_sequence() or event.context.block("tape"):
        return None
    if scalar_kind(event.value):
        is_other_dtype = scalar_kind(event.value) == "float" and not shapes.is_floating(old.dtype)
    else:
        is_other_dtype = shapes.dtypes_conflict(old.dtype, dtype_of(event.value))
    is_integer_division = not shapes.is_floating(old.dtype) and statement.has_division
    if (
        is_other_dtype
        or is_integer_division
        or not _keeps_shape(event, old, value)
        or _needs_new_value(event)
    ):
        return None
    change = edits.assign_in_place(statement, event.site, value, event.assignment.operator)
    return Suggestion("Use `assign`", "unsafe", change)
