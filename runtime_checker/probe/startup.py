"""The probe's entry point. Until the program imports TensorFlow, it only says that it is there."""

from __future__ import annotations

import atexit
import builtins
import contextlib
import os
import sys
from importlib import import_module
from typing import NoReturn

from runtime_checker.probe import interruption
from runtime_checker.probe.ending import note_ending
from runtime_checker.probe.events import CannotRun, TensorFlowMissing
from runtime_checker.probe.journal import FileJournal, Journal
from runtime_checker.probe.plan import Plan
from runtime_checker.probe.post_import import after_import
from runtime_checker.probe.replay import schedule, teardown


def start(folder: str) -> None:
    try:
        plan = Plan.read(folder)
        journal = FileJournal(folder)
    except FileNotFoundError:
        return  # A background process, which started just as the run ended.
    teardown.postpone()
    atexit.register(note_ending, journal, "replays")  # Exit handlers run from last to first.
    schedule.start(folder, plan, journal)
    if plan.has_timeout:
        interruption.listen(folder)
    if plan.notebook:
        vars(builtins).setdefault("display", print)  # Notebooks use it without an import.

    def attach() -> None:
        try:
            import_module("runtime_checker.probe.internals")  # First, since it checks the version.
            if plan.device == "cpu":
                import_module("runtime_checker.probe.devices").hide_gpus()
            import_module("runtime_checker.probe.attachment").attach(
                plan, journal, lambda message: _give_up(journal, message)
            )
        except Exception as error:
            is_explained = type(error).__module__.startswith("runtime_checker.")
            _give_up(
                journal, str(error) if is_explained else f"could not hook into this TensorFlow: {error!r}"
            )

    after_import("tensorflow", attach, lambda: journal.emit(TensorFlowMissing(sys.executable)))


def _give_up(journal: Journal, message: str) -> NoReturn:
    journal.emit(CannotRun(message))
    with contextlib.suppress(Exception):
        sys.stdout.flush()
    os._exit(2)
