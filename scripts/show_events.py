"""Prints the events that the walk of one file sends to the rules, in their order.

Usage: python scripts/show_events.py FILE [--hook on_call] [--line 12]

An event that is marked `eager` reaches only the rules that set `watches_eager_code`.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

from tf_lint.analysis.call import Argument, Call
from tf_lint.analysis.entries import walk_file
from tf_lint.analysis.events import HOOKS, Event
from tf_lint.analysis.objects import Instance
from tf_lint.analysis.project import Files, Project
from tf_lint.analysis.values import UNKNOWN
from tf_lint.analysis.world import World
from tf_lint.config.configuration import Configuration
from tf_lint.source.errors import UnreadableError
from tf_lint.source.stack import on_big_stack


def events_of(path: Path) -> list[tuple[Event, str]]:
    """Returns each event with its text. That is made at once, since objects change as the walk goes on."""
    configuration = Configuration()
    options, files = configuration.options_for_file(path), Files(configuration.workspace)
    file = files.read(path)
    world = World(file, options.versions, options.keras_backend)
    heard: list[tuple[Event, str]] = []

    def hear(event: Event) -> None:
        if not event.context.is_importing:
            heard.append((event, "\n".join(_lines(event))))

    on_big_stack(lambda: walk_file(file, Project(files, file, options.roots), options, world, hear))
    return heard


def _lines(event: Event) -> Iterator[str]:
    mode = "graph" if event.context.trace else "eager"
    yield f"{event.site!r}: {event.hook} [{mode}] `{event.site.text}`"
    for field in fields(event):
        if field.name != "site":
            yield f"    {field.name}: {_shown(getattr(event, field.name))}"


def _shown(value: object) -> str:
    match value:
        case Call():
            receiver = "" if value.receiver is UNKNOWN else f" on {value.receiver!r}"
            if type(value.receiver) is Instance:  # two objects of one class would look the same
                receiver += f" from {value.receiver.allocation.site!r}"
            return f"{value.name}({', '.join(map(_shown, value.arguments))}){receiver}"
        case Argument():
            return f"{value.name}={value.value!r}".removeprefix("=")
        case list() | tuple():
            return f"[{', '.join(map(_shown, value))}]"
        case dict():
            return _shown(list(value.values()))
    return repr(value)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--hook", action="append", choices=HOOKS, metavar="HOOK", help="repeatable")
    parser.add_argument("--line", action="append", type=int, help="a line of FILE; repeatable")
    arguments = parser.parse_args()
    path = arguments.file.absolute()
    try:
        events = events_of(path)
    except UnreadableError as error:
        parser.error(f"{arguments.file}: {error}")
    for event, text in events:
        row = event.site.span.location.row if event.site.file.path == path else None
        if event.hook in (arguments.hook or HOOKS) and (not arguments.line or row in arguments.line):
            print(text)


if __name__ == "__main__":
    main()
