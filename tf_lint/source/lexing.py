"""Just enough lexing to tell code from strings and comments. It takes any text, valid or not."""

import re

# An unterminated string ends with its line, or with the text, so no input makes this backtrack.
STRING = "|".join(
    [rf"{q * 3}[^{q}\\]*(?:(?:\\[\s\S]?|{q}(?!{q * 2}))[^{q}\\]*)*(?:{q * 3}|\Z)" for q in "\"'"]
    + [rf"{q}[^{q}\\\n]*(?:\\[\s\S]?[^{q}\\\n]*)*{q}?" for q in "\"'"]
)
COMMENT = r"#[^\n]*"

_PIECE = re.compile(rf"{STRING}|{COMMENT}|\\\n|[()\[\]{{}}\n]")


def logical_line_end(text: str, start: int) -> int:
    """The offset after the line feed that ends the statement beginning at `start`."""
    depth = 0
    for piece in _PIECE.finditer(text, start):
        character = text[piece.start()]
        if character in "([{":
            depth += 1
        elif character in ")]}":
            depth -= 1
        elif character == "\n" and depth <= 0:
            return piece.end()
    return len(text)
