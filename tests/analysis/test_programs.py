"""Small programs, kept in text files by subject. Each starts at a `--- title` line."""

import re
from pathlib import Path

import pytest

from tests.marks import check

PROGRAMS = [
    pytest.param(text, id=f"{file.stem}: {title}")
    for file in sorted(Path(__file__).with_name("programs").glob("*.txt"))
    for title, text in re.findall(r"^--- (.*?)\n(.*?)(?=^--- |\Z)", file.read_text("utf-8"), re.M | re.S)
]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_program_gets_exactly_its_marked_findings(program):
    check(program)
