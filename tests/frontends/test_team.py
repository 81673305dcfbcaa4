"""Baselines and `--with-callers`, through the installed programs."""

import json
import re

import pytest

import tf_lint
from tests.frontends.project import CALLER, HELPER, PRINTING, TWO_MISTAKES, notebook

MENDED = TWO_MISTAKES.replace("print(x)", "pass")


def test_adopting_a_baseline(project, from_wheel):
    def run(*arguments, **options):
        return project.run(*arguments, program=from_wheel / "tf-lint", **options)

    project.configure('baseline = "ci/old.json"\noutput-format = "concise"')
    project.write("src/train.py", MENDED)
    missing = run()
    assert (missing.returncode, "no such baseline; `--write-baseline`" in missing.stderr) == (2, True)
    written = run("--write-baseline", "../ci/old.json", cwd="src")
    assert (written.returncode, written.stderr) == (
        0,
        "../ci/old.json accepts 1 finding: 1 added, 0 removed.\n",
    )
    passed = run()
    assert (passed.returncode, passed.stdout.splitlines()) == (
        0,
        ["No new findings in 1 file.", "The baseline hides 1 finding; see `--ignore-baseline`."],
    )
    assert project.codes("--ignore-baseline") == ["TF104"]

    project.write("src/train.py", TWO_MISTAKES)
    failed = run("--isolated", "--baseline", "project/ci/old.json", "project", cwd="..")
    assert (failed.returncode, re.findall(r": (TF\d+) ", failed.stdout)) == (1, ["TF101"])
    assert "Found 1 new warning in 1 file." in failed.stdout

    project.write("src/train.py", "")
    mended = run("--output-format", "json")
    assert (mended.returncode, json.loads(mended.stdout)) == (0, [])
    assert mended.stderr.splitlines() == [
        "ci/old.json has 1 stale entry, which `--write-baseline ci/old.json` removes:",
        "  src/train.py: TF104 in `step`: return x + np.random.normal()",
    ]


def test_every_front_end_honours_the_baseline(project, monkeypatch):
    project.write("src/train.py", MENDED)
    project.run("--write-baseline", "old.json")
    project.write("src/train.py", TWO_MISTAKES)
    by_flag = project.run("--select", "TF", "--tf-lint-baseline", "../old.json", program="flake8", cwd="src")
    project.configure('baseline = "old.json"')
    by_key = project.run("--select", "TF", program="flake8")
    assert re.findall(r"TF\d+", by_flag.stdout) == re.findall(r"TF\d+", by_key.stdout) == ["TF101"]
    assert project.codes("--stdin-filename", "src/train.py", stdin="\n" + TWO_MISTAKES) == ["TF101"]
    monkeypatch.chdir(project.root)
    assert [finding.code for finding in tf_lint.lint_paths("src")] == ["TF101"]
    assert project.codes("--fix", "--unsafe-fixes") == []
    assert project.read("src/train.py") == TWO_MISTAKES.replace("print", "tf.print")
    project.write("old.json", "{}")
    assert "old.json: not a tf-lint baseline" in project.run(program="flake8").stdout


def test_a_cached_run_with_a_baseline_does_not_load_libcst(project):
    project.write("train.py", PRINTING)
    project.write("n.ipynb", notebook(PRINTING))
    project.run("--write-baseline", "old.json")
    result = project.run("--baseline", "old.json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (result.returncode, "fingerprints" in result.stderr, "libcst" in result.stderr) == (0, True, False)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--write-baseline a.py", "not a tf-lint baseline. It was not overwritten"),
        ("--write-baseline new.py", "would pass for code"),
        ("--write-baseline a.py/b.json", "cannot write a.py/b.json"),
        ("--write-baseline=", "must be a regular file"),
        ("--write-baseline -", "needs a file"),
        ("--write-baseline b.json -", "cannot record standard input"),
        ("--write-baseline b.json --fix", "cannot be used together"),
    ],
)
def test_a_baseline_that_cannot_be_written(project, arguments, complaint):
    project.write("a.py", "x = 1\n")
    result = project.run("--no-cache", *arguments.split())
    assert (result.returncode, complaint in result.stderr) == (2, True), result.stderr
    assert {path.name: path.read_text() for path in project.root.iterdir()} == {"a.py": "x = 1\n"}


@pytest.mark.parametrize(
    ("caller", "text"),
    [
        ("train.py", CALLER.replace("helper", "lib.helper")),
        ("lib/train.py", CALLER.replace("helper", ".helper")),
        ("apps/train.py", CALLER.replace("from helper import report", "from lib import (\n    report,\n)")),
        ("train.ipynb", notebook("!ls", CALLER.replace("helper", "lib.helper"))),
    ],
    ids=["absolute", "relative", "re-exported", "notebook"],
)
def test_callers_are_found_however_they_import(project, monkeypatch, caller, text):
    project.write("lib/__init__.py", "from .helper import report\n")
    helper = project.write("lib/helper.py", HELPER)
    project.write(caller, text)
    project.configure("")
    monkeypatch.chdir(project.root)
    assert tf_lint.lint_paths(helper) == []
    project.configure("with-callers = true")
    assert [(each.filename, each.code) for each in tf_lint.lint_paths(helper)] == [(str(helper), "TF101")]


def test_the_callers_own_mistakes_are_neither_reported_nor_fixed(project):
    project.write("helper.py", HELPER)
    project.write("train.py", noisy := CALLER.replace("    return", "    print(x)\n    return"))
    project.write("broken.py", "import helper\nx = = 1\n")
    assert project.findings("--with-callers", "helper.py") == ["helper.py:5:5 TF101"]
    (project.root / "broken.py").unlink()  # it might need the plain `print`
    fixed = project.run("--with-callers", "--fix", "--unsafe-fixes", "helper.py")
    assert fixed.stdout == "Fixed 1 finding.\nNo findings left in 1 file.\n"
    assert (project.read("helper.py"), project.read("train.py")) == (
        HELPER.replace("print", "tf.print"),
        noisy,
    )


def test_a_helpers_call_to_a_third_file_is_caught(project):
    project.write("train.py", CALLER)
    project.write("helper.py", helper := "import logs\n\n\ndef report(x):\n    return logs.report(x)\n")
    project.write("logs.py", HELPER)
    assert project.findings("--with-callers", "--fix", "--unsafe-fixes", "helper.py") == ["logs.py:5:5 TF101"]
    project.run("--with-callers", "--add-noqa", "helper.py")
    assert project.read("logs.py") == HELPER
    project.write("helper.py", helper.replace("def", "import tensorflow as tf\n@tf.function\ndef"))
    assert project.findings("--with-callers", "helper.py") == ["helper.py:7:12 TF101"]


def test_a_report_never_replaces_a_baseline_that_the_run_does_not_use(project):
    project.write("train.py", PRINTING)
    project.run("--write-baseline", "old.json")
    before = project.read("old.json")
    result = project.run("--output-format", "json", "-o", "old.json")
    assert (result.returncode, project.read("old.json")) == (2, before)
    assert "would overwrite `old.json`" in result.stderr
