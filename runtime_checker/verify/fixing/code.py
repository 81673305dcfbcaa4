"""Finds the code behind a function or a call that a run saw, and words the edits to it."""

from __future__ import annotations

import ast
import contextlib
import os
import re
import time
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path

from runtime_checker.linter import (
    LINE_ENDING,
    Edit,
    Linter,
    Position,
    UnreadableError,
    decode_python,
    read_bytes,
)
from runtime_checker.probe.events import Place
from runtime_checker.probe.frames import is_library
from runtime_checker.records.sources import first_line
from runtime_checker.verify.fixing import integers
from runtime_checker.verify.fixing.result import Edits, NoEditError

Definition = ast.FunctionDef | ast.Lambda

_REPEATERS = Definition | ast.For | ast.ListComp | ast.DictComp
_LINE_LENGTH = 100
_UNREADABLE = (UnreadableError, OSError, SyntaxError, ValueError, RecursionError)
_STRING_OR_TF = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\btf(?=\.)""")


class CodeFile:
    def __init__(self, filename: str, data: bytes) -> None:
        self.filename = filename
        self.data = data
        self._text = decode_python(data)[0]
        self._lines = LINE_ENDING.split(self._text)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self._tree = ast.parse(self._text)
        self._imports = list(self._find_imports())

    def definition_at(self, line: int) -> Definition | None:
        """Python counts a function from its first decorator."""
        found = [
            node for node in ast.walk(self._tree) if isinstance(node, Definition) and line == first_line(node)
        ]
        return found[0] if len(found) == 1 else None

    def calls_at(self, line: int) -> list[ast.Call]:
        calls = (node for node in ast.walk(self._tree) if isinstance(node, ast.Call))
        return [call for call in calls if call.lineno <= line <= (call.func.end_lineno or 0)]

    def is_method(self, definition: ast.FunctionDef) -> bool:
        return any(
            isinstance(node, ast.ClassDef) and definition in node.body for node in ast.walk(self._tree)
        )

    def uses_of(
        self, names: Collection[str], is_attribute: bool, counts_mentions: bool
    ) -> Iterator[tuple[str, int, int]]:
        """Unless the function `is_attribute` of an object, `env.step(...)` is no use of `step`."""
        for node in ast.walk(self._tree):
            if isinstance(node, ast.Call):
                named = node.func
            elif (
                counts_mentions
                and isinstance(node, ast.Name | ast.Attribute)
                and isinstance(node.ctx, ast.Load)
            ):
                named = node
            else:
                continue
            callee = named
            if isinstance(callee, ast.Attribute) and callee.attr == "get_concrete_function":
                callee = callee.value
            imported = self.imported_as(callee)
            is_named = (imported or ast.unparse(callee)).rpartition(".")[2] in names
            is_tensorflows = imported.startswith(("tensorflow.", "keras.", "numpy."))
            if is_named and not is_tensorflows and (imported or is_attribute or isinstance(callee, ast.Name)):
                yield self.filename, node.lineno, named.end_lineno or 0

    def names_assigned_at(self, line: int) -> set[str]:
        """Returns `self.step` for `self.step = tf.function(...)`."""
        found = (
            node for node in ast.walk(self._tree) if isinstance(node, ast.Assign) and node.lineno == line
        )
        direct = (node for node in found if isinstance(node.value, ast.Call) and self.is_maker(node.value))
        return {ast.unparse(target) for node in direct for target in node.targets}

    def is_maker(self, node: ast.expr) -> bool:
        """Whether it names or calls `tf.function`."""
        name = self.imported_as(node.func if isinstance(node, ast.Call) else node)
        return name.startswith("tensorflow.") and name.endswith(".function")

    def takes_one_function(self, call: ast.Call) -> bool:
        """A parameter or a loop's variable, as in `lambda f: tf.function(f)`, stands for many."""
        varying = set()
        for node in ast.walk(self._tree):
            if isinstance(node, _REPEATERS) and call in ast.walk(node):
                inside = list(ast.walk(node))
                varying |= {part.arg for part in inside if isinstance(part, ast.arg)}
                loops = (part.target for part in inside if isinstance(part, ast.For | ast.comprehension))
                varying |= {ast.unparse(name) for target in loops for name in ast.walk(target)}
        return bool(call.args) and ast.unparse(call.args[0]) not in varying

    def is_always_int(self, node: ast.expr) -> bool:
        return integers.is_always_int(node, self._tree)

    def span(self, node: ast.expr) -> tuple[Position, Position]:
        return self._start(node), self._end(node)

    def imported_as(self, node: ast.expr) -> str:
        """The dotted name with its first word looked up in the imports, as in `tensorflow.function`."""
        first, dot, rest = ast.unparse(node).partition(".")
        return next((f"{full}{dot}{rest}" for name, full, _ in self._imports if name == first), "")

    def has_name_before(self, name: str, line: int) -> bool:
        bound = (
            getattr(node, "asname", None) or getattr(node, "name", None) or getattr(node, "id", None)
            for node in ast.walk(self._tree)
            if isinstance(node, ast.ClassDef | ast.alias | ast.Name) and node.lineno < line
        )
        return name in bound

    def with_keyword(self, maker: ast.expr, signature: str) -> Edits:
        """Gives `input_signature` to `tf.function`, which `maker` names or calls."""
        tf, imports = self._tensorflow(maker.lineno)
        signature = _STRING_OR_TF.sub(lambda match: tf if match[0] == "tf" else match[0], signature)
        given: list[ast.expr | ast.keyword] = (
            [*maker.args, *maker.keywords] if isinstance(maker, ast.Call) else []
        )
        if any(isinstance(part, ast.keyword) and part.arg in (None, "input_signature") for part in given):
            raise NoEditError("its `tf.function` may be given an `input_signature` already")
        if given and "#" in self._source(maker):  # Laying it out anew would lose the comment.
            end = self._end(given[-1])
            return (*imports, (self.filename, Edit(f", input_signature={signature}", end, end)))
        callee = self._source(maker.func if isinstance(maker, ast.Call) else maker)
        arguments = list(map(self._source, given))
        text = f"{callee}({', '.join([*arguments, f'input_signature={signature}'])})"
        if self._start(maker).column + len(text) > _LINE_LENGTH:
            line = self._lines[maker.lineno - 1]
            margin = line[: len(line) - len(line.lstrip())]
            step = "\t" if "\t" in margin else "    "
            listed = ast.parse(signature, mode="eval").body
            specs = [ast.get_source_segment(signature, spec) for spec in getattr(listed, "elts", ())]
            rows = [f"{argument}," for argument in arguments]
            rows += ["input_signature=[", *(f"{step}{spec}," for spec in specs), "],"]
            text = "".join([f"{callee}(\n", *(f"{margin}{step}{row}\n" for row in rows), f"{margin})"])
        return (*imports, (self.filename, Edit(text, self._start(maker), self._end(maker))))

    def with_decorator(self, definition: ast.FunctionDef) -> Edits:
        """Puts `@tf.function` right above the `def`."""
        tf, imports = self._tensorflow(definition.lineno)
        margin, start = (
            self._lines[definition.lineno - 1][: definition.col_offset],
            Position(definition.lineno, 1),
        )
        return (*imports, (self.filename, Edit(f"{margin}@{tf}.function\n", start, start)))

    def always_imports_tensorflow(self, line: int) -> bool:
        """Whether a decorator on this line can count on TensorFlow wherever the file is imported."""
        optional = [
            node
            for node in ast.walk(self._tree)
            if isinstance(node, Definition | ast.If | ast.Try) and (node.end_lineno or 0) < line
        ]
        found = [
            not any(statement in ast.walk(node) for node in optional)
            for _, full, statement in self._imports
            if full.partition(".")[0] == "tensorflow" and statement.lineno < line
        ]
        return bool(found) and all(found)

    def as_tensor(self, argument: ast.expr, dtype: str) -> Edits:
        tf, imports = self._tensorflow(argument.lineno)
        text = f"{tf}.constant({self._source(argument)}, {tf}.{dtype})"
        return (*imports, (self.filename, Edit(text, self._start(argument), self._end(argument))))

    def _find_imports(self) -> Iterator[tuple[str, str, ast.stmt]]:
        for node in ast.walk(self._tree):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    top = alias.name.partition(".")[0]
                    yield alias.asname or top, alias.name if alias.asname else top, node
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    yield alias.asname or alias.name, f"{node.module}.{alias.name}", node

    def _tensorflow(self, line: int) -> tuple[str, Edits]:
        """TensorFlow's name in this file, and the import that it needs if there is none."""
        earlier = [entry for entry in self._imports if entry[2].lineno < line]
        nodes = list(ast.walk(self._tree))
        # An import inside another function is out of reach, and a variable of the same name may hide one.
        elsewhere = [node for node in nodes if isinstance(node, Definition) and (node.end_lineno or 0) < line]
        variables = {node.arg for node in nodes if isinstance(node, ast.arg)}
        variables |= {
            node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        }
        for name, full, statement in earlier:
            is_in_reach = name not in variables and not any(statement in ast.walk(node) for node in elsewhere)
            if is_in_reach and full in ("tensorflow", "tensorflow.compat.v1", "tensorflow.compat.v2"):
                return name, ()
        rows = [node.end_lineno or 0 for _, _, node in earlier if node in self._tree.body]
        if not rows or "tf" in variables or self.has_name_before("tf", len(self._lines) + 1):
            raise NoEditError("its file needs `import tensorflow as tf` at the top, and no other `tf`")
        below = Position(max(rows) + 1, 1)
        return "tf", ((self.filename, Edit("import tensorflow as tf\n", below, below)),)

    def _source(self, node: ast.AST) -> str:
        return LINE_ENDING.sub("\n", ast.get_source_segment(self._text, node) or "")

    def _start(self, node: ast.expr) -> Position:
        return self._position(node.lineno, node.col_offset)

    def _end(self, node: ast.expr | ast.keyword) -> Position:
        return self._position(node.end_lineno or 0, node.end_col_offset or 0)

    def _position(self, row: int, utf8_offset: int) -> Position:
        return Position(row, len(self._lines[row - 1].encode()[:utf8_offset].decode()) + 1)


