"""Findings that cross files."""

import pytest

from tests.editor.client import IN_THE_SERVERS_LOOP
from tests.frontends.project import CALLER, HELPER, notebook

pytestmark = IN_THE_SERVERS_LOOP

CLEAN_HELPER = HELPER.replace("    print(x)\n", "")


@pytest.mark.parametrize(("name", "caller"), [("train.py", CALLER), ("train.ipynb", notebook(CALLER))])
async def test_an_edit_to_a_helper_shows_what_a_closed_caller_causes(editor, project, name, caller):
    caller = project.write(name, caller)
    uri = editor.open(project.write("helper.py", CLEAN_HELPER))
    editor.type(uri, "    print(x)\n", before="    return")
    [found] = await editor.shows(uri, "5:5 TF101")
    assert {note.location.uri for note in found.related_information} == {caller.as_uri()}
    assert "traces `step`, which calls `report`" in await editor.hover(uri, "report")
    editor.type(uri, "tf.", before="print")
    await editor.shows(uri)


async def test_a_callers_finding_does_not_flicker_while_the_helper_is_edited(editor, project):
    project.write("train.py", CALLER)
    uri = editor.open(project.write("helper.py", HELPER))
    await editor.shows(uri, "5:5 TF101")
    editor.published.clear()
    editor.type(uri, "\n", before="def")
    await editor.settle(project)
    assert set(map(tuple, editor.history(uri))) == {("6:5 TF101",)}


async def test_both_files_may_be_unsaved(editor, project):
    helper = editor.open(project.root / "helper.py", CLEAN_HELPER)
    caller = editor.open(project.root / "train.py", CALLER)
    await editor.shows(caller)
    editor.set_text(helper, HELPER)
    await editor.shows(helper, "5:5 TF101")
    await editor.shows(caller, "7:12 TF101")
    editor.replace(caller, "@tf.function", "")
    await editor.shows(helper)
    assert await editor.hints(helper) == []


async def test_closing_a_file_unsaved_brings_back_what_the_disk_holds(editor, project):
    caller = editor.open(project.write("train.py", CALLER))
    helper = editor.open(project.write("helper.py", HELPER), CLEAN_HELPER)
    await editor.shows(caller)
    editor.close(helper)
    await editor.shows(caller, "7:12 TF101")


async def test_an_import_that_appears_changes_or_goes_on_disk_is_noticed(editor, project):
    uri = editor.open(project.write("train.py", CALLER))
    await editor.shows(uri)
    editor.saw_change_of(helper := project.write("helper.py", HELPER))
    await editor.shows(uri, "7:12 TF101")
    project.write("helper.py", CLEAN_HELPER)
    editor.save(uri)  # all the news that an editor which watches no files gives
    await editor.shows(uri)
    editor.saw_change_of(project.write("helper.py", HELPER))
    await editor.shows(uri, "7:12 TF101")
    helper.unlink()
    editor.saw_change_of(helper)
    await editor.shows(uri)


async def test_a_half_typed_line_in_one_file_keeps_the_findings_in_the_other(editor, project):
    helper = editor.open(project.write("helper.py", HELPER))
    caller = editor.open(project.write("train.py", CALLER))
    await editor.shows(helper, "5:5 TF101")
    editor.set_text(caller, CALLER + "class\n")
    await editor.shows(caller, "7:12 TF101", "8:6 TF001")
    await editor.settle(project)
    assert await editor.pull(helper) == ["5:5 TF101"]
    editor.set_text(caller, CALLER)
    await editor.shows(caller, "7:12 TF101")
    editor.set_text(helper, HELPER + "class\n")
    await editor.shows(helper, "5:5 TF101", "7:6 TF001")
    await editor.settle(project)
    assert await editor.pull(caller) == ["7:12 TF101"]


async def test_a_home_folder_is_not_searched_for_callers(editor, project, home):
    caller, uri = home.write("train.py", CALLER), editor.open(home.write("helper.py", HELPER))
    await editor.settle(project)
    assert await editor.pull(uri) == []
    editor.open(caller)
    await editor.shows(uri, "5:5 TF101")


async def test_a_noqa_that_only_a_caller_needs_is_never_called_unused(editor, project):
    project.configure('extend-select = ["TF002"]')
    project.write("train.py", CALLER)
    text = HELPER.replace("print(x)", "print(x)  # noqa: TF101").replace("abs(x)", "abs(x)  # noqa: TF104")
    uri = editor.open(project.write("helper.py", text))
    await editor.shows(uri, "6:23 TF002")
    assert editor.history(uri) == [[], ["6:23 TF002"]]
    editor.apply((await editor.actions(uri))["TF002: Remove the comment"])
    assert editor.texts[uri] == text.replace("  # noqa: TF104", "")
