import argparse
import ast
import asyncio.base_events
import contextlib
import dataclasses
import inspect
from pathlib import Path

import libcst as cst
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tf_lint
from tf_lint.source.bodies import function_bodies
from tf_lint.source.file import SourceFile, UnreadableError
from tf_lint.source.outline import LazyBody

AWKWARD = {
    "one line": "def f(): return 1  # done\nclass C:\n  async def g(self): a; b\n",
    "no last line feed": "def f():\n\treturn 1",
    "colons in the header": "def f(a: int = {1: 2}, b=lambda: 3\n) -> 'x: y':  # z:\n    return a[1:]\n",
    "dedented text": 'def f():\n    a = """\ndef g():\n"""\n# b (\n    return [\n1,\n] + \\\n[2]\n\nx = 1\n',
    "nested": "def f():\n    def g():\n        pass\n    return g\n    # last\n\n@f\ndef h():\n    pass\n",
    "in blocks": "try:\n def f(): a\nexcept E:\n def f(): b\nelse:\n def f(): d\nfinally:\n def f(): e\n",
    "wide characters": "def é():\n    return '😀', é\ndef g():\n    return é\n",
}
PARSED_WHOLE = {
    "own quotes in a field": 'def f():\n    return f"{a["#"]}"\n',
    "form feed": "def f():\n    a\n\f\n    b\n",
    "lambda as an annotation": "def f() -> lambda: 1:\n    return a\n",
}
REAL = {module.__name__: inspect.getsource(module) for module in (argparse, asyncio.base_events, dataclasses)}


def places(source):
    """Each expression and statement, with its place."""
    waiting, found = [source.tree], []
    while waiting:
        node = waiting.pop()
        waiting += node.body if isinstance(node, LazyBody) else node.children
        if isinstance(node, cst.BaseExpression | cst.BaseStatement | cst.BaseSmallStatement):
            found.append(node)
    return [(type(node), source.span(node)) for node in found]


def places_when_parsed_whole(text):
    source = SourceFile(Path("a.py"), text)
    source.parse_fully()
    return places(source)


@pytest.mark.parametrize("name", [*AWKWARD, *PARSED_WHOLE, *REAL])
def test_a_tree_read_body_by_body_equals_the_whole(name):
    text = (AWKWARD | PARSED_WHOLE | REAL)[name]
    source = SourceFile(Path("a.py"), text)
    assert places(source) == places_when_parsed_whole(text)
    assert name in REAL or bool(source._bodies) == (name in AWKWARD)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "  ", "    "]),
            st.sampled_from(
                ["def f():", "def g(): a", "class C:", "b", "(c,", ")", '"""', "# (", "d + \\", ""]
            ),
        ),
        max_size=8,
    )
)
def test_any_lines_are_read_as_they_are_whole_or_reported(lines):
    text = "".join(f"{indent}{line}\n" for indent, line in lines)
    source = SourceFile(Path("a.py"), text)
    try:
        cst.parse_module(text)
    except cst.ParserSyntaxError:
        with contextlib.suppress(UnreadableError):
            assert source.syntax_errors()
            places(source)
    else:
        assert places(source) == places_when_parsed_whole(text)


def test_bodies_end_where_python_says():
    text = REAL["argparse"]
    scopes = [ast.parse(text)]
    scopes += [each for each in ast.walk(scopes[0]) if isinstance(each, ast.ClassDef)]
    ends = [each.end_lineno for scope in scopes for each in scope.body if isinstance(each, ast.FunctionDef)]
    assert [text.count("\n", 0, end) + 1 for _, end in function_bodies(text)] == sorted(ends)


def test_only_the_body_that_is_read_is_parsed():
    source = SourceFile(Path("a.py"), "def f():\n    a\ndef g():\n    b\n")
    first, second = (each.body for each in source.tree.body)
    assert source.code(second.body[0].body[0]) == "b"
    assert (first.is_parsed, second.is_parsed) == (False, True)


@pytest.mark.parametrize("names", [("a_user", "helpers"), ("z_user", "helpers"), ("a_user", "helpers_test")])
def test_a_syntax_error_in_a_helper_costs_that_function_alone_in_any_order(tmp_path, names):
    user, helpers = names
    (tmp_path / f"{helpers}.py").write_text(
        "import tensorflow as tf\ndef broken(x):\n    return x +\ntf.function(abs)\n"
    )
    (tmp_path / f"{user}.py").write_text(
        f"import tensorflow as tf\nfrom {helpers} import broken\n"
        "@tf.function\ndef step(x):\n    if x > 0:\n        y = broken(x)\n    else:\n        y = x\n"
        "    print(y)\n    return y\nstep(tf.ones([]))\n"
    )
    found = {
        (Path(each.filename).stem, each.location.row, each.code) for each in tf_lint.lint_paths(tmp_path)
    }
    assert found == {(helpers, 3, "TF001"), (user, 9, "TF101")}


def test_after_an_edit_only_the_edited_function_is_parsed_again():
    text = "def f():\n    return a\ndef twin():\n    return a\ndef g():\n    return b\n"
    before = SourceFile(Path("a.py"), text)
    old_bodies = [function.body.body for function in before.tree.body]
    edited = "import os\n" + text.replace("return b", "c = 1\n    return c")
    after = SourceFile(Path("a.py"), edited)
    after.succeed(before)
    after.parse_fully()
    new_bodies = [function.body.body for function in after.tree.body[1:]]
    assert [any(body is old for old in old_bodies) for body in new_bodies] == [True, False, False]
    assert places(after) == places_when_parsed_whole(edited)
