"""`tf-lint verify` and `tf-lint bench`, through the installed command."""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.frontends.project import SCRIPTS, notebook
from tests.runtime.fork_server import OTHER_PYTHON

RELEASED_REPORT = Path(__file__).with_name("released_report.json")
QUIET = {"TF_CPP_MIN_LOG_LEVEL": "3"}
STEP = """\
import tensorflow as tf


@tf.function
def step(x, lr):
    print("a step")
    return x * lr
"""


def verify(project, *arguments, **options):
    command = [SCRIPTS / "tf-lint", "verify", "--output-format", "json", *arguments]
    result = project.execute(*command, env=QUIET, **options)
    assert "runtime_checker" not in result.stderr
    assert result.returncode in (0, 1), result.stderr
    result.report = json.loads(result.stdout)
    result.verdicts = [(finding["code"], finding["verdict"]) for finding in result.report["findings"]]
    result.counts = {row["name"]: (row["calls"], row["traces"]) for row in result.report["functions"]}
    return result


def test_a_script_gets_its_arguments_and_input_and_a_report_of_everything(project):
    project.write("my model/steps.py", STEP + "\n\n@tf.function\ndef unused(x):\n    print(x)\n")
    project.write(
        "my model/train.py",
        """
        import json, sys
        import tensorflow as tf
        from steps import step

        @tf.function
        def label(text):
            return tf.constant(1)

        print(sys.argv, input(), sys.path[0].endswith("my model"))
        for _ in range(50):
            step(tf.ones([2]), 0.1)
        texts = ["a", "[red]\\x1b[2J"]
        exec("for text in texts: label(text)")
        """,
    )
    shows = ["--show", "signatures", "--show", "graph", "--show", "code"]
    arguments = ["verify", "--max-traces", "1", *shows, "my model/train.py", "-o", "--help"]
    result = project.run(*arguments, stdin="typed\n", env=QUIET)
    assert result.returncode == 1
    assert result.stdout.startswith("['my model/train.py', '-o', '--help'] typed True\na step\n")
    for expected in (
        "= confirmed: this line ran once in 50 calls",
        "not reached: TF101 at my model/steps.py:12. --show-not-reached",
        "`label`: 1 retrace for the Python value of `text`",
        " of the run's ",
        "no rule predicted this",
        "text: 'a' -> '[red]\\x1b[2J'",
        "help: pass `text` as a tensor",
        "error: `label` was traced twice, and --max-traces is 1",
        "TensorSpec(shape=(2,), dtype=tf.float32",
        "mul = Mul(x, mul/y) -> float32(2,)",
        "def tf__step(x, lr):",
        "2 findings: 1 confirmed, 1 not reached.",
    ):
        assert expected in result.stdout
    assert "\x1b" not in result.stdout and "unused" not in result.stdout


def test_a_module_and_its_spawned_workers_with_json_on_standard_output(project):
    project.write("package/__init__.py", "")
    project.write("package/steps.py", STEP.replace('    print("a step")\n', ""))
    project.write(
        "package/train.py",
        """
        import multiprocessing
        import tensorflow as tf
        from .steps import step

        def work():
            for epoch in range(3):
                step(tf.ones([2]), 0.5 * epoch)

        if __name__ == "__main__":
            print("noise")
            worker = multiprocessing.get_context("spawn").Process(target=work)
            worker.start()
            step(tf.ones([2]), 0.0)
            worker.join()
        """,
    )
    result = verify(project, "--device", "cpu", "-m", "package.train")
    assert (result.returncode, result.counts, result.report["device"]) == (1, {"step": (4, 4)}, "CPU:0")
    assert ("TF401", "confirmed") in result.verdicts and "noise" in result.stderr
    assert result.report["functions"][0]["retraces"][0] == {
        "reason": "lr: 0.0 -> 0.5",
        "caller": f"{project.root / 'package' / 'train.py'}:8",
    }


def test_pytest_as_the_command_stops_after_the_calls(project):
    project.write("steps.py", STEP)
    project.write(
        "test_steps.py",
        """
        import pytest, tensorflow as tf
        from steps import step

        @pytest.mark.parametrize("case", range(9))
        def test_step(case):
            step(tf.ones([2]), 0.1)
        """,
    )
    # pytest-asyncio, which pytest-lsp brings, warns in any project that does not configure it.
    strict = ["-W", "error::pytest.PytestWarning", "-p", "no:asyncio"]
    result = verify(project, "--stop-after", "4", "--", "pytest", "-q", *strict)
    assert (result.counts, result.verdicts) == ({"step": (4, 1)}, [("TF101", "confirmed")])
    assert "4 passed" in result.stderr and result.report["program"]["stopped"] == "calls"


