"""Places in the user's code. Rules point at code and quote it through these, never through the tree."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import libcst as cst

    from tf_lint.analysis.syntax import Compound, Facts
    from tf_lint.finding import Span
    from tf_lint.source.file import SourceFile

LONGEST_QUOTE = 60

_ATOMS = ("Name", "Attribute", "Call", "Subscript", "Integer", "Float", "List")
_TEST_FILE = re.compile(r"test_.*|.*_test(s|_lib|_utils?|_base)?|tests?|conftest")
_SIGN_OF_TRACING = re.compile(
    r"function(?<!print_function)[ \t]*([(#]|$)|\.\s*(map|fit|predict)\s*\(|def\s+(call|train_step)\b",
    re.MULTILINE,
)
_TEST_FOLDERS = {"test", "tests"}
_TEST_FRAMEWORK = re.compile(r"^\s*(import|from)\s+(pytest|unittest)\b|\btest\.TestCase\b", re.MULTILINE)
_FROM_IMPORT = re.compile(r"from[\s.][\w.]*?\b(\w+)\s+import\b\s*(\([^()]*\)|.*)")
_TENSORFLOW_IMPORT = re.compile(
    r"^import\s+(?:[\w. ]+,\s*)*tensorflow(?:(?:\.compat\.v2)?\s+as\s+(\w+))?\s*(?:$|[,#;])", re.MULTILINE
)


class CodeFile:
    """A source file, with what has been learnt from its syntax alone."""

    def __init__(self, source: SourceFile) -> None:
        self.source = source
        self.path = source.path
        self._facts: dict[int, Facts] = {}

    def facts_of(self, node: Compound) -> Facts:
        found = self._facts.get(id(node))  # LibCST's own hash is the same, but slow
        if found is None:
            from tf_lint.analysis.syntax import Facts  # loads LibCST

            found = self._facts[id(node)] = Facts(node)
        return found

    @cached_property
    def is_test(self) -> bool:
        if _TEST_FILE.fullmatch(self.path.stem):
            return True
        in_test_folder = not _TEST_FOLDERS.isdisjoint(self.path.parent.parts)
        return in_test_folder and bool(_TEST_FRAMEWORK.search(self.source.text))

    @cached_property
    def may_trace(self) -> bool:
        return _SIGN_OF_TRACING.search(self.source.text) is not None

    def is_plain_test(self, name: str, body: cst.CSTNode) -> bool:
        """A test whose text shows no sign of tracing. What raises in one, running it shows."""
        if not (self.is_test and name.startswith("test")):
            return False
        return _SIGN_OF_TRACING.search(self.source.tree.code_for_node(body)) is None

    @cached_property
    def rebound_modules(self) -> set[str]:
        """Names such as the `train` of `from .train import train`."""
        imports = _FROM_IMPORT.findall(self.source.text)
        return {module for module, names in imports if module in re.findall(r"\w+", names)}

    @cached_property
    def tensorflow_name(self) -> str | None:
        """What the whole file calls the `tensorflow` module, if it imports that."""
        match = _TENSORFLOW_IMPORT.search(self.source.text)
        return match and (match[1] or "tensorflow")


@dataclass(slots=True, unsafe_hash=True)
class Site:
    file: CodeFile
    node: cst.CSTNode

    @property
    def code(self) -> str:
        """The exact text, without the node's own parentheses."""
        return self.file.source.code(self.node)

    @property
    def text(self) -> str:
        """The text on one short line, for a message."""
        text = re.sub(r"(?<=[(\[]) |,? (?=[)\]])", "", " ".join(self._regenerated.split()))
        return text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 3] + "..."

    @property
    def _regenerated(self) -> str:
        """Much quicker than `code`, which needs positions, but it may lose some white space."""
        text = self.file.source.tree.code_for_node(self.node)
        for _ in getattr(self.node, "lpar", ())[self._kind in ("Tuple", "GeneratorExp") :]:
            text = text[1:-1].strip()
        return text

    @property
    def span(self) -> Span:
        return self.file.source.span(self.node)

    @property
    def tf(self) -> str:
        """The name to use for TensorFlow in advice."""
        return self.file.tensorflow_name or "tf"

    @property
    def is_name(self) -> bool:
        return self._kind == "Name"

    @property
    def is_sequence(self) -> bool:
        return self._kind in ("Tuple", "List")

    @property
    def is_choice(self) -> bool:
        return self._kind in ("BooleanOperation", "IfExp")

    @property
    def is_parenthesized(self) -> bool:
        return bool(getattr(self.node, "lpar", None))

    @property
    def is_followed_by_dot(self) -> bool:
        span = self.span
        line = self.file.source.written_lines(span.cell)[span.end_location.row - 1]
        return line[span.end_location.column - 1 :].lstrip(") ").startswith(".")

    @property
    def enclosed_code(self) -> str:
        """The text, in parentheses unless it is safe as an operand without them."""
        return self.code if self._kind in _ATOMS else f"({self.code})"

    @property
    def _kind(self) -> str:
        return type(self.node).__name__

    def assigns_only(self, target: Site) -> bool:
        """Whether this is a plain or augmented assignment to that target and nothing else."""
        targets = [each.target for each in getattr(self.node, "targets", ())]
        return self._kind == "AugAssign" or (len(targets) == 1 and targets[0] is target.node)

    def elements(self) -> list[Site]:
        return [Site(self.file, each.value) for each in getattr(self.node, "elements", ())]

    @property
    def callee(self) -> Site:
        """Of a call, what is called. Anything else is its own callee, as a bare decorator is."""
        return self.part("func") or self

    @property
    def receiver(self) -> Site | None:
        """Of `a.b(...)`, `a.b` or `a[b]`, the `a`."""
        callee = self.callee
        return None if callee.is_name else callee.part("value")

    def part(self, field: str) -> Site | None:
        node = getattr(self.node, field, None)
        return Site(self.file, node) if hasattr(node, "deep_equals") and node is not None else None

    def arguments(self) -> list[Argument]:
        """Of a call, the arguments as they are written."""
        return [
            Argument(
                Site(self.file, arg.value),
                arg.keyword and Site(self.file, arg.keyword),
                bool(arg.star),
                hasattr(arg.comma, "deep_equals"),
            )
            for arg in getattr(self.node, "args", ())
        ]


@dataclass(frozen=True)
class Argument:
    value: Site
    keyword: Site | None
    starred: bool
    has_comma: bool
