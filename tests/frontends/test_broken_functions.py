"""A function that does not parse costs only itself."""

from textwrap import indent

import pytest

import tf_lint
from tests.frontends.project import CALLER, HELPER, PRINTING, notebook

ABOVE = "import tensorflow as tf\n\n@tf.function\ndef first(x):\n    print(x)\n\n"
BELOW = '''
@tf.function
def last(x):
    """Doesn't scale (yet)."""
    print(x)
'''
MAIN = "\ndef plain(x):\n    print(x)\n\ntf.function(plain)(tf.ones(2))\n"
# Each has its error on the line that is marked.
HALF_TYPED = {
    "attribute": "def draft(x):\n    y = x.  # here\n    return y\n",
    "operator": "def draft(x): return x +  # here\n",
    "open bracket": "def draft(x):\n    y = tf.add(x,  # here\n    return y\n",
    "stray bracket": "def draft(x):\n    y = x)  # here\n    return y\n",
    "wrong bracket": "def draft(x):\n    y = [x)  # here\n",
    "open string": "def draft(x):\n    tf.print('a, x)  # here\n    return x\n",
    "open docstring": 'def draft(x):\n    """Scales  # here\n    return x\n',
    "open field": "def draft(x):\n    return f'{x  # here\n",
    "backslash": "def draft(x):\n    y = x + \\  # here\n",
    "too deep": "def draft(x):\n    y = x\n        z = y  # here\n    return z\n",
    "too shallow": "def draft(x):\n    y = x\n  return y  # here\n",
    "not indented": "def draft(x):\n    y = x\nz = y\n    return z  # here\n",
    "no colon": "def draft(x):\n    if x  # here\n        return x\n",
    "no block": "def draft(x):\n    for y in x:  # here\n",
    "no body": "def draft(x):  # here\n",
    "nested": "def draft(x):\n    def inner(:  # here\n        pass\n    return inner\n",
    "long header": "def draft(\n    x: int = (1),\n) -> int:\n    return x.  # here\n",
    "header without a colon": "@tf.function\ndef draft(x)  # here\n    print(x)\n",
    "open header": "def draft(x,  # here\n    return x\n",
    "long open header": "def draft(\n    x y,  # here\n):\n    return (x\n",
    "only a name": "async def draft  # here\n",
    "print statement": "def draft(x):\n    print 'x'  # here\n",
    "refused by LibCST": "def draft(x):\n    (y): int = 1  # here\n",
}


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project.root)


def rows_with(text, piece):
    return [row for row, line in enumerate(text.split("\n"), 1) if piece in line]


def as_method(function):
    return "class Model:\n" + indent(function + BELOW.replace("(x):", "(self, x):"), "    ")


@pytest.mark.parametrize("place", ["function", "method", "last function", "end of the file"])
@pytest.mark.parametrize("name", HALF_TYPED)
def test_every_other_function_keeps_its_findings(name, place):
    draft = HALF_TYPED[name]
    text = {
        "function": ABOVE + draft + BELOW + MAIN,
        "method": ABOVE + as_method(draft) + MAIN,
        "last function": ABOVE + MAIN.replace("\ntf.function", f"\n{draft}\ntf.function"),
        "end of the file": ABOVE + draft.rstrip("\n"),
    }[place]
    findings = tf_lint.lint_source(text)
    [error] = [finding for finding in findings if finding.code == "TF001"]
    assert error.message.startswith("function `draft` not checked: ")
    assert [error.location.row] == rows_with(text, "# here")
    lines = text.split("\n")
    marked = [
        (found.location.row, lines[found.location.row - 1][found.location.column - 1 :].strip())
        for found in findings
        if found is not error
    ]
    in_draft = rows_with(text, "# here")[0] + 1 if "print(x)" in draft else None
    assert marked == [(row, "print(x)") for row in rows_with(text, " print(x)") if row != in_draft]


@pytest.mark.parametrize("line", ["def", "def (x):", "def if(x):", "def 1"])
def test_a_def_line_without_a_name(line):
    findings = tf_lint.lint_source(f"{ABOVE}{line}\n{BELOW}")
    assert [(found.location.row, found.code) for found in findings] == [
        (5, "TF101"),
        (7, "TF001"),
        (12, "TF101"),
    ]
    assert findings[1].message.startswith("function not checked: syntax error")


@pytest.mark.parametrize(
    "names",
    [
        ("open bracket", "stray bracket"),
        ("open docstring", "open docstring"),
        ("open header", "only a name"),
        ("attribute", "refused by LibCST"),
    ],
    ids=" and ".join,
)
def test_two_errors_do_not_hide_the_function_between_them(names):
    text = ABOVE + HALF_TYPED[names[0]] + BELOW + HALF_TYPED[names[1]] + MAIN
    expected = [(row, "TF001") for row in rows_with(text, "# here")]
    expected += [(row, "TF101") for row in rows_with(text, " print(x)")]
    assert [(found.location.row, found.code) for found in tf_lint.lint_source(text)] == sorted(expected)


