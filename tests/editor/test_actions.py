"""Quick fixes, `noqa` comments and fix-all."""

import pytest
from lsprotocol import types

from tests.editor.client import EVERYTHING, IN_THE_SERVERS_LOOP, stretch
from tests.frontends.project import CALLER, HELPER, PRINTING, TWO_MISTAKES

pytestmark = IN_THE_SERVERS_LOOP

DEPRECATED = PRINTING.replace("@tf.function", "@tf.function(experimental_relax_shapes=True)")
FIX_PRINT = "TF101: Use `tf.print` (unsafe)"


async def fix_all(editor, uri):
    [action] = (await editor.actions(uri, only=["source.fixAll"])).values()
    editor.apply(action)
    return editor.texts[uri]


async def test_a_quick_fix_is_offered_at_its_finding(editor, project):
    text = PRINTING.replace("print(x)", "y = '😀'; print(x)")
    uri = editor.open(project.write("train.py", text))
    assert await editor.actions(uri, stretch(0, 0)) == {}
    actions = await editor.actions(uri, stretch(5, 16))
    assert list(actions) == [FIX_PRINT, "TF101: Add a `noqa` comment"]
    editor.apply(actions[FIX_PRINT])
    assert editor.texts[uri] == text.replace("print(", "tf.print(")
    await editor.shows(uri)


async def test_only_a_safe_fix_is_preferred(editor, project):
    actions = await editor.actions(editor.open(project.write("train.py", DEPRECATED)))
    assert [title[:5] for title, action in actions.items() if action.is_preferred] == ["TF603"]


async def test_a_noqa_comment_is_added_or_extended(editor, project):
    text = TWO_MISTAKES.replace("print(x)", "print(x + np.random.normal())")
    uri = editor.open(project.write("train.py", text))
    for code in ("TF101", "TF104"):
        editor.apply((await editor.actions(uri, stretch(6, 0, 6, 99)))[f"{code}: Add a `noqa` comment"])
    assert editor.texts[uri] == text.replace("normal())", "normal())  # noqa: TF101, TF104")
    await editor.shows(uri, "8:16 TF104")


async def test_a_syntax_error_has_no_action(editor, project):
    uri = editor.open(project.write("train.py", "class\n"))
    await editor.shows(uri, "1:6 TF001")
    assert await editor.actions(uri, only=None) == {}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
async def test_fix_all_applies_unsafe_fixes_only_if_the_settings_say_so(editor, project, ending):
    text = DEPRECATED.replace("\n", ending)
    uri = editor.open(project.write("train.py", text.encode()))
    safely_fixed = text.replace("experimental_relax_shapes", "reduce_retracing")
    assert await fix_all(editor, uri) == safely_fixed
    assert await editor.actions(uri, only=["source.fixAll"]) == {}
    editor.configure(project.root, unsafeFixes=True)
    await editor.settle(project)
    assert await fix_all(editor, uri) == safely_fixed.replace("print(", "tf.print(")
    assert project.read("train.py") == text


async def test_fix_all_waits_until_the_settings_are_mended(editor, project):
    project.configure('ignore = ["TF603"]\nselct = []')
    uri = editor.open(project.write("train.py", DEPRECATED))
    assert any("TF603" in found for found in await editor.pull(uri))
    assert await editor.actions(uri, only=["source.fixAll"]) == {}


async def test_a_large_selection_gets_a_short_menu(editor, project):
    uri = editor.open(project.write("train.py", HELPER + "@tf.function\ndef f(x):\n" + "    print(x)\n" * 30))
    params = types.CodeActionParams(
        types.TextDocumentIdentifier(uri), EVERYTHING, types.CodeActionContext([])
    )
    actions = await editor.client.text_document_code_action_async(params)
    assert sum("noqa" in action.title for action in actions) == 20


async def test_fix_all_changes_a_helper_and_leaves_its_caller_alone(editor, project):
    project.configure("unsafe-fixes = true\nwith-callers = true")
    caller = CALLER.replace("    return", "    print(x)\n    return")
    project.write("train.py", caller)
    uri = editor.open(project.write("helper.py", HELPER))
    await editor.shows(uri, "5:5 TF101")
    assert FIX_PRINT in await editor.actions(uri)
    assert await fix_all(editor, uri) == HELPER.replace("print(", "tf.print(")
    assert project.read("train.py") == caller


async def test_a_fix_that_another_caller_cannot_take_is_not_offered(editor, project):
    project.configure("unsafe-fixes = true")
    project.write("train.py", CALLER)
    project.write("fast.py", CALLER.replace("@tf.function", "@tf.function(jit_compile=True)"))
    uri = editor.open(project.write("helper.py", HELPER))
    await editor.shows(uri, "5:5 TF101")
    assert list(await editor.actions(uri, only=None)) == ["TF101: Add a `noqa` comment"]
