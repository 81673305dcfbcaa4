"""Each help text, followed literally, gives a program that works. The programs are in `help/`."""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest

import tf_lint
from tests.expectations import findings_in
from tests.rules.edited_programs import read_programs
from tests.rules.help_texts import help_patterns, shared_patterns
from tests.runtime.fork_server import shared_server
from tf_lint.rules import all_rules

FOLDER = Path(__file__).with_name("help")
CASES = read_programs(*sorted(FOLDER.glob("*.txt")))
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: str(case)[:60])


@each_case
def test_the_program_gets_the_help_and_following_it_leaves_no_finding(case):
    found = {(finding.code, finding.help) for finding in findings_in(case.before, [case.code])}
    assert found == {(case.code, case.title)}
    assert findings_in(case.after, [case.code]) == []


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("tensorflow"), reason="the linter is also tested without TensorFlow")
@each_case
def test_following_the_help_gives_a_working_program(case, tmp_path):
    assert "assert " in case.after, "the program must check that it does what was meant"
    (tmp_path / "program.py").write_text(case.after, encoding="utf-8")
    result = shared_server().run(tmp_path / "program.py")
    assert result.status == 0, result.stderr


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("tensorflow"), reason="the linter is also tested without TensorFlow")
@pytest.mark.parametrize(
    "case", read_programs(FOLDER / "keras_3_values.txt"), ids=lambda case: str(case)[:60]
)
def test_keras_3_refuses_the_program_as_the_finding_says(case, tmp_path):
    (tmp_path / "program.py").write_text(case.before, encoding="utf-8")
    result = shared_server().run(tmp_path / "program.py")
    named = re.search(r"raises `(\w+)`", tf_lint.lint_source(case.before)[0].message)
    assert re.search(
        rf"^\S*({named[1] if named else '(Type|Value|InvalidArgument)Error'}): ", result.stderr, re.M
    )


@pytest.mark.parametrize("code", [code for code, rule in all_rules().items() if rule.evidence])
def test_every_help_text_has_been_followed(code):
    """A page's examples are such a pair too, and `tests/runtime/test_fixtures.py` runs them."""
    rule = all_rules()[code]
    followed = [case.title for case in CASES if case.code == code]
    followed += [finding.help for finding in findings_in(rule.page.bad, [code])]
    assert_covered(help_patterns(rule), followed)


def test_the_shared_advice_has_been_followed():
    assert_covered(shared_patterns(), [case.title for case in CASES])


def assert_covered(patterns, followed):
    assert patterns
    assert [pattern for pattern in patterns if not any(re.search(pattern, help) for help in followed)] == []
