"""A report quotes a run-time string only if the source holds it, whichever way the string travels."""

import re
import sys

import pytest

from runtime_checker.reports import bench, html, markdown, terminal
from runtime_checker.reports.verify import as_json
from runtime_checker.reports.verify_page import page_of
from runtime_checker.verify.comparison import compare, summarise
from tests.runtime.fork_server import OTHER_PYTHON
from tests.runtime.harness import observed, write_program
from tf_lint import lint_paths
from tf_lint.rules import all_rules

# The second is made of words that TensorFlow's messages use, so only its way there gives it away.
SECRETS = ["jane.doe@clinic.org", "the result is positive", "4111 1111 1111 1111", "Zoë's «diary»"]
PARTS = ["jane", "clinic", "positive", "4111 ", "4111_", "Zo", "diary"]
PREAMBLE = """
    import collections, enum, pathlib
    DATA = pathlib.Path(__file__).with_name("data.txt")
    def secrets():
        return DATA.read_text("utf-8").splitlines()
"""
ARGUMENTS = """
    class Slotted:
        __slots__ = ("text",)
        def __init__(self, text):
            self.text = text
        def __repr__(self):
            return f"Slotted({self.text})"

    @tf.function
    def take(x, *others, **named):
        return tf.identity(tf.ones([]), name=secrets()[0][:4])

    label = "hello"

    @tf.function
    def tagged():
        return tf.constant(label)

    for text in ["hello", *secrets()]:
        take(text), take(text.encode()), take([text]), take({text: tf.ones([len(text)])})
        take(tf.constant(text)), take(pathlib.Path(text)), take(Slotted(text)), take(1, **{text: 1})
        take(enum.Enum("Kind", {"FIRST": text}).FIRST)
        label = text
        tagged()
"""
CRASHES = {
    "f-string": (
        'def check(text):\n    raise ValueError(f"bad customer {text} in row 7")\ncheck(secrets()[0])',
        "in row 7",
    ),
    "made before": (
        'message = "bad customer " + secrets()[0]\nraise ValueError(message)',
        "bad customer <hidden-",
    ),
    "Python's own": ("float(secrets()[0])", "could not convert string to float: "),
    "negative number": (
        'tf.nn.dropout(tf.ones([2]), rate=-float(f"{len(secrets()[0])}.{2_055 * 2 + 1}") - 0.0)',
        "rate=<hidden-",
    ),
    "key": ("{}[secrets()[0]]", "KeyError"),
    "kernel": (
        "list(tf.data.TextLineDataset(str(DATA)).map(tf.strings.to_number))",
        "StringToNumberOp could not correctly convert string: <hidden-",
    ),
    "assertion": (
        "rows = tf.constant(secrets())\n"
        "tf.function(lambda x: tf.debugging.Assert(x[0] == 'a', [x]) and None)(rows)",
        "assertion failed",
    ),
}


def reports_on(folder, source, secrets=SECRETS, **plan):
    (folder / "data.txt").write_text("\n".join(secrets), encoding="utf-8")
    path = write_program(folder, PREAMBLE, source)
    claimed = [(finding, all_rules()[finding.code].evidence) for finding in lint_paths([path])]
    verification = observed(path, claimed, **plan).verification
    page = page_of("program.py", verification)
    reports = [terminal.render(page), html.render(page), markdown.render(page), as_json(verification)]
    return [report.replace(str(folder), "") for report in reports]


def test_arguments_captured_values_and_graphs_show_only_what_the_source_holds(tmp_path):
    reports = reports_on(tmp_path, ARGUMENTS, show=["signatures", "graph", "code"])
    assert [part for report in reports for part in PARTS if part in report] == []
    assert "`label` changed from 'hello' to <hidden-" in reports[0]
    assert "x: 'hello' -> b'hello'" in reports[3] and "= Const() -> float32()" in reports[0]


@pytest.mark.parametrize("name", CRASHES)
def test_a_crash_keeps_its_message_and_loses_its_data(tmp_path, name):
    source, kept = CRASHES[name]
    for secret in (" ".join(SECRETS), SECRETS[1]):
        reports = reports_on(tmp_path, source, [secret])
        assert [part for report in reports for part in PARTS if part in report] == []
        assert kept in reports[0]


@pytest.mark.skipif(bool(OTHER_PYTHON), reason="the plugins need tf-lint beside TensorFlow")
def test_observe_and_pytest_hide_it_too(tmp_path):
    (tmp_path / "data.txt").write_text("\n".join(SECRETS), encoding="utf-8")
    program = """
        from runtime_checker.plugins.pytest_support import TraceBudget
        embed, budget = tf.function(lambda text: tf.strings.length(text)), TraceBudget(1)
        with budget.observation as seen:
            for text in ("hello", *secrets()):
                embed(text)
        print(seen.functions, budget.complaint())
    """
    printed = observed(write_program(tmp_path, PREAMBLE, program)).succeeded().result.stdout
    assert printed.count("text: 'hello' -> <hidden-1>") == 2 and "<hidden-3> -> <hidden-4>" in printed


