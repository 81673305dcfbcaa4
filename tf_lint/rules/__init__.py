"""The rules: a folder for each family and a file for each rule.

Adding the file is all it takes to add a rule.
"""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tf_lint.rules.base import Rule

OFF_BY_DEFAULT = frozenset(["TF002", "TF409"])
"""These rules report only when they are selected. A cached run reads this list, and loads no rule."""


@cache
def all_rules() -> Mapping[str, type[Rule]]:
    from tf_lint.rules.base import Rule

    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        importlib.import_module(module.name)
    ours = (rule for rule in Rule.__subclasses__() if rule.__module__.startswith(f"{__name__}."))
    return {rule.code: rule for rule in sorted(ours, key=lambda rule: rule.code)}
