"""Runs small programs on real TensorFlow in a fraction of a second each.

One process imports TensorFlow and forks for every program. It never runs an op itself, because a child
forked after an op hangs. Use it as `shared_server().run(path)`.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import gc
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import traceback
from dataclasses import dataclass
from pathlib import Path

# The variable picks another TensorFlow.
OTHER_PYTHON = os.environ.get("TF_LINT_TEST_PYTHON")
PYTHON_OPTION = ("--python", OTHER_PYTHON) if OTHER_PYTHON else ()


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str
    exception: str | None  # The type name of the exception that ended the program.
    message: str


class ForkServer:
    def __init__(self, python=sys.executable):
        environment = {
            **os.environ,
            "TF_CPP_MIN_LOG_LEVEL": "3",
            "PYTHONPATH": str(Path(__file__).parents[2]),
        }
        self._process = subprocess.Popen(
            [python, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
        )

    def run(self, program, *arguments, observed_in=None, timeout=120):
        """Runs a script, or a folder's `main.py`, in an empty working folder.

        `observed_in` is a folder with a plan: the runtime checker's probe then watches the program.
        """
        program = Path(program).resolve()
        with tempfile.TemporaryDirectory() as scratch:
            request = {
                "argv": [str(program / "main.py" if program.is_dir() else program), *arguments],
                "scratch": scratch,
                "observed_in": observed_in and str(observed_in),
                "timeout": timeout,
            }
            print(json.dumps(request), file=self._process.stdin, flush=True)
            reply = self._process.stdout.readline()
            if not reply:
                raise RuntimeError("the fork server has died")
            stdout, stderr, raised = (
                Path(scratch, name).read_text(errors="replace") for name in ("stdout", "stderr", "raised")
            )
        exception, _, message = raised.partition("\n")
        return Result(int(reply), stdout, stderr, exception or None, message)

    def close(self):
        self._process.communicate()


@functools.cache
def shared_server():
    """The server of this test process, started on first use."""
    server = ForkServer(OTHER_PYTHON or sys.executable)
    atexit.register(server.close)
    return server


def _let_coverage_see_line_handlers():
    """Python does not trace what a trace function calls, and that is where the probe looks at statements."""
    from runtime_checker.probe.statements import StatementWatcher

    coverage_tracer = sys.gettrace()

    def measured(method):
        def under_coverage(*arguments):
            probe_tracer = sys.gettrace()
            sys.settrace(coverage_tracer)
            method(*arguments)
            sys.settrace(probe_tracer)

        def unprofiled(*arguments):
            # `call_tracing` wakes the probe's profile function too, which would take this for the program.
            profile = sys.getprofile()
            sys.setprofile(None)
            try:
                sys.call_tracing(under_coverage, arguments)
            finally:
                sys.setprofile(profile)

        return unprofiled

    if coverage_tracer and not hasattr(sys, "monitoring"):
        for name in ("line", "leave", "error"):
            setattr(StatementWatcher, name, measured(getattr(StatementWatcher, name)))


def _run_program(argv, scratch, observed_in, timeout):
    os.setsid()
    signal.alarm(timeout)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for descriptor, name in ((1, "stdout"), (2, "stderr")):
        os.dup2(os.open(Path(scratch, name), os.O_WRONLY), descriptor)
    tempfile.tempdir = tempfile.mkdtemp(dir=scratch)
    os.chdir(tempfile.mkdtemp(dir=scratch))
    sys.argv = argv
    sys.path[0] = os.path.dirname(argv[0])
    if observed_in:
        from runtime_checker.probe.startup import start

        _let_coverage_see_line_handlers()
        start(observed_in)
    sys.dont_write_bytecode = True
    try:
        runpy.run_path(argv[0], run_name="__main__")
    except SystemExit as exit_:
        return exit_.code if isinstance(exit_.code, int) else int(exit_.code is not None)
    except BaseException as error:
        Path(scratch, "raised").write_text(f"{type(error).__name__}\n{error}", errors="replace")
        # Without this file's frames, which would pass for the program's own.
        own_frames = error.__traceback__
        while own_frames and own_frames.tb_frame.f_code.co_filename != argv[0]:
            own_frames = own_frames.tb_next
        sys.excepthook(type(error), error.with_traceback(own_frames), own_frames)
        return 1
    return 0


def _child(request):
    status = 70
    try:
        status = _run_program(**request)
        atexit._run_exitfuncs()
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


def _serve():
    import keras  # noqa: F401
    import numpy
    import tensorflow  # noqa: F401

    gc.freeze()  # or each child would go through, and so copy, all of TensorFlow's objects
    for line in sys.stdin:
        request = json.loads(line)
        for name in ("stdout", "stderr", "raised"):
            Path(request["scratch"], name).touch()
        numpy.random.seed()
        pid = os.fork()
        if pid == 0:
            _child(request)
        _, status = os.waitpid(pid, 0)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
        print(os.waitstatus_to_exitcode(status), flush=True)


if __name__ == "__main__":
    _serve()
