"""The parts of the standard library, and of `tqdm` and `absl`, that wrap functions or pass values on."""

from __future__ import annotations

from dataclasses import replace

from tf_lint.analysis.call import Call
from tf_lint.analysis.joins import join_all
from tf_lint.analysis.marks import DIVERSE, PYTHON_VALUE
from tf_lint.analysis.models.registry import model, new_object
from tf_lint.analysis.objects import (
    ABSTRACT,
    DATACLASS,
    Class,
    Decorated,
    Function,
    Partial,
    StoredCall,
    definition_of,
)
from tf_lint.analysis.values import NONE, UNKNOWN, Scalar, Value, as_str, marks_in
from tf_lint.analysis.walk.attributes import call_implicitly
from tf_lint.analysis.walk.imports import api, import_by_name
from tf_lint.analysis.walk.iteration import stream_of
from tf_lint.analysis.walk.state import Walk


def awaiting_function(walk: Walk, call: Call) -> Value:
    """Returns a decorator that repeats this call, which had only options, with the function added."""
    return Partial(walk.allocate(call.site), api(call.name), call.with_positional([], -len(call.positional)))


@model("functools: partial")
def _partial(walk: Walk, call: Call) -> Value:
    return Partial(walk.allocate(call.site), call.first, call.with_positional(call.positional[1:], -1))


@model("functools: wraps")
def _wraps(walk: Walk, call: Call) -> Value:
    return api("functools.update_wrapper")


@model("functools: update_wrapper", takes="wrapper wrapped")
@model("contextlib: contextmanager", "tf: recompute_grad", takes="func")
@model("tqdm: tqdm", "tqdm.auto: tqdm", "tqdm.notebook: tqdm", takes="iterable")
@model("rich.progress: track", takes="sequence")
def _same(walk: Walk, call: Call) -> Value:
    return call.first


@model("typing: cast", takes="typ val")
@model(
    "tf.python.util.tf_decorator: make_decorator",
    "tf.__internal__.decorator: make_decorator",
    takes="target decorator_func",
)
def _second(walk: Walk, call: Call) -> Value:
    return call.get(call.parameters[1]) or UNKNOWN


@model("functools: lru_cache cache")
def _cache(walk: Walk, call: Call) -> Value:
    if definition_of(call.first) is None:
        return awaiting_function(walk, call)
    return Decorated(walk.allocate(call.site), "cache", call.first)


@model("functools: reduce", takes="function iterable initial")
def _reduce(walk: Walk, call: Call) -> Value:
    item = stream_of(walk, call.get("iterable") or UNKNOWN, call.site).element
    result = call_implicitly(walk, call.first, call.passing(call.get("initial") or item, item))
    if type(result) is Scalar:
        return Scalar(result.kind)
    return result if result.marks or definition_of(result) else UNKNOWN


@model("dataclasses: dataclass")
def _dataclass(walk: Walk, call: Call) -> Value:
    if type(call.first) is not Class:
        return awaiting_function(walk, call)
    walk.heap.write(call.first, DATACLASS, StoredCall(call))
    return call.first


@model("dataclasses: field")
def _field(walk: Walk, call: Call) -> Value:
    factory = call.get("default_factory")
    if factory is None:
        return call.get("default") or UNKNOWN
    if type(factory) is Function and factory.site.file is walk.file:
        walk.entry_points.functions.append(factory)  # a lambda is walked even if nobody makes an instance
    return Decorated(walk.allocate(call.site), "factory", factory)


@model("types: SimpleNamespace", "argparse: Namespace")
def _namespace(walk: Walk, call: Call) -> Value:
    return replace(new_object(walk, call, "Namespace"), slots=dict(call.keywords.items()))


@model("itertools: count")
def _count(walk: Walk, call: Call) -> Value:
    return walk.sequence(call.site, "iterator", [Scalar("int", marks=frozenset([DIVERSE]))], is_exact=False)


@model("itertools: cycle islice chain product")
def _combine(walk: Walk, call: Call) -> Value:
    sources = call.positional if call.method in ("chain", "product") else call.positional[:1]
    elements = [stream_of(walk, source, call.site).element for source in sources]
    element = walk.sequence(call.site, "tuple", elements) if call.method == "product" else join_all(elements)
    is_unknown = call.is_open or "repeat" in call.keywords
    return walk.sequence(call.site, "iterator", [UNKNOWN if is_unknown else element], is_exact=False)


@model("math: sqrt exp log log2 log10 log1p pow sin cos tan tanh fabs floor ceil")
def _math(walk: Walk, call: Call) -> Value:
    return Scalar(
        "int" if call.method in ("floor", "ceil") else "float", marks=marks_in(call.values) - {PYTHON_VALUE}
    )


@model("contextlib: suppress")
def _suppress(walk: Walk, call: Call) -> Value:
    return new_object(walk, call, "Suppress")


@model("logging: getLogger", "tf: get_logger")
def _logger(walk: Walk, call: Call) -> Value:
    return new_object(walk, call, "Logger")


@model("importlib: import_module", takes="name")
@model("pytest: importorskip", takes="modname")
def _import_module(walk: Walk, call: Call) -> Value:
    name = as_str(call.first)
    return import_by_name(walk, name) if name else UNKNOWN


@model("absl.app: run", "tf.compat.v1.app: run", takes="main argv")
def _run_main(walk: Walk, call: Call) -> Value:
    walk.call(call.get("main") or UNKNOWN, call.passing(UNKNOWN))
    return NONE


@model("abc: abstractmethod")
def _abstract(walk: Walk, call: Call) -> Value:
    if type(call.first) is Function:
        walk.heap.flag(call.first, ABSTRACT)
    return call.first
