"""The scripts and the page with which a newcomer adds a rule."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.add_rule import ROOT, drafts, next_code
from scripts.show_events import events_of
from tests.expectations import CASES
from tf_lint.analysis import lineage, pipelines, tensors, values
from tf_lint.analysis.call import Call
from tf_lint.analysis.context import Block, Context
from tf_lint.analysis.events import HOOKS
from tf_lint.analysis.objects import Instance
from tf_lint.rules.base import Rule

PAGE = (ROOT / "docs/adding-a-rule.md").read_text(encoding="utf-8")
EVENT_ROWS = re.findall(r"(?m)^\| `(on_\w+)` \| `(\w+)` \|.*\| (Yes|No) \|$", PAGE)
PROGRAM = "import tensorflow as tf\n@tf.function\ndef f(x):\n    return tf.abs(x)\nf(tf.ones([2]))\n"


def run(folder, *words):
    command = [sys.executable, "-m", *map(str, words)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_the_page_lists_every_event_and_switch():
    assert {hook: name for hook, name, _ in EVENT_ROWS} == {hook: e.__name__ for hook, e in HOOKS.items()}
    first_cells = "".join(re.findall(r"(?m)^\|(.*?)\|", PAGE))
    assert [name for name in Rule.__annotations__ if f"`{name}`" not in first_cells] == []


def test_what_the_page_tells_a_rule_to_ask_exists():
    owners = {"call": Call, "instance": Instance, "context": Context, "block": Block}
    owners |= {"values": values, "tensors": tensors, "tensor": values.Tensor}
    owners |= {"lineage": lineage, "pipelines": pipelines}
    asked = re.findall(rf"`({'|'.join(owners)})\.(?!py`)(\w+)", PAGE)
    assert {owner for owner, _ in asked} == owners.keys()
    assert [(owner, name) for owner, name in asked if not hasattr(owners[owner], name)] == []


def test_two_objects_of_one_class_are_told_apart(tmp_path):
    path = tmp_path / "main.py"
    path.write_text("import tensorflow as tf\n" + "tf.GradientTape().reset()\n" * 2)
    shown = "\n".join(text for event, text in events_of(path) if event.hook == "on_call")
    assert re.findall(r"on GradientTape\(\) from (\S+)", shown) == ["main.py:2", "main.py:3"]


@pytest.mark.slow
def test_the_page_says_which_events_eager_code_sends():
    events = (event for case in CASES if case.is_file() for event, _ in events_of(case))
    in_eager_code = {event.hook for event in events if event.context.trace is None}
    assert in_eager_code - {hook for hook, _, answer in EVENT_ROWS if answer == "Yes"} == set()


def test_the_events_of_one_line_are_printed(tmp_path):
    (tmp_path / "main.py").write_text(PROGRAM)
    shown = run(ROOT, "scripts.show_events", tmp_path / "main.py", "--hook", "on_call", "--line", 4)
    assert re.sub(r" {.*?}", "", shown.stdout).splitlines() == [
        "main.py:4: on_call [graph] `tf.abs(x)`",
        "    context: function trace > f()",
        "    call: tf.abs(x=SymbolicTensor[float32, (2)])",
        "    result: SymbolicTensor[float32, (2)]",
    ]


@pytest.mark.parametrize(("text", "cause"), [(None, "main.py: "), ("x = (\n", "syntax error")])
def test_a_file_that_cannot_be_walked_is_named_with_the_cause(tmp_path, text, cause):
    if text:
        (tmp_path / "main.py").write_text(text)
    shown = run(ROOT, "scripts.show_events", tmp_path / "main.py")
    assert shown.returncode == 2
    assert cause in shown.stderr


def test_a_new_rule_reports_as_soon_as_it_names_a_call(tmp_path, monkeypatch):
    for name in ("COVERAGE_PROCESS_CONFIG", "COVERAGE_PROCESS_START"):
        monkeypatch.delenv(name, raising=False)  # or the copy would count as untested source
    for folder in ("tf_lint", "scripts"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "tests/fixtures").mkdir(parents=True)
    code, rule = next_code("variables"), tmp_path / "tf_lint/rules/variables/idle_constant.py"
    assert run(tmp_path, "scripts.add_rule", "variables", "idle-constant").returncode == 0
    rule.write_text(rule.read_text().replace("tf: TODO", "tf: constant"))
    found = run(tmp_path, "tf_lint", "--isolated", Path("tests/fixtures", code, "idle_constant_bad.py"))
    assert f"idle_constant_bad.py:5:1: {code} " in found.stdout

    assert "exists already" in run(tmp_path, "scripts.add_rule", "variables", "idle-constant").stderr
    assert "tf: constant" in rule.read_text()


@pytest.mark.parametrize(
    ("name", "code", "cause"),
    [
        ("Tape Twice", "TF299", "no name"),
        ("tape", "TF199", "no code of"),
        ("tape", "TF201", "exists already"),
    ],
)
def test_a_wrong_name_or_code_is_refused(name, code, cause):
    with pytest.raises(ValueError, match=cause):
        drafts("variables", name, code)
