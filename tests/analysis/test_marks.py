"""The `# expect:` comments, on which the other tests rest."""

import pytest

from tests.expectations import check, marks


def test_a_line_may_expect_several_findings():
    program = "@tf.function\ndef f(x):\n    return x.numpy(), np.random.rand()  # expect: TF501, TF104\n"
    assert {finding.code for finding in check(program)} == {"TF104", "TF501"}


@pytest.mark.parametrize("comment", ["", "# expect: TF501", "# expect: TF101, TF101"])
def test_findings_that_differ_from_the_marks_fail(comment):
    with pytest.raises(AssertionError):
        check(f"@tf.function\ndef f(x):\n    print(x)  {comment}\n")


@pytest.mark.parametrize("comment", ["# expect:", "# expect: TF10", "# expect: TF101 and TF501"])
def test_a_mistyped_mark_is_refused(comment):
    with pytest.raises(ValueError, match="line 2"):
        marks(f"x = 1\nprint(x)  {comment}\n")
