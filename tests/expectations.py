"""Programs say what they expect in comments: `# expect: TF101` on the line of each finding.

Several findings on one line are written `# expect: TF101, TF501`.

`reveal_type(x)  # reveals: Tensor[float32, (2)]` says what the walk knows of an expression, and
`reveal_type()` where the walk is. If it passes a line with different answers, `;` stands between them.
"""

import re
from pathlib import Path
from textwrap import dedent

import tf_lint
from tf_lint.analysis.models.registry import model
from tf_lint.config.configuration import Configuration
from tf_lint.config.options import Options
from tf_lint.engine.linter import Linter
from tf_lint.rules import OFF_BY_DEFAULT

FIXTURES = Path(__file__).parent / "fixtures"
CASES = sorted(path for path in FIXTURES.glob("*/*") if path.stem.endswith(("_bad", "_ok")))
USUAL_IMPORTS = "import keras\nimport numpy as np\nimport tensorflow as tf\nfrom typing import reveal_type\n"
REVEALED = {}


@model("typing: reveal_type")
def _reveal(walk, call):
    answer = repr(call.first if call.positional else walk.context)
    REVEALED.setdefault(call.site.span.location.row, {})[answer] = None
    return call.first


def case_name(path):
    return f"{path.parent.name}/{path.stem}"


def marks(text):
    """The row and code of each expected finding, in order."""
    expected = []
    for row, line in enumerate(text.split("\n"), 1):
        if mark := re.search(r"#\s*expect:([^#]*)", line):
            codes = mark[1].replace(",", " ").split()
            if not codes or not all(re.fullmatch(r"TF\d{3}", code) for code in codes):
                raise ValueError(f"line {row} must list rule codes after `expect:`: {line.strip()}")
            expected += [(row, code) for code in sorted(codes)]
    return expected


def marks_under(path):
    files = sorted(path.rglob("*.py")) if path.is_dir() else [path]
    return [(file.name, *mark) for file in files for mark in marks(file.read_text(encoding="utf-8"))]


def asking_for(codes, isolated=False):
    """A linter that has these rules on, even if they are off by default."""
    return Linter(Configuration(Options(Path.cwd(), extend_select=tuple(codes)), isolated=isolated))


def codes_for(path):
    """The rules that are off by default, and that a program marks or whose fixture it is."""
    return OFF_BY_DEFAULT & {path.parent.name, *(code for *_, code in marks_under(path))}


def findings_in(text, codes):
    linter = asking_for(codes)
    linter.workspace.set_overlay("-", text)
    return linter.findings(linter.check([linter.target("-")]))


def findings_under(path, codes=()):
    linter = asking_for([*codes, *codes_for(path)])
    targets = linter.find_targets([path])
    findings = linter.findings(linter.check(targets, linter.callers_for(targets)))
    return sorted((Path(finding.filename).name, finding.location.row, finding.code) for finding in findings)


def check(program, imports=USUAL_IMPORTS):
    """Asserts that a program gets exactly its marked findings, and returns them."""
    text = imports + dedent(program)
    REVEALED.clear()
    findings = tf_lint.lint_source(text)
    found, expected = sorted((finding.location.row, finding.code) for finding in findings), marks(text)
    lines = text.split("\n")
    story = [f"{lines[finding.location.row - 1].strip()}: {finding.message}" for finding in findings]
    assert found == expected, "\n".join([f"found {found}, expected {expected}", *story])
    promised = {
        row: line.partition("# reveals: ")[2] for row, line in enumerate(lines, 1) if "# reveals: " in line
    }
    assert {row: "; ".join(answers) for row, answers in REVEALED.items()} == promised
    return findings


def write_project(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text), encoding="utf-8")


def check_project(folder, files):
    write_project(folder, files)
    found, expected = findings_under(folder), sorted(marks_under(folder))
    assert found == expected, f"found {found}, expected {expected}"
