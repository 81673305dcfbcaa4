"""Tells a function from tensors to tensors by how it uses its arguments, in a walk that no rule hears."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from tf_lint.analysis import naming, tables
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Trace
from tf_lint.analysis.entries.records import record_arguments, with_fields
from tf_lint.analysis.events import (
    Build,
    Condition,
    Event,
    FunctionEnd,
    GraphCall,
    Indexing,
    ItemStore,
    Iteration,
    LibraryCall,
    Mutation,
    Operation,
    Store,
)
from tf_lint.analysis.marks import ARGUMENT, Flag, Mark
from tf_lint.analysis.objects import Function, Instance, Variable, all_leaves
from tf_lint.analysis.syntax import parameters
from tf_lint.analysis.values import (
    Certainty,
    Member,
    Tensor,
    Unknown,
    Value,
    comes_from_graph,
    is_none,
    op_of,
)
from tf_lint.analysis.walk import tracing
from tf_lint.analysis.walk.state import Walk
from tf_lint.analysis.walk.static_facts import gives_static_fact
from tf_lint.analysis.walk.trials import trial

_HOST_LIBRARIES = ("numpy.", "math.", "scipy.", "pandas.", "sklearn.", "cv2.")
_TENSOR_MEMBERS = ("shape", "get_shape", "dtype")
# An op whose first parameter is one of these makes a tensor from a Python value.
_NO_DATA = ("shape", "dims", "start", "num_rows", "value", "equation")


@dataclass(slots=True, unsafe_hash=True)
class _From(Mark):
    parameter: str
    routes = frozenset(["arithmetic", "into_trace"])
    join_mode = "either"


_GIVEN = Flag("given", frozenset(["arithmetic", "item", "op", "into_trace"]))
"""An argument, or an item of one."""


class _Uses:
    def __init__(self) -> None:
        self.tensors: dict[str, Certainty] = {}
        self.host_values: set[str] = set()
        self.taken_apart: set[str] = set()
        self.python_values: set[str] = set()
        self.results: list[Value] = []
        self.wrapped: set[Function | None] = set()
        """The `tf.function`s that it calls, itself among them if it is one."""
        self.does_python_work = False
        """Outside those, it keeps books or reads values."""
        self.makes_state = False
        self.takes_tensors = False
        """Perhaps only as the items of a parameter, which may hold other things as well."""
        self.warns = False
        self.does_more_than_check = False
        """It keeps state, or does something but run ops outside any arm of a test on a tensor."""

    @property
    def is_check(self) -> bool:
        """Whether it warns if a test on a tensor says so. One that only raises is as often for eager use."""
        return self.warns and not self.does_more_than_check and all(map(is_none, self.results))

    def hear(self, event: Event) -> None:
        self.warns |= type(event) is LibraryCall and naming.complains(event.call.method)
        self.does_more_than_check |= _is_more_than_checking(event)
        match event:
            case LibraryCall(call=call, result=result):
                self._note_members([call.receiver, *all_leaves(call.values)])
                self._note_call(call, result)
                is_on_host = call.name.startswith((*_HOST_LIBRARIES, "tf.summary.")) or call.method == "numpy"
                self.does_python_work |= is_on_host and _is_outermost(event)
            case Iteration(construct="max" | "min" | "sum"):
                pass  # these take numbers, not a nest
            case Indexing(target=value) | Iteration(value=value):
                self._note_members([value])
                self.taken_apart.update(filter(None, [_source(value)]))
            case Operation(left=left, right=right):
                self._note_members([left, right])
            case Condition(value=value):
                self.python_values.update(filter(None, [_source(value)]))
            case FunctionEnd(returns=returns):  # the outermost ends last
                self.results = with_fields([jump.value for jump in returns])
            case Store(holder=Instance()) if _is_outermost(event):
                self.does_python_work = True
            case GraphCall(function=wrapper):
                self.wrapped.add(wrapper.definition)
            case Build(instance=instance):
                self.makes_state |= _is_new(instance, event)

    def _note_members(self, values: Iterable[Value]) -> None:
        for value in values:
            if type(value) is Member and value.name in _TENSOR_MEMBERS and (name := _source(value.owner)):
                self.tensors[name] = Certainty.TENSOR

    def _note_call(self, call: Call, result: Value) -> None:
        is_layer = type(result) is Instance and result.is_layer
        self.makes_state |= is_layer or call.name == "tf.Variable" or call.method in ("fit", "predict")
        if type(call.receiver) is not Member and call.name.startswith("?."):  # a method of its own is called
            self.python_values.update(filter(None, [_source(call.receiver)]))
        if call.name.startswith(_HOST_LIBRARIES) or call.name in ("range", "tf.constant"):
            self.host_values.update(filter(None, map(_source, call.values)))
        elif call.method == "get_shape" and (name := _source(call.receiver)):
            self.tensors[name] = Certainty.TENSOR
        elif isinstance(result, Tensor) or call.method in ("unstack", "split"):
            argument = call.first_argument
            if argument.name not in _NO_DATA or call.method == "convert_to_tensor":
                data = all_leaves([argument.value])
                self.takes_tensors |= any(_GIVEN in value.marks for value in data)
                for name in filter(None, map(_source, data)):
                    self.tensors.setdefault(name, Certainty.TENSOR_OR_NEST)


def _is_more_than_checking(event: Event) -> bool:
    if type(event) is LibraryCall:
        return not (
            tables.op(event.call.name) or gives_static_fact(event.call) or event.context.tensor_branch
        )
    return isinstance(event, Mutation | ItemStore) or (
        type(event) is Store and type(event.holder) is Instance
    )


def _is_outermost(event: Event) -> bool:
    return event.context.innermost(Trace) is event.context.trace


def _is_new(made: Instance | Variable, event: Event) -> bool:
    return event.context.trace is not None and not made.predates(event.context.trace)


def _source(value: Value) -> str | None:
    """The one parameter that a value is, or is computed from."""
    sources = list(value.marks_of(_From))
    return sources[0].parameter if len(sources) == 1 else None


def _promises_no_tensor(function: Function) -> bool:
    returns = getattr(function.node, "returns", None)
    code = function.site.file.source.tree.code_for_node(returns.annotation) if returns else ""
    return "ndarray" in naming.words(code) and not naming.is_tensor_type(code)


def required_parameters(function: Function) -> list[str]:
    """Without `self`."""
    names = [parameter.name.value for parameter in parameters(function.node) if parameter.default is None]
    return names[function.is_method and names[:1] in (["self"], ["cls"]) :]


def tensor_parameters(
    walk: Walk, function: Function, run: Callable[[Call], Value], is_hook: bool = False
) -> dict[str, Certainty] | None:
    """Those that take tensors. None if it takes or returns no tensor, or makes a layer or variable.

    A check, such as one that warns of NaNs, counts though it returns nothing: tensor code calls it.
    It is None too if it drives a `tf.function` from Python, as a `train` that counts its steps does.
    A Keras hook's all do, unless they are used as something else.
    """
    names, uses, site = required_parameters(function), _Uses(), function.site
    records: dict[str, Value] = {}

    def unknown(name: str) -> Value:
        return Unknown(marks=frozenset([ARGUMENT, _GIVEN, _From(name)]))

    def run_on_unknowns() -> Value:
        records.update(record_arguments(walk, function, names, unknown))
        return run(Call(site, [records.get(name) or unknown(name) for name in names]))

    # In doubt, so that what it reaches is not recorded as graph code.
    with trial(walk, replace(walk.context, doubt="skipped"), uses.hear):
        trace = tracing.new_trace(walk, site, "function", "", function, has_caller=False)
        tracing.run_trace(walk, trace, run_on_unknowns, autograph=True)
    gives_tensor = any(
        comes_from_graph(value) or op_of(value) or any(value.marks_of(_From)) for value in uses.results
    )
    is_driver = bool(uses.wrapped) and uses.does_python_work
    is_for_graphs = (gives_tensor or uses.is_check) and not _promises_no_tensor(function)
    is_for_eager_use = uses.makes_state or is_driver or not is_for_graphs
    if is_for_eager_use and not is_hook and function not in uses.wrapped:
        return None
    not_one_tensor = uses.taken_apart | uses.python_values | function.facts.python_names
    given = {name: Certainty.TENSOR for name in names if is_hook and name not in not_one_tensor}
    no_tensors = uses.host_values.union(filter(naming.describes_tensors, names))
    found = {name: kind for name, kind in (uses.tensors | given).items() if name not in no_tensors}
    for parameter in parameters(function.node):
        if parameter.annotation and parameter.name.value in names and parameter.name.value not in records:
            if naming.is_tensor_type(site.file.source.tree.code_for_node(parameter.annotation.annotation)):
                found.setdefault(parameter.name.value, Certainty.TENSOR_OR_NEST)
            else:
                found.pop(parameter.name.value, None)
    return found if found or (uses.takes_tensors and not (uses.tensors or uses.host_values)) else None
