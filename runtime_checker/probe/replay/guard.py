"""Keeps a replay from changing anything outside the process."""

from __future__ import annotations

import _io
import contextlib
import functools
import logging
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from runtime_checker.probe import internals
from runtime_checker.probe.events import RefusalKind
from runtime_checker.probe.plan import Plan
from runtime_checker.probe.replay import confinement, op_guard, open_files, refusals
from runtime_checker.probe.replay.patching import live, one_search, patched
from runtime_checker.probe.replay.refusals import DeclinedError, guarded, refuse

__all__ = ["DeclinedError", "guarded", "raised"]

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# Audit events, with the positions of the paths that they change.
_CHANGES_PATHS = {
    **dict.fromkeys(("open", "os.mkdir", "os.remove", "os.rmdir", "os.truncate", "shutil.rmtree"), (0,)),
    **dict.fromkeys(("os.chmod", "os.chown", "os.utime", "os.setxattr", "sqlite3.connect"), (0,)),
    **dict.fromkeys(("os.rename", "os.link"), (0, 1)),
    "os.symlink": (1,),
}
_STARTS = ("system", "exec", "fork", "forkpty", "posix_spawn", "spawn", "startfile")
_ALWAYS_REFUSED: dict[str, RefusalKind] = {
    **{f"socket.{name}": "network" for name in ("connect", "bind", "sendto", "sendmsg", "getaddrinfo")},
    **{f"os.{name}": "process" for name in (*_STARTS, "kill", "killpg")},
    "subprocess.Popen": "process",
    "syslog.syslog": "network",
}
_AUDITED = frozenset((*_CHANGES_PATHS, *_ALWAYS_REFUSED))
# Calls that raise no audit event, by module.
_UNAUDITED: tuple[tuple[str, RefusalKind, tuple[str, ...]], ...] = (
    (
        "socket",
        "network",
        ("socket.send", "socket.sendall", "socket.sendfile", "socket.recv", "socket.recv_into"),
    ),
    ("ssl", "network", ("SSLSocket.send", "SSLSocket.write", "SSLSocket.read")),
    ("multiprocessing.util", "process", ("spawnv_passfds",)),
    ("multiprocessing.queues", "process", ("Queue.put", "JoinableQueue.put", "SimpleQueue.put")),
    ("multiprocessing.connection", "process", ("Connection.send", "Connection.send_bytes")),
    ("h5py", "file", ("Dataset.__setitem__", "Dataset.resize", "Group.__setitem__", "Group.create_dataset")),
    ("tensorflow", "file", ("io.TFRecordWriter.write",)),
)


@contextlib.contextmanager
def raised(folder: str, plan: Plan) -> Iterator[None]:
    """Holds for all replays together, so that the program's daemon threads find no gap between two."""
    folders = [path for path in (folder, plan.export_folder) if path and os.path.isdir(path)]
    with contextlib.ExitStack() as stack:
        # It is too late for AutoGraph to remove its files at exit.
        stack.enter_context(patched(tempfile, "tempdir", tempfile.mkdtemp(prefix="replay-", dir=folder)))
        stack.enter_context(patched(sys, "dont_write_bytecode", True))
        stack.enter_context(open_files.silenced())
        if not plan.repeat_side_effects:
            refusals.bystanders.update(thread for thread in threading.enumerate() if _is_the_programs(thread))
            stack.enter_context(patched(logging.Logger, "callHandlers", lambda *_: None))
            stack.enter_context(confinement.allowing([*folders, *filter(None, [plan.profile])]))
            with one_search(*_guarded_classes()):
                stack.enter_context(open_files.disconnected(folders))
                stack.enter_context(op_guard.checking_ops())
                _PythonGuard(folders, stack).start()
        yield


def _guarded_classes() -> list[type]:
    """Lists the classes whose instances the guards look for."""
    connections = [sys.modules["sqlite3"].Connection] if "sqlite3" in sys.modules else []
    return [_io._IOBase, tf.summary.SummaryWriter, tf.data.Dataset, internals.GFile, np.memmap, *connections]


