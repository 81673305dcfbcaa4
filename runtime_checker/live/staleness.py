"""The words for a graph that runs with something that the notebook has since replaced."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from runtime_checker.live.notices import Notice
from runtime_checker.live.places import Places, Spot
from runtime_checker.probe.events import FunctionSeen, Place


@dataclass(frozen=True)
class Stale:
    kind: str
    name: str
    holders: tuple[FunctionSeen, ...]
    """The functions whose graphs have the earlier one. The last is that which is about to run."""
    edited_at: Place | None
    values: tuple[str, str] | None
    has_new_class: bool


def stale_notice(found: Sequence[Stale], spot: Spot | None, places: Places) -> Notice:
    """One for all that is out of date in one graph."""
    holders = dict.fromkeys(holder for each in found for holder in each.holders)
    names = list(dict.fromkeys(each.name for each in found))
    verb = "runs" if all(each.kind == "function" for each in found) else "uses"
    message = (
        f"{_subject(list(holders), names)} still {verb} the earlier {_listed([f'`{n}`' for n in names])}"
    )
    notes = []
    for each in found:
        if each.values:
            notes.append(f"`{each.name}` was {each.values[0]} while tracing, and is now {each.values[1]}")
        elif each.kind == "object":
            notes.append(f"`{each.name}` was made anew, and the graph has the variables of the old one")
        else:
            edited_at = each.edited_at and places.spot(each.edited_at)
            notes.append(f"{f'{edited_at}: ' if edited_at else ''}`{each.name}` was edited after the trace")
    remedy = _remedy(found, list(holders), places)
    return Notice(spot, message, [*(("note", note) for note in dict.fromkeys(notes)), ("help", remedy)])


def _subject(holders: Sequence[FunctionSeen], names: Sequence[str]) -> str:
    outermost = holders[-1]
    if outermost.kind == "tf.data":
        return "this Dataset"
    if outermost.library or outermost.kind == "keras":
        return "the model's compiled step" if any(h.kind == "keras" for h in holders) else "this graph"
    return "this call" if outermost.name in names else f"`{outermost.name}`"


def _remedy(found: Sequence[Stale], holders: Sequence[FunctionSeen], places: Places) -> str:
    steps = []
    classes = dict.fromkeys(each.name.partition(".")[0] for each in found if each.has_new_class)
    if classes:
        steps.append(f"make a new {_listed([f'`{name}`' for name in classes])} object")
    edited = {each.name for each in found}
    for holder in holders:
        if holder.kind == "tf.data":
            steps.append("build the Dataset again")
        elif holder.kind == "keras":
            steps.append("`compile` the model again")
        elif not holder.library and holder.name.partition(".")[0] not in classes:
            spot = places.spot(holder.place)
            if spot and isinstance(spot.source, int) and holder.name not in edited:
                steps.append(f"run the cell that makes `{holder.name}` again (In[{spot.source}])")
            else:
                steps.append(f"make a new `tf.function` of `{holder.name}`")
    return ", then ".join(dict.fromkeys(steps)) or "make the `tf.function` again"


def _listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else words[0]
