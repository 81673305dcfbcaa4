"""The rules: a folder for each family and a file for each rule.

Adding the file is all it takes to add a rule.
"""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache

from tf_lint.rules.base import Rule


@cache
def all_rules() -> Mapping[str, type[Rule]]:
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        importlib.import_module(module.name)
    ours = (rule for rule in Rule.__subclasses__() if rule.__module__.startswith(f"{__name__}."))
    return {rule.code: rule for rule in sorted(ours, key=lambda rule: rule.code)}
