import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import tf_lint
from tests.frontends.project import PRINTING, TWO_MISTAKES


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project.root)


def test_a_finding_has_the_json_keys_as_attributes(project):
    path = project.write("train.py", PRINTING)
    [finding] = tf_lint.lint_paths([path])
    [expected] = project.json()
    assert isinstance(finding, tf_lint.Finding)
    assert all(hasattr(finding, key) for key in expected)
    assert (finding.message, finding.filename, finding.location.row) == (expected["message"], str(path), 6)


def test_one_path_is_not_taken_for_a_list_of_letters(project):
    project.write("train.py", PRINTING)
    assert [finding.code for finding in tf_lint.lint_paths("train.py")] == ["TF101"]


def test_the_projects_configuration_holds(project):
    project.configure('ignore = ["TF101"]')
    assert [finding.code for finding in tf_lint.lint_source(TWO_MISTAKES)] == ["TF104"]
    project.configure('ignore = ["TF999"]')
    with pytest.raises(ValueError, match="unknown rule `TF999`"):
        tf_lint.lint_paths(["."])


@pytest.mark.parametrize("text", ["def (", "import tensorflow\n'\ud800'", "import tensorflow\nx = \0"])
def test_bad_source_is_a_finding(text):
    [finding] = tf_lint.lint_source(text)
    assert (finding.code, "internal" in finding.message) == ("TF001", False)


def test_text_is_not_decoded_again():
    [finding] = tf_lint.lint_source("\ufeff# coding: ascii\r\n" + PRINTING.replace("print", "'é'; print"))
    assert (finding.location.row, finding.location.column) == (7, 10)


def test_threads_may_call_it_and_it_leaves_no_trace(project):
    before = (sys.getrecursionlimit(), gc.isenabled())
    project.write("train.py", PRINTING)
    with ThreadPoolExecutor(4) as pool:
        assert [len(found) for found in pool.map(tf_lint.lint_paths, ["."] * 8)] == [1] * 8
    assert (sys.getrecursionlimit(), gc.isenabled()) == before
    assert [path.name for path in project.root.iterdir()] == ["train.py"]
