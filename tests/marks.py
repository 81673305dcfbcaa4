"""Programs say what they expect in comments: `# expect: TF101` on the line of each finding."""

import re
from pathlib import Path
from textwrap import dedent

import tf_lint

FIXTURES = Path(__file__).parent / "fixtures"
CASES = sorted(path for path in FIXTURES.glob("*/*") if path.stem.endswith(("_bad", "_ok")))
USUAL_IMPORTS = "import keras\nimport numpy as np\nimport tensorflow as tf\n"


def case_name(path):
    return f"{path.parent.name}/{path.stem}"


def marks(text):
    found = ((row, re.search(r"# expect: (\w+)", line)) for row, line in enumerate(text.split("\n"), 1))
    return [(row, match[1]) for row, match in found if match]


def marks_under(path):
    files = sorted(path.rglob("*.py")) if path.is_dir() else [path]
    return [(file.name, *mark) for file in files for mark in marks(file.read_text(encoding="utf-8"))]


def findings_under(path):
    return sorted(
        (Path(each.filename).name, each.location.row, each.code) for each in tf_lint.lint_paths([path])
    )


def check(program, imports=USUAL_IMPORTS):
    """Asserts that a program gets exactly its marked findings, and returns them."""
    text = imports + dedent(program)
    findings = tf_lint.lint_source(text)
    assert [(each.location.row, each.code) for each in findings] == marks(text), [
        each.message for each in findings
    ]
    return findings


def write_project(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text), encoding="utf-8")


def check_project(folder, files):
    write_project(folder, files)
    assert findings_under(folder) == sorted(marks_under(folder))
