"""Turning one of the project's objects into text runs its `__repr__` or `__str__`."""

from __future__ import annotations

from typing import Literal

from tf_lint.analysis.call import Call
from tf_lint.analysis.objects import Class, Instance
from tf_lint.analysis.site import Site
from tf_lint.analysis.values import Value
from tf_lint.analysis.walk.attributes import call_special, defines
from tf_lint.analysis.walk.state import Walk

Conversion = Literal["repr", "str", "either"]


def text_of(walk: Walk, value: Value, site: Site, conversion: Conversion) -> Value:
    """Gives what an object's own method makes of it in graph code. Any other value stays as it is."""
    method = _method_for(value, conversion) if walk.context.graph and type(value) is Instance else None
    return call_special(walk, value, method, Call(site)) if method and defines(value, method) else value


def _method_for(value: Instance, conversion: Conversion) -> str | None:
    if conversion == "str" and defines(value, "__str__"):
        return "__str__"
    cls = value.cls
    if cls is None or _has_generated_repr(cls):
        return None
    # The others fall back on `__repr__`, unless a class out of sight has a `__str__`.
    falls_back = cls.is_all_in_sight and not cls.defines_any("__str__", "__format__")
    return "__repr__" if conversion == "repr" or falls_back else None


def _has_generated_repr(cls: Class) -> bool:
    """A dataclass gets a `__repr__` that hides the one of its base."""
    owners = (each for each in cls.lineage if "__repr__" in each.slots or each.dataclass_options)
    return "__repr__" not in next(owners, cls).slots
