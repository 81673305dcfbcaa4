"""A source file, with what its syntax alone shows.

Some questions must be answered before the file is parsed. They are asked of its code without the comments
and strings, so that no prose can change a finding.
"""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from tf_lint.analysis import naming
from tf_lint.source.imports import Import, import_statements
from tf_lint.source.lexing import COMMENT, STRING

if TYPE_CHECKING:
    import libcst as cst

    from tf_lint.analysis.footprint import Footprint
    from tf_lint.analysis.syntax import Compound, Definition, Facts
    from tf_lint.source.file import SourceFile

_PROSE = re.compile(f"{STRING}|{COMMENT}")
_COMMENT_OR_STRING = re.compile(f"({STRING})|{COMMENT}")
_SIGN_OF_TRACING = re.compile(
    r"function(?<!print_function)[ \t]*(\(|$)|\.\s*(map|fit|predict)\s*\(|def\s+(call|train_step)\b",
    re.MULTILINE,
)
_TEST_FOLDERS = {"test", "tests"}
_TEST_CASE = re.compile(r"\btest\.TestCase\b")
_FROM_IMPORT = re.compile(r"from[\s.][\w.]*?\b(\w+)\s+import\b\s*(\([^()]*\)|.*)")
_TENSORFLOW_IMPORT = re.compile(
    r"^import\s+(?:[\w. ]+,\s*)*tensorflow(?:(?:\.compat\.v2)?\s+as\s+(\w+))?\s*(?:$|[,;])", re.MULTILINE
)
_TELLING_MEMBER = re.compile(
    r"(?<![\w.])(?:(tf)\.(?:function|keras|GradientTape|Variable|Tensor|data\.Dataset|reduce_\w+|nn|math|cast)"
    r"|(keras)\.(?:layers|Layer|Model|Sequential|Input))\b"
)
_KERAS_IMPORT = re.compile(
    r"^(import\s+(keras|tensorflow\.keras\s+as\s+keras)|from\s+tensorflow\s+import\s+keras)\s*(?:$|[,;])",
    re.MULTILINE,
)
_GLOBAL = re.compile(r"\bglobal\b([\w, \t]+)")
_VERSION = re.compile(r"""\b__version__\b|\.(VERSION\b|version\s*\()|keras, ["'](version|ops)["']""")
_WORDS_OF_VERSION = ("version", "VERSION", "keras, ")
_HINT_OF_VERSION = re.compile(r"(?<!con)version|(tf|keras)_?v?\d|(attr|dir)\((tf|tensorflow|keras|k)\b")
_REFUSAL = re.compile(r"\b(raise|assert)\b")


def without_prose(text: str) -> str:
    return _PROSE.sub("", text)


