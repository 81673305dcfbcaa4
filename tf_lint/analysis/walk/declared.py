"""What the models declare of their calls, by the name of the function or method alone.

The walk asks this about code that it has not run, and of which it has only the words. `@model` fills it.
"""

from __future__ import annotations

from collections import defaultdict

from tf_lint.analysis.call import Change
from tf_lint.analysis.code_file import CodeFile
from tf_lint.analysis.releases import VARIABLES

SETTERS: dict[str, str] = {}
"""For a name such as `disable_eager_execution`, the setting or environment variable that it writes."""
MUTATORS: defaultdict[str, set[Change]] = defaultdict(set)
"""For a method such as `append`, the ways in which it changes a container."""


def may_change_settings(file: CodeFile) -> bool:
    """Whether importing a file may set something that `World` holds."""
    return file.may_refuse_a_version or file.mentions_any((*VARIABLES, *SETTERS))
