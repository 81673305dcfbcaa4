"""Times the language server after an edit, beside flake8 on that file, and follows its memory.

    python -m benchmarks.editor [--pairs 7] [--files 5] [--edits 1000]

The files are those of tf-agents that are nearest to 1,000 lines, with the whole package as the workspace.
An edit changes a statement in the function at the middle of the file. The clock runs from sending it to
receiving the findings for it. The server has no debounce, so no wait is left out. The callers are checked
after a pause, in the background; that is timed apart, and flake8 runs when it is over.
"""

from __future__ import annotations

import argparse
import ast
import asyncio
import sysconfig
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import median

import psutil
from lsprotocol import types
from pygls.lsp.client import LanguageClient

from benchmarks.speed.__main__ import MAIN_PACKAGE, Bench

LINES = 1000
MOST_RATIO = 0.5
BUSY_FILE = "tf_agents/agents/sac/sac_agent.py"
"""For memory: it has graph code, imports and callers."""
QUIET_SECONDS = 0.5
"""Longer than the pause after which the server checks the callers."""

Round = tuple[float, float, float]
"""Seconds: until the findings, for the callers after that, and for flake8."""


class Editor:
    """Has one file open."""

    def __init__(self, client: LanguageClient, path: Path) -> None:
        self._client, self._path, self._version = client, path, 0
        self._published: asyncio.Queue[int | None] = asyncio.Queue()
        client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda params: self._published.put_nowait(params.version)
        )
        self._lines = path.read_text(encoding="utf-8").split("\n")
        functions = [
            node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.FunctionDef)
        ]
        self._before = min(
            (node.body[-1] for node in functions), key=lambda last: abs(last.lineno - LINES // 2)
        )

    async def open(self) -> None:
        row = self._before.lineno - 1
        text = "\n".join([*self._lines[:row], "", *self._lines[row:]])
        item = types.TextDocumentItem(self._path.as_uri(), "python", self._version, text)
        self._client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        await self.until_quiet()

    async def edit(self) -> float:
        """Returns the seconds until the findings came. No text comes twice."""
        self._version += 1
        row, line = self._before.lineno - 1, f"{' ' * self._before.col_offset}edited = {self._version}\n"
        place = types.Range(types.Position(row, 0), types.Position(row + 1, 0))
        document = types.VersionedTextDocumentIdentifier(version=self._version, uri=self._path.as_uri())
        start = time.perf_counter()
        self._client.text_document_did_change(
            types.DidChangeTextDocumentParams(document, [types.TextDocumentContentChangePartial(place, line)])
        )
        while await asyncio.wait_for(self._published.get(), 60) != self._version:
            pass
        return time.perf_counter() - start

    async def until_quiet(self) -> float:
        """Returns the seconds for which the server went on working."""
        start = last_work = time.perf_counter()
        used = 0.0
        while time.perf_counter() - last_work < QUIET_SECONDS:
            await asyncio.sleep(0.05)
            if (now := sum(sum(process.cpu_times()[:2]) for process in _server_processes())) != used:
                used, last_work = now, time.perf_counter()
        return last_work - start


@asynccontextmanager
async def editing(folder: Path, path: Path) -> AsyncIterator[Editor]:
    client = LanguageClient("benchmark", "1")
    editor = Editor(client, path)
    await client.start_io(str(Path(sysconfig.get_path("scripts"), "tf-lint-lsp")))
    await client.initialize_async(
        types.InitializeParams(types.ClientCapabilities(), root_uri=folder.as_uri())
    )
    client.initialized(types.InitializedParams())
    await editor.open()
    try:
        yield editor
    finally:
        await client.shutdown_async(None)
        client.exit(None)
        await client.stop()  # type: ignore[no-untyped-call,unused-ignore]


async def time_file(bench: Bench, folder: Path, path: Path, pairs: int) -> list[Round]:
    flake8 = bench.flake8(folder, str(path))
    async with editing(folder, path) as editor:
        return [(await editor.edit(), await editor.until_quiet(), flake8.run().seconds) for _ in range(pairs)]


def table_row(title: str, rounds: list[Round]) -> str:
    ours, callers, peer = map(median, zip(*rounds, strict=True))
    ratio = median(mine / theirs for mine, _, theirs in rounds)
    verdict = f"{MOST_RATIO}, {'met' if ratio <= MOST_RATIO else 'not met'}"
    times = f"{ours * 1000:.0f} ms | {peer * 1000:.0f} ms | {ratio:.2f} | {verdict} | {callers:.1f} s"
    return f"| {title} | {times} |"


async def memory_line(folder: Path, path: Path, edits: int) -> str:
    sizes = []
    async with editing(folder, path) as editor:
        for _ in range(10):
            for _ in range(edits // 10):
                await editor.edit()
            await editor.until_quiet()
            sizes.append(sum(process.memory_info().rss for process in _server_processes()) / 2**20)
    figures = ", ".join(f"{size:.0f}" for size in sizes)
    return f"Memory of all its processes, after every {edits // 10} edits of `{path.name}`: {figures} MB."


def _server_processes() -> list[psutil.Process]:
    return list(psutil.Process().children(recursive=True))


def _length(path: Path) -> int:
    return path.read_bytes().count(b"\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pairs", type=int, default=7, help="how often each file is timed")
    parser.add_argument("--files", type=int, default=5)
    parser.add_argument("--edits", type=int, default=1000, help="over which memory is followed")
    arguments = parser.parse_args()
    if min(arguments.pairs, arguments.files, arguments.edits // 10) < 1:
        parser.error("--pairs and --files must be at least 1, and --edits at least 10")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch).resolve())
        folder = bench.copy(MAIN_PACKAGE)
        files = sorted(folder.rglob("*.py"), key=lambda path: (abs(_length(path) - LINES), path))
        print("| File | Server | flake8 | Ratio | Target | Then its callers |\n|---|---|---|---|---|---|")
        all_rounds = []
        for path in files[: arguments.files]:
            rounds = asyncio.run(time_file(bench, folder, path, arguments.pairs))
            print(table_row(f"`{path.name}`, {_length(path):,} lines", rounds), flush=True)
            all_rounds += rounds
        print(table_row("All pairs", all_rounds))
        print(f"\n{asyncio.run(memory_line(folder, folder / BUSY_FILE, arguments.edits))}")


if __name__ == "__main__":
    main()
