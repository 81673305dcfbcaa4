"""What the check of one file yields. A cached run reads these records, and loads none of the analysis."""

from __future__ import annotations

from dataclasses import dataclass

from tf_lint.finding import Finding, Span


@dataclass(frozen=True)
class Detection:
    finding: Finding
    via: Span | None = None
    """For a finding in an imported file: the call in the checked file that brings it about."""
    is_behind_eager_mode: bool = False
    yields_to: tuple[str, ...] = ()
    """The rules whose finding on the same line says it better, even if another file's walk makes that one."""
    is_withheld: bool = False
    """It is no finding, since it holds only on a newer release than the project is known to use."""


@dataclass(frozen=True)
class TracedFunction:
    name: str
    span: Span
    reason: str


@dataclass(frozen=True)
class SkippedCode:
    span: Span
    name: str
    kind: str
    """A name for the reason that programs can rely on, such as `call-depth`."""
    reason: str
    in_graph: bool
    is_unwalked_graph_code: bool
    """A repeat is not: its code has been walked at another time."""
