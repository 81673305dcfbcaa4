"""Python's and NumPy's random numbers, and the clock: values that differ each time Python asks for them."""

from __future__ import annotations

from dataclasses import replace

from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Loop
from tf_lint.analysis.joins import sample
from tf_lint.analysis.marks import COARSE, DIVERSE, FEW_SIZES, INDEPENDENT, HostValue, Mark, Varies
from tf_lint.analysis.models.numpy_arrays import sized
from tf_lint.analysis.models.registry import model, new_object
from tf_lint.analysis.objects import ITEMS, Array, Container, Instance
from tf_lint.analysis.values import (
    NONE,
    UNKNOWN,
    Scalar,
    Unknown,
    Value,
    as_int,
    is_false,
    is_given,
    is_none,
    scalar_kind,
)
from tf_lint.analysis.walk.iteration import stream_of
from tf_lint.analysis.walk.refinement import refine
from tf_lint.analysis.walk.state import Walk

_ONE_FOR_EACH = (
    *("random", "random_sample", "standard_normal", "exponential", "poisson", "choice", "uniform"),
    *("normal", "randint", "integers", "beta", "gamma", "binomial", "laplace"),
)
"""These draw an array of exactly the shape `size`."""
_INTEGERS = ("randint", "randrange", "getrandbits", "binomial", "poisson")


def _fresh_marks(walk: Walk, call: Call) -> frozenset[Mark]:
    marks: list[Mark] = [Varies(loop) for loop in walk.context.all(Loop)]
    if walk.context.trace:
        marks.append(HostValue(call.name, call.site, walk.context))
    return frozenset(marks)


@model(
    "time: time time_ns perf_counter perf_counter_ns monotonic process_time",
    "timeit: default_timer",
)
def _clock(walk: Walk, call: Call) -> Value:
    return Scalar("float", marks=_fresh_marks(walk, call))


@model("datetime.datetime: now utcnow today", "datetime.date: today", "uuid: uuid1 uuid4", "os: urandom")
def _unique(walk: Walk, call: Call) -> Value:
    return Unknown(marks=_fresh_marks(walk, call))


@model("time: strftime")
def _time_text(walk: Walk, call: Call) -> Value:
    return Scalar("str", marks=_fresh_marks(walk, call)) if len(call.positional) == 1 else Scalar("str")


@model("numpy.random: default_rng RandomState Generator", "random: Random SystemRandom")
def _generator(walk: Walk, call: Call) -> Value:
    generator = new_object(walk, call, "HostRandom")
    return replace(generator, api="numpy.random.Generator") if call.method == "default_rng" else generator


@model("numpy.random: seed", "random: seed", "HostRandom: seed")
def _seed(walk: Walk, call: Call) -> Value:
    if walk.context.trace:
        walk.heap.flag(walk.context.trace.done, ("seeded", _source(call)))
    return NONE


def _source(call: Call) -> object:
    return call.receiver if type(call.receiver) is Instance else call.name.rpartition(".")[0]


def _is_seeded_on_the_spot(walk: Walk, call: Call) -> bool:
    """Whether the trace itself seeds the generator, which then gives the same numbers eagerly too."""
    trace, generator = walk.context.trace, call.receiver
    if trace is None:
        return False
    if type(generator) is Instance and not walk.outlives_trace(generator):
        seeds = generator.call.values
        if seeds and is_given(seeds[0]) and not any(seeds[0].marks_of(HostValue)):
            return True
    return ("seeded", _source(call)) in trace.done.slots


@model("HostRandom: *")
@model("HostRandom: choice", "random: choice", takes="seq")
@model("HostRandom: choices sample", "random: choices sample", takes="population")
@model("HostRandom: shuffle", "random: shuffle", takes="x")
def draw(walk: Walk, call: Call) -> Value:
    if call.method[0].isupper() or call.method.endswith("state"):
        return UNKNOWN
    marks = frozenset() if _is_seeded_on_the_spot(walk, call) else _fresh_marks(walk, call)
    marks |= {COARSE} if _has_few_outcomes(call) else set()
    origin = call.receiver.api if type(call.receiver) is Instance else call.name
    if call.method == "shuffle":
        return _shuffle(walk, call.first, marks)
    if origin.startswith("numpy."):
        return _numpy_draw(walk, call, marks)
    if call.method in ("choice", "choices", "sample"):
        item = stream_of(walk, call.first, call.site).element
        kept = [mark for mark in marks if type(mark) is HostValue or DIVERSE in item.marks]
        item = item.marked(kept) if isinstance(item, Scalar | Unknown) else Unknown(marks=frozenset(kept))
        return item if call.method == "choice" else walk.sequence(call.site, "list", [item], is_exact=False)
    return Scalar("int" if call.method in _INTEGERS else "float", marks=marks)


def _has_few_outcomes(call: Call) -> bool:
    bounds = [as_int(bound) for bound in call.positional[:2]]
    if call.method not in ("randint", "randrange", "integers") or not bounds or "high" in call.keywords:
        return False
    low, high = [0, *bounds][-2:]
    return low is not None and high is not None and high - low <= FEW_SIZES


def _shuffle(walk: Walk, target: Value, marks: frozenset[Mark]) -> Value:
    frozen = frozenset(mark for mark in marks if type(mark) is HostValue)
    if type(target) is Container and target.kind == "list":
        shuffled = (sample(target.contents.values).marked(frozen),)
        walk.heap.write(
            target, ITEMS, replace(target.contents, values=shuffled, is_exact=False, last=None, marks=frozen)
        )
    elif type(target) is Array:
        refine(walk, target, replace(target, marks=target.marks | frozen))
    return NONE


def _numpy_draw(walk: Walk, call: Call, marks: frozenset[Mark]) -> Value:
    size: Value
    if call.method in ("rand", "randn"):
        size = (
            walk.sequence(call.site, "tuple", call.positional, call.rest is None)
            if call.values or call.rest
            else NONE
        )
    elif call.method in _ONE_FOR_EACH:
        size = call.get("size") or NONE
    else:
        size = UNKNOWN
    if not is_none(size):
        is_independent = size is not UNKNOWN and not is_false(call.get("replace"))
        return sized(walk, call, size, None, marks | {INDEPENDENT} if is_independent else marks)
    if call.method == "integers" and all(map(scalar_kind, call.leading)):
        return Array(walk.allocate(call.site), (), marks=marks)
    if call.method in ("integers", "choice") or any(type(value) is Array for value in call.values):
        return Array(walk.allocate(call.site), marks=marks)
    return Scalar("int" if call.method in _INTEGERS else "float", marks=marks)
