"""Turning a notebook cell's IPython syntax into Python, keeping every row and column of real code."""

from __future__ import annotations

import re

from tf_lint.source.lexing import COMMENT, STRING, logical_line_end
from tf_lint.source.parsing import python_error
from tf_lint.source.statements import split_statements

_PYTHON_CELL_MAGICS = frozenset(["time", "timeit", "capture", "prun", "debug", "memit", "pyspark", "local"])
# Colab lets comments, such as its form titles, stand above a cell magic.
_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*%%(\w*).*")
_REST = r"(?:\\\n|.)*"
_TARGETS = r"[\w(*](?:[\w.,*() \t]|\[[^\]=\n]*\])*=[ \t]*"
_TIMED = re.compile(rf"([ \t]*)({_TARGETS})?(%time(?:it)?(?:[ \t]+-(?:[nrp][ \t]*\d+|[oqct]))*[ \t]+)(?=\S)")
_CAPTURED = re.compile(rf"([ \t]*{_TARGETS})(?:!|%(?=[A-Za-z])){_REST}")
_ESCAPED = re.compile(rf"([ \t]*)(?:[%!?]|[,;/](?=[A-Za-z_])){_REST}")
# IPython runs a magic or an alias without its `%`. Users add aliases, so common commands count too.
_COMMANDS = """
    alias apt apt-get autoreload bash cat cd chmod conda config cp curl debug df du echo env find gcloud gdown
    git grep gsutil head history jupyter kaggle ldir less lf lk ll ln load load_ext ls lx mamba man matplotlib
    memit micromamba mkdir more mv nvcc nvidia-smi pdb pinfo pip pip3 popd precision prun pushd pwd pycat
    pylab python python3 reload_ext reset rm rmdir run set_env sh store sudo sx system tail tar tensorboard
    tensorflow_version time timeit touch tree unzip uv wc wget who whos xmode zip
"""
_AUTOMAGIC = re.compile(rf"([ \t]*)(?:{'|'.join(_COMMANDS.split())})[ \t]+[^\s=(]{_REST}")
_PROSE = re.compile(f"{STRING}|{COMMENT}")
_MAGIC_AFTER_CODE = re.compile(r"[:;][ \t]*[!%]")
_PROMPT = re.compile(r"[ \t]*(?:>>>|In \[\d+\]:)(?: |$)")
_ANY_PROMPT = re.compile(rf"{_PROMPT.pattern}|[ \t]*\.{{3,}}:?(?: |$)")


def is_python_cell(source: str) -> bool:
    """Cell magics stack, as in `%%capture` above `%%bash`."""
    offset = 0
    while magic := _CELL_MAGIC.match(source, offset):
        if magic[1] not in _PYTHON_CELL_MAGICS:
            return False
        offset = magic.end()
    return True


def without_prompts(lines: list[str]) -> list[str]:
    """IPython runs a cell that was pasted from a session or a docstring."""
    first = next((line for line in lines if line.strip()[:1] not in ("", "#")), "")
    if not _PROMPT.match(first):
        return lines
    return [line[prompt.end() :] if (prompt := _ANY_PROMPT.match(line)) else line for line in lines]


def without_magics(source: str) -> str:
    """Magics, shell lines and help requests become `pass`; the code after `%time` stays."""
    pieces = []
    offset = 0
    while offset < len(source):
        replacement, offset = _statement_at(source, offset)
        pieces.append(replacement)
    return "".join(pieces)


def _statement_at(source: str, start: int) -> tuple[str, int]:
    """Python for the statement that begins at `start`, and where that ends."""
    if timed := _TIMED.match(source, start):
        indent, targets, magic = timed.groups()
        end = logical_line_end(source, timed.end())
        python = (targets or "") + ("" if targets else "pass;").ljust(len(magic)) + source[timed.end() : end]
        if not python_error(python):
            return indent + python, end
    if captured := _CAPTURED.match(source, start):
        return captured[1] + "get_ipython()" + "\n" * captured[0].count("\n"), captured.end()
    magic_line = _ESCAPED.match(source, start)
    end = logical_line_end(source, start)
    if not magic_line and (bare := _AUTOMAGIC.match(source, start)):
        magic_line = bare if python_error(source[start:end].strip()) else None
    if magic_line:
        return magic_line[1] + "pass" + "\n" * magic_line[0].count("\n"), magic_line.end()
    line = source[start:end]
    if "?" in line and _PROSE.sub("", line).rstrip().endswith("?"):
        return line[: len(line) - len(line.lstrip(" \t"))] + "pass" + "\n" * line.count("\n"), end
    for statement in split_statements(line)[1:] if _MAGIC_AFTER_CODE.search(line) else ():
        if line[statement.start] in "!%":  # as in `for file in files: !echo $file`
            rest, end = _statement_at(source, start + statement.start)
            return line[: statement.start] + rest, end
    return line, end
