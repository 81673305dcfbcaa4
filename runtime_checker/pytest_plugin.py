"""The `max_traces` marker and the `tf_mode` fixture. pytest always loads this, so it stays light."""

from __future__ import annotations

import functools
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

from runtime_checker.wording import times

if TYPE_CHECKING:
    from runtime_checker.record import FunctionRecord

_BUDGET = pytest.StashKey[int]()
_COMPLAINT = pytest.StashKey[str]()
_RETRACES_SHOWN = 10


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "max_traces(n): fail if any tf.function is traced more than n times")


def pytest_runtest_setup(item: pytest.Item) -> None:
    marker = item.get_closest_marker("max_traces")
    if marker is None:
        return
    given = [*marker.args, *(value if name == "n" else None for name, value in marker.kwargs.items())]
    if len(given) != 1 or type(given[0]) is not int or given[0] < 0:
        pytest.fail("max_traces takes one whole number, as in @pytest.mark.max_traces(1)", pytrace=False)
    item.stash[_BUDGET] = given[0]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, None]:
    if _BUDGET not in item.stash:
        yield
        return
    from runtime_checker.observation import Observation, used_functions

    with Observation() as observation:
        yield
    budget = item.stash[_BUDGET]
    over = [function for function in used_functions(observation) if function.budget_used > budget]
    item.stash[_COMPLAINT] = "\n".join(line for function in over for line in _complaint(function, budget))


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    # As the call's own exception, the failure reaches xfail, --pdb and reruns like any other.
    if call.when == "call" and call.excinfo is None and item.stash.get(_COMPLAINT, ""):
        try:
            pytest.fail(item.stash[_COMPLAINT], pytrace=False)
        except pytest.fail.Exception:
            call.excinfo = pytest.ExceptionInfo.from_current()
    yield


def _complaint(function: FunctionRecord, budget: int) -> Iterator[str]:
    from runtime_checker import reasons

    yield f"`{function.definition.name}` was traced {times(function.budget_used)}, and max_traces is {budget}"
    for trace in function.retraces[:_RETRACES_SHOWN]:
        caller = "".join(f"{place.filename}:{place.line}: " for place in trace.callers[:1])
        yield f"  {caller}{reasons.reason(trace)}"
    if len(function.retraces) > _RETRACES_SHOWN:
        yield f"  and {len(function.retraces) - _RETRACES_SHOWN} more"
    for remedy in reasons.remedies(function.retraces, function.definition.kind):
        yield f"  help: {remedy}"


class Mode:
    """Wraps a function to run in one mode. `name` is `eager`, `graph` or `xla`."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
        """`options` go to `tf.function`. A `tf.function` is unwrapped first, and keeps its signature."""
        import tensorflow as tf

        from runtime_checker.probe import internals

        if internals.is_tf_function(function):
            options = {**internals.options_of(function), **options}
            function = internals.plain_callable(function)
        wrapped = tf.function(function, **{**options, "jit_compile": self.name == "xla"})

        @functools.wraps(function, updated=())
        def run(*args: Any, **kwargs: Any) -> Any:
            was_eager = tf.config.functions_run_eagerly()
            tf.config.run_functions_eagerly(self.name == "eager")
            try:
                return wrapped(*args, **kwargs)
            finally:
                tf.config.run_functions_eagerly(was_eager)

        return run

    def __repr__(self) -> str:
        return f"<tf_mode {self.name}>"


@pytest.fixture(params=["eager", "graph", "xla"])
def tf_mode(request: pytest.FixtureRequest) -> Mode:
    """Runs the test three times: `tf_mode(function)` then runs eagerly, as a graph, and under XLA."""
    return Mode(request.param)
