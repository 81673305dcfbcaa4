"""Turns the run's diagnosis and confirmed findings into edits, and says how each can be proven."""

from __future__ import annotations

import ast
import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from runtime_checker.linter import EditError, Finding, all_rules, decode_python, evidence
from runtime_checker.probe.events import Hooked, Place, Proof, runs_key
from runtime_checker.probe.proofs.proposals import Proposal
from runtime_checker.records.record import FunctionRecord, Record
from runtime_checker.retracing.input_signatures import Draft
from runtime_checker.retracing.python_values import Number, with_paths
from runtime_checker.verify.fixing.code import Code, CodeFile
from runtime_checker.verify.fixing.result import Candidate, Edits, NoEditError, edited_files
from runtime_checker.verify.verdicts.judging import Verdict
from runtime_checker.verify.verification import Verification

# The only fix that is not meant to change a value, and the only side effect that may run less often.
PRINT = "TF101"
_NEED_RETRACES = (evidence.RunsOnce, evidence.ChangedAfterTracing)
_BUILT_IN_CONTAINERS = ("list", "tuple", "dict")
# In the order in which they are tried. A Python int has no limit, so the widest comes first.
_FLOATS = ("float32", "float64")
_INTEGERS = ("int64", "int32")


def candidates(verification: Verification, code: Code) -> list[Candidate]:
    found = []
    for candidate, complete in _outlines(verification, code):
        try:
            complete(candidate)
        except (NoEditError, EditError) as error:
            candidate.obstacle = str(error)
        found.append(candidate)
    return [one for one in found if not _follows_its_caller(one, found, verification.run.record)]


def _outlines(seen: Verification, code: Code) -> Iterator[tuple[Candidate, Callable[[Candidate], None]]]:
    mended: set[str] = set()
    for diagnosis in seen.diagnosis.functions:
        function, draft = diagnosis.function, diagnosis.draft
        name, place = function.definition.name, function.definition.place
        if draft.source or draft.declined:
            outline = Candidate("input-signature", f"give `{name}` an `input_signature`", place, function)
            yield outline, partial(_signature, function, draft, seen, code)
        elif numbers := draft.numbers or _strings(function, seen):
            paths = " and ".join(f"`{number.path}`" for number in numbers)
            outline = Candidate("tensor-argument", f"pass {paths} to `{name}` as a tensor", place, function)
            yield outline, partial(_tensor_arguments, function, numbers, seen, code)
        else:
            continue
        mended.update(trace.id for trace in function.traces)
    for verdict in seen.verdicts:
        finding = verdict.finding
        if finding.fix and verdict.outcome == "confirmed" and mended.isdisjoint(verdict.retraces):
            summary = f"{finding.code}: {finding.fix.message}"
            outline = Candidate("lint-fix", summary, seen.run.sources.place(finding), finding=finding)
            yield outline, partial(_lint_fix, verdict, seen, code)
    for step in (step for step in seen.diagnosis.untraced if step.kind == "function"):
        outline = Candidate(
            "decorator", f"decorate `{step.name}` with `@tf.function`", step.place, step=step.name
        )
        yield outline, partial(_decorator, seen, code)


def _decorator(seen: Verification, code: Code, candidate: Candidate) -> None:
    file = code.at(candidate.place)
    definition = file.definition_at(candidate.place.line)
    if not isinstance(definition, ast.FunctionDef):
        raise NoEditError("no `def` in the source makes it")
    edits = file.with_decorator(definition)
    candidate.edits = lambda proof: edits
    if definition.decorator_list:
        raise NoEditError("it has another decorator, which may count on its running in Python")
    if not file.always_imports_tensorflow(definition.lineno):
        raise NoEditError("its file does not always import TensorFlow, and may be meant to work without it")
    if definition.name.startswith("__") and definition.name.endswith("__"):
        raise NoEditError("its callers do not name it, so those that did not run cannot be found")
    if len(seen.run.record.all(Hooked)) > 1:
        raise NoEditError("the program runs in several processes, and a replay sees only one")
    is_method = file.is_method(definition)
    uses = code.uses_of({definition.name}, file.filename, is_method, counts_mentions=True)
    candidate.proposal = Proposal((), uses=uses, step=(file.filename, candidate.place.line))


def _strings(function: FunctionRecord, seen: Verification) -> list[Number]:
    """Few ops take a string tensor where they take a string, so the linter must have offered that fix."""
    offered = {
        verdict.finding.subject for verdict in seen.verdicts if verdict.finding.fix and verdict.retraces
    }
    changes = [change for trace in function.retraces for change in trace.blamed if change.after.type == "str"]
    callers = tuple(dict.fromkeys(place for trace in function.traces for place in trace.callers[:1]))
    return [Number(path, path, ("str",), callers) for path in sorted(offered & {one.path for one in changes})]


