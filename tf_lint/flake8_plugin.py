"""The flake8 plugin. Choosing rules is left to flake8."""

from __future__ import annotations

import argparse
import ast
import contextlib
import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import tf_lint
from tf_lint.rules import OFF_BY_DEFAULT

if TYPE_CHECKING:
    from tf_lint.engine.linter import Linter
    from tf_lint.source.workspace import Workspace


class Plugin:
    name = "tf-lint"
    version = tf_lint.__version__
    _options: ClassVar[argparse.Namespace]

    def __init__(self, tree: ast.AST, lines: Sequence[str], filename: str) -> None:
        """flake8 passes arguments by name, and calls a plugin once a file only if it asks for `tree`."""
        self._text = "".join(lines)
        self._filename = filename

    @staticmethod
    def add_options(parser: Any) -> None:
        parser.extend_default_ignore(sorted(OFF_BY_DEFAULT))
        parser.add_option(
            "--tf-lint-graph-decorators",
            comma_separated_list=True,
            parse_from_config=True,
            metavar="NAMES",
            help="dotted names of wrappers that act as tf.function (default: as in [tool.tf-lint])",
        )
        parser.add_option(
            "--tf-lint-library",
            action="store_true",
            parse_from_config=True,
            help="presume users who trace the public code (default: as in [tool.tf-lint])",
        )
        parser.add_option(
            "--tf-lint-baseline",
            parse_from_config=True,
            normalize_paths=True,
            metavar="FILE",
            help="report only what this baseline lacks (default: as in [tool.tf-lint])",
        )
        parser.add_option(
            "--tf-lint-tensorflow-version",
            parse_from_config=True,
            metavar="X.Y",
            help="the release to check for (default: as in [tool.tf-lint], or the project's pins)",
        )
        parser.add_option(
            "--tf-lint-keras-version",
            parse_from_config=True,
            metavar="{2,3}",
            help="what `keras` and `tf.keras` mean (default: as in [tool.tf-lint], or the project's pins)",
        )

    @classmethod
    def parse_options(cls, options: argparse.Namespace) -> None:
        from tf_lint.config.errors import ConfigError

        cls._options = options
        cls._linter.cache_clear()
        try:
            cls._linter().target("-")
            cls._linter().baseline_for(Path.cwd())
        except ConfigError as error:
            from flake8.exceptions import ExecutionError

            raise ExecutionError(f"tf-lint: {error}") from error

    def run(self) -> Iterator[tuple[int, int, str, type[Plugin]]]:
        from tf_lint.config.errors import ConfigError
        from tf_lint.report.escaping import printable

        linter = self._linter()
        try:
            with self._as_given(linter.workspace) as path:
                target = replace(linter.target(path), is_valid_python=True)
                findings = linter.findings(linter.check([target]))
        except ConfigError as error:  # an exception would end flake8's whole run with a traceback
            yield 1, 0, printable(f"TF001 file not checked: {error}"), type(self)
            return
        for finding in findings:
            text = printable(f"{finding.code} {finding.message}")
            yield finding.location.row, finding.location.column - 1, text, type(self)

    @contextlib.contextmanager
    def _as_given(self, workspace: Workspace) -> Iterator[Path]:
        """Yields a path at which the workspace holds the text that flake8 gave, as from standard input."""
        from tf_lint.source.file import SourceFile, UnreadableError, is_notebook, read_source

        path = Path(self._filename)
        if is_notebook(path):  # an editor sends one cell's code under the notebook's name
            path = Path(f"{path}.py")
        try:
            is_saved = read_source(path, workspace).text == SourceFile(path, self._text).text
        except UnreadableError:
            is_saved = False
        if is_saved:  # an overlay would make the workspace forget what earlier files have looked up
            yield path
            return
        workspace.set_overlay(path, self._text)
        try:
            yield path
        finally:
            workspace.set_overlay(path, None)

    @classmethod
    @functools.cache
    def _linter(cls) -> Linter:
        """One for each process, so that a module that many files import is parsed once."""
        from flake8.style_guide import Decision, DecisionEngine

        from tf_lint.config.configuration import Configuration
        from tf_lint.config.options import Options
        from tf_lint.config.values import CHECKS
        from tf_lint.engine.linter import Linter

        options = cls._options
        # Any `--ignore` replaces flake8's default list, so being absent from that is no request for a rule.
        # And TF002 can mean checking a module's callers, which is wasted if flake8 drops it.
        named, engine = (*(options.select or ()), *(options.extend_select or ())), DecisionEngine(options)
        off = tuple(
            code
            for code in sorted(OFF_BY_DEFAULT)
            if not (code.startswith(named) and engine.decision_for(code) is Decision.Selected)
        )
        flags = Options(Path.cwd(), select=("TF",), ignore=off, per_file_ignores=())
        if options.tf_lint_graph_decorators:
            flags = replace(
                flags, graph_decorators=CHECKS["graph-decorators"](options.tf_lint_graph_decorators)
            )
        if options.tf_lint_library:
            flags = replace(flags, library=True)
        if options.tf_lint_baseline:
            flags = replace(flags, baseline=options.tf_lint_baseline)
        if release := options.tf_lint_tensorflow_version:
            flags = replace(flags, tensorflow_version=CHECKS["tensorflow-version"](release))
        if options.tf_lint_keras_version:
            flags = replace(flags, keras_version=CHECKS["keras-version"](options.tf_lint_keras_version))
        return Linter(Configuration(flags), honour_noqa=not options.disable_noqa)
