"""Rewrites that keep a program's meaning. Each gives new files by name, or None where it does not apply."""

import ast
import builtins
import re

from tests.rules import library_rewrites


def _functions(tree):
    return [node for node in tree.body if isinstance(node, ast.FunctionDef)]


def _plain_parameters(function):
    arguments = function.args
    return (
        None
        if arguments.vararg or arguments.kwarg or arguments.kwonlyargs
        else [a.arg for a in arguments.args]
    )


def _single(tree):
    return {"main.py": ast.unparse(ast.fix_missing_locations(tree))}


def _statement(text):
    return ast.parse(text).body[0]


def _rename(tree, names):
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
    return tree


def other_imports(text):
    spellings = {
        "import tensorflow as tf": "import tensorflow.compat.v2 as flow",
        "import numpy as np": "import numpy",
        "import keras": "from tensorflow import keras as k3",
    }
    tree = ast.parse(text)
    present = {ast.unparse(node) for node in tree.body} & spellings.keys()
    tree.body = [_statement(spellings.get(ast.unparse(node), ast.unparse(node))) for node in tree.body]
    names = {line.split()[-1]: spellings[line].split()[-1] for line in present}
    return _single(_rename(tree, names)) if names else None


def call_form(text):
    tree = ast.parse(text)
    decorated = [each for each in _functions(tree) if len(each.decorator_list) == 1]
    for function in decorated:
        wrap = _statement(f"{function.name} = {ast.unparse(function.decorator_list.pop())}({function.name})")
        tree.body.insert(tree.body.index(function) + 1, wrap)
    return _single(tree) if decorated else None


def as_methods(text):
    tree = ast.parse(text)
    functions = _functions(tree)
    for function in functions:
        position, name = tree.body.index(function), function.name
        function.args.args.insert(0, ast.arg("self"))
        holder = _statement(f"class Holder_{name}: pass")
        holder.body = [function]
        tree.body[position : position + 1] = [
            holder,
            *ast.parse(f"holder_{name} = Holder_{name}()\n{name} = holder_{name}.{name}").body,
        ]
    return _single(tree) if functions else None


def body_in_helper(text):
    tree = ast.parse(text)
    functions = [each for each in _functions(tree) if _plain_parameters(each) is not None]
    for function in functions:
        names = ", ".join(_plain_parameters(function))
        helper = _statement(f"def do_{function.name}({names}): pass")
        helper.body, function.body = function.body, [_statement(f"return do_{function.name}({names})")]
        tree.body.insert(tree.body.index(function), helper)
    return _single(tree) if functions else None


def _split(tree):
    """The statements up to the last definition, and the driver that follows, if it rebinds none of their
    names.
    """
    ends = [i for i, node in enumerate(tree.body) if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    if not ends:
        return None
    library, driver = tree.body[: ends[-1] + 1], tree.body[ends[-1] + 1 :]
    stored = {
        n.id
        for node in driver
        for n in ast.walk(node)
        if isinstance(getattr(n, "ctx", None), ast.Store) and isinstance(n, ast.Name)
    }
    top_level = {
        target.id
        for node in library
        for target in getattr(node, "targets", ())
        if isinstance(target, ast.Name)
    }
    has_global = any(isinstance(node, ast.Global) for node in ast.walk(tree))
    bound = {
        n.arg if isinstance(n, ast.arg) else n.id
        for node in library
        for n in ast.walk(node)
        if isinstance(n, ast.arg) or (isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    }
    free = {n.id for node in library for n in ast.walk(node) if isinstance(n, ast.Name)} - bound
    return None if has_global or not driver or stored & (top_level | free) else (library, driver)


def definitions_in_another_module(text):
    if not (parts := _split(ast.parse(text))):
        return None
    library, driver = ("\n".join(map(ast.unparse, part)) for part in parts)
    return {"library.py": library, "main.py": f"from library import *\n{driver}"}


def driver_in_main(text):
    tree = ast.parse(text)
    if not (parts := _split(tree)):
        return None
    main = _statement("def main(): pass")
    main.body = parts[1]
    tree.body = [*parts[0], main, _statement("if __name__ == '__main__': main()")]
    return _single(tree)


def keyword_arguments(text):
    tree = ast.parse(text)
    known = {each.name: _plain_parameters(each) for each in _functions(tree)}
    calls = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and node.args and known.get(ast.unparse(node.func))
    ]
    for call in calls:
        call.keywords[:0] = map(ast.keyword, known[call.func.id], call.args)
        call.args = []
    return _single(tree) if calls else None


def pass_by_keyword(text):
    """Passes the arguments of the libraries' functions and methods by keyword."""
    tree = ast.parse(text)
    return _single(tree) if library_rewrites.pass_by_keyword(tree) else None


def operator_to_function(text):
    """Writes `tf.add(a, b)` for `a + b`, and so on, where an operand is surely a tensor."""
    tree = ast.parse(text)
    return _single(tree) if library_rewrites.operator_to_function(tree) else None


def swap_the_arms(text):
    """Writes `if not c: B else: A` for `if c: A else: B`. A missing `else` counts as `pass`."""
    tree = ast.parse(text)
    choices = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.If | ast.IfExp) and "__name__" not in ast.unparse(node.test)
    ]
    for node in choices:
        is_negated = isinstance(node.test, ast.UnaryOp) and isinstance(node.test.op, ast.Not)
        # AutoGraph's `not` takes only a bool, so one that is there is dropped rather than doubled.
        node.test = node.test.operand if is_negated else ast.UnaryOp(ast.Not(), node.test)
        node.body, node.orelse = node.orelse or [ast.Pass()], node.body
    return _single(tree) if choices else None


def other_names(text):
    tree = ast.parse(text)
    nodes = list(ast.walk(tree))
    keywords = {node.arg for node in nodes if isinstance(node, ast.keyword)}
    members = {
        n.id
        for c in nodes
        if isinstance(c, ast.ClassDef)
        for s in c.body
        if isinstance(s, ast.Assign | ast.AnnAssign)
        for n in ast.walk(s)
        if isinstance(n, ast.Name)
    }
    imported = {(node.asname or node.name).partition(".")[0] for node in nodes if isinstance(node, ast.alias)}
    definitions = [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    nested = {node.name for node in nodes if isinstance(node, ast.FunctionDef) and node not in definitions}
    own = {n.arg for n in nodes if isinstance(n, ast.arg)} | {node.name for node in definitions}
    own |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    own -= keywords | members | imported | nested | set(dir(builtins)) | {"self", "training"}
    names = {name: f"n{number}" for number, name in enumerate(sorted(own))}
    for node in nodes:
        if isinstance(node, ast.arg):
            node.arg = names.get(node.arg, node.arg)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            node.names = [names.get(name, name) for name in node.names]
        elif node in definitions:
            node.name = names.get(node.name, node.name)
    return _single(_rename(tree, names))


def without_tracing(text):
    """Only for programs in which `tf.function` alone traces."""
    if re.search(r"keras|\.map\(|import function|flow\.", text) or "tf.function" not in text:
        return None
    shim = "def plain(function=None, **options):\n    return function if function else plain\n"
    return {"main.py": shim + text.replace("tf.function", "plain")}


MEANING_KEEPING = [
    other_imports,
    call_form,
    as_methods,
    body_in_helper,
    definitions_in_another_module,
    driver_in_main,
    keyword_arguments,
    pass_by_keyword,
    operator_to_function,
    swap_the_arms,
    other_names,
]
