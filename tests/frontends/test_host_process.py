"""Inside another program, tf-lint leaves LibCST, `dataclasses` and the garbage collector as they are."""

import json
import sys

import pytest

from tests.frontends.project import PRINTING

WATCHER = """
import dataclasses, gc, json, sys, threading
import libcst

classes = [value for value in vars(libcst).values() if isinstance(value, type)]
names = list(vars(libcst))

def state():
    return {
        "libcst": [vars(libcst)[name] for name in names],
        "its classes": [dict(vars(node_class)) for node_class in classes],
        "dataclass": dataclasses.dataclass,
        "collector": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
    }

before, changed, looks = state(), set(), []

def look():
    changed.update(name for name, value in state().items() if value != before[name])

def look_during_each_parse(frame, event, argument):
    if event == "call" and frame.f_code is libcst.parse_module.__code__:
        looks.append(threading.Thread(target=look))
        looks[-1].start()
        looks[-1].join()

threading.setprofile(look_during_each_parse)
LINT
look()
print(json.dumps({"changed": sorted(changed), "looked": bool(looks), "findings": count}))
"""
HOSTS = {
    "api": "import tf_lint; count = len(tf_lint.lint_paths('train.py'))",
    "flake8": (
        "from flake8.api.legacy import get_style_guide\n"
        "count = get_style_guide(select=['TF']).check_files(['train.py']).total_errors"
    ),
}


@pytest.mark.parametrize("host", HOSTS)
def test_nothing_changes_during_a_lint_or_after_it(project, host):
    project.write("train.py", PRINTING)
    result = project.execute(sys.executable, "-c", WATCHER.replace("LINT", HOSTS[host]))
    assert result.stderr == ""
    assert json.loads(result.stdout.splitlines()[-1]) == {"changed": [], "looked": True, "findings": 1}


def test_the_command_imports_libcst_as_it_is(project):
    project.write("train.py", PRINTING)
    report = "print(sys.modules['libcst'].Name.__dataclass_params__.frozen, file=sys.stderr)"
    result = project.run_after(f"import atexit, sys; atexit.register(lambda: {report})")
    assert (result.returncode, result.stderr) == (1, "True\n")
