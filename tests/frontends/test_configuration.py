import pytest

from tests.frontends.project import PRINTING, TWO_MISTAKES

WRAPPED = "import tensorflow as tf\nfrom lib import compiled\n\n@compiled\ndef step(x):\n    print(x)\n"
KERAS_3_ONLY = """\
import tensorflow as tf

model = tf.keras.Sequential([tf.keras.layers.Dense(1)])
model.save("export/model")
"""


def test_the_nearest_table_wins_without_merging(project):
    project.configure('ignore = ["TF101"]')
    project.configure('ignore = ["TF104"]', "inner")
    project.write("passed_over/pyproject.toml", "[tool.other]\n")
    project.write("unrelated/pyproject.toml", "not TOML at all")
    for folder in (".", "inner", "passed_over", "unrelated"):
        project.write(f"{folder}/a.py", TWO_MISTAKES)
    expected = [
        "a.py:8:16 TF104",
        "inner/a.py:7:5 TF101",
        "passed_over/a.py:8:16 TF104",
        "unrelated/a.py:8:16 TF104",
    ]
    assert project.findings() == project.findings("..", cwd="inner") == expected


def test_flags_override_the_file(project):
    project.configure('ignore = ["TF101"]\noutput-format = "github"')
    project.write("a.py", TWO_MISTAKES)
    assert project.run().stdout.startswith("::error ")
    assert project.codes("--select", "TF101") == ["TF101"]
    assert project.codes("--isolated") == ["TF101", "TF104"]


@pytest.mark.parametrize("heading", ["", "[tool.tf-lint]\n"])
def test_a_named_file_replaces_the_nearest(project, heading):
    project.configure('ignore = ["TF101"]')
    project.write("ci/lint.toml", heading + 'ignore = ["TF104"]')
    project.write("a.py", TWO_MISTAKES)
    assert project.codes("--config", "ci/lint.toml") == ["TF101"]


def test_per_file_ignores_are_relative_to_their_file(project):
    project.configure('per-file-ignores = { "scripts/**/*.py" = ["TF101"], "!{scripts,src}/*" = ["TF104"] }')
    for name in ("scripts/a.py", "src/a.py", "top.py"):
        project.write(name, TWO_MISTAKES)
    expected = ["scripts/a.py:8:16 TF104", "src/a.py:7:5 TF101", "src/a.py:8:16 TF104", "top.py:7:5 TF101"]
    assert project.findings("..", cwd="src") == expected
    assert project.files("--per-file-ignores", "a.py:TF101,TF104") == ["top.py"]


def test_a_file_saved_on_windows(project):
    project.write("pyproject.toml", '[tool.tf-lint]\r\nignore = ["TF101"]  # café\r\n'.encode("utf-8-sig"))
    project.write("a.py", TWO_MISTAKES)
    assert project.codes() == ["TF104"]


def test_a_wrong_file_exits_2_and_is_named(project):
    project.configure('selct = ["TF101"]', "inner")
    project.write("inner/a.py", PRINTING)
    result = project.run("--exit-zero")
    assert (result.returncode, result.stdout) == (2, "")
    assert (
        result.stderr
        == f"error: {project.root}/inner/pyproject.toml: unknown key `selct`; did you mean `select`?\n"
    )


def test_graph_decorators(project):
    project.write("a.py", WRAPPED)
    assert project.codes() == []
    assert project.codes("--graph-decorators", "lib.compiled") == ["TF101"]
    project.configure('graph-decorators = ["lib.compiled"]')
    assert project.codes() == ["TF101"]
    assert "TF101" in project.run("--select", "TF", "a.py", program="flake8").stdout


def test_the_keras_version_follows_the_pins_unless_it_is_set(project):
    project.write("src/a.py", KERAS_3_ONLY)
    assert project.codes() == ["TF704"]
    assert project.codes(env={"TF_USE_LEGACY_KERAS": "1"}) == []
    project.write("requirements.txt", "tensorflow==2.15.1\n")
    assert project.codes() == []
    assert project.codes("--keras-version", "3") == ["TF704"]
    project.configure("keras-version = 3")
    assert project.codes() == ["TF704"]