def _is_the_programs(thread: threading.Thread) -> bool:
    """TensorFlow's own threads, on which a `py_function` runs, show as dummies."""
    return thread is not threading.current_thread() and type(thread).__name__ != "_DummyThread"


class _PythonGuard:
    def __init__(self, folders: list[str], stack: contextlib.ExitStack) -> None:
        self._folders = tuple(os.path.realpath(folder) + os.sep for folder in folders)
        self._stack = stack

    def start(self) -> None:
        for module, kind, paths in _UNAUDITED:
            for path in paths:
                self._check_before(module, path, functools.partial(_refuse_call, kind, path))
        for module, path, positions in internals.FILE_CHANGERS:
            self._check_before(module, path, functools.partial(self._check_paths, positions))
        self._check_before("h5py", "File.__init__", self._check_hdf5)
        self._guard_open_objects()
        # An audit hook stays, and then still holds back daemon threads and a replay that never returned.
        free_threads: set[int] = set()

        def hook(event: str, args: tuple[Any, ...]) -> None:
            if event in _AUDITED and threading.get_ident() not in free_threads:
                self._check_event(event, args)

        sys.addaudithook(hook)
        self._stack.callback(free_threads.add, threading.get_ident())

    def _check_before(self, module: str, path: str, check: Callable[..., None]) -> None:
        if module not in sys.modules:
            return
        *owners, name = path.split(".")
        owner = functools.reduce(getattr, owners, sys.modules[module])
        original = getattr(owner, name)

        def checked(*args: Any, **kwargs: Any) -> Any:
            check(*args, **kwargs)
            return original(*args, **kwargs)

        self._stack.enter_context(patched(owner, name, checked))

    def _guard_open_objects(self) -> None:
        for file in live(internals.GFile):
            self._stack.enter_context(patched(file, "write", len))
        for array in live(np.memmap):
            array.flags.writeable = array.flags.writeable and array.mode == "c"
        if sqlite := sys.modules.get("sqlite3"):
            reads = (sqlite.SQLITE_SELECT, sqlite.SQLITE_READ, sqlite.SQLITE_FUNCTION)
            for connection in live(sqlite.Connection):
                with contextlib.suppress(sqlite.Error):  # It is closed, or belongs to another thread.
                    connection.set_authorizer(
                        lambda action, *_: 0 if action in reads else refuse("file", "SQLite")
                    )

    def _check_event(self, event: str, args: tuple[Any, ...]) -> None:
        if event in _ALWAYS_REFUSED:
            refuse(_ALWAYS_REFUSED[event], event)
        if event in ("os.remove", "os.rmdir") and args[1] not in (None, -1):
            args = (os.path.join(f"/dev/fd/{args[1]}", os.fsdecode(args[0])),)
        only_reads = event == "open" and not args[2] & _WRITING
        if not only_reads and not (event == "os.mkdir" and os.path.isdir(args[0])):
            self._check_paths(_CHANGES_PATHS[event], *args)

    def _check_hdf5(self, file: Any, name: Any, mode: str = "r", *_: Any, **__: Any) -> None:
        if mode != "r":
            self._check_paths((0,), name)

    def _check_paths(self, positions: tuple[int, ...], /, *args: Any, **kwargs: Any) -> None:
        given = (*args, *kwargs.values())
        paths = (given[position] for position in positions)
        for name in (os.fsdecode(path) for path in paths if isinstance(path, (str, bytes, os.PathLike))):
            is_ours = "://" not in name and (os.path.realpath(name) + os.sep).startswith(self._folders)
            if not is_ours and name not in (os.devnull, ":memory:"):
                refuse("file", "")


def _refuse_call(kind: RefusalKind, name: str, /, *_: Any, **__: Any) -> None:
    refuse(kind, name)
