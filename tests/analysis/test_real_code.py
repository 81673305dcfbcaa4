"""The benchmark in `benchmarks/real_code`, on a repository and a wheel that the tests make."""

import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from benchmarks.real_code import mended, tables
from benchmarks.real_code.__main__ import main
from benchmarks.real_code.comparison import differences
from benchmarks.real_code.copies import copy_of
from benchmarks.real_code.linting import Finding
from tests.expectations import write_project
from tf_lint.rules import all_rules

STEP = "import tensorflow as tf\n@tf.function\ndef step(x):\n    print(x)\n    return x.numpy()\n"
CELL = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None, "source": STEP}
FILES = {
    "train.py": STEP,
    "demo.ipynb": json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [CELL]}),
    "deep.py": "import tensorflow as tf\n"
    + "".join(f"def f{n}(x):\n    return f{n + 1}(x)\n" for n in range(30))
    + "tf.function(f0)(tf.ones([1]))\n",
    "broken.py": "import tensorflow\ndef (:\n",
    "click.py": "raise SystemExit('the project was run')\n",
    "requirements/base.txt": "tensorflow\n",
    "docker/Dockerfile.gpu": "FROM scratch\n",
    "weights.h5": "",
}
KEPT = FILES.keys() - {"weights.h5"}
PROJECTS = "batch\tproject\trevision\tkind\n"
LABELS = "project\tfile\tline\tcode\tlabel\tknown\treason\n"


def git(folder, *arguments):
    identity = "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()


@pytest.fixture
def app(tmp_path):
    """Pinned at the commit before its last."""
    folder = tmp_path / "clones/me+app"
    write_project(folder, FILES)
    git(folder, "init", "--quiet")
    git(folder, "add", "--force", ".")
    git(folder, "commit", "--quiet", "--message", "Add")
    git(folder, "rm", "--quiet", "train.py")
    git(folder, "commit", "--quiet", "--message", "Remove")
    return tables.Project("1", "me/app", git(folder, "rev-parse", "HEAD~1"))


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def run(folder, projects, labels, *arguments):
    for name, header, rows in ("projects", PROJECTS, projects), ("labels", LABELS, labels):
        (folder / f"{name}.tsv").write_text(header + "".join(row.replace("|", "\t") + "\n" for row in rows))
    return main([f"--tables={folder}", f"--cache={folder}/cache", f"--clones={folder}/clones", *arguments])


def test_the_report_and_a_second_run_from_the_kept_copy(tmp_path, app, capsys):
    projects = [f"1|me/app|{app.revision}|demo", f"2|me/absent|{app.revision}|demo"]
    labels = ["me/app|train.py|5|TF501|bug|no|Raises.", "me/app|demo.ipynb|cell 1:5|TF501|harmless|no|Shown."]
    wrong = ["me/app|train.py|4|TF101|false|no|Meant.", "me/app|train.py|3|TF201|bug|no|Gone."]
    assert run(tmp_path, projects, labels + wrong, "1") == 1
    *lines, unlabelled, _, total = (" ".join(line.split()) for line in capsys.readouterr().out.splitlines())
    assert lines == ["lost bug me/app train.py:3 TF201: Gone.", "false me/app train.py:4 TF101: Meant."]
    assert unlabelled.startswith("unlabelled me/app demo.ipynb:cell 1:4 TF101: ")
    assert total == "1 1 4 1 1 1 0 1 1 1 - -"

    shutil.rmtree(tmp_path / "clones")
    known = ["me/app|train.py|4|TF101|false|yes|Meant.", "me/app|demo.ipynb|cell 1:4|TF101|bug|no|Lost."]
    assert run(tmp_path, projects, labels + known, "me/app") == 0
    assert capsys.readouterr().out.split()[-2:] == ["25.0%", "50.0%"]

    other = [known[0].replace("false", "other-release"), known[1]]
    assert run(tmp_path, projects, labels + other, "me/app") == 0
    assert capsys.readouterr().out.split()[-2] == "25.0%"


