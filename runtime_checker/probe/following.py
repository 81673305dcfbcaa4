"""Follows the calls of plain Python functions, with one profile function for all who ask."""

from __future__ import annotations

import dis
import gc
import inspect
import sys
from types import FrameType, FunctionType
from typing import Any

from runtime_checker.probe import values
from runtime_checker.probe.observer import Reporter

RESUMES = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class Follower(Reporter):
    """Hears of the calls on the thread that started it. Its faults never reach the program."""

    def follows(self, filename: str) -> bool:
        """Says whether it wants the calls of this file's functions. It is asked once for each file."""
        raise NotImplementedError

    def on_enter(self, frame: FrameType) -> None:
        """A function is about to run its first line."""

    def on_leave(self, frame: FrameType, result: Any) -> None:
        """A function returns, yields or raises."""


_followers: list[Follower] = []
_by_file: dict[str, list[Follower]] = {}


def is_free() -> bool:
    """Whether `start` would take no profiler of the program's away."""
    return sys.getprofile() in (None, _profile)


def start(follower: Follower) -> None:
    _followers.append(follower)
    _by_file.clear()
    sys.setprofile(_profile)


def stop(follower: Follower) -> bool:
    """Returns False if a profiler has taken over, so that the follower has missed calls."""
    is_in_place = sys.getprofile() is _profile
    if follower in _followers:
        _followers.remove(follower)
        _by_file.clear()
    if is_in_place and not _followers:
        sys.setprofile(None)
    return is_in_place


def _profile(frame: FrameType, event: str, result: Any) -> None:
    if event != "call" and event != "return":
        return
    filename = frame.f_code.co_filename
    try:
        followers = _by_file.get(filename)
        if followers is None:
            followers = _by_file[filename] = [one for one in _followers if one.follows(filename)]
        for follower in followers:
            try:
                follower.on_enter(frame) if event == "call" else follower.on_leave(frame, result)
            except RecursionError:
                raise
            except Exception as error:
                follower.on_fault(error)
        if followers and (frame.f_code.co_freevars or frame.f_code.co_cellvars):
            # Before 3.13, Python writes these back, and stale ones would undo another thread's `nonlocal`.
            frame.f_locals  # noqa: B018
    except RecursionError:
        pass  # The program's own recursion, which it will meet in a moment.


def arguments_of(frame: FrameType) -> tuple[list[Any], dict[str, Any]]:
    """Returns the positional and keyword arguments of a frame that has just been entered."""
    names, more, keywords, known = inspect.getargvalues(frame)
    count = frame.f_code.co_argcount
    args = [*(known[name] for name in names[:count]), *(known[more] if more else ())]
    return args, {**{name: known[name] for name in names[count:]}, **(known[keywords] if keywords else {})}


def is_method(frame: FrameType) -> bool:
    return frame.f_code.co_argcount > 0 and frame.f_code.co_varnames[0] in ("self", "cls")


def has_returned(frame: FrameType) -> bool:
    """Tells a frame that returns from one that raises."""
    return dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN")


def function_of(frame: FrameType) -> FunctionType | None:
    """Finds the function that a frame runs. A class's body and a module have none."""
    name = frame.f_code.co_name
    owner = frame.f_locals.get("self") if is_method(frame) else None
    for named in (frame.f_globals.get(name), values.class_attribute(type(owner), name)):
        if runs_in(named, frame):
            return named
    return next((held for held in gc.get_referrers(frame.f_code) if runs_in(held, frame)), None)  # Slow.


def runs_in(function: object, frame: FrameType) -> bool:
    """Of several closures with one code, only one has the frame's free variables."""
    if type(function) is not FunctionType or function.__code__ is not frame.f_code:
        return False
    names = frame.f_code.co_freevars
    return all(
        values.follow(cell, [("attribute", "cell_contents")]) is frame.f_locals.get(name, values.UNKNOWN)
        for name, cell in zip(names, function.__closure__ or ())  # noqa: B905
    )
