"""Installing as users do, away from the checkout and with no TensorFlow."""

import sys

import pytest

from tests.frontends.project import CALLER, HELPER, PRINTING, SCRIPTS, notebook

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_a_fresh_installation_lints_a_project(project, clone, wheel, tmp_path, origin):
    requirement = wheel if origin == "wheel" else f"git+{clone.root.as_uri()}"
    scripts = tmp_path / "environment/bin"
    project.execute(sys.executable, "-m", "venv", "--without-pip", scripts.parent, check=True)
    pip = [sys.executable, "-m", "pip", "--python", scripts / "python"]
    project.execute(*pip, "install", "--no-compile", requirement, check=True)
    assert "No module named" in project.execute(scripts / "python", "-c", "import tensorflow").stderr

    project.write("train.py", CALLER)
    project.write("helper.py", HELPER)
    assert project.findings(program=scripts / "tf-lint") == ["helper.py:5:5 TF101"]
    assert (
        project.run("rule", "TF101", program=scripts / "tf-lint").stdout
        == project.run("rule", "TF101").stdout
    )


def test_the_pre_commit_hook(project, clone, tmp_path):
    def run_hook():
        project.git("add", ".")
        return project.execute(SCRIPTS / "pre-commit", "run", env={"PRE_COMMIT_HOME": str(tmp_path / "home")})

    revision = clone.git("rev-parse", "HEAD").stdout.strip()
    hook = "{id: tf-lint, args: [--output-format, concise]}"
    project.write(
        ".pre-commit-config.yaml", f"repos: [{{repo: '{clone.root}', rev: '{revision}', hooks: [{hook}]}}]"
    )
    project.configure('extend-exclude = ["vendored"]')
    project.write("helper.py", HELPER)
    project.git("init")
    project.git("add", ".")
    project.git("commit", "-m", "Start")

    project.write("vendored/old.py", PRINTING)
    passed = run_hook()
    assert (passed.returncode, "Passed" in passed.stdout) == (0, True), passed.stdout

    project.write("train.py", CALLER)
    project.write("explore.ipynb", notebook(PRINTING))
    failed = run_hook()
    places = [line.split(": ")[0] for line in failed.stdout.splitlines() if ": TF101 " in line]
    assert (failed.returncode, places) == (1, ["explore.ipynb:cell 1:6:5", "train.py:7:12"])

    project.write("helper.py", HELPER.replace("print", "tf.print"))
    project.git("add", ".")
    project.git("commit", "-m", "Train")
    project.write("helper.py", HELPER)
    failed = run_hook()
    assert (failed.returncode, "helper.py:5:5: TF101" in failed.stdout) == (1, True), failed.stdout
