"""Finding the functions that hold a file's syntax errors, so that the rest of it can still be checked."""

from __future__ import annotations

import keyword
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tf_lint.finding import Position
from tf_lint.source.errors import UnreadableError
from tf_lint.source.lexing import COMMENT, STRING, logical_line_end
from tf_lint.source.limits import MAX_BROKEN_FUNCTIONS, check_limits
from tf_lint.source.parsing import LOOKS_LIKE_PYTHON_2, check_syntax, parse, refuse_merge_conflict

_CODE_LINE = re.compile(r"^(?:[ \t]*\f)*(?P<indent>[ \t]*)(?=[^\s#])", re.MULTILINE)
_DEF = re.compile(r"(?P<keywords>(?:async[ \t]+)?def\b)(?:[ \t]+(?P<name>[^\W\d]\w*))?")
_DEFINITION = re.compile(r"@|(?:async[ \t]+)?def\b|class\b")
_BLOCK_HEADER = re.compile(r"(?:async|case|class|def|elif|else|except|finally|for|if|match|try|while|with)\b")
_HEADER_END = re.compile(r"\)\s*(?:->[^:]*)?:")
_LINE_WITH_STRINGS = re.compile(rf"(?:[^\n'\"#]+|{STRING}|{COMMENT})*\n?")
_ANY_PARAMETERS = "(*args, **kwargs):"


@dataclass(frozen=True)
class BrokenFunction:
    """A function or method that does not parse. One that is nested counts as part of the outer one."""

    start: int
    """The offset after its header's colon, or after its name if the header is broken."""
    end: int
    missing_header: str
    """What to insert at `start` to complete a broken header."""
    error: UnreadableError


def find_broken_functions(text: str) -> tuple[BrokenFunction, ...]:
    """Raises `UnreadableError` if the text has a fault outside its functions."""
    try:
        check_syntax(text)
    except UnreadableError as error:
        return isolate_error(text, error)
    return ()


def isolate_error(text: str, error: UnreadableError) -> tuple[BrokenFunction, ...]:
    """The functions to blame for an error in the text. Raises that error unless the rest parses."""
    check_limits(text)
    refuse_merge_conflict(text)
    broken = tuple(_scan(text))
    if not broken or _error_in(_spliced(text, broken, lambda header, body: f"{header} pass")):
        raise error
    return broken


def refuse_widespread(errors: Sequence[UnreadableError]) -> None:
    """Raises one `UnreadableError` for a file that is in another dialect, and not merely being edited."""
    old_style = [error for error in errors if LOOKS_LIKE_PYTHON_2 in str(error)]
    if len(old_style) > 1:
        raise UnreadableError(str(old_style[0]), old_style[0].position)
    if len(errors) > MAX_BROKEN_FUNCTIONS:
        message = f"{len(errors)} functions do not parse; the first has a {errors[0]}"
        raise UnreadableError(message, errors[0].position)


def with_whole_headers(text: str, broken: Sequence[BrokenFunction]) -> tuple[str, list[tuple[int, int]]]:
    """The text with each missing header inserted, and where the broken bodies then stand."""
    places, inserted = [], 0
    for function in broken:
        inserted += len(function.missing_header)
        places.append((function.start + inserted, function.end + inserted))
    return _spliced(text, broken, lambda header, body: header + body), places


def original_offset(offset: int, broken: Sequence[BrokenFunction]) -> int:
    """Takes an offset in the text of `with_whole_headers` back to the file."""
    for function in broken:
        if offset > function.start:
            offset = max(function.start, offset - len(function.missing_header))
    return offset


def without_open_strings(text: str, broken: Sequence[BrokenFunction]) -> str:
    """Text of the same layout, in which a stray quote in a broken function cannot hide the code after it."""
    return _spliced(text, broken, lambda header, body: re.sub(r"['\"\\]", "_", body))


