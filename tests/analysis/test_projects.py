"""Following calls from one module into another."""

from pathlib import Path

import pytest

import tf_lint
from tests.marks import check_project, write_project

HELPER = """
    def peak(x):
        return x.numpy()  # expect: TF501
"""


def caller(imports, name="peak"):
    return f"import tensorflow as tf\n{imports}\n@tf.function\ndef step(x):\n    return {name}(x)\n"


LAYOUTS = {
    "flat": {"util.py": HELPER, "main.py": caller("from util import peak")},
    "module attribute": {"util.py": HELPER, "main.py": caller("import util as u", "u.peak")},
    "star": {"util.py": HELPER, "main.py": caller("from util import *")},
    "package": {
        "app/__init__.py": "",
        "app/util.py": HELPER,
        "app/train/__init__.py": "",
        "app/train/main.py": caller("import app.util", "app.util.peak"),
    },
    "relative": {
        "app/__init__.py": "",
        "app/util.py": HELPER,
        "app/train/__init__.py": "",
        "app/train/main.py": caller("from ..util import peak"),
    },
    "relative module": {"app/util.py": HELPER, "app/main.py": caller("from . import util", "util.peak")},
    "src": {
        "pyproject.toml": "",
        "src/app/__init__.py": "",
        "src/app/util.py": HELPER,
        "scripts/main.py": caller("from app.util import peak"),
    },
    "namespace": {
        "space/lib/util.py": HELPER,
        "space/run/main.py": caller("from space.lib.util import peak"),
    },
    "re-export": {
        "app/__init__.py": "from app.peak import peak",
        "app/peak.py": HELPER,
        "main.py": caller("from app import peak"),
    },
    "re-exported TensorFlow": {
        "compat.py": "import tensorflow as tf",
        "main.py": "from compat import tf\n@tf.function\ndef f(x):\n    print(x)  # expect: TF101\n",
    },
    "cycle": {
        "util.py": "from main import step\nimport main\ndef peak(x):\n    return x.numpy()  # expect: "
        "TF501\n",
        "main.py": caller("from util import peak"),
    },
    "cycle of stars": {
        "a.py": "from b import *",
        "b.py": "from a import *",
        "main.py": caller("from a import *", "missing"),
    },
    "a project's own random": {
        "random.py": "def random():\n    return 0.5\n",
        "main.py": "import random\nimport tensorflow as tf\nf = tf.function(lambda x: x * random.random())\n",
    },
    "a file that never mentions TensorFlow": {
        "steps.py": "import tensorflow as tf\nstep = tf.function(lambda n: n)\n",
        "main.py": "from steps import step\nfor n in range(9):\n    step(n)  # expect: TF401\n",
    },
    "a base class elsewhere": {
        "base.py": "import keras\nclass Base(keras.Layer):\n    def call(self, "
        "x):\n        return self.go(x)\n",
        "child.py": "from base import Base\nclass Child(Base):\n    def go(self, x):\n"
        "        return x.numpy()  # expect: TF501\n",
    },
    "a package that asks for Keras 2": {
        "app/__init__.py": "import os\nos.environ['TF_USE_LEGACY_KERAS'] = '1'\n",
        "app/layer.py": "import tensorflow as tf\nclass L(tf.keras.layers.Layer):\n    def call(self, x):\n"
        "        return tf.keras.layers.Dropout(0.5)(x)\n",
    },
    "tests may count traces": {
        "test_step.py": """
            import tensorflow as tf
            def test_step():
                calls = []
                @tf.function
                def step(n):
                    print("tracing")
                    calls.append(n)
                step(1)
                step(2)
        """
    },
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_calls_are_followed(files, tmp_path):
    check_project(tmp_path, files)


@pytest.mark.parametrize("layout", ["flat", "module attribute"])
def test_a_large_module_is_followed_from_graph_code(layout, tmp_path):
    check_project(tmp_path, LAYOUTS[layout] | {"util.py": HELPER + "    # padding\n" * 2000})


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
    assert [Path(each.filename).name for each in tf_lint.lint_paths([tmp_path])] == ["log.py"]
