"""Evidence from where the run's time went."""

from __future__ import annotations

import ast

from runtime_checker.linter import evidence
from runtime_checker.records.sources import all_lines
from runtime_checker.retracing.samples import Samples
from runtime_checker.retracing.untraced import untraced_steps
from runtime_checker.verify.verdicts.trial import Trial


def runs_eagerly(_: evidence.RunsEagerly, trial: Trial) -> str | None:
    """The run names the function that takes the gradient, which may be a helper of the finding's step."""
    statement = trial.statement
    calls = (node for node in ast.walk(statement.node) if isinstance(node, ast.Call))
    helpers = {ast.unparse(call.func).rpartition(".")[2] for call in calls}
    for step in untraced_steps(Samples(trial.record), trial.sources):
        is_here = step.place.filename == statement.filename and step.place.line in all_lines(statement.node)
        if step.kind in ("function", "loop") and (is_here or step.name.rpartition(".")[2] in helpers):
            return step.cause.summary
    return None
