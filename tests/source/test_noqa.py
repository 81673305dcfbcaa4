import ast
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tf_lint.source.editing import apply_edits
from tf_lint.source.file import SourceFile
from tf_lint.source.noqa import find_noqas, noqa_edits

PATH = Path("a.py")
COMMENTS = st.lists(
    st.sampled_from(
        ["#", " ", "\t", "noqa", "NOQA", ":", ",", "TF101", "E5", "TF", "flake8", "é", "'", "\\", "\f"]
    )
).map("".join)
STATEMENTS = st.sampled_from(
    ["f(x)", "f('''a\n# noqa\n''')", "f(\nx)", "x = \\\n 1", "f('#', \"'\")", "f('a\\\nb')"]
)


def suppresses(text, code="TF101", row=1):
    return any(noqa.covers(code, None, row) for noqa in find_noqas(SourceFile(PATH, text)))


@pytest.mark.parametrize(
    "text",
    [
        *("x  # noqa", "x  # NoQA", "x  #noqa:TF101", "x  # noqa :  TF101", "x  # noqa TF999"),
        *("x  # noqa: E501, TF101 reason", "x  # noqa: E501 TF101", "x  # type: ignore # noqa: TF101"),
        *("f('''\n''')  # noqa: TF101", "x = \\\n  1  # noqa: TF101", "'#'  # noqa: TF101"),
        *("x\n# flake8: noqa\n", "x\n# flake8: noqa: TF101\n"),
    ],
)
def test_suppresses(text):
    assert suppresses(text)


@pytest.mark.parametrize(
    "text",
    [
        *("x  # noqa: TF102", "x  # noqa: TF1", "x  # noqa: TF", "x  # noqa: tf101", "x  # noqa: TF1011"),
        *("x  # noqa: python-print", "x  # noqa:", "x  # noqable", "x  # see noqa", "x = '# noqa'"),
        *("x  # noqa: E501 because of TF101", "f(\n)  # noqa: TF101", "x  # \\\ny  # noqa"),
        *("x  # flake8: noqa", "x\n# flake8: noqa: E501\n", "'''\n# flake8: noqa\n'''"),
    ],
)
def test_does_not_suppress(text):
    assert not suppresses(text)


@given(st.text(alphabet="#noqa: TF10,'\"\\\n\r\f(é") | st.text())
def test_any_text_can_be_read(text):
    source = SourceFile(PATH, text + "# noqa")
    for noqa in find_noqas(source):
        assert "noqa" in source.written_lines(None)[noqa.span.location.row - 1].lower()


@given(STATEMENTS, COMMENTS, st.sampled_from(["\n", "\r\n", "\r"]))
def test_an_added_comment_suppresses_and_neither_it_nor_its_removal_changes_the_code(
    statement, comment, ending
):
    text = f"{statement}{comment and '  #' + comment}\nlast = 1\n".replace("\n", ending)
    edits = noqa_edits(SourceFile(PATH, text), {(None, 1): ["TF401"]})
    added = apply_edits(PATH, text.encode(), edits).decode()
    assert suppresses(added, "TF401")
    assert not suppresses(added, "TF401", row=statement.count("\n") + 2)
    for noqa in find_noqas(SourceFile(PATH, added)):
        removed = apply_edits(PATH, added.encode(), [(None, noqa.removal)]).decode()
        assert ast.dump(ast.parse(removed)) == ast.dump(ast.parse(added)) == ast.dump(ast.parse(text))
