"""Settings from the project and from the editor, and their changes."""

import json

from tests.editor.client import IN_THE_SERVERS_LOOP
from tests.frontends.project import CALLER, HELPER, REPOSITORY, TWO_MISTAKES, Project

pytestmark = IN_THE_SERVERS_LOOP

BOTH = ("7:5 TF101", "8:16 TF104")


async def test_a_change_to_pyproject_takes_hold(editor, project):
    uri = editor.open(project.write("train.py", TWO_MISTAKES))
    await editor.shows(uri, *BOTH)
    project.configure('ignore = ["TF101"]')
    editor.saw_change_of(project.root / "pyproject.toml")
    await editor.shows(uri, "8:16 TF104")
    await editor.shows(editor.open("untitled:Untitled-1", TWO_MISTAKES), "8:16 TF104")


async def test_each_folder_has_the_editors_settings_for_it_as_flags(editor, project, tmp_path):
    other = Project(tmp_path / "other")
    editor.change_folders(added=[other.root])
    project.configure('select = ["TF101"]')
    here, there = (editor.open(each.write("train.py", TWO_MISTAKES)) for each in (project, other))
    await editor.shows(here, "7:5 TF101")
    editor.configure(project.root, select=["TF104"], ignore=None, path="tf-lint-lsp")
    await editor.shows(here, "8:16 TF104")
    assert (await editor.pull(there), editor.told) == (list(BOTH), [])
    editor.change_folders(removed=[other.root])


async def test_the_server_takes_each_setting_that_the_vs_code_extension_offers(editor, project):
    manifest = json.loads((REPOSITORY / "editors/vscode/package.json").read_text())
    samples = {"array": ["TF1"], "boolean": True, "string": "2.15"}
    settings = {
        name.removeprefix("tf-lint."): next(samples[kind] for kind in samples if kind in schema["type"])
        for name, schema in manifest["contributes"]["configuration"]["properties"].items()
    }
    editor.configure(project.root, **settings)
    assert await editor.pull(editor.open(project.write("train.py", TWO_MISTAKES))) == []
    assert editor.told == []


async def test_a_wrong_setting_is_told_once_and_stops_nothing(editor, project):
    project.configure('selct = ["TF101"]')
    editor.configure(project.root, ignore=["TF104"], library="yes", unsafeFix=True)
    uri = editor.open(project.write("train.py", TWO_MISTAKES))
    await editor.shows(uri, "7:5 TF101")
    await editor.settle(project)
    in_file, wrong_value, wrong_name = sorted(params.message for params in editor.told)
    assert "pyproject.toml" in in_file and "did you mean `select`" in in_file
    assert "`library` is ignored: expected true or false" in wrong_value
    assert "did you mean `unsafe-fixes`" in wrong_name


async def test_the_baseline_hides_what_it_hides_from_the_command(editor, project):
    for name, text in ("old.py", TWO_MISTAKES), ("train.py", CALLER), ("helper.py", HELPER):
        project.write(name, text)
    assert project.run("--write-baseline", "accepted.json").returncode == 0
    project.configure('baseline = "accepted.json"')
    uris = [editor.open(project.root / name) for name in ("old.py", "train.py", "helper.py")]
    editor.type(uris[0], "    print(x + 1)\n", before="    return")
    await editor.settle(project)
    assert [await editor.pull(uri) for uri in uris] == [["8:5 TF101"], [], []]

    editor.saw_change_of(project.write("accepted.json", "{"))
    await editor.shows(uris[0], "7:5 TF101", "8:5 TF101", "9:16 TF104")
    await editor.shows(uris[2], "5:5 TF101")
    [told] = editor.told
    assert "accepted.json: not a tf-lint baseline" in told.message
