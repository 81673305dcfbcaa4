import contextlib
import os
import pty
import subprocess
import sys

from tests.frontends.project import PRINTING, SCRIPTS

COMMAND = SCRIPTS / "tf-lint"


def on_terminal(project, *command, **variables):
    screen, terminal = pty.openpty()
    environment = project.environment(TERM="xterm", **variables)
    output = b""
    with subprocess.Popen(command, cwd=project.root, env=environment, stdout=terminal, stderr=terminal):
        os.close(terminal)
        with contextlib.suppress(OSError):  # Linux's way to say that the other side has closed
            while chunk := os.read(screen, 65536):
                output += chunk
    os.close(screen)
    return output.decode()


def test_colour_is_for_terminals_only(project):
    project.write("train.py", PRINTING)
    assert "\x1b[33m" in on_terminal(project, COMMAND)
    assert "\x1b" not in on_terminal(project, COMMAND, NO_COLOR="1")
    assert "\x1b" not in project.run().stdout
    assert "\x1b[33m" in project.run(env={"FORCE_COLOR": "1"}).stdout


def test_a_diff_is_coloured_and_its_code_stays_text(project):
    project.write("train.py", PRINTING.replace("print(x)", "print(x)  # \x1b[2J"))
    assert "\x1b[32m+    tf.print(x)  # \\x1b[2J" in on_terminal(project, COMMAND, "--diff", "--unsafe-fixes")


def test_a_page_is_laid_out(project):
    page = on_terminal(project, COMMAND, "rule", "TF101")
    assert ("python-print" in page, "```" in page) == (True, False)


def test_a_long_run_shows_progress_on_a_terminal_only(project):
    for name in "abc":
        project.write(f"{name}.py", "")
    no_delay = "import tf_lint.cli.progress as progress; progress._DELAY_SECONDS = 0"
    screen = on_terminal(
        project, sys.executable, "-c", f"{no_delay}; from tf_lint.cli import main; main()", "-n"
    )
    assert screen.index("1/3") < screen.index("No findings in 3 files.")
    assert project.run_after(no_delay, "--no-cache").stderr == ""
