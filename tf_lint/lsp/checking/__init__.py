"""The inside of a `Worker`: it reads questions from standard input, and answers them with the engine."""

from __future__ import annotations

import gc
import os
import pickle
import signal
import sys
from collections.abc import Callable
from typing import BinaryIO

from tf_lint.crashes import describe_crash
from tf_lint.lsp.checking.fixes import fix_all, remedies
from tf_lint.lsp.checking.session import Session
from tf_lint.lsp.checking.surveys import alone, with_callers
from tf_lint.lsp.worker import CheckFailedError
from tf_lint.rules import all_rules
from tf_lint.source.stack import on_big_stack

JOBS: dict[str, Callable[..., object]] = {
    "alone": alone,
    "with_callers": with_callers,
    "remedies": remedies,
    "fix_all": fix_all,
}
_MOST_GROWTH = 1.3


def serve() -> None:
    """Returns when the server has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    all_rules()
    gc.freeze()
    # A stray `print` must not get among the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    on_big_stack(lambda: _answer(sys.stdin.buffer, answers))


def _answer(questions: BinaryIO, answers: BinaryIO) -> None:
    session, blocks = Session(), 0
    while True:
        try:
            job, request, arguments = pickle.load(questions)
        except (EOFError, pickle.UnpicklingError):
            return
        try:
            session.enter(request)
            answer = JOBS[job](session, *arguments)
        except Exception as error:
            answer = CheckFailedError(describe_crash(error))
        try:
            answers.write(pickle.dumps(answer))
            answers.flush()
        except BrokenPipeError:
            return
        # Collecting after the answer keeps it out of the user's wait. Old trees need a full pass.
        gc.collect(0)
        if sys.getallocatedblocks() > blocks * _MOST_GROWTH:
            gc.collect()
            blocks = sys.getallocatedblocks()
