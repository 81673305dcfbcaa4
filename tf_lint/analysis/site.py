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
    from tf_lint.source.index import UseKind

LONGEST_QUOTE = 60


@dataclass(slots=True, repr=False)
class Site:
    file: CodeFile
    node: cst.CSTNode

    def __hash__(self) -> int:
        return id(self.node)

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
    def tensorflow(self) -> str | None:
        """The name that surely means TensorFlow here, for a fix."""
        name = self.file.tensorflow_name
        return name if name and self.file.source.index.is_imported_only(name, self.node) else None

    @property
    def keras(self) -> str | None:
        """The code that surely means Keras here, for a fix."""
        if self.file.binds_keras and self.file.source.index.is_imported_only("keras", self.node):
            return "keras"
        return self.tensorflow and f"{self.tensorflow}.keras"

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
    def dotted_name(self) -> str | None:
        """The whole of `a` or `a.b.c`."""
        from tf_lint.analysis.syntax import dotted

        return dotted(self.node)

    @property
    def last_name(self) -> str | None:
        """Of `b`, `a.b` or `a.b[key]`, the `b`."""
        subscript = self.as_subscript()
        return subscript.value.last_name if subscript else self.name or self.attribute_name

    @property
    def string(self) -> str | bytes | None:
        """The value, if this is a plain string."""
        import libcst as cst

        return self.node.evaluated_value if type(self.node) is cst.SimpleString else None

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
    def is_return(self) -> bool:
        import libcst as cst

        return type(self.node) is cst.Return

    @property
    def is_comparison(self) -> bool:
        import libcst as cst

        return type(self.node) is cst.Comparison

    @property
    def is_parenthesized(self) -> bool:
        import libcst as cst

        return isinstance(self.node, cst.BaseExpression) and bool(self.node.lpar)

    @property
    def is_decorated(self) -> bool:
        return bool(getattr(self.node, "decorators", ()))

    @property
    def takes_nothing(self) -> bool:
        """A `def` or lambda with no parameters."""
        params = getattr(self.node, "params", None)
        return params is not None and not self.file.source.tree.code_for_node(params).strip()

    @property
    def has_break(self) -> bool:
        import libcst as cst

        from tf_lint.analysis.syntax import descendants

        return any(type(part) is cst.Break for part in descendants(self.node))

    @property
    def has_division(self) -> bool:
        import libcst as cst

        from tf_lint.analysis.syntax import descendants

        operations = (
            node for node in descendants(self.node) if isinstance(node, cst.BinaryOperation | cst.AugAssign)
        )
        return any(type(node.operator) in (cst.Divide, cst.DivideAssign) for node in operations)

    @property
    def has_remainder(self) -> bool:
        import libcst as cst

        from tf_lint.analysis.syntax import descendants

        return any(type(getattr(node, "operator", None)) is cst.Modulo for node in descendants(self.node))

    @property
    def chooses_code(self) -> bool:
        """Of an `if`'s test: whether both arms do something, or one sets or returns a value."""
        import libcst as cst

        from tf_lint.analysis.syntax import descendants

        statement = next(self.file.source.index.ancestors(self.node), None)
        if type(statement) is not cst.If:
            return False
        arms = [list(descendants(arm)) for arm in (statement.body, statement.orelse) if arm]
        busy = [
            arm
            for arm in arms
            if any(isinstance(node, cst.BaseSmallStatement) and type(node) is not cst.Pass for node in arm)
        ]
        return len(busy) == 2 or any(
            isinstance(node, cst.Assign | cst.AugAssign | cst.Return) and node.value is not None
            for arm in busy
            for node in arm
        )

    def literal_texts(self) -> list[str]:
        """Returns its strings, without their quotes, and the fixed parts of its f-strings."""
        import libcst as cst

        from tf_lint.analysis.syntax import descendants

        return [
            part.raw_value if type(part) is cst.SimpleString else part.value
            for part in descendants(self.node)
            if isinstance(part, cst.SimpleString | cst.FormattedStringText)
        ]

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
    def method_name(self) -> Site:
        """Of `a.b(...)`, the `b`, which tells the links of a chain apart. Anything else gives itself."""
        import libcst as cst

        node = self.callee.node
        return self._at(node.attr) if type(node) is cst.Attribute else self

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

        if type(self.node) is not cst.Subscript:
            return None
        parts = (element.slice for element in self.node.slice)
        indices = tuple(self._at(part.value) if type(part) is cst.Index else None for part in parts)
        return SubscriptSite(self._at(self.node.value), indices)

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
            is_division = type(self.node.operator) is cst.Divide
            return OperationSite(self._at(self.node.left), self._at(self.node.right), is_division)
        return None

    def as_sequence(self) -> SequenceSite | None:
        """For a list or tuple display."""
        import libcst as cst

        if type(self.node) is cst.List or type(self.node) is cst.Tuple:
            return SequenceSite(tuple(self._at(element.value) for element in self.node.elements))
        return None

    def as_import_part(self) -> ImportSite | None:
        """For the module, or for one of the names, in `from module import a, b`."""
        import libcst as cst

        statement = next(self.file.source.index.ancestors(self.node), None)
        if type(statement) is not cst.ImportFrom or statement.module is None:
            return None
        aliases = () if isinstance(statement.names, cst.ImportStar) else statement.names
        return ImportSite(self._at(statement.module), tuple(alias.evaluated_name for alias in aliases))

    def use(self) -> Use:
        """What is done with this expression's value."""
        kind, node = self.file.source.index.use(self.node)
        return Use(kind, self._at(node))

    @property
    def function(self) -> Site | None:
        """The innermost `def` or lambda around it."""
        return next(map(self._at, self.file.source.index.functions_around(self.node)), None)

    @property
    def scope(self) -> Site:
        """That function, or else the module."""
        return self.function or self._at(self.file.source.tree)

    def code_after(self, part: Site) -> str:
        """Of `a.b[0]` and its `a.b`, the `[0]`."""
        return self.file.source.text[part.edges[1] : self.edges[1]]

    @staticmethod
    def mentions(file: CodeFile, name: str) -> list[Site]:
        """Where a file may reach a function of this name."""
        return [Site(file, node) for node in file.source.index.mentions(name)]

    @staticmethod
    def is_attribute_assigned(file: CodeFile, name: str) -> bool:
        """Whether a file has `owner.name = ...` anywhere, on whatever owner."""
        return file.source.index.is_attribute_bound(name)

    @staticmethod
    def is_function_defined(file: CodeFile, name: str) -> bool:
        """Whether a file has a function or method of this name."""
        return file.source.index.is_function_defined(name)

    def bindings_of(self, name: str) -> list[Site]:
        """Where a name is bound inside this function or module."""
        return list(map(self._at, self.file.source.index.bindings(name, self.node)))

    def reads_of(self, name: str) -> list[Site]:
        """Where a name is read inside this function or module."""
        return list(map(self._at, self.file.source.index.reads(name, self.node)))

    def reads_of_only_binding(self) -> list[Site] | None:
        """Of a local name where it is bound, all its reads. None if they may get another value."""
        function = self.function
        if function is None or self.name is None or function.bindings_of(self.name) != [self]:
            return None
        return function.reads_of(self.name)

    @property
    def is_parameter(self) -> bool:
        """Of a name where it is bound."""
        return self.file.source.index.is_parameter(self.node)

    @property
    def assigned_value(self) -> Site | None:
        """Of the `name` in `name = value`, the value."""
        value = self.file.source.index.assigned_value(self.node)
        return self._at(value) if value else None

    @property
    def assigned_values(self) -> list[Site]:
        """Of a name, each value that its function or module gives it. Empty unless `=` gives them all."""
        values = [binding.assigned_value for binding in self.scope.bindings_of(self.name or "")]
        return list(filter(None, values)) if all(values) else []

    def means_the_same_at(self, other: Site) -> bool:
        """Whether this name, or chain of attributes, has the same value at another place in its function."""
        from tf_lint.analysis.syntax import dotted

        function, path = self.function, dotted(self.node)
        if function is None or path is None or function != other.function:
            return False
        if self.use().site.node in self.file.source.index.ancestors(other.node):
            return True
        bound = [binding.edges[0] for binding in function.bindings_of(path)]
        # The target of the statement that holds this name is written before it, but bound after it.
        start, statement = other.edges[0], self.file.source.text.rfind("\n", 0, self.edges[0])
        return any(place < start for place in bound) and not any(
            other.file.source.text.rfind("\n", 0, start) < place < statement for place in bound
        )

    @property
    def edges(self) -> tuple[int, int]:
        """The offsets of `code` in the file's text."""
        return self.file.source.edges(self.node)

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
    indices: tuple[Site | None, ...]
    """None for a slice."""


@dataclass(frozen=True)
class ImportSite:
    module: Site
    names: tuple[str, ...]
    """Empty for `*`."""


@dataclass(frozen=True)
class Use:
    kind: UseKind
    site: Site


@dataclass(frozen=True)
class AssignmentSite:
    targets: tuple[Site, ...]


@dataclass(frozen=True)
class OperationSite:
    left: Site
    right: Site
    is_division: bool = False


@dataclass(frozen=True)
class SequenceSite:
    elements: tuple[Site, ...]
