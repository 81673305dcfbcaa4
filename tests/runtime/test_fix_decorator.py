"""`verify --fix` adds `@tf.function` to a step that nobody traced, only where that changes nothing."""

import ast
import shutil
from pathlib import Path

import pytest

from runtime_checker.probe.events import Place
from runtime_checker.retracing import diagnosis
from runtime_checker.retracing.untraced import UntracedStep
from runtime_checker.verify.fixing.code import CodeFile
from runtime_checker.verify.fixing.result import edited_files
from tests.runtime.fix_checks import fixed
from tests.runtime.fork_server import shared_server
from tests.runtime.harness import write_program

STEP = """
weight = tf.Variable(0.3)
def step(x):
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum((weight * x - 1) ** 2)
    weight.assign_sub(1e-4 * tape.gradient(loss, weight))
    return loss
"""


def name_as_steps(monkeypatch, program, names):
    """A run names only the few steps that take much of its time, so these tests name their own."""
    functions = (
        node for node in ast.walk(ast.parse(program.read_text())) if isinstance(node, ast.FunctionDef)
    )
    steps = [
        UntracedStep("function", node.name, Place(str(program.resolve()), node.lineno), 1.0)
        for node in functions
        if node.name in names
    ]
    monkeypatch.setattr(diagnosis, "untraced_steps", lambda *_: steps)


def test_the_step_that_a_run_names_is_decorated_and_learns_the_same(tmp_path):
    loop = "for _ in range(600): loss = step(tf.ones([2, 4]))\nprint(f'{loss.numpy():.3f}')"
    program = write_program(tmp_path, STEP, loop)
    before = program.read_text()
    seen = fixed(program)
    seen.expect(step=("kept", "agree on 1 replayed call"))
    assert seen.edits["step"]["kind"] == "decorator"
    assert program.read_text() == before.replace("def step", "@tf.function\ndef step")
    assert shared_server().run(program).stdout == seen.stdout


def test_a_kept_decorator_mends_the_finding_about_its_step(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.tf-lint]\nextend-select = ["TF409"]\n')
    step = STEP.replace(
        "weight.assign_sub(1e-4 * tape.gradient(loss, weight))",
        "optimizer.apply_gradients([(tape.gradient(loss, weight), weight)])",
    )
    loop = "optimizer = keras.optimizers.SGD(1e-4)\nfor _ in range(300): step(tf.ones([2, 4]))"
    verdicts = []

    def note(verification):
        verdicts.extend((verdict.finding.code, verdict.outcome) for verdict in verification.verdicts)
        return verification

    seen = fixed(write_program(tmp_path, step, loop), after_run=note)
    seen.expect(step=("kept", "agree"))
    assert verdicts == [("TF409", "confirmed")]
    assert seen.result.passed and not seen.result.remaining


def fixed_as_documented(name, tmp_path, monkeypatch):
    """Holds each function to its docstring, and returns the report and the program's new text."""
    program = Path(shutil.copy(Path(__file__).with_name("fix_programs") / name, tmp_path))
    expected = {
        node.name: tuple(text.split(": ", 1))
        for node in ast.walk(ast.parse(program.read_text()))
        if isinstance(node, ast.FunctionDef) and (text := ast.get_docstring(node))
    }
    name_as_steps(monkeypatch, program, expected)
    seen = fixed(program)
    seen.expect(**expected)
    assert all("@tf.function" in edit["diff"] for edit in seen.edits.values())
    return seen.report, program.read_text()


def test_a_decorator_that_would_change_something_is_only_shown(tmp_path, monkeypatch):
    report, text = fixed_as_documented("plain_steps.py", tmp_path, monkeypatch)
    assert text.count("@tf.function") == 1
    assert "the numbers that `tf.random` draws" in report


def test_a_decorator_that_would_change_another_run_is_only_shown(tmp_path, monkeypatch):
    _, text = fixed_as_documented("other_runs.py", tmp_path, monkeypatch)
    assert text.count("@tf.function") == 1
    assert "    @tf.function\n    def learn" in text


@pytest.mark.parametrize(
    ("imports", "expected"),
    [
        ("import tensorflow as tf", True),
        ("from tensorflow import keras", True),
        ("import keras", False),
        ("if TYPE_CHECKING:\n    import tensorflow as tf", False),
        ("try:\n    import tensorflow as tf\nexcept ImportError:\n    pass", False),
    ],
)
def test_a_decorator_needs_a_file_that_always_imports_tensorflow(imports, expected):
    file = CodeFile("a.py", f"{imports}\ndef step(x): pass\n".encode())
    assert file.always_imports_tensorflow(imports.count("\n") + 2) == expected


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\r\n"), ("latin-1", "\n"), ("utf-8", "\r")])
def test_a_decorator_keeps_a_files_encoding_line_endings_and_tabs(encoding, ending):
    def saved(text):
        return text.replace("\n", ending).encode(encoding)

    head = "# coding: latin-1" if encoding == "latin-1" else "#"
    text = f"{head}\nimport tensorflow as tf\n\f\nclass Café:\n\tdef step(self): pass"
    file = CodeFile("a.py", saved(text))
    edited = edited_files(file.with_decorator(file.definition_at(5)), {"a.py": file.data})
    assert edited == {"a.py": saved(text.replace("\tdef", "\t@tf.function\n\tdef"))}


def test_watching_a_step_keeps_no_file_open(tmp_path, monkeypatch):
    program = write_program(
        tmp_path,
        """
        class Log:
            def __init__(self):
                self.file = open("log", "w")
                self.file.write("begun")
            def step(self, x):
                return x * 2
        def main():
            log = Log()
            for _ in range(20): log.step(tf.ones(2))
        main()
        print(open("log").read())
        """,
    )
    name_as_steps(monkeypatch, program, ["step"])
    seen = fixed(program)
    assert seen.stdout == "begun\n"
    seen.expect(step=("not-tried", "is gone by the end"))


def test_a_profiler_of_the_programs_is_left_in_place(tmp_path, monkeypatch):
    own = """
    import sys
    def own(*_): pass
    sys.setprofile(own)
    tf.function(step)(tf.ones(2))
    print(sys.getprofile() is own)
    """
    program = write_program(tmp_path, STEP, "step(tf.ones(2))\n", own)
    name_as_steps(monkeypatch, program, ["step"])
    seen = fixed(program)
    assert seen.stdout == "True\n"
    seen.expect(step=("not-tried", "runs a profiler"))
