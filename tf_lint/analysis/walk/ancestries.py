"""Sums up the methods of a class and its ancestors, so that a skip need not visit each of a long chain."""

from __future__ import annotations

from dataclasses import dataclass

from tf_lint.analysis.footprint import Footprint
from tf_lint.analysis.objects import Class, Function, Scope

_NEAR = 16
"""So many classes of a lineage are visited one by one, and only for the methods that may be called."""


@dataclass(frozen=True)
class Ancestry:
    footprint: Footprint
    """What any of the methods could touch."""
    closures: tuple[Scope, ...]
    """The scopes in which they were defined."""
    others: tuple[Class, ...]
    """The classes that hold more than plain methods. They are not summed up."""


class Ancestries:
    def __init__(self) -> None:
        self._known: dict[Class, Ancestry] = {}

    def split(self, cls: Class) -> tuple[tuple[Class, ...], Ancestry | None]:
        """Returns the classes of a lineage that have to be visited, and the sum of the rest."""
        distant = cls.ancestors[_NEAR] if len(cls.ancestors) > _NEAR else None
        if distant is None or len(distant.lineage) != len(cls.ancestors) - _NEAR:
            return cls.lineage, None
        ancestry = self._of(distant)
        return (cls, *cls.ancestors[:_NEAR], *ancestry.others), ancestry

    def _of(self, cls: Class) -> Ancestry:
        if cls in self._known:
            return self._known[cls]
        has_one_base = cls.ancestors and len(cls.ancestors[0].lineage) == len(cls.ancestors)
        base = self._of(cls.ancestors[0]) if has_one_base else Ancestry(Footprint(), (), cls.ancestors)
        methods = [member for member in cls.slots.values() if type(member) is Function]
        footprint = Footprint()
        footprint.add(base.footprint, with_stores_on_self=True)
        for method in methods:
            footprint.add(method.footprint, with_stores_on_self=method.name != "__init__")
        closures = tuple(dict.fromkeys((*base.closures, *(method.closure for method in methods))))
        others = base.others if len(methods) == len(cls.slots) else (cls, *base.others)
        self._known[cls] = Ancestry(footprint, closures, others)
        return self._known[cls]
