"""One linter that lives on while files change, as in an editor."""

import shutil
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.frontends.project import CALLER, HELPER, PRINTING, Project, notebook
from tf_lint.engine.linter import Linter

MENDED = HELPER.replace("print(x)", "tf.print(x)")
IN_HELPER = ["helper.py:5 TF101"]
AT_CALL = ["main.py:7 TF101"]


def lint(linter, *paths):
    findings = linter.findings(linter.check(linter.find_targets(paths)))
    return [f"{Path(finding.filename).name}:{finding.location.row} {finding.code}" for finding in findings]


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project.root)
    monkeypatch.delenv("TF_USE_LEGACY_KERAS", raising=False)
    project.write("pyproject.toml", "")
    project.write("main.py", CALLER)


def test_a_helper_that_is_mended_on_disk_loses_its_finding(project):
    project.write("helper.py", HELPER)
    linter = Linter()
    assert lint(linter, "main.py") == AT_CALL
    project.write("helper.py", MENDED)
    linter.workspace.invalidate()
    assert lint(linter, "main.py") == []


def test_a_helper_that_is_created_after_the_first_check_is_found(project):
    linter = Linter()
    assert lint(linter, "main.py") == []
    project.write("helper.py", HELPER)
    linter.workspace.invalidate()
    assert lint(linter, "main.py") == AT_CALL


@pytest.mark.parametrize("content", [MENDED, MENDED.encode()], ids=["text", "bytes"])
def test_a_helper_that_is_mended_but_not_saved_loses_its_finding(project, content):
    project.write("helper.py", HELPER)
    linter = Linter()
    linter.workspace.set_overlay("helper.py", content)
    assert lint(linter, "main.py", "helper.py") == []
    linter.workspace.set_overlay("helper.py", None)
    assert lint(linter, "main.py", "helper.py") == IN_HELPER


def test_a_version_test_is_judged_again_when_the_constant_that_it_reads_is_edited(project):
    test = "if keras.__version__[0] == MAJOR:\n    keras.models.load_model('folder')\n"
    project.write("main.py", f"import keras\nfrom limits import MAJOR\n{test}")
    linter = Linter()
    linter.workspace.set_overlay("limits.py", "MAJOR = '2'\n")
    assert lint(linter, "main.py") == []
    linter.workspace.set_overlay("limits.py", "MAJOR = '3'\n")
    assert lint(linter, "main.py") == ["main.py:4 TF704"]


def test_files_and_folders_need_not_be_on_disk():
    linter = Linter()
    linter.workspace.set_overlay("helper/__init__.py", "from .deep.tools import report\n")
    linter.workspace.set_overlay("helper/deep/tools.py", HELPER)
    linter.workspace.set_overlay("new/book.ipynb", notebook(PRINTING))
    assert lint(linter, ".") == ["tools.py:5 TF101", "book.ipynb:6 TF101"]
    linter.workspace.set_overlay(".gitignore", "new/\n")
    assert lint(linter, ".") == ["tools.py:5 TF101"]


def test_an_overlay_shows_through_a_link(project):
    (project.root / "helper.py").symlink_to(project.write("elsewhere.py", MENDED))
    linter = Linter()
    linter.workspace.set_overlay("elsewhere.py", HELPER)
    assert lint(linter, "main.py") == AT_CALL


def test_a_change_parses_only_the_changed_file_again(project):
    helper = project.write("helper.py", HELPER)
    linter = Linter()
    lint(linter, "main.py")
    tree = linter._checker._inspector.read(helper).tree
    linter.workspace.set_overlay("main.py", "\n" + CALLER)
    assert lint(linter, "main.py") == ["main.py:8 TF101"]
    assert linter._checker._inspector.read(helper).tree is tree


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_overlays_reach_worker_processes(project, method):
    project.write("helper.py", HELPER)
    project.write("other.py", CALLER)
    start = f"import multiprocessing; multiprocessing.set_start_method({method!r})"
    # The second round of `--diff` checks all three files, in workers, against the overlay of the first.
    result = project.run_after(start, "--diff", "--unsafe-fixes", "--no-cache", "--jobs", "2")
    assert (result.stdout.count("+    tf.print(x)"), result.stderr) == (1, "Would fix 1 finding.\n")


def cached_linter(checked):
    return Linter(use_cache=True, on_progress=lambda done, total: checked.append(done))


@pytest.mark.parametrize(
    ("name", "content"),
    [("main.py", "import helper\n"), ("helper.py", MENDED), ("helper/__init__.py", MENDED)],
)
def test_the_cache_neither_hides_an_overlay_nor_learns_from_it(project, name, content):
    project.write("helper.py", HELPER)
    time.sleep(0.05)  # a file changed in the same clock tick as the start is not cached
    editing, checked = cached_linter([]), []
    editing.workspace.set_overlay(name, content)
    for _ in range(2):  # with an empty cache, and with a full one
        assert lint(editing, "main.py") == []
        assert lint(cached_linter(checked), "main.py") == AT_CALL
    assert checked == [1], "the second run on the disk came from the cache"


