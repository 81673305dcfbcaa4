"""`--show` and `--check-numerics`."""

import click
import pytest

from runtime_checker.reports.verify import as_text


def report(seen):
    return click.unstyle(as_text(seen.verification))


def test_the_graph_lists_the_ops_of_loops_and_of_called_functions(observe):
    seen = observe(
        """
        inner = tf.function(lambda x: tf.sin(x))

        @tf.function
        def outer(x):
            for _ in tf.range(3):
                x = inner(x)
            return x

        outer(tf.ones([2]))
        """,
        show=["graph"],
    )
    listing = report(seen).partition("Graph of `outer`:")[2]
    assert "\n  while = StatelessWhile(" in listing and "\n          Sin = Sin(x) -> float32(2,)" in listing


@pytest.mark.parametrize(
    ("last_line", "expected"),
    [
        (
            "root(tf.constant(-1.0))",
            "program.py:5: the first value that is not finite (NaN) comes from",
        ),
        (
            "tf.constant(1.0) / 0.0",
            "program.py:6: the first value that is not finite (+Inf) comes from",
        ),
        ("ThreadPoolExecutor().submit(root, tf.constant(-1.0)).exception()", "program.py:5: the first"),
        ("root(tf.constant(1.0))", "note: no NaN or infinity was seen\n"),
        ("tf.function(root, jit_compile=True)(tf.constant(-1.0))", "program.py:5: the first"),
    ],
    ids=["graph", "eager", "thread", "clean", "xla"],
)
def test_numerics_name_the_first_line(observe, last_line, expected):
    root = """
        from concurrent.futures import ThreadPoolExecutor
        @tf.function
        def root(x):
            return tf.sqrt(x) * 2
    """
    seen = observe(root, last_line, check_numerics=True)
    assert expected in report(seen)
    assert seen.verification.passed == ("first" not in expected)
    assert not seen.verification.not_finite or seen.verification.not_finite.op in ("Sqrt", "RealDiv")
