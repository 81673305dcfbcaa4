"""Keeps the program's data out of reports: a run-time string is quoted only if the source holds it.

What is hidden gets a number, as in `<hidden-1>`, so that equal strings still read alike and others do not.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import itertools
import linecache
import os
import re
import reprlib
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from runtime_checker.probe import frames

WORDS_FILE = Path(__file__).with_name("message_words.txt")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")
_TOKEN = re.compile(r"<hidden-\d+>|[^\s,;=()\[\]{}<>'\"`]+")
# These are data even if their words are common: keys, addresses, phone numbers and files.
_DATA = re.compile(r"\d[A-Za-z]+\d+[A-Za-z]|[A-Za-z]\d{5}|\w@\w|\d-\d+-\d|://|^[/~.]+\w[^:]*[/.]\w")
_KNOWN = ("<hidden-", "https://www.tensorflow.org/", "https://github.com/tensorflow/", "https://keras.io/")
_QUOTED = re.compile(r"(?<!\w)(?<!argument: )b?(['\"])(?!\{\{node)(?P<data>(?:\\.|[^\\\n])*?)\1(?!\w)")
_OP_PATH = re.compile(r"[\w.]+(/[\w.]+)*:\d+|_\w+")
# Kernels put a field or a key at the end of a message, and the `repr` of a tensor holds its values.
_FIELD = re.compile(r"(?:convert string:|in record \d+ is not a valid \w+:|same key\. Key) (?P<data>.+)")
_VALUES = re.compile(r"(?:array\(|numpy=(?!array)|tf\.Tensor\( ?)(?P<data>\[.*?(\](?=\)|, [a-z])|$)|[^,>]+)")
# Unlike these, a lone short integer is a size or an index, which the message needs.
_NUMBERS = re.compile(r"(?<![\w.-])(?P<data>-?(\d[\d.]*( +-?\d[\d.]*)+|\d+\.\d+(e[-+]\d+)?|\d{9,}))(?!\w)")
_ASSERTION = r"assertion failed|Condition x \S+ \w+ did not hold(?: element-wise)?"
_HOLE = re.compile(r"%[-+#.\d]*[a-z]|%\(\w+\)[a-z]|\{[^}]*\}|\n")
_VALUES_SEARCHED = 20_000
_LIBRARIES = {"tensorflow", "keras", "tf_keras"}

_numbers: dict[int, int] = {}
_source_files: set[str] = set()


def brief(value: object) -> str:
    """Describes a value in a few words."""
    return _Brief().repr(value)


def literal(value: object) -> str:
    """Returns the whole `repr` of a number or of what the source holds, and else a placeholder."""
    if value is None or isinstance(value, (int, float, complex)):
        return repr(value)
    text = _decoded(value) if isinstance(value, (str, bytes)) else repr(value)
    return repr(value) if _source().holds(text) else _placeholder(text)


def name(text: str) -> str:
    """Hides the words of a name that neither the source nor a library's messages use."""
    source = _source()
    return text if source.holds(text) else _TOKEN.sub(lambda token: source.token(token[0]), text)


def keyword(text: str) -> str:
    """Hides a key of `**kwargs`, unless the source holds it."""
    return _source().show(text)


def message_of(error: BaseException) -> str:
    return shareable(str(error), error)


def shareable(text: str, error: BaseException | None = None, data: object = None) -> str:
    """Hides the data in a text, such as `error`'s message.

    Of a message that the program worded, only the source's own text stays. A library's message loses the
    strings in `data` and in the program's variables, and then whatever has the form of a value.
    """
    raised_in = [entry.tb_frame for entry in frames.entries(error.__traceback__ if error else None)]
    source = _source(raised_in)
    if error is not None and (phrases := _own_phrases(error)) is not None:
        parts = re.split(f"((?<![A-Za-z])(?:{'|'.join([*map(re.escape, phrases), _ASSERTION])}))", text)
        parts[::2] = (re.sub(r"(?s)\w(.*\w)?", lambda gap: source.show(gap[0]), part) for part in parts[::2])
        return text if source.holds(text) else "".join(parts)
    for string in sorted(set(_strings_in([data, *_variables(raised_in, source)])), key=len, reverse=True):
        if string in text and not _names_code(string):
            text = source.show(string).join(re.split(rf"(?<![A-Za-z]){re.escape(string)}(?![A-Za-z])", text))

    # What the raising function's own text has in quotes is its wording, as in "an 'untracked' resource".
    constants = [frame.f_code.co_consts for frame in raised_in[-1:] if not _is_users(frame)]
    wording = "\n".join(text for text in itertools.chain(*constants) if isinstance(text, str))

    def hide(match: re.Match[str]) -> str:
        is_name = match.re is _QUOTED and (match[0] in wording or _names_code(match["data"]))
        return match[0] if is_name else match[0].replace(match["data"], source.show(match["data"]))

    for pattern in (_QUOTED, _FIELD) if error is None else (_VALUES, _QUOTED, _FIELD, _NUMBERS):
        text = pattern.sub(hide, text)
    return name(text)


