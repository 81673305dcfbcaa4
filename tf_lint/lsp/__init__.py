"""`tf-lint-lsp`, the language server.

This process speaks the protocol and holds the open documents. Two others, in `checking/`, run the engine.
"""

from __future__ import annotations

import argparse
import importlib.util
import logging
import sys

from tf_lint import __version__


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="tf-lint-lsp",
        description="The language server of tf-lint. An editor starts it, and talks to it on standard "
        "input and output. To check files from a terminal, run tf-lint.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    parser.add_argument("--stdio", action="store_true", help="the default; some editors pass it")
    parser.parse_args()
    if importlib.util.find_spec("pygls") is None:
        advice = f'in a clone of tf-lint, run: {sys.executable} -m pip install ".[lsp]"'
        print(f"error: tf-lint-lsp needs pygls, which is not installed; {advice}", file=sys.stderr)
        return 2

    from tf_lint.lsp.worker import Worker

    logging.basicConfig(level=logging.ERROR)  # pygls warns of each request that is cancelled too late
    with Worker() as foreground, Worker() as background:
        foreground.start()  # it loads the engine while this process loads pygls

        from tf_lint.lsp.server import Server

        server = Server(foreground, background)
        server.start_io()
    return 0 if server.was_shut_down else 1
