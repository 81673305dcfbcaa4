import os
import signal
import subprocess
import sys

import pytest

from tests.frontends.project import CALLER, HELPER, TWO_MISTAKES, heed_ctrl_c


def sabotage(action):
    """Makes forked workers do something drastic when they come to `m3.py`."""
    return f"""
import multiprocessing, os, signal, time
from tf_lint.engine.checker import Checker
multiprocessing.set_start_method("fork")
check = Checker.check
Checker.check = lambda self, target: ({action}) if target.path.name == "m3.py" else check(self, target)
"""


@pytest.fixture(autouse=True)
def many_files(project):
    project.write("helper.py", HELPER)
    for number in range(9):
        project.write(f"m{number}.py", CALLER if number % 2 else TWO_MISTAKES)


@pytest.mark.parametrize(("method", "jobs"), [("fork", "2"), ("fork", "5"), ("spawn", "2")])
def test_the_output_is_the_same_for_any_number_of_jobs(project, method, jobs):
    alone = project.run("--no-cache", "--jobs", "1")
    start = f"import multiprocessing; multiprocessing.set_start_method({method!r})"
    together = project.run_after(start, "--no-cache", "--jobs", jobs)
    assert (together.stdout, together.stderr) == (alone.stdout, "")
    assert alone.stdout.count(": TF1") == 11


@pytest.mark.parametrize(
    ("death", "cause"),
    [("os.kill(os.getpid(), signal.SIGKILL)", "died (Killed"), ("os._exit(7)", "exit code 7")],
)
def test_a_worker_that_dies_costs_its_file_alone(project, death, cause):
    flags = ("--jobs", "2", "--output-format", "concise", "--quiet")
    lines = project.run_after(sabotage(death), *flags).stdout.splitlines()
    [lost] = [line for line in lines if line.startswith("m3.py:1:1: TF001")]
    assert cause in lost
    assert [line for line in lines if line != lost] == project.run(*flags).stdout.splitlines()


@pytest.mark.parametrize("interrupt", [True, False], ids=["ctrl-c", "parent killed"])
def test_no_worker_outlives_the_command(project, interrupt):
    script = sabotage("print('busy', flush=True), time.sleep(2)") + "from tf_lint.cli import main; main()"
    command = [sys.executable, "-c", script, "--jobs", "2"]
    pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        command,
        cwd=project.root,
        env=project.environment(),
        start_new_session=True,
        preexec_fn=heed_ctrl_c,
        **pipes,
    ) as process:
        assert process.stdout.readline() == b"busy\n"
        if interrupt:
            os.killpg(process.pid, signal.SIGINT)
        else:
            process.kill()
        _, stderr = process.communicate(timeout=60)  # the pipes close only when every worker has gone
    assert (process.returncode, stderr.strip()) == (130 if interrupt else -signal.SIGKILL, b"")
