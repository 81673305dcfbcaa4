"""Rewrites of how a program calls TensorFlow. Each changes a tree in place, and tells whether it did."""

import ast

from tf_lint.analysis import tables
from tf_lint.analysis.tables import parameters

_METHODS = {
    "tf.GradientTape": "watch gradient jacobian batch_jacobian",
    "tf.data.Dataset": "batch padded_batch map filter flat_map interleave shuffle take repeat prefetch scan",
    "tf.Variable": "assign assign_add assign_sub",
    "tf.Tensor": "set_shape",
    "tf.TensorArray": "write read unstack",
    "tf.distribute.Strategy": "run experimental_distribute_dataset",
    "tf.random.Generator": "normal uniform",
    "keras.Sequential": "add compile fit evaluate predict train_on_batch predict_on_batch save export"
    " save_weights load_weights get_layer",
    "keras.Optimizer": "apply_gradients",
    "keras.export.ExportArchive": "track add_endpoint write_out",
}
_CLASS_OF = {method: cls for cls, methods in _METHODS.items() for method in methods.split()}
_SIGNS = {
    **dict.fromkeys(("write", "read", "unstack"), "TensorArray"),
    **dict.fromkeys(("normal", "uniform"), "tf.random.Generator"),
    **dict.fromkeys(("add", "save"), "Sequential"),
    **dict.fromkeys(("map", "filter", "take", "repeat", "shuffle"), "tf.data"),
    "run": "Strategy",
}
"""Other objects have methods of these names too, so the program must mention the class."""
_NUMPY = tables.Names(
    "numpy: array zeros ones full linspace mean sum", "numpy.random: normal uniform randint"
)
"""Much of the rest takes its arguments by position only."""
_FUNCTIONS = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "truediv",
    ast.FloorDiv: "math.floordiv",
    ast.Mod: "math.floormod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
    ast.Lt: "less",
    ast.LtE: "less_equal",
}


def _imports(tree):
    found = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                found[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom):
            found |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    return found


def _path(node, imports):
    """Returns the import path of a dotted name, or an empty text."""
    if isinstance(node, ast.Attribute):
        return (owner := _path(node.value, imports)) and f"{owner}.{node.attr}"
    return imports.get(node.id, "") if isinstance(node, ast.Name) else ""


def pass_by_keyword(tree):
    imports, text = _imports(tree), ast.unparse(tree)
    own = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}

    def parameters_of(callee):
        if path := _path(callee, imports):
            is_safe = not path.startswith("numpy.") or path in _NUMPY
            return parameters.of_function(path, tables.is_keras2_path(path)) if is_safe else ()
        if isinstance(callee, ast.Call) and (layer := tables.canonical(_path(callee.func, imports))):
            return parameters.of_method(layer, "call")
        method = callee.attr if isinstance(callee, ast.Attribute) else None
        if method == "assign" and isinstance(callee.value, ast.Subscript):
            return ()  # a variable's slice has an `assign` of its own
        if method in _CLASS_OF and method not in own and _SIGNS.get(method, "") in text:
            return parameters.of_method(_CLASS_OF[method], method, "tf_keras" in text)
        return ()

    changed = False
    for call in [node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args]:
        names = parameters_of(call.func)[: len(call.args)]
        is_plain = not any(isinstance(each, ast.Starred) for each in call.args)
        if is_plain and len(names) == len(call.args) and all(each.arg not in names for each in call.keywords):
            call.keywords[:0] = map(ast.keyword, names, call.args)
            call.args, changed = [], True
    return changed


class _Tensors:
    """Tells which expressions are surely tensors. A name is one if all that the file binds to it is."""

    def __init__(self, tree):
        self._imports, self._bound = _imports(tree), {}
        nodes = list(ast.walk(tree))
        assigned = {
            node.targets[0]: node.value
            for node in nodes
            if isinstance(node, ast.Assign) and len(node.targets) == 1
        }
        assigned |= {node.target: node.target for node in nodes if isinstance(node, ast.AugAssign)}
        for node in nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self._bound.setdefault(node.id, []).append(assigned.get(node))
            elif isinstance(node, ast.FunctionDef | ast.Lambda):
                self._bind_parameters(node, nodes)

    def _bind_parameters(self, function, nodes):
        name = getattr(function, "name", None)
        uses = [node for node in nodes if isinstance(node, ast.Name) and node.id == name]
        calls = [node for node in nodes if isinstance(node, ast.Call) and node.func in uses]
        is_in_sight = calls and len(calls) == len(uses)
        for position, parameter in enumerate(
            each for each in ast.walk(function.args) if type(each) is ast.arg
        ):
            given = [call.args[position] if position < len(call.args) else None for call in calls]
            self._bound.setdefault(parameter.arg, []).extend(given if is_in_sight else [None])

    def __contains__(self, node):
        return self._is_tensor(node, frozenset())

    def _is_tensor(self, node, assumed):
        if isinstance(node, ast.Name):
            values = self._bound.get(node.id, [None])
            return node.id in assumed or all(self._is_tensor(each, assumed | {node.id}) for each in values)
        if isinstance(node, ast.BinOp):
            return any(self._is_tensor(side, assumed) for side in (node.left, node.right))
        name = tables.canonical(_path(node.func, self._imports)) if isinstance(node, ast.Call) else ""
        op = tables.op(name) if name.startswith("tf.") else None
        return name in ("tf.Variable", "tf.constant") or (op is not None and op.returns == "tensor")


def operator_to_function(tree):
    before = ast.dump(tree)
    # An operator takes a KerasTensor, which its function refuses.
    if _imports(tree).get("tf") != "tensorflow" or "'Input'" in before:
        return False
    tensors = _Tensors(tree)

    def as_call(node, operator, left, right):
        # `tf.add(2, x)` makes an int of the 2 before it looks at `x`, where `tf.multiply` does not.
        is_on_tensors = left in tensors or (right in tensors and isinstance(operator, ast.Mult | ast.Sub))
        if type(operator) not in _FUNCTIONS or not is_on_tensors:
            return node
        function = ast.parse(f"tf.{_FUNCTIONS[type(operator)]}", mode="eval").body
        return ast.Call(function, [left, right], [])

    class Rewriter(ast.NodeTransformer):
        def visit_BinOp(self, node):
            self.generic_visit(node)
            return as_call(node, node.op, node.left, node.right)

        def visit_Compare(self, node):
            self.generic_visit(node)
            return as_call(node, node.ops[0], node.left, node.comparators[0]) if len(node.ops) == 1 else node

    return ast.dump(Rewriter().visit(tree)) != before