def _own_phrases(error: BaseException) -> tuple[str, ...] | None:
    """Returns the phrases that the program may have built the message from, or None if a library worded it.

    A failed assertion and a missing key count as the program's, since they quote nothing but its values.
    """
    lines = [(at.tb_frame.f_code.co_filename, at.tb_lineno) for at in frames.entries(error.__traceback__)]
    # AutoGraph and `py_function` move the inner frames into the message.
    lines += [(file, int(line)) for file, line in frames.QUOTED_FRAME.findall(str(error))]
    kinds = "" if _is_tensorflows_complaint(error) else type(error).__mro__
    quotes_values = re.search(f"AssertionError|KeyError|{_ASSERTION}", f"{kinds} {error}")
    for place in frames.user_places(reversed(lines))[:1]:
        raising, phrases = _read_raises("".join(linecache.getlines(place.filename)))
        if quotes_values or place.line in raising:
            return phrases
    return () if quotes_values else None


def _is_tensorflows_complaint(error: BaseException) -> bool:
    """TensorFlow raises `AssertionError` for a misuse too, as for an untracked variable."""
    raised_in = [entry.tb_frame for entry in frames.entries(error.__traceback__)]
    packages = [str(frame.f_globals.get("__name__")).partition(".")[0] for frame in raised_in[-1:]]
    compares = any("assert" in frame.f_code.co_name.lower() for frame in raised_in)
    return isinstance(error, AssertionError) and not compares and not _LIBRARIES.isdisjoint(packages)


@functools.lru_cache(maxsize=16)
def _read_raises(code: str) -> tuple[set[int], tuple[str, ...]]:
    """Returns the lines of the `raise` statements, and the phrases of all strings, longest first."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError):  # The file was edited during the run.
        return set(), ()
    raises = (node for node in nodes if isinstance(node, ast.Raise))
    lines = {line for node in raises for line in range(node.lineno, (node.end_lineno or 0) + 1)}
    strings = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    pieces = (piece for string in strings for piece in _HOLE.split(string))
    phrases = {piece.strip() for piece in pieces if not piece.isalnum() and re.search("[A-Za-z]{2}", piece)}
    return lines, tuple(sorted(phrases, key=len, reverse=True))


def _names_code(quoted: str) -> bool:
    """Whether it names a tensor, an op, a class, or a layer that Keras has named after its class."""
    stem = re.sub(r"_\d+$|_", "", quoted).lower()
    is_known = re.fullmatch(r"[a-z]?|<hidden-\d+>", stem) or stem in _code_names(len(sys.modules))
    return bool(is_known or _OP_PATH.fullmatch(quoted))


@functools.lru_cache(maxsize=1)
def _code_names(modules: int) -> set[str]:
    """The count of `modules` makes the cache notice new ones."""
    classes, waiting = {}, [object]
    while waiting:
        kind = waiting.pop()
        classes[id(kind)] = kind.__name__
        waiting += [heir for heir in type.__subclasses__(kind) if id(heir) not in classes]
    ops = dir(getattr(sys.modules.get("tensorflow"), "raw_ops", None))
    return {name.replace("_", "").lower() for name in (*classes.values(), *ops)}


def words_in(text: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(text)}


class _Brief(reprlib.Repr):
    def repr1(self, value: Any, level: int) -> str:
        if type(value) in (list, tuple, dict, set, frozenset):
            return super().repr1(value, level)
        text = literal(value)
        return text if len(text) <= 48 else f"{text[:22]}...{text[-23:]}"


class _Source:
    """The text of the user's modules and notebook cells. What was typed on a command line is not source."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._text = "\n".join(texts)

    def holds(self, text: str) -> bool:
        """Whether it stands there whole: `Eve` is not held by `Event`."""
        return any(
            not self._text[found.start() - 1 : found.start()].isalnum()
            for form in {text, repr(text)[1:-1]}
            for found in re.finditer(rf"{re.escape(form)}(?![^\W_])", self._text)
        )

    def show(self, text: str) -> str:
        return text if self.holds(text) or re.fullmatch(r"<hidden-\d+>", text) else _placeholder(text)

    def token(self, token: str) -> str:
        core = token.rstrip(".:!?")
        is_common = all(word in _common_words() or word in self._words for word in words_in(core))
        is_shown = (is_common and not _DATA.search(core)) or core.startswith(_KNOWN) or self.holds(core)
        return token if is_shown else _placeholder(core) + token[len(core) :]

    @functools.cached_property
    def _words(self) -> set[str]:
        return words_in(self._text)