def _spliced(text: str, broken: Sequence[BrokenFunction], replacement: Callable[[str, str], str]) -> str:
    pieces, done = [], 0
    for function in broken:
        body = text[function.start : function.end]
        pieces += [text[done : function.start], replacement(function.missing_header, body)]
        done = function.end
    return "".join(pieces) + text[done:]


def _scan(text: str) -> Iterator[BrokenFunction]:
    padded = f"{text}\n\ndef"  # a bracket or string that is open at the end now runs into a definition too
    levels: list[str] = []  # the indentation of this line, and of the blocks around it
    offset = 0
    while line := _CODE_LINE.search(text, offset):
        levels = [*(level for level in levels if len(level) < len(line["indent"])), line["indent"]]
        header = _DEF.match(text, line.end())
        if header is None:
            offset = logical_line_end(text, line.start())
            continue
        # Brackets and strings join lines, unless one that was left open would take in the next definition.
        for line_end in (logical_line_end, _line_end_past_strings, _physical_line_end):
            offset = _function_end(padded, line.start(), levels, line_end)
            error = _error_in_function(padded, line, offset)
            if error is None or not _holds_definition(padded, header.end(), offset, levels):
                break
        if error:
            yield _broken_function(text, header, min(offset - 1, len(text)), error)


def _line_end_past_strings(text: str, start: int) -> int:
    line = _LINE_WITH_STRINGS.match(text, start)
    return line.end() if line else len(text)


def _physical_line_end(text: str, start: int) -> int:
    return text.find("\n", start) + 1 or len(text)


def _function_end(text: str, start: int, levels: Sequence[str], line_end: Callable[[str, int], int]) -> int:
    end = line_end(text, start)
    while (line := _CODE_LINE.search(text, end)) and not _resumes_outer_block(text, line, levels):
        end = line_end(text, line.start())
    return end


def _resumes_outer_block(text: str, line: re.Match[str], levels: Sequence[str]) -> bool:
    """False for a line of the function, also one that has lost some or all of its indentation."""
    if line["indent"] not in levels or text[line.end()] in ")]}":
        return False
    if _BLOCK_HEADER.match(text, line.end()):
        return True
    following = _CODE_LINE.search(text, logical_line_end(text, line.start()))
    return following is None or len(following["indent"]) <= len(line["indent"])


def _holds_definition(text: str, start: int, end: int, levels: Sequence[str]) -> bool:
    lines = _CODE_LINE.finditer(text, start, end)
    return any(line["indent"] in ("", *levels) and _DEFINITION.match(text, line.end()) for line in lines)


def _error_in(code: str) -> UnreadableError | None:
    try:
        parse(code)
    except UnreadableError as error:
        return error
    return None


def _error_in_function(text: str, first_line: re.Match[str], end: int) -> UnreadableError | None:
    """Parses the function alone. The error has the rows of the whole text."""
    opening = "if 1:\n" if first_line["indent"] else ""
    code = opening + text[first_line.start() : end]
    error = _error_in(code)
    if error is None:
        return None
    rows_above = text.count("\n", 0, first_line.start()) - bool(opening)
    message = re.sub(r"(?<=\bline )\d+", lambda row: str(int(row[0]) + rows_above), str(error))
    row = min(error.position.row, code.count("\n"))
    return UnreadableError(message, Position(row + rows_above, error.position.column))


def _broken_function(text: str, header: re.Match[str], end: int, error: UnreadableError) -> BrokenFunction:
    if not header["name"] or keyword.iskeyword(header["name"]):
        error.subject = "function"
        return BrokenFunction(header.end("keywords"), end, f" _unnamed{_ANY_PARAMETERS}", error)
    error.subject = f"function `{header['name']}`"
    for colon in _HEADER_END.finditer(text, header.end(), min(end, logical_line_end(text, header.start()))):
        written = text[header.start() : colon.end()]
        if written.count("(") == written.count(")") and not _error_in(f"{written} pass"):
            return BrokenFunction(colon.end(), end, "", error)
    return BrokenFunction(header.end(), end, _ANY_PARAMETERS, error)