def test_mended_bugs_are_counted_by_sample(tmp_path, app, capsys):
    def run_mended(*rows):
        lines = ["sample|project|revision|file|line|codes|found|reason", *rows]
        text = "".join(line.replace("@", f"me/app|{app.revision}") + "\n" for line in lines)
        (tmp_path / "mended.tsv").write_text(text.replace("|", "\t"))
        folders = [f"--tables={tmp_path}", f"--cache={tmp_path}/cache", f"--clones={tmp_path}/clones"]
        return mended.main(folders), [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    rows = ["a|@|train.py|5|TF502 TF501|yes|Raises.", "a|@|train.py|5|TF201|no|Far."]
    assert run_mended(*rows, "b|@|demo.ipynb|cell 1:4|TF101|yes|Once.") == (
        0,
        ["known miss me/app train.py:5 TF201: Far.", "a: 1 of 2 found", "b: 1 of 1 found"],
    )
    assert run_mended("a|@|train.py|5|TF501|no|New.", "a|@|train.py|10|TF501|yes|Gone.") == (
        1,
        [
            "newly found me/app train.py:5 TF501: New.",
            "lost bug me/app train.py:10 TF501: Gone.",
            "a: 1 of 2 found",
        ],
    )


def test_a_mended_bug_may_lie_at_a_note_of_the_finding():
    bug = tables.MendedBug(tables.Project("a", "me/app", ""), "model.py", 0, 30, ("TF401",), True, "")
    place = tables.Place("me/app", "train.py", 0, 30, "TF401")
    assert not mended.is_about(Finding(place, ""), bug)
    assert mended.is_about(Finding(place, "", (("model.py", 0, 31),)), bug)


def test_the_table_of_mended_bugs_names_only_rules_that_exist():
    bugs = tables.read_mended_bugs(Path(tables.__file__).with_name("mended.tsv"))
    assert {code for bug in bugs for code in bug.codes} - {"none"} < all_rules().keys()


@pytest.mark.parametrize(
    ("verdict", "is_known", "is_reported", "expected"),
    [
        ("bug", False, True, []),
        ("bug", False, False, [("lost bug", True)]),
        ("bug", True, False, [("known miss", False)]),
        ("bug", True, True, [("mended", True)]),
        ("harmless", False, False, [("lost harmless", False)]),
        ("false", False, False, []),
        ("false", False, True, [("false", True)]),
        ("false", True, True, [("known false", False)]),
        ("false", True, False, [("mended", True)]),
    ],
)
def test_what_fails_a_run(verdict, is_known, is_reported, expected):
    place = tables.Place("me/app", "train.py", 0, 4, "TF101")
    found = differences([Finding(place, "")] * is_reported, {place: tables.Label(verdict, "", is_known)})
    assert [(each.kind, each.fails) for each in found] == expected


@pytest.mark.parametrize("place", ["repo", "repo/.git"])
def test_a_mirror_may_keep_its_git_directory_as_repo(tmp_path, app, place):
    moved = tmp_path / "clones/me+app" / place
    moved.parent.mkdir(exist_ok=True)
    (tmp_path / "clones/me+app/.git").rename(moved)
    assert files_in(copy_of(app, tmp_path / "cache", tmp_path / "clones")) == KEPT


def test_a_file_that_the_clone_lacks_is_named_and_left_out(tmp_path, app, capsys):
    blob = git(tmp_path / "clones/me+app", "rev-parse", "HEAD:click.py")
    (tmp_path / "clones/me+app/.git/objects" / blob[:2] / blob[2:]).unlink()
    copy = copy_of(app, tmp_path / "cache", tmp_path / "clones")
    assert {name: (copy / name).read_text() for name in files_in(copy)} == {
        name: FILES[name] for name in KEPT - {"click.py"}
    }
    assert "lacks click.py" in capsys.readouterr().err


def test_without_clones_git_fetches_the_commit(tmp_path, app, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{tmp_path}/clones/me+app.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "https://github.com/me/app.git")
    assert files_in(copy_of(app, tmp_path / "cache", None)) == KEPT


def test_a_package_keeps_its_pins_but_not_those_of_its_extras(tmp_path, monkeypatch):
    needs = "Requires-Dist: tensorflow<2.16\nRequires-Dist: keras>=3; extra == 'new'\n"
    with zipfile.ZipFile(tmp_path / "lib-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("lib/step.py", STEP)
        wheel.writestr(
            "lib-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: lib\nVersion: 1.0\n{needs}"
        )
        wheel.writestr("lib-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    copy = copy_of(tables.Project("packages", "lib", "1.0"), tmp_path / "cache", None)
    assert files_in(copy) == {"lib/step.py", "requirements.txt"}
    assert (copy / "requirements.txt").read_text() == "tensorflow<2.16\n"


@pytest.mark.parametrize(
    ("project", "labels", "arguments", "cause"),
    [
        ("1|me/app|main|demo", [], [], "projects.tsv:2: a repository needs a whole commit hash"),
        ("1|../app|{}|demo", [], [], "neither OWNER/NAME"),
        ("1|me/app|{}", [], [], "expected 4 values"),
        ("1|me/other|{}|demo", [], [], "me/other: no git directory"),
        (f"1|me/app|{'0' * 40}|demo", [], [], "git ls-tree failed"),
        ("1|me/app|{}|demo", [], ["7"], "7 is neither a listed project nor a batch (1)"),
        ("1|me/app|{}|demo", [], ["--flag=--nonsense"], "tf-lint failed on me/app"),
        ("1|me/app|{}|demo", ["me/ap|a.py|1|TF101|bug|no|Why."], [], "labels.tsv:2: me/ap is not a listed"),
        ("1|me/app|{}|demo", ["me/app|a.py|1:2|TF101|bug|no|Why."], [], "`cell 3:12`"),
        ("1|me/app|{}|demo", ["me/app|a.py|1|TF101|true|no|Why."], [], "one of bug, harmless, false"),
        ("1|me/app|{}|demo", ["me/app|a.py|1|TF101|bug|no|Why."] * 2, [], "labelled twice"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, app, capsys, project, labels, arguments, cause):
    assert run(tmp_path, [project.format(app.revision)], labels, *arguments) == 2
    assert cause in capsys.readouterr().err


def test_our_own_tables_are_well_formed():
    folder = Path(tables.__file__).parent
    labels = tables.read_labels(folder / "labels.tsv", tables.read_projects(folder / "projects.tsv"))
    assert {label.verdict for label in labels.values()} == set(tables.VERDICTS)
