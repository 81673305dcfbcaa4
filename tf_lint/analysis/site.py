"""Places in the user's code. Rules point at code, quote it and take it apart through these.

LibCST is imported inside the methods, since a run that is served from the cache never needs it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tf_lint.analysis.code_file import CodeFile

if TYPE_CHECKING:
    import libcst as cst

    from tf_lint.finding import Span

LONGEST_QUOTE = 60


@dataclass(slots=True, unsafe_hash=True, repr=False)
class Site:
    file: CodeFile
    node: cst.CSTNode

    def __repr__(self) -> str:
        return f"{self.file.path.name}:{self.span.location.row}"

    @property
    def code(self) -> str:
        """The exact text, without the node's own parentheses, for a fix."""
        return self.file.source.code(self.node)

    @property
    def enclosed_code(self) -> str:
        """The same, in parentheses unless it is safe as an operand without them."""
        import libcst as cst

        atoms = (cst.Name, cst.Attribute, cst.Call, cst.Subscript, cst.Integer, cst.Float, cst.List)
        return self.code if type(self.node) in atoms else f"({self.code})"

    @property
    def text(self) -> str:
        """The text on one short line, for a message."""
        import libcst as cst

        # Regenerating is much quicker than `code`, which needs positions.
        text = self.file.source.tree.code_for_node(self.node)
        own = type(self.node) in (cst.Tuple, cst.GeneratorExp)
        for _ in self.node.lpar[own:] if isinstance(self.node, cst.BaseExpression) else ():
            text = text[1:-1].strip()
        text = re.sub(r"(?<=[(\[]) |,? (?=[)\]])", "", " ".join(text.split()))
        return text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 3] + "..."

    @property
    def span(self) -> Span:
        return self.file.source.span(self.node)

    @property
    def tf(self) -> str:
        """The name to use for TensorFlow in advice."""
        return self.file.tensorflow_name or "tf"

    @property
    def name(self) -> str | None:
        """The identifier, if this is a bare name."""
        import libcst as cst

        return self.node.value if type(self.node) is cst.Name else None

    @property
    def attribute_name(self) -> str | None:
        """Of `a.b`, the `b`."""
        import libcst as cst

        return self.node.attr.value if type(self.node) is cst.Attribute else None

    @property
    def last_name(self) -> str | None:
        """Of `b`, `a.b` or `a.b[key]`, the `b`."""
        subscript = self.as_subscript()
        return subscript.value.last_name if subscript else self.name or self.attribute_name

    @property
    def is_literal(self) -> bool:
        """A plain number, `True`, `False` or `None`."""
        import libcst as cst

        return type(self.node) in (cst.Integer, cst.Float) or self.name in ("True", "False", "None")

    @property
    def is_choice(self) -> bool:
        """`a or b`, `a and b` or `a if test else b`."""
        import libcst as cst

        return type(self.node) in (cst.BooleanOperation, cst.IfExp)

    @property
    def is_parenthesized(self) -> bool:
        import libcst as cst

        return isinstance(self.node, cst.BaseExpression) and bool(self.node.lpar)

    @property
    def is_followed_by_dot(self) -> bool:
        span = self.span
        line = self.file.source.written_lines(span.cell)[span.end_location.row - 1]
        return line[span.end_location.column - 1 :].lstrip(") ").startswith(".")

    @property
    def has_division(self) -> bool:
        import libcst as cst

        from tf_lint.analysis.syntax import descendants

        operations = (
            node for node in descendants(self.node) if isinstance(node, cst.BinaryOperation | cst.AugAssign)
        )
        return any(type(node.operator) in (cst.Divide, cst.DivideAssign) for node in operations)

    def mentioned_names(self) -> list[str]:
        """Each name and attribute in the code."""
        from tf_lint.analysis.syntax import descendants

        sites = map(self._at, descendants(self.node))
        return [name for site in sites if (name := site.name or site.attribute_name)]

    def is_same_code(self, other: Site) -> bool:
        """Whether the two are one expression, apart from layout and comments."""
        from tf_lint.analysis.syntax import structure

        return structure(self.node) == structure(other.node)

    @property
    def callee(self) -> Site:
        """Of a call, what is called. Anything else is its own callee, as a bare decorator is."""
        import libcst as cst

        return self._at(self.node.func) if type(self.node) is cst.Call else self

    @property
    def receiver(self) -> Site | None:
        """Of `a.b(...)`, `a.b` or `a[b]`, the `a`."""
        import libcst as cst

        node = self.callee.node
        return self._at(node.value) if type(node) is cst.Attribute or type(node) is cst.Subscript else None

    @property
    def defined_name(self) -> Site | None:
        """The name in a `def`."""
        import libcst as cst

        return self._at(self.node.name) if type(self.node) is cst.FunctionDef else None

    def as_call(self) -> CallSite | None:
        import libcst as cst

        if type(self.node) is not cst.Call:
            return None
        arguments = (
            WrittenArgument(
                self._at(arg.value),
                self._at(arg.keyword) if arg.keyword else None,
                bool(arg.star),
                type(arg.comma) is cst.Comma,
            )
            for arg in self.node.args
        )
        return CallSite(self.callee, tuple(arguments))

    def as_subscript(self) -> SubscriptSite | None:
        import libcst as cst

        return SubscriptSite(self._at(self.node.value)) if type(self.node) is cst.Subscript else None

    def as_assignment(self) -> AssignmentSite | None:
        """For a plain or augmented assignment. An annotated one would lose its annotation in a fix."""
        import libcst as cst

        if type(self.node) is cst.Assign:
            return AssignmentSite(tuple(self._at(target.target) for target in self.node.targets))
        return AssignmentSite((self._at(self.node.target),)) if type(self.node) is cst.AugAssign else None

    def as_operation(self) -> OperationSite | None:
        """For a binary operator or a comparison. Of a chain of comparisons, the first."""
        import libcst as cst

        if type(self.node) is cst.Comparison:
            return OperationSite(self._at(self.node.left), self._at(self.node.comparisons[0].comparator))
        if type(self.node) is cst.BinaryOperation:
            return OperationSite(self._at(self.node.left), self._at(self.node.right))
        return None

    def as_sequence(self) -> SequenceSite | None:
        """For a list or tuple display."""
        import libcst as cst

        if type(self.node) is cst.List or type(self.node) is cst.Tuple:
            return SequenceSite(tuple(self._at(element.value) for element in self.node.elements))
        return None

    def _at(self, node: cst.CSTNode) -> Site:
        return Site(self.file, node)


@dataclass(frozen=True)
class WrittenArgument:
    value: Site
    keyword: Site | None
    is_starred: bool
    has_comma: bool


@dataclass(frozen=True)
class CallSite:
    callee: Site
    arguments: tuple[WrittenArgument, ...]


@dataclass(frozen=True)
class SubscriptSite:
    value: Site


@dataclass(frozen=True)
class AssignmentSite:
    targets: tuple[Site, ...]


@dataclass(frozen=True)
class OperationSite:
    left: Site
    right: Site


@dataclass(frozen=True)
class SequenceSite:
    elements: tuple[Site, ...]
