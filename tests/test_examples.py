from pathlib import Path

import tf_lint

ROOT = Path(__file__).parent.parent


def test_the_demo_holds_the_four_mistakes_that_it_promises():
    findings = tf_lint.lint_paths([ROOT / "examples"])
    assert sorted(finding.code for finding in findings) == ["TF101", "TF102", "TF104", "TF401"]
