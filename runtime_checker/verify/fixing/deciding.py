"""Runs the program once, hands it the edits to prove when it has ended, and writes the proven ones."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from runtime_checker.linter import EditError, Linter, counted, write_atomically
from runtime_checker.probe.events import Hooked, ProbeFailed, Proof, Traced, WaitingForEdits
from runtime_checker.probe.plan import Plan
from runtime_checker.probe.proofs import proposals
from runtime_checker.retracing.python_values import with_paths
from runtime_checker.verify.fixing.callers import Callers
from runtime_checker.verify.fixing.candidates import candidates
from runtime_checker.verify.fixing.code import Code
from runtime_checker.verify.fixing.result import Candidate, Cost, Decision, Edits, FixResult, edited_files
from runtime_checker.verify.verification import OnWaiting, Verification

# Lints and runs the program by this plan.
Runner = Callable[[Plan, OnWaiting], Verification]
_UNTRACED_STEP = "TF409"


def run_and_fix(run: Runner, plan: Plan, linter: Linter) -> tuple[Verification, FixResult]:
    """The verification is of the program as it was."""
    with tempfile.TemporaryDirectory(prefix="tf-lint-", ignore_cleanup_errors=True) as folder:

        def propose(waiting: WaitingForEdits, so_far: Verification) -> None:
            drafts = candidates(so_far, Code(so_far.period.began, linter))
            proposals.send((draft.proposal for draft in drafts if draft.proposal), folder, waiting.process)

        verification = run(replace(plan, edits_folder=folder), propose)
    record, period = verification.run.record, verification.period
    if len(record.all(Hooked)) == 1 and (waits := record.all(WaitingForEdits)):
        # The proofs are not the program's time.
        seconds = waits[0].at - period.began - verification.run.saving_seconds
        verification = replace(verification, period=replace(period, seconds=seconds))
    # Drafted anew from the whole run. A proof counts only if it is for exactly the same proposal.
    code = Code(period.began, linter)
    drafts = candidates(verification, code)
    result = FixResult(verification.passed, originals={name: file.data for name, file in code.files.items()})
    kept = _Judge(verification, linter, result).decide(drafts)
    _sum_up(kept, verification, result)
    result.decisions.sort(
        key=lambda decision: (decision.candidate.place.filename, decision.candidate.place.line)
    )
    rejections = {
        function.definition.id: decision.reason
        for decision in result.decisions
        if decision.outcome == "rejected" and (function := decision.candidate.function)
    }
    return verification.with_rejections(rejections), result


class _Judge:
    def __init__(self, verification: Verification, linter: Linter, result: FixResult) -> None:
        self._run = verification.run
        self._linter = linter
        self._result = result
        self._proofs = {proof.proposal: proof for proof in self._run.record.all(Proof)}
        self._callers: Callers | None = None
        self._edits: Edits = ()
        # The functions whose later proofs had an edit in place that was then rejected.
        self._spoilt: set[str] = set()

    def decide(self, drafts: Sequence[Candidate]) -> dict[Candidate, Proof]:
        """Writes the edits that hold, and returns them."""
        result, wanted = self._result, [draft.proposal.key for draft in drafts if draft.proposal]
        if wanted and self._run.ending.stopped == "interrupt":
            result.problem = "the run was interrupted"
        elif wanted and self._run.record.all(ProbeFailed):
            result.problem = "the observer failed, so results cannot be compared"
        elif any(key not in self._proofs for key in wanted):
            result.problem = "the program ended before the edits were proven, or a file changed meanwhile"
        result.decisions = list(map(self._decision, drafts))
        files = edited_files(self._edits, result.originals)
        result.problem = result.problem or _write(files, result)
        kept = {}
        for index, decision in enumerate(result.decisions):
            if decision.outcome == "kept" and not decision.files.keys() <= result.written.keys():
                result.decisions[index] = replace(decision, outcome="not-tried", reason=result.problem or "")
            elif decision.outcome == "kept" and decision.candidate.proposal:
                kept[decision.candidate] = self._proofs[decision.candidate.proposal.key]
        return kept

    def _decision(self, candidate: Candidate) -> Decision:
        proposal = candidate.proposal
        proof = self._proofs.get(proposal.key) if proposal else None
        edits = candidate.edits(proof)
        try:
            files = edited_files(edits, self._result.originals)
        except EditError as error:
            return Decision(candidate, "not-tried", str(error))
        if proposal is None or proof is None or self._result.problem:
            return Decision(candidate, "not-tried", candidate.obstacle or self._result.problem or "", files)
        if proof.outcome != "agrees":
            reason = (
                f"{self._run.sources.label(proof.place)}: {proof.reason}" if proof.place else proof.reason
            )
            if proof.outcome == "not-compared":
                self._result.not_compared.append(f"the edit to {candidate.summary}: {reason}")
            return Decision(
                candidate, "rejected" if proof.outcome == "differs" else "not-tried", reason, files
            )
        if not self._spoilt.isdisjoint(proposal.replayed):
            return Decision(candidate, "not-tried", "it was proven only along with a rejected edit", files)
        if objection := self._objection(candidate, edits):
            self._spoilt.update(proposal.replayed)
            return Decision(candidate, "rejected", objection, files)
        self._edits += edits
        return Decision(candidate, "kept", _evidence(candidate, proof), files)

    def _objection(self, candidate: Candidate, edits: Edits) -> str | None:
        originals = self._result.originals
        self._callers = self._callers or Callers(self._linter, originals)
        # Mending one retrace can uncover another on the same line, which is no harm.
        counts_retraces = candidate.kind == "decorator"
        try:
            finding = self._callers.new_finding(edited_files(self._edits + edits, originals), counts_retraces)
        except EditError as error:
            return str(error)
        if finding is None:
            return None
        where = self._run.sources.label(self._run.sources.place(finding))
        return f"it would bring about {finding.code} at {where}: {finding.message}"


def _evidence(candidate: Candidate, proof: Proof) -> str:
    later = f", and on {proof.later_calls} with other sizes or larger numbers" if proof.later_calls else ""
    agreement = f"results and variables agree on {counted(proof.calls, 'replayed call')}{later}"
    if candidate.function is None:
        return agreement
    traces = len(candidate.function.traces)
    return f"traces fall from {traces} to {traces - len(_saved_traces(candidate))}; {agreement}"


def _saved_traces(candidate: Candidate) -> list[Traced]:
    """Lists the run's retraces that the edit makes needless."""
    if candidate.function is None or candidate.proposal is None:
        return []
    proposal, seen, saved = candidate.proposal, set(), []
    for trace in candidate.function.traces:
        parts = with_paths(trace.arguments or ())
        rest = (
            ()
            if proposal.signature
            else tuple(part for _, path, part in parts if path not in proposal.numbers)
        )
        is_for_an_object = any(change.kind == "object" for change in trace.blamed)
        if trace.cause == "arguments" and rest in seen and not is_for_an_object:
            saved.append(trace)
        seen.add(rest)
    return saved


