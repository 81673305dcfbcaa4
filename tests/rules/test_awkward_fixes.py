"""Fixes among other dtypes, uses, callers and names. The programs are in `fixes/`."""

from importlib.util import find_spec
from pathlib import Path

import pytest

import tf_lint
from tests.expectations import write_project
from tests.rules.edited_programs import read_programs
from tests.runtime.fork_server import shared_server
from tf_lint.engine.fixing import Rewriter
from tf_lint.engine.linter import Linter

FOLDER = Path(__file__).parent / "fixes"
ONCE_BROKEN = read_programs(FOLDER / "once_broken.txt")
AWKWARD = read_programs(FOLDER / "numbers.txt", FOLDER / "statements.txt", FOLDER / "keras_3.txt")


def fixed(folder, files):
    """The files after `--fix --unsafe-fixes`, and the findings that are left."""
    write_project(folder, files)
    linter = Linter()
    rewriter = Rewriter(linter, linter.find_targets([folder]), write=True)
    left = rewriter.fix(unsafe=True)
    assert not rewriter.failures
    return {name: (folder / name).read_text(encoding="utf-8") for name in files}, left


@pytest.mark.parametrize("case", AWKWARD, ids=str)
def test_the_fix_is_right_or_withheld(case, tmp_path):
    assert case.code in {finding.code for finding in tf_lint.lint_source(case.before)}
    files, left = fixed(tmp_path, {"program.py": case.before})
    assert files["program.py"] == case.after
    assert bool(left) == (case.after == case.before)


@pytest.mark.skipif(not find_spec("tensorflow"), reason="the linter is also tested without TensorFlow")
@pytest.mark.parametrize(
    "case", ONCE_BROKEN + [case for case in AWKWARD if case.after != case.before], ids=str
)
def test_the_fixed_program_runs(case, tmp_path):
    assert fixed(tmp_path, {"program.py": case.before})[0]["program.py"] == case.after
    result = shared_server().run(tmp_path / "program.py")
    assert result.status == 0, result.stderr


HELPERS = """\
import numpy as np
import tensorflow as tf

def jitter(x):
    return x + np.random.normal()

def prepare(x):
    return jitter(x)

def load():
    return tf.data.Dataset.from_tensor_slices([1.0]).map(prepare)

SIZE = 2
"""
USER = "import numpy as np\nimport tensorflow as tf\n{}\n"


@pytest.mark.parametrize(
    ("use", "is_fixed"),
    [
        ("from helpers import SIZE, jitter", True),
        ("from helpers import load\nload()", True),
        ("import helpers\nhelpers.jitter(np.ones(2)).tolist()", False),
        ("from helpers import prepare as show\nshow(np.ones(2)).tolist()", False),
        ("from helpers import *\nload()\nprepare(np.ones(2)).tolist()", False),
        ("from helpers import jitter\ntf.function(jitter)(tf.ones([], tf.float64))", False),
    ],
)
def test_callers_in_other_checked_files_count(tmp_path, use, is_fixed):
    files, left = fixed(tmp_path, {"helpers.py": HELPERS, "train.py": USER.format(use)})
    assert files["helpers.py"] == (
        HELPERS.replace("np.random.normal()", "tf.random.normal([])") if is_fixed else HELPERS
    )
    assert [finding.fix for finding in left] == ([] if is_fixed else [None])


def test_a_fraction_that_meets_integers_is_not_cast_to_zero():
    line = "data = tf.data.Dataset.range(3).map(lambda x: x * np.random.rand())"
    [finding] = tf_lint.lint_source(f"import numpy as np, tensorflow as tf\n{line}")
    assert finding.code == "TF104" and finding.fix is None and "int64" not in finding.help
