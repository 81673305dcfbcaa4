"""Real IPython shells, one after another in a process of their own, which imports TensorFlow once."""

import atexit
import contextlib
import gc
import io
import json
import os
import subprocess
import sys
from textwrap import dedent


class ShellServer:
    def __init__(self, environment):
        self._process = subprocess.Popen(
            [sys.executable, __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**environment, "TF_CPP_MIN_LOG_LEVEL": "3"},
        )

    def restart(self, folder):
        self._ask(folder=str(folder))

    def run(self, text, id=None, raises=None):
        """Returns what the cell wrote to stderr, where tf-lint speaks. The rest is kept as `printed`."""
        reply = self._ask(text=dedent(text).removeprefix("\n"), id=id)
        self.printed = reply["stdout"]
        assert reply["error"] == raises, self.printed
        return reply["stderr"]

    def close(self):
        self._process.communicate()

    def _ask(self, **request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


def _new_shell(folder, path):
    from IPython import InteractiveShell
    from traitlets.config import Config

    if InteractiveShell.initialized():
        InteractiveShell.instance().extension_manager.unload_extension("tf_lint")
        InteractiveShell.clear_instance()
    os.chdir(folder)
    sys.path[:] = [folder, *path]
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}), colors="nocolor")
    # Both save the time of full collections.
    atexit.unregister(shell.atexit_operations)
    gc.freeze()
    return shell


def _serve():
    replies, path = os.fdopen(os.dup(1), "w"), sys.path[1:]
    os.dup2(2, 1)
    import tensorflow as tf

    tf.get_logger().setLevel("ERROR")
    for request in map(json.loads, sys.stdin):
        stdout, stderr, error = io.StringIO(), io.StringIO(), None
        if "folder" in request:
            shell = _new_shell(request["folder"], path)
        else:
            with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
                result = shell.run_cell(request["text"], store_history=True, cell_id=request["id"])
            error = result.error_before_exec or result.error_in_exec
        reply = {
            "stdout": stdout.getvalue(),
            "stderr": stderr.getvalue(),
            "error": error and type(error).__name__,
        }
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    _serve()
