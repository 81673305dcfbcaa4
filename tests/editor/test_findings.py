"""Findings, hints and hovers in one file, while it is being edited."""

import pytest
from lsprotocol import types

from tests.editor.client import IN_THE_SERVERS_LOOP, stretch
from tests.frontends.project import PRINTING, REPOSITORY, TWO_MISTAKES

pytestmark = IN_THE_SERVERS_LOOP

CHAIN = """\
import tensorflow as tf


def scale(x):
    print(x)
    return x * 2


@tf.function
def step(x):
    return scale(x)


def main():
    step(tf.ones(1))
"""


async def test_the_unsaved_text_is_checked_and_the_disk_is_left_alone(editor, project):
    uri = editor.open(project.write("train.py", PRINTING))
    [found] = await editor.shows(uri, "6:5 TF101")
    assert (found.source, found.severity) == ("tf-lint", types.DiagnosticSeverity.Warning)
    assert editor.text_at(uri, found.range) == "print(x)"
    editor.replace(uri, "print", "tf.print")
    await editor.shows(uri)
    editor.set_text(uri, TWO_MISTAKES)
    await editor.shows(uri, "7:5 TF101", "8:16 TF104")
    editor.close(uri)
    await editor.shows(uri)
    assert [path.name for path in project.root.iterdir()] == ["train.py"]
    assert project.read("train.py") == PRINTING


async def test_the_editor_and_the_command_agree(editor, project):
    sources = (REPOSITORY / "examples/classifier").glob("*.py")
    files = [project.write(source.name, source.read_bytes()) for source in sources]
    uris, reported = list(map(editor.open, files)), project.json()
    assert len(reported) == 4
    for file, uri in zip(files, uris, strict=True):
        expected = [each for each in reported if each["filename"] == str(file)]
        shown = await editor.shows(uri, *(project.brief(each).partition(":")[2] for each in expected))
        assert [found.message for found in shown] == [f"{e['message']}\nhelp: {e['help']}" for e in expected]


@pytest.mark.parametrize("name", ["untitled:Untitled-1", "{root}/new/folder/a%20%C3%A9.py", "{root}/script"])
async def test_text_that_was_never_saved_is_checked(editor, project, name):
    await editor.shows(editor.open(name.format(root=project.root.as_uri()), PRINTING), "6:5 TF101")


async def test_other_languages_and_installed_or_excluded_files_are_not_checked(editor, project):
    project.configure('exclude = ["vendored"]')
    for name, language in ("a.md", "markdown"), ("vendored/a.py", "python"), ("site-packages/a.py", "python"):
        assert await editor.pull(editor.open(project.write(name, PRINTING), language=language)) == []


async def test_the_call_chain_is_related_information(editor, project):
    uri = editor.open(project.write("train.py", CHAIN))
    [found] = await editor.shows(uri, "5:5 TF101")
    assert [
        (n.location.uri, n.location.range.start.line + 1, n.message) for n in found.related_information
    ] == [
        (uri, 9, "`tf.function` traces `step`"),
        (uri, 11, "`step` calls `scale`"),
    ]


async def test_each_traced_function_has_a_hint_and_says_why_on_hover(editor, project):
    uri = editor.open(project.write("train.py", CHAIN))
    hints = await editor.hints(uri)
    assert [(hint.label, hint.position) for hint in hints] == [
        ("traced", editor.position(uri, "(x):\n    print")),
        ("traced", editor.position(uri, "(x):\n    return")),
    ]
    assert await editor.hints(uri, stretch(8, 0, 12, 0)) == hints[1:]
    assert "`tf.function` traces `step`, which calls `scale`" in await editor.hover(uri, "scale")
    assert await editor.hover(uri, "main") is None
    editor.replace(uri, "@tf.function\n", "")
    assert await editor.hints(uri) == []


async def test_a_finding_and_a_noqa_code_show_the_rules_page(editor, project):
    text = TWO_MISTAKES.replace("normal()", "normal()  # noqa: TF104, TF999")
    uri = editor.open(project.write("train.py", text))
    await editor.shows(uri, "7:5 TF101")
    assert (await editor.hover(uri, "print")).startswith("**TF101: python-print**")
    assert (await editor.hover(uri, "104")).startswith("**TF104: ")
    assert await editor.hover(uri, "999") is None


@pytest.mark.parametrize(
    ("typed", "before", "rows"),
    [
        ("    y = tf.abs(x,\n", "    print", (8, 9)),
        ('    name = "\n', "    return", (7, 9)),
        ("from tensorflow import (\n", "@tf", (8, 9)),
        ("class \n", "import numpy", (8, 9)),
    ],
)
async def test_a_half_typed_line_keeps_the_findings_and_hints(editor, project, typed, before, rows):
    uri = editor.open(project.write("train.py", TWO_MISTAKES))
    await editor.shows(uri, "7:5 TF101", "8:16 TF104")
    for character in typed[-1] + typed[:-1]:
        editor.type(uri, character, before if character == "\n" else f"\n{before}")
    found = await editor.pull(uri)
    assert [each for each in found if "TF001" not in each] == [f"{rows[0]}:5 TF101", f"{rows[1]}:16 TF104"]
    assert len(found) == 3
    assert [hint.position for hint in await editor.hints(uri)] == [editor.position(uri, "(x):")]
    editor.replace(uri, typed, "")
    await editor.shows(uri, "7:5 TF101", "8:16 TF104")


async def test_a_finding_that_is_mended_goes_even_while_the_file_does_not_parse(editor, project):
    uri = editor.open(project.write("train.py", TWO_MISTAKES))
    await editor.shows(uri, "7:5 TF101", "8:16 TF104")
    editor.set_text(uri, TWO_MISTAKES + "class\n")
    await editor.shows(uri, "7:5 TF101", "8:16 TF104", "9:6 TF001")
    editor.type(uri, "tf.", before="print")
    await editor.shows(uri, "8:16 TF104", "9:6 TF001")
    editor.replace(uri, "np.random.normal()", "")
    assert "8:16 TF104" not in await editor.pull(uri)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
async def test_columns_are_in_utf_16_and_lines_end_where_the_editor_says(editor, project, ending):
    text = "\ufeff# \u2028 \f\n" + PRINTING.replace("print(x)", "y = '😀😀é'; print(x)")
    uri = editor.open(project.root / "train.py", text.replace("\n", ending))
    await editor.shows(uri, "7:18 TF101")
    editor.type(uri, "😀", before="é")
    [found] = await editor.shows(uri, "7:20 TF101")
    assert editor.text_at(uri, found.range) == "print(x)"
