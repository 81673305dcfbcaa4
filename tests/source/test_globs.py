from pathlib import Path

import pytest

from tf_lint.source.globs import Globs

ROOT = Path("/old/[a] project")


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("old", "src/old/a.py", True),
        ("old", "a.py", False),
        ("./old", "src/old/a.py", False),
        ("old/", "old/a.py", True),
        ("src/*.py", "src/deep/a.py", True),
        ("src/*.py", "lib/src/a.py", False),
        ("**/tests/**", "tests/a.py", True),
        ("src/**/a.py", "src/a.py", True),
        ("*_pb2.py", "src/a_pb2.py", True),
        ("*.{py,ipynb}", "a.ipynb", True),
        ("../other", "../other/a.py", True),
    ],
)
def test_patterns(pattern, path, matches):
    assert Globs([pattern], ROOT).match_within((ROOT / path).resolve()) == matches
