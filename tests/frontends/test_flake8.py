import shutil
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

import pytest

import tf_lint
from tests.expectations import marks
from tests.frontends.project import CALLER, HELPER, PRINTING, REPOSITORY, TWO_MISTAKES


def flake8(project, *arguments, **options):
    result = project.run(
        "--format", "%(path)s:%(row)d:%(col)d %(code)s", *arguments, program="flake8", **options
    )
    return [line.removeprefix("./") for line in result.stdout.splitlines() if " TF" in line]


def test_rules_are_on_by_default_but_tf002(project):
    project.write("train.py", TWO_MISTAKES + "a = 1  # noqa: TF201\n")
    assert flake8(project) == ["train.py:7:5 TF101", "train.py:8:16 TF104"]
    assert flake8(project, "--ignore", "E203") == ["train.py:7:5 TF101", "train.py:8:16 TF104"]
    assert flake8(project, "--extend-select", "TF002", "--extend-ignore", "TF1") == ["train.py:9:8 TF002"]


def test_standard_input_is_checked_and_not_the_disk(project):
    project.write("helper.py", HELPER)
    project.write("train.py", PRINTING)
    assert flake8(project, "--stdin-display-name", "train.py", "-", stdin=CALLER) == ["train.py:7:12 TF101"]


def test_a_cell_may_come_under_the_name_of_its_notebook(project):
    assert flake8(project, "--stdin-display-name", "a.ipynb", "-", stdin=PRINTING) == ["a.ipynb:6:5 TF101"]


def test_flake8_chooses_the_rules_and_its_options_set_the_analysis(project):
    project.configure('ignore = ["TF101"]\ngraph-decorators = ["lib.other"]')
    project.write(".flake8", "[flake8]\ntf-lint-graph-decorators = lib.compiled\ntf-lint-keras-version = 2\n")
    project.write("train.py", "import lib\n" + PRINTING.replace("tf.function", "lib.compiled"))
    assert flake8(project) == ["train.py:7:5 TF101"]


def test_a_library_may_be_checked_as_one(project):
    project.write("ops.py", "import tensorflow as tf\n\n\ndef mean(x):\n    return tf.abs(x) / x.shape[0]\n")
    assert flake8(project) == []
    assert [line.split()[1] for line in flake8(project, "--tf-lint-library")] == ["TF502"]


def test_a_wrong_setting_is_named_without_a_traceback(project):
    project.write("inner/train.py", PRINTING)
    project.configure("keras = 2", "inner")
    assert "TF001 file not checked: " in project.run(program="flake8").stdout
    stopped = project.run(program="flake8", cwd="inner")
    assert (stopped.returncode, "unknown key `keras`" in stopped.stdout) == (1, True)


def test_a_file_that_would_overflow_the_parser_does_not_hang_flake8(project):
    project.write("deep.py", PRINTING + "x = " + "1 or " * 20_000 + "1\n")
    project.write("train.py", PRINTING)
    assert flake8(project, "--jobs", "2", timeout=120) == ["deep.py:8:1 TF001", "train.py:6:5 TF101"]


@pytest.mark.slow
def test_the_command_the_plugin_and_the_api_agree_on_every_single_file_fixture(project, monkeypatch):
    expected_somewhere = set()
    for number, fixture in enumerate(sorted((REPOSITORY / "tests/fixtures").glob("*/*.py"))):
        (project.root / f"case{number}").mkdir()
        shutil.copy(fixture, project.root / f"case{number}/main.py")
        expected_somewhere.update(code for _, code in marks(fixture.read_text("utf-8")))
    monkeypatch.chdir(project.root)

    def brief(findings, path=None):
        return sorted(project.brief({**asdict(f), "filename": path or f.filename}) for f in findings)

    from_command = sorted(project.findings())
    assert (
        {line.split()[1] for line in from_command}
        >= expected_somewhere - {"TF001", "TF002", "TF409"}
        != set()
    )
    # flake8 reports a file that Python cannot parse as E999, without calling plugins.
    assert sorted(flake8(project)) == [line for line in from_command if "TF001" not in line]
    assert brief(tf_lint.lint_paths([project.root])) == from_command
    by_file = defaultdict(list)
    for line in from_command:
        by_file[line.split(":")[0]].append(line)
    for path in sorted(Path().glob("case*/main.py")):
        assert brief(tf_lint.lint_source(path.read_text("utf-8")), path) == by_file[str(path)]
