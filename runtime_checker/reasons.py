"""Says in words why a function was traced again, and what would stop it."""

from __future__ import annotations

from collections.abc import Iterable

from runtime_checker.probe.events import ChangeKind, FunctionKind, Traced

_REMEDIES: dict[ChangeKind, str] = {
    "value": "pass `{}` as a tensor: each new Python value is traced on its own",
    "shape": "pass `{}` as one tensor, and give the axis that varies `None` in an `input_signature`",
    "dtype": "cast `{}` to one dtype before the call",
    "object": "make `{}` once and pass that same object each time",
    "structure": "pass `{}` with the same type and structure each time",
}
# Keras calls its steps itself, and they take no `input_signature`.
_KERAS_REMEDIES: dict[ChangeKind, str] = {
    **_REMEDIES,
    "shape": "give every batch one shape, as `Dataset.batch(size, drop_remainder=True)` does",
}
_MAKE_ONCE = (
    "make the `tf.function`, or the object that owns it, once and keep it: a new one starts with no traces"
)
_EXPECTED = {
    "variables": "after creating variables",
    "replica": "for another replica",
    "export": "for export",
    "context": "for another graph or device context",
    "sibling": "for another instance",
}


def reason(trace: Traced) -> str:
    if trace.cause != "arguments":
        return "a new tf.function object"
    changes = [f"{change.path}: {change.before} -> {change.after}" for change in trace.changes]
    return "; ".join(changes) or "an argument's trace type, or a value captured by reference, changed"


def remedies(retraces: Iterable[Traced], kind: FunctionKind) -> list[str]:
    by_change = _KERAS_REMEDIES if kind == "keras" else _REMEDIES
    found = []
    for trace in retraces:
        found += [by_change[change.kind].format(change.parameter) for change in trace.changes]
        found += [] if trace.cause == "arguments" else [_MAKE_ONCE]
    return list(dict.fromkeys(found))


def why_expected(trace: Traced) -> str | None:
    """For a later trace that is not the user's mistake."""
    return _EXPECTED.get(trace.cause)
