from pathlib import Path

import pytest

import tf_lint
from benchmarks.accuracy import measure

ROOT = Path(__file__).parent.parent


def test_the_demo_holds_the_four_mistakes_that_it_promises():
    findings = tf_lint.lint_paths([ROOT / "examples"])
    assert sorted(each.code for each in findings) == ["TF101", "TF102", "TF104", "TF401"]


def test_the_readme_shows_a_real_finding():
    (finding,) = (each for each in tf_lint.lint_paths([ROOT / "examples"]) if each.code == "TF104")
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert all(
        text in readme for text in (finding.message, finding.help, *(n.message for n in finding.notes))
    )


@pytest.mark.parametrize("batch", measure.batches(), ids=lambda batch: batch.name)
def test_the_accuracy_batches_still_meet_the_target(batch):
    assert measure.measure(batch)
