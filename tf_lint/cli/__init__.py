"""The `tf-lint` command."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import NoReturn


def main() -> NoReturn:
    """Ends with ruff's exit codes, and never with a traceback."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller closed it, as `>&-` does
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
    try:
        from tf_lint.cli.group import run

        code = run()
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:
        code = 1
    except Exception as error:
        from tf_lint.cli.terminal import complain
        from tf_lint.crashes import describe_crash

        complain("error", str(error) if isinstance(error, OSError) else describe_crash(error))
        code = 2
    try:
        sys.stdout.flush()
    except OSError:  # or Python would try again as it exits, and print the error
        with contextlib.suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(code)
