import re

import pytest

from scripts.generate_pages import FOLDER, pages
from tests.expectations import CASES, FIXTURES, case_name, findings_in, findings_under, marks_under
from tf_lint.rules import all_rules
from tf_lint.rules.base import Rule

RULES = [rule for code, rule in all_rules().items() if not code.startswith("TF0")]
each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.code)


@pytest.mark.parametrize("case", CASES, ids=case_name)
def test_a_fixture_gets_exactly_its_marked_findings(case):
    expected = marks_under(case)
    assert bool(expected) == case.stem.endswith("_bad")
    assert findings_under(case) == expected


@each_rule
def test_every_rule_has_a_bad_and_a_good_fixture(rule):
    folder = FIXTURES / rule.code
    assert any(code == rule.code for case in folder.glob("*_bad*") for *_, code in marks_under(case))
    assert any(folder.glob("*_ok*"))


@each_rule
def test_the_bad_example_gets_one_finding_of_its_own_rule(rule):
    (finding,) = findings_in(rule.page.bad, [rule.code])
    assert finding.code == rule.code
    assert finding.help
    assert not finding.message.endswith(".")


@each_rule
def test_the_good_example_gets_none(rule):
    assert findings_in(rule.page.good, [rule.code]) == []


@each_rule
def test_every_rule_says_what_confirms_it(rule):
    assert rule.evidence


def test_codes_and_names_are_unique_and_well_formed():
    rules = Rule.__subclasses__()
    assert len({rule.code for rule in rules}) == len({rule.name for rule in rules}) == len(rules)
    assert all(
        re.fullmatch(r"TF\d{3}", rule.code) and re.fullmatch(r"[a-z0-9-]+", rule.name) for rule in rules
    )
    assert all(code in all_rules() for rule in rules for code in rule.yields_to)


def test_the_generated_pages_are_current():
    on_disk = {path.name: path.read_text(encoding="utf-8") for path in FOLDER.iterdir()}
    assert on_disk == pages(), "run `python scripts/generate_pages.py`"
