"""How findings differ from their labels, and the totals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .linting import Finding
from .tables import VERDICTS, Label, Place

_COUNTED = (*VERDICTS, "unlabelled")
_SHARES = ("share wrong", "worth mending")


class Difference(NamedTuple):
    kind: str
    place: Place
    text: str
    fails: bool

    def __str__(self) -> str:
        return f"{self.kind:<14} {self.place}: {self.text}"


def differences(findings: list[Finding], labels: Mapping[Place, Label]) -> Iterator[Difference]:
    reported = {finding.place for finding in findings}
    for place, label in sorted(labels.items()):
        is_false = label.verdict in ("false", "other-release")
        if (place in reported) != is_false:
            if label.is_known:
                yield Difference("mended", place, "set `known` to no", fails=True)
        elif label.is_known:
            yield Difference("known false" if is_false else "known miss", place, label.reason, fails=False)
        else:
            kind = "false" if is_false else f"lost {label.verdict}"
            yield Difference(kind, place, label.reason, fails=label.verdict != "harmless")
    for place, message, _ in findings:
        if place not in labels:
            yield Difference("unlabelled", place, message, fails=True)


def count(findings: list[Finding], labels: Mapping[Place, Label]) -> Counter[str]:
    counts = Counter(labels[place].verdict if place in labels else "unlabelled" for place, *_ in findings)
    reported = {finding.place for finding in findings}
    counts["bugs missed"] = sum(labels[place].verdict == "bug" for place in labels.keys() - reported)
    counts.update(projects=1, findings=len(findings))
    return counts


def totals(batches: Mapping[str, Counter[str]]) -> Iterator[str]:
    """The lines of a table with a row for each batch."""
    columns = ("projects", "findings", *_COUNTED, "bugs missed", "unwalked")
    width = max(map(len, ["batch", *batches]))
    yield "  ".join(["batch".ljust(width), *columns, *_SHARES])
    for batch, counts in batches.items():
        # With findings still to be labelled, the shares are not known.
        total = 0 if counts["unlabelled"] else counts["findings"]
        parts = counts["false"] + counts["other-release"], counts["bug"]
        shares = (f"{part / total:.1%}" if total else "-" for part in parts)
        cells = (f"{counts[column]:>{len(column)}}" for column in columns)
        yield "  ".join([batch.ljust(width), *cells, *map(str.rjust, shares, map(len, _SHARES))])