def _sum_up(kept: Mapping[Candidate, Proof], verification: Verification, result: FixResult) -> None:
    saved = [trace for candidate in kept for trace in _saved_traces(candidate)]
    gone = _with_inner_traces(saved, verification)
    mended = [candidate.finding for candidate in kept]
    decorated = {candidate.place for candidate in kept if candidate.step}
    mended += [
        finding
        for finding in (verdict.finding for verdict in verification.verdicts)
        if finding.code == _UNTRACED_STEP and verification.run.sources.place(finding) in decorated
    ]
    standing = [
        verdict
        for verdict in verification.verdicts
        if verdict.finding not in mended and not (verdict.retraces and verdict.retraces <= gone)
    ]
    result.remaining = [verdict.finding for verdict in standing if verdict.outcome == "confirmed"]
    if not kept:
        return
    diagnosis, seconds = verification.diagnosis, sum(trace.elapsed for trace in saved if not trace.nested)
    traces = [trace.id for listed in diagnosis.functions for trace in listed.function.traces]
    result.before = Cost(diagnosis.seconds, len(traces), diagnosis.tracing_seconds)
    result.after = Cost(
        diagnosis.seconds - seconds, len(set(traces) - gone), max(0.0, diagnosis.tracing_seconds - seconds)
    )
    result.calls_compared = sum(proof.calls for proof in kept.values())
    if any(proof.prints for proof in kept.values()):
        result.not_compared.append("the text that `tf.print` writes")
    if any(proof.draws for proof in kept.values()):
        result.not_compared.append(
            "the numbers that `tf.random` draws, since each trace starts its own series"
        )
    is_over_budget = any(
        function.budget_used - sum(trace.id in gone for trace in function.retraces)
        > (verification.max_traces or 0)
        for function in verification.over_budget
    )
    result.passed = replace(verification, verdicts=standing, max_traces=None).passed and not is_over_budget


def _with_inner_traces(saved: Iterable[Traced], verification: Verification) -> set[str]:
    """Adds the retraces that only these brought about."""
    record, gone = verification.run.record, {trace.id for trace in saved}
    for trace in record.traces.values():
        outermost = {holder.id for holder in record.holders(trace.id) if not holder.nested}
        if trace.nested and trace.cause == "arguments" and outermost and outermost <= gone:
            gone.add(trace.id)
    return gone


def _write(files: Mapping[str, bytes], result: FixResult) -> str | None:
    """Returns the problem, if any. The edits were proven together, so one changed file holds all back."""
    name = ""
    try:
        for name in files:
            if Path(name).read_bytes() != result.originals[name]:
                return f"{os.path.basename(name)} changed during the run"
        for name, data in files.items():
            write_atomically(name, data, replacing=result.originals[name])
            result.written[name] = data
    except OSError as error:
        return f"cannot write {os.path.basename(name)}: {error.strerror or error}"
    return None
