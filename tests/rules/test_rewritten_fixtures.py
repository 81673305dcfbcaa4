"""Findings follow a program's meaning, not its spelling."""

import pytest

from tests.expectations import CASES, case_name, codes_for, findings_under, marks_under, write_project
from tests.rules import rewrites

pytestmark = pytest.mark.slow

SINGLE_FILES = [case for case in CASES if case.is_file()]
# These mistakes are mistakes in eager code too.
NOT_ABOUT_TRACING = {
    "TF203",
    "TF204",
    "TF205",
    "TF207",
    "TF302",
    "TF503",
    "TF506",
    "TF509",
    "TF701",
    "TF702",
    "TF703",
}
# The first two move a loop over a parameter away from, or into, the one place where TF301 has to guess.
# The third is a correct program only because it is traced, and the last is a limit of TF208.
HIDDEN = {
    ("snippets/collect_over_parameter_bad", "body_in_helper"),
    ("look_alikes/append_in_python_loops_ok", "definitions_in_another_module"),
    ("TF402/eager_jacobian_in_loop_ok", "without_tracing"),
    ("TF208/trained_by_hand_ok", "definitions_in_another_module"),
}


def rewritten(rewrite):
    found = ((case, rewrite(case.read_text(encoding="utf-8"))) for case in SINGLE_FILES)
    return [
        pytest.param(case, files, id=f"{rewrite.__name__}-{case_name(case)}")
        for case, files in found
        if files and (case_name(case), rewrite.__name__) not in HIDDEN
    ]


def codes(folder, files, selected=()):
    write_project(folder, files)
    return sorted(code for *_, code in findings_under(folder, selected))


@pytest.mark.parametrize(("case", "files"), [each for r in rewrites.MEANING_KEEPING for each in rewritten(r)])
def test_findings_survive_a_rewrite(case, files, tmp_path):
    assert codes(tmp_path, files, codes_for(case)) == sorted(code for *_, code in marks_under(case))


@pytest.mark.parametrize(("case", "files"), rewritten(rewrites.without_tracing))
def test_graph_rules_go_silent_without_tracing(case, files, tmp_path):
    assert set(codes(tmp_path, files)) <= NOT_ABOUT_TRACING & {code for *_, code in marks_under(case)}
