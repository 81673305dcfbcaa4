"""A later LibCST, simulated: a copy of the installed one whose private code generator was reworked."""

import re
import shutil
from pathlib import Path

import libcst
import pytest

from tests.frontends.project import CALLER, HELPER, TWO_MISTAKES

# Each keeps LibCST's public interface working.
CHANGES = {
    "nodes write to the list of tokens": {
        r"state\.add_token\(": "getattr(state, 'write', state.tokens.append)(",
        r"def add_token\(": "def write(",
    },
    "a method of the state is renamed": {r"\badd_token\b": "write"},
    "a method of the nodes is renamed": {r"\b_codegen_impl\b": "_generate"},
    "the state is no longer told of each node": {
        r"state\.(before|after)_codegen\(": r"getattr(state, '\1_node', id)(",
        r"def (before|after)_codegen\(": r"def \1_node(",
    },
}


def install_changed_copy(folder, replacements):
    unneeded = shutil.ignore_patterns("__pycache__", "tests", "codemod", "codegen")
    shutil.copytree(Path(libcst.__file__).parent, folder / "libcst", ignore=unneeded)
    texts = {path: path.read_text("utf-8") for path in folder.rglob("*.py")}
    for pattern, replacement in replacements.items():
        matching = [path for path, text in texts.items() if re.search(pattern, text)]
        assert matching, f"LibCST no longer has {pattern}"
        for path in matching:
            texts[path] = re.sub(pattern, replacement, texts[path])
            path.write_text(texts[path], "utf-8")


@pytest.mark.parametrize("change", CHANGES)
def test_findings_and_fixes_keep_their_places(project, tmp_path, change):
    project.write("helper.py", HELPER)
    project.write("caller.py", CALLER)
    # LibCST's regenerated code lacks the space before this colon.
    lossy = "    try: pass\n    except ValueError : print(x)\n    return"
    project.write("train.py", TWO_MISTAKES.replace("    return", lossy))
    arguments = ["--no-cache", "--output-format", "json", "caller.py", "train.py"]
    assert project.findings(*arguments[3:]) == [
        "caller.py:7:12 TF101",
        "train.py:7:5 TF101",
        "train.py:9:25 TF101",
        "train.py:10:16 TF104",
    ]
    install_changed_copy(tmp_path / "later", CHANGES[change])
    changed = project.run_after(f"import sys; sys.path.insert(0, {str(tmp_path / 'later')!r})", *arguments)
    assert (changed.stdout, changed.stderr) == (project.run(*arguments).stdout, "")
