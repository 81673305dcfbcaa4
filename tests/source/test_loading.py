import subprocess
import sys

import libcst as cst
import pytest

from tf_lint.source.errors import UnreadableError
from tf_lint.source.parsing import parse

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


def test_other_users_of_libcst_keep_its_checks():
    parse(TEXT)
    with pytest.raises(cst.CSTValidationError):
        cst.Name("not a name")
    assert isinstance(cst.Comma(), cst.Comma)


@pytest.mark.parametrize(
    "text",
    [
        "0777",
        "1__0",
        "1.e",
        "f(a=1, b)",
        "def f(a=1, b): pass",
        "import a.(b)",
        "import a as b.c",
        "from a import b,",
        "if a:\npass",
    ],
)
def test_the_checks_that_are_skipped_let_no_syntax_error_through(text):
    with pytest.raises(UnreadableError):
        parse(text)
