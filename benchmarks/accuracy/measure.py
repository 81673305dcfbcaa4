"""Measures tf-lint on correct programs, and on the same programs with one mistake planted at a time.

    python benchmarks/accuracy/measure.py [BATCH_FOLDER...]

A program is a folder with `main.py` and `plants.json`. A model wrote and labelled both without running
the linter. Two optional keys of a plant pin what the linter does with it, and are model-labelled too:

    "at"      Pieces of text that the planted program holds exactly once. The finding belongs on a line
              where one starts. Without this key, it belongs on a line that the edits wrote.
    "missed"  true for a known miss.

The exit status is 1 for a false alarm, a finding in the wrong place, a miss that is not pinned, or a
pinned miss that is now found.
"""

import json
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path

import tf_lint

Place = tuple[str, int]  # A file's path inside its program, and a row.


@dataclass(frozen=True)
class Plant:
    codes: tuple[str, ...]  # The expected code, then any that are equally right.
    why: str
    edits: tuple[dict[str, str], ...]
    at: tuple[str, ...]
    is_known_miss: bool


@dataclass
class Score:
    planted: int = 0
    found: int = 0
    false_alarms: int = 0
    failures: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def batches() -> list[Path]:
    return sorted(Path(__file__).parent.glob("batch_*"))


def programs(batch: Path) -> list[Path]:
    return sorted(path.parent for path in batch.glob("*/plants.json"))


def plants(program: Path) -> list[Plant]:
    entries = json.loads((program / "plants.json").read_text(encoding="utf-8"))
    return [
        Plant(
            codes=(entry["code"], *entry.get("also", ())),
            why=entry["why"],
            edits=tuple(entry["edits"]),
            at=tuple(entry.get("at", ())),
            is_known_miss=entry.get("missed", False),
        )
        for entry in entries
    ]


def copy_program(program: Path, parent: Path, plant: Plant | None = None) -> Path:
    """Copies a program into `parent`, applies the plant if there is one, and returns the copy."""
    copy = parent / program.name
    shutil.copytree(program, copy, ignore=shutil.ignore_patterns("plants.json", "__pycache__"))
    for edit in plant.edits if plant else ():
        path = copy / edit["file"]
        text = path.read_text(encoding="utf-8")
        if text.count(edit["old"]) != 1:
            raise ValueError(f"{program / edit['file']} must hold this exactly once: {edit['old']!r}")
        path.write_text(text.replace(edit["old"], edit["new"]), encoding="utf-8")
    return copy


def read_sources(program: Path) -> dict[str, str]:
    return {
        path.relative_to(program).as_posix(): path.read_text(encoding="utf-8")
        for path in program.rglob("*.py")
    }


def edited_places(program: Path, copy: Path) -> set[Place]:
    originals = read_sources(program)
    places: set[Place] = set()
    for name, source in read_sources(copy).items():
        lines = SequenceMatcher(a=originals[name].split("\n"), b=source.split("\n"), autojunk=False)
        for change, _, _, start, end in lines.get_opcodes():
            if change != "equal":
                places.update((name, index + 1) for index in range(start, end))
    return places


def place_of(text: str, copy: Path) -> Place:
    places = [
        (name, source.count("\n", 0, match.start()) + 1)
        for name, source in read_sources(copy).items()
        for match in re.finditer(re.escape(text), source)
    ]
    if len(places) != 1:
        raise ValueError(f"the planted {copy.name} must hold this exactly once: {text!r}")
    return places[0]


def lint(copy: Path) -> list[tuple[Place, tf_lint.Finding]]:
    return [
        (
            (Path(finding.filename).resolve().relative_to(copy.resolve()).as_posix(), finding.location.row),
            finding,
        )
        for finding in tf_lint.lint_paths([copy])
    ]


def describe(place: Place, finding: tf_lint.Finding) -> str:
    return f"{place[0]}:{place[1]} {finding.code} {finding.message}"


def score_plant(score: Score, name: str, program: Path, plant: Plant, false_alarms: set[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        copy = copy_program(program, Path(scratch), plant)
        expected = {place_of(text, copy) for text in plant.at} or edited_places(program, copy)
        findings = lint(copy)
    is_found = False
    for place, finding in findings:
        if finding.message in false_alarms:
            continue  # It earns no credit. Rows cannot be compared, because a plant shifts them.
        if finding.code not in plant.codes:
            score.remarks.append(f"extra        {name}: {describe(place, finding)}")
        elif place in expected:
            is_found = True
        else:
            score.failures.append(
                f"wrong place  {name}: {describe(place, finding)}; expected {sorted(expected)}"
            )
    score.planted += 1
    score.found += is_found
    if is_found and plant.is_known_miss:
        score.failures.append(f'now found    {name}: remove its "missed" key')
    elif plant.is_known_miss:
        score.remarks.append(f"known miss   {name} {plant.codes[0]}: {plant.why}")
    elif not is_found:
        score.failures.append(f"miss         {name} {plant.codes[0]}: {plant.why}")


def measure(batch: Path) -> Score:
    score = Score()
    for program in programs(batch):
        name = f"{batch.name}/{program.name}"
        with tempfile.TemporaryDirectory() as scratch:
            alarms = lint(copy_program(program, Path(scratch)))
        score.false_alarms += len(alarms)
        score.failures += [f"false alarm  {name}: {describe(*alarm)}" for alarm in alarms]
        messages = {finding.message for _, finding in alarms}
        for index, plant in enumerate(plants(program)):
            score_plant(score, f"{name}[{index}]", program, plant, messages)
    if not score.planted:
        score.failures.append(f"no plants    {batch}")
    return score


def main(arguments: list[str]) -> int:
    has_failed = False
    for batch in [Path(argument).resolve() for argument in arguments] or batches():
        score = measure(batch)
        for line in (*score.remarks, *score.failures):
            print(line)
        print(
            f"{batch.name}: found {score.found} of {score.planted}; "
            f"{score.false_alarms} findings on {len(programs(batch))} correct programs"
        )
        has_failed |= bool(score.failures)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