def _follows_its_caller(candidate: Candidate, others: Iterable[Candidate], record: Record) -> bool:
    """A function that retraces only inside another's retraces is mended along with that one."""
    function = candidate.function
    if function is None or not all(trace.nested for trace in function.retraces):
        return False
    callers = {holder.function for trace in function.traces for holder in record.holders(trace.id)}
    callers.discard(function.definition.id)
    return any(other.proposal and other.proposal.function in callers for other in others)


def _signature(
    function: FunctionRecord, draft: Draft, seen: Verification, code: Code, candidate: Candidate
) -> None:
    if (source := draft.source) is None:
        raise NoEditError(draft.declined)
    file, maker = _maker(function, code)
    for part in draft.parts:
        is_class = part.kind == "container" and part.type not in _BUILT_IN_CONTAINERS
        if is_class and not file.has_name_before(part.type, maker.lineno):
            raise NoEditError(f"the signature needs `{part.type}`, which is not defined above it")
    file.with_keyword(maker, source)
    candidate.edits = lambda proof: file.with_keyword(maker, (proof and proof.signature) or source)
    specs = [path for _, path, part in with_paths(draft.parts) if part.kind == "tensor"]
    names = _names(function, code)
    is_attribute = any("." in name for name in names)
    uses = code.uses_of({name.rpartition(".")[2] for name in names}, file.filename, is_attribute)
    place = function.definition.place
    body = range(place.line, getattr(code.at(place).definition_at(place.line), "end_lineno", 0) + 1)
    uses = [use for use in uses if use[0] != place.filename or use[1] not in body]  # Such as `super().call`.
    candidate.proposal = replace(
        _proposal(function, draft.numbers, seen, code), signature=source, specs=specs, uses=uses
    )


def _names(function: FunctionRecord, code: Code) -> set[str]:
    """The dotted names that the `tf.function` was given, or else that of its definition."""
    places = {made for trace in function.traces for made in trace.made_at[:1]}
    assigned = {name for made in places for name in code.at(made).names_assigned_at(made.line)}
    return assigned or {function.definition.name}


def _maker(function: FunctionRecord, code: Code) -> tuple[CodeFile, ast.expr]:
    """Finds the decorator or the call that makes the `tf.function`, and makes no other."""
    place = function.definition.place
    file = code.at(place)
    decorators = getattr(file.definition_at(place.line), "decorator_list", ())
    found: list[tuple[CodeFile, ast.expr]] = [(file, node) for node in decorators if file.is_maker(node)]
    if not found:
        for made in dict.fromkeys(made for trace in function.traces for made in trace.made_at[:1]):
            file = code.at(made)
            calls = filter(file.is_maker, file.calls_at(made.line))
            found += [(file, call) for call in calls if file.takes_one_function(call)]
    if len(found) != 1:
        raise NoEditError("no single `tf.function` in the source makes it and nothing else")
    return found[0]


def _tensor_arguments(
    function: FunctionRecord, numbers: Sequence[Number], seen: Verification, code: Code, candidate: Candidate
) -> None:
    for number in numbers:
        if number.declined or number.path != number.parameter:
            raise NoEditError(number.declined or f"`{number.path}` is inside another argument")
    written = [
        [(code.at(caller), _argument(function, number, caller, seen, code)) for caller in number.callers]
        for number in numbers
    ]

    def edits(proof: Proof | None) -> Edits:
        dtypes = (proof and proof.dtypes) or [_dtypes(function, number, seen, code)[0] for number in numbers]
        return tuple(
            edit
            for dtype, arguments in zip(dtypes, written, strict=True)
            for file, argument in arguments
            for edit in file.as_tensor(argument, dtype)
        )

    edits(None)
    candidate.edits = edits
    for number in numbers:
        for trace in (trace for trace in function.traces if set(trace.callers[:1]) & set(number.callers)):
            given = {path: part.type for _, path, part in with_paths(trace.arguments or ())}
            if trace.nested or given.get(number.path) not in number.types:
                where = seen.run.sources.label(trace.callers[0])
                raise NoEditError(
                    f"{where} also runs in a graph, or passes something else for `{number.path}`"
                )
    candidate.proposal = _proposal(function, numbers, seen, code)


def _dtypes(function: FunctionRecord, number: Number, seen: Verification, code: Code) -> Sequence[str]:
    if "str" in number.types:
        return ("string",)
    if "float" in number.types:
        return _FLOATS
    with contextlib.suppress(NoEditError):
        if all(
            code.at(caller).is_always_int(_argument(function, number, caller, seen, code))
            for caller in number.callers
        ):
            return (*_INTEGERS, *_FLOATS)
    return (*_FLOATS, *_INTEGERS)  # A rate that starts at 0 may be 0.5 later, which no integer dtype takes.


def _parameters(function: FunctionRecord) -> list[str]:
    return [part.selector for part in function.traces[0].arguments or () if part.depth == 0]


