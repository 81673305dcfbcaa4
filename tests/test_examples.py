from pathlib import Path

import tf_lint

ROOT = Path(__file__).parent.parent


def test_the_demo_holds_the_four_mistakes_that_it_promises():
    findings = tf_lint.lint_paths([ROOT / "examples"])
    assert sorted(finding.code for finding in findings) == ["TF101", "TF102", "TF104", "TF401"]


def test_the_readme_shows_a_real_finding():
    (finding,) = (finding for finding in tf_lint.lint_paths([ROOT / "examples"]) if finding.code == "TF104")
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert all(
        text in readme for text in (finding.message, finding.help, *(n.message for n in finding.notes))
    )
