"""Measures tf-lint on correct programs, and on the same programs with one mistake planted at a time.

    python benchmarks/accuracy/measure.py [BATCH_FOLDER...]

A program is a folder with `main.py` and `plants.json`. A model wrote and labelled both without running
the linter. The exit status is 1 if a batch has a false alarm or under 85% of its plants are found.
"""

import json
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import tf_lint

REQUIRED_RECALL = 0.85


@dataclass(frozen=True)
class Plant:
    codes: tuple[str, ...]  # The expected code, then any that are equally right.
    why: str
    edits: tuple[dict[str, str], ...]


def batches() -> list[Path]:
    return sorted(Path(__file__).parent.glob("batch_*"))


def programs(batch: Path) -> list[Path]:
    return sorted(path.parent for path in batch.glob("*/plants.json"))


def plants(program: Path) -> list[Plant]:
    entries = json.loads((program / "plants.json").read_text(encoding="utf-8"))
    return [Plant((e["code"], *e.get("also", ())), e["why"], tuple(e["edits"])) for e in entries]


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


def lint(program: Path, plant: Plant | None = None) -> list[tf_lint.Finding]:
    with tempfile.TemporaryDirectory() as scratch:
        return list(tf_lint.lint_paths([copy_program(program, Path(scratch), plant)]))


def describe(finding: tf_lint.Finding) -> str:
    return f"{Path(finding.filename).name}:{finding.location.row} {finding.code} {finding.message}"


def measure(batch: Path) -> bool:
    """Prints what went wrong in a batch and its totals. Returns whether the batch passes."""
    found = planted = false_alarms = 0
    for program in programs(batch):
        name = f"{batch.name}/{program.name}"
        clean = lint(program)
        false_alarms += len(clean)
        for finding in clean:
            print(f"false alarm  {name}: {describe(finding)}")
        # Compared without rows, which a plant shifts. A false alarm earns no credit for a plant.
        known = {(finding.code, finding.message) for finding in clean}
        for index, plant in enumerate(plants(program)):
            new = [
                finding for finding in lint(program, plant) if (finding.code, finding.message) not in known
            ]
            hit = next((finding for finding in new if finding.code in plant.codes), None)
            planted += 1
            if hit is None:
                print(f"miss         {name}[{index}] {plant.codes[0]}: {plant.why}")
                print(f"             reported: {'; '.join(map(describe, new)) or 'nothing'}")
                continue
            found += 1
            for finding in new:
                if finding is not hit:
                    print(f"extra        {name}[{index}] beside {hit.code}: {describe(finding)}")
    correct = len(programs(batch))
    print(f"{batch.name}: found {found} of {planted}; {false_alarms} findings on {correct} correct programs")
    return planted > 0 and not false_alarms and found / planted >= REQUIRED_RECALL


def main(arguments: list[str]) -> int:
    passed = [measure(batch) for batch in [Path(argument).resolve() for argument in arguments] or batches()]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
