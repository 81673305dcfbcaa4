import subprocess
import sys

import libcst as cst
import pytest

TEXT = "@a\ndef f(b: int = 1):\n    return [c for c in b if c], f'{b!r}'  # d\n"
SCRIPT = """
import dataclasses, sys
from tf_lint.source.loading import claim_process
from tf_lint.source.parsing import parse
standard = dataclasses.dataclass
{prelude}
tree = parse(sys.argv[1])
assert dataclasses.dataclass is standard and tree != parse(sys.argv[1])
print(tree.__dataclass_params__.frozen, repr(tree))
"""


@pytest.mark.parametrize(("prelude", "is_frozen"), [("claim_process()", False), ("", True)])
def test_libcst_is_lightened_only_in_our_own_process_and_gives_the_same_tree(prelude, is_frozen):
    command = [sys.executable, "-c", SCRIPT.format(prelude=prelude), TEXT]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert output == f"{is_frozen} {cst.parse_module(TEXT)!r}\n"