def test_calls_stand_in_for_a_driver_and_numerics_name_their_line(project):
    project.write(
        "model.py",
        STEP
        + """

@tf.function
def entropy(p):
    scaled = p * 2
    logs = tf.math.log(scaled)
    return tf.reduce_sum(p * logs)


if __name__ == "__main__":
    raise SystemExit("the main block ran")
""",
    )
    calls = ["entropy(tf.zeros([2]))", "step(tf.ones([8]), 0.1)", "step(np.ones(8, 'float32'), 0.1)"]
    result = verify(project, "--check-numerics", *(f"--call={call}" for call in calls), "model.py")
    assert (result.counts["step"], result.verdicts) == ((2, 1), [("TF101", "confirmed")])
    assert result.report["not_finite"] == {
        "op": "Log",
        "values": "-Inf",
        "place": f"{project.root}/model.py:13",
    }
    assert "main block" not in result.stderr


def test_a_notebook_runs_in_its_folder_and_is_reported_by_cell(project):
    project.write("work/sizes.py", "SIZE = 2\n")
    cells = ["%matplotlib inline\nfrom sizes import SIZE\ndisplay(open('sizes.py').read())", STEP]
    project.write(
        "work/run.ipynb", notebook(*cells, "for _ in range(3):\n    step(tf.ones([SIZE]), 1.0)\n1 / 0")
    )
    result = verify(project, "work/run.ipynb")
    (finding,), (function,) = result.report["findings"], result.report["functions"]
    assert (finding["cell"], finding["location"]["row"], finding["verdict"]) == (2, 6, "confirmed")
    assert (function["filename"], function["cell"], function["line"]) == (
        f"{project.root}/work/run.ipynb",
        2,
        4,
    )
    assert result.report["program"]["error"].startswith(
        "the program raised ZeroDivisionError at work/run.ipynb:cell 3:3"
    )


def test_a_file_that_only_the_run_reveals_is_linted_afterwards(project):
    project.write("plugins/late.py", STEP + "\n\nfor n in range(4):\n    step(tf.ones([1]), n)\n")
    project.write("main.py", "import runpy\nrunpy.run_path('plugins/' + 'late.py')\n")
    project.write("report.json", RELEASED_REPORT.read_text(encoding="utf-8"))
    result = verify(project, "--compare", "report.json", "main.py")
    assert result.verdicts == [("TF101", "not-reached"), ("TF401", "confirmed")]
    assert result.report["comparison"]["seconds_after"] == result.report["program"]["seconds"]
    starts = [span["start_ms"] for span in result.report["timeline"]["spans"]]
    assert len(starts) == 4 and result.report["program"]["startup_ms"] < starts[0]
    assert starts[-1] < result.report["program"]["seconds"] * 1000


def test_bench_takes_a_notebook_and_a_call_and_writes_a_file(project):
    project.write("model.ipynb", notebook(STEP))
    arguments = ["--seconds", "0.1", "--call", "step(tf.ones([8]), 0.5)", "--function", "step"]
    result = project.run(
        "bench", *arguments, "--output-format", "json", "-o", "out/b.json", "model.ipynb", env=QUIET
    )
    assert (result.returncode, result.stdout) == (0, "a step\n")
    report = json.loads(project.read("out/b.json"))
    (function,) = report["functions"]
    assert (report["device"], function["name"], list(function["modes"])) == (
        "CPU:0",
        "step",
        ["eager", "graph", "xla"],
    )
    assert all(mode["agrees"] and mode["median_ms"] > 0 for mode in function["modes"].values())


@pytest.mark.parametrize(
    ("source", "status", "expected"),
    [
        ("print('fine')", 0, "did not get as far as importing TensorFlow"),
        ("raise SystemExit(3)", 1, "the program exited with status 3"),
        ("import os; os.kill(os.getpid(), 9)", 1, "was killed by a signal"),
        ("def broken(:\n    import tensorflow", 1, "the program exited with status 1"),
    ],
)
def test_how_the_program_ended(project, source, status, expected):
    project.write("main.py", source)
    result = project.run("verify", "main.py")
    assert result.returncode == status and expected in result.stdout


def test_an_option_after_the_script_gets_a_warning(project):
    project.write("main.py", "")
    result = project.run("verify", "main.py", "--call=step()", "--device", "cpu")
    assert (
        result.stderr == "warning: --call follows the script, so it goes to the script and not to tf-lint\n"
    )


