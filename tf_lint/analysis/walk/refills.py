"""Tells a loop that replaces a dict's items from one that adds new ones, where the keys are unknown.

for name in self.names:  # this loop has filled the dict, or a trace has read it in such a loop
    self.sizes[name] = len(data[name])
for name in self.names:  # so this one, over the same collection, stores under the same keys
    self.sizes[name] = len(other[name])
"""

from __future__ import annotations

from collections.abc import Hashable

from tf_lint.analysis.context import Context, Invocation, Loop
from tf_lint.analysis.events import ItemStore
from tf_lint.analysis.marks import Varies
from tf_lint.analysis.objects import Container, Instance, Variable
from tf_lint.analysis.site import Site

_NO_TABLE = ""


class Refills:
    def __init__(self) -> None:
        self._first_loops: dict[tuple[Container, Hashable, str], Loop] = {}
        """For a dict, a collection and a table of keys, the first loop over them which has used the dict."""

    def note_read(self, mapping: Container, context: Context) -> None:
        for loop in context.all(Loop):
            if keys := _collection(loop):
                self._first_loops.setdefault((mapping, keys, _NO_TABLE), loop)

    def note_store(self, mapping: Container, store: ItemStore) -> Hashable | None:
        """Returns the collection whose keys the store goes through again with other values, if it does."""
        regions = store.context.in_function
        loop = next((region for region in reversed(regions) if type(region) is Loop), None)
        if loop is None or (keys := _collection(loop)) is None or (table := _table(store.site, loop)) is None:
            return None
        if keys is mapping and table == _NO_TABLE:
            is_refill = regions[-1] is loop  # a test may spare the item that a graph has read
        else:
            first = self._first_loops.setdefault((mapping, keys, table), loop)
            is_refill = (
                first is not loop
                and (first.site != loop.site or _has_new_input(store, loop))
                and not _asks_first(store, loop)
            )
        value = store.value
        may_be_there = isinstance(value, Instance | Variable) and value.allocation.time < loop.time
        return keys if is_refill and not may_be_there else None


def _has_new_input(store: ItemStore, loop: Loop) -> bool:
    """Whether a loop that runs again has a reason to store other values than it did before."""
    running = store.context.innermost(Invocation)
    has_arguments = running and len(running.function.parameter_names) > (running.receiver is not None)
    if store.assignment.operator or has_arguments:
        return True
    return any(mark.loop.site != loop.site for mark in store.value.marks_of(Varies))


def _asks_first(store: ItemStore, loop: Loop) -> bool:
    """Whether the loop may fill only the gaps, as after `if name not in cache` or with `cache.get(name)`."""
    name = store.site.receiver and store.site.receiver.last_name
    start, end = loop.site.edges[1], store.assignment.statement.edges[1]
    mentions = Site.mentions(store.site.file, name) if name else []
    return any(start < use.edges[0] < end and not use.use().site.as_subscript() for use in mentions)


def _collection(loop: Loop) -> Hashable | None:
    source = loop.source
    if type(source) is Container:
        return source.view_of or source
    return source.symbol if source else None


def _table(item: Site, loop: Loop) -> str | None:
    """Returns the code of the table in which the loop's variable looks up the key, or else `_NO_TABLE`.

    It is None for any other key: `f"{name}_loss"` may be a new one.
    """
    subscript = item.as_subscript()
    key, table = subscript.indices[0] if subscript else None, _NO_TABLE
    if key and key.name and len(values := key.assigned_values) == 1:
        key = values[0]
    if key and (lookup := key.as_subscript()):
        key, table = lookup.indices[0], lookup.value.code
    return table if key and loop.target and key.name in loop.target.mentioned_names() else None
