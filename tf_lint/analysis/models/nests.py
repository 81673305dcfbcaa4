"""Nests: lists, tuples and dicts of tensors, at any depth."""

from __future__ import annotations

from collections.abc import Callable, Collection

from tf_lint.analysis.limits import Limits
from tf_lint.analysis.objects import Container
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import Value
from tf_lint.analysis.walk.iteration import rebuilt
from tf_lint.analysis.walk.state import Walk


def map_nest(
    walk: Walk,
    nest: Value,
    site: Site,
    convert: Callable[[Value], Value],
    kinds: Collection[str] | None = None,
    depth: int = Limits.NESTING,
) -> Value:
    """Returns a copy with each leaf converted. A container of another kind, or too deep down, is a leaf."""
    if type(nest) is not Container or not depth or (kinds is not None and nest.kind not in kinds):
        return convert(nest)
    return rebuilt(walk, nest, site, lambda item: map_nest(walk, item, site, convert, kinds, depth - 1))
