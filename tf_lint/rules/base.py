"""What every rule declares, and how it reports."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from inspect import cleandoc, isfunction
from typing import ClassVar

from tf_lint.analysis.context import Context
from tf_lint.analysis.events import HOOKS
from tf_lint.analysis.objects import Function
from tf_lint.analysis.releases import Range
from tf_lint.analysis.site import Site
from tf_lint.analysis.tables import Names
from tf_lint.analysis.world import World
from tf_lint.finding import Applicability, Severity
from tf_lint.rules import OFF_BY_DEFAULT
from tf_lint.rules.edits import Suggestion
from tf_lint.rules.evidence import Evidence


@dataclass
class Page:
    summary: str
    why: str
    bad: str
    good: str
    limits: str

    def __post_init__(self) -> None:
        for section in fields(self):
            setattr(self, section.name, cleandoc(getattr(self, section.name)))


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
    raises: tuple[str, ...]
    raised_in: Context
    assumes: tuple[str, ...] = ()
    """The releases that it holds on, each with the reason why it was assumed."""
    is_behind_eager_mode: bool = False
    """It holds once the debugging switch that TF701 reports is gone."""
    is_withheld: bool = False
    """It holds on the newest release, but not on every release that the project may use."""

    @property
    def key(self) -> tuple[str, Site]:
        """The same mistake has the same key in every walk."""
        return self.rule.code, self.site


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
    yields_to: ClassVar[tuple[str, ...]] = ()
    """More specific rules, which win on the same line."""
    raises: ClassVar[tuple[str, ...]] = ()
    """The exceptions that the mistake may end in. A handler for one of them silences the rule."""
    needs_graph: ClassVar[bool] = True
    """If not, the mistake is one in eager mode too, and is reported in an arm that is meant for that."""
    watches_eager_code: ClassVar[bool] = False
    """If not, it gets only the events of graph code."""
    calls: ClassVar[Names | None] = None
    """If set, `on_call` gets only the calls of these names."""
    applies_to_tests: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        """A misspelt hook would never be called, so each public method must be the hook of its event."""
        for name, member in vars(cls).items():
            if not isfunction(member) or name.startswith("_") or name == "finish":
                continue
            if name not in HOOKS:
                raise TypeError(f"{cls.__name__}.{name} is no hook; the hooks are {', '.join(HOOKS)}")
            declared, sent = member.__annotations__.get("event", HOOKS[name]), HOOKS[name]
            if declared not in (sent, sent.__name__):
                raise TypeError(f"{cls.__name__}.{name} gets a {sent.__name__}, not {declared}")

    def __init__(self, world: World) -> None:
        self.world = world
        self.reports: list[Report] = []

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
        raises: tuple[str, ...] | None = None,
        raised_in: Context | None = None,
        assumes: Range | None = None,
    ) -> None:
        """`unless` is asked when the walk has ended, for what only later code can tell.

        `raises` narrows the rule's own. `raised_in` is where that happens, if not at the mistake itself.
        `assumes` is the range of TensorFlow, if on another the finding would differ or be absent.
        A fix with no edits is dropped.
        """
        fix = fix if fix and fix.edits else None
        raises = self.raises if raises is None else raises
        self.reports.append(
            Report(
                self,
                site,
                context,
                message,
                help,
                notes,
                fix,
                unless,
                subject,
                traced,
                raises,
                raised_in or context,
                (assumes.described("TensorFlow"),) if assumes else (),
            )
        )

    def finish(self) -> None:
        """Called when the walk has ended."""

    @classmethod
    def markdown(cls) -> str:
        page = cls.page
        facts = [f"Severity: {cls.severity}."]
        facts += ["Off by default."] if cls.code in OFF_BY_DEFAULT else []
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
