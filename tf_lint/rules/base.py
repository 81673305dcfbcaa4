"""What every rule declares, and how it reports."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from inspect import cleandoc
from typing import ClassVar, Literal

from tf_lint.analysis.context import Context
from tf_lint.analysis.objects import Function
from tf_lint.analysis.site import Site
from tf_lint.finding import Applicability, Severity
from tf_lint.rules.evidence import Evidence


@dataclass
class Page:
    summary: str
    why: str
    bad: str
    good: str
    limits: str

    def __post_init__(self) -> None:
        for each in fields(self):
            setattr(self, each.name, cleandoc(getattr(self, each.name)))


@dataclass(frozen=True)
class TextEdit:
    """Replaces the text from one edge of a place to an edge of another."""

    content: str
    start: tuple[Site, Literal["start", "end"]]
    end: tuple[Site, Literal["start", "end"]]

    @classmethod
    def replace(cls, site: Site, content: str) -> TextEdit:
        return cls(content, (site, "start"), (site, "end"))

    @classmethod
    def before(cls, site: Site, content: str) -> TextEdit:
        return cls(content, (site, "start"), (site, "start"))

    @classmethod
    def after(cls, site: Site, content: str) -> TextEdit:
        return cls(content, (site, "end"), (site, "end"))


@dataclass(frozen=True)
class Suggestion:
    message: str
    applicability: Applicability
    changes: Sequence[TextEdit]


@dataclass
class Report:
    rule: Rule
    site: Site
    context: Context
    message: str
    help: str
    notes: Sequence[tuple[Site, str]]
    fix: Suggestion | None
    unless: Callable[[], bool] | None
    subject: str
    traced: Function | None


class Rule:
    """Subscribes to the walk's events by defining their hooks, such as `on_call`.

    It is made anew for each file.
    """

    code: ClassVar[str]
    name: ClassVar[str]
    severity: ClassVar[Severity] = "error"
    page: ClassVar[Page]
    evidence: ClassVar[tuple[Evidence, ...]] = ()
    fix: ClassVar[Applicability | None] = None
    enabled_by_default: ClassVar[bool] = True
    yields_to: ClassVar[tuple[str, ...]] = ()
    """More specific rules, which win on the same line."""
    predicts_exception: ClassVar[bool] = False
    """If so, it is silent where the code expects or handles exceptions."""
    watches_eager_code: ClassVar[bool] = False
    """If not, it gets only the events of graph code."""
    applies_to_tests: ClassVar[bool] = True

    def __init__(self, reports: list[Report]) -> None:
        self._reports = reports

    def report(
        self,
        site: Site,
        context: Context,
        message: str,
        help: str,
        *,
        notes: Sequence[tuple[Site, str]] = (),
        fix: Suggestion | None = None,
        unless: Callable[[], bool] | None = None,
        subject: str = "",
        traced: Function | None = None,
    ) -> None:
        """`unless` is asked when the walk has ended, for what only later code can tell."""
        self._reports.append(Report(self, site, context, message, help, notes, fix, unless, subject, traced))

    def finish(self) -> None:
        """Called when the walk has ended."""

    @classmethod
    def markdown(cls) -> str:
        page = cls.page
        facts = [f"Severity: {cls.severity}."]
        facts += [] if cls.enabled_by_default else ["Off by default."]
        facts += {"safe": ["`--fix` can mend it."], "unsafe": ["`--fix --unsafe-fixes` can mend it."]}.get(
            cls.fix or "", []
        )
        sections = [
            f"# {cls.code}: {cls.name}",
            " ".join(facts),
            f"## What it does\n\n{page.summary}",
            f"## Why it matters\n\n{page.why}",
            f"## Bad\n\n```python\n{page.bad}\n```",
            f"## Good\n\n```python\n{page.good}\n```",
            f"## Known limits\n\n{page.limits}",
        ]
        return "\n\n".join(sections) + "\n"