def test_the_users_own_sitecustomize_still_runs(project):
    project.write("site/sitecustomize.py", "print('theirs')")
    project.write("main.py", "import sys\nprint([entry for entry in sys.path if 'bootstrap' in entry])")
    result = project.run("verify", "main.py", env={"PYTHONPATH": str(project.root / "site")})
    assert result.stdout.startswith("theirs\ntheirs\n[]\n")  # In tf-lint itself, then in the program.


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["verify"], "name a script"),
        (["verify", "-m"], "name a script"),
        (["verify", "pytest"], "put `--` before it"),
        (["verify", "--", "no-such-command"], "no command `no-such-command`"),
        (["verify", "--call", "step(", "main.py"], "is not a Python expression"),
        (["verify", "--call", "step()", "--", "pytest"], "--call needs a script"),
        (["verify", "--timeout", "nan", "main.py"], "not a number of seconds"),
        (["verify", "--python", "nowhere", "main.py"], "neither an interpreter nor a virtualenv"),
        (["verify", "-o", "main.py/report", "main.py"], "cannot write"),
        (["verify", "-o", "./main.py", "main.py"], "would overwrite `main.py`"),
        (["verify", "--", sys.executable, "-I", "main.py"], "no Python process loaded the observer"),
        (["verify", "--compare", "gone.json", "main.py"], "cannot read `gone.json`"),
        (["verify", "--compare", "empty.ipynb", "main.py"], "it has no 'findings'"),
        (["verify", "broken.ipynb"], "cell 1 is not valid Python"),
        (["bench", "empty.ipynb"], "not a notebook"),
        (["bench", "main.py"], "there is nothing to benchmark"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_run_exits_2_with_the_cause(project, arguments, expected):
    project.write("main.py", "")
    project.write("broken.ipynb", notebook("def broken(:"))
    project.write("empty.ipynb", "{}")
    result = project.run(*arguments)
    assert result.returncode == 2 and expected in result.stderr


def test_a_virtualenv_without_tensorflow_or_tf_lint(project):
    venv.create(project.root / "bare", symlinks=os.name != "nt")
    project.write("main.py", "import tensorflow")
    for program in (["main.py"], ["--", "python", "main.py"]):
        result = project.execute(sys.executable, "-m", "tf_lint", "verify", "--python", "bare", *program)
        assert result.returncode == 2
        assert f"TensorFlow is not installed for {project.root}/bare/bin/python" in result.stderr


@pytest.mark.parametrize(
    ("version", "cause"), [("2.14.1", "it is too old"), ("3.0.0", "it has no `tensorflow.python")]
)
def test_a_tensorflow_that_the_hooks_do_not_fit(project, version, cause):
    project.write("tensorflow/__init__.py", f"__version__ = '{version}'")
    project.write("main.py", "import tensorflow\nprint('carried on')")
    result = project.run("verify", "main.py")
    assert (result.returncode, result.stdout) == (2, "")
    assert f"hooks do not fit TensorFlow {version}: {cause}" in result.stderr


@pytest.mark.skipif(not OTHER_PYTHON, reason="set TF_LINT_TEST_PYTHON to another virtualenv's")
def test_another_virtualenv(project):
    assert subprocess.run(
        [OTHER_PYTHON, "-c", "import tf_lint"], cwd=project.root, capture_output=True
    ).returncode
    project.write("main.py", STEP + "\n\nfor lr in (1.0, 1.0, 2.0):\n    step(tf.ones([1]), lr)\n")
    result = verify(project, "--python", OTHER_PYTHON, "main.py")
    assert result.counts == {"step": (3, 2)} and ("TF101", "confirmed") in result.verdicts


UNTRAINED_GAIN = """\
import tensorflow as tf


class Gain(tf.keras.layers.Layer):
    def build(self, shape):
        self.gain = tf.Variable(1.0)

    def call(self, x):
        return x * self.gain


Gain()(tf.ones([2]))
"""


def test_the_release_that_runs_outranks_the_pins(project):
    project.write("requirements.txt", "tensorflow==2.11.1")
    project.write("train.py", UNTRAINED_GAIN)
    result = project.execute(SCRIPTS / "tf-lint", "verify", "train.py", env=QUIET)
    assert result.returncode == 1 and "TF208" in result.stdout and "1 confirmed" in result.stdout
    assert "The project asks for TensorFlow 2.11 (from requirements.txt)" in result.stdout


def test_a_command_is_linted_again_if_it_ran_on_an_unexpected_release(project):
    project.write(".venv/lib/python3.11/site-packages/tensorflow-2.11.1.dist-info/METADATA", "")
    project.write("train.py", UNTRAINED_GAIN)
    assert [code for code, _ in verify(project, "--", sys.executable, "train.py").verdicts] == ["TF208"]