def test_a_read_from_before_a_change_never_reaches_the_cache(project):
    project.write("helper.py", HELPER)
    uninformed = cached_linter([])
    assert lint(uninformed, "main.py") == AT_CALL
    project.write("helper.py", MENDED)
    time.sleep(0.05)
    lint(uninformed, "main.py")
    assert lint(cached_linter([]), "main.py") == []


KERAS_3_ONLY = """\
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1)])
model.save_weights("weights")
"""
WRAPPED = "import lib\n" + PRINTING.replace("tf.function", "lib.compiled")
HELPERS = [HELPER, MENDED, "\n" + HELPER, HELPER.replace("print(x)", "print(x)  # noqa: TF101"), "def ("]
PINS = ["keras<3\n", "keras>=3\n"]
KEYS = ['ignore = ["TF101"]', 'graph-decorators = ["lib.compiled"]', 'exclude = ["app"]', 'select = ["ALL"]']
SETTINGS = ['[project]\ndependencies = ["keras<3"]\n', *(f"[tool.tf-lint]\n{key}\n" for key in KEYS)]
VERSIONS = {
    "main.py": [CALLER, PRINTING, WRAPPED, KERAS_3_ONLY, PRINTING.replace("x * 2", "x.")],
    "app/train.py": [CALLER, CALLER.replace("from helper", "from .helper"), WRAPPED, KERAS_3_ONLY],
    "app/book.ipynb": [notebook(CALLER), notebook(KERAS_3_ONLY)],
    "app/__init__.py": [""],
    "app/helper.py": HELPERS,
    "helper.py": HELPERS,
    "helper/__init__.py": [MENDED, "from .tools import report\n"],
    "helper/tools.py": HELPERS,
    "pyproject.toml": SETTINGS,
    "app/pyproject.toml": SETTINGS,
    "requirements.txt": PINS,
    "app/requirements/base.txt": PINS,
    ".gitignore": ["app/\n", "helper.py\n"],
}
START = {"main.py": CALLER, "helper.py": HELPER, "app/train.py": KERAS_3_ONLY, "app/wrapped.py": WRAPPED}
EDITS = st.sampled_from(sorted(VERSIONS)).flatmap(
    lambda name: st.tuples(
        st.sampled_from(["disk", "text", "bytes"]), st.just(name), st.sampled_from([*VERSIONS[name], None])
    )
)
"""Where the edit goes, the file, and its new content; `None` deletes the file or drops the overlay."""


def save(root, name, content):
    if content is not None:
        Project(root).write(name, content)
        return
    (root / name).unlink(missing_ok=True)
    for folder in (root / name).parents:
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def everything(linter, root):
    """All that a run reports, apart from where the project is."""
    return repr(linter.findings(linter.check(linter.find_targets([root])))).replace(str(root), "")


@settings(max_examples=settings().max_examples // 2)
@given(st.lists(EDITS, min_size=1, max_size=6), st.booleans())
@example([("disk", "requirements.txt", PINS[0]), ("text", "app/requirements/base.txt", PINS[1])], False)
@example([("text", "pyproject.toml", SETTINGS[2]), ("bytes", "pyproject.toml", None)], False)
@example([("text", "helper/__init__.py", MENDED), ("disk", "helper.py", None)], False)
def test_any_series_of_edits_gives_what_a_fresh_run_gives(edits, use_cache):
    """The fresh run has no overlays: it reads a second folder, in which all the text is saved."""
    with tempfile.TemporaryDirectory() as scratch:
        edited, saved = Path(scratch, "edited").resolve(), Path(scratch, "saved").resolve()
        on_disk, unsaved = {**START, "setup.cfg": "", "pyproject.toml": ""}, {}
        for name, content in on_disk.items():
            save(edited, name, content)
        linter = Linter(use_cache=use_cache)
        everything(linter, edited)
        for place, name, content in edits:
            if place == "disk":
                on_disk[name] = content
                save(edited, name, content)
                linter.workspace.invalidate()
            else:
                unsaved[name] = content
                linter.workspace.set_overlay(
                    edited / name, content.encode() if content and place == "bytes" else content
                )
            shutil.rmtree(saved, ignore_errors=True)
            for file, text in [*on_disk.items(), *unsaved.items()]:
                if text is not None:
                    save(saved, file, text)
            assert everything(linter, edited) == everything(Linter(), saved)
