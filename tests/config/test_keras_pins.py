import pytest

from tf_lint.config.configuration import Configuration
from tf_lint.config.keras_pins import pinned_keras_version
from tf_lint.source.workspace import Workspace


@pytest.mark.parametrize(
    ("name", "text", "version"),
    [
        ("requirements.txt", "tensorflow==2.15.0", 2),
        ("requirements.txt", "tensorflow==2.9.*", 2),
        ("requirements.txt", "tensorflow==2.*", None),
        ("requirements.txt", "tensorflow==2.16.1", 3),
        ("requirements.txt", "TensorFlow_CPU >= 2.10, < 2.16 ; python_version < '3.12'", 2),
        ("requirements.txt", "tensorflow[and-cuda]<=2.15.1", 2),
        ("requirements.txt", "tensorflow<2.17", None),
        ("requirements.txt", "tensorflow<3", None),
        ("requirements.txt", "tensorflow>=2.4", None),
        ("requirements.txt", "tensorflow~=2.12", None),
        ("requirements.txt", "tensorflow~=2.12.0", 2),
        ("requirements.txt", "tensorflow\ntensorflow-datasets==1.0\nkeras-cv==0.9\nscikeras==0.1", None),
        ("requirements.txt", "# tensorflow==2.4\nnumpy", None),
        ("requirements.txt", "tensorflow==2.18\nkeras<3", 2),
        ("requirements.txt", "tensorflow==2.15\nkeras>=3.0", 3),
        ("requirements.txt", "tensorflow==2.15\nkeras>=2.4", 2),
        ("requirements.txt", "tensorflow==2.18\ntf_keras", 2),
        ("requirements.txt", "keras==3.5.0\ntf-keras==2.18.0", 3),
        ("requirements.txt", "numpy\r\ntensorflow==2.10.1\r\n".encode("utf-16"), 2),
        ("requirements/base.txt", "keras==2.15.0 \\\n  --hash=sha256:00", 2),
        ("dev-requirements.txt", "tensorflow-gpu==2.3", 2),
        ("pyproject.toml", '[project]\ndependencies = ["numpy", "tensorflow (>=2.12,<2.14)"]', 2),
        ("pyproject.toml", '[project]\nkeywords = ["keras", "tensorflow"]\nversion = "1.0"', None),
        ("pyproject.toml", '[tool.poetry.dependencies]\ntensorflow = "2.13.0"', 2),
        ("pyproject.toml", '[tool.poetry.dependencies]\ntensorflow = "^2.13"', None),
        ("pyproject.toml", '[tool.poetry.dependencies]\nkeras = "^2.13"', 2),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\ntensorflow = { version = "~2.13", optional = true }',
            2,
        ),
        ("setup.py", "setup(install_requires=['tensorflow>=2.4,<2.12'])", 2),
        ("setup.cfg", "[options]\ninstall_requires =\n    keras<3.0.0", 2),
        ("Pipfile", '[packages]\ntensorflow = "==2.11"', 2),
        ("environment.yml", "dependencies:\n  - tensorflow=2.12", 2),
        ("environment.yml", "dependencies:\n  - conda-forge::tensorflow=2.12", 2),
        ("uv.lock", '[[package]]\nname = "keras"\nversion = "2.15.0"', 2),
        ("poetry.lock", '[[package]]\r\nname = "keras"\r\nversion = "3.6.0"', 3),
    ],
)
def test_pins(project, name, text, version):
    project.write(name, text)
    assert pinned_keras_version(project.root, Workspace()) == version


def test_the_nearest_pin_within_the_project_holds(project, monkeypatch):
    monkeypatch.delenv("TF_USE_LEGACY_KERAS", raising=False)
    project.write("requirements.txt", "keras<3")
    project.write("repository/.git/HEAD", "")
    project.write("repository/old/requirements.txt", "keras<3")
    options = Configuration().analysis_options
    assert options(project.root / "repository/old/src").keras_version == 2
    assert options(project.root / "repository/new").keras_version == 3