def _argument(
    function: FunctionRecord, number: Number, caller: Place, seen: Verification, code: Code
) -> ast.expr:
    """Finds the expression that a line passes for the number. No replay runs that line, so it is no guess."""
    file, parameters, place = code.at(caller), _parameters(function), function.definition.place
    definition = code.at(place).definition_at(place.line)
    header = {Place(place.filename, line) for line in range(place.line, getattr(definition, "lineno", 0) + 1)}
    linted = {
        (finding.location, finding.end_location)
        for finding in (verdict.finding for verdict in seen.verdicts if verdict.retraces)
        if finding.subject == number.parameter
        and seen.run.sources.place(finding).filename == caller.filename
        and finding.traced
        and seen.run.sources.place(finding.traced) in header
    }
    names = {name.rpartition(".")[2] for name in _names(function, code)}
    found = []
    for call in file.calls_at(caller.line):
        given = {keyword.arg: keyword.value for keyword in call.keywords}
        if len(call.args) <= len(parameters) and not any(isinstance(one, ast.Starred) for one in call.args):
            given.update(zip(parameters, call.args, strict=False))
        argument = given.get(number.parameter)
        if argument and (ast.unparse(call.func).rpartition(".")[2] in names or file.span(argument) in linted):
            found.append(argument)
    if not found:
        line = f"{os.path.basename(caller.filename)}:{caller.line}"
        raise NoEditError(f"it is not plain which expression at {line} is `{number.parameter}`")
    if len(found) > 1:
        raise NoEditError(f"{seen.run.sources.label(caller)} calls it more than once")
    return found[0]


def _proposal(
    function: FunctionRecord, numbers: Sequence[Number], seen: Verification, code: Code
) -> Proposal:
    record, traces = seen.run.record, {trace.id for trace in function.traces}
    replayed = _replayed(traces, record)
    if function.definition.id not in replayed:
        raise NoEditError("only other graphs call it, so none of its calls can be replayed")
    for finding in (verdict.finding for verdict in seen.verdicts if verdict.finding.code != PRINT):
        if any(isinstance(kind, _NEED_RETRACES) for kind in all_rules()[finding.code].evidence):
            holders = {holder.id for trace in _traces_at(finding, seen) for holder in record.holders(trace)}
            if holders & traces:
                where = seen.run.sources.label(seen.run.sources.place(finding))
                raise NoEditError(
                    f"{finding.code} at {where} would show more with fewer traces. Mend that first"
                )
    dtypes = {number.path: _dtypes(function, number, seen, code) for number in numbers}
    return Proposal(replayed, function.definition.id, _parameters(function), numbers=dtypes)


def _replayed(traces: Iterable[str], record: Record) -> list[str]:
    """Lists the functions whose calls ran these traces, and so show whatever an edit to them changes."""
    holders = [holder for trace in traces for holder in record.holders(trace)]
    for definition in (record.definitions[holder.function] for holder in holders):
        if definition.library or definition.kind != "tf.function":
            raise NoEditError(f"it runs inside `{definition.name}`, whose calls cannot be replayed")
    if len({holder.id.partition("/")[0] for holder in holders}) > 1:
        raise NoEditError("it runs in several processes, and a replay sees only one")
    if replayed := {holder.function for holder in holders if record.count(runs_key(holder.id))}:
        return sorted(replayed)
    raise NoEditError("no call ran it in a graph that can be replayed")


def _traces_at(finding: Finding, seen: Verification) -> set[str]:
    place = seen.run.sources.place(finding)
    return {
        trace
        for number, watch in enumerate(seen.run.plan.watches)
        if watch.filename == place.filename and watch.first <= place.line <= watch.last
        for trace in seen.run.record.hits(number)
        if trace
    }


def _lint_fix(verdict: Verdict, seen: Verification, code: Code, candidate: Candidate) -> None:
    finding, file = verdict.finding, code.at(candidate.place)
    assert finding.fix is not None
    edits = tuple((file.filename, edit) for edit in finding.fix.edits)
    candidate.edits = lambda proof: edits
    if finding.code != PRINT:
        flags = "--fix" if finding.fix.applicability == "safe" else "--fix --unsafe-fixes"
        why = (
            "the original raises here" if verdict.error else "it may be meant to change what the program does"
        )
        raise NoEditError(f"{why}, so no replay can prove it. `tf-lint {flags}` writes it")
    edited = edited_files(edits, {file.filename: file.data})[file.filename]
    if edited.count(b"\n") != file.data.count(b"\n"):
        raise NoEditError("it moves the file's lines, so the ended program cannot take it on")
    replayed = _replayed(_traces_at(finding, seen), seen.run.record)
    candidate.proposal = Proposal(replayed, filename=file.filename, text=decode_python(edited)[0])