class Code:
    """The user's files, each read once. `began` is when the run started, in seconds since 1970."""

    def __init__(self, began: float, linter: Linter) -> None:
        self._began = began
        self._linter = linter
        self.files: dict[str, CodeFile] = {}

    def uses_of(
        self, names: Collection[str], home: str, is_attribute: bool, counts_mentions: bool = False
    ) -> list[tuple[str, int, int]]:
        """Finds what may call a function of these names, in its file and in those that import that."""
        uses: list[tuple[str, int, int]] = []
        for path in (home, *sorted(map(os.path.realpath, self._linter.callers_of([Path(home)])))):
            with contextlib.suppress(*_UNREADABLE):  # The linter explains a file that it cannot read.
                uses += CodeFile(path, read_bytes(path)).uses_of(names, is_attribute, counts_mentions)
        return uses

    def at(self, place: Place) -> CodeFile:
        name = place.filename
        if name not in self.files:
            self.files[name] = self._read(name)
        return self.files[name]

    def _read(self, name: str) -> CodeFile:
        short = os.path.basename(name)
        if name.startswith("<") or name.endswith(".ipynb") or is_library(name):
            raise NoEditError(f"{short} is not a Python file of the project")
        if self._linter.is_excluded(Path(name)):
            raise NoEditError(f"the settings exclude {short}")
        try:
            file = CodeFile(name, read_bytes(name))
            if self._began < os.stat(name).st_mtime <= time.time():
                raise NoEditError(f"{short} changed during the run")
        except _UNREADABLE as error:
            raise NoEditError(f"{short}: {error}") from error
        if not os.access(name, os.W_OK):
            raise NoEditError(f"{short} is read-only")
        return file
