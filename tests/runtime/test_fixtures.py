"""Every fixture and every rule page's examples, on real TensorFlow, through the real verdicts."""

import re
from pathlib import Path

import pytest

from tests.expectations import CASES, asking_for, case_name, codes_for, marks_under
from tests.runtime.harness import observed
from tf_lint.analysis.exceptions import ANY
from tf_lint.analysis.project import Files, Project
from tf_lint.config.configuration import Configuration
from tf_lint.engine.linter import Linter
from tf_lint.rules import all_rules
from tf_lint.walks import run_rules

pytestmark = pytest.mark.slow

RUNNABLE_RULES = [code for code, rule in all_rules().items() if rule.evidence]


def fixtures(suffix):
    runnable = [path for path in CASES if path.stem.endswith(suffix) and path.parent.name != "snippets"]
    return pytest.mark.parametrize("path", runnable, ids=case_name)


def verified(path, *codes):
    linter = asking_for([*codes, *codes_for(path)], isolated=True)
    findings = linter.findings(linter.check(linter.find_targets([path])), at_helpers=True)
    seen = observed(path, [(finding, all_rules()[finding.code].evidence) for finding in findings])
    seen.verdicts = seen.verification.verdicts
    seen.story = (
        [f"{verdict.finding.code} {verdict.outcome}: {verdict.evidence}" for verdict in seen.verdicts],
        seen.result.stderr,
    )
    return seen


def assert_runs_clean(path):
    seen = verified(path).succeeded()
    assert seen.verification.passed, seen.story


@fixtures("_bad")
def test_a_bad_fixture_shows_its_mistake_at_its_line(path):
    marks = set(marks_under(path))
    seen = verified(path)
    confirmed = [verdict.finding for verdict in seen.verdicts if verdict.outcome == "confirmed"]
    assert marks == {(Path(found.filename).name, found.location.row, found.code) for found in confirmed}, (
        seen.story
    )
    assert marks
    assert_raised_as_predicted(path, seen)


def reports_in(path):
    linter = Linter(Configuration(isolated=True))
    files = Files(linter.workspace)
    for target in linter.find_targets([path]):
        file = files.read(target.path)
        yield from run_rules(file, Project(files, file, target.options.roots), target.options).reports


def assert_raised_as_predicted(path, seen):
    """A handler silences a finding by the exception that its rule names, so the name must be right."""
    predicted = {name for report in reports_in(path) for name in report.raises}
    errors = re.findall(r"^(?:\w+\.)*(\w+Error)\b", seen.result.stderr, re.MULTILINE)
    # A silent mistake ends in the fixture's own `assert`.
    if predicted and errors and errors[-1] != "AssertionError" and ANY not in predicted:
        assert errors[-1] in predicted, seen.story


@fixtures("_ok")
def test_a_good_fixture_runs_clean(path):
    assert_runs_clean(path)


@pytest.mark.parametrize("code", RUNNABLE_RULES)
def test_a_pages_bad_example_shows_its_mistake(tmp_path, code):
    path = tmp_path / "example.py"
    path.write_text(all_rules()[code].page.bad, encoding="utf-8")
    seen = verified(path, code)
    assert (code, "confirmed") in {(verdict.finding.code, verdict.outcome) for verdict in seen.verdicts}, (
        seen.story
    )
    assert_raised_as_predicted(path, seen)


@pytest.mark.parametrize("code", RUNNABLE_RULES)
def test_a_pages_good_example_runs_clean(tmp_path, code):
    path = tmp_path / "example.py"
    path.write_text(all_rules()[code].page.good, encoding="utf-8")
    assert_runs_clean(path)


def test_only_the_rules_about_files_have_no_evidence():
    assert set(all_rules()) - set(RUNNABLE_RULES) == {"TF001", "TF002"}
