"""Makes findings of the traces that failed under `--library`, and says what was left unchecked."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from runtime_checker.linter import all_rules, counted, evidence
from runtime_checker.probe.events import Found, LibraryTraced, Place, PlaceNote, Raised
from runtime_checker.probe.messages import gist
from runtime_checker.records.sources import Sources
from runtime_checker.running.session import Run
from runtime_checker.verify.failures import telltale_rule
from runtime_checker.verify.verdicts.flow import users_of
from runtime_checker.verify.verdicts.judging import Verdict
from runtime_checker.verify.verdicts.syntax import Statement, header_lines

Outcome = Literal[
    "failed", "traced", "unexplained", "refuses", "no-batch", "eager", "declined", "unrepeatable"
]

_NO_AUTOGRAPH, _NEEDS_A_VALUE, _STATIC_SHAPE = "TF308", "TF501", "TF502"
_TESTS = (ast.If, ast.IfExp, ast.While, ast.Assert, ast.BoolOp, ast.Not, ast.Compare)
# An earlier trace of ours may have left a tensor behind, so that error proves nothing.
_LEAK = "TF505"
# Of the outcomes of its calls, a function takes the one that comes first here.
_WORDS: dict[Outcome, str] = {
    "failed": "",
    "unexplained": "raised an error that no rule fits",
    "traced": "",
    "refuses": "refused by the library's own check",
    "no-batch": "first axis not shown to be a batch",
    "eager": "eager by design",
    "declined": "acts outside the process",
    "unrepeatable": "could not be called again",
}
_NAMES_SHOWN = 3
_SHAPE_CHECK = "assert_is_fully_defined"


def mistakes(run: Run, predicted: Sequence[Verdict]) -> Iterator[Found]:
    for traced in run.record.all(LibraryTraced):
        error, code = traced.error, _code(traced, run)
        if error and code:
            code, place = _predicted(error, predicted, run.sources) or (code, error.stack[0])
            is_open = traced.outcome == "raised-when-open"
            advice = f"see `tf-lint rule {code}` ({all_rules()[code].name})"
            yield Found(
                code,
                place,
                f"`{traced.name}` cannot be traced{' with an open batch axis' if is_open else ''}",
                f"traced with {traced.specs}, it raised {error.kind}: {gist(error.message)}",
                "read the size with `tf.shape(x)`, not `x.shape`" if code == _STATIC_SHAPE else advice,
                notes=tuple(PlaceNote(place, "called from here") for place in error.stack[1:]),
            )


def _predicted(error: Raised, predicted: Sequence[Verdict], sources: Sources) -> tuple[str, Place] | None:
    """Finds the linter's word for it. That may stand where a size is read, and not where it is used."""
    for finding in (verdict.finding for verdict in predicted if _fits(verdict.finding.code, error)):
        place = sources.place(finding)
        tree = sources.tree(place.filename)
        own = Statement.at(place, tree, finding.location.column)
        if any(each.holds(error.stack[0], header_lines(each.node)) for each in (own, *users_of(own, tree))):
            return finding.code, place
    return None


def outcomes(run: Run) -> dict[LibraryTraced, Outcome]:
    """Holds one entry for each public layer or function, in the order of their first calls."""
    best: dict[object, tuple[LibraryTraced, Outcome]] = {}
    for traced in run.record.all(LibraryTraced):
        new = traced, _outcome(traced, run)
        old = best.get((traced.name, traced.place), new)
        best[traced.name, traced.place] = min(old, new, key=lambda pair: list(_WORDS).index(pair[1]))
    return dict(best.values())


def summary(run: Run) -> str:
    found = outcomes(run)
    if not found:
        return "--library saw no eager call of a public layer or tensor function, so it traced nothing"
    unchecked = []
    for outcome, words in _WORDS.items():
        names = [f"`{traced.name}`" for traced, own in found.items() if own == outcome]
        if names and words:
            more = f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else ""
            unchecked.append(f"{', '.join(names[:_NAMES_SHOWN])}{more} ({words})")
    checked = sum(not _WORDS[outcome] for outcome in found.values())
    text = f"--library checked {checked} of {counted(len(found), 'public callable')}"
    return f"{text}. Not checked: {'; '.join(unchecked)}" if unchecked else text


def _outcome(traced: LibraryTraced, run: Run) -> Outcome:
    if traced.outcome == "raised" or traced.outcome == "raised-when-open":
        refuses = traced.error is not None and _is_refusal(traced.error, run)
        return "failed" if _code(traced, run) else "refuses" if refuses else "unexplained"
    return traced.outcome


def _code(traced: LibraryTraced, run: Run) -> str | None:
    error = traced.error
    if error is None or _is_refusal(error, run):
        return None
    code = telltale_rule(error)
    if code == _NO_AUTOGRAPH and not any(isinstance(node, _TESTS) for node in _nodes(error, run)):
        code = None  # The test is in a function that it calls, such as NumPy's.
    likely = _STATIC_SHAPE if traced.outcome == "raised-when-open" else _NEEDS_A_VALUE
    return None if code == _LEAK else code or (likely if _fits(likely, error) else None)


def _fits(code: str, error: Raised) -> bool:
    return any(
        re.search(sign.message, error.raw) and any(re.fullmatch(sign.type, name) for name in error.types)
        for sign in all_rules()[code].evidence
        if isinstance(sign, evidence.Raises)
    )


def _is_refusal(error: Raised, run: Run) -> bool:
    """Whether the library itself has said that it takes no such input."""
    node, *parts = _nodes(error, run)
    if any(isinstance(part, ast.Attribute) and part.attr == _SHAPE_CHECK for part in parts):
        return True
    return isinstance(node, ast.Raise) or (isinstance(node, ast.Assert) and error.kind == "AssertionError")


def _nodes(error: Raised, run: Run) -> list[ast.AST]:
    """Lists the statement that raised it, and then its parts."""
    statement = Statement.at(error.stack[0], run.sources.tree(error.stack[0].filename))
    return [statement.node, *statement.nodes]
