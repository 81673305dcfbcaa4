"""The walk ends, without an error of its own, whatever it is given."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import tf_lint
from tests.analysis.generated import CALLEES, HEADER, MEMBERS, PROGRAMS
from tests.expectations import CASES

ROOT = Path(__file__).parents[2]
SECONDS = 120  # for work that takes a second or so

# The walk runs in a thread of its own. A signal would leave it running, and blocking every later walk, so
# a hang in this process has to end the process.
ends_or_aborts = pytest.mark.timeout(SECONDS + 5 * settings().max_examples, method="thread")
ends = pytest.mark.timeout(SECONDS)


def check_in_child(program):
    """A huge power holds the GIL, so that no timer in its own process can fire. A child can be killed."""
    command = [
        sys.executable,
        "-c",
        "import sys, tests.expectations; tests.expectations.check(sys.stdin.read())",
    ]
    run = subprocess.run(command, input=program, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-2000:]


def internal_errors(program):
    return [finding.message for finding in tf_lint.lint_source(program) if finding.code == "TF001"]


@pytest.mark.slow
@ends_or_aborts
@given(PROGRAMS)
@example(HEADER + "tf.function(lambda: [a for a in ()])()")
def test_generated_programs_never_crash_the_walk(program):
    assert internal_errors(program) == []


ARGUMENTS = [
    "",
    "None",
    "*f",
    "**f",
    "x",
    "a, b",
    "[], [], []",
    "g, tf.ones([2]), 0",
    "keras.Input([2]), 's'",
]
RECEIVERS = [
    *(
        "[1]",
        "{}",
        "x",
        "f",
        "g",
        "tf.ones([2])",
        "tf.ones([2]).shape",
        "np.ones(2)",
        "'s'",
        "tf.Variable(1)",
    ),
    *("keras.Sequential()", "keras.optimizers.SGD()", "tf.GradientTape()", "tf.TensorArray(tf.int32)"),
    *(
        "tf.distribute.MirroredStrategy()",
        "tf.function(g)",
        "tf.python.ops.TensorArray()",
        "tf.python.ops.Dataset()",
    ),
]


@pytest.mark.slow
@ends_or_aborts
@pytest.mark.parametrize("decorator", ["", "@tf.function"])
def test_no_model_minds_being_called_wrongly(decorator):
    methods = (f"{receiver}.{member}" for receiver in RECEIVERS for member in MEMBERS.elements)
    calls = [f"{callee}({passed})" for callee in (*CALLEES.elements, *methods) for passed in ARGUMENTS]
    for start in range(0, len(calls), 1000):
        body = "".join(f"    {call}\n" for call in calls[start : start + 1000])
        assert internal_errors(f"{HEADER}def g(*a): pass\n{decorator}\ndef run(f):\n{body}") == []


COMMENTS = [
    "# print(x.numpy())",
    "# os.environ['KERAS_BACKEND'] = 'jax'",
    "# do not set TF_USE_LEGACY_KERAS=1",
    "# the data is unzipped first",
    "# tf.compat.v1.disable_eager_execution()",
    "# as in tf_keras, step(x) and main() are eager",
]


@pytest.mark.slow
@ends_or_aborts
@given(st.sampled_from([case for case in CASES if case.is_file()]), st.randoms())
def test_layout_and_comments_never_change_the_findings(case, random):
    text = case.read_text(encoding="utf-8")
    lines = []
    for line in text.split("\n"):
        lines += random.choice([[], [""], [random.choice(COMMENTS)]]) if '"""' not in line else []
        lines.append(
            re.sub(r"^( {4})+", lambda match: "\t" * (len(match[0]) // 4), line) + random.choice(["", "  "])
        )
    spaced = "\n".join(lines).replace("(x", "( x").replace(", ", " ,  ")
    assert [finding.code for finding in tf_lint.lint_source(spaced)] == [
        finding.code for finding in tf_lint.lint_source(text)
    ]


@ends
def test_huge_constants_are_not_computed():
    check_in_child(
        """
        @tf.function
        def f(x):
            size = 9 ** 9 ** 9 ** 9 + (1 << 10 ** 12) + len("a" * 10 ** 12) + len([0] * 10 ** 12)
            for _ in range(10 ** 100):
                x = x[: 10 ** 11]
            print(size)  # expect: TF101
        """
    )


@ends
def test_a_string_that_doubles_is_not_built():
    check_in_child("text = 'ab'\n" + "text = f'{text}{text}'\n" * 60)


@ends
def test_an_exponential_call_graph_ends():
    levels = "".join(f"def f{n}(x):\n    return f{n + 1}(x) + f{n + 1}(x) + f{n + 1}(x)\n" for n in range(20))
    check_in_child(
        f"{levels}def f20(x):\n    return x.numpy()  # expect: TF501\ntf.function(f0)(tf.ones([1]))\n"
    )


@ends
def test_deeply_nested_loops_end():
    loops = "".join(
        f"{'    ' * n}for i{n} in range(x):\n{'    ' * (n + 1)}step(i{n} > 0)\n" for n in range(18)
    )
    check_in_child(f"step = tf.function(lambda flag: flag)\nx = 9\n{loops}")


@ends
def test_containers_that_hold_themselves_end():
    check_in_child(
        """
        rows, table = [], {}
        rows.append(rows)
        table["table"] = table
        step = tf.function(lambda a, b: (a, b))
        step(rows, table)
        tf.constant(rows)
        """
    )
