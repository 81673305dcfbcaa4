"""Notebooks, as VS Code sends them."""

import pytest
from lsprotocol import types

from tests.editor.client import IN_THE_SERVERS_LOOP
from tests.frontends.project import PRINTING

pytestmark = IN_THE_SERVERS_LOOP

SETUP = "%matplotlib inline\nimport tensorflow as tf"
HELPER = "def report(x):\n    print(x)"
STEP = "@tf.function\ndef step(x):\n    report(x)\n    print(x)"


@pytest.mark.parametrize(
    "name", ["{root}/explore.ipynb", "untitled:Untitled-1.ipynb", "untitled:/Interactive-1.interactive"]
)
async def test_each_cell_gets_its_own_findings_and_hints(editor, project, name):
    uri = name.format(root=project.root.as_uri())
    _, setup, helper, step = editor.open_notebook(uri, ("markdown", "# A (title"), SETUP, HELPER, STEP)
    [found] = await editor.shows(helper, "2:5 TF101")
    await editor.shows(step, "4:5 TF101")
    await editor.shows(setup)
    assert [(note.location.uri, note.message) for note in found.related_information] == [
        (step, "`tf.function` traces `step`"),
        (step, "`step` calls `report`"),
    ]
    assert [hint.position for hint in await editor.hints(helper)] == [types.Position(0, 10)]
    editor.close(uri)
    await editor.shows(helper)


async def test_a_change_to_one_cell_reaches_the_others(editor, project):
    uri = (project.root / "explore.ipynb").as_uri()
    _, helper, step = editor.open_notebook(uri, SETUP, HELPER, STEP)
    await editor.shows(helper, "2:5 TF101")
    editor.replace(step, "    report(x)\n", "")
    await editor.shows(helper)
    [again] = editor.splice_cells(uri, 2, [step], STEP)
    await editor.shows(step)
    await editor.shows(again, "4:5 TF101")
    await editor.shows(helper, "2:5 TF101")


async def test_a_half_typed_cell_keeps_the_findings(editor, project):
    _, helper, step = editor.open_notebook("untitled:Untitled-1.ipynb", SETUP, HELPER, STEP)
    await editor.shows(helper, "2:5 TF101")
    editor.type(step, "class\n", before="@tf")
    await editor.shows(step, "1:6 TF001", "5:5 TF101")
    assert await editor.pull(helper) == ["2:5 TF101"]


async def test_a_cell_that_stops_being_python_loses_its_findings(editor, project):
    uri = (project.root / "explore.ipynb").as_uri()
    first, second = editor.open_notebook(uri, PRINTING, PRINTING.replace("step", "other"))
    await editor.shows(first, "6:5 TF101")
    editor.change_cells(uri, data=[types.NotebookCell(types.NotebookCellKind.Markup, first)])
    await editor.shows(first)
    await editor.shows(second, "6:5 TF101")
    as_sql = types.TextDocumentItem(second, "sql", 1, "select (")
    unmoved, closed = types.NotebookCellArrayChange(0, 0), [types.TextDocumentIdentifier(second)]
    editor.change_cells(uri, structure=types.NotebookDocumentCellChangeStructure(unmoved, [as_sql], closed))
    await editor.shows(second)
    assert (await editor.pull(second), editor.told) == ([], [])


async def test_one_cell_or_all_of_them_can_be_fixed(editor, project):
    project.configure("unsafe-fixes = true")
    uri = (project.root / "explore.ipynb").as_uri()
    _, _, helper, step = editor.open_notebook(uri, ("markdown", "Title"), SETUP, HELPER, STEP)
    [in_cell] = (await editor.actions(step, only=["source.fixAll"])).values()
    assert [change.text_document.uri for change in in_cell.edit.document_changes] == [step]
    [everywhere] = (await editor.actions(step, only=["notebook.source.fixAll"])).values()
    editor.apply(everywhere)
    assert [editor.texts[helper], editor.texts[step]] == [
        s.replace("print", "tf.print") for s in (HELPER, STEP)
    ]
    editor.set_text(helper, HELPER)
    editor.apply((await editor.actions(helper))["TF101: Add a `noqa` comment"])
    assert editor.texts[helper] == f"{HELPER}  # noqa: TF101"