def test_bench_hides_it_too_and_gives_the_advice_of_verify(tmp_path):
    (tmp_path / "data.txt").write_text("\n".join(SECRETS), encoding="utf-8")
    program = """
        @tf.function
        def label(text, x):
            return tf.strings.join([text, tf.constant(secrets()[1])]), tf.reduce_sum(x) / x.shape[0]
        for length in (1, 2):
            label(secrets()[0], tf.ones([length]))
    """
    run = observed(write_program(tmp_path, PREAMBLE, program), bench=True, bench_seconds=0.05).succeeded().run
    text = bench.as_text(run)
    assert not any(part in text + bench.as_json(run) for part in PARTS)
    assert "no `input_signature` is offered" in text


# Neither a variable nor an unknown word gives these away. Each call comes with what its message keeps.
MESSAGES = {
    "own(read(0), int(read(2)))": "ValueError: patient <hidden> has a score of <hidden>",
    "tf.function(own)(read(0), int(read(2)))": "ValueError: patient <hidden> has a score of <hidden>",
    "tf.function(lambda: tf.py_function(lambda: own(read(1), 7), [], tf.bool))()": "has a score of 7",
    "tf.debugging.assert_equal(int(read(2)), 1, f'not for {read(0)}')": "not for <hidden> Condition x == y",
    "{}[int(read(2))]": "KeyError: <hidden>",
    "float(read(1))": "could not convert string to float: '<hidden>'",
    "tf.io.read_file(read(0))": "<hidden>; No such file or directory",
    "keras.optimizers.get(read(1))": "<hidden>",
    "keras.layers.Dropout(int(read(2)) / 7)": "between 0 and 1",
    "tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([read(0)] * 2, [1, 2]), 0)": "Key <",
    "tf.function(abs, input_signature=[tf.TensorSpec([1])])(tf.fill([2], int(read(2))))": "shape=(2,)",
    "tf.reshape(tf.ones([224 * 224 * 3]), [5])": "a tensor with 150528 values",
    "tf.function(lambda x: x * tf.constant(1))(tf.ones([]))": "Input 'y' of 'Mul' Op has type int32",
    "tf.function(lambda x: x @ x)(tf.ones([2, 3]))": "are 3 and 2 for MatMul with input shapes",
    "keras.layers.Dense()": "positional argument: 'units'",
}


def test_numbers_and_common_words_are_hidden_while_sizes_and_names_stay(tmp_path):
    (tmp_path / "data.txt").write_text("the result is positive\npositive\n48213", encoding="utf-8")
    program = """
        from runtime_checker.probe.errors import describe
        def read(row):
            return secrets()[row]
        def own(text, number):
            raise ValueError(f"patient {text} has a score of {number}")
        def show(call):
            try:
                call()
            except Exception as error:
                print(f"{describe(error).kind}: {describe(error).message}")
    """
    calls = "".join(f"show(lambda: {call})\n" for call in MESSAGES)
    printed = observed(write_program(tmp_path, PREAMBLE, program, calls)).succeeded().result.stdout
    assert [part for part in ("positive", "48213", "6887.") if part in printed] == []
    for line, kept in zip(printed.splitlines(), MESSAGES.values(), strict=True):
        assert kept in re.sub(r"<hidden-\d+>", "<hidden>", line)


def test_a_part_of_a_word_is_not_held_and_a_common_word_is_no_keyword(tmp_path):
    program = """
        greet = tf.function(lambda text, **named: None)
        for Event in ("hello", secrets()[0]):
            greet(Event)
        greet("hello", **{secrets()[1]: 1})
    """
    report = reports_on(tmp_path, program, ["Eve", "positive"])[0]
    assert "text: 'hello' -> <hidden-1>" in report and "`<hidden-2>`" in report and "positive" not in report


def test_an_earlier_releases_report_is_not_quoted_whole():
    def summary(error):
        return summarise({"findings": [], "functions": [], "program": {"error": error}})

    before = compare(
        summary("the program raised KeyError: " + repr("xq zv"[::-1])), summary(None)
    ).error_before
    assert before.startswith("the program raised KeyError: '<hidden-")


def test_the_environment_and_the_command_line_are_not_source(project):
    project.write(
        "embed.py",
        """
        import os, sys
        import tensorflow as tf

        @tf.function
        def embed(text):
            return tf.strings.length(text)

        for text in ("hello", os.environ["CUSTOMER_TEXT"], sys.argv[1]):
            embed(text)
        """,
    )
    command = ["verify", "--output-format", "json", "--call", "embed('is positive')", "embed.py", "diary"]
    report = project.execute("env", "CUSTOMER_TEXT=jane", sys.executable, "-m", "tf_lint", *command).stdout
    assert "<hidden-2> -> <hidden-3>" in report and not any(part in report for part in PARTS)


def test_tensorflows_own_quoted_words_stay_in_its_message(observe):
    seen = observe("""
        lost = [tf.Variable(1.0, name="lost_weight")]
        module = tf.Module()
        module.f = tf.function(lambda x: x * lost[0], input_signature=[tf.TensorSpec([])])
        tf.saved_model.save(module, "saved")
    """)
    message = seen.verification.failure.message
    assert "an 'untracked' resource" in message and "lost_weight" in message