def test_code_that_reads_like_the_parsers_message_does_not_move_the_error():
    [error] = tf_lint.lint_source('x = = "parser error: error at 5:"\n' + "y = 1\n" * 5)
    assert (error.location.row, error.message) == (1, "file not checked: syntax error: invalid syntax")


def test_lines_that_the_message_names_count_in_the_file():
    [_, error, *_] = tf_lint.lint_source(ABOVE + as_method("def draft(x):\n    if x:\n    return x\n"))
    assert error.message.endswith("expected an indented block after 'if' statement on line 9")


def test_the_command_standard_input_and_the_cache_agree(project):
    text = ABOVE + HALF_TYPED["open header"] + BELOW
    project.write("train.py", text)
    expected = ["train.py:5:5 TF101", "train.py:7:10 TF001", "train.py:13:5 TF101"]
    assert project.findings() == project.findings() == expected
    assert project.findings("--stdin-filename", "train.py", stdin=text) == expected


@pytest.mark.parametrize("name", ["open bracket", "open docstring", "open header"])
def test_the_rest_of_an_imported_module_is_followed(project, name):
    project.write("helper.py", HELPER.replace("def report", HALF_TYPED[name] + "def report") + BELOW)
    project.write("main.py", CALLER)
    assert [(found.location.row, found.code) for found in tf_lint.lint_paths("main.py")] == [(7, "TF101")]


def test_the_rest_of_a_cell_is_checked(project):
    first = "!pip list\n" + ABOVE + HALF_TYPED["open docstring"] + MAIN
    project.write("book.ipynb", notebook("x = = 1", first, HALF_TYPED["open header"], BELOW))
    findings = tf_lint.lint_paths("book.ipynb")
    assert [(found.cell, found.location.row, found.code) for found in findings] == [
        (1, 1, "TF001"),
        (2, 6, "TF101"),
        (2, 9, "TF001"),
        (2, 13, "TF101"),
        (3, 1, "TF001"),
        (4, 5, "TF101"),
    ]
    subjects = [found.message.split(" not checked")[0] for found in findings if found.code == "TF001"]
    assert subjects == ["cell", "function `draft`", "function `draft`"]


WHOLE_FILE = {
    "after a function": ("x = = 1\n", "syntax error"),
    "a block after a function": ("if x\n    pass\n", "expected ':'"),
    "a class": ("class Model(:\n    def call(self): pass\n", "syntax error"),
    "both kinds": (HALF_TYPED["attribute"] + "x = = 1\n", "syntax error"),
    "Python 2": (HALF_TYPED["print statement"] * 2, "Python 2"),
    "a conflict": ("def f():\n<<<<<<< a\n    a\n=======\n    b\n>>>>>>> b\n    c\n", "merge-conflict"),
    "too many": (HALF_TYPED["attribute"] * 11, "11 functions do not parse"),
}


@pytest.mark.parametrize("name", WHOLE_FILE)
def test_other_errors_give_the_file_one_finding(name):
    code, cause = WHOLE_FILE[name]
    [finding] = tf_lint.lint_source(ABOVE + code + BELOW)
    assert finding.message.startswith("file not checked: ") and cause in finding.message


@pytest.mark.parametrize("name", ["attribute", "open bracket", "open docstring", "open header"])
def test_fixes_and_comments_go_only_into_the_functions_that_parse(project, name):
    text = ABOVE + HALF_TYPED[name] + BELOW
    project.write("fixed.py", text)
    project.write("silenced.py", text)
    assert project.codes("--fix", "--unsafe-fixes", "fixed.py") == ["TF001"]
    assert project.read("fixed.py") == text.replace("print(x)", "tf.print(x)")
    assert project.run("--add-noqa", "silenced.py").returncode == 1
    assert project.read("silenced.py") == text.replace("print(x)", "print(x)  # noqa: TF101")
    assert project.codes("silenced.py") == ["TF001"]


SILENCED = HELPER.replace("print(x)", "print(x)  # noqa: TF101")
TRACER = "import tensorflow as tf\n\ndef trace(f):\n    return tf.function(f)(tf.ones(2))\n"
NEEDED_COMMENTS = {
    "in the function": {"helper.py": PRINTING.replace("print(x)", "print(x)  # noqa: TF101\n    BREAK")},
    "for a caller": {"helper.py": SILENCED, "main.py": CALLER + "    BREAK\n"},
    "through an import": {
        "helper.py": SILENCED + "import tools\ntools.trace(report)\n",
        "tools.py": TRACER + "    BREAK\n",
    },
}


@pytest.mark.parametrize("name", NEEDED_COMMENTS)
def test_a_comment_that_the_broken_function_needs_is_not_called_unused(project, name):
    project.configure('extend-select = ["TF002"]')
    for line in ("pass", "x."):
        for file, text in NEEDED_COMMENTS[name].items():
            project.write(file, text.replace("BREAK", line))
        for path in (".", "helper.py"):
            assert {found.code for found in tf_lint.lint_paths(path)} <= {"TF001"}
