"""Walks one file: first as the program that it is, then whatever nobody in sight has called."""

from __future__ import annotations

import libcst as cst

from tf_lint.analysis.entries.uncalled import Uncalled
from tf_lint.analysis.finder import Location
from tf_lint.analysis.objects import Module
from tf_lint.analysis.options import AnalysisOptions
from tf_lint.analysis.project import Project
from tf_lint.analysis.site import CodeFile
from tf_lint.analysis.values import Const
from tf_lint.analysis.walk.imports import read_environment
from tf_lint.analysis.walk.interpreter import Interpreter
from tf_lint.analysis.walk.state import STEP_BUDGET, EntryPoints, Handlers, Walk
from tf_lint.analysis.walk.statements import STATEMENTS


def walk_file(file: CodeFile, project: Project, options: AnalysisOptions, handlers: Handlers) -> EntryPoints:
    walk = Interpreter(file, project, options, handlers)
    _run_as_program(walk)
    Uncalled(walk).run()
    return walk.entry_points


def _run_as_program(walk: Walk) -> None:
    file, scope = walk.file, walk.frame.scope
    folder = file.path.parent if file.path.name == "__init__.py" else None
    walk.modules[file.path] = Module(Location(file.path, folder), scope, has_run=True)
    scope.slots["__name__"] = Const("__main__")
    for each in filter(None, (walk.project.read(walk.project.finder.top_package()), file)):
        read_environment(walk, each)
    for line in file.source.tree.body:
        for statement in line.body if type(line) is cst.SimpleStatementLine else (line,):
            # Each gets its own budget, and what follows a `raise` is still walked for its definitions.
            walk.steps_left = STEP_BUDGET
            if execute := STATEMENTS.get(type(statement)):
                execute(walk, statement)
