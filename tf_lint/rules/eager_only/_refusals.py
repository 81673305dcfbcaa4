"""What an argument refuses on the project's releases."""

from __future__ import annotations

from collections.abc import Iterator

from tf_lint.analysis.call import Argument, Call
from tf_lint.analysis.releases import NEWEST, Range
from tf_lint.analysis.tables.arguments import REST, Refusal, is_listed, refuses
from tf_lint.analysis.world import World


def measured_arguments(call: Call) -> Iterator[Argument]:
    """Each with the name that the table has for it."""
    for argument in call.arguments if is_listed(call.name) else ():
        argument.name = argument.name or REST
        yield argument


def is_refused(world: World, call: Call, argument: Argument, refusal: Refusal) -> bool:
    now, before = (refuses(call.name, argument.name, refusal, on_keras_2) for on_keras_2 in (False, True))
    if now == before or call.name.startswith("keras."):
        return before if call.keras.has_old_api else now
    # The releases between the two that were measured may go either way.
    return now and world.range_of("tensorflow").newest >= NEWEST["tensorflow"]


def assumed(world: World, call: Call, argument: Argument, refusal: Refusal) -> Range | None:
    """The project's TensorFlow, if an older one takes the argument."""
    is_new = not call.name.startswith("keras.") and not refuses(call.name, argument.name, refusal, True)
    return world.range_of("tensorflow") if is_new else None
