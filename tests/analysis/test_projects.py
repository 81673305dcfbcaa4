"""Projects that are generated, or need more than their marks checked. See also `programs/imports.txt`."""

import json
from pathlib import Path

import pytest

import tf_lint
from tests.expectations import check_project, write_project

HELPER = """
    def peak(x):
        return x.numpy()  # expect: TF501
"""


def caller(imports, name="peak"):
    return f"import tensorflow as tf\n{imports}\n@tf.function\ndef step(x):\n    return {name}(x)\n"


@pytest.mark.parametrize(
    ("imports", "name"), [("from util import peak", "peak"), ("import util as u", "u.peak")]
)
def test_a_large_module_is_followed_from_graph_code(imports, name, tmp_path):
    check_project(tmp_path, {"util.py": HELPER + "    # padding\n" * 2000, "main.py": caller(imports, name)})


def test_a_large_module_is_followed_for_its_wrappers_and_for_values_that_vary(tmp_path):
    library = "import tensorflow as tf\ndef function(**options):\n    return tf.function(**options)\n"
    library += "step = tf.function(lambda n: n)\n" + "# padding\n" * 2000
    user = """
        import library
        from library import step
        def build():
            return library.function(autograph=False)(lambda x: x.numpy())  # expect: TF501
        def run(epochs):
            for epoch in range(epochs):
                step(epoch)  # expect: TF401
    """
    check_project(tmp_path, {"library.py": library, "user.py": user})


def test_a_module_that_does_not_parse_is_unknown_to_its_importer(tmp_path):
    write_project(tmp_path, {"util.py": "def peak(:", "main.py": caller("from util import peak")})
    assert tf_lint.lint_paths([tmp_path / "main.py"]) == []


def test_notes_lead_from_the_entry_point_to_the_finding(tmp_path):
    main = "import tensorflow as tf\nfrom util import peak\ndef load(x):\n    return peak(x)\n"
    write_project(
        tmp_path, {"util.py": HELPER, "main.py": main + "data = tf.data.Dataset.range(2).map(load)"}
    )
    (finding,) = tf_lint.lint_paths([tmp_path])
    assert [(note.location.row, note.message) for note in finding.notes] == [
        (5, "`Dataset.map` traces `load`"),
        (4, "`load` calls `peak`"),
    ]


def test_a_note_says_that_a_handler_runs_for_each_request():
    server = "import flask\nimport tensorflow as tf\napp = flask.Flask(__name__)\n@app.route('/')\n"
    (finding,) = tf_lint.lint_source(f"{server}def serve():\n    return tf.function(abs)(tf.ones(2))\n")
    assert finding.notes[0].message == "`serve` runs for each request or message"


@pytest.mark.parametrize(
    "body",
    [
        "    tf.data.Dataset.range(2).map(peak)",
        "    pass\n# a comment at the margin\n    tf.data.Dataset.range(2).map(peak)\n",
        '    text = """\nat the margin"""\n    tf.data.Dataset.range(2).map (peak)\n',
        "    @tf.function  # why\n    def step(x):\n        return peak(x)\n    step(tf.ones([]))\n",
        "    pass\n\f\n    tf.data.Dataset.range(2).map(peak)\n",
    ],
)
def test_a_test_that_traces_is_walked_whatever_its_layout(tmp_path, body):
    start = "import tensorflow as tf\ndef peak(x):\n    return x.numpy()  # expect: TF501\n"
    check_project(tmp_path, {"test_peak.py": f"{start}def test_peak():\n{body}"})


def test_a_test_with_no_sign_of_tracing_is_left_to_its_own_run(tmp_path):
    text = "from __future__ import print_function\nimport tensorflow as tf\ndef {}():\n    tf.log(1.0)\n"
    write_project(tmp_path, {"test_log.py": text.format("test_log"), "log.py": text.format("log")})
    assert [Path(finding.filename).name for finding in tf_lint.lint_paths([tmp_path])] == ["log.py"]


@pytest.mark.parametrize(("last_line", "codes"), [("data.take(1)", []), ("data.batch(2)", ["TF302"])])
def test_a_notebook_cell_may_end_by_showing_a_sample_of_a_dataset(tmp_path, last_line, codes):
    source = f"import tensorflow as tf\ndata = tf.data.Dataset.range(4)\n{last_line}"
    cell = {"cell_type": "code", "source": source, "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    write_project(tmp_path, {"look.ipynb": json.dumps(notebook)})
    assert [finding.code for finding in tf_lint.lint_paths([tmp_path / "look.ipynb"])] == codes
