"""Tells a loop that replaces a dict's items from one that adds new ones, where the keys are unknown.

for name in self.names:  # this loop has filled the dict, or a trace has read it in such a loop
    self.sizes[name] = len(data[name])
for name in self.names:  # so this one, over the same collection, stores under the same keys
    self.sizes[name] = len(other[name])
"""

from __future__ import annotations

from collections.abc import Hashable

from tf_lint.analysis.context import Context, Loop
from tf_lint.analysis.events import ItemStore
from tf_lint.analysis.objects import Container
from tf_lint.analysis.site import Site


class Refills:
    def __init__(self) -> None:
        self._first_loops: dict[tuple[Container, Hashable], Loop] = {}
        """For a dict and a collection, the first loop over that collection which has used the dict."""

    def note_read(self, mapping: Container, context: Context) -> None:
        for loop in context.all(Loop):
            if keys := _collection(loop):
                self._first_loops.setdefault((mapping, keys), loop)

    def note_store(self, mapping: Container, store: ItemStore) -> Hashable | None:
        """Returns the collection whose keys the store goes through again, if it does."""
        regions = store.context.in_function
        loop = next((region for region in reversed(regions) if type(region) is Loop), None)
        keys = _collection(loop) if loop else None
        if loop is None or keys is None or not _is_key_of_pass(store.site, loop):
            return None
        if keys is mapping:
            return keys if regions[-1] is loop else None  # a test may spare the item that a graph has read
        is_again = self._first_loops.setdefault((mapping, keys), loop) is not loop
        return keys if is_again and not _asks_first(store, loop) else None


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


def _is_key_of_pass(item: Site, loop: Loop) -> bool:
    """Whether the key is the loop's variable, or is looked up by it. `f"{name}_loss"` may be a new one."""
    subscript = item.as_subscript()
    key = subscript.indices[0] if subscript else None
    if key and key.name and len(values := key.assigned_values) == 1:
        key = values[0]
    if key and (lookup := key.as_subscript()):
        key = lookup.indices[0]
    return bool(key and loop.target and key.name in loop.target.mentioned_names())
