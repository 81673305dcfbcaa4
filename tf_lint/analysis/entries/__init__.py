"""Walks one file: first as the program that it is, then whatever nobody in sight has called."""

from __future__ import annotations

import libcst as cst

from tf_lint.analysis.code_file import CodeFile
from tf_lint.analysis.entries.interpreter import Interpreter
from tf_lint.analysis.entries.recording import recording
from tf_lint.analysis.entries.uncalled import Uncalled
from tf_lint.analysis.finder import Location
from tf_lint.analysis.objects import Module
from tf_lint.analysis.options import AnalysisOptions
from tf_lint.analysis.project import Project
from tf_lint.analysis.values import Const
from tf_lint.analysis.walk.effect_recorder import recording_effects
from tf_lint.analysis.walk.imports import run_for_settings
from tf_lint.analysis.walk.state import Listener, Walk
from tf_lint.analysis.world import World


def walk_file(
    file: CodeFile, project: Project, options: AnalysisOptions, world: World, emit: Listener
) -> Walk:
    walk = Interpreter(file, project, options, world, emit)
    walk.emit = recording(walk, recording_effects(world.heap, emit))
    _run_as_program(walk)
    Uncalled(walk).run()
    walk.budget.settle()
    return walk


def _run_as_program(walk: Walk) -> None:
    file, scope = walk.file, walk.frame.scope
    folder = file.path.parent if file.path.name == "__init__.py" else None
    walk.modules[file.path] = Module(Location(file.path, folder), scope)
    walk.heap.write(scope, "__name__", Const("__main__"))
    if package := walk.project.finder.top_package():
        run_for_settings(walk, Location(package, package.parent))
    last = {line.name.value: line for line in file.source.tree.body if type(line) is cst.FunctionDef}
    for line in file.source.tree.body:
        # Each gets its own budget, and what follows a `raise` is still walked for its definitions.
        walk.budget.renew(is_uncalled=False)
        walk.run_line(line)
        if type(line) is cst.FunctionDef and last[line.name.value] is not line:
            walk.entry_points.replaced[line] = dict(scope.slots)
