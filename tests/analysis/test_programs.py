"""Small programs, kept in `programs/` with a text file for each feature.

A case runs from a `--- title` line to the next, and must get exactly the findings that it marks with
`# expect: TF101` or `# expect: TF101, TF501`. It is one of these:

- One program. The imports of `keras`, `np` and `tf`, and of `reveal_type`, are put before it.
- A project. Each file starts at a `[file app/helper.py]` line, and is written as it stands.
"""

import re
from pathlib import Path

import pytest

from tests.expectations import check, check_project

CASE = re.compile(r"^--- (.*?)\n(.*?)(?=^--- |\Z)", re.MULTILINE | re.DOTALL)
FILE_HEADER = re.compile(r"^\[file (\S+)\]\n", re.MULTILINE)


def cases():
    for file in sorted(Path(__file__).with_name("programs").glob("*.txt")):
        text = file.read_text(encoding="utf-8")
        for case in CASE.finditer(text):
            row = text.count("\n", 0, case.start()) + 1
            yield pytest.param(case[2], id=f"{file.name}:{row} {case[1]}")


def files_of(case):
    """Empty for a case that is one program."""
    program, *parts = FILE_HEADER.split(case)
    names, texts = parts[::2], parts[1::2]
    assert not (parts and program.strip()), "a project's code belongs under a [file ...] line"
    assert len(set(names)) == len(names), "a file is named twice"
    return dict(zip(names, texts, strict=True))


@pytest.mark.parametrize("case", list(cases()))
def test_findings(case, tmp_path):
    assert case.strip(), "the case is empty"
    if files := files_of(case):
        check_project(tmp_path, files)
    else:
        check(case)
