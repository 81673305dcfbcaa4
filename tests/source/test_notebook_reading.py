import ast
import json
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.frontends.project import notebook
from tf_lint.finding import Edit, Position
from tf_lint.source.editing import apply_edits
from tf_lint.source.errors import UnreadableError
from tf_lint.source.file import load_source
from tf_lint.source.notebook import parse_notebook

PATH = Path("n.ipynb")
PIECES = [
    "x",
    " = ",
    "1",
    "f(",
    ")",
    "\n",
    "\r\n",
    "    ",
    "%time ",
    "%%time",
    "!ls",
    "%",
    "?",
    "\\",
    "'''",
    "#",
    "é",
]
CELLS = st.lists(st.sampled_from([*PIECES, "if x:", "pip ", "\u2028", "\ud800", "\0"])).map("".join)
KEYS = st.sampled_from(["cells", "cell_type", "source", "metadata", "kernelspec", "language", "vscode"])
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["code", "python", "x = 1"]),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("cell", "python"),
    [
        ("!pip install a \\\n  b\nx = 1", "pass\n\nx = 1"),
        ("!echo it's (\nx = 1", "pass\nx = 1"),
        ("if x:\n    %cd data\n    !ls", "if x:\n    pass\n    pass"),
        ("?tf.function\ntf.data.*set*??", "pass\npass"),
        ("files = !ls\na, b = %sx ls", "files = get_ipython()\na, b = get_ipython()"),
        ("%time y = f(\n  x)", "pass; y = f(\n  x)"),
        ("%timeit -n 10 -r3 f(x)", "pass;             f(x)"),
        ('d["k"] = !ls', 'd["k"] = get_ipython()'),
        ("y = %time f(x)", "y =       f(x)"),
        ("%time for i in x: f(i)", "pass"),
        ("#@title Train\n%%capture out\nf(x)", "#@title Train\npass\nf(x)"),
        ("pip install tensorflow\ncd ..", "pass\npass"),
        ("  x = 1\n  y = 2", "x = 1\ny = 2"),
    ],
)
def test_ipython_syntax_becomes_python(cell, python):
    assert parse_notebook(notebook(cell)).text == python + "\n"


@pytest.mark.parametrize(
    "cell",
    [
        "x = (a\n  % b\n  != c)",
        "x = a \\\n % b",
        "'''\n!ls\n%time\nwhy?\n'''",
        "x = 1  # why?",
        "ls = cat % 2\nrun += 1",
        "await f()",
        'print("loss = %s" % x)',
        'a["b = %s" % c] = "d = !e"',
    ],
)
def test_python_that_looks_like_a_magic_is_kept(cell):
    assert parse_notebook(notebook(cell)).text == cell + "\n"


def test_cells_in_other_languages_are_left_out():
    sql = {"cell_type": "code", "metadata": {"vscode": {"languageId": "sql"}}, "source": "SELECT 1"}
    parsed = parse_notebook(notebook("%%writefile a.py\nx = 1", sql, "\n%%bash\nls -l", "y = 2"))
    assert (parsed.text, parsed.origins, parsed.broken_cells) == ("y = 2\n", ((4, 1, 0),), ())


def test_columns_count_the_indentation_that_was_removed():
    source = load_source(PATH, notebook("a = 1", "  b = 2\n  c = 3").encode())
    span = source.span(source.tree.body[2].body[0].value)
    assert (span.cell, span.location, span.end_location) == (2, Position(2, 7), Position(2, 8))


@given(st.lists(CELLS, max_size=3))
@example(["#\0"])
def test_any_cells_give_python_that_parses_with_an_origin_for_each_line(cells):
    parsed = parse_notebook(notebook(*cells, ensure_ascii=True))
    assert isinstance(ast.parse(parsed.text), ast.Module)
    assert len(parsed.origins) == parsed.text.count("\n")
    assert {origin.cell for origin in parsed.origins} | {e.cell for e in parsed.broken_cells} == set(
        parsed.cells
    )


@given(
    JSON
    | st.lists(st.fixed_dictionaries({"cell_type": st.just("code"), "source": JSON}) | JSON).map(
        lambda cells: {"cells": cells}
    )
)
def test_any_json_is_read_or_refused_by_name(document):
    try:
        parsed = parse_notebook(json.dumps(document))
    except UnreadableError as error:
        assert "not a notebook" in str(error)
    else:
        assert len(parsed.cells) <= len(document["cells"])


@given(CELLS, JSON, st.sampled_from([None, 1, "\t"]), st.sampled_from(["é = 1; ", "a\nb\n"]))
def test_an_edit_changes_the_source_of_its_cell_and_nothing_else(rest, outputs, indent, content):
    def document(first_line):
        cell = {"outputs": outputs, "source": [first_line, rest], "cell_type": "code"}
        return notebook("x = 0", cell, indent=indent, ensure_ascii=True)

    edit = Edit(content, Position(1, 1), Position(1, 1))
    edited = json.loads(apply_edits(PATH, document("x = 1\n").encode(), [(2, edit)]))
    expected = json.loads(document(content + "x = 1\n"))
    for each in (edited, expected):
        each["cells"][1]["source"] = "".join(each["cells"][1]["source"])
    assert edited == expected
