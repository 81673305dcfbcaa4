import pytest

from tf_lint.source.disk import read_bytes
from tf_lint.source.errors import UnreadableError
from tf_lint.source.limits import MAX_FILE_BYTES, check_limits

MANY = 4000
DEEP = {
    "sum": "a + " * MANY + "a",
    "sum over lines": "(" + "a +\n" * MANY + "a)",
    "sum with backslashes": "a + \\\n" * MANY + "a",
    "negation": "not " * MANY + "a",
    "calls": "a" + "(1, 2)" * MANY,
    "attributes": "a" + ".b" * MANY,
    "adjacent strings": "'a' " * MANY,
    "lambdas": "lambda a, b: " * MANY + "1",
    "conditions": "a if b else " * MANY + "c",
    "comprehension": "[a " + "for a in b " * MANY + "]",
    "sums within sums": "(" * 10 + "a" + (" + a" * 500 + ", 1)") * 10,
    "field of an f-string": "f'{" + "a + " * MANY + "a}'",
    "brackets in an f-string": "f'{ " + "{" * MANY + "}" * MANY + " }'",
}
WIDE = {
    "table": "[" + "-1.5 * a.b, " * MANY + "]",
    "lambdas": "{" + "1: lambda a, b: a + b, " * MANY + "}",
    "statements": "a = b + c\n" * MANY,
    "separate ifs": "if a: pass\nelif b: pass\n" * MANY,
    "string": "'''" + "(a + " * MANY + "'''",
    "comment": "# " + "(a + " * MANY,
    "text of an f-string": "f'" + "{{ - {a.b} (" * MANY + "'",
}


@pytest.mark.parametrize("name", DEEP)
def test_every_way_to_build_a_deep_tree_is_refused(name):
    with pytest.raises(UnreadableError, match="3,000 operators"):
        check_limits(DEEP[name])


@pytest.mark.parametrize("name", WIDE)
def test_long_but_shallow_code_passes(name):
    assert check_limits(WIDE[name]) is None


def test_a_huge_file_is_not_read(tmp_path):
    with (tmp_path / "huge.ipynb").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(UnreadableError, match="200 MB"):
        read_bytes(tmp_path / "huge.ipynb")
