import pytest

from tf_lint.source.errors import UnreadableError
from tf_lint.source.parsing import parse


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
def test_each_way_in_which_libcst_refuses_code_is_a_syntax_error(text):
    with pytest.raises(UnreadableError, match="syntax error"):
        parse(text)