class CodeFile:
    def __init__(self, source: SourceFile) -> None:
        self.source = source
        self.path = source.path
        self._mentioned: dict[tuple[str, ...], bool] = {}
        self._facts: dict[int, Facts] = {}
        self._footprints: dict[int, Footprint] = {}
        self._assignments: dict[int, dict[str, list[cst.CSTNode]]] = {}

    def facts_of(self, node: Compound) -> Facts:
        found = self._facts.get(id(node))  # LibCST's own hash is the same, but slow
        if found is None:
            from tf_lint.analysis.syntax import Facts  # loads LibCST

            found = self._facts[id(node)] = Facts(node)
        return found

    def footprint_of(self, node: Definition) -> Footprint:
        found = self._footprints.get(id(node))
        if found is None:
            from tf_lint.analysis.footprint import footprint_of

            body = self.source.tree.code_for_node(node.body)
            is_lambda = type(node).__name__ == "Lambda"
            found = self._footprints[id(node)] = footprint_of(f"({body})" if is_lambda else body)
        return found

    def assignments_in(self, owner: Compound | cst.Module) -> dict[str, list[cst.CSTNode]]:
        """For each name, the statements of a function or of the module that assign to it."""
        found = self._assignments.get(id(owner))
        if found is None:
            from tf_lint.analysis.assigned import assignments_in

            found = self._assignments[id(owner)] = assignments_in(owner)
        return found

    @cached_property
    def code(self) -> str:
        return without_prose(self.source.text)

    @cached_property
    def _imports(self) -> list[Import]:
        return list(import_statements(self.source.text))

    def imports(self, library: str) -> bool:
        return library in self.source.text and any(
            not each.level and each.module.partition(".")[0] == library for each in self._imports
        )

    @cached_property
    def imported_names(self) -> list[tuple[int, str]]:
        """Each dotted name that may be an imported module, after the number of its leading dots."""
        found = (
            (level, name)
            for level, module, member in self._imports
            for name in (module, f"{module}.{member}".strip("."))
        )
        return list(dict.fromkeys(found))

    @cached_property
    def is_notebook(self) -> bool:
        return self.source.has_cells

    @cached_property
    def is_test(self) -> bool:
        if naming.is_test_module(self.path.stem):
            return True
        return not _TEST_FOLDERS.isdisjoint(self.path.parent.parts) and (
            self.imports("pytest") or self.imports("unittest") or _TEST_CASE.search(self.code) is not None
        )

    @cached_property
    def is_for_another_framework(self) -> bool:
        return (self.imports("torch") or self.imports("jax")) and not self.imports("tensorflow")

    @cached_property
    def may_trace(self) -> bool:
        return _SIGN_OF_TRACING.search(self.code) is not None

    @cached_property
    def may_refuse_a_version(self) -> bool:
        """Whether importing it may raise on some release of Keras or TensorFlow."""
        return self.reads_version and self.imports_keras and _REFUSAL.search(self.code) is not None

    def mentions_any(self, words: tuple[str, ...]) -> bool:
        if words not in self._mentioned:
            self._mentioned[words] = any(map(self.mentions, words))
        return self._mentioned[words]

    @cached_property
    def may_test_version(self) -> bool:
        """Whether its tests are worth trying as tests of a library's version."""
        return self.reads_version or _HINT_OF_VERSION.search(self.code.lower()) is not None

    @cached_property
    def reads_version(self) -> bool:
        text = self.source.text
        return any(word in text for word in _WORDS_OF_VERSION) and _VERSION.search(text) is not None

    def uses_as_library(self, name: str) -> bool:
        """Whether `tf` or `keras` has members here that no other object of that name would have."""
        return name in self._used_as_libraries

    @cached_property
    def _used_as_libraries(self) -> set[str]:
        return {match[1] or match[2] for match in _TELLING_MEMBER.finditer(self.code)}

    def mentions(self, word: str) -> bool:
        """Whether the word occurs outside comments. Use it only to choose what to walk or forget."""
        return word in self.source.text and word in _COMMENT_OR_STRING.sub(r"\1", self.source.text)

    @cached_property
    def imports_keras(self) -> bool:
        return self.imports("keras") or self.imports("tensorflow")

    def is_plain_test(self, name: str, body: cst.CSTNode) -> bool:
        """Whether a function is a test with no sign of tracing. Running it shows its errors anyway."""
        if not (self.is_test and naming.is_test_function(name)):
            return False
        return _SIGN_OF_TRACING.search(without_prose(self.source.tree.code_for_node(body))) is None

    @cached_property
    def rebound_modules(self) -> set[str]:
        """The module names that an import hides, such as `train` in `from .train import train`."""
        imports = _FROM_IMPORT.findall(self.code)
        return {module for module, names in imports if module in re.findall(r"\w+", names)}

    @cached_property
    def global_names(self) -> set[str]:
        """The names that some function declares `global`."""
        return {name for names in _GLOBAL.findall(self.code) for name in re.findall(r"\w+", names)}

    @cached_property
    def binds_keras(self) -> bool:
        """Whether the whole file has Keras under the name `keras`."""
        return _KERAS_IMPORT.search(self.code) is not None

    @cached_property
    def tensorflow_name(self) -> str | None:
        """What the whole file calls the `tensorflow` module, if it imports that."""
        match = _TENSORFLOW_IMPORT.search(self.code)
        return match and (match[1] or "tensorflow")