def _source(finished: Iterable[FrameType] = ()) -> _Source:
    running = (frame.f_code.co_filename for frame in (*finished, *frames.outward(sys._getframe())))
    # IPython keeps its cells here, with no time of change.
    cells = (file for file, entry in list(linecache.cache.items()) if entry[1:2] == (None,))
    for file in (*running, *cells, *_module_files(len(sys.modules))):
        if not frames.is_library(file) and not file.startswith(("<call ", "<string>")):
            _source_files.add(file)
    return _read(frozenset(_source_files))


@functools.lru_cache(maxsize=1)
def _module_files(modules: int) -> list[str]:
    """The count of `modules` makes the cache notice new ones."""
    loaded = (module for module in list(sys.modules.values()) if type(module) is ModuleType)
    files = (str(vars(module).get("__file__")) for module in loaded)
    return [file for file in files if file.endswith(".py") and not frames.is_library(file)]


@functools.lru_cache(maxsize=1)
def _read(files: frozenset[str]) -> _Source:
    return _Source("".join(linecache.getlines(file)) for file in files)


@functools.cache
def _common_words() -> frozenset[str]:
    return frozenset(WORDS_FILE.read_text(encoding="utf-8").split())


def _placeholder(text: str) -> str:
    return f"<hidden-{_numbers.setdefault(hash(text), len(_numbers) + 1)}>"


def _decoded(value: str | bytes) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _variables(raised_in: Sequence[FrameType], source: _Source) -> Iterator[object]:
    """Yields what the program's frames hold, and what they passed to the library that raised."""
    yield sys.argv[1:]
    yield [value for key, value in os.environ.items() if source.holds(key)]
    for index, callee in enumerate(raised_in[1:]):
        if _is_users(raised_in[index]):
            names, varargs, keywords, scope = inspect.getargvalues(callee)
            yield [scope.get(str(parameter)) for parameter in (*names, varargs, keywords)]
    for frame in filter(_is_users, (*reversed(raised_in), *frames.outward(sys._getframe()))):
        for scope in (frame.f_locals, frame.f_globals):
            yield from [value for key, value in list(scope.items()) if not str(key).startswith("__")]


def _is_users(frame: FrameType) -> bool:
    return bool(frames.source_map(frame.f_code.co_filename)) or not frames.is_library(
        frame.f_code.co_filename
    )


def _strings_in(values: Iterable[object]) -> Iterator[str]:
    """Searches containers, string tensors and plain objects, nearest first, without running their code."""
    waiting: list[Any] = list(values)
    seen = set()
    for value in itertools.islice(waiting, _VALUES_SEARCHED):
        if issubclass(type(value), (str, bytes)):
            # A short number is more likely a size.
            if len(text := _decoded(value).strip()) >= (4 if _WORD.search(text) else 6):
                yield text
        elif id(value) not in seen:
            seen.add(id(value))
            with contextlib.suppress(Exception):  # A proxy may refuse, and another thread may change it.
                waiting += itertools.islice(_members(value), _VALUES_SEARCHED // 20)


def _members(value: Any) -> Iterable[object]:
    kind = type(value)
    if kind.__name__ == "EagerTensor":
        return [value.numpy()] if value.dtype.name == "string" else ()
    if kind.__name__ == "ndarray":
        return iter(value.flat) if value.dtype.kind in "OSU" else ()
    if issubclass(kind, dict):
        return itertools.chain.from_iterable(dict.items(value))
    for base in (list, tuple, set):
        if issubclass(kind, base):
            return base.__iter__(value)
    # TensorFlow's objects hold the names and dtypes that its messages are about.
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    is_plain = _LIBRARIES.isdisjoint(packages) and not issubclass(kind, (type, ModuleType, BaseException))
    return list(object.__getattribute__(value, "__dict__").values()) if is_plain else ()
